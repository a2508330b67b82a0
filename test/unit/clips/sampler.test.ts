import { poseFromClips } from 'bitecs-rewind'
import { readSkeleton } from 'bitecs-rewind/gltf'
import { animateCharacter } from 'bitecs-rewind/three'
import { expect, test } from 'vitest'
import { createFigure, rigOn } from '../gltf/figure.ts'
import { compare, createControls, loadWithThree, poseOf } from './oracle.ts'

const bone = (name, parent, translation) => ({
  name,
  parent,
  joint: true,
  translation,
  rotation: [0, 0, 0, 1],
  scale: [1, 1, 1],
})
const slide = (name, values) => ({
  name,
  durationSeconds: 2,
  tracks: [{ bone: 0, path: 'translation', interpolation: 'LINEAR', times: [0, 2], values }],
})
// A nose one unit in front of the hips, which slide along x or z.
const skeleton = {
  bones: [bone('hips', -1, [0, 1, 0]), bone('nose', 0, [0, 0, 1])],
  clips: [slide('east', [0, 1, 0, 4, 1, 0]), slide('north', [0, 1, 0, 0, 1, 8])],
}
const rig = rigOn(['nose'])

function noseAt(playing, more = {}, ownRig = rig) {
  const { controls, play } = createControls(['east', 'north'], more)
  play(...playing)
  return [...poseOf(poseFromClips(ownRig, skeleton, controls), rig).slice(0, 3)].map((at) => Number(at.toFixed(4)) + 0)
}

test('a phase runs from the first frame at 0 to the last at 1, and wraps round beyond them', () => {
  expect([0, 0.25, 1, 1.25, -0.25].map((phase) => noseAt([[0, phase, 1]])[0])).toEqual([0, 1, 4, 1, 3])
})

test('a clip that plays once holds its ends', () => {
  expect([-0.25, 0.25, 1.001, 7.5].map((phase) => noseAt([[0, phase, 1]], { once: ['east'] })[0])).toEqual([0, 1, 4, 4])
})

test('a masked layer replaces what is below it by its weight, and an additive one adds to it', () => {
  const east = { clip: [0], phase: [1] }
  const north = { clip: [1], phase: [1] }
  expect(noseAt([], { layers: [east, { ...north, mask: ['hips'] }] })).toEqual([0, 1, 9])
  expect(noseAt([], { layers: [east, { ...north, mask: ['hips'], weight: [0.25] }] })).toEqual([3, 1, 3])
  expect(noseAt([], { layers: [east, { ...north, mask: ['nose'] }] })).toEqual([4, 1, 1])
  expect(noseAt([], { layers: [east, { ...north, additive: true }, { ...north, additive: true }] })).toEqual([4, 1, 17])
})

test('a bend follows the right-hand rule, and a twisted character aims straight up', () => {
  const twist = { angle: [Math.PI], axis: 'y', bones: { hips: 0.5 } }
  expect(noseAt([], { bends: [twist] })).toEqual([1, 1, 0])
  expect(noseAt([], { bends: [twist], pitch: [Math.PI / 6], aim: { hips: 1 } })).toEqual([0.866, 1.5, 0])
})

test('a layer with no weight takes what the others leave', () => {
  const layers = [
    { clip: [0], phase: [1] },
    { clip: [1], phase: [1], weight: [0.25] },
  ]
  expect(noseAt([], { layers })).toEqual([3, 1, 3])
})

test('a layer whose numbers make no sense plays nothing', () => {
  const senseless = [
    [2, 1, 1],
    [-1, 1, 1],
    [0.5, 1, 1],
    [NaN, 1, 1],
    [0, NaN, 1],
    [0, 1, NaN],
    [0, 1, -1],
    [0, 1, Infinity],
  ]
  for (const layer of senseless) expect(noseAt([layer])).toEqual([0, 1, 1])
})

test('yaw 0 faces +Z, a quarter turn faces +X, and an offset of π makes 0 face -Z', () => {
  expect(noseAt([], { yaw: [0] })).toEqual([0, 1, 1])
  expect(noseAt([], { yaw: [Math.PI / 2] })).toEqual([1, 1, 0])
  expect(noseAt([], { yaw: [0], yawOffset: Math.PI })).toEqual([0, 1, -1])
})

test('a pitch above 0 aims up, whichever way the character faces', () => {
  expect(noseAt([], { yaw: [Math.PI / 2], pitch: [Math.PI / 3], aim: { hips: 0.5 } })).toEqual([0.866, 1.5, 0])
})

test("the rig's modelScale scales the skeleton and its clips", () => {
  expect(noseAt([[0, 1, 1]], {}, { ...rig, modelScale: 0.5 })).toEqual([2, 0.5, 0.5])
})

test('a column that the game replaces is read afresh, and a NaN pose leaves no trace', () => {
  const { controls } = createControls(['east'], { yaw: [NaN] })
  const writer = poseFromClips(rig, skeleton, controls)
  expect(poseOf(writer, rig)[0]).toBeNaN()
  controls.yaw = Float32Array.of(0)
  controls.layers[0].weight = Float32Array.of(1)
  controls.layers[0].phase = Float32Array.of(0.5)
  expect([...poseOf(writer, rig)]).toEqual([2, 1, 1, 0, 0, 0, 1])
})

test.each([
  [{ clips: ['west'] }, 'there is no clip named "west"; the clips are "east", "north".'],
  [
    { pitch: [0], aim: { neck: 1 } },
    '"aim" names the bone "neck", which the model lacks; its bones are "hips", "nose".',
  ],
  [{ layers: [{ clip: [0], phase: [0], mask: ['neck'] }] }, '"mask" names the bone "neck", which the model lacks'],
  [{ layers: [{ clip: [0], phase: [0], additive: 'west' }] }, 'there is no clip named "west"'],
  [{ bends: [{ angle: [0], axis: 'y', bones: { neck: 1 } }] }, '"bends" names the bone "neck"'],
  [{ once: ['west'] }, '"once" names the clip "west", which "clips" lacks'],
  [{ layers: undefined }, 'the clip controls play nothing'],
  [{ animation: { clips: ['east'] } }, 'It must be what createAnimation returned'],
  [{ pitch: [0] }, 'only one of "pitch" and "aim"'],
  [{ jaw: [0] }, '"jaw" in the clip controls is unknown'],
  [{ yaw: 0 }, '"yaw" in the clip controls is 0. It must be an array'],
  [{ layers: Array(2).fill({ clip: [0], phase: [0] }) }, 'more than one layer'],
])('wrong controls throw at once: %j', (more, message) => {
  expect(() => noseAt([], more)).toThrow(message)
})

test('a rig for another model, or a name that two bones or two clips share, throws at once', () => {
  const { controls } = createControls(['east'])
  expect(() => poseFromClips(rigOn(['tail']), skeleton, controls)).toThrow(
    'the rig names the bone "tail", which the model lacks',
  )
  const twoNoses = { ...skeleton, bones: [...skeleton.bones, bone('nose', 0, [1, 0, 0])] }
  expect(() => poseFromClips(rig, twoNoses, controls)).toThrow('the model has 2 of that name')
  const twoEasts = { ...skeleton, clips: [skeleton.clips[0], skeleton.clips[0]] }
  expect(() => poseFromClips(rig, twoEasts, controls)).toThrow('2 clips are named "east"')
})

test('both sides find a joint that three renames, and that shares its name with a mesh', async () => {
  const figure = createFigure({ names: { chest: 'DEF-spine.001', head: 'mixamorig:Head' } })
  figure.addRigid('mixamorig:Head', 'hips', [0, 1, 0], [0.1, 0.1, 0.1])
  figure.addClip('')
  const glb = await figure.glb()
  const { scene, animations } = await loadWithThree(glb)
  const named = rigOn(['DEF-spine001', 'mixamorig:Head'])
  const { controls, play } = createControls(['animation_0'])
  const writer = poseFromClips(named, JSON.parse(JSON.stringify(await readSkeleton(glb))), controls)
  const { update, bones } = animateCharacter(named, scene, animations, controls)
  expect(poseOf(writer, named)[8]).toBeCloseTo(1.5, 5)
  play([0, 0.4, 1])
  update(0)
  expect(compare(poseOf(writer, named), bones).millimetres).toBeLessThan(1)
})

test("a clip's length counts a channel on a node in another scene, as three's does", async () => {
  const figure = createFigure()
  figure.bones.camera = figure.document.createNode('camera')
  figure.document.createScene().addChild(figure.bones.camera)
  figure.addClip('pan', { only: ['hips', 'camera'] })
  const [pan] = figure.document.getRoot().listAnimations()
  pan.listSamplers().at(-1).getInput().setScalar(3, 2)
  const glb = await figure.glb()
  expect((await loadWithThree(glb)).animations[0].duration).toBe(2)
  expect((await readSkeleton(glb)).clips[0].durationSeconds).toBe(2)
})

test('of very many clips, an error lists first those that resemble the wrong name, and counts those left out', () => {
  const others = (word) => Array.from({ length: 60 }, (_, index) => `${word}_with_a_long_name_${index}`)
  const clips = [...others('Attack'), 'Idle', ...others('Walk')].map((name) => ({ ...skeleton.clips[0], name }))
  expect(() => poseFromClips(rig, { ...skeleton, clips }, createControls(['idle']).controls)).toThrow(
    /the clips are "Idle", ("\w+", )+and \d+ more\.$/,
  )
})

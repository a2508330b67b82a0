import { poseFromClips } from 'bitecs-rewind'
import { animateCharacter } from 'bitecs-rewind/three'
import { AnimationClip, AnimationUtils, NumberKeyframeTrack, Quaternion, Vector3 } from 'three'
import { clone } from 'three/addons/utils/SkeletonUtils.js'
import { describe, expect, test } from 'vitest'
import { seeded } from '../gltf/figure.ts'
import { characters } from './characters.ts'
import { compare, createControls, expectClose, posedByMixer, poseOf } from './oracle.ts'

const layerOf = (options) => ({ clip: [0], phase: [0], weight: [0], ...options })

/** The tracks of a clip whose node is, or is not, the chest or below it. */
function partOf(model, clip, isUpper) {
  const chest = model.getObjectByName('chest')
  const tracks = clip.tracks.filter(({ name }) => Boolean(chest.getObjectByName(name.split('.')[0])) === isUpper)
  return new AnimationClip(clip.name, clip.duration, tracks)
}

describe.each(characters)('%s', (_, { rig, skeleton, clips, aim, scene, animations }) => {
  /** Holds the sampler and `animateCharacter` to a model that one plain mixer has posed, in 30 random cases. */
  function expectLikeMixer(seed, layers, arrange) {
    const random = seeded(seed)
    const { controls } = createControls(clips, { layers })
    const writer = poseFromClips(rig, skeleton, controls)
    const drawn = animateCharacter(rig, clone(scene), animations, controls)
    const worst = { millimetres: 0, degrees: 0 }
    for (let round = 0; round < 30; round++) {
      // The first three clips have the same tracks.
      const playing = layers.map(() => [Math.floor(random(0, 3)), random(), Math.min(1, random(0, 1.2))])
      playing[0][2] = 1
      for (const [index, layer] of layers.entries()) [layer.clip[0], layer.phase[0], layer.weight[0]] = playing[index]
      const actions = arrange(...playing.map(([clip, phase, weight]) => ({ clip: animations[clip], phase, weight })))
      const model = posedByMixer(
        scene,
        actions.map(({ clip }) => clip),
        actions.map(({ phase, weight }, index) => [index, phase, weight]),
      )
      const expected = rig.bones.map((name) => model.getObjectByName(name))
      drawn.update(0)
      compare(poseOf(writer, rig), expected, worst)
      compare(poseOf(writer, rig), drawn.bones, worst)
    }
    expectClose(worst)
  }

  const split = (base, upper) => [
    { ...base, clip: partOf(scene, base.clip, false) },
    { ...base, clip: partOf(scene, base.clip, true), weight: 1 - upper.weight },
    { ...upper, clip: partOf(scene, upper.clip, true) },
  ]
  const added = (action, reference = action.clip) => ({
    ...action,
    clip: AnimationUtils.makeClipAdditive(action.clip.clone(), 0, reference),
  })

  test('a masked layer is what the mixer makes of clips split at the chest (seed 3)', () => {
    expectLikeMixer(3, [layerOf(), layerOf({ mask: ['chest'] })], split)
  })

  test("additive layers are the mixer's, from their own first frame or from another clip's (seed 4)", () => {
    const layers = [
      layerOf(),
      layerOf({ additive: true }),
      layerOf({ additive: true }),
      layerOf({ additive: clips[1] }),
    ]
    expectLikeMixer(4, layers, (base, first, second, third) => [
      base,
      added(first),
      added(second),
      added(third, animations[1]),
    ])
  })

  test("a masked additive layer on a masked layer is the mixer's (seed 5)", () => {
    const layers = [layerOf(), layerOf({ mask: ['chest'] }), layerOf({ mask: ['chest'], additive: true })]
    expectLikeMixer(5, layers, (base, upper, flinch) => [
      ...split(base, upper),
      added({ ...flinch, clip: partOf(scene, flinch.clip, true) }),
    ])
  })

  test('animateCharacter draws what poseFromClips judges, with every kind of layer and bend at once (seed 6)', () => {
    const random = seeded(6)
    const kinds = [
      {},
      {},
      { mask: ['chest'] },
      { mask: ['chest'] },
      { additive: true },
      { mask: ['head'], additive: clips[0] },
      {},
    ]
    const layers = kinds.map(layerOf)
    const bends = [
      { angle: [0], axis: 'y', bones: { hips: -0.3, chest: 0.8 } },
      { angle: [0], axis: 'z', bones: { chest: 0.6, head: -0.2 } },
    ]
    const { controls } = createControls(clips, { layers, bends, once: [clips[1]], yaw: [0], pitch: [0], aim })
    const writer = poseFromClips(rig, skeleton, controls)
    const { update, bones } = animateCharacter(rig, clone(scene), animations, controls)
    const worst = { millimetres: 0, degrees: 0 }
    for (let frame = 0; frame < 150; frame++) {
      for (const { clip, phase, weight, additive } of frame % 3 === 2 ? [] : layers) {
        clip[0] = Math.floor(random(0, clips.length))
        phase[0] = random(-0.3, 1.3)
        weight[0] = random(-0.5, additive ? 2.5 : 1)
      }
      for (const column of [controls.yaw, controls.pitch, ...bends.map(({ angle }) => angle)]) column[0] = random(-2, 2)
      update(0)
      compare(poseOf(writer, rig), bones, worst)
    }
    expectClose(worst)
  })
})

const [[, mannequin]] = characters

test("bends are turns about the character's own axes, which a twist below carries along", () => {
  const { rig, skeleton, clips, scene, animations } = mannequin
  const bends = [
    { angle: [0.9], axis: 'y', bones: { spine: 1 } },
    { angle: [0.4], axis: 'z', bones: { chest: 0.5 } },
  ]
  const { controls, play } = createControls(clips, { bends, pitch: [0.6], aim: { head: 1 } })
  play([2, 0.3, 1])
  const model = posedByMixer(scene, animations, [[2, 0.3, 1]])
  // Turning the outermost bone first about the world's axes is the same as carrying the axes along.
  for (const [name, axis, angle] of [
    ['head', new Vector3(-1, 0, 0), 0.6],
    ['chest', new Vector3(0, 0, 1), 0.2],
    ['spine', new Vector3(0, 1, 0), 0.9],
  ]) {
    const bone = model.getObjectByName(name)
    bone.rotateOnAxis(axis.applyQuaternion(bone.getWorldQuaternion(new Quaternion()).invert()), angle)
  }
  model.updateMatrixWorld(true)
  const expected = rig.bones.map((name) => model.getObjectByName(name))
  expectClose(compare(poseOf(poseFromClips(rig, skeleton, controls), rig), expected))
})

test.each([0, 1])('what a game does to bones after an update lasts until the next, at the weight %d', (weight) => {
  const { rig, skeleton, clips, scene, animations } = mannequin
  const { controls, play } = createControls(clips)
  const { update, bones } = animateCharacter(rig, clone(scene), animations, controls)
  play([2, 0.3, weight])
  for (let frame = 0; frame < 10; frame++) {
    update(0)
    for (const bone of bones) bone.rotateZ(0.1).translateX(0.1).scale.multiplyScalar(1.1)
  }
  update(0)
  expectClose(compare(poseOf(poseFromClips(rig, skeleton, controls), rig), bones))
})

test('a clip that the game has made additive is refused, and the clips that it passes are left as they were', () => {
  const { rig, clips, scene, animations } = mannequin
  const made = animations.with(0, AnimationUtils.makeClipAdditive(animations[0].clone()))
  expect(() => animateCharacter(rig, clone(scene), made, createControls(clips).controls)).toThrow(
    'the clip "idle" has been made additive',
  )
  const before = animations[0].toJSON()
  const { controls } = createControls(clips, { layers: [{ clip: [0], phase: [0.5], additive: true }] })
  animateCharacter(rig, clone(scene), animations, controls).update(0)
  expect(animations[0].toJSON()).toEqual(before)
})

test('tracks that move no bone still play', () => {
  const { rig, scene } = mannequin
  const model = clone(scene)
  const head = Object.assign(model.getObjectByName('head'), { morphTargetInfluences: [0] })
  const blink = new AnimationClip('blink', 1, [new NumberKeyframeTrack('head.morphTargetInfluences', [0, 1], [0, 1])])
  const { controls, play } = createControls(['blink'])
  const { update } = animateCharacter(rig, model, [blink], controls)
  play([0, 0.5, 0.5])
  update(0)
  update(0)
  expect(head.morphTargetInfluences).toEqual([0.25])
})

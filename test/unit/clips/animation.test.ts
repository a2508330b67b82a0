import {
  advanceAnimation,
  createAnimation,
  playClip,
  poseFromClips,
  poseFromColumns,
  resetAnimation,
} from 'bitecs-rewind'
import { animateCharacter } from 'bitecs-rewind/three'
import { clone } from 'three/addons/utils/SkeletonUtils.js'
import { expect, test } from 'vitest'
import { rigOn, seeded } from '../gltf/figure.ts'
import { characters } from './characters.ts'
import { compare, expectClose, poseOf } from './oracle.ts'

const root = poseFromColumns({ x: [0], y: [0], z: [0] })
const slide = (name, from, to) => ({
  name,
  durationSeconds: 1,
  tracks: [{ bone: 0, path: 'translation', interpolation: 'LINEAR', times: [0, 1], values: [from, 0, 0, to, 0, 0] }],
})
const skeleton = {
  bones: [{ name: 'hips', parent: -1, joint: true, translation: [0, 0, 0], rotation: [0, 0, 0, 1], scale: [1, 1, 1] }],
  clips: [
    slide('ten', 10, 10),
    slide('twenty', 20, 20),
    slide('fifty', 50, 50),
    slide('loop', 0, 8),
    slide('die', 0, 8),
  ],
}

/** One bone that the clips put at some x. `after` advances it and says where it is. */
function createSlider(more = {}) {
  const layers = { body: {}, over: { mask: ['hips'] }, extra: { additive: true } }
  const animation = createAnimation({ clips: skeleton.clips.map(({ name }) => name), once: ['die'], layers }, 1)
  const rig = rigOn(['hips'])
  const writer = poseFromClips(rig, skeleton, { root, animation, ...more })
  function after(elapsedMs) {
    for (let left = elapsedMs; left > 0; left -= 10_000) advanceAnimation(animation, 0, Math.min(left, 10_000))
    return Number(poseOf(writer, rig)[0].toFixed(2))
  }
  return { animation, after, play: (clip, options) => playClip(animation, 0, clip, options) }
}

test('the first clip shows at once, and the next fades in', () => {
  const { play, after } = createSlider()
  play('ten')
  expect(after(0)).toBe(10)
  play('twenty')
  expect([0, 50, 150, 500].map(after)).toEqual([10, 12.5, 20, 20])
  play('fifty', { fadeMs: 0 })
  expect(after(0)).toBe(50)
})

test('a fade that begins in the middle of another starts from the blend', () => {
  const { play, after } = createSlider()
  play('ten')
  play('twenty')
  expect(after(100)).toBe(15)
  play('fifty', { fadeMs: 400 })
  expect([0, 100, 300].map(after)).toEqual([15, 27.5, 50])
})

test('a clip loops unless it plays once, and starts again only when told to', () => {
  const { play, after } = createSlider()
  play('loop')
  expect([250, 1000].map(after)).toEqual([2, 2])
  play('die', { fadeMs: 0 })
  expect([250, 751, 5000].map(after)).toEqual([2, 8, 8])
  play('die')
  expect(after(500)).toBe(8)
  play('die', { restart: true, fadeMs: 500 })
  expect([0, 250, 250].map(after)).toEqual([8, 5, 4])
})

test('a change of speed keeps the place in the clip, and may run it backwards', () => {
  const { play, after } = createSlider()
  play('loop', { speed: 2 })
  expect(after(250)).toBe(4)
  play('loop', { speed: -1 })
  expect([0, 250, 500].map(after)).toEqual([4, 2, 6])
})

test('an upper layer fades in and out over the one below, which runs on', () => {
  const { play, after } = createSlider()
  play('loop')
  play('ten', { layer: 'over', fadeMs: 500 })
  expect([250, 250].map(after)).toEqual([6, 10])
  play(null, { layer: 'over', fadeMs: 500 })
  play('die', { layer: 'extra', fadeMs: 0 })
  expect([250, 500].map(after)).toEqual([8 + 2, 2 + 6])
})

test("the component's layers lie on top of the game's own", () => {
  const { play, after } = createSlider({ clips: ['fifty'], layers: [{ clip: [0], phase: [0] }] })
  play('ten')
  expect([0, 100, 100].map(after)).toEqual([50, 30, 10])
})

test('a change of clip on every tick never jumps, and ends in the last one (seed 1)', () => {
  const random = seeded(1)
  const { play, after } = createSlider()
  play('ten')
  let last = 10
  for (let tick = 0; tick < 1000; tick++) {
    play(['ten', 'twenty', 'fifty'][Math.floor(random(0, 3))])
    expect(after(0)).toBe(last)
    last = after(10)
  }
  play('twenty')
  expect(Array(50).fill(10).map(after).at(-1)).toBe(20)
})

test('for twelve hours the dead stay down, and a loop keeps its step', () => {
  const [dead, running] = [createSlider(), createSlider()]
  dead.play('ten')
  dead.play('die')
  running.play('loop')
  let last = running.after(0)
  for (let step = 0; step < 4320; step++) {
    expect(dead.after(10_000)).toBe(8)
    const next = running.after(10_000)
    expect(Math.abs(((next - last + 12) % 8) - 4)).toBeLessThan(0.02)
    last = next
  }
})

test('a reset leaves nothing of the last holder of an id', () => {
  const { animation, play, after } = createSlider()
  play('ten', { speed: 3 })
  play('fifty', { layer: 'over' })
  after(500)
  resetAnimation(animation, 0)
  expect(after(0)).toBe(0)
  play('twenty')
  expect(after(0)).toBe(20)
})

test.each([
  [({ play }) => play('nap'), 'no clip named "nap"; its clips are "ten"'],
  [({ play }) => play(undefined), 'no clip named undefined'],
  [({ play }) => play('ten', { layer: 'legs' }), 'no layer named "legs"; its layers are "body", "over", "extra".'],
  [({ play }) => play('ten', { fadeMs: -1 }), '"fadeMs" is -1. It must be a number from 0 to 60000.'],
  [({ play }) => play('ten', { speed: NaN }), '"speed" is NaN'],
  [({ play }) => play('ten', { fade: 0.2 }), '"fade" in the options of playClip is unknown'],
  [({ animation }) => playClip(animation, 1, 'ten'), 'holds the entities below 1, not 1'],
  [({ animation }) => advanceAnimation(animation, 0), 'advances by is undefined'],
  [() => createAnimation({ clips: ['ten'], once: ['die'] }, 1), '"once" names the clip "die"'],
  [() => createAnimation({ clips: ['ten'], layers: {} }, 1), 'has no layers'],
  [() => createAnimation({ clips: ['ten'] }), 'the size of the animation is missing'],
])('a wrong call throws, and changes nothing: %#', (call, message) => {
  const slider = createSlider()
  slider.play('loop')
  expect(() => call(slider)).toThrow(message)
  expect(slider.after(250)).toBe(2)
})

test.each(characters)('animateCharacter draws the plays that poseFromClips judges on %s (seed 2)', (_, character) => {
  const { rig, skeleton, clips, scene, animations } = character
  const random = seeded(2)
  const pick = (list) => list[Math.floor(random(0, list.length))]
  const layers = { body: {}, arms: { mask: ['chest'] }, flinch: { mask: ['chest'], additive: true } }
  const animation = createAnimation({ clips, once: clips.slice(3), layers }, 1)
  const writer = poseFromClips(rig, skeleton, { root, animation })
  const { update, bones } = animateCharacter(rig, clone(scene), animations, { root, animation })
  const worst = { millimetres: 0, degrees: 0 }
  for (let frame = 0; frame < 150; frame++) {
    const options = { layer: pick(Object.keys(layers)), fadeMs: random(0, 500), speed: random(-1, 2) }
    playClip(animation, 0, pick([...clips, null]), options)
    advanceAnimation(animation, 0, random(0, 100))
    update(0)
    compare(poseOf(writer, rig), bones, worst)
  }
  expectClose(worst)
})

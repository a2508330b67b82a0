import { advanceAnimation, createAnimation, createClipReader, playClip } from 'bitecs-rewind'
import { expect, test } from 'vitest'

const animation = createAnimation(
  {
    clips: ['idle', 'run', 'flinch'],
    once: ['flinch'],
    layers: { body: {}, hurt: { mask: ['chest'], additive: true } },
  },
  1,
)
const controls = { root: () => {}, animation }
const playing = (name, timeSeconds, weight) => ({
  name,
  timeSeconds: expect.closeTo(timeSeconds, 3),
  weight: expect.closeTo(weight, 6),
})

test('a reader lists both clips of a fade, wraps a loop and holds a single play at its end', () => {
  const layersOf = createClipReader(controls, (name) => ({ idle: 2, run: 1, flinch: 0.3 })[name])
  playClip(animation, 0, 'idle')
  playClip(animation, 0, 'flinch', { layer: 'hurt' })
  advanceAnimation(animation, 0, 2500)
  playClip(animation, 0, 'run', { fadeMs: 400 })
  advanceAnimation(animation, 0, 100)
  expect(layersOf(0)).toEqual([
    { clips: [playing('idle', 0.6, 0.75), playing('run', 0.1, 0.25)] },
    { mask: ['chest'], additive: true, clips: [playing('flinch', 0.3, 1)] },
  ])
})

test('a clip with no length is named', () => {
  expect(() => createClipReader(controls, (name) => ({ idle: 2 })[name])).toThrow(
    'the length of the clip "run" is missing',
  )
})

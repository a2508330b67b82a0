import { readFileSync } from 'node:fs'
import { poseFromClips } from 'bitecs-rewind'
import { readSkeleton } from 'bitecs-rewind/gltf'
import { expect, test } from 'vitest'
import { createFigure } from '../gltf/figure.ts'
import { createControls, poseOf } from './oracle.ts'

// The first release wrote this file. Never change it.
const unversioned = JSON.parse(readFileSync(new URL('skeleton-unversioned.json', import.meta.url), 'utf8'))
const rig = {
  version: 1,
  bones: ['head'],
  hitboxes: [{ bone: 'head', zone: 'head', shape: 'sphere', center: [0, 0, 0], radius: 0.1 }],
}

test.each([
  ['with no version', unversioned],
  ['of version 1', { version: 1, ...unversioned }],
])('a stored skeleton %s poses its head halfway through a bow', (_, skeleton) => {
  const { controls, play } = createControls(['bow'])
  play([0, 0.5, 1])
  const expected = [1, 1, 1, Math.SQRT1_2, 0, 0, Math.SQRT1_2].map((value) => expect.closeTo(value, 5))
  expect([...poseOf(poseFromClips(rig, skeleton, controls), rig)]).toEqual(expected)
})

test('a new skeleton is version 1, and one from a later release is refused', async () => {
  const skeleton = await readSkeleton(await createFigure().glb())
  expect(skeleton.version).toBe(1)
  expect(() => poseFromClips(rig, { ...skeleton, version: 2 }, createControls([]).controls)).toThrow(
    '"version" in the skeleton is 2. It must be 1, the only version that this release reads.',
  )
})

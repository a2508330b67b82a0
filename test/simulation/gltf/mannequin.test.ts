import { fitRig, readCharacter, scoreRig } from 'bitecs-rewind/gltf'
import { expect, test } from 'vitest'
import { clipFiles, modelFile } from '../../../demo/character/assets.ts'
import { rig as demoRig } from '../../../demo/character/mannequin.ts'
import { loadMannequin } from '../../../demo/character/three.ts'
import { posedByMixer } from '../../unit/clips/oracle.ts'
import { seeded } from '../../unit/gltf/figure.ts'
import { scoreWithThree } from '../../unit/gltf/raycast.ts'

const character = await readCharacter(modelFile, { clips: clipFiles })
const rig = fitRig(character)

test("the mannequin's fit catches 95% with 12% air at most, by its own score and by three's rays (seed 3)", async () => {
  const random = seeded(3)
  const { createModel, animations } = await loadMannequin()
  const models = Array.from({ length: 21 }, (_, index) =>
    posedByMixer(createModel(), animations, [[index % 7, random(), 1]]),
  )
  const byThree = scoreWithThree(rig, models, (model, name) => model.getObjectByName(name), random, 3000)
  const own = scoreRig(character, rig)
  for (const { caught, air } of [byThree, own, scoreRig(character, demoRig)]) {
    expect(caught).toBeGreaterThan(0.95)
    expect(air).toBeLessThan(0.12)
  }
  expect(Math.abs(own.caught - byThree.caught)).toBeLessThan(0.01)
  expect(Math.abs(own.air - byThree.air)).toBeLessThan(0.015)
})

test('the mannequin has 24 hitboxes at most, one for its head, and the same on its left as on its right', () => {
  expect(rig.hitboxes.length).toBeLessThanOrEqual(24)
  expect(rig.hitboxes.filter(({ zone }) => zone === 'head')).toMatchObject([{ bone: 'head' }])
  const sizesOn = (side) =>
    rig.hitboxes.filter(({ bone }) => bone.startsWith(side)).map((one) => one.radius ?? one.halfExtents)
  expect(sizesOn('left')).toEqual(sizesOn('right'))
  expect(sizesOn('left').length).toBeGreaterThan(6)
})

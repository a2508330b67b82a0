import { expect, test } from 'vitest'
import { playYard } from '../../../bench/origins/yard.ts'

test('seed 1: the checks of origins pass all but one honest shot in 1,000, among players who peek, push, ride and are thrown, over a lossy link', async () => {
  const link = { upMs: 35, downMs: 35, jitterMs: 12, loss: 0.02 }
  const yard = { link, tickRate: 60, rig: 'humanoid', from: 'muzzle', blasts: true, seconds: 150, seed: 1 } as const
  const { shots, missed, rejected } = await playYard(yard)
  expect(shots).toBeGreaterThan(4000)
  expect((missed + rejected) / shots).toBeLessThan(0.001)
})

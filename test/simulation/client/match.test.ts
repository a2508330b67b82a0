import { expect, test } from 'vitest'
import { parseLink } from '../../../demo/match/links.ts'
import { measureClient } from '../../../demo/match/modes/client.ts'

test('on a paced mobile link, only a rule makes a predicted hit wrong, and the tracers of nine guns are on time', async () => {
  const { rows } = await measureClient([parseLink('mobile')], {
    players: 10,
    seed: 4,
    shots: 3000,
    peer: { transport: 'webrtc' },
  })
  const [{ shots, hitting, agreed, denied, moved, onTime, latestMs }] = rows
  expect(shots).toBe(3000)
  expect(hitting).toBeGreaterThan(0.4)
  expect(agreed + denied + moved).toBeGreaterThan(0.997)
  expect(denied).toBeLessThan(0.01)
  // Every hit pushes its target, who then fires from a place that its body has left.
  expect(moved).toBeLessThan(0.05)
  expect(onTime).toBeGreaterThan(0.95)
  expect(latestMs).toBeLessThan(300)
})

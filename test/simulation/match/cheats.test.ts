import { expect, test } from 'vitest'
import { CHEATS } from '../../../demo/match/cheating.ts'
import { parseLink } from '../../../demo/match/links.ts'
import { measureCheats } from '../../../demo/match/modes/cheats.ts'

async function measure(link, pattern) {
  const cheats = CHEATS.filter(({ name }) => pattern.test(name))
  return (await measureCheats([parseLink(link)], { players: 2, seed: 1, shots: 0 }, cheats)).rows
}

test.each([
  ['broadband', 90],
  ['mobile', 130],
])('on %s a lag switch gains a mean of at most %i ms, at any rate of fire', async (link, mostMs) => {
  const gainsMs = (await measure(link, /^lag switch, let go slowly/)).flatMap((row) => row.gainsMs)
  expect(gainsMs).toHaveLength(3)
  expect(gainsMs.filter((gainMs) => !(gainMs > 20 && gainMs <= mostMs))).toEqual([])
})

test('a view 200 ms older gains under the 60 ms that a hit earns, and less if only the shots lie', async () => {
  const [onShots, always] = await measure('broadband', /^older/)
  expect(onShots.gainsMs[0]).toBeLessThan(35)
  expect(always.gainsMs[0]).toBeGreaterThan(35)
  expect(always.gainsMs[0]).toBeLessThan(60)
})

test('disowned snapshots move a head by under a metre', async () => {
  const [honest, always] = await measure('broadband', /^honest|^disowned snapshots, on every/)
  expect(always.shift).toBeGreaterThan(honest.shift)
  expect(always.shift).toBeLessThan(1)
})

test('delayed replies pass for a slow link, unless the transport has a round trip of its own', async () => {
  const [bounded, unbounded] = await measure('broadband', /^delayed/)
  expect(unbounded.gainsMs[0]).toBeCloseTo(200, -1)
  // 25 ms over the transport's round trip, and the 60 that a hit earns.
  expect(bounded.gainsMs[0]).toBeLessThan(85)
})

import { expect, test } from 'vitest'
import { filtersOf } from '../../../demo/match/cheating.ts'
import { ALL_LINKS, parseLink } from '../../../demo/match/links.ts'
import { measureJumps } from '../../../demo/match/modes/jump.ts'
import { playMatch } from '../../../demo/match/play.ts'
import { isInWindow, scoreShots } from '../../../demo/match/score.ts'

const settings = { players: 6, seed: 1, shots: 300 }

test('on a steady link the ping rule confirms most shots, where half the round trip and no rewind confirm few', async () => {
  const { shots } = await playMatch(parseLink('up=150,down=150'), settings)
  expect(scoreShots(shots, 'ping').confirmed).toBeGreaterThan(0.7)
  expect(scoreShots(shots, 'half-rtt').confirmed).toBeLessThan(0.1)
  expect(scoreShots(shots, 'off').confirmed).toBeLessThan(0.1)
})

test.each([
  ...ALL_LINKS.map((link) => [link.name, {}]),
  ['wifi', { tickRate: 20 }],
  ['wifi', { tickRate: 128, peer: { transport: 'webrtc' } }],
  ['mobile', { players: 3, dummies: 150, shots: 100, peer: { transport: 'webrtc' } }],
])('on %s with %j every headshot inside the window is confirmed, and no shot beside a head', async (name, changes) => {
  const link = parseLink(name)
  const { shots } = await playMatch(link, { ...settings, ...changes })
  const timely = shots.filter((shot) => isInWindow(shot, link))
  expect(timely.length / shots.length).toBeGreaterThan(0.95)
  // One shot in a few thousand grazes the outline so closely that rounding decides it.
  const { confirmed, falseHits } = scoreShots(timely, 'echo')
  expect(confirmed).toBeGreaterThan(0.996)
  expect(falseHits).toBe(0)
})

test('a jump of the round trip, either way, loses no shot', async () => {
  const { rows } = await measureJumps([parseLink('broadband')], { ...settings, players: 4 })
  expect(rows).toHaveLength(8)
  expect(rows.filter(({ confirmed }) => confirmed < 0.99)).toEqual([])
})

test('the match notices rays that reach the server 2 cm too high', async () => {
  function raise({ shots }) {
    for (const { origin } of shots) origin[1] += 0.02
    return 0
  }
  const tamper = (clock) => filtersOf({ tricks: () => [raise] }, clock)
  const { shots } = await playMatch(parseLink('lan'), settings, { tamper })
  const { confirmed, falseHits } = scoreShots(shots, 'echo')
  expect(confirmed).toBeLessThan(0.95)
  expect(falseHits).toBeGreaterThan(0.01)
})

test('a seed fixes a match', async () => {
  const play = (seed) => playMatch(parseLink('mobile'), { players: 2, seed, shots: 10 })
  const first = await play(5)
  expect(await play(5)).toEqual(first)
  expect(await play(6)).not.toEqual(first)
})

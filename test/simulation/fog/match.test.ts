import { expect, test } from 'vitest'
import { generateLevel } from '../../../bench/fog/level.ts'
import { playMatch } from '../../../bench/fog/match.ts'
import { parseLink } from '../../../demo/match/links.ts'

const play = (link: string, seed: number, more = {}) =>
  playMatch({ level: generateLevel(seed, 70), link: parseLink(link), players: 6, seconds: 8, seed, ...more })

test.each([
  ['lan', 11],
  ['wifi', 12],
  ['mobile', 13],
])('on %s, seed %i, no enemy in sight is ever missing', async (link, seed) => {
  const { missing, popIns, visible, warnings } = await play(link, seed)
  expect({ popIns, warnings }).toEqual({ popIns: 0, warnings: [] })
  expect(missing).toBeGreaterThan(1000)
  expect(visible).toBeGreaterThan(50)
})

test('nor when players teleport', async () => {
  const { missing, popIns, warnings } = await play('wifi', 14, { teleportMs: 400 })
  expect({ popIns, warnings }).toEqual({ popIns: 0, warnings: [] })
  expect(missing).toBeGreaterThan(1000)
})

test('nor when they run twice as fast as the game said, which it is told', async () => {
  const { popIns, warnings } = await play('broadband', 15, { fog: { maxSpeed: 3 } })
  expect(popIns).toBe(0)
  expect(warnings).toEqual([expect.stringContaining('moved faster than "fog" allows')])
})

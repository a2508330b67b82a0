import { expect, test } from 'vitest'
import { fort, quarry } from '../../../bench/fog/levels.ts'
import { playMatch } from '../../../bench/fog/match.ts'
import { parseLink } from '../../../demo/match/links.ts'

// The benchmark plays for long enough to measure the rare late sightings. These matches catch what is plainly wrong.
test.each([
  ['the quarry, on a steady link', quarry, 'up=50,down=50', {}, 0.5],
  ['the fort, with doors and smoke, on Wi-Fi', fort, 'wifi', { hasDoorsAndSmoke: true }, 0.7],
  ['the quarry, in third person, on Wi-Fi', quarry, 'wifi', { isThirdPerson: true }, 0.1],
])(
  'in %s, enemies are withheld and seldom late (seed 1)',
  async (_, level, link, more, leastWithheld) => {
    const tally = await playMatch({ level: level(), link: parseLink(link), players: 8, seconds: 12, seed: 1, ...more })
    expect(tally.sightings).toBeGreaterThan(100)
    expect(tally.late).toBeLessThanOrEqual(1)
    expect(tally.withheld / tally.hidden).toBeGreaterThan(leastWithheld)
  },
  60_000,
)

import { expect, test } from 'vitest'
import { parseLink } from '../../../demo/match/links.ts'
import { playBrawl } from '../../../demo/match/modes/brawl.ts'

test.each(['broadband', 'up=100,down=100,jitter=3,loss=2%'])(
  'on %s the hits on screen count amid deaths, rounds, reloads, swaps, dashes and cameras',
  async (link) => {
    const score = await playBrawl(parseLink(link), { players: 8, seed: 1, shots: 500 })
    expect(Math.min(...Object.values(score.happened))).toBeGreaterThan(0)
    expect(score.targetGone + score.outOfLine).toBeLessThan(0.5)
    expect(score.counted).toBeGreaterThan(0.994)
    // A shot may come too long after its shooter's death. No other reason may refuse one.
    expect(Object.keys(score.rejected).filter((reason) => reason !== 'dead')).toEqual([])
  },
)

import { expect, test } from 'vitest'
import { REJECTIONS } from '../../../src/combat/shot.ts'
import { describeReport, drawReport, judgeAgain } from '../../../src/debug/index.ts'
import { playBrawl } from '../../unit/debug/brawl.ts'

const spelt = (_, value) => (typeof value === 'number' && !Number.isFinite(value) ? String(value) : value)

test('every shot of 30 seeded brawls gets the same verdict again from its JSON alone', () => {
  const met = new Set()
  for (let seed = 0; seed < 30; seed++) {
    playBrawl(seed, (report, result) => {
      const text = JSON.stringify(report)
      const where = `seed ${seed}: ${describeReport(report)}`
      expect(JSON.stringify(report, spelt), where).toBe(text)
      // A verdict that is to be reached again is struck out, so that nothing can be copied from it.
      const blank = { shooter: 0, id: result.id, status: 'miss', time: 0, hits: [], denied: [], projectiles: [] }
      const again = judgeAgain({
        ...JSON.parse(text),
        verdict: result.status === 'rejected' ? report.verdict : blank,
        candidates: [],
        rays: result.status === 'rejected' ? report.rays : [],
        nearest: undefined,
        cause: undefined,
      })
      expect(JSON.stringify(again.verdict), where).toBe(JSON.stringify(result, spelt))
      if (again.unknownWalls) expect(judgeAgain(text).unknownWalls, where).toBeUndefined()
      expect([again.timing, again.rays, again.nearest, again.cause], where).toEqual([
        report.timing,
        report.rays,
        report.nearest,
        report.cause,
      ])
      if (seed < 3)
        expect(drawReport(report).lists.every(({ positions }) => positions.every(Number.isFinite))).toBe(true)

      const { weapon, timing, rays, kept } = report
      met.add(result.reason).add(timing.clamp).add(`cause ${report.cause?.kind}`)
      for (const { reason } of result.denied) met.add(`denied ${reason}`)
      for (const { status } of result.projectiles) met.add(`projectile ${status}`)
      if (result.status === 'hit' && weapon.radius > 0) met.add('thick')
      if (rays.some(({ pierced }) => pierced.length > 0)) met.add('pierced')
      for (const loss of ['falloff', 'penetration']) if (kept.some((shares) => shares[loss] < 1)) met.add(loss)
    })
  }
  const wanted = [
    ...REJECTIONS.filter((reason) => reason !== 'unbound'),
    ...['window', 'corridor', 'floor', 'history', 'denied invulnerable', 'denied cover'],
    ...['time', 'wall', 'range', 'spread', 'layers'].map((kind) => `cause ${kind}`),
    ...['flying', 'hit', 'wall', 'spent'].map((status) => `projectile ${status}`),
    ...['thick', 'pierced', 'falloff', 'penetration'],
  ]
  expect(wanted.filter((kind) => !met.has(kind))).toEqual([])
})

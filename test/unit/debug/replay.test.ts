import { describe, expect, test } from 'vitest'
import { describeReport, judgeAgain } from '../../../src/debug/index.ts'
import { openRange, throughJson, wallAt } from './range.ts'

describe('an edit to the JSON changes the verdict', () => {
  const edited = (report, edit, options?) => {
    const copy = throughJson(report)
    edit(copy)
    return judgeAgain(JSON.stringify(copy), options)
  }
  const miss = () => openRange().shoot([0.05, 0, 1])

  test('a larger hitbox turns a miss into a hit', () => {
    expect(judgeAgain(miss()).verdict.status).toBe('miss')
    expect(edited(miss(), ({ rigs }) => (rigs[0].hitboxes[0].radius = 0.6)).verdict.status).toBe('hit')
  })

  test('a better aim hits an entity that was no candidate', () => {
    const { hits } = edited(openRange().shoot([1, 0, 1]), ({ aim }) => (aim.direction = [0, 0, 1])).verdict
    expect(hits).toMatchObject([{ entity: 2, distance: 9.75, damage: 20 }])
  })

  test('a shorter view delay meets the target further along its run', () => {
    expect(edited(miss(), ({ timing }) => (timing.viewDelayMs = 0)).verdict).toMatchObject({ status: 'hit', time: 950 })
  })

  test('a longer range, or a way through a wall, is not settled by what the walls said of less', () => {
    const shoot = (weapon) => openRange({ options: { occluder: wallAt(5) }, weapon }).shoot([0, 0, 1])
    expect(edited(shoot({ range: 4 }), ({ weapon }) => (weapon.range = 3)).unknownWalls).toBeUndefined()
    expect(edited(shoot({ range: 4 }), ({ weapon }) => (weapon.range = 20)).unknownWalls).toBe(1)
    const pierced = edited(shoot({}), ({ weapon }) => (weapon.penetration = { wood: 0.5 }))
    expect([pierced.verdict.hits[0].damage, pierced.unknownWalls]).toEqual([10, 1])
  })

  test('an unknown line that changes nothing is not counted, even if the shot ended on a wall with a normal', () => {
    const occluder = (origin, direction, range) =>
      range > 5 ? { ...wallAt(5)(origin, direction), normal: [0, 0, -1] } : null
    const report = openRange({ options: { occluder } }).shoot([0, 0, 1], { origin: [0, 0, 0.01] })
    const again = edited(report, ({ evidence }) => {
      expect(evidence.walls.length).toBeGreaterThan(1)
      evidence.walls = evidence.walls.filter(({ distance }) => distance)
    })
    expect([again.verdict.walls[0].normal, again.unknownWalls]).toEqual([[0, 0, -1], undefined])
  })

  test('an aim along a line of unknown walls says so, unless the walls are given', () => {
    const occluder = wallAt(5)
    const report = openRange({ options: { occluder } }).shoot([0.2, 0, 1])
    const straighten = ({ aim }) => (aim.direction = [0, 0, 1])
    const guess = edited(report, straighten)
    expect([guess.verdict.status, guess.unknownWalls, judgeAgain(guess).unknownWalls]).toEqual(['hit', 1, 1])
    expect(describeReport(guess)).toContain('walls unknown on 1 of its lines')
    const known = edited(report, straighten, { occluder })
    expect([known.verdict.status, known.unknownWalls]).toEqual(['miss', undefined])
  })
})

test('an origin at the far end of the numbers still gets a report that opens', () => {
  for (const far of [1e30, 1e200, 1.7e308]) {
    for (const weapon of [{}, { projectile: { speed: 100 } }]) {
      const range = openRange({ options: { originToleranceExtents: Infinity }, weapon })
      expect(judgeAgain(range.shoot([0, 0, 1], { origin: [far, far, -far] })).verdict.status).toBe('miss')
    }
  }
})

test('a target that is always too fast to tell from a teleport is blended again', () => {
  const range = openRange()
  range.spawn(3, (seconds) => [1000 * (seconds - 0.855), 0, 5])
  const report = range.shoot([0, 0, 1], { echo: 855, allowanceMs: 10 })
  expect(report.verdict.hits).toMatchObject([{ entity: 3 }])
  expect(judgeAgain(report).verdict).toEqual(report.verdict)
})

test('numbers that are not finite are spelt out, and read back', () => {
  const range = openRange({ options: { originToleranceExtents: Infinity } })
  const report = throughJson(range.shoot([0, NaN, 1], { origin: [-Infinity, 'far', -0], allowanceMs: Infinity }))
  expect(report.aim).toEqual({ origin: ['-Infinity', 'NaN', 0], direction: [0, 'NaN', 1] })
  expect(report.timing.allowanceMs).toBe('Infinity')
  expect(judgeAgain(report)).toEqual(report)
})

test("a rider's shot from its place on the carrier as drawn is judged again from there", () => {
  const range = openRange({ options: { cornerToleranceExtents: 0.1 } })
  const report = range.shoot([-3, 0, 10], { origin: [3, 0, 0], carryToPresent: ([x, y, z]) => [x - 3, y, z] })
  expect([report.verdict.origin, judgeAgain(report).verdict]).toEqual([[3, 0, 0], report.verdict])
})

test('a target that the shooter saw, and that had no record yet at the moment judged, is still the cause', () => {
  const range = openRange()
  range.run(900)
  range.spawn(3, () => [3, 0, 0])
  const report = range.shoot([1, 0, 0], { echo: 950, allowanceMs: 0 })
  expect([report.cause, judgeAgain(report).cause]).toMatchObject(Array(2).fill({ kind: 'time', entity: 3 }))
})

import { describe, expect, test } from 'vitest'
import { roomOf } from '../../../src/api/create.ts'
import { humanoid } from '../../../src/core.ts'
import { describeReport, judgeAgain, recordShots, summarizeReport } from '../../../src/debug/index.ts'
import { ball, openRange, SHOOTER, TARGET, throughJson, wallAt } from './range.ts'

const AHEAD = [0, 0, 1]
const TIMING = 'rewound 150 ms (round trip 50 ms, view delay 100 ms)'

describe('a report says in one line', () => {
  const lineOf = (settings, direction = AHEAD, sight?) => describeReport(openRange(settings).shoot(direction, sight))

  test('what a hit hit', () => {
    expect(lineOf({}, AHEAD, { id: 7 })).toBe(`shot 7 by entity 1: hit; entity 2 head at 9.75 for 20; ${TIMING}`)
  })

  test('how near a miss came', () => {
    expect(lineOf({}, AHEAD, { origin: [0, 0.4, 0] })).toBe(
      `shot by entity 1: miss; 0.15 from entity 2 head (bone root); ${TIMING}`,
    )
  })

  test('why a shot was rejected', () => {
    expect(lineOf({ weapon: { ammo: 0 } })).toBe(`shot by entity 1: rejected (out-of-ammo); ${TIMING}`)
  })

  test('that a shot was moved to its body', () => {
    expect(lineOf({}, AHEAD, { origin: [0, 0, 3] })).toContain('fired from the body, 3 from the origin that it gave')
  })

  test('what clamped an echo', () => {
    expect(lineOf({}, AHEAD, { echo: 450, allowanceMs: 20 })).toContain(
      'rewound 170 ms (round trip 50 ms, view delay 100 ms, echo 550 ms back, clamped by the corridor)',
    )
  })

  test('that a wall stopped the bullet', () => {
    expect(lineOf({ options: { occluder: wallAt(8) } })).toContain(
      'miss; in line with entity 2 head at 9.75, but stopped by a wall; rewound',
    )
  })

  test('nothing of the wall behind a target that was missed or hit', () => {
    const options = { occluder: wallAt(12) }
    expect(lineOf({ options }, AHEAD, { origin: [0, 0.4, 0] })).toBe(
      `shot by entity 1: miss; 0.15 from entity 2 head (bone root); ${TIMING}`,
    )
    expect(lineOf({ options, weapon: { pellets: 8, spreadDegrees: 3 } })).toMatch(/^shot by entity 1: hit; (?!.*wall)/)
  })

  test.each([
    ['with no rewinding', { echo: 1000, allowanceMs: Infinity }, 'judged 150 ms later, when it was 0.75 from there'],
    ['with an unheeded echo', { seen: 750, x: -0.5 }, 'judged 100 ms later, when it was 0.5 from there'],
    ['out of its allowance', { echo: 750, allowanceMs: 20, x: -0.5 }, 'judged 80 ms later, when it was 0.4 from there'],
  ])('that a shot %s was on the target that its shooter saw', (_, { x = 0, ...sight }, words) => {
    const report = openRange({ options: { occluder: wallAt(12) } }).shoot([x, 0, 10], sight)
    expect(describeReport(report)).toMatch(
      new RegExp(`miss; on entity 2 head at 9.7. as the shooter saw it, but ${words}; rewound`),
    )
    expect(judgeAgain(report).cause).toEqual(report.cause)
  })

  test('that the picture was older than the window', () => {
    expect(lineOf({ options: { maxRewindMs: 50 } })).toContain(
      '0.25 from entity 2 head (bone root), judged 100 ms later than the shooter saw',
    )
  })

  test.each([
    [{ range: 5 }, "in line with entity 2 head at 9.75, but beyond the weapon's range"],
    [{ spreadDegrees: 20 }, 'aimed at entity 2 head at 9.75, but the spread took it wide'],
    [{ layers: 2 }, "went through entity 2 head at 9.75, which is on none of the weapon's layers"],
  ])('that a miss was down to the weapon %j', (weapon, words) => {
    expect(lineOf({ weapon })).toBe(`shot by entity 1: miss; ${words}; ${TIMING}`)
  })

  test('how near a miss came to a target, and not to the cover that it ended on', () => {
    const range = openRange({ weapon: { layers: 1 } })
    range.spawn(3, () => [0, 0.4, 12], { cover: true, layers: 2 })
    expect(describeReport(range.shoot(AHEAD, { origin: [0, 0.4, 0] }))).toContain('miss; 0.15 from entity 2 head')
  })

  test('that cover was in the way, or a body that had just been removed', () => {
    const [covered, crowded] = [openRange({ weapon: { layers: 1 } }), openRange()]
    covered.spawn(3, () => [0, 0, 5], { cover: true, layers: 2 })
    expect(describeReport(covered.shoot(AHEAD))).toContain('at 9.75, but stopped by entity 3, which is cover')
    crowded.spawn(3, () => [0, 0, 5])
    crowded.run(950)
    crowded.rewind.untrack(3)
    expect(describeReport(crowded.shoot(AHEAD))).toContain('at 9.75, but stopped by a body that had just been removed')
  })

  test('that a hit came before its weapon was due', () => {
    const range = openRange({ weapon: { cooldownMs: 100 } })
    range.shoot(AHEAD)
    expect(describeReport(range.shoot(AHEAD))).toMatch(/: hit; .*; 80 ms before its weapon was due$/)
  })

  test('what distance and a wall took from the damage', () => {
    const weapon = { penetration: { wood: 0.5 }, falloff: { from: 1, to: 2, keep: 0.8 } }
    expect(lineOf({ options: { occluder: wallAt(8) }, weapon })).toContain(
      'for 8 (fall-off left 80%) (penetration left 50%); went through a wall',
    )
  })

  test('that a projectile is still flying', () => {
    expect(lineOf({ weapon: { projectile: { speed: 20 } } })).toMatch(/miss; 6.79 from entity 2 .*; still flying/)
  })

  test('that a hit was denied to a target who reached cover', () => {
    const options = {
      occluder: wallAt(9, { fromX: 0.05 }),
      fairness: { coverProtection: true, coverRewindMs: 100, coverHiddenMs: 20 },
    }
    expect(lineOf({ options })).toBe(`shot by entity 1: miss; denied (cover) on entity 2 head; ${TIMING}`)
  })

  test('three of a shotgun’s hits, and the count of the rest', () => {
    expect(lineOf({ weapon: { pellets: 8 } })).toMatch(/hit; (entity 2 head at 9.75 for 20, ){3}and 5 more; rewound/)
  })

  test('a name without its control characters', () => {
    const rig = { ...ball, hitboxes: [{ ...ball.hitboxes[0], zone: 'a\nb\u001b[0m' }] }
    expect(lineOf({ rig })).toContain('entity 2 a\\u000ab\\u001b[0m at')
  })
})

test('a report holds each step from the arrival to the time', () => {
  const { timing, verdict } = openRange({ options: { fudgeMs: 5 } }).shoot(AHEAD, {
    echo: 830,
    floor: 840,
    allowanceMs: 30,
  })
  expect(verdict.time).toBe(840)
  expect(timing).toEqual({
    arrival: 1000,
    rttMs: 50,
    viewDelayMs: 100,
    fudgeMs: 5,
    maxRewindMs: 500,
    expected: 855,
    echo: 830,
    allowanceMs: 30,
    clamp: 'floor',
    present: 1000,
  })
})

test('a penetrating ray ends in the first body that stops it', () => {
  const range = openRange({ options: { occluder: wallAt(50) }, weapon: { penetration: { wood: 0.5 } } })
  expect(range.shoot(AHEAD).rays).toEqual([
    {
      points: [
        [0, 0, 0],
        [0, 0, 9.75],
      ],
      end: 'hit',
      pierced: [],
    },
  ])
})

test('a projectile’s target is shown where it was when the projectile reached it', () => {
  const { verdict, candidates } = openRange({ weapon: { projectile: { speed: 100 } } }).shoot([0.5, 0, 10])
  expect([verdict.time, verdict.hits[0].time, candidates[0].time]).toEqual([850, 948, 948])
  expect(candidates[0].rewound.pose[0]).toBeCloseTo(0.49, 5)
})

test('a rejected shot copies one frame, where one that is judged copies all since its time', () => {
  const range = openRange({ weapon: { cooldownMs: 1000 } })
  const reports = [range.shoot(AHEAD), range.shoot(AHEAD)]
  expect(reports.map(({ verdict, evidence }) => [verdict.reason, evidence.frames.length])).toEqual([
    [undefined, 17],
    ['too-fast', 1],
  ])
})

describe('a recorder', () => {
  const idsOf = ({ reports }) => reports.map(({ verdict }) => verdict.id)

  test('keeps only the latest reports', () => {
    const range = openRange({ record: { capacity: 3 } })
    for (let id = 0; id < 10; id++) range.shoot(AHEAD, { id })
    expect(idsOf(range.recorder)).toEqual([7, 8, 9])
  })

  test('reports only the shots that pass its filter', () => {
    const range = openRange({ record: { filter: ({ status }) => status === 'miss' } })
    range.shoot(AHEAD, { id: 1 })
    range.shoot([0, 1, 0], { id: 2 })
    expect(idsOf(range.recorder)).toEqual([2])
  })

  test('leaves no hook in the room before it starts or after it stops', () => {
    const occluder = wallAt(50)
    const range = openRange({ options: { occluder }, record: null })
    const before = { ...roomOf(range.rewind) }
    expect(before).toHaveProperty('watcher', undefined)
    const recorder = recordShots(range.rewind)
    recorder.stop()
    expect(roomOf(range.rewind)).toEqual(before)
    range.shoot(AHEAD)
    expect(recorder.reports).toEqual([])
  })

  test('changes no result, and asks the walls nothing more', () => {
    const play = (record) => {
      const asked = []
      const occluder = (origin, direction) => asked.push([...origin, ...direction]) && wallAt(12)(origin, direction)
      const range = openRange({ options: { occluder }, weapon: { pellets: 9, spreadDegrees: 3 }, record })
      range.shoot(AHEAD)
      return [range.rewind.results, range.rewind.counters, asked]
    }
    expect(play({})).toEqual(play(null))
  })

  test('skips a shot that was waiting when it started', () => {
    const range = openRange({ record: null })
    range.rewind.fire(SHOOTER, { origin: [0, 0, 0], direction: AHEAD })
    const recorder = recordShots(range.rewind)
    range.run(10)
    expect([range.rewind.results.length, recorder.reports, range.errors]).toEqual([1, [], []])
  })

  test('hands what its callback throws to onError, and the verdict stands', () => {
    const range = openRange({ record: { onReport: () => JSON.parse('') } })
    range.shoot(AHEAD)
    expect(range.rewind.results[0].status).toBe('hit')
    expect(range.errors.map(({ cause }) => cause.name)).toEqual(['SyntaxError'])
  })

  test('writes reports that share nothing with the game or each other', () => {
    const range = openRange()
    const first = range.shoot(AHEAD)
    range.rewind.results[0].hits[0].point[0] = 99
    first.rigs[0].bones.length = 0
    expect(first.verdict.hits[0].point[0]).toBe(0)
    expect(range.shoot(AHEAD).rigs).toEqual([ball])
  })

  test('refuses a second recorder, a misspelt option and a wrong room', () => {
    const { rewind } = openRange()
    expect(() => recordShots(rewind)).toThrow('being recorded already')
    expect(() => recordShots(rewind, { capacty: 3 })).toThrow('"capacty" in the options of recordShots is unknown')
    expect(() => recordShots({})).toThrow('needs the object that createRewind')
  })
})

test('the summary of a shotgun blast into a crowd fits one message of the net driver, and reads the same', () => {
  const rig = humanoid({ height: 1.8 })
  const range = openRange({ rig, weapon: { pellets: 12, spreadDegrees: 8 } })
  for (let eid = 3; eid < 43; eid++) range.spawn(eid, (seconds) => [Math.sin(eid + seconds), 0, 10 + eid])
  const report = range.shoot(AHEAD, { origin: [0, 1, 0] })
  const summary = summarizeReport(report)
  expect([report.candidates.length, summary.candidates.length, summary.candidates[0].entity]).toEqual([41, 8, TARGET])
  expect(JSON.stringify(summary).length).toBeLessThan(20_000)
  expect(summary).not.toHaveProperty('evidence')
  expect(describeReport(throughJson(summary))).toBe(describeReport(report))
})

test("a thick bullet's way does not end on one whom it touched only through a wall", () => {
  const occluder = (origin, direction) => (direction[0] > 0 ? (-0.35 - origin[0]) / direction[0] : null)
  const weapon = { radius: 0.3, penetration: { wood: 0.5 } }
  const range = openRange({ options: { occluder, originToleranceExtents: Infinity }, weapon })
  const { verdict, rays } = range.shoot([0, 0, 1], { origin: [-0.4, 0, 0] })
  expect([verdict.status, rays[0].end, rays[0].points[1]]).toEqual(['miss', 'spent', [-0.4, 0, 100]])
})

test('a report holds each answer of the walls once, however many pellets ask', () => {
  const options = { occluder: wallAt(9, { fromX: 0.2 }), fairness: { coverProtection: true, coverRewindMs: 100 } }
  const [one, many] = [1, 12].map((pellets) => openRange({ options, weapon: { pellets } }).shoot([0, 0, 1]))
  expect(many.evidence.walls).toEqual(one.evidence.walls)
})

import { describe, expect, test } from 'vitest'
import { AHEAD, createGame, near, ORIGIN } from './game.ts'

describe('the ping rule', () => {
  test.each([
    { rtt: 84, options: { viewDelayMs: 100 }, time: 819 },
    { rtt: 84, options: { viewDelayMs: 0 }, time: 919 },
    { rtt: 84, options: { viewDelayMs: 100, fudgeMs: 20 }, time: 839 },
    { rtt: 10, options: { fudgeMs: 50 }, time: 1003 },
    { rtt: 450, options: { viewDelayMs: 100 }, time: 503 },
    { rtt: 450, options: { viewDelayMs: 100, maxRewindMs: 700 }, time: 453 },
    { rtt: 84, options: { maxRewindMs: 0 }, time: 1003 },
  ])(
    'judges a shot that arrives at 1003 at $time, given a round trip of $rtt and $options',
    ({ rtt, options, time }) => {
      const { spawn, spawnShooter, runTo, tick, clock, rewind } = createGame(options)
      spawn((ms) => [(ms - time) * 0.006, 0, 10])
      const shooter = spawnShooter({}, rtt)
      runTo(1000)
      clock.now = 1003
      rewind.fire(shooter, { origin: ORIGIN, direction: AHEAD })
      expect(tick(1010)).toMatchObject([{ time, hits: [{ time, point: near(0, 0, 9.5) }] }])
    },
  )

  test('counts the shots that the window or the history cut short, and how deep each went', () => {
    const { spawnShooter, runTo, shoot, rewind } = createGame()
    const [slow, quick] = [spawnShooter({}, 900), spawnShooter({}, 100)]
    runTo(40)
    expect(shoot(quick).time).toBe(0)
    runTo(1000)
    shoot(slow)
    shoot(quick)
    expect(rewind.counters.clamps).toEqual({ window: 1, history: 1, corridor: 0, floor: 0 })
    expect(rewind.counters.rewind).toEqual({ totalMs: 640, maxMs: 500 })
  })
})

describe('what the server knows of a packet', () => {
  test.each([
    { sight: { arrival: 990 }, time: 890, clamp: undefined },
    { sight: { echo: 700 }, time: 700, clamp: undefined },
    { sight: { echo: 700, allowanceMs: 0 }, time: 900, clamp: undefined },
    { sight: { echo: 700, maxAllowanceMs: 50 }, time: 850, clamp: 'corridor' },
    { sight: { echo: 880, allowanceMs: 30 }, time: 880, clamp: undefined },
    { sight: { echo: 500, allowanceMs: 30 }, time: 870, clamp: 'corridor' },
    { sight: { echo: Infinity, allowanceMs: 30 }, time: 930, clamp: 'corridor' },
    { sight: { echo: 880, floor: 890, allowanceMs: 30 }, time: 890, clamp: 'floor' },
    { sight: { echo: 0, allowanceMs: 900 }, time: 500, clamp: 'window' },
    { sight: { echo: NaN, floor: NaN, arrival: NaN, allowanceMs: 30 }, time: 900, clamp: undefined },
  ])('$sight gives the time $time, where the ping rule gives 900', ({ sight, time, clamp }) => {
    const { spawnShooter, runTo, shoot, rewind } = createGame()
    const shooter = spawnShooter({}, 100)
    runTo(1000)
    expect(rewind.viewOf(shooter, sight)).toMatchObject({ time, clamp })
    expect(shoot(shooter, AHEAD, ORIGIN, { ...sight, id: 9 })).toMatchObject({ time, id: 9 })
  })
})

describe('PingStat', () => {
  function createLink(everyMs: number) {
    const { spawn, clock, rewind } = createGame()
    const eid = spawn(ORIGIN)
    const { PingStat } = rewind.components
    return (...samples: number[]) => {
      for (const rttMs of samples) {
        clock.now += everyMs
        rewind.reportRtt(eid, rttMs)
      }
      return { rtt: PingStat.rtt[eid], jitter: PingStat.jitter[eid] }
    }
  }
  const steady = (rttMs: number, count: number) => Array<number>(count).fill(rttMs)

  test('takes the first round trip as it is', () => {
    expect(createLink(50)(84)).toEqual({ rtt: 84, jitter: 0 })
  })

  test.each([4, 20, 60, 128])(
    'settles within a second of a real change, up or down, at %i samples a second',
    (rate) => {
      const report = createLink(1000 / rate)
      report(...steady(40, rate * 3))
      expect(report(...steady(240, rate)).rtt).toBeGreaterThan(236)
      expect(report(...steady(40, rate)).rtt).toBeLessThan(44)
    },
  )

  test.each([1, 20, 128])('shrugs off one spike at %i samples a second', (rate) => {
    const report = createLink(1000 / rate)
    report(...steady(40, 20))
    for (const rttMs of [2000, 40, 40, 40]) expect(report(rttMs)).toEqual({ rtt: 40, jitter: 0 })
  })

  test('forgets within a second a spike that was the very first sample', () => {
    expect(createLink(50)(900, ...steady(40, 20)).rtt).toBeLessThan(44)
  })

  test('reads a link that swings by 10 ms either way as its middle, with that jitter', () => {
    const { rtt, jitter } = createLink(16)(...Array.from({ length: 200 }, (_, index) => (index % 2 ? 90 : 110)))
    expect(Math.abs(rtt - 100)).toBeLessThan(1)
    expect(Math.abs(jitter - 10)).toBeLessThan(1)
  })

  test('ignores what cannot be a round trip', () => {
    const report = createLink(50)
    for (const bad of [NaN, -1, Infinity, 1e9, '90', undefined] as number[]) expect(report(40, bad, bad).rtt).toBe(40)
  })
})

test.each([
  [[3000, 50], 50],
  [[50, 3000], 50],
  [[3000, 50, 52], 52],
])('a spike among the first round trips, %j, leaves %d ms', ([first, ...rest], rttMs) => {
  const { rewind, spawnShooter } = createGame()
  const eid = spawnShooter({}, first)
  for (const sample of rest) rewind.reportRtt(eid, sample)
  expect(rewind.components.PingStat.rtt[eid]).toBe(rttMs)
})

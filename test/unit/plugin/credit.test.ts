// A game with its own transport, which only passes on its client's echoes.
import { addEntity, removeEntity } from 'bitecs'
import { describe, expect, test } from 'vitest'
import { AHEAD, createGame, ORIGIN } from './game.ts'

const ASIDE = [1, 0, 0]

/**
 * Plays a minute at 100 frames a second, with a round trip of 60 ms and a view delay of 40. `heldMs` is how long the
 * packet that is sent at a time is held up. Returns, for each shot or view of the second half, how late it was and how
 * much of that was believed.
 */
function play({
  heldMs = () => 0,
  lieMs = 0,
  everyMs = 500,
  direction = () => AHEAD,
  isBeam = false,
  hasRtt = true,
  weapon = {},
  options = {},
}) {
  const { world, rewind, spawn, tick, clock } = createGame({ viewDelayMs: 40, ...options })
  spawn([0, 0, -10], undefined, { cover: true })
  spawn([0, 0, 10])
  const eid = spawn(ORIGIN)
  rewind.equip(eid, { damage: 1, range: 100, cooldownMs: 0, ...weapon })
  const packets = []
  const uses = []
  for (let ms = 0; ms < 60_000; ms += 10) {
    clock.now = ms
    packets.push({ sentAt: ms, arrival: ms + heldMs(ms), echo: ms - 100 - lieMs })
    if (hasRtt) rewind.reportRtt(eid, 60)
    const fired = []
    while (packets[0]?.arrival <= ms) {
      const { sentAt, echo } = packets.shift()
      const use = { sentAt, lateMs: ms - 100 - echo, believedMs: NaN }
      if (isBeam) use.believedMs = ms - 100 - rewind.viewOf(eid, { echo }).time
      else if (sentAt % everyMs === 0) {
        rewind.fire(eid, { origin: ORIGIN, direction: direction(sentAt) }, { echo })
        fired.push(use)
      }
      if (sentAt >= 30_000 && (isBeam || sentAt % everyMs === 0)) uses.push(use)
      rewind.reportEcho(eid, echo)
    }
    for (const [index, { time }] of tick(ms).entries()) fired[index].believedMs = ms - 100 - time
  }
  return { uses, world, rewind, eid }
}

const mean = (uses) => uses.reduce((sum, { believedMs }) => sum + believedMs, 0) / uses.length
const doubted = (uses) => uses.filter(({ lateMs, believedMs }) => lateMs !== believedMs)
/** Holds everything for `forMs`, once in `everyMs`. */
const stall = (forMs, everyMs) => (ms) => Math.max(forMs - (ms % everyMs), 0)

describe('an honest player', () => {
  test.each([
    ['shots', { everyMs: 110 }],
    ['rare shots', { everyMs: 1300 }],
    ['views of a beam', { isBeam: true }],
    ['shots, with no round trip ever reported,', { everyMs: 110, hasRtt: false }],
  ])('has all %s believed on a link that stalls for 300 ms every 2 s', (_, options) => {
    const { uses } = play({ heldMs: stall(300, 2030), ...options })
    expect(Math.max(...uses.map(({ lateMs }) => lateMs))).toBeGreaterThan(200)
    expect(doubted(uses)).toEqual([])
  })
})

describe('a cheat', () => {
  test.each([false, true])('that sends an older echo on every packet gains 60 ms (beam: %s)', (isBeam) => {
    expect(mean(play({ lieMs: 200, isBeam }).uses)).toBeCloseTo(60)
  })

  test('that holds its packets for 200 ms from each shot gains the same', () => {
    const { uses } = play({ heldMs: stall(200, 1000), everyMs: 1000 })
    expect(mean(uses)).toBeCloseTo(60)
  })

  test.each([
    ['shots at nothing', ASIDE, {}],
    ['hits on a door', [0, 0, -1], {}],
    ['rockets', ASIDE, { projectile: { speed: 1 } }],
  ])('cannot pay for a late hit with timely %s', (_, aside, weapon) => {
    const direction = (ms) => (ms % 1000 === 0 ? AHEAD : aside)
    const heldMs = (ms) => (ms % 1000 < 100 ? 200 - (ms % 1000) : 0)
    const { uses } = play({ heldMs, everyMs: 250, direction, weapon })
    expect(mean(uses.filter(({ sentAt }) => sentAt % 1000 === 0))).toBeCloseTo(60)
  })

  test('repays what it overdrew with shots that arrived together', () => {
    const { uses } = play({ heldMs: stall(400, 500), everyMs: 100 })
    expect(mean(uses)).toBeLessThan(62)
  })

  test('gains what the game lets each hit earn', () => {
    expect(mean(play({ lieMs: 200, options: { creditPerHitMs: 25 } }).uses)).toBeCloseTo(25)
  })

  test('earns no credit for its shots from the views that the game takes of it', () => {
    const { rewind, eid } = play({ lieMs: 200 })
    const { spentOnHits } = rewind.components.PingStat
    const before = spentOnHits[eid]
    for (let ms = 60_000; ms < 70_000; ms += 100) rewind.viewOf(eid, { arrival: ms, echo: ms - 100 })
    expect([before > 2900, spentOnHits[eid]]).toEqual([true, before])
  })

  test('leaves no debt to the next holder of its id', () => {
    const { world, rewind, eid } = play({ lieMs: 200 })
    removeEntity(world, eid)
    expect(addEntity(world)).toBe(eid)
    for (const column of Object.values(rewind.components.PingStat)) expect(column[eid]).toBe(0)
  })
})

test('an echo that is no time is ignored, and one from the future counts as now', () => {
  const { spawnShooter, runTo, rewind } = createGame()
  const eid = spawnShooter({}, 100)
  runTo(1000)
  for (const bad of [NaN, Infinity, '900', null, {}] as number[]) rewind.reportEcho(eid, bad)
  expect(rewind.viewOf(eid, { echo: 850 }).time).toBe(850)
  expect(rewind.viewOf(eid, { echo: '850' as never }).time).toBe(900)
  rewind.reportEcho(eid, 1e300)
  runTo(1200)
  expect(rewind.viewOf(eid, { echo: 850 })).toMatchObject({ time: 1000, clamp: 'floor' })
})

test("an allowance of the game's own is free, however often it is used", () => {
  const { spawnShooter, runTo, shoot, clock } = createGame()
  const eid = spawnShooter({ cooldownMs: 0 }, 300)
  runTo(1000)
  for (let count = 0; count < 30; count++) {
    const echo = clock.now
    expect(shoot(eid, AHEAD, ORIGIN, { echo, allowanceMs: Infinity }).time).toBe(echo)
  }
})

test('a hit on a body that is withheld from its client leaves the credit as a miss would', () => {
  const { spawn, spawnShooter, runTo, shoot, rewind } = createGame()
  const eid = spawnShooter()
  spawn([0, 0, 10])
  runTo(1000)
  const spent = [false, true].map((isKnown) => {
    expect(shoot(eid, AHEAD, ORIGIN, { arrival: 1000, echo: 800, isKnown: () => isKnown }).status).toBe('hit')
    return rewind.components.PingStat.spentOnHits[eid]
  })
  expect(spent).toEqual([0, 140])
})

test("the manual's two shots are judged, paid for and published as it says", () => {
  const { spawn, spawnShooter, runTo, tick, rewind, clock } = createGame({ viewDelayMs: 100 })
  const eid = spawnShooter({ cooldownMs: 100 }, 80)
  spawn([0, 0, 10])
  runTo(9990)
  const echoes = { 10000: 9730, 10010: 9830 }
  const [results, credits] = [[], []]
  while (clock.now < 10_200) {
    clock.now += 10
    const echo = echoes[clock.now]
    if (echo) rewind.fire(eid, { origin: ORIGIN, direction: AHEAD }, { echo })
    for (const { status, time } of tick(clock.now)) results.push([status, time, clock.now])
    if (echo) credits.push(3000 - rewind.components.PingStat.spentOnHits[eid])
  }
  expect(credits).toEqual([2970, 3000])
  expect(results).toEqual([
    ['hit', 9730, 10_000],
    ['hit', 9830, 10_100],
  ])
})

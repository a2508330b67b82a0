import { createRewindCore, createVirtualClock, runTicks } from 'bitecs-rewind/core'
import { createSimulatedNetwork } from 'bitecs-rewind/net'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { createBot } from '../../../demo/shooter/bot.ts'
import { createGame } from '../../../demo/shooter/server.ts'
import { stayAwake } from '../../../src/sleep.ts'

function createRoom(now) {
  const rewind = createRewindCore({ tickRate: 50, viewDelayMs: 0, now })
  const times = []
  function tick() {
    rewind.systems.MovementCommit(undefined)
    rewind.systems.SnapshotCommit(undefined)
    times.push(rewind.time)
  }
  return { rewind, times, tick }
}

describe('runTicks', () => {
  /** A room whose third tick takes `blockedMs`. */
  function play(blockedMs) {
    const timers = []
    const clock = { ms: 0, now: () => clock.ms, at: (timeMs, task) => timers.push([timeMs, task]) }
    const { rewind, times, tick } = createRoom(clock.now)
    const given = []
    const step = (timeMs) => {
      if (given.push(timeMs) === 3) clock.ms += blockedMs
      tick()
    }
    runTicks(rewind, step, { clock })
    while (times.length < 7) {
      const [timeMs, task] = timers.shift()
      clock.ms = Math.max(clock.ms, timeMs)
      task()
    }
    expect(given).toEqual(times)
    return times
  }

  test('makes up the ticks of a short stall, each under the time at which it was due', () => {
    expect(play(110)).toEqual([0, 20, 40, 60, 80, 100, 120])
  })

  test('skips the ticks of a long stall', () => {
    expect(play(500)).toEqual([0, 20, 40, 540, 560, 580, 600])
  })

  test('runs 60 ticks a second, not 62, until it is stopped', () => {
    const clock = createVirtualClock()
    let ticks = 0
    const stop = runTicks(60, () => ticks++, { clock })
    clock.advance(599_999)
    stop()
    clock.advance(1000)
    expect(ticks).toBe(36_000)
  })

  test('goes on after a tick that throws', () => {
    const clock = createVirtualClock()
    const { rewind, times, tick } = createRoom(clock.now)
    runTicks(rewind, (timeMs) => (timeMs === 20 ? JSON.parse('') : tick()), { clock })
    expect(() => clock.advance(50)).toThrow(SyntaxError)
    clock.advance(40)
    expect(times).toEqual([0, 40, 60])
  })

  test('runs in real time on a room that reads Date.now', async () => {
    const { rewind, times, tick } = createRoom(Date.now)
    await new Promise<void>((resolve) => {
      const stop = runTicks(rewind, () => {
        tick()
        if (times.length === 3) resolve(stop())
      })
    })
    expect(times[2] - times[0]).toBeGreaterThanOrEqual(40)
    expect(Math.abs(Date.now() - times[2])).toBeLessThan(5000)
  })

  test('keeps its pace when the clock is set back', () => {
    const clock = createVirtualClock()
    let skewMs = 0
    const { rewind, times, tick } = createRoom(() => clock.now() + skewMs)
    runTicks(rewind, tick, { clock })
    clock.advance(30)
    skewMs = -60_000
    clock.advance(75)
    expect(times).toEqual([0, 20, 40, 60, 80])
  })

  test('refuses a clock that the room does not read, and a rate that is none', () => {
    const { rewind, tick } = createRoom(Date.now)
    expect(() => runTicks(rewind, tick, { clock: createVirtualClock() })).toThrow('now: clock.now')
    expect(() => runTicks(0, tick)).toThrow('from 1 to 1000')
  })
})

describe('a dedicated loop', () => {
  /** Starts a game with one player. Returns a list that gains, for each tick, how late it ran and whether it sent. */
  async function play(clock, sendRate) {
    const { rewind, net, tick } = createGame({ rewind: { now: clock.now }, net: { sendRate } })
    const network = createSimulatedNetwork(clock)
    await net.listen(network.server)
    const ticks = []
    const sent = () => net.connections[0]?.stats.bytesSent
    function step(dueAt) {
      const before = sent()
      tick()
      ticks.push({ ranAt: Math.round(clock.now()), lateMs: Math.round(clock.now() - dueAt), hasSent: sent() > before })
    }
    runTicks(rewind, step, { clock, dedicated: true })
    const joined = createBot({ now: clock.now }).client.connect(network.client())
    await new Promise(setImmediate)
    clock.advance(1007)
    await joined
    return ticks
  }

  test.each([
    [60, [0]],
    [30, [0, 17]],
    [20, [0, 17]],
  ])(
    'at %i snapshots a second sends each on time, and runs the ticks between them at most one late',
    async (rate, late) => {
      const ticks = (await play(createVirtualClock(), rate)).slice(-30)
      expect(ticks.filter(({ hasSent }) => hasSent).map(({ lateMs }) => lateMs)).toEqual(Array(rate / 2).fill(0))
      expect([...new Set(ticks.map(({ lateMs }) => Math.abs(lateMs)))].sort()).toEqual(late)
    },
  )

  test('wakes 30 times a second for rooms that started at different moments', async () => {
    const clock = createVirtualClock()
    const rooms = [await play(clock, 30), await play(clock, 30), await play(clock, 30), await play(clock, 30)]
    expect(new Set(rooms.flatMap((ticks) => ticks.slice(-30).map(({ ranAt }) => ranAt))).size).toBe(15)
  })

  test('sleeps for at most 34 ms at a time, and not just after an HTTP request', async () => {
    const wait = vi.spyOn(Atomics, 'wait')
    onTestFinished(() => wait.mockRestore())
    let ticks = 0
    onTestFinished(runTicks(10, () => ticks++, { dedicated: true }))
    await vi.waitUntil(() => wait.mock.calls.length > 3)
    expect(Math.max(...wait.mock.calls.map(([, , , ms]) => ms))).toBe(34)
    stayAwake()
    wait.mockClear()
    for (let turn = 0; turn < 20; turn++) await new Promise(setImmediate)
    expect(wait).not.toHaveBeenCalled()
    expect(ticks).toBeGreaterThan(0)
  })
})

describe("a loop of the game's own", () => {
  function stamps(wakes) {
    let now = 0
    const { times, tick } = createRoom(() => now)
    for (now of wakes) tick()
    return times
  }

  const BUNCHES = [0, ...Array.from({ length: 36 }, (_, tick) => 60 + 60 * Math.floor(tick / 3) + (tick % 3))]

  test('that runs three ticks at each waking has them recorded a step apart, after ten such bunches', () => {
    expect(stamps(BUNCHES).slice(-7)).toEqual([602, 622, 642, 662, 682, 702, 722])
  })

  test('that drops the ticks of a stall is back on the clock with its next tick', () => {
    expect(stamps([...BUNCHES, 820, 840, 860, 2000]).slice(-3)).toEqual([840, 860, 2000])
  })

  test('with a variable step is recorded at its own uneven times, even where two ticks come together', () => {
    const wakes = [0, 16, 50, 52, 65, 140, 140, 160, 163, 230, 231, 270, 300]
    expect(stamps(wakes)).toEqual(wakes)
  })
})

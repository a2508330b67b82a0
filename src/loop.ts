import * as v from 'valibot'
import { roomOf } from './api/create.ts'
import type { RewindCore } from './api/types.ts'
import { between, callback, check, fields, flag, rewindError, withMethods } from './check.ts'
import { type Clock, createRealClock, stallMsOf } from './clock.ts'
import { MAX_TICK_RATE } from './components/BoneHistory.ts'
import { LONGEST_SLEEP_MS, sleepingClock } from './sleep.ts'

const schema = fields({
  /** What wakes the loop. Give the room the same clock, as `now: clock.now`. Default: real time. */
  clock: v.optional(withMethods<Clock>(['now', 'at'], 'a clock, such as createVirtualClock() returns')),
  /**
   * Whether the process serves only the game, and so may sleep until a snapshot is due. That saves much of its CPU, but
   * packets, timers and everything else in the process wait for up to 34 ms. Default false.
   */
  dedicated: v.optional(flag, false),
})

/** The options of `runTicks`. */
export interface LoopOptions extends v.InferInput<typeof schema> {}

/** Two readings of one clock are never this far apart. */
const SAME_CLOCK_MS = 1000

/**
 * Calls `tick` at the room's tick rate, without drift, until the returned function is called. Each tick is given the
 * time at which it was due, and is recorded under that time. Ticks that are up to 100 ms late, or three ticks if that is
 * longer, are made up; after a longer stall they are skipped. A tick that throws does not stop the loop.
 *
 * In place of a room, give a number of ticks a second for a loop that records nothing, such as a bot's frames.
 */
export function runTicks(
  rewind: RewindCore | number,
  tick: (timeMs: number) => void,
  options: LoopOptions = {},
): () => void {
  const room = typeof rewind === 'number' ? undefined : roomOf(rewind)
  const tickMs = 1000 / (room?.options.tickRate ?? check('the rate of runTicks', between(1, MAX_TICK_RATE), rewind))
  const { dedicated, clock = dedicated ? sleepingClock() : createRealClock() } = check(
    'the options of runTicks',
    schema,
    options,
  )
  check('the tick of runTicks', callback(), tick)
  const now = room?.options.now ?? ((): number => clock.now())
  if (options.clock && !(Math.abs(clock.now() - now()) < SAME_CLOCK_MS))
    throw rewindError('runTicks got a clock that the room does not read. Give createRewind the option now: clock.now.')
  const mostTicksAtOnce = dedicated ? Math.max(Math.floor(LONGEST_SLEEP_MS / tickMs), 1) : 1
  let startMs = 0
  let count = 0
  let isRunning = true

  /** Dedicated loops all start on the same beat of their clock, so that one waking serves every room. */
  function start(): void {
    const beatMs = mostTicksAtOnce * tickMs
    startMs = now() - (dedicated ? clock.now() % beatMs : 0)
    count = 0
  }
  /** A tick that sends no snapshot can wait for the next one that does, since no player sees it before then. */
  function schedule(): void {
    const quietTicks =
      dedicated && room?.drivers.length ? Math.min(...room.drivers.map((driver) => driver.quietTicks())) : 0
    const ticks = Math.min(quietTicks + 1, mostTicksAtOnce)
    // The room's `now` may count from another zero than the clock does, as `Date.now` does.
    clock.at(startMs + (count + ticks - 1) * tickMs + (clock.now() - now()), () => run(ticks))
  }
  function run(ticks: number): void {
    const isStalled = now() - (startMs + count * tickMs) > stallMsOf(tickMs)
    if (isStalled) start()
    try {
      for (let left = isStalled ? 1 : ticks; left > 0 && isRunning; left--) {
        const dueAt = startMs + count++ * tickMs
        if (room) room.tickTime.dueAt = dueAt
        tick(dueAt)
      }
    } finally {
      if (room) room.tickTime.dueAt = undefined
      if (isRunning) schedule()
    }
  }
  start()
  schedule()
  return () => {
    isRunning = false
  }
}

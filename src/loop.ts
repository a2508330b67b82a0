import * as v from 'valibot'
import { roomOf } from './api/create.ts'
import type { RewindCore } from './api/types.ts'
import { between, callback, check, fields, rewindError } from './check.ts'
import { type Clock, createRealClock, stallMsOf } from './clock.ts'
import { MAX_TICK_RATE } from './components/BoneHistory.ts'

/** The options of `runTicks`. */
export interface LoopOptions {
  /** What wakes the loop. Give the room the same clock, as `now: clock.now`. Default: real time. */
  clock?: Clock
}

const isClock = (value: unknown): boolean => ['now', 'at'].every((key) => typeof Object(value)[key] === 'function')
const schema = fields({ clock: v.optional(v.custom<Clock>(isClock, 'a clock, such as createVirtualClock() returns')) })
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
  const { clock = createRealClock() } = check('the options of runTicks', schema, options)
  check('the tick of runTicks', callback(), tick)
  const now = room?.options.now ?? ((): number => clock.now())
  let startMs = now()
  let count = 0
  let isRunning = true
  if (options.clock && !(Math.abs(clock.now() - startMs) < SAME_CLOCK_MS))
    throw rewindError('runTicks got a clock that the room does not read. Give createRewind the option now: clock.now.')

  // The room's `now` may count from another zero than the clock does, as `Date.now` does.
  const schedule = (): void => clock.at(startMs + count * tickMs + (clock.now() - now()), run)
  function run(): void {
    if (!isRunning) return
    if (now() - (startMs + count * tickMs) > stallMsOf(tickMs)) [startMs, count] = [now(), 0]
    const dueAt = startMs + count++ * tickMs
    schedule()
    if (room) room.tickTime.dueAt = dueAt
    try {
      tick(dueAt)
    } finally {
      if (room) room.tickTime.dueAt = undefined
    }
  }
  schedule()
  return () => {
    isRunning = false
  }
}

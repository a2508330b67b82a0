import { check, finite, nonNegative } from './check.ts'

/** A source of time that can also run a task later. Times are in milliseconds. */
export interface Clock {
  now(): number
  /** Runs `task` at `timeMs`, and never inside this call. Tasks that are due together run in the order given. */
  at(timeMs: number, task: () => void): void
}

/** A clock that moves only when told to. */
export interface VirtualClock extends Clock {
  /** Moves forward by `ms`. Each task on the way runs with the clock reading that task's own time. */
  advance(ms: number): void
}

interface Timer {
  timeMs: number
  order: number
  task: () => void
}

/** Makes a clock for tests, on which a minute of play takes only as long as its work. */
export function createVirtualClock(startMs = 0): VirtualClock {
  let nowMs = check('the start of the clock', finite, startMs)
  let order = 0
  const timers: Timer[] = []
  return {
    now: () => nowMs,
    at: (timeMs, task) => pushTimer(timers, { timeMs, order: order++, task }),
    advance(ms) {
      const endMs = nowMs + check('the step of the clock', nonNegative, ms)
      while (timers.length > 0 && timers[0].timeMs <= endMs) {
        const { timeMs, task } = popTimer(timers)
        nowMs = Math.max(nowMs, timeMs)
        task()
      }
      nowMs = Math.max(nowMs, endMs)
    },
  }
}

/** Calls `wake` at about `timeMs` of `performance.now()`, or earlier, unless the returned function is called first. */
export type Alarm = (timeMs: number, wake: () => void) => () => void

/** An alarm that leaves the event loop free until it rings. */
export const timeoutAlarm: Alarm = (timeMs, wake) => {
  // A time-out drops its fraction, and so would wake the process once too early and then again.
  const timeout = setTimeout(wake, Math.max(0, Math.ceil(timeMs - performance.now())))
  return () => clearTimeout(timeout)
}

/** Makes a clock that follows `performance.now()`. Unlike separate time-outs, it keeps close tasks in order. */
export const createRealClock = (): Clock => createAlarmClock(timeoutAlarm)

/** Makes a clock that follows `performance.now()`, and waits for its soonest task with `setAlarm`. */
export function createAlarmClock(setAlarm: Alarm): Clock {
  let order = 0
  let cancelAlarm: (() => void) | undefined
  const timers: Timer[] = []
  let isRunning = false
  const arm = (): void => {
    cancelAlarm?.()
    if (timers.length > 0) cancelAlarm = setAlarm(timers[0].timeMs, runDue)
  }
  const runDue = (): void => {
    const nowMs = performance.now()
    isRunning = true
    cancelAlarm = undefined
    try {
      while (timers.length > 0 && timers[0].timeMs <= nowMs) popTimer(timers).task()
    } finally {
      isRunning = false
      arm()
    }
  }
  return {
    now: () => performance.now(),
    at(timeMs, task) {
      pushTimer(timers, { timeMs, order: order++, task })
      if (!isRunning && timers[0].task === task) arm()
    },
  }
}

const isSooner = (a: Timer, b: Timer): boolean => (a.timeMs === b.timeMs ? a.order < b.order : a.timeMs < b.timeMs)

// The timers form a binary heap, with the soonest first.
function pushTimer(timers: Timer[], timer: Timer): void {
  let index = timers.length
  while (index > 0 && isSooner(timer, timers[(index - 1) >> 1])) {
    timers[index] = timers[(index - 1) >> 1]
    index = (index - 1) >> 1
  }
  timers[index] = timer
}

function popTimer(timers: Timer[]): Timer {
  const soonest = timers[0]
  const size = timers.length - 1
  const last = timers[size]
  let index = 0
  for (let child = 1; child < size; child = 2 * index + 1) {
    if (child + 1 < size && isSooner(timers[child + 1], timers[child])) child++
    if (!isSooner(timers[child], last)) break
    timers[index] = timers[child]
    index = child
  }
  timers[index] = last
  timers.pop()
  return soonest
}

/** A tick that is later than this follows a stall of the server. A loop then skips the ticks that it missed. */
export const stallMsOf = (tickMs: number): number => Math.max(100, 3 * tickMs)

/** What a room knows of the time of its tick. */
export interface TickTime {
  /** When the tick that `runTicks` is running was due. */
  dueAt: number | undefined
  /** Whether the tick under way has been given its time, and `MovementCommit` has yet to run. */
  isStamped: boolean
  /** The rest follow a game's own loop: when its last tick ran, when it last woke, and the gap between wakings. */
  ranAt: number
  wokeAt: number
  sleptMs: number
  ticksSinceWaking: number
  /** How often it has woken late and run just the ticks that it missed. Running any other number resets this. */
  proofs: number
}

/** The state before the first tick. */
export const createTickTime = (): TickTime => ({
  dueAt: undefined,
  isStamped: false,
  ranAt: -Infinity,
  wokeAt: -Infinity,
  sleptMs: Infinity,
  ticksSinceWaking: 0,
  proofs: 0,
})

/** A smaller step back is no fault: during a tick, a game's `now` may return the time at which that tick was due. */
const LONGEST_STEP_BACK_MS = 250

/** Reads `now`, but goes on from where it was if that is set back, as the system's clock can be. */
export function withoutSetbacks(now: () => number): () => number {
  let lastMs = -Infinity
  let offsetMs = 0
  return () => {
    const readMs = now()
    if (!Number.isFinite(readMs)) return readMs
    if (readMs < lastMs - LONGEST_STEP_BACK_MS) offsetMs += lastMs - readMs
    lastMs = readMs
    return readMs + offsetMs
  }
}

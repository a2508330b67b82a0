// How a dedicated server waits for its next tick. Waking up costs a process more than reading a packet does, and an
// event loop wakes for every few packets. So this blocks the thread, and the packets are then read all together.
import { rewindError } from './check.ts'
import { type Alarm, type Clock, createAlarmClock, timeoutAlarm } from './clock.ts'

/** The longest that anything waits for the event loop: two ticks at 60 Hz. Arrival times are late by up to this much. */
export const LONGEST_SLEEP_MS = 34

/** Long enough for the next step of a join, or for a login's queries to a database. */
const AWAKE_MS = 250

let awakeUntil = -Infinity
let clock: Clock | undefined

/**
 * Keeps the event loop running for a moment. A transport calls this for each HTTP connection and request, because
 * serving one takes many turns of the loop, and a sleeping process makes only two turns for each sleep.
 */
export function stayAwake(): void {
  awakeUntil = performance.now() + AWAKE_MS
}

function createSleepingAlarm(): Alarm {
  const neverNotified = new Int32Array(new SharedArrayBuffer(Int32Array.BYTES_PER_ELEMENT))
  return (timeMs, wake) => {
    // The loop turns once before the sleep, so that what the tick wrote leaves, and once after it, to read the sockets.
    let immediate = setImmediate(sleep)
    let cancel = (): void => clearImmediate(immediate)
    function sleep(): void {
      const nowMs = performance.now()
      if (nowMs < awakeUntil) {
        cancel = timeoutAlarm(timeMs, wake)
        return
      }
      Atomics.wait(neverNotified, 0, 0, Math.min(timeMs - nowMs, LONGEST_SLEEP_MS))
      immediate = setImmediate(wake)
    }
    return () => cancel()
  }
}

/** The one clock of all the dedicated loops in this thread. With one each, a room would sleep through another's tick. */
export function sleepingClock(): Clock {
  if (typeof setImmediate !== 'function')
    throw rewindError('a dedicated loop runs only on a server, in Node, Bun or Deno. Leave "dedicated" out here.')
  clock ??= createAlarmClock(createSleepingAlarm())
  return clock
}

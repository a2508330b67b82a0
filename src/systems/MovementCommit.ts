import { rewindError } from '../check.ts'
import { stallMsOf } from '../clock.ts'
import type { Room } from '../room.ts'
import { enterSystem } from './order.ts'

/** A loop of the game's own is taken to have a fixed step once it has made up its lateness this many times running. */
const PROOFS_OF_FIXED_STEP = 10

/**
 * Notes the moment that this tick's movement describes. It reads no bone, since those are still last tick's, and
 * `SnapshotCommit` reads no clock, since by then it is later than the movement.
 */
export function MovementCommit(room: Room): void {
  if (!room.tickTime.isStamped) stampTick(room)
  room.tickTime.isStamped = false
  enterSystem(room, 'MovementCommit', 'HitscanConfirm')
  // The game may keep a tick's array, so only an empty one is used again.
  if (room.results.length > 0) room.results = []
}

/** Decides the time of the tick that is starting. The net driver does so first, or else `MovementCommit` does. */
export function stampTick(room: Room): number {
  const time = room.tickTime.dueAt ?? guessDueTime(room)
  // Frames stay in order even if the clock steps back.
  room.pendingTime = Math.max(time, room.pendingTime + room.leastStepMs)
  room.tickTime.isStamped = true
  return room.pendingTime
}

/**
 * The time of a tick in a loop of the game's own: now, unless that loop wakes late and runs just as many ticks as it
 * missed. Each of those moves the game on by a whole step, so they are recorded a step apart.
 */
function guessDueTime({ options, tickTime, pendingTime }: Room): number {
  const now = options.now()
  if (!Number.isFinite(now)) throw rewindError(`the option "now" returned ${now}. It must return milliseconds.`)
  const tickMs = 1000 / options.tickRate
  const isWaking = now - tickTime.ranAt >= tickMs / 2
  if (isWaking) {
    const hasMadeUp = Math.abs(tickTime.sleptMs - tickTime.ticksSinceWaking * tickMs) < tickMs
    tickTime.proofs = hasMadeUp ? tickTime.proofs + Number(tickTime.ticksSinceWaking > 1) : 0
    tickTime.sleptMs = now - tickTime.wokeAt
    tickTime.wokeAt = now
    tickTime.ticksSinceWaking = 0
  }
  // If the loop was still over a tick behind when it last went to sleep, it has skipped those ticks for good.
  const last = isWaking && tickTime.ranAt - pendingTime > tickMs ? tickTime.ranAt : pendingTime
  tickTime.ticksSinceWaking++
  tickTime.ranAt = now
  const isMakingUp = tickTime.proofs >= PROOFS_OF_FIXED_STEP && now - last < 2 * stallMsOf(tickMs)
  return isMakingUp ? Math.min(now, last + tickMs) : now
}

import { rewindError } from '../check.ts'
import type { Room } from '../room.ts'
import { enterSystem } from './order.ts'

/** A loop that is later than this has stalled, and skips the ticks that it missed. */
export const longestCatchUpMs = (tickMs: number): number => Math.max(100, 3 * tickMs)

/** A loop of the game's own counts as one that makes up its ticks for this long after it last did. */
const REMEMBER_BUNCH_MS = 5000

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
 * The time of a tick in a loop of the game's own: now, unless that loop wakes late and runs several ticks at once. Each
 * of those moves the game on by a whole step, so they are recorded a step apart.
 */
function guessDueTime({ options, tickTime, pendingTime }: Room): number {
  const now = options.now()
  if (!Number.isFinite(now)) throw rewindError(`the option "now" returned ${now}. It must return milliseconds.`)
  const tickMs = 1000 / options.tickRate
  const gapMs = now - tickTime.ranAt
  const isBunched = gapMs < tickMs / 2
  const wasLate = tickTime.gapMs > tickMs && tickTime.gapMs < 2 * longestCatchUpMs(tickMs)
  if (isBunched && wasLate) tickTime.bunchedAt = now
  // What the last bunch did not make up, the loop has dropped.
  const last = !isBunched && tickTime.ranAt - pendingTime > tickMs ? tickTime.ranAt : pendingTime
  tickTime.ranAt = now
  tickTime.gapMs = gapMs
  const isMakingUp = now - tickTime.bunchedAt < REMEMBER_BUNCH_MS && now - last < 2 * longestCatchUpMs(tickMs)
  return isMakingUp ? Math.min(now, last + tickMs) : now
}

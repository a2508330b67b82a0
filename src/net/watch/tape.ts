// A tape holds the last few seconds of one player or bot: its own entity on each tick, and what it could know of the rest.
import type { Vec3 } from '../../geometry/vector.ts'
import type { ToldEvent } from '../events/log.ts'
import type { Knowledge } from '../replication/archive.ts'
import type { Connection } from '../server/types.ts'
import type { Loadout } from '../server/weapons.ts'
import type { WireWatchedShot } from '../wire/watched-shot.ts'

/** The player's own entity, after its inputs of one tick. */
export interface TapeTick {
  readonly time: number
  /** With no entity, the net id is -1. */
  readonly eid: number | undefined
  readonly netId: number
  readonly version: number
  /** How long before this was the last moment that the player is known to have drawn, in whole milliseconds. */
  readonly lagMs: number
  /** If it rides on an entity that the player knows of, its place in that carrier's frame. */
  readonly seat: Vec3 | undefined
  /** Only under `syncWeapons`. */
  readonly loadout: Loadout | undefined
}

/** What the player could know as of one snapshot. */
export interface TapeView {
  readonly time: number
  readonly serial: number
  readonly knowledge: Knowledge
  /** The events since the view before. */
  readonly events: readonly ToldEvent[]
  /** Whether the player has yet to acknowledge that snapshot. One that it never had is not replayed. */
  isAwaited: boolean
}

/** A shot, and the tick on which it counted. */
export interface TapeShot extends WireWatchedShot {
  readonly countedAt: number
}

/** One player's or bot's recent past. Each list is in order of time. */
export interface Tape {
  /** The player's connection, or for a bot a stand-in with a negative id. */
  readonly connection: Connection
  readonly ticks: TapeTick[]
  readonly views: TapeView[]
  readonly shots: TapeShot[]
}

/** Forgets what happened before `time`, but keeps the last tick and view up to it, which still hold then. */
export function trimTape({ ticks, views, shots }: Tape, time: number): void {
  while (ticks.length > 1 && ticks[1].time <= time) ticks.shift()
  while (views.length > 1 && views[1].time <= time) views.shift()
  while (shots.length > 0 && shots[0].time < time) shots.shift()
}

/** How many of a list's items are no later than `time`. */
function countUpTo(list: readonly { time: number }[], time: number): number {
  let [low, high] = [0, list.length]
  while (low < high) {
    const middle = (low + high) >> 1
    if (list[middle].time <= time) low = middle + 1
    else high = middle
  }
  return low
}

/** Notes that the player has had its snapshot of `time`. */
export function acknowledgeView({ views }: Tape, time: number): void {
  const view = views.at(countUpTo(views, time) - 1)
  if (view?.time === time) view.isAwaited = false
}

/** The views that are later than `after`, and no later than `until`. */
export const viewsBetween = ({ views }: Tape, after: number, until: number): TapeView[] =>
  views.slice(countUpTo(views, after), countUpTo(views, until))

/** The last tick up to `time`, or else the first. */
export const tickAt = ({ ticks }: Tape, time: number): TapeTick => ticks[Math.max(countUpTo(ticks, time) - 1, 0)]

/**
 * The tape that the id `eid` means at `time`, and the moment from which it had that id. Ids are recycled, so several may
 * have had it since. It is the one that fired last, as a killer who has only just spawned has. If none has, it is the first.
 */
export function findTape(tapes: Iterable<Tape>, eid: number, time: number): { tape: Tape; time: number } | undefined {
  const holders = [...tapes].flatMap((tape) => {
    const first = tape.ticks.find((tick) => tick.eid === eid && tick.time >= time)
    if (!first) return []
    const shot = tape.shots.findLast(({ countedAt }) => countedAt >= time && tickAt(tape, countedAt).eid === eid)
    return { tape, time: first.time, firedAt: shot?.countedAt ?? time }
  })
  return holders.sort((a, b) => b.firedAt - a.firedAt || a.time - b.time)[0]
}

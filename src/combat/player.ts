// Whoever fires shots, and their lives.
// A connection's player outlives its entities, and so do its credit and the order of its shots.
import type { PingRow } from '../components/PingStat.ts'
import type { WeaponTable } from './weapon-table.ts'

/** Where the records of one life are in the history. */
export interface LifeRecords {
  slot: number
  /** The serial of its first frame, and of the first frame after its end. */
  firstFrame: number
  endFrame: number
}

/** One life of an entity. It ends when the entity is killed or respawned, or loses its body or its weapons. */
export interface Life {
  /** Stands for the entity through all its lives, and fires the shots of `rewind.fire`. */
  readonly self: Player
  readonly startedAt: number
  /** Infinity while it lasts. */
  endedAt: number
  /** Noted when it ends. */
  records: LifeRecords | undefined
  /** Its weapons are in this row of this table: the room's, until the next life takes that row. */
  table: WeaponTable
  row: number
  /** The life that a respawn replaced with this one. */
  previous: Life | undefined
}

/** A stretch of time in which a player's snapshots showed it one life, or none. */
export interface ShownLife {
  /** Counts these stretches for each player, so it says nothing of anyone else. */
  readonly number: number
  /** Undefined if the player was dead, or had no entity that could fire. */
  readonly life: Life | undefined
  /** Why no shot can be fired, if there is no life. */
  readonly reason: 'dead' | 'unarmed' | 'unbound'
  /** When the next stretch began; Infinity until then. */
  leftAt: number
}

/** A connection's player, or an entity that the game fires for by its id. */
export interface Player extends PingRow {
  /** Its entity now, if it has one. */
  entity: number | undefined
  /** How many of its shots have no result yet. */
  waiting: number
  /** When the last of its results that had to wait is due. No later one overtakes that. */
  dueAt: number
  /** The lives that its shots may still name, oldest first. */
  shownLives: ShownLife[]
  /** Its last shot that was fired. See `rate.ts`. */
  readonly lastShot: {
    time: number
    arrival: number
    inputMs: number
    madeAt: number
    aheadMs: number
    life: Life | undefined
  }
}

/** What a player is shown before its first snapshot, and what a life that is too old to be remembered counts as. */
const UNBOUND: ShownLife = { number: 0, life: undefined, reason: 'unbound', leftAt: Infinity }
const FORGOTTEN: ShownLife = { ...UNBOUND, reason: 'dead' }

/** A player who has fired nothing. */
export const createPlayer = ({ ping, index }: PingRow, entity?: number): Player => ({
  ping,
  index,
  entity,
  waiting: 0,
  dueAt: -Infinity,
  shownLives: [{ ...UNBOUND }],
  lastShot: { time: -Infinity, arrival: -Infinity, inputMs: -Infinity, madeAt: -Infinity, aheadMs: 0, life: undefined },
})

/** Notes what a player is being shown, and returns its number. Lives that it left before `keepFrom` are forgotten. */
export function showLife(
  { shownLives }: Player,
  life: Life | undefined,
  reason: ShownLife['reason'],
  now: number,
  keepFrom: number,
): number {
  const last = shownLives[shownLives.length - 1]
  if (last.life === life && (life !== undefined || last.reason === reason)) return last.number
  last.leftAt = now
  shownLives.push({ number: last.number + 1, life, reason, leftAt: Infinity })
  while (shownLives[0].leftAt < keepFrom) shownLives.shift()
  return last.number + 1
}

/** The life that a shot names. A client cannot go back to an earlier life, so those are forgotten. */
export function nameLife({ shownLives }: Player, number: number): ShownLife {
  const index = shownLives.findIndex((shown) => shown.number === number)
  if (index < 0) return FORGOTTEN
  if (index > 0) shownLives.splice(0, index)
  return shownLives[0]
}

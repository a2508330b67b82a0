// The plugin's half of the rule Order: a shot is fired in the life that its client saw. News of a death takes time to
// reach a client, so an ended life keeps its body and its weapons for the shots that are still on their way.
import type { BoneHistory } from '../components/BoneHistory.ts'
import type { View } from '../timing/view.ts'
import { createPlayer, type Player } from './player.ts'
import type { Rejection, Shot } from './shot.ts'
import type { Combat } from './state.ts'
import { copyWeapons, type WeaponTable } from './weapon-table.ts'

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

const isInRoom = ({ hitbox, specs }: Combat, eid: number): boolean => hitbox.rig[eid] > 0 || specs[eid] !== undefined

const createLife = (combat: Combat, self: Player, startedAt: number): Life => ({
  self,
  startedAt,
  endedAt: Infinity,
  records: undefined,
  table: combat,
  row: self.index,
  previous: undefined,
})

/** An entity's latest life, which may have ended. Undefined unless the entity is tracked or armed. */
export function lifeOf(combat: Combat, eid: number): Life | undefined {
  if (combat.lives[eid] === undefined && isInRoom(combat, eid))
    combat.lives[eid] = createLife(combat, createPlayer({ ping: combat.ping, index: eid }, eid), -Infinity)
  return combat.lives[eid]
}

/** The records of an entity's present life. */
export function recordsOf({ slot, slots }: BoneHistory, eid: number): LifeRecords {
  const own = slot[eid] ?? 0
  return { slot: own, firstFrame: slots.bornAt[own], endFrame: Infinity }
}

/** Ends a life, unless it has ended already. */
export function endLife({ history, options }: Combat, life: Life | undefined): void {
  if (life?.endedAt !== Infinity) return
  life.endedAt = options.now()
  life.records = { ...recordsOf(history, life.row), endFrame: history.nextSerial }
}

/** Ends an entity's life, calls `change` to alter its body or its weapons, and starts the next life if anything is left. */
export function replaceLife(combat: Combat, eid: number, change: () => void): void {
  const last = combat.lives[eid]
  endLife(combat, last)
  if (last) Object.assign(last, { table: copyWeapons(combat, eid), row: 0, previous: undefined })
  change()
  if (last === undefined) return
  if (isInRoom(combat, eid)) {
    const life = createLife(combat, last.self, combat.options.now())
    if (combat.hitbox.dead[eid]) life.endedAt = -Infinity
    combat.lives[eid] = life
  } else combat.lives[eid] = last.self.entity = undefined
}

/**
 * The life that a client saw, for a shot that does not name one: that of a round trip before the shot arrived.
 * Undefined if the entity was dead then.
 */
export function lifeHeardOf({ options }: Combat, latest: Life, { arrival, rttMs }: View): Life | undefined {
  if (latest.previous === undefined && latest.endedAt === Infinity) return latest
  const heardUpTo = arrival - Math.min(rttMs, options.maxRewindMs)
  const life = heardUpTo < latest.startedAt ? (latest.previous ?? latest) : latest
  return heardUpTo <= life.endedAt ? life : undefined
}

/** Why a shot's life no longer lets it count, if it does not. A shot that waits for its weapon counts from its turn. */
export function checkLife({ options, fairness }: Combat, shot: Shot): Rejection | undefined {
  const { life, player, view } = shot
  if (life === undefined) return 'dead'
  const endedAt = shot.shownLife ? Math.min(life.endedAt, shot.shownLife.leftAt) : life.endedAt
  if (endedAt === Infinity) return undefined
  // The game knows the shots of `rewind.fire` by their entity's id alone, and that may belong to someone else by now.
  if (player === life.self && player.entity === undefined) return 'removed'
  const graceMs = Math.min(view.rttMs + view.viewDelayMs, options.maxRewindMs)
  return fairness.dyingShots && Math.max(view.arrival, shot.dueAt) <= endedAt + graceMs ? undefined : 'dead'
}

/** Whom the game is told that a shot came from. A removed entity's id may be reused, so its player's new one stands in. */
export const shooterOf = ({ life, player, shooter, shownLife }: Shot): number =>
  shownLife === undefined ? shooter : (life?.self.entity ?? player.entity ?? -1)

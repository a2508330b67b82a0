// The plugin's half of the rule Order: a shot is fired in the life that its client saw. News of a death takes time to
// reach a client, so an ended life keeps its body and its weapons for the shots that are still on their way.
import type { BoneHistory } from '../components/BoneHistory.ts'
import type { View } from '../timing/view.ts'
import { createPlayer, type Life, type LifeRecords, type Player } from './player.ts'
import type { Rejection, Shot } from './shot.ts'
import type { Combat } from './state.ts'
import { copyWeapons } from './weapon-table.ts'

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

/**
 * Refuses a shot whose life has ended, unless its client cannot have seen that yet. A shot that waits for its weapon
 * counts as having arrived that much later, so a dying player gains nothing by sending many at once.
 */
export function checkLife({ options, fairness }: Combat, shot: Shot): Rejection | undefined {
  const { life, player, view } = shot
  if (life === undefined) return 'dead'
  const endedAt = shot.shownLife ? Math.min(life.endedAt, shot.shownLife.leftAt) : life.endedAt
  if (endedAt === Infinity) return undefined
  // The game knows the shots of `rewind.fire` by their entity's id alone, and that may belong to someone else by now.
  if (player === life.self && player.entity === undefined) return 'removed'
  const graceMs = Math.min(view.rttMs + view.viewDelayMs, options.maxRewindMs)
  return fairness.dyingShots && view.arrival + shot.waitMs <= endedAt + graceMs ? undefined : 'dead'
}

/** A shot's entity now, or −1. A removed entity's id may be reused, so its player's new one stands in. */
export const ownerOf = ({ life, player }: Shot): number => life?.self.entity ?? player.entity ?? -1

/** Whom the game is told that a shot came from. A shot of `rewind.fire` keeps the id that the game gave. */
export const shooterOf = (shot: Shot): number => (shot.shownLife === undefined ? shot.shooter : ownerOf(shot))

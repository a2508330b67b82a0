// The plugin's front door for the net driver: all that it uses of the plugin beyond its public calls.

import { countRejection } from '../combat/counters.ts'
import { lifeOf } from '../combat/lives.ts'
import { createPlayer as createPlayerOn, nameLife, type Player, showLife } from '../combat/player.ts'
import { type Aim, createShot, type Rejection, type ShotResult } from '../combat/shot.ts'
import { MAX_WAITING_SHOTS, queueShot } from '../combat/trigger.ts'
import type { WeaponSpec } from '../combat/weapon.ts'
import { type Carried, carriedBy, selectWeapon } from '../combat/weapon-table.ts'
import { createPingRow } from '../components/PingStat.ts'
import type { Scene } from '../query/scene.ts'
import { type DriverHooks, type Room, reportError } from '../room.ts'
import { stampTick } from '../systems/MovementCommit.ts'
import type { Sight } from '../timing/sight.ts'
import { type View, viewOfShot } from '../timing/view.ts'
import { roomOf } from './create.ts'
import { carryPing } from './ping.ts'
import type { RewindCore } from './types.ts'

export type { Player } from '../combat/player.ts'
export { flownToImpact } from '../combat/projectiles.ts'
export type { Aim, Rejection, ShotHit, ShotResult } from '../combat/shot.ts'
export { optionsOf, type WeaponOptions, type WeaponSpec } from '../combat/weapon.ts'
export type { Carried } from '../combat/weapon-table.ts'
export { type BoneHistory, rigOf, slotOf } from '../components/BoneHistory.ts'
export { CONTINUES, CUT, DEAD, type Frame } from '../components/Frame.ts'
export { type Body, limitShift, showPose } from '../query/body.ts'
export { findMismatch, limitPose, tryPose } from '../query/drawn.ts'
export type { Flight } from '../query/flight.ts'
export { blendBounds, frameAhead, type Moment } from '../query/moment.ts'
export type { DriverHooks } from '../room.ts'
export { allowanceOf, CREDIT_PER_HIT_MS } from '../timing/credit.ts'
export { floorOf, raiseFloor } from '../timing/floor.ts'
export { sampleRtt } from '../timing/round-trip.ts'
export { type Sight, sightUnder, type TimeRule } from '../timing/sight.ts'
export { boundRoundTrip, createTransportBound, type TransportBound } from '../timing/transport-bound.ts'
export type { View } from '../timing/view.ts'

/** The longest that a driver may keep a shot between its arrival and `fire`. The history is kept that much longer. */
const LONGEST_SHOT_WAIT_MS = 300

/** A shot from a client, as the driver hands it in. */
export interface ClientShot {
  id: number
  /** What `lifeOf` returned for the snapshot that the client saw itself in. */
  life: number
  /** The number of the last input that the client made before it. */
  input: number
  aim: Aim
  /** What `viewOfShot` returned when it arrived. */
  view: View
  /** Asked as it is fired. If it was meant for another weapon than the one in hand, it is rejected. */
  isMeantFor?(weapon: WeaponSpec): boolean
  /** Called once, inside `HitscanConfirm`, as its result is published. */
  onResult(result: ShotResult): void
}

/** The plugin, as the net driver uses it. */
export interface DriverApi {
  /** For reading only. */
  readonly scene: Scene
  /** Has the systems call `hooks`, until the returned function is called. Frames are then `leastStepMs` apart or more. */
  attach(hooks: DriverHooks, leastStepMs: number): () => void
  /** Decides the time of the tick that is starting, under which it will be recorded. */
  stampTick(): number
  /** Whether `HitscanConfirm` was the last system to run. */
  hasConfirmed(): boolean
  /** Gives a player an entity, or none. Its row of `PingStat` goes with it. */
  carryPing(player: Player, eid: number | undefined): void
  /**
   * The number of the life that a player has now, with the entity `eid`. Call it as each frame is recorded. It starts
   * at 0, and rises by one at each death, respawn and change of entity.
   */
  lifeOf(player: Player, eid: number | undefined): number
  /** Decides a shot's moment. Call it as the shot arrives, before its packet's echo raises the floor. */
  viewOfShot(player: Player, sight: Sight): View
  /** Queues a shot. False if the player has too many waiting: that is counted as `queue-full`, and has no result. */
  fire(player: Player, shot: ClientShot): boolean
  /** As `rewind.select`, for the entity `eid` and for the ended lives that its player's shots may still name. */
  select(player: Player, eid: number, index: number): void
  /** Counts a shot that the driver has refused by itself. */
  countRejection(reason: Rejection): void
  /** An entity's weapons, for reading only. */
  carriedBy(eid: number): readonly Carried[]
  /** Tells the game of a fault without stopping the tick. */
  reportError(sentence: string, cause: unknown): void
}

/** A connection's player, with no entity yet. */
export const createPlayer = (): Player => createPlayerOn(createPingRow())

/** Throws unless `rewind` is what `createRewind` returned. */
export function driverApiOf(rewind: RewindCore): DriverApi {
  const room = roomOf(rewind)
  return {
    scene: room,
    attach(hooks, leastStepMs) {
      room.leastStepMs = leastStepMs
      room.historyMs = room.options.maxRewindMs + LONGEST_SHOT_WAIT_MS
      room.drivers = [...room.drivers, hooks]
      return () => {
        room.drivers = room.drivers.filter((other) => other !== hooks)
      }
    },
    stampTick: () => stampTick(room),
    hasConfirmed: () => room.lastSystem === 'HitscanConfirm',
    carryPing(player, eid) {
      player.entity = eid
      carryPing(room, player, eid)
    },
    lifeOf: (player, eid) => showLifeOf(room, player, eid),
    viewOfShot: ({ ping, index }, sight) => viewOfShot(ping, index, room.options, sight),
    fire: (player, shot) => fireFor(room, player, shot),
    select(player, eid, index) {
      for (const { life } of player.shownLives)
        if (life && life.endedAt < Infinity) selectWeapon(life.table, life.row, index)
      selectWeapon(room, eid, index)
    },
    countRejection: (reason) => countRejection(room.counters, reason),
    carriedBy: (eid) => carriedBy(room, eid),
    reportError: (sentence, cause) => reportError(room, sentence, cause),
  }
}

function showLifeOf(room: Room, player: Player, eid: number | undefined): number {
  const life = eid === undefined ? undefined : lifeOf(room, eid)
  const reason = eid === undefined ? 'unbound' : life === undefined ? 'unarmed' : 'dead'
  const now = room.pendingTime
  return showLife(player, life?.endedAt === Infinity ? life : undefined, reason, now, now - room.historyMs)
}

function fireFor(
  room: Room,
  player: Player,
  { id, life, input, aim, view, isMeantFor, onResult }: ClientShot,
): boolean {
  if (player.waiting >= MAX_WAITING_SHOTS) {
    countRejection(room.counters, 'queue-full')
    return false
  }
  const shot = createShot(player, view, id)
  shot.shownLife = nameLife(player, life)
  shot.life = shot.shownLife.life
  if (shot.life === undefined) shot.reason = shot.shownLife.reason
  const inHand = shot.life?.table.specs[shot.life.row]
  if (inHand && isMeantFor?.(inHand) === false) shot.reason = 'unarmed'
  shot.inputMs = (input * 1000) / room.options.tickRate
  shot.onResult = onResult
  queueShot(room, shot, aim)
  return true
}

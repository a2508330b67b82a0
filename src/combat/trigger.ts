import { readDirection, readPoint } from '../geometry/vector.ts'
import type { Sight } from '../query/sight.ts'
import { chargeShot, type View, viewOfShot } from '../query/view.ts'
import type { Room } from '../room.ts'
import { isFromTheDead } from './checks.ts'
import type { Aim, Rejection, Shot } from './shot.ts'
import type { WeaponSpec } from './weapon.ts'

// What depends on the order of a player's messages is settled here, as each arrives: being alive, the weapon in hand, its
// rate and its ammunition. So a shot and a reload, a change of weapon or a respawn within one tick keep their order.

/** A shot may come this early, as when packets arrive bunched. The debt carries over, so nobody beats the rate. */
const EARLY_MS = 250

/** The most shots that one shooter may have waiting for a tick. */
export const MAX_QUEUED_SHOTS = 256

/** Hands an entity a weapon. A wait that the last one left still stands, so that swapping gains no shot. */
export function equip(room: Room, eid: number, spec: WeaponSpec): void {
  const { weapon } = room
  if (weapon.holder[eid] === 0) {
    room.holders = (room.holders % 2 ** 30) + 1
    weapon.holder[eid] = room.holders
    weapon.readyAt[eid] = weapon.reloadedAt[eid] = -Infinity
  }
  weapon.ammo[eid] = spec.ammo ?? spec.magazine ?? Infinity
  room.specs[eid] = spec
}

/** Starts a reload. False if there is nothing to reload. */
export function reload({ weapon, specs, options }: Room, eid: number): boolean {
  const spec = specs[eid]
  if (spec?.magazine === undefined || weapon.ammo[eid] >= spec.magazine) return false
  // It starts when the last shot was due, which may lie ahead if that came early.
  const start = Math.max(options.now(), weapon.readyAt[eid] - spec.cooldownMs)
  weapon.reloadedAt[eid] = start + spec.reloadMs
  weapon.ammo[eid] = spec.magazine
  return true
}

function pullTrigger({ weapon }: Room, spec: WeaponSpec, { viewer, arrival }: View): Rejection | undefined {
  if (arrival < weapon.reloadedAt[viewer] - EARLY_MS) return 'reloading'
  if (arrival < weapon.readyAt[viewer] - EARLY_MS) return 'too-fast'
  if (!(weapon.ammo[viewer] >= 1)) return 'out-of-ammo'
  weapon.ammo[viewer]--
  weapon.readyAt[viewer] = Math.max(arrival, weapon.readyAt[viewer], weapon.reloadedAt[viewer]) + spec.cooldownMs
  return undefined
}

/** Queues a shot for the next `RewindQuery`. False if the shooter's queue is full. */
export function queueShot(room: Room, eid: number, aim: Aim | undefined, sight: Sight | undefined): boolean {
  const spec = room.specs[eid]
  // The unarmed have no row of their own, so they share one queue.
  const waiting = spec ? room.weapon.queued[eid]++ : room.unarmedQueued++
  if (waiting > MAX_QUEUED_SHOTS) {
    // One result has said so already. The rest are only counted, so that a flood takes no memory.
    room.counters.shots.rejected++
    room.counters.rejections['queue-full']++
    return false
  }
  const isFull = waiting === MAX_QUEUED_SHOTS
  const shot: Shot = {
    view: viewOfShot(room.ping, eid, room.options, sight),
    id: isFull ? undefined : sight?.id,
    // Not `blankVec3`: the engine would take these to be as long-lived as the vectors that it mostly makes.
    origin: [0.5, 0.5, 0.5],
    direction: [0.5, 0.5, 0.5],
    weapon: spec,
    holder: spec ? room.weapon.holder[eid] : 0,
    serial: room.shotSerial,
    reason: undefined,
    cast: undefined,
    pierced: undefined,
  }
  room.shotSerial = (room.shotSerial + 1) & 0xffffff
  room.onArrival?.(shot, aim, sight)
  const isSound = readPoint(shot.origin, aim?.origin) && readDirection(shot.direction, aim?.direction)
  if (isFull) shot.reason = 'queue-full'
  else if (!spec) shot.reason = 'unarmed'
  else if (!isSound) shot.reason = 'not-finite'
  else shot.reason = isFromTheDead(room, shot.view) ? 'dead' : pullTrigger(room, spec, shot.view)
  if (shot.reason === undefined) chargeShot(room.ping, shot.view)
  room.queue.push(shot)
  return !isFull
}

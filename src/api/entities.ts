import * as v from 'valibot'
import { callback, check, fields, flag, layerMask, rewindError, whole } from '../check.ts'
import { clearRow, growColumns } from '../columns.ts'
import { endLife, lifeOf, replaceLife } from '../combat/lives.ts'
import type { Life } from '../combat/player.ts'
import { equip, restock } from '../combat/trigger.ts'
import { checkWeapons, type WeaponOptions } from '../combat/weapon.ts'
import { hasRecord, removeBody, rigOf, setRig, slotOf } from '../components/BoneHistory.ts'
import { createPingRow, movePingRow } from '../components/PingStat.ts'
import { presentFrame } from '../query/moment.ts'
import { compileRig } from '../rig/compile.ts'
import { checkRig, type PoseWriter } from '../rig/format.ts'
import { measureExtent } from '../rig/pose.ts'
import type { Room } from '../room.ts'

/** Entity ids index typed arrays. The versioned ids of bitecs start just above this. */
const MAX_ENTITY = 2 ** 24 - 1
const MAX_RIGS = 2 ** 16 - 1

const entityId = whole(0, MAX_ENTITY)

/** Checks the options of `track`. */
export const trackSchema = fields({
  /** The layers that it is on, one bit each. At first, 1. */
  layers: v.optional(layerMask),
  /** Whether it blocks sight, as a door does: for any weapon's shots, for a blast, and for cover protection. At first, false. */
  cover: v.optional(flag),
})

/** How a tracked entity can be hit. What is left out stays as it was. */
export interface TrackOptions extends v.InferInput<typeof trackSchema> {}

/** Checks an entity id, and makes room for it in every component. */
export function reserve(room: Room, eid: number): void {
  if (room.hitbox.rig[eid] !== undefined) return
  const length = Math.min(MAX_ENTITY + 1, Math.max(64, check('the entity id', entityId, eid) * 2))
  for (const component of [room.history, room.hitbox, room.ping, room.weapon]) growColumns(component, length)
}

/** Registers a rig, and returns its id. */
export function defineRig({ history }: Room, rig: unknown, write: PoseWriter): number {
  if (history.rigs.length === MAX_RIGS)
    throw rewindError(`a room holds ${MAX_RIGS} rigs. Define each once, and share it.`)
  return history.rigs.push(compileRig(checkRig(rig), check('the pose writer', callback<PoseWriter>(), write)))
}

/** Starts to record an entity, or changes its rig. */
export function track(room: Room, eid: number, rig: number, options: TrackOptions = {}): void {
  const { history, hitbox } = room
  if (typeof rig !== 'number' || rigOf(history, rig) === undefined) {
    throw rewindError(`track got a rig that this room does not know. Give it what this room's defineRig returned.`)
  }
  if (history.isPosing) throw rewindError('track was called inside a pose writer. Call it before SnapshotCommit.')
  const { layers, cover } = check('the options of track', trackSchema, options)
  reserve(room, eid)
  if (hitbox.rig[eid] === 0) hitbox.layers[eid] = 1
  hitbox.layers[eid] = layers ?? hitbox.layers[eid]
  hitbox.cover[eid] = Number(cover ?? hitbox.cover[eid])
  room.hasCover ||= cover === true
  hitbox.rig[eid] = rig
  setRig(history, eid, rig)
}

/** Ends an entity's records. Nothing can damage it again. */
export function dropBody(room: Room, eid: number): void {
  if (slotOf(room.history, eid) === 0) return
  for (const driver of room.drivers) driver.beforeDrop(eid)
  replaceLife(room, eid, () => {
    removeBody(room.history, eid, room.hitbox.layers[eid])
    clearRow(room.hitbox, eid)
  })
}

/** Takes an entity's weapons. */
export function disarm(room: Room, eid: number): void {
  if (room.specs[eid] === undefined) return
  replaceLife(room, eid, () => {
    clearRow(room.weapon, eid)
    room.specs[eid] = room.carried[eid] = undefined
  })
}

/** Forgets all about an entity. */
export function untrack(room: Room, eid: number): void {
  dropBody(room, eid)
  disarm(room, eid)
  dropPing(room, eid)
}

/** Clears an entity's row of `PingStat`. If a connection brought the row, it takes it back. */
export function dropPing({ ping, pingRows }: Room, eid: number): void {
  const row = pingRows.get(eid)
  pingRows.delete(eid)
  if (row) movePingRow(row, createPingRow())
  else clearRow(ping, eid)
}

/** Checks one weapon or several, and hands them to an entity. */
export function arm(room: Room, eid: number, weapons: WeaponOptions | readonly WeaponOptions[]): void {
  const specs = checkWeapons(weapons)
  reserve(room, eid)
  equip(room, eid, specs)
}

function trackedSlot({ history }: Room, eid: number, call: string): number {
  const slot = slotOf(history, eid)
  if (slot === 0)
    throw rewindError(`${call} got entity ${eid}, which is not tracked, or has been removed. Call track first.`)
  return slot
}

/** Keeps an entity's next record from blending with its last. */
export function teleport(room: Room, eid: number): void {
  const slot = slotOf(room.history, eid)
  let isKnown = slot !== 0
  if (isKnown) room.history.slots.cut[slot] = 1
  for (const driver of room.drivers) isKnown = driver.cut(eid) || isKnown
  if (isKnown) return
  throw rewindError(`teleport got entity ${eid}, which is not tracked or replicated. Call track first, or replicate.`)
}

/** Notes an entity's death. */
export function kill(room: Room, eid: number): void {
  trackedSlot(room, eid, 'kill')
  endLife(room, lifeOf(room, eid))
  room.hitbox.dead[eid] = 1
}

/** Ends this life, if `kill` has not, and starts a new one with the next record. */
export function respawn(room: Room, eid: number): void {
  const { slots, nextSerial } = room.history
  const slot = trackedSlot(room, eid, 'respawn')
  const previous = lifeOf(room, eid)
  replaceLife(room, eid, () => {
    slots.cut[slot] = 1
    slots.bornAt[slot] = nextSerial
    room.hitbox.dead[eid] = 0
    restock(room, eid)
  })
  const life = lifeOf(room, eid) as Life
  life.previous = previous
}

/** An entity's extent in its newest record, or the least that its rig allows before it has one. */
export function extentOf({ history }: Room, eid: number): number {
  const slot = slotOf(history, eid)
  const frame = presentFrame(history)
  if (hasRecord(history, frame, slot))
    return measureExtent(rigOf(history, frame.rigs[slot]), frame.poses, frame.offsets[slot])
  return slot === 0 ? 0 : rigOf(history, history.slots.rig[slot]).leastExtent
}

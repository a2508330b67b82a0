// What a client drew, as a room of the server's own kind, so that the server's own code can test shots against it.
import { defineRig, type TrackOptions, track, untrack } from '../api/entities.ts'
import type { Occluder } from '../query/scene.ts'
import type { PoseWriter, Rig, RigJson } from '../rig/format.ts'
import { createRoom, type Room } from '../room.ts'
import { SnapshotCommit } from '../systems/SnapshotCommit.ts'

/** Entities that share a rig, as the server gave them to `defineRig` and `track`. */
export interface Targets extends TrackOptions {
  rig: Rig | RigJson
  /** The server's pose writer, on the client's components. */
  write: PoseWriter
  /** Those that can be hit now. Leave out the dead. */
  entities: () => ArrayLike<number>
}

/** A room whose newest record is the picture on screen. */
export interface Picture {
  readonly room: Room
  readonly kinds: (Targets & { rigId: number })[]
  /** The kind of each entity in the last record. */
  tracked: Map<number, Targets>
}

/** Checks the rigs, and makes a picture with nobody in it. */
export function createPicture(targets: readonly Targets[], occluder: Occluder | undefined): Picture {
  const room = createRoom({ tickRate: 1, viewDelayMs: 0, maxRewindMs: 0, occluder })
  const kinds = targets.map((kind) => ({ ...kind, rigId: defineRig(room, kind.rig, kind.write) }))
  return { room, kinds, tracked: new Map() }
}

/** Records the targets as their columns now stand, and returns the record's time. */
export function recordPicture(picture: Picture): number {
  const { room, kinds, tracked: before } = picture
  const tracked = new Map<number, Targets>()
  for (const kind of kinds) {
    const { rigId, layers = 1, cover = false } = kind
    for (const eid of Array.from(kind.entities())) {
      if (before.get(eid) !== kind || tracked.has(eid)) track(room, eid, rigId, { layers, cover })
      tracked.set(eid, kind)
    }
  }
  for (const eid of before.keys()) if (!tracked.has(eid)) untrack(room, eid)
  picture.tracked = tracked
  // Nothing moves in this room, so it has no other step.
  room.lastSystem = 'MovementCommit'
  room.pendingTime = room.history.nextSerial
  SnapshotCommit(room)
  return room.pendingTime
}

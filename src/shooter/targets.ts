// What a client drew, as a room of the server's own kind, so that the server's own code can test shots against it.
import { hasComponent, type World } from 'bitecs'
import * as v from 'valibot'
import { defineRig, type TrackOptions, track, trackSchema, untrack } from '../api/entities.ts'
import { callback, fields } from '../check.ts'
import { type Beam, BOX_STRIDE, meetsBox } from '../geometry/box.ts'
import type { Mirror } from '../net/client/mirror.ts'
import type { Layout } from '../net/state/layout.ts'
import { presentFrame } from '../query/moment.ts'
import type { Occluder } from '../query/scene.ts'
import type { PoseWriter, Rig, RigJson } from '../rig/format.ts'
import { createRoom, type Room } from '../room.ts'
import { recordFrame } from '../systems/SnapshotCommit.ts'

/** Entities that share a rig, as the server gave them to `defineRig` and `track`. */
export interface Targets extends TrackOptions {
  rig: Rig | RigJson
  /** The server's pose writer, on the client's components. */
  write: PoseWriter
  /** Those that can be hit now. Leave out the dead. */
  entities: () => ArrayLike<number>
}

/** Checks a list of `Targets`. Each rig is checked as it is defined. */
export const targetsSchema = v.array(
  fields({ rig: v.unknown(), write: callback(), entities: callback(), ...trackSchema.entries }),
  'a list of objects { rig, write, entities, layers?, cover? }',
) as v.GenericSchema as v.GenericSchema<readonly Targets[]>

interface TargetKind extends Targets {
  readonly rigId: number
  /** The furthest that a hitbox has been from its entity's position, along any axis. NaN until one has been posed. */
  reach: number
}

/** A room whose newest record is the part of the picture on screen that a shot can meet. */
export interface TargetRoom {
  readonly world: World
  readonly layout: Layout
  readonly room: Room
  readonly kinds: TargetKind[]
  /** The kind of each entity in the last record. */
  tracked: Map<number, TargetKind>
}

/** A pose may reach this many times as far as any before it, as when the only player seen so far stands up. */
const REACH_MARGIN = 2

/** Checks the rigs, and makes a room with nobody in it. */
export function createTargetRoom(
  mirror: Mirror,
  targets: readonly Targets[],
  occluder: Occluder | undefined,
): TargetRoom {
  const room = createRoom({ tickRate: 1, viewDelayMs: 0, maxRewindMs: 0, occluder })
  const kinds = targets.map((kind) => ({ ...kind, rigId: defineRig(room, kind.rig, kind.write), reach: NaN }))
  return { world: mirror.world, layout: mirror.timelines.layout, room, kinds, tracked: new Map() }
}

/** Records the targets that may meet one of `beams`, and the player's `own` body, as their columns now stand. Returns the record's time. */
export function recordTargets(drawn: TargetRoom, beams: Beam[], own?: number): number {
  const { room, kinds, tracked: before } = drawn
  const tracked = new Map<number, TargetKind>()
  for (const kind of kinds) {
    const { rigId, layers = 1, cover = false } = kind
    const entities = kind.entities()
    for (let index = 0; index < entities.length; index++) {
      const eid = entities[index]
      // Posing is nearly all the cost, so only the near are posed; and one more in turn, which keeps `reach` true.
      const isWanted = eid === own || index === room.history.nextSerial % entities.length
      if (!isWanted && !isNear(drawn, eid, kind.reach, beams)) continue
      if (before.get(eid) !== kind || tracked.has(eid)) track(room, eid, rigId, { layers, cover })
      tracked.set(eid, kind)
    }
  }
  for (const eid of before.keys()) if (!tracked.has(eid)) untrack(room, eid)
  drawn.tracked = tracked
  // This room has no clock, so each frame's serial stands for its time.
  room.pendingTime = room.history.nextSerial
  recordFrame(room)
  for (const [eid, kind] of tracked) measureReach(drawn, eid, kind)
  return room.pendingTime
}

const box = /* @__PURE__ */ new Float32Array(BOX_STRIDE)

/** Writes the box that reaches `reach` from an entity's position. False if it has none. */
function boxRound({ world, layout: { position, axes } }: TargetRoom, eid: number, reach: number): boolean {
  if (!position || !hasComponent(world, eid, position.component)) return false
  box.fill(-reach, 0, 3).fill(reach, 3)
  for (let field = 0; field < axes.length; field++) {
    box[axes[field]] += position.columns[field][eid]
    box[axes[field] + 3] += position.columns[field][eid]
  }
  return true
}

const isNear = (drawn: TargetRoom, eid: number, reach: number, beams: Beam[]): boolean =>
  Number.isNaN(reach) || !boxRound(drawn, eid, REACH_MARGIN * reach) || beams.some((beam) => meetsBox(beam, box, 0))

function measureReach(drawn: TargetRoom, eid: number, kind: TargetKind): void {
  const { history } = drawn.room
  const { bounds, rigs } = presentFrame(history)
  const slot = history.slot[eid]
  if (rigs[slot] === 0 || !boxRound(drawn, eid, 0)) return
  for (let side = 0; side < BOX_STRIDE; side++)
    kind.reach = Math.max(kind.reach || 0, Math.abs(bounds[slot * BOX_STRIDE + side] - box[side]) || 0)
}

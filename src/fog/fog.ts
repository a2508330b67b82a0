// Fog of war. A body is withheld from a viewer only if the solids block every line from wherever the eye could be, when
// the snapshot is drawn, to wherever the body could be until the next snapshot arrives.
import { rigOf, slotOf } from '../components/BoneHistory.ts'
import { CUT, DEAD } from '../components/Frame.ts'
import { blankVec3, copyVec3, readPoint, type Vec3, type Vec3Like } from '../geometry/vector.ts'
import { presentFrame } from '../query/moment.ts'
import type { Scene } from '../query/scene.ts'
import { type Solids, solidOf } from '../walls/solids.ts'
import { addDoors, type Doors } from './doors.ts'
import { fuseSolids } from './fuse.ts'
import {
  centerOn,
  createMover,
  createSize,
  findHeadroom,
  growSize,
  type Limits,
  type Mover,
  measurePose,
  moveTo,
  type Size,
} from './movers.ts'
import type { FogSettings } from './options.ts'
import { createRegion, type Region } from './shadow.ts'

/** What the fog asks of the net server. */
export interface FogHooks {
  /** Writes an entity's replicated position. False if it has none. */
  locate(eid: number, out: Vec3): boolean
  /** Told of a body that broke the speed limits, with no teleport. */
  onSpeeding(eid: number): void
}

/** One room's fog. */
export interface Fog {
  readonly scene: Scene
  readonly settings: FogSettings
  readonly hooks: FogHooks
  readonly limits: Limits
  readonly solids: Solids
  readonly doors: Doors
  /** By slot of the history. */
  readonly bodies: Mover[]
  /** By rig id. */
  readonly sizes: Size[]
  /** The time of the newest frame, and the step to it. */
  time: number
  stepMs: number
  /** The longest `gapMs` of any viewer. */
  longestGapMs: number
}

/** One client. The net server keeps its times up to date. */
export interface Viewer {
  /** From a snapshot's time to that of the input which the client has reached when it draws that snapshot. */
  leadMs: number
  /** The longest that the client may wait for its next snapshot. */
  gapMs: number
  backlogMs: number
  /** How long the client's inputs of this tick took to make. */
  inputMs: number
  /** The part of the backlog that has not arrived. */
  overdueMs: number
  /** Whether the client draws an entity. */
  readonly draws: (eid: number) => boolean
  readonly eye: Region
  readonly viewpoint: Mover
  /** When the eye was last placed, and when the fog last could not be sure of it. */
  placedAt: number
  doubtedAt: number
  /** What `hidden.ts` remembers of each body that it was asked about, and by slot where that ends; 0 if nowhere. */
  pairs: Float64Array
  pairsLength: number
  pairEnds: Int32Array
}

// Shares of a body's height or width, whichever is more.
/** What is drawn may reach this far beyond the hitboxes, and a body may get this far ahead of `maxSpeed`. */
const PADDING = 0.1
/** A body may rise or drop this far at once, as on a stair. */
const STEP = 0.25

/** A viewpoint may be set this seldom. */
const VIEWPOINT_STEP_MS = 100

/** A fog that has seen no frame. */
export function createFog(scene: Scene, settings: FogSettings, hooks: FogHooks): Fog {
  const up = 'xyz'.indexOf(settings.up.slice(-1))
  const skyward = settings.up.startsWith('-') ? -1 : 1
  const speeds = [settings.maxFallSpeed / 1000, settings.maxRiseSpeed / 1000]
  const [lowering, raising] = skyward > 0 ? speeds : speeds.reverse()
  return {
    scene,
    settings,
    hooks,
    limits: { up, skyward, speed: settings.maxSpeed / 1000, lowering, raising },
    solids: fuseSolids(settings.walls.boxes.filter(({ seeThrough }) => !seeThrough).map(solidOf), up),
    doors: { data: new Float64Array(0), entities: [], count: 0 },
    bodies: [],
    sizes: [],
    time: NaN,
    stepMs: NaN,
    longestGapMs: NaN,
  }
}

/** A viewer whose eye has been nowhere. */
export const createViewer = (draws: Viewer['draws']): Viewer => ({
  leadMs: NaN,
  gapMs: NaN,
  backlogMs: NaN,
  inputMs: NaN,
  overdueMs: 0,
  draws,
  eye: createRegion(),
  viewpoint: createMover(),
  placedAt: NaN,
  doubtedAt: -Infinity,
  pairs: new Float64Array(0),
  pairsLength: 0,
  pairEnds: new Int32Array(0),
})

/** Starts a tick's work. `noteViewer` follows for each client, and then `placeBodies`. */
export function beginFog(fog: Fog): void {
  const { history } = fog.scene
  const { time } = presentFrame(history)
  fog.stepMs = time - fog.time
  fog.time = time
  fog.longestGapMs = 0
  const { bodies } = fog
  while (bodies.length < history.slotCount) bodies.push(createMover())
  for (let slot = 0; slot < bodies.length; slot++) {
    bodies[slot].elapsedMs = fog.stepMs
    bodies[slot].backlogMs = 0
  }
}

/** Takes in a client's times, which also say how its own entity can move. */
export function noteViewer(fog: Fog, viewer: Viewer, eid: number | undefined): void {
  const body = fog.bodies[eid === undefined ? 0 : slotOf(fog.scene.history, eid)]
  body.backlogMs = viewer.backlogMs
  body.elapsedMs = Math.max(body.elapsedMs, viewer.inputMs)
  if (viewer.leadMs < Infinity) fog.longestGapMs = Math.max(fog.longestGapMs, viewer.gapMs)
}

const place = blankVec3()
const target = createRegion()

/** Reads the newest frame. */
export function placeBodies(fog: Fog): void {
  const { scene, bodies } = fog
  const { slots, slotCount } = scene.history
  const frame = presentFrame(scene.history)
  fog.doors.count = 0
  for (let slot = 1; slot < slotCount; slot++) {
    const eid = slots.entity[slot]
    const isRecorded = slots.rig[slot] !== 0 && slots.trackedAt[slot] <= frame.serial && frame.rigs[slot] !== 0
    const isCover = isRecorded && scene.hitbox.cover[eid] === 1
    if (isCover) addDoors(fog.doors, scene, slot, fog.limits)
    if (isRecorded && !isCover && fog.hooks.locate(eid, place)) placeBody(fog, slot)
    else bodies[slot].trackedAt = NaN
  }
}

function placeBody(fog: Fog, slot: number): void {
  const { limits, scene } = fog
  const { up, skyward } = limits
  const { slots } = scene.history
  const frame = presentFrame(scene.history)
  const body = fog.bodies[slot]
  const { region, pose } = body
  const rig = frame.rigs[slot]
  fog.sizes[rig] ??= createSize()
  const size = fog.sizes[rig]
  body.size = size
  moveTo(body, place, limits)
  measurePose(body, rigOf(scene.history, rig), frame.poses, frame.offsets[slot], up)

  const extent = Math.max(pose.high - pose.low, size.high - size.low, 2 * size.radius)
  const isNew = body.trackedAt !== slots.trackedAt[slot]
  const isCut = isNew || (frame.flags[slot] & (CUT | DEAD)) !== 0 || slots.cut[slot] === 1
  const isSpeeding = !(body.excess <= PADDING * extent && body.excessHeight <= STEP * extent)
  body.trackedAt = slots.trackedAt[slot]
  if (isCut || isSpeeding) {
    // Its bones and its position may now disagree, so they say nothing of its size.
    body.doubtedAt = fog.time
    body.excess = body.excessHeight = 0
    if (!isCut) fog.hooks.onSpeeding(slots.entity[slot])
    return
  }
  if (size.radius === 0) Object.assign(size, pose)
  growSize(size, pose)

  const middle = (pose.low + pose.high) / 2
  centerOn(region, body, up)
  region.radius = size.radius + PADDING * extent
  region.low = size.low - middle - (skyward < 0 ? PADDING * extent : 0)
  region.high = size.high - middle + (skyward > 0 ? PADDING * extent : 0)

  const aheadMs = fog.longestGapMs + body.backlogMs
  copyVec3(target.center, region.center)
  target.radius = region.radius + limits.speed * aheadMs
  target.low = region.low - limits.lowering * aheadMs
  target.high = region.high + limits.raising * aheadMs
  if (!findHeadroom(body, target, fog.solids, up)) body.doubtedAt = fog.time
}

/** Works out everywhere that a client's eye could be while it draws this tick's snapshot. */
export function placeEye(fog: Fog, viewer: Viewer, eid: number | undefined, viewpoint: Vec3Like | undefined): void {
  const { limits, bodies } = fog
  const { up, skyward } = limits
  const { eye } = viewer
  const body = bodies[eid === undefined ? 0 : slotOf(fog.scene.history, eid)]
  const mover = viewpoint ? viewer.viewpoint : body
  const aheadMs = viewer.leadMs + viewer.gapMs + viewer.backlogMs + (viewpoint ? VIEWPOINT_STEP_MS : 0)
  if (viewpoint) followViewpoint(fog, viewer, viewpoint)
  viewer.placedAt = fog.time
  viewer.doubtedAt = Math.max(viewer.doubtedAt, mover.doubtedAt)
  if (!(aheadMs < Infinity && (viewpoint || body.trackedAt > 0))) viewer.doubtedAt = fog.time
  if (viewer.doubtedAt === fog.time) return

  const { pose, size } = mover
  const { cameraDistance } = fog.settings
  const middle = (pose.low + pose.high) / 2
  // The eye is no further out than the head, and at any height but the soles'.
  const soles = PADDING * (size.high - size.low)
  centerOn(eye, mover, up)
  eye.radius = size.headRadius + cameraDistance + limits.speed * aheadMs
  eye.low = size.low - middle + (skyward > 0 ? soles : 0) - cameraDistance - limits.lowering * aheadMs
  eye.high = size.high - middle - (skyward < 0 ? soles : 0) + cameraDistance + limits.raising * aheadMs
  headroom.pose.low = pose.low
  headroom.pose.high = pose.high
  if (!findHeadroom(headroom, eye, fog.solids, up)) viewer.doubtedAt = fog.time
  eye.low = Math.max(eye.low, headroom.lowest)
  eye.high = Math.min(eye.high, headroom.highest)
}

const headroom = createMover()

function followViewpoint(fog: Fog, { viewpoint: mover, placedAt }: Viewer, viewpoint: Vec3Like): void {
  const { limits } = fog
  mover.elapsedMs = fog.time - placedAt
  const isPoint = readPoint(place, viewpoint)
  moveTo(mover, place, limits)
  const slack = limits.speed * VIEWPOINT_STEP_MS
  if (isPoint && mover.excess <= slack && mover.excessHeight <= slack) return
  mover.doubtedAt = fog.time
  mover.excess = mover.excessHeight = 0
}

/** Whether the fog can hide an entity at all: it has hitboxes and a position, and is not cover. */
export function isFogged({ scene, bodies }: Fog, eid: number): boolean {
  const slot = slotOf(scene.history, eid)
  return slot < bodies.length && bodies[slot].trackedAt > 0
}

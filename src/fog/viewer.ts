// What one viewer may know. A viewer is an entity or a point, so it needs no connection.
import { vec3 } from 'gl-matrix'
import { blankVec3, readPoint, type Vec3Like } from '../geometry/vector.ts'
import { createEye, type Eye, type EyeLimits, placeEye } from './eye.ts'
import { type Fog, type Subject, subjectOf, targetOf } from './fog.ts'
import { isInSight } from './looks.ts'
import type { Limit } from './options.ts'
import { createSearch, type Search } from './patch.ts'
import { createPlace, newestOf, setPlace } from './trail.ts'

/** One pair of eyes. Its owner keeps the first three fields up to date. */
export interface Viewer {
  /** Whose eyes they are. */
  entity: number | undefined
  /** A camera to look from in place of those. With neither, the viewer sees nobody. */
  viewpoint: Vec3Like | undefined
  /** How far ahead of this tick the eye can be while it draws what it is sent now. */
  leadMs: number
  /** Whether it is told of an entity through any wall, as of a teammate. */
  readonly isExempt: (eid: number) => boolean
  readonly eye: Eye
  /** When the viewer was last asked about, when its eye was last placed, and whether there was anywhere to place it. */
  askedAt: number
  placedAt: number
  hasEye: boolean
  /** The body that the eye was placed in, and its `cuts` then. */
  body: Subject | undefined
  cuts: number
  readonly memories: WeakMap<Subject, Memory>
}

/** What a viewer remembers of one subject. */
interface Memory {
  /** The subject's `cuts` when it was last looked for. */
  cuts: number
  /** When it was last looked for, and when it was last in sight. */
  soughtAt: number
  seenAt: number
  readonly search: Search
}

/** A subject that was in sight is sent for this long, so that one who passes behind railings does not flicker. */
const HOLD_MS = 200
/** Up to this many bodies, every snapshot gets a fresh look. Each further body adds a rest between looks. */
const SMALL_ROOM = 16
const REST_MS_PER_BODY = 1.5
/** The longest rest, as a share of the view delay. The wait for the next snapshot takes up what is left. */
const LONGEST_REST = 0.7
/** A game may set a viewpoint this seldom. */
const VIEWPOINT_STEP_MS = 100
/** Stands for the entity of a viewer that has none. */
const NO_ENTITY = -1

/** A viewer that has seen nobody. */
export const createViewer = (isExempt: Viewer['isExempt']): Viewer => ({
  entity: undefined,
  viewpoint: undefined,
  leadMs: NaN,
  isExempt,
  eye: createEye(),
  askedAt: NaN,
  placedAt: NaN,
  hasEye: false,
  body: undefined,
  cuts: 0,
  memories: new WeakMap(),
})

/** Whether the fog keeps a replicated entity from a viewer on this tick. */
export function isWithheld(fog: Fog, viewer: Viewer, eid: number): boolean {
  const subject = targetOf(fog, eid)
  if (!subject) {
    // Whatever a player carries would give that player away.
    const carrier = fog.host.carrierOf(eid)
    return carrier !== undefined && !viewer.isExempt(eid) && isWithheld(fog, viewer, carrier)
  }
  if (eid === viewer.entity || viewer.isExempt(eid) || eid === fog.host.carrierOf(viewer.entity ?? NO_ENTITY))
    return false
  if (viewer.askedAt !== fog.time) updateEye(fog, viewer)
  const memory = memoryOf(viewer, subject)
  if (memory.soughtAt < viewer.placedAt && fog.time - memory.seenAt > HOLD_MS / 2) {
    memory.soughtAt = fog.time
    // A projectile that was sent once has nothing more to give away.
    if (isSeen(fog, viewer, subject, memory)) memory.seenAt = subject.shooter ? Infinity : fog.time
  }
  return memory.soughtAt - memory.seenAt > HOLD_MS
}

function memoryOf({ memories }: Viewer, subject: Subject): Memory {
  const known = memories.get(subject)
  if (known?.cuts === subject.cuts) return known
  const memory = { cuts: subject.cuts, soughtAt: -Infinity, seenAt: -Infinity, search: createSearch() }
  memories.set(subject, memory)
  return memory
}

function isSeen(fog: Fog, viewer: Viewer, subject: Subject, { search }: Memory): boolean {
  const { shooter } = subject
  if (shooter && shooter === subjectOf(fog, shooter.eid) && !isWithheld(fog, viewer, shooter.eid)) return true
  if (!viewer.hasEye) return false
  if (vec3.distance(viewer.eye.likeliest, newestOf(subject).position) <= fog.settings.showWithin) return true
  return isInSight(viewer.eye, subject, search, fog.obstacles, fog.axes)
}

/**
 * The work grows with the square of the players. So in a large room, an eye is placed and looked from less often, and
 * is given further reach to make up for it. A trail holds what is drawn for a view delay to come, which limits the rest.
 */
function updateEye(fog: Fog, viewer: Viewer): void {
  const body = viewer.viewpoint ? undefined : subjectOf(fog, viewer.entity)
  const crowdMs = Math.max(fog.bodyCount - SMALL_ROOM, 0) * REST_MS_PER_BODY
  const restMs = Math.min(crowdMs, LONGEST_REST * fog.host.viewDelayMs)
  viewer.askedAt = fog.time
  if (body && body === viewer.body && body.cuts === viewer.cuts && fog.time - viewer.placedAt <= restMs) return
  viewer.placedAt = fog.time
  viewer.body = body
  viewer.cuts = body?.cuts ?? 0
  viewer.hasEye = lookOut(fog, viewer, viewer.leadMs + (body ? restMs : VIEWPOINT_STEP_MS))
}

const camera = createPlace()
const point = blankVec3()
const reach: EyeLimits = { sideways: NaN, upwards: NaN, downwards: NaN, drift: blankVec3() }

/** Places a viewer's eye. False if it has neither a viewpoint nor an entity with a position. */
function lookOut(fog: Fog, { entity, viewpoint, body: own, eye }: Viewer, aheadMs: number): boolean {
  const { settings, axes } = fog
  const read = (limit: Limit): number => {
    const value = typeof limit === 'number' ? limit : limit(entity ?? NO_ENTITY, aheadMs)
    return value >= 0 && value < Infinity ? value : 0
  }
  const speed = read(settings.maxSpeed)
  const riseSpeed = read(settings.maxRiseSpeed ?? speed)
  const fallSpeed = read(settings.maxFallSpeed ?? 3 * speed)
  const arm = own ? read(settings.cameraDistance) : 0
  reach.sideways = arm + (speed * aheadMs) / 1000
  reach.upwards = arm + (riseSpeed * aheadMs) / 1000
  reach.downwards = arm + (fallSpeed * aheadMs) / 1000
  reach.drift.fill(0)
  if (!own) {
    if (!readPoint(point, viewpoint)) return false
    placeEye(eye, setPlace(camera, point, 0, axes), reach, fog.obstacles, axes)
    return true
  }

  const place = newestOf(own)
  const [oldest] = own.places
  reach.upwards += own.tallest - (place.top - place.bottom)
  vec3.subtract(reach.drift, place.position, oldest.position)
  const travelled = Math.hypot(reach.drift[axes.east], reach.drift[axes.north])
  const spans = Math.min(aheadMs / (place.time - oldest.time), (speed * aheadMs) / 1000 / travelled)
  vec3.scale(reach.drift, reach.drift, spans < Infinity ? spans : 0)
  // A rider is drawn on its carrier, and its carrier a view delay late. So its eye may be back along the carrier's trail.
  const carrier = subjectOf(fog, fog.host.carrierOf(own.eid))
  if (carrier) {
    vec3.subtract(point, carrier.places[0].position, newestOf(carrier).position)
    const rise = point[axes.up] * axes.skyward
    reach.sideways += Math.hypot(point[axes.east], point[axes.north])
    reach.upwards += Math.max(rise, 0)
    reach.downwards += Math.max(-rise, 0)
  }
  placeEye(eye, place, reach, fog.obstacles, axes)
  return true
}

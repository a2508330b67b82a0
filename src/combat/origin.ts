// A client says where its shot starts. That must be near its body, and what it hits must be in that body's sight.

import { vec3 } from 'gl-matrix'
import { hasRecord, rigOf } from '../components/BoneHistory.ts'
import { CONTINUES, type Frame } from '../components/Frame.ts'
import { offsetFromCore } from '../geometry/shape.ts'
import { blankQuat, blankVec3, clamp, copyVec3, turn, type Vec3 } from '../geometry/vector.ts'
import { ALL_LAYERS, aimRay, closeCast, openCast } from '../query/cast.ts'
import { presentFrame } from '../query/moment.ts'
import { hitPerEntity, isOutOfSight } from '../query/queries.ts'
import { freeRange, sightLine } from '../query/scene.ts'
import type { CompiledHitbox } from '../rig/compile.ts'
import { measureExtent, placePoint, readRotation } from '../rig/pose.ts'
import { isDyingShot } from './lives.ts'
import { wallsAlong } from './pellets.ts'
import type { MetWall, Rejection, Shot, ShotResult } from './shot.ts'
import type { Combat } from './state.ts'
import { lookUp, type WeaponSpec } from './weapon.ts'

/**
 * The index of the oldest frame that a shot may have started from. A client that predicts its movement shoots from
 * about where its body is now, and one that does not from where it was at the rewound time.
 */
function oldestFrameFor(combat: Combat, { view }: Shot, slot: number): number {
  const { frames, slots } = combat.history
  // A new life cannot shoot from where the last one ended.
  const bornAt = isDyingShot(combat, view) ? 0 : slots.bornAt[slot]
  let index = frames.length - 1
  while (index > 0 && frames[index].time > view.time && frames[index].serial > bornAt) index--
  return index
}

/** Why a shot cannot have started where it says, if it cannot. */
export function checkOrigin(combat: Combat, shot: Shot): Rejection | undefined {
  if (combat.options.originToleranceExtents === Infinity) return undefined
  const { history } = combat
  const slot = history.slot[shot.view.viewer]
  let reason: Rejection = 'untracked'
  // Most shots suit the newest record, and need not look for the oldest.
  for (let index = history.frames.length - 1, oldest = -1; index >= 0 && index >= oldest; index--) {
    const frame = history.frames[index]
    if (hasRecord(history, frame, slot)) {
      const fault = checkOriginIn(combat, shot, frame, slot)
      if (fault === undefined) return undefined
      if (reason !== 'origin-behind-wall') reason = fault
    }
    if (oldest < 0) oldest = oldestFrameFor(combat, shot, slot)
  }
  return reason
}

const anchor = blankVec3()

function checkOriginIn(combat: Combat, { origin, view }: Shot, frame: Frame, slot: number): Rejection | undefined {
  const rig = rigOf(combat.history, frame.rigs[slot])
  const at = frame.offsets[slot]
  let reason: Rejection = 'origin-too-far'
  for (const { shape, boneOffset } of rig.anchors) {
    placePoint(anchor, shape.center, frame.poses, at + boneOffset)
    const extentNeeded =
      Math.sqrt((anchor[0] - origin[0]) ** 2 + (anchor[1] - origin[1]) ** 2 + (anchor[2] - origin[2]) ** 2) /
      combat.options.originToleranceExtents
    if (extentNeeded > rig.leastExtent && extentNeeded > measureExtent(rig, frame.poses, at)) continue
    if (!hasWalls(combat) || isOnSameSide(combat, frame, view.viewer, anchor, origin)) return undefined
    reason = 'origin-behind-wall'
  }
  return reason
}

const hasWalls = ({ occluder, hasCover }: Combat): boolean => occluder !== undefined || hasCover

const beyond = blankVec3()
/** A line of sight stops just short of its end. This one goes just past, or an origin could hide on a wall's far side. */
const OVERSHOOT = 1.001

function isOnSameSide(combat: Combat, frame: Frame, shooter: number, from: Vec3, to: Vec3): boolean {
  for (let axis = 0; axis < 3; axis++) beyond[axis] = from[axis] + (to[axis] - from[axis]) * OVERSHOOT
  return !isOutOfSight(combat, frame.time, from, beyond, shooter, shooter)
}

/** Whether a shot's line may be one that its shooter's body does not have. Most start inside the head or the trunk. */
function mayRoundCorner(combat: Combat, { origin, view }: Shot): boolean {
  const { history, options } = combat
  if (!hasWalls(combat) || Math.max(options.originToleranceExtents, options.cornerToleranceExtents) === Infinity)
    return false
  const frame = presentFrame(history)
  const slot = history.slot[view.viewer]
  if (!hasRecord(history, frame, slot)) return true
  for (const { shape, boneOffset } of rigOf(history, frame.rigs[slot]).anchors) {
    placePoint(anchor, shape.center, frame.poses, frame.offsets[slot] + boneOffset)
    if (vec3.distance(anchor, origin) <= Math.min(...shape.half) + shape.radius) return false
  }
  return true
}

/** Moves to `denied` each hit that the shooter's body could not have lined up. */
export function denyCornerHits(combat: Combat, shot: Shot, weapon: WeaponSpec, result: ShotResult): void {
  if (result.hits.length === 0 || weapon.projectile || !mayRoundCorner(combat, shot)) return
  const cornered = result.hits.filter(({ entity, pellet, distance }) => {
    const direction = result.directions[pellet]
    const end = vec3.scaleAndAdd(blankVec3(), shot.origin, direction, distance) as Vec3
    const kept = keptBy(shot.walls?.[pellet].filter((wall) => wall.distance < distance) ?? [])
    const eyes = eyesFor(combat, shot, direction, distance)
    return !eyes.some((eye) => reaches(combat, shot, weapon, eye, end, entity, kept))
  })
  if (cornered.length === 0) return
  result.hits = result.hits.filter((hit) => !cornered.includes(hit))
  result.denied = [...result.denied, ...cornered.map((hit) => ({ ...hit, reason: 'corner' as const }))]
  if (result.hits.length === 0) result.status = 'miss'
}

/** A projectile's line is looked at from the body at this many places, each half as far again as the last. */
const PROJECTILE_PLACES = 16

/**
 * What a projectile hits is known only later, to the game. So one whose line leads out of its shooter's sight is
 * launched from the body instead.
 */
export function keepLaunchInSight(combat: Combat, shot: Shot, weapon: WeaponSpec): void {
  if (!mayRoundCorner(combat, shot)) return
  const { origin, direction } = shot
  const [eye] = eyesFor(combat, shot, direction, Infinity)
  const range = freeRange(combat, origin, direction, weapon.range)
  const place = blankVec3()
  for (let count = 0, distance = vec3.distance(eye, origin) / 2; count < PROJECTILE_PLACES; count++, distance *= 1.5) {
    vec3.scaleAndAdd(place, origin, direction, Math.min(distance, range))
    if (!reaches(combat, shot, weapon, eye, place, -1, 1)) {
      copyVec3(origin, eye)
      return
    }
    if (distance >= range || distance === 0) return
  }
}

const keptBy = (walls: MetWall[]): number => walls.reduce((share, { keep }) => share * keep, 1)

/** Whether a bullet from `eye` gets to `end`, on the entity `target`, with the share `kept` of its damage or more. */
function reaches(
  combat: Combat,
  { view }: Shot,
  weapon: WeaponSpec,
  eye: Vec3,
  end: Vec3,
  target: number,
  kept: number,
): boolean {
  const [start, direction] = [blankVec3(), blankVec3()]
  const length = sightLine(start, direction, eye, end)
  if (!(length > 0)) return true
  if (combat.occluder && keptBy(wallsAlong(combat.occluder, start, direction, length, weapon)) < kept) return false
  if (!combat.hasCover) return true
  const cast = openCast(combat, view)
  cast.onlyCover = true
  cast.layers = weapon.passesCover ? weapon.layers : ALL_LAYERS
  aimRay(cast, start, direction, length)
  const cover = hitPerEntity(combat, cast, ({ material }) => !lookUp(weapon.penetration, material))
  closeCast(cast)
  return cover.every(({ entity }) => entity === target)
}

/** A client's body may be this far ahead of the newest record, by the inputs that still wait for their tick. */
const LEAD_MS = 35
/** A moving shooter leans, and is predicted less well. Having moved by this many extents doubles the tolerance. */
const DOUBLING_TRAVEL = 0.4

/**
 * The places from which the shooter could have fired along a line, up to `length`, likeliest first: the one nearest to
 * the line that is within the tolerance of its hitboxes, and the middles of its head and trunk.
 */
function eyesFor(combat: Combat, shot: Shot, direction: Vec3, length: number): Vec3[] {
  const { history, options } = combat
  const { frames } = history
  const slot = history.slot[shot.view.viewer]
  const oldest = oldestFrameFor(combat, shot, slot)
  const travel = travelSince(combat, oldest, slot)
  let best: { eye: Vec3; gap: number; frame: Frame } | undefined
  for (let index = frames.length - 1; index >= oldest && best?.gap !== 0; index--) {
    const frame = frames[index]
    if (!hasRecord(history, frame, slot)) continue
    const rig = rigOf(history, frame.rigs[slot])
    const at = frame.offsets[slot]
    const extent = measureExtent(rig, frame.poses, at)
    const tolerance = options.cornerToleranceExtents * Math.min(extent + travel / DOUBLING_TRAVEL, 2 * extent)
    // Moving the line back is the same as moving the body on.
    const slide = slideTowards(combat, index, oldest, slot, shot.origin, direction)
    const start = vec3.subtract(blankVec3(), shot.origin, slide) as Vec3
    for (const hitbox of [...rig.anchors, ...rig.hitboxes]) {
      const gap = nearestToLine(hitbox, frame.poses, at, start, direction, length, tolerance)
      if (best === undefined || gap < best.gap) best = { eye: vec3.add(blankVec3(), onLine, slide) as Vec3, gap, frame }
      if (gap === 0) break
    }
  }
  // The shooter has lost its body since its origin was checked.
  if (best === undefined) return [shot.origin]
  const { eye, frame } = best
  const anchors = rigOf(history, frame.rigs[slot]).anchors.map((hitbox) => middleOf(hitbox, frame, slot))
  // An arm may reach into a wall, or through it.
  return anchors.some((from) => isOnSameSide(combat, frame, shot.view.viewer, from, eye)) ? [eye, ...anchors] : anchors
}

const middleOf = ({ shape, boneOffset }: CompiledHitbox, { poses, offsets }: Frame, slot: number): Vec3 =>
  placePoint(blankVec3(), shape.center, poses, offsets[slot] + boneOffset)

/** The furthest that a body has been from its newest record, since the frame at `oldest`. */
function travelSince({ history }: Combat, oldest: number, slot: number): number {
  const places = history.frames
    .slice(oldest)
    .filter((frame) => hasRecord(history, frame, slot))
    .map((frame) => middleOf(rigOf(history, frame.rigs[slot]).anchors[0], frame, slot))
  return places.reduce((most, place) => Math.max(most, vec3.distance(place, places[places.length - 1])), 0)
}

/** The move that brings a record nearest to a line: back towards the record before, or on from the newest. */
function slideTowards(
  { history }: Combat,
  index: number,
  oldest: number,
  slot: number,
  origin: Vec3,
  direction: Vec3,
): Vec3 {
  const [frame, before] = [history.frames[index], history.frames[index - 1]]
  if (!(before && frame.flags[slot] & CONTINUES && before.rigs[slot] === frame.rigs[slot])) return [0, 0, 0]
  const trunk = rigOf(history, frame.rigs[slot]).anchors.at(-1) as CompiledHitbox
  const middle = middleOf(trunk, frame, slot)
  const step = vec3.subtract(blankVec3(), middle, middleOf(trunk, before, slot))
  const sideways = vec3.scaleAndAdd(blankVec3(), step, direction, -vec3.dot(step, direction))
  const share = vec3.dot(vec3.subtract(middle, origin, middle), sideways) / vec3.squaredLength(sideways) || 0
  const most = index === history.frames.length - 1 ? LEAD_MS / Math.max(frame.time - before.time, 1) : 0
  return vec3.scale(step, step, clamp(share, index > oldest ? -1 : 0, most)) as Vec3
}

const onLine = blankVec3()
const middle = blankVec3()
const offset = blankVec3()
const boneRotation = blankQuat()

/**
 * Writes to `onLine` the point of a line that is abreast of a hitbox, pulled to within `tolerance` of that hitbox.
 * Returns how far it was pulled.
 */
function nearestToLine(
  { shape, boneOffset }: CompiledHitbox,
  poses: Float32Array,
  at: number,
  start: Vec3,
  direction: Vec3,
  length: number,
  tolerance: number,
): number {
  placePoint(middle, shape.center, poses, at + boneOffset)
  const along = Math.min(vec3.dot(vec3.subtract(offset, middle, start), direction), length)
  vec3.subtract(offset, vec3.scaleAndAdd(onLine, start, direction, along), middle)
  readRotation(boneRotation, poses, at + boneOffset)
  turn(offset, offset, boneRotation, -1)
  turn(offset, offset, shape.rotation, -1)
  const toCore = vec3.length(offsetFromCore(offset, shape, offset))
  const gap = toCore - shape.radius - tolerance
  if (gap <= 0) return 0
  turn(offset, offset, shape.rotation, 1)
  turn(offset, offset, boneRotation, 1)
  vec3.scaleAndAdd(onLine, onLine, offset, -gap / toCore)
  return gap
}

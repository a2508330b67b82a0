// The rule Reach: a bullet does nothing that it could not have done from the shooter's body. An origin at the body is
// kept. Any other is taken for a camera, and the body fires at the point that the camera was looking at.
import { vec3 } from 'gl-matrix'
import * as v from 'valibot'
import { numberWhere, positiveOrInfinite } from '../check.ts'
import { hasRecord, rigOf } from '../components/BoneHistory.ts'
import { blankVec3, copyVec3, readDirection, type Vec3 } from '../geometry/vector.ts'
import { aimRay, closeCast, type Hit, openCast } from '../query/cast.ts'
import { presentFrame } from '../query/moment.ts'
import { hitPerEntity, isOutOfSight } from '../query/queries.ts'
import type { Scene } from '../query/scene.ts'
import type { View } from '../timing/view.ts'
import { findMuzzle, middleOf } from './muzzle.ts'
import { wallsAlong } from './pellets.ts'
import type { LifeRecords } from './player.ts'
import { lookUp, type WeaponSpec } from './weapon.ts'

/** Checks the tolerances, and fills in their defaults. */
export const reachEntries = {
  /**
   * How far along its line a shot may start from the shooter's body, in rig extents: the longest side of the box round
   * its hitboxes. Any other origin is a camera, and the body fires at what it saw. Default 0.2. Infinity keeps every origin.
   */
  originToleranceExtents: v.optional(positiveOrInfinite, 0.2),
  /** How far to the side of the shooter's hitboxes that line may run, in extents. Default 0.1, and twice that on the move. */
  cornerToleranceExtents: v.optional(
    numberWhere((value) => value >= 0, 'a number, 0 or more, or Infinity'),
    0.1,
  ),
}

/** How near to its shooter's body a shot must start to be left as it is. */
export interface ReachOptions extends v.InferOutput<v.ObjectSchema<typeof reachEntries, undefined>> {}

/** A player is drawn between two inputs, so its place on a carrier may be that of a record this old. */
const RIDER_LAG_MS = 35

/** A ray that a player fired. */
interface PlayerRay {
  view: View
  origin: Vec3
  /** At length 1. */
  direction: Vec3
}

/** `blocked`: a camera saw someone whom the body cannot hit there. `untracked`: the records hold no such body. */
type Outcome = 'clear' | 'blocked' | 'untracked'

/** Moves a shot to its shooter's body, in place, unless it starts there. */
export function fireFromBody(
  scene: Scene,
  options: ReachOptions,
  shot: PlayerRay,
  weapon: WeaponSpec,
  records: LifeRecords,
): Outcome {
  if (options.originToleranceExtents === Infinity || startsInBody(scene, shot, records)) return 'clear'
  const carried = carriedToPresent(scene, shot)
  if (carried && placesFor(scene, options, carried, records) === 'kept') return 'clear'
  const places = placesFor(scene, options, shot, records)
  if (places === undefined) return 'untracked'
  return places === 'kept' ? 'clear' : aimFrom(scene, shot, weapon, places)
}

/**
 * A client draws its own rider where it is now on its carrier, but draws the carrier in the past. This moves the ray
 * along with the carrier to the present, where it can be compared with the rider's body.
 */
function carriedToPresent({ history }: Scene, { view, origin, direction }: PlayerRay): PlayerRay | undefined {
  const carry = view.sight.carryToPresent
  if (carry === undefined) return undefined
  const start = carry([...origin], view.time)
  const ahead = carry(vec3.add(blankVec3(), origin, direction) as Vec3, view.time)
  const time = presentFrame(history).time - RIDER_LAG_MS
  return { view: { ...view, time }, origin: start, direction: vec3.subtract(ahead, ahead, start) as Vec3 }
}

/** The places from which a body could fire along a ray, best first; or 'kept' if the ray starts at the body. */
function placesFor(
  scene: Scene,
  options: ReachOptions,
  shot: PlayerRay,
  records: LifeRecords,
): Vec3[] | 'kept' | undefined {
  const { view, origin, direction } = shot
  const { cornerToleranceExtents: aside, originToleranceExtents: along } = options
  const muzzle = findMuzzle(scene.history, records, view.time, origin, direction, aside, along)
  if (muzzle === undefined) return undefined
  const { point, anchors, newestAnchors, time } = muzzle
  // After a knock-back or a refused dash, the record nearest to the ray may have no line where the newest has one.
  const middles = [...anchors, ...newestAnchors]
  // An arm may reach into a wall, or through it.
  if (!anchors.some((anchor) => isOnSameSide(scene, time, view.viewer, anchor, point))) return middles
  const isAtMuzzle = muzzle.gap === 0 && vec3.distance(point, origin) <= along * muzzle.extent
  return isAtMuzzle && isOnSameSide(scene, time, view.viewer, point, origin) ? 'kept' : [point, ...middles]
}

/**
 * Turns a camera's ray into one from the body, aimed at what the camera's ray meets. It starts from the first of
 * `places` that can hit the same entity and zone. If none can, it starts from the very first.
 */
function aimFrom(scene: Scene, shot: PlayerRay, weapon: WeaponSpec, places: Vec3[]): Outcome {
  const { view, origin, direction } = shot
  // Whatever stands between a camera and the body in front of it is not being shot at.
  const behind = Math.max(vec3.dot(vec3.subtract(blankVec3(), places[0], origin), direction), 0)
  vec3.scaleAndAdd(origin, origin, direction, behind)
  const seen = follow(scene, shot, weapon)
  function rayFrom(place: Vec3, point = seen.point): PlayerRay {
    const way = blankVec3()
    if (!readDirection(way, vec3.subtract(way, point, place))) copyVec3(way, direction)
    return { view, origin: place, direction: way }
  }
  const rays = places.map((place) => rayFrom(place))
  // On its way to the same point, the body's ray may strike someone whom the camera's ray only passed. It is then
  // aimed at the place where that ray passed them, so that a near miss stays a miss.
  const struck = follow(scene, rays[0], weapon).hit
  if (struck && struck.entity !== seen.hit?.entity) {
    const depth = vec3.dot(vec3.subtract(blankVec3(), struck.point, origin), direction)
    rays.push(rayFrom(places[0], vec3.scaleAndAdd(blankVec3(), origin, direction, depth) as Vec3))
  }
  const agrees = (ray: PlayerRay): boolean => {
    const { hit } = follow(scene, ray, weapon)
    return hit?.entity === seen.hit?.entity && hit?.zone === seen.hit?.zone
  }
  const agreeing = rays.find(agrees)
  const chosen = agreeing ?? rays[0]
  copyVec3(origin, chosen.origin)
  copyVec3(direction, chosen.direction)
  return seen.hit && !agreeing ? 'blocked' : 'clear'
}

/** Where a ray first meets a body, a wall or cover that stops the weapon, or the end of its range. */
function follow(scene: Scene, { view, origin, direction }: PlayerRay, weapon: WeaponSpec): { hit?: Hit; point: Vec3 } {
  const wall = scene.occluder && wallsAlong(scene.occluder, origin, direction, weapon.range, weapon).at(-1)
  const range = wall?.keep === 0 ? wall.distance : weapon.range
  const cast = openCast(scene, view)
  cast.radius = weapon.radius
  cast.layers = weapon.layers
  cast.meetsCover = !weapon.passesCover
  aimRay(cast, origin, direction, range)
  const hits = hitPerEntity(scene, cast)
  closeCast(cast)
  const isPierced = ({ entity, material }: Hit): boolean =>
    scene.hitbox.cover[entity] !== 0 && Boolean(lookUp(weapon.penetration, material))
  // A camera that met the bodies which are withheld from its client would aim the shot at them.
  const hit = hits.find((each) => !isPierced(each) && (view.sight.isKnown?.(each.entity, each.time) ?? true))
  return { hit, point: hit?.point ?? (vec3.scaleAndAdd(blankVec3(), origin, direction, range) as Vec3) }
}

const anchor = blankVec3()

/** Whether a shot starts inside the head or the trunk of the newest record. Most do, and need no search. */
function startsInBody(scene: Scene, { origin, view }: PlayerRay, { slot, firstFrame, endFrame }: LifeRecords): boolean {
  const { history } = scene
  const frame = presentFrame(history)
  if (frame.serial < firstFrame || frame.serial >= endFrame || !hasRecord(history, frame, slot)) return false
  const { anchors } = rigOf(history, frame.rigs[slot])
  for (let index = 0; index < anchors.length; index++) {
    const hitbox = anchors[index]
    const { innerRadius } = hitbox
    middleOf(anchor, hitbox, frame, slot)
    // Written out, because every shot comes this way and the call to gl-matrix shows in the benchmark.
    if ((anchor[0] - origin[0]) ** 2 + (anchor[1] - origin[1]) ** 2 + (anchor[2] - origin[2]) ** 2 <= innerRadius ** 2)
      return isOnSameSide(scene, frame.time, view.viewer, anchor, origin)
  }
  return false
}

const beyond = blankVec3()
/** A line of sight stops just short of its end. This one goes just past, or an origin could hide on a wall's far side. */
const OVERSHOOT = 1.001

function isOnSameSide(scene: Scene, time: number, shooter: number, from: Vec3, to: Vec3): boolean {
  if (scene.occluder === undefined && !scene.hasCover) return true
  return !isOutOfSight(scene, time, from, vec3.lerp(beyond, from, to, OVERSHOOT) as Vec3, shooter, shooter)
}

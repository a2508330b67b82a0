import { vec3 } from 'gl-matrix'
import { createBeam, meetsBox } from '../geometry/box.ts'
import { gapToShape, surfaceNormal } from '../geometry/shape.ts'
import { sweepShape } from '../geometry/sweep.ts'
import { blankQuat, blankVec3, turn, type Vec3 } from '../geometry/vector.ts'
import type { CompiledHitbox } from '../rig/compile.ts'
import { BONE_STRIDE, MAX_RIG_PARTS } from '../rig/format.ts'
import { boneRotation, findBody } from './body.ts'
import { byApproach, type Cast, type Hit, MAX_RAYS, type Ray } from './cast.ts'
import { blendBounds } from './moment.ts'
import { isWalledOff, type Scene } from './scene.ts'

// The loops here are unrolled by hand, and share this scratch in place of arguments, which the engine would box.

/** Shrinks a squared distance by more than its rounding, so that a far bone is never wrongly ruled out. */
const ROUNDED_DOWN = 1 - 1e-14

/** The rays that may meet the candidate under test, by index, and their directions. */
const liveRays = new Int32Array(MAX_RAYS)
const liveWays = new Float64Array(3 * MAX_RAYS)
const rayBeam = createBeam()
/** The candidate's bones that the beam comes near, and the way from each to the origin. */
const nearBones = new Int32Array(MAX_RIG_PARTS)
const fromBones = new Float64Array(3 * MAX_RIG_PARTS)
const rotation = blankQuat()
/** The origin and a ray's direction, in the frame of the bone under test and then in that of its shape. */
const boneOrigin = blankVec3()
const boneDirection = blankVec3()
const origin = blankVec3()
const direction = blankVec3()
/** A travelling sphere's hits on the candidate, not yet checked against the walls. */
const unchecked: [Ray, Hit][] = []

/** The narrow phase: tests the cast's rays against the hitboxes of its candidates. Nothing in history is written. */
export function testCandidates(scene: Scene, cast: Cast): void {
  for (let index = 0; index < cast.candidateCount; index++) testCandidate(scene, cast, index)
}

/** Tests the cast's rays against one candidate. */
export function testCandidate(scene: Scene, cast: Cast, index: number): void {
  const slot = cast.candidates[index]
  const { history } = scene
  const { older } = cast.moment
  if (cast.rayCount === 1 && cast.entries[index] > cast.rays[0].range) return
  // The game may have respawned or removed it since the broad phase.
  if (history.slots.bornAt[slot] > older.serial || (history.slots.entity[slot] < 0 && !cast.meetsRemoved)) return
  let liveCount = findLiveRays(cast, slot)
  if (liveCount === 0) return
  const body = findBody(cast.body, history, cast.moment, slot, cast, cast.beam)
  if (body.isMissed) return
  // Finding it may have called the game, whose own query would overwrite the scratch.
  if (cast.picture !== undefined || cast.shift !== undefined) liveCount = findLiveRays(cast, slot)

  const { entity } = body
  const { reaches, hitboxesOn } = body.rig
  // A lone live ray is a far narrower beam than the cone round all of them.
  const isLone = liveCount === 1
  const nearCount = findNearBones(cast, isLone ? cast.rays[liveRays[0]].direction : cast.beam.axis, isLone)
  for (let near = 0; near < nearCount; near++) {
    let isTurned = false
    const reach = reaches[nearBones[near]] + cast.radius
    const hitboxes = hitboxesOn[nearBones[near]]
    const x = fromBones[near * 3]
    const y = fromBones[near * 3 + 1]
    const z = fromBones[near * 3 + 2]
    const slack = reach * reach - (x * x + y * y + z * z) * ROUNDED_DOWN
    for (let live = 0; live < liveCount; live++) {
      const along = -(x * liveWays[live * 3] + y * liveWays[live * 3 + 1] + z * liveWays[live * 3 + 2])
      if (slack + along * along < 0) continue
      const ray = cast.rays[liveRays[live]]
      if (along + reach < 0 || along - reach > ray.range) continue
      if (!isTurned) {
        isTurned = true
        boneRotation(rotation, body, hitboxes[0].boneOffset)
        boneOrigin[0] = x
        boneOrigin[1] = y
        boneOrigin[2] = z
        turn(boneOrigin, boneOrigin, rotation, -1)
      }
      testBone(scene, cast, ray, entity, hitboxes)
    }
  }
  if (unchecked.length === 0) return
  // The occluder is asked only now, because it may run a query of its own, which would overwrite the scratch.
  for (const [ray, hit] of unchecked.splice(0))
    if (!reachesThroughWall(scene, cast, ray, hit)) keepNearest(cast, ray, hit)
}

/** Lists a ray as live after `count` others, and returns the new count. */
function addLiveRay({ rays }: Cast, index: number, count: number): number {
  liveRays[count] = index
  for (let axis = 0; axis < 3; axis++) liveWays[count * 3 + axis] = rays[index].direction[axis]
  return count + 1
}

function findLiveRays(cast: Cast, slot: number): number {
  if (cast.rayCount === 1) return addLiveRay(cast, 0, 0)
  const bounds = blendBounds(cast.moment, slot)

  const { origin: start, padding } = cast.beam
  rayBeam.origin = start
  rayBeam.padding = padding
  rayBeam.slope = 0
  // Most pellets miss the sphere round the bounds, which is far cheaper to test.

  const x = (bounds[0] + bounds[3]) / 2 - start[0]
  const y = (bounds[1] + bounds[4]) / 2 - start[1]
  const z = (bounds[2] + bounds[5]) / 2 - start[2]
  const radius =
    Math.sqrt((bounds[3] - bounds[0]) ** 2 + (bounds[4] - bounds[1]) ** 2 + (bounds[5] - bounds[2]) ** 2) / 2 + padding
  const leastAlong2 = (x * x + y * y + z * z) * ROUNDED_DOWN - radius * radius
  let count = 0
  for (let index = 0; index < cast.rayCount; index++) {
    const ray = cast.rays[index]
    const along = x * ray.direction[0] + y * ray.direction[1] + z * ray.direction[2]
    if (along * along < leastAlong2) continue
    rayBeam.axis = ray.direction
    rayBeam.range = ray.range
    if (meetsBox(rayBeam, bounds, 0)) count = addLiveRay(cast, index, count)
  }
  return count
}

/** Rules out most bones by their position alone, before any rotation is read. */
function findNearBones({ body, beam, radius }: Cast, axis: Vec3, isThin: boolean): number {
  const { from, to, blend, shift } = body
  const { reaches } = body.rig
  const originX = beam.origin[0] - shift[0]
  const originY = beam.origin[1] - shift[1]
  const originZ = beam.origin[2] - shift[2]
  const axisX = axis[0]
  const axisY = axis[1]
  const axisZ = axis[2]
  const slope = isThin ? 0 : beam.slope
  let a = body.fromOffset
  let b = body.toOffset
  // Touching each cache line of the two poses first fetches them all at once, not one after another.
  let touched = 0
  for (let at = 0; at < reaches.length * BONE_STRIDE; at += 16) touched += from[a + at] + to[b + at]
  fromBones[0] = touched
  let count = 0
  for (let bone = 0; bone < reaches.length; bone++, a += BONE_STRIDE, b += BONE_STRIDE) {
    const reach = reaches[bone] + radius
    if (reach < 0) continue
    const x = originX - from[a] - (to[b] - from[a]) * blend
    const y = originY - from[a + 1] - (to[b + 1] - from[a + 1]) * blend
    const z = originZ - from[a + 2] - (to[b + 2] - from[a + 2]) * blend
    const behind = x * axisX + y * axisY + z * axisZ
    const width = reach + slope * (reach - behind)
    // Written whether or not it counts, since a branch here could not be predicted.
    nearBones[count] = bone
    fromBones[count * 3] = x
    fromBones[count * 3 + 1] = y
    fromBones[count * 3 + 2] = z
    count += +((x * x + y * y + z * z) * ROUNDED_DOWN - behind * behind <= width * width)
  }
  return count
}

function testBone(scene: Scene, cast: Cast, ray: Ray, entity: number, hitboxes: CompiledHitbox[]): void {
  turn(boneDirection, ray.direction, rotation, -1)
  for (let index = 0; index < hitboxes.length; index++) {
    const { shape } = hitboxes[index]
    const { center } = shape
    const x = boneOrigin[0] - center[0]
    const y = boneOrigin[1] - center[1]
    const z = boneOrigin[2] - center[2]
    const behind = x * boneDirection[0] + y * boneDirection[1] + z * boneDirection[2]
    const bound = hitboxes[index].bound + cast.radius
    if ((x * x + y * y + z * z) * ROUNDED_DOWN - behind * behind > bound * bound) continue
    origin[0] = x
    origin[1] = y
    origin[2] = z
    turn(origin, origin, shape.rotation, -1)
    turn(direction, boneDirection, shape.rotation, -1)
    const distance = cast.isOverlap ? gapToShape(shape, origin) : sweepShape(shape, origin, direction, cast.radius)
    if (distance > ray.range || distance === Infinity) continue
    const hit = describeHit(cast, ray, entity, hitboxes[index], distance)
    if (cast.keepsAll) ray.all.push(hit)
    else if (scene.occluder && cast.radius > 0 && !cast.isOverlap) unchecked.push([ray, hit])
    else keepNearest(cast, ray, hit)
  }
}

const outward = blankVec3()

function describeHit(cast: Cast, ray: Ray, entity: number, hitbox: CompiledHitbox, distance: number): Hit {
  const { shape, bone, zone, material } = hitbox
  const travelled = cast.isOverlap ? 0 : distance
  const gap = travelled > 0 ? cast.radius : gapToShape(shape, origin)
  const way = ray.direction
  if (travelled > 0 || gap > 0) {
    for (let axis = 0; axis < 3; axis++) origin[axis] += direction[axis] * travelled
    surfaceNormal(outward, shape, origin)
    turn(outward, outward, shape.rotation, 1)
    turn(outward, outward, rotation, 1)
  } else for (let axis = 0; axis < 3; axis++) outward[axis] = 0 - way[axis]
  const start = cast.beam.origin
  const point: Vec3 = [
    start[0] + way[0] * travelled - outward[0] * gap,
    start[1] + way[1] * travelled - outward[1] * gap,
    start[2] + way[2] * travelled - outward[2] * gap,
  ]
  const normal: Vec3 = [outward[0], outward[1], outward[2]]
  return { entity, bone, zone, material, distance, point, normal, time: cast.moment.time }
}

function keepNearest(cast: Cast, ray: Ray, hit: Hit): void {
  if (ray.nearest !== null && byApproach(cast, hit, ray.nearest) >= 0) return
  ray.nearest = hit
  ray.range = hit.distance
}

/** Walls stop only the centre of a travelling sphere. Whether its rim reached through one to make this hit. */
export const reachesThroughWall = (scene: Scene, cast: Cast, ray: Ray, hit: Hit): boolean =>
  cast.radius > 0 &&
  isWalledOff(scene, vec3.scaleAndAdd(blankVec3(), cast.beam.origin, ray.direction, hit.distance) as Vec3, hit.point)

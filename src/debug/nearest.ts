// Looks at every entity, since the one that a miss came nearest to is seldom among the broad phase's candidates.

import { quat, vec3 } from 'gl-matrix'
import {
  type Body,
  type BonePose,
  boneOf,
  type Cast,
  canMeet,
  frameAhead,
  type Moment,
  momentAt,
  type Scene,
} from '../api/reports.ts'
import { BOX_STRIDE } from '../geometry/box.ts'
import { offsetFromCore, type Shape } from '../geometry/shape.ts'
import { blankQuat, blankVec3, clamp, type Vec3 } from '../geometry/vector.ts'
import type { NearMiss } from './format/report.ts'
import { pointAlong, type Stretch } from './path.ts'

/** The nearest that one stretch can have come to one entity, going by its bounds. */
export interface Approach {
  slot: number
  stretch: Stretch
  moment: Moment
  leastGap: number
  /** False for what could only stop the bullet: a removed body, or cover that is on none of the weapon's layers. */
  isTarget: boolean
}

/** Every approach that may be a hit or the nearest miss, likeliest first. */
export function findApproaches(scene: Scene, cast: Cast, stretches: Stretch[], maxShift: number): Approach[] {
  const { history, hitbox } = scene
  const approaches: Approach[] = []
  const [center, half] = [blankVec3(), blankVec3()]
  // Some hitbox is known to be no further than this.
  let mostGap = Infinity
  for (const stretch of stretches) {
    const moment = momentAt(history, stretch.time)
    const { older } = moment
    for (let slot = 1; slot < history.slotCount; slot++) {
      if (!canMeet(scene, cast, older, slot)) continue
      const ahead = frameAhead(moment, slot).bounds
      for (let axis = 0, at = slot * BOX_STRIDE; axis < 3; axis++, at++) {
        const low = Math.min(older.bounds[at], ahead[at])
        half[axis] = (Math.max(older.bounds[at + 3], ahead[at + 3]) - low) / 2
        center[axis] = low + half[axis] - stretch.origin[axis]
      }
      const along = clamp(vec3.dot(center, stretch.direction), 0, stretch.length)
      const gap =
        Math.sqrt(vec3.squaredLength(vec3.scaleAndAdd(center, center, stretch.direction, -along))) - cast.radius
      const reach = Math.sqrt(vec3.squaredLength(half)) + maxShift
      const eid = history.slots.entity[slot]
      const isTarget = eid >= 0 && (hitbox.layers[eid] & cast.layers) !== 0
      if (isTarget) mostGap = Math.min(mostGap, Math.max(0, gap + reach))
      if (gap - reach <= mostGap) approaches.push({ slot, stretch, moment, leastGap: gap - reach, isTarget })
    }
  }
  return approaches.sort((a, b) => a.leastGap - b.leastGap)
}

/** The hitbox that a bullet of `radius` came nearest to. */
export function findNearest(
  approaches: Approach[],
  radius: number,
  bodyOf: (moment: Moment, slot: number) => Body | undefined,
): NearMiss | undefined {
  let nearest: NearMiss | undefined
  for (const { slot, stretch, moment, leastGap, isTarget } of approaches) {
    if (nearest && leastGap > nearest.gap) break
    const body = isTarget && bodyOf(moment, slot)
    if (!body) continue
    const { entity } = body
    for (const { shape, boneOffset, bone, zone } of body.rig.hitboxes) {
      const { from, point } = closestPoints(stretch, shape, boneOf(body, boneOffset))
      const gap = Math.max(0, vec3.distance(from, point) - radius)
      // With no check of the origin, a client can put it so far off that distances overflow.
      if (!Number.isFinite(gap)) continue
      if (nearest && (gap > nearest.gap || (gap === nearest.gap && entity >= nearest.entity))) continue
      nearest = { entity, bone, zone, pellet: stretch.pellet, gap, from, point, time: moment.time }
    }
  }
  return nearest
}

/** Enough to pin a place along a stretch to a double's precision. */
const HALVINGS = 52

function closestPoints(stretch: Stretch, shape: Shape, bone: Omit<BonePose, 'time'>): { from: Vec3; point: Vec3 } {
  const turn = quat.multiply(blankQuat(), bone.rotation, shape.rotation)
  const unturn = quat.conjugate(blankQuat(), turn)
  const [origin, direction, place, offset] = [blankVec3(), blankVec3(), blankVec3(), blankVec3()]
  vec3.add(place, vec3.transformQuat(place, shape.center, bone.rotation), bone.position)
  vec3.transformQuat(origin, vec3.subtract(origin, stretch.origin, place), unturn)
  vec3.transformQuat(direction, stretch.direction, unturn)

  // The distance to a convex core is convex along a line, so it is least where it stops falling.
  let low = 0
  let high = Math.min(stretch.length, vec3.length(origin) + vec3.length(shape.half))
  for (let step = 0; step < HALVINGS; step++) {
    const middle = (low + high) / 2
    offsetFromCore(offset, shape, vec3.scaleAndAdd(place, origin, direction, middle) as Vec3)
    if (vec3.dot(offset, direction) < 0) low = middle
    else high = middle
  }
  const toCore = vec3.length(offset)
  const from = pointAlong(stretch.origin, stretch.direction, high)
  vec3.transformQuat(offset, offset, turn)
  return { from, point: pointAlong(from, offset, toCore > shape.radius ? shape.radius / toCore - 1 : 0) }
}

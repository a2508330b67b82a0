// Where each body is, how large it can be, whether it keeps to the game's limits, and so where it could be soon.
import { blankVec3, copyVec3, type Vec3 } from '../geometry/vector.ts'
import type { CompiledRig } from '../rig/compile.ts'
import { placePoint } from '../rig/pose.ts'
import { AXES, createProbe, findCrossings, HALF, SOLID_STRIDE, type Solids } from '../walls/solids.ts'
import { createRegion, isUpright, type Region } from './shadow.ts'

/** The game's limits, in units a millisecond. Heights run along the coordinate `up`, whichever way that points. */
export interface Limits {
  up: number
  /** 1 if heights grow towards the sky, or else −1. */
  skyward: number
  speed: number
  /** How fast a height can shrink, and grow. */
  lowering: number
  raising: number
}

/** An upright cylinder round an entity's position. */
export interface Size {
  radius: number
  /** The radius that holds its head, or all of a rig that has none. */
  headRadius: number
  low: number
  high: number
}

/** A body, or a spectator's viewpoint. */
export interface Mover {
  readonly position: Vec3
  /** Holds its present pose. */
  readonly pose: Size
  /** Holds every pose that its rig has been seen in, so that a crouching player may stand, and a standing one turn. */
  size: Size
  /** How long it has had to move since it was last placed. */
  elapsedMs: number
  /** How much of its player's input the server has yet to apply, which can come all at once. */
  backlogMs: number
  /** How far it has lately got ahead of the limits, along the ground and in height. */
  excess: number
  excessHeight: number
  /** When the fog last could not be sure of it. */
  doubtedAt: number
  /** The heights that it cannot get past in the near future, from the middle of its pose. */
  lowest: number
  highest: number
  /** Everywhere that it could be drawn, if no time passed. */
  readonly region: Region
  /** The serial of its entity's first frame, or NaN while it is not fogged. */
  trackedAt: number
}

/** The size of a point. */
export const createSize = (): Size => ({ radius: 0, headRadius: 0, low: 0, high: 0 })

/** A mover that has been nowhere. */
export const createMover = (): Mover => ({
  position: [NaN, NaN, NaN],
  pose: createSize(),
  size: createSize(),
  elapsedMs: NaN,
  backlogMs: NaN,
  excess: NaN,
  excessHeight: NaN,
  doubtedAt: -Infinity,
  lowest: NaN,
  highest: NaN,
  region: createRegion(),
  trackedAt: NaN,
})

/** Moves it, and adds what the limits do not allow of the step to its excess. Slower steps take that off again. */
export function moveTo(mover: Mover, to: Vec3, limits: Limits): void {
  const { position, elapsedMs } = mover
  const { up } = limits
  const first = to[(up + 1) % 3] - position[(up + 1) % 3]
  const second = to[(up + 2) % 3] - position[(up + 2) % 3]
  const rise = to[up] - position[up]
  const run = Math.sqrt(first * first + second * second)
  mover.excess = Math.max(0, mover.excess + run - limits.speed * elapsedMs)
  const overRise = rise >= 0 ? rise - limits.raising * elapsedMs : -rise - limits.lowering * elapsedMs
  mover.excessHeight = Math.max(0, mover.excessHeight + overRise)
  copyVec3(position, to)
}

const corner = blankVec3()

/** Sets `mover.pose` from the bones at `at`. */
export function measurePose(
  { position, pose }: Mover,
  rig: CompiledRig,
  poses: Float32Array,
  at: number,
  up: number,
): void {
  const { hitboxes } = rig
  let radius = 0
  let headRadius = 0
  let low = Infinity
  let high = -Infinity
  for (let index = 0; index < hitboxes.length; index++) {
    const { shape, corners, boneOffset, zone } = hitboxes[index]
    for (let end = 0; end < corners.length; end++) {
      placePoint(corner, corners[end], poses, at + boneOffset)
      const first = corner[(up + 1) % 3] - position[(up + 1) % 3]
      const second = corner[(up + 2) % 3] - position[(up + 2) % 3]
      const reach = Math.sqrt(first * first + second * second) + shape.radius
      radius = Math.max(radius, reach)
      if (zone === 'head') headRadius = Math.max(headRadius, reach)
      low = Math.min(low, corner[up] - position[up] - shape.radius)
      high = Math.max(high, corner[up] - position[up] + shape.radius)
    }
  }
  pose.radius = radius
  pose.headRadius = headRadius || radius
  pose.low = low
  pose.high = high
}

/** Grows a size until it holds another. */
export function growSize(size: Size, other: Size): void {
  size.radius = Math.max(size.radius, other.radius)
  size.headRadius = Math.max(size.headRadius, other.headRadius)
  size.low = Math.min(size.low, other.low)
  size.high = Math.max(size.high, other.high)
}

/** Sets a region's centre to the middle of a mover's pose. */
export function centerOn({ center }: Region, { position, pose }: Mover, up: number): void {
  copyVec3(center, position)
  center[up] += (pose.low + pose.high) / 2
}

const plumb = createProbe()

/** A body stops this share of its height short of a floor, so that no line runs in the crack under a wall. */
const CLEARANCE = 1e-3

/**
 * Sets the mover's `lowest` and `highest` to the nearest floor and ceiling that reach past `region` on every side.
 * False if the region's centre is inside a solid, since then solids do not stop it.
 */
export function findHeadroom(mover: Mover, region: Region, solids: Solids, up: number): boolean {
  const { data } = solids
  const { center, radius } = region
  const halfHeight = (mover.pose.high - mover.pose.low) / 2
  copyVec3(plumb.origin, center)
  for (let axis = 0; axis < 3; axis++) plumb.direction[axis] = +(axis === up)
  plumb.from = region.low
  plumb.to = region.high
  plumb.seam = 0
  findCrossings(solids, plumb, false)
  mover.lowest = -Infinity
  mover.highest = Infinity
  for (let index = 0; index < plumb.count; index++) {
    const entry = plumb.entries[index]
    const exit = plumb.exits[index]
    if (entry < 0 && exit > 0) return false
    const at = plumb.solids[index] * SOLID_STRIDE
    let coveredSides = 0
    for (let side = 0; side < 3; side++) {
      if (isUpright(data, at, side, up)) continue
      let offset = 0
      for (let axis = 0; axis < 3; axis++)
        offset += (center[axis] - data[at + axis]) * data[at + AXES + 3 * side + axis]
      coveredSides += Math.abs(offset) + radius <= data[at + HALF + side] ? 1 : Infinity
    }
    // A slope is no floor, and nor is what the body already sticks out of on the far side.
    if (coveredSides !== 2) continue
    if (entry < -halfHeight) mover.lowest = Math.max(mover.lowest, exit + CLEARANCE * halfHeight)
    else if (exit > halfHeight) mover.highest = Math.min(mover.highest, entry - CLEARANCE * halfHeight)
  }
  return true
}

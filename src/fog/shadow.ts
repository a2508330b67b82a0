// Whether one solid blocks every line between two regions.
import { blankVec3, type Vec3 } from '../geometry/vector.ts'
import { AXES, HALF } from '../walls/solids.ts'

/** An upright cylinder that holds everywhere an eye or a body could be. */
export interface Region {
  /** A point on its axis that is inside the body now. */
  readonly center: Vec3
  radius: number
  /** Its two ends, from `center` along the coordinate that is up. `low` is the lesser. */
  low: number
  high: number
}

/** A region yet to be placed. */
export const createRegion = (): Region => ({ center: blankVec3(), radius: NaN, low: NaN, high: NaN })

// Each region in the solid's own frame: three numbers for each axis.
const MIDDLE = 0
const LEAST = 1
const MOST = 2
const SIDE_STRIDE = 3
const eye = new Float64Array(3 * SIDE_STRIDE)
const body = new Float64Array(3 * SIDE_STRIDE)

function project(out: Float64Array, data: Float64Array, at: number, region: Region, up: number): void {
  const { center, radius, low, high } = region
  const x = center[0] - data[at]
  const y = center[1] - data[at + 1]
  const z = center[2] - data[at + 2]
  for (let side = 0; side < 3 * SIDE_STRIDE; side += SIDE_STRIDE) {
    const axis = at + AXES + side
    const middle = x * data[axis] + y * data[axis + 1] + z * data[axis + 2]
    const rise = data[axis + up]
    const across = radius * Math.sqrt(Math.abs(1 - rise * rise))
    out[side + MIDDLE] = middle
    out[side + LEAST] = middle + rise * (rise > 0 ? low : high) - across
    out[side + MOST] = middle + rise * (rise > 0 ? high : low) + across
  }
}

/**
 * Two cuts through the solid, parallel to a pair of its faces and as far apart as they can be with the eye before both
 * and the body behind both. For each: its place, and the least and the most of its way that a line has gone there.
 */
const PLACE = 0
const SOONEST = 1
const LATEST = 2
const CUT_STRIDE = 3
const cuts = new Float64Array(2 * CUT_STRIDE)

/** Bits for the edges that every line stays within: the lower and the upper, at the first cut and at the second. */
const FIRST_CUT = 0b0011
const SECOND_CUT = 0b1100
const BOTH_CUTS = FIRST_CUT | SECOND_CUT

/** Whether the solid at `at` blocks every line from one region to the other. It errs only towards false. With `stopsEye`, the eye cannot pass through the solid. */
export function blocksAll(
  data: Float64Array,
  at: number,
  from: Region,
  to: Region,
  up: number,
  stopsEye: boolean,
): boolean {
  project(eye, data, at, from, up)
  project(body, data, at, to, up)
  for (let depth = 0; depth < 3; depth++) {
    const first = (depth + 1) % 3
    const second = (depth + 2) % 3
    const way = body[SIDE_STRIDE * depth + MIDDLE] > eye[SIDE_STRIDE * depth + MIDDLE] ? 1 : -1
    const half = data[at + HALF + depth]
    const eyeBack = way * eye[SIDE_STRIDE * depth + (way > 0 ? LEAST : MOST)]
    let eyeFront = way * eye[SIDE_STRIDE * depth + (way > 0 ? MOST : LEAST)]
    const bodyFront = way * body[SIDE_STRIDE * depth + (way > 0 ? LEAST : MOST)]
    const bodyBack = way * body[SIDE_STRIDE * depth + (way > 0 ? MOST : LEAST)]
    // An eye that can reach a face but none of its edges stops there.
    if (eyeFront > -half && way * eye[SIDE_STRIDE * depth + MIDDLE] < -half && stopsEye) {
      if (isEyeWithin(data, at, first) && isEyeWithin(data, at, second)) eyeFront = -half
    }
    cuts[PLACE] = Math.max(-half, eyeFront)
    cuts[CUT_STRIDE + PLACE] = Math.min(half, bodyFront)
    if (!(cuts[PLACE] < cuts[CUT_STRIDE + PLACE])) continue
    for (let cut = 0; cut < 2 * CUT_STRIDE; cut += CUT_STRIDE) {
      const place = cuts[cut + PLACE]
      cuts[cut + SOONEST] = (place - eyeFront) / (bodyBack - eyeFront)
      cuts[cut + LATEST] = (place - eyeBack) / (bodyFront - eyeBack)
      cuts[cut + PLACE] = way * place
    }
    let across = edgesCleared(data, at, first)
    let along = edgesCleared(data, at, second)
    if (isCaught(across, along)) return true
    if (isUpright(data, at, second, up)) across |= edgesClearedByDiscs(data, at, first, depth, from, to)
    else if (isUpright(data, at, first, up)) along |= edgesClearedByDiscs(data, at, second, depth, from, to)
    if (isCaught(across, along)) return true
  }
  return false
}

/** Whether one of a solid's axes points up or down. */
export const isUpright = (data: Float64Array, at: number, side: number, up: number): boolean =>
  Math.abs(data[at + AXES + 3 * side + up]) > 1 - 1e-12

const isEyeWithin = (data: Float64Array, at: number, side: number): boolean =>
  eye[SIDE_STRIDE * side + MOST] <= data[at + HALF + side] && eye[SIDE_STRIDE * side + LEAST] >= -data[at + HALF + side]

/** A line that is within one edge at one cut, and within the opposite edge at the other, is within both in between. */
const isCaughtBetween = (edges: number): boolean => ((edges | (edges >> 2)) & FIRST_CUT) === FIRST_CUT

const isCaught = (across: number, along: number): boolean =>
  (across & along & FIRST_CUT) === FIRST_CUT ||
  (across & along & SECOND_CUT) === SECOND_CUT ||
  (across === BOTH_CUTS && isCaughtBetween(along)) ||
  (along === BOTH_CUTS && isCaughtBetween(across))

/** The edges along one axis that every line stays within, taking each region as the box round it. */
function edgesCleared(data: Float64Array, at: number, side: number): number {
  const half = data[at + HALF + side]
  const least = eye[SIDE_STRIDE * side + LEAST]
  const most = eye[SIDE_STRIDE * side + MOST]
  const toLeast = body[SIDE_STRIDE * side + LEAST] - least
  const toMost = body[SIDE_STRIDE * side + MOST] - most
  let edges = 0
  for (let cut = 0; cut < 2; cut++) {
    const lowest = least + toLeast * cuts[CUT_STRIDE * cut + (toLeast < 0 ? LATEST : SOONEST)]
    const highest = most + toMost * cuts[CUT_STRIDE * cut + (toMost > 0 ? LATEST : SOONEST)]
    edges |= (+(lowest >= -half) | (+(highest <= half) << 1)) << (2 * cut)
  }
  return edges
}

/** The same for upright edges. From above the regions are discs, and every line runs between their two outer tangents. */
function edgesClearedByDiscs(
  data: Float64Array,
  at: number,
  side: number,
  depth: number,
  from: Region,
  to: Region,
): number {
  const half = data[at + HALF + side]
  const eyeDepth = eye[SIDE_STRIDE * depth + MIDDLE]
  const eyeSide = eye[SIDE_STRIDE * side + MIDDLE]
  const forward = body[SIDE_STRIDE * depth + MIDDLE] - eyeDepth
  const sideways = body[SIDE_STRIDE * side + MIDDLE] - eyeSide
  const squared = forward * forward + sideways * sideways
  const taper = from.radius - to.radius
  const tangent = Math.sqrt(squared - taper * taper) * Math.sign(forward)
  let edges = 0
  for (let edge = 0, way = -1; edge < 2; edge++, way += 2) {
    // The tangent's outward normal, at the length `squared`.
    const outDepth = taper * forward - way * tangent * sideways
    const outSide = taper * sideways + way * tangent * forward
    if (!(way * outSide > 0)) continue
    const spare = (way * half - eyeSide) * outSide - from.radius * squared
    for (let cut = 0; cut < 2; cut++)
      edges |= +(spare + (cuts[CUT_STRIDE * cut + PLACE] - eyeDepth) * outDepth >= 0) << (2 * cut + edge)
  }
  return edges
}

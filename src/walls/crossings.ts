// The faces and boxes that a ray crosses, in order. The tree is searched only as far as they are asked for.
import { blankVec3, type Vec3 } from '../geometry/vector.ts'
import { AXES, HALF, type Part, type Parts } from './parts.ts'
import { normalOf, Trace } from './trace.ts'

/** A place where the ray crosses a triangle, or enters a box. */
export interface Crossing {
  part: Part
  /** A triangle of the tree, or for a box the axis of the face that the ray enters by. */
  face: number
  /** Negative for a box that the ray starts in. */
  distance: number
  /** Where the ray comes out again. For the face of a solid it is NaN until the other side has been looked for. */
  exit: number
  /** 1 at the front face of a solid, −1 at a back face, and 0 for a box or a sheet. */
  side: number
  /** Whether it is the back of a triangle. */
  isBack: boolean
  isOnEdge: boolean
  /** What the list is sorted by. A front face comes a little early, so that solids which touch have no gap. */
  rank: number
}

/** The crossings of one ray. */
export interface Crossings {
  trace: Trace
  /** Faces of boxes that are this close together touch. */
  seam: number
  /** Those found so far, in order. Objects past `count` are spare. */
  found: Crossing[]
  count: number
}

/** A ray is followed through this many crossings, which bounds its cost. A wall of more has no exit. */
export const MAX_CROSSINGS = 256

/** Boxes touch if the gap between them is within this share of the coordinates: far more than their rounding. */
const SEAM = 1e-13

/** A list for a ray yet to be aimed. */
export const createCrossings = (): Crossings => ({ trace: new Trace(), seam: NaN, found: [], count: 0 })

/** Empties the list, for the ray that is now in its `trace`. */
export function startCrossings(crossings: Crossings, { scale }: Parts): void {
  const { trace } = crossings
  const { origin } = trace
  crossings.seam = SEAM * (scale + Math.abs(origin[0]) + Math.abs(origin[1]) + Math.abs(origin[2]))
  crossings.count = 0
  trace.start()
}

/** The crossing at `index`, or undefined if there is none up to the distance `limit`. */
export function crossingAt(crossings: Crossings, parts: Parts, index: number, limit: number): Crossing | undefined {
  if (index >= MAX_CROSSINGS) return undefined
  const { trace, found, seam } = crossings
  const { tree, list, owners } = parts
  for (;;) {
    trace.pause = (index < crossings.count ? Math.min(limit, Math.max(0, found[index].distance)) : limit) + seam
    const item = trace.nextItem(tree)
    if (item < 0) break
    if (parts.hasBoxes && list[owners[item]].box) crossBox(crossings, list[owners[item]])
    else if (trace.crosses(tree.corners, item)) addTriangle(crossings, parts, item)
  }
  return index < crossings.count && found[index].rank <= limit ? found[index] : undefined
}

const normal = blankVec3()

function addTriangle(crossings: Crossings, { tree, list, owners }: Parts, triangle: number): void {
  const { distance, isFront, isOnEdge, step } = crossings.trace
  const part = list[owners[triangle]]
  if (!(distance >= -part.margin)) return
  const side = part.thickness > 0 ? 0 : isFront ? 1 : -1
  if (isOnEdge && hasEdgeAt(crossings, distance, side, part)) return
  const crossing = spareOf(crossings, part)
  crossing.face = triangle
  crossing.distance = distance
  crossing.exit = NaN
  crossing.side = side
  crossing.isBack = !isFront
  crossing.isOnEdge = isOnEdge
  crossing.rank = side > 0 ? distance - part.margin : distance
  if (side === 0) {
    normalOf(normal, tree, triangle)
    crossing.exit =
      distance + part.thickness / Math.abs(normal[0] * step[0] + normal[1] * step[1] + normal[2] * step[2])
  }
  insertSpare(crossings)
}

/** A ray exactly through an edge or a corner crosses every triangle that meets there, which must count as one face. */
function hasEdgeAt({ found, count }: Crossings, distance: number, side: number, { material, margin }: Part): boolean {
  for (let index = 0; index < count; index++) {
    const other = found[index]
    const isTwin = other.isOnEdge && other.side === side && other.part.material === material
    if (isTwin && Math.abs(other.distance - distance) <= margin) return true
  }
  return false
}

/** A line whose slope to a box's face is less than this runs along it. */
const PARALLEL = 1e-14

function crossBox(crossings: Crossings, part: Part): void {
  const { trace, seam } = crossings
  const { origin, step } = trace
  const box = part.box as Float64Array
  const x = box[0] - origin[0]
  const y = box[1] - origin[1]
  const z = box[2] - origin[2]
  let entry = -Infinity
  let exit = Infinity
  let face = 0
  for (let side = 0, axis = AXES; side < 3; side++, axis += 3) {
    const half = box[HALF + side]
    const middle = x * box[axis] + y * box[axis + 1] + z * box[axis + 2]
    const rate = step[0] * box[axis] + step[1] * box[axis + 1] + step[2] * box[axis + 2]
    if (Math.abs(rate) > PARALLEL) {
      const near = middle / rate - half / Math.abs(rate)
      if (near > entry) {
        entry = near
        face = side
      }
      exit = Math.min(exit, middle / rate + half / Math.abs(rate))
    } else if (!(Math.abs(middle) <= half + seam)) return
  }
  if (!(entry <= exit + seam && exit > seam)) return
  const crossing = spareOf(crossings, part)
  crossing.face = face
  crossing.distance = crossing.rank = entry
  crossing.exit = exit
  crossing.side = 0
  crossing.isBack = false
  crossing.isOnEdge = false
  insertSpare(crossings)
}

function spareOf({ found, count }: Crossings, part: Part): Crossing {
  found[count] ??= { part, face: 0, distance: NaN, exit: NaN, side: 0, isBack: false, isOnEdge: false, rank: NaN }
  found[count].part = part
  return found[count]
}

/** Sorts the first spare into the list. A full list loses its furthest. */
function insertSpare(crossings: Crossings): void {
  const { found, count } = crossings
  const crossing = found[count]
  let place = count
  for (; place > 0 && found[place - 1].rank > crossing.rank; place--) found[place] = found[place - 1]
  found[place] = crossing
  if (count < MAX_CROSSINGS) crossings.count++
}

/** The unit normal of a crossing's face, on the side that the ray comes from. */
export function facingOf({ part: { box }, face }: Crossing, { tree }: Parts, { step }: Trace): Vec3 {
  const facing = blankVec3()
  if (box) for (let axis = 0; axis < 3; axis++) facing[axis] = box[AXES + 3 * face + axis]
  else normalOf(facing, tree, face)
  const way = facing[0] * step[0] + facing[1] * step[1] + facing[2] * step[2] > 0 ? -1 : 1
  // Adding 0 turns −0 into 0.
  for (let axis = 0; axis < 3; axis++) facing[axis] = way * facing[axis] + 0
  return facing
}

// Turns what a ray crosses into the first wall: where it starts, what it is made of, and where that material ends.
import type { Vec3, Vec3Like } from '../geometry/vector.ts'
import type { Wall } from '../query/scene.ts'
import {
  type Crossing,
  type Crossings,
  createCrossings,
  crossingAt,
  facingOf,
  MAX_CROSSINGS,
  startCrossings,
} from './crossings.ts'
import type { Parts } from './parts.ts'

/** A wall of the level. Its `thickness` is Infinity if the ray never comes out of it. */
export interface LevelWall extends Wall {
  /** The unit normal of the face that the ray meets, on the side that the ray comes from. */
  normal: Vec3
}

const ahead = /* @__PURE__ */ createCrossings()
const behind = /* @__PURE__ */ createCrossings()

/** The first wall within `range` along the unit vector `direction`. */
export function firstWall(parts: Parts, origin: Vec3Like, direction: Vec3Like, range: number): LevelWall | undefined {
  for (let axis = 0; axis < 3; axis++) {
    ahead.trace.origin[axis] = origin[axis]
    ahead.trace.step[axis] = direction[axis]
  }
  startCrossings(ahead, parts)
  const limit = range + ahead.seam
  let from = 0
  let first = crossingAt(ahead, parts, from, limit)
  while (first && isLeftBehind(first)) first = crossingAt(ahead, parts, ++from, limit)
  if (!first) return undefined
  const start = Math.max(0, first.distance)
  // A projectile's next stretch would leave behind a back face at the very end of this one, so it is met now.
  const distance = first.isBack ? Math.max(0, Math.min(start, range - ahead.seam)) : start
  if (!(distance < range)) return undefined

  const wall = followMaterial(parts, from, ownerAt(parts, from, start + first.part.margin) ?? first, start)
  wall.distance = distance
  // A bullet that goes on from inside a mesh would not know that it was there, so all that adjoins is listed now.
  if (!(successor && hasMetMesh(from))) return wall
  for (let end = start + wall.thickness; successor && end < range; ) {
    const next = followMaterial(parts, from, successor, end)
    wall.adjoining ??= []
    wall.adjoining.push(next)
    end += next.thickness
  }
  return wall
}

const hasMetMesh = (from: number): boolean => ahead.found.slice(from, reached).some(({ part }) => !part.box)

/** Left by `followMaterial`: the solid of another material that the ray is in where that wall ends. */
let successor: Crossing | undefined

/** The wall that begins at the distance `start` in the solid `first`, and lasts for as long as its material does. */
function followMaterial(parts: Parts, from: number, first: Crossing, start: number): LevelWall {
  const { material } = first.part
  const normal = facingOf(first, parts, ahead.trace)
  let end = start
  let owner: Crossing | undefined = first
  while (owner?.part.material === material) {
    if (owner.exit === Infinity || reached >= MAX_CROSSINGS) {
      end = Infinity
      break
    }
    // The owner can only change where it ends, or where something else begins.
    const next = crossingAt(ahead, parts, reached, owner.exit)
    end = Math.max(end, Math.min(owner.exit, next?.distance ?? Infinity))
    owner = ownerAt(parts, from, end + owner.part.margin)
  }
  successor = owner
  return { distance: start, thickness: end - start, material, normal }
}

/** A ray that starts on a triangle meets it only if it goes in by the front, as with the face of a box. */
const isLeftBehind = ({ part, distance, isBack }: Crossing): boolean =>
  !part.box && distance < (isBack ? ahead.seam : -ahead.seam)

/** Left by `ownerAt`: the index of the first crossing beyond its place. */
let reached = 0

/** What the ray is in just beyond `distance`, among the crossings from the index `from` on. */
function ownerAt(parts: Parts, from: number, distance: number): Crossing | undefined {
  const place = distance + ahead.seam
  let owner: Crossing | undefined
  for (reached = from; ; reached++) {
    const crossing = crossingAt(ahead, parts, reached, place)
    if (!crossing) return owner
    if (Number.isNaN(crossing.exit)) crossing.exit = exitOf(parts, crossing, reached)
    if (crossing.exit > place && (!owner || takesOver(crossing, owner))) owner = crossing
  }
}

/**
 * Whether a solid counts in place of an earlier one that it overlaps. Of two boxes, or of two solids that start
 * together, the thinner counts, so that a plate inside a crate is met. Otherwise the later one counts.
 */
function takesOver(later: Crossing, earlier: Crossing): boolean {
  const startTogether = later.distance - earlier.distance <= later.part.margin + earlier.part.margin
  if (!(startTogether || (later.part.box && earlier.part.box))) return true
  const lead = lengthOf(earlier) - lengthOf(later)
  return lead > 0 || (lead === 0 && later.part.index > earlier.part.index)
}

/** A lone face is the thinnest thing there is. */
const lengthOf = ({ distance, exit }: Crossing): number => (exit === Infinity ? 0 : exit - distance)

/** Where the ray comes out of the solid whose face it crosses at `index`. A face with no other side lets nothing out. */
function exitOf(parts: Parts, { part, distance, side }: Crossing, index: number): number {
  if (side > 0) return otherSide(ahead, parts, index + 1, part.material)
  // A back face is either the way out of a solid that the ray started in, or the back of a lone face.
  const { origin, step } = ahead.trace
  for (let axis = 0; axis < 3; axis++) {
    behind.trace.origin[axis] = origin[axis] + step[axis] * (distance - 2 * part.margin)
    behind.trace.step[axis] = -step[axis]
  }
  startCrossings(behind, parts)
  return otherSide(behind, parts, 0, part.material) < Infinity ? distance : Infinity
}

/**
 * Where a ray that is inside a solid of `material` comes out, or Infinity. Solids overlap, so it goes one deeper at
 * each front face and one shallower at each back face, until it is out. Counting the material's own faces gives the
 * best answer. Counting all faces serves for a wall that has another material on its far side.
 */
function otherSide(crossings: Crossings, parts: Parts, from: number, material: string): number {
  let ownDepth = 1
  let depth = 1
  let exit = Infinity
  for (let index = from; ; index++) {
    const crossing = crossingAt(crossings, parts, index, Infinity)
    if (!crossing || (crossing.side > 0 && exit < Infinity)) return exit
    const { side, distance } = crossing
    // This back face is accounted for, and needs no search of its own.
    if (side < 0) crossing.exit = distance
    depth += side
    if (crossing.part.material === material) ownDepth += side
    if (ownDepth === 0) return distance
    if (depth === 0) exit = Math.min(exit, distance)
  }
}

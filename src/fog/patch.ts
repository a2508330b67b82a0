// Whether a point sees any of a flat patch. A ray goes to the middle of the patch. If a triangle blocks it, the whole
// shadow of that triangle is cut out of the patch, and a ray goes to the middle of each piece that is left. So any gap is
// found, and triangles that are each too small to hide a player hide one together.
import type { Vec3 } from '../geometry/vector.ts'
import { anyHit, createSegment } from '../walls/trace.ts'
import { TRIANGLE_STRIDE, type TriangleTree } from '../walls/tree.ts'
import { type DoorShape, passesNear } from './doors.ts'
import { type Cloud, findSmoke, isInSmoke } from './smoke.ts'

/** All that blocks sight on this tick. */
export interface Obstacles {
  readonly level: TriangleTree
  readonly doors: DoorShape[]
  readonly smoke: Cloud[]
}

/** A point, and the patch that it looks at: the points `corner + u × (uEnd − corner) + v × (vEnd − corner)`. */
export interface Look {
  readonly apex: Vec3
  readonly corner: Vec3
  readonly uEnd: Vec3
  readonly vEnd: Vec3
  /** The patch's outline, as pairs of u and v. */
  readonly outline: Float64Array
}

/** The outline of a patch with four corners, and of one with three. */
export const PARALLELOGRAM = /* @__PURE__ */ Float64Array.of(0, 0, 1, 0, 1, 1, 0, 1)
export const TRIANGLE = /* @__PURE__ */ Float64Array.of(0, 0, 1, 0, 0, 1)

/** What the looks between one eye and one target share. */
export interface Search {
  /** A gap that is narrower than this, at the patch, is taken to be shut. */
  slit: number
  /** The level's triangles that blocked them lately, newest first, and then −1. These are tried before the whole level. */
  readonly blockers: Int32Array
}

const MOST_BLOCKERS = 15

/** The `blockers` of a new search. */
export const createBlockers = (): Int32Array => new Int32Array(MOST_BLOCKERS + 1).fill(-1)

/** A patch that takes more rays than this is behind a very fine mesh, and counts as hidden. */
const MOST_RAYS = 128

const ray = /* @__PURE__ */ createSegment()
const { origin, step } = ray
/** From the apex to the patch's corner, and the patch's two sides. */
const patch = /* @__PURE__ */ new Float64Array(9)
/** A shadow is where four functions `a + b × u + c × v` are all at least 0. These are their a, b and c. */
const shadow = /* @__PURE__ */ new Float64Array(12)
/** Half of a slit, in u and in v. Every shadow is widened by this. */
const slack = { u: NaN, v: NaN }

/** A cut adds at most one corner to a convex piece, and few pieces come near this many. */
const MOST_CORNERS = 16
const PIECE_STRIDE = 2 * MOST_CORNERS
/** A stack of the pieces that are not yet in shadow, and how many numbers each takes. */
const pieces = /* @__PURE__ */ new Float64Array((3 * MOST_RAYS + 2) * PIECE_STRIDE)
const lengths = /* @__PURE__ */ new Int32Array(3 * MOST_RAYS + 2)
let pieceCount = 0

/** Whether some ray of a look is clear. */
export function seesPatch(obstacles: Obstacles, look: Look, { slit, blockers }: Search): boolean {
  const { apex, corner, uEnd, vEnd, outline } = look
  if (isInSmoke(obstacles.smoke, apex)) return false
  for (let axis = 0; axis < 3; axis++) {
    origin[axis] = apex[axis]
    patch[axis] = corner[axis] - apex[axis]
    patch[3 + axis] = uEnd[axis] - corner[axis]
    patch[6 + axis] = vEnd[axis] - corner[axis]
  }
  slack.u = slit / (2 * Math.sqrt(patch[3] * patch[3] + patch[4] * patch[4] + patch[5] * patch[5]) || 1)
  slack.v = slit / (2 * Math.sqrt(patch[6] * patch[6] + patch[7] * patch[7] + patch[8] * patch[8]) || 1)
  for (let index = 0; index < outline.length; index++) pieces[index] = outline[index]
  lengths[0] = outline.length
  pieceCount = 1

  for (let rays = 0; pieceCount > 0 && rays < MOST_RAYS; rays++) {
    aimAtPiece()
    // Nothing blocks a ray from a position that is not a number, and that must not show its player everyone.
    if (!castLevelShadow(obstacles.level, blockers) && !castPropShadow(obstacles))
      return Number.isFinite(step[0] + step[1] + step[2])
    cutOutShadow()
  }
  return false
}

/** Aims the ray at the middle of the top piece. */
function aimAtPiece(): void {
  const start = (pieceCount - 1) * PIECE_STRIDE
  const length = lengths[pieceCount - 1]
  let u = 0
  let v = 0
  for (let at = start; at < start + length; at += 2) {
    u += pieces[at]
    v += pieces[at + 1]
  }
  u *= 2 / length
  v *= 2 / length
  step[0] = patch[0] + u * patch[3] + v * patch[6]
  step[1] = patch[1] + u * patch[4] + v * patch[7]
  step[2] = patch[2] + u * patch[5] + v * patch[8]
}

/** Casts the shadow of a triangle of the level that blocks the ray, and puts it first in `blockers`. False if there is none. */
function castLevelShadow(level: TriangleTree, blockers: Int32Array): boolean {
  let index = 0
  while (blockers[index] >= 0 && !castShadow(level.corners, blockers[index])) index++
  let triangle = blockers[index]
  if (triangle < 0) {
    triangle = anyHit(level, ray)
    if (triangle < 0) return false
    castShadow(level.corners, triangle, true)
  }
  for (index = Math.min(index, MOST_BLOCKERS - 1); index > 0; index--) blockers[index] = blockers[index - 1]
  blockers[0] = triangle
  return true
}

/** Casts the shadow of a door or of smoke that blocks the ray. False if there is none. */
function castPropShadow({ doors, smoke }: Obstacles): boolean {
  for (const door of doors) {
    const triangle = passesNear(door, ray) ? anyHit(door.tree, ray) : -1
    if (triangle < 0) continue
    castShadow(door.tree.corners, triangle, true)
    return true
  }
  const corners = findSmoke(smoke, ray)
  if (corners) castShadow(corners, 0, true)
  return corners !== undefined
}

/**
 * Works out a triangle's shadow if it blocks the ray, or `isHit` says so, and returns whether it did. The shadow lies behind the triangle's plane, and
 * inside the three planes through the apex and an edge. Unrolled by hand: this is much of the fog's cost.
 */
function castShadow(corners: TriangleTree['corners'], triangle: number, isHit = false): boolean {
  const at = triangle * TRIANGLE_STRIDE
  const ax = corners[at] - origin[0]
  const ay = corners[at + 1] - origin[1]
  const az = corners[at + 2] - origin[2]
  const bx = corners[at + 3] - origin[0]
  const by = corners[at + 4] - origin[1]
  const bz = corners[at + 5] - origin[2]
  const cx = corners[at + 6] - origin[0]
  const cy = corners[at + 7] - origin[1]
  const cz = corners[at + 8] - origin[2]
  // p, q and r are the normals of the planes through the edges that face a, b and c.
  const px = by * cz - bz * cy
  const py = bz * cx - bx * cz
  const pz = bx * cy - by * cx
  const volume = ax * px + ay * py + az * pz
  const inward = volume < 0 ? -1 : 1
  const stepX = inward * step[0]
  const stepY = inward * step[1]
  const stepZ = inward * step[2]
  const p = px * stepX + py * stepY + pz * stepZ
  if (p < 0 && !isHit) return false
  const qx = cy * az - cz * ay
  const qy = cz * ax - cx * az
  const qz = cx * ay - cy * ax
  const q = qx * stepX + qy * stepY + qz * stepZ
  if (q < 0 && !isHit) return false
  const rx = ay * bz - az * by
  const ry = az * bx - ax * bz
  const rz = ax * by - ay * bx
  const r = rx * stepX + ry * stepY + rz * stepZ
  if (!(isHit || (r >= 0 && p + q + r > inward * volume && volume !== 0))) return false

  for (let term = 0; term < 3; term++) {
    const x = inward * patch[3 * term]
    const y = inward * patch[3 * term + 1]
    const z = inward * patch[3 * term + 2]
    shadow[term] = px * x + py * y + pz * z
    shadow[3 + term] = qx * x + qy * y + qz * z
    shadow[6 + term] = rx * x + ry * y + rz * z
    shadow[9 + term] = shadow[term] + shadow[3 + term] + shadow[6 + term]
  }
  shadow[9] -= inward * volume
  return true
}

/** Replaces the top piece with the parts of it that are outside the shadow. */
function cutOutShadow(): void {
  for (let side = 0; side < 12; side += 3) {
    const b = shadow[side + 1]
    const c = shadow[side + 2]
    const a = shadow[side] + Math.abs(b) * slack.u + Math.abs(c) * slack.v
    // Most sides lie clear of the whole patch.
    if (2 * a + b + c >= Math.abs(b) + Math.abs(c)) continue
    shadow[side] = a
    const start = (pieceCount - 1) * PIECE_STRIDE
    const end = start + lengths[pieceCount - 1]
    let at = start
    while (at < end && a + b * pieces[at] + c * pieces[at + 1] >= 0) at += 2
    if (at < end) splitPiece(side)
  }
  pieceCount--
}

const whole = /* @__PURE__ */ new Float64Array(PIECE_STRIDE)

/** Splits the top piece along one side of the shadow. The part on the dark side ends up on top. */
function splitPiece(side: number): void {
  const light = pieceCount - 1
  const dark = pieceCount++
  const length = lengths[light]
  for (let at = 0; at < length; at++) whole[at] = pieces[light * PIECE_STRIDE + at]
  lengths[light] = lengths[dark] = 0
  let lastU = whole[length - 2]
  let lastV = whole[length - 1]
  let lastDepth = shadow[side] + shadow[side + 1] * lastU + shadow[side + 2] * lastV
  for (let at = 0; at < length; at += 2) {
    const u = whole[at]
    const v = whole[at + 1]
    const depth = shadow[side] + shadow[side + 1] * u + shadow[side + 2] * v
    if (depth >= 0 !== lastDepth >= 0) {
      const share = depth / (depth - lastDepth)
      addCorner(light, u + share * (lastU - u), v + share * (lastV - v))
      addCorner(dark, u + share * (lastU - u), v + share * (lastV - v))
    }
    addCorner(depth >= 0 ? dark : light, u, v)
    lastU = u
    lastV = v
    lastDepth = depth
  }
}

function addCorner(piece: number, u: number, v: number): void {
  if (lengths[piece] === PIECE_STRIDE) return
  const at = piece * PIECE_STRIDE + lengths[piece]
  pieces[at] = u
  pieces[at + 1] = v
  lengths[piece] += 2
}

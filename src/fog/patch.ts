// Whether any ray to a flat patch is clear. A ray goes to some point of the patch. If a triangle blocks it, the whole
// shadow of that triangle is cut out of the patch, and a ray goes to each piece that is left. So any gap is found, and
// triangles that are each too small to hide a player hide one together.
import type { Vec3 } from '../geometry/vector.ts'
import { anyHit, Trace } from '../walls/trace.ts'
import { TRIANGLE_STRIDE, type TriangleTree } from '../walls/tree.ts'
import { type DoorShape, passesNear } from './doors.ts'
import { createPieces, cutOff, openLargest, pickPoint, startPieces } from './pieces.ts'
import { type Cloud, findSmoke, isInSmoke } from './smoke.ts'

/** All that blocks sight on this tick. */
export interface Obstacles {
  readonly level: TriangleTree
  readonly doors: DoorShape[]
  readonly smoke: Cloud[]
}

/**
 * The rays from `apex + u × (apexEnd − apex)` to `corner + u × (uEnd − corner) + v × (vEnd − corner)`. A shadow has
 * straight sides in u and v for two kinds of look, and no other is allowed:
 * - from a point to a patch, where `apexEnd` is `apex`;
 * - from a line to a parallel line, where `uEnd` is `corner`.
 */
export interface Look {
  readonly apex: Vec3
  readonly apexEnd: Vec3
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
  /** Counts the times that every look was blocked. Each turn aims its rays at other points. */
  turn: number
  /** The level's triangles that blocked a look lately, newest first, and then −1. These are tried before the whole level. */
  readonly blockers: Int32Array
}

const MOST_BLOCKERS = 31

/** A search that has found nothing yet. */
export const createSearch = (): Search => ({ slit: NaN, turn: 0, blockers: new Int32Array(MOST_BLOCKERS + 1).fill(-1) })

/**
 * Bounds the cost of a very fine mesh. The largest pieces get their rays first, so only a small gap can be left over,
 * and a later turn may find that.
 */
const MOST_RAYS = 128

const ray = /* @__PURE__ */ new Trace()
const { origin, step } = ray
const aim = { u: NaN, v: NaN }
/** How the ray's origin changes with u, and how its step changes with u and with v. */
const slide = /* @__PURE__ */ new Float64Array(3)
const swerve = /* @__PURE__ */ new Float64Array(6)
/** A shadow is where five functions of u and v are all at least 0. Each has its value at `aim`, and then its two slopes. */
const shadow = /* @__PURE__ */ new Float64Array(15)
/** Half of a slit, in u and in v. Every shadow is widened by this. */
const slack = { u: NaN, v: NaN }
const pieces = /* @__PURE__ */ createPieces()

/** Whether some ray of a look is clear. */
export function seesPatch(obstacles: Obstacles, look: Look, { slit, turn, blockers }: Search): boolean {
  const { apex, apexEnd, corner, uEnd, vEnd, outline } = look
  for (let axis = 0; axis < 3; axis++) {
    slide[axis] = apexEnd[axis] - apex[axis]
    swerve[axis] = uEnd[axis] - corner[axis] - slide[axis]
    swerve[3 + axis] = vEnd[axis] - corner[axis]
  }
  slack.u = slit / (2 * Math.sqrt(swerve[0] * swerve[0] + swerve[1] * swerve[1] + swerve[2] * swerve[2]) || 1)
  slack.v = slit / (2 * Math.sqrt(swerve[3] * swerve[3] + swerve[4] * swerve[4] + swerve[5] * swerve[5]) || 1)
  startPieces(pieces, outline)

  for (let rays = 0; rays < MOST_RAYS; rays++) {
    pickPoint(aim, pieces, turn * MOST_RAYS + rays)
    for (let axis = 0; axis < 3; axis++) {
      origin[axis] = apex[axis] + aim.u * slide[axis]
      step[axis] = corner[axis] - apex[axis] + aim.u * swerve[axis] + aim.v * swerve[3 + axis]
    }
    // Nothing blocks a ray from a position that is not a number, and that must not show its player everyone.
    if (!castLevelShadow(obstacles.level, blockers) && !castPropShadow(obstacles))
      return Number.isFinite(step[0] + step[1] + step[2]) && !isInSmoke(obstacles.smoke, origin)
    cutOutShadow()
    if (!openLargest(pieces)) break
  }
  return false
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
 * Works out a triangle's shadow if it blocks the ray, or `isHit` says so, and returns whether it did. A ray is in the
 * shadow if it passes inside the three edges, starts before the triangle's plane and ends behind it. Unrolled by hand:
 * this is much of the fog's cost.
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
  const inward = 1 - 2 * +(volume < 0)
  const stepX = inward * step[0]
  const stepY = inward * step[1]
  const stepZ = inward * step[2]
  const p = px * stepX + py * stepY + pz * stepZ
  const qx = cy * az - cz * ay
  const qy = cz * ax - cx * az
  const qz = cx * ay - cy * ax
  const q = qx * stepX + qy * stepY + qz * stepZ
  const rx = ay * bz - az * by
  const ry = az * bx - ax * bz
  const rz = ax * by - ay * bx
  const r = rx * stepX + ry * stepY + rz * stepZ
  // One branch for all, since none of these could be predicted.
  const blocks = +(p >= 0) & +(q >= 0) & +(r >= 0) & +(p + q + r > inward * volume) & +(volume !== 0)
  if (!(blocks || isHit)) return false

  for (let term = 1; term < 3; term++) {
    const x = inward * swerve[3 * term - 3]
    const y = inward * swerve[3 * term - 2]
    const z = inward * swerve[3 * term - 1]
    shadow[term] = px * x + py * y + pz * z
    shadow[3 + term] = qx * x + qy * y + qz * z
    shadow[6 + term] = rx * x + ry * y + rz * z
    shadow[9 + term] = shadow[term] + shadow[3 + term] + shadow[6 + term]
  }
  shadow[0] = p
  shadow[3] = q
  shadow[6] = r
  shadow[9] = p + q + r - inward * volume
  shadow[12] = inward * volume

  // As the origin slides, the three planes swing round their edges, and it nears the triangle's plane or leaves it.
  const swingX = stepY * slide[2] - stepZ * slide[1]
  const swingY = stepZ * slide[0] - stepX * slide[2]
  const swingZ = stepX * slide[1] - stepY * slide[0]
  const a = ax * swingX + ay * swingY + az * swingZ
  const b = bx * swingX + by * swingY + bz * swingZ
  const c = cx * swingX + cy * swingY + cz * swingZ
  const nearing = inward * ((px + qx + rx) * slide[0] + (py + qy + ry) * slide[1] + (pz + qz + rz) * slide[2])
  shadow[1] += b - c
  shadow[4] += c - a
  shadow[7] += a - b
  shadow[10] += nearing
  shadow[13] = -nearing
  return true
}

/** Cuts off the parts of the open piece that are outside the shadow. */
function cutOutShadow(): void {
  for (let side = 0; side < shadow.length; side += 3) {
    const b = shadow[side + 1]
    const c = shadow[side + 2]
    const a = shadow[side] - b * aim.u - c * aim.v + Math.abs(b) * slack.u + Math.abs(c) * slack.v
    // Most sides lie clear of the whole patch.
    if (2 * a + b + c >= Math.abs(b) + Math.abs(c)) continue
    shadow[side] = a
    cutOff(pieces, shadow, side)
  }
}

import { mat3, quat, type ReadonlyVec3, vec3 } from 'gl-matrix'
import type { Shape } from '../geometry/shape.ts'
import { blankVec3 } from '../geometry/vector.ts'
import { type Pose, spread } from './poses.ts'
import { type Facet, type Surface, skinSurface } from './surface.ts'

/** A ball in the world. */
export interface Ball {
  center: ReadonlyVec3
  radius: number
}

/** A grid of parallel rays, one a pixel, through a posed body. */
export interface Grid {
  pose: Pose
  /** Where the first pixel's ray starts, in front of everything. */
  origin: vec3
  /** The step from a pixel to the next in its row, and to the next in its column. */
  across: vec3
  up: vec3
  direction: vec3
  width: number
  height: number
  /** The posed vertices of each surface. */
  vertices: Float64Array[]
  /** For each pixel, how many groups of facets its ray meets. */
  meets: Uint8Array
  /** For each group of facets, the pixels whose rays meet it. */
  pixels: number[][]
}

/** What to look at. */
export interface Subject {
  surfaces: Surface[]
  groups: Facet[][]
  /** The distance between neighbouring rays. */
  spacing: number
}

/** The rays of a grid are spaced more widely rather than exceed this many a side. */
const MAX_SIDE = 1024

/** A direction for each number, spread evenly over the sphere. */
export function directionOf(index: number): vec3 {
  const y = 2 * spread(index + 0.5, 0) - 1
  const angle = 2 * Math.PI * spread(index, 1)
  return [Math.sqrt(1 - y * y) * Math.cos(angle), y, Math.sqrt(1 - y * y) * Math.sin(angle)]
}

/** Finds which rays meet which triangles, by drawing them. The grid also covers `balls`. */
export function gridOf(subject: Subject, pose: Pose, direction: vec3, balls: Ball[] = []): Grid {
  const across = vec3.normalize([0, 0, 0], vec3.cross([0, 0, 0], direction, [0, 1, 0]))
  const axes = [across, vec3.cross([0, 0, 0], across, direction), direction]
  const vertices = subject.surfaces.map((surface) => skinSurface(surface, pose.matrices))
  const [xs, ys, zs] = axes.map((axis) => vertices.map((points) => project(points, axis)))
  const [[left, right], [bottom, top], [near, far]] = [xs, ys, zs].map((along, axis) =>
    rangeOf(along, axes[axis], balls),
  )
  const spacing = Math.max(subject.spacing, (right - left) / MAX_SIDE, (top - bottom) / MAX_SIDE)
  const origin: vec3 = [0, 0, 0]
  // The grid starts off the model's edge, so that rays do not run exactly along flat faces.
  const starts = [left - 0.618 * spacing, bottom - 0.618 * spacing, 2 * near - far - spacing]
  for (const [axis, start] of starts.entries()) vec3.scaleAndAdd(origin, origin, axes[axis], start)
  for (const [axis, along] of [xs, ys].entries())
    for (const values of along)
      for (let at = 0; at < values.length; at++) values[at] = (values[at] - starts[axis]) / spacing

  const width = Math.ceil((right - left) / spacing) + 2
  const height = Math.ceil((top - bottom) / spacing) + 2
  const meets = new Uint8Array(width * height)
  const pixels = subject.groups.map((facets) => {
    const drawn = new Set<number>()
    for (const { surface, corners } of facets) drawTriangle(xs[surface], ys[surface], corners, width, drawn)
    for (const pixel of drawn) meets[pixel]++
    return [...drawn]
  })
  const [stepAcross, up] = axes.map((axis) => vec3.scale([0, 0, 0], axis, spacing))
  return { pose, origin, across: stepAcross, up, direction, width, height, vertices, meets, pixels }
}

function project(points: Float64Array, [x, y, z]: vec3): Float64Array {
  const along = new Float64Array(points.length / 3)
  for (let at = 0; at < along.length; at++)
    along[at] = x * points[3 * at] + y * points[3 * at + 1] + z * points[3 * at + 2]
  return along
}

function rangeOf(along: Float64Array[], axis: vec3, balls: Ball[]): [number, number] {
  let low = Math.min(...balls.map(({ center, radius }) => vec3.dot(center, axis) - radius))
  let high = Math.max(...balls.map(({ center, radius }) => vec3.dot(center, axis) + radius))
  for (const values of along)
    for (let at = 0; at < values.length; at++) {
      if (values[at] < low) low = values[at]
      if (values[at] > high) high = values[at]
    }
  return [low, high]
}

function drawTriangle(xs: Float64Array, ys: Float64Array, corners: number[], width: number, drawn: Set<number>): void {
  const ax = xs[corners[0]]
  const ay = ys[corners[0]]
  const bx = xs[corners[1]]
  const by = ys[corners[1]]
  const cx = xs[corners[2]]
  const cy = ys[corners[2]]
  const right = Math.max(ax, bx, cx)
  const top = Math.max(ay, by, cy)
  for (let y = Math.ceil(Math.min(ay, by, cy)); y <= top; y++)
    for (let x = Math.ceil(Math.min(ax, bx, cx)); x <= right; x++) {
      // A point is inside if it lies on the same side of all three edges, whichever way the triangle winds.
      const a = (bx - x) * (cy - y) - (by - y) * (cx - x)
      const b = (cx - x) * (ay - y) - (cy - y) * (ax - x)
      const c = (ax - x) * (by - y) - (ay - y) * (bx - x)
      if (a + b + c !== 0 && ((a >= 0 && b >= 0 && c >= 0) || (a <= 0 && b <= 0 && c <= 0))) drawn.add(y * width + x)
    }
}

/** Numbers in a ray: its origin, then its direction. */
export const RAY_STRIDE = 6

/** The pixels in the square round a ball, and their rays in the frame of a bone. */
export function raysNear(grid: Grid, bone: number, { center, radius }: Ball): { pixels: number[]; rays: Float64Array } {
  const { position, rotation } = grid.pose.frames[bone]
  const inverse = quat.conjugate([0, 0, 0, 1], rotation)
  const [origin, across, up, direction] = [
    vec3.subtract([0, 0, 0], grid.origin, position),
    grid.across,
    grid.up,
    grid.direction,
  ].map((vector) => vec3.transformQuat([0, 0, 0], vector, inverse))
  const offset = vec3.subtract([0, 0, 0], center, grid.origin)
  const spacing = vec3.length(grid.up)
  const span = (step: vec3, count: number): number[] => {
    const middle = vec3.dot(offset, step) / spacing ** 2
    return [Math.max(0, Math.ceil(middle - radius / spacing)), Math.min(count - 1, middle + radius / spacing)]
  }
  const [left, right] = span(grid.across, grid.width)
  const [bottom, top] = span(grid.up, grid.height)
  const pixels: number[] = []
  for (let y = bottom; y <= top; y++) for (let x = left; x <= right; x++) pixels.push(y * grid.width + x)
  const rays = new Float64Array(pixels.length * RAY_STRIDE)
  for (let index = 0; index < pixels.length; index++) {
    const x = pixels[index] % grid.width
    const y = (pixels[index] - x) / grid.width
    for (let axis = 0; axis < 3; axis++) {
      rays[index * RAY_STRIDE + axis] = origin[axis] + x * across[axis] + y * up[axis]
      rays[index * RAY_STRIDE + 3 + axis] = direction[axis]
    }
  }
  return { pixels, rays }
}

/** Sets `hits[ray]` to 1 if that ray, given in the shape's bone's frame, meets the shape, and otherwise to 0. */
export function traceRays(
  shape: Shape,
  rays: Float64Array,
  hits = new Uint8Array(rays.length / RAY_STRIDE),
): Uint8Array {
  // Most of a fit is spent here. It asks only whether a line meets the shape, not where, and is unrolled by hand.
  if (shape.radius > 0) traceCapsule(shape, rays, hits)
  else traceBox(shape, rays, hits)
  return hits
}

const shapeAxes = new Float64Array(9)

/** Seen along a line, a capsule's core is a segment, and the line is a point that must lie within the radius of it. */
function traceCapsule({ center, rotation, half, radius }: Shape, rays: Float64Array, hits: Uint8Array): void {
  mat3.fromQuat(shapeAxes, rotation)
  const ax = shapeAxes[3]
  const ay = shapeAxes[4]
  const az = shapeAxes[5]
  const reach = half[1]
  for (let ray = 0, at = 0; at < rays.length; ray++, at += RAY_STRIDE) {
    const x = rays[at] - center[0]
    const y = rays[at + 1] - center[1]
    const z = rays[at + 2] - center[2]
    const depth = x * rays[at + 3] + y * rays[at + 4] + z * rays[at + 5]
    const slant = ax * rays[at + 3] + ay * rays[at + 4] + az * rays[at + 5]
    const along = ax * x + ay * y + az * z - slant * depth
    const seenLength2 = 1 - slant * slant + 1e-12
    const nearest = Math.abs(along) < reach * seenLength2 ? Math.abs(along) / seenLength2 : reach
    const gap2 = x * x + y * y + z * z - depth * depth - nearest * (2 * Math.abs(along) - nearest * seenLength2)
    hits[ray] = +(gap2 <= radius * radius)
  }
}

/** A line misses a box only if they lie apart along the cross product of the line and one of the box's axes. */
function traceBox({ center, rotation, half }: Shape, rays: Float64Array, hits: Uint8Array): void {
  const m = mat3.fromQuat(shapeAxes, rotation)
  for (let ray = 0, at = 0; at < rays.length; ray++, at += RAY_STRIDE) {
    const x = rays[at] - center[0]
    const y = rays[at + 1] - center[1]
    const z = rays[at + 2] - center[2]
    const dx = rays[at + 3]
    const dy = rays[at + 4]
    const dz = rays[at + 5]
    const crossX = y * dz - z * dy
    const crossY = z * dx - x * dz
    const crossZ = x * dy - y * dx
    const speedX = Math.abs(m[0] * dx + m[1] * dy + m[2] * dz)
    const speedY = Math.abs(m[3] * dx + m[4] * dy + m[5] * dz)
    const speedZ = Math.abs(m[6] * dx + m[7] * dy + m[8] * dz)
    hits[ray] =
      +(Math.abs(m[0] * crossX + m[1] * crossY + m[2] * crossZ) <= half[1] * speedZ + half[2] * speedY) &
      +(Math.abs(m[3] * crossX + m[4] * crossY + m[5] * crossZ) <= half[0] * speedZ + half[2] * speedX) &
      +(Math.abs(m[6] * crossX + m[7] * crossY + m[8] * crossZ) <= half[0] * speedY + half[1] * speedX)
  }
}

/** A ball in the world that holds a shape on a posed bone. */
export function ballRound(shape: Shape, pose: Pose, bone: number): Ball {
  const { position, rotation } = pose.frames[bone]
  const center = vec3.transformQuat(blankVec3(), shape.center, rotation)
  return { center: vec3.add(center, center, position), radius: vec3.length(shape.half) + shape.radius }
}

/** The pixels whose rays meet a shape on a bone. */
export function pixelsOf(shape: Shape, bone: number, grid: Grid): number[] {
  const { pixels, rays } = raysNear(grid, bone, ballRound(shape, grid.pose, bone))
  const hits = traceRays(shape, rays)
  return pixels.filter((_, ray) => hits[ray])
}

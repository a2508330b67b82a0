import { type mat3, quat, vec3 } from 'gl-matrix'
import { boxShape, capsuleShape, gapToShape, type Shape } from '../geometry/shape.ts'
import { blankQuat, blankVec3, type Quat, type Vec3 } from '../geometry/vector.ts'
import { fullWorth, grown, raysPast, refine, type ValuedRays, worthOf } from './refine.ts'
import { boundsRound } from './surface.ts'

/** What shapes are fitted to, in a bone's frame. */
export interface SkinSample {
  /** Points on the skin, from every pose. */
  points: Vec3[]
  valued: ValuedRays
}

/** The mean of some points. */
export function meanOf(points: Vec3[]): Vec3 {
  const mean: Vec3 = [0, 0, 0]
  for (const point of points) vec3.scaleAndAdd(mean, mean, point, 1 / points.length)
  return mean
}

/** Three axes at right angles, from that along which the points spread most to that along which they spread least. */
function principalAxes(points: Vec3[]): Vec3[] {
  const mean = meanOf(points)
  const covariance = new Float64Array(9)
  for (const point of points)
    for (let at = 0; at < 9; at++) {
      const [row, column] = [at % 3, Math.floor(at / 3)]
      covariance[at] += (point[row] - mean[row]) * (point[column] - mean[column])
    }
  // Power iteration on two axes at once. Adding to the diagonal keeps points on a plane or a line from stalling it.
  const floor = 1e-3 * (covariance[0] + covariance[4] + covariance[8]) || 1
  for (const at of [0, 4, 8]) covariance[at] += floor
  const axes: Vec3[] = [[0.3, 0.9, 0.2], [0.9, -0.2, 0.4], blankVec3()]
  const [first, second, third] = axes
  for (let round = 0; round < 64; round++) {
    vec3.normalize(first, vec3.transformMat3(first, first, covariance))
    vec3.normalize(third, vec3.cross(third, first, vec3.transformMat3(second, second, covariance)))
    vec3.cross(second, third, first)
  }
  return axes
}

/** The least box with this rotation that holds the points. */
function boxAlong(points: Vec3[], rotation: Quat): Shape {
  const inverse = quat.conjugate(blankQuat(), rotation)
  const { low, high } = boundsRound(points.map((point) => vec3.transformQuat(blankVec3(), point, inverse)))
  // Even a flat mesh needs some thickness.
  const least = vec3.distance(low, high) / 200
  const half = [0, 1, 2].map((axis) => Math.max(least, (high[axis] - low[axis]) / 2)) as Vec3
  const middle = vec3.lerp(blankVec3(), low, high, 0.5)
  return boxShape(vec3.transformQuat(middle, middle, rotation) as Vec3, half, rotation)
}

/** A box that holds the points, turned with them unless it is nearly as small when square to the bone. */
function enclosingBox(points: Vec3[]): Shape {
  const turned = boxAlong(points, quat.fromMat3(blankQuat(), principalAxes(points).flat() as mat3) as Quat)
  const square = boxAlong(points, [0, 0, 0, 1])
  const volumeOf = ({ half: [x, y, z] }: Shape): number => x * y * z
  return volumeOf(square) < 1.1 * volumeOf(turned) ? square : turned
}

/** A capsule along the points. Its radius holds the share `held` of them, and its tips reach the furthest. */
export function enclosingCapsule(points: Vec3[], held: number): Shape {
  const mean = meanOf(points)
  const [axis] = principalAxes(points)
  const offsets = points.map((point) => vec3.subtract(blankVec3(), point, mean))
  const along = Float64Array.from(offsets, (offset) => vec3.dot(offset, axis)).sort()
  const out = Float64Array.from(offsets, (offset) => vec3.length(vec3.cross(offset, offset, axis))).sort()
  const [low, high] = [along[0], along[along.length - 1]]
  const radius = Math.max(out[Math.floor(held * (out.length - 1))], (high - low) / 200)
  const inset = Math.min(0.8 * radius, (high - low) / 2)
  const [from, to] = [low + inset, high - inset].map((end) => vec3.scaleAndAdd(blankVec3(), mean, axis, end) as Vec3)
  return capsuleShape(from, to, radius)
}

/** The worth by which shapes fall short of catching exactly the rays that they should. */
export function shortfallOf(shapes: Shape[], valued: ValuedRays): number {
  const worths = shapes.map((shape, index) => worthOf(shape, raysPast(valued, shapes.slice(0, index))))
  return worths.reduce((rest, worth) => rest - worth, fullWorth(valued))
}

/** A box has corners that stick out, so it wins only if its shortfall is below this share of a capsule's. */
const BOX_HANDICAP = 0.95

/** The best capsule and the best box for a sample. */
export function capsuleAndBox({ points, valued }: SkinSample): Shape[] {
  const outer = enclosingBox(points)
  const starts = [enclosingCapsule(points, 0.7), grown(outer, -0.15 * Math.min(...outer.half))]
  return starts.map((start) => refine(start, valued))
}

/** The choice of shapes that falls least short. */
export function bestOf(choices: Shape[][], valued: ValuedRays): Shape[] {
  const shortfalls = choices.map((choice) => shortfallOf(choice, valued))
  return choices[shortfalls.indexOf(Math.min(...shortfalls))]
}

/** The best single shape for a sample. */
export function bestShape({ points, valued }: SkinSample): Shape {
  const [capsule, box] = capsuleAndBox({ points, valued })
  return shortfallOf([box], valued) < BOX_HANDICAP * shortfallOf([capsule], valued) ? box : capsule
}

/** Refines each shape in turn, on the rays that the others let pass. */
export function refineAll(start: Shape[], valued: ValuedRays): Shape[] {
  const shapes = [...start]
  for (const [index, shape] of start.entries())
    shapes[index] = refine(shape, raysPast(valued, shapes.toSpliced(index, 1)))
  return shapes
}

/** Fewer points than this give no shape to start from. */
const LEAST_POINTS = 8

/** The best way to use one more shape: to cut the skin of one in two, or to cover the skin that sticks out most. */
export function withOneMore(shapes: Shape[], { points, valued }: SkinSample): Shape[] {
  const gaps = points.map((point) => shapes.map((shape) => gapTo(shape, point)))
  const nearest = gaps.map((each) => each.indexOf(Math.min(...each)))
  const skins = shapes.map((_, index) => points.filter((_, at) => nearest[at] === index))
  const largest = skins.indexOf(skins.reduce((a, b) => (b.length > a.length ? b : a)))
  const others = shapes.toSpliced(largest, 1)
  const choices = principalAxes(skins[largest])
    .slice(0, 2)
    .map((axis) => [...others, ...halves({ points: skins[largest], valued: raysPast(valued, others) }, axis)])

  const outside = points.filter((_, at) => gaps[at][nearest[at]] > 0)
  const missed = raysPast(valued, shapes)
  if (outside.length >= LEAST_POINTS)
    choices.push([...shapes, bestShape({ points: bestCluster(outside, missed), valued: missed })])

  return bestOf(
    choices.map((choice) => refineAll(choice, valued)),
    valued,
  )
}

function gapTo(shape: Shape, point: Vec3): number {
  const local = vec3.subtract(blankVec3(), point, shape.center)
  return gapToShape(shape, vec3.transformQuat(local, local, quat.conjugate(blankQuat(), shape.rotation)) as Vec3)
}

function halves({ points, valued }: SkinSample, axis: Vec3): Shape[] {
  const sorted = points.toSorted((a, b) => vec3.dot(a, axis) - vec3.dot(b, axis))
  const [near, far] = [sorted.slice(0, sorted.length >> 1), sorted.slice(sorted.length >> 1)]
  const first = bestShape({ points: near, valued: raysPast(valued, [enclosingCapsule(far, 0.7)]) })
  return [first, bestShape({ points: far, valued: raysPast(valued, [first]) })]
}

const CLUSTERS_TRIED = 16

/** Of a few clusters of neighbouring points, the one whose capsule is worth most. */
function bestCluster(points: Vec3[], valued: ValuedRays): Vec3[] {
  const clusters = Array.from({ length: CLUSTERS_TRIED }, (_, index) => {
    const seed = points[Math.floor((index * points.length) / CLUSTERS_TRIED)]
    const size = Math.max(LEAST_POINTS, points.length / (index % 2 ? 3 : 10))
    return points.toSorted((a, b) => vec3.sqrDist(a, seed) - vec3.sqrDist(b, seed)).slice(0, size)
  })
  const worths = clusters.map((cluster) => worthOf(enclosingCapsule(cluster, 0.7), valued))
  return clusters[worths.indexOf(Math.max(...worths))]
}

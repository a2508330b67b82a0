import { quat, vec3 } from 'gl-matrix'
import type { Shape } from '../geometry/shape.ts'
import { blankVec3, type Quat, type Vec3 } from '../geometry/vector.ts'
import { RAY_STRIDE, traceRays } from './rays.ts'

/** Rays in a bone's frame, each with what it is worth to catch it: a loss if it should pass. */
export interface ValuedRays {
  rays: Float64Array
  values: Float64Array
}

/** The rays that pass a test. */
export function raysWhere({ rays, values }: ValuedRays, test: (ray: number) => boolean): ValuedRays {
  const kept: number[] = []
  for (let ray = 0; ray < values.length; ray++) if (test(ray)) kept.push(ray)
  const valued = { rays: new Float64Array(kept.length * RAY_STRIDE), values: new Float64Array(kept.length) }
  for (let index = 0; index < kept.length; index++) {
    valued.values[index] = values[kept[index]]
    for (let part = 0; part < RAY_STRIDE; part++)
      valued.rays[index * RAY_STRIDE + part] = rays[kept[index] * RAY_STRIDE + part]
  }
  return valued
}

/** The rays that none of these shapes catches. */
export function raysPast(valued: ValuedRays, shapes: Shape[]): ValuedRays {
  const hits = shapes.map((shape) => traceRays(shape, valued.rays))
  return raysWhere(valued, (ray) => !hits.some((hit) => hit[ray]))
}

/** Several sets of rays as one. */
export function joinRays(sets: ValuedRays[]): ValuedRays {
  const count = sets.reduce((sum, { values }) => sum + values.length, 0)
  const joined = { rays: new Float64Array(count * RAY_STRIDE), values: new Float64Array(count) }
  let at = 0
  for (const { rays, values } of sets) {
    joined.rays.set(rays, at * RAY_STRIDE)
    joined.values.set(values, at)
    at += values.length
  }
  return joined
}

/** The worth of a perfect shape. */
export const fullWorth = ({ values }: ValuedRays): number => values.reduce((sum, value) => sum + Math.max(0, value), 0)

/** The worth of the rays that a shape catches. */
export function worthOf(shape: Shape, { rays, values }: ValuedRays, hits = new Uint8Array(values.length)): number {
  traceRays(shape, rays, hits)
  let worth = 0
  for (let ray = 0; ray < values.length; ray++) worth += hits[ray] * values[ray]
  return worth
}

const copyOf = ({ center, rotation, half, radius }: Shape): Shape => ({
  center: [...center],
  rotation: [...rotation],
  half: [...half],
  radius,
})

/** A shape grown all round by `margin`, or shrunk. */
export function grown(shape: Shape, margin: number): Shape {
  const grow = (size: number): number => Math.max(size + margin, size / 100)
  if (shape.radius > 0) return { ...copyOf(shape), radius: grow(shape.radius) }
  return { ...copyOf(shape), half: shape.half.map(grow) as Vec3 }
}

/** Changes a shape in one way, by about the distance `step`, which may be negative. */
type Move = (shape: Shape, step: number) => void

const offset = blankVec3()

function slide(shape: Shape, axis: number, distance: number): void {
  offset.fill(0)[axis] = distance
  vec3.add(shape.center, shape.center, vec3.transformQuat(offset, offset, shape.rotation))
}

const moveEnd =
  (axis: number, side: number): Move =>
  (shape, step) => {
    const change = Math.max(step / 2, -shape.half[axis] * (shape.radius > 0 ? 1 : 0.5))
    shape.half[axis] += change
    slide(shape, axis, side * change)
  }

const turn =
  (rotate: (out: Quat, from: Quat, radians: number) => unknown): Move =>
  (shape, step) =>
    rotate(shape.rotation, shape.rotation, step / (vec3.length(shape.half) + shape.radius))

/** Tilts a capsule about one of its ends. */
const swingEnd =
  (rotate: (out: Quat, from: Quat, radians: number) => unknown, side: number): Move =>
  (shape, step) => {
    slide(shape, 1, side * shape.half[1])
    turn(rotate)(shape, step / 2)
    slide(shape, 1, -side * shape.half[1])
  }

const TILTS = [turn(quat.rotateX), turn(quat.rotateZ)]
const BOX_MOVES = [...[0, 1, 2].flatMap((axis) => [moveEnd(axis, 1), moveEnd(axis, -1)]), ...TILTS, turn(quat.rotateY)]
const CAPSULE_MOVES: Move[] = [
  (shape, step) => {
    // The tips stay where they are.
    const change = Math.max(step / 2, -shape.radius / 2)
    shape.radius += change
    shape.half[1] = Math.max(0, shape.half[1] - change)
  },
  (shape, step) => {
    shape.radius += Math.max(step / 2, -shape.radius / 2)
  },
  ...[quat.rotateX, quat.rotateZ].flatMap((rotate) => [swingEnd(rotate, 1), swingEnd(rotate, -1)]),
  moveEnd(1, 1),
  moveEnd(1, -1),
  ...[0, 1, 2].map(
    (axis): Move =>
      (shape, step) =>
        slide(shape, axis, step / 2),
  ),
  ...TILTS,
]

/** Steps, as shares of a shape's thickness. */
const STEPS = [0.3, 0.15, 0.08, 0.04, 0.02]
const MAX_ROUNDS = 4

/** Nudges a shape's size, place and turn for as long as that raises its worth. */
export function refine(start: Shape, valued: ValuedRays): Shape {
  let shape = start
  for (const share of STEPS) {
    for (let round = 0; round < MAX_ROUNDS; round++) {
      const step = share * (shape.radius || shape.half.toSorted((a, b) => a - b)[1])
      const next = improve(shape, valued, step)
      if (next === shape) break
      shape = next
    }
  }
  return shape
}

/** Tries each move once. Only rays near the surface can change sides, so the rest are set aside. */
function improve(start: Shape, valued: ValuedRays, step: number): Shape {
  const [outer, inner] = [1.5, -1.5].map((steps) => traceRays(grown(start, steps * step), valued.rays))
  const close = raysWhere(valued, (ray) => outer[ray] > inner[ray])
  const hits = new Uint8Array(close.values.length)
  let shape = start
  let best = worthOf(shape, close, hits)
  for (const move of shape.radius > 0 ? CAPSULE_MOVES : BOX_MOVES) {
    for (const sign of [1, -1]) {
      const moved = copyOf(shape)
      move(moved, sign * step)
      const worth = worthOf(moved, close, hits)
      if (worth <= best) continue
      best = worth
      shape = moved
      break
    }
  }
  return shape
}

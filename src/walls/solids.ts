import { mat3, quat } from 'gl-matrix'
import { BOX_STRIDE } from '../geometry/box.ts'
import { type BoxTree, buildTree, createTree, FAN_OUT } from '../geometry/tree.ts'
import { blankVec3, type Quat, type Vec3 } from '../geometry/vector.ts'

/** A solid is a box at any rotation. In an array it is its centre, its half sizes, and then its three unit axes. */
export const SOLID_STRIDE = 15
export const HALF = 3
export const AXES = 6

/** Fixed solids, and a tree to find them by. */
export interface Solids {
  data: Float64Array
  tree: BoxTree
  /** No coordinate of any solid is larger. */
  scale: number
}

/** A box, turned about its centre. */
export interface TurnedBox {
  readonly center: Readonly<Vec3>
  readonly halfExtents: Readonly<Vec3>
  readonly rotation: Readonly<Quat>
}

/** Widens bounds by this share of their size and place, which outweighs storing them as float32. */
const ROUNDING = 2e-7

/** The numbers of a box as a solid. */
export const solidOf = ({ center, halfExtents, rotation }: TurnedBox): number[] => [
  ...center,
  ...halfExtents,
  ...mat3.fromQuat([], quat.normalize([], rotation)),
]

/** Indexes solids, which keep their order. */
export function createSolids(list: readonly ArrayLike<number>[]): Solids {
  const data = new Float64Array(list.length * SOLID_STRIDE)
  const bounds = new Float32Array(list.length * BOX_STRIDE)
  let scale = 0
  for (const [index, solid] of list.entries()) {
    data.set(solid, index * SOLID_STRIDE)
    for (let axis = 0; axis < 3; axis++) {
      let reach = 0
      for (let side = 0; side < 3; side++) reach += solid[HALF + side] * Math.abs(solid[AXES + 3 * side + axis])
      const furthest = Math.abs(solid[axis]) + reach
      bounds[index * BOX_STRIDE + axis] = solid[axis] - reach - furthest * ROUNDING
      bounds[index * BOX_STRIDE + axis + 3] = solid[axis] + reach + furthest * ROUNDING
      scale = Math.max(scale, furthest)
    }
  }
  const tree = createTree()
  buildTree(tree, bounds, Int32Array.from(list.keys()), list.length)
  return { data, tree, scale }
}

/** A stretch of a line, and the solids that it crosses. Distances are in lengths of `direction`. */
export interface Probe {
  origin: Vec3
  direction: Vec3
  from: number
  to: number
  /** Faces that are this close together touch. */
  seam: number
  count: number
  /** For each crossing: the solid, and where the whole line enters and leaves it. */
  solids: number[]
  entries: number[]
  exits: number[]
}

/** A probe yet to be aimed. */
export const createProbe = (): Probe => ({
  origin: blankVec3(),
  direction: blankVec3(),
  from: NaN,
  to: NaN,
  seam: NaN,
  count: 0,
  solids: [0],
  entries: [0.5],
  exits: [0.5],
})

/** A line whose slope to a face is less than this runs along it. */
const PARALLEL = 1e-14

/** Adds a solid to the probe's crossings, if it is one. */
export function cross(data: Float64Array, solid: number, probe: Probe): boolean {
  const { origin, direction, seam } = probe
  const at = solid * SOLID_STRIDE
  const x = data[at] - origin[0]
  const y = data[at + 1] - origin[1]
  const z = data[at + 2] - origin[2]
  let entry = -Infinity
  let exit = Infinity
  for (let side = 0, axis = at + AXES; side < 3; side++, axis += 3) {
    const half = data[at + HALF + side]
    const middle = x * data[axis] + y * data[axis + 1] + z * data[axis + 2]
    const rate = direction[0] * data[axis] + direction[1] * data[axis + 1] + direction[2] * data[axis + 2]
    if (Math.abs(rate) > PARALLEL) {
      const near = middle / rate - half / Math.abs(rate)
      const far = middle / rate + half / Math.abs(rate)
      if (near > entry) entry = near
      if (far < exit) exit = far
    } else if (!(Math.abs(middle) <= half + seam)) return false
  }
  if (!(entry <= exit + seam && exit > probe.from + seam && entry <= probe.to + seam)) return false
  probe.solids[probe.count] = solid
  probe.entries[probe.count] = entry
  probe.exits[probe.count++] = exit
  return true
}

/** Room for the roots, and for the siblings left waiting on each level of the deepest tree. */
const stack = new Int32Array(128)
const stackEntries = new Float64Array(stack.length)

/**
 * Lists the solids that the probe crosses, roughly from near to far. With `untilExit`, the probe is cut short where it
 * first leaves a solid, and crossings beyond that may be left out.
 */
export function findCrossings({ data, tree }: Solids, probe: Probe, untilExit: boolean): void {
  const { boxes, links } = tree
  const { origin, direction, from, seam } = probe
  const x = origin[0]
  const y = origin[1]
  const z = origin[2]
  const perX = 1 / direction[0]
  const perY = 1 / direction[1]
  const perZ = 1 / direction[2]
  // The sides of a node's box by which the line comes in. Unrolled by hand: this loop is most of a ray's cost.
  const inX = perX < 0 ? 3 : 0
  const inY = perY < 0 ? 4 : 1
  const inZ = perZ < 0 ? 5 : 2
  let to = probe.to + seam
  let waiting = 0
  probe.count = 0
  for (let first = tree.firstRoot, end = tree.nodeCount; ; ) {
    const siblings = waiting
    for (let node = first; node < end; node++) {
      const at = node * BOX_STRIDE
      const entryX = (boxes[at + inX] - x) * perX
      const exitX = (boxes[at + 3 - inX] - x) * perX
      const entryZ = (boxes[at + inZ] - z) * perZ
      const exitZ = (boxes[at + 7 - inZ] - z) * perZ
      if (+(entryX > exitZ) | +(entryZ > exitX) | +(entryX > to) | +(entryZ > to) | +(exitX < from) | +(exitZ < from))
        continue
      const entry = Math.max(entryX, (boxes[at + inY] - y) * perY, entryZ, from)
      if (entry > Math.min(exitX, (boxes[at + 5 - inY] - y) * perY, exitZ, to)) continue
      let place = waiting++
      for (; place > siblings && stackEntries[place - 1] < entry; place--) {
        stack[place] = stack[place - 1]
        stackEntries[place] = stackEntries[place - 1]
      }
      stack[place] = links[node]
      stackEntries[place] = entry
    }
    for (first = -1; first < 0; ) {
      if (waiting === 0) return
      if (stackEntries[--waiting] > to) continue
      first = stack[waiting]
      if (first < 0 && cross(data, ~first, probe) && untilExit) {
        probe.to = Math.min(probe.to, probe.exits[probe.count - 1])
        to = probe.to + seam
      }
    }
    end = first + FAN_OUT
  }
}

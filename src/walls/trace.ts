// Follows a line through a tree of triangles. Nothing here allocates, and the hot loops are unrolled by hand.
import { blankVec3, type Vec3 } from '../geometry/vector.ts'
import type { Tree, TriangleTree } from './tree.ts'
import * as layout from './tree.ts'

// V8 loads an imported constant on each use, but builds one of this file's own into the code.
const { GROUP_BYTES, HALF_SIZES, LEAF_BITS, LINK, NODE_BYTES, TRIANGLE_STRIDE } = layout

/** Stands in for a step of 0 along an axis, which would make distances infinite. */
const STILL = 1e-200

/** A line on its way through a tree. Distances are in lengths of `step`. */
export class Trace {
  readonly origin = blankVec3()
  readonly step = blankVec3()
  /** `nextItem` pauses at nodes beyond this, and goes on if it is raised. */
  pause = NaN

  /** Left by `crosses`: where the line crosses the triangle, from which side, and whether exactly on an edge. */
  distance = NaN
  isFront = false
  isOnEdge = false

  // The axis that the line mostly runs along, the other two, and how far it drifts along each of those.
  private along = 0
  private across = 0
  private up = 0
  private driftAcross = NaN
  private driftUp = NaN
  // The distance that takes the line one unit along each axis.
  private perX = NaN
  private perY = NaN
  private perZ = NaN

  // The nodes that the line meets and that are still to be opened, with the nearest last. Plain arrays are
  // quicker than typed ones here.
  private readonly links = [0]
  private readonly entries = [0.5]
  private waiting = 0
  // What is left of the open leaf.
  private item = 0
  private leafEnd = 0

  /** Starts again, along `origin` and `step` as they are now. */
  start(): void {
    const { step } = this
    const x = Math.abs(step[0])
    const y = Math.abs(step[1])
    const z = Math.abs(step[2])
    const along = x > y && x > z ? 0 : y > z ? 1 : 2
    this.along = along
    this.across = along === 2 ? 0 : along + 1
    this.up = along === 0 ? 2 : along - 1
    this.driftAcross = step[this.across] / step[along]
    this.driftUp = step[this.up] / step[along]
    this.perX = 1 / (x > STILL ? step[0] : STILL)
    this.perY = 1 / (y > STILL ? step[1] : STILL)
    this.perZ = 1 / (z > STILL ? step[2] : STILL)
    this.links[0] = 0
    this.entries[0] = -Infinity
    // A line with no direction or no place meets nothing.
    this.waiting =
      x + y + z > 0 && Number.isFinite(x + y + z + this.origin[0] + this.origin[1] + this.origin[2]) ? 1 : 0
    this.item = this.leafEnd = 0
  }

  /** The next item whose leaf the line meets, nearest leaf first, or −1 if there is none before `pause`. */
  nextItem(tree: Tree): number {
    if (this.item < this.leafEnd) return this.item++
    return this.waiting > 0 && this.entries[this.waiting - 1] <= this.pause ? this.openLeaf(tree.nodes) : -1
  }

  private openLeaf(nodes: DataView): number {
    const { origin, links, entries, pause, perX, perY, perZ } = this
    let { waiting } = this
    const x = origin[0]
    const y = origin[1]
    const z = origin[2]
    const sizeX = Math.abs(perX)
    const sizeY = Math.abs(perY)
    const sizeZ = Math.abs(perZ)
    while (waiting > 0 && entries[waiting - 1] <= pause) {
      const link = links[--waiting]
      if (link < 0) {
        this.waiting = waiting
        this.item = ~link >> LEAF_BITS
        this.leafEnd = this.item + (~link & ((1 << LEAF_BITS) - 1))
        return this.item++
      }
      // On each axis, the line is between a box's two sides for the distances `to ± half`. It meets the box if those
      // three stretches overlap one another, and none is behind. No branch here could be predicted, so there is none:
      // each child adds one bit to `met`. `| 0` spares overflow checks.
      let met = 0
      const end = (link + GROUP_BYTES) | 0
      for (let at = link; at < end; at = (at + NODE_BYTES) | 0) {
        const toX = (nodes.getFloat32(at, true) - x) * perX
        const toY = (nodes.getFloat32((at + 4) | 0, true) - y) * perY
        const toZ = (nodes.getFloat32((at + 8) | 0, true) - z) * perZ
        const halfX = nodes.getFloat32((at + HALF_SIZES) | 0, true) * sizeX
        const halfY = nodes.getFloat32((at + HALF_SIZES + 4) | 0, true) * sizeY
        const halfZ = nodes.getFloat32((at + HALF_SIZES + 8) | 0, true) * sizeZ
        met =
          (met << 1) |
          (+(Math.abs(toX - toY) <= halfX + halfY) &
            +(Math.abs(toY - toZ) <= halfY + halfZ) &
            +(Math.abs(toZ - toX) <= halfZ + halfX) &
            +(-toX <= halfX) &
            +(-toY <= halfY) &
            +(-toZ <= halfZ))
      }
      for (; met !== 0; met &= met - 1) {
        const at = (end - NODE_BYTES * (32 - Math.clz32(met & -met))) | 0
        const inX = (nodes.getFloat32(at, true) - x) * perX - nodes.getFloat32((at + HALF_SIZES) | 0, true) * sizeX
        const inY =
          (nodes.getFloat32((at + 4) | 0, true) - y) * perY - nodes.getFloat32((at + HALF_SIZES + 4) | 0, true) * sizeY
        const inZ =
          (nodes.getFloat32((at + 8) | 0, true) - z) * perZ - nodes.getFloat32((at + HALF_SIZES + 8) | 0, true) * sizeZ
        // The line enters at the largest of these and 0. a + b + |a − b| is twice the larger of a and b.
        const twiceX = inX + Math.abs(inX)
        const twiceY = inY + Math.abs(inY)
        const twiceZ = inZ + Math.abs(inZ)
        const twiceXY = 0.5 * (twiceX + twiceY + Math.abs(twiceX - twiceY))
        const entry = 0.25 * (twiceXY + twiceZ + Math.abs(twiceXY - twiceZ))
        let place = waiting++
        for (; place > 0 && entries[place - 1] < entry; place--) {
          links[place] = links[place - 1]
          entries[place] = entries[place - 1]
        }
        links[place] = nodes.getInt32((at + LINK) | 0, true)
        entries[place] = entry
      }
    }
    this.waiting = waiting
    return -1
  }

  /**
   * Whether the whole line, ahead or behind, crosses a triangle from either side. This is the watertight test of Woop,
   * Benthin and Wald (2013). It flattens the corners as seen along the line, and asks which side of each edge the line
   * is on. Two triangles work out the very same number for an edge that they share, so no line can miss both.
   */
  crosses(corners: TriangleTree['corners'], triangle: number): boolean {
    const { origin, along, across, up, driftAcross, driftUp } = this
    const at = triangle * TRIANGLE_STRIDE
    const az = corners[at + along] - origin[along]
    const bz = corners[at + 3 + along] - origin[along]
    const cz = corners[at + 6 + along] - origin[along]
    const ax = corners[at + across] - origin[across] - driftAcross * az
    const bx = corners[at + 3 + across] - origin[across] - driftAcross * bz
    const cx = corners[at + 6 + across] - origin[across] - driftAcross * cz
    const ay = corners[at + up] - origin[up] - driftUp * az
    const by = corners[at + 3 + up] - origin[up] - driftUp * bz
    const cy = corners[at + 6 + up] - origin[up] - driftUp * cz
    const a = bx * cy - by * cx
    const b = cx * ay - cy * ax
    const c = ax * by - ay * bx
    if ((+(a < 0) | +(b < 0) | +(c < 0)) & (+(a > 0) | +(b > 0) | +(c > 0))) return false
    const area = (a + b + c) * this.step[along]
    if (area === 0) return false
    this.distance = (a * az + b * bz + c * cz) / area
    this.isFront = area < 0
    this.isOnEdge = a === 0 || b === 0 || c === 0
    return true
  }
}

/** Whether a triangle cuts the line between its origin and its `pause`. */
const cuts = (trace: Trace, { corners }: TriangleTree, triangle: number): boolean =>
  trace.crosses(corners, triangle) && trace.distance >= 0 && trace.distance <= trace.pause

/** Some triangle that cuts the first step of a line, or −1. */
export function anyHit(tree: TriangleTree, trace: Trace): number {
  trace.start()
  trace.pause = 1
  for (let item = trace.nextItem(tree); item >= 0; item = trace.nextItem(tree)) if (cuts(trace, tree, item)) return item
  return -1
}

/** The first triangle that cuts the first step of a line, or −1. The line's `pause` is left there, or else at 1. */
export function nearestHit(tree: TriangleTree, trace: Trace): number {
  trace.start()
  trace.pause = 1
  let nearest = -1
  for (let item = trace.nextItem(tree); item >= 0; item = trace.nextItem(tree)) {
    if (!cuts(trace, tree, item)) continue
    nearest = item
    trace.pause = trace.distance
  }
  return nearest
}

/** Writes the unit vector that points out of a triangle's front. */
export function normalOf(out: Vec3, { corners }: TriangleTree, triangle: number): Vec3 {
  const at = triangle * TRIANGLE_STRIDE
  const ux = corners[at + 3] - corners[at]
  const uy = corners[at + 4] - corners[at + 1]
  const uz = corners[at + 5] - corners[at + 2]
  const vx = corners[at + 6] - corners[at]
  const vy = corners[at + 7] - corners[at + 1]
  const vz = corners[at + 8] - corners[at + 2]
  const x = uy * vz - uz * vy
  const y = uz * vx - ux * vz
  const z = ux * vy - uy * vx
  const scale = 1 / (Math.sqrt(x * x + y * y + z * z) || 1)
  out[0] = x * scale
  out[1] = y * scale
  out[2] = z * scale
  return out
}

// Follows a line through a tree of triangles. Nothing here allocates, and the hot loops are unrolled by hand.
import { blankVec3, type Vec3 } from '../geometry/vector.ts'
import type { Tree, TriangleTree } from './tree.ts'
import * as layout from './tree.ts'

// V8 loads an imported constant on each use, but builds one of this file's own into the code.
const { FAN_OUT, GROUP_STRIDE, LEAF_BITS, LINK, NODE_STRIDE, TRIANGLE_STRIDE } = layout

/** The points `origin + share * step`, for shares from 0 to 1. */
export interface Segment {
  readonly origin: Float64Array
  readonly step: Float64Array
  /** Left by a query: where the hit is. */
  share: number
}

/** A segment yet to be placed. */
export const createSegment = (): Segment => ({ origin: new Float64Array(3), step: new Float64Array(3), share: NaN })

/** Stands in for a step of 0 along an axis, which would make distances infinite. */
const STILL = 1e-200

/** A line on its way through a tree. Distances are in lengths of `step`. */
export class Trace {
  readonly origin = blankVec3()
  readonly step = blankVec3()
  /** Nodes beyond this are never visited. */
  end = NaN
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
  private readonly links = [0.5]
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

  private openLeaf(nodes: Float32Array): number {
    const { origin, links, entries, end, pause, perX, perY, perZ } = this
    let { waiting } = this
    const x = origin[0]
    const y = origin[1]
    const z = origin[2]
    // The sides of a node's box by which the line comes in, and goes out.
    const inX = 3 * +(perX < 0)
    const inY = 1 + 3 * +(perY < 0)
    const inZ = 2 + 3 * +(perZ < 0)
    const outX = 3 - inX
    const outY = 5 - inY
    const outZ = 7 - inZ
    while (waiting > 0 && entries[waiting - 1] <= pause) {
      const link = links[--waiting] | 0
      if (link < 0) {
        this.waiting = waiting
        this.item = ~link >> LEAF_BITS
        this.leafEnd = this.item + (~link & ((1 << LEAF_BITS) - 1))
        return this.item++
      }
      while (waiting + FAN_OUT > links.length) {
        links.push(0.5)
        entries.push(0.5)
      }
      const sorted = waiting
      // No branch here could be predicted, so there is none. a + b + |a − b| is twice the larger of a and b. Every
      // child is written to the queue, and the count moves past those that the line meets. `| 0` spares overflow checks.
      for (let at = (link * GROUP_STRIDE) | 0, last = (at + GROUP_STRIDE) | 0; at < last; at = (at + NODE_STRIDE) | 0) {
        const toX = (nodes[(at + inX) | 0] - x) * perX
        const toY = (nodes[(at + inY) | 0] - y) * perY
        const toZ = (nodes[(at + inZ) | 0] - z) * perZ
        const twiceX = toX + Math.abs(toX)
        const twiceY = toY + Math.abs(toY)
        const twiceZ = toZ + Math.abs(toZ)
        const twiceXY = 0.5 * (twiceX + twiceY + Math.abs(twiceX - twiceY))
        const entry = 0.25 * (twiceXY + twiceZ + Math.abs(twiceXY - twiceZ))
        entries[waiting] = entry
        links[waiting] = nodes[(at + LINK) | 0]
        waiting +=
          +(entry <= (nodes[(at + outX) | 0] - x) * perX) &
          +(entry <= (nodes[(at + outY) | 0] - y) * perY) &
          +(entry <= (nodes[(at + outZ) | 0] - z) * perZ) &
          +(entry <= end)
      }
      for (let added = sorted; added < waiting; added++) {
        const entry = entries[added]
        const child = links[added]
        let place = added
        for (; place > 0 && entries[place - 1] < entry; place--) {
          links[place] = links[place - 1]
          entries[place] = entries[place - 1]
        }
        links[place] = child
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

const trace = /* @__PURE__ */ new Trace()

function follow({ origin, step }: Segment): void {
  for (let axis = 0; axis < 3; axis++) {
    trace.origin[axis] = origin[axis]
    trace.step[axis] = step[axis]
  }
  trace.end = trace.pause = 1
  trace.start()
}

/** Whether a triangle cuts what is left of the segment. If so, the segment now ends there. */
function shortens(tree: TriangleTree, triangle: number, segment: Segment): boolean {
  if (!(trace.crosses(tree.corners, triangle) && trace.distance >= 0 && trace.distance <= trace.end)) return false
  segment.share = trace.end = trace.pause = trace.distance
  return true
}

/** Some triangle that cuts a segment, or −1. */
export function anyHit(tree: TriangleTree, segment: Segment): number {
  follow(segment)
  for (let item = trace.nextItem(tree); item >= 0; item = trace.nextItem(tree))
    if (shortens(tree, item, segment)) return item
  return -1
}

/** The first triangle that cuts a segment, or −1. */
export function nearestHit(tree: TriangleTree, segment: Segment): number {
  follow(segment)
  let nearest = -1
  for (let item = trace.nextItem(tree); item >= 0; item = trace.nextItem(tree))
    if (shortens(tree, item, segment)) nearest = item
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

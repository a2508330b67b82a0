// Follows a line through a tree of triangles. Nothing here allocates, and the hot loops are unrolled by hand.
import { BOX_STRIDE } from '../geometry/box.ts'
import type { Vec3 } from '../geometry/vector.ts'
import { FAN_OUT, LEAF_BITS, TRIANGLE_STRIDE, type Tree, type TriangleTree } from './tree.ts'

/** The points `origin + share * step`, for shares from 0 to 1. */
export interface Segment {
  readonly origin: Float64Array
  readonly step: Float64Array
  /** Left by a query: where the hit is. */
  share: number
}

/** A segment yet to be placed. */
export const createSegment = (): Segment => ({ origin: new Float64Array(3), step: new Float64Array(3), share: NaN })

/** A line on its way through a tree. Distances are in lengths of `step`. */
export class Trace {
  readonly origin = new Float64Array(3)
  readonly step = new Float64Array(3)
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

  // The nodes that the line meets and that are still to be opened, with the nearest last.
  private links = new Int32Array(64)
  private entries = new Float64Array(64)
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
    this.links[0] = 0
    this.entries[0] = -Infinity
    // A line with no direction or no place meets nothing.
    this.waiting =
      x + y + z > 0 && Number.isFinite(x + y + z + this.origin[0] + this.origin[1] + this.origin[2]) ? 1 : 0
    this.item = this.leafEnd = 0
  }

  /** The next item whose leaf the line meets, nearest leaf first, or −1 if there is none before `pause`. */
  nextItem({ boxes, links }: Tree): number {
    if (this.item < this.leafEnd) return this.item++
    const { origin, step, end, pause } = this
    let { waiting, entries, links: queue } = this
    if (waiting === 0 || entries[waiting - 1] > pause) return -1
    const x = origin[0]
    const y = origin[1]
    const z = origin[2]
    const perX = 1 / step[0]
    const perY = 1 / step[1]
    const perZ = 1 / step[2]
    // The sides of a node's box by which the line comes in.
    const inX = perX < 0 ? 3 : 0
    const inY = perY < 0 ? 4 : 1
    const inZ = perZ < 0 ? 5 : 2
    while (waiting > 0 && entries[waiting - 1] <= pause) {
      const first = queue[--waiting]
      if (first < 0) {
        this.waiting = waiting
        this.item = ~first >> LEAF_BITS
        this.leafEnd = this.item + (~first & ((1 << LEAF_BITS) - 1))
        return this.item++
      }
      if (waiting + FAN_OUT > queue.length) {
        this.growQueue()
        queue = this.links
        entries = this.entries
      }
      for (let node = first; node < first + FAN_OUT; node++) {
        const link = links[node]
        if (link === 0) break
        const at = node * BOX_STRIDE
        const entryX = (boxes[at + inX] - x) * perX
        const exitX = (boxes[at + 3 - inX] - x) * perX
        const entryZ = (boxes[at + inZ] - z) * perZ
        const exitZ = (boxes[at + 7 - inZ] - z) * perZ
        if (+(entryX > exitZ) | +(entryZ > exitX) | +(exitX < 0) | +(exitZ < 0)) continue
        const entryY = (boxes[at + inY] - y) * perY
        const exitY = (boxes[at + 5 - inY] - y) * perY
        if (+(entryY > exitX) | +(entryY > exitZ) | +(entryX > exitY) | +(entryZ > exitY) | +(exitY < 0)) continue
        let entry = 0
        if (entryX > entry) entry = entryX
        if (entryY > entry) entry = entryY
        if (entryZ > entry) entry = entryZ
        if (entry > end) continue
        let place = waiting++
        for (; place > 0 && entries[place - 1] < entry; place--) {
          queue[place] = queue[place - 1]
          entries[place] = entries[place - 1]
        }
        queue[place] = link
        entries[place] = entry
      }
    }
    this.waiting = waiting
    return -1
  }

  private growQueue(): void {
    const { links, entries } = this
    this.links = new Int32Array(2 * links.length)
    this.links.set(links)
    this.entries = new Float64Array(2 * links.length)
    this.entries.set(entries)
  }

  /**
   * Whether the whole line, ahead or behind, crosses a triangle from either side. This is the watertight test of Woop,
   * Benthin and Wald (2013). It flattens the corners as seen along the line, and asks which side of each edge the line
   * is on. Two triangles work out the very same number for an edge that they share, so no line can miss both.
   */
  crosses(corners: Float64Array, triangle: number): boolean {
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

/** Whether one triangle cuts a segment. */
export function cuts(tree: TriangleTree, triangle: number, segment: Segment): boolean {
  follow(segment)
  return shortens(tree, triangle, segment)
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

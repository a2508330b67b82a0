// A tree of bounding boxes over things that never move. It is built once, so unlike the entities' tree in
// geometry/tree.ts it can afford to search for the splits that make rays cheapest.
import { BOX_STRIDE, emptyBox, growBox } from '../geometry/box.ts'

/** Numbers that a triangle takes in an array: its three corners, counter-clockwise as seen from its front. */
export const TRIANGLE_STRIDE = 9

/** Nodes are stored in groups of this many siblings. The first group holds the roots. */
export const FAN_OUT = 6
/**
 * A node is its box's centre and its half sizes, as six float32, and then its link, as an int32. A parent's link is
 * where its children's group starts. All of these count bytes.
 */
export const HALF_SIZES = 12
export const LINK = 24
export const NODE_BYTES = 28
export const GROUP_BYTES = FAN_OUT * NODE_BYTES

/** A leaf's link is `~(first << LEAF_BITS | count)`, where `first` and `count` are a run of the tree's items. */
export const LEAF_BITS = 3
const MAX_LEAF_ITEMS = 4

/** Positions usually come from float32, so they may be out by this share of their size. */
export const ROUNDING = 3e-7

/** The nodes of a tree. */
export interface Tree {
  /** V8 reads a DataView faster than a typed array. */
  readonly nodes: DataView
  /** For each item of the tree, its index in the list that the tree was built from. */
  readonly order: Int32Array
}

/** A tree whose items are triangles. */
export interface TriangleTree extends Tree {
  /** The triangles, in the tree's order. */
  readonly corners: Float32Array | Float64Array
}

/** Indexes triangles. The tree has a copy of them, in an order of its own. */
export function buildTriangleTree(corners: Float64Array): TriangleTree {
  const bounds = new Float32Array((corners.length / TRIANGLE_STRIDE) * BOX_STRIDE)
  boundTriangles(bounds, 0, corners)
  return withCorners(buildTree(bounds), corners)
}

/** Adds the triangles to a tree. Any items that were listed after the triangles get corners of 0. */
export function withCorners({ nodes, order }: Tree, listed: Float64Array): TriangleTree {
  const length = listed.length > 0 ? order.length * TRIANGLE_STRIDE : 0
  // In a large level a ray mostly waits for memory, so the corners take half of it if that loses nothing.
  const corners = listed.every((place) => place === Math.fround(place))
    ? new Float32Array(length)
    : new Float64Array(length)
  for (let item = 0; item < order.length; item++) {
    const from = order[item] * TRIANGLE_STRIDE
    if (from >= listed.length) continue
    for (let part = 0; part < TRIANGLE_STRIDE; part++) corners[item * TRIANGLE_STRIDE + part] = listed[from + part]
  }
  return { nodes, order, corners }
}

/** Writes the triangles' bounds from the box `first` on. Returns how far rounding may have put them out. */
export function boundTriangles(bounds: Float32Array, first: number, corners: Float64Array): number {
  let largest = 0
  for (let at = 0; at < corners.length; at++) largest = Math.max(largest, Math.abs(corners[at]))
  const margin = ROUNDING * largest
  for (let at = 0, box = first * BOX_STRIDE; at < corners.length; at += TRIANGLE_STRIDE, box += BOX_STRIDE)
    for (let axis = 0; axis < 3; axis++) {
      bounds[box + axis] = Math.min(corners[at + axis], corners[at + 3 + axis], corners[at + 6 + axis]) - 2 * margin
      bounds[box + 3 + axis] = Math.max(corners[at + axis], corners[at + 3 + axis], corners[at + 6 + axis]) + 2 * margin
    }
  return margin
}

/** A run of `order`, and the surface area of the box round it. */
interface Run {
  from: number
  to: number
  box: Float32Array
  area: number
}

/** Builds a tree over a list of boxes. */
export function buildTree(bounds: Float32Array): Tree {
  const order = new Int32Array(bounds.length / BOX_STRIDE).map((_, index) => index)
  // A group has either all its children, or only leaves that hold more than one leaf could. So this is room enough.
  const nodes = new DataView(new ArrayBuffer(GROUP_BYTES * (1 + (order.length >> 1))))
  let usedBytes = 0

  function runOf(from: number, to: number): Run {
    const box = new Float32Array(BOX_STRIDE)
    emptyBox(box, 0)
    for (let item = from; item < to; item++) growBox(box, 0, bounds, order[item])
    return { from, to, box, area: areaOf(box) }
  }

  function addGroup(whole: Run): number {
    const runs = [whole]
    while (runs.length < FAN_OUT) {
      const largest = runs.reduce((most, run) => (urgeToSplit(run) > urgeToSplit(most) ? run : most))
      if (urgeToSplit(largest) < 0) break
      const middle = split(bounds, order, largest)
      runs.splice(runs.indexOf(largest), 1, runOf(largest.from, middle), runOf(middle, largest.to))
    }
    const group = usedBytes
    usedBytes += GROUP_BYTES
    for (let index = 0; index < FAN_OUT; index++) {
      const at = group + index * NODE_BYTES
      const run = runs.at(index)
      const count = run ? run.to - run.from : 0
      writeBox(nodes, at, run && count > 0 ? run.box : NO_BOX)
      if (run)
        nodes.setInt32(at + LINK, count > MAX_LEAF_ITEMS ? addGroup(run) : ~((run.from << LEAF_BITS) | count), true)
    }
    return group
  }

  addGroup(runOf(0, order.length))
  return { nodes: new DataView(nodes.buffer.slice(0, usedBytes)), order }
}

/** Fills up a group. It is inside out, so no line meets it. */
const NO_BOX = Float32Array.of(1, 1, 1, -1, -1, -1)

function writeBox(nodes: DataView, at: number, box: Float32Array): void {
  for (let axis = 0; axis < 3; axis++) {
    const middle = Math.fround((box[axis] + box[3 + axis]) / 2)
    // Rounding must not leave the box any smaller.
    const half = Math.max(middle - box[axis], box[3 + axis] - middle) * (1 + ROUNDING)
    nodes.setFloat32(at + 4 * axis, middle, true)
    nodes.setFloat32(at + HALF_SIZES + 4 * axis, half, true)
  }
}

/** The largest run is split first, since most rays meet it. One that fits in a leaf is left whole. */
const urgeToSplit = ({ from, to, area }: Run): number => (to - from > MAX_LEAF_ITEMS ? area : -1)

function areaOf(box: Float32Array): number {
  const x = box[3] - box[0]
  const y = box[4] - box[1]
  const z = box[5] - box[2]
  return x * y + y * z + z * x
}

const MAX_BINS = 16
const binBoxes = new Float32Array(MAX_BINS * BOX_STRIDE)
const binCounts = new Int32Array(MAX_BINS)
const costsAbove = new Float64Array(MAX_BINS)
const swept = new Float32Array(BOX_STRIDE)

/** Equal bins along one axis, which between them hold the centres of a run's items. */
interface Bins {
  axis: number
  count: number
  low: number
  scale: number
}

/**
 * Reorders a run into two, and returns where the second starts. A ray meets a box about as often as its surface is
 * large, so the best split has the least area times items. The items' centres are sorted into bins to find it.
 */
function split(bounds: Float32Array, order: Int32Array, { from, to }: Run): number {
  const items = order.subarray(from, to)
  let best: { cost: number; bins: Bins; bin: number } | undefined
  for (let axis = 0; axis < 3; axis++) {
    const bins = binsAlong(bounds, items, axis)
    if (bins.scale === Infinity) continue
    fillBins(bounds, items, bins)
    emptyBox(swept, 0)
    for (let bin = bins.count - 1, count = 0; bin > 0; bin--) {
      growBox(swept, 0, binBoxes, bin)
      count += binCounts[bin]
      costsAbove[bin] = count * areaOf(swept)
    }
    emptyBox(swept, 0)
    for (let bin = 1, count = 0; bin < bins.count; bin++) {
      growBox(swept, 0, binBoxes, bin - 1)
      count += binCounts[bin - 1]
      const cost = count * areaOf(swept) + costsAbove[bin]
      if (!best || cost < best.cost) best = { cost, bins, bin }
    }
  }
  // Items that all have one centre can only be halved.
  return from + (best ? moveToFront(bounds, items, best.bins, best.bin) : items.length >> 1)
}

function binsAlong(bounds: Float32Array, items: Int32Array, axis: number): Bins {
  const bins = { axis, count: Math.min(MAX_BINS, items.length), low: Infinity, scale: NaN }
  let high = -Infinity
  for (let index = 0; index < items.length; index++) {
    const place = placeOf(bounds, items[index], axis)
    if (place < bins.low) bins.low = place
    if (place > high) high = place
  }
  bins.scale = (bins.count - 0.001) / (high - bins.low)
  return bins
}

const binOf = (bounds: Float32Array, item: number, { axis, low, scale }: Bins): number =>
  ((placeOf(bounds, item, axis) - low) * scale) | 0

function fillBins(bounds: Float32Array, items: Int32Array, bins: Bins): void {
  for (let bin = 0; bin < bins.count; bin++) emptyBox(binBoxes, bin)
  binCounts.fill(0)
  for (let index = 0; index < items.length; index++) {
    const bin = binOf(bounds, items[index], bins)
    binCounts[bin]++
    growBox(binBoxes, bin, bounds, items[index])
  }
}

/** Puts first the items of the bins below `bin`, and returns how many they are. */
function moveToFront(bounds: Float32Array, items: Int32Array, bins: Bins, bin: number): number {
  let count = 0
  for (let index = 0; index < items.length; index++) {
    const item = items[index]
    if (binOf(bounds, item, bins) >= bin) continue
    items[index] = items[count]
    items[count++] = item
  }
  return count
}

/** Twice the centre of a box along an axis. */
const placeOf = (bounds: Float32Array, box: number, axis: number): number =>
  bounds[box * BOX_STRIDE + axis] + bounds[box * BOX_STRIDE + 3 + axis]

import { resized } from '../columns.ts'
import { BOX_STRIDE, emptyBox, growBox } from './box.ts'

/** Children to a parent. */
export const FAN_OUT = 4
/** So few boxes are quicker to test one by one than through parents. */
const MAX_ROOTS = 16

/**
 * A tree of boxes that may grow, each with an id. It follows the boxes alone, so it needs no cell size, no units and
 * no up axis. Nodes are stored level by level from the leaves up. Leaves added after the build are further roots.
 */
export interface BoxTree {
  boxes: Float32Array
  /** For a leaf, ~id. For a parent, the first of its children. */
  links: Int32Array
  /** Each node's parent, or −1. */
  parents: Int32Array
  firstRoot: number
  nodeCount: number
  /** The axis along which the boxes are least spread: in most worlds, up. */
  flatAxis: number
}

/** A tree with nothing in it. */
export const createTree = (): BoxTree => ({
  boxes: new Float32Array(0),
  links: new Int32Array(0),
  parents: new Int32Array(0),
  firstRoot: 0,
  nodeCount: 0,
  flatAxis: 1,
})

function reserve(tree: BoxTree, nodes: number): void {
  if (nodes <= tree.links.length) return
  const size = nodes + (nodes >> 3) + FAN_OUT
  tree.boxes = resized(tree.boxes, size * BOX_STRIDE)
  tree.links = resized(tree.links, size)
  tree.parents = resized(tree.parents, size)
}

function addNode(tree: BoxTree, link: number): number {
  const node = tree.nodeCount++
  reserve(tree, tree.nodeCount)
  emptyBox(tree.boxes, node)
  tree.links[node] = link
  tree.parents[node] = -1
  return node
}

/** Adds the box `id` of `boxes` as a root, and returns its node. */
export function addLeaf(tree: BoxTree, boxes: Float32Array, id: number): number {
  const leaf = addNode(tree, ~id)
  growBox(tree.boxes, leaf, boxes, id)
  return leaf
}

/** Grows a leaf, and the nodes above it, to hold the box `id` of `boxes`. */
export function growLeaf(tree: BoxTree, leaf: number, boxes: Float32Array, id: number): void {
  for (let node = leaf; node >= 0 && growBox(tree.boxes, node, boxes, id); ) node = tree.parents[node]
}

/** Rebuilds the tree round the boxes named by the first `count` of `ids`. Reorders `ids`: leaf i holds `ids[i]`. */
export function buildTree(tree: BoxTree, boxes: Float32Array, ids: Int32Array, count: number): void {
  measureSpreads(boxes, ids, 0, count)
  tree.flatAxis = spreads[0] < spreads[1] && spreads[0] < spreads[2] ? 0 : spreads[2] < spreads[1] ? 2 : 1
  if (count > MAX_ROOTS) groupByPlace(boxes, ids, 0, count)
  tree.firstRoot = 0
  tree.nodeCount = 0
  for (let index = 0; index < count; index++) addLeaf(tree, boxes, ids[index])
  while (tree.nodeCount - tree.firstRoot > MAX_ROOTS) {
    while (tree.nodeCount % FAN_OUT !== 0) addNode(tree, ~0)
    const levelEnd = tree.nodeCount
    for (let first = tree.firstRoot; first < levelEnd; first += FAN_OUT) {
      const parent = addNode(tree, first)
      for (let child = first; child < first + FAN_OUT; child++) {
        growBox(tree.boxes, parent, tree.boxes, child)
        tree.parents[child] = parent
      }
    }
    tree.firstRoot = levelEnd
  }
}

const spreads = new Float64Array(3)

/** Writes to `spreads` how widely a sample of the boxes lies along each axis. */
function measureSpreads(boxes: Float32Array, ids: Int32Array, from: number, to: number): void {
  const stride = 1 + ((to - from) >> 4)
  for (let axis = 0; axis < 3; axis++) {
    let sum = 0
    let squares = 0
    let samples = 0
    for (let index = from; index < to; index += stride) {
      const place = boxes[ids[index] * BOX_STRIDE + axis] - boxes[ids[from] * BOX_STRIDE + axis]
      sum += place
      squares += place * place
      samples++
    }
    spreads[axis] = squares * samples - sum * sum
  }
}

/** Orders `ids` so that each aligned run of 4, 8, 16, … lies close together, by halving along the widest axis. */
function groupByPlace(boxes: Float32Array, ids: Int32Array, from: number, to: number): void {
  if (to - from <= FAN_OUT) return
  measureSpreads(boxes, ids, from, to)
  const widest = spreads[0] > spreads[1] && spreads[0] > spreads[2] ? 0 : spreads[2] > spreads[1] ? 2 : 1
  const middle = from + (1 << (31 - Math.clz32(to - from - 1)))
  splitAt(boxes, widest, ids, from, to - 1, middle)
  groupByPlace(boxes, ids, from, middle)
  groupByPlace(boxes, ids, middle, to)
}

/** Quickselect: afterwards no box before `middle` starts further along `axis` than one from `middle` on. */
function splitAt(boxes: Float32Array, axis: number, ids: Int32Array, low: number, high: number, middle: number): void {
  while (low < high) {
    const pivot = boxes[ids[middle] * BOX_STRIDE + axis]
    let left = low
    let right = high
    while (left <= right) {
      while (boxes[ids[left] * BOX_STRIDE + axis] < pivot) left++
      while (boxes[ids[right] * BOX_STRIDE + axis] > pivot) right--
      if (left > right) break
      const id = ids[left]
      ids[left++] = ids[right]
      ids[right--] = id
    }
    if (right < middle) low = left
    if (middle < left) high = right
  }
}

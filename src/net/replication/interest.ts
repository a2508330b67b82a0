// Finds the entities near a point. The cells of a hashed grid are as wide as the radius, on all three axes, so it
// needs no units, no bounds and no up axis. An entity is moved in it only when it changes cell.
import { growColumns, resized } from '../../columns.ts'
import type { Layout } from '../state/layout.ts'
import { hasBit, setBit } from './bitset.ts'

/** Where the replicated entities are, by net id. */
export interface Interest {
  readonly radius: number
  /** An entity that a client has is kept out to here, so that one on the edge does not flicker. */
  readonly reach: number
  /** Three numbers a net id, along the world's axes. */
  places: Float64Array
  /** The lists of the buckets. A link is a net id + 1, and so is a `bucket`, with 0 for none. */
  readonly links: { bucket: Int32Array; next: Int32Array; previous: Int32Array }
  firsts: Int32Array
  /** The lowest and the highest cell that was ever used on each axis. A flat world has one or two on its third. */
  readonly lowest: Int32Array
  readonly highest: Int32Array
}

const KEPT_SHARE = 1.1
const FARTHEST_CELL = 2 ** 30

/** A grid with nothing in it. */
export const createInterest = (radius: number): Interest => ({
  radius,
  reach: KEPT_SHARE * radius,
  places: new Float64Array(0),
  links: { bucket: new Int32Array(0), next: new Int32Array(0), previous: new Int32Array(0) },
  firsts: new Int32Array(0),
  lowest: new Int32Array(3).fill(FARTHEST_CELL),
  highest: new Int32Array(3).fill(-FARTHEST_CELL),
})

/** Makes room for `capacity` net ids, a power of two. */
export function growInterest(interest: Interest, capacity: number): void {
  const { bucket } = interest.links
  interest.places = resized(interest.places, 3 * capacity)
  interest.firsts = new Int32Array(2 * capacity)
  growColumns(interest.links, capacity)
  interest.links.bucket.fill(0)
  for (let netId = 0; netId < bucket.length; netId++) if (bucket[netId] !== 0) fileNetId(interest, netId)
}

const cellOf = (place: number, reach: number): number =>
  Math.floor(Math.min(Math.max(place / reach, -FARTHEST_CELL), FARTHEST_CELL)) | 0

function bucketOf({ firsts }: Interest, x: number, y: number, z: number): number {
  const mixed = Math.imul(x, 0x9e3779b1) ^ Math.imul(y, 0x85ebca6b) ^ Math.imul(z, 0xc2b2ae35)
  return (mixed ^ (mixed >>> 15)) & (firsts.length - 1)
}

/** Reads the positions of the first `count` of `netIds`. A coordinate that is no number keeps its last value. */
export function placeNetIds(
  interest: Interest,
  layout: Layout,
  netIds: Int32Array,
  count: number,
  eids: Int32Array,
): void {
  const { places, reach } = interest
  const { bucket } = interest.links
  const columns = layout.position?.columns ?? []
  for (let index = 0; index < count; index++) {
    const netId = netIds[index]
    let hasLeftCell = bucket[netId] === 0
    for (let field = 0; field < columns.length; field++) {
      const at = 3 * netId + layout.axes[field]
      const place = columns[field][eids[netId]]
      if (place === places[at] || !Number.isFinite(place)) continue
      hasLeftCell ||= Math.floor(place / reach) !== Math.floor(places[at] / reach)
      places[at] = place
    }
    if (hasLeftCell) fileNetId(interest, netId)
  }
}

const cell = /* @__PURE__ */ new Int32Array(3)

function fileNetId(interest: Interest, netId: number): void {
  const { places, reach, lowest, highest, firsts, links } = interest
  unplaceNetId(interest, netId)
  for (let axis = 0; axis < 3; axis++) {
    cell[axis] = cellOf(places[3 * netId + axis], reach)
    lowest[axis] = Math.min(lowest[axis], cell[axis])
    highest[axis] = Math.max(highest[axis], cell[axis])
  }
  const bucket = bucketOf(interest, cell[0], cell[1], cell[2])
  const first = firsts[bucket]
  links.bucket[netId] = bucket + 1
  links.next[netId] = first
  links.previous[netId] = 0
  if (first !== 0) links.previous[first - 1] = netId + 1
  firsts[bucket] = netId + 1
}

/** Takes a net id out of the grid, if it is in it. */
export function unplaceNetId({ firsts, links: { bucket, next, previous } }: Interest, netId: number): void {
  if (bucket[netId] === 0) return
  if (previous[netId] === 0) firsts[bucket[netId] - 1] = next[netId]
  else next[previous[netId] - 1] = next[netId]
  if (next[netId] !== 0) previous[next[netId] - 1] = previous[netId]
  bucket[netId] = 0
}

/** Whether a net id has a place. */
export const isPlaced = ({ links }: Interest, netId: number): boolean => links.bucket[netId] > 0

/** The square of the distance from a point to a net id's place. */
export function squaredDistanceTo({ places }: Interest, point: Float64Array, netId: number): number {
  const x = places[3 * netId] - point[0]
  const y = places[3 * netId + 1] - point[1]
  const z = places[3 * netId + 2] - point[2]
  return x * x + y * y + z * z
}

const from = /* @__PURE__ */ new Int32Array(3)
const to = /* @__PURE__ */ new Int32Array(3)

/**
 * Adds to `wanted` the net ids within the radius of `point`, and those in `shown` that are within reach. Sets
 * `capturedUntil` to `until` for all within reach, and returns how many those are.
 */
export function findNear(
  interest: Interest,
  point: Float64Array,
  shown: Int32Array,
  wanted: Int32Array,
  capturedUntil: Int32Array,
  until: number,
): number {
  const { radius, reach, firsts, links } = interest
  for (let axis = 0; axis < 3; axis++) {
    from[axis] = Math.max(cellOf(point[axis] - reach, reach), interest.lowest[axis])
    to[axis] = Math.min(cellOf(point[axis] + reach, reach), interest.highest[axis])
  }
  let count = 0
  for (let x = from[0]; x <= to[0]; x++)
    for (let y = from[1]; y <= to[1]; y++)
      for (let z = from[2]; z <= to[2]; z++)
        for (let netId = firsts[bucketOf(interest, x, y, z)] - 1; netId >= 0; netId = links.next[netId] - 1) {
          const squared = squaredDistanceTo(interest, point, netId)
          if (!(squared <= reach * reach)) continue
          count++
          capturedUntil[netId] = until
          if (squared <= radius * radius || hasBit(shown, netId)) setBit(wanted, netId, true)
        }
  return count
}

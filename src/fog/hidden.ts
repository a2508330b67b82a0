// Decides each pair of a viewer and a body. A proof is made for regions that are wider than need be, and then serves for
// as long as the true ones stay inside them.
import { slotOf } from '../components/BoneHistory.ts'
import { resized } from '../components/columns.ts'
import { createBeam } from '../geometry/box.ts'
import { findLeaves } from '../geometry/search.ts'
import { copyVec3 } from '../geometry/vector.ts'
import { createProbe, cross, SOLID_STRIDE } from '../walls/solids.ts'
import type { Fog, Viewer } from './fog.ts'
import { findScreen, SCREEN_LENGTH, type SolidList } from './screen.ts'
import { blocksAll, createRegion, type Region } from './shadow.ts'

// A region as a proof keeps it: its axis in the two coordinates that are not up, its radius, and its two heights.
const FIRST = 0
const SECOND = 1
const RADIUS = 2
const LOW = 3
const HIGH = 4
const REGION_LENGTH = 5

// The numbers of a pair.
const PROVEN_EYE = 0
const PROVEN_BODY = REGION_LENGTH
/** How much wider to try the next proof, as a time at full speed. */
const SLACK_MS = 2 * REGION_LENGTH
/** When a search for blockers last failed. */
const EXPOSED_AT = SLACK_MS + 1
/** How many fixed solids last hid it as a screen, or `ALONE` for one that is no screen; and then those solids. */
const BLOCKER_COUNT = EXPOSED_AT + 1
const BLOCKERS = BLOCKER_COUNT + 1
const PAIR_LENGTH = BLOCKERS + SCREEN_LENGTH
const ALONE = -1

/** The search for blockers is the costly part, so for a body that is being sent it is repeated only this often. */
const RETRY_MS = 200
/** The slack starts here, grows with each proof, and shrinks with each attempt that it spoils. */
const FIRST_SLACK_MS = 150
const LEAST_SLACK_MS = 40
const MOST_SLACK_MS = 600
const SLACK_GROWTH = 1.25
const SLACK_SHRINKAGE = 0.4
/** Players seldom leave the ground, so a proof has only this share of its slack overhead, and none underfoot. */
const SLACK_OVERHEAD = 0.3
/** Heights that differ by less than this share of a region's radius differ by rounding. */
const ROUNDING = 1e-6

/** Everywhere that the body could be until the viewer's next snapshot. */
const target = createRegion()

/** Whether to withhold a fogged entity from a client whose eye has been placed on this tick. */
export function isHidden(fog: Fog, viewer: Viewer, eid: number): boolean {
  const slot = slotOf(fog.scene.history, eid)
  const pair =
    (slot < viewer.pairEnds.length && viewer.pairEnds[slot] ? viewer.pairEnds[slot] : addPair(viewer, slot)) -
    PAIR_LENGTH
  if (isBlocked(fog, viewer, slot, pair)) return true
  const { pairs } = viewer
  pairs[pair + PROVEN_EYE + RADIUS] = -Infinity
  return false
}

function addPair(viewer: Viewer, slot: number): number {
  const pair = viewer.pairsLength
  if (slot >= viewer.pairEnds.length) viewer.pairEnds = resized(viewer.pairEnds, 2 * slot)
  if (pair === viewer.pairs.length) viewer.pairs = resized(viewer.pairs, 2 * pair + PAIR_LENGTH)
  viewer.pairs.fill(-Infinity, pair, pair + BLOCKER_COUNT)
  viewer.pairsLength += PAIR_LENGTH
  viewer.pairEnds[slot] = viewer.pairsLength
  return viewer.pairsLength
}

function isBlocked(fog: Fog, viewer: Viewer, slot: number, pair: number): boolean {
  const { time, limits, settings } = fog
  const { pairs, eye } = viewer
  const body = fog.bodies[slot]
  // After a teleport, a death or speeding, nothing is hidden until the client has drawn that moment.
  if (!(Math.max(viewer.doubtedAt, body.doubtedAt) < time - viewer.leadMs)) return false
  if (time - pairs[pair + EXPOSED_AT] < RETRY_MS) return false

  const { region } = body
  const aheadMs = viewer.gapMs + body.backlogMs
  let squared = 0
  for (let axis = 0; axis < 3; axis++) {
    target.center[axis] = region.center[axis]
    squared += (region.center[axis] - eye.center[axis]) * (region.center[axis] - eye.center[axis])
  }
  if (squared <= settings.showWithin * settings.showWithin) return false
  target.radius = region.radius + limits.speed * aheadMs
  target.low = Math.max(region.low - limits.lowering * aheadMs, body.lowest)
  target.high = Math.min(region.high + limits.raising * aheadMs, body.highest)
  if (isInside(eye, pairs, pair + PROVEN_EYE, limits.up) && isInside(target, pairs, pair + PROVEN_BODY, limits.up))
    return true
  return proveAgain(fog, viewer, pair)
}

function isInside({ center, radius, low, high }: Region, pairs: Float64Array, at: number, up: number): boolean {
  const first = center[up === 2 ? 0 : up + 1] - pairs[at + FIRST]
  const second = center[up === 0 ? 2 : up - 1] - pairs[at + SECOND]
  const spare = pairs[at + RADIUS] - radius
  const isLevel = center[up] + low >= pairs[at + LOW] && center[up] + high <= pairs[at + HIGH]
  return spare >= 0 && first * first + second * second <= spare * spare && isLevel
}

function keepRegion({ center, radius, low, high }: Region, pairs: Float64Array, at: number, up: number): void {
  pairs[at + FIRST] = center[(up + 1) % 3]
  pairs[at + SECOND] = center[(up + 2) % 3]
  pairs[at + RADIUS] = radius
  pairs[at + LOW] = center[up] + low - ROUNDING * radius
  pairs[at + HIGH] = center[up] + high + ROUNDING * radius
}

const wideEye = createRegion()
const wideTarget = createRegion()
const growth = { radius: NaN, low: NaN, high: NaN }

function widen(out: Region, region: Region): void {
  copyVec3(out.center, region.center)
  out.radius = region.radius + growth.radius
  out.low = region.low - growth.low
  out.high = region.high + growth.high
}

/** Tries the last blockers with slack, then without, and then looks for others. */
function proveAgain(fog: Fog, viewer: Viewer, pair: number): boolean {
  const { up, skyward, speed } = fog.limits
  const { pairs, eye } = viewer
  const slackMs = pairs[pair + SLACK_MS]
  if (pairs[pair + BLOCKER_COUNT] !== 0) {
    pairs[pair + SLACK_MS] = Math.min(slackMs * SLACK_GROWTH, MOST_SLACK_MS)
    if (slackMs >= LEAST_SLACK_MS) {
      growth.radius = speed * slackMs
      growth.low = skyward < 0 ? SLACK_OVERHEAD * growth.radius : 0
      growth.high = skyward > 0 ? SLACK_OVERHEAD * growth.radius : 0
      widen(wideEye, eye)
      widen(wideTarget, target)
      if (stillBlock(fog, pairs, pair, wideEye, wideTarget)) {
        keepRegion(wideEye, pairs, pair + PROVEN_EYE, up)
        keepRegion(wideTarget, pairs, pair + PROVEN_BODY, up)
        return true
      }
      pairs[pair + SLACK_MS] = slackMs * SLACK_SHRINKAGE
    }
    if (stillBlock(fog, pairs, pair, eye, target)) return true
  }
  pairs[pair + SLACK_MS] = FIRST_SLACK_MS
  if (findBlockers(fog, viewer, pair)) return true
  pairs[pair + EXPOSED_AT] = fog.time
  return false
}

const list: SolidList = { solids: new Int32Array(SCREEN_LENGTH), count: 0 }

/** Whether the pair's blockers hide one region from the other. */
function stillBlock({ solids, limits }: Fog, pairs: Float64Array, pair: number, from: Region, to: Region): boolean {
  const count = pairs[pair + BLOCKER_COUNT]
  for (let index = 0; index < SCREEN_LENGTH; index++) list.solids[index] = pairs[pair + BLOCKERS + index]
  if (count === ALONE) return blocksAll(solids.data, list.solids[0] * SOLID_STRIDE, from, to, limits.up, true)
  list.count = count | 0
  return findScreen(solids.data, list, from, to, limits.up)
}

const beam = createBeam()
const sightLine = createProbe()

/** Looks for a screen of solids, then for one solid of any kind, and then for a door. */
function findBlockers(fog: Fog, viewer: Viewer, pair: number): boolean {
  const { solids, doors, limits } = fog
  const { eye, pairs } = viewer
  const { direction } = sightLine
  for (let axis = 0; axis < 3; axis++) direction[axis] = target.center[axis] - eye.center[axis]
  beam.range = Math.sqrt(direction[0] * direction[0] + direction[1] * direction[1] + direction[2] * direction[2])
  for (let axis = 0; axis < 3; axis++) {
    beam.origin[axis] = sightLine.origin[axis] = eye.center[axis]
    beam.axis[axis] = direction[axis] / beam.range
  }
  beam.padding = (eye.radius + target.radius) / 2
  beam.slope = 0
  if (list.solids.length <= solids.tree.nodeCount) list.solids = new Int32Array(solids.tree.nodeCount + SCREEN_LENGTH)
  list.count = findLeaves(solids.tree, beam, list.solids)

  // Whatever blocks every line blocks the one between the centres.
  sightLine.from = sightLine.seam = sightLine.count = 0
  sightLine.to = 1
  for (let index = 0; index < list.count; index++) cross(solids.data, list.solids[index], sightLine)
  let count = sightLine.count > 0 && findScreen(solids.data, list, eye, target, limits.up) ? list.count : 0
  for (let index = 0; index < sightLine.count && count === 0; index++) {
    list.solids[0] = sightLine.solids[index]
    if (blocksAll(solids.data, list.solids[0] * SOLID_STRIDE, eye, target, limits.up, true)) count = ALONE
  }
  pairs[pair + BLOCKER_COUNT] = count
  for (let index = 0; index < SCREEN_LENGTH; index++) pairs[pair + BLOCKERS + index] = list.solids[index]
  if (count !== 0) return true

  for (let door = 0; door < doors.count; door++) {
    if (!cross(doors.data, door, sightLine)) continue
    // To let the door move is to let both ends move the other way.
    growth.radius = growth.low = growth.high = limits.speed * viewer.gapMs
    widen(wideEye, eye)
    widen(wideTarget, target)
    const blocks = blocksAll(doors.data, door * SOLID_STRIDE, wideEye, wideTarget, limits.up, false)
    if (blocks && viewer.draws(doors.entities[door])) return true
  }
  return false
}

// Finds the place on a shooter's body that is nearest to the line of its shot. A client that predicts its movement
// fires from about where its body is now, and one that does not from where it was drawn, so any record between will do.
import { vec3 } from 'gl-matrix'
import { type BoneHistory, hasRecord, rigOf } from '../components/BoneHistory.ts'
import { CONTINUES, type Frame } from '../components/Frame.ts'
import { offsetFromCore } from '../geometry/shape.ts'
import { blankQuat, blankVec3, clamp, turn, type Vec3 } from '../geometry/vector.ts'
import type { CompiledHitbox } from '../rig/compile.ts'
import { measureExtent, placePoint, readRotation } from '../rig/pose.ts'
import type { LifeRecords } from './player.ts'

/** The place from which a body could best have fired along a line. */
export interface Muzzle {
  point: Vec3
  /** How far it is from the line. */
  gap: number
  /** The time of the record that it is on, the body's present extent, and the middles of its head and trunk then. */
  time: number
  extent: number
  anchors: Vec3[]
  /** The middles of its head and trunk in its newest record. */
  newestAnchors: Vec3[]
}

/** A client's body may be this far ahead of the newest record, by the inputs that still wait for their tick. */
const LEAD_MS = 35
/** A moving shooter leans, and is predicted less well. Having moved by this many extents doubles the tolerance. */
const DOUBLING_TRAVEL = 0.4
const PARTS = ['anchors', 'hitboxes'] as const

/** Writes the middle of a hitbox, as a frame has it. */
export const middleOf = (out: Vec3, { shape, boneOffset }: CompiledHitbox, frame: Frame, slot: number): Vec3 =>
  placePoint(out, shape.center, frame.poses, frame.offsets[slot] + boneOffset)

/**
 * Searches a life's records from the time `since` on, with each hitbox grown by `toleranceExtents`. It stops at the first
 * place on the line that is within both that and `keptExtents` of the origin.
 */
export function findMuzzle(
  history: BoneHistory,
  records: LifeRecords,
  since: number,
  origin: Vec3,
  direction: Vec3,
  toleranceExtents: number,
  keptExtents: number,
): Muzzle | undefined {
  const { slot } = records
  const frames = framesSince(history, records, since)
  if (frames.length === 0) return undefined
  const [newest] = frames
  const extent = measureExtent(rigOf(history, newest.rigs[slot]), newest.poses, newest.offsets[slot])
  const trunks = frames.map((frame) => middleOf(blankVec3(), trunkIn(history, frame, slot), frame, slot))
  const travel = trunks.reduce((most, trunk) => Math.max(most, vec3.distance(trunk, trunks[0])), 0)
  const tolerance = toleranceExtents * Math.min(extent + travel / DOUBLING_TRAVEL, 2 * extent)
  const nearEnough = Math.min(tolerance, keptExtents * extent)
  let best: { point: Vec3; gap: number; fromOrigin: number; frame: Frame } | undefined
  // Most shots start near the head or the trunk of some record, and then no limb need be looked at.
  search: for (const parts of PARTS) {
    for (const [index, frame] of frames.entries()) {
      const slide = slideTowards(history, frame, slot, index === 0, index === frames.length - 1, origin, direction)
      // Moving the line back is the same as moving the body on.
      const start = vec3.subtract(blankVec3(), origin, slide) as Vec3
      for (const hitbox of rigOf(history, frame.rigs[slot])[parts]) {
        const gap = nearestToLine(hitbox, frame, slot, start, direction, tolerance, best?.gap ?? Infinity)
        const fromOrigin = vec3.distance(nearest, start)
        // Passes over a hitbox that cannot be the best, and a line too far off to measure, which comes from no camera.
        if (!Number.isFinite(gap + fromOrigin)) continue
        // Of the places that the line runs through, the one nearest to its origin is the likeliest.
        if (best && (gap > best.gap || (gap === best.gap && fromOrigin >= best.fromOrigin))) continue
        best = { point: vec3.add(blankVec3(), nearest, slide) as Vec3, gap, fromOrigin, frame }
        if (gap === 0 && fromOrigin <= nearEnough) break search
      }
    }
  }
  if (best === undefined) return undefined
  const anchors = anchorsIn(history, best.frame, slot)
  return {
    point: best.point,
    gap: best.gap,
    time: best.frame.time,
    extent,
    anchors,
    newestAnchors: anchorsIn(history, newest, slot),
  }
}

/** The frames that hold a life's records, newest first, back to the one that shows the time `since`. */
function framesSince(history: BoneHistory, { slot, firstFrame, endFrame }: LifeRecords, since: number): Frame[] {
  const found: Frame[] = []
  for (let index = history.frames.length - 1; index >= 0; index--) {
    const frame = history.frames[index]
    if (frame.serial >= endFrame) continue
    if (frame.serial < firstFrame) break
    if (!hasRecord(history, frame, slot)) continue
    found.push(frame)
    if (frame.time <= since) break
  }
  return found
}

const trunkIn = (history: BoneHistory, frame: Frame, slot: number): CompiledHitbox =>
  rigOf(history, frame.rigs[slot]).anchors.at(-1) as CompiledHitbox

const anchorsIn = (history: BoneHistory, frame: Frame, slot: number): Vec3[] =>
  rigOf(history, frame.rigs[slot]).anchors.map((hitbox) => middleOf(blankVec3(), hitbox, frame, slot))

/**
 * A client draws its body between ticks. This is how far to slide a record along its path to bring it nearest to a line.
 * It may slide back towards the record before it, and the newest may also slide a little ahead.
 */
function slideTowards(
  history: BoneHistory,
  frame: Frame,
  slot: number,
  isNewest: boolean,
  isOldest: boolean,
  origin: Vec3,
  direction: Vec3,
): Vec3 {
  const before = history.frames[frame.serial - history.frames[0].serial - 1]
  if (!(before && frame.flags[slot] & CONTINUES)) return [0, 0, 0]
  const trunk = trunkIn(history, frame, slot)
  const middle = middleOf(blankVec3(), trunk, frame, slot)
  const step = vec3.subtract(blankVec3(), middle, middleOf(blankVec3(), trunk, before, slot))
  const sideways = vec3.scaleAndAdd(blankVec3(), step, direction, -vec3.dot(step, direction))
  const share = vec3.dot(vec3.subtract(middle, origin, middle), sideways) / vec3.squaredLength(sideways) || 0
  const most = isNewest ? LEAD_MS / Math.max(frame.time - before.time, 1) : 0
  return vec3.scale(step, step, clamp(share, isOldest ? 0 : -1, most)) as Vec3
}

const nearest = blankVec3()
const middle = blankVec3()
const offset = blankVec3()
const fromCore = blankVec3()
const boneRotation = blankQuat()

/**
 * Writes to `nearest` the point of a line that is abreast of a hitbox, pulled to within `tolerance` of that hitbox.
 * Returns how far it was pulled, or Infinity if that is sure to be more than `mostGap`.
 */
function nearestToLine(
  hitbox: CompiledHitbox,
  frame: Frame,
  slot: number,
  start: Vec3,
  direction: Vec3,
  tolerance: number,
  mostGap: number,
): number {
  const { shape } = hitbox
  middleOf(middle, hitbox, frame, slot)
  const along = vec3.dot(vec3.subtract(offset, middle, start), direction)
  vec3.subtract(offset, vec3.scaleAndAdd(offset, start, direction, along), middle)
  if (vec3.length(offset) - hitbox.bound - tolerance > mostGap) return Infinity
  readRotation(boneRotation, frame.poses, frame.offsets[slot] + hitbox.boneOffset)
  turn(offset, offset, boneRotation, -1)
  turn(offset, offset, shape.rotation, -1)
  const reach = shape.radius + tolerance
  const toCore = vec3.length(offsetFromCore(fromCore, shape, offset))
  // Built outwards from the hitbox, so that the rounding of a huge origin cannot carry the point away from it.
  for (let axis = 0; axis < 3; axis++) offset[axis] = clamp(offset[axis], -shape.half[axis], shape.half[axis])
  vec3.scaleAndAdd(offset, offset, fromCore, toCore > reach ? reach / toCore : 1)
  turn(offset, offset, shape.rotation, 1)
  turn(offset, offset, boneRotation, 1)
  vec3.add(nearest, middle, offset)
  return Math.max(toCore - reach, 0)
}

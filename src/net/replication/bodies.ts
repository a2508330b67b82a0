// What the server keeps of each replicated entity that has hitboxes, so that it can later pose it from its fields.
import { CONTINUES, type Frame, rigOf, slotOf } from '../../api/driver.ts'
import { BOX_STRIDE } from '../../geometry/box.ts'
import { measureExtent } from '../../rig/pose.ts'
import { FIRST_FIELD } from '../state/layout.ts'
import { LEVELS } from './access.ts'
import { setBit } from './bitset.ts'
import type { Capture } from './capture.ts'
import { RIG } from './versions.ts'

/** Where an entity's row of raw values holds the frame's serial. Any other number marks the row as out of date. */
const RAW_SERIAL = 0
const FRAMES_PER_SIZE = 64
const MOST_EXTENTS = 8
const STEP_FADE = 0.995

/** A frame's raw values, if they include those of the entity in this slot of the bones' history. */
export function rawValuesOf({ rawOf, layout }: Capture, frame: Frame, body: number): Float64Array | undefined {
  const raw = rawOf.get(frame)
  return raw?.[body * layout.absent.length + RAW_SERIAL] === frame.serial ? raw : undefined
}

/** Notes the raw values, the rig and the size of each of the first `count` net ids that were read, if it is tracked. */
export function noteBodies(capture: Capture, frame: Frame, count: number): void {
  const { history, layout, raw, current, entities } = capture
  const { read, size } = capture.table
  const { rows } = capture.versions
  const { length } = layout.absent
  let kept = capture.rawOf.get(frame)
  if (kept === undefined || kept.length < frame.rigs.length * length) {
    kept = new Float64Array(frame.rigs.length * length)
    capture.rawOf.set(frame, kept)
  }
  let largest = 0
  let longest2 = 0
  for (let index = 0; index < count; index++) {
    const netId = read[index]
    const body = slotOf(history, entities.table.eid[netId])
    const rig = frame.rigs[body]
    for (let level = 0; level < LEVELS; level++) rows[current[netId * LEVELS + level] + RIG] = rig
    if (!(rig > 0)) continue
    setBit(capture.sets.tracked, netId, true)
    kept[body * length + RAW_SERIAL] = frame.serial
    for (let field = FIRST_FIELD; field < length; field++) kept[body * length + field] = raw[netId * length + field]
    const continues = (frame.flags[body] & CONTINUES) !== 0
    if (continues) longest2 = Math.max(longest2, history.slots.step2[body])
    // A size shrinks slowly, since a client may still be drawing the larger pose. 16 net ids are measured on each turn.
    if (!continues || (frame.serial + (netId >> 4)) % FRAMES_PER_SIZE === 0)
      size[netId] = Math.max(measureSize(capture, frame, netId, body), 0.75 * size[netId])
    largest = Math.max(largest, size[netId])
  }
  capture.largestSize = largest
  capture.longestStep = Math.max(Math.sqrt(longest2), STEP_FADE * capture.longestStep)
}

/** The scale on which a change of pose can move a hitbox: the extent, or how far the body is from its own position. */
function measureSize({ history, layout, raw }: Capture, frame: Frame, netId: number, body: number): number {
  const extent = measureExtent(rigOf(history, frame.rigs[body]), frame.poses, frame.offsets[body])
  const start = netId * layout.absent.length + (layout.position?.start ?? 0)
  let size = extent
  for (const [field, axis] of layout.axes.entries()) {
    const middle = (frame.bounds[body * BOX_STRIDE + axis] + frame.bounds[body * BOX_STRIDE + axis + 3]) / 2
    size = Math.max(size, Math.abs(middle - raw[start + field]) || 0)
  }
  return Math.min(size, MOST_EXTENTS * extent)
}

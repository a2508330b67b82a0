// Poses an entity as one client drew it: the drawn values go into its row of the game's columns, the rig's own writer
// runs, and the row is put back. Nothing else runs in between.

import { rigOf } from '../../components/BoneHistory.ts'
import { type Beam, BOX_STRIDE, meetsBox } from '../../geometry/box.ts'
import { type Body, limitShift, showPose } from '../../query/body.ts'
import { findMismatch, isAsRecorded, limitPose, tryPose } from '../../query/drawn.ts'
import { blendBounds, frameAhead, type Moment } from '../../query/moment.ts'
import type { Sight } from '../../query/sight.ts'
import type { CompiledRig } from '../../rig/compile.ts'
import { boundPose, measureExtent } from '../../rig/pose.ts'
import { blendField, drawFields, holdsGroup, progressAt, type Sample, shareOf, snapTime } from '../state/draw.ts'
import { type Layout, LIFE, loadFields, refreshColumns, saveFields } from '../state/layout.ts'
import type { Baselines } from './baselines.ts'
import { type Capture, RAW_SERIAL } from './capture.ts'
import { createSamples, findSamples, newestOf, type Received, type Samples, type VersionSample } from './samples.ts'
import { BEGAN, ENDED, RIG } from './versions.ts'

/** What making pictures takes, for all clients. */
export interface Painter {
  readonly capture: Capture
  readonly samples: Samples
  /** The game's own values, while a row holds others. */
  readonly saved: Float64Array
  /** Hears of a writer that does not follow from the replicated fields. */
  readonly onMismatch: (eid: number, bone: string, distance: number) => void
}

/** A client that disowns snapshots moves no hitbox by more than this share of the target's extent. */
const SHIFT_PER_EXTENT = 0.5
/** Apart from its position, a drawn body is looked for within this share of its size of the recorded one. */
const POSE_PER_SIZE = 0.5
/** In a crowd a lost snapshot makes an entity wait for its turn again. Up to this many in a row count as honest loss. */
const MOST_LOST = 3

/** A painter of a capture's entities. */
export const createPainter = (capture: Capture, onMismatch: Painter['onMismatch']): Painter => ({
  capture,
  samples: createSamples(capture.layout.absent),
  saved: new Float64Array(capture.layout.absent.length),
  onMismatch,
})

/** The picture of a client that had these snapshots, and how far from the records any of it can be. */
export function pictureOf(
  painter: Painter,
  client: Baselines,
  had: Received['had'],
): Pick<Sight, 'picture' | 'maxShift'> {
  const { largestSize, longestStep } = painter.capture
  const received = { client, had, newest: 0 }
  const maxShift = POSE_PER_SIZE * largestSize + longestStep * lagFramesOf(painter.capture, received)
  return { picture: (body, moment, beam) => paint(painter, received, body, moment, beam, maxShift), maxShift }
}

/** How many frames behind a client's picture can be. Each snapshot that it lacks may have made an entity wait again. */
function lagFramesOf({ versions }: Capture, received: Received): number {
  const { client, had } = received
  let lost = 0
  if (client.waitFrames * (1 + MOST_LOST) > client.gapFrames / 2)
    for (let snapshot = newestOf(received); snapshot >= client.oldest && lost < MOST_LOST; snapshot--)
      if (!had(snapshot)) lost++
  return Math.min(Math.max(client.gapFrames / 2, client.waitFrames * (1 + lost)), versions.serial - versions.expired)
}

function paint(
  painter: Painter,
  received: Received,
  body: Body,
  moment: Moment,
  beam: Beam | undefined,
  maxShift: number,
): void {
  const { capture, samples } = painter
  const { versions, history, layout } = capture
  const slot = capture.entities.slotByEid.get(body.entity)
  const time = snapTime(moment.time)
  // A client predicts its own entity, and does not draw it from the snapshots.
  if (slot === undefined || slot === received.client.rights.slot) return
  if (!findSamples(samples, received, versions, slot, time)) return
  const { from, to, disowned, leftOut } = samples
  const progress = progressAt(from, to, time)
  const shown = progress < 1 ? from : to
  const isThisLife =
    shown.values[LIFE] === capture.slots.life[slot] &&
    versions.rows[shown.version + BEGAN] >= history.slots.bornAt[body.slot]
  const raw = capture.rawOf.get(moment.older)
  if (!isThisLife || raw?.[body.slot * layout.absent.length + RAW_SERIAL] !== moment.older.serial) return

  const gap = measureShift(body, capture, moment, raw, samples, progress)
  const reach = gap + POSE_PER_SIZE * capture.slots.size[slot]
  body.isMissed = beam !== undefined && !mayMeet(beam, blendBounds(moment, body.slot), reach - maxShift)
  if (body.isMissed) return
  let limit = Infinity
  if (disowned > 0) {
    limit = SHIFT_PER_EXTENT * measureExtent(body.rig, body.from, body.fromOffset)
    if (disowned <= MOST_LOST) limit += (reach * leftOut) / (leftOut + disowned)
    limitShift(body.shift, limit)
  }

  const rig = drawnRig(capture, body, moment, shown)
  const missesRecords = beam && limit === Infinity && !mayMeet(beam, blendBounds(moment, body.slot), gap - maxShift)
  if (
    poseFromFields(painter, body, rig, raw, progress, missesRecords ? beam : undefined, maxShift) &&
    keepWithin(body, rig, moment, limit)
  )
    showPose(body, rig, rig.pose)
}

/**
 * Writes the drawn pose to `rig.pose`. False if the writer does not follow from the fields. Also false, without asking
 * that, if a beam that is `passing` the records passes the drawn pose too, as it does for most candidates.
 */
function poseFromFields(
  painter: Painter,
  body: Body,
  rig: CompiledRig,
  raw: Float64Array,
  progress: number,
  passing: Beam | undefined,
  maxShift: number,
): boolean {
  const { layout, history } = painter.capture
  const shown = progress < 1 ? painter.samples.from : painter.samples.to
  refreshColumns(layout)
  saveRow(painter.saved, layout, body.entity, shown)
  let mismatch: ReturnType<typeof findMismatch>
  try {
    if (passing) {
      if (!poseAsDrawn(painter, body, rig, raw, progress)) return false
      boundPose(drawnBounds, 0, rig)
      body.isMissed = !mayMeet(passing, drawnBounds, -maxShift)
      if (body.isMissed) return false
    }
    // A writer that gives the recorded bones from the recorded fields reads nothing else that has changed since.
    loadRow(layout, body.entity, shown, raw, body.slot * layout.absent.length)
    if (!tryPose(history, body.rig, body.entity)) return false
    mismatch = findMismatch(body)
    if (mismatch === undefined) return poseAsDrawn(painter, body, rig, raw, progress)
  } finally {
    loadRow(layout, body.entity, shown, painter.saved, 0)
  }
  painter.onMismatch(body.entity, mismatch.bone, mismatch.distance)
  return false
}

/** Writes the drawn fields to the entity's row, and their pose to `rig.pose`. False if that is no pose of theirs. */
function poseAsDrawn(painter: Painter, body: Body, rig: CompiledRig, raw: Float64Array, progress: number): boolean {
  const { layout, history } = painter.capture
  const { entity, slot } = body
  drawFields(layout, entity, painter.samples.from, painter.samples.to, progress)
  // A writer that reads a scene graph matches the records while its entity stands still, and then ignores the position.
  return (
    tryPose(history, rig, entity) &&
    !(isAsRecorded(body, rig) && hasMoved(layout, entity, raw, slot * layout.absent.length))
  )
}

function saveRow(out: Float64Array, { groups }: Layout, eid: number, sample: Sample): void {
  for (const group of groups) if (holdsGroup(sample, group)) saveFields(group, eid, out, 0)
}

function loadRow({ groups }: Layout, eid: number, sample: Sample, values: Float64Array, offset: number): void {
  for (const group of groups) if (holdsGroup(sample, group)) loadFields(group, eid, values, offset)
}

/** Whether an entity's row has a position that differs from the recorded one by more than rounding. */
const hasMoved = ({ position }: Layout, eid: number, raw: Float64Array, offset: number): boolean =>
  position?.columns.some(
    (column, field) => Math.abs(column[eid] - raw[offset + position.start + field]) > position.step,
  ) ?? false

/** Sets the body's shift to the way from its true position to the drawn one, and returns the length of that. */
function measureShift(
  body: Body,
  capture: Capture,
  moment: Moment,
  raw: Float64Array,
  { from, to }: Samples,
  progress: number,
): number {
  const { position, axes, absent } = capture.layout
  const shown = progress < 1 ? from : to
  if (position === undefined || !holdsGroup(shown, position)) return 0
  const ahead = capture.rawOf.get(frameAhead(moment, body.slot)) ?? raw
  const share = shareOf(position, from, to, progress)
  const { shift } = body
  for (let field = 0, at = body.slot * absent.length + position.start; field < axes.length; field++, at++)
    shift[axes[field]] =
      blendField(position, field, shown, to, share) - (raw[at] + (ahead[at] - raw[at]) * moment.blend)
  limitShift(shift, Infinity)
  return Math.sqrt(shift[0] * shift[0] + shift[1] * shift[1] + shift[2] * shift[2])
}

/** Whether the beam, with `padding` more, meets a box. */
function mayMeet(beam: Beam, bounds: Float32Array, padding: number): boolean {
  const usual = beam.padding
  beam.padding += padding
  const meets = meetsBox(beam, bounds, 0)
  beam.padding = usual
  return meets === 1
}

/** A client picks the rig from fields that hold until the next sample, so it draws the one that went with those. */
function drawnRig(
  { versions: { rows }, history }: Capture,
  body: Body,
  { older }: Moment,
  { version }: VersionSample,
): CompiledRig {
  const isInForce =
    rows[version + BEGAN] <= older.serial && (rows[version + ENDED] === 0 || rows[version + ENDED] > older.serial)
  return isInForce || rows[version + RIG] === 0 ? body.rig : rigOf(history, rows[version + RIG])
}

const drawnBounds = /* @__PURE__ */ new Float32Array(BOX_STRIDE)

/** Keeps `rig.pose` within `limit` of the records. False if it is another rig's, and reaches further than that. */
function keepWithin(body: Body, rig: CompiledRig, moment: Moment, limit: number): boolean {
  if (limit === Infinity) return true
  if (rig === body.rig) {
    body.shift.fill(0)
    limitPose(body, limit)
    return true
  }
  const bounds = blendBounds(moment, body.slot)
  boundPose(drawnBounds, 0, rig)
  const most = Math.max(limit, SHIFT_PER_EXTENT * measureExtent(rig, rig.pose, 0))
  return drawnBounds.every((side, at) => Math.abs(side - bounds[at]) <= most)
}

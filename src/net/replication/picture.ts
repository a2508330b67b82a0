// Poses an entity as one client drew it: the drawn values go into its row of the game's columns, the rig's own writer
// runs, and the row is put back. Nothing else runs in between.

import type { Sight } from '../../api/driver.ts'
import {
  type Body,
  blendBounds,
  frameAhead,
  limitPose,
  limitShift,
  type Moment,
  rigOf,
  showPose,
  tryPose,
} from '../../api/driver.ts'
import { type Beam, BOX_STRIDE, meetsBox } from '../../geometry/box.ts'
import { clamp } from '../../geometry/vector.ts'
import type { CompiledRig } from '../../rig/compile.ts'
import { boundPose, measureExtent } from '../../rig/pose.ts'
import { blendField, drawFields, findProgress, holdsGroup, shareOf, snapTime } from '../state/draw.ts'
import { LIFE, loadFields, refreshColumns, saveFields } from '../state/layout.ts'
import type { BackFill } from './back-fill.ts'
import type { Baselines } from './baselines.ts'
import { rawValuesOf } from './bodies.ts'
import type { Capture } from './capture.ts'
import { createSamples, findSamples, newestOf, type Received, type Samples, type VersionSample } from './samples.ts'
import { BEGAN, ENDED, RIG } from './versions.ts'
import type { WriterCheck } from './writers.ts'

/** What it takes to work out any client's picture. */
export interface Pictures {
  readonly capture: Capture
  readonly writers: WriterCheck
  readonly samples: Samples
  /** The game's own values, while a row holds others. */
  readonly saved: Float64Array
}

/** A client that says it missed snapshots moves no hitbox by more than this share of the target's extent. */
const SHIFT_PER_EXTENT = 0.5
/** Apart from its position, a drawn body is looked for within this share of its size of the recorded one. */
const POSE_PER_SIZE = 0.5
/** In a crowd a lost snapshot makes an entity wait for its turn again. Up to this many in a row count as honest loss. */
const MOST_LOST = 3

/** Makes room to work out pictures of a capture's entities. */
export const createPictures = (capture: Capture, writers: WriterCheck, backFill: BackFill): Pictures => ({
  capture,
  writers,
  samples: createSamples(backFill),
  saved: new Float64Array(capture.layout.absent.length),
})

/** The picture of a client that had these snapshots, and how far from the records any of it can be. */
export function pictureOf(
  pictures: Pictures,
  client: Baselines,
  had: Received['had'],
): Pick<Sight, 'picture' | 'maxShift'> {
  const { largestSize, longestStep } = pictures.capture
  const received = { client, had, newest: 0 }
  const maxShift = POSE_PER_SIZE * largestSize + longestStep * lagFramesOf(pictures.capture, received)
  return { picture: (body, moment, beam) => redraw(pictures, received, body, moment, beam, maxShift), maxShift }
}

/** How many frames behind a client's picture can be. Each snapshot that it lacks may have made an entity wait again. */
function lagFramesOf({ versions }: Capture, received: Received): number {
  const { client, had } = received
  let lost = 0
  if (client.waitFrames * (1 + MOST_LOST) > client.gapFrames / 2)
    for (let snapshot = newestOf(received); snapshot >= client.oldest && lost < MOST_LOST; snapshot--)
      if (!had(snapshot)) lost++
  return clamp(client.gapFrames / 2, client.waitFrames * (1 + lost), versions.serial - versions.expired)
}

/**
 * Changes a recorded body to what the client drew. It ends as the pose that the drawn fields give, or else as the recorded
 * bones, moved to the drawn position.
 */
function redraw(
  pictures: Pictures,
  received: Received,
  body: Body,
  moment: Moment,
  beam: Beam | undefined,
  maxShift: number,
): void {
  const { capture, samples } = pictures
  const { versions, history } = capture
  const netId = capture.entities.netIdByEid.get(body.entity)
  const time = snapTime(moment.time)
  // A client predicts its own entity, and does not draw it from the snapshots.
  if (netId === undefined || netId === received.client.rights.netId) return
  if (!findSamples(samples, received, versions, netId, time)) return
  const { from, to, missed, leftOut } = samples
  const { progress } = findProgress(samples)
  const shown = progress < 1 ? from : to
  const isThisLife =
    shown.values[LIFE] === capture.table.life[netId] &&
    versions.rows[shown.version + BEGAN] >= history.slots.bornAt[body.slot]
  const raw = rawValuesOf(capture, moment.older, body.slot)
  if (!isThisLife || raw === undefined) return

  const gap = measureShift(body, capture, moment, raw, samples)
  const reach = gap + POSE_PER_SIZE * capture.table.size[netId]
  body.isMissed = beam !== undefined && !mayMeet(beam, blendBounds(moment, body.slot), reach - maxShift)
  if (body.isMissed) return
  let limit = Infinity
  if (missed > 0) {
    limit = SHIFT_PER_EXTENT * measureExtent(body.rig, body.from, body.fromOffset)
    if (missed <= MOST_LOST) limit += (reach * leftOut) / (leftOut + missed)
    limitShift(body.shift, limit)
  }

  const rig = drawnRig(capture, body, moment, shown)
  if (pictures.writers.unreplicated.has(rig) || !poseAsDrawn(pictures, body.entity, rig)) return
  if (limit === Infinity || keepNearRecords(body, rig, moment, limit)) showPose(body, rig, rig.pose)
}

/** Writes the pose of the drawn fields to `rig.pose`. False if the writer fails on them. */
function poseAsDrawn({ capture, samples, saved }: Pictures, eid: number, rig: CompiledRig): boolean {
  const { layout, history } = capture
  const shown = samples.progress < 1 ? samples.from : samples.to
  refreshColumns(layout)
  for (const group of layout.groups) if (holdsGroup(shown, group)) saveFields(group, eid, saved, 0)
  drawFields(layout, eid, samples)
  const isPosed = tryPose(history, rig, eid)
  for (const group of layout.groups) if (holdsGroup(shown, group)) loadFields(group, eid, saved, 0)
  return isPosed
}

/** Sets the body's shift to the way from its true position to the drawn one, and returns the length of that. */
function measureShift(
  body: Body,
  capture: Capture,
  moment: Moment,
  raw: Float64Array,
  { from, to, progress }: Samples,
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

/**
 * Brings `rig.pose` within `limit` of the records. Another rig has other hitboxes, so only its bounds can be compared,
 * and this returns false if they are too far.
 */
function keepNearRecords(body: Body, rig: CompiledRig, moment: Moment, limit: number): boolean {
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

// A client can draw a pose only if the rig's writer works it out from replicated fields. Each tick, one entity's writer
// is given its fields from the oldest frame, and must come back with that frame's bones.
import { DEAD, type Frame, findMismatch, rigOf, slotOf, tryPose } from '../../api/driver.ts'
import type { CompiledRig } from '../../rig/compile.ts'
import { loadFields, MEMBERS, saveFields } from '../state/layout.ts'
import { nextNetIdIn } from './bitset.ts'
import { rawValuesOf } from './bodies.ts'
import type { Capture } from './capture.ts'

/** What is known of a room's pose writers. */
export interface WriterCheck {
  /** The rigs whose writers were found to read something else. Shots meet their recorded bones from then on. */
  readonly unreplicated: Set<CompiledRig>
  /** The net id that was looked at last, or −1. */
  netId: number
  /** The game's own values, while a row holds older ones. */
  readonly saved: Float64Array
  readonly onMismatch: (eid: number, bone: string, distance: number) => void
}

/** The most net ids with hitboxes that one tick looks through for an entity whose pose has changed. */
const MOST_TRIED = 16

/** A check that has found nothing wrong yet. */
export const createWriterCheck = (valueCount: number, onMismatch: WriterCheck['onMismatch']): WriterCheck => ({
  unreplicated: new Set(),
  netId: -1,
  saved: new Float64Array(valueCount),
  onMismatch,
})

/** Checks the writer of the next entity whose pose has changed. One that kept still would pass whatever it reads. */
export function checkNextWriter(check: WriterCheck, capture: Capture, frame: Frame): void {
  const { history, entities, sets } = capture
  for (let tried = 0; tried < MOST_TRIED; tried++) {
    check.netId = nextNetIdIn(sets.tracked, capture.words, check.netId)
    if (check.netId < 0) return
    const body = slotOf(history, entities.table.eid[check.netId])
    const rig = rigOf(history, frame.rigs[body])
    const older = history.frames[Math.max(history.slots.bornAt[body] - history.frames[0].serial, 0)]
    if (older === undefined || older.rigs[body] !== frame.rigs[body] || check.unreplicated.has(rig)) continue
    // The dead cannot be hit, and are often ragdolls.
    if (((older.flags[body] | frame.flags[body]) & DEAD) !== 0 || isSamePose(older, frame, body, rig)) continue
    checkWriter(check, capture, older, body, rig)
    return
  }
}

function isSamePose(older: Frame, newer: Frame, body: number, { pose }: CompiledRig): boolean {
  let at = pose.length - 1
  while (at >= 0 && older.poses[older.offsets[body] + at] === newer.poses[newer.offsets[body] + at]) at--
  return at < 0
}

function checkWriter(check: WriterCheck, capture: Capture, older: Frame, body: number, rig: CompiledRig): void {
  const { layout, history, steps } = capture
  const { length } = layout.absent
  const eid = history.slots.entity[body]
  const members = steps[check.netId * length + MEMBERS]
  const raw = rawValuesOf(capture, older, body)
  if (raw === undefined) return
  // Private fields are left as they are now, since most clients cannot draw from them.
  for (const group of layout.groups) {
    if (group.access > 0 || (members & group.bit) === 0) continue
    saveFields(group, eid, check.saved, 0)
    loadFields(group, eid, raw, body * length)
  }
  const isPosed = tryPose(history, rig, eid)
  for (const group of layout.groups)
    if (group.access === 0 && (members & group.bit) !== 0) loadFields(group, eid, check.saved, 0)
  const mismatch = isPosed ? findMismatch(rig, older.poses, older.offsets[body]) : undefined
  if (mismatch === undefined) return
  check.unreplicated.add(rig)
  check.onMismatch(eid, mismatch.bone, mismatch.distance)
}

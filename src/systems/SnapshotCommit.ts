import { flyProjectiles } from '../combat/projectiles.ts'
import { addFrame, type BoneHistory, rigOf, takeFrame, writePose } from '../components/BoneHistory.ts'
import { CONTINUES, CUT, DEAD, type Frame, fitFrame, INVULNERABLE } from '../components/Frame.ts'
import { BOX_STRIDE } from '../geometry/box.ts'
import { indexFrame } from '../query/broad.ts'
import { presentFrame } from '../query/moment.ts'
import type { CompiledRig } from '../rig/compile.ts'
import { BONE_STRIDE } from '../rig/format.ts'
import { boundPose, measureExtent } from '../rig/pose.ts'
import { type Room, reportError } from '../room.ts'
import { enterSystem } from './order.ts'

/** Makes the tick's one record, under the time that `MovementCommit` noted: the bones, then the replicated fields. */
export function SnapshotCommit(room: Room): void {
  enterSystem(room, 'SnapshotCommit', 'MovementCommit')
  recordFrame(room)
  // Before the fields are recorded, so that a projectile is replicated where it is at this frame's time.
  flyProjectiles(room, (cause) => reportError(room, 'the occluder threw, and a projectile was dropped.', cause))
  for (const driver of room.drivers) driver.record(presentFrame(room.history))
}

/** Records a frame under `room.pendingTime`, whatever system ran last. */
export function recordFrame(room: Room): void {
  const { history, hitbox, options } = room
  const { slots, slotCount } = history
  const previous = presentFrame(history)
  // Kept out of the ring until it is whole, since a pose writer may run a query.
  const frame = takeFrame(history, room.historyMs, options.tickRate)
  frame.serial = history.nextSerial++
  frame.time = room.pendingTime
  fitFrame(frame, slotCount, history.poseLength)

  let offset = 0
  for (let slot = 1; slot < slotCount; slot++) {
    const rigId = slots.rig[slot]
    frame.rigs[slot] = frame.flags[slot] = 0
    if (rigId === 0) continue
    const rig = rigOf(history, rigId)
    const eid = slots.entity[slot]
    const isPosed = readPose(room, rig, frame, slot, eid)
    const wasPosed = slots.trackedAt[slot] <= previous.serial && previous.rigs[slot] !== 0
    const isCut = slots.cut[slot] !== 0 || (isPosed && wasPosed && hasJumped(history, rig, frame, previous, slot))
    slots.cut[slot] = 0
    if (isCut) slots.cuts[slot]++
    frame.flags[slot] = isCut ? CUT : 0
    if (!isPosed) continue

    frame.poses.set(rig.pose, offset)
    frame.offsets[slot] = offset
    offset += rig.pose.length
    frame.rigs[slot] = rigId
    frame.flags[slot] |=
      (!isCut && previous.rigs[slot] === rigId ? CONTINUES : 0) |
      (hitbox.invulnerable[eid] ? INVULNERABLE : 0) |
      (hitbox.dead[eid] ? DEAD : 0)
  }
  indexFrame(history, frame, previous)
  addFrame(history, frame)
}

/** Has the game write a pose, and bounds it. A bad one is reported, and leaves the entity out of this frame. */
function readPose(room: Room, rig: CompiledRig, frame: Frame, slot: number, eid: number): boolean {
  const { slots } = room.history
  let cause: unknown
  try {
    writePose(room.history, rig, eid)
    if (boundPose(frame.bounds, slot, rig)) {
      slots.faulty[slot] = 0
      return true
    }
  } catch (error) {
    cause = error
  }
  room.counters.badPoses++
  if (slots.faulty[slot] === 0) {
    slots.faulty[slot] = 1
    reportError(room, `entity ${eid} cannot be hit until its pose is mended: ${describeFault(rig, cause)}`, cause)
  }
  return false
}

function describeFault({ pose, source }: CompiledRig, cause: unknown): string {
  if (cause !== undefined) return `its pose writer threw "${cause instanceof Error ? cause.message : String(cause)}".`
  const bone = source.bones[Math.floor(pose.findIndex((value) => !Number.isFinite(value)) / BONE_STRIDE)]
  if (bone === undefined) return 'its numbers are too large.'
  return `the bone ${JSON.stringify(bone)} is not finite or was not written. Write seven numbers for each bone.`
}

/** A step is a teleport if it is over this many extents, and this many times the step before. */
const JUMP_EXTENTS = 5
const JUMP_STEPS = 10

/** Whether a step that the game did not flag is a teleport all the same. */
function hasJumped({ slots }: BoneHistory, rig: CompiledRig, frame: Frame, previous: Frame, slot: number): boolean {
  let step2 = 0
  for (let at = slot * BOX_STRIDE, end = at + 3; at < end; at++) {
    const moved = (frame.bounds[at] + frame.bounds[at + 3] - previous.bounds[at] - previous.bounds[at + 3]) / 2
    step2 += moved * moved
  }
  const lastStep2 = slots.step2[slot]
  slots.step2[slot] = step2
  return (
    step2 > JUMP_EXTENTS ** 2 * rig.leastExtent ** 2 &&
    step2 > JUMP_STEPS ** 2 * lastStep2 &&
    step2 > JUMP_EXTENTS ** 2 * measureExtent(rig, rig.pose, 0) ** 2
  )
}

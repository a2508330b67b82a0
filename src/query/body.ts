// One entity's bones as a query meets them: blended from the records, or posed as a client drew them.

import { quat } from 'gl-matrix'
import { type BoneHistory, hasRecord, rigOf } from '../components/BoneHistory.ts'
import type { Beam } from '../geometry/box.ts'
import { blankQuat, blankVec3, type Quat, type Vec3 } from '../geometry/vector.ts'
import type { CompiledRig } from '../rig/compile.ts'
import { BONE_STRIDE } from '../rig/format.ts'
import { readRotation } from '../rig/pose.ts'
import { frameAhead, type Moment } from './moment.ts'

/** An entity at one moment. Each bone is a blend of two poses, moved by `shift`. */
export interface Body {
  /** Negative if the entity has been removed. */
  entity: number
  slot: number
  rig: CompiledRig
  from: Float32Array
  fromOffset: number
  to: Float32Array
  toOffset: number
  blend: number
  readonly shift: Float64Array
  /** Holds the pose that `showPose` was given. */
  drawn: Float32Array
  /** Whether its picture has found that the beam passes it by. */
  isMissed: boolean
}

/**
 * Changes a recorded body to what one client drew of it at `moment`. One that cannot come near `beam` it may just mark
 * as missed.
 */
export type Picture = (body: Body, moment: Moment, beam?: Beam) => void

/** Writes to `out` how far from its true place at `time` a client drew `entity`. `out` comes filled with zeros. */
export type Shift = (entity: number, time: number, out: Float64Array) => void

/** How one player's picture differs from the records. */
export interface Distortion {
  /** @internal */
  picture: Picture | undefined
  shift: Shift | undefined
  maxShift: number
}

/** Where a bone was. */
export interface BonePose {
  position: Vec3
  rotation: Quat
  /** The time that was used. */
  time: number
}

const NO_POSE = /* @__PURE__ */ new Float32Array(0)
const NO_RIG = {} as CompiledRig

/** A body yet to be found. */
export const createBody = (): Body => ({
  entity: 0,
  slot: 0,
  rig: NO_RIG,
  from: NO_POSE,
  fromOffset: 0,
  to: NO_POSE,
  toOffset: 0,
  blend: NaN,
  shift: new Float64Array(3),
  drawn: NO_POSE,
  isMissed: false,
})

/** Lets go of a room's frames and rigs. */
export function releaseBody(body: Body): void {
  body.from = body.to = NO_POSE
  body.rig = NO_RIG
}

/** Finds the body of a slot that has a record at `moment`. The game's code may run here, so no scratch is live. */
export function findBody(
  body: Body,
  history: BoneHistory,
  moment: Moment,
  slot: number,
  distortion?: Distortion,
  beam?: Beam,
): Body {
  const { older } = moment
  const newer = frameAhead(moment, slot)
  body.entity = history.slots.entity[slot]
  body.slot = slot
  body.rig = rigOf(history, older.rigs[slot])
  body.from = older.poses
  body.fromOffset = older.offsets[slot]
  body.to = newer.poses
  body.toOffset = newer.offsets[slot]
  body.blend = moment.blend
  body.isMissed = false
  body.shift[0] = body.shift[1] = body.shift[2] = 0
  if (distortion === undefined || body.entity < 0) return body
  // A pose writer that asks for a view gets the records, or it would call itself without end.
  if (distortion.picture !== undefined && !history.isPosing) distortion.picture(body, moment, beam)
  else if (distortion.shift !== undefined) {
    distortion.shift(body.entity, moment.time, body.shift)
    limitShift(body.shift, distortion.maxShift)
  }
  return body
}

/** The body of a slot, if it has a record at `moment`. */
export const bodyAt = (
  history: BoneHistory,
  moment: Moment,
  slot: number,
  distortion?: Distortion,
): Body | undefined =>
  hasRecord(history, moment.older, slot) ? findBody(createBody(), history, moment, slot, distortion) : undefined

/** Cuts a shift to a length. One that is not finite becomes none. */
export function limitShift(shift: Float64Array, limit: number): void {
  const length = Math.sqrt(shift[0] * shift[0] + shift[1] * shift[1] + shift[2] * shift[2])
  if (!(length < Infinity)) shift.fill(0)
  else if (length > limit) for (let axis = 0; axis < 3; axis++) shift[axis] *= limit / length
}

/** Gives a body a copy of `pose`, in place of its records. */
export function showPose(body: Body, rig: CompiledRig, pose: ArrayLike<number>): void {
  if (body.drawn.length < pose.length) body.drawn = new Float32Array(pose.length)
  body.drawn.set(pose)
  body.rig = rig
  body.from = body.to = body.drawn
  body.fromOffset = body.toOffset = body.blend = 0
  body.shift[0] = body.shift[1] = body.shift[2] = 0
}

/** Writes the position of the bone at `boneOffset` in the body's pose. */
export function bonePosition(out: Vec3, body: Body, boneOffset: number): Vec3 {
  for (let axis = 0; axis < 3; axis++) {
    const from = body.from[body.fromOffset + boneOffset + axis]
    out[axis] = from + (body.to[body.toOffset + boneOffset + axis] - from) * body.blend + body.shift[axis]
  }
  return out
}

const ahead = /* @__PURE__ */ blankQuat()

/** Writes the rotation of the bone at `boneOffset` in the body's pose. It turns the short way round. */
export function boneRotation(out: Quat, body: Body, boneOffset: number): Quat {
  const { from, to, blend } = body
  const a = body.fromOffset + boneOffset
  const b = body.toOffset + boneOffset
  const ax = from[a + 3]
  const ay = from[a + 4]
  const az = from[a + 5]
  const aw = from[a + 6]
  const bx = to[b + 3]
  const by = to[b + 4]
  const bz = to[b + 5]
  const bw = to[b + 6]
  const excessA = ax * ax + ay * ay + az * az + aw * aw - 1
  const excessB = bx * bx + by * by + bz * bz + bw * bw - 1
  const cosine = ax * bx + ay * by + az * bz + aw * bw
  if (!(cosine > 0.98 && Math.abs(excessA) + Math.abs(excessB) < 1e-5)) {
    quat.slerp(out, readRotation(out, from, a), readRotation(ahead, to, b), blend)
    return quat.normalize(out, out) as Quat
  }

  // For unit quaternions under 23° apart, the first terms of the slerp's series are right to float32 rounding.
  const bend = (1 - cosine) / 3
  const weightA = (1 - blend) * (1 + blend * (2 - blend) * bend)
  const weightB = blend * (1 + (1 - blend * blend) * bend)
  const x = ax * weightA + bx * weightB
  const y = ay * weightA + by * weightB
  const z = az * weightA + bz * weightB
  const w = aw * weightA + bw * weightB
  // So near to 1, this is one over the length.
  const scale = 1.5 - 0.5 * (x * x + y * y + z * z + w * w)
  out[0] = x * scale
  out[1] = y * scale
  out[2] = z * scale
  out[3] = w * scale
  return out
}

/** The position and rotation of the bone at `boneOffset` in the body's pose. */
export const boneOf = (body: Body, boneOffset: number): Omit<BonePose, 'time'> => ({
  position: bonePosition(blankVec3(), body, boneOffset),
  rotation: boneRotation(blankQuat(), body, boneOffset),
})

/** The same for the bone of this name, if there is a body and its rig has one. */
export function boneNamed(body: Body | undefined, name: string): Omit<BonePose, 'time'> | undefined {
  const index = body?.rig.source.bones.indexOf(name) ?? -1
  return body && index >= 0 ? boneOf(body, index * BONE_STRIDE) : undefined
}

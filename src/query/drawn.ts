// Checks on a pose that a rig's writer made from replicated fields.
import { quat, vec3 } from 'gl-matrix'
import { type BoneHistory, writePose } from '../components/BoneHistory.ts'
import { blankQuat, blankVec3 } from '../geometry/vector.ts'
import type { CompiledRig } from '../rig/compile.ts'
import { BONE_STRIDE } from '../rig/format.ts'
import { placePoint } from '../rig/pose.ts'
import { type Body, bonePosition, boneRotation } from './body.ts'

/** Has a rig's writer write `rig.pose`. False if it threw, or left a number that is not finite. */
export function tryPose(history: BoneHistory, rig: CompiledRig, eid: number): boolean {
  try {
    writePose(history, rig, eid)
  } catch {
    return false
  }
  const { pose } = rig
  let sum = 0
  for (let at = pose.length - 1; at >= 0; at--) sum += pose[at]
  return Number.isFinite(sum)
}

/** Hitboxes this near, as a share of the rig's size, are in the same place. */
const SAME_PLACE = 2e-3

const [posed, recorded] = [/* @__PURE__ */ blankVec3(), /* @__PURE__ */ blankVec3()]

/** The hitbox that `rig.pose` puts furthest from the recorded pose at `offset`, if it moves any. */
export function findMismatch(
  rig: CompiledRig,
  poses: Float32Array,
  offset: number,
): { bone: string; distance: number } | undefined {
  const { pose } = rig
  let at = pose.length - 1
  while (at >= 0 && Math.fround(pose[at]) === poses[offset + at]) at--
  if (at < 0) return undefined
  const worst = { bone: '', distance: SAME_PLACE * rig.leastExtent }
  for (const { corners, boneOffset, bone } of rig.hitboxes) {
    for (const corner of corners) {
      placePoint(posed, corner, pose, boneOffset)
      const distance = vec3.distance(posed, placePoint(recorded, corner, poses, offset + boneOffset))
      if (distance > worst.distance) Object.assign(worst, { bone, distance })
    }
  }
  return worst.bone === '' ? undefined : worst
}

const position = /* @__PURE__ */ blankVec3()
const rotation = /* @__PURE__ */ blankQuat()

/**
 * Brings back each bone of `rig.pose` that has a hitbox further than `limit` from where the body has it. The other bones
 * stay as they were drawn, so a foot that swung far costs no shot at the head.
 */
export function limitPose(body: Body, limit: number): void {
  const { pose, hitboxesOn } = body.rig
  for (let bone = 0, at = 0; bone < hitboxesOn.length; bone++, at += BONE_STRIDE) {
    bonePosition(position, body, at)
    boneRotation(rotation, body, at)
    const isTooFar = hitboxesOn[bone].some(({ shape: { center } }) => {
      vec3.add(recorded, vec3.transformQuat(recorded, center, rotation), position)
      return vec3.distance(placePoint(posed, center, pose, at), recorded) > limit
    })
    if (!isTooFar) continue
    vec3.subtract(posed, pose.subarray(at), position)
    vec3.scaleAndAdd(position, position, posed, Math.min(1, limit / vec3.length(posed)))
    pose.set(position, at)
    quat.copy(pose.subarray(at + 3), rotation)
  }
}

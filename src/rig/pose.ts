import { BOX_STRIDE } from '../geometry/box.ts'
import { blankQuat, blankVec3, type Quat, turn, type Vec3 } from '../geometry/vector.ts'
import type { CompiledRig } from './compile.ts'
import { BONE_STRIDE } from './format.ts'

/** Reads the rotation of the bone at `at`, at length 1. All zeros, as in a column never written, is no rotation. */
export function readRotation(out: Quat, poses: Float32Array, at: number): Quat {
  const x = poses[at + 3]
  const y = poses[at + 4]
  const z = poses[at + 5]
  const w = poses[at + 6]
  const squared = x * x + y * y + z * z + w * w
  const scale = squared > 0 ? 1 / Math.sqrt(squared) : 0
  out[0] = x * scale
  out[1] = y * scale
  out[2] = z * scale
  out[3] = squared > 0 ? w * scale : 1
  return out
}

const rotation = blankQuat()

/** Carries `point` from the frame of the bone at `at` into the world. */
export function placePoint(out: Vec3, point: Vec3, poses: Float32Array, at: number): Vec3 {
  turn(out, point, readRotation(rotation, poses, at), 1)
  out[0] += poses[at]
  out[1] += poses[at + 1]
  out[2] += poses[at + 2]
  return out
}

const corner = blankVec3()
const low = blankVec3()
const high = blankVec3()

/** The extent of a rig in the pose at `at`: the longest side of the box round its hitboxes. */
export function measureExtent(rig: CompiledRig, poses: Float32Array, at: number): number {
  low.fill(Infinity)
  high.fill(-Infinity)
  for (const { shape, corners, boneOffset } of rig.hitboxes) {
    readRotation(rotation, poses, at + boneOffset)
    for (const local of corners) {
      turn(corner, local, rotation, 1)
      for (let axis = 0; axis < 3; axis++) {
        const place = corner[axis] + poses[at + boneOffset + axis]
        if (place - shape.radius < low[axis]) low[axis] = place - shape.radius
        if (place + shape.radius > high[axis]) high[axis] = place + shape.radius
      }
    }
  }
  return Math.max(high[0] - low[0], high[1] - low[1], high[2] - low[2])
}

/** Widens bounds by this share of their size and place, which outweighs storing and blending them as float32. */
const ROUNDING = 4e-7

// `Math.min` and `Math.max` branch, and which bone is outermost cannot be predicted.
const lesser = (a: number, b: number): number => (a + b - Math.abs(a - b)) * 0.5
const greater = (a: number, b: number): number => (a + b + Math.abs(a - b)) * 0.5

/** Writes the box that holds the hitboxes of `rig.pose` however its bones turn. False if the pose is not finite. */
export function boundPose(boxes: Float32Array, box: number, { pose, reaches }: CompiledRig): boolean {
  let first = 0
  while (reaches[first] < 0) first++
  let lowX = pose[first * BONE_STRIDE]
  let lowY = pose[first * BONE_STRIDE + 1]
  let lowZ = pose[first * BONE_STRIDE + 2]
  let highX = lowX
  let highY = lowY
  let highZ = lowZ
  let sum = 0
  // Unrolled by hand: this loop is most of the cost of recording.
  for (let bone = 0, at = 0; bone < reaches.length; bone++, at += BONE_STRIDE) {
    const reach = reaches[bone]
    const x = pose[at]
    const y = pose[at + 1]
    const z = pose[at + 2]
    sum += x + y + (z + pose[at + 3]) + (pose[at + 4] + pose[at + 5] + pose[at + 6])
    if (reach < 0) continue
    lowX = lesser(lowX, x - reach)
    lowY = lesser(lowY, y - reach)
    lowZ = lesser(lowZ, z - reach)
    highX = greater(highX, x + reach)
    highY = greater(highY, y + reach)
    highZ = greater(highZ, z + reach)
  }
  const size = Math.abs(lowX) + Math.abs(lowY) + Math.abs(lowZ) + Math.abs(highX) + Math.abs(highY) + Math.abs(highZ)
  const padding = size * ROUNDING
  const at = box * BOX_STRIDE
  boxes[at] = lowX - padding
  boxes[at + 1] = lowY - padding
  boxes[at + 2] = lowZ - padding
  boxes[at + 3] = highX + padding
  boxes[at + 4] = highY + padding
  boxes[at + 5] = highZ + padding
  return Number.isFinite(sum) && size < 1e37
}

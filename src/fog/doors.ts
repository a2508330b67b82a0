// Tracked cover, such as a door, as solids for the fog.
import { rigOf } from '../components/BoneHistory.ts'
import { resized } from '../components/columns.ts'
import { CONTINUES, DEAD, type Frame } from '../components/Frame.ts'
import { blankQuat, blankVec3, turn, type Vec3 } from '../geometry/vector.ts'
import type { Scene } from '../query/scene.ts'
import type { CompiledHitbox } from '../rig/compile.ts'
import { placePoint, readRotation } from '../rig/pose.ts'
import { AXES, HALF, SOLID_STRIDE } from '../walls/solids.ts'
import type { Limits } from './movers.ts'

/** The box hitboxes of the entities that are cover, on this tick. */
export interface Doors {
  data: Float64Array
  readonly entities: number[]
  count: number
}

const UNIT_AXES: Vec3[] = [
  [1, 0, 0],
  [0, 1, 0],
  [0, 0, 1],
]
const point = blankVec3()
const before = blankVec3()
const rotation = blankQuat()

/** Adds a slot's boxes, but for those that broke the speed limit since the frame before. */
export function addDoors(doors: Doors, { history }: Scene, slot: number, limits: Limits): void {
  const { frames, slots } = history
  const frame = frames[frames.length - 1]
  if ((frame.flags[slot] & (CONTINUES | DEAD)) !== CONTINUES) return
  const { hitboxes } = rigOf(history, frame.rigs[slot])
  for (let index = 0; index < hitboxes.length; index++) {
    const hitbox = hitboxes[index]
    if (hitbox.shape.radius > 0 || isSpeeding(hitbox, slot, frames[frames.length - 2], frame, limits)) continue
    const at = doors.count * SOLID_STRIDE
    if (at === doors.data.length) doors.data = resized(doors.data, 2 * at + SOLID_STRIDE)
    doors.entities[doors.count++] = slots.entity[slot]
    const { data } = doors
    const { shape } = hitbox
    const bone = frame.offsets[slot] + hitbox.boneOffset
    placePoint(point, shape.center, frame.poses, bone)
    for (let axis = 0; axis < 3; axis++) data[at + axis] = point[axis]
    readRotation(rotation, frame.poses, bone)
    for (let side = 0; side < 3; side++) {
      data[at + HALF + side] = shape.half[side]
      turn(point, UNIT_AXES[side], shape.rotation, 1)
      turn(point, point, rotation, 1)
      for (let axis = 0; axis < 3; axis++) data[at + AXES + 3 * side + axis] = point[axis]
    }
  }
}

function isSpeeding(
  { corners, boneOffset }: CompiledHitbox,
  slot: number,
  from: Frame,
  to: Frame,
  limits: Limits,
): boolean {
  const most = limits.speed * (to.time - from.time)
  for (let index = 0; index < corners.length; index++) {
    placePoint(before, corners[index], from.poses, from.offsets[slot] + boneOffset)
    placePoint(point, corners[index], to.poses, to.offsets[slot] + boneOffset)
    let squared = 0
    for (let axis = 0; axis < 3; axis++) squared += (point[axis] - before[axis]) ** 2
    if (squared > most * most) return true
  }
  return false
}

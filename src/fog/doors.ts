// Tracked cover, such as a door, hides what is behind its box hitboxes while it stands still.
import { quat, vec3 } from 'gl-matrix'
import { blankQuat, blankVec3, type Vec3 } from '../geometry/vector.ts'
import type { CompiledRig } from '../rig/compile.ts'
import { placePoint, readRotation } from '../rig/pose.ts'
import { cornersOfBox } from '../walls/shapes.ts'
import type { Trace } from '../walls/trace.ts'
import { buildTriangleTree, type TriangleTree } from '../walls/tree.ts'

/** One entity that is cover. */
export interface Door {
  readonly rig: CompiledRig
  /** The pose in which it came to rest, and when. */
  readonly pose: Float32Array
  restingSince: number
  /** Its boxes in that pose, once they are needed. */
  shape: DoorShape | undefined
}

/** The triangles of a door at rest, and a ball that holds them. */
export interface DoorShape {
  readonly tree: TriangleTree
  readonly center: Vec3
  readonly radius: number
}

/** A physics engine leaves a door trembling by less than this, in world units and in a quaternion's. */
const TREMBLE = 1e-3

/** A door that has been nowhere. */
export const createDoor = (rig: CompiledRig): Door => ({
  rig,
  pose: new Float32Array(rig.pose.length).fill(NaN),
  restingSince: NaN,
  shape: undefined,
})

/** Takes in the door's pose at `time`. */
export function poseDoor(door: Door, poses: Float32Array, at: number, time: number): void {
  const { pose } = door
  let isStill = true
  for (let index = 0; index < pose.length; index++) isStill &&= Math.abs(poses[at + index] - pose[index]) <= TREMBLE
  if (isStill) return
  for (let index = 0; index < pose.length; index++) pose[index] = poses[at + index]
  door.restingSince = time
  door.shape = undefined
}

/** A door's boxes, where it rests. */
export function shapeAtRest({ rig, pose }: Door): DoorShape {
  const boxes = rig.hitboxes
    .filter(({ shape }) => shape.radius === 0)
    .map(({ shape, boneOffset }) => {
      const rotation = readRotation(blankQuat(), pose, boneOffset)
      quat.multiply(rotation, rotation, shape.rotation)
      return { center: placePoint(blankVec3(), shape.center, pose, boneOffset), halfExtents: shape.half, rotation }
    })
  const center = boxes[0]?.center ?? blankVec3()
  return {
    tree: buildTriangleTree(Float64Array.from(boxes.flatMap((box) => [...cornersOfBox(box)]))),
    center,
    radius: Math.max(0, ...boxes.map((box) => vec3.distance(box.center, center) + vec3.length(box.halfExtents))),
  }
}

/** Whether the first step of a line passes through a door's ball. A level may have hundreds of crates, and most are far from any one ray. */
export function passesNear({ center, radius }: DoorShape, { origin, step }: Trace): boolean {
  const x = center[0] - origin[0]
  const y = center[1] - origin[1]
  const z = center[2] - origin[2]
  const along = (x * step[0] + y * step[1] + z * step[2]) / (step[0] ** 2 + step[1] ** 2 + step[2] ** 2)
  const share = along > 0 ? Math.min(along, 1) : 0
  return (x - share * step[0]) ** 2 + (y - share * step[1]) ** 2 + (z - share * step[2]) ** 2 <= radius * radius
}

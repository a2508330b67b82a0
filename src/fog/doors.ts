// Tracked cover, such as a door, hides what is behind its box hitboxes while it stands still.
import { quat } from 'gl-matrix'
import { blankQuat, blankVec3 } from '../geometry/vector.ts'
import type { CompiledRig } from '../rig/compile.ts'
import { placePoint, readRotation } from '../rig/pose.ts'
import { cornersOfBox } from '../walls/shapes.ts'
import { buildTriangleTree, type TriangleTree } from '../walls/tree.ts'

/** One entity that is cover. */
export interface Door {
  readonly rig: CompiledRig
  /** The pose in which it came to rest, and when. */
  readonly pose: Float32Array
  restingSince: number
  /** Its boxes in that pose, once they are needed. */
  tree: TriangleTree | undefined
}

/** A physics engine leaves a door trembling by less than this, in world units and in a quaternion's. */
const TREMBLE = 1e-3

/** A door that has been nowhere. */
export const createDoor = (rig: CompiledRig): Door => ({
  rig,
  pose: new Float32Array(rig.pose.length).fill(NaN),
  restingSince: NaN,
  tree: undefined,
})

/** Takes in the door's pose at `time`. */
export function poseDoor(door: Door, poses: Float32Array, at: number, time: number): void {
  const { pose } = door
  let isStill = true
  for (let index = 0; index < pose.length; index++) isStill &&= Math.abs(poses[at + index] - pose[index]) <= TREMBLE
  if (isStill) return
  for (let index = 0; index < pose.length; index++) pose[index] = poses[at + index]
  door.restingSince = time
  door.tree = undefined
}

/** The triangles of a door's boxes, where it rests. */
export function treeOf(door: Door): TriangleTree {
  if (door.tree) return door.tree
  const boxes = door.rig.hitboxes.filter(({ shape }) => shape.radius === 0)
  const corners = boxes.flatMap(({ shape, boneOffset }) => {
    const center = placePoint(blankVec3(), shape.center, door.pose, boneOffset)
    const rotation = readRotation(blankQuat(), door.pose, boneOffset)
    quat.multiply(rotation, rotation, shape.rotation)
    return [...cornersOfBox({ center, halfExtents: shape.half, rotation })]
  })
  door.tree = buildTriangleTree(Float64Array.from(corners))
  return door.tree
}

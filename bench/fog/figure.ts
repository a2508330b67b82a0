// The rig that the players wear, and the columns that pose it.
import type { PoseWriter, Rig } from 'bitecs-rewind'
import { CROUCH_DROP, type Figure } from './players.ts'

export type Pose = Record<keyof Figure, Float64Array>

const column = (): Float64Array => new Float64Array(512)

export const createPose = (): Pose => ({ x: column(), y: column(), z: column(), yaw: column(), crouch: column() })

export const figureOf = ({ x, y, z, yaw, crouch }: Pose, eid: number): Figure => ({
  x: x[eid],
  y: y[eid],
  z: z[eid],
  yaw: yaw[eid],
  crouch: crouch[eid],
})

export function store(pose: Pose, eid: number, { x, y, z, yaw, crouch }: Figure): void {
  pose.x[eid] = x
  pose.y[eid] = y
  pose.z[eid] = z
  pose.yaw[eid] = yaw
  pose.crouch[eid] = crouch
}

export const RIG: Rig = {
  version: 1,
  bones: ['legs', 'trunk'],
  hitboxes: [
    { bone: 'trunk', zone: 'head', shape: 'sphere', center: [0, 1.68, 0], radius: 0.12 },
    { bone: 'trunk', zone: 'body', shape: 'capsule', from: [0, 1, 0], to: [0, 1.3, 0], radius: 0.25 },
    { bone: 'trunk', zone: 'arm', shape: 'capsule', from: [0, 1.35, 0], to: [0, 1.35, 0.34], radius: 0.06 },
    { bone: 'legs', zone: 'leg', shape: 'capsule', from: [0, 0.2, 0], to: [0, 0.55, 0], radius: 0.2 },
  ],
}

/** Poses `RIG`, or a rig of one bone. */
export const writerOf =
  ({ x, y, z, yaw, crouch }: Pose): PoseWriter =>
  (eid, out) => {
    for (let at = 0; at < out.length; at += 7) {
      out[at] = x[eid]
      out[at + 1] = y[eid] - (at > 0 ? crouch[eid] * CROUCH_DROP : 0)
      out[at + 2] = z[eid]
      out[at + 3] = out[at + 5] = 0
      out[at + 4] = Math.sin(yaw[eid] / 2)
      out[at + 6] = Math.cos(yaw[eid] / 2)
    }
  }

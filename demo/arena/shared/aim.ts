import type { Aim } from 'bitecs-rewind'
import { Vector3 } from 'three'

/** A direction in radians, as for a three.js camera: yaw 0 faces -Z, and a pitch above 0 looks up. */
export interface Angles {
  yaw: number
  pitch: number
}

/** How far up or down a player can look. */
export const MOST_PITCH = 1.5

/** A shot, as the library takes it. */
export const aimOf = (from: Vector3, way: Vector3): Aim => ({ origin: from.toArray(), direction: way.toArray() })

/** The same angle, between -π and π. */
export const wrapAngle = (radians: number): number => radians - 2 * Math.PI * Math.round(radians / (2 * Math.PI))

/** The unit vector for a pair of angles. */
export const directionOf = ({ yaw, pitch }: Angles): Vector3 =>
  new Vector3(-Math.sin(yaw) * Math.cos(pitch), Math.sin(pitch), -Math.cos(yaw) * Math.cos(pitch))

/** The angles that look from one point at another. */
export function anglesTo(from: Vector3, to: Vector3): Angles {
  const { x, y, z } = to.clone().sub(from)
  return { yaw: Math.atan2(-x, -z), pitch: Math.atan2(y, Math.hypot(x, z)) }
}

// How a character's pose follows from its components. The server poses hitboxes by this, and the page poses models.
import { type CharacterControls, poseFromColumns } from 'bitecs-rewind'
import { Vector3 } from 'three'
import { AIM_BONES } from './settings.ts'
import { Animation, Look, Position } from './state.ts'

/** The hitboxes, as written by `npx bitecs-rewind fit`. */
export { default as rig } from '../../rig.json' with { type: 'json' }

export const characterControls: CharacterControls = {
  root: poseFromColumns(Position),
  yaw: Look.yaw,
  yawOffset: Math.PI, // A glTF character faces +z, and a camera faces -z.
  pitch: Look.pitch,
  aim: AIM_BONES,
  animation: Animation,
}

export const CHEST_HEIGHT = 1.3

/** The point that is `height` above a player's feet. */
export function pointAbove(eid: number, height: number): Vector3 {
  return new Vector3(Position.x[eid], Position.y[eid] + height, Position.z[eid])
}

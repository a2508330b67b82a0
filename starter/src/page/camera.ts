// A camera that looks over the player's shoulder.
import type { Aim } from 'bitecs-rewind'
import { Vector3 } from 'three'
import { pointAbove } from '../shared/character.ts'
import { Position } from '../shared/state.ts'
import { look } from './controls.ts'
import { camera, walls } from './scene.ts'

const EYE_HEIGHT = 1.5
/** To the right of the eyes, above them and behind them. */
const OFFSET = new Vector3(0.9, 0.2, 3.5)
const GAP_TO_WALL = 0.2

export function followPlayer(eid: number): void {
  camera.rotation.set(look.pitch, look.yaw, 0, 'YXZ')
  const eyes = pointAbove(eid, EYE_HEIGHT)
  const backwards = OFFSET.clone().applyEuler(camera.rotation).normalize()
  const wall = walls.occluder(eyes.toArray(), backwards.toArray(), OFFSET.length())
  const distance = (wall?.distance ?? OFFSET.length()) - GAP_TO_WALL
  camera.position.copy(eyes).addScaledVector(backwards, distance)
}

export function faceMiddleOfLevel(eid: number): void {
  look.yaw = Math.atan2(Position.x[eid], Position.z[eid])
  look.pitch = 0
}

/** The ray through the crosshair. The library moves its start to the player's body. */
export function aimOfCamera(): Aim {
  return { origin: camera.position.toArray(), direction: camera.getWorldDirection(new Vector3()).toArray() }
}

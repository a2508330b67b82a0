import { type AnimationOptions, type CharacterControls, poseFromColumns } from 'bitecs-rewind'
import { aim } from '../../character/mannequin.ts'
import type { Components } from './components.ts'

/** The clips, and the layers that play them: a reload takes over the arms, and a flinch is added to the rest. */
export const moves: AnimationOptions = {
  clips: ['idle', 'walk', 'run', 'fall', 'jump', 'land'],
  once: ['jump', 'land'],
  layers: { body: {}, arms: { mask: ['leftShoulder', 'rightShoulder'] }, hurt: { mask: ['chest'], additive: true } },
}

/** Poses the server's hitboxes and the client's models from the same replicated numbers. */
export const controlsOf = ({ Position, Look, Gait, Animation }: Components): CharacterControls => ({
  root: poseFromColumns(Position),
  yaw: Gait.heading,
  yawOffset: Math.PI,
  pitch: Look.pitch,
  aim,
  bends: [{ angle: Gait.twist, axis: 'y', bones: { spine: 0.5, chest: 0.5 } }],
  animation: Animation,
})

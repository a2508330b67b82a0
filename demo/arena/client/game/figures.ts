// The other fighters as this client draws them.
import { animateCharacter } from 'bitecs-rewind/three'
import { type Object3D, Quaternion, Vector3 } from 'three'
import { rig } from '../../../character/mannequin.ts'
import type { Mannequin } from '../../../character/three.ts'
import type { Components } from '../../shared/components.ts'
import { controlsOf } from '../../shared/pose.ts'

/** Another player, or a bot. */
export interface Figure {
  eid: number
  isBot: boolean
  model: Object3D
  /** In the rig's order. */
  bones: Object3D[]
  /** Poses the model from the entity's components. */
  update: (eid: number) => void
}

/** All that is on the screen in one frame. */
export interface Picture {
  components: Components
  figures: Figure[]
  door?: number
  lift?: number
  /** The launcher on the gallery, while it is there. */
  pickup?: number
  rockets: number[]
}

/** Makes a model that follows an entity. */
export function createFigure(mannequin: Mannequin, components: Components, eid: number, isBot: boolean): Figure {
  const model = mannequin.createModel()
  return { eid, isBot, model, ...animateCharacter(rig, model, mannequin.animations, controlsOf(components)) }
}

const HEAD = rig.bones.indexOf('head')
/** From the head's bone to its middle, in metres. */
const HEAD_RISE = 0.1

/** The middle of a figure's head. */
export const headOf = ({ bones }: Figure): Vector3 =>
  new Vector3(0, HEAD_RISE, 0)
    .applyQuaternion(bones[HEAD].getWorldQuaternion(new Quaternion()))
    .add(bones[HEAD].getWorldPosition(new Vector3()))

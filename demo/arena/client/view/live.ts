// The game through the player's eyes.
import type { EventHandlers } from 'bitecs-rewind/net'
import { Group, Vector3 } from 'three'
import { eyeOf } from '../../shared/movement.ts'
import type { protocol } from '../../shared/protocol.ts'
import { endsOf } from '../../shared/weapons.ts'
import { type Game, nameOf } from '../game/game.ts'
import type { Shot } from '../game/shots.ts'
import { createCast } from './cast.ts'
import { createGun } from './gun.ts'
import { play } from './sound.ts'
import type { Stage } from './stage.ts'
import { createTracers } from './tracers.ts'

/** The first-person view. */
export interface LiveView {
  /** The flash, the tracer and the sound of the player's own shot. None waits for the server. */
  fire: (shot: Shot) => void
  /** The same for others' shots. */
  events: EventHandlers<typeof protocol.events>
  /** Call it after `game.frame`. */
  update: (isShown: boolean, isXRay: boolean, frameMs: number) => void
}

const WEAPON_SOUNDS = ['rifle', 'shotgun'] as const
/** How far below the eye another's tracer starts, in metres. */
const MUZZLE_DROP = 0.3

/** Adds the view to a stage. */
export function createLiveView({ scene, camera }: Stage, gameOf: () => Game): LiveView {
  const [cast, tracers, gun] = [createCast(), createTracers(camera), createGun()]
  const object = new Group().add(cast.object, tracers.object)
  scene.add(object)
  camera.add(gun.object)
  /** Those since the last frame, which are drawn once the camera has moved. */
  const fired: Shot[] = []
  const muzzleOf = (eid: number): Vector3 => eyeOf(gameOf().picture.components, eid).sub({ x: 0, y: MUZZLE_DROP, z: 0 })

  return {
    fire: (shot) => void fired.push(shot),
    events: {
      shot({ entity, weapon }) {
        if (entity !== undefined)
          play(WEAPON_SOUNDS[weapon], Math.min(0.6, 4 / gameOf().eye.distanceTo(muzzleOf(entity))))
      },
      tracer({ entity, x, y, z }) {
        if (entity !== undefined) tracers.add(muzzleOf(entity), new Vector3(x, y, z))
      },
    },
    update(isShown, isXRay, frameMs) {
      const game = gameOf()
      object.visible = isShown
      gun.object.visible = isShown && game.health > 0
      if (isShown) {
        camera.position.copy(game.eye)
        camera.rotation.set(game.input.pitch, game.input.yaw, 0)
      }
      for (const shot of fired.splice(0)) {
        const muzzle = gun.fire()
        for (const end of endsOf(shot)) tracers.add(muzzle, end)
        play(WEAPON_SOUNDS[shot.weapon])
      }
      const { held, reloadedAt } = game.shooter.arsenal
      tracers.update(frameMs)
      gun.update(held, performance.now() < reloadedAt, frameMs)
      cast.show(game.picture, (eid) => nameOf(game, eid), isXRay, frameMs)
    },
  }
}

// The game through the player's eyes, or those of whomever the player is watching.
import type { WatchedShot } from 'bitecs-rewind/net'
import { Group, Vector3 } from 'three'
import { walls } from '../../shared/level.ts'
import { eyeOf } from '../../shared/movement.ts'
import { endsOf, LAUNCHER, RIFLE, WEAPONS } from '../../shared/weapons.ts'
import { type Game, type Listener, nameOf } from '../game/game.ts'
import type { Shot } from '../game/shots.ts'
import { createBlasts } from './blasts.ts'
import { createCast } from './cast.ts'
import { createGun } from './gun.ts'
import { play } from './sound.ts'
import type { Stage } from './stage.ts'
import { createTracers } from './tracers.ts'

/** The first-person view. */
export interface LiveView extends Required<Pick<Listener, 'onEvent' | 'onImpact' | 'onWatchedShot'>> {
  /** The flash, the tracer and the sound of the player's own shot. None waits for the server. */
  fire: (shot: Shot) => void
  /** Call it after `game.frame`. */
  update: (isShown: boolean, isXRay: boolean, frameMs: number) => void
}

const WEAPON_SOUNDS = ['rifle', 'shotgun', 'launch'] as const
/** How far below the eye another's tracer starts, in metres. */
const MUZZLE_DROP = 0.3

/** Where each pellet of a watched shot ended: at a wall, or as far off as the body that the shot hit. */
function watchedEndsOf({ origin, directions, hits }: WatchedShot): Vector3[] {
  const from = new Vector3(...origin)
  const range = hits.length > 0 ? from.distanceTo(new Vector3(...hits[0].point)) : RIFLE.range
  return directions.map((way) =>
    new Vector3(...way).multiplyScalar(walls.occluder(origin, way, range)?.distance ?? range).add(from),
  )
}

/** Adds the view to a stage. */
export function createLiveView({ scene, camera }: Stage, gameOf: () => Game): LiveView {
  const [cast, tracers, blasts, gun] = [createCast(), createTracers(camera), createBlasts(camera), createGun()]
  const object = new Group().add(cast.object, tracers.object, blasts.object)
  scene.add(object)
  camera.add(gun.object)
  /** For each shot since the last frame, where its pellets ended. They are drawn once the camera has moved. */
  const fired: Vector3[][] = []
  const muzzleOf = (eid: number): Vector3 => eyeOf(gameOf().picture.components, eid).sub({ x: 0, y: MUZZLE_DROP, z: 0 })
  const volumeAt = (place: Vector3): number => Math.min(0.6, 4 / gameOf().eye.distanceTo(place))

  return {
    fire: (shot) => void fired.push(endsOf(shot)),
    onWatchedShot: (shot) => void fired.push(watchedEndsOf(shot)),
    onImpact({ point, isSpent }) {
      if (isSpent) return
      blasts.add(new Vector3(...point))
      play('blast', 2 * volumeAt(new Vector3(...point)))
    },
    onEvent: {
      shot({ entity, weapon }) {
        if (entity !== undefined) play(WEAPON_SOUNDS[weapon], volumeAt(muzzleOf(entity)))
      },
      tracer({ entity, x, y, z }) {
        if (entity !== undefined) tracers.add(muzzleOf(entity), new Vector3(x, y, z))
      },
    },
    update(isShown, isXRay, frameMs) {
      const game = gameOf()
      const { watching, entity } = game.client
      const { held, reloadedAt } = game.shooter.arsenal
      const { Fighter } = game.picture.components
      const viewer = watching ? watching.entity : entity
      const weapon = watching && viewer !== undefined ? Fighter.weapon[viewer] : held
      object.visible = isShown
      gun.object.visible = isShown && viewer !== undefined && Fighter.health[viewer] > 0
      if (isShown) {
        camera.position.copy(game.eye)
        camera.rotation.set(game.look.pitch, game.look.yaw, 0)
      }
      for (const ends of fired.splice(0)) {
        const muzzle = gun.fire()
        if (WEAPONS[weapon] !== LAUNCHER) for (const end of ends) tracers.add(muzzle, end)
        play(WEAPON_SOUNDS[weapon])
      }
      tracers.update(frameMs)
      blasts.update(frameMs)
      gun.update(weapon, !watching && performance.now() < reloadedAt, frameMs)
      cast.show(game.picture, (eid) => nameOf(game, eid), isXRay, frameMs)
    },
  }
}

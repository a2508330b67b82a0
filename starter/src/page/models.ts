// One three.js model for each player.
import { poseFromObject3D } from 'bitecs-rewind'
import { type AnimatedCharacter, animateCharacter } from 'bitecs-rewind/three'
import { CircleGeometry, Mesh, MeshBasicMaterial, type Object3D } from 'three'
import { clone } from 'three/addons/utils/SkeletonUtils.js'
import { CHEST_HEIGHT, characterControls, pointAbove, rig } from '../shared/character.ts'
import { DOWN } from '../shared/move.ts'
import { isAlive } from '../shared/state.ts'
import { camera, character, scene, walls } from './scene.ts'

const FALL_OVER_MS = 300
const NEAREST_DRAWN = 1.2
const DISC = new CircleGeometry(0.4, 24).rotateX(-Math.PI / 2)
const SHADE = new MeshBasicMaterial({ color: 'black', transparent: true, opacity: 0.3 })

interface Model {
  object: Object3D
  shadow: Mesh
  animated: AnimatedCharacter
  lastAliveAt: number
}

const models = new Map<number, Model>()
const modelOf = (eid: number): Model => models.get(eid) as Model

export function addModel(eid: number): void {
  const object = clone(character.scene)
  const animated = animateCharacter(rig, object, character.animations, characterControls)
  const shadow = new Mesh(DISC, SHADE)
  models.set(eid, { object, shadow, animated, lastAliveAt: -Infinity })
  scene.add(object, shadow)
}

export function removeModel(eid: number): void {
  const model = models.get(eid)
  if (model) scene.remove(model.object, model.shadow)
  models.delete(eid)
}

export function poseModels(now: number): void {
  for (const [eid, model] of models) {
    model.animated.update(eid)
    if (isAlive(eid)) model.lastAliveAt = now
    // The dead cannot be hit, so the server need not know how they lie.
    const fallen = Math.min((now - model.lastAliveAt) / FALL_OVER_MS, 1)
    model.object.rotateX((Math.PI / 2) * fallen)
    // A wall can push the camera right up to its player, whose model would then fill the screen.
    model.object.visible = camera.position.distanceTo(pointAbove(eid, CHEST_HEIGHT)) > NEAREST_DRAWN
    placeShadow(model.shadow, eid)
  }
}

function placeShadow(shadow: Mesh, eid: number): void {
  const knee = pointAbove(eid, 0.5)
  const floor = walls.occluder(knee.toArray(), DOWN, 10)
  shadow.visible = floor !== undefined && isAlive(eid)
  if (floor) shadow.position.set(knee.x, knee.y - floor.distance + 0.02, knee.z)
}

/** What the player's shots can hit. The hitboxes follow the bones of the models on screen. */
export const targets = {
  rig,
  write: poseFromObject3D((eid) => modelOf(eid).object, rig.bones),
  entities: (): number[] => [...models.keys()].filter(isAlive),
}

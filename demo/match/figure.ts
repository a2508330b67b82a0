// Poses a player with three alone. Nothing of the library takes part, so a fault in its posing shows in the match.
import { AnimationMixer, type Object3D, Quaternion, Sphere, Vector3 } from 'three'
import { aim, clips, rig } from '../character/mannequin.ts'
import { loadMannequin } from '../character/three.ts'
import { CROUCH, LEAN, type State } from '../shooter/rules.ts'
import type { Figure } from './aim.ts'
import { createSolid, placeSolid, type Solid } from './solid.ts'

/** No part of the mannequin is further than this from the point 1 m above its feet. */
const REACH = 1.5

// One model stands in for every player of every client: it is given a player's numbers, and its bones are read back.
const { createModel, animations } = await loadMannequin()
const model = createModel()
const mixer = new AnimationMixer(model)
const actions = clips.map((name) => mixer.clipAction(animations.filter((clip) => clip.name === name)[0]))
const bones = new Map(rig.bones.map((name) => [name, model.getObjectByName(name) as Object3D]))
const spine = [...bones]
  .filter(([name]) => name in LEAN || name in aim)
  .map(([name, bone]) => ({
    bone,
    rest: bone.quaternion.clone(),
    leanShare: (LEAN as Record<string, number>)[name] ?? 0,
    pitchShare: (aim as Record<string, number>)[name] ?? 0,
  }))

/** A player as three draws it from `state`. Use the figure before the state changes. */
export function figureOf(state: State, eid: number): Figure {
  const { x, y, z } = state.Position
  let solids: Solid[] | undefined
  return {
    bounds: new Sphere(new Vector3(x[eid], y[eid] + 1, z[eid]), REACH),
    solids: () => (solids ??= pose(state, eid)),
  }
}

function play(clip: number, phase: number, weight: number): void {
  const action = actions[clip].play().setEffectiveWeight(weight)
  action.time = (phase - Math.floor(phase)) * action.getClip().duration
}

function pose({ Position, Look, Gait }: State, eid: number): Solid[] {
  mixer.stopAllAction()
  for (const { bone, rest } of spine) bone.quaternion.copy(rest)
  play(Gait.clip[eid], Gait.phase[eid], 1 - Gait.crouch[eid])
  play(CROUCH.clip, CROUCH.phase, Gait.crouch[eid])
  mixer.update(0)
  model.position.set(Position.x[eid], Position.y[eid], Position.z[eid])
  model.rotation.set(0, Look.yaw[eid], 0)

  // Each bone turns about the body's axes, as the turns below it have left them.
  const body = model.quaternion.clone()
  for (const { bone, leanShare, pitchShare } of spine) {
    const before = body.clone()
    body.multiply(new Quaternion().setFromAxisAngle(new Vector3(0, 0, 1), leanShare * Look.lean[eid]))
    body.multiply(new Quaternion().setFromAxisAngle(new Vector3(-1, 0, 0), pitchShare * Look.pitch[eid]))
    const inWorld = bone.getWorldQuaternion(new Quaternion()).premultiply(before.invert()).premultiply(body)
    bone.quaternion.copy((bone.parent as Object3D).getWorldQuaternion(before).invert().multiply(inWorld)).normalize()
  }
  model.updateMatrixWorld(true)
  return rig.hitboxes.map((hitbox) => {
    const solid = createSolid(hitbox)
    placeSolid(solid, bones.get(hitbox.bone) as Object3D)
    return solid
  })
}

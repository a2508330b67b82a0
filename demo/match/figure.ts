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

/** The numbers that pose one player. */
type Posture = Record<'x' | 'y' | 'z' | 'yaw' | 'pitch' | 'lean' | 'clip' | 'phase' | 'crouch', number>

/** A player as three draws it from `state` as it is now. */
export function figureOf({ Position, Look, Gait }: State, eid: number): Figure {
  const [x, y, z] = [Position.x[eid], Position.y[eid], Position.z[eid]]
  const look = { yaw: Look.yaw[eid], pitch: Look.pitch[eid], lean: Look.lean[eid] }
  const gait = { clip: Gait.clip[eid], phase: Gait.phase[eid], crouch: Gait.crouch[eid] }
  let solids: Solid[] | undefined
  return {
    bounds: new Sphere(new Vector3(x, y + 1, z), REACH),
    solids: () => (solids ??= pose({ x, y, z, ...look, ...gait })),
  }
}

function play(clip: number, phase: number, weight: number): void {
  const action = actions[clip].play().setEffectiveWeight(weight)
  action.time = (phase - Math.floor(phase)) * action.getClip().duration
}

function pose({ x, y, z, yaw, pitch, lean, clip, phase, crouch }: Posture): Solid[] {
  mixer.stopAllAction()
  for (const { bone, rest } of spine) bone.quaternion.copy(rest)
  play(clip, phase, 1 - crouch)
  play(CROUCH.clip, CROUCH.phase, crouch)
  mixer.update(0)
  model.position.set(x, y, z)
  model.rotation.set(0, yaw, 0)

  // Each bone turns about the body's axes, as the turns below it have left them.
  const body = model.quaternion.clone()
  for (const { bone, leanShare, pitchShare } of spine) {
    const before = body.clone()
    body.multiply(new Quaternion().setFromAxisAngle(new Vector3(0, 0, 1), leanShare * lean))
    body.multiply(new Quaternion().setFromAxisAngle(new Vector3(-1, 0, 0), pitchShare * pitch))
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

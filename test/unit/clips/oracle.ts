import { poseFromColumns } from 'bitecs-rewind'
import { AnimationMixer, Quaternion, Vector3 } from 'three'
import { GLTFLoader } from 'three/addons/loaders/GLTFLoader.js'
import { clone } from 'three/addons/utils/SkeletonUtils.js'
import { expect } from 'vitest'

/** Loads the bytes of a .glb with three. */
export const loadWithThree = (glb) => new GLTFLoader().parseAsync(new Uint8Array(glb).buffer, '')

/** Controls for the one entity 0, and a function that sets what it plays: a [clip, phase, weight] for each layer. */
export function createControls(clips, more = {}) {
  const place = { x: [0], y: [0], z: [0] }
  const turn = { x: [0], y: [0], z: [0], w: [1] }
  const layers = [0, 1, 2].map(() => ({ clip: [0], phase: [0], weight: [0] }))
  function play(...playing) {
    for (const [index, layer] of layers.entries())
      [layer.clip[0], layer.phase[0], layer.weight[0]] = playing[index] ?? [0, 0, 0]
  }
  return { controls: { root: poseFromColumns(place, turn), clips, layers, ...more }, place, turn, play }
}

/** A fresh copy of a scene, posed by a fresh mixer whose own clock runs each action to its phase. */
export function posedByMixer(scene, animations, playing) {
  const model = clone(scene)
  const mixer = new AnimationMixer(model)
  for (const [clip, phase, weight] of playing) {
    const action = mixer.clipAction(animations[clip].clone())
    action
      .setEffectiveWeight(weight)
      .setEffectiveTimeScale(phase * animations[clip].duration)
      .play()
  }
  mixer.update(1)
  model.updateMatrixWorld(true)
  return model
}

/** What a pose writer writes for entity 0. */
export function poseOf(writer, { bones }) {
  const pose = new Float32Array(7 * bones.length)
  writer(0, pose)
  return pose
}

/** Raises `worst` to the largest gap between a pose and three's bones, in millimetres and in degrees. */
export function compare(pose, objects, worst = { millimetres: 0, degrees: 0 }) {
  for (const [index, object] of objects.entries()) {
    const [position, rotation] = [new Vector3(), new Quaternion()]
    object.matrixWorld.decompose(position, rotation, new Vector3())
    const distance = position.distanceTo(new Vector3().fromArray(pose, 7 * index))
    const angle = rotation.normalize().angleTo(new Quaternion().fromArray(pose, 7 * index + 3).normalize())
    worst.millimetres = Math.max(worst.millimetres, 1000 * distance)
    worst.degrees = Math.max(worst.degrees, (angle * 180) / Math.PI)
  }
  return worst
}

/** Expects what `compare` found to be within 1 mm and 0.1°. */
export function expectClose({ millimetres, degrees }) {
  expect(millimetres).toBeLessThan(1)
  expect(degrees).toBeLessThan(0.1)
}

import {
  AdditiveAnimationBlendMode,
  type AnimationAction,
  AnimationClip,
  AnimationMixer,
  AnimationUtils,
  type KeyframeTrack,
  type Object3D,
  PropertyBinding,
  Quaternion,
  Vector3,
} from 'three'
import { rewindError } from '../check.ts'
import { aliasesInScene } from '../rig/aliases.ts'
import { createBends, readBends } from '../rig/clips/bends.ts'
import { type CharacterControls, checkControls, createPlaying, readPlaying } from '../rig/clips/controls.ts'
import { LAYER_OFFSET, LAYER_STRIDE, type Pass, type Playing } from '../rig/clips/layers.ts'
import { ancestryOf, bonesUnder, findBone, findClip } from '../rig/clips/skeleton.ts'
import { BONE_STRIDE, checkRig, type Rig, type RigJson } from '../rig/format.ts'

/** A three.js model that follows the same numbers as the server's hitboxes. */
export interface AnimatedCharacter {
  /** Places and poses the model afresh as this entity, and brings its world matrices up to date. */
  update: (eid: number) => void
  /** The model's bones, in the rig's order. */
  bones: Object3D[]
}

const UP = new Vector3(0, 1, 0)
const root = new Float32Array(BONE_STRIDE)
const turn = new Quaternion()
const parentTurn = new Quaternion()

/**
 * Drives `model`, a loaded `gltf.scene` or a clone of one, through `AnimationMixer`s of its own, into the pose that
 * `poseFromClips` gives for the same rig and controls. It owns the model's position, rotation and scale.
 */
export function animateCharacter(
  rig: Rig | RigJson,
  model: Object3D,
  clips: AnimationClip[],
  controls: CharacterControls,
): AnimatedCharacter {
  const { bones, modelScale = 1 } = checkRig(rig)
  const chosen = checkControls(controls).map((name) => findPlainClip(clips, name))
  const nodes: Object3D[] = []
  for (const child of model.children) child.traverse((node) => nodes.push(node))
  const aliases = aliasesInScene(nodes)
  const named = nodes.map((node, index) => ({
    // GLTFLoader rewrites names, and keeps the file's own here.
    name: node.userData.name ?? node.name,
    alias: aliases[index],
    parent: nodes.indexOf(node.parent as Object3D),
    joint: node.type === 'Bone',
  }))
  const carriers = bones.map((name) => findBone(named, name, 'the rig'))
  const bends = createBends(named, controls)
  const playing = createPlaying(
    controls,
    chosen.map((clip) => clip.duration),
  )
  const [lowest, ...upper] = playing.passes.map((pass) => {
    const masked = pass.mask && new Set([...bonesUnder(named, pass.mask)].map((index) => nodes[index]))
    const reference = typeof pass.additive === 'string' ? findPlainClip(clips, pass.additive) : undefined
    return createPlayer(model, pass, (clip) => clipFor(model, chosen[clip], pass, masked, reference))
  })
  const posed = new Set([...carriers, ...bends.bent.map(({ bone }) => bone)].flatMap((bone) => ancestryOf(named, bone)))
  const kept = nodes
    .filter((_, index) => named[index].joint || posed.has(index))
    .map((node) => ({
      node,
      position: node.position.clone(),
      rotation: node.quaternion.clone(),
      scale: node.scale.clone(),
    }))
  model.scale.setScalar(modelScale)

  /** A mixer writes a bone only when its clips change it, so all that came after the lowest pass is undone first. */
  function playLowest(): void {
    for (let index = upper.length - 1; index >= 0; index--) upper[index].stop()
    for (const { node, position, rotation, scale } of kept) {
      node.position.copy(position)
      // three works out Euler angles on every write.
      if (!node.quaternion.equals(rotation)) node.quaternion.copy(rotation)
      node.scale.copy(scale)
    }
    lowest?.play(playing)
    for (const { node, position, rotation, scale } of kept) {
      position.copy(node.position)
      rotation.copy(node.quaternion)
      scale.copy(node.scale)
    }
  }

  function bend(eid: number): void {
    model.getWorldQuaternion(turn).normalize().toArray(bends.axes)
    readBends(controls, eid, bends)
    for (const [index, { bone }] of bends.bent.entries()) {
      const { parent, quaternion } = nodes[bone]
      parent?.getWorldQuaternion(parentTurn).normalize()
      quaternion
        .premultiply(parentTurn)
        .premultiply(turn.fromArray(bends.turns, 4 * index))
        .premultiply(parentTurn.invert())
    }
  }

  function update(eid: number): void {
    readPlaying(controls, eid, playing)
    playLowest()
    for (const player of upper) player.play(playing)
    controls.root(eid, root)
    const yaw = (controls.yaw ? controls.yaw[eid] : 0) + (controls.yawOffset ?? 0)
    model.position.fromArray(root)
    model.quaternion.fromArray(root, 3).normalize().multiply(turn.setFromAxisAngle(UP, yaw))
    bend(eid)
    model.updateMatrixWorld(true)
  }
  return { update, bones: carriers.map((index) => nodes[index]) }
}

function findPlainClip(clips: AnimationClip[], name: string): AnimationClip {
  const clip = findClip(clips, name)
  if (clip.blendMode !== AdditiveAnimationBlendMode) return clip
  throw rewindError(
    `the clip ${JSON.stringify(name)} has been made additive, which the server cannot know. Pass it as it was loaded, and give its layer "additive: true".`,
  )
}

/** A clip as a pass plays it: cut down to the `masked` nodes, and perhaps made additive. */
function clipFor(
  model: Object3D,
  { name, duration, tracks }: AnimationClip,
  { additive }: Pass,
  masked: Set<unknown> | undefined,
  reference: AnimationClip | undefined,
): AnimationClip {
  const kept = tracks.filter((track) => {
    const node = PropertyBinding.findNode(model, PropertyBinding.parseTrackName(track.name).nodeName)
    return masked ? masked.has(node) : node
  })
  if (!additive) return new AnimationClip(name, duration, kept)
  const baseOf = (track: KeyframeTrack): KeyframeTrack =>
    reference?.tracks.find((other) => other.name === track.name) ?? track
  const copy = new AnimationClip(
    name,
    duration,
    kept.map((track) => track.clone()),
  )
  return AnimationUtils.makeClipAdditive(copy, 0, new AnimationClip(name, duration, kept.map(baseOf)))
}

/** Lays one pass on the pose that the model is in, and takes it off again. */
interface Player {
  play: (playing: Playing) => void
  stop: () => void
}

/**
 * A mixer notes the pose as its actions start, makes up short weights from that, and puts it back as they stop. So each
 * pass has a mixer, and those above the lowest stop on every frame. Their clocks never run.
 */
function createPlayer(model: Object3D, { start, end }: Pass, clipOf: (clip: number) => AnimationClip): Player {
  const mixer = new AnimationMixer(model)
  // By layer and then by clip, since two layers may play one clip at different phases.
  const actions = Array.from({ length: end - start }, (): AnimationAction[] => [])
  let running: AnimationAction[] = []

  function stop(): void {
    mixer.stopAllAction()
    running = []
  }

  function play({ values, durationsSeconds }: Playing): void {
    const wanted = actions.flatMap((byClip, index) => {
      const at = (start + index) * LAYER_STRIDE
      const clip = values[at + LAYER_OFFSET.clip]
      const weight = values[at + LAYER_OFFSET.weight]
      if (weight === 0) return []
      byClip[clip] ??= mixer.clipAction(clipOf(clip))
      return { action: byClip[clip], weight, time: values[at + LAYER_OFFSET.phase] * durationsSeconds[clip] }
    })
    // Actions blend in the order in which they were started.
    if (wanted.length !== running.length || wanted.some(({ action }, index) => action !== running[index])) {
      stop()
      running = wanted.map(({ action }) => action.play())
    }
    for (const { action, weight, time } of wanted) {
      action.weight = weight
      action.time = time
    }
    mixer.update(0)
  }
  return { play, stop }
}

import { type ClipControls, type PoseWriter, poseFromClips, poseFromColumns } from 'bitecs-rewind'
import {
  AnimationClip,
  AnimationMixer,
  AnimationUtils,
  type Object3D,
  PropertyBinding,
  Quaternion,
  Vector3,
} from 'three'
import { aim, CLIP, clips, rig } from '../../demo/character/mannequin.ts'
import { skeleton } from '../../demo/character/server.ts'
import { loadMannequin } from '../../demo/character/three.ts'

const { createModel, animations } = await loadMannequin()
const BLENDED = [CLIP.walk, CLIP.run]

/** Characters that each blend a walk into a run, at phases and weights of their own. */
export interface Crowd {
  /** Entity ids run from 1 to this. */
  count: number
  controls: ClipControls
  position: Record<'x' | 'y' | 'z', Float32Array>
  /** Moves the clips on by a tick. */
  advance: () => void
}

/** A crowd on a square grid, 10 m apart. */
export function createCrowd(count: number): Crowd {
  const column = (valueAt: (eid: number) => number): Float32Array =>
    Float32Array.from({ length: count + 1 }, (_, eid) => valueAt(eid))
  const side = Math.ceil(Math.sqrt(count))
  const position = {
    x: column((eid) => 10 * (eid % side)),
    y: column(() => 0),
    z: column((eid) => 10 * Math.floor(eid / side)),
  }
  const phase = column((eid) => (eid * 0.618) % 1)
  const run = column((eid) => 0.1 + ((eid * 0.414) % 0.8))
  const weights = [run.map((weight) => 1 - weight), run]
  const layers = BLENDED.map((clip, index) => ({
    clip: new Uint8Array(count + 1).fill(clip),
    phase,
    weight: weights[index],
  }))
  function advance(): void {
    for (let eid = 1; eid <= count; eid++) phase[eid] += phase[eid] < 0.98 ? 0.02 : -0.98
  }
  return {
    count,
    position,
    advance,
    controls: { root: poseFromColumns(position), yaw: column((eid) => eid), clips, layers },
  }
}

/** How much the upper body of a layered crowd shows of its own clip, and of the additive one. */
const UPPER = { clip: CLIP.jump, weight: 0.7 }
const ADDED = { clip: CLIP.land, weight: 0.5 }

/** The same crowd with a masked layer, a masked additive one, a twist and a pitch. An angle of 0 costs as any other. */
export function withLayers(crowd: Crowd): Crowd {
  const { count, controls } = crowd
  const always = (value: number): Float64Array => new Float64Array(count + 1).fill(value)
  const { phase } = controls.layers[0]
  const [upper, added] = [UPPER, ADDED].map(({ clip, weight }) => ({
    clip: always(clip),
    phase,
    weight: always(weight),
    mask: ['chest'],
  }))
  const layers = [...controls.layers, upper, { ...added, additive: true }]
  const twist = { angle: always(0), axis: 'y' as const, bones: { spine: 0.5, chest: 0.5 } }
  return { ...crowd, controls: { ...controls, layers, pitch: always(0), aim, bends: [twist] } }
}

/** A clip as a mixer plays it: at the phase of one layer, and at a share of that layer's weight. */
interface Part {
  clip: AnimationClip
  layer: number
  share: number
}

/** A mixer has no masks, so a three.js game splits its clips at the chest. */
function partsFor(model: Object3D, isLayered: boolean): Part[] {
  const chest = model.getObjectByName('chest') as Object3D
  const cut = (clip: number, keeps: (node: string) => unknown): AnimationClip => {
    const { name, duration, tracks } = animations[clip].clone()
    return new AnimationClip(
      name,
      duration,
      tracks.filter((track) => keeps(PropertyBinding.parseTrackName(track.name).nodeName)),
    )
  }
  const isAny = (node: string): unknown => model.getObjectByName(node)
  const isUpper = (node: string): unknown => chest.getObjectByName(node)
  if (!isLayered) return BLENDED.map((clip, layer) => ({ clip: cut(clip, isAny), layer, share: 1 }))
  return [
    ...BLENDED.flatMap((clip, layer) => [
      { clip: cut(clip, (node) => isAny(node) && !isUpper(node)), layer, share: 1 },
      { clip: cut(clip, isUpper), layer, share: 1 - UPPER.weight },
    ]),
    { clip: cut(UPPER.clip, isUpper), layer: 2, share: 1 },
    { clip: AnimationUtils.makeClipAdditive(cut(ADDED.clip, isUpper)), layer: 3, share: 1 },
  ]
}

/** The library's sampler. */
export const samplerFor = ({ controls }: Crowd): PoseWriter => poseFromClips(rig, skeleton, controls)

/** Removes every node that is neither a bone of the rig nor above one. */
function prune(bones: Object3D[]): void {
  const kept = new Set(bones)
  for (const bone of bones) bone.traverseAncestors((node) => kept.add(node))
  for (const node of kept) node.remove(...node.children.filter((child) => !kept.has(child)))
}

/** A mixer and a model for each character, as a three.js server has them. It is spared the bends. */
export function mixerFor({ count, controls, position }: Crowd, pruned: boolean): PoseWriter {
  const bonesOf = (model: Object3D): Object3D[] => rig.bones.map((name) => model.getObjectByName(name) as Object3D)
  let parts: Part[] = []
  const characters = Array.from({ length: count + 1 }, () => {
    const model = createModel()
    const bones = bonesOf(model)
    if (pruned) prune(bones)
    if (parts.length === 0) parts = partsFor(model, controls.layers.length > BLENDED.length)
    const mixer = new AnimationMixer(model)
    return { model, bones, mixer, actions: parts.map(({ clip }) => mixer.clipAction(clip).play()) }
  })
  const [place, turn, scale] = [new Vector3(), new Quaternion(), new Vector3()]
  return (eid: number, out: Float32Array): void => {
    const { model, bones, mixer, actions } = characters[eid]
    for (let index = 0; index < actions.length; index++) {
      const { phase, weight } = controls.layers[parts[index].layer]
      actions[index].time = phase[eid] * actions[index].getClip().duration
      actions[index].weight = parts[index].share * (weight?.[eid] ?? 1)
    }
    mixer.update(0)
    model.position.set(position.x[eid], position.y[eid], position.z[eid])
    model.rotation.y = controls.yaw?.[eid] ?? 0
    model.updateMatrixWorld()
    for (let index = 0; index < bones.length; index++) {
      bones[index].matrixWorld.decompose(place, turn, scale)
      place.toArray(out, 7 * index)
      turn.toArray(out, 7 * index + 3)
    }
  }
}

import type { Animation, Document, Node } from '@gltf-transform/core'
import * as v from 'valibot'
import { byName, check, fields, rewindError } from '../check.ts'
import { aliasesOf } from '../rig/aliases.ts'
import { bonesNamed, type Clip, findBone, type Skeleton, type SkeletonBone, type Track } from '../rig/clips/skeleton.ts'
import { type GltfSource, gltfSource, readDocument } from './document.ts'
import { labelOf } from './files.ts'
import { nodesOf, numbersOf } from './meshes.ts'

/** The schemas of `SkeletonOptions`. */
export const skeletonOptions = {
  /**
   * More files of clips, whose bones are matched to the model's by name. A file's only clip takes its key here as
   * its name, since exporters often call every clip the same. The clips of a file with several keep their own names.
   */
  clips: v.optional(byName(gltfSource, 'an object such as { walk: "walk.glb" }'), {}),
}

/** What `readSkeleton` may be told. */
export interface SkeletonOptions extends v.InferInput<v.ObjectSchema<typeof skeletonOptions, undefined>> {}

/** A skeleton, and the glTF node behind each of its bones. */
export interface Model extends Skeleton {
  nodes: Node[]
}

/** Reads a character's bones and clips, for `poseFromClips`. */
export async function readSkeleton(model: GltfSource, options: SkeletonOptions = {}): Promise<Skeleton> {
  const { clips: files } = check('the options', fields(skeletonOptions), options)
  const { bones, clips } = await readModel(model, files)
  return { version: 1, bones, clips }
}

/** Reads a model, and adds the clips of other files. */
export async function readModel(source: GltfSource, clipFiles: Record<string, GltfSource>): Promise<Model> {
  const model = modelOf(await readDocument(check('the model', gltfSource, source)), labelOf(source))
  for (const [key, file] of Object.entries(clipFiles)) {
    const other = modelOf(await readDocument(file), labelOf(file))
    const clips = borrowClips(model, other, `the clip file ${JSON.stringify(key)}`)
    model.clips.push(...(clips.length === 1 ? [{ ...clips[0], name: key }] : clips))
  }
  return model
}

function borrowClips({ bones }: Skeleton, other: Skeleton, label: string): Clip[] {
  if (other.clips.length === 0) throw rewindError(`${label} holds no animation; export it with its clips.`)
  const animated = new Set(other.clips.flatMap(({ tracks }) => tracks.map(({ bone }) => bone)))
  const matches = new Map<number, number>()
  for (const bone of animated) {
    const { name } = other.bones[bone]
    if (name === '' || bonesNamed(bones, name).length === 0 || !bonesNamed(other.bones, name).includes(bone)) continue
    matches.set(findBone(other.bones, name, label), findBone(bones, name, label))
  }
  // Two unrelated skeletons often share the name of an "Armature" or a "root", which is no match.
  if (matches.size === 0 || (matches.size <= 2 && animated.size > 8)) {
    const stranger = other.bones[[...animated].find((bone) => !matches.has(bone)) ?? 0]?.name
    throw rewindError(
      `${label} moves bones that the model lacks, such as ${JSON.stringify(stranger)}; give both the same bone names.`,
    )
  }
  return other.clips.map((clip) => ({
    ...clip,
    tracks: clip.tracks.map((one) => ({ ...one, bone: matches.get(one.bone) ?? -1 })).filter(({ bone }) => bone >= 0),
  }))
}

function modelOf(document: Document, label: string): Model {
  const root = document.getRoot()
  const nodes = nodesOf(document)
  const indices = new Map<Node | null, number>(nodes.map((node, index) => [node, index]))
  const joints = new Set(root.listSkins().flatMap((skin) => skin.listJoints()))
  const aliases = aliasesOf(
    nodes.map((node) => ({ joint: joints.has(node), primitives: node.getMesh()?.listPrimitives().length ?? 0 })),
  )
  const bones = nodes.map(
    (node, index): SkeletonBone => ({
      name: node.getName() || (aliases[index] ?? ''),
      ...(aliases[index] && { alias: aliases[index] }),
      parent: indices.get(node.getParentNode()) ?? -1,
      joint: joints.has(node),
      translation: node.getTranslation(),
      rotation: unitQuaternions(node.getRotation()),
      scale: node.getScale(),
    }),
  )
  const broken = bones.find((bone) => ![...bone.translation, ...bone.rotation, ...bone.scale].every(Number.isFinite))
  if (broken) throw rewindError(`${label} has a broken transform on ${JSON.stringify(broken.name)}; export it again.`)
  const clips = root.listAnimations().map((animation, index) => clipOf(animation, index, indices, label))
  return { bones, clips, nodes }
}

function clipOf(animation: Animation, index: number, indices: Map<Node | null, number>, label: string): Clip {
  // three.js names a nameless clip in the same way.
  const clip: Clip = { name: animation.getName() || `animation_${index}`, durationSeconds: 0, tracks: [] }
  for (const channel of animation.listChannels()) {
    const sampler = channel.getSampler()
    const node = channel.getTargetNode()
    if (!sampler || !node) continue
    const times = numbersOf(sampler.getInput())
    // A channel that moves no bone, such as a morph's or that of a node in another scene, still counts to the length.
    clip.durationSeconds = Math.max(clip.durationSeconds, times.at(-1) ?? 0)
    const bone = indices.get(node)
    const path = channel.getTargetPath()
    if (bone === undefined || path === null || path === 'weights') continue
    const interpolation = sampler.getInterpolation()
    const raw = numbersOf(sampler.getOutput())
    const values = path === 'rotation' && interpolation !== 'CUBICSPLINE' ? unitQuaternions(raw) : raw
    const track = { bone, path, interpolation, times, values }
    if (!isSound(track)) {
      const where = `the ${path} of ${JSON.stringify(node.getName())}`
      throw rewindError(`${label} has broken keys for ${where} in ${JSON.stringify(clip.name)}; export it again.`)
    }
    clip.tracks.push(track)
  }
  return clip
}

const isSound = ({ path, interpolation, times, values }: Track): boolean =>
  times.length > 0 &&
  values.length === times.length * (path === 'rotation' ? 4 : 3) * (interpolation === 'CUBICSPLINE' ? 3 : 1) &&
  times.every((time, key) => Number.isFinite(time) && time >= (times[key - 1] ?? time)) &&
  values.every(Number.isFinite)

function unitQuaternions(parts: number[]): number[] {
  const lengthAt = (at: number): number => Math.hypot(parts[at], parts[at + 1], parts[at + 2], parts[at + 3])
  return parts.map((part, at) => part / lengthAt(at - (at % 4)))
}

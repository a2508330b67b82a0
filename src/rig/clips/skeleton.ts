import { listNames, rewindError } from '../../check.ts'

/** What it takes to find a bone by name. */
export interface NamedBone {
  name: string
  /** A second name, such as `joint#3` or `mesh#0`, for when the first is missing or shared. */
  alias?: string
  /** The index of its parent, which comes before it, or -1. */
  parent: number
  /** Whether a skin uses it. */
  joint: boolean
}

/** A node of a model, at rest, in its parent's frame. */
export interface SkeletonBone extends NamedBone {
  translation: number[]
  rotation: number[]
  scale: number[]
}

/** The keyframes of one property of one bone, laid out as in glTF. */
export interface Track {
  /** An index into the skeleton's `bones`. */
  bone: number
  path: 'translation' | 'rotation' | 'scale'
  interpolation: 'STEP' | 'LINEAR' | 'CUBICSPLINE'
  /** In seconds, rising. */
  times: number[]
  /** One value a key; for a cubic spline, three: the tangent in, the value and the tangent out. */
  values: number[]
}

/** One animation. */
export interface Clip {
  name: string
  durationSeconds: number
  tracks: Track[]
}

/** A character's bones and clips, without its meshes. It is plain JSON; `readSkeleton` makes one from glTF. */
export interface Skeleton {
  /** The version of this format. A skeleton that was stored without one is version 1. */
  version?: 1
  bones: SkeletonBone[]
  clips: Clip[]
}

/** A name as three.js's loader rewrites it, so that `spine.001` and `spine001` mean the same bone everywhere. */
const simplified = (name: string): string => name.replace(/\s/g, '_').replace(/[[\].:/]/g, '')

/**
 * The indices of the bones that a name could mean. Exporters often name a mesh after the bone that carries it, so a
 * joint wins over any other node, and a parent over its child.
 */
export function bonesNamed(bones: NamedBone[], name: string): number[] {
  const where = (test: (bone: NamedBone) => boolean): number[] => [...bones.keys()].filter((at) => test(bones[at]))
  const exact = where((bone) => bone.name === name || bone.alias === name)
  const found = exact.length > 0 ? exact : where((bone) => simplified(bone.name) === simplified(name))
  const joints = found.filter((index) => bones[index].joint)
  return joints.length > 0 ? joints : found.filter((index) => !found.includes(bones[index].parent))
}

/** The index of the one bone with this name. `user` says who asks, such as "the rig". */
export function findBone(bones: NamedBone[], name: string, user: string): number {
  const found = bonesNamed(bones, name)
  if (found.length === 1) return found[0]
  const subject = `${user} names the bone ${JSON.stringify(name)}`
  if (found.length > 1)
    throw rewindError(`${subject}, but the model has ${found.length} of that name; rename all but one.`)
  throw rewindError(
    `${subject}, which the model lacks; its bones are ${listNames(
      bones.map((bone) => bone.name),
      name,
    )}.`,
  )
}

/** The one clip with this name. */
export function findClip<Named extends { name: string }>(clips: Named[], name: string): Named {
  const found = clips.filter((clip) => clip.name === name)
  if (found.length === 1) return found[0]
  const quoted = JSON.stringify(name)
  if (found.length > 1) throw rewindError(`${found.length} clips are named ${quoted}; rename all but one.`)
  throw rewindError(
    `there is no clip named ${quoted}; the clips are ${listNames(
      clips.map((clip) => clip.name),
      name,
    )}.`,
  )
}

/** The indices of a bone and of its ancestors, nearest first. */
export function ancestryOf(bones: NamedBone[], bone: number): number[] {
  const line: number[] = []
  for (let at = bone; at >= 0; at = bones[at].parent) line.push(at)
  return line
}

/** The indices of the bones that a mask names, and of all below them. No mask is every bone. */
export function bonesUnder(bones: NamedBone[], mask: string[] | undefined): Set<number> {
  const under = new Set(mask?.map((name) => findBone(bones, name, '"mask"')) ?? bones.keys())
  for (const [index, { parent }] of bones.entries()) if (under.has(parent)) under.add(index)
  return under
}

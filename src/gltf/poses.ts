import { quat, type vec3 } from 'gl-matrix'
import { blendLayers, createBlender } from '../rig/clips/blend.ts'
import { chainMatrices, createChain, WORLD_OFFSET, WORLD_STRIDE } from '../rig/clips/chain.ts'
import { LOCAL_OFFSET, LOCAL_STRIDE, prepareChannels } from '../rig/clips/channels.ts'
import type { Skeleton } from '../rig/clips/skeleton.ts'
import { zoneOfName } from './names.ts'

/** Every bone of a skeleton in the world: as a matrix for skinning, and as the unscaled frame that hitboxes use. */
export interface Pose {
  /** World units to one of the model's. */
  scale: number
  matrices: Float64Array[]
  frames: { position: vec3; rotation: quat }[]
}

/** How far a joint is bent about each axis, at most, in a made-up pose. */
const BEND_DEGREES = 20

/**
 * Term `index` of an evenly spread sequence in [0, 1): the multiples of an irrational number, one for each `stream`.
 * No term comes twice, so two ranges of indices share no pose and no ray, and a fit is the same on every run.
 */
export const spread = (index: number, stream: number): number => {
  const multiple = index * Math.sqrt(4 * stream + 2)
  return multiple - Math.floor(multiple)
}

const numbers = (first: number, count: number): number[] => Array.from({ length: count }, (_, index) => first + index)

/**
 * The pose numbers to fit to and to score on. A third of the fitting poses are made up, so that a hitbox cannot rely
 * on a limb that the clips happen to hold against the body.
 */
export const POSES = { fitting: numbers(-31, 96), scoring: numbers(1000, 64) }

/**
 * Returns a function from a number to a pose. 0 is the rest pose. Above 0 is a moment of a clip. Below 0, or with no
 * clips, is the rest pose with the joints bent a little.
 */
export function createPoser({ bones, clips }: Skeleton, scale: number): (index: number) => Pose {
  const blender = createBlender(prepareChannels(bones, [...bones.keys()], clips))
  const joints = [...bones.keys()].filter((bone) => bones[bone].joint)
  const limbs = joints.filter((bone) => zoneOfName(bones[bone].name))
  const bendable = limbs.length > 0 ? limbs : joints

  function localsOf(index: number): Float64Array {
    if (index === 0) return blender.rest
    if (index > 0 && clips.length > 0) {
      blendLayers(blender, Float64Array.of(Math.floor(spread(index, 2) * clips.length), spread(index, 3), 1))
      return blender.locals
    }
    const locals = blender.rest.slice()
    for (const bone of bendable) {
      const [x, y, z] = [0, 1, 2].map((axis) => (2 * spread(index, 20 + 3 * bone + axis) - 1) * BEND_DEGREES)
      const rotation = locals.subarray(bone * LOCAL_STRIDE + LOCAL_OFFSET.rotation)
      quat.multiply(rotation, rotation, quat.fromEuler(quat.create(), x, y, z))
    }
    return locals
  }

  return (index: number): Pose => {
    const chain = createChain(bones.map(({ parent }) => parent))
    chain.worlds.set([0, 0, 0, 0, 0, 0, 1, scale])
    chainMatrices(chain, localsOf(index))
    const frames = bones.map((_, bone) => {
      const at = (bone + 1) * WORLD_STRIDE
      const [rotationAt, scaleAt] = [at + WORLD_OFFSET.rotation, at + WORLD_OFFSET.scale]
      return { position: chain.worlds.subarray(at, rotationAt), rotation: chain.worlds.subarray(rotationAt, scaleAt) }
    })
    return { scale, matrices: chain.matrices.slice(1), frames }
  }
}

import * as v from 'valibot'
import { check, fields, name } from '../check.ts'
import { findClip, type Skeleton } from '../rig/clips/skeleton.ts'
import { type BodyMesh, bodyOf } from './body.ts'
import type { GltfSource } from './document.ts'
import { createPoser } from './poses.ts'
import { readModel, type SkeletonOptions, skeletonOptions } from './skeleton.ts'
import { areaOfAll, surfacesOf } from './surface.ts'

/** A model's skeleton, and the triangles that count as its body. */
export interface Character extends BodyMesh {
  skeleton: Skeleton
}

const names = v.array(name, 'a list of names')
const schema = fields({
  ...skeletonOptions,
  /** Meshes or bones to leave out, each with everything below it. */
  exclude: v.optional(names, []),
  /** Meshes or bones to keep, although they look like weapons, capes or hats. */
  include: v.optional(names, []),
  /** The clips to pose it in. Default: all. */
  play: v.optional(names),
})

/** Which meshes are the character, and how it moves. */
export interface CharacterOptions extends SkeletonOptions, v.InferInput<typeof schema> {}

/** Reads a character, to fit, score or draw a rig. Its `notes` tell what was left out on a guess. */
export async function readCharacter(source: GltfSource, options: CharacterOptions = {}): Promise<Character> {
  const { clips: files, play, ...choice } = check('the options', schema, options)
  const model = await readModel(source, files)
  const { bones, clips } = model
  const body = bodyOf(model, surfacesOf(model), createPoser({ bones, clips: [] }, 1)(0), choice)
  return { ...body, skeleton: { version: 1, bones, clips: play?.map((clip) => findClip(clips, clip)) ?? clips } }
}

/** The distance between rays at which about `hits` of them meet a character from any one side. */
export const spacingFor = ({ facets }: Character, scale: number, hits: number): number =>
  scale * Math.sqrt(areaOfAll(facets) / 4 / hits)

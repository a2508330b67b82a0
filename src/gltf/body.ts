import { listNames, printable, rewindError } from '../check.ts'
import { groupBy } from '../rig/clips/group-by.ts'
import { ancestryOf, bonesNamed, findBone, type NamedBone, type Skeleton } from '../rig/clips/skeleton.ts'
import { zoneOfName } from './names.ts'
import type { Pose } from './poses.ts'
import { findProps, type Piece } from './props.ts'
import { areaOfAll, type Facet, heaviestBone, type Surface, skinSurface, subdivide } from './surface.ts'

/** The triangles of a model that count as the character. */
export interface BodyMesh {
  surfaces: Surface[]
  facets: Facet[]
  /** Each guess about what belongs, as a sentence. */
  notes: string[]
}

/** Meshes and bones that the user has named, each with everything below it. */
export interface Choice {
  exclude: string[]
  include: string[]
}

/** Decides which triangles are the character, and which bone carries each. */
export function bodyOf(skeleton: Skeleton, surfaces: Surface[], rest: Pose, choice: Choice): BodyMesh {
  if (surfaces.length === 0) throw rewindError('the model has no triangles; give the file that holds the mesh.')
  const isFigure = isAFigure(skeleton)
  const carriers = rigidCarriers(skeleton, surfaces, isFigure)
  const vertices = surfaces.map((surface) => skinSurface(surface, rest.matrices))
  const all = subdivide(surfaces, vertices).map((facet): Facet => {
    const surface = surfaces[facet.surface]
    return { ...facet, bone: surface.skinned ? heaviestBone(surface, facet.corners) : carriers[facet.surface] }
  })

  const isExcluded = selector(skeleton, surfaces, choice.exclude)
  const isIncluded = selector(skeleton, surfaces, choice.include)
  const offered = all.filter((facet) => !isExcluded(facet))
  const pieces = [...groupBy(offered, (one) => one.bone * surfaces.length + one.surface).values()].map(
    (facets): Piece => ({ surface: surfaces[facets[0].surface], bone: facets[0].bone, facets }),
  )
  const guesses = isFigure ? findProps(skeleton, pieces, rest) : []
  const notes = new Set<string>()
  const facets = pieces.flatMap(({ surface, bone, facets: own }, index) => {
    if (isIncluded(own[0])) return bone >= 0 ? own : own.map((facet) => ({ ...facet, bone: surface.node }))
    const { keep, note } = guesses[index] ?? { keep: true }
    if (note) notes.add(printable(note))
    return keep ? own : []
  })
  if (!(areaOfAll(facets) > 0)) throw rewindError('no mesh is left to fit; exclude fewer, or include one by name.')
  return { surfaces, facets, notes: [...notes] }
}

/** Whether a model has a skin, or nodes named as two of head, arm and leg. Any other, such as a vehicle, is fitted whole. */
export function isAFigure({ bones }: Skeleton): boolean {
  const zones = new Set(bones.map(({ name }) => zoneOfName(name)))
  return bones.some(({ joint }) => joint) || ['head', 'arm', 'leg'].filter((zone) => zones.has(zone)).length >= 2
}

/** For each mesh, the bone that it rides on if it is rigid, or -1 if it is no part of the skeleton. */
function rigidCarriers({ bones, clips }: Skeleton, surfaces: Surface[], isFigure: boolean): number[] {
  const animated = new Set(clips.flatMap(({ tracks }) => tracks.map(({ bone }) => bone)))
  const hasJoints = bones.some(({ joint }) => joint)
  // With no skin, limbs are plain nodes: those that move, are named as parts of a body, or hang from one another.
  const isNamedPart = ({ name, parent }: NamedBone): boolean =>
    isFigure && zoneOfName(name) !== undefined && name !== bones[parent]?.name
  const isBone = bones.map((bone, index) => (hasJoints ? bone.joint : animated.has(index) || isNamedPart(bone)))
  const meshes = new Set(surfaces.map(({ node }) => node))
  const chains = surfaces.map(({ node }) => ancestryOf(bones, node).filter((one) => meshes.has(one)))
  const hanging = new Set(hasJoints ? [] : chains.filter((chain) => chain.length > 1).flat())
  return surfaces.map(({ node }) => {
    // A game may turn any part of a vehicle, so each mesh is a bone of its own.
    if (!isFigure) return node
    const carrier = ancestryOf(bones, node).find((one) => isBone[one])
    if (carrier === undefined) return hanging.has(node) ? node : -1
    return bones[carrier].name === '' ? node : carrier
  })
}

/** Returns a test of whether a facet lies on, or below, one of the named meshes or bones. */
function selector(skeleton: Skeleton, surfaces: Surface[], names: string[]): (facet: Facet) => boolean {
  const { bones } = skeleton
  const named = names.flatMap((name) => {
    const meshes = surfaces.filter((surface) => surface.names.includes(name))
    if (meshes.filter(({ node }) => bones[node].name === name).length > 1)
      throw rewindError(`the model has several meshes named ${JSON.stringify(name)}; rename all but one.`)
    if (meshes.length > 0) return meshes.map(({ node }) => node)
    if (bonesNamed(bones, name).length > 0) return [findBone(bones, name, 'an option')]
    const known = listNames(
      surfaces.flatMap((surface) => surface.names),
      name,
    )
    throw rewindError(`the model has no mesh or bone named ${JSON.stringify(name)}; its meshes are ${known}.`)
  })
  const chosen = new Set(named)
  for (const [bone, { parent }] of bones.entries()) if (chosen.has(parent)) chosen.add(bone)
  return ({ surface, bone }: Facet): boolean => chosen.has(surfaces[surface].node) || chosen.has(bone)
}

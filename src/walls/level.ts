// Chooses a level's walls from its meshes. A file and a scene in three.js both come through here, so they agree.
import * as v from 'valibot'
import { byName, check, fields, listNames, name, positive, rewindError } from '../check.ts'
import { checkTriangleCount, cornersOfMesh, type WallMesh } from './shapes.ts'
import { TRIANGLE_STRIDE } from './tree.ts'

/** Triangles of one material, in world space. */
export interface LevelMesh extends WallMesh {
  positions: Float32Array
  indices: Uint32Array
  material: string
  seeThrough: boolean
}

/** Triangles of one material, as a file or an engine has them. */
export interface SourceMesh {
  /** The names of its object and of those above it, nearest first. */
  names: string[]
  /** Empty if it has no name. */
  material: string
  isTransparent: boolean
  /** Known before `read` is called, so that a level that is too large is refused at once. */
  triangleCount: number
  /** The mesh at each place where it is drawn. */
  read(): Iterable<WallMesh>
}

const patterns = v.array(
  v.union([name, v.instance(RegExp)], 'a name in quotes, or a pattern'),
  'a list of names or patterns',
)

const schema = fields({
  /** Take only these. Default: all. */
  include: v.optional(patterns),
  /** Leave these out, such as the sky or grass. */
  exclude: v.optional(patterns, []),
  /** These stop bullets but hide nobody. So do transparent materials, without being named here. */
  seeThrough: v.optional(patterns, []),
  /** The thickness of sheets that were modelled with no depth, by name: `{ fence: 0.02 }`. */
  thickness: v.optional(byName(positive, 'an object such as { fence: 0.02 }'), {}),
})

/**
 * Which of a level's meshes are walls, and of what kind. A name is that of an object, which stands for all below it
 * too, or of a material. A pattern such as `/^UCX_/` stands for every name that it matches.
 */
export interface LevelOptions extends v.InferInput<typeof schema> {}

/** The list for `createWalls`. */
export function levelOf(sources: SourceMesh[], options: LevelOptions): LevelMesh[] {
  const { include, exclude, seeThrough, thickness } = check("the level's options", schema, options)
  const known = new Set(sources.flatMap(namesOf))
  // A misspelt name would leave the sky in, or make a window hide players.
  for (const wanted of [...(include ?? []), ...exclude, ...seeThrough, ...Object.keys(thickness)])
    if (typeof wanted === 'string' && !known.has(wanted))
      throw rewindError(`the level has no mesh or material named ${JSON.stringify(wanted)}. ${listed(known, wanted)}`)

  const chosen = sources.filter(
    (source) => source.triangleCount > 0 && (!include || matches(source, include)) && !matches(source, exclude),
  )
  if (chosen.length === 0) throw rewindError(`the level has no triangles to make walls of. ${listed(known)}`)
  checkTriangleCount(chosen.reduce((sum, { triangleCount }) => sum + triangleCount, 0))
  return chosen.map((source) => {
    const sheet = namesOf(source).find((each) => Object.hasOwn(thickness, each))
    return {
      positions: positionsInWorld(source),
      indices: new Uint32Array(3 * source.triangleCount).map((_, corner) => corner),
      material: source.material || 'wall',
      seeThrough: source.isTransparent || matches(source, seeThrough),
      ...(sheet !== undefined && { thickness: thickness[sheet] }),
    }
  })
}

function positionsInWorld(source: SourceMesh): Float32Array {
  const label = `the mesh ${JSON.stringify(namesOf(source)[0] ?? '')}`
  const positions = new Float32Array(source.triangleCount * TRIANGLE_STRIDE)
  let filled = 0
  for (const mesh of source.read()) {
    const corners = cornersOfMesh(mesh, label)
    positions.set(corners, filled)
    filled += corners.length
  }
  return positions
}

const namesOf = ({ names, material }: SourceMesh): string[] => [...names, material].filter(Boolean)

const matches = (source: SourceMesh, wanted: (string | RegExp)[]): boolean =>
  namesOf(source).some((own) => wanted.some((one) => (typeof one === 'string' ? one === own : own.search(one) >= 0)))

const listed = (names: Set<string>, wanted?: string): string =>
  names.size > 0 ? `Its names are: ${listNames(names, wanted)}.` : 'Nothing in it has a name.'

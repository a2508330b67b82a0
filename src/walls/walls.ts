import type { Vec3Like } from '../geometry/vector.ts'
import { firstWall, type LevelWall } from './first-wall.ts'
import { buildOpaqueTree, createParts } from './parts.ts'
import { checkShapes, type WallBox, type WallMesh } from './shapes.ts'
import type { TriangleTree } from './tree.ts'

/** The fixed boxes and meshes of a level. Any number of rooms may share them. */
export interface Walls {
  /** A checked copy of the list's boxes, with the defaults filled in. */
  readonly boxes: readonly Readonly<Required<WallBox>>[]
  /**
   * The first wall within `range` along the unit vector `direction`: the `occluder` of `createRewind`. Solids of one
   * material that touch are one wall. A ray that starts in a box meets it at distance 0.
   */
  readonly occluder: (origin: Vec3Like, direction: Vec3Like, range: number) => LevelWall | undefined
}

/** Only the fog needs this tree, so it is built when it is first asked for. */
const opaqueTrees = new WeakMap<object, () => TriangleTree>()

/** Checks and indexes the boxes and meshes of a level, for bullets and for the fog of war. It works on a client too. */
export function createWalls(list: readonly (WallBox | WallMesh)[]): Walls {
  const shapes = checkShapes(list)
  const parts = createParts(shapes)
  const boxes = shapes.filter((shape) => 'center' in shape)
  const walls: Walls = { boxes, occluder: (origin, direction, range) => firstWall(parts, origin, direction, range) }
  let opaque: TriangleTree | undefined
  opaqueTrees.set(walls, () => {
    opaque ??= buildOpaqueTree(parts, boxes)
    return opaque
  })
  return walls
}

/** Whether `createWalls` made this. */
export const isWalls = (value: unknown): value is Walls => opaqueTrees.has(value as object)

/** The triangles of all the walls that hide players. */
export const opaqueTreeOf = (walls: Walls): TriangleTree => (opaqueTrees.get(walls) as () => TriangleTree)()

// The two things that a level is made of, as the game gives them.
import { mat3, quat, vec3 } from 'gl-matrix'
import * as v from 'valibot'
import { check, fields, flag, name, numberWhere, positive, quaternion, rewindError, triple } from '../check.ts'
import type { Quat, Vec3 } from '../geometry/vector.ts'
import { TRIANGLE_STRIDE } from './tree.ts'

/** One box of the level, in world units. */
export interface WallBox {
  center: Readonly<Vec3>
  halfExtents: Readonly<Vec3>
  /** A quaternion that turns it about its centre. Default: none. */
  rotation?: Readonly<Quat>
  /** Looked up in a weapon's `penetration`. Default "wall". */
  material?: string
  /** Whether players see through it, as through glass or a fence. It stops bullets, but makes no fog. Default false. */
  seeThrough?: boolean
}

/** Triangles of the level. They stop bullets from both sides, and need not form a closed shape. */
export interface WallMesh {
  /** The x, y and z of each vertex, end to end. */
  positions: ArrayLike<number>
  /** Three vertices a triangle, counter-clockwise as seen from outside. Default: the vertices in their order. */
  indices?: ArrayLike<number>
  /** The 16 numbers of a world matrix, with the translation at 12 to 14. It may mirror the mesh. Default: none. */
  matrix?: ArrayLike<number>
  /** Looked up in a weapon's `penetration`. Default "wall". */
  material?: string
  /** Whether players see through it, as through glass or a fence. It stops bullets, but makes no fog. Default false. */
  seeThrough?: boolean
  /** Makes each triangle a sheet this thick, for a fence or a pane that was modelled with no depth. */
  thickness?: number
}

/** A box with its defaults filled in. */
export type CheckedBox = Required<WallBox>
/** A mesh with its defaults filled in. */
export type CheckedMesh = WallMesh & Required<Pick<WallMesh, 'material' | 'seeThrough'>>

/** Past this, the rounding of one wall would open seams between the others. */
const MAX_COORDINATE = 1e9
const COORDINATE = 'a number from -1e9 to 1e9'

/** The most triangles of a level. A box counts as one. */
const MAX_TRIANGLES = 2_000_000

/** Refuses a level that is too large. Call it before the memory for so many triangles is taken. */
export function checkTriangleCount(count: number): void {
  if (count <= MAX_TRIANGLES) return
  throw rewindError(
    `the level has more than ${MAX_TRIANGLES} triangles; give its collision mesh, or leave out details.`,
  )
}

const numbers = (isLength: (length: number) => boolean, message: string): v.GenericSchema<ArrayLike<number>> =>
  v.custom<ArrayLike<number>>(
    (value) => (Array.isArray(value) || ArrayBuffer.isView(value)) && isLength((value as number[]).length),
    message,
  )

const surface = { material: v.optional(name, 'wall'), seeThrough: v.optional(flag, false) }

const box = fields({
  center: triple(numberWhere((value) => Math.abs(value) <= MAX_COORDINATE, COORDINATE)),
  halfExtents: triple(numberWhere((value) => value > 0 && value <= MAX_COORDINATE, 'a number above 0, up to 1e9')),
  rotation: v.optional(quaternion, (): Quat => [0, 0, 0, 1]),
  ...surface,
})

const mesh = fields({
  positions: numbers((length) => length % 3 === 0, 'an array or a typed array, with three numbers for each vertex'),
  indices: v.optional(numbers((length) => length % 3 === 0, 'an array or a typed array, with three for each triangle')),
  matrix: v.optional(numbers((length) => length === 16, 'an array or a typed array of 16 numbers')),
  thickness: v.optional(positive),
  ...surface,
})

const schema = v.array(
  v.lazy((item) => ('positions' in Object(item) || 'indices' in Object(item) ? mesh : box)),
  'a list of boxes, each { center, halfExtents }, and meshes, each { positions, indices }',
)

/** The number of a mesh's triangles. */
export const triangleCountOf = ({ positions, indices }: WallMesh): number =>
  (indices?.length ?? positions.length / 3) / 3

/** Checks the list of `createWalls`, apart from the numbers inside its meshes. */
export function checkShapes(list: unknown): (CheckedBox | CheckedMesh)[] {
  if (Array.isArray(list)) checkTriangleCount(list.length)
  const shapes = check('the list of createWalls', schema, list)
  checkTriangleCount(shapes.reduce((sum, shape) => sum + ('positions' in shape ? triangleCountOf(shape) : 1), 0))
  return shapes
}

const IDENTITY = [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1]

/** A mesh's triangles in the world. `label` names the mesh in an error. */
export function cornersOfMesh(mesh: WallMesh, label: string): Float64Array {
  const { positions, indices } = mesh
  const matrix = Array.from(mesh.matrix ?? IDENTITY)
  const count = triangleCountOf(mesh)
  if (!Number.isInteger(count))
    throw rewindError(`${label} has ${positions.length / 3} vertices, which are not whole triangles. Give its indices.`)
  // A mirror makes the corners run clockwise, so two of them are swapped to keep the front outside.
  const isMirrored = mat3.determinant(mat3.fromMat4([], matrix)) < 0
  const corners = new Float64Array(count * TRIANGLE_STRIDE)
  for (let corner = 0; corner < 3 * count; corner++) {
    const listed = isMirrored ? corner + [0, 1, -1][corner % 3] : corner
    const vertex = indices ? indices[listed] : listed
    if (!(Number.isInteger(vertex) && vertex >= 0 && 3 * vertex < positions.length))
      throw rewindError(`${label} has the index ${vertex}, but its vertices are 0 to ${positions.length / 3 - 1}.`)
    const x = positions[3 * vertex]
    const y = positions[3 * vertex + 1]
    const z = positions[3 * vertex + 2]
    const isNumbers = typeof x === 'number' && typeof y === 'number' && typeof z === 'number'
    for (let axis = 0; axis < 3; axis++) {
      const place = isNumbers ? matrix[axis] * x + matrix[4 + axis] * y + matrix[8 + axis] * z + matrix[12 + axis] : NaN
      if (!(Math.abs(place) <= MAX_COORDINATE))
        throw rewindError(`${label} puts vertex ${vertex} at ${place}. Each coordinate must be ${COORDINATE}.`)
      corners[3 * corner + axis] = place
    }
  }
  return corners
}

/** Where a box is. */
export type BoxPlace = Pick<CheckedBox, 'center' | 'halfExtents' | 'rotation'>

/** A box's three unit axes, end to end. */
export const axesOf = ({ rotation }: BoxPlace): number[] => [...mat3.fromQuat([], quat.normalize([], rotation))]

/** Bit 0 of a cube's vertex is its x, bit 1 its y, and bit 2 its z. */
const CUBE_FACES = [
  [0, 4, 6, 2],
  [1, 3, 7, 5],
  [0, 1, 5, 4],
  [2, 6, 7, 3],
  [0, 2, 3, 1],
  [4, 5, 7, 6],
]

/** A box as 12 triangles. */
export function cornersOfBox(place: BoxPlace): Float64Array {
  const axes = axesOf(place)
  const vertices = Array.from({ length: 8 }, (_, vertex) => {
    const offset = place.halfExtents.map((half, axis) => ((vertex >> axis) & 1 ? half : -half))
    return [...vec3.add(offset, vec3.transformMat3(offset, offset, axes), place.center)]
  })
  return Float64Array.from(CUBE_FACES.flatMap(([a, b, c, d]) => [a, b, c, a, c, d].flatMap((at) => vertices[at])))
}

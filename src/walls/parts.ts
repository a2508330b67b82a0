// A level as rays read it: its triangles and its boxes in one tree. A box stays a box, rather than 12 triangles,
// because a ray must know when it starts inside one.
import { BOX_STRIDE } from '../geometry/box.ts'
import { axesOf, type CheckedBox, type CheckedMesh, cornersOfBox, cornersOfMesh, triangleCountOf } from './shapes.ts'
import {
  boundTriangles,
  buildTree,
  buildTriangleTree,
  ROUNDING,
  TRIANGLE_STRIDE,
  type TriangleTree,
  withCorners,
} from './tree.ts'

/** One box or mesh of the game's list. */
export interface Part {
  /** Its place in the list. */
  index: number
  material: string
  seeThrough: boolean
  /** How thick its triangles are, or 0 if they are the faces of solids. */
  thickness: number
  /** How far its triangles may be out through rounding. */
  margin: number
  /** For a box: its centre, its half sizes, and then its three unit axes. */
  box: Float64Array | undefined
}

/** Offsets in a part's `box`. */
export const HALF = 3
export const AXES = 6

/** The parts of a level, and a tree to find them by. */
export interface Parts {
  tree: TriangleTree
  list: Part[]
  /** For each item of the tree, the index of its part. */
  owners: Int32Array
  hasBoxes: boolean
  /** No coordinate of any box is larger. */
  scale: number
}

/** Indexes a level. */
export function createParts(shapes: (CheckedBox | CheckedMesh)[]): Parts {
  const triangles = shapes.reduce((sum, shape) => sum + ('positions' in shape ? triangleCountOf(shape) : 0), 0)
  const count = Math.ceil(triangles) + shapes.filter((shape) => 'center' in shape).length
  const corners = new Float64Array(Math.ceil(triangles) * TRIANGLE_STRIDE)
  const bounds = new Float32Array(count * BOX_STRIDE)
  const owners = new Int32Array(count)
  let nextTriangle = 0
  let nextBox = triangles
  let scale = 0
  const list = shapes.map((shape, index): Part => {
    const { material, seeThrough } = shape
    if ('center' in shape) {
      const box = Float64Array.of(...shape.center, ...shape.halfExtents, ...axesOf(shape))
      scale = Math.max(scale, boundBox(bounds, nextBox, box))
      owners[nextBox++] = index
      return { index, material, seeThrough, thickness: 0, margin: 0, box }
    }
    const own = cornersOfMesh(shape, `mesh ${index} in the list of createWalls`)
    const margin = boundTriangles(bounds, nextTriangle, own)
    corners.set(own, nextTriangle * TRIANGLE_STRIDE)
    owners.fill(index, nextTriangle, nextTriangle + triangleCountOf(shape))
    nextTriangle += triangleCountOf(shape)
    return { index, material, seeThrough, thickness: shape.thickness ?? 0, margin, box: undefined }
  })
  const tree = withCorners(buildTree(bounds), corners)
  return { tree, list, owners: tree.order.map((listed) => owners[listed]), hasBoxes: count > triangles, scale }
}

/** Writes a box's bounds, and returns its largest coordinate. */
function boundBox(bounds: Float32Array, item: number, box: Float64Array): number {
  const reaches = [0, 1, 2].map((axis) =>
    [0, 1, 2].reduce((sum, side) => sum + box[HALF + side] * Math.abs(box[AXES + 3 * side + axis]), 0),
  )
  const largest = Math.max(...reaches.map((reach, axis) => Math.abs(box[axis]) + reach))
  for (const [axis, reach] of reaches.entries()) {
    bounds[item * BOX_STRIDE + axis] = box[axis] - reach - largest * ROUNDING
    bounds[item * BOX_STRIDE + 3 + axis] = box[axis] + reach + largest * ROUNDING
  }
  return largest
}

/** A tree of all that hides players, with each box as 12 triangles. */
export function buildOpaqueTree({ tree, list, owners }: Parts, boxes: readonly CheckedBox[]): TriangleTree {
  const isOpaqueMesh = ({ box, seeThrough }: Part): boolean => !box && !seeThrough
  if (list.every(isOpaqueMesh)) return tree
  const triangles = owners.map((_, item) => item).filter((item) => isOpaqueMesh(list[owners[item]]))
  const cubes = boxes.filter(({ seeThrough }) => !seeThrough).map(cornersOfBox)
  const corners = new Float64Array((triangles.length + 12 * cubes.length) * TRIANGLE_STRIDE)
  for (const [index, item] of triangles.entries())
    corners.set(tree.corners.subarray(item * TRIANGLE_STRIDE, (item + 1) * TRIANGLE_STRIDE), index * TRIANGLE_STRIDE)
  for (const [index, cube] of cubes.entries()) corners.set(cube, (triangles.length + 12 * index) * TRIANGLE_STRIDE)
  return buildTriangleTree(corners)
}

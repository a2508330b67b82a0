// The level is made of convex solids. Each gives triangles for bullets, fog and drawing, and planes for walking.
import { Box3, type BufferGeometry, Vector3 } from 'three'
import { ConvexGeometry } from 'three/addons/geometries/ConvexGeometry.js'
import { ConvexHull } from 'three/addons/math/ConvexHull.js'

/** A solid lies where `normal · point` is less than `constant`, for each of its faces. */
export interface Face {
  normal: Vector3
  constant: number
}

/** One convex piece of the level. */
export interface Solid {
  geometry: BufferGeometry
  bounds: Box3
  /** The sides of `bounds` come first. They rule out most bodies at once, and blunt the solid's sharp edges. */
  faces: Face[]
}

/** The smallest convex solid that holds these points, each given as `x, y, z`. */
export function hull(corners: number[][]): Solid {
  const points = corners.map((corner) => new Vector3().fromArray(corner))
  const bounds = new Box3().setFromPoints(points)
  const sides = [0, 1, 2].flatMap((axis) => [
    { normal: new Vector3().setComponent(axis, 1), constant: bounds.max.getComponent(axis) },
    { normal: new Vector3().setComponent(axis, -1), constant: -bounds.min.getComponent(axis) },
  ])
  const faces = [...sides, ...new ConvexHull().setFromPoints(points).faces]
  return { geometry: new ConvexGeometry(points), bounds, faces }
}

/** An upright solid on a ground plan of `x, z` pairs. */
export const prism = (plan: number[][], bottom: number, top: number): Solid =>
  hull(plan.flatMap(([x, z]) => [bottom, top].map((y) => [x, y, z])))

/** A box that stands at `x, z`, with its underside at `y`. */
export function block(x: number, z: number, width: number, height: number, depth: number, y = 0): Solid {
  const plan = [-1, 1].flatMap((east) => [-1, 1].map((south) => [x + (east * width) / 2, z + (south * depth) / 2]))
  return prism(plan, y, y + height)
}

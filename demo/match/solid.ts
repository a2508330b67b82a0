import type { RigHitbox } from 'bitecs-rewind'
import { Box3, Matrix4, type Object3D, Quaternion, Ray, Sphere, Vector3 } from 'three'

/**
 * A hitbox as a shooter sees it: all points within `radius` of a box. The box is a point for a sphere and a line for
 * a capsule. Rays meet it by searching its distance function, which shares nothing with the library's ray tests.
 */
export interface Solid {
  zone: string
  core: Box3
  radius: number
  /** From the core's frame to its bone's. */
  offset: Matrix4
  /** From the world to the core's frame. */
  fromWorld: Matrix4
  bounds: Sphere
}

const UP = new Vector3(0, 1, 0)
const UNIT_SCALE = new Vector3(1, 1, 1)
const PRECISION = 1e-6

/** Makes the solid of a hitbox. Call `placeSolid` before using it. */
export function createSolid(hitbox: RigHitbox): Solid {
  const center = new Vector3()
  const rotation = new Quaternion()
  const halfExtents = new Vector3()
  if (hitbox.shape === 'capsule') {
    const axis = new Vector3(...hitbox.to).sub(new Vector3(...hitbox.from))
    center.fromArray(hitbox.from).addScaledVector(axis, 0.5)
    halfExtents.y = axis.length() / 2
    rotation.setFromUnitVectors(UP, axis.normalize())
  } else center.fromArray(hitbox.center)
  if (hitbox.shape === 'box') {
    halfExtents.fromArray(hitbox.halfExtents)
    if (hitbox.rotation) rotation.fromArray(hitbox.rotation).normalize()
  }
  const radius = hitbox.shape === 'box' ? 0 : hitbox.radius
  return {
    zone: hitbox.zone,
    core: new Box3(halfExtents.clone().negate(), halfExtents),
    radius,
    offset: new Matrix4().compose(center, rotation, UNIT_SCALE),
    fromWorld: new Matrix4(),
    bounds: new Sphere(new Vector3(), halfExtents.length() + radius),
  }
}

const position = new Vector3()
const rotation = new Quaternion()
const scale = new Vector3()

/** Puts a solid on its bone, whose world matrix must be up to date. Sizes are in world units, so scale is dropped. */
export function placeSolid(solid: Solid, bone: Object3D): void {
  bone.matrixWorld.decompose(position, rotation, scale)
  const toWorld = solid.fromWorld.compose(position, rotation, UNIT_SCALE).multiply(solid.offset)
  solid.bounds.center.setFromMatrixPosition(toWorld)
  toWorld.invert()
}

const RIM_POINTS = 24

/** Points on a solid's outline as seen from `eye`: a circle round each corner of its core, facing the eye. */
export function outlineOf({ core, radius, fromWorld }: Solid, eye: Vector3): Vector3[] {
  const toWorld = fromWorld.clone().invert()
  const ends = (axis: 'x' | 'y' | 'z'): number[] => [...new Set([core.min[axis], core.max[axis]])]
  const corners = ends('x').flatMap((x) => ends('y').flatMap((y) => ends('z').map((z) => new Vector3(x, y, z))))
  return corners.flatMap((corner) => {
    const ahead = corner.applyMatrix4(toWorld).clone().sub(eye).normalize()
    const across = ahead.clone().cross(UP).setLength(radius)
    const length = radius > 0 ? RIM_POINTS : 1
    return Array.from({ length }, () =>
      across
        .applyAxisAngle(ahead, (2 * Math.PI) / RIM_POINTS)
        .clone()
        .add(corner),
    )
  })
}

const localRay = new Ray()
const gapAt = (solid: Solid, along: number): number =>
  solid.core.distanceToPoint(localRay.at(along, position)) - solid.radius

// The distance to a convex solid has one valley along a ray. Leaves the ray, in the solid's frame, in `localRay`.
function nearestAlong(solid: Solid, ray: Ray): number {
  localRay.copy(ray).applyMatrix4(solid.fromWorld)
  const middle = -localRay.origin.dot(localRay.direction)
  let low = Math.max(0, middle - solid.bounds.radius)
  let high = Math.max(0, middle + solid.bounds.radius)
  while (high - low > PRECISION) {
    const third = (high - low) / 3
    if (gapAt(solid, low + third) <= gapAt(solid, high - third)) high -= third
    else low += third
  }
  return low
}

/** Whether a ray comes within `gap` of a solid's surface, or enters it. */
export function passesWithin(solid: Solid, ray: Ray, gap: number): boolean {
  if (ray.distanceToPoint(solid.bounds.center) > solid.bounds.radius + gap) return false
  return gapAt(solid, nearestAlong(solid, ray)) <= gap + PRECISION
}

/** How far from a solid's surface a ray passes; 0 if it enters it. */
export const gapBetween = (solid: Solid, ray: Ray): number =>
  passesWithin(solid, ray, 0) ? 0 : gapAt(solid, nearestAlong(solid, ray))

/** How far a ray travels before it enters a solid; Infinity if it never does. */
export function entryDistance(solid: Solid, ray: Ray): number {
  if (!passesWithin(solid, ray, 0)) return Infinity
  let inside = nearestAlong(solid, ray)
  let outside = 0
  while (inside - outside > PRECISION) {
    const middle = (inside + outside) / 2
    if (gapAt(solid, middle) <= PRECISION) inside = middle
    else outside = middle
  }
  return inside
}

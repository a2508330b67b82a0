import type { RigHitbox } from 'bitecs-rewind'
import { Line3, Quaternion, Vector3 } from 'three'
import type { Dice } from './dice.ts'

// Geometry by distance fields and search, which has nothing in common with the library's closed forms.

/** A hitbox in the world. */
export interface Solid {
  center: Vector3
  /** A ball of this radius round the centre holds it. */
  reach: number
  /** The distance from a point to the surface; negative inside. */
  depth: (point: Vector3) => number
}

const scratch = new Vector3()

export function placeSolid(hitbox: RigHitbox, position: Vector3, rotation: Quaternion): Solid {
  const place = (local: number[]) => new Vector3(...local).applyQuaternion(rotation).add(position)
  if (hitbox.shape === 'capsule') {
    const line = new Line3(place(hitbox.from), place(hitbox.to))
    return {
      center: line.getCenter(new Vector3()),
      reach: line.distance() / 2 + hitbox.radius,
      depth: (point) => line.closestPointToPoint(point, true, scratch).distanceTo(point) - hitbox.radius,
    }
  }
  const center = place(hitbox.center)
  if (hitbox.shape === 'sphere') {
    return { center, reach: hitbox.radius, depth: (point) => point.distanceTo(center) - hitbox.radius }
  }
  const [halfX, halfY, halfZ] = hitbox.halfExtents
  const inverse = new Quaternion(...(hitbox.rotation ?? [])).premultiply(rotation).invert()
  return {
    center,
    reach: Math.hypot(halfX, halfY, halfZ),
    depth(point) {
      const { x, y, z } = scratch.subVectors(point, center).applyQuaternion(inverse)
      scratch.set(Math.abs(x) - halfX, Math.abs(y) - halfY, Math.abs(z) - halfZ)
      const deepest = Math.max(scratch.x, scratch.y, scratch.z)
      return deepest < 0 ? deepest : scratch.clampScalar(0, Infinity).length()
    },
  }
}

const probe = new Vector3()

/** How far a point travels before it is within `gap` of the solid, or Infinity. A negative gap shrinks the solid. */
export function entryOf(solid: Solid, origin: Vector3, direction: Vector3, gap: number) {
  const at = (distance: number) => probe.copy(origin).addScaledVector(direction, distance)
  const clearance = (distance: number) => solid.depth(at(distance)) - gap
  const abreast = Math.max(0, probe.subVectors(solid.center, origin).dot(direction))
  if (at(abreast).distanceTo(solid.center) > solid.reach + gap) return Infinity
  if (clearance(0) <= 0) return 0

  // The field is convex along a line: close in on its least value by thirds, then halve towards the crossing.
  let low = Math.max(0, abreast - solid.reach)
  let high = abreast + solid.reach
  for (let step = 0; step < 60 && clearance(low) > 0; step++) {
    const third = (high - low) / 3
    if (clearance(low + third) < clearance(high - third)) high -= third
    else low += third
  }
  if (clearance(low) > 0) return Infinity
  let outside = 0
  for (let step = 0; step < 44; step++) {
    const middle = (outside + low) / 2
    if (clearance(middle) > 0) outside = middle
    else low = middle
  }
  return low
}

export const SHAPES = ['sphere', 'capsule', 'box'] as const

/** A hitbox some tenths of `unit` in size, off its bone's origin. */
export function randomHitbox(dice: Dice, shape: RigHitbox['shape'], unit: number, bone: string, zone: string) {
  const point = () => dice.vector(0.3 * unit).toArray()
  const size = () => dice.between(0.05, 0.3) * unit
  const geometry = {
    sphere: () => ({ center: point(), radius: size() }),
    capsule: () => ({ from: point(), to: point(), radius: size() }),
    box: () => ({ center: point(), halfExtents: [size(), size(), size()], rotation: dice.rotation().toArray() }),
  }
  return { bone, zone, shape, ...geometry[shape]() } as RigHitbox
}

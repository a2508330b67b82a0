// Where an entity is and how it is turned, read from its replicated fields. An axis that the protocol lacks is 0.
import { hasComponent, type World } from 'bitecs'
import { quat, vec3 } from 'gl-matrix'
import { blankQuat, type Quat, turn, type Vec3, type Vec3Like } from '../../geometry/vector.ts'
import type { Layout } from './layout.ts'

/** The position that an entity's columns hold. */
export function placeOf({ position, axes }: Layout, eid: number): Vec3 {
  const place: Vec3 = [0, 0, 0]
  for (const [field, column] of position?.columns.entries() ?? []) place[axes[field]] = column[eid]
  return place
}

/** Writes a position to an entity's columns. */
export function setPlace({ position, axes }: Layout, eid: number, place: Vec3Like): void {
  for (const [field, column] of position?.columns.entries() ?? []) column[eid] = place[axes[field]]
}

/** Where a carrier is, and how it is turned. */
export interface Pose {
  place: Vec3
  rotation: Quat
}

/** At the origin, and not turned. To carry a point to this pose gives its place in the carrier's own frame. */
export const UNMOVED: Pose = { place: [0, 0, 0], rotation: [0, 0, 0, 1] }

/** The pose that an entity's columns hold. It is turned by its first quaternion, or else by its first angle. */
export function poseOf(world: World, layout: Layout, eid: number): Pose {
  const first = (blend: string): number[] | undefined =>
    layout.groups
      .find((group) => group.blend === blend && hasComponent(world, eid, group.component))
      ?.columns.map((column) => column[eid])
  const rotation = blankQuat()
  const given = first('quaternion')
  if (given) quat.normalize(rotation, given as Quat)
  else quat.setAxisAngle(rotation, layout.axes.includes(2) ? [0, 1, 0] : [0, 0, 1], first('angle')?.[0] ?? 0)
  return { place: placeOf(layout, eid), rotation }
}

/** Moves a point with a carrier that goes from one pose to another, and returns it. */
export function carry(point: Vec3, from: Pose, to: Pose): Vec3 {
  vec3.subtract(point, point, from.place)
  turn(point, point, from.rotation, -1)
  turn(point, point, to.rotation, 1)
  return vec3.add(point, point, to.place) as Vec3
}

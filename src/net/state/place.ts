// An entity's replicated position as a point in the world. An axis that the protocol lacks is 0.
import type { Vec3, Vec3Like } from '../../geometry/vector.ts'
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

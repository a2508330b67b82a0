// Entities that are drawn away from where the snapshots put them, for one frame at a time.
import type { Vec3, Vec3Like } from '../../geometry/vector.ts'
import { placeOf, setPlace } from '../state/place.ts'
import type { Mirror } from './mirror.ts'

/** The true place of each displaced entity, by its id in the client's world. */
export interface Displaced {
  readonly mirror: Mirror
  readonly places: Map<number, { serverEid: number | undefined; place: Vec3 }>
}

/** Draws a mirrored entity at `place` in this frame. */
export function displace({ mirror, places }: Displaced, eid: number, place: Vec3Like): void {
  const { layout } = mirror.timelines
  if (!places.has(eid)) places.set(eid, { serverEid: mirror.byEid.get(eid)?.serverEid, place: placeOf(layout, eid) })
  setPlace(layout, eid, place)
}

/** Puts each back. Call it before a draw, which does not write the columns of an entity that has stopped. */
export function putBack({ mirror, places }: Displaced): void {
  if (places.size === 0) return
  for (const [eid, { serverEid, place }] of places)
    if (mirror.byEid.get(eid)?.serverEid === serverEid) setPlace(mirror.timelines.layout, eid, place)
  places.clear()
}

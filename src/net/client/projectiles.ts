// Other players' projectiles. The server spawns one some way along its path, and here it is drawn from the muzzle.
import { vec3 } from 'gl-matrix'
import type { Vec3 } from '../../geometry/vector.ts'
import { LIFE } from '../state/layout.ts'
import { placeOf } from '../state/place.ts'
import { type Displaced, displace } from './displaced.ts'
import type { Delivery } from './event-receiver.ts'
import type { Timeline } from './timelines.ts'

/** A projectile that is drawn between its muzzle and its true place. */
export interface Leaving {
  readonly eid: number
  readonly timeline: Timeline
  readonly life: number
  /** From its true place to where it was drawn at `time`. */
  readonly offset: Vec3
  time: number
  /** When it will have caught up, at about twice its speed. */
  readonly endTime: number
}

/** Starts to draw a projectile from its muzzle. One that was drawn in an earlier frame must not jump back, and is left. */
export function leaveMuzzle({ mirror }: Displaced, event: Delivery, time: number): Leaving | undefined {
  const { entity: eid, x = 0, y = 0, z = 0, aheadMs = 0 } = event
  const timeline = eid === undefined ? undefined : mirror.byEid.get(eid)
  if (eid === undefined || !timeline || !mirror.entered.has(eid)) return undefined
  const offset: Vec3 = [x, y, z]
  vec3.subtract(offset, offset, placeOf(mirror.timelines.layout, eid))
  return { eid, timeline, life: timeline.life, offset, time, endTime: time + aheadMs }
}

/** Draws a projectile on its way to its true place. Returns whether it has yet to get there. */
export function drawLeaving(displaced: Displaced, projectile: Leaving, time: number): boolean {
  const { eid, timeline, life, offset } = projectile
  const endTime = Math.min(projectile.endTime, lastMomentOf(projectile))
  if (timeline.eid !== eid || timeline.life !== life || time >= endTime) return false
  vec3.scale(offset, offset, (endTime - time) / (endTime - projectile.time))
  projectile.time = time
  const place = placeOf(displaced.mirror.timelines.layout, eid)
  displace(displaced, eid, vec3.add(place, place, offset))
  return true
}

/** Snapshots arrive a view delay before they are drawn, so a projectile that is about to end can hurry to get there. */
function lastMomentOf({ timeline: { samples }, life }: Leaving): number {
  const last = samples.findLastIndex(({ values }) => values[LIFE] === life)
  return last >= 0 && last < samples.length - 1 ? samples[last].time : Infinity
}

// Finds why a shot that was aimed at someone missed. Each possible cause, such as the walls or the range, is left out
// in turn, and the line is tested again.

import { vec3 } from 'gl-matrix'
import {
  ALL_LAYERS,
  aimRay,
  bodyAt,
  boneNamed,
  closeCast,
  type Hit,
  hitPerEntity,
  MAX_RANGE,
  momentAt,
  openCast,
  slotOf,
  type View,
} from '../api/reports.ts'
import type { Vec3 } from '../geometry/vector.ts'
import type { MissCause, ReportTiming } from './format/report.ts'
import type { Judged } from './notes.ts'
import { seenAt } from './seen.ts'

/** What kept a hitscan shot from an entity that was in its line, if anything did. */
export function findCause(judged: Judged, timing: ReportTiming): MissCause | undefined {
  const { combat, shot, result } = judged
  const { cast, weapon, view } = shot
  if (result.status !== 'miss' || result.denied.length > 0 || !cast || !weapon || weapon.projectile) return undefined
  const rays = cast.rays.slice(0, cast.rayCount)
  // The rays' lengths already say where the walls are.
  const scene = { ...combat, occluder: undefined }
  const firstOn = (when: number | View, direction: Vec3, range: number, layers = weapon.layers): Hit | undefined => {
    const probe = openCast(scene, when)
    Object.assign(probe, { ignore: view.viewer, layers, radius: weapon.radius })
    aimRay(probe, shot.origin, direction, range)
    try {
      return hitPerEntity(scene, probe).find(({ entity }) => !result.walls.some((wall) => wall.entity === entity))
    } catch {
      // The game's `shift` may throw for an entity that the shot never tested. The report then goes without a cause.
      return undefined
    } finally {
      closeCast(probe)
    }
  }
  const blame = (kind: MissCause['kind'], { entity, zone, distance }: Hit): MissCause => ({
    kind,
    entity,
    zone,
    distance,
  })

  const seen = seenAt(timing, result.time)
  for (const { direction, range } of seen !== undefined && seen >= combat.history.frames[0].time ? rays : []) {
    const hit = firstOn(seen as number, direction, range)
    if (hit) return { ...blame('time', hit), moved: movedSince(judged, hit) }
  }
  for (const { direction, range, nearest } of rays) {
    const hit = firstOn(view, direction, MAX_RANGE)
    if (!hit) continue
    if (hit.distance > weapon.range && range < weapon.range) continue
    if (hit.distance > weapon.range) return blame('range', hit)
    return blame(nearest && nearest.entity < 0 ? 'removed' : 'wall', hit)
  }
  const reach = Math.max(...rays.map(({ range }) => range))
  const aimedAt = shot.spreadDegrees > 0 ? firstOn(view, shot.direction, reach) : undefined
  if (aimedAt) return blame('spread', aimedAt)
  const passed = firstOn(view, shot.direction, reach, ALL_LAYERS & ~weapon.layers)
  return passed && blame('layers', passed)
}

/** How far the bone of a hit was from there when the shot was judged. */
function movedSince({ combat: { history }, result }: Judged, { entity, bone, time }: Hit): number | undefined {
  const [then, judged] = [time, result.time].map((when) => {
    const body = bodyAt(history, momentAt(history, when), slotOf(history, entity))
    return boneNamed(body, bone)?.position
  })
  return then && judged && vec3.distance(then, judged)
}

// A rider fires from where its client draws it: at its present place on the carrier, with the carrier a view delay in the
// past. The rider's body may never have been there, so the plugin is told how the carrier has moved since.
import { quat, vec3 } from 'gl-matrix'
import type { Sight } from '../../api/driver.ts'
import { blankQuat, blankVec3, clamp, type Vec3 } from '../../geometry/vector.ts'
import type { Replication } from '../replication/index.ts'
import { carry, type Pose, poseOf } from '../state/place.ts'

/** The poses that each carrier has had since it took on a rider, oldest first, by its id. */
export type CarrierPaths = Map<number, (Pose & { time: number })[]>

/** Notes each carrier's pose under a frame's `time`, and forgets those before `oldestTime`. */
export function recordCarriers(
  paths: CarrierPaths,
  { entities, layout }: Replication,
  time: number,
  oldestTime: number,
): void {
  if (paths.size + entities.carriers.size === 0) return
  const carriers = new Set(entities.carriers.values())
  for (const carrier of paths.keys()) if (!carriers.has(carrier)) paths.delete(carrier)
  for (const carrier of carriers) {
    const path = paths.get(carrier) ?? []
    paths.set(carrier, path)
    path.push({ ...poseOf(entities.world, layout, carrier), time })
    while (path[0].time < oldestTime) path.shift()
  }
}

/** The `carryToPresent` of a shot by `eid`, if that rides on anything. */
export function carryOf(paths: CarrierPaths, { entities }: Replication, eid = -1): Sight['carryToPresent'] {
  const path = paths.get(entities.carriers.get(eid) ?? -1)
  if (path === undefined) return undefined
  return (point, time) => {
    const later = path.findIndex((pose) => pose.time > time)
    if (later < 0) return point
    const [from, to] = [path[Math.max(later - 1, 0)], path[later]]
    const share = from === to ? 0 : clamp((time - from.time) / (to.time - from.time), 0, 1)
    const rotation = blankQuat()
    quat.slerp(rotation, from.rotation, to.rotation, share)
    const place = vec3.lerp(blankVec3(), from.place, to.place, share) as Vec3
    return carry(point, { place, rotation }, path[path.length - 1])
  }
}

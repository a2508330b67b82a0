import type { Vec3 } from '../geometry/vector.ts'
import { gatherCandidates } from './broad.ts'
import { addRay, byDistance, type Cast, closeCast, type Hit, openCast } from './cast.ts'
import { testCandidate, testCandidates } from './narrow.ts'
import { isWalledOff, type Scene, sightLine } from './scene.ts'

/** Runs both phases of a cast with one ray, and returns its nearest hit. */
export function nearestHit(scene: Scene, cast: Cast): Hit | null {
  gatherCandidates(scene, cast)
  testCandidates(scene, cast)
  return cast.rays[0].nearest
}

/** Runs both phases of a cast with one ray, and returns each entity's nearest hit that `counts`, nearest first. */
export function hitPerEntity(scene: Scene, cast: Cast, counts?: (hit: Hit) => boolean): Hit[] {
  const ray = cast.rays[0]
  const { range } = ray
  const hits: Hit[] = []
  cast.keepsAll = counts !== undefined
  cast.meetsRemoved = false
  gatherCandidates(scene, cast)
  for (let index = 0; index < cast.candidateCount; index++) {
    testCandidate(scene, cast, index)
    const hit = counts ? ray.all.splice(0).sort(byDistance).find(counts) : ray.nearest
    if (hit) hits.push(hit)
    ray.nearest = null
    ray.range = range
  }
  return hits.length > 1 ? hits.sort(byDistance) : hits
}

/** Whether a wall, or at `time` an entity that is cover, stands between two points. The seer and the seen never do. */
export function isOutOfSight(scene: Scene, time: number, from: Vec3, to: Vec3, seer: number, seen: number): boolean {
  if (isWalledOff(scene, from, to)) return true
  if (!scene.hasCover) return false
  const cast = openCast(scene, time)
  cast.onlyCover = true
  cast.ignore = seer
  const length = sightLine(cast.beam.origin, cast.beam.axis, from, to)
  addRay(cast, length)
  const isCovered = length > 0 && hitPerEntity(scene, cast).some(({ entity }) => entity !== seen)
  closeCast(cast)
  return isCovered
}

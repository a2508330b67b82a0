import { vec3 } from 'gl-matrix'
import { blankVec3, type Vec3 } from '../geometry/vector.ts'
import { byApproach, type Cast, type Hit } from '../query/cast.ts'
import { type Flight, flyToPresent } from '../query/flight.ts'
import { momentAt } from '../query/moment.ts'
import { reachesThroughWall, testCandidates } from '../query/narrow.ts'
import type { Scene } from '../query/scene.ts'
import { penetrate, priceHit } from './damage.ts'
import { denialOf, type Fairness } from './fairness.ts'
import type { Shot, ShotHit, ShotResult } from './shot.ts'
import type { WeaponSpec } from './weapon.ts'

const NONE: readonly never[] = Object.freeze([])

/** The result of a shot that has hit nothing so far. */
export const openResult = ({ view, id, reason, cast }: Shot): ShotResult => ({
  shooter: view.viewer,
  id,
  status: reason === undefined ? 'miss' : 'rejected',
  reason,
  time: cast ? cast.moment.time : view.time,
  hits: [],
  denied: NONE,
  projectiles: NONE,
})

/** Tests an aimed shot's pellets, prices their hits, and applies the rules of fairness. */
export function judgeShot(scene: Scene, fairness: Fairness, shot: Shot, weapon: WeaponSpec, cast: Cast): ShotResult {
  const result = openResult(shot)
  if (weapon.projectile) result.projectiles = flyPellets(scene, shot, cast, weapon, weapon.projectile)
  else testCandidates(scene, cast)

  for (let pellet = 0; pellet < cast.rayCount; pellet++) {
    const { nearest, all } = cast.rays[pellet]
    const hit = weapon.projectile ? result.projectiles[pellet].hit : nearest
    if (hit) award(scene, fairness, cast, result, priceHit(weapon, hit, pellet, 1))
    if (all.length === 0) continue
    const walls = shot.pierced?.[pellet] ?? NONE
    const isPiercing = ({ distance }: Hit): boolean =>
      walls.some((wall) => Math.abs(wall.distance - distance) <= cast.radius)
    const met = all.filter((each) => isPiercing(each) || !reachesThroughWall(scene, cast, cast.rays[pellet], each))
    met.sort((a, b) => byApproach(cast, a, b))
    for (const wound of penetrate(weapon, met, walls, pellet)) award(scene, fairness, cast, result, wound)
  }
  return result
}

function flyPellets(
  scene: Scene,
  { origin, view }: Shot,
  cast: Cast,
  { range }: WeaponSpec,
  { speed, gravity }: { speed: number; gravity: Vec3 },
): Flight[] {
  const ballistics = { gravity, range, radius: cast.radius, ignore: cast.ignore, layers: cast.layers }
  return cast.rays.slice(0, cast.rayCount).map(({ direction }) => {
    const velocity = vec3.scale(blankVec3(), direction, speed) as Vec3
    return flyToPresent(scene, view, [...origin], velocity, ballistics)
  })
}

function award(scene: Scene, fairness: Fairness, cast: Cast, result: ShotResult, hit: ShotHit): void {
  // A removed body stops the bullet, and that is all.
  if (hit.entity < 0) return
  // A projectile hits later than it was fired.
  const moment = hit.time === cast.moment.time ? cast.moment : momentAt(scene.history, hit.time)
  const reason = denialOf(scene, fairness, cast, hit, moment.older.flags[scene.history.slot[hit.entity]])
  if (reason !== undefined) result.denied = [...result.denied, { ...hit, reason }]
  else if (result.status === 'hit') result.hits.push(hit)
  else {
    result.status = 'hit'
    result.hits = [hit]
  }
}

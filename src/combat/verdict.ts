import { vec3 } from 'gl-matrix'
import { blankVec3, type Vec3 } from '../geometry/vector.ts'
import { byApproach, type Cast, type Hit } from '../query/cast.ts'
import { type Flight, flyToPresent } from '../query/flight.ts'
import { momentAt } from '../query/moment.ts'
import { reachesThroughWall, testCandidates } from '../query/narrow.ts'
import type { Scene } from '../query/scene.ts'
import { penetrate, priceHit } from './damage.ts'
import { denialOf, type Fairness } from './fairness.ts'
import { NONE, type Shot, type ShotHit, type ShotResult, type WallHit } from './shot.ts'
import type { WeaponSpec } from './weapon.ts'

/** The result of a shot that has hit nothing so far. */
export const openResult = ({ shooter, view, id, reason, cast, held, origin, directions }: Shot): ShotResult => ({
  shooter,
  id,
  status: reason === undefined ? 'miss' : 'rejected',
  reason,
  time: cast ? cast.moment.time : view.time,
  weapon: held,
  origin,
  directions: reason === undefined ? directions : NONE,
  walls: NONE,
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
    const ray = cast.rays[pellet]
    const hit = weapon.projectile ? result.projectiles[pellet].hit : ray.nearest
    if (hit) award(scene, fairness, cast, result, priceHit(weapon, hit, pellet, 1))
    if (ray.all.length === 0) continue
    for (const wound of woundsAlong(scene, shot, weapon, cast, pellet)) award(scene, fairness, cast, result, wound)
  }
  if (shot.walls) result.walls = [...wallsReached(shot, cast), ...result.walls].sort(byPellet)
  return result
}

/** The wounds that one pellet of a penetrating weapon makes. */
function woundsAlong(scene: Scene, shot: Shot, weapon: WeaponSpec, cast: Cast, pellet: number): ShotHit[] {
  const ray = cast.rays[pellet]
  const walls = shot.walls?.[pellet] ?? NONE
  const isPiercing = ({ distance }: Hit): boolean =>
    walls.some((wall) => wall.keep > 0 && Math.abs(wall.distance - distance) <= cast.radius)
  const met = ray.all.filter((each) => isPiercing(each) || !reachesThroughWall(scene, cast, ray, each))
  met.sort((a, b) => byApproach(cast, a, b))
  return penetrate(weapon, ray, met, walls, pellet)
}

const byPellet = (a: WallHit, b: WallHit): number => a.pellet - b.pellet || a.distance - b.distance

/** The walls on each pellet's line, as far as it flew. */
const wallsReached = ({ walls = [], origin }: Shot, { rays }: Cast): WallHit[] =>
  walls.flatMap((met, pellet) => {
    const { direction, range, nearest } = rays[pellet]
    return met
      .filter(({ distance }) => distance < range || nearest === null)
      .map(({ distance, material, normal, keep }) => {
        const point = vec3.scaleAndAdd([0.5, 0.5, 0.5], origin, direction, distance) as Vec3
        return { pellet, distance, point, normal, material, isPierced: keep > 0 }
      })
  })

/** Cover that is on none of a weapon's layers is a wall to it. */
export const isWallTo = ({ hitbox }: Scene, { layers }: { layers: number }, { entity }: Hit): boolean =>
  (hitbox.layers[entity] & layers) === 0

function flyPellets(
  scene: Scene,
  { origin, view }: Shot,
  cast: Cast,
  { range }: WeaponSpec,
  { speed, gravity }: { speed: number; gravity: Vec3 },
): Flight[] {
  const ballistics = {
    gravity,
    range,
    radius: cast.radius,
    ignore: cast.ignore,
    layers: cast.layers,
    meetsCover: cast.meetsCover,
  }
  return cast.rays.slice(0, cast.rayCount).map(({ direction }) => {
    const velocity = vec3.scale(blankVec3(), direction, speed) as Vec3
    const flight = flyToPresent(scene, view, [...origin], velocity, ballistics)
    return flight.hit && isWallTo(scene, cast, flight.hit) ? { ...flight, status: 'wall', hit: null } : flight
  })
}

function award(scene: Scene, fairness: Fairness, cast: Cast, result: ShotResult, hit: ShotHit): void {
  // A removed body stops the bullet, and that is all.
  if (hit.entity < 0) return
  if (isWallTo(scene, cast, hit)) {
    const { pellet, distance, point, normal, material, entity } = hit
    const isPierced = cast.rays[pellet].nearest?.entity !== entity
    result.walls = [...result.walls, { pellet, distance, point, normal, material, isPierced, entity }]
    return
  }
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

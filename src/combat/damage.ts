import { byDistance, type Hit, type Ray } from '../query/cast.ts'
import type { MetWall, ShotHit } from './shot.ts'
import { damageOf, lookUp, type WeaponSpec } from './weapon.ts'

/** Adds the pellet and the damage to a hit. `share` is what is left of the bullet's force. */
export function priceHit(weapon: WeaponSpec, hit: Hit, pellet: number, share: number): ShotHit {
  const { entity, bone, zone, material, distance, point, normal, time } = hit
  return { entity, bone, zone, material, distance, point, normal, time, pellet, damage: share * damageOf(weapon, hit) }
}

/**
 * Follows a penetrating pellet through the hitboxes that it met, in order, and returns each entity's worst wound, nearest first.
 * One material of one entity slows a bullet once, so an arm does not shield the head behind it, but a plate does.
 * The ray is ended at a hitbox that stops it.
 */
export function penetrate(
  weapon: WeaponSpec,
  ray: Ray,
  met: Hit[],
  walls: readonly MetWall[],
  pellet: number,
): ShotHit[] {
  const wounds = new Map<number, ShotHit>()
  const keptBy = new Map<string, number>()
  let share = 1
  let wall = 0
  for (const hit of met) {
    for (; walls[wall]?.keep > 0 && walls[wall].distance < hit.distance + weapon.radius; wall++)
      share *= walls[wall].keep
    const layer = `${hit.entity} ${hit.material}`
    const keptBefore = keptBy.get(layer)
    const wound = priceHit(weapon, hit, pellet, share / (keptBefore ?? 1))
    const worst = wounds.get(hit.entity)
    if (!worst || wound.damage > worst.damage) wounds.set(hit.entity, wound)
    if (keptBefore !== undefined) continue
    const keep = lookUp(weapon.penetration, hit.material)
    if (!keep) {
      ray.range = hit.distance
      ray.nearest = hit
      break
    }
    keptBy.set(layer, keep)
    share *= keep
  }
  return [...wounds.values()].sort(byDistance)
}

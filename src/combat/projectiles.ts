// Flies the projectiles of weapons with `untilImpact`, from their shot's result until they hit something.
import { type Flight, flyToPresent } from '../query/flight.ts'
import { priceHit } from './damage.ts'
import { ownerOf } from './lives.ts'
import { type Impact, NONE, type Shot, type ShotResult } from './shot.ts'
import type { Airborne, Combat } from './state.ts'
import { isWallTo } from './verdict.ts'

/** The flights that the library keeps up to date, or that it would have, had they not ended while catching up. */
export const flownToImpact = /* @__PURE__ */ new WeakSet<Flight>()

/** Takes over the flights of a result that is being published, if its weapon asks for that. */
export function takeFlights(combat: Combat, shot: Shot, result: ShotResult): void {
  const { weapon } = shot
  if (!weapon?.projectile?.untilImpact) return
  for (const [pellet, flight] of result.projectiles.entries()) {
    const airborne = { shot, weapon, gravity: weapon.projectile.gravity, result, pellet }
    flownToImpact.add(flight)
    if (flight.status === 'flying') combat.airborne.push(airborne)
    else addImpact(combat, impactOf(airborne, flight.status))
  }
}

/** The game may have kept the empty list of an earlier tick, so the first impact starts a new one. */
function addImpact(combat: Combat, impact: Impact): void {
  if (combat.impacts.length === 0) combat.impacts = []
  combat.impacts.push(impact)
}

/** Flies each on to the newest frame, and starts this tick's list of impacts. `onFault` hears what the occluder throws. */
export function flyProjectiles(combat: Combat, onFault: (cause: unknown) => void): void {
  if (combat.impacts.length > 0) combat.impacts = []
  if (combat.airborne.length === 0) return
  combat.airborne = combat.airborne.filter((airborne) => {
    const flight = airborne.result.projectiles[airborne.pellet]
    // The game ends a flight early, with no impact, by changing its status.
    if (flight.status !== 'flying') return false
    try {
      const status = flyOn(combat, airborne, flight)
      if (status !== 'flying') addImpact(combat, { ...impactOf(airborne, status), ...judge(combat, airborne, flight) })
    } catch (cause) {
      flight.status = 'spent'
      onFault(cause)
    }
    return flight.status === 'flying'
  })
}

function flyOn(combat: Combat, { shot, weapon, gravity }: Airborne, flight: Flight): Flight['status'] {
  const { radius, layers, passesCover, range } = weapon
  const ballistics = {
    gravity,
    radius,
    layers,
    meetsCover: !passesCover,
    range: range - flight.distance,
    ignore: ownerOf(shot),
  }
  // This moves the flight's position and velocity in place.
  const next = flyToPresent(combat, flight.time, flight.position, flight.velocity, ballistics)
  flight.status = next.status
  flight.hit = next.hit
  flight.time = next.time
  flight.distance += next.distance
  if (flight.hit) {
    flight.hit.distance = flight.distance
    // Someone who died on the last tick is a wall to it too.
    if (isWallTo(combat, weapon, flight.hit) || combat.hitbox.dead[flight.hit.entity] !== 0)
      Object.assign(flight, { status: 'wall', hit: null })
  }
  return flight.status
}

/** The hit is in the present, so of the rules of fairness only invulnerability applies. */
function judge({ hitbox }: Combat, { weapon, pellet }: Airborne, flight: Flight): Partial<Impact> {
  if (!flight.hit) return {}
  const hit = priceHit(weapon, flight.hit, pellet, 1)
  return hitbox.invulnerable[hit.entity] ? { denied: [{ ...hit, reason: 'invulnerable' }] } : { hits: [hit] }
}

function impactOf({ shot, weapon, result, pellet }: Airborne, status: Impact['status']): Impact {
  const { position, time, hit } = result.projectiles[pellet]
  return {
    shooter: ownerOf(shot),
    result,
    pellet,
    name: weapon.name,
    status,
    point: position,
    time,
    entity: hit?.entity,
    hits: NONE,
    denied: NONE,
  }
}

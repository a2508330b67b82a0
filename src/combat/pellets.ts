import { vec3 } from 'gl-matrix'
import { blankVec3, copyVec3, crossAxes } from '../geometry/vector.ts'
import { addRay, type Cast, openCast, type Ray } from '../query/cast.ts'
import { distanceIn, freeRange, type Occluder, type Scene, type Wall } from '../query/scene.ts'
import type { Pierced, Shot } from './shot.ts'
import type { WeaponSpec } from './weapon.ts'

/** Starts a shot's cast, with a ray for each pellet that ends at the wall that stops it. */
export function aimPellets(scene: Scene, shot: Shot, weapon: WeaponSpec): Cast {
  const cast = openCast(scene, shot.view)
  const { beam, rays } = cast
  copyVec3(beam.origin, shot.origin)
  copyVec3(beam.axis, shot.direction)
  beam.slope = weapon.slope
  cast.radius = weapon.radius
  cast.layers = weapon.layers
  cast.keepsAll = weapon.penetration.size > 0
  for (let pellet = 0; pellet < weapon.pellets; pellet++) addRay(cast, weapon.range)
  if (weapon.slope > 0) spread(cast, shot.serial)

  const { occluder } = scene
  if (occluder === undefined || weapon.projectile) return cast
  if (cast.keepsAll) shot.pierced = rays.slice(0, weapon.pellets).map((ray) => pierceWalls(occluder, cast, ray, weapon))
  else
    for (let pellet = 0; pellet < weapon.pellets; pellet++) {
      rays[pellet].range = freeRange(scene, beam.origin, rays[pellet].direction, weapon.range)
    }
  return cast
}

const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5))
const GOLDEN_COS = Math.cos(GOLDEN_ANGLE)
const GOLDEN_SIN = Math.sin(GOLDEN_ANGLE)
const across = blankVec3()
const upward = blankVec3()

/** Sets the pellets out like a sunflower's seeds, which fill the cone evenly. Each shot's are turned and moved anew. */
function spread({ beam, rays, rayCount }: Cast, serial: number): void {
  crossAxes(across, upward, beam.axis)
  // Multiples of two unrelated irrational numbers cover the unit square evenly.
  const outward = (serial * Math.SQRT2 + 0.5) % 1
  const angle = 2 * Math.PI * ((serial * Math.LOG2E) % 1)
  let cos = Math.cos(angle)
  let sin = Math.sin(angle)
  for (let pellet = 0; pellet < rayCount; pellet++) {
    const { direction } = rays[pellet]
    const slope = beam.slope * Math.sqrt((pellet + outward) / rayCount)
    const scale = 1 / Math.sqrt(1 + slope * slope)
    for (let axis = 0; axis < 3; axis++) {
      direction[axis] = (beam.axis[axis] + slope * (cos * across[axis] + sin * upward[axis])) * scale
    }
    const nextCos = cos * GOLDEN_COS - sin * GOLDEN_SIN
    sin = sin * GOLDEN_COS + cos * GOLDEN_SIN
    cos = nextCos
  }
}

/** The wall after this many stops any bullet. */
const MAX_PIERCED_WALLS = 8

const start = blankVec3()

/** A share of the way flown that outweighs an occluder's rounding. */
const HAIR = 1e-4
/** The same for an occluder that works in doubles. */
const GRAIN = 1e-9

/**
 * Where to look from for the wall after a pierced one, until a new one is found. From just inside, an occluder of faces
 * finds a wall that abuts it. From the exit itself, an exact one finds a sheet thinner than a hair. Beyond, any is clear.
 */
const STEPS_FROM_EXIT = [-HAIR, GRAIN, HAIR]

/** Follows a ray through the walls that the weapon can pierce, and ends it at the first that it cannot. */
function pierceWalls(occluder: Occluder, { beam }: Cast, ray: Ray, weapon: WeaponSpec): Pierced[] {
  const wallAfter = (flown: number): Wall => {
    vec3.scaleAndAdd(start, beam.origin, ray.direction, flown)
    const answer = flown < ray.range ? occluder(start, ray.direction, ray.range - flown) : undefined
    const distance = flown + distanceIn(answer, ray.range - flown)
    return typeof answer === 'object' && answer ? { ...answer, distance } : { distance, thickness: NaN, material: '' }
  }
  const pierced: Pierced[] = []
  for (let wall = wallAfter(0); wall.distance < Infinity; ) {
    const { distance, thickness, material } = wall
    const isThin = thickness >= 0 && thickness <= (weapon.maxWallThickness ?? Infinity)
    const keep = isThin && pierced.length < MAX_PIERCED_WALLS && weapon.penetration.get(material)
    if (!keep) {
      ray.range = distance
      break
    }
    pierced.push({ distance, keep })
    const exit = distance + thickness
    for (const step of STEPS_FROM_EXIT) {
      wall = wallAfter(exit * (1 + step))
      const isSame = wall.material === material && wall.distance <= exit * (1 + HAIR)
      if (!(isSame || wall.distance + wall.thickness <= exit * (1 + GRAIN))) break
    }
  }
  return pierced
}

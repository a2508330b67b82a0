import { vec3 } from 'gl-matrix'
import { blankVec3, copyVec3, type Vec3 } from '../geometry/vector.ts'
import { addRay, type Cast, openCast } from '../query/cast.ts'
import { distanceIn, type Occluder, type Scene, type Wall } from '../query/scene.ts'
import { scatterPellets } from './pattern.ts'
import type { MetWall, Shot } from './shot.ts'
import { lookUp, slopeOf, type WeaponSpec } from './weapon.ts'

/** Starts a shot's cast, with a ray for each pellet that ends at the wall that stops it. */
export function aimPellets(scene: Scene, shot: Shot, weapon: WeaponSpec): Cast {
  const cast = openCast(scene, shot.view)
  const { beam } = cast
  copyVec3(beam.origin, shot.origin)
  copyVec3(beam.axis, shot.direction)
  beam.slope = slopeOf(shot.spreadDegrees)
  cast.radius = weapon.radius
  cast.layers = weapon.layers
  cast.meetsCover = !weapon.passesCover
  cast.keepsAll = weapon.penetration.size > 0
  const directions = scatterPellets(shot.direction, weapon.pellets, beam.slope, shot.pattern)
  for (let pellet = 0; pellet < weapon.pellets; pellet++) addRay(cast, weapon.range, directions[pellet])
  shot.directions = directions

  if (scene.occluder && !weapon.projectile) shot.walls = stopAtWalls(scene.occluder, cast, weapon)
  return cast
}

/** Ends each of a cast's rays at the wall that stops it, and returns the walls on each. */
const stopAtWalls = (occluder: Occluder, { beam, rays, rayCount }: Cast, weapon: WeaponSpec): MetWall[][] =>
  rays.slice(0, rayCount).map((ray) => {
    const walls = wallsAlong(occluder, beam.origin, ray.direction, weapon.range, weapon)
    const last = walls.at(-1)
    if (last?.keep === 0) ray.range = last.distance
    return walls
  })

/** The wall after this many stops any bullet. */
const MAX_PIERCED_WALLS = 8

const start = blankVec3()

/** Small steps along a ray, as shares of the way flown. Each is larger than the rounding of an occluder of that precision. */
const FLOAT_STEP = 1e-4
const DOUBLE_STEP = 1e-9

/**
 * After a bullet pierces a wall, the occluder is asked for the next one from these places round the exit, in turn,
 * until it names a new wall. From just before the exit, an occluder of triangles finds a wall that touches the pierced
 * one. From the exit itself, an exact occluder finds a very thin sheet there. From just past it, any occluder has left
 * the pierced wall behind.
 */
const STEPS_FROM_EXIT = [-FLOAT_STEP, DOUBLE_STEP, FLOAT_STEP]

/** The walls that a bullet passes through along a line, and last the one that stops it, if one does. */
export function wallsAlong(
  occluder: Occluder,
  origin: Vec3,
  direction: Vec3,
  range: number,
  weapon: WeaponSpec,
): MetWall[] {
  let adjoining: Wall[] = []
  const wallAfter = (flown: number): Wall => {
    vec3.scaleAndAdd(start, origin, direction, flown)
    const answer = flown < range ? occluder(start, direction, range - flown) : undefined
    const distance = flown + distanceIn(answer, range - flown)
    const wall = typeof answer === 'object' ? answer : undefined
    const material = typeof wall?.material === 'string' ? wall.material : ''
    adjoining = wall?.adjoining?.map((next) => ({ ...next, distance: flown + next.distance })) ?? []
    return { distance, thickness: wall?.thickness ?? NaN, material, normal: wall?.normal }
  }
  const met: MetWall[] = []
  for (let wall = wallAfter(0); wall.distance < Infinity; ) {
    const { distance, thickness, material, normal } = wall
    const isThin = thickness >= 0 && thickness < Infinity && thickness <= (weapon.maxWallThickness ?? Infinity)
    const keep = isThin && met.length < MAX_PIERCED_WALLS ? (lookUp(weapon.penetration, material) ?? 0) : 0
    met.push({ distance, material, normal, keep })
    if (keep === 0) break
    if (adjoining.length > 0) {
      wall = adjoining.shift() as Wall
      continue
    }
    const exit = distance + thickness
    for (const step of STEPS_FROM_EXIT) {
      wall = wallAfter(exit * (1 + step))
      const isSame = wall.material === material && wall.distance <= exit * (1 + FLOAT_STEP)
      if (!(isSame || wall.distance + wall.thickness <= exit * (1 + DOUBLE_STEP))) break
    }
  }
  return met
}

import { vec3 } from 'gl-matrix'
import { type Cast, type Flight, type Shot, type ShotResult, STRETCH_MS, type WeaponSpec } from '../api/reports.ts'
import { blankVec3, readDirection, type Vec3 } from '../geometry/vector.ts'
import type { ReportRay } from './format/report.ts'

/** A straight piece of a pellet's way, which met the world of one moment. */
export interface Stretch {
  pellet: number
  origin: Vec3
  /** At length 1. */
  direction: Vec3
  length: number
  time: number
}

/** The way that a pellet went: as the report shows it, and in stretches. */
export interface Path {
  ray: ReportRay
  stretches: Stretch[]
}

const MAX_STRETCHES = 1024
/** The straight pieces in which a report shows an arc. */
const ARC_PIECES = 8

/** The point at `distance` along a line. */
export const pointAlong = (origin: Vec3, direction: Vec3, distance: number): Vec3 =>
  vec3.scaleAndAdd(blankVec3(), origin, direction, distance) as Vec3

/** The path of each pellet of a shot that has its verdict. */
export function pathsOf(shot: Shot, result: ShotResult): Path[] {
  const { cast, weapon, origin, direction } = shot
  if (result.status === 'rejected' || !cast || !weapon) {
    const points = [origin, pointAlong(origin, direction, weapon?.range ?? 1)]
    const isAimed = points.flat().every(Number.isFinite) && result.reason !== 'not-finite'
    return isAimed ? [{ ray: { points, end: 'rejected', pierced: [] }, stretches: [] }] : []
  }
  return Array.from({ length: cast.rayCount }, (_, pellet) =>
    weapon.projectile
      ? flightPath(origin, cast, weapon.projectile, result.projectiles[pellet], pellet)
      : rayPath(shot, cast, weapon, result, pellet),
  )
}

function rayPath({ origin, walls }: Shot, cast: Cast, weapon: WeaponSpec, result: ShotResult, pellet: number): Path {
  const { direction, range: length, nearest } = cast.rays[pellet]
  const isHit = [...result.hits, ...result.denied].some(
    (hit) => hit.pellet === pellet && hit.entity === nearest?.entity,
  )
  return {
    ray: {
      points: [origin, pointAlong(origin, direction, length)],
      end: isHit ? 'hit' : length < weapon.range ? 'wall' : 'spent',
      pierced: (walls?.[pellet] ?? [])
        .filter(({ distance, keep }) => keep > 0 && distance < length)
        .map(({ distance, keep }) => ({ distance, keep })),
    },
    stretches: [{ pellet, origin, direction, length, time: cast.moment.time }],
  }
}

function flightPath(
  origin: Vec3,
  { rays, moment }: Cast,
  { speed, gravity }: { speed: number; gravity: Vec3 },
  flight: Flight,
  pellet: number,
): Path {
  const flownMs = flight.time - moment.time
  const placeAfter = (ms: number): Vec3 =>
    ms >= flownMs
      ? flight.position
      : pointAlong(pointAlong(origin, rays[pellet].direction, (speed * ms) / 1000), gravity, (ms / 1000) ** 2 / 2)

  const stretchMs = Math.max(STRETCH_MS, flownMs / MAX_STRETCHES)
  const stretches = Array.from({ length: Math.max(1, Math.ceil(flownMs / stretchMs)) }, (_, index): Stretch => {
    const startMs = index * stretchMs
    const from = placeAfter(startMs)
    const step = vec3.subtract(blankVec3(), placeAfter(startMs + stretchMs), from)
    const direction: Vec3 = [1, 0, 0]
    const length = readDirection(direction, step) ? vec3.length(step) : 0
    return {
      pellet,
      origin: from,
      direction,
      length,
      time: moment.time + (startMs + Math.min(flownMs, startMs + stretchMs)) / 2,
    }
  })
  const pieces = vec3.length(gravity) > 0 ? ARC_PIECES : 1
  const points = Array.from({ length: pieces + 1 }, (_, index) => placeAfter((flownMs * index) / pieces))
  return { ray: { points, end: flight.status, pierced: [] }, stretches }
}

// Where an entity has been during the last view delay. A client that is sent the entity now draws it somewhere on that
// trail, so the fog never has to guess where a target is.
import { blankVec3, copyVec3, type Vec3 } from '../geometry/vector.ts'
import type { CompiledRig } from '../rig/compile.ts'
import { placePoint } from '../rig/pose.ts'

/** The world's axes, by their index in a vector. A height is `point[up] * skyward`. */
export interface Axes {
  readonly east: number
  readonly north: number
  readonly up: number
  readonly skyward: number
}

/** An entity on one tick, as an upright cylinder round its position. */
export interface TrailPlace {
  time: number
  readonly position: Vec3
  radius: number
  /** The heights of its ends. */
  bottom: number
  top: number
  /** The radius that holds its head, or all of a rig that has none. */
  headRadius: number
}

/** An entity's recent places. */
export interface Trail {
  /** Oldest first, and never empty. */
  readonly places: TrailPlace[]
  /** A cylinder of this radius, carried straight from the oldest place to the newest, passes over all of them. */
  radius: number
  bottom: number
  top: number
}

/** A place yet to be set. */
export const createPlace = (): TrailPlace => ({
  time: NaN,
  position: blankVec3(),
  radius: NaN,
  bottom: NaN,
  top: NaN,
  headRadius: NaN,
})

/** Makes a place the ball of `radius` round `position`. */
export function setPlace(place: TrailPlace, position: Vec3, radius: number, { up, skyward }: Axes): TrailPlace {
  copyVec3(place.position, position)
  place.radius = place.headRadius = radius
  place.bottom = position[up] * skyward - radius
  place.top = position[up] * skyward + radius
  return place
}

const corner = blankVec3()

/** Fits a place round the hitboxes of the pose at `at`. */
export function fitPlace(
  place: TrailPlace,
  { hitboxes }: CompiledRig,
  poses: Float32Array,
  at: number,
  axes: Axes,
): void {
  const { position } = place
  place.radius = place.headRadius = 0
  place.bottom = Infinity
  place.top = -Infinity
  for (const { shape, corners, boneOffset, zone } of hitboxes) {
    for (const local of corners) {
      placePoint(corner, local, poses, at + boneOffset)
      const east = corner[axes.east] - position[axes.east]
      const north = corner[axes.north] - position[axes.north]
      const radius = Math.sqrt(east * east + north * north) + shape.radius
      const height = corner[axes.up] * axes.skyward
      place.radius = Math.max(place.radius, radius)
      place.bottom = Math.min(place.bottom, height - shape.radius)
      place.top = Math.max(place.top, height + shape.radius)
      if (zone === 'head') place.headRadius = Math.max(place.headRadius, radius)
    }
  }
  place.headRadius ||= place.radius
}

/** The place that was added last. */
export const newestOf = ({ places }: Trail): TrailPlace => places[places.length - 1]

/** Drops the places that no client draws any more, and adds one for the caller to fill in before `measureTrail`. */
export function addPlace({ places }: Trail, time: number, viewDelayMs: number): TrailPlace {
  let spare: TrailPlace | undefined
  while (places.length > 1 && places[1].time <= time - viewDelayMs) spare = places.shift()
  const place = spare ?? createPlace()
  place.time = time
  places.push(place)
  return place
}

/** Works out the cylinder that passes over all of a trail's places. */
export function measureTrail(trail: Trail, { east, north }: Axes): void {
  const { places } = trail
  const from = places[0].position
  const to = newestOf(trail).position
  trail.radius = 0
  trail.bottom = Infinity
  trail.top = -Infinity
  for (let index = 0; index < places.length; index++) {
    const { position, radius, bottom, top } = places[index]
    const share = index / Math.max(places.length - 1, 1)
    const offEast = position[east] - from[east] - share * (to[east] - from[east])
    const offNorth = position[north] - from[north] - share * (to[north] - from[north])
    trail.radius = Math.max(trail.radius, radius + Math.sqrt(offEast * offEast + offNorth * offNorth))
    trail.bottom = Math.min(trail.bottom, bottom)
    trail.top = Math.max(trail.top, top)
  }
}

import { vec3 } from 'gl-matrix'
import { blankVec3, copyVec3, readDirection, type Vec3 } from '../geometry/vector.ts'
import { searchIndex } from './broad.ts'
import { addRay, type Cast, closeCast, type Hit, openCast, type When } from './cast.ts'
import { findMoment, presentFrame } from './moment.ts'
import { nearestHit } from './queries.ts'
import { freeRange, type Scene } from './scene.ts'

/** A projectile after it has caught up. */
export interface Flight {
  /** `flying`: spawn it in this state. Otherwise it ended on an entity, on a wall or a removed body, or at the end of its range. */
  status: 'flying' | 'hit' | 'wall' | 'spent'
  /** What it hit. The hit's `distance` is the whole way flown. */
  hit: Hit | null
  /** Where its centre is at `time`. */
  position: Vec3
  /** In world units a second. */
  velocity: Vec3
  /** How far it has flown. */
  distance: number
  /** The newest frame's time if it is still flying, or else when it ended. */
  time: number
}

/** How a projectile flies and what it can hit. */
export interface Ballistics {
  /** In world units a second, each second. */
  gravity: Vec3
  radius: number
  range: number
  ignore: number
  layers: number
  /** Whether cover stops it on any layer. */
  meetsCover?: boolean
}

/** A stretch meets the world of its middle, so no target is more than half this far from its true time. */
export const STRETCH_MS = 4

/** Most of a flight is through empty air, so the index is first asked about this many stretches at once. */
const SEARCHED_STRETCHES = 8

const step = blankVec3()
const chord = blankVec3()

/** Whether the index has anything near the arc that starts at the beam's origin, and lasts for so many seconds. */
function passesBodies(scene: Scene, cast: Cast, velocity: Vec3, gravity: Vec3, seconds: number): boolean {
  const { beam } = cast
  vec3.scale(chord, vec3.scaleAndAdd(chord, velocity, gravity, seconds / 2), seconds)
  if (!readDirection(beam.axis, chord)) return true
  beam.range = vec3.length(chord)
  // An arc is furthest from its chord half way along.
  beam.padding = cast.radius + cast.maxShift + (vec3.length(gravity) * seconds * seconds) / 8
  return searchIndex(scene, cast) > 0
}

/** Flies a projectile from `when` to the newest frame, each stretch against the world of its own moment. */
export function flyToPresent(scene: Scene, when: When, position: Vec3, velocity: Vec3, ballistics: Ballistics): Flight {
  const { gravity, range } = ballistics
  const cast = openCast(scene, when)
  // A `shift` describes one moment, and a flight spans many.
  cast.shift = undefined
  if (cast.picture === undefined) cast.maxShift = 0
  const { beam, moment } = cast
  cast.radius = ballistics.radius
  cast.ignore = ballistics.ignore
  cast.layers = ballistics.layers
  cast.meetsCover = ballistics.meetsCover === true

  const present = presentFrame(scene.history).time
  const flight: Flight = { status: 'flying', hit: null, position, velocity, distance: 0, time: moment.time }
  // A long hitch leaves a long gap between frames, so the count of stretches is bounded by that of the frames.
  const stretchMs = Math.max(STRETCH_MS, (present - flight.time) / (32 * scene.history.frames.length))
  let searchedTree = moment.newer.tree
  let searchedUntil = -Infinity
  let isNearBodies = true
  while (flight.status === 'flying' && flight.time < present) {
    const end = Math.min(present, flight.time + stretchMs)
    const seconds = (end - flight.time) / 1000
    vec3.scale(step, vec3.scaleAndAdd(step, velocity, gravity, seconds / 2), seconds)
    copyVec3(beam.origin, position)
    moment.time = (flight.time + end) / 2
    findMoment(moment, scene.history)
    if (end > searchedUntil || moment.newer.tree !== searchedTree) {
      searchedTree = moment.newer.tree
      searchedUntil = Math.min(present, flight.time + SEARCHED_STRETCHES * stretchMs)
      isNearBodies = passesBodies(scene, cast, velocity, gravity, (searchedUntil - flight.time) / 1000)
    }
    let share = 1
    if (readDirection(beam.axis, step)) {
      const length = vec3.length(step)
      const inRange = Math.min(length, range - flight.distance)
      const free = freeRange(scene, beam.origin, beam.axis, inRange)
      beam.range = cast.rayCount = 0
      addRay(cast, free)
      const hit = isNearBodies ? nearestHit(scene, cast) : null
      const flown = hit ? hit.distance : free
      share = flown / length
      flight.distance += flown
      if (hit && hit.entity >= 0) {
        hit.distance = flight.distance
        flight.hit = hit
        flight.status = 'hit'
      } else if (hit || free < length) flight.status = hit || free < inRange ? 'wall' : 'spent'
      // It ends a hair short of a wall, so that a blast from there is plainly on this side.
      if (flight.status === 'wall') share -= 1e-3
    }
    vec3.scaleAndAdd(position, position, step, share)
    vec3.scaleAndAdd(velocity, velocity, gravity, seconds * share)
    flight.time = share === 1 ? end : flight.time + (end - flight.time) * share
  }
  closeCast(cast)
  return flight
}

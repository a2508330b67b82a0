// Where a viewer's eye could be by the time that it draws a snapshot. A client predicts its own movement, so its eye is
// ahead of where the server has it. The places are three rings, which stop at walls.
import { blankVec3, clamp, copyVec3, type Vec3 } from '../geometry/vector.ts'
import { nearestHit, normalOf, Trace } from '../walls/trace.ts'
import { passesNear } from './doors.ts'
import type { Obstacles } from './patch.ts'
import type { Axes, TrailPlace } from './trail.ts'

/** The places that an eye could reach. */
export interface Eye {
  /** Where it will be if it keeps going as it is. */
  readonly likeliest: Vec3
  readonly high: Vec3[]
  readonly low: Vec3[]
  /** At the eye's present height. These do not slide along walls, so the line between opposite ones is clear. */
  readonly level: Vec3[]
}

/** How far an eye can get from its body's place. */
export interface EyeLimits {
  sideways: number
  upwards: number
  downwards: number
  /** How far it goes if it keeps going as it is. */
  readonly drift: Vec3
}

const DIRECTIONS = 8
/** For each place of a ring, its direction from the middle. */
export const COMPASS = Array.from({ length: DIRECTIONS }, (_, index) => {
  const angle = (2 * Math.PI * index) / DIRECTIONS
  return { east: Math.cos(angle), north: Math.sin(angle) }
})
/** The eye stays this share of its body's height away from walls. */
const CLEARANCE = 0.05
/** The eye is about this share of the body's height below its top. */
const BROW = 0.07

/** An eye that has been nowhere. */
export const createEye = (): Eye => ({
  likeliest: blankVec3(),
  high: Array.from({ length: DIRECTIONS }, blankVec3),
  low: Array.from({ length: DIRECTIONS }, blankVec3),
  level: Array.from({ length: DIRECTIONS }, blankVec3),
})

const middle = blankVec3()
const hub = blankVec3()
const stride = blankVec3()

/** Places an eye that belongs to a body at `place`. */
export function placeEye(eye: Eye, place: TrailPlace, reach: EyeLimits, obstacles: Obstacles, axes: Axes): void {
  const { east, north, up, skyward } = axes
  const height = place.top - place.bottom
  path.clearance = CLEARANCE * (height || reach.sideways)
  // Every path starts in the middle of the body, since its head may poke through a wall or a ceiling.
  copyVec3(middle, place.position)
  middle[up] = (skyward * (place.top + place.bottom)) / 2
  const toEye = (0.5 - BROW) * height

  function placeRing(ring: Vec3[], rise: number, legs: number): void {
    copyVec3(hub, middle)
    stride.fill(0)[up] = skyward * rise
    move(hub, obstacles, 1)
    for (let index = 0; index < DIRECTIONS; index++) {
      stride[east] = (place.headRadius + reach.sideways) * COMPASS[index].east
      stride[north] = (place.headRadius + reach.sideways) * COMPASS[index].north
      stride[up] = 0
      copyVec3(ring[index], hub)
      move(ring[index], obstacles, legs)
    }
  }
  placeRing(eye.high, height / 2 + reach.upwards, 2)
  placeRing(eye.low, -reach.downwards, 2)
  placeRing(eye.level, toEye, 1)

  copyVec3(eye.likeliest, middle)
  copyVec3(stride, reach.drift)
  stride[up] = skyward * (toEye + clamp(skyward * stride[up], -reach.downwards, reach.upwards))
  move(eye.likeliest, obstacles, 2)
}

const path = { clearance: NaN }
const ray = new Trace()
const normal = blankVec3()

/** Moves a point by `stride` as a player would: it stops short of a wall, and with a second leg slides along it. */
function move(point: Vec3, { level, doors }: Obstacles, legs: number): void {
  for (let leg = 0; leg < legs; leg++) {
    const length = Math.sqrt(stride[0] ** 2 + stride[1] ** 2 + stride[2] ** 2)
    if (!(length > 0)) return
    const overshoot = path.clearance / length
    for (let axis = 0; axis < 3; axis++) {
      ray.origin[axis] = point[axis]
      ray.step[axis] = stride[axis] * (1 + overshoot)
    }
    let share = 1
    for (let index = -1; index < doors.length; index++) {
      if (index >= 0 && !passesNear(doors[index], ray)) continue
      const tree = index < 0 ? level : doors[index].tree
      const triangle = nearestHit(tree, ray)
      const free = Math.max(ray.pause * (1 + overshoot) - overshoot, 0)
      if (triangle < 0 || free >= share) continue
      share = free
      normalOf(normal, tree, triangle)
    }
    const intoWall = stride[0] * normal[0] + stride[1] * normal[1] + stride[2] * normal[2]
    for (let axis = 0; axis < 3; axis++) {
      point[axis] += share * stride[axis]
      stride[axis] = (1 - share) * (stride[axis] - intoWall * normal[axis])
    }
  }
}

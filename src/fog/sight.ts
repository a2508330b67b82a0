// Whether an eye could see a trail. To try every place that the eye could reach would cost too much, so the trail's
// outline is looked at from the places that see furthest round, over and under whatever is in the way.
import { blankVec3, copyVec3, type Vec3 } from '../geometry/vector.ts'
import type { Eye } from './eye.ts'
import { BLOCKERS_PER_LOOK, type Look, type Obstacles, PARALLELOGRAM, seesPatch, TRIANGLE } from './patch.ts'
import { type Axes, newestOf, type Trail } from './trail.ts'

/** The places of one of the eye's rings that are furthest in each direction, as the target sees them. */
type Extremes = Record<'left' | 'right' | 'near', Vec3>

const createExtremes = (): Extremes => ({ left: blankVec3(), right: blankVec3(), near: blankVec3() })

const likeliest = blankVec3()
const high = createExtremes()
const low = createExtremes()
const headLeft = blankVec3()
const footLeft = blankVec3()
const footRight = blankVec3()
const head = blankVec3()

const atOutline = (apex: Vec3): Look => ({
  apex,
  corner: footLeft,
  uEnd: footRight,
  vEnd: headLeft,
  outline: PARALLELOGRAM,
})
const atEye = (uEnd: Vec3, vEnd: Vec3): Look => ({ apex: head, corner: likeliest, uEnd, vEnd, outline: TRIANGLE })

const LOOKS: Look[] = [
  // From where the eye is heading, and then round each side of what is in the way, both over it and under it.
  ...[likeliest, high.left, low.left, low.right, high.right].map(atOutline),
  // Down over a ledge.
  atOutline(high.near),
  // Back from the target's head, for a window that lines up only while the eye is on its way to one of those places.
  atEye(high.left, high.right),
  atEye(high.left, low.left),
  atEye(high.right, low.right),
]

/** What the tests of one eye and one target keep for the next. */
export const createBlockers = (): Int32Array => new Int32Array(LOOKS.length * BLOCKERS_PER_LOOK)

// Shares of the target's height.
/** What is drawn may reach this far beyond the hitboxes. */
const PADDING = 0.05
/** A gap that shows less of the target than this may be missed. */
const SLIT = 0.01

/** The level direction from the eye to the target. */
const ahead = { east: NaN, north: NaN }
const search = { slit: NaN, blockers: createBlockers() }

/** Whether any of the rays between an eye and a trail is clear. */
export function isInSight(eye: Eye, trail: Trail, blockers: Int32Array, obstacles: Obstacles, axes: Axes): boolean {
  const { position, top, bottom } = newestOf(trail)
  const east = position[axes.east] - eye.likeliest[axes.east]
  const north = position[axes.north] - eye.likeliest[axes.north]
  const distance = Math.sqrt(east * east + north * north)
  ahead.east = distance > 0 ? east / distance : 1
  ahead.north = distance > 0 ? north / distance : 0
  copyVec3(likeliest, eye.likeliest)
  findExtremes(high, eye.high, position, axes)
  findExtremes(low, eye.low, position, axes)
  placeOutline(trail, axes)

  search.slit = SLIT * (top - bottom)
  search.blockers = blockers
  for (let index = 0; index < LOOKS.length; index++)
    if (seesPatch(obstacles, LOOKS[index], search, index * BLOCKERS_PER_LOOK)) return true
  return false
}

function findExtremes(out: Extremes, ring: Vec3[], target: Vec3, axes: Axes): void {
  let mostLeft = -Infinity
  let mostRight = Infinity
  let leastDepth = Infinity
  for (let index = 0; index < ring.length; index++) {
    const east = ring[index][axes.east] - target[axes.east]
    const north = ring[index][axes.north] - target[axes.north]
    const depth = -(east * ahead.east + north * ahead.north)
    const aside = east * ahead.north - north * ahead.east
    // This grows with the angle at which the target sees the place, and costs less.
    const bearing = aside / (Math.abs(aside) + Math.max(depth, 0) || 1)
    if (bearing > mostLeft) copyVec3(out.left, ring[index])
    if (bearing < mostRight) copyVec3(out.right, ring[index])
    if (depth < leastDepth) copyVec3(out.near, ring[index])
    mostLeft = Math.max(mostLeft, bearing)
    mostRight = Math.min(mostRight, bearing)
    leastDepth = Math.min(leastDepth, depth)
  }
}

/** The outline is an upright rectangle, from the left of one end of the trail to the right of the other. */
function placeOutline(trail: Trail, { east, north, up, skyward }: Axes): void {
  const oldest = trail.places[0].position
  const { position: newest, top, bottom } = newestOf(trail)
  const isGoingLeft = (newest[east] - oldest[east]) * ahead.north > (newest[north] - oldest[north]) * ahead.east
  const padding = PADDING * (top - bottom)
  const radius = trail.radius + padding
  const left = isGoingLeft ? newest : oldest
  const right = isGoingLeft ? oldest : newest
  headLeft[east] = footLeft[east] = left[east] + radius * ahead.north
  headLeft[north] = footLeft[north] = left[north] - radius * ahead.east
  footRight[east] = right[east] - radius * ahead.north
  footRight[north] = right[north] + radius * ahead.east
  headLeft[up] = skyward * (trail.top + padding)
  // Feet are on the floor, and a ray along a floor would be blocked by it or pass under it.
  footLeft[up] = footRight[up] = skyward * (trail.bottom + SLIT * (top - bottom))
  copyVec3(head, oldest)
  head[up] = skyward * (trail.places[0].top - padding)
}

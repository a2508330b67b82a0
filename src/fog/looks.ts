// Whether an eye could see a trail. To look from every place that the eye could reach would cost too much. So the trail's
// outline is looked at from the places that see furthest round whatever is in the way, and the rest take turns.
import { blankVec3, copyVec3, type Vec3 } from '../geometry/vector.ts'
import type { Eye } from './eye.ts'
import { createBlockers, type Look, type Obstacles, PARALLELOGRAM, type Search, seesPatch, TRIANGLE } from './patch.ts'
import { type Axes, newestOf, type Trail } from './trail.ts'

/** The places of one of the eye's rings that are furthest in each direction, as the target sees them. */
type Extremes = Record<'left' | 'right' | 'near', Vec3>

const createExtremes = (): Extremes => ({ left: blankVec3(), right: blankVec3(), near: blankVec3() })

// Places of the eye.
const likeliest = blankVec3()
const high = createExtremes()
const low = createExtremes()
const halfLeft = blankVec3()
const halfRight = blankVec3()

// Three corners of the target's outline, and places on the target.
const topLeft = blankVec3()
const footLeft = blankVec3()
const footRight = blankVec3()
const head = blankVec3()
const knee = blankVec3()
const leftArm = blankVec3()
const rightArm = blankVec3()

const atTarget = (apex: Vec3): Look => ({
  apex,
  corner: footLeft,
  uEnd: footRight,
  vEnd: topLeft,
  outline: PARALLELOGRAM,
})
/** A look back from the target finds a window that lines up only while the eye is on its way to an extreme. */
const atEye = (apex: Vec3, uEnd: Vec3, vEnd: Vec3): Look => ({ apex, corner: likeliest, uEnd, vEnd, outline: TRIANGLE })
const atLeft = (apex: Vec3): Look => atEye(apex, high.left, low.left)
const atRight = (apex: Vec3): Look => atEye(apex, high.right, low.right)

const EVERY_TURN = [likeliest, high.left, high.right].map(atTarget)
/** What these find is within the eye's reach for some time before the eye can get there, so a turn or two is soon enough. */
const TURNS: Look[][] = [
  [atTarget(low.left), atTarget(halfRight), atLeft(head), atRight(knee)],
  [atTarget(low.right), atTarget(halfLeft), atRight(head), atLeft(knee)],
  [atTarget(high.near), atEye(head, high.left, high.right), atLeft(rightArm), atRight(leftArm)],
].map((looks) => [...EVERY_TURN, ...looks])

/** What the tests of one eye and one target keep for the next. */
export interface PairSearch extends Search {
  turn: number
}

/** A search that has found nothing yet. */
export const createPairSearch = (): PairSearch => ({ slit: NaN, blockers: createBlockers(), turn: 0 })

// Shares of the target's height.
/** What is drawn may reach this far beyond the hitboxes. */
const PADDING = 0.05
/** A gap that shows less of the target than this may be missed. */
const SLIT = 0.01
const ARM_HEIGHT = 0.6
const KNEE_HEIGHT = 0.15

/** The level direction from the eye to the target. */
const ahead = { east: NaN, north: NaN }

/** Whether any of this turn's looks between an eye and a trail is clear. */
export function isInSight(eye: Eye, trail: Trail, search: PairSearch, obstacles: Obstacles, axes: Axes): boolean {
  const { position, top, bottom } = newestOf(trail)
  const east = position[axes.east] - eye.likeliest[axes.east]
  const north = position[axes.north] - eye.likeliest[axes.north]
  const distance = Math.sqrt(east * east + north * north)
  ahead.east = distance > 0 ? east / distance : 1
  ahead.north = distance > 0 ? north / distance : 0
  pickEyePlaces(eye, position, axes)
  placeOutline(trail, axes)

  search.slit = SLIT * (top - bottom)
  for (const look of TURNS[search.turn]) if (seesPatch(obstacles, look, search)) return true
  // A turn that found the target is taken again, so that the target does not flicker.
  search.turn = (search.turn + 1) % TURNS.length
  return false
}

function pickEyePlaces(eye: Eye, target: Vec3, axes: Axes): void {
  copyVec3(likeliest, eye.likeliest)
  findExtremes(high, eye.high, target, axes)
  findExtremes(low, eye.low, target, axes)
  for (let axis = 0; axis < 3; axis++) {
    const share = axis === axes.up ? 0 : 0.5
    halfLeft[axis] = likeliest[axis] + share * (high.left[axis] - likeliest[axis])
    halfRight[axis] = likeliest[axis] + share * (high.right[axis] - likeliest[axis])
  }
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
  const { position: oldest, top, bottom } = trail.places[0]
  const newest = newestOf(trail).position
  const height = top - bottom
  const radius = trail.radius + PADDING * height
  const isGoingLeft = (newest[east] - oldest[east]) * ahead.north > (newest[north] - oldest[north]) * ahead.east
  const left = isGoingLeft ? newest : oldest
  const right = isGoingLeft ? oldest : newest
  topLeft[east] = leftArm[east] = footLeft[east] = left[east] + radius * ahead.north
  topLeft[north] = leftArm[north] = footLeft[north] = left[north] - radius * ahead.east
  rightArm[east] = footRight[east] = right[east] - radius * ahead.north
  rightArm[north] = footRight[north] = right[north] + radius * ahead.east
  // A client draws the oldest place first.
  head[east] = knee[east] = oldest[east]
  head[north] = knee[north] = oldest[north]

  topLeft[up] = skyward * (trail.top + PADDING * height)
  head[up] = skyward * (top - PADDING * height)
  leftArm[up] = rightArm[up] = skyward * (bottom + ARM_HEIGHT * height)
  knee[up] = skyward * (bottom + KNEE_HEIGHT * height)
  // Feet are on the floor, and a ray to a point in the floor could come from under it.
  footLeft[up] = footRight[up] = skyward * (trail.bottom + SLIT * height)
}

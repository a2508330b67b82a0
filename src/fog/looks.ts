// Whether an eye could see a trail. To look from every place that the eye could reach would cost too much. So the trail's
// outline is looked at from the places that see furthest round whatever is in the way, and the rest take turns.
import { blankVec3, copyVec3, type Vec3 } from '../geometry/vector.ts'
import { COMPASS, type Eye } from './eye.ts'
import { type Look, type Obstacles, PARALLELOGRAM, type Search, seesPatch, TRIANGLE } from './patch.ts'
import { type Axes, newestOf, type Trail, type TrailPlace } from './trail.ts'

/** The places of one of the eye's rings that are furthest in each direction, as the target sees them. */
type Extremes = Record<'left' | 'right' | 'near', Vec3>

const createExtremes = (): Extremes => ({ left: blankVec3(), right: blankVec3(), near: blankVec3() })

/** A level line across the way from the eye to the target. */
type Line = [Vec3, Vec3]

const createLine = (): Line => [blankVec3(), blankVec3()]

// Places of the eye.
const likeliest = blankVec3()
const high = createExtremes()
const low = createExtremes()
const eyeLine = createLine()

// Three corners of the target's outline, and places on the target.
const topLeft = blankVec3()
const footLeft = blankVec3()
const footRight = blankVec3()
const head = blankVec3()
const knee = blankVec3()
const headLine = createLine()
const chestLine = createLine()

const atTarget = (apex: Vec3): Look => ({
  apex,
  apexEnd: apex,
  corner: footLeft,
  uEnd: footRight,
  vEnd: topLeft,
  outline: PARALLELOGRAM,
})
/** A look back from the target finds a window that lines up only while the eye is on its way to an extreme. */
const atEye = (apex: Vec3, side: 'left' | 'right'): Look => ({
  apex,
  apexEnd: apex,
  corner: likeliest,
  uEnd: high[side],
  vEnd: low[side],
  outline: TRIANGLE,
})
/** A look between two lines finds upright gaps, one behind another, wherever on those lines they line up. */
const atLine = ([corner, vEnd]: Line): Look => ({
  apex: eyeLine[0],
  apexEnd: eyeLine[1],
  corner,
  uEnd: corner,
  vEnd,
  outline: PARALLELOGRAM,
})

const EVERY_TURN = [...[likeliest, high.left, high.right, high.near].map(atTarget), atLine(headLine), atLine(chestLine)]
/** What these find is within the eye's reach for some time before the eye can get there, so the next turn is soon enough. */
const TURNS: Look[][] = [
  [atTarget(low.left), atEye(head, 'left'), atEye(knee, 'right')],
  [atTarget(low.right), atEye(head, 'right'), atEye(knee, 'left')],
].map((looks) => [...EVERY_TURN, ...looks])

// Shares of the target's height.
/** What is drawn may reach this far beyond the hitboxes. */
const PADDING = 0.05
/** A gap that shows less of the target than this may be missed. */
const SLIT = 0.01
const HEAD_HEIGHT = 0.95
const CHEST_HEIGHT = 0.65
const KNEE_HEIGHT = 0.15

/** The level direction from the eye to the target. */
const ahead = { east: NaN, north: NaN }

/** Whether any of this turn's looks between an eye and a trail is clear. */
export function isInSight(eye: Eye, trail: Trail, search: Search, obstacles: Obstacles, axes: Axes): boolean {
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
  placeLines(eye.level, trail, axes)

  search.slit = SLIT * (top - bottom)
  for (const look of TURNS[search.turn % TURNS.length]) if (seesPatch(obstacles, look, search)) return true
  // A turn that found the target is taken again, so that the target does not flicker.
  search.turn++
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
    // A place that is not a number is taken too, or the last viewer's would be left to look from.
    if (!(bearing <= mostLeft)) copyVec3(out.left, ring[index])
    if (!(bearing >= mostRight)) copyVec3(out.right, ring[index])
    if (!(depth >= leastDepth)) copyVec3(out.near, ring[index])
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
  topLeft[east] = footLeft[east] = left[east] + radius * ahead.north
  topLeft[north] = footLeft[north] = left[north] - radius * ahead.east
  footRight[east] = right[east] - radius * ahead.north
  footRight[north] = right[north] + radius * ahead.east
  // A client draws the oldest place first.
  head[east] = knee[east] = oldest[east]
  head[north] = knee[north] = oldest[north]

  topLeft[up] = skyward * (trail.top + PADDING * height)
  head[up] = skyward * (bottom + HEAD_HEIGHT * height)
  knee[up] = skyward * (bottom + KNEE_HEIGHT * height)
  // Feet are on the floor, and a ray to a point in the floor could come from under it.
  footLeft[up] = footRight[up] = skyward * (trail.bottom + SLIT * height)
}

/** The eye's line is the diameter of its ring that lies most nearly across the way. The target's two are parallel to it. */
function placeLines(ring: Vec3[], trail: Trail, axes: Axes): void {
  let best = 0
  for (let index = 1; index < ring.length / 2; index++) if (acrossOf(index) > acrossOf(best)) best = index
  copyVec3(eyeLine[0], ring[best])
  copyVec3(eyeLine[1], ring[best + ring.length / 2])
  // One line over the whole trail could reach through a wall that the target runs along.
  placeLine(headLine, trail.places[0], HEAD_HEIGHT, best, axes)
  placeLine(chestLine, newestOf(trail), CHEST_HEIGHT, best, axes)
}

/** 1 for a direction of the compass that is at right angles to the way ahead, and 0 for one along it. */
const acrossOf = (direction: number): number =>
  Math.abs(COMPASS[direction].east * ahead.north - COMPASS[direction].north * ahead.east)

function placeLine(line: Line, place: TrailPlace, heightShare: number, direction: number, axes: Axes): void {
  const { position, radius, top, bottom } = place
  for (let end = 0; end < 2; end++) {
    const reach = end === 0 ? radius : -radius
    line[end][axes.east] = position[axes.east] + reach * COMPASS[direction].east
    line[end][axes.north] = position[axes.north] + reach * COMPASS[direction].north
    line[end][axes.up] = axes.skyward * (bottom + heightShare * (top - bottom))
  }
}

// Whether several upright solids together block every line between two regions, as the two walls of a corner do.
//
// Seen from above, x runs from the eye's centre to the body's, and y across. A line is the pair of its y at the eye
// and its y at the body, so the lines between the regions fill a rectangle. Each solid is a panel that takes a strip
// out of it. Panels are taken from the lowest y up, so that what is left is always one convex polygon.
import { AXES, HALF, SOLID_STRIDE } from '../walls/solids.ts'
import { isUpright, type Region } from './shadow.ts'

/** The most solids in one screen. */
export const SCREEN_LENGTH = 3

/** Solids by their numbers. */
export interface SolidList {
  solids: Int32Array
  count: number
}

/** The space between the regions. `forward` is x in the two world coordinates that are not up. */
const shaft = { forwardFirst: NaN, forwardSecond: NaN, length: NaN, eyeWidth: NaN, bodyWidth: NaN }

// A panel is two points of its solid, the one with the lower y first. Each is its share of the way along x, and its y.
const LOW_SHARE = 0
const LOW_Y = 1
const HIGH_SHARE = 2
const HIGH_Y = 3
const PANEL_STRIDE = 4
const MOST_PANELS = 32
const panels = new Float64Array(MOST_PANELS * PANEL_STRIDE)
const panelSolids = new Int32Array(MOST_PANELS)

/** The corners of the polygon of lines that nothing has blocked yet. Each cut adds one at most. */
let open = new Float64Array(2 * (4 + SCREEN_LENGTH))
let spare = new Float64Array(open.length)
let openLength = 0

/** Whether up to three of the solids in `list` block every line. If so, they are now the list. It errs only towards false. */
export function findScreen(data: Float64Array, list: SolidList, from: Region, to: Region, up: number): boolean {
  if (!aimShaft(from, to, up)) return false
  let count = 0
  for (let index = 0; index < list.count && count < MOST_PANELS; index++) {
    panelSolids[count] = list.solids[index]
    if (makePanel(count * PANEL_STRIDE, data, list.solids[index] * SOLID_STRIDE, from, to, up)) count++
  }
  const lone = widestPanel(count)
  if (lone >= 0) {
    list.solids[0] = panelSolids[lone]
    list.count = 1
    return true
  }
  if (count < 2) return false

  openLength = 8
  for (let corner = 0; corner < 4; corner++) {
    open[2 * corner] = corner < 2 ? -shaft.eyeWidth : shaft.eyeWidth
    open[2 * corner + 1] = corner % 3 === 0 ? -shaft.bodyWidth : shaft.bodyWidth
  }
  for (list.count = 0; list.count < SCREEN_LENGTH && openLength > 0; list.count++) {
    const panel = furthestPanel(count)
    if (panel < 0) return false
    list.solids[list.count] = panelSolids[panel]
    cutOpenLines(panel * PANEL_STRIDE)
  }
  return openLength === 0
}

function aimShaft(from: Region, to: Region, up: number): boolean {
  const first = to.center[(up + 1) % 3] - from.center[(up + 1) % 3]
  const second = to.center[(up + 2) % 3] - from.center[(up + 2) % 3]
  const length = Math.sqrt(first * first + second * second)
  // A slanted line that touches a disc passes its centre's x at more than the radius.
  const sine = (from.radius + to.radius) / length
  const secant = 1 / Math.sqrt(1 - sine * sine)
  shaft.forwardFirst = first / length
  shaft.forwardSecond = second / length
  shaft.length = length
  shaft.eyeWidth = from.radius * secant
  shaft.bodyWidth = to.radius * secant
  return sine < 1
}

/** Writes the part of a solid's widest diagonal that lies between the regions. False if a line could pass over or under it. */
function makePanel(panel: number, data: Float64Array, at: number, from: Region, to: Region, up: number): boolean {
  const { forwardFirst, forwardSecond, length } = shaft
  const first = (up + 1) % 3
  const second = (up + 2) % 3
  const offsetFirst = data[at + first] - from.center[first]
  const offsetSecond = data[at + second] - from.center[second]
  const x = offsetFirst * forwardFirst + offsetSecond * forwardSecond
  const y = offsetSecond * forwardFirst - offsetFirst * forwardSecond
  let halfX = 0
  let halfY = 0
  let halfHeight = -Infinity
  for (let side = 0; side < 3; side++) {
    const half = data[at + HALF + side]
    const axis = at + AXES + 3 * side
    const across = data[axis + second] * forwardFirst - data[axis + first] * forwardSecond
    if (isUpright(data, at, side, up)) halfHeight = half
    halfX += (across < 0 ? -half : half) * (data[axis + first] * forwardFirst + data[axis + second] * forwardSecond)
    halfY += half * Math.abs(across)
  }
  const nearest = Math.max(x - Math.abs(halfX), from.radius)
  const furthest = Math.min(x + Math.abs(halfX), length - to.radius)
  if (!(nearest <= furthest)) return false

  const soonest = (nearest - from.radius) / (length + to.radius - from.radius)
  const latest = (furthest + from.radius) / (length - to.radius + from.radius)
  const climb = to.center[up] - from.center[up]
  const toLow = climb + to.low - from.low
  const toHigh = climb + to.high - from.high
  const level = data[at + up] - from.center[up]
  if (from.low + toLow * (toLow < 0 ? latest : soonest) < level - halfHeight) return false
  if (from.high + toHigh * (toHigh > 0 ? latest : soonest) > level + halfHeight) return false

  for (let end = 0, way = -1; end < PANEL_STRIDE; end += 2, way += 2) {
    const endX = x + way * halfX
    const keptX = Math.min(Math.max(endX, nearest), furthest)
    panels[panel + end + LOW_SHARE] = keptX / length
    panels[panel + end + LOW_Y] = y + halfY * (keptX === endX ? way : (keptX - x) / halfX)
  }
  return true
}

/** Of the panels that span the shaft alone, the one with the most to spare; or −1. */
function widestPanel(count: number): number {
  const { eyeWidth, bodyWidth } = shaft
  let best = -1
  let most = 0
  for (let panel = 0, at = 0; panel < count; panel++, at += PANEL_STRIDE) {
    const below = -panels[at + LOW_Y] - (bodyWidth - eyeWidth) * panels[at + LOW_SHARE]
    const above = panels[at + HIGH_Y] - (bodyWidth - eyeWidth) * panels[at + HIGH_SHARE]
    const spared = Math.min(below, above) - eyeWidth
    if (!(spared >= most)) continue
    best = panel
    most = spared
  }
  return best
}

/** Of the panels that no open line passes below, the one that reaches furthest across the shaft; or −1. */
function furthestPanel(count: number): number {
  let best = -1
  let furthest = -1
  for (let panel = 0, at = 0; panel < count; panel++, at += PANEL_STRIDE) {
    const reach = panels[at + HIGH_Y] / (shaft.eyeWidth + (shaft.bodyWidth - shaft.eyeWidth) * panels[at + HIGH_SHARE])
    let isJoined = reach > furthest
    for (let corner = 0; corner < openLength && isJoined; corner += 2)
      isJoined = open[corner] + (open[corner + 1] - open[corner]) * panels[at + LOW_SHARE] >= panels[at + LOW_Y]
    if (!isJoined) continue
    best = panel
    furthest = reach
  }
  return best
}

/** Keeps the lines that pass above a panel's high end. */
function cutOpenLines(at: number): void {
  const share = panels[at + HIGH_SHARE]
  const y = panels[at + HIGH_Y]
  const corners = open
  let length = 0
  for (let corner = 0, last = openLength - 2; corner < openLength; last = corner, corner += 2) {
    const before = corners[last] + (corners[last + 1] - corners[last]) * share - y
    const after = corners[corner] + (corners[corner + 1] - corners[corner]) * share - y
    if (before > 0 !== after > 0) {
      for (let end = 0; end < 2; end++)
        spare[length++] =
          corners[last + end] + ((corners[corner + end] - corners[last + end]) * before) / (before - after)
    }
    if (after > 0) for (let end = 0; end < 2; end++) spare[length++] = corners[corner + end]
  }
  open = spare
  spare = corners
  openLength = length
}

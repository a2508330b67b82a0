import { vec3 } from 'gl-matrix'
import { coreCorners } from '../geometry/shape.ts'
import type { Rig } from '../rig/format.ts'
import { type Character, spacingFor } from './character.ts'
import { ZONES } from './names.ts'
import { createPoser } from './poses.ts'
import { ballRound, type Grid, gridOf } from './rays.ts'
import { type PlacedHitbox, placeRig } from './score.ts'

const COLORS = ['#d7263d', '#e08700', '#1b9e4b', '#1b6fd1', '#8e44ad', '#00a0a8', '#8c564b', '#d6409f']
const MARGIN = 40
const OUTLINE_CORNERS = 90

/** Names come from the user's files, and stay text. XML cannot hold control characters at all. */
const escaped = (text: string): string =>
  text.replace(/[\p{Cc}\p{Cs}\ufffe\uffff]/gu, ' ').replace(/[<>&"]/g, (special) => `&#${special.charCodeAt(0)};`)

/** An SVG picture of a rig's hitboxes over the character's silhouette at rest, from the front and from the side. */
export function previewRig(character: Character, rig: Rig): string {
  const { skeleton, surfaces, facets } = character
  const { placed, modelScale } = placeRig(rig, skeleton)
  const pose = createPoser(skeleton, modelScale)(0)
  const balls = placed.map(({ shape, bone }) => ballRound(shape, pose, bone))
  const subject = { surfaces, groups: [facets], spacing: spacingFor(character, modelScale, 90_000) }
  const front = gridOf(subject, pose, [0, 0, -1], balls)
  const side = gridOf({ ...subject, spacing: vec3.length(front.up) }, pose, [1, 0, 0], balls)

  const used = placed.map(({ hitbox }) => hitbox.zone)
  const zones = [...new Set([...ZONES, ...used])]
  const colorOf = (zone: string): string => COLORS[zones.indexOf(zone) % COLORS.length]
  const floor = Math.max(front.height, side.height) + MARGIN
  const panel = (grid: Grid, left: number, caption: string): string[] => [
    `<g transform="translate(${left} ${floor}) scale(1 -1)" fill-opacity="0.16" stroke-width="1.5">`,
    `<path d="${silhouetteOf(grid)}" stroke="#b9bec6" stroke-width="1" shape-rendering="crispEdges"/>`,
    ...placed.map((one) => {
      const { bone, zone, shape } = one.hitbox
      const title = `<title>${escaped(`${bone}: ${shape}, ${zone}`)}</title>`
      return `<polygon points="${outlineOf(one, grid)}" fill="${colorOf(zone)}" stroke="${colorOf(zone)}">${title}</polygon>`
    }),
    '</g>',
    `<text x="${left + grid.width / 2}" y="${floor + 26}" text-anchor="middle">${caption}</text>`,
  ]
  const legend = zones
    .filter((zone) => used.includes(zone))
    .map((zone) => `<tspan fill="${colorOf(zone)}">■ ${escaped(zone)}</tspan>`)
  const size = `width="${front.width + side.width + 3 * MARGIN}" height="${floor + MARGIN}"`
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" ${size} font-family="sans-serif" font-size="18">`,
    '<rect width="100%" height="100%" fill="#fff"/>',
    ...panel(front, MARGIN, 'front'),
    ...panel(side, front.width + 2 * MARGIN, 'side'),
    `<text x="${MARGIN}" y="26">${legend.join(' ')}</text>`,
    '</svg>\n',
  ].join('\n')
}

/** One stroke for each run of pixels, so that the picture's size does not depend on the number of triangles. */
function silhouetteOf({ meets, width }: Grid): string {
  let path = ''
  for (let start = meets.indexOf(1); start >= 0; ) {
    // The last pixel of a row is always empty.
    const end = meets.indexOf(0, start)
    path += `M${(start % width) - 0.5} ${Math.floor(start / width) + 0.5}h${end - start}`
    start = meets.indexOf(1, end)
  }
  return path
}

/** The outline of a convex shape passes through its furthest point in each direction. */
function outlineOf({ shape, bone }: PlacedHitbox, { pose, origin, across, up }: Grid): string {
  const { position, rotation } = pose.frames[bone]
  const radius = shape.radius / vec3.length(up)
  const corners = coreCorners(shape).map((corner) => {
    vec3.subtract(corner, vec3.add(corner, vec3.transformQuat(corner, corner, rotation), position), origin)
    return [across, up].map((step) => vec3.dot(corner, step) / vec3.squaredLength(step))
  })
  const points = Array.from({ length: OUTLINE_CORNERS }, (_, index) => {
    const angle = (2 * Math.PI * (index + 0.5)) / OUTLINE_CORNERS
    const [dx, dy] = [Math.cos(angle), Math.sin(angle)]
    const [x, y] = corners.reduce((a, b) => (b[0] * dx + b[1] * dy > a[0] * dx + a[1] * dy ? b : a))
    return `${(x + radius * dx).toFixed(1)},${(y + radius * dy + 0.5).toFixed(1)}`
  })
  return [...new Set(points)].join(' ')
}

import { quat, vec3 } from 'gl-matrix'
import type { Shape } from '../geometry/shape.ts'
import { blankQuat, type Vec3 } from '../geometry/vector.ts'
import { ZONES } from './names.ts'
import type { Part } from './parts.ts'
import { POSES, type Pose, spread } from './poses.ts'
import { ballRound, directionOf, type Grid, gridOf, pixelsOf, RAY_STRIDE, raysNear, traceRays } from './rays.ts'
import { grown } from './refine.ts'
import { enclosingCapsule, type SkinSample } from './shapes.ts'
import { areaOfAll, type Surface, vertexAt } from './surface.ts'

/** A character seen in each of the fitting poses, each time from another side. Parts are named by their index. */
export interface Views {
  parts: Part[]
  grids: View[]
  /** For each part, points on its skin from every pose, in its bone's frame. */
  points: Vec3[][]
}

interface View extends Grid {
  /** For each pixel, a bit for each zone whose skin its ray meets. */
  zones: Uint8Array
  /** For each part, the pixels that its hitboxes catch. Until it has any, they are those of its skin. */
  caught: number[][]
  /** For each pixel, how many parts catch it. */
  catchers: Uint8Array
}

/** What it is worth to a part's hitbox to catch a ray, by what the ray meets and what else would catch it. */
const VALUE = {
  /** It meets skin, and nothing else catches it: at the outline, or inside it, where a miss goes through the body. */
  rim: 1.7,
  inside: 3,
  /** It meets this head, whatever else catches it. */
  headRim: 3,
  headInside: 6,
  /** It meets this part, and another catches it too. */
  shared: 0.3,
  /** It meets no skin, and is a false hit through this part alone, or through another too. */
  air: -1,
  sharedAir: -0.6,
  /** Added if it meets other zones only. */
  wrongZone: -0.2,
  wrongHeadshot: -1,
}
const POINTS_A_VIEW = 8

const bitOf = (zone: string): number => 1 << ZONES.indexOf(zone)
const HEAD = bitOf('head')

/** Draws the parts in each of the fitting poses. */
export function viewParts(parts: Part[], surfaces: Surface[], spacing: number, poseOf: (index: number) => Pose): Views {
  const subject = { surfaces, groups: parts.map(({ facets }) => facets), spacing }
  const points = parts.map((): Vec3[] => [])
  const grids = POSES.fitting.map((pose): View => {
    const grid = gridOf(subject, poseOf(pose), directionOf(pose))
    for (const [index, part] of parts.entries()) points[index].push(...pointsOn(part, grid, pose))
    const zones = new Uint8Array(grid.meets.length)
    for (const [index, { zone }] of parts.entries()) for (const pixel of grid.pixels[index]) zones[pixel] |= bitOf(zone)
    // A dense mesh, or thousands of nodes, in every pose at once would fill the memory.
    const frames: Pose['frames'] = []
    for (const { bone } of parts) frames[bone] = grid.pose.frames[bone]
    return {
      ...grid,
      pose: { ...grid.pose, matrices: [], frames },
      vertices: [],
      zones,
      caught: [...grid.pixels],
      catchers: grid.meets.slice(),
    }
  })
  return { parts, grids, points }
}

/** Records a part's hitboxes, so that its neighbours are fitted to the rays that these let pass. */
export function setShapes({ parts, grids }: Views, part: number, shapes: Shape[]): void {
  for (const grid of grids) {
    for (const pixel of grid.caught[part]) grid.catchers[pixel]--
    grid.caught[part] = [...new Set(shapes.flatMap((shape) => pixelsOf(shape, parts[part].bone, grid)))]
    for (const pixel of grid.caught[part]) grid.catchers[pixel]++
  }
}

/** How many rays of all the views meet skin. */
export const raysOnSkin = ({ grids }: Views): number =>
  grids.reduce((sum, { zones }) => sum + zones.filter(Boolean).length, 0)

/** Of the rays that a part's hitboxes catch, the share that meet no skin. */
export function airRound({ grids }: Views, part: number): number {
  const met = grids.flatMap(({ caught, zones }) => caught[part].map((pixel) => zones[pixel]))
  return met.filter((zones) => zones === 0).length / met.length
}

/** Points spread evenly over a part's skin in one grid, in its bone's frame. `seed` varies them. */
function pointsOn({ facets, bone }: Part, grid: Grid, seed: number): Vec3[] {
  const { position, rotation } = grid.pose.frames[bone]
  const inverse = quat.conjugate(blankQuat(), rotation)
  const stride = areaOfAll(facets) / POINTS_A_VIEW
  const points: Vec3[] = []
  let passed = stride * spread(seed, 5)
  for (const { surface, corners, area } of facets) {
    for (passed += area; passed >= stride; passed -= stride) {
      const [a, b, c] = corners.map((corner) => vertexAt(grid.vertices[surface], corner))
      const index = seed * POINTS_A_VIEW + points.length
      vec3.lerp(a, a, vec3.lerp(b, b, c, spread(index, 6)), Math.sqrt(spread(index, 7)))
      points.push(vec3.transformQuat(a, vec3.subtract(a, a, position), inverse) as Vec3)
    }
  }
  return points
}

/** Returns what each ray of a view is worth to a part. */
function createValuer(grid: View, part: number, zone: number): (pixel: number) => number {
  const { zones, catchers, width } = grid
  const skin = new Set(grid.pixels[part])
  const caught = new Set(grid.caught[part])
  return (pixel: number): number => {
    const met = zones[pixel]
    const isCaught = catchers[pixel] > Number(caught.has(pixel))
    if (met === 0) return isCaught ? VALUE.sharedAir : VALUE.air
    const isInside = zones[pixel - 1] && zones[pixel + 1] && zones[pixel - width] && zones[pixel + width]
    const saved = isCaught ? 0 : isInside ? VALUE.inside : VALUE.rim
    if (skin.has(pixel) && zone === HEAD) return isInside ? VALUE.headInside : VALUE.headRim
    if (skin.has(pixel)) return saved || VALUE.shared
    if (met & zone) return saved
    return saved + (met === HEAD || zone === HEAD ? VALUE.wrongHeadshot : VALUE.wrongZone)
  }
}

/** A part's points, and a sample of the rays that pass near it, valued by what the other parts catch now. */
export function samplePart(views: Views, part: number, raysAView: number): SkinSample {
  const { bone, zone } = views.parts[part]
  const points = views.points[part]
  const snug = enclosingCapsule(points, 1)
  const roomy = grown(snug, 0.45 * snug.radius)
  const rays: number[] = []
  const values: number[] = []
  let seen = 0
  for (const grid of views.grids) {
    const near = raysNear(grid, bone, ballRound(roomy, grid.pose, bone))
    const hits = traceRays(roomy, near.rays)
    const worthAt = createValuer(grid, part, bitOf(zone))
    // Each ray that is kept stands for this many, so that the worths of different parts can be compared.
    const stands = Math.max(1, hits.reduce((sum, hit) => sum + hit, 0) / raysAView)
    for (let ray = 0; ray < hits.length; ray++) {
      if (!hits[ray] || spread(seen++, 0) * stands > 1) continue
      values.push(stands * worthAt(near.pixels[ray]))
      for (let at = 0; at < RAY_STRIDE; at++) rays.push(near.rays[ray * RAY_STRIDE + at])
    }
  }
  return { points, valued: { rays: Float64Array.from(rays), values: Float64Array.from(values) } }
}

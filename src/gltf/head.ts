import { vec3 } from 'gl-matrix'
import type { Shape } from '../geometry/shape.ts'
import type { Part } from './parts.ts'
import type { Pose } from './poses.ts'
import { gridOf, raysNear } from './rays.ts'
import { fullWorth, joinRays, raysPast, raysWhere, type ValuedRays } from './refine.ts'
import { bestOf, capsuleAndBox, refineAll, type SkinSample } from './shapes.ts'
import { areaOfAll, type Facet, type Surface, skinSurface, vertexAt } from './surface.ts'

// A head that is well covered on average may still be poorly covered from one side, most often from straight ahead,
// beside or above. So those sides are checked one by one.

/** The most that may pass, of the rays at a head from any one side. */
const MAX_MISSED = 0.015
const RAYS_A_SIDE = 1500
const MAX_ROUNDS = 8

/**
 * The directions through the faces, edges and corners of a cube, one of each opposite pair. Each is tilted a little,
 * because `gridOf` cannot look straight up or down.
 */
const SIDES = Array.from({ length: 13 }, (_, index): vec3 => {
  const [x, y, z] = [1, 3, 9].map((place) => (Math.floor(index / place) % 3) - 1)
  return vec3.normalize([0, 0, 0], [x + 1e-3, y, z])
})

/** A person's face lies within this share of their height from the head's joint. */
const FACE_REACH = 0.12

/**
 * For each side, the rays that meet a head at rest, each worth 1. Those that meet its face are listed again apart,
 * since under big hair a whole chin is a small share of the head. `height` is the character's, in the pose's units.
 */
export function raysAtHead({ bone, facets }: Part, surfaces: Surface[], rest: Pose, height: number): ValuedRays[] {
  const vertices = surfaces.map((surface) => skinSurface(surface, rest.matrices))
  const { position, rotation } = rest.frames[bone]
  // A head may be tilted at rest, and level in play.
  const tilted = SIDES.map((side) => vec3.transformQuat([0, 0, 0], side, rotation))
  const sides = [...SIDES, ...tilted.filter((one) => SIDES.every((side) => Math.abs(vec3.dot(one, side)) < 0.9999))]
  const reachOf = ({ surface, corners }: Facet): number =>
    Math.max(...corners.map((corner) => vec3.distance(vertexAt(vertices[surface], corner), position)))
  const face = facets.filter((facet) => reachOf(facet) < FACE_REACH * height)
  return [facets, face].flatMap((group) => {
    if (!(areaOfAll(group) > areaOfAll(facets) / 20)) return []
    const ball = { center: position, radius: group.reduce((most, facet) => Math.max(most, reachOf(facet)), 0) }
    const subject = { surfaces, groups: [group], spacing: rest.scale * Math.sqrt(areaOfAll(group) / 4 / RAYS_A_SIDE) }
    return sides.map((side) => {
      const grid = gridOf(subject, rest, side)
      const { pixels, rays } = raysNear(grid, bone, ball)
      return raysWhere({ rays, values: new Float64Array(pixels.length).fill(1) }, (ray) => grid.meets[pixels[ray]] > 0)
    })
  })
}

/** Makes a head's shapes cover it from every side. A head of one shape is tried both as a capsule and as a box. */
export function fitToSides(shapes: Shape[], sample: SkinSample, sides: ValuedRays[]): Shape[] {
  const starts = shapes.length > 1 ? [shapes] : [shapes, ...capsuleAndBox(sample).map((shape) => [shape])]
  const choices = starts.map((start) => coverSides(start, sample.valued, sides))
  const closed = choices.filter((choice) => !sides.some((side) => isOpen(side, choice)))
  return bestOf(closed.length > 0 ? closed : choices, sample.valued)
}

const isOpen = (side: ValuedRays, shapes: Shape[]): boolean =>
  fullWorth(raysPast(side, shapes)) > MAX_MISSED * fullWorth(side)

/** Refines shapes, valuing the rays from a side ever higher until few enough of them pass. */
function coverSides(start: Shape[], valued: ValuedRays, sides: ValuedRays[]): Shape[] {
  const step = fullWorth(valued) / RAYS_A_SIDE / 50
  const weights = sides.map(() => 0)
  let shapes = start
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const open = sides.map((side) => isOpen(side, shapes))
    if (!open.includes(true)) break
    for (const side of sides.keys()) if (open[side]) weights[side] = 2 * weights[side] + step
    const pressed = sides.flatMap(({ rays, values }, side) =>
      weights[side] > 0 ? { rays, values: values.map(() => weights[side]) } : [],
    )
    shapes = refineAll(shapes, joinRays([valued, ...pressed]))
  }
  return shapes
}

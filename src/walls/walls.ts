import * as v from 'valibot'
import { check, fields, flag, name, numberWhere, quaternion, triple } from '../check.ts'
import type { Quat, Vec3, Vec3Like } from '../geometry/vector.ts'
import type { Wall } from '../query/scene.ts'
import { createProbe, createSolids, findCrossings, type Solids, solidOf } from './solids.ts'

/** One box of the level, in world units. */
export interface WallBox {
  center: Readonly<Vec3>
  halfExtents: Readonly<Vec3>
  /** A quaternion that turns it about its centre. Default: none. */
  rotation?: Readonly<Quat>
  /** Looked up in a weapon's `penetration`. Default "wall". */
  material?: string
  /** Whether players see through it, as through glass or a fence. It stops bullets, but makes no fog. Default false. */
  seeThrough?: boolean
}

/** The fixed boxes of a level. Any number of rooms may share them. */
export interface Walls {
  /** A checked copy of the list, with the defaults filled in. */
  readonly boxes: readonly Readonly<Required<WallBox>>[]
  /**
   * The first wall within `range` along the unit vector `direction`: the `occluder` of `createRewind`. Boxes of one
   * material that touch are one wall. A ray that starts in a box meets it at distance 0.
   */
  readonly occluder: (origin: Vec3Like, direction: Vec3Like, range: number) => Wall | undefined
}

/** Past this, the rounding of one box would open seams between the others. */
const MAX_COORDINATE = 1e9

const schema = v.array(
  fields({
    center: triple(numberWhere((value) => Math.abs(value) <= MAX_COORDINATE, 'a number from -1e9 to 1e9')),
    halfExtents: triple(numberWhere((value) => value > 0 && value <= MAX_COORDINATE, 'a number above 0, up to 1e9')),
    rotation: v.optional(quaternion, (): Quat => [0, 0, 0, 1]),
    material: v.optional(name, 'wall'),
    seeThrough: v.optional(flag, false),
  }),
  'a list of boxes, each { center, halfExtents }',
)

/** Checks and indexes the boxes of a level, for bullets and for the fog of war. It works on a client too. */
export function createWalls(boxes: readonly WallBox[]): Walls {
  const checked = check('the boxes of createWalls', schema, boxes)
  const solids = createSolids(checked.map(solidOf))
  const materials = checked.map(({ material }) => material)
  return {
    boxes: checked,
    occluder: (origin, direction, range) => firstWall(solids, materials, origin, direction, range),
  }
}

/** Faces touch if the gap between them is within this share of the coordinates: far more than their rounding. */
const SEAM = 1e-13

const probe = createProbe()
const stretch = { start: NaN, end: NaN }

function firstWall(
  solids: Solids,
  materials: string[],
  origin: Vec3Like,
  direction: Vec3Like,
  range: number,
): Wall | undefined {
  for (let axis = 0; axis < 3; axis++) {
    probe.origin[axis] = origin[axis]
    probe.direction[axis] = direction[axis]
  }
  probe.seam = SEAM * (solids.scale + Math.abs(origin[0]) + Math.abs(origin[1]) + Math.abs(origin[2]))
  probe.from = 0
  probe.to = range
  const first = nextStretch(solids)
  if (first < 0 || stretch.start >= range) return undefined

  const material = materials[first]
  const distance = stretch.start
  let exit = stretch.end
  for (let goesOn = probe.count > 1 || exit >= range; goesOn; ) {
    probe.from = exit
    probe.to = Infinity
    const next = nextStretch(solids)
    goesOn = next >= 0 && stretch.start <= exit + probe.seam && stretch.end > exit && materials[next] === material
    if (goesOn) exit = stretch.end
  }
  return { distance, thickness: Math.max(0, exit - distance), material }
}

/**
 * Finds the probe's first stretch that lies in solids and passes no face, and returns the solid that it belongs to, or
 * −1. Of several, that is the thinnest along the line, so that a plate inside a crate is met, whichever is listed first.
 */
function nextStretch(solids: Solids): number {
  findCrossings(solids, probe, true)
  const { count, entries, exits, seam } = probe
  let start = Infinity
  for (let index = 0; index < count; index++) start = Math.min(start, Math.max(probe.from, entries[index]))
  let owner = -1
  let thinnest = Infinity
  let end = probe.to
  for (let index = 0; index < count; index++) {
    const thickness = exits[index] - entries[index]
    const solid = probe.solids[index]
    if (entries[index] > start + seam) end = Math.min(end, entries[index])
    else if (thickness < thinnest || (thickness === thinnest && solid > owner)) {
      thinnest = thickness
      owner = solid
    }
  }
  stretch.start = start
  stretch.end = end
  return owner
}

// The fog needs one solid to block every line, so a wall or a floor that is built of pieces must become one solid.
import { vec3 } from 'gl-matrix'
import {
  AXES,
  createProbe,
  createSolids,
  cross,
  findCrossings,
  HALF,
  SOLID_STRIDE,
  type Solids,
} from '../walls/solids.ts'

/** Pieces touch if the gap between them is within this share of their coordinates, as after an export in float32. */
const SEAM = 3e-7

/** Stretches each solid through the neighbours that carry it on, and drops those that then repeat another. */
export function fuseSolids(pieces: number[][], up: number): Solids {
  const solids = createSolids(pieces)
  // Along the ground before upwards, and lengthwise first: a face that has grown is harder for a neighbour to cover.
  const steepness = (solid: number[], side: number): number => Math.round(Math.abs(solid[AXES + 3 * side + up]))
  const orders = pieces.map((solid) =>
    [0, 1, 2].sort((a, b) => steepness(solid, a) - steepness(solid, b) || solid[HALF + b] - solid[HALF + a]),
  )
  for (let pass = 0; pass < 3; pass++) {
    for (const [index, solid] of pieces.entries()) {
      for (const way of [-1, 1]) stretch(solids, solid, orders[index][pass], way)
      solids.data.set(solid, index * SOLID_STRIDE)
    }
  }
  const grain = 100 * SEAM * solids.scale
  const nameOf = (solid: number[]): string => {
    const reaches = [0, 1, 2].map((side) =>
      [0, 1, 2].map((axis) => Math.round(Math.abs(solid[AXES + 3 * side + axis] * solid[HALF + side]) / grain)).join(),
    )
    return [...solid.slice(0, 3).map((place) => Math.round(place / grain)), ...reaches.sort()].join()
  }
  return createSolids([...new Map(pieces.map((solid) => [nameOf(solid), solid])).values()])
}

const face = createProbe()
const corner = createProbe()

/** Moves one face outwards for as long as one neighbour or another holds all four of its corners. */
function stretch(solids: Solids, solid: number[], side: number, way: number): void {
  const axisOf = (own: number): number[] => solid.slice(AXES + 3 * (own % 3), AXES + 3 * (own % 3) + 3)
  const seam = SEAM * (vec3.length(solid) + vec3.length(solid.slice(HALF)))
  for (const probe of [face, corner]) {
    vec3.scale(probe.direction, axisOf(side), way)
    Object.assign(probe, { from: 0, to: 0, seam })
  }
  const depthIn = (neighbour: number): number => {
    let depth = Infinity
    for (let index = 0; index < 4; index++) {
      vec3.copy(corner.origin, face.origin)
      for (const next of [1, 2]) {
        const half = solid[HALF + ((side + next) % 3)] - seam
        vec3.scaleAndAdd(corner.origin, corner.origin, axisOf(side + next), index & next ? half : -half)
      }
      corner.count = 0
      if (!cross(solids.data, neighbour, corner)) return 0
      depth = Math.min(depth, corner.exits[0])
    }
    return depth
  }
  for (;;) {
    vec3.scaleAndAdd(face.origin, solid, face.direction, solid[HALF + side])
    findCrossings(solids, face, false)
    const depth = Math.max(0, ...face.solids.slice(0, face.count).map(depthIn))
    if (depth <= seam) return
    vec3.scaleAndAdd(solid, solid, face.direction, depth / 2)
    solid[HALF + side] += depth / 2
  }
}

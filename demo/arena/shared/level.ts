// Builds the level's meshes. The server and the page both run this, so they cannot disagree about a wall.
import { createWalls } from 'bitecs-rewind'
import { Vector3 } from 'three'
import { block, hull, prism, type Solid } from './solid.ts'

/** The floor reaches this far from the middle, along X and Z. */
export const HALF_SIZE = 14

/** The four outer walls. */
export const BOUNDS = [-1, 1].flatMap((side) => [
  block(side * (HALF_SIZE + 0.5), 0, 1, 3.6, 2 * HALF_SIZE),
  block(0, side * (HALF_SIZE + 0.5), 2 * HALF_SIZE + 2, 3.6, 1),
])

/** The two wings of the gate. */
export const GATE = [block(-6.3, -5, 9.4, 5, 0.6), block(6.3, -5, 9.4, 5, 0.6)]

/** The gabled lintel over the door. */
export const GABLE = hull(
  [-5.45, -4.35].flatMap((z) => [[0, 6.6, z], ...[-3.5, 3.5].flatMap((x) => [2.8, 5.2].map((y) => [x, y, z]))]),
)

/** Two screens behind the gate. What is behind them cannot be seen through the door, so the fog withholds it. */
export const SCREENS = [block(-4, -9, 8, 5, 0.6), block(4, -9, 8, 5, 0.6)]

/** The height of the gallery's floor. */
export const GALLERY_HEIGHT = 3.2

/** A ledge along the gate, which only the lift reaches. */
export const GALLERY = hull(
  [-1, 1].flatMap((side) => [
    [6 * side, 2.85, -4.7],
    [6 * side, GALLERY_HEIGHT, -4.7],
    [6 * side, GALLERY_HEIGHT - 0.12, -2.7],
    [6 * side, GALLERY_HEIGHT, -2.7],
  ]),
)

/** A ramp that rises to a terrace in the corner behind the players. */
export const TERRACE = hull(
  [-HALF_SIZE, -11].flatMap((x) => [
    [x, 0, 5],
    [x, 1.6, 10],
    [x, 1.6, HALF_SIZE],
    [x, 0, HALF_SIZE],
  ]),
)

/** Points on an ellipse round `x, z`. */
const ring = (x: number, z: number, width: number, depth: number, count: number, turn = 0): number[][] =>
  Array.from({ length: count }, (_, index) => turn + (2 * Math.PI * index) / count).map((angle) => [
    x + (width / 2) * Math.cos(angle),
    z + (depth / 2) * Math.sin(angle),
  ])

const pillar = (x: number, z: number): Solid => prism(ring(x, z, 1.8, 1, 6), 0, 2.5)

/** Tall enough to hide behind. */
export const PILLARS = [pillar(-4.5, 1.5), pillar(5, 0.5), pillar(-9, -0.5)]

const boulder = (x: number, z: number, size: number): Solid =>
  hull([
    ...ring(x, z, size, 0.8 * size, 7).map(([east, south]) => [east, 0, south]),
    ...ring(x, z, 0.7 * size, 0.5 * size, 5, x).map(([east, south], index) => [east, size / 2 + index / 10, south]),
  ])

/** Too steep to walk up. */
export const BOULDERS = [boulder(11.2, 11.2, 3), boulder(12, -12, 2.6)]

/** Low enough to jump on, from the floor or from each other. */
export const CRATES = [
  block(-8, 6.5, 2.4, 1, 1.2),
  block(8, 6, 1.2, 1, 1.2),
  block(12, 5, 2, 1, 2),
  block(12.4, 2.6, 2.4, 2, 2.4),
  block(-12.4, -12.4, 2, 2, 2),
]

/** All that stands on the floor and never moves. */
export const BUILDINGS = [...BOUNDS, ...GATE, GABLE, ...SCREENS, GALLERY, TERRACE, ...PILLARS, ...BOULDERS, ...CRATES]

/** The same, with the floor. */
export const SOLIDS = [block(0, 0, 2 * HALF_SIZE, 1, 2 * HALF_SIZE, -1), ...BUILDINGS]

/** What stops bullets on both sides, and hides players on the server. */
export const walls = createWalls(SOLIDS.map(({ geometry }) => ({ positions: geometry.attributes.position.array })))

/** Where players start, as `x, z`. There is one for each player that the server lets in. */
export const SPAWNS = [
  [0, 8],
  [-4, 9.5],
  [4, 9.5],
  [0, 12],
  [-7, 11],
  [7, 11],
  [-3.5, 12.8],
  [3.5, 12.8],
]

/** Where the rocket launcher lies. */
export const PICKUP_PLACE = new Vector3(0, GALLERY_HEIGHT, -3.5)

import { createWalls, type Rig } from 'bitecs-rewind'
import { Box3, Vector3 } from 'three'

/** A box that stands at `x, z`, with its underside at `y`. */
const block = (x: number, z: number, width: number, height: number, depth: number, y = 0): Box3 =>
  new Box3(new Vector3(x - width / 2, y, z - depth / 2), new Vector3(x + width / 2, y + height, z + depth / 2))

/** The floor reaches this far from the middle, along X and Z. */
export const HALF_SIZE = 14

/** The four outer walls. */
export const BOUNDS = [-1, 1].flatMap((side) => [
  block(side * (HALF_SIZE + 0.5), 0, 1, 3.6, 2 * HALF_SIZE),
  block(0, side * (HALF_SIZE + 0.5), 2 * HALF_SIZE + 2, 3.6, 1),
])

/** The two wings of the gate, and its lintel. They are wide and tall, to show off the fog of war. */
export const GATE = [block(-6.3, -5, 9.4, 5, 0.6), block(6.3, -5, 9.4, 5, 0.6), block(0, -4.9, 7, 2.2, 1.1, 2.8)]

/** Tall enough to hide behind. */
export const PILLARS = [block(-4.5, 1.5, 1.6, 2.5, 0.8), block(5, 0.5, 1.6, 2.5, 0.8), block(-9, -0.5, 1.6, 2.5, 0.8)]

/** Low enough to jump on, from the floor or from each other. */
export const CRATES = [
  block(-9, 6.5, 2.4, 1, 1.2),
  block(8, 6, 1.2, 1, 1.2),
  block(12, 5, 2, 1, 2),
  block(12.4, 2.6, 2.4, 2, 2.4),
  block(9.5, -10, 2.4, 1, 1.2),
  block(-12.4, -12.4, 2, 2, 2),
]

/** All that never moves. */
export const WALLS = [...BOUNDS, ...GATE, ...PILLARS, ...CRATES]

const FLOOR = block(0, 0, 2 * HALF_SIZE, 1, 2 * HALF_SIZE, -1)

/** What stops bullets on both sides, and hides players on the server. */
export const walls = createWalls(
  [FLOOR, ...WALLS].map((box) => ({
    center: box.getCenter(new Vector3()).toArray(),
    halfExtents: box.getSize(new Vector3()).divideScalar(2).toArray(),
  })),
)

/** Where players start, as `x, z`. */
export const SPAWNS = [
  [0, 8],
  [-4, 9.5],
  [4, 9.5],
  [0, 12],
]

/** The door's width, height and depth. */
export const DOOR_SIZE = [3.3, 2.8, 0.2] as const
const DOOR_PERIOD_MS = 7000

/** The door as the server tracks it: one box on one bone. */
export const DOOR_RIG: Rig = {
  version: 1,
  bones: ['door'],
  hitboxes: [
    {
      bone: 'door',
      zone: 'door',
      shape: 'box',
      center: [0, DOOR_SIZE[1] / 2, 0],
      halfExtents: [DOOR_SIZE[0] / 2, DOOR_SIZE[1] / 2, DOOR_SIZE[2] / 2],
    },
  ],
}

/** The box of a door that stands at `x, z`. */
export const doorBox = (x: number, z: number): Box3 => block(x, z, ...DOOR_SIZE)

/** Where the door stands, as `x, z`. It follows the server's clock alone, so a client can predict bumping into it. */
export const doorAt = (timeMs: number): [number, number] => [
  1.4 * (1 - Math.cos((2 * Math.PI * timeMs) / DOOR_PERIOD_MS)),
  -4.55,
]

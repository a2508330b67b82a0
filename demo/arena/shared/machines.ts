// The two parts of the level that move: a sliding door, and a lift to the gallery.
import type { Rig } from 'bitecs-rewind'
import { MathUtils, Vector3 } from 'three'
import { GALLERY_HEIGHT } from './level.ts'
import { block, type Solid } from './solid.ts'

/** A box that follows the server's clock. */
export interface Machine {
  /** Round its own origin. */
  solid: Solid
  /** The same box, as the library tracks it. */
  rig: Rig
  placeAt: (timeMs: number) => Vector3
}

function createMachine(zone: string, solid: Solid, placeAt: Machine['placeAt']): Machine {
  const center = solid.bounds.getCenter(new Vector3()).toArray()
  const halfExtents = solid.bounds.getSize(new Vector3()).divideScalar(2).toArray()
  const rig: Rig = { version: 1, bones: [zone], hitboxes: [{ bone: zone, zone, shape: 'box', center, halfExtents }] }
  return { solid, rig, placeAt }
}

const DOOR_PERIOD_MS = 7000

/** It slides to and fro across the gateway. */
export const DOOR = createMachine(
  'door',
  block(0, 0, 3.3, 2.8, 0.2),
  (timeMs) => new Vector3(1.4 * (1 - Math.cos((2 * Math.PI * timeMs) / DOOR_PERIOD_MS)), 0, -4.55),
)

const LIFT_WAIT_MS = 2400
const LIFT_TRIP_MS = 2000
/** At the bottom it stands a little proud of the floor, so that it shows. */
const LIFT_LOWEST = 0.04

/** Its origin is the middle of its deck. It is a column that sinks into the floor, so that nobody can get under it. */
export const LIFT = createMachine('lift', block(0, 0, 2, GALLERY_HEIGHT, 2, -GALLERY_HEIGHT), (timeMs) => {
  const fromBottomMs = MathUtils.pingpong(timeMs, LIFT_WAIT_MS + LIFT_TRIP_MS)
  const risen = MathUtils.smoothstep(fromBottomMs, LIFT_WAIT_MS / 2, LIFT_WAIT_MS / 2 + LIFT_TRIP_MS)
  return new Vector3(7.7, MathUtils.lerp(LIFT_LOWEST, GALLERY_HEIGHT, risen), -3.7)
})

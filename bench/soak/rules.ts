// A shooting gallery: players shuffle on a ring, and shoot at the head of one target that runs in the middle.
import { defineProtocol } from 'bitecs-rewind/net'

export const TICK_RATE = 60
export const VIEW_DELAY_MS = 100
export const HEIGHT = 1.8
export const HEAD_Y = 0.93 * HEIGHT

const MAX_ENTITIES = 256

export const protocol = defineProtocol({
  name: 'gallery',
  components: { Position: [{ fields: ['x', 'y', 'z'], blend: 'position', precision: 0.002 }], Target: [] },
  input: { step: { min: -1, max: 1 } },
})

/** The components of one world. */
export interface Components {
  Position: Record<'x' | 'y' | 'z', Float32Array>
  Target: object
}

/** Makes the components of one world. */
export function createComponents(): Components {
  const column = (): Float32Array => new Float32Array(MAX_ENTITIES)
  return { Position: { x: column(), y: column(), z: column() }, Target: {} }
}

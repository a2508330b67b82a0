// The shooter's fields in Colyseus's terms. Whatever has bounds is quantised, as in the library's protocol.
import { type SchemaType, schema, t } from '@colyseus/schema'
import type { State } from '../../../demo/shooter/rules.ts'

/** Yaw and phase are unwrapped, since `Rewind` blends every number along a line. */
export const Player = schema(
  {
    eid: t.uint16(),
    x: t.quantized({ min: -32, max: 32 }),
    y: t.quantized({ min: 0, max: 64 }),
    z: t.quantized({ min: -32, max: 32 }),
    yaw: t.float32(),
    pitch: t.quantized({ min: -1, max: 1 }),
    lean: t.quantized({ min: -1, max: 1 }),
    clip: t.uint8(),
    phase: t.float32(),
    crouch: t.quantized({ min: 0, max: 1, bits: 8 }),
    // Only its owner needs this, but a view for each client would cost more than sending it to all.
    riseSpeed: t.quantized({ min: -10, max: 10 }),
  },
  'Player',
)
export type Player = SchemaType<typeof Player>

export const Ring = schema({ players: t.map(Player) }, 'Ring')
export type Ring = SchemaType<typeof Ring>

export const Input = schema(
  {
    strafe: t.int8(),
    turn: t.quantized({ min: -3, max: 3 }),
    pitch: t.quantized({ min: -1, max: 1 }),
    lean: t.quantized({ min: -1, max: 1, bits: 8 }),
    crouch: t.quantized({ min: 0, max: 1, bits: 8 }),
    jump: t.uint8(),
    gait: t.uint8(),
  },
  'Input',
)
export type Input = SchemaType<typeof Input>

/** The fields of a pose that are blended from one patch to the next. The clip is held. */
export const BLENDED = ['x', 'y', 'z', 'yaw', 'pitch', 'lean', 'phase', 'crouch'] as const

/** The column of each field of a pose. */
export const poseColumns = ({
  Position,
  Look,
  Gait,
}: State): Record<(typeof BLENDED)[number] | 'clip', Float64Array> => ({
  ...Position,
  ...Look,
  ...Gait,
})

/** A shot carries the time that was drawn, which is more exact than the stamp that Colyseus gives an input. */
export type Shot = [id: number, drawnAtMs: number, ...origin: Triple, ...direction: Triple]
export type Verdict = [id: number, eid?: number, zone?: string]
type Triple = [number, number, number]

/** The types of the two messages. */
export const SHOT = 0
export const VERDICT = 1

// The small shooter that the match, the benchmarks and the tests share. Players stand on a ring, strafe along it, and
// shoot at those opposite. This file is what its server and its clients agree on. Lengths are in metres.
import { type ClipControls, poseFromColumns, type Vec3 } from 'bitecs-rewind'
import { defineProtocol, type InputOf } from 'bitecs-rewind/net'
import { aim, CLIP, clips } from '../character/mannequin.ts'
import type { Random } from './random.ts'

export const MAX_PLAYERS = 512
export const HEIGHT = 1.8
/** The middle of a standing `humanoid`'s head. */
export const HEAD_HEIGHT = 0.93 * HEIGHT
/** How leaning is shared along the spine. */
export const LEAN = { spine: 0.5, chest: 0.5 }
/** The mannequin has no clip for it, so it crouches by holding the deepest moment of its landing. */
export const CROUCH = { clip: CLIP.land, phase: 0.25, drop: 0.4 }

const SPEED = 6
const JUMP_SPEED = 5
const GRAVITY = 15
const CYCLE_MS = 700
/** Each player keeps to its own distance from the middle, in this range, so that bodies pass in front of others. */
const RING = [12, 18] as const
/** Steps of this angle fill a ring evenly, however many are taken. */
const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5))
const PLACE = { min: -100, max: 100, precision: 0.01 }

export const protocol = defineProtocol({
  name: 'shooter',
  components: {
    Position: [{ fields: ['x', 'y', 'z'], blend: 'position', precision: 0.001 }],
    Look: [{ fields: ['yaw', 'pitch', 'lean'], blend: 'angle', precision: 0.001 }],
    Gait: [
      { fields: ['clip'], blend: 'step' },
      { fields: ['phase'], blend: 'phase', precision: 0.0005 },
      { fields: ['crouch'], blend: 'linear', precision: 0.002, min: 0, max: 1 },
      { fields: ['riseSpeed'], blend: 'linear', precision: 0.01, to: 'owner' },
    ],
  },
  input: {
    strafe: { min: -1, max: 1 },
    /** From facing the middle of the ring. */
    turn: { min: -3, max: 3, precision: 0.002, rest: 'last' },
    pitch: { min: -1, max: 1, precision: 0.002, rest: 'last' },
    lean: { min: -1, max: 1, precision: 0.01 },
    crouch: { min: 0, max: 1, precision: 0.01, rest: 'last' },
    jump: { min: 0, max: 1 },
    gait: { min: CLIP.idle, max: CLIP.run },
  },
  /** Only `npm run match -- --client` sends it. */
  events: { tracer: { fields: { x: PLACE, y: PLACE, z: PLACE, shot: { min: 0, max: 255 } }, to: 'others' } },
})

/** One tick of a player's controls. */
export type Controls = InputOf<typeof protocol>

type Columns<Field extends string> = Record<Field, Float64Array>

/** The replicated components of one world. */
export type State = {
  Position: Columns<'x' | 'y' | 'z'>
  Look: Columns<'yaw' | 'pitch' | 'lean'>
  Gait: Columns<'clip' | 'phase' | 'crouch' | 'riseSpeed'>
}

/** Makes components with room for entity ids up to `lastEid`. */
export function createState(lastEid = MAX_PLAYERS): State {
  const column = (): Float64Array => new Float64Array(lastEid + 1)
  return {
    Position: { x: column(), y: column(), z: column() },
    Look: { yaw: column(), pitch: column(), lean: column() },
    Gait: { clip: column(), phase: column(), crouch: column(), riseSpeed: column() },
  }
}

/** Every array of a state, always in the same order. */
export const columnsOf = (state: State): Float64Array[] => Object.values(state).flatMap(Object.values)

/** The numbers that pose the mannequin. */
export function controlsOf({ Position, Look, Gait }: State): ClipControls {
  const always = (value: number): Float64Array => new Float64Array(Gait.clip.length).fill(value)
  return {
    root: poseFromColumns(Position),
    yaw: Look.yaw,
    pitch: Look.pitch,
    aim,
    bends: [{ angle: Look.lean, axis: 'z', bones: LEAN }],
    clips,
    layers: [
      { clip: Gait.clip, phase: Gait.phase },
      { clip: always(CROUCH.clip), phase: always(CROUCH.phase), weight: Gait.crouch },
    ],
  }
}

/** Where a player is round the ring, in radians. */
export const bearingOf = ({ Position }: State, eid: number): number => Math.atan2(Position.x[eid], Position.z[eid])

/** Where a player's shots start. */
export const eyeOf = ({ Position, Gait }: State, eid: number): Vec3 => [
  Position.x[eid],
  Position.y[eid] + HEAD_HEIGHT - CROUCH.drop * Gait.crouch[eid],
  Position.z[eid],
]

/** Stands a new player on the ring. */
export function spawn(state: State, eid: number, random: Random): void {
  const bearing = eid * GOLDEN_ANGLE
  const radius = random(...RING)
  for (const column of columnsOf(state)) column[eid] = 0
  state.Position.x[eid] = radius * Math.sin(bearing)
  state.Position.z[eid] = radius * Math.cos(bearing)
}

/** Moves a player along the ring at running speed, and so across the sights of those opposite. */
export function slide(state: State, eid: number, direction: number, tickMs: number): void {
  const { x, z } = state.Position
  const radius = Math.hypot(x[eid], z[eid])
  const bearing = bearingOf(state, eid) + (direction * SPEED * tickMs) / 1000 / radius
  x[eid] = radius * Math.sin(bearing)
  z[eid] = radius * Math.cos(bearing)
}

/** Applies one tick of controls. A new clip starts at once and from its beginning, with no fade. */
export function move(state: State, eid: number, controls: Controls, tickMs: number): void {
  const { Position, Look, Gait } = state
  slide(state, eid, controls.strafe, tickMs)
  if (Position.y[eid] <= 0) Gait.riseSpeed[eid] = controls.jump * JUMP_SPEED
  Position.y[eid] = Math.max(Position.y[eid] + (Gait.riseSpeed[eid] * tickMs) / 1000, 0)
  if (Position.y[eid] > 0) Gait.riseSpeed[eid] -= (GRAVITY * tickMs) / 1000

  Look.yaw[eid] = bearingOf(state, eid) + Math.PI + controls.turn
  Look.pitch[eid] = controls.pitch
  Look.lean[eid] = controls.lean
  Gait.crouch[eid] = controls.crouch
  const clip = Position.y[eid] > 0 ? CLIP.fall : controls.gait
  Gait.phase[eid] = clip === Gait.clip[eid] ? (Gait.phase[eid] + tickMs / CYCLE_MS) % 1 : 0
  Gait.clip[eid] = clip
}

import { animationFields, type DeniedHit } from 'bitecs-rewind'
import type { ShotSummary } from 'bitecs-rewind/debug'
import { defineProtocol, type InputOf, type TimeRule } from 'bitecs-rewind/net'
import { MOST_PITCH } from './aim.ts'
import { moves } from './pose.ts'

/** Ticks a second, on the server and for each client's input. */
export const TICK_RATE = 60
/** The length of one tick. */
export const TICK_MS = 1000 / TICK_RATE
/** Longer names are cut to this many characters. */
export const MAX_NAME_LENGTH = 16
/** Both sides remember this many of a player's latest shots. */
export const KEPT_SHOTS = 100

const place = { min: -100, max: 100, precision: 0.01 }

/** What travels in every packet. */
export const protocol = defineProtocol({
  name: 'arena',
  components: {
    Position: [{ fields: ['x', 'y', 'z'], blend: 'position', precision: 0.001 }],
    // Only its own player's prediction needs it, so nobody else is sent it.
    Motion: [
      { fields: ['x', 'y', 'z'], blend: 'linear', precision: 0.005, to: 'owner' },
      { fields: ['grounded', 'dashWait'], blend: 'step', to: 'owner' },
    ],
    Look: [{ fields: ['yaw', 'pitch'], blend: 'angle', precision: 0.002 }],
    Gait: [{ fields: ['heading', 'twist'], blend: 'angle', precision: 0.002 }],
    Animation: animationFields(moves),
    Fighter: [{ fields: ['health', 'weapon', 'shielded'], blend: 'step' }],
    Bot: [],
    Door: [],
    Lift: [],
    Rocket: [],
    Pickup: [],
  },
  input: {
    forward: { min: -1, max: 1 },
    right: { min: -1, max: 1 },
    walk: { min: 0, max: 1 },
    jump: { min: 0, max: 1 },
    dash: { min: 0, max: 1 },
    yaw: { min: -3.15, max: 3.15, precision: 0.001, rest: 'last' },
    pitch: { min: -MOST_PITCH, max: MOST_PITCH, precision: 0.001, rest: 'last' },
  },
  events: {
    shot: { fields: { weapon: { min: 0, max: 2 } }, to: 'others' },
    // Where one pellet ended.
    tracer: { fields: { x: place, y: place, z: place }, to: 'others' },
    // Tells a rocket's shooter that its blast hurt someone.
    blastHit: { fields: {}, to: 'owner' },
  },
})

/** One tick of a player's, or a bot's, controls. */
export type Input = InputOf<typeof protocol>

/** Hands off the controls. */
export const NO_INPUT: Input = { forward: 0, right: 0, walk: 0, jump: 0, dash: 0, yaw: 0, pitch: 0 }

/** One line of the scoreboard. `entity` is the server's id. */
export interface Score {
  entity: number
  name: string
  kills: number
  deaths: number
}

/** The switches that hold for the whole room. */
export interface RoomRules {
  cover: boolean
  fog: boolean
}

/** How a room starts. */
export const USUAL_RULES: RoomRules = { cover: false, fog: true }

/** What a client may ask for. Messages keep their place among its shots. */
export type ClientMessage =
  | { type: 'spectate'; entity: number | null }
  | { type: 'name'; name: string }
  | { type: 'rule'; rule: TimeRule }
  | { type: 'link'; latencyMs: number; jitterMs: number; loss: number }
  | { type: 'cover' | 'fog' | 'study'; isOn: boolean }

/** What the server tells a client, besides state, events and verdicts. */
export type ServerMessage =
  | { type: 'welcome'; reportsPath: string }
  | { type: 'room'; you: number | undefined; scores: Score[]; rules: RoomRules }
  | { type: 'kill'; killer: string; victim: string; how: 'shot' | 'headshot' | 'rocket' }
  | { type: 'judged'; shot: number; rewindMs: number; wasHit: boolean; denial?: DeniedHit['reason'] }

/** A shot's report, with the rule that judged it and the names that its entities had then. */
export type NamedReport = ShotSummary & { rule: TimeRule; names: Record<number, string | undefined> }

import { animationFields } from 'bitecs-rewind'
import { defineProtocol, type InputOf, type TimeRule } from 'bitecs-rewind/net'
import { moves } from '../../character/mannequin.ts'

/** Ticks a second, on the server and for each client's input. */
export const TICK_RATE = 60
/** The length of one tick. */
export const TICK_MS = 1000 / TICK_RATE
/** How far behind its newest snapshot a client draws the others. */
export const VIEW_DELAY_MS = 100
/** Longer names are cut to this many characters. */
export const MAX_NAME_LENGTH = 16
/** Both sides remember this many of a player's latest shots. */
export const KEPT_SHOTS = 100

/** What travels in every packet. */
export const protocol = defineProtocol({
  name: 'arena',
  components: {
    Position: [{ fields: ['x', 'y', 'z'], blend: 'position', precision: 0.001 }],
    Motion: [
      { fields: ['x', 'y', 'z'], blend: 'linear', precision: 0.005 },
      { fields: ['grounded'], blend: 'step' },
    ],
    Look: [{ fields: ['yaw', 'pitch'], blend: 'angle', precision: 0.002 }],
    Gait: [{ fields: ['heading', 'twist'], blend: 'angle', precision: 0.002 }],
    Animation: animationFields(moves),
    Fighter: [{ fields: ['health', 'weapon', 'shots'], blend: 'step' }],
    Bot: [],
    Door: [],
  },
  input: {
    forward: { min: -1, max: 1 },
    right: { min: -1, max: 1 },
    walk: { min: 0, max: 1 },
    jump: { min: 0, max: 1 },
    weapon: { min: 0, max: 1 },
    yaw: { min: -3.15, max: 3.15, precision: 0.001 },
    pitch: { min: -1.5, max: 1.5, precision: 0.001 },
  },
})

/** One tick of a player's, or a bot's, controls. */
export type Input = InputOf<typeof protocol>

/** Hands off the controls. */
export const NO_INPUT: Input = { forward: 0, right: 0, walk: 0, jump: 0, weapon: 0, yaw: 0, pitch: 0 }

/** One line of the scoreboard. `entity` is the server's id. */
export interface Score {
  entity: number
  name: string
  kills: number
  deaths: number
}

/** What a client may ask for. */
export type ClientMessage =
  { type: 'name'; name: string } | { type: 'rule'; rule: TimeRule } | { type: 'cover'; isOn: boolean }

/** What the server tells a client, besides state and verdicts. */
export type ServerMessage =
  | { type: 'welcome'; reportsPath: string }
  | { type: 'room'; you: number | undefined; scores: Score[]; isCoverProtected: boolean }
  | { type: 'kill'; killer: string; victim: string; isHeadshot: boolean }
  | { type: 'judged'; shot: number; rewindMs: number; isDenied: boolean }

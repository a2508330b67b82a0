// The game's components, and what travels over the network. The server and each page hold a copy of their own.
import { animationFields, createAnimation } from 'bitecs-rewind'
import { defineProtocol, type InputOf } from 'bitecs-rewind/net'
import { CLIPS } from './settings.ts'

const MAX_ENTITIES = 1024
const column = (): Float64Array => new Float64Array(MAX_ENTITIES)
const clips = [...new Set(Object.values(CLIPS))]

/** The place of a player's feet. */
export const Position = { x: column(), y: column(), z: column() }
/** In radians, as for a three.js camera: a yaw of 0 faces -z, and a pitch above 0 looks up. */
export const Look = { yaw: column(), pitch: column() }
export const Motion = { upwardSpeed: column(), isOnGround: column() }
export const Player = { health: column(), kills: column(), deaths: column() }
export const Animation = createAnimation({ clips }, MAX_ENTITIES)

export const components = { Position, Look, Motion, Player, Animation }

const coordinate = { min: -10_000, max: 10_000, precision: 0.01 }

export const protocol = defineProtocol({
  name: 'my-game',
  // The server sends these fields, and each page blends them from one snapshot to the next.
  components: {
    Position: [{ fields: ['x', 'y', 'z'], blend: 'position', precision: 0.001 }],
    Look: [{ fields: ['yaw', 'pitch'], blend: 'angle', precision: 0.001 }],
    Motion: [{ fields: ['upwardSpeed', 'isOnGround'], blend: 'step', precision: 0.001, to: 'owner' }],
    Player: [{ fields: ['health', 'kills', 'deaths'], blend: 'step' }],
    Animation: animationFields({ clips }),
  },
  // A page sends one of these for each tick.
  input: {
    forward: { min: -1, max: 1 },
    right: { min: -1, max: 1 },
    jump: { min: 0, max: 1 },
    yaw: { min: -Math.PI, max: Math.PI, precision: 0.001, rest: 'last' },
    pitch: { min: -Math.PI / 2, max: Math.PI / 2, precision: 0.001, rest: 'last' },
  },
  // The server says where each shot ended, so that the other players can draw it.
  events: {
    shot: { fields: { x: coordinate, y: coordinate, z: coordinate }, to: 'others' },
  },
})

export type Input = InputOf<typeof protocol>

export const isAlive = (eid: number): boolean => Player.health[eid] > 0

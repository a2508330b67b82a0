import type { World } from 'bitecs'
import type { Rewind } from 'bitecs-rewind'
import type { Connection, NetServer } from 'bitecs-rewind/net'
import type { Components } from '../shared/components.ts'
import type { Input, protocol, RoomRules, Score } from '../shared/protocol.ts'

/** One player's link. */
export type Player = Connection<keyof Input>

/** What only the server knows of a player or a bot. */
export interface Profile {
  score: Score
  /** Where it may start a life, as `x, z`. */
  spawns: number[][]
  diedAt: number
  firedAt: number
  hurtAt: number
  /** Who killed it, until it respawns. */
  killer?: number
  /** Whether it is looking at a frozen shot. */
  isStudying: boolean
  /** Whom it has asked to watch. */
  spectated?: number
}

/** All that the server's systems work on. */
export interface Arena {
  world: World
  components: Components
  rewind: Rewind
  net: NetServer<keyof Input, typeof protocol.events>
  /** The id of the mannequin's rig. */
  mannequin: number
  door: number
  lift: number
  /** By entity. */
  profiles: Map<number, Profile>
  rules: RoomRules
  /** Who changed each rule last. It goes back to the usual when that player leaves. */
  ruleSetters: Partial<Record<keyof RoomRules, Player>>
  /** When this tick began. */
  timeMs: number
}

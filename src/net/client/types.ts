import type { Rejection } from '../../api/driver.ts'
import type { Vec3 } from '../../geometry/vector.ts'
import type { Input } from '../protocol.ts'
import type { ClientTransport } from '../transport.ts'
import type { Drops } from '../wire/drops.ts'

/** What the server made of a shot. A hit on an entity that this client was not sent reads exactly as a miss. */
export interface Verdict {
  /** The number that `fire` returned. */
  shot: number
  status: 'hit' | 'miss' | 'rejected'
  /** Why it was rejected: the same reason as in the server's result. */
  reason?: Rejection
  /**
   * One entry for each entity and zone, with the pellets' damage summed, and only for entities that this client was
   * sent. `entity` is the client's id, undefined if the entity has since gone. With a `replica` it is the server's.
   * `bone` and `point` are the first pellet's; the point is in the world, on the hitbox as the shooter drew it.
   */
  hits: { entity: number | undefined; zone: string; damage: number; bone: string; point: [number, number, number] }[]
  /** For a shot of `createShooter`: whether `hits` differ from those that it predicted. */
  isMispredicted?: boolean
}

/** Whom a client is watching, under the server's `connection.watch`. */
export interface Watched {
  /** The watched player's entity in the client's world: put the camera here. Undefined while that player has none. */
  entity: number | undefined
  /** How far behind the live game the picture is. */
  agoMs: number
  /** The moment at which everything but `entity` is drawn, in ms on the server's `rewind.time`. */
  time: number
}

/** A shot of the watched player. */
export interface WatchedShot {
  /** Which of that player's weapons fired it, from 0. */
  weapon: number
  origin: Vec3
  /** Each pellet's, for up to 32 of them. */
  directions: readonly Vec3[]
  hits: Verdict['hits']
}

/** A projectile of the player's own, which the server has launched. */
export interface Launch {
  /** The number that `fire` returned, and which of the shot's pellets it is. */
  shot: number
  pellet: number
  /** The replicated entity that takes over. Undefined if it has gone already. */
  entity: number | undefined
}

/** The end of a projectile's flight, as a client shows it. An entity is undefined if this client does not have it. */
export interface DrawnImpact {
  /** The projectile, which is about to be removed. */
  entity: number | undefined
  shooter: number | undefined
  /** The entity that it struck, if it struck one. */
  target: number | undefined
  point: [number, number, number]
  /** Whether it met nothing before the end of its range. */
  isSpent: boolean
  /** True for the player's own, before the server has had its say. If it ends elsewhere there, another impact follows. */
  isPredicted: boolean
}

/** Why a client that had joined is no longer connected. `'left'` follows its own `close`. */
export type CloseReason = 'left' | 'lost' | 'timeout' | 'flood' | 'backlog' | 'kicked' | 'shutdown'

/** The client's half of a game's own `Replicator`. */
export interface Replica {
  /** Takes a snapshot as it arrives, once, perhaps out of order. Returns false to leave it unacknowledged. */
  read(bytes: Uint8Array, snapshot: number, time: number): boolean
  /** Shows the world as of `time`, on the same timeline. Called by `update`. */
  draw(time: number): void
}

/** The client's side of the net driver. It joins once: to join again after that, make another. */
export interface NetClient<Inputs extends string = string> {
  readonly state: 'idle' | 'connecting' | 'connected' | 'closed'
  /** What carries the connection now: `'webrtc'`, `'websocket'`, or the name that a game's own channel gives. */
  readonly transport: string | undefined
  /** Under the server's `resumeMs`, whether the client is cut off and trying to get back. It stays `'connected'`. */
  readonly isAway: boolean
  /** The server's tick rate, which is how often to call `input`. 0 until connected. */
  readonly tickRate: number
  /**
   * The player's own entity in the client's world. If the protocol has input, each `update` sets it to the server's
   * newest state, with no view delay: apply `pendingInputs` to it, and that is the prediction.
   */
  readonly entity: number | undefined
  /** Whom the last `update` was watching, or undefined in the live game. A watcher has no `entity`, and sends no input. */
  readonly watching: Watched | undefined
  /** The number of the last input in that state. Inputs are numbered from 1. */
  readonly appliedInput: number
  /** The inputs after `appliedInput`, oldest first. */
  readonly pendingInputs: readonly Input<Inputs>[]
  /** The moment that the last `update` drew, in ms on the server's `rewind.time`. It never decreases, so a watcher's stays live. */
  readonly viewTime: number
  /**
   * `rttMs` is the server's measure, `loss` the recent share of snapshots that never came, and `backlogBytes` the
   * messages that the server has yet to acknowledge.
   */
  readonly stats: {
    rttMs: number
    viewDelayMs: number
    loss: number
    bytesSent: number
    bytesReceived: number
    backlogBytes: number
    /** Whether the page draws so few frames a second that its hits may not count. */
    isTooSlow: boolean
    drops: Drops
  }
  /** Joins a server, or rejects with a `ConnectError`. Until it has joined, it may be called again after a failure or a `close`. */
  connect(transport: ClientTransport): Promise<void>
  /** Call it once a frame: writes the blended state into the world and runs the callbacks. */
  update(): void
  /** Sends one tick of input. Returns it as the server will see it; predict with that. */
  input(values: Input<Inputs>): Input<Inputs>
  /** Sets a field of the next input, whatever the controls say by then. Call it on a key's press, so that no tap is lost. */
  press(name: Inputs, value?: number): void
  /** Call it in `predict.move` when the step is a teleport, which is then drawn as a cut and not as a slide. */
  teleport(): void
  /** Shoots at what the last `update` drew, from where the last `input` led. Returns the shot's number at once. */
  fire(shot: { origin: ArrayLike<number>; direction: ArrayLike<number> }): number
  /** Sends any JSON value, reliably and in order. */
  send(message: unknown): void
  /** The client's id for a server entity, while it is drawn. */
  toClient(serverEid: number): number | undefined
  /** The server's id for a client entity, while it is drawn. */
  toServer(eid: number): number | undefined
  /** Leaves, after the messages sent so far, and removes the replicated entities from the world. */
  close(): void
}

import type { World } from 'bitecs'
import type { ShotResult, Sight, TimeRule, View } from '../../api/driver.ts'
import type { Vec3Like } from '../../geometry/vector.ts'
import type { Events, EventValues } from '../events/declaration.ts'
import type { Input } from '../protocol.ts'
import type { ReplicateOptions } from '../replication/entities.ts'
import type { ServerTransport } from '../transport.ts'
import type { Drops } from '../wire/drops.ts'

export type { TimeRule }

/** Why a player left: it hung up, fell silent, sent too much, read too little, or the server closed it. */
export type LeaveReason = 'left' | 'timeout' | 'flood' | 'backlog' | 'kicked' | 'shutdown'

/** What the server has measured of one link. */
export interface ConnectionStats {
  rttMs: number
  jitterMs: number
  /** How far from the ping rule's time this player's recent hits were judged, on average. */
  latenessMs: number
  /** How far the next shot's echo may be from the expected time. */
  allowanceMs: number
  /** How far behind its newest snapshot the client is told to draw. */
  viewDelayMs: number
  /** The recent share of packets lost on the way to the client, from 0 to 1. */
  lossDown: number
  /** The recent share of packets lost on the way to the server, from 0 to 1. */
  lossUp: number
  bytesSent: number
  bytesReceived: number
  /** Snapshots a second, after any back-off. */
  sendRate: number
  /** The byte budget, after any back-off. */
  bytesPerSecond: number
  /** The messages to this client that it has yet to acknowledge. At 1 MB it is removed. */
  backlogBytes: number
  /** What was dropped of this client's traffic, by reason. */
  drops: Drops
}

/** One player's link, from `onJoin` to `onLeave`. */
export interface Connection<Inputs extends string = string> {
  /** Never reused by this server. */
  readonly id: number
  /** What the transport's authorisation step learnt about the player. */
  readonly identity: unknown
  /** What carries this player now: `'webrtc'`, `'websocket'`, or the name that a game's own channel gives. */
  readonly transport: string | undefined
  /** Under `resumeMs`, whether the player is cut off and its place is being held. */
  readonly isAway: boolean
  /** The bound entity. Undefined before `bind`, and once that entity is removed. */
  readonly entity: number | undefined
  /** The inputs to apply on this tick, oldest first: mostly one, none after a loss, and several after that. */
  readonly inputs: readonly Input<Inputs>[]
  /** A fresh reading of the link. */
  readonly stats: ConnectionStats
  /** Applies from the next shot on. Default `'echo'`. */
  rule: TimeRule
  /** Where a spectator looks from, in place of its entity's position. Set it again as the camera moves. */
  viewpoint: Vec3Like | undefined
  /**
   * Makes `eid` this player's entity: it is replicated, fires the player's shots and gets its `PingStat`. A connection
   * that had it, such as the same player's old one, is left with none.
   */
  bind(eid: number): void
  /** Sends any JSON value, reliably and in order. */
  send(message: unknown): void
  /**
   * The world as this player saw it when it made `input`, one of this tick's `inputs`, as exactly as a shot is judged.
   * With no input, as of its latest packet. Every rewind query takes a view as its time.
   */
  view(input?: Input<Inputs>): View
  /**
   * Shows this player what the player or bot with the entity `eid` saw `agoMs` ago, from then on, until it watches `null`.
   * Meanwhile its own inputs rest and its shots are rejected. Returns false, and changes nothing, if there is no such entity.
   */
  watch(eid: number | null, options?: { agoMs?: number }): boolean
  /** Removes the player, after the messages sent so far. The client's `onClose` gets `detail`. */
  close(detail?: string): void
}

/** Stands in for the bundled replication. Snapshots are numbered from 1 for each connection. */
export interface Replicator {
  /** Called once a tick, before any `write`, with the time that this tick's snapshots carry. */
  capture?(time: number): void
  /** Fills the start of `out`, whose length is the budget, and returns the number of bytes used. */
  write(connection: Connection, snapshot: number, out: Uint8Array): number
  /** Called at most once for each snapshot that the client has read, not always in order. */
  acknowledge?(connection: Connection, snapshot: number): void
  /** How far from the truth a client drew each entity, given the snapshots that it had. */
  drawn?(connection: Connection, had: (snapshot: number) => boolean): Pick<Sight, 'shift' | 'maxShift'>
  /** Called when a connection has left. */
  forget?(connection: Connection): void
}

/** The server's side of the net driver. */
export interface NetServer<Inputs extends string = string, Declared extends Events = Events> {
  /** `TickDispatch` goes first in a tick, and `PostTickDispatch` last. */
  readonly systems: Record<'TickDispatch' | 'PostTickDispatch', <Game extends World>(world: Game) => Game>
  /** The players, in the order they joined. */
  readonly connections: readonly Connection<Inputs>[]
  /** Totals since the server was made. */
  readonly counters: {
    readonly drops: Drops
    readonly leaves: Record<LeaveReason, number>
    readonly hitches: number
    /** Replicated values that were outside their range, or not numbers. */
    readonly outOfRange: number
  }
  /** Starts to accept players. If it rejects, nothing is left open, and it may be called again. */
  listen(transport: ServerTransport): Promise<void>
  /** Sends an entity's protocol components to the clients, until `removeEntity` or `unreplicate`. Call it again to change its options. */
  replicate(eid: number, options?: ReplicateOptions): void
  /** Removes an entity from the clients and leaves it on the server. */
  unreplicate(eid: number): void
  /**
   * Says that `eid` rides on another replicated entity, until it is attached to `null` or either is removed. The game
   * goes on moving both, and clients draw the rider in its place on the carrier.
   */
  attach(eid: number, carrier: number | null): void
  /** Sends one of the protocol's events to the clients that may know of `eid`; with no entity, to all; for −1, to none. */
  emit<Name extends keyof Declared & string>(name: Name, eid?: number, values?: EventValues<Declared[Name]>): void
  /**
   * Replicates `eid` as a shot's projectile. Its shooter is told which it is, and others see it leave the muzzle. If its
   * weapon has `untilImpact`, the server also moves the entity, and removes it after the impact.
   */
  launch(eid: number, result: ShotResult, pellet?: number): void
  /** Sends any JSON value to every player, reliably and in order. */
  broadcast(message: unknown): void
  /** Removes every player and closes the transport. */
  close(): Promise<void>
}

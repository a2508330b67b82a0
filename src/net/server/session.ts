// What the server keeps for each connection.
import { createPlayer, createTransportBound, type Player, type TransportBound, type View } from '../../api/driver.ts'
import type { Vec3 } from '../../geometry/vector.ts'
import type { Input } from '../protocol.ts'
import type { Channel } from '../transport.ts'
import { createDrops, type Drops } from '../wire/drops.ts'
import { SNAPSHOT_WINDOW } from '../wire/record.ts'
import { type Arrivals, createArrivals, type Receipts } from '../wire/serial.ts'
import { createInflow, createOutflow, type Inflow, MAX_CLIENT_MESSAGE, type Outflow } from '../wire/stream.ts'
import type { Driver } from './driver.ts'
import { createInputQueue, type InputQueue, NO_INPUTS } from './inputs.ts'
import { createPacer, type Pacer } from './pacer.ts'
import type { Connection, LeaveReason, TimeRule } from './types.ts'
import { type AdaptiveDelay, createAdaptiveDelay } from './view-delay.ts'

// A row of `Session.sent`.
/** The time of the snapshot's frame. */
export const SENT_TIME = 0
/** The length of its packet. */
export const SENT_BYTES = 1
/** The count of packets that had arrived when it was acknowledged; Infinity until then. */
export const ACKED_BY = 2
/** The life that it showed its player. */
export const SENT_LIFE = 3
const SENT_SIZE = 4

/** A shot that has arrived and waits for its input to be applied. */
export interface WaitingShot {
  number: number
  input: number
  life: number
  origin: Vec3
  direction: Vec3
  view: View
}

/** All that the server keeps for one connection. */
export interface Session {
  readonly id: number
  readonly connection: Connection
  /** Replaced when the player comes back, for which `token` is its secret. */
  channel: Channel
  readonly token: string
  /** Whether the channel has closed, and the player's place is being held. */
  isCutOff: boolean
  entity: number | undefined
  /** The number of its life in the newest record. */
  life: number
  rule: TimeRule
  /** Set when the session is to end, which it does at the next `TickDispatch`. */
  ending: { reason: LeaveReason; detail: string } | undefined
  /** Set by a client's bye: how many chunks it sent first, which the bye may have overtaken. */
  lastChunk: number | undefined
  hasLeft: boolean
  readonly drops: Drops

  readonly arrivals: Arrivals
  packets: number
  bytesReceived: number
  /** Spent by each packet and shot, and refilled with time. */
  floodCredit: number
  refilledAt: number
  /** When a snapshot was last acknowledged, which takes a link that works both ways. */
  heardAt: number

  /** Its row of `PingStat`, which moves with it from one entity to the next. */
  readonly pingRow: Player
  /** The least round trip that was measured since the last tick. */
  leastRttMs: number
  rttBound: TransportBound
  /** Undefined unless the server adapts view delays. */
  readonly adaptiveDelay: AdaptiveDelay | undefined
  readonly inputQueue: InputQueue
  inputs: readonly Input[]
  shotsReceived: number
  readonly shots: WaitingShot[]
  readonly inflow: Inflow
  /** How much of its messages the game was handed on this tick, and when what they made others wait for is paid. */
  deliveredLength: number
  relayPaidAt: number

  /** A row for each of the latest snapshots, as a ring. */
  readonly sent: Float64Array
  snapshot: number
  newestAcked: number
  /** What the last packet to arrive acknowledged. */
  readonly lastAcks: Receipts
  lossDown: number
  /** The last snapshot whose fate is in `lossDown`. */
  lossCounted: number
  bytesSent: number
  pacer: Pacer
  bytesPerSecond: number
  /** The recent share of its turns on which a snapshot was sent. */
  sentShare: number
  /** Ticks until the next snapshot, and what earlier ones spent beyond their budget. */
  ticksToWait: number
  owedBytes: number
  readonly verdicts: Outflow
  hasNewVerdicts: boolean
  readonly messages: Outflow
}

/** A session on a channel whose handshake has just ended. */
export function createSession(
  driver: Driver,
  channel: Channel,
  token: string,
  connect: (session: Session) => Connection,
): Session {
  const now = driver.tickAt
  const session: Omit<Session, 'connection'> & { connection: Connection | undefined } = {
    id: ++driver.joins,
    connection: undefined,
    channel,
    token,
    isCutOff: false,
    entity: undefined,
    life: 0,
    rule: 'echo',
    ending: undefined,
    lastChunk: undefined,
    hasLeft: false,
    drops: createDrops(),
    arrivals: createArrivals(),
    packets: 0,
    bytesReceived: 0,
    floodCredit: Infinity,
    refilledAt: now,
    heardAt: now,
    pingRow: createPlayer(),
    leastRttMs: Infinity,
    rttBound: createTransportBound(),
    adaptiveDelay: driver.settings.adaptViewDelay ? createAdaptiveDelay(driver) : undefined,
    inputQueue: createInputQueue(driver.inputLayout, driver.tickMs),
    inputs: NO_INPUTS,
    shotsReceived: 0,
    shots: [],
    inflow: createInflow(MAX_CLIENT_MESSAGE),
    deliveredLength: 0,
    relayPaidAt: now,
    sent: new Float64Array(SNAPSHOT_WINDOW * SENT_SIZE),
    snapshot: 0,
    newestAcked: 0,
    lastAcks: { newest: 0, mask: -1 },
    lossDown: 0,
    lossCounted: 0,
    bytesSent: 0,
    pacer: createPacer(driver.mostBytesPerSecond),
    bytesPerSecond: driver.mostBytesPerSecond,
    sentShare: 1,
    ticksToWait: 0,
    owedBytes: 0,
    verdicts: createOutflow(),
    hasNewVerdicts: false,
    messages: createOutflow(),
  }
  session.connection = connect(session as Session)
  return session as Session
}

/** The offset in `sent` of a snapshot's row; -1 unless it was sent and is within the window. */
export const sentRowOf = (session: Session, snapshot: number): number =>
  snapshot > 0 && snapshot <= session.snapshot && snapshot > session.snapshot - SNAPSHOT_WINDOW
    ? (snapshot % SNAPSHOT_WINDOW) * SENT_SIZE
    : -1

/** Marks a session to end. The first reason stands. */
export function endSession(session: Session, reason: LeaveReason, detail = ''): void {
  session.ending ??= { reason, detail }
}

/** Whether a player's place is being held. The server thinks so before the client does, so that it is let back in. */
export const isAway = ({ settings, tickAt, greeting }: Driver, session: Session): boolean =>
  settings.resumeMs > 0 && (session.isCutOff || tickAt - session.heardAt > greeting.silenceMs / 2)

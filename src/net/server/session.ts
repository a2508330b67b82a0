import { createPingRow, type PingRow } from '../../components/PingStat.ts'
import type { Sight } from '../../query/sight.ts'
import type { Input } from '../protocol.ts'
import type { Channel } from '../transport.ts'
import type { WireShot } from '../wire/client-packet.ts'
import { createDrops, type Drops } from '../wire/drops.ts'
import { SNAPSHOT_WINDOW } from '../wire/record.ts'
import { type Arrivals, createArrivals, type Receipts } from '../wire/serial.ts'
import { createInflow, createOutflow, type Inflow, type Outflow } from '../wire/stream.ts'
import type { Driver } from './driver.ts'
import { createInputQueue, type InputQueue } from './inputs.ts'
import { createPacer, type Pacer } from './pacer.ts'
import { createTransportBound, type TransportBound } from './round-trip.ts'
import type { Connection, LeaveReason, TimeRule } from './types.ts'

/** A snapshot that was sent. */
export interface Sent {
  snapshot: number
  time: number
  bytes: number
  /** The count of packets that had arrived when it was acknowledged. */
  ackedBy: number
}

/** A shot that has arrived and waits for its input to be applied. */
export interface WaitingShot extends Pick<WireShot, 'origin' | 'direction'> {
  number: number
  input: number
  shooter: number | undefined
  sight: Required<Pick<Sight, 'arrival' | 'echo' | 'floor'>>
  had: Receipts
  /** The count of packets that had arrived before its own. */
  packetsBefore: number
}

/** All that the server keeps for one connection. */
export interface Session {
  readonly id: number
  readonly channel: Channel
  readonly connection: Connection
  entity: number | undefined
  rule: TimeRule
  /** Set when the session is to end, which it does at the next `TickDispatch`. */
  ending: { reason: LeaveReason; detail: string } | undefined
  hasLeft: boolean
  readonly drops: Drops

  readonly arrivals: Arrivals
  packets: number
  bytesReceived: number
  /** Spent by each packet, shot and message, and refilled with time. */
  tokens: number
  refilledAt: number
  /** When a snapshot was last acknowledged, which takes a link that works both ways. */
  heardAt: number

  /** Its row of `PingStat`, which moves with it from one entity to the next. */
  readonly pingRow: PingRow
  /** The least round trip that was measured since the last tick. */
  leastRttMs: number
  readonly bound: TransportBound
  readonly inputQueue: InputQueue
  inputs: Input[]
  shotsReceived: number
  readonly shots: WaitingShot[]
  readonly inflow: Inflow

  /** By snapshot number, modulo the window. */
  readonly sent: Sent[]
  snapshot: number
  newestAcked: number
  /** What the last packet to arrive acknowledged. */
  lastAcks: Receipts
  lossDown: number
  /** The last snapshot whose fate is in `lossDown`. */
  lossCounted: number
  bytesSent: number
  readonly pacer: Pacer
  bytesPerSecond: number
  /** The recent share of its turns on which a snapshot was sent. */
  sentShare: number
  /** Ticks until the next snapshot, and what earlier ones spent beyond their budget. */
  ticksToWait: number
  owedBytes: number
  readonly verdicts: Outflow
  readonly messages: Outflow
}

/** A session on a channel whose handshake has just ended. */
export function createSession(
  driver: Driver,
  id: number,
  channel: Channel,
  connect: (session: Session) => Connection,
): Session {
  const now = driver.tickAt
  const state: Omit<Session, 'connection'> = {
    id,
    channel,
    entity: undefined,
    rule: 'echo',
    ending: undefined,
    hasLeft: false,
    drops: createDrops(),
    arrivals: createArrivals(),
    packets: 0,
    bytesReceived: 0,
    tokens: Infinity,
    refilledAt: now,
    heardAt: now,
    pingRow: createPingRow(),
    leastRttMs: Infinity,
    bound: createTransportBound(),
    inputQueue: createInputQueue(driver.tickMs),
    inputs: [],
    shotsReceived: 0,
    shots: [],
    inflow: createInflow(),
    sent: Array.from({ length: SNAPSHOT_WINDOW }, () => ({ snapshot: -1, time: 0, bytes: 0, ackedBy: Infinity })),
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
    messages: createOutflow(),
  }
  return Object.assign(state, { connection: connect(state as Session) })
}

/** The record of a snapshot, while it is within the window. */
export function sentOf({ sent }: Session, snapshot: number): Sent | undefined {
  const record = snapshot > 0 ? sent[snapshot % SNAPSHOT_WINDOW] : undefined
  return record?.snapshot === snapshot ? record : undefined
}

/** The latest echo so far. Nothing that arrives from now on is judged before it. */
export const floorOf = ({ pingRow: { ping, index } }: Session): number =>
  ping.echoes[index] > 0 ? ping.floor[index] : -Infinity

/** Marks a session to end. The first reason stands. */
export function endSession(session: Session, reason: LeaveReason, detail = ''): void {
  session.ending ??= { reason, detail }
}

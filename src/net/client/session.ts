// A client's side of a connection that has been greeted: what it has heard, and what it has yet to get across.
import type { Input } from '../protocol.ts'
import { catchUpTicks } from '../state/input.ts'
import { type Channel, MAX_PACKET_BYTES } from '../transport.ts'
import { type ClientPacket, MAX_INPUTS, MAX_SHOTS, type WireShot, writeClientPacket } from '../wire/client-packet.ts'
import type { Greeting } from '../wire/control.ts'
import type { DropReason } from '../wire/drops.ts'
import {
  type Arrivals,
  createArrivals,
  isFresh,
  packTime,
  type Receipts,
  recordArrival,
  restoreSerial,
  restoreTime,
} from '../wire/serial.ts'
import { readServerPacket } from '../wire/server-packet.ts'
import {
  acknowledgeChunks,
  createInflow,
  createOutflow,
  type Inflow,
  MAX_CHUNK_BYTES,
  markOf,
  type Outflow,
  queueLine,
  receiveChunks,
  takeDueChunks,
} from '../wire/stream.ts'
import { createViewClock, noteSnapshot, type ViewClock } from './view-clock.ts'

/** The state of one connection. */
export interface ClientSession {
  readonly channel: Channel
  readonly tickRate: number
  readonly clock: ViewClock
  readonly arrivals: Arrivals
  /** When the newest snapshot arrived, and its time. */
  newestAt: number
  serverTime: number
  /** What the newest snapshot said. */
  rttMs: number
  entity: number | undefined
  appliedInput: number
  /** The snapshots that the last picture was drawn from; undefined before the first. */
  drawnFrom: Receipts | undefined
  packets: number
  sentAt: number
  /** The inputs that the server has not applied, which end with number `lastInput`. */
  readonly inputs: { steps: number[]; input: Input; isPredicted: boolean }[]
  lastInput: number
  /** When the inputs that were predicted will have been paid for, at one a tick. */
  paidAt: number
  /** The shots that the server has not received, which follow number `shotsReceived`. */
  readonly shots: WireShot[]
  shotsReceived: number
  /** How many shots came before the last message. */
  shotsMarked: number
  readonly outflow: Outflow
  readonly verdicts: Inflow
  readonly messages: Inflow
}

/** Reads a snapshot's state, or says why it could not. */
export type ReadState = (bytes: Uint8Array, snapshot: number, time: number) => DropReason | undefined

/** An input rides in every packet for this long, unless it is applied sooner. */
const REPEAT_INPUT_MS = 200
const MESSAGE_ROOM = 6 * MAX_CHUNK_BYTES

/** A session on which nothing has been heard but the greeting. */
export const createClientSession = (channel: Channel, { tickRate, viewDelayMs, time }: Greeting): ClientSession => ({
  channel,
  tickRate,
  clock: createViewClock(viewDelayMs),
  arrivals: createArrivals(),
  newestAt: 0,
  serverTime: time,
  rttMs: 0,
  entity: undefined,
  appliedInput: 0,
  drawnFrom: undefined,
  packets: 0,
  sentAt: -Infinity,
  inputs: [],
  lastInput: 0,
  paidAt: -Infinity,
  shots: [],
  shotsReceived: 0,
  shotsMarked: 0,
  outflow: createOutflow(),
  verdicts: createInflow(),
  messages: createInflow(),
})

/** Takes in a server's packet, or says why it was dropped. */
export function receivePacket(
  session: ClientSession,
  bytes: Uint8Array,
  now: number,
  readState: ReadState,
): DropReason | undefined {
  const packet = readServerPacket(bytes)
  if (!packet) return 'malformed'
  const snapshot = restoreSerial(packet.snapshot, session.arrivals.newest)
  if (!isFresh(session.arrivals, snapshot)) return 'duplicate'
  const time = restoreTime(packet.time, session.serverTime)
  const appliedInput = restoreSerial(packet.appliedInput, session.appliedInput)
  const newShots = restoreSerial(packet.shotsReceived, session.shotsReceived) - session.shotsReceived
  if (appliedInput > session.lastInput || newShots > session.shots.length) return 'forged'
  const refusal = readState(packet.state, snapshot, time)
  if (refusal) return refusal

  recordArrival(session.arrivals, snapshot)
  acknowledgeChunks(session.outflow, packet.chunksReceived)
  receiveChunks(session.verdicts, packet.verdicts)
  receiveChunks(session.messages, packet.messages)
  if (snapshot < session.arrivals.newest) return undefined
  noteSnapshot(session.clock, time, now)
  session.newestAt = now
  session.serverTime = time
  session.rttMs = packet.rttMs
  session.entity = packet.entity
  session.appliedInput = Math.max(session.appliedInput, appliedInput)
  while (session.inputs.length > session.lastInput - session.appliedInput) session.inputs.shift()
  if (newShots > 0) session.shotsReceived += session.shots.splice(0, newShots).length
  return undefined
}

/** Whether the server will have time for one more input. After a hitch it has not, and the rest must not be predicted. */
export function spendInputCredit(session: ClientSession, now: number): boolean {
  const tickMs = 1000 / session.tickRate
  const paidAt = Math.max(session.paidAt, now) + tickMs
  if (paidAt > now + (catchUpTicks(tickMs) + 0.5) * tickMs) return false
  session.paidAt = paidAt
  return true
}

/** Queues a message behind the shots so far. Returns false if the server is too far behind. */
export function queueMessage(session: ClientSession, line: string): boolean {
  const shots = session.shotsReceived + session.shots.length
  const marked = shots > session.shotsMarked ? `${markOf(shots)}\n${line}` : line
  session.shotsMarked = shots
  return queueLine(session.outflow, marked)
}

/** Sends a packet with all that is unacknowledged and fits. Returns its length. */
export function sendPacket(session: ClientSession, now: number, isDrawing: boolean): number {
  const { tickRate, shots } = session
  const inputCount = Math.min(Math.ceil((REPEAT_INPUT_MS * tickRate) / 1000), MAX_INPUTS)
  // A short message rides with the shots after it, so that none of them arrives first.
  const resendMs = shots.length > 0 && session.outflow.chunkBytes <= MAX_CHUNK_BYTES ? 0 : 1.25 * session.rttMs + 100
  const packet: ClientPacket = {
    number: ++session.packets,
    acks: session.arrivals,
    holdMs: now - session.newestAt,
    echo: isDrawing && session.drawnFrom ? packTime(session.clock.time) : undefined,
    verdictChunksReceived: session.verdicts.received,
    messageChunksReceived: session.messages.received,
    lastInput: session.lastInput,
    inputs: session.inputs.slice(-inputCount).map(({ steps }) => steps),
    firstShot: session.shotsReceived + 1,
    shots: shots.slice(0, MAX_SHOTS),
    messages: [],
  }
  let bytes = writeToFit(packet, shots)
  packet.messages = takeDueChunks(
    session.outflow,
    now,
    resendMs,
    Math.min(MAX_PACKET_BYTES - bytes.length - 2, MESSAGE_ROOM),
  )
  if (packet.messages.length > 0) bytes = writeClientPacket(packet)
  session.sentAt = now
  const { length } = bytes
  session.channel.send(bytes)
  return length
}

/** Leaves out the oldest inputs and then the newest shots until the packet fits. */
function writeToFit(packet: ClientPacket, shots: WireShot[]): Uint8Array {
  for (;;) {
    // An echo is the floor of every shot that arrives after it, so it must not pass a shot that is left behind.
    if (packet.shots.length < shots.length) packet.echo = shots[packet.shots.length].echo
    const bytes = writeClientPacket(packet)
    if (bytes.length <= MAX_PACKET_BYTES) return bytes
    if (packet.inputs.length > 3 || packet.shots.length === 0) packet.inputs.shift()
    else packet.shots.pop()
  }
}

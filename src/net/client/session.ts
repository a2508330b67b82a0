// A client's side of a connection that has been greeted: what it has heard, and what it has yet to get across.
// It outlives the channel that carries it.

import type { Input } from '../protocol.ts'
import { catchUpTicks, type InputLayout } from '../state/input.ts'
import { type Channel, LEAST_WINDOW_BYTES, LOSSY_FILL, MAX_PACKET_BYTES } from '../transport.ts'
import {
  type ClientPacket,
  createClientPacket,
  MAX_INPUTS,
  MAX_SHOTS,
  type WireFrame,
  type WireShot,
  writeClientPacket,
} from '../wire/client-packet.ts'
import type { Greeting } from '../wire/control.ts'
import type { DropReason } from '../wire/drops.ts'
import {
  type Arrivals,
  createArrivals,
  isFresh,
  type Receipts,
  recordArrival,
  restoreSerial,
  restoreTime,
  STEPS_PER_MS,
} from '../wire/serial.ts'
import { readServerPacket, type StreamChunks } from '../wire/server-packet.ts'
import {
  acknowledgeChunks,
  CHUNK_COUNT_BYTES,
  type Chunk,
  createInflow,
  createOutflow,
  type Inflow,
  MAX_CHUNK_BYTES,
  MAX_SERVER_MESSAGE,
  markOf,
  NO_CHUNKS,
  type Outflow,
  queueLine,
  receiveChunks,
  resendChunks,
  takeDueChunks,
} from '../wire/stream.ts'
import { createViewClock, sampleArrival, type ViewClock } from './view-clock.ts'

/** What a frame was drawn from: its moment, and the snapshots that had arrived. */
export interface DrawnFrame extends Receipts {
  time: number
}

/** A shot that the server has not received. */
interface PendingShot extends Pick<WireShot, 'origin' | 'direction'> {
  input: number
  frame: DrawnFrame
  /** When it last left, and in how many packets. */
  sentAt: number
  copies: number
}

/** The state of one connection. */
export interface ClientSession {
  readonly greeting: Greeting
  readonly clock: ViewClock
  readonly arrivals: Arrivals
  /** When the newest snapshot arrived, and its time. */
  newestAt: number
  serverTime: number
  /** What the newest snapshot said. */
  rttMs: number
  isUnheard: boolean
  entity: number | undefined
  receivedInput: number
  appliedInput: number
  /** The last frame; undefined before the first. */
  drawn: DrawnFrame | undefined
  /** Filled afresh for each packet. Only those on an unreliable channel are counted. */
  readonly packet: ClientPacket
  packets: number
  sentAt: number
  /** The inputs that the server has not applied, which end with number `lastInput`. */
  readonly inputs: { steps: number[]; input: Input; frame: DrawnFrame; isPredicted: boolean }[]
  lastInput: number
  /** The last input of each of the latest packets, newest first. */
  readonly sentInputs: number[]
  /** On a channel that needs pacing: what it may send, and as of when. */
  spareBytes: number
  pacedAt: number
  /** When the inputs that were predicted will have been paid for, at one a tick. */
  paidAt: number
  /** The shots that the server has not received, which follow number `shotsReceived`. */
  readonly shots: PendingShot[]
  shotsReceived: number
  /** How many shots came before the last message. */
  shotsMarked: number
  readonly outflow: Outflow
  readonly verdicts: Inflow
  readonly messages: Inflow
  /** How many more packets should say how far each of those two has come. */
  verdictAcksDue: number
  messageAcksDue: number
}

/** Reads a snapshot's state, or says why it could not. */
export type ReadState = (bytes: Uint8Array, snapshot: number, time: number) => DropReason | undefined

/** On an unreliable channel, this many packets acknowledge a chunk. If all are lost, the server sends it again. */
const ACK_REPEATS = 4
/** A reliable channel drops a datagram only while its peer is not reading, so there is no hurry to resend. */
const RELIABLE_RESEND_MS = 400
/** A short message may be a reload, whose lateness costs the shots after it, so it does not wait for a round trip. */
const SHORT_RESEND_MS = 50
/**
 * On a long link, repeating all that is unacknowledged would overfill a congestion window, and shots would queue behind
 * their own copies. So a client with no bytes to spare sends so many copies, and skips packets for up to this long.
 */
const PACED_INPUT_COPIES = 3
const PACED_SHOT_COPIES = 8
const LONGEST_SKIP_MS = 40
/** For each so many bytes to spare, it sends one more copy of an input. */
const SPARE_BYTES_PER_COPY = 40
/** What SCTP adds to a datagram, and the most that a client saves up. */
const DATAGRAM_OVERHEAD = 18
const MOST_SPARE_BYTES = 400
/** While the server is known to be within this many inputs, eight bits name the newest. */
const NEAR_INPUTS = 100
/** The most bytes that messages take in a packet. */
export const MAX_MESSAGE_BYTES_PER_PACKET = 7 * MAX_CHUNK_BYTES
/** A packet that is too long loses inputs down to this many before it loses a shot. */
const LEAST_INPUTS = 3
/** An echo further back than this many steps, four minutes, is as good as any older one. */
const OLDEST_ECHO = -(2 ** 24)

/** A session on which nothing has been heard but the greeting. */
export const createClientSession = (layout: InputLayout, greeting: Greeting): ClientSession => ({
  greeting,
  clock: createViewClock(greeting.viewDelayMs),
  arrivals: createArrivals(),
  newestAt: 0,
  serverTime: greeting.time,
  rttMs: 0,
  isUnheard: false,
  entity: undefined,
  receivedInput: 0,
  appliedInput: 0,
  drawn: undefined,
  packet: createClientPacket(layout),
  packets: 0,
  sentAt: -Infinity,
  inputs: [],
  lastInput: 0,
  sentInputs: Array.from({ length: PACED_INPUT_COPIES + MOST_SPARE_BYTES / SPARE_BYTES_PER_COPY }, () => 0),
  spareBytes: 0,
  pacedAt: -Infinity,
  paidAt: -Infinity,
  shots: [],
  shotsReceived: 0,
  shotsMarked: 0,
  outflow: createOutflow(),
  verdicts: createInflow(MAX_SERVER_MESSAGE),
  messages: createInflow(MAX_SERVER_MESSAGE),
  verdictAcksDue: 0,
  messageAcksDue: 0,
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
  const newShots = restoreSerial(packet.shotsReceived, session.shotsReceived) - session.shotsReceived
  if (packet.receivedInput > session.lastInput || newShots > session.shots.length) return 'forged'
  const refusal = readState(packet.state, snapshot, time)
  if (refusal) return refusal

  recordArrival(session.arrivals, snapshot)
  acknowledgeChunks(session.outflow, packet.chunksReceived)
  receiveStreams(session, packet)
  if (snapshot < session.arrivals.newest) return undefined
  sampleArrival(session.clock, time, now)
  session.clock.wantedDelayMs = Math.max(session.greeting.viewDelayMs - packet.viewDelayCutMs, 0)
  session.newestAt = now
  session.serverTime = time
  session.rttMs = packet.rttMs
  session.isUnheard = packet.isAway
  session.entity = packet.entity
  session.receivedInput = Math.max(session.receivedInput, packet.receivedInput)
  session.appliedInput = Math.max(session.appliedInput, packet.appliedInput)
  while (session.inputs.length > session.lastInput - session.appliedInput) session.inputs.shift()
  if (newShots > 0) session.shotsReceived += session.shots.splice(0, newShots).length
  return undefined
}

/** Takes in the chunks of verdicts and messages that a datagram carried. */
export function receiveStreams(session: ClientSession, { verdicts, messages }: StreamChunks): void {
  receiveChunks(session.verdicts, verdicts)
  receiveChunks(session.messages, messages)
  if (verdicts.length > 0) session.verdictAcksDue = ACK_REPEATS
  if (messages.length > 0) session.messageAcksDue = ACK_REPEATS
}

/** Whether the server will have time for one more input. After a hitch it has not, and the rest must not be predicted. */
export function spendInputCredit(session: ClientSession, now: number): boolean {
  const tickMs = 1000 / session.greeting.tickRate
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

/** Makes all that is unacknowledged due again, for a new channel. */
export function resendAll(session: ClientSession): void {
  resendChunks(session.outflow)
  for (const shot of session.shots) shot.copies = 0
}

/** The bytes of a packet with all that is due and fits, valid until the next call; or none, if it must be skipped. */
export function writePacket(
  session: ClientSession,
  now: number,
  isDrawing: boolean,
  channel: Channel,
): Uint8Array | undefined {
  const isReliable = channel.reliable === true
  const usualCopies = isReliable ? 1 : Infinity
  if (!channel.needsPacing) return writeCopies(session, now, isDrawing, isReliable, usualCopies, usualCopies)

  const earned = (LOSSY_FILL * LEAST_WINDOW_BYTES * (now - session.pacedAt)) / Math.max(session.rttMs, 1)
  session.spareBytes = Math.min(session.spareBytes + earned, MOST_SPARE_BYTES)
  session.pacedAt = now
  const hasNewShot = (session.shots.at(-1)?.copies ?? Infinity) < 2
  if (session.spareBytes < 0 && now - session.sentAt < LONGEST_SKIP_MS && !hasNewShot) return undefined
  // Copies of inputs are given up first.
  const moreCopies = Math.floor(Math.max(session.spareBytes, 0) / SPARE_BYTES_PER_COPY)
  const inputCopies = session.spareBytes === MOST_SPARE_BYTES ? usualCopies : PACED_INPUT_COPIES + moreCopies
  const shotCopies = session.spareBytes >= 0 ? usualCopies : PACED_SHOT_COPIES
  const bytes = writeCopies(session, now, isDrawing, isReliable, inputCopies, shotCopies)
  session.spareBytes = Math.max(session.spareBytes - bytes.length - DATAGRAM_OVERHEAD, -LEAST_WINDOW_BYTES)
  return bytes
}

/** A packet with the inputs and the shots that have left in fewer packets than this. */
function writeCopies(
  session: ClientSession,
  now: number,
  isDrawing: boolean,
  isReliable: boolean,
  inputCopies: number,
  shotCopies: number,
): Uint8Array {
  const { packet, shots, outflow, sentInputs } = session
  const overdueMs = 1.25 * session.rttMs + (isReliable ? RELIABLE_RESEND_MS : 100)
  fillHeader(session, now, isReliable)
  packet.echo = isDrawing && session.drawn ? echoOf(session, session.drawn) : undefined
  fillInputs(session, Math.max(session.receivedInput, sentInputs[inputCopies - 1] ?? 0))
  // The server takes shots in order, so once the oldest is overdue they all go again.
  const isOverdue = shots.length > 0 && shots[0].copies >= shotCopies && now - shots[0].sentAt >= overdueMs
  if (isOverdue) for (const shot of shots) shot.copies = Math.min(shot.copies, shotCopies - 1)
  const isRepeat = !isReliable || isOverdue
  const first = shots.findIndex(({ copies }) => copies < shotCopies)
  const due = first < 0 ? [] : shots.slice(first)
  fillShots(session, due)
  const bytes = writeToFit(session, due)
  for (const shot of due.slice(0, packet.shotCount)) {
    shot.sentAt = now
    shot.copies++
  }

  // A short message rides with the shots after it, so that none of them arrives first.
  const isShort = outflow.backlog <= MAX_CHUNK_BYTES
  const waitMs = isShort && !isReliable ? SHORT_RESEND_MS : overdueMs
  const sentBefore = isRepeat && due.length > 0 && isShort ? now : now - waitMs
  packet.messages = takeDueChunks(
    outflow,
    now,
    sentBefore,
    Math.min(MAX_PACKET_BYTES - bytes.length - CHUNK_COUNT_BYTES, MAX_MESSAGE_BYTES_PER_PACKET),
  )
  session.sentAt = now
  sentInputs.copyWithin(1, 0)[0] = session.lastInput
  return packet.messages.length > 0 ? writeClientPacket(packet) : bytes
}

/** A copy of a packet that carries these chunks alone. */
export function writeLastPacket(session: ClientSession, now: number, messages: readonly Chunk[]): Uint8Array {
  // With no number it is read however late it comes, and however often.
  fillHeader(session, now, true)
  return writeClientPacket({ ...session.packet, echo: undefined, inputCount: 0, shotCount: 0, messages }).slice()
}

function fillHeader(session: ClientSession, now: number, isReliable: boolean): void {
  const { packet, arrivals } = session
  packet.number = isReliable ? undefined : ++session.packets
  packet.acks.newest = arrivals.newest
  packet.acks.mask = arrivals.mask
  packet.holdMs = Math.max(now - session.newestAt, 0)
  packet.verdictChunksReceived = session.verdictAcksDue > 0 ? session.verdicts.received : undefined
  packet.messageChunksReceived = session.messageAcksDue > 0 ? session.messages.received : undefined
  session.verdictAcksDue = isReliable ? 0 : Math.max(session.verdictAcksDue - 1, 0)
  session.messageAcksDue = isReliable ? 0 : Math.max(session.messageAcksDue - 1, 0)
  packet.lastInput = session.lastInput
  packet.lastInputBits = session.lastInput - session.receivedInput < NEAR_INPUTS ? 8 : 32
  packet.messages = NO_CHUNKS
}

const echoOf = ({ serverTime }: ClientSession, { time }: DrawnFrame): number =>
  Math.max(Math.round((time - serverTime) * STEPS_PER_MS), OLDEST_ECHO)

function fillFrame(session: ClientSession, out: WireFrame, frame: DrawnFrame): void {
  out.echo = echoOf(session, frame)
  out.had = frame
}

function fillInputs(session: ClientSession, after: number): void {
  const { packet, inputs, lastInput } = session
  // An input that may have been lost rides in every packet until it is received, or too old for the server to apply.
  const due = lastInput - after
  packet.inputCount = Math.min(due, catchUpTicks(1000 / session.greeting.tickRate), inputs.length, MAX_INPUTS)
  for (let index = 0; index < packet.inputCount; index++) {
    const { steps, frame } = inputs[inputs.length - 1 - index]
    packet.inputs[index].steps = steps
    fillFrame(session, packet.inputs[index], frame)
  }
}

function fillShots(session: ClientSession, due: ClientSession['shots']): void {
  const { packet } = session
  packet.firstShot = session.shotsReceived + session.shots.length - due.length + 1
  packet.shotCount = Math.min(due.length, MAX_SHOTS)
  for (let index = 0; index < packet.shotCount; index++) {
    const { origin, direction, input, frame } = due[index]
    Object.assign(packet.shots[index], { origin, direction, inputsSince: session.lastInput - input })
    fillFrame(session, packet.shots[index], frame)
  }
}

/** Leaves out the oldest inputs and then the newest shots until the packet fits. */
function writeToFit(session: ClientSession, due: ClientSession['shots']): Uint8Array {
  const { packet } = session
  for (;;) {
    // An echo is the floor of every shot that arrives after it, so it must not pass a shot that is left behind.
    if (packet.shotCount < due.length) packet.echo = echoOf(session, due[packet.shotCount].frame)
    const bytes = writeClientPacket(packet)
    if (bytes.length <= MAX_PACKET_BYTES) return bytes
    if (packet.inputCount > LEAST_INPUTS || packet.shotCount === 0) packet.inputCount--
    else packet.shotCount--
  }
}

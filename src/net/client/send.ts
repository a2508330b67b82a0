// When a client sends a packet, and what goes into it.
import { type Bucket, createBucket, refill } from '../../bucket.ts'
import { MAX_PIECE_BYTES, type Piece, type SendingLane, takePieces } from '../channel/lane.ts'
import { windowRateOf } from '../channel/pacer.ts'
import { LANE, RELIABLE_RESEND_MS, startSection } from '../channel/queue.ts'
import { catchUpTicks, type InputLayout } from '../state/input.ts'
import { type Channel, MAX_PACKET_BYTES } from '../transport.ts'
import { type ClientPacket, createClientPacket, MAX_INPUTS, writeClientPacket } from '../wire/client-packet.ts'
import type { WireFrame } from '../wire/frame.ts'
import type { ClientSession } from './session.ts'

/** What a client has sent. */
export interface Sender {
  /** Filled afresh for each packet. */
  readonly packet: ClientPacket
  /** The count of packets on an unreliable channel, and when the last packet left. */
  count: number
  sentAt: number
  /** The number of the newest input in each of the latest packets, newest first. */
  readonly lastInputs: number[]
  /** On a channel that needs pacing, the bytes that it may send. */
  readonly budget: Bucket
  /** The frame of the oldest shot that has yet to leave with all that came before it. */
  shotFrame: WireFrame | undefined
}

/** Each packet wakes the server, and has a header. So inputs wait for one another, to make about this many a second. */
const PACKETS_PER_SECOND = 30
/** Where packets are lost, a shot does not wait for that: its first few copies leave a tick apart. */
const HURRIED_COPIES = 4
const UNRELIABLE_RESEND_MS = 100
/**
 * On a long link, repeating all that is unacknowledged would overfill a congestion window, and shots would queue behind
 * their own copies. So a client with no bytes to spare sends only so many copies of each input and piece.
 */
const PACED_COPIES = { input: 3, piece: 6 }
/** For each so many bytes to spare, it sends one more copy of an input. */
const SPARE_BYTES_PER_COPY = 40
/** What SCTP adds to a datagram, and the most that a client saves up. */
const DATAGRAM_OVERHEAD = 18
const MOST_SPARE_BYTES = 400
/** While the server is known to be within this many inputs, eight bits name the newest. */
const NEAR_INPUTS = 100
/** The most that pieces take of a packet. The rest holds the header and at least one input. */
const MAX_PIECES_BYTES = 7 * MAX_PIECE_BYTES

/** A sender that has sent nothing. */
export const createSender = (layout: InputLayout): Sender => ({
  packet: createClientPacket(layout),
  count: 0,
  sentAt: -Infinity,
  lastInputs: Array.from({ length: PACED_COPIES.input + MOST_SPARE_BYTES / SPARE_BYTES_PER_COPY }, () => 0),
  budget: createBucket(),
  shotFrame: undefined,
})

/** How many ticks a packet should stand for just now. */
export function ticksPerPacket({ budget }: Sender, { queue, greeting }: ClientSession, { reliable }: Channel): number {
  const { uncut, inFlight } = queue.sending[LANE.messages]
  const isHurried = uncut.length > 0 || (!reliable && (inFlight.at(-1)?.copies ?? Infinity) < HURRIED_COPIES)
  return isHurried && budget.tokens > 0 ? 1 : Math.max(Math.round(greeting.tickRate / PACKETS_PER_SECOND), 1)
}

/**
 * The bytes of a packet with all that is due and fits, valid until the next call. `drawn` is the frame on screen, or
 * undefined if the page is not drawing.
 */
export function writePacket(
  sender: Sender,
  session: ClientSession,
  channel: Channel,
  drawn: WireFrame | undefined,
  now: number,
  isFirst: boolean,
): Uint8Array {
  const { packet, lastInputs } = sender
  const { arrivals, inputs, queue, status } = session
  const isReliable = channel.reliable === true
  const spareBytes = channel.needsPacing
    ? refill(sender.budget, now, windowRateOf(1, Math.max(status.rttMs, 1)), MOST_SPARE_BYTES)
    : MOST_SPARE_BYTES
  const usualCopies = isReliable ? 1 : Infinity

  packet.number = isReliable ? undefined : ++sender.count
  packet.acks.newest = arrivals.newest
  packet.acks.mask = arrivals.mask
  packet.holdMs = Math.max(now - session.newestAt, 0)

  const lane = queue.sending[LANE.messages]
  const copies = spareBytes >= 0 ? usualCopies : PACED_COPIES.piece
  const overdueMs = 1.25 * status.rttMs + (isReliable ? RELIABLE_RESEND_MS : UNRELIABLE_RESEND_MS)
  startSection(queue, packet.queue, isReliable)
  if (lane.backlog > 0) takePieces(lane, packet.queue.pieces, now, { overdueMs, copies }, MAX_PIECES_BYTES)
  if (sender.shotFrame && isAllSent(lane, packet.queue.pieces, copies)) sender.shotFrame = undefined

  // Copies of inputs are given up before those of shots.
  const pacedCopies = PACED_COPIES.input + Math.floor(Math.max(spareBytes, 0) / SPARE_BYTES_PER_COPY)
  const inputCopies = spareBytes === MOST_SPARE_BYTES ? usualCopies : pacedCopies
  fillInputs(packet, session, Math.max(inputs.received, lastInputs[inputCopies - 1] ?? 0))

  // The packet's frame becomes the floor of every later shot, so it must not pass one that is left behind. Otherwise
  // it is that of a new input if there is one, which saves sending two. Packets that leave together may arrive in any
  // order, and the last may have no copy of a shot, so they all keep the frame of the first.
  const isInputNew = packet.inputCount > 0 && inputs.last > lastInputs[0]
  packet.isDrawing = drawn !== undefined
  if (isFirst)
    packet.frame = sender.shotFrame ?? (isInputNew ? packet.inputs[0] : (drawn ?? { had: packet.acks, behind: 0 }))

  let bytes = writeClientPacket(packet)
  for (; bytes.length > MAX_PACKET_BYTES; bytes = writeClientPacket(packet)) packet.inputCount--
  sender.sentAt = now
  lastInputs.copyWithin(1, 0)[0] = inputs.last
  // A debt is limited to what a few packets can run up, so that a long message does not hold back play for long after it.
  if (channel.needsPacing)
    sender.budget.tokens = Math.max(spareBytes - bytes.length - DATAGRAM_OVERHEAD, -2 * MAX_PACKET_BYTES)
  return bytes
}

/** Whether a packet with these pieces leaves behind nothing that is owed another copy. */
const isAllSent = ({ uncut, inFlight }: SendingLane, pieces: Piece[], copies: number): boolean =>
  uncut.length === 0 && inFlight.every((piece) => piece.copies >= copies || pieces.includes(piece))

/** An input that may have been lost rides in every packet until it is received, or is too old for the server to apply. */
function fillInputs(packet: ClientPacket, { inputs }: ClientSession, after: number): void {
  const { unapplied, last, received, tickRate } = inputs
  packet.lastInput = last
  packet.lastInputBits = last - received < NEAR_INPUTS ? 8 : 32
  packet.inputCount = Math.min(last - after, catchUpTicks(1000 / tickRate), unapplied.length, MAX_INPUTS)
  for (let index = 0; index < packet.inputCount; index++) packet.inputs[index] = unapplied[unapplied.length - 1 - index]
}

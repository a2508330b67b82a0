// The one reliable delivery, which each end of a connection has. Items of one lane arrive in order, and no lane waits
// for another, so a long chat message cannot delay a verdict. Every packet has a section for the queue.

import { MAX_PACKET_BYTES } from '../transport.ts'
import {
  type BitReader,
  type BitWriter,
  createReader,
  createWriter,
  finish,
  isSpent,
  readBits,
  readCount,
  readFlag,
  restart,
  writeBits,
  writeCount,
  writeFlag,
} from '../wire/bits.ts'
import { KIND, KIND_BITS } from '../wire/control.ts'
import {
  acknowledgePieces,
  createReceivingLane,
  createSendingLane,
  type Item,
  type Piece,
  pushItem,
  type ReceivingLane,
  receivePiece,
  resendLane,
  type SendingLane,
  takePieces,
} from './lane.ts'

/** The lanes. All that a client sends is in `messages`, so that it takes effect in the order in which it was made. */
export const LANE = { messages: 0, verdicts: 1, events: 2 } as const
const LANE_COUNT = 3

/** The kinds of item. */
export const ITEM = {
  shot: 0,
  verdict: 1,
  event: 2,
  message: 3,
  weaponCommand: 4,
  weapons: 5,
  watchedShot: 6,
  weaponKey: 7,
} as const
/** The lane of each kind, in the order of their numbers. */
const LANE_OF: readonly number[] = [
  LANE.messages,
  LANE.verdicts,
  LANE.events,
  LANE.messages,
  LANE.messages,
  LANE.verdicts,
  LANE.verdicts,
  LANE.messages,
]

/** One end's lanes. */
export interface Queue {
  readonly sending: SendingLane[]
  readonly receiving: ReceivingLane[]
  /** For each receiving lane, how many more packets should acknowledge it. */
  readonly acksDue: number[]
}

/** The queue's part of a packet. Once it is read, its numbers have only their low 16 bits. */
export interface QueueSection {
  /** For each lane, the number of the last piece that has arrived in order, or undefined if the peer knows it. */
  readonly acks: (number | undefined)[]
  readonly pieces: Piece[]
}

/** The most that a section takes besides its pieces. */
export const MAX_SECTION_HEADER_BYTES = 7
/** A reliable channel drops a datagram only while its peer is not reading, so there is no hurry to send one again. */
export const RELIABLE_RESEND_MS = 500

/** On an unreliable channel, this many packets acknowledge a piece. If all are lost, the peer sends it again. */
const ACK_COPIES = 4
const LENGTH_BITS = 7

/** A queue with nothing in it, which ignores whatever arrives for lanes past the first `receivingLanes`. */
export const createQueue = (receivingLanes = LANE_COUNT): Queue => ({
  sending: Array.from({ length: LANE_COUNT }, createSendingLane),
  receiving: Array.from({ length: receivingLanes }, createReceivingLane),
  acksDue: Array.from({ length: receivingLanes }, () => 0),
})

/** An empty section. */
export const createSection = (): QueueSection => ({
  acks: Array.from({ length: LANE_COUNT }, () => undefined),
  pieces: [],
})

/** Queues an item in its kind's lane. Returns false, and queues nothing, if the peer is too far behind. */
export const queueItem = ({ sending }: Queue, item: Item): boolean => pushItem(sending[LANE_OF[item.kind]], item)

/** Makes all that is in flight overdue, for when it is known to be lost. */
export function resendQueue({ sending }: Queue): void {
  for (const lane of sending) resendLane(lane)
}

/** Empties `section` for the next packet, and gives it the acknowledgements that are due. */
export function startSection({ receiving, acksDue }: Queue, section: QueueSection, isReliable: boolean): void {
  if (section.pieces.length > 0) section.pieces.length = 0
  for (let lane = 0; lane < receiving.length; lane++) {
    section.acks[lane] = acksDue[lane] > 0 ? receiving[lane].received : undefined
    acksDue[lane] = isReliable ? 0 : Math.max(acksDue[lane] - 1, 0)
  }
}

/** Takes in the section of a packet that has arrived. */
export function receiveSection({ sending, receiving, acksDue }: Queue, { acks, pieces }: QueueSection): void {
  for (let lane = 0; lane < LANE_COUNT; lane++) {
    const ack = acks[lane]
    if (ack !== undefined) acknowledgePieces(sending[lane], ack)
  }
  for (let index = 0; index < pieces.length; index++) {
    const lane = LANE_OF[pieces[index].kind]
    if (lane >= receiving.length) continue
    receivePiece(receiving[lane], pieces[index])
    acksDue[lane] = ACK_COPIES
  }
}

/** Appends a section to a packet. */
export function writeSection(writer: BitWriter, { acks, pieces }: QueueSection): void {
  if (writeFlag(writer, acks.some(isDefined)))
    for (const ack of acks) if (writeFlag(writer, ack !== undefined)) writeBits(writer, ack ?? 0, 16)
  if (pieces.length > 1) pieces.sort((a, b) => LANE_OF[a.kind] - LANE_OF[b.kind] || a.number - b.number)
  let next = -1
  for (let index = 0; writeFlag(writer, index < pieces.length); index++) {
    const { kind, number, isLast, bytes } = pieces[index]
    writeCount(writer, kind)
    if (writeFlag(writer, number !== next)) writeBits(writer, number, 16)
    writeFlag(writer, isLast)
    writeBits(writer, bytes.length - 1, LENGTH_BITS)
    for (let at = 0; at < bytes.length; at++) writeBits(writer, bytes[at], 8)
    next = number + 1
  }
}

const isDefined = (value: unknown): boolean => value !== undefined

/** Fills `section` with what `writeSection` wrote. */
export function readSection(reader: BitReader, { acks, pieces }: QueueSection): void {
  const hasAcks = readFlag(reader)
  for (let lane = 0; lane < LANE_COUNT; lane++)
    acks[lane] = hasAcks && readFlag(reader) ? readBits(reader, 16) : undefined
  if (pieces.length > 0) pieces.length = 0
  let number = 0
  while (readFlag(reader) && !reader.failed) {
    const kind = readCount(reader, LANE_OF.length - 1)
    number = readFlag(reader) ? readBits(reader, 16) : (number + 1) & 0xffff
    const isLast = readFlag(reader)
    const bytes = new Uint8Array(readBits(reader, LENGTH_BITS) + 1)
    for (let at = 0; at < bytes.length; at++) bytes[at] = readBits(reader, 8)
    pieces.push({ kind, number, isLast, bytes })
  }
}

/** For the end of a connection: packets of all that the peer may not have had, in these lanes and as far as their windows go. */
export function lastPacketsOf(queue: Queue, lanes: number[]): Uint8Array[] {
  const writer = createWriter(MAX_PACKET_BYTES)
  const packets: Uint8Array[] = []
  resendQueue(queue)
  for (const lane of lanes) {
    for (;;) {
      const section = createSection()
      if (
        takePieces(queue.sending[lane], section.pieces, 0, { overdueMs: Infinity, copies: 1 }, MAX_PACKET_BYTES - 2) ===
        0
      )
        break
      writeBits(restart(writer), KIND.lastPacket, KIND_BITS)
      writeSection(writer, section)
      packets.push(writer.bytes.slice(0, finish(writer)))
    }
  }
  return packets
}

/** The section of one of `lastPacketsOf`, or undefined if the bytes are no such packet. */
export function readLastPacket(bytes: Uint8Array): QueueSection | undefined {
  if (bytes[0] % 2 ** KIND_BITS !== KIND.lastPacket) return undefined
  const reader = createReader(bytes)
  readBits(reader, KIND_BITS)
  const section = createSection()
  readSection(reader, section)
  return isSpent(reader) ? section : undefined
}

import {
  type BitWriter,
  createReader,
  finish,
  isSpent,
  readBits,
  readCount,
  restart,
  writeBits,
  writeCount,
} from './bits.ts'
import { KIND, KIND_BITS } from './control.ts'
import { type Chunk, readChunks, writeChunks } from './stream.ts'

/** The chunks of the server's two streams that one datagram carries. */
export interface StreamChunks {
  verdicts: readonly Chunk[]
  messages: readonly Chunk[]
}

/** What precedes the state in a server's packet. Once read, its serials have only their low 16 bits. */
export interface ServerHeader extends StreamChunks {
  snapshot: number
  /** The history frame that the state describes, as `packTime` gives it. */
  time: number
  /** In whole milliseconds. */
  rttMs: number
  /** How far below the greeting's view delay the client is to draw, in whole milliseconds. */
  viewDelayCutMs: number
  /** Whether the server has heard nothing for a while, and holds the player's place. */
  isAway: boolean
  /** The server's id for the player's own entity. */
  entity: number | undefined
  receivedInput: number
  appliedInput: number
  shotsReceived: number
  chunksReceived: number
}

/** The most that a header takes besides its chunks. */
export const MAX_HEADER_BYTES = 44

/** Starts a packet in `writer`, and returns the offset at which its state goes. */
export function writeServerHeader(writer: BitWriter, header: ServerHeader): number {
  writeBits(restart(writer), KIND.serverPacket, KIND_BITS)
  writeBits(writer, header.snapshot, 16)
  writeBits(writer, header.time, 32)
  writeBits(writer, header.receivedInput, 32)
  writeCount(writer, header.receivedInput - header.appliedInput)
  writeBits(writer, header.shotsReceived, 16)
  writeBits(writer, header.chunksReceived, 16)
  writeCount(writer, header.rttMs)
  writeCount(writer, header.viewDelayCutMs)
  writeBits(writer, header.isAway ? 1 : 0, 1)
  writeCount(writer, (header.entity ?? -1) + 1)
  writeChunks(writer, header.verdicts)
  writeChunks(writer, header.messages)
  return finish(writer)
}

/** Undefined if the bytes are no server's packet. `state` is a view of `bytes`. */
export function readServerPacket(bytes: Uint8Array): (ServerHeader & { state: Uint8Array }) | undefined {
  const reader = createReader(bytes)
  if (readBits(reader, KIND_BITS) !== KIND.serverPacket) return undefined
  const snapshot = readBits(reader, 16)
  const time = readBits(reader, 32) | 0
  const receivedInput = readBits(reader, 32)
  const packet = {
    snapshot,
    time,
    receivedInput,
    appliedInput: receivedInput - readCount(reader, receivedInput),
    shotsReceived: readBits(reader, 16),
    chunksReceived: readBits(reader, 16),
    rttMs: readCount(reader),
    viewDelayCutMs: readCount(reader),
    isAway: readBits(reader, 1) === 1,
    entity: entityOf(readCount(reader)),
    verdicts: readChunks(reader),
    messages: readChunks(reader),
    state: bytes.subarray(reader.offset),
  }
  return reader.failed ? undefined : packet
}

const entityOf = (code: number): number | undefined => (code === 0 ? undefined : code - 1)

/** Writes a packet of chunks alone, for what should not wait for a snapshot. Returns its length. */
export function writeStreamPacket(writer: BitWriter, { verdicts, messages }: StreamChunks): number {
  writeBits(restart(writer), KIND.streamPacket, KIND_BITS)
  writeChunks(writer, verdicts)
  writeChunks(writer, messages)
  return finish(writer)
}

/** Undefined if the bytes are no packet of chunks alone. */
export function readStreamPacket(bytes: Uint8Array): StreamChunks | undefined {
  const reader = createReader(bytes)
  if (readBits(reader, KIND_BITS) !== KIND.streamPacket) return undefined
  const packet = { verdicts: readChunks(reader), messages: readChunks(reader) }
  return isSpent(reader) ? packet : undefined
}

import {
  createSection,
  MAX_SECTION_HEADER_BYTES,
  type QueueSection,
  readSection,
  writeSection,
} from '../channel/queue.ts'
import {
  type BitReader,
  type BitWriter,
  readBits,
  readCount,
  readFlag,
  restart,
  writeBits,
  writeCount,
  writeFlag,
} from './bits.ts'
import { KIND, KIND_BITS } from './control.ts'

/** What the server tells a client of itself. It seldom changes, so it travels only until it is acknowledged. */
export interface Status {
  /** The server's id for the player's own entity. */
  entity: number | undefined
  /** In whole milliseconds. */
  rttMs: number
  /** How far below the greeting's view delay the client is to draw, in whole milliseconds. */
  viewDelayCutMs: number
  /** Whether the server has heard nothing for a while, and holds the player's place. */
  isAway: boolean
}

/** What comes before the events and the state in a snapshot. Once it is read, its numbers have only their low bits. */
export interface ServerHeader {
  snapshot: number
  /** The history frame that the state describes, as `packTime` gives it, and how many of its bits travel. */
  time: number
  timeBits: typeof NEAR_TIME_BITS | 32
  /** The number of the last input that has arrived, and how many inputs before it have yet to be applied. */
  receivedInput: number
  waitingInputs: number
  status: Status | undefined
  readonly queue: QueueSection
}

/** So many bits name a time to a client that is known to have a snapshot from within `NEAR_TIME_MS` of it. */
export const NEAR_TIME_BITS = 22
export const NEAR_TIME_MS = 16_000

/** The most that a header takes besides its pieces, with the bit that ends the list of events. */
export const MAX_HEADER_BYTES = 34 + MAX_SECTION_HEADER_BYTES

/** A header to fill again and again. */
export const createServerHeader = (): ServerHeader => ({
  snapshot: 0,
  time: 0,
  timeBits: 32,
  receivedInput: 0,
  waitingInputs: 0,
  status: undefined,
  queue: createSection(),
})

/** Starts a snapshot in `writer`. */
export function writeServerHeader(writer: BitWriter, header: ServerHeader): void {
  const { status } = header
  writeBits(restart(writer), KIND.serverPacket, KIND_BITS)
  writeBits(writer, header.snapshot, 16)
  writeFlag(writer, header.timeBits === 32)
  writeBits(writer, header.time, header.timeBits)
  writeBits(writer, header.receivedInput, 16)
  writeCount(writer, header.waitingInputs)
  writeFlag(writer, status !== undefined)
  if (status) {
    writeCount(writer, (status.entity ?? -1) + 1)
    writeCount(writer, status.rttMs)
    writeCount(writer, status.viewDelayCutMs)
    writeFlag(writer, status.isAway)
  }
  writeSection(writer, header.queue)
}

/** Fills `header` from the start of a datagram. False if that is no snapshot. */
export function readServerHeader(reader: BitReader, header: ServerHeader): boolean {
  if (readBits(reader, KIND_BITS) !== KIND.serverPacket) return false
  header.snapshot = readBits(reader, 16)
  header.timeBits = readFlag(reader) ? 32 : NEAR_TIME_BITS
  header.time = readBits(reader, header.timeBits) | 0
  header.receivedInput = readBits(reader, 16)
  header.waitingInputs = readCount(reader)
  header.status = readFlag(reader) ? readStatus(reader) : undefined
  readSection(reader, header.queue)
  return !reader.failed
}

function readStatus(reader: BitReader): Status {
  const code = readCount(reader)
  return {
    entity: code === 0 ? undefined : code - 1,
    rttMs: readCount(reader),
    viewDelayCutMs: readCount(reader),
    isAway: readFlag(reader),
  }
}

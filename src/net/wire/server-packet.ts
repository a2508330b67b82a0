import { clamp, type Vec3 } from '../../geometry/vector.ts'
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
  readPoint,
  restart,
  writeBits,
  writeCount,
  writeFlag,
  writePoint,
} from './bits.ts'
import { KIND, KIND_BITS } from './control.ts'
import { MOST_BEHIND, readSteps, writeSteps } from './frame.ts'
import { packTime, STEPS_PER_MS } from './serial.ts'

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
  /** Counts the starts, switches and ends of watching. At each the client empties its world, and is sent all afresh. */
  cuts: number
  watch: WatchStatus | undefined
}

/** Whom a client is watching. */
export interface WatchStatus {
  /** The server's id for the watched entity. */
  entity: number | undefined
  agoMs: number
}

/** The two moments in a watcher's snapshot: that of the watched entity, and that of all the rest. */
export interface PastTimes {
  readonly ownTime: number
  readonly restTime: number
  /** How far behind its own entity the watched player was drawing the rest, in whole milliseconds. */
  readonly lagMs: number
  /** If the watched entity rides on another, its place in that carrier's frame. */
  readonly seat: Vec3 | undefined
}

/** Those as they travel, in steps of 1/64 ms: how much longer ago than `agoMs` the first is, and the second before it. */
export interface PastSteps extends Pick<PastTimes, 'lagMs' | 'seat'> {
  own: number
  rest: number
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
  /** Only in a watcher's snapshots. */
  past: PastSteps | undefined
  readonly queue: QueueSection
}

/** So many bits name a time to a client that is known to have a snapshot from within `NEAR_TIME_MS` of it. */
export const NEAR_TIME_BITS = 22
export const NEAR_TIME_MS = 16_000

/** The most that a header takes besides its pieces, with the bit that ends the list of events. */
export const MAX_HEADER_BYTES = 82 + MAX_SECTION_HEADER_BYTES

/** A watched entity's moment can be a little later than `agoMs` says, which is in whole milliseconds. */
const EARLY_MS = 1

/** The status of a client that has been told nothing. */
export const FIRST_STATUS: Status = {
  entity: undefined,
  rttMs: 0,
  viewDelayCutMs: 0,
  isAway: false,
  cuts: 0,
  watch: undefined,
}

/** A header to fill again and again. */
export const createServerHeader = (): ServerHeader => ({
  snapshot: 0,
  time: 0,
  timeBits: 32,
  receivedInput: 0,
  waitingInputs: 0,
  status: undefined,
  past: undefined,
  queue: createSection(),
})

/** Starts a snapshot in `writer`. */
export function writeServerHeader(writer: BitWriter, header: ServerHeader): void {
  const { status, past } = header
  writeBits(restart(writer), KIND.serverPacket, KIND_BITS)
  writeBits(writer, header.snapshot, 16)
  writeFlag(writer, header.timeBits === 32)
  writeBits(writer, header.time, header.timeBits)
  writeBits(writer, header.receivedInput, 16)
  writeCount(writer, header.waitingInputs)
  writeFlag(writer, status !== undefined)
  if (status) writeStatus(writer, status)
  writeFlag(writer, past !== undefined)
  if (past) writePast(writer, past)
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
  header.past = readFlag(reader) ? readPast(reader) : undefined
  readSection(reader, header.queue)
  return !reader.failed
}

function writePast(writer: BitWriter, { own, rest, lagMs, seat }: PastSteps): void {
  for (const steps of [own, rest, lagMs]) writeSteps(writer, steps)
  writeFlag(writer, seat !== undefined)
  if (seat) writePoint(writer, seat)
}

const readPast = (reader: BitReader): PastSteps => ({
  own: readSteps(reader),
  rest: readSteps(reader),
  lagMs: readSteps(reader),
  seat: readFlag(reader) ? readPoint(reader) : undefined,
})

function writeStatus(writer: BitWriter, { entity, rttMs, viewDelayCutMs, isAway, cuts, watch }: Status): void {
  for (const count of [(entity ?? -1) + 1, rttMs, viewDelayCutMs, cuts]) writeCount(writer, count)
  writeFlag(writer, isAway)
  writeFlag(writer, watch !== undefined)
  if (watch) for (const count of [(watch.entity ?? -1) + 1, watch.agoMs]) writeCount(writer, count)
}

const readStatus = (reader: BitReader): Status => ({
  entity: readEntity(reader),
  rttMs: readCount(reader),
  viewDelayCutMs: readCount(reader),
  cuts: readCount(reader),
  isAway: readFlag(reader),
  watch: readFlag(reader) ? { entity: readEntity(reader), agoMs: readCount(reader) } : undefined,
})

function readEntity(reader: BitReader): number | undefined {
  const code = readCount(reader)
  return code === 0 ? undefined : code - 1
}

const stepsBetween = (earlier: number, later: number): number =>
  clamp((packTime(later) - packTime(earlier)) | 0, 0, MOST_BEHIND)

/** The form in which a snapshot of `time` carries a watcher's moments. */
export const packPast = (
  { ownTime, restTime, lagMs, seat }: PastTimes,
  time: number,
  { agoMs }: WatchStatus,
): PastSteps => ({
  own: stepsBetween(ownTime, time - agoMs + EARLY_MS),
  rest: stepsBetween(restTime, ownTime),
  lagMs,
  seat,
})

/** Undoes `packPast`. */
export function restorePast({ own, rest, lagMs, seat }: PastSteps, time: number, { agoMs }: WatchStatus): PastTimes {
  const ownTime = time - agoMs + EARLY_MS - own / STEPS_PER_MS
  return { ownTime, restTime: ownTime - rest / STEPS_PER_MS, lagMs, seat }
}

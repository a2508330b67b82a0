// A reliable, ordered stream of JSON values: one a line, cut into numbered chunks that are resent until acknowledged.
import { rewindError } from '../../check.ts'
import {
  type BitReader,
  type BitWriter,
  readBits,
  readBytes,
  readList,
  writeBits,
  writeBytes,
  writeCount,
} from './bits.ts'
import type { Drops } from './drops.ts'
import { restoreSerial } from './serial.ts'

const CHUNK_BYTES = 128
const CHUNK_HEADER_BYTES = 4
/** How many chunks may be on their way at once, and so how many a receiver holds out of order. */
const WINDOW = 512
const MAX_MESSAGE_LENGTH = 65_536
/** The most text that may wait at either end. */
const MAX_BACKLOG = 1 << 20

/** The room that the largest chunk takes in a packet. */
export const MAX_CHUNK_BYTES = CHUNK_BYTES + CHUNK_HEADER_BYTES

/** A piece of a stream. Once read from a packet, `number` has only its low 16 bits. */
export interface Chunk {
  number: number
  bytes: Uint8Array
}

/** The sending end. */
export interface Outflow {
  /** Lines not yet cut into chunks. */
  text: string
  /** Chunks not yet acknowledged, oldest first, and their size. */
  chunks: (Chunk & { sentAt: number })[]
  chunkBytes: number
  acknowledged: number
}

/** The receiving end. */
export interface Inflow {
  /** Every chunk up to this number has been joined to `text`. */
  received: number
  early: Map<number, Uint8Array>
  decoder: TextDecoder
  /** Whole lines not yet taken, and their length. */
  lines: string[]
  length: number
  /** The line in progress. Past the limit it stops growing, and is dropped when it ends. */
  partial: string
}

/** An empty sending end. */
export const createOutflow = (): Outflow => ({ text: '', chunks: [], chunkBytes: 0, acknowledged: 0 })

/** An empty receiving end. */
export const createInflow = (): Inflow => ({
  received: 0,
  early: new Map(),
  decoder: new TextDecoder(),
  lines: [],
  length: 0,
  partial: '',
})

/** A message as a line of a stream. Throws if it is no JSON value, or too long. */
export function encodeMessage(message: unknown): string {
  const line = JSON.stringify(message)
  if (line === undefined) throw rewindError(`a message of type ${typeof message} cannot be sent. Send a JSON value.`)
  if (line.length > MAX_MESSAGE_LENGTH)
    throw rewindError(`a message is ${line.length} characters of JSON. Split it: the limit is ${MAX_MESSAGE_LENGTH}.`)
  return line
}

/** Queues a line. Returns false, and queues nothing, if the peer is too far behind. */
export function queueLine(outflow: Outflow, line: string): boolean {
  if (outflow.text.length + outflow.chunkBytes + line.length > MAX_BACKLOG) return false
  outflow.text += `${line}\n`
  return true
}

/** The room that chunks take in a packet. */
export const bytesOf = (chunks: Chunk[]): number =>
  chunks.reduce((sum, { bytes }) => sum + bytes.length + CHUNK_HEADER_BYTES, 0)

/** The oldest chunks that are new or overdue and fit in `room` bytes. They are marked as sent. */
export function takeDueChunks(outflow: Outflow, now: number, resendMs: number, room: number): Chunk[] {
  const { chunks } = outflow
  if (outflow.text !== '' && chunks.length < WINDOW) cutChunks(outflow)
  const due: Chunk[] = []
  let left = room
  for (let index = 0; index < Math.min(chunks.length, WINDOW); index++) {
    const chunk = chunks[index]
    if (now - chunk.sentAt < resendMs) continue
    left -= chunk.bytes.length + CHUNK_HEADER_BYTES
    if (left < 0) break
    chunk.sentAt = now
    due.push(chunk)
  }
  return due
}

function cutChunks(outflow: Outflow): void {
  const bytes = new TextEncoder().encode(outflow.text)
  outflow.text = ''
  outflow.chunkBytes += bytes.length
  for (let start = 0; start < bytes.length; start += CHUNK_BYTES) {
    const number = outflow.acknowledged + outflow.chunks.length + 1
    outflow.chunks.push({ number, bytes: bytes.subarray(start, start + CHUNK_BYTES), sentAt: -Infinity })
  }
}

/** Forgets every chunk up to the one whose number has these low bits. */
export function acknowledgeChunks(outflow: Outflow, low: number): void {
  const count = restoreSerial(low, outflow.acknowledged) - outflow.acknowledged
  if (count <= 0 || count > outflow.chunks.length) return
  for (const { bytes } of outflow.chunks.splice(0, count)) outflow.chunkBytes -= bytes.length
  outflow.acknowledged += count
}

/** Takes in a packet's chunks, and returns how many lines they ended. A full inflow leaves them to be resent. */
export function receiveChunks(inflow: Inflow, chunks: Chunk[]): number {
  if (chunks.length === 0 || inflow.length > MAX_BACKLOG) return 0
  const { early, lines } = inflow
  const linesBefore = lines.length
  for (const chunk of chunks) {
    const number = restoreSerial(chunk.number, inflow.received)
    if (number > inflow.received && number <= inflow.received + WINDOW) early.set(number, chunk.bytes)
  }
  for (let bytes = early.get(inflow.received + 1); bytes; bytes = early.get(inflow.received + 1)) {
    early.delete(++inflow.received)
    for (const [index, piece] of inflow.decoder.decode(bytes, { stream: true }).split('\n').entries()) {
      if (index > 0) endLine(inflow)
      if (inflow.partial.length <= MAX_MESSAGE_LENGTH) inflow.partial += piece
    }
  }
  return lines.length - linesBefore
}

function endLine(inflow: Inflow): void {
  inflow.lines.push(inflow.partial)
  inflow.length += inflow.partial.length + 1
  inflow.partial = ''
}

/** The line that makes a client's later messages wait until this many of its shots have been fired. */
export const markOf = (shots: number): string => `#${shots}`

/**
 * Hands over each whole message, in order, as far as a mark above `shotsFired`. If `handle` throws, the messages after
 * that one wait for the next call.
 */
export function drainMessages(
  inflow: Inflow,
  drops: Drops,
  handle: (message: unknown) => void,
  shotsFired = Infinity,
): void {
  const { lines } = inflow
  let taken = 0
  try {
    while (taken < lines.length) {
      const line = lines[taken]
      const isMark = line[0] === '#'
      if (isMark && Number(line.slice(1)) > shotsFired) break
      taken++
      inflow.length -= line.length + 1
      if (isMark) continue
      const message = line.length > MAX_MESSAGE_LENGTH ? undefined : parseLine(line)
      if (message === undefined) drops.message++
      else handle(message)
    }
  } finally {
    if (taken > 0) lines.splice(0, taken)
  }
}

function parseLine(line: string): unknown {
  try {
    return JSON.parse(line)
  } catch {
    return undefined
  }
}

/** Appends chunks to a packet. */
export function writeChunks(writer: BitWriter, chunks: Chunk[]): void {
  writeCount(writer, chunks.length)
  for (const { number, bytes } of chunks) {
    writeBits(writer, number, 16)
    writeBytes(writer, bytes)
  }
}

/** Reads what `writeChunks` wrote. */
export const readChunks = (reader: BitReader): Chunk[] =>
  readList(reader, WINDOW, () => ({ number: readBits(reader, 16), bytes: readBytes(reader, CHUNK_BYTES) }))

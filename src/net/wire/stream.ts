// A reliable, ordered stream of JSON values: one a line, cut into numbered chunks that are resent until acknowledged.
import { rewindError } from '../../check.ts'
import {
  type BitReader,
  type BitWriter,
  readBits,
  readBytes,
  readCount,
  writeBits,
  writeBytes,
  writeCount,
} from './bits.ts'
import type { Drops } from './drops.ts'
import { restoreSerial } from './serial.ts'

const CHUNK_BYTES = 128
const CHUNK_HEADER_BYTES = 4
/** A chunk is cut short to fill a packet, but not to less than this. */
const LEAST_CUT_BYTES = 32
/** How many chunks may be on their way at once, and so how many a receiver holds out of order. */
const WINDOW = 1024
/** The most text that may wait at either end. */
const MAX_BACKLOG = 1 << 20
/** What a line that waits counts for besides its text, so that empty ones are bounded too. */
const LINE_OVERHEAD = 32
/** Far below the depth at which `JSON.stringify`, or a game's own walk, runs out of stack. */
const MAX_DEPTH = 256
/** JSON grows by less than this when it is parsed and written again. The worst case is 9e20, of 21 digits. */
const MOST_GROWTH = 6

/** The longest message of a client, in characters of JSON. */
export const MAX_CLIENT_MESSAGE = 65_536
/** The server's may be longer, so that it can pass any of them on with a sender's name round it. */
export const MAX_SERVER_MESSAGE = MAX_CLIENT_MESSAGE + 1024
/** The bytes that the largest chunk takes in a packet. */
export const MAX_CHUNK_BYTES = CHUNK_BYTES + CHUNK_HEADER_BYTES

/** What a packet's count of chunks may grow by as chunks are added. */
export const CHUNK_COUNT_BYTES = 2

/** A piece of a stream. Once read from a packet, `number` has only its low 16 bits. */
export interface Chunk {
  number: number
  bytes: Uint8Array
}

/** What most packets carry. */
export const NO_CHUNKS: readonly Chunk[] = []

/** The sending end. */
export interface Outflow {
  /** The length of all that is not yet acknowledged: `text`, `uncut` and `chunks`. */
  backlog: number
  /** Lines not yet encoded, and before them bytes not yet cut into chunks. */
  text: string
  uncut: Uint8Array
  /** Chunks not yet acknowledged, oldest first. */
  readonly chunks: (Chunk & { sentAt: number })[]
  acknowledged: number
}

/** The receiving end. */
export interface Inflow {
  /** The size of `lines`. */
  backlog: number
  readonly maxLength: number
  /** Every chunk up to this number has been joined to the lines. */
  received: number
  readonly early: Map<number, Uint8Array>
  readonly decoder: TextDecoder
  /** Whole lines not yet taken. */
  readonly lines: string[]
  /** The line in progress. Past the limit it stops growing, and is dropped when it ends. */
  partial: string
}

const encoder = /* @__PURE__ */ new TextEncoder()

/** An empty sending end. */
export const createOutflow = (): Outflow => ({
  backlog: 0,
  text: '',
  uncut: new Uint8Array(0),
  chunks: [],
  acknowledged: 0,
})

/** An empty receiving end, for messages of up to `maxLength` characters. */
export const createInflow = (maxLength: number): Inflow => ({
  backlog: 0,
  maxLength,
  received: 0,
  early: new Map(),
  decoder: new TextDecoder(),
  lines: [],
  partial: '',
})

/** A message as a line of a stream. Throws if it is no JSON value, too long or too deep. */
export function encodeMessage(message: unknown, maxLength: number): string {
  const line = JSON.stringify(message)
  if (line === undefined) throw rewindError(`a message of type ${typeof message} cannot be sent. Send a JSON value.`)
  if (line.length > maxLength)
    throw rewindError(`a message is ${line.length} characters of JSON. Split it: the limit is ${maxLength}.`)
  if (isTooDeep(message, line, maxLength))
    throw rewindError(`a message is nested more than ${MAX_DEPTH} deep. Flatten it.`)
  return line
}

function isTooDeep(message: unknown, line: string, maxLength: number): boolean {
  // Like its length, the depth of the server's has room for a wrapper.
  const limit = maxLength === MAX_CLIENT_MESSAGE ? MAX_DEPTH : 2 * MAX_DEPTH
  return line.length > 2 * limit && isDeeper(message, limit)
}

const isDeeper = (value: unknown, limit: number): boolean =>
  typeof value === 'object' &&
  value !== null &&
  typeof Reflect.get(value, 'toJSON') !== 'function' &&
  (limit === 0 || Object.values(value).some((inner) => isDeeper(inner, limit - 1)))

/** Queues a line. Returns false, and queues nothing, if the peer is too far behind. */
export function queueLine(outflow: Outflow, line: string): boolean {
  if (outflow.backlog + line.length > MAX_BACKLOG) return false
  outflow.text += `${line}\n`
  outflow.backlog += line.length + 1
  return true
}

/** The bytes that chunks take in a packet. */
export function bytesOf(chunks: readonly Chunk[]): number {
  let sum = 0
  for (let index = 0; index < chunks.length; index++) sum += chunks[index].bytes.length + CHUNK_HEADER_BYTES
  return sum
}

/** The oldest chunks that were last sent before `sentBefore`, and then new ones, up to `maxBytes`. They are marked as sent. */
export function takeDueChunks(outflow: Outflow, now: number, sentBefore: number, maxBytes: number): readonly Chunk[] {
  if (outflow.backlog === 0) return NO_CHUNKS
  const due: Chunk[] = []
  let left = maxBytes
  for (let index = 0; index < WINDOW; index++) {
    const chunk = outflow.chunks.at(index) ?? cutChunk(outflow, left - CHUNK_HEADER_BYTES)
    if (!chunk) break
    if (chunk.sentAt > sentBefore) continue
    left -= chunk.bytes.length + CHUNK_HEADER_BYTES
    if (left < 0) break
    chunk.sentAt = now
    due.push(chunk)
  }
  return due
}

function cutChunk(outflow: Outflow, mostBytes: number): Outflow['chunks'][number] | undefined {
  if (outflow.uncut.length === 0 && outflow.text !== '') {
    outflow.uncut = encoder.encode(outflow.text)
    outflow.backlog += outflow.uncut.length - outflow.text.length
    outflow.text = ''
  }
  const { uncut, chunks } = outflow
  if (uncut.length === 0 || mostBytes < Math.min(uncut.length, LEAST_CUT_BYTES)) return undefined
  const bytes = uncut.subarray(0, Math.min(mostBytes, CHUNK_BYTES))
  outflow.uncut = uncut.subarray(bytes.length)
  chunks.push({ number: outflow.acknowledged + chunks.length + 1, bytes, sentAt: -Infinity })
  return chunks[chunks.length - 1]
}

/** Makes every unacknowledged chunk due again. */
export function resendChunks({ chunks }: Outflow): void {
  for (const chunk of chunks) chunk.sentAt = -Infinity
}

/** All that a stream still holds, as far as its window goes, in batches of `maxBytes`. For the end of a connection. */
export function takeLastChunks(outflow: Outflow, maxBytes: number): (readonly Chunk[])[] {
  resendChunks(outflow)
  const batches: (readonly Chunk[])[] = []
  for (;;) {
    const batch = takeDueChunks(outflow, 0, -Infinity, maxBytes)
    if (batch.length === 0) return batches
    batches.push(batch)
  }
}

/** How many chunks a stream has sent. */
export const chunkCountOf = ({ acknowledged, chunks }: Outflow): number => acknowledged + chunks.length

/** Forgets every chunk up to the one whose number has these low bits. */
export function acknowledgeChunks(outflow: Outflow, low: number): void {
  const count = restoreSerial(low, outflow.acknowledged) - outflow.acknowledged
  if (count <= 0 || count > outflow.chunks.length) return
  for (const { bytes } of outflow.chunks.splice(0, count)) outflow.backlog -= bytes.length
  outflow.acknowledged += count
}

/** Whether every chunk has come, up to the one whose number has these low bits. */
export const hasChunks = ({ received }: Inflow, low: number): boolean => restoreSerial(low, received) <= received

/** Takes in a packet's chunks. A full inflow leaves them to be resent. */
export function receiveChunks(inflow: Inflow, chunks: readonly Chunk[]): void {
  if (chunks.length === 0 || inflow.backlog > MAX_BACKLOG) return
  const { early } = inflow
  for (const chunk of chunks) {
    const number = restoreSerial(chunk.number, inflow.received)
    if (number > inflow.received && number <= inflow.received + WINDOW) early.set(number, chunk.bytes)
  }
  for (let bytes = early.get(inflow.received + 1); bytes; bytes = early.get(inflow.received + 1)) {
    early.delete(++inflow.received)
    for (const [index, piece] of inflow.decoder.decode(bytes, { stream: true }).split('\n').entries()) {
      if (index > 0) endLine(inflow)
      if (inflow.partial.length <= inflow.maxLength) inflow.partial += piece
    }
  }
}

function endLine(inflow: Inflow): void {
  inflow.lines.push(inflow.partial)
  inflow.backlog += inflow.partial.length + LINE_OVERHEAD
  inflow.partial = ''
}

function takeLine(inflow: Inflow): string {
  const line = inflow.lines.shift() ?? ''
  inflow.backlog -= line.length + LINE_OVERHEAD
  return line
}

/** The line that makes a client's later messages wait until this many of its shots have been fired. */
export const markOf = (shots: number): string => `#${shots}`

/** The length of the next message; undefined if there is none, or it waits behind a mark above `shotsFired`. */
export function nextMessageLength(inflow: Inflow, shotsFired: number): number | undefined {
  while (inflow.backlog > 0) {
    const [line] = inflow.lines
    if (line[0] !== '#') return line.length
    if (Number(line.slice(1)) > shotsFired) break
    takeLine(inflow)
  }
  return undefined
}

/** Hands over the next message. One that is not JSON, or could not be sent on, is counted and dropped. */
export function takeMessage(inflow: Inflow, drops: Drops, handle: (message: unknown) => void): void {
  const message = parseLine(takeLine(inflow), inflow.maxLength)
  if (message === undefined) drops.message++
  else handle(message)
}

/** Hands over every whole message of a stream that has no marks. */
export function drainMessages(inflow: Inflow, drops: Drops, handle: (message: unknown) => void): void {
  while (inflow.backlog > 0) takeMessage(inflow, drops, handle)
}

function parseLine(line: string, maxLength: number): unknown {
  if (line.length > maxLength) return undefined
  try {
    const message: unknown = JSON.parse(line)
    if (isTooDeep(message, line, maxLength)) return undefined
    return line.length * MOST_GROWTH > maxLength && JSON.stringify(message).length > maxLength ? undefined : message
  } catch {
    return undefined
  }
}

/** Appends chunks to a packet. */
export function writeChunks(writer: BitWriter, chunks: readonly Chunk[]): void {
  writeCount(writer, chunks.length)
  for (let index = 0; index < chunks.length; index++) {
    writeBits(writer, chunks[index].number, 16)
    writeBytes(writer, chunks[index].bytes)
  }
}

/** Reads what `writeChunks` wrote. */
export function readChunks(reader: BitReader): readonly Chunk[] {
  const count = readCount(reader, WINDOW)
  if (count === 0) return NO_CHUNKS
  const chunks: Chunk[] = []
  while (chunks.length < count && !reader.failed)
    chunks.push({ number: readBits(reader, 16), bytes: readBytes(reader, CHUNK_BYTES) })
  return chunks
}

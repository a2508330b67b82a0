import type { Vec3 } from '../../geometry/vector.ts'

/** Packs values into bytes, least significant bit first. */
export interface BitWriter {
  readonly bytes: Uint8Array
  readonly view: DataView
  /** Bits written so far. */
  length: number
  /** The last, unfinished 32 bits, which are not yet in `bytes`. */
  word: number
}

/** Unpacks what a `BitWriter` packed. It never throws: past the end it reads zeros and is marked as `failed`. */
export interface BitReader {
  bytes: Uint8Array
  offset: number
  end: number
  /** Bits taken from `bytes` and not yet read, and how many there are. */
  spare: number
  spareCount: number
  failed: boolean
}

const MAX_TEXT_LENGTH = 256
/** The most bytes of a text. UTF-8 takes at most three for each UTF-16 unit. */
export const MAX_TEXT_BYTES = 3 * MAX_TEXT_LENGTH
/** Past this, 32 bits would round a place by more than 1/8000 of a unit. */
const FAR = 4096

const float = /* @__PURE__ */ new DataView(/* @__PURE__ */ new ArrayBuffer(8))

/** A writer with room for `capacity` bytes. */
export function createWriter(capacity: number): BitWriter {
  const bytes = new Uint8Array(capacity + 8)
  return { bytes, view: new DataView(bytes.buffer), length: 0, word: 0 }
}

/** Empties a writer. */
export function restart(writer: BitWriter): BitWriter {
  writer.length = writer.word = 0
  return writer
}

/** Appends the low `count` bits of `value`, from 1 to 32. */
export function writeBits(writer: BitWriter, value: number, count: number): void {
  const bits = value & (-1 >>> (32 - count))
  const used = writer.length & 31
  writer.word |= bits << used
  if (used + count >= 32) {
    writer.view.setInt32((writer.length >>> 5) << 2, writer.word, true)
    writer.word = used === 0 ? 0 : bits >>> (32 - used)
  }
  writer.length += count
}

/** Appends `count` bits from `words`, beginning at word `start`. The bits after them in the last word must be zero. */
export function writeWords(writer: BitWriter, words: Int32Array, start: number, count: number): void {
  const { view } = writer
  const used = writer.length & 31
  const end = ((writer.length + count) >>> 5) << 2
  let offset = (writer.length >>> 5) << 2
  let { word } = writer
  // Unrolled from writeBits: copying records is most of the work of building a packet.
  for (let index = start, left = count; left > 0; index++, left -= 32) {
    word |= words[index] << used
    if (offset === end) break
    view.setInt32(offset, word, true)
    offset += 4
    word = (words[index] >>> 1) >>> (31 - used)
  }
  writer.word = word
  writer.length += count
}

/** Appends a whole number below 2³² − 1 in Elias gamma code: 0 takes one bit, and each doubling two more. */
export function writeCount(writer: BitWriter, value: number): void {
  const width = 31 - Math.clz32(value + 1)
  writeBits(writer, 1 << width, width + 1)
  if (width > 0) writeBits(writer, value + 1, width)
}

/** The bits that `writeCount` takes for `value`. */
export const countBits = (value: number): number => 63 - 2 * Math.clz32(value + 1)

/** Appends an IEEE 754 number of 32 or 64 bits. */
export function writeFloat(writer: BitWriter, value: number, bits: 32 | 64): void {
  if (bits === 32) float.setFloat32(0, value, true)
  else float.setFloat64(0, value, true)
  for (let offset = 0; offset < bits / 8; offset += 4) writeBits(writer, float.getInt32(offset, true), 32)
}

/** Appends one bit, and returns it, so that what it announces can follow in an `if`. */
export function writeFlag(writer: BitWriter, flag: boolean): boolean {
  writeBits(writer, flag ? 1 : 0, 1)
  return flag
}

/** Appends a place in the world, in 32 bits an axis unless it is too far out for that. */
export function writePoint(writer: BitWriter, point: Vec3): void {
  const isFar = writeFlag(writer, Math.max(Math.abs(point[0]), Math.abs(point[1]), Math.abs(point[2])) > FAR)
  for (const value of point) writeFloat(writer, value, isFar ? 64 : 32)
}

/** Appends the first 256 characters of `text`, as a count and that many bytes of UTF-8. */
export function writeText(writer: BitWriter, text: string): void {
  const bytes = new TextEncoder().encode(text.slice(0, MAX_TEXT_LENGTH))
  writeCount(writer, bytes.length)
  for (const byte of bytes) writeBits(writer, byte, 8)
}

/** Pads to a whole byte and returns the number of bytes, which are then all in `writer.bytes`. */
export function finish(writer: BitWriter): number {
  writer.view.setInt32((writer.length >>> 5) << 2, writer.word, true)
  return (writer.length + 7) >>> 3
}

/** A reader at the start of `bytes`. */
export const createReader = (bytes: Uint8Array): BitReader => ({
  bytes,
  offset: 0,
  end: bytes.length,
  spare: 0,
  spareCount: 0,
  failed: false,
})

/** Points a reader at a stretch of `bytes`. */
export function restartReader(reader: BitReader, bytes: Uint8Array, start: number, end: number): BitReader {
  reader.bytes = bytes
  reader.offset = start
  reader.end = end
  reader.spare = reader.spareCount = 0
  reader.failed = false
  return reader
}

/** Reads `count` bits, from 0 to 32, as an unsigned number. */
export function readBits(reader: BitReader, count: number): number {
  if (count > 24) return readBits(reader, 16) + readBits(reader, count - 16) * 0x10000
  while (reader.spareCount < count) {
    if (reader.offset < reader.end) reader.spare |= reader.bytes[reader.offset++] << reader.spareCount
    else reader.failed = true
    reader.spareCount += 8
  }
  const value = reader.spare & ((1 << count) - 1)
  reader.spare >>>= count
  reader.spareCount -= count
  return value
}

/** Reads what `writeCount` wrote. A value above `max` fails the reader and reads as 0. */
export function readCount(reader: BitReader, max = 0xfffffffe): number {
  let width = 0
  while (width < 32 && readBits(reader, 1) === 0) width++
  if (width === 0) return 0
  const value = (width < 30 ? 1 << width : 2 ** width) + readBits(reader, width) - 1
  if (value <= max) return value
  reader.failed = true
  return 0
}

/** Reads what `writeFloat` wrote. A value that is not finite fails the reader. */
export function readFloat(reader: BitReader, bits: 32 | 64): number {
  for (let offset = 0; offset < bits / 8; offset += 4) float.setUint32(offset, readBits(reader, 32), true)
  const value = bits === 32 ? float.getFloat32(0, true) : float.getFloat64(0, true)
  if (!Number.isFinite(value)) reader.failed = true
  return value
}

/** Reads what `writeFlag` wrote. */
export const readFlag = (reader: BitReader): boolean => readBits(reader, 1) === 1

/** Reads what `writePoint` wrote. */
export function readPoint(reader: BitReader): Vec3 {
  const bits = readFlag(reader) ? 64 : 32
  return [readFloat(reader, bits), readFloat(reader, bits), readFloat(reader, bits)]
}

/** Reads what `writeText` wrote. */
export function readText(reader: BitReader): string {
  const bytes = new Uint8Array(readCount(reader, MAX_TEXT_BYTES))
  for (let index = 0; index < bytes.length; index++) bytes[index] = readBits(reader, 8)
  return new TextDecoder().decode(bytes)
}

/** Whether every byte was read, and no more. */
export const isSpent = (reader: BitReader): boolean => !reader.failed && reader.offset === reader.end

/** Folds a signed 32-bit number so that small sizes give small codes: 0, −1, 1, −2 become 0, 1, 2, 3. */
export const zigzag = (value: number): number => ((value << 1) ^ (value >> 31)) >>> 0

/** Undoes `zigzag`. */
export const unzigzag = (code: number): number => (code >>> 1) ^ -(code & 1)

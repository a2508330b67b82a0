// An entity's quantised values, as differences from what its two baselines predict. docs/wire-format.md has the format.
// The codes are fixed, so a record depends on nothing but states that its reader was sent.
import { type BitReader, type BitWriter, readBits, readCount, writeBits, writeCount } from './bits.ts'

/** How many snapshots back an acknowledgement still counts, and so how many a client may have to keep. */
export const SNAPSHOT_WINDOW = 128

/** The most entities that a server replicates at once. */
export const MAX_ENTITIES = 50_000

/** The most snapshots from an entity's earlier baseline to its later one. */
export const MAX_BASELINE_GAP = 8

/** What the values of a record are like, by their index. */
export interface ValueKinds {
  /** The steps in a whole turn of a value that loops, or 0. */
  readonly loops: Int32Array
  /** 1 for a value that is blended, and so is likely to go on changing as it did. */
  readonly isSmooth: Uint8Array
}

/** What both sides expect of a record: each value as it was, and how far it would have moved since at a steady speed. */
export interface Forecast extends ValueKinds {
  readonly baseline: Int32Array
  readonly steps: Int32Array
}

/** A record's net id and its baselines' ages, and the count of records that may come before it. */
const MOST_PREFIX_BITS = 140
/** The longest symbol, a width, and 32 bits. */
const MOST_VALUE_BITS = 43
const WIDTH_BITS = 5

/** The most bits that a record of so many values takes. */
export const mostBitsFor = (valueCount: number): number => MOST_PREFIX_BITS + MOST_VALUE_BITS * valueCount

// A moving value begins with a symbol. It says what the value is measured from, and how many bits wide that distance is.
/** The first symbols stand for the widths below this. They cover rounding, gentle curves and an unsteady hand. */
const SMALL_WIDTHS = 6
/** The next stand for widths near that of the forecast step, from this much less. They cover stopping and turning. */
const NEAR_BELOW = 2
/** After this symbol the width is written out. */
const ANY_WIDTH = 10
/** Added to a symbol if the value is measured from its baseline, and not from the forecast. */
const FROM_BASELINE = 11

/** A prefix code, in the order in which its bits are written. */
interface Code {
  readonly lengths: readonly number[]
  readonly bits: number[]
  /** By a 1 followed by the bits that were read, the symbol; −1 if more are needed. */
  readonly symbols: Int8Array
}

/** The canonical prefix code with these lengths, as in DEFLATE. */
function createCode(lengths: readonly number[]): Code {
  const longest = Math.max(...lengths)
  const code: Code = { lengths, bits: lengths.map(() => 0), symbols: new Int8Array(2 << longest).fill(-1) }
  for (let length = 1, next = 0; length <= longest; length++, next *= 2) {
    for (const [symbol, own] of lengths.entries()) {
      if (own !== length) continue
      for (let bit = 0; bit < length; bit++) code.bits[symbol] |= ((next >> (length - 1 - bit)) & 1) << bit
      code.symbols[(1 << length) | next++] = symbol
    }
  }
  return code
}

// Huffman codes for the players of `demo/shooter`, flattened so that no symbol is dear in another game.
const SLOW_CODE = /* @__PURE__ */ createCode([5, 4, 3, 4, 4, 4, 7, 7, 6, 7, 7, 5, 4, 4, 3, 4, 6, 7, 7, 5, 6, 3])
const FAST_CODE = /* @__PURE__ */ createCode([4, 2, 3, 5, 4, 3, 5, 6, 5, 7, 7, 5, 7, 7, 6, 6, 6, 5, 4, 5, 6, 6])

/** A forecast of zeros, for values of these kinds. */
export const createForecast = ({ loops, isSmooth }: ValueKinds): Forecast => ({
  loops,
  isSmooth,
  baseline: new Int32Array(loops.length),
  steps: new Int32Array(loops.length),
})

/** Expects the values that start at `at` to stay as they are. */
export function setBaseline({ baseline, steps }: Forecast, values: Int32Array, at: number): void {
  for (let index = 0; index < baseline.length; index++) {
    baseline[index] = values[at + index]
    steps[index] = 0
  }
}

/** Expects the baseline to move on for `age` snapshots, as it did in the `gap` snapshots since the values at `at`. */
export function extrapolate(forecast: Forecast, earlier: Int32Array, at: number, age: number, gap: number): void {
  const { baseline, steps, loops, isSmooth } = forecast
  for (let index = 0; index < steps.length; index++) {
    if (isSmooth[index] === 0 || baseline[index] === earlier[at + index]) continue
    const moved = shortWay(baseline[index] - earlier[at + index], loops[index])
    steps[index] = age === gap ? moved : shortWay(Math.round((moved * age) / gap), loops[index])
  }
}

/** A difference, wrapped round its loop or else at 32 bits. Either wrap is undone exactly by `moveBy`. */
const shortWay = (difference: number, loop: number): number =>
  (loop === 0 || 2 * Math.abs(difference) < loop ? difference : difference - loop * Math.round(difference / loop)) | 0

const moveBy = (value: number, difference: number, loop: number): number =>
  (loop === 0 ? value + difference : value + difference - loop * Math.floor((value + difference) / loop)) | 0

/** The bits in a number's size: 0 for 0, 1 for ±1, 2 for ±2 and ±3. */
const widthOf = (value: number): number => 32 - Math.clz32(Math.abs(value))

/** Writes a number whose width is known. Its sign takes the place of its leading 1. */
function writeSized(writer: BitWriter, value: number, width: number): void {
  if (width > 0) writeBits(writer, (Math.abs(value) << 1) | (value >>> 31), width)
}

function readSized(reader: BitReader, width: number): number {
  if (width === 0) return 0
  const bits = readBits(reader, width)
  const size = (1 << (width - 1)) | (bits >>> 1)
  return (bits & 1 ? -size : size) | 0
}

function symbolOf(width: number, stepWidth: number): number {
  if (width < SMALL_WIDTHS) return width
  const near = SMALL_WIDTHS + NEAR_BELOW + width - stepWidth
  return near >= SMALL_WIDTHS && near < ANY_WIDTH ? near : ANY_WIDTH
}

const costOf = ({ lengths }: Code, symbol: number, base: number, width: number): number =>
  lengths[base + symbol] + (symbol === ANY_WIDTH ? WIDTH_BITS : 0) + width

/** Appends how the values at `at` differ from the forecast. */
export function writeRecord(writer: BitWriter, forecast: Forecast, values: Int32Array, at: number): void {
  const { baseline, steps, loops } = forecast
  // Most values that were still stay so. Only the others are listed, and so a wide entity costs no more than a narrow one.
  for (let index = steps.length - 1, passed = 0; index >= 0; index--) {
    if (steps[index] !== 0) continue
    if (values[at + index] === baseline[index]) passed++
    else {
      const change = shortWay(values[at + index] - baseline[index], loops[index])
      writeBits(writer, 1, 1)
      writeCount(writer, passed)
      writeBits(writer, widthOf(change) - 1, WIDTH_BITS)
      writeSized(writer, change, widthOf(change))
      passed = 0
    }
  }
  writeBits(writer, 0, 1)
  for (let index = 0; index < steps.length; index++) {
    if (steps[index] === 0) continue
    const change = shortWay(values[at + index] - baseline[index], loops[index])
    writeMoving(writer, change, shortWay(change - steps[index], loops[index]), steps[index])
  }
}

/** Writes whichever takes fewer bits: a value's `change` from its baseline, or the forecast's `error`. */
function writeMoving(writer: BitWriter, change: number, error: number, step: number): void {
  const stepWidth = Math.max(widthOf(step), SMALL_WIDTHS)
  const code = stepWidth > SMALL_WIDTHS ? FAST_CODE : SLOW_CODE
  const changeSymbol = symbolOf(widthOf(change), stepWidth)
  const errorSymbol = symbolOf(widthOf(error), stepWidth)
  const isFromBaseline =
    costOf(code, changeSymbol, FROM_BASELINE, widthOf(change)) <= costOf(code, errorSymbol, 0, widthOf(error))
  const distance = isFromBaseline ? change : error
  const symbol = isFromBaseline ? FROM_BASELINE + changeSymbol : errorSymbol
  writeBits(writer, code.bits[symbol], code.lengths[symbol])
  if (symbol % FROM_BASELINE === ANY_WIDTH) writeBits(writer, widthOf(distance) - 1, WIDTH_BITS)
  writeSized(writer, distance, widthOf(distance))
}

/** Reads into `out` what `writeRecord` wrote with the same forecast. Anything else may fail the reader. */
export function readRecord(reader: BitReader, forecast: Forecast, out: Int32Array): void {
  const { baseline, steps, loops } = forecast
  out.set(baseline)
  for (let index = steps.length; readBits(reader, 1) === 1 && !reader.failed; ) {
    for (let left = readCount(reader, steps.length); left >= 0 && index >= 0; ) if (steps[--index] === 0) left--
    if (index < 0) reader.failed = true
    else out[index] = moveBy(baseline[index], readSized(reader, readBits(reader, WIDTH_BITS) + 1), loops[index])
  }
  for (let index = 0; index < steps.length; index++)
    if (steps[index] !== 0) out[index] = moveBy(baseline[index], readMoving(reader, steps[index]), loops[index])
}

/** Returns a value's change from its baseline. */
function readMoving(reader: BitReader, step: number): number {
  const stepWidth = Math.max(widthOf(step), SMALL_WIDTHS)
  const { symbols } = stepWidth > SMALL_WIDTHS ? FAST_CODE : SLOW_CODE
  let node = 1
  while (symbols[node] < 0) node = (node << 1) | readBits(reader, 1)
  let width = symbols[node] % FROM_BASELINE
  if (width === ANY_WIDTH) width = readBits(reader, WIDTH_BITS) + 1
  else if (width >= SMALL_WIDTHS) width += stepWidth - SMALL_WIDTHS - NEAR_BELOW
  if (width > 32) reader.failed = true
  return readSized(reader, Math.min(width, 32)) + (symbols[node] < FROM_BASELINE ? step : 0)
}

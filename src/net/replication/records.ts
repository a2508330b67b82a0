// The records that were encoded for the newest frame. Most clients have the same few baselines, so a record is encoded
// once and copied into many packets.
import { resized } from '../../columns.ts'
import { type BitWriter, createWriter, finish, restart, writeBits, writeCount } from '../wire/bits.ts'
import {
  createForecast,
  extrapolate,
  type Forecast,
  mostBitsFor,
  setBaseline,
  type ValueKinds,
  writeRecord,
} from '../wire/record.ts'
import type { BackFill } from './back-fill.ts'
import { ABSENT, ENCODED_AT, ENCODED_ON, VALUES, type Versions } from './versions.ts'

// An encoded record is what it was made from, its length in bits, and then those bits.
const VERSION = 0
const EARLIER = 1
const AGE = 2
const GAP = 3
export const LENGTH = 4
export const BITS = 5

/** The bits begin with the 1 that marks the usual record: the next net id, with the same baselines' ages as the last. */
export const USUAL_PREFIX_BITS = 1

/** One frame's encoded records. */
export interface Records {
  readonly versions: Versions
  /** Replaced as it grows. */
  words: Int32Array
  used: number
  readonly writer: BitWriter
  readonly forecast: Forecast
}

/** No records yet, of versions whose values are of these kinds. */
export const createRecords = (versions: Versions, kinds: ValueKinds): Records => ({
  versions,
  words: new Int32Array(1024),
  used: 0,
  writer: createWriter(Math.ceil(mostBitsFor(kinds.loops.length) / 4)),
  forecast: createForecast(kinds),
})

/**
 * Where in `records.words` a version is encoded. Its `baseline` was sent `age` snapshots ago, and `earlier` a further
 * `gap` snapshots before that. Either may be `ABSENT`, and its count is then 0.
 */
export function recordOf(
  records: Records,
  version: number,
  baseline: number,
  age: number,
  earlier: number,
  gap: number,
): number {
  const { rows, serial } = records.versions
  const holder = baseline === ABSENT ? version : baseline
  // With no earlier baseline nothing is extrapolated, so the age only tells a whole record from a difference.
  const ageUsed = gap === 0 ? Math.min(age, 1) : age
  if (rows[holder + ENCODED_ON] === serial) {
    const { words } = records
    const last = rows[holder + ENCODED_AT]
    const isSame = words[last + VERSION] === version && words[last + EARLIER] === earlier
    if (isSame && words[last + AGE] === ageUsed && words[last + GAP] === gap) return last
  }
  return addRecord(records, holder, version, baseline, ageUsed, earlier, gap)
}

/** Encodes a record, and notes it in the row `holder`. Kept apart so that the engine can inline `recordOf`. */
function addRecord(
  records: Records,
  holder: number,
  version: number,
  baseline: number,
  age: number,
  earlier: number,
  gap: number,
): number {
  const { forecast, writer } = records
  const { rows, serial } = records.versions
  setBaseline(forecast, rows, baseline + VALUES)
  if (gap > 0) extrapolate(forecast, rows, earlier + VALUES, age, gap)
  encode(records, version)
  // A whole record ends by saying that it has no back-fill.
  if (baseline === ABSENT) writeBits(writer, 0, 1)
  const record = store(records)
  const { words } = records
  words[record + VERSION] = version
  words[record + EARLIER] = earlier
  words[record + AGE] = age
  words[record + GAP] = gap
  rows[holder + ENCODED_ON] = serial
  rows[holder + ENCODED_AT] = record
  return record
}

/** Where a version is encoded whole, and followed by its back-fill; −1 if the two might not fit in a packet. */
export function backFilledRecordOf(records: Records, version: number, { agoMs, values }: BackFill): number {
  const { forecast, writer } = records
  const { rows } = records.versions
  setBaseline(forecast, rows, ABSENT + VALUES)
  encode(records, version)
  writeBits(writer, 1, 1)
  writeCount(writer, agoMs)
  setBaseline(forecast, rows, version + VALUES)
  writeRecord(writer, forecast, values, 0)
  return writer.length + mostBitsFor(0) <= mostBitsFor(values.length) ? store(records) : -1
}

function encode({ writer, forecast, versions }: Records, version: number): void {
  writeBits(restart(writer), 1, USUAL_PREFIX_BITS)
  writeRecord(writer, forecast, versions.rows, version + VALUES)
}

/** Moves what the writer holds to the end of the records. */
function store(records: Records): number {
  const { writer, used: record } = records
  const wordCount = (finish(writer) + 3) >> 2
  records.used += BITS + wordCount
  if (records.used > records.words.length) records.words = resized(records.words, 2 * records.used)
  const { words } = records
  words[record + LENGTH] = writer.length
  for (let word = 0; word < wordCount; word++) words[record + BITS + word] = writer.view.getInt32(4 * word, true)
  return record
}

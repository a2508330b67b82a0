// The history of the replicated fields. A version is an entity's quantised state from one change until the next. All
// are rows of one array, and each is named by where it starts.
import { resized } from '../../components/columns.ts'
import { createWriter, finish, restart, writeBits } from '../wire/bits.ts'
import { maxRecordBits, writeRecord } from '../wire/record.ts'

/** The serial of the frame on which it began. It also tells a row's present version from its earlier ones. */
export const BEGAN = 0
/** The serial of the frame on which the next began, or 0. */
export const ENDED = 1
/** The version before it that was sent to anyone. */
export const PREVIOUS = 2
/** The rig that its entity last had with it. */
export const RIG = 3
/** Links the ended versions in their order, and the free rows. */
const NEXT = 4
/** 1 once it has been encoded. Until then no client can have it, so the next change may overwrite it. */
const IS_SENT = 5
/** The last record encoded from it as a baseline, or of it whole: on which frame, of which version, and where it is. */
const ENCODED_ON = 6
const ENCODED_FOR = 7
const ENCODED_AT = 8
/** The values that `state/layout.ts` describes. */
export const VALUES = 9

/** The version of no entity. It is sent as a removal, and is the baseline of a record that has none. */
export const ABSENT = 0

/** Where in an encoded record its length in bits is, and where those bits begin. */
export const LENGTH = 0
export const BITS = 1
/** A record's bits begin with those of the usual case: no slot skipped, and the same age of baseline as before. */
export const USUAL_PREFIX_BITS = 2
const USUAL_PREFIX = 0b01

/** The versions that a client may have or a shot may meet. */
export interface Versions {
  readonly ends: readonly number[]
  readonly rowLength: number
  rows: Int32Array
  used: number
  firstFree: number
  oldestEnded: number
  newestEnded: number
  /** The serial of the newest frame. */
  serial: number
  /** Every version in force on a later frame than this is still kept. */
  expired: number
  /** The records encoded for the newest frame. Most clients have one of a few baselines, so each is copied many times. */
  records: Int32Array
  recordsUsed: number
  readonly writer: ReturnType<typeof createWriter>
}

const FIRST_ROWS = 256
const GROWTH = 1.2

/** Holds only `ABSENT`. `ends` is the layout's. */
export function createVersions(ends: readonly number[]): Versions {
  const rowLength = VALUES + ends[ends.length - 1]
  return {
    ends,
    rowLength,
    rows: new Int32Array(FIRST_ROWS * rowLength),
    used: rowLength,
    firstFree: ABSENT,
    oldestEnded: ABSENT,
    newestEnded: ABSENT,
    serial: 0,
    expired: 0,
    records: new Int32Array(1024),
    recordsUsed: 0,
    writer: createWriter(Math.ceil(maxRecordBits(ends) / 8)),
  }
}

/** Moves on to a new frame, and frees the versions that ended more than `keptFrames` before it. */
export function advanceVersions(versions: Versions, serial: number, keptFrames: number): void {
  const { rows } = versions
  versions.serial = serial
  versions.recordsUsed = 0
  versions.expired = Math.max(versions.expired, serial - keptFrames)
  for (
    let row = versions.oldestEnded;
    row !== ABSENT && rows[row + ENDED] <= versions.expired;
    row = versions.oldestEnded
  ) {
    versions.oldestEnded = rows[row + NEXT]
    rows[row + NEXT] = versions.firstFree
    versions.firstFree = row
  }
}

/** Begins the version that follows `last`, for the caller to fill in. It may replace `versions.rows`. */
export function beginVersion(versions: Versions, last: number): number {
  const isKept = last === ABSENT || versions.rows[last + IS_SENT] === 1
  const version = isKept ? takeRow(versions) : last
  const { rows } = versions
  if (isKept) {
    endVersion(versions, last)
    rows[version + PREVIOUS] = last
    rows[version + ENDED] = rows[version + IS_SENT] = rows[version + ENCODED_ON] = 0
  }
  rows[version + BEGAN] = versions.serial
  return version
}

function takeRow(versions: Versions): number {
  const { firstFree, used, rowLength } = versions
  if (firstFree !== ABSENT) {
    versions.firstFree = versions.rows[firstFree + NEXT]
    return firstFree
  }
  versions.used += rowLength
  if (versions.used > versions.rows.length) versions.rows = resized(versions.rows, Math.ceil(GROWTH * versions.used))
  return used
}

/** Ends a version on the newest frame. */
export function endVersion(versions: Versions, version: number): void {
  if (version === ABSENT) return
  const { rows } = versions
  rows[version + ENDED] = versions.serial
  rows[version + NEXT] = ABSENT
  if (versions.oldestEnded === ABSENT) versions.oldestEnded = version
  else rows[versions.newestEnded + NEXT] = version
  versions.newestEnded = version
}

/** Where in `versions.records` a version is encoded against a baseline. It may replace that array. */
export function recordOf(versions: Versions, version: number, baseline: number): number {
  const { rows } = versions
  const holder = baseline === ABSENT ? version : baseline
  const target = baseline === ABSENT ? ABSENT : version
  if (rows[holder + ENCODED_ON] !== versions.serial || rows[holder + ENCODED_FOR] !== target) {
    rows[holder + ENCODED_ON] = versions.serial
    rows[holder + ENCODED_FOR] = target
    rows[holder + ENCODED_AT] = encode(versions, version, baseline)
  }
  return rows[holder + ENCODED_AT]
}

function encode(versions: Versions, version: number, baseline: number): number {
  const { rows, writer, recordsUsed: record } = versions
  rows[version + IS_SENT] = 1
  writeBits(restart(writer), USUAL_PREFIX, USUAL_PREFIX_BITS)
  writeRecord(writer, versions.ends, rows, version + VALUES, baseline + VALUES)
  const wordCount = (finish(writer) + 3) >> 2
  versions.recordsUsed += BITS + wordCount
  if (versions.recordsUsed > versions.records.length)
    versions.records = resized(versions.records, 2 * versions.recordsUsed)
  const { records } = versions
  records[record + LENGTH] = writer.length
  for (let word = 0; word < wordCount; word++) records[record + BITS + word] = writer.view.getInt32(4 * word, true)
  return record
}

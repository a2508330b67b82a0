// The history of the replicated fields. A version is an entity's quantised state from one change until the next. All
// are rows of one array, and each is named by where it starts.
import { resized } from '../../columns.ts'

/** The serial of the frame on which it began, which also tells a row's present version from its earlier ones. */
export const BEGAN = 0
/** The packed time of that frame. */
export const BEGAN_AT = 1
/** The serial of the frame on which the next began, or 0. */
export const ENDED = 2
/** The version before it, or `ABSENT` if nothing is known of the time just before. Read it through `previousOf`. */
export const PREVIOUS = 3
/** The rig that its entity last had with it. */
export const RIG = 4
/** Links the ended versions in their order, and the free rows. */
const NEXT = 5
/** Where `records.ts` put the last record that it encoded from this as a baseline, or of this whole. */
export const ENCODED_AT = 6
/** The serial of the frame on which it did. */
export const ENCODED_ON = 7
/** The values that `state/layout.ts` describes. */
export const VALUES = 8

/** The version of no entity. It is sent as a removal, and is the baseline of a record that has none. */
export const ABSENT = 0

/** The versions that a client may have or a shot may meet. */
export interface Versions {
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
}

const FIRST_ROWS = 256
const GROWTH = 1.2

/** Holds only `ABSENT`. */
export const createVersions = (valueCount: number): Versions => ({
  rowLength: VALUES + valueCount,
  rows: new Int32Array(FIRST_ROWS * (VALUES + valueCount)),
  used: VALUES + valueCount,
  firstFree: ABSENT,
  oldestEnded: ABSENT,
  newestEnded: ABSENT,
  serial: 0,
  expired: 0,
})

/** Moves on to a new frame, and frees the versions that ended more than `keptFrames` and `extraFrames` before it. */
export function advanceVersions(versions: Versions, serial: number, keptFrames: number, extraFrames: number): void {
  const { rows } = versions
  versions.serial = serial
  versions.expired = Math.max(versions.expired, serial - keptFrames)
  for (
    let row = versions.oldestEnded;
    row !== ABSENT && rows[row + ENDED] <= versions.expired - extraFrames;
    row = versions.oldestEnded
  ) {
    versions.oldestEnded = rows[row + NEXT]
    rows[row + NEXT] = versions.firstFree
    versions.firstFree = row
  }
}

/** Begins the version that follows `last`, for the caller to fill in. It may replace `versions.rows`. */
export function beginVersion(versions: Versions, last: number, packedTime: number): number {
  const version = takeRow(versions)
  const { rows } = versions
  endVersion(versions, last)
  rows[version + BEGAN] = versions.serial
  rows[version + BEGAN_AT] = packedTime
  rows[version + PREVIOUS] = last
  rows[version + ENDED] = rows[version + ENCODED_ON] = 0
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

/** The version before this one; `ABSENT` if there was none, or its row has been reused. */
export function previousOf(rows: Int32Array, version: number): number {
  const previous = rows[version + PREVIOUS]
  return rows[previous + BEGAN] < rows[version + BEGAN] ? previous : ABSENT
}

/** Goes back from a version to the one in force on the frame with this serial; `ABSENT` if that is not kept. */
export function versionOn(rows: Int32Array, later: number, serial: number): number {
  let version = later
  while (rows[version + BEGAN] > serial) version = previousOf(rows, version)
  return version
}

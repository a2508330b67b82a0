// An entity's quantised values, as differences from a baseline. Each run of values shares one width.
import { type BitReader, type BitWriter, readBits, unzigzag, writeBits, zigzag } from './bits.ts'

/** How many snapshots back an acknowledgement still counts, and so how many a client may have to keep. */
export const SNAPSHOT_WINDOW = 128

/** The most entities that a server replicates at once. */
export const MAX_ENTITIES = 50_000

/** A record's slot and its baseline's age, and the count of records that may come before it. */
const MOST_PREFIX_BITS = 130
/** A run that differs starts with a 1, and its width less one. */
const RUN_BITS = 6
/** A value that differs takes a 1, and up to 32 bits. */
const MOST_VALUE_BITS = 33

/** The most bits that a record takes. `ends` holds the index after each run. */
export const maxRecordBits = (ends: readonly number[]): number =>
  MOST_PREFIX_BITS + RUN_BITS * ends.length + MOST_VALUE_BITS * ends[ends.length - 1]

/** Appends how the values at `at` differ from those at `baseline`. Differences wrap at 32 bits, and so are undone exactly. */
export function writeRecord(
  writer: BitWriter,
  ends: readonly number[],
  values: Int32Array,
  at: number,
  baseline: number,
): void {
  for (let run = 0, start = 0; run < ends.length; start = ends[run++]) {
    const end = ends[run]
    let codes = 0
    for (let index = start; index < end; index++) codes |= zigzag(values[at + index] - values[baseline + index])
    const width = 32 - Math.clz32(codes)
    if (width === 0) writeBits(writer, 0, 1)
    else writeBits(writer, 1 | ((width - 1) << 1), RUN_BITS)
    for (let index = start; index < end && width > 0; index++) {
      const code = zigzag(values[at + index] - values[baseline + index]) | 0
      if (code === 0) writeBits(writer, 0, 1)
      else if (width < 32) writeBits(writer, 1 | (code << 1), width + 1)
      else {
        writeBits(writer, 1, 1)
        writeBits(writer, code, width)
      }
    }
  }
}

/** Reads what `writeRecord` wrote against the same baseline. */
export function readRecord(reader: BitReader, ends: readonly number[], baseline: readonly number[]): number[] {
  const values = baseline.slice()
  let start = 0
  for (const end of ends) {
    if (readBits(reader, 1) === 1) {
      const width = readBits(reader, RUN_BITS - 1) + 1
      for (let index = start; index < end; index++)
        if (readBits(reader, 1) === 1) values[index] = (values[index] + unzigzag(readBits(reader, width))) | 0
    }
    start = end
  }
  return values
}

// How a client says which picture was on its screen.
import { type BitReader, type BitWriter, readBits, readCount, writeBits, writeCount } from './bits.ts'
import type { Receipts } from './serial.ts'

/** A frame that a client drew. */
export interface WireFrame {
  /** The snapshots that it was drawn from. */
  had: Receipts
  /** How far its moment lies before that of the snapshot `had.newest`, in steps of 1/64 ms. It is 0 if the frame was held. */
  behind: number
}

/** A frame that is further behind than this, four minutes, is as good as any older one. */
export const MOST_BEHIND = 2 ** 24

/** A span of time is mostly a frame or a view delay long, so its low bits are not worth a count's code. */
const LOW_BITS = 11

/** A frame for a reader to fill. */
export const blankFrame = (): WireFrame => ({ had: { newest: 0, mask: -1 }, behind: 0 })

/** Appends a whole number of steps of time. */
export function writeSteps(writer: BitWriter, steps: number): void {
  writeCount(writer, steps >>> LOW_BITS)
  writeBits(writer, steps, LOW_BITS)
}

/** Reads what `writeSteps` wrote. */
export const readSteps = (reader: BitReader): number =>
  (readCount(reader, (2 * MOST_BEHIND) >>> LOW_BITS) << LOW_BITS) | readBits(reader, LOW_BITS)

// Counters and times never wrap in memory. The wire carries their low bits, and the reader restores the rest.
import { type BitReader, type BitWriter, readBits, readFlag, writeBits, writeFlag } from './bits.ts'

/** The number nearest to `near` whose low 16 bits are `low`. */
export const restoreSerial = (low: number, near: number): number => near + (((low - near) << 16) >> 16)

/** Times travel in steps of this share of a millisecond. */
export const STEPS_PER_MS = 64

/** Times this far apart never travel as the same number. */
export const DISTINCT_MS = 2 / STEPS_PER_MS

/** A time as it travels: the low 32 bits of its count of 1/64 ms. */
export const packTime = (timeMs: number): number => Math.round(timeMs * STEPS_PER_MS) | 0

/** The time nearest to `nearMs` whose packed form has the low `bits` of `packed`. 32 bits reach nine hours each way. */
export function restoreTime(packed: number, nearMs: number, bits = 32): number {
  const near = Math.round(nearMs * STEPS_PER_MS)
  return (near + (((packed - near) << (32 - bits)) >> (32 - bits))) / STEPS_PER_MS
}

/** Which packets arrived: the newest, and bit n of `mask` for the one n + 1 before it. */
export interface Receipts {
  newest: number
  mask: number
}

/** How many packets before the newest a `Receipts` remembers. */
export const RECEIPT_SPAN = 32

/** Appends the low 16 bits of the newest number, and the mask unless every packet arrived. */
export function writeReceipts(writer: BitWriter, { newest, mask }: Receipts): void {
  writeBits(writer, newest, 16)
  if (writeFlag(writer, mask !== -1)) writeBits(writer, mask, 32)
}

/** Fills `out` with what `writeReceipts` wrote. */
export function readReceipts(reader: BitReader, out: Receipts): Receipts {
  out.newest = readBits(reader, 16)
  out.mask = readFlag(reader) ? readBits(reader, 16) | (readBits(reader, 16) << 16) : -1
  return out
}

/** Whether `receipts` lists packet `number`. */
export function hasReceipt({ newest, mask }: Receipts, number: number): boolean {
  const age = newest - number
  return age === 0 || (age > 0 && age <= RECEIPT_SPAN && ((mask >>> (age - 1)) & 1) === 1)
}

/** The bits of `receipts.mask` for packets that `before` may not list. */
export function newReceipts(receipts: Receipts, before: Receipts): number {
  const ahead = receipts.newest - before.newest
  if (ahead < 0 || ahead >= RECEIPT_SPAN) return receipts.mask
  return receipts.mask & ~(ahead === 0 ? before.mask : (before.mask << ahead) | (1 << (ahead - 1)))
}

/** Whether packet `number` is certainly one that has not arrived before. */
export const isFresh = (receipts: Receipts, number: number): boolean =>
  number >= receipts.newest - RECEIPT_SPAN && !hasReceipt(receipts, number)

/** What has arrived from a peer, and the recent share of packets that never did. */
export interface Arrivals extends Receipts {
  loss: number
}

/** Packets are numbered from 1, so everything earlier counts as having arrived. */
export const createArrivals = (): Arrivals => ({ newest: 0, mask: -1, loss: 0 })

/** The weight of one packet in a measure of loss. */
const LOSS_WEIGHT = 1 / 256

/** Folds the fate of one more packet into a share of packets lost. */
export const foldLoss = (loss: number, arrived: boolean): number => loss + LOSS_WEIGHT * ((arrived ? 0 : 1) - loss)

/** Records a fresh packet. One counts as lost when it leaves the mask unseen, so that reordering is not loss. */
export function recordArrival(arrivals: Arrivals, number: number): void {
  const ahead = number - arrivals.newest
  if (ahead < 0) arrivals.mask |= 1 << (-ahead - 1)
  for (let step = 0; step < Math.min(ahead, 1 / LOSS_WEIGHT); step++) {
    arrivals.loss = foldLoss(arrivals.loss, arrivals.mask < 0)
    arrivals.mask = (arrivals.mask << 1) | (step === 0 ? 1 : 0)
  }
  arrivals.newest = Math.max(arrivals.newest, number)
}

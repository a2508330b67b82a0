// The log of one connection's latest snapshots: when each was sent, and whether it has arrived.
import { SNAPSHOT_WINDOW } from '../wire/record.ts'
import { foldLoss, newReceipts, RECEIPT_SPAN, type Receipts } from '../wire/serial.ts'

/** What one connection was sent. Snapshots are numbered from 1. */
export interface SentLog {
  /** A row for each of the latest snapshots, as a ring. */
  readonly rows: Float64Array
  newest: number
  newestAcked: number
  /** What the last packet to arrive acknowledged. */
  readonly lastAcks: Receipts
  /** The recent share of snapshots that were lost, and the last snapshot whose fate is in that. */
  loss: number
  lossCounted: number
}

// The columns of a row.
/** The time of the snapshot's frame. */
const TIME = 0
/** The length of its packet. */
const BYTES = 1
/** The count of the client's packets that had arrived when it was acknowledged, or Infinity until then. */
const ACKED_BY = 2
const ROW_LENGTH = 3

/** A snapshot counts as lost once this many later ones are acknowledged, so that reordering is not taken for loss. */
const REORDER_SPAN = 8

/** The log of a connection that was sent nothing. */
export const createSentLog = (): SentLog => ({
  rows: new Float64Array(SNAPSHOT_WINDOW * ROW_LENGTH),
  newest: 0,
  newestAcked: 0,
  lastAcks: { newest: 0, mask: -1 },
  loss: 0,
  lossCounted: 0,
})

const rowOf = ({ newest }: SentLog, snapshot: number): number =>
  snapshot > 0 && snapshot <= newest && snapshot > newest - SNAPSHOT_WINDOW
    ? (snapshot % SNAPSHOT_WINDOW) * ROW_LENGTH
    : -1

/** The time of a snapshot's frame, or NaN if it is not in the log. */
export function timeOfSnapshot(log: SentLog, snapshot: number): number {
  const row = rowOf(log, snapshot)
  return row < 0 ? NaN : log.rows[row + TIME]
}

/** Whether a snapshot was acknowledged by one of the client's first `packets` packets. */
export function isAcked(log: SentLog, snapshot: number, packets = Infinity): boolean {
  const row = rowOf(log, snapshot)
  return row >= 0 && log.rows[row + ACKED_BY] < packets
}

/** Adds the snapshot of the frame at `time`, and returns its number. */
export function beginSnapshot(log: SentLog, time: number): number {
  while (log.lossCounted < log.newestAcked - REORDER_SPAN) {
    const row = rowOf(log, ++log.lossCounted)
    if (row >= 0) log.loss = foldLoss(log.loss, log.rows[row + ACKED_BY] < Infinity)
  }
  const row = rowOf(log, ++log.newest)
  log.rows[row + TIME] = time
  log.rows[row + ACKED_BY] = Infinity
  return log.newest
}

/** Notes the length of the newest snapshot's packet. */
export function endSnapshot(log: SentLog, bytes: number): void {
  log.rows[rowOf(log, log.newest) + BYTES] = bytes
}

/**
 * Takes in what the client's packet number `packets` acknowledges, and calls `onAck` for each snapshot that is news.
 * Returns the bytes of those.
 */
export function readAcks(log: SentLog, acks: Receipts, packets: number, onAck: (snapshot: number) => void): number {
  const { lastAcks } = log
  if (acks.newest === lastAcks.newest && acks.mask === lastAcks.mask) return 0
  let bytes = 0
  for (let bits = newReceipts(acks, lastAcks); bits !== 0; bits ^= 1 << (31 - Math.clz32(bits)))
    bytes += acknowledge(log, acks.newest - RECEIPT_SPAN + Math.clz32(bits), packets, onAck)
  bytes += acknowledge(log, acks.newest, packets, onAck)
  lastAcks.newest = acks.newest
  lastAcks.mask = acks.mask
  log.newestAcked = Math.max(log.newestAcked, acks.newest)
  return bytes
}

function acknowledge(log: SentLog, snapshot: number, packets: number, onAck: (snapshot: number) => void): number {
  const row = rowOf(log, snapshot)
  if (row < 0 || log.rows[row + ACKED_BY] < Infinity) return 0
  log.rows[row + ACKED_BY] = packets
  onAck(snapshot)
  return log.rows[row + BYTES]
}

/** Something rides in successive snapshots until the chance of losing all of them is below this. */
const ACCEPTED_LOSS = 0.002
const MOST_COPIES = 3

/** How many snapshots in a row should carry something that must not wait for a round trip if one is lost. */
export const copiesFor = ({ loss }: SentLog): number =>
  loss > ACCEPTED_LOSS ? Math.min(Math.ceil(Math.log(ACCEPTED_LOSS) / Math.log(loss)), MOST_COPIES) : 1

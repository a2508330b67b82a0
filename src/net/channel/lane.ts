// A lane delivers items once and in order, over datagrams that may be lost, doubled or reordered. The sender cuts each
// item into numbered pieces and repeats them until they are acknowledged, and the receiver joins them up again.
import { restoreSerial } from '../wire/serial.ts'

/** Something to deliver. Its kind says how to read its bytes, of which there is at least one. */
export interface Item {
  readonly kind: number
  readonly bytes: Uint8Array
}

/** A part of an item, or all of a short one. Once it is read from a packet, `number` has only its low 16 bits. */
export interface Piece extends Item {
  readonly number: number
  readonly isLast: boolean
}

interface SentPiece extends Piece {
  sentAt: number
  /** How many packets have carried it. */
  copies: number
}

/** The sending end of a lane. */
export interface SendingLane {
  /** The size of all that has yet to be acknowledged: its bytes, and one more for each item. */
  backlog: number
  /** The items that have yet to be cut into pieces, and how many bytes of the first one have been. */
  readonly uncut: Item[]
  cutBytes: number
  /** The pieces that have yet to be acknowledged, oldest first, and their bytes in all. */
  readonly inFlight: SentPiece[]
  inFlightBytes: number
  /** The number of the last piece that was acknowledged. */
  acknowledged: number
}

/** The receiving end of a lane. */
export interface ReceivingLane {
  /** The whole items that have yet to be taken, and their size. */
  readonly items: Item[]
  backlog: number
  /** Every piece up to this number has arrived. */
  received: number
  /** The pieces that have overtaken an earlier one, by number, and their bytes in all. */
  readonly early: Map<number, Piece>
  earlyBytes: number
  /** The start of the item that is arriving. */
  partial: Uint8Array
  partialLength: number
}

/** When a lane sends a piece again. */
export interface Repeats {
  /** A piece that has gone unacknowledged for this long is taken to be lost. */
  overdueMs: number
  /** Before that, a piece rides in up to this many packets where there is room, so that one loss does not delay it. */
  copies: number
}

/** The most bytes of an item in one piece. */
export const PIECE_BYTES = 128
const PIECE_HEADER_BYTES = 4
/** The most that one piece takes in a packet. */
export const MAX_PIECE_BYTES = PIECE_BYTES + PIECE_HEADER_BYTES
/** A piece is cut short to fill a packet, but not to less than this. */
const LEAST_CUT_BYTES = 32
/** The most bytes of a packet that go to copies of pieces that are not yet overdue. */
const MOST_COPIED_BYTES = 400
/** How much may be in flight at once, which is also the most that a receiver holds out of order. */
const WINDOW = { pieces: 8192, bytes: 128 * 1024 }
/** The most that may wait at either end. */
const MAX_BACKLOG = 1 << 20
const MAX_UNSENT_ITEMS = 32_768
/** The longest item. The longest message fits, at three bytes to a character. */
const MAX_ITEM_BYTES = 200 * 1024
/** What a received item counts for besides its bytes, so that tiny ones are bounded too. */
const ITEM_OVERHEAD = 32

const NO_BYTES = /* @__PURE__ */ new Uint8Array(0)

/** A sending end with nothing to send. */
export const createSendingLane = (): SendingLane => ({
  backlog: 0,
  uncut: [],
  cutBytes: 0,
  inFlight: [],
  inFlightBytes: 0,
  acknowledged: 0,
})

/** A receiving end that has heard nothing. */
export const createReceivingLane = (): ReceivingLane => ({
  items: [],
  backlog: 0,
  received: 0,
  early: new Map(),
  earlyBytes: 0,
  partial: NO_BYTES,
  partialLength: 0,
})

/** Queues an item. Returns false, and queues nothing, if the peer is too far behind. */
export function pushItem(lane: SendingLane, item: Item): boolean {
  if (lane.backlog + item.bytes.length > MAX_BACKLOG || lane.uncut.length === MAX_UNSENT_ITEMS) return false
  lane.uncut.push(item)
  lane.backlog += item.bytes.length + 1
  return true
}

const sizeOf = ({ bytes }: Piece): number => bytes.length + PIECE_HEADER_BYTES

/**
 * Adds pieces to `out`, which lists those of one packet, and returns the bytes that they take: at most `maxBytes`.
 * Overdue pieces go first, then new ones, and then spare copies of the newest.
 */
export function takePieces(lane: SendingLane, out: Piece[], now: number, repeats: Repeats, maxBytes: number): number {
  if (lane.backlog === 0) return 0
  const { inFlight } = lane
  let left = maxBytes
  for (const piece of inFlight) {
    if (now - piece.sentAt < repeats.overdueMs) continue
    if (sizeOf(piece) > left) return maxBytes - left
    left -= addPiece(out, piece, now)
  }

  let itemCount = 0
  while (itemCount < lane.uncut.length) {
    const piece = cutPiece(lane, lane.uncut[itemCount], left - PIECE_HEADER_BYTES)
    if (!piece) break
    left -= addPiece(out, piece, now)
    if (piece.isLast) itemCount++
  }
  if (itemCount > 0) lane.uncut.splice(0, itemCount)

  const leftAfterCopies = Math.max(left - MOST_COPIED_BYTES, 0)
  for (let index = inFlight.length - 1; index >= 0 && inFlight[index].copies <= repeats.copies; index--) {
    const piece = inFlight[index]
    if (piece.copies === repeats.copies || out.includes(piece)) continue
    if (left - sizeOf(piece) < leftAfterCopies) break
    left -= addPiece(out, piece, now)
  }
  return maxBytes - left
}

/** Returns the bytes that it takes. */
function addPiece(out: Piece[], piece: SentPiece, now: number): number {
  piece.sentAt = now
  piece.copies++
  out.push(piece)
  return sizeOf(piece)
}

function cutPiece(lane: SendingLane, item: Item, maxBytes: number): SentPiece | undefined {
  const { inFlight, cutBytes } = lane
  const restBytes = item.bytes.length - cutBytes
  const length = Math.min(restBytes, PIECE_BYTES, maxBytes)
  // An item that one piece can hold is never split, so that it arrives whole with the first copy to get through.
  if (length < (restBytes <= PIECE_BYTES ? restBytes : LEAST_CUT_BYTES)) return undefined
  if (inFlight.length === WINDOW.pieces || lane.inFlightBytes + length > WINDOW.bytes) return undefined
  const isLast = length === restBytes
  const bytes = length === item.bytes.length ? item.bytes : item.bytes.subarray(cutBytes, cutBytes + length)
  const piece = { kind: item.kind, bytes, number: lastPieceOf(lane) + 1, isLast, sentAt: -Infinity, copies: 0 }
  inFlight.push(piece)
  lane.inFlightBytes += length
  lane.cutBytes = isLast ? 0 : cutBytes + length
  return piece
}

/** The number of the last piece that was cut. */
export const lastPieceOf = ({ acknowledged, inFlight }: SendingLane): number => acknowledged + inFlight.length

/** Makes every piece that is in flight overdue. */
export function resendLane({ inFlight }: SendingLane): void {
  for (const piece of inFlight) piece.sentAt = -Infinity
}

/** Forgets every piece up to the one whose number has these low bits. */
export function acknowledgePieces(lane: SendingLane, low: number): void {
  const count = restoreSerial(low, lane.acknowledged) - lane.acknowledged
  if (count <= 0 || count > lane.inFlight.length) return
  for (const { bytes, isLast } of lane.inFlight.splice(0, count)) {
    lane.inFlightBytes -= bytes.length
    lane.backlog -= bytes.length + Number(isLast)
  }
  lane.acknowledged += count
}

/** Whether every piece has arrived, up to the one whose number has these low bits. */
export const hasPieces = ({ received }: ReceivingLane, low: number): boolean => restoreSerial(low, received) <= received

/** Takes in a piece, and adds the items that it completes. A lane that is full leaves it to be sent again. */
export function receivePiece(lane: ReceivingLane, piece: Piece): void {
  const { early } = lane
  const number = restoreSerial(piece.number, lane.received)
  const ahead = number - lane.received
  if (ahead <= 0 || ahead > WINDOW.pieces || early.has(number) || lane.backlog > MAX_BACKLOG) return
  if (ahead > 1) {
    if (lane.earlyBytes + piece.bytes.length > WINDOW.bytes) return
    early.set(number, piece)
    lane.earlyBytes += piece.bytes.length
    return
  }
  joinPiece(lane, piece)
  for (let next = early.get(lane.received + 1); next; next = early.get(lane.received + 1)) {
    early.delete(lane.received + 1)
    lane.earlyBytes -= next.bytes.length
    joinPiece(lane, next)
  }
}

function joinPiece(lane: ReceivingLane, piece: Piece): void {
  lane.received++
  if (piece.isLast && lane.partialLength === 0) {
    addItem(lane, piece)
    return
  }
  const start = lane.partialLength
  lane.partialLength += piece.bytes.length
  const isTooLong = lane.partialLength > MAX_ITEM_BYTES
  if (!isTooLong) {
    if (lane.partialLength > lane.partial.length) {
      const longer = new Uint8Array(2 * lane.partialLength)
      longer.set(lane.partial)
      lane.partial = longer
    }
    lane.partial.set(piece.bytes, start)
  }
  if (!piece.isLast) return
  // An item that is too long keeps its place in the order, but has no bytes, which no reader accepts.
  addItem(lane, { kind: piece.kind, bytes: isTooLong ? NO_BYTES : lane.partial.slice(0, lane.partialLength) })
  lane.partial = NO_BYTES
  lane.partialLength = 0
}

function addItem(lane: ReceivingLane, item: Item): void {
  lane.items.push(item)
  lane.backlog += item.bytes.length + ITEM_OVERHEAD
}

/** Takes the oldest whole item, if there is one. */
export function takeItem(lane: ReceivingLane): Item | undefined {
  const item = lane.items.shift()
  if (item) lane.backlog -= item.bytes.length + ITEM_OVERHEAD
  return item
}

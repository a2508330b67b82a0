// A datagram is only stamped and copied as it arrives. The tick then reads them all in one go, which costs far less
// than reading each on a wake of its own, with cold caches.
import { MAX_PACKET_BYTES } from '../transport.ts'

/** The datagrams that have arrived since the last tick, end to end. */
export interface Inbox<Sender> {
  readonly bytes: Uint8Array
  readonly senders: (Sender | undefined)[]
  readonly arrivals: Float64Array
  /** Where each ends in `bytes`, or -1 for one that was too long to keep. */
  readonly ends: Int32Array
  count: number
  length: number
  /** The one that is being read, or -1. */
  reading: number
}

const MAX_DATAGRAMS = 1024
const MAX_BYTES = 32_768

/** An empty inbox. */
export const createInbox = <Sender>(): Inbox<Sender> => ({
  bytes: new Uint8Array(MAX_BYTES),
  senders: Array.from({ length: MAX_DATAGRAMS }, () => undefined),
  arrivals: new Float64Array(MAX_DATAGRAMS),
  ends: new Int32Array(MAX_DATAGRAMS),
  count: 0,
  length: 0,
  reading: -1,
})

/** Whether an inbox must be read before it can take another datagram. */
export const isInboxFull = ({ count, length }: Inbox<unknown>): boolean =>
  count === MAX_DATAGRAMS || length + MAX_PACKET_BYTES > MAX_BYTES

/** Copies a datagram into an inbox that is not full. */
export function addDatagram<Sender>(inbox: Inbox<Sender>, sender: Sender, bytes: Uint8Array, now: number): void {
  const index = inbox.count++
  inbox.senders[index] = sender
  inbox.arrivals[index] = now
  if (bytes.length > MAX_PACKET_BYTES) inbox.ends[index] = -1
  else {
    inbox.bytes.set(bytes, inbox.length)
    inbox.length += bytes.length
    inbox.ends[index] = inbox.length
  }
}

/** Empties an inbox, calling `read` with the place in `bytes` of each datagram, in the order of arrival. */
export function drainInbox<Sender>(
  inbox: Inbox<Sender>,
  read: (sender: Sender, start: number, end: number) => void,
): void {
  let start = 0
  for (inbox.reading = 0; inbox.reading < inbox.count; inbox.reading++) {
    const sender = inbox.senders[inbox.reading] as Sender
    const end = inbox.ends[inbox.reading]
    inbox.senders[inbox.reading] = undefined
    read(sender, start, end)
    if (end >= 0) start = end
  }
  inbox.count = inbox.length = 0
  inbox.reading = -1
}

/** When the datagram that is being read arrived. */
export const arrivalOf = ({ arrivals, reading }: Inbox<unknown>): number => arrivals[reading]

// Messages, both ways. A game passes chat on, so one client's flood would pile up for all the others, who would be
// removed for it. So while anyone is far behind, senders pay for what their messages add, and wait until they have.
import { nextMessageLength, queueLine, takeMessage } from '../wire/stream.ts'
import type { Driver } from './driver.ts'
import { endSession, type Session } from './session.ts'

/** A connection with this much waiting for it is far behind. */
const CONGESTED_BYTES = 16_384
/** What a sender may add to such a backlog, and for how long it can save that up: enough for the longest message. */
const RELAY_BYTES_PER_MS = 2
const MOST_SAVED_MS = 33_000
/** A game's answer is taken to be at most this many times a message's size. What it sends beyond is its own doing. */
const MOST_GAIN = 8
/** A connection's messages stop for a tick once they have reached this size. Each has the overhead added. */
const LENGTH_PER_TICK = 4096
/** The same for a client that has left, which gets no further tick. It is more than a client can send as it closes. */
const LAST_LENGTH = 200_000
const MESSAGE_OVERHEAD = 64

/** Queues a message. A client that has fallen too far behind is removed, since no message may be skipped. */
export function sendLine({ congested }: Driver, session: Session, line: string): void {
  if (session.ending) return
  if (!queueLine(session.messages, line)) endSession(session, 'backlog')
  else if (session.messages.backlog > CONGESTED_BYTES)
    congested.set(session, (congested.get(session) ?? 0) + line.length)
}

/** Shares what the last tick added to the backlog of congested connections among those whose messages it heard. */
export function chargeSenders({ congested, senders, tickAt }: Driver): void {
  if (congested.size === 0 && senders.length === 0) return
  let addedBytes = 0
  for (const [session, bytes] of congested) {
    addedBytes = Math.max(addedBytes, bytes)
    if (session.hasLeft || session.messages.backlog <= CONGESTED_BYTES) congested.delete(session)
    else congested.set(session, 0)
  }
  const gain = Math.min(addedBytes / senders.reduce((sum, { deliveredLength }) => sum + deliveredLength, 0), MOST_GAIN)
  for (const sender of senders.splice(0)) {
    const paidAt = Math.max(sender.relayPaidAt, tickAt - MOST_SAVED_MS)
    sender.relayPaidAt = paidAt + (gain * sender.deliveredLength) / RELAY_BYTES_PER_MS
    sender.deliveredLength = 0
  }
}

/** Hands the game the messages that a client sent before its shot number `shotsFired + 1`, as far as it can pay. */
export function deliverMessages(driver: Driver, session: Session, shotsFired: number): void {
  const { inflow, connection } = session
  const enough = session.ending ? LAST_LENGTH : LENGTH_PER_TICK
  while (session.deliveredLength < enough && (session.ending?.reason ?? 'left') === 'left') {
    const length = nextMessageLength(inflow, shotsFired)
    if (length === undefined) return
    const savedBytes = RELAY_BYTES_PER_MS * Math.min(driver.tickAt - session.relayPaidAt, MOST_SAVED_MS)
    if (driver.congested.size > 0 && session.deliveredLength + length > savedBytes) return
    if (session.deliveredLength === 0) driver.senders.push(session)
    session.deliveredLength += length + MESSAGE_OVERHEAD
    takeMessage(inflow, session.drops, (message) => driver.settings.onMessage?.(connection, message))
  }
}

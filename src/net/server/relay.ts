// A game passes chat on, so one client's flood would pile up for all the others, who would be removed for it. So while
// any client is far behind, senders pay for what their messages add to its backlog, and wait until they can.
import { refill } from '../../bucket.ts'
import { ITEM, LANE } from '../channel/queue.ts'
import { type Session, sendItem } from './session.ts'

/** Who is far behind, and who may be the cause. */
export interface Relay {
  /** The sessions with a long backlog of messages, and the bytes that this tick has added to each. */
  readonly congested: Map<Session, number>
  /** The sessions whose messages the game has been handed on this tick. */
  readonly senders: Session[]
}

/** A connection with this much waiting for it is far behind. */
const CONGESTED_BYTES = 16_384
/** What a sender may add to such a backlog in a second, and how much of that it can save up. */
const BYTES_PER_SECOND = 2000
const MOST_SAVED_BYTES = 66_000
/** A sender pays for at most this many times the size of its messages. Any more is put down to the game itself. */
const MOST_GAIN = 8
/** The game is handed about this many bytes of one client's messages in a tick. The rest wait for the next. */
const BYTES_PER_TICK = 4096
/** Added to each message's size, so that tiny ones are limited too. */
const MESSAGE_OVERHEAD = 64

/** A relay on which nobody is behind. */
export const createRelay = (): Relay => ({ congested: new Map(), senders: [] })

/** The bytes of the messages that a client has yet to acknowledge. */
export const backlogOf = ({ queue }: Session): number => queue.sending[LANE.messages].backlog

/** Queues a message for a client. */
export function sendMessage({ congested }: Relay, session: Session, bytes: Uint8Array): void {
  if (session.ending) return
  sendItem(session, { kind: ITEM.message, bytes })
  if (backlogOf(session) > CONGESTED_BYTES) congested.set(session, (congested.get(session) ?? 0) + bytes.length)
}

/** Whether the game may be handed a client's message of this length now. If so, the message is counted. */
export function admitMessage({ congested, senders }: Relay, session: Session, length: number, now: number): boolean {
  const { heardBytes, relayLimit } = session
  // A client that has left gets no further tick.
  if (heardBytes >= BYTES_PER_TICK && !session.ending) return false
  const savedBytes = refill(relayLimit, now, BYTES_PER_SECOND, MOST_SAVED_BYTES)
  if (congested.size > 0 && Math.min(heardBytes + length, MOST_SAVED_BYTES) > savedBytes) return false
  if (heardBytes === 0) senders.push(session)
  session.heardBytes += length + MESSAGE_OVERHEAD
  return true
}

/** Shares what the last tick added to the longest backlog among the clients whose messages it heard. */
export function chargeSenders({ congested, senders }: Relay): void {
  if (congested.size === 0 && senders.length === 0) return
  let addedBytes = 0
  for (const [session, bytes] of congested) {
    addedBytes = Math.max(addedBytes, bytes)
    if (session.hasLeft || backlogOf(session) <= CONGESTED_BYTES) congested.delete(session)
    else congested.set(session, 0)
  }
  const gain = Math.min(addedBytes / senders.reduce((sum, { heardBytes }) => sum + heardBytes, 0), MOST_GAIN)
  for (const sender of senders.splice(0)) {
    sender.relayLimit.tokens -= gain * sender.heardBytes
    sender.heardBytes = 0
  }
}

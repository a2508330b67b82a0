// One client's events on the server. The reliable ones go into its queue. The others ride in a few snapshots, and are
// given up once they would come too late.
import { ITEM, type Queue, queueItem } from '../channel/queue.ts'
import { copiesFor, isAcked, type SentLog } from '../server/sent.ts'
import type { Connection } from '../server/types.ts'
import { type EventLog, eventsFor, type ToldEvent } from './log.ts'
import { bytesOfEvent, LATE_MS, LIVE, type NumberedEvent, type WireEvent, writeReliableEvent } from './wire.ts'

interface UnreliableEvent extends NumberedEvent {
  /** How many snapshots have carried it, and the last of them or 0. */
  copies: number
  last: number
  /** Bit n is set if the snapshot n before `last` carried it. */
  carriers: number
}

/** One connection's events. */
export interface EventOutbox {
  /** The number of the last event of which it is settled whether this client is told, and when that was settled. */
  decided: number
  decidedAt: number
  /** Those that are not reliable, and may yet arrive in time. Oldest first. */
  readonly unreliable: UnreliableEvent[]
  /** How many of those there have been. */
  serial: number
}

/** With no snapshot for this long, as in an outage, what a client may know is worked out without one. */
const LONGEST_UNDECIDED_MS = 100

const NO_EVENTS: readonly ToldEvent[] = []

/** An outbox with nothing to send. */
export const createEventOutbox = (time: number): EventOutbox => ({
  decided: 0,
  decidedAt: time,
  unreliable: [],
  serial: 0,
})

/** Whether `decideEvents` is due although no snapshot is. */
export const isUndecidedTooLong = ({ decidedAt }: EventOutbox, time: number): boolean =>
  time - decidedAt > LONGEST_UNDECIDED_MS

/** Settles which of the new events a client may be told of, and returns those. */
export function decideEvents(log: EventLog, outbox: EventOutbox, connection: Connection): readonly ToldEvent[] {
  const { decided } = outbox
  outbox.decided = log.postedCount
  outbox.decidedAt = log.rewind.time
  return decided === log.postedCount ? NO_EVENTS : eventsFor(log, connection, decided)
}

/** Queues an event for a client, live or as part of a watch. Returns false if it is too far behind on the reliable ones. */
export function queueEvent(
  { events, queue }: { events: EventOutbox; queue: Queue },
  event: WireEvent,
  replay = LIVE,
): boolean {
  const { kind, time, entities, steps } = event
  if (kind.reliable) return queueItem(queue, { kind: ITEM.event, bytes: writeReliableEvent(event, replay) })
  events.unreliable.push({ kind, time, entities, steps, serial: events.serial++, copies: 0, last: 0, carriers: 0 })
  return true
}

/** Gives up the events that are not reliable and would come too late for a client that is drawing `viewTime`. */
export function dropLateEvents({ unreliable }: EventOutbox, viewTime: number): void {
  let late = 0
  while (late < unreliable.length && unreliable[late].time < viewTime - LATE_MS) late++
  if (late > 0) unreliable.splice(0, late)
}

function hasArrived({ last, carriers }: UnreliableEvent, sent: SentLog): boolean {
  for (let left = carriers, snapshot = last; left !== 0; left >>>= 1, snapshot--)
    if (left & 1 && isAcked(sent, snapshot)) return true
  return false
}

/**
 * Puts more events in the newest snapshot, and returns the bytes that they take: at most `maxBytes`. Those with no copy
 * on the way go first, and then spare copies.
 */
export function takeUnreliable({ unreliable }: EventOutbox, sent: SentLog, time: number, maxBytes: number): number {
  let kept = 0
  for (let index = 0; index < unreliable.length; index++)
    if (!hasArrived(unreliable[index], sent)) unreliable[kept++] = unreliable[index]
  if (kept < unreliable.length) unreliable.length = kept

  let left = maxBytes
  const copies = copiesFor(sent)
  for (let rank = 0; rank < copies; rank++) {
    // Where not all fit, the newest can still be on time.
    for (let index = kept - 1; index >= 0; index--) {
      const event = unreliable[index]
      const age = sent.newest - event.last
      if (age === 0 || rank !== (event.last <= sent.newestAcked ? 0 : event.copies)) continue
      const bytes = bytesOfEvent(event, time)
      if (bytes > left) return maxBytes - left
      left -= bytes
      event.copies++
      event.last = sent.newest
      event.carriers = (age < 32 ? event.carriers << age : 0) | 1
    }
  }
  return maxBytes - left
}

/** The events that were put in a snapshot, if that is the newest. */
export const unreliableIn = ({ unreliable }: EventOutbox, snapshot: number): readonly NumberedEvent[] =>
  unreliable.length === 0 ? unreliable : unreliable.filter(({ last }) => last === snapshot)

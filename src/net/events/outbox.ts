// One client's events on the server. The reliable ones go into its queue. The others ride in a few snapshots, and are
// given up once they would come too late.
import { ITEM, type Queue, queueItem } from '../channel/queue.ts'
import { copiesFor, isAcked, type SentLog } from '../server/sent.ts'
import type { Connection } from '../server/types.ts'
import { snapTime } from '../state/draw.ts'
import { type EventLog, eventsFor, mayKnow } from './log.ts'
import { bytesOfEvent, LATE_MS, LIVE, type NumberedEvent, type WireEvent, writeReliableEvent } from './wire.ts'

/** An event as one client may be told of it, with its number in the log. */
export interface ToldEvent extends WireEvent {
  readonly number: number
}

interface UnreliableEvent extends NumberedEvent {
  /** The snapshots that have carried it. */
  readonly snapshots: number[]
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
  if (decided === log.postedCount) return NO_EVENTS
  const told: ToldEvent[] = []
  for (const { number, kind, time, entities: named, steps, isFor } of eventsFor(log, connection, decided)) {
    const entities =
      named.length === 1 ? named : named.map((each) => (each && mayKnow(log, connection, each) ? each : undefined))
    if (isFor?.(connection, entities) !== false)
      told.push({ number, kind, time: Math.floor(snapTime(time)), entities, steps })
  }
  return told
}

/** Queues an event for a client, live or as part of a watch. Returns false if it is too far behind on the reliable ones. */
export function queueEvent(
  { events, queue }: { events: EventOutbox; queue: Queue },
  event: WireEvent,
  replay = LIVE,
): boolean {
  const { kind, time, entities, steps } = event
  if (kind.reliable) return queueItem(queue, { kind: ITEM.event, bytes: writeReliableEvent(event, replay) })
  events.unreliable.push({ kind, time, entities, steps, serial: events.serial++, snapshots: [] })
  return true
}

/** Gives up the events that are not reliable and would come too late for a client that is drawing `viewTime`. */
export function dropLateEvents({ unreliable }: EventOutbox, viewTime: number): void {
  if (unreliable.length > 0) unreliable.splice(0, unreliable.findLastIndex(({ time }) => time < viewTime - LATE_MS) + 1)
}

/**
 * Adds events to `out`, which lists those of the newest snapshot, and returns the bytes that they take: at most
 * `maxBytes`. Those with no copy on the way go first, and then spare copies.
 */
export function takeUnreliable(
  { unreliable }: EventOutbox,
  out: NumberedEvent[],
  sent: SentLog,
  time: number,
  maxBytes: number,
): number {
  let kept = 0
  for (const event of unreliable) if (!event.snapshots.some((each) => isAcked(sent, each))) unreliable[kept++] = event
  unreliable.length = kept

  let left = maxBytes
  const copies = copiesFor(sent)
  for (let rank = 0; rank < copies; rank++) {
    // Where not all fit, the newest can still be on time.
    for (let index = unreliable.length - 1; index >= 0; index--) {
      const event = unreliable[index]
      const last = event.snapshots.at(-1) ?? 0
      if (last === sent.newest || rank !== (last <= sent.newestAcked ? 0 : event.snapshots.length)) continue
      const bytes = bytesOfEvent(event, time)
      if (bytes > left) return maxBytes - left
      left -= bytes
      event.snapshots.push(sent.newest)
      out.push(event)
    }
  }
  return maxBytes - left
}

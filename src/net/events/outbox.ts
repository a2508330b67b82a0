// One client's events on the server. The reliable ones go into its queue. The others ride in a few snapshots, and are
// given up once they would come too late.
import { ITEM, type Queue, queueItem } from '../channel/queue.ts'
import { copiesFor, isAcked, type SentLog } from '../server/sent.ts'
import type { Connection } from '../server/types.ts'
import { snapTime } from '../state/draw.ts'
import { type EventLog, eventsFor, mayKnow } from './log.ts'
import { bytesOfEvent, LATE_MS, type NumberedEvent, writeReliableEvent } from './wire.ts'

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

/** Takes the new events that a client may be told of. Returns false if it is too far behind on the reliable ones. */
export function decideEvents(log: EventLog, outbox: EventOutbox, connection: Connection, queue: Queue): boolean {
  const { time, options } = log.rewind
  const { decided, unreliable } = outbox
  outbox.decided = log.postedCount
  outbox.decidedAt = time
  if (unreliable.length > 0)
    unreliable.splice(0, unreliable.findLastIndex((event) => event.time < time - options.viewDelayMs - LATE_MS) + 1)
  if (decided === log.postedCount) return true

  for (const emitted of eventsFor(log, connection, decided)) {
    const { kind, steps, isFor } = emitted
    const entities =
      emitted.entities.length === 1
        ? emitted.entities
        : emitted.entities.map((named) => (named && mayKnow(log, connection, named) ? named : undefined))
    if (isFor?.(connection, entities) === false) continue
    const event = { kind, time: Math.floor(snapTime(emitted.time)), entities, steps }
    if (!kind.reliable)
      unreliable.push({ kind, time: event.time, entities, steps, serial: outbox.serial++, snapshots: [] })
    else if (!queueItem(queue, { kind: ITEM.event, bytes: writeReliableEvent(event) })) return false
  }
  return true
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

// The client's half of events: each is taken once, and kept until the view reaches its tick.

import { type EntityRef, LATE_MS, type NumberedEvent, type Replay, type WireEvent } from '../events/wire.ts'
import { restoreInput } from '../state/input.ts'

/** An event with the client's entity ids, as its handler gets it. */
export type Delivery = { entity: number | undefined; lateMs: number } & Record<string, number | undefined>

/** What events need to know of the client's world. */
export interface DrawnEntities {
  /** The client's id for an entity, while it is drawn. */
  eidOf(entity: EntityRef): number | undefined
  /** Whether an entity has been heard of that the view has yet to reach. */
  isComing(entity: EntityRef): boolean
}

/** One client's events. */
export interface EventReceiver {
  /** The reliable events that wait for the view, in order; and the others. */
  readonly reliable: (WireEvent & Replay)[]
  others: WireEvent[]
  /** The time of each other event that could still come again, by serial. */
  readonly seen: Map<number, number>
  /** The id of the watch that is being shown, or 0 for the live game. */
  watch: number
}

/** A page that is not drawing keeps this many reliable events. */
const MAX_WAITING = 65_536
/** Far more than a link can carry in the time for which they are kept. */
const MAX_OTHERS = 16_384

/** A receiver that has heard nothing. */
export const createEventReceiver = (): EventReceiver => ({ reliable: [], others: [], seen: new Map(), watch: 0 })

/** Takes the next reliable event. Returns false if the page has left so many waiting that it must be closed. */
export const receiveReliableEvent = ({ reliable }: EventReceiver, event: WireEvent & Replay): boolean =>
  reliable.push(event) <= MAX_WAITING

/** Takes a snapshot's other events, each once. The view has reached `viewTime`, so some may be too late already. */
export function receiveEvents(receiver: EventReceiver, events: NumberedEvent[], viewTime: number): void {
  const { seen } = receiver
  const oldest = viewTime - LATE_MS
  if (seen.size > 0) {
    for (const [serial, seenTime] of seen) if (seenTime < oldest) seen.delete(serial)
    receiver.others = receiver.others.filter((event) => event.time >= oldest)
  }
  for (const event of events) {
    const isFull = Math.max(seen.size, receiver.others.length) >= MAX_OTHERS
    if (event.time < oldest || seen.has(event.serial) || isFull) continue
    seen.set(event.serial, event.time)
    receiver.others.push(event)
  }
}

/** Moves on to another watch, or with 0 to the live game. The events that are not reliable go with the old picture. */
export function cutEvents(receiver: EventReceiver, watch: number): void {
  receiver.watch = watch
  receiver.others = []
  receiver.seen.clear()
}

/** Hands over the events that the view has reached, in order of time. One waits until its entities are drawn. */
export function deliverEvents(
  receiver: EventReceiver,
  viewTime: number,
  drawn: DrawnEntities,
  handle: (name: string, event: Delivery) => void,
): void {
  const { reliable } = receiver
  if (reliable.length === 0 && receiver.others.length === 0) return
  const isDue = ({ time, entities }: WireEvent): boolean =>
    time <= viewTime &&
    !entities.some((entity) => entity && drawn.eidOf(entity) === undefined && drawn.isComing(entity))
  // The view will never reach a reliable event from before the last cut, so that is due at once, unless it is a repeat.
  const waiting = reliable.findIndex((event) => event.watch === receiver.watch && !isDue(event))
  const due: (WireEvent & Partial<Replay>)[] = reliable
    .splice(0, waiting < 0 ? reliable.length : waiting)
    .filter(({ watch, isRepeat }) => watch === receiver.watch || !isRepeat)
  receiver.others = receiver.others.filter((event) => {
    if (!isDue(event)) return true
    if (viewTime - event.time <= LATE_MS) due.push(event)
    return false
  })
  for (const { kind, time, entities, steps, isRepeat } of due.sort((a, b) => a.time - b.time)) {
    // Filled in place: a spread here took most of the time of handing over.
    const event = restoreInput(kind.numbers, steps) as Delivery
    event.lateMs = Math.max(viewTime - time, 0)
    if (isRepeat && !('isRepeat' in event)) Object.assign(event, { isRepeat })
    for (let index = 0; index < entities.length; index++) {
      const entity = entities[index]
      event[kind.entities[index]] = entity && drawn.eidOf(entity)
    }
    handle(kind.name, event)
  }
}

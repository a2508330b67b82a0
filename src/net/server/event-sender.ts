// The server's half of events: who is told of each, and its place in the snapshots until it is acknowledged.
import { rewindError } from '../../check.ts'
import type { Rewind } from '../../plugin.ts'
import { type EntityRef, type EventKind, LATE_MS, type WireEvent, writeEnd, writeEvent } from '../events/wire.ts'
import { snapTime } from '../state/draw.ts'
import { quantiseInput } from '../state/input.ts'
import { MAX_PACKET_BYTES } from '../transport.ts'
import { createWriter, finish, restart } from '../wire/bits.ts'
import { SNAPSHOT_WINDOW } from '../wire/record.ts'
import type { Connection, Replicator } from './types.ts'

/** What events need to know of their server. */
export interface EventHost {
  readonly rewind: Rewind
  connections(): readonly Connection[]
  /** The present holder of a replicated id: 0 under a game's own replicator, and undefined if it is not replicated. */
  lifeOf(eid: number): number | undefined
  /** Works out what a client may know of now, in place of a snapshot. */
  look(connection: Connection): void
  /** Whether a client may know of that holder. */
  mayKnow(connection: Connection, eid: number): boolean
  /** Whether a client owns it, or is on its team. */
  isAmong(connection: Connection, eid: number, to: 'owner' | 'team'): boolean
  /** Removes a client that has fallen too far behind. */
  onBacklog(connection: Connection): void
}

/** An entity that an event names, and the clients that could be told of it when the event was emitted. */
interface Named extends EntityRef {
  readonly knownTo: Connection[]
}

/** An event as the game emitted it, shared by all clients. */
interface Emitted {
  readonly kind: EventKind
  readonly entities: (Named | undefined)[]
  readonly steps: number[]
  /** Its entity's owner or team when it was emitted: those whom `to` lets hear it or, for 'others', keeps it from. */
  readonly insiders: Connection[]
  /** A further test of who is told, given the entities that they may know of. */
  readonly isFor: ((connection: Connection, entities: (EntityRef | undefined)[]) => boolean) | undefined
  /** The time of the newest frame when it was emitted, until `postEvents` gives it that of the next frame. */
  time: number
}

interface Outgoing extends WireEvent {
  sendCount: number
  lastSnapshot: number
  isAcknowledged: boolean
}

/** One connection's events. */
interface Outbox {
  /** Those that wait for the next snapshot, which settles what the client may know. */
  readonly undecided: Emitted[]
  /** When that was last settled. */
  decidedAt: number
  /** About what those will take. */
  expectedBytes: number
  /** Oldest first. */
  readonly queue: Outgoing[]
  /** What each recent snapshot carried. */
  readonly carried: Map<number, Outgoing[]>
  readonly serials: { reliable: number; other: number }
  newestAcked: number
}

/** One server's events. */
export interface EventSender {
  readonly host: EventHost
  readonly kinds: Map<string, EventKind>
  /** The bytes that events are always given, so that none is too large to send. */
  readonly leastBytes: number
  /** Those that wait for their record. */
  readonly emitted: Emitted[]
  readonly outboxes: Map<Connection, Outbox>
}

/** An event that is not reliable rides in successive snapshots until the chance of losing all is below this. */
const ACCEPTED_LOSS = 0.002
const MOST_COPIES = 3
/** With no snapshot for this long, as in an outage, what a client may know is worked out without one. */
const LONGEST_UNDECIDED_MS = 100
/** The most reliable events that a client may leave unacknowledged. Their serials must stay within 15 bits. */
const MAX_UNACKNOWLEDGED = 16_384

/** A sender with nothing to send. */
export const createEventSender = (kinds: EventKind[], host: EventHost): EventSender => ({
  host,
  kinds: new Map(kinds.map((kind) => [kind.name, kind])),
  leastBytes: Math.max(...kinds.map(({ mostBytes }) => mostBytes)) + 1,
  emitted: [],
  outboxes: new Map(),
})

/** Queues an event, or throws an error that says how it breaks its declaration. */
export function emitEvent(
  sender: EventSender,
  name: string,
  eid: number | undefined,
  values: Record<string, number | undefined> = {},
  isFor?: Emitted['isFor'],
): void {
  const { host, kinds } = sender
  const kind = kinds.get(name)
  // Only the library's own events have a test of who is told.
  if (!kind || (name.startsWith(' ') && !isFor)) {
    const declared = [...kinds.keys()].filter((each) => !each.startsWith(' ')).join(', ') || 'none'
    throw rewindError(
      `emit got the event ${JSON.stringify(name)}, which the protocol lacks. Its events are: ${declared}.`,
    )
  }
  checkFields(kind, values)
  if (eid === undefined && kind.to !== 'all')
    throw rewindError(`the event "${name}" goes to "${kind.to}" of its entity, and was given none. Name the entity.`)
  const steps = quantiseInput(kind.numbers, values as Record<string, number>, `the event "${name}"'s field`)
  const entities = kind.entities.map((field, index): Named | undefined => {
    const serverEid = index === 0 ? eid : values[field]
    if (serverEid === undefined) return undefined
    const life =
      Number.isInteger(serverEid) && serverEid >= 0 && serverEid < 2 ** 24 ? host.lifeOf(serverEid) : undefined
    if (life !== undefined) {
      const knownTo = host.connections().filter((each) => host.mayKnow(each, serverEid))
      return { serverEid, life, knownTo }
    }
    // A field may well name something that no client has, such as a killer who has left.
    if (index > 0 && Number.isInteger(serverEid)) return undefined
    throw rewindError(
      `the event "${name}"'s "${field}" is ${serverEid}, which is no replicated entity. Emit after replicate, and before removeEntity.`,
    )
  })
  const circle = kind.to === 'team' ? 'team' : 'owner'
  const insiders =
    eid === undefined || kind.to === 'all' ? [] : host.connections().filter((each) => host.isAmong(each, eid, circle))
  sender.emitted.push({ kind, entities, steps, insiders, isFor, time: host.rewind.time })
}

function checkFields({ name, entities, numbers }: EventKind, values: object): void {
  if (typeof values !== 'object' || values === null)
    throw rewindError(`the event "${name}"'s fields are ${values}. Give an object of them.`)
  for (const field in values) {
    if (entities.includes(field, 1) || numbers.some((number) => number.name === field)) continue
    const declared = [...entities.slice(1), ...numbers.map((number) => number.name)].join(', ') || 'none'
    throw rewindError(`the event "${name}" has no field "${field}". Its fields are: ${declared}.`)
  }
}

/** Wraps a replicator, which needs `leastStateBytes`, so that its snapshots carry the events too. */
export function withEvents(sender: EventSender, inner: Replicator, leastStateBytes: number): Replicator {
  return {
    capture(time) {
      inner.capture?.(time)
      postEvents(sender, time)
    },
    write(connection, snapshot, out) {
      const outbox = sender.outboxes.get(connection)
      if (outbox) outbox.decidedAt = sender.host.rewind.time
      const isIdle = !outbox || outbox.undecided.length + outbox.queue.length === 0
      const wanted = isIdle ? 0 : listDue(sender.host, connection, outbox) + outbox.expectedBytes
      // Events take no more than half of a packet from the state, but all that it leaves.
      const share = Math.min(out.length - leastStateBytes, Math.max(out.length >> 1, sender.leastBytes))
      const state = wanted > 0 ? out.subarray(0, -Math.min(share, wanted + sender.leastBytes)) : allButOne(out)
      const used = inner.write(connection, snapshot, state)
      if (!(Number.isInteger(used) && used >= 0 && used <= state.length))
        throw rewindError(`the replicator's write returned ${used}. Return the bytes used, from 0 to ${state.length}.`)
      restart(writer)
      if (!isIdle) writeDue(sender, connection, outbox, snapshot, out.length - used)
      if (writer.length === 0 && used === 0) return 0
      writeEnd(writer)
      const length = finish(writer)
      out.copyWithin(length, 0, used)
      for (let index = 0; index < length; index++) out[index] = writer.bytes[index]
      return length + used
    },
    acknowledge(connection, snapshot) {
      inner.acknowledge?.(connection, snapshot)
      const outbox = sender.outboxes.get(connection)
      if (!outbox) return
      outbox.newestAcked = Math.max(outbox.newestAcked, snapshot)
      for (const event of outbox.carried.get(snapshot) ?? []) event.isAcknowledged = true
      outbox.carried.delete(snapshot)
    },
    drawn: inner.drawn?.bind(inner),
    forget(connection) {
      inner.forget?.(connection)
      sender.outboxes.delete(connection)
    },
  }
}

const shortViews = /* @__PURE__ */ new WeakMap<Uint8Array, Uint8Array>()

/** A view that leaves a byte for an empty list of events. The driver reuses its views, so this makes no garbage. */
function allButOne(out: Uint8Array): Uint8Array {
  let view = shortViews.get(out)
  if (!view) {
    view = out.subarray(0, -1)
    shortViews.set(out, view)
  }
  return view
}

/** Gives the record at `time` the events from before it, so that each is shown with the state written beside it. */
function postEvents(sender: EventSender, time: number): void {
  const { host, outboxes, emitted } = sender
  if (emitted.length === 0 && outboxes.size === 0) return
  const events =
    emitted.length > 0 ? emitted.splice(0, emitted.findLastIndex((event) => event.time !== time) + 1) : NO_EVENTS
  for (const event of events) event.time = time
  for (const connection of host.connections()) {
    const outbox = outboxes.get(connection) ?? addOutbox(sender, connection)
    for (const event of events) if (isInAudience(event, connection)) outbox.undecided.push(event)
  }
  for (const event of events)
    for (const connection of event.entities[0]?.knownTo ?? host.connections()) {
      const outbox = outboxes.get(connection)
      if (outbox && isInAudience(event, connection)) outbox.expectedBytes += event.kind.usualBytes
    }
  for (const connection of host.connections()) {
    const outbox = outboxes.get(connection)
    if (!outbox || time - outbox.decidedAt <= LONGEST_UNDECIDED_MS) continue
    outbox.decidedAt = time
    host.look(connection)
    for (const event of outbox.undecided.splice(0)) decide(host, connection, outbox, event)
    outbox.expectedBytes = 0
    prune(host, connection, outbox)
  }
}

const isInAudience = ({ kind: { to }, insiders }: Emitted, connection: Connection): boolean =>
  to === 'all' || insiders.includes(connection) !== (to === 'others')

const NO_EVENTS: readonly Emitted[] = []

function addOutbox({ outboxes, host }: EventSender, connection: Connection): Outbox {
  const serials = { reliable: 0, other: 0 }
  const outbox = {
    undecided: [],
    decidedAt: host.rewind.time,
    expectedBytes: 0,
    queue: [],
    carried: new Map(),
    serials,
    newestAcked: 0,
  }
  outboxes.set(connection, outbox)
  return outbox
}

/** Queues an event for a client, if it may be told. An entity that has gone is judged as it was at the event. */
function decide(host: EventHost, connection: Connection, outbox: Outbox, event: Emitted): Outgoing | undefined {
  const { kind, steps } = event
  const isKnown = ({ serverEid, life, knownTo }: Named): boolean =>
    host.lifeOf(serverEid) === life ? host.mayKnow(connection, serverEid) : knownTo.includes(connection)
  const subject = event.entities[0]
  if (subject && !isKnown(subject)) return undefined
  const entities =
    event.entities.length === 1
      ? event.entities
      : event.entities.map((named, index) => (named && (index === 0 || isKnown(named)) ? named : undefined))
  if (event.isFor?.(connection, entities) === false) return undefined
  const serial = kind.reliable ? outbox.serials.reliable++ : outbox.serials.other++
  const time = Math.floor(snapTime(event.time))
  const outgoing = { kind, serial, time, entities, steps, sendCount: 0, lastSnapshot: 0, isAcknowledged: false }
  outbox.queue.push(outgoing)
  return outgoing
}

/** Forgets what has arrived, or would come too late. */
function prune(host: EventHost, connection: Connection, { queue, serials }: Outbox): void {
  const oldest = host.rewind.time - host.rewind.options.viewDelayMs - LATE_MS
  let kept = 0
  for (const event of queue)
    if (!event.isAcknowledged && (event.kind.reliable || event.time >= oldest)) queue[kept++] = event
  queue.length = kept
  const first = queue.find(({ kind }) => kind.reliable)
  if (first && serials.reliable - first.serial > MAX_UNACKNOWLEDGED) host.onBacklog(connection)
}

/** The events for the packet that is being written, by rank: those with no copy on the way, and then spare copies. */
const reliableDue: Outgoing[] = []
const othersDue: Outgoing[] = []
const secondCopies: Outgoing[] = []
const laterCopies: Outgoing[] = []
const ranks = [reliableDue, othersDue, secondCopies, laterCopies]

/** Ranks the queued events that should be sent now, and returns about how many bytes they take. */
function listDue(host: EventHost, connection: Connection, outbox: Outbox): number {
  prune(host, connection, outbox)
  for (const rank of ranks) rank.length = 0
  const loss = outbox.queue.length > 0 ? connection.stats.lossDown : 0
  const copies = loss > ACCEPTED_LOSS ? Math.min(Math.log(ACCEPTED_LOSS) / Math.log(loss), MOST_COPIES) : 1
  let bytes = 0
  for (const event of outbox.queue) {
    const { kind, sendCount, lastSnapshot } = event
    if (lastSnapshot <= outbox.newestAcked) (kind.reliable ? reliableDue : othersDue).push(event)
    // A reliable one is repeated in every snapshot, as state is, or it could arrive after its entity has gone.
    else if (kind.reliable || sendCount < copies) (sendCount === 1 ? secondCopies : laterCopies).push(event)
    else continue
    bytes += kind.usualBytes
  }
  return bytes
}

/** Holds a full packet and the event that did not fit. */
const writer = /* @__PURE__ */ createWriter(2 * MAX_PACKET_BYTES)

/** Adds the new events to those that `listDue` ranked, and writes what fits in `maxBytes`. */
function writeDue(
  { host }: EventSender,
  connection: Connection,
  outbox: Outbox,
  snapshot: number,
  maxBytes: number,
): void {
  for (const event of outbox.undecided) {
    const outgoing = decide(host, connection, outbox, event)
    if (outgoing) (event.kind.reliable ? reliableDue : othersDue).push(outgoing)
  }
  outbox.undecided.length = outbox.expectedBytes = 0
  // Where not all fit, the newest can still be on time.
  if (othersDue.reduce((bytes, { kind }) => bytes + kind.usualBytes, 0) > maxBytes) othersDue.reverse()

  const time = snapTime(host.rewind.time)
  const carried: Outgoing[] = []
  const fits = (event: Outgoing): boolean => {
    const { length, word } = writer
    writeEvent(writer, event, carried.at(-1), time)
    if (writer.length < 8 * maxBytes) return carried.push(event) > 0
    Object.assign(writer, { length, word })
    return false
  }
  for (const rank of ranks) if (!rank.every(fits)) break
  for (const rank of ranks) rank.length = 0
  for (const event of carried) {
    event.sendCount++
    event.lastSnapshot = snapshot
  }
  if (carried.length > 0) outbox.carried.set(snapshot, carried)
  for (const old of outbox.carried.keys()) {
    if (old > snapshot - SNAPSHOT_WINDOW) break
    outbox.carried.delete(old)
  }
}

// The events that a server has emitted, kept once for all of its clients until each has been told or passed over.
import { rewindError } from '../../check.ts'
import type { Rewind } from '../../plugin.ts'
import { hasBit } from '../replication/bitset.ts'
import { liveNetIdOf } from '../replication/entities.ts'
import type { Replication } from '../replication/index.ts'
import type { ServerSettings } from '../server/options.ts'
import type { Connection } from '../server/types.ts'
import { snapTime } from '../state/draw.ts'
import { quantiseInput } from '../state/input.ts'
import { createEventKinds, type EntityRef, type EventKind, type WireEvent } from './wire.ts'

/** An entity that events name. */
interface Named extends EntityRef {
  readonly netId: number
  /** Once it has gone, the clients that could know of it as it went. */
  knownTo: Set<Connection> | undefined
  /** The number of the last event that names it. */
  lastEvent: number
}

/** An event as one client may be told of it. */
export interface ToldEvent extends WireEvent {
  /** Counts a server's events from 1. */
  readonly number: number
}

/** An event as the game emitted it. */
export interface Emitted extends ToldEvent {
  /** The first is the one that it happened to. */
  readonly entities: (Named | undefined)[]
  /** The ids of the connections that owned its entity, or were on its team, when it was emitted. `to` goes by these. */
  readonly insiders: number[]
  /** A further test of who is told, given the entities that they may know of. */
  readonly isFor: ((connection: Connection, entities: (EntityRef | undefined)[]) => boolean) | undefined
  /** The time of the newest frame when it was emitted. `postEvents` sets `time` to that of the next frame. */
  readonly emittedAt: number
  time: number
}

/** The players, as events see them. */
interface Audience {
  /** The players' connections, and the stand-ins for the bots that can be watched. */
  readonly viewers: readonly Connection[]
  readonly owners: Map<number, { readonly id: number }>
}

/** One server's events. */
export interface EventLog {
  readonly settings: ServerSettings
  readonly replication: Replication
  readonly audience: Audience
  readonly rewind: Rewind
  readonly kinds: Map<string, EventKind>
  /** The most that one event which is not reliable can take in a packet. */
  readonly mostBytes: number
  /** Those that wait for the next frame, and those that have one. */
  readonly pending: Emitted[]
  readonly posted: Emitted[]
  postedCount: number
  /** The living entities that those name, by id. */
  readonly named: Map<number, Named>
  /** Whether the game's `relevant` is being asked. An event that it emits must not ask it again. */
  isAsking: boolean
}

/** A log with no events. */
export function createEventLog(
  settings: ServerSettings,
  replication: Replication,
  audience: Audience,
  rewind: Rewind,
): EventLog {
  const kinds = createEventKinds(settings.protocol)
  const log: EventLog = {
    settings,
    replication,
    audience,
    rewind,
    kinds: new Map(kinds.map((kind) => [kind.name, kind])),
    mostBytes: Math.max(...kinds.map(({ mostBytes }) => mostBytes)),
    pending: [],
    posted: [],
    postedCount: 0,
    named: new Map(),
    isAsking: false,
  }
  replication.entities.beforeRemoval = (eid) => {
    const named = log.named.get(eid)
    if (!named) return
    log.named.delete(eid)
    named.knownTo = new Set(audience.viewers.filter((connection) => mayKnow(log, connection, named)))
  }
  return log
}

/** Queues an event, or throws an error that says how it breaks its declaration. */
export function emitEvent(
  log: EventLog,
  name: string,
  eid: number | undefined,
  values: Record<string, number | undefined> = {},
  isFor?: Emitted['isFor'],
): void {
  const kind = log.kinds.get(name)
  // Only the library's own events have a test of who is told.
  if (!kind || (name.startsWith(' ') && !isFor)) {
    const declared = [...log.kinds.keys()].filter((each) => !each.startsWith(' ')).join(', ') || 'none'
    throw rewindError(
      `emit got the event ${JSON.stringify(name)}, which the protocol lacks. Its events are: ${declared}.`,
    )
  }
  checkFields(kind, values)
  if (eid === undefined && kind.to !== 'all')
    throw rewindError(`the event "${name}" goes to "${kind.to}" of its entity, and was given none. Name the entity.`)
  const steps = quantiseInput(kind.numbers, values as Record<string, number>, `the event "${name}"'s field`)
  const number = log.postedCount + log.pending.length + 1
  const entities = kind.entities.map((field, index) => {
    const serverEid = index === 0 ? eid : values[field]
    const named = serverEid === undefined ? undefined : nameEntity(log, serverEid, number)
    // A field may well name something that no client has, such as a killer who has left.
    if (named || serverEid === undefined || (index > 0 && Number.isInteger(serverEid))) return named
    throw rewindError(
      `the event "${name}"'s "${field}" is ${serverEid}, which is no replicated entity. Emit after replicate, and before removeEntity.`,
    )
  })
  const insiders = eid === undefined ? [] : insidersOf(log, eid, kind)
  log.pending.push({ number, kind, entities, steps, insiders, isFor, emittedAt: log.rewind.time, time: 0 })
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

/** The present holder of an id, or undefined if it is not replicated. Under a game's own replicator every id will do. */
function nameEntity({ settings, replication, named }: EventLog, serverEid: number, event: number): Named | undefined {
  if (!(Number.isInteger(serverEid) && serverEid >= 0 && serverEid < 2 ** 24)) return undefined
  const { entities } = replication
  const netId = liveNetIdOf(entities, serverEid)
  const life = settings.replicator ? 0 : entities.table.life[netId]
  if (life === undefined) return undefined
  const entity = named.get(serverEid) ?? { serverEid, netId, life, knownTo: undefined, lastEvent: 0 }
  entity.lastEvent = event
  named.set(serverEid, entity)
  return entity
}

function insidersOf({ replication, audience }: EventLog, eid: number, { to }: EventKind): number[] {
  if (to === 'all') return []
  if (to === 'team') return audience.viewers.filter((each) => replication.isAmong(each, eid, to)).map(({ id }) => id)
  const { entities } = replication
  return [audience.owners.get(eid)?.id ?? 0, entities.table.owner[liveNetIdOf(entities, eid)] ?? 0]
}

/**
 * Gives the newest frame the events from before it, so that each is shown with the state that was written beside it.
 * Forgets those up to number `decidedByAll`.
 */
export function postEvents(log: EventLog, decidedByAll: number): void {
  const { pending, posted, named } = log
  const { time } = log.rewind
  if (pending.length + posted.length === 0) return
  for (const event of pending.splice(0, pending.findLastIndex((each) => each.emittedAt !== time) + 1)) {
    event.time = Math.floor(snapTime(time))
    log.postedCount = event.number
    posted.push(event)
  }
  const decided = Math.min(decidedByAll, log.postedCount)
  posted.splice(0, posted.length - (log.postedCount - decided))
  for (const [eid, { lastEvent }] of named) if (lastEvent <= decided) named.delete(eid)
}

/** The events after number `after` that a client may be told of now, in order. */
export function eventsFor(log: EventLog, connection: Connection, after: number): ToldEvent[] {
  const { posted } = log
  const known = log.settings.replicator ? undefined : log.replication.look(connection).wanted
  const told: ToldEvent[] = []
  for (let index = Math.max(posted.length - (log.postedCount - after), 0); index < posted.length; index++) {
    const subject = posted[index].entities[0]
    // In a large room this rules out nearly every event, at the cost of one bit.
    if (known && subject && !subject.knownTo && !hasBit(known, subject.netId)) continue
    const event = tell(log, connection, posted[index])
    if (event) told.push(event)
  }
  return told
}

/** An event without the entities that a client may not know of, or undefined if it is not for that client. */
function tell(log: EventLog, connection: Connection, event: Emitted): ToldEvent | undefined {
  const { number, kind, time, entities: named, steps, insiders, isFor } = event
  if (kind.to !== 'all' && insiders.includes(connection.id) === (kind.to === 'others')) return undefined
  if (named[0] && !mayKnow(log, connection, named[0])) return undefined
  let entities = named
  for (let index = 1; index < named.length; index++) {
    const entity = named[index]
    if (entity && !mayKnow(log, connection, entity)) entities = entities.with(index, undefined)
  }
  if (isFor?.(connection, entities) === false) return undefined
  return entities === named ? event : { number, kind, time, entities, steps }
}

/** Whether a client may know of an entity. One that has gone is judged as it was when it went. */
function mayKnow(log: EventLog, connection: Connection, { serverEid, knownTo }: Named): boolean {
  if (knownTo) return knownTo.has(connection)
  if (log.settings.replicator) return connection.entity === serverEid || isRelevant(log, connection, serverEid)
  return log.replication.mayKnow(connection, serverEid, () => isRelevant(log, connection, serverEid))
}

/** The answer of the game and of the fog, for an entity that is too new for a snapshot to have asked about. */
function isRelevant(log: EventLog, connection: Connection, eid: number): boolean {
  const { relevant } = log.settings
  if (!relevant || log.isAsking) return !relevant
  log.isAsking = true
  const answer = Boolean(relevant(connection, eid))
  log.isAsking = false
  return answer
}

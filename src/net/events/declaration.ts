// What a protocol says of its events, and the types that follow from it.
import * as v from 'valibot'
import { byName, fields, flag, oneOf } from '../../check.ts'

/** A number that travels in an input or an event. The other side never sees a value outside its range. */
export interface NumberField {
  min: number
  max: number
  /** The size of one quantisation step. Default 1. */
  precision?: number
}

/** Something that happens at one tick, such as a shot or a kill. */
export interface EventDeclaration {
  /** Each is a number with a range and a precision, as in an input, or `'entity'` for the id of one. */
  fields?: Record<string, NumberField | 'entity'>
  /** Whether it arrives exactly once and in order, however late. By default one over 250 ms late is dropped. */
  reliable?: boolean
  /** Of the clients that may know of its entity: all, all but its owner, its team, or its owner. Default `'all'`. */
  to?: 'all' | 'others' | 'team' | 'owner'
}

/** A protocol's events, by name. */
export type Events = Record<string, EventDeclaration>

type Fields<Declared extends EventDeclaration> = NonNullable<Declared['fields']>

/** An event's fields. An `'entity'` is undefined if there is none, or the client does not have it. */
export type EventValues<Declared extends EventDeclaration> = 'fields' extends keyof Declared
  ? { [Name in keyof Fields<Declared>]: 'entity' extends Fields<Declared>[Name] ? number | undefined : number }
  : Record<never, never>

/** An event as a client is handed it. */
export type ReceivedEvent<Declared extends EventDeclaration> = EventValues<Declared> & {
  /** The client's id for the entity that it happened to. Undefined if there is none, or it is no longer drawn. */
  entity: number | undefined
  /** How far the view is past the event's tick. */
  lateMs: number
  /** True for a reliable event that a watch shows again, so that a kill feed can leave it out. */
  isRepeat?: boolean
}

/** A client's function for each event that it shows. */
export type EventHandlers<Declared extends Events> = {
  [Name in keyof Declared]?: (event: ReceivedEvent<Declared[Name]>) => void
}

const MAX_FIELDS = 16
const RESERVED = ['entity', 'lateMs']

/** The `events` of a protocol, whose numbers are each a `numberField`. */
export function eventsOption(numberField: v.GenericSchema<NumberField>): v.GenericSchema<Events | undefined, Events> {
  const field = v.lazy((value) => (typeof value === 'string' ? oneOf('entity') : numberField))
  const eventFields = v.pipe(
    byName(field, 'an object of fields'),
    v.maxEntries(MAX_FIELDS, `an object of at most ${MAX_FIELDS} fields`),
    v.check(
      (given) => !RESERVED.some((name) => name in given),
      'an object with no field named "entity" or "lateMs", which every event has already',
    ),
  )
  const event = fields({
    fields: v.optional(eventFields, {}),
    reliable: v.optional(flag, false),
    to: v.optional(oneOf('all', 'others', 'team', 'owner'), 'all'),
  })
  const named = v.pipe(
    byName(event, 'an object of events'),
    v.check(
      (events) => Object.keys(events).every((name) => !name.startsWith(' ')),
      'an object of events whose names start with no space',
    ),
  )
  return v.optional(named, {})
}

import * as v from 'valibot'
import { between, byName, check, fields, finite, name, oneOf, positive, rewindError } from '../check.ts'
import { type Events, eventsOption, type NumberField } from './events/declaration.ts'

/**
 * How a client fills the time between two snapshots.
 * - `position`: linear, and the entity's place in the world as x, y and perhaps z. Shots follow the line it draws.
 * - `angle`: radians, the short way round; read back between -π and π.
 * - `phase`: loops from 0 to 1, the short way round.
 * - `quaternion`: four fields, x, y, z and w.
 * - `step`: holds until the next snapshot.
 * - `next`: takes the coming snapshot's value at once. It suits a record of when something began.
 */
export type Blend = 'position' | 'linear' | 'angle' | 'phase' | 'quaternion' | 'step' | 'next'

/** Who is sent something: every client that knows of the entity, its team and its owner, or its owner alone. */
export type Audience = 'all' | 'team' | 'owner'

/** One number of a player's input. */
export interface InputField extends NumberField {
  /**
   * When a player's inputs stop coming, the server makes resting inputs in their place. In those this field is 0, or
   * with `'last'` keeps its last value, as an aim should.
   */
  rest?: 'last'
}

/** What travels between a server and its clients. */
export interface Protocol<
  Components extends string = string,
  Inputs extends string = string,
  Declared extends Events = Events,
> {
  /** Names the game. A client with another name, or with other fields, is refused. */
  readonly name: string
  /** The replicated components, by name. An empty list replicates a tag. */
  readonly components: Readonly<Record<Components, readonly FieldGroup[]>>
  /** What a client sends on each tick. */
  readonly input: Readonly<Record<Inputs, InputField>>
  /** What the server can `emit`, by name. */
  readonly events: Declared
}

/** One tick of a player's input, as both sides see it after quantisation. */
export type Input<Inputs extends string = string> = Readonly<Record<Inputs, number>>

/** The input of a protocol: `InputOf<typeof protocol>`. */
export type InputOf<Declared extends Protocol> = Input<keyof Declared['input'] & string>

/** A quantised value stays within this many steps of zero, so that any difference fits 32 bits. */
export const MAX_STEPS = 1e9

const MAX_COMPONENTS = 32
const MAX_FIELDS = 128
const MAX_INPUT_FIELDS = 32

const fieldNames: v.GenericSchema<readonly string[]> = v.pipe(
  v.array(name, 'a list of field names'),
  v.nonEmpty('a list of at least one field name'),
)

const group = fields({
  /** Names of the component's arrays. A dot reaches a nested one: `'position.x'`. */
  fields: fieldNames,
  blend: oneOf<Blend[]>('position', 'linear', 'angle', 'phase', 'quaternion', 'step', 'next'),
  /** The size of one quantisation step. Only `step` and `next` fields may leave it out, and are then whole numbers. */
  precision: v.optional(positive),
  /** A value outside `min` to `max` is sent as the nearer end, and reported. Default: a billion steps each way. */
  min: v.optional(finite),
  max: v.optional(finite),
  /** Who is sent these fields. The others read them as 0. Default `'all'`. */
  to: v.optional(oneOf<Audience[]>('all', 'team', 'owner')),
})

/** Fields of one component that share a precision and a blend. */
export interface FieldGroup extends v.InferInput<typeof group> {}

const numberEntries = { min: finite, max: finite, precision: v.optional(between(1e-9, 1e9)) }
const inputField = fields({ ...numberEntries, rest: v.optional(oneOf('last')) })

const protocolSchema = fields({
  name: v.pipe(name, v.maxLength(64, 'a name of at most 64 characters')),
  components: v.optional(byName(v.array(group, 'a list of field groups'), 'an object of components'), {}),
  input: v.optional(byName(inputField, 'an object of input fields'), {}),
  events: eventsOption(fields(numberEntries)),
})

/** Declares what travels. Import the result on both sides. */
export function defineProtocol<
  Components extends string = never,
  Inputs extends string = never,
  const Declared extends Events = Record<never, never>,
>(declaration: {
  name: string
  components?: Record<Components, readonly FieldGroup[]>
  input?: Record<Inputs, InputField>
  events?: Declared
}): Protocol<Components, Inputs, Declared> {
  const protocol = check('the protocol', protocolSchema, declaration)
  const groups = Object.values(protocol.components).flat()
  checkCount('components', Object.keys(protocol.components).length, MAX_COMPONENTS)
  checkCount('replicated fields', groups.flatMap((each) => each.fields).length, MAX_FIELDS)
  checkCount('input fields', Object.keys(protocol.input).length, MAX_INPUT_FIELDS)
  checkCount('groups that blend as "position"', groups.filter(({ blend }) => blend === 'position').length, 1)
  for (const [component, list] of Object.entries(protocol.components))
    for (const each of list) checkGroup(`${component}.${each.fields[0]}`, each)
  for (const [key, field] of Object.entries(protocol.input)) checkRange(`the input ${key}`, field)
  for (const [event, { fields = {} }] of Object.entries(protocol.events))
    for (const [key, field] of Object.entries(fields)) if (field !== 'entity') checkRange(`${event}.${key}`, field)
  return protocol as Protocol as Protocol<Components, Inputs, Declared>
}

/** The `protocol` option of either side. */
export const protocolOption = <Declared extends Protocol>(): v.GenericSchema<Declared> =>
  v.custom<Declared>(
    (value) => v.is(protocolSchema, value) && 'components' in value && 'input' in value && 'events' in value,
    'what defineProtocol returned',
  )

/** The `components` option of either side. */
export const componentsOption = <Components extends string>(): v.GenericSchema<Record<Components, object>> =>
  byName(
    v.custom<object>((value) => typeof value === 'object' && value !== null, 'a component'),
    'an object of components',
  )

function checkCount(what: string, count: number, limit: number): void {
  if (count > limit) throw rewindError(`the protocol has ${count} ${what}. The limit is ${limit}.`)
}

function checkGroup(where: string, group: FieldGroup): void {
  const { blend, precision, min, max, to } = group
  const count = group.fields.length
  if (precision === undefined && blend !== 'step' && blend !== 'next')
    throw rewindError(`${where} blends as "${blend}" and has no precision. Give the size of one step, such as 0.001.`)
  if (blend === 'quaternion' && count !== 4)
    throw rewindError(`${where} is a quaternion of ${count} fields. Name four: x, y, z and w.`)
  if (blend === 'position' && count !== 2 && count !== 3)
    throw rewindError(`${where} is a position of ${count} fields. Name x and y, or x, y and z.`)
  // Shots and their verdicts tell others where an entity is.
  if (blend === 'position' && (to === 'owner' || to === 'team'))
    throw rewindError(`${where} is a position, which cannot be private. Leave out "to", and hide entities with fog.`)
  if (blend !== 'angle' && blend !== 'phase' && blend !== 'quaternion') checkRange(where, group)
  else if (min !== undefined || max !== undefined)
    throw rewindError(`${where} blends as "${blend}", which has a range of its own. Leave out min and max.`)
  else if (precision === undefined || precision > 0.25 || precision < 1e-8)
    throw rewindError(`${where} has a precision of ${precision}. For "${blend}" it must be from 1e-8 to 0.25.`)
}

function checkRange(where: string, { min, max, precision = 1 }: Partial<NumberField>): void {
  if (min !== undefined && max !== undefined && min >= max)
    throw rewindError(`${where} has a min of ${min} and a max of ${max}. Give a min below the max.`)
  if (Math.max(Math.abs(min ?? 0), Math.abs(max ?? 0)) / precision > MAX_STEPS)
    throw rewindError(
      `${where} reaches more than a billion steps from zero. Narrow its range or coarsen its precision.`,
    )
}

/** A number that differs between protocols that would read each other's packets wrongly. */
export const fingerprintOf = ({ components, input, events }: Protocol): number => hashOf([components, input, events])

/** The FNV-1a hash of a value's JSON. */
export function hashOf(value: object): number {
  let hash = 0x811c9dc5
  for (const byte of new TextEncoder().encode(JSON.stringify(value))) hash = Math.imul(hash ^ byte, 0x01000193)
  return hash >>> 0
}

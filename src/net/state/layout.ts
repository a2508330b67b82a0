import { rewindError } from '../../check.ts'
import { type Audience, type Blend, type FieldGroup, MAX_STEPS, type Protocol } from '../protocol.ts'
import type { ValueKinds } from '../wire/record.ts'

// An entity's state is one list of 32-bit integers: these seven, and then each field's count of steps.
/** Tells one holder of an entity id from the next. 0 means that there is no entity. */
export const LIFE = 0
/** Bit n says that the entity has the protocol's component n. */
export const MEMBERS = 1
/** The packed time of the last frame that must not be blended with the one before. */
export const CUT_AT = 2
/** The packed time at which the entity last woke from a rest. */
export const WOKE_AT = 3
/** The server's id for the entity. */
export const EID = 4
/** The access of the client that this state is for. The fields that it may not know are 0. */
export const ACCESS = 5
/** The server's id for the entity that it rides on, plus 1. 0 means none. */
export const CARRIER = 6
/** Where the fields begin. */
export const FIRST_FIELD = 7

/** How much a client may know of an entity. Each level includes those below it. */
export const ACCESS_OF = { all: 0, team: 1, owner: 2 } as const satisfies Record<Audience, number>

/** A component's array of numbers, by entity id. */
export type Column = Record<number, number>

/** A protocol's field group, placed in the list and bound to one side's component. */
export interface Group {
  readonly componentName: string
  readonly component: object
  /** The component's bit in `MEMBERS`. */
  readonly bit: number
  readonly blend: Blend
  /** The least access that is sent it. */
  readonly access: number
  readonly paths: string[][]
  /** The arrays that `paths` led to at the last `refreshColumns`. */
  readonly columns: Column[]
  readonly start: number
  /** The value of one step, and for a looping value the steps in a loop. */
  readonly step: number
  readonly loop: number
  readonly min: number
  readonly max: number
}

/** A protocol's components, bound to one side's arrays. */
export interface Layout extends ValueKinds {
  readonly components: object[]
  readonly groups: Group[]
  readonly position: Group | undefined
  /** The axis of the world along which each field of `position` runs. */
  readonly axes: number[]
  /** The levels of access that differ in what they are sent, rising from 0. */
  readonly accesses: number[]
  /** By access, the components that it may know of. One with only private fields is itself private. */
  readonly knownMembers: number[]
  /** The components that have private fields. */
  readonly privateMembers: number
  /** The state of no entity, which is the baseline of one that is new. */
  readonly absent: Int32Array
}

/** Binds a protocol to one side's components, or throws an error that names what is missing. */
export function createLayout(protocol: Protocol, given: Record<string, object>): Layout {
  const names = Object.keys(protocol.components)
  const stray = Object.keys(given).find((name) => !names.includes(name))
  if (stray) throw rewindError(`the component "${stray}" is not in the protocol, which has: ${names.join(', ')}.`)
  const groups: Group[] = []
  let length = FIRST_FIELD
  for (const [index, name] of names.entries()) {
    if (!given[name]) throw rewindError(`the protocol's component "${name}" is missing. Give it in "components".`)
    for (const group of protocol.components[name]) {
      groups.push({ componentName: name, component: given[name], bit: 1 << index, start: length, ...describe(group) })
      length += group.fields.length
    }
  }
  const position = groups.find(({ blend }) => blend === 'position')
  const bitsOf = (test: (group: Group) => boolean): number =>
    groups.filter(test).reduce((bits, { bit }) => bits | bit, 0)
  const levels = Object.values(ACCESS_OF)
  const layout = {
    components: names.map((name) => given[name]),
    groups,
    position,
    axes: position ? axesOf(position) : [],
    accesses: levels.filter((level) => level === 0 || groups.some(({ access }) => access === level)),
    knownMembers: levels.map((level) => ~bitsOf(() => true) | bitsOf(({ access }) => access <= level)),
    privateMembers: bitsOf(({ access }) => access > 0),
    absent: new Int32Array(length),
    loops: new Int32Array(length),
    isSmooth: new Uint8Array(length),
  }
  for (const { start, paths, loop, blend } of groups) {
    layout.loops.fill(loop, start, start + paths.length)
    layout.isSmooth.fill(blend === 'step' || blend === 'next' ? 0 : 1, start, start + paths.length)
  }
  refreshColumns(layout)
  return layout
}

function describe(group: FieldGroup): Omit<Group, 'componentName' | 'component' | 'bit' | 'start'> {
  const { blend, fields, precision = 1, min = -MAX_STEPS * precision, max = MAX_STEPS * precision } = group
  const period = blend === 'angle' ? 2 * Math.PI : blend === 'phase' ? 1 : 0
  // An even count keeps half a turn exact.
  const loop = 2 * Math.ceil(period / precision / 2)
  const paths = fields.map((field) => field.split('.'))
  const step = loop > 0 ? period / loop : precision
  return { blend, access: ACCESS_OF[group.to ?? 'all'], paths, columns: [], step, loop, min, max }
}

/** Names that end in distinct axes, such as `x` and `posZ`, say where each runs. Any others are x, y and z in turn. */
function axesOf({ paths }: Group): number[] {
  const named = paths.map((path) => 'xyz'.indexOf(path[path.length - 1].slice(-1).toLowerCase()))
  return named.every((axis, field) => axis >= 0 && named.indexOf(axis) === field) ? named : [...named.keys()]
}

/** A field's name as the game knows it, such as `Position.x`. */
export const nameOfField = ({ componentName, paths }: Group, field: number): string =>
  `${componentName}.${paths[field].join('.')}`

/** Looks up every array afresh, because a game may replace its arrays as it grows. */
export function refreshColumns({ groups }: Layout): void {
  for (const group of groups) {
    const { componentName, component, paths, columns } = group
    for (let field = 0; field < paths.length; field++) {
      let found: unknown = component
      for (const key of paths[field]) found = (found as Record<string, unknown> | undefined)?.[key]
      if (!Array.isArray(found) && !ArrayBuffer.isView(found))
        throw rewindError(
          `${nameOfField(group, field)} is in the protocol but is no array. ${componentName} has: ${Object.keys(component).join(', ')}.`,
        )
      columns[field] = found as Column
    }
  }
}

/** Copies an entity's fields of one group from the columns into the row that starts at `at`. */
export function saveFields({ columns, start }: Group, eid: number, rows: Float64Array, at: number): void {
  for (let field = 0; field < columns.length; field++) rows[at + start + field] = columns[field][eid]
}

/** Undoes `saveFields`. */
export function loadFields({ columns, start }: Group, eid: number, rows: Float64Array, at: number): void {
  for (let field = 0; field < columns.length; field++) columns[field][eid] = rows[at + start + field]
}

import * as v from 'valibot'

const MAX_MESSAGE_LENGTH = 800
const MAX_LIST_LENGTH = 600

/** Keeps both ends, since a message begins with the fault and ends with the remedy. */
const shortened = (text: string, length: number): string =>
  text.length > length ? `${text.slice(0, 0.7 * length)}…${text.slice(-0.3 * length)}` : text

/** Text as one short line that cannot steer a terminal or forge a line of a log, whatever a file or a peer put in it. */
export function printable(text: string): string {
  const escaped = shortened(text, MAX_MESSAGE_LENGTH).replace(
    /[^\S ]|\p{C}/gu,
    (unseen) => `\\u${unseen.codePointAt(0)?.toString(16).padStart(4, '0')}`,
  )
  return shortened(escaped, MAX_MESSAGE_LENGTH + 1)
}

/** An error in the library's own voice. `sentence` says what was wrong, where, and what to do. */
export const rewindError = (sentence: string, options?: ErrorOptions): Error =>
  new Error(`bitecs-rewind: ${printable(sentence)}`, options)

/** As many quoted names as fit in an error. Those that contain `wanted`, in upper or lower case, come first. */
export function listNames(names: Iterable<string>, wanted = ''): string {
  const isAlike = (each: string): boolean => each.toLowerCase().includes(wanted.toLowerCase())
  const all = [...new Set(names)].filter(Boolean)
  const listed: string[] = []
  for (const each of [...all.filter(isAlike), ...all.filter((other) => !isAlike(other))]) {
    if (listed.join(', ').length > MAX_LIST_LENGTH)
      return `${listed.join(', ')}, and ${all.length - listed.length} more`
    listed.push(JSON.stringify(each))
  }
  return listed.join(', ') || 'none'
}

/** Whether the `count`th fault goes to the console, if the game has no `onError`: the first ten, then every thousandth. */
export const isLogged = (count: number): boolean => count <= 10 || count % 1000 === 0

/** An error's message without the library's name or a full stop, to be part of another sentence. */
export const clauseOf = ({ message }: Error): string => message.replace(/^bitecs-rewind: |\.$/g, '')

/**
 * Returns `value` as `schema` reads it, defaults filled in, or throws an error that names the field and the remedy.
 * `what` names the whole, such as "the rig". A schema's messages finish the sentence "It must be …".
 */
export function check<Schema extends v.GenericSchema>(
  what: string,
  schema: Schema,
  value: unknown,
): v.InferOutput<Schema> {
  // A long list may have a fault in every item, and to describe them all would fill the memory.
  const result = v.safeParse(schema, value, { abortEarly: true })
  if (result.success) return result.output
  const [issue] = result.issues
  const path = v.getDotPath(issue)
  const subject = path === null ? what : `${JSON.stringify(path)} in ${what}`
  if (issue.expected === 'never') throw rewindError(`${subject} is unknown. Only ${issue.message} is understood there.`)
  if (issue.path?.at(-1)?.origin === 'key' || issue.input === undefined)
    throw rewindError(`${subject} is missing. Give ${issue.message}.`)
  throw rewindError(`${subject} is ${shown(issue.input)}. It must be ${issue.message}.`)
}

function shown(input: unknown): string {
  if (typeof input === 'string') return JSON.stringify(input.slice(0, 60))
  if (Array.isArray(input)) return `a list of ${input.length}`
  if (input instanceof Map) return 'a Map'
  if (typeof input === 'function') return 'a function'
  return typeof input === 'object' && input !== null ? 'an object' : String(input)
}

/** An object with these fields and no others, so that a misspelt key is an error. */
export function fields<const Entries extends v.ObjectEntries>(
  entries: Entries,
): v.StrictObjectSchema<Entries, v.ErrorMessage<v.StrictObjectIssue>> {
  const names = Object.entries(entries).map(([key, { type }]) => (type === 'optional' ? `${key}?` : key))
  const layout = `an object { ${names.join(', ')} }`
  return v.strictObject(entries, (issue) => {
    // A misspelt key also leaves the right one missing, and the misspelling is the better clue.
    const [step] = issue.path ?? []
    const unknown = step && Object.keys(step.input as object).find((key) => !Object.hasOwn(entries, key))
    if (unknown !== undefined) Object.assign(issue, { expected: 'never', path: [{ ...step, key: unknown }] })
    // A missing key is best described by its own schema.
    const missing = issue.expected === 'never' ? undefined : entries[String(issue.path?.[0].key)]
    const message = missing && 'message' in missing ? missing.message : layout
    return typeof message === 'string' ? message : layout
  })
}

/** A number that passes `test`. `message` describes such numbers. */
export const numberWhere = (test: (value: number) => boolean, message: string): v.GenericSchema<number> =>
  v.pipe(v.number(message), v.check(test, message))

/** A number from `min` to `max`, both included. */
export const between = (min: number, max: number): v.GenericSchema<number> =>
  numberWhere((value) => value >= min && value <= max, `a number from ${min} to ${max}`)

/** A whole number from `min` to `max`, both included. */
export const whole = (min: number, max: number): v.GenericSchema<number> =>
  numberWhere(
    (value) => Number.isInteger(value) && value >= min && value <= max,
    `a whole number from ${min} to ${max}`,
  )

/** One of a few fixed strings. */
export const oneOf = <const Options extends string[]>(...options: Options): v.GenericSchema<Options[number]> =>
  v.picklist(options, `one of ${options.map((option) => `"${option}"`).join(', ')}`)

/** A function, whose signature is taken on trust. */
export const callback = <Signature>(): v.GenericSchema<Signature> =>
  v.custom<Signature>((value) => typeof value === 'function', 'a function')

/** An object that has these methods, and is otherwise taken on trust. `message` describes such objects. */
export const withMethods = <Type>(names: string[], message: string): v.GenericSchema<Type> =>
  v.custom<Type>((value) => names.every((key) => typeof Object(value)[key] === 'function'), message)

export const finite = numberWhere(Number.isFinite, 'a finite number')
export const positive = numberWhere((value) => value > 0 && value < Infinity, 'a finite number above 0')
export const nonNegative = numberWhere((value) => value >= 0 && value < Infinity, 'a finite number, 0 or more')
export const positiveOrInfinite = numberWhere((value) => value > 0, 'a number above 0, or Infinity')
export const flag = v.boolean('true or false')
export const name = v.pipe(v.string('a name in quotes'), v.nonEmpty('a name in quotes'))

/** Three numbers that each pass `item`. */
export const triple = (item: v.GenericSchema<number>): v.GenericSchema<[number, number, number]> =>
  v.pipe(
    v.custom<[number, number, number]>(
      (value) => Array.isArray(value) && value.length === 3,
      'three numbers, [x, y, z]',
    ),
    v.tuple([item, item, item]),
  )

/** A rotation, at any length but 0. */
export const quaternion = v.pipe(
  v.custom<[number, number, number, number]>(
    (value) => Array.isArray(value) && value.length === 4 && value.some((part) => part !== 0),
    'a quaternion, [x, y, z, w], such as [0, 0, 0, 1]',
  ),
  v.tuple([finite, finite, finite, finite]),
)

/** A plain object of `item`s by name. A list or a Map would otherwise read as one with the wrong names, or none. */
export const byName = <Input, Output>(
  item: v.GenericSchema<Input, Output>,
  message: string,
): v.GenericSchema<Record<string, Input>, Record<string, Output>> =>
  v.pipe(
    v.custom<Record<string, Input>>((value) => !(Symbol.iterator in Object(value)), message),
    v.record(name, item, message),
  )

/** A set of layers, one bit each. A mask made with `~` is negative. */
export const layerMask = numberWhere(
  (value) => Number.isInteger(value) && value >= -(2 ** 31) && value < 2 ** 32,
  'a mask of 32 bits, such as 0b10 or ~0b10',
)

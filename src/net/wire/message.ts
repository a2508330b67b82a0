// A game's own messages, which travel as JSON in UTF-8.
import { rewindError } from '../../check.ts'

/** How large a message may be: its characters of JSON, and how deeply it is nested. */
export interface MessageLimits {
  readonly length: number
  readonly depth: number
}

/** A client's. The depth is far below that at which `JSON.stringify`, or a game's own walk, runs out of stack. */
export const CLIENT_MESSAGE: MessageLimits = { length: 65_536, depth: 256 }
/** The server's may be larger, so that it can pass any client's on with a sender's name round it. */
export const SERVER_MESSAGE: MessageLimits = { length: 65_536 + 1024, depth: 512 }

/** JSON grows by less than this when it is parsed and written again. The worst case is 9e20, of 21 digits. */
const MOST_GROWTH = 6

const encoder = /* @__PURE__ */ new TextEncoder()
const decoder = /* @__PURE__ */ new TextDecoder()

/** The bytes of a message. Throws if it is no JSON value, or is too long or too deep. */
export function writeMessage(message: unknown, limits: MessageLimits): Uint8Array {
  const text = JSON.stringify(message)
  if (text === undefined) throw rewindError(`a message of type ${typeof message} cannot be sent. Send a JSON value.`)
  if (text.length > limits.length)
    throw rewindError(`a message is ${text.length} characters of JSON. Split it: the limit is ${limits.length}.`)
  if (isTooDeep(message, text, limits))
    throw rewindError(`a message is nested more than ${limits.depth} deep. Flatten it.`)
  return encoder.encode(text)
}

/** The message in these bytes, or undefined if they are not JSON, or hold one that could not be sent on. */
export function readMessage(bytes: Uint8Array, limits: MessageLimits): unknown {
  const text = decoder.decode(bytes)
  if (text.length > limits.length) return undefined
  try {
    const message: unknown = JSON.parse(text)
    if (isTooDeep(message, text, limits)) return undefined
    const hasGrown = text.length * MOST_GROWTH > limits.length && JSON.stringify(message).length > limits.length
    return hasGrown ? undefined : message
  } catch {
    return undefined
  }
}

const isTooDeep = (message: unknown, text: string, { depth }: MessageLimits): boolean =>
  text.length > 2 * depth && isDeeper(message, depth)

const isDeeper = (value: unknown, limit: number): boolean =>
  typeof value === 'object' &&
  value !== null &&
  typeof Reflect.get(value, 'toJSON') !== 'function' &&
  (limit === 0 || Object.values(value).some((inner) => isDeeper(inner, limit - 1)))

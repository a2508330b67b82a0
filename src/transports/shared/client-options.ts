import * as v from 'valibot'
import { between, whole } from '../../check.ts'
import { DEFAULT_PORT } from './protocol.ts'

/** The room that a client in Node joins by default. */
export const LOCAL_URL = `http://127.0.0.1:${DEFAULT_PORT}`

/** A string that passes `test`. `message` describes such strings. */
export const textWhere = (test: (text: string) => boolean, message: string): v.GenericSchema<string> =>
  v.pipe(v.string(message), v.check(test, message))

/** As `URL.canParse`, which Safari has only since version 17. */
function isUrl(text: string): boolean {
  try {
    return Boolean(new URL(text))
  } catch {
    return false
  }
}

const url = textWhere(
  (text) => (/^(http|ws)s?:\/\//i.test(text) ? isUrl(text) : text.startsWith('/')) && !/[?#]/.test(text),
  'a URL with no query, such as "https://example.com/red", or a path such as "/red"',
)

// The message must not repeat a secret, so the check sees only whether it can travel in a header.
const token = v.pipe(
  v.string('text'),
  v.rawCheck(({ dataset, addIssue }) => {
    if (dataset.typed && /[^ -~]/.test(dataset.value)) addIssue({ input: '…', message: 'printable ASCII' })
  }),
)

/** The schemas of `JoinOptions`. */
export const joinFields = {
  /** The room, such as "https://example.com/red". Default: the page's origin, or in Node "http://127.0.0.1:9208". */
  url: v.optional(url, '/'),
  /** Handed to the server's `authorize`. */
  token: v.optional(token),
  /** How long connecting may take, retries included. Default 15,000. */
  timeoutMs: v.optional(between(1, 600_000), 15_000),
  /** How many more times to try a server that cannot be reached. A refusal is never retried. Default 2. */
  retries: v.optional(whole(0, 100), 2),
}

/** Which room to join, and how hard to try. */
export interface JoinOptions extends v.InferInput<v.ObjectSchema<typeof joinFields, undefined>> {}

/** The options with their defaults filled in. Its `url` is one that `roomUrl` returned. */
export type JoinSettings = v.InferOutput<v.ObjectSchema<typeof joinFields, undefined>>

/** A room's URL in full, with a path taken from `base`. It starts with "http", and has no slash at its end. */
export const roomUrl = (url: string, base: string): string =>
  new URL(url, base).href.replace(/^ws/, 'http').replace(/\/+$/, '')

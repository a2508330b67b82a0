import type { IncomingMessage, Server } from 'node:http'
import { isIP } from 'node:net'
import * as v from 'valibot'
import { between, callback, rewindError, whole, withMethods } from '../../check.ts'
import { textWhere } from './client-options.ts'

/** Decides who may join. A truthy result becomes the connection's `identity`, and a falsy one refuses the login. */
export type Authorize = (token: string | undefined, request: IncomingMessage) => unknown

/** The options with their defaults filled in. */
export type ListenSettings = v.InferOutput<v.ObjectSchema<typeof listenFields, undefined>>

/** An IP address of either family. */
export const ip = textWhere((text) => isIP(text) !== 0, 'an IP address, such as "0.0.0.0"')

/** An app's web view has a scheme of its own, as in "capacitor://localhost". No page has the scheme of a WebSocket. */
const ORIGIN = /^(?!wss?:)[a-z][a-z\d+.-]*:\/\/[^/*?#@]+\/?$/i

/** An origin as a browser spells it. `URL.origin` would be "null" for an app's scheme. */
function spellOrigin(text: string): string {
  const { protocol, host } = new URL(text)
  return `${protocol}//${host.toLowerCase()}`
}

const origin = v.pipe(
  textWhere(
    (text) => text === '*' || (ORIGIN.test(text) && URL.canParse(text)),
    'an origin, such as "https://example.com", or "*"',
  ),
  v.transform((text) => (text === '*' ? text : spellOrigin(text))),
)

/** Known by its methods, since Bun's HTTP server is no `net.Server`. An Express app, a common mistake, has no `address`. */
const server = withMethods<Server>(['address', 'emit', 'listen'], 'a server from node:http or node:https')

const path = v.pipe(
  textWhere((text) => /^(\/[\w~-][\w.~-]*)*\/?$/.test(text), 'a path of letters, digits and dashes, such as "/red"'),
  v.transform((text) => text.replace(/\/$/, '')),
)

/** The schemas of `ListenOptions`. */
export const listenFields = {
  /** The TCP port, or 0 for any free one. Default 9208. Not with `server`. */
  port: v.optional(whole(0, 65_535)),
  /** An HTTP or HTTPS server to join, in place of a port. Its other routes keep working, and it is never closed. */
  server: v.optional(server),
  /** The room's place in the URL, such as "/red", so that rooms can share a server. Default "/". */
  path: v.optional(path, '/'),
  /** The address to bind. Default "127.0.0.1", which only this machine can reach; "0.0.0.0" opens the room to all. */
  host: v.optional(ip, '127.0.0.1'),
  /** Origins of pages that may join besides the server's own, such as "https://example.com"; "*" is any. */
  origins: v.optional(v.array(origin, 'a list of origins'), []),
  /** Checks each client's `token`, and may be async. Default: everyone may join. */
  authorize: v.optional(callback<Authorize>()),
  /** How long `authorize` may take, and then a WebRTC handshake. Default 20,000. */
  handshakeTimeoutMs: v.optional(between(100, 120_000), 20_000),
}

/** Where a room listens, and whom it lets in. */
export interface ListenOptions extends v.InferInput<v.ObjectSchema<typeof listenFields, undefined>> {}

/** Says why a port could not be bound, and which option to change. */
export function bindError(option: 'port' | 'udpPort', host: string, port: number, cause: unknown): Error {
  const subject = `${option === 'port' ? 'TCP' : 'UDP'} port ${port} on ${host}`
  const { code, message } = cause as NodeJS.ErrnoException
  return code === 'EADDRINUSE'
    ? rewindError(`${subject} is in use. Stop the program that holds it, or give another "${option}".`, { cause })
    : rewindError(`${subject} cannot be bound (${message}). Check "host" and "${option}".`, { cause })
}

// Who may join a room, whichever transport they ask for.
import type { IncomingMessage, ServerResponse } from 'node:http'
import { rewindError } from '../../check.ts'
import { createFairPool, type FairPool, freePlace, type Place, takePlace } from '../../net/fair-pool.ts'
import type { Host } from '../../net/transport.ts'
import { addressOf, isLocal } from './address.ts'
import { loopbackOf, ownPageCookie, Refusal } from './protocol.ts'
import type { ListenSettings } from './server-options.ts'

/** How many logins may be under way in a room, and how many WebRTC offers may be waiting for their channel. */
const MAX_PENDING = 512
/** In a full pool, a login or an offer is safe from others of its address for this long: enough on a slow link. */
const GRACE_MS = 5000

/** One room's checks on those who ask to join. */
export interface Admission {
  readonly host: Host
  readonly settings: ListenSettings
  readonly logins: FairPool
}

/** A client that has been let in. */
export interface Login {
  readonly identity: unknown
  readonly address: string
}

/** A pool for logins or offers that are under way. */
export const createPendingPool = (): FairPool => createFairPool(MAX_PENDING, GRACE_MS)

const DROP_REASONS = { login: 'refused', origin: 'refused', busy: 'flood', full: 'full' } as const

/** Counts a refusal, and returns its status. */
export function refuse({ host }: Admission, reason: keyof typeof DROP_REASONS): number {
  host.countDrop?.(DROP_REASONS[reason])
  return Refusal[reason]
}

/** Whether a request is from a program, the server's own page, or a page that the room names. */
export function isKnownOrigin({ settings }: Admission, request: IncomingMessage): boolean {
  const { headers } = request
  const { origin } = headers
  if (origin === undefined || settings.origins.includes(origin)) return true
  if (!URL.canParse(origin)) return false
  const page = new URL(origin)
  // Any site can point a name of its own at 127.0.0.1, and so pass for the origin of a private server.
  if (loopbackOf(settings.host) && isLocal(request) && !loopbackOf(page.hostname)) return false
  if (page.host === headers.host) return true
  // A proxy may have rewritten Host. The browser's own word is the next best, but Chromium gives none for a WebSocket.
  if (headers['sec-fetch-site'] === 'same-origin') return true
  return page.protocol === 'https:' && (headers.cookie ?? '').split('; ').includes(ownPageCookie(origin))
}

/** Whether the page that made a request may join. */
export const allowsOrigin = (admission: Admission, request: IncomingMessage): boolean =>
  admission.settings.origins.includes('*') || isKnownOrigin(admission, request)

async function authorize(admission: Admission, request: IncomingMessage, address: string): Promise<Login | number> {
  const { settings, host } = admission
  const identity = await settings.authorize?.(request.headers.authorization, request)
  if (settings.authorize && !identity) return refuse(admission, 'login')
  return host.isFull() ? refuse(admission, 'full') : { identity, address }
}

/** Logs what went wrong on the server's side of a join, and returns the status for it. */
export function failJoin(cause: unknown): number {
  console.error(rewindError('a client could not be let in.', { cause }))
  return 500
}

/** Asks the game about a client. Resolves with its login, or the status with which to refuse it. */
export function logIn(admission: Admission, request: IncomingMessage): Promise<Login | number> {
  return new Promise((resolve) => {
    const { logins, settings } = admission
    const evict = (): void => settle(refuse(admission, 'busy'))
    const place: Place = { address: addressOf(request), since: performance.now(), evict }
    const deadline = setTimeout(evict, settings.handshakeTimeoutMs).unref()
    function settle(outcome: Login | number): void {
      clearTimeout(deadline)
      freePlace(logins, place)
      resolve(outcome)
    }
    if (takePlace(logins, place)) authorize(admission, request, place.address).catch(failJoin).then(settle)
    else evict()
  })
}

/** Answers a request with a bare status, or a body as JSON. */
export function respond(response: ServerResponse, reply: number | object): void {
  // Every page may read its reply, so that one from a foreign origin learns why it got nothing but a refusal.
  response.writeHead(typeof reply === 'number' ? reply : 200, {
    'access-control-allow-origin': '*',
    'access-control-allow-headers': 'authorization, content-type',
    'cache-control': 'no-store',
    'content-type': 'application/json',
    ...(reply === 413 && { connection: 'close' }),
  })
  response.end(typeof reply === 'number' ? undefined : JSON.stringify(reply))
}

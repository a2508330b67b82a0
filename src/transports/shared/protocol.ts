// What a client and a server agree on before a channel is open.

/** The TCP port of a room that names none. */
export const DEFAULT_PORT = 9208

/** Where all requests to a room go, below its URL. It is where geckos.io clients look for signalling. */
export const JOIN_PATH = '/.wrtc/v2'

/**
 * The HTTP status of each reason to turn a client away. A full room is not 503, which proxies use for a dead server.
 * `noWebRtc` answers a request for an offer in a room that has only WebSocket.
 */
export const Refusal = { login: 401, origin: 403, busy: 429, full: 409, noWebRtc: 426 } as const

/**
 * A cookie in which a page names its own origin. Browsers let only pages of the same host, over HTTPS, set a cookie with
 * this prefix. So it shows that a page is the server's own when a proxy has rewritten the Host header.
 */
export const ownPageCookie = (origin: string): string => `__Host-bitecs-rewind=${origin}`

/** The loopback address that a host name or address stands for, or undefined if it leads off the machine. */
export function loopbackOf(hostname: string): string | undefined {
  if (/^\[?::1\]?$/.test(hostname)) return '::1'
  return /^(localhost|127\.\d+\.\d+\.\d+)$/.test(hostname) ? '127.0.0.1' : undefined
}

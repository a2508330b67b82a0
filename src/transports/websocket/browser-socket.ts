import { ownPageCookie } from '../shared/protocol.ts'
import type { Sockets } from './dial.ts'

/** A socket that is still connecting after this long is taken to hang. The driver begins a new try every 4 s. */
const HUNG_MS = 3000

/** The sockets that are connecting, and since when. */
const connecting = new Map<WebSocket, number>()

/** A browser lets one socket at a time connect to a host (RFC 6455, 4.1), so a new one would wait behind one that hangs. */
function open(url: string, protocols: string[]): WebSocket {
  const socket = new WebSocket(url, protocols)
  const now = performance.now()
  for (const [older, since] of connecting) if (older.url === socket.url && now - since > HUNG_MS) older.close()
  connecting.set(socket, now)
  for (const event of ['open', 'close']) socket.addEventListener(event, () => connecting.delete(socket))
  return socket
}

function proveOwnPage(url: string): boolean {
  // A worker has no document, and so no way to set a cookie.
  if (new URL(url).origin !== origin || typeof document === 'undefined') return false
  // biome-ignore lint/suspicious/noDocumentCookie: Safari has had cookieStore only since version 18.4.
  document.cookie = `${ownPageCookie(origin)}; Secure; Path=/; SameSite=Strict; Max-Age=60`
  return document.cookie.includes(ownPageCookie(origin))
}

/** The browser's own WebSocket. */
export const browserSockets: Sockets = { open, proveOwnPage }

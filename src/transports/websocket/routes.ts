// Lets clients in over WebSocket, for a room that has only that and for one that falls back to it.
import type { IncomingMessage } from 'node:http'
import type { Duplex } from 'node:stream'
import { type WebSocket, WebSocketServer } from 'ws'
import type { Channel } from '../../net/transport.ts'
import { type Admission, allowsOrigin, isKnownOrigin, type Login, logIn, refuse, respond } from '../shared/admission.ts'
import { closeOnThrow } from '../shared/channel.ts'
import { exemptSocket, type Undo } from '../shared/listen.ts'
import type { Routes } from '../shared/mount.ts'
import { Refusal } from '../shared/protocol.ts'
import { WS_OPTIONS } from './node-socket.ts'
import { OFFER_PREFIX, REFUSAL_CODE_BASE, SUBPROTOCOL, TOKEN_PREFIX, WELCOME } from './protocol.ts'
import { serverChannel } from './server-channel.ts'

/** Withdraws the WebRTC offer with this id, and returns its login. Undefined if there is no such offer. */
export type TakeOver = (offerId: string) => Login | undefined

/** What follows `prefix` in the subprotocol that starts with it. */
const subprotocolAfter = ({ headers }: IncomingMessage, prefix: string): string | undefined =>
  headers['sec-websocket-protocol']
    ?.split(',')
    .map((protocol) => protocol.trim())
    .find((protocol) => protocol.startsWith(prefix))
    ?.slice(prefix.length)

async function loginOf(admission: Admission, request: IncomingMessage, takeOver?: TakeOver): Promise<Login | number> {
  // A token may be good for one use only, so a client that falls back is not asked for it again.
  const earlier = takeOver?.(subprotocolAfter(request, OFFER_PREFIX) ?? '')
  if (earlier) return earlier
  if (!allowsOrigin(admission, request)) return refuse(admission, 'origin')
  // `authorize` sees what it would in signalling: the token as a header, and no cookie from a stranger's page.
  if (!isKnownOrigin(admission, request)) delete request.headers.cookie
  const token = subprotocolAfter(request, TOKEN_PREFIX)
  if (token) request.headers.authorization = Buffer.from(token, 'base64url').toString('latin1')
  return logIn(admission, request)
}

/** The routes of a room that takes WebSockets. It tells a client that asks for WebRTC to use one. */
export function webSocketRoutes(admission: Admission, undo: Undo, takeOver?: TakeOver): Routes {
  const upgrader = new WebSocketServer({
    ...WS_OPTIONS,
    noServer: true,
    clientTracking: false,
    handleProtocols: (protocols) => protocols.has(SUBPROTOCOL) && SUBPROTOCOL,
  })
  const channels = new Set<Channel>()
  const awaitingLogin = new Set<Duplex>()
  undo.push(() => {
    for (const stream of awaitingLogin) stream.destroy()
    for (const channel of channels) channel.close()
  })

  function welcome(socket: WebSocket, stream: Duplex, login: Login): void {
    const channel = serverChannel(socket, stream, login, () => channels.delete(channel))
    channels.add(channel)
    exemptSocket(stream)
    socket.send(WELCOME)
    closeOnThrow(channel, () => admission.host.accept(channel))
  }
  return {
    request: (request, response) => respond(response, request.method === 'OPTIONS' ? 204 : Refusal.noWebRtc),
    async upgrade(request, stream, head): Promise<void> {
      // The HTTP server has let go of the stream, so an error on it would now end the process.
      awaitingLogin.add(stream.on('error', () => stream.destroy()))
      const login = await loginOf(admission, request, takeOver)
      awaitingLogin.delete(stream)
      upgrader.handleUpgrade(request, stream, head, (socket) => {
        if (typeof login !== 'number') welcome(socket, stream, login)
        else socket.on('error', () => socket.terminate()).close(REFUSAL_CODE_BASE + login)
      })
    },
  }
}

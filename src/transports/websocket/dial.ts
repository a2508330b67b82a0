// The client's side of a WebSocket, for browsers and Node alike.
import { check, fields } from '../../check.ts'
import type { Channel, ClientTransport } from '../../net/transport.ts'
import { bytesIn, MAX_BUFFERED_BYTES, openChannel, WEBSOCKET } from '../shared/channel.ts'
import { type JoinOptions, type JoinSettings, joinFields, roomUrl } from '../shared/client-options.ts'
import { type Attempt, connectWith } from '../shared/connect.ts'
import { JOIN_PATH, Refusal } from '../shared/protocol.ts'
import { OFFER_PREFIX, REFUSAL_CODE_BASE, SUBPROTOCOL, TOKEN_PREFIX, WELCOME } from './protocol.ts'

/** A platform's WebSocket. */
export interface Sockets {
  open(url: string, protocols: string[]): WebSocket
  /** Has the next socket show that this page is the room's own. Returns false if it is not, or cannot show it. */
  proveOwnPage?(url: string): boolean
}

const base64url = (text: string): string => btoa(text).replaceAll('+', '-').replaceAll('/', '_').replaceAll('=', '')

function channelOn(socket: WebSocket): Channel {
  const { channel, receive } = openChannel({
    ...WEBSOCKET,
    send(bytes: Uint8Array): void {
      if (socket.bufferedAmount < MAX_BUFFERED_BYTES) socket.send(bytes as Uint8Array<ArrayBuffer>)
    },
    close: () => socket.close(),
  })
  socket.onmessage = ({ data }) => receive(bytesIn(data))
  socket.onclose = channel.close
  return channel
}

function openSocket(
  sockets: Sockets,
  { url, token }: JoinSettings,
  attempt: Attempt,
  offerId?: string,
): Promise<Channel> {
  return new Promise((resolve, reject) => {
    attempt.signal.throwIfAborted()
    const protocols = [SUBPROTOCOL]
    if (token) protocols.push(TOKEN_PREFIX + base64url(token))
    if (offerId) protocols.push(OFFER_PREFIX + offerId)
    const socket = sockets.open(`${url.replace('http', 'ws')}${JOIN_PATH}/websocket`, protocols)
    function fail(cause: unknown): void {
      reject(cause)
      socket.close()
    }
    attempt.signal.addEventListener('abort', () => fail(attempt.signal.reason))
    socket.binaryType = 'arraybuffer'
    socket.onerror = (event) => reject((event as ErrorEvent).error ?? new Error('The WebSocket failed.'))
    socket.onclose = ({ code }) => {
      if (code > REFUSAL_CODE_BASE) attempt.status = code - REFUSAL_CODE_BASE
      reject(new Error(`The WebSocket closed with code ${code}.`))
    }
    // A server of the game's own starts with the driver's greeting. That one is dropped here, and the driver repeats it.
    socket.onmessage = ({ data }) => {
      if (data === WELCOME || data instanceof ArrayBuffer) resolve(channelOn(socket))
      else fail(new Error('The WebSocket leads to no room.'))
    }
  })
}

/** One try at a WebSocket. `offerId` names a WebRTC offer whose login has been accepted already. */
export async function dialWebSocket(
  sockets: Sockets,
  settings: JoinSettings,
  attempt: Attempt,
  offerId?: string,
): Promise<Channel> {
  try {
    return await openSocket(sockets, settings, attempt, offerId)
  } catch (error) {
    if (attempt.status !== Refusal.origin || !sockets.proveOwnPage?.(settings.url)) throw error
    attempt.status = undefined
    return openSocket(sockets, settings, attempt, offerId)
  }
}

/** The transport on a platform. A path in the options' `url` is taken from `base`. */
export function createWebSocketClient(sockets: Sockets, base: string, options: JoinOptions): ClientTransport {
  const settings = check('the options of websocketClient', fields(joinFields), options)
  settings.url = roomUrl(settings.url, base)
  return {
    connect: (signal?: AbortSignal) =>
      connectWith(settings, (attempt) => dialWebSocket(sockets, settings, attempt), signal),
  }
}

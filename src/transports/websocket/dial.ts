// The client's side of a WebSocket, for browsers and Node alike.
import { check, fields } from '../../check.ts'
import type { Channel, ClientTransport } from '../../net/transport.ts'
import { bytesIn, MAX_BUFFERED_BYTES, openChannel, WEBSOCKET } from '../shared/channel.ts'
import { type JoinOptions, type JoinSettings, joinFields } from '../shared/client-options.ts'
import { type Attempt, connectWith } from '../shared/connect.ts'
import { JOIN_PATH } from '../shared/protocol.ts'
import { HANDSHAKE_PREFIX, REFUSAL_CODE_BASE, SUBPROTOCOL, TOKEN_PREFIX, WELCOME } from './protocol.ts'

/** Opens the platform's WebSocket. */
export type OpenSocket = (url: string, protocols: string[]) => WebSocket

/** Opens the browser's own. */
export const openBrowserSocket: OpenSocket = (url, protocols) => new WebSocket(url, protocols)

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

/** One try at a WebSocket. `handshakeId` names a WebRTC handshake that has passed the login already. */
export function dialWebSocket(
  openSocket: OpenSocket,
  { url, token }: JoinSettings,
  attempt: Attempt,
  handshakeId?: string,
): Promise<Channel> {
  return new Promise((resolve, reject) => {
    attempt.signal.throwIfAborted()
    const protocols = [SUBPROTOCOL]
    if (token) protocols.push(TOKEN_PREFIX + base64url(token))
    if (handshakeId) protocols.push(HANDSHAKE_PREFIX + handshakeId)
    const socket = openSocket(`${url.replace('http', 'ws')}${JOIN_PATH}/websocket`, protocols)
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
    socket.onmessage = ({ data }) =>
      data === WELCOME ? resolve(channelOn(socket)) : fail(new Error('The WebSocket leads to no room.'))
  })
}

/** The transport on a platform. A path in the options' `url` is taken from `base`. */
export function createWebSocketClient(openSocket: OpenSocket, base: string, options: JoinOptions): ClientTransport {
  const settings = check('the options of websocketClient', fields(joinFields(base)), options)
  return { connect: () => connectWith(settings, (attempt) => dialWebSocket(openSocket, settings, attempt)) }
}

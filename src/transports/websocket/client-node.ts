import type { ClientTransport } from '../../net/transport.ts'
import { type JoinOptions, LOCAL_URL } from '../shared/client-options.ts'
import { createWebSocketClient } from './dial.ts'
import { nodeSockets } from './node-socket.ts'

export type { JoinOptions }

/** The client's side of the WebSocket transport, for bots and tests in Node. */
export const websocketClient = (options: JoinOptions = {}): ClientTransport =>
  createWebSocketClient(nodeSockets, LOCAL_URL, options)

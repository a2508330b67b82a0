import type { ClientTransport } from '../../net/transport.ts'
import type { JoinOptions } from '../shared/client-options.ts'
import { browserSockets } from './browser-socket.ts'
import { createWebSocketClient } from './dial.ts'

export type { JoinOptions }

/** The client's side of the WebSocket transport. By default it joins the server that served the page. */
export const websocketClient = (options: JoinOptions = {}): ClientTransport =>
  createWebSocketClient(browserSockets, location.href, options)

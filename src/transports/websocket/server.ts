import { check, fields } from '../../check.ts'
import { type HttpTransport, httpTransport } from '../shared/listen.ts'
import { type Authorize, type ListenOptions, listenFields } from '../shared/server-options.ts'
import { webSocketRoutes } from './routes.ts'

export type { Authorize, HttpTransport, ListenOptions }

const schema = fields(listenFields)

/** The server's side of the WebSocket transport. By default only this machine can reach it, on port 9208. */
export const websocketServer = (options: ListenOptions = {}): HttpTransport =>
  httpTransport('websocketServer', check('the options of websocketServer', schema, options), webSocketRoutes)

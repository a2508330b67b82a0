import { WebSocket as NodeWebSocket } from 'ws'
import { MAX_PACKET_BYTES } from '../../net/transport.ts'
import type { Sockets } from './dial.ts'

/** The options of `ws` for both ends. Text is junk whatever it spells, so it is not worth checking. */
export const WS_OPTIONS = {
  perMessageDeflate: false,
  maxPayload: MAX_PACKET_BYTES,
  maxFragments: 16,
  skipUTF8Validation: true,
  closeTimeout: 1000,
}

/** The sockets of `ws`, which have as much of the browser's interface as a client uses. */
export const nodeSockets: Sockets = {
  open: (url, protocols) => new NodeWebSocket(url, protocols, WS_OPTIONS) as unknown as WebSocket,
}

import { type Channel, type ClientTransport, ConnectError } from '../../net/transport.ts'
import type { Inlet } from '../shared/channel.ts'
import { browserChannel } from './browser-channel.ts'
import type { Offer } from './protocol.ts'
import { type Framing, framingOf } from './tag.ts'

/** What lies under the events of a geckos.io client, whose own sending is late and keeps the caller's buffer. */
interface ClientInternals {
  userData?: Offer['userData']
  connectionsManager?: { localPeerConnection: RTCPeerConnection; dataChannel?: RTCDataChannel }
}

/** The driver's latest channel on each data channel that has been tapped. */
const inlets = new WeakMap<RTCDataChannel, Inlet>()

/** Takes the driver's datagrams out of a channel's messages, before geckos.io sees them. */
function tap(data: RTCDataChannel, framing: Framing): void {
  const toGame = data.onmessage
  data.onmessage = (event) => {
    const bytes = framing.unwrap(event.data)
    if (bytes) inlets.get(data)?.receive(bytes)
    else toGame?.call(data, event)
  }
}

/**
 * Runs the driver over a connected channel from `@geckos.io/client`, to `geckosServer` or to a stock server. On a stock
 * server the game keeps the channel and all its own messages, raw ones too, and it stays open when the driver closes.
 */
export function sharedChannel(geckosChannel: { onRaw: unknown }): ClientTransport {
  return {
    async connect(): Promise<Channel> {
      const { connectionsManager: internals, userData } = geckosChannel as ClientInternals
      const framing = framingOf(userData)
      const data = internals?.dataChannel
      if (!internals || data?.readyState !== 'open')
        throw new ConnectError('unreachable', 'the geckos.io channel is not open. Connect from within its onConnect.')
      if (inlets.has(data)) inlets.get(data)?.channel.close()
      else tap(data, framing)
      const inlet = browserChannel(internals.localPeerConnection, data, framing, () => {})
      inlets.set(data, inlet)
      return inlet.channel
    },
  }
}

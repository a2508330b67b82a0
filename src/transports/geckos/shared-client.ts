import { type Channel, type ClientTransport, ConnectError } from '../../net/transport.ts'
import type { Inlet } from '../shared/channel.ts'
import { browserChannel } from './browser-channel.ts'
import { tagged, untagged } from './tag.ts'

/** What lies under the events of a geckos.io client, whose own sending is late and keeps the caller's buffer. */
interface ClientInternals {
  connectionsManager?: { localPeerConnection: RTCPeerConnection; dataChannel?: RTCDataChannel }
}

/** The driver's latest channel on each data channel that has been tapped. */
const inlets = new WeakMap<RTCDataChannel, Inlet>()

function tap(data: RTCDataChannel): void {
  const toGame = data.onmessage
  data.onmessage = (event) => {
    const bytes = untagged(event.data)
    if (bytes) inlets.get(data)?.receive(bytes)
    else toGame?.call(data, event)
  }
}

/**
 * Runs the driver over a connected channel from `@geckos.io/client`. The game keeps the channel and all its own
 * messages, raw ones too; when the driver closes, the channel stays open.
 */
export function sharedChannel(geckosChannel: { onRaw: unknown }): ClientTransport {
  return {
    async connect(): Promise<Channel> {
      const internals = (geckosChannel as ClientInternals).connectionsManager
      const data = internals?.dataChannel
      if (!internals || data?.readyState !== 'open')
        throw new ConnectError('unreachable', 'the geckos.io channel is not open. Connect from within its onConnect.')
      if (inlets.has(data)) inlets.get(data)?.channel.close()
      else tap(data)
      const inlet = browserChannel(internals.localPeerConnection, data, () => {}, tagged)
      inlets.set(data, inlet)
      return inlet.channel
    },
  }
}

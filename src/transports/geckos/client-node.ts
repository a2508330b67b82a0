import type { Channel, ClientTransport } from '../../net/transport.ts'
import { LOCAL_URL } from '../shared/client-options.ts'
import { loopbackOf } from '../shared/protocol.ts'
import { nodeSockets } from '../websocket/node-socket.ts'
import { type GeckosClientOptions, type GeckosClientSettings, readClientSettings } from './client-options.ts'
import { type ClientPeer, connectGeckos, type Platform } from './dial.ts'
import { loadNative, type Native, nativeChannel, nativeWire, whenEnded } from './native.ts'
import type { Framing } from './tag.ts'

export { sharedChannel } from './shared-client.ts'
export type { GeckosClientOptions }

function createPeer(native: Native, { url, iceServers }: GeckosClientSettings, framing: Framing): ClientPeer {
  const peer = new native.PeerConnection('client', {
    bindAddress: loopbackOf(new URL(url).hostname),
    iceServers: iceServers.flatMap(({ urls, username, credential = '' }) => {
      const login = username ? `${encodeURIComponent(username)}:${encodeURIComponent(credential)}@` : ''
      return [urls].flat().map((server) => server.replace(':', `:${login}`))
    }),
  })
  let channel: Channel | undefined
  return {
    opened: new Promise((resolve) => {
      whenEnded(peer, () => (channel ? channel.close() : resolve(undefined)))
      peer.onDataChannel((data) => {
        data.onMessage((message) => {
          const datagram = framing.unwrap(message)
          if (datagram) inlet.receive(datagram)
        })
        const wire = nativeWire(peer, data)
        const inlet = nativeChannel(peer, data, { ...wire, send: (bytes) => wire.send(framing.wrap(bytes)) })
        channel = inlet.channel
        resolve(channel)
      })
    }),
    async answer(sdp: string): Promise<string> {
      // The server is the last to finish ICE, so it opens DTLS: a hello that came early would be resent a second later.
      peer.setRemoteDescription(sdp.replace('a=setup:actpass', 'a=setup:active'), 'offer')
      return peer.localDescription()?.sdp ?? ''
    },
    addCandidate: ({ candidate, sdpMid }) => peer.addRemoteCandidate(candidate, sdpMid),
    hasPath: () => peer.iceState() === 'connected' || peer.iceState() === 'completed',
    close: () => (channel ?? peer).close(),
  }
}

/** The client's side of the default transport, for bots and tests in Node. */
export function geckosClient(options: GeckosClientOptions = {}): ClientTransport {
  const settings = readClientSettings(options, LOCAL_URL)
  return {
    async connect(signal?: AbortSignal): Promise<Channel> {
      const native = await loadNative(settings.fallback)
      const platform: Platform = {
        sockets: nodeSockets,
        createPeer: native && ((_, framing) => createPeer(native, settings, framing)),
      }
      return connectGeckos(platform, settings, signal)
    },
  }
}

import { type Channel, type ClientTransport, ConnectError } from '../../net/transport.ts'
import { bytesIn } from '../shared/channel.ts'
import { openBrowserSocket } from '../websocket/dial.ts'
import { browserChannel } from './browser-channel.ts'
import {
  type ClientPeer,
  connectGeckos,
  type GeckosClientOptions,
  type GeckosClientSettings,
  readClientSettings,
} from './dial.ts'

export { sharedChannel } from './shared-client.ts'
export type { GeckosClientOptions }

function channelOn(peer: RTCPeerConnection, data: RTCDataChannel, onClosed: () => void): Channel {
  const { channel, receive } = browserChannel(peer, data, () => {
    removeEventListener('pagehide', channel.close)
    peer.close()
    onClosed()
  })
  data.binaryType = 'arraybuffer'
  data.onmessage = (event) => receive(bytesIn(event.data))
  addEventListener('pagehide', channel.close)
  return channel
}

function createPeer({ iceServers }: GeckosClientSettings, onClosed: () => void): ClientPeer {
  const peer = new RTCPeerConnection({ iceServers })
  let channel: Channel | undefined
  return {
    opened: new Promise((resolve) => {
      peer.ondatachannel = (event) => {
        channel ??= channelOn(peer, event.channel, onClosed)
        resolve(channel)
      }
      peer.onconnectionstatechange = () => peer.connectionState === 'failed' && resolve(undefined)
    }),
    async answer(sdp: string): Promise<string> {
      await peer.setRemoteDescription({ type: 'offer', sdp })
      await peer.setLocalDescription()
      return peer.localDescription?.sdp ?? ''
    },
    addCandidate: (candidate) => void peer.addIceCandidate(candidate).catch(() => {}),
    hasPath: () => peer.iceConnectionState === 'connected' || peer.iceConnectionState === 'completed',
    close: () => (channel ?? peer).close(),
  }
}

/**
 * The client's side of the default transport: WebRTC where it works, and WebSocket where it does not. By default it
 * joins the server that served the page.
 */
export function geckosClient(options: GeckosClientOptions = {}): ClientTransport {
  const settings = readClientSettings(options, location.href)
  return {
    async connect(): Promise<Channel> {
      const hasWebRtc = typeof RTCPeerConnection === 'function'
      if (!hasWebRtc && !settings.fallback)
        throw new ConnectError('udp-blocked', 'this game needs WebRTC, which is turned off in your browser.')
      return connectGeckos({ openSocket: openBrowserSocket, createPeer: hasWebRtc ? createPeer : undefined }, settings)
    },
  }
}

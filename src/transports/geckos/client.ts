import { type Channel, type ClientTransport, ConnectError } from '../../net/transport.ts'
import { FLUSH_MS } from '../shared/channel.ts'
import { browserSockets } from '../websocket/browser-socket.ts'
import { browserChannel } from './browser-channel.ts'
import { type GeckosClientOptions, type GeckosClientSettings, readClientSettings } from './client-options.ts'
import { type ClientPeer, connectGeckos } from './dial.ts'
import type { Framing } from './tag.ts'

export { sharedChannel } from './shared-client.ts'
export type { GeckosClientOptions }

function channelOn(peer: RTCPeerConnection, data: RTCDataChannel, framing: Framing, hangUp: () => void): Channel {
  // This leaves the channel open, so that a `pagehide` listener of the game's can still say goodbye on it.
  addEventListener('pagehide', hangUp)
  let timeout: ReturnType<typeof setTimeout> | undefined
  function finish(): void {
    clearTimeout(timeout)
    data.removeEventListener('close', finish)
    removeEventListener('pagehide', hangUp)
    peer.close()
    hangUp()
  }
  // Closing the connection would discard what waits to leave. A data channel sends that first, and then reports its close.
  const { channel, receive } = browserChannel(peer, data, framing, () => {
    if (data.readyState === 'closed') return finish()
    timeout = setTimeout(finish, FLUSH_MS)
    data.addEventListener('close', finish)
    data.close()
  })
  data.binaryType = 'arraybuffer'
  data.onmessage = (event) => {
    const datagram = framing.unwrap(event.data)
    if (datagram) receive(datagram)
  }
  return channel
}

function createPeer({ iceServers }: GeckosClientSettings, framing: Framing, hangUp: () => void): ClientPeer {
  const peer = new RTCPeerConnection({ iceServers })
  let channel: Channel | undefined
  return {
    opened: new Promise((resolve) => {
      peer.ondatachannel = (event) => {
        channel ??= channelOn(peer, event.channel, framing, hangUp)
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
    async connect(signal?: AbortSignal): Promise<Channel> {
      const hasWebRtc = typeof RTCPeerConnection === 'function'
      if (!hasWebRtc && !settings.fallback)
        throw new ConnectError('udp-blocked', 'this game needs WebRTC, which is turned off in your browser.')
      return connectGeckos(
        { sockets: browserSockets, createPeer: hasWebRtc ? createPeer : undefined },
        settings,
        signal,
      )
    },
  }
}

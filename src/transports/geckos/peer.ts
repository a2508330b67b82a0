import type { GeckosServer } from '@geckos.io/server'
import type { Channel } from '../../net/transport.ts'
import type { Login } from '../shared/admission.ts'
import { closeOnThrow } from '../shared/channel.ts'
import { nativeChannel, nativeWire, whenEnded } from './native.ts'
import { type IceCandidate, minimalSdp } from './protocol.ts'

/** The server's end of one WebRTC connection, from its offer to its close. */
export interface ServerPeer {
  channel: Channel
  offerSdp: string
  /** The addresses gathered so far. The list grows if a STUN server replies. */
  candidates: IceCandidate[]
  isAnswered: boolean
  isHangingUp: boolean
  /** Takes the client's answer. Throws if it is not one. */
  setAnswer(sdp: string): void
}

/** What becomes of a peer. `onClosed` is called once, whether or not it opened. */
export interface PeerEvents {
  onOpen(): void
  onClosed(): void
}

/** The room that a peer belongs to. */
export interface PeerHost {
  readonly io: GeckosServer
  /** Every connection that holds the UDP port. One whose channel has closed may still be sending what it held. */
  readonly natives: Set<{ close(): void }>
}

/** Has geckos.io make a connection, then takes over its callbacks, before the client can know of it. */
export async function createPeer({ io, natives }: PeerHost, login: Login, events: PeerEvents): Promise<ServerPeer> {
  // The arguments serve only geckos.io's own authorisation, whose result it would send to the client.
  const created = await io.connectionsManager.createConnection(undefined, undefined as never, undefined as never)
  const connection = created.connection && io.connectionsManager.getConnection(created.connection.id)
  if (!connection) throw new Error(`geckos.io made no connection (status ${created.status})`)
  io.connectionsManager.connections.delete(connection.id)

  const { peerConnection: peer, additionalCandidates } = connection
  const data = connection.channel.dataChannel
  let opened = false
  function open(): void {
    if (opened || !data.isOpen()) return
    opened = true
    closeOnThrow(channel, events.onOpen)
  }
  data.onOpen(open)
  data.onMessage((message) => {
    // Each callback has a queue of its own, so the first message can overtake the news of the opening.
    open()
    receive(message)
  })
  const { channel, receive } = nativeChannel(peer, data, { ...nativeWire(peer, data), ...login }, events.onClosed)
  natives.add(peer)
  whenEnded(peer, () => {
    natives.delete(peer)
    channel.close()
  })
  peer.onDataChannel((uninvited) => {
    uninvited.onClosed(() => {})
    uninvited.close()
    setImmediate(channel.close)
  })
  return {
    channel,
    offerSdp: minimalSdp(peer.localDescription()?.sdp ?? ''),
    candidates: additionalCandidates as IceCandidate[],
    isAnswered: false,
    isHangingUp: false,
    setAnswer: (sdp) => peer.setRemoteDescription(minimalSdp(sdp), 'answer'),
  }
}

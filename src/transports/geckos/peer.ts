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
  readonly natives: Set<NativeConnection>
}

/** A connection that has not been freed yet. */
interface NativeConnection {
  /** Call it after the channel has closed. Resolves once the connection has sent what it held, and is freed. */
  free(): Promise<void>
}

/** SCTP's first congestion window. This much leaves at once, and more has to wait for the peer's acknowledgements. */
const FIRST_WINDOW_BYTES = 4380

/** Has geckos.io make a connection, then takes over its callbacks, before the client can know of it. */
export async function createPeer({ io, natives }: PeerHost, login: Login, events: PeerEvents): Promise<ServerPeer> {
  // The arguments are for geckos.io's own authorisation. That is not used, since it sends its result to the client.
  const created = await io.connectionsManager.createConnection(undefined, undefined as never, undefined as never)
  const connection = created.connection && io.connectionsManager.getConnection(created.connection.id)
  if (!connection) throw new Error(`geckos.io made no connection (status ${created.status})`)
  io.connectionsManager.connections.delete(connection.id)

  const { peerConnection: peer, additionalCandidates } = connection
  const data = connection.channel.dataChannel
  let opened = false
  let unansweredBytes = 0
  function open(): void {
    if (opened || !data.isOpen()) return
    opened = true
    closeOnThrow(channel, events.onOpen)
  }
  data.onOpen(open)
  data.onMessage((message) => {
    // Each callback has a queue of its own, so the first message can overtake the news of the opening.
    open()
    unansweredBytes = 0
    receive(message)
  })
  const wire = nativeWire(peer, data)
  function send(bytes: Uint8Array): void {
    unansweredBytes += bytes.length
    wire.send(bytes)
  }
  const { channel, receive } = nativeChannel(peer, data, { ...wire, ...login, send }, events.onClosed)
  const ended = new Promise<void>((resolve) =>
    whenEnded(peer, () => {
      natives.delete(native)
      channel.close()
      resolve()
    }),
  )
  const native: NativeConnection = {
    free(): Promise<void> {
      if (unansweredBytes <= FIRST_WINDOW_BYTES) peer.close()
      return ended
    },
  }
  natives.add(native)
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

// A room's WebRTC connections, from the offer until they open, fail or are given up for a WebSocket.
import { randomBytes } from 'node:crypto'
import type { IncomingMessage } from 'node:http'
import { type FairPool, freePlace, type Place, takePlace } from '../../net/fair-pool.ts'
import type { Channel } from '../../net/transport.ts'
import { readBye } from '../../net/wire/control.ts'
import { addressOf } from '../shared/address.ts'
import { type Admission, type Login, logIn, refuse } from '../shared/admission.ts'
import { closeOnThrow, FLUSH_MS } from '../shared/channel.ts'
import { loopbackOf, Refusal } from '../shared/protocol.ts'
import { createPeer, type PeerHost, type ServerPeer } from './peer.ts'
import type { IceCandidate, Offer } from './protocol.ts'
import type { GeckosServerSettings } from './server-options.ts'
import { bindAddress } from './udp-port.ts'

/** A client's request to close may overtake its last datagrams, which say that the player has left. They get this long. */
const LAST_DATAGRAMS_MS = 250

/** An offer whose channel has not opened yet. */
interface PendingOffer {
  readonly place: Place
  readonly deadline: NodeJS.Timeout
  /** Set once the client is let in, and cleared when a WebSocket takes it over. */
  login?: Login
}

/** One room's WebRTC connections, open and opening. */
export interface WebRtcRoom extends PeerHost {
  readonly admission: Admission
  readonly settings: GeckosServerSettings
  readonly udpPort: number
  /** By the id in their offer. */
  readonly peers: Map<string, ServerPeer>
  /** By the same id. A failed offer keeps its place until its deadline, which limits how fast offers can be made. */
  readonly offers: Map<string, PendingOffer>
  /** By the same id: the channels that are open or have just closed, whose client may still say bye over HTTP. */
  readonly channels: Map<string, Channel>
  readonly places: FairPool
  isClosed: boolean
}

function endOffer(room: WebRtcRoom, id: string): void {
  const pending = room.offers.get(id)
  if (!pending) return
  clearTimeout(pending.deadline)
  freePlace(room.places, pending.place)
  room.offers.delete(id)
}

function drop(room: WebRtcRoom, id: string): void {
  endOffer(room, id)
  room.peers.get(id)?.channel.close()
}

const candidateAt = (ip: string, port: number): IceCandidate => ({
  candidate: `candidate:0 1 UDP 2122317823 ${ip} ${port} typ host`,
  sdpMid: '0',
})

/** The addresses at which a client is to reach the server. It gets them all each time, so a lost reply loses nothing. */
export function candidatesFor(room: WebRtcRoom, id: string, { headers }: IncomingMessage): IceCandidate[] {
  const { publicAddress, host } = room.settings
  const peer = room.peers.get(id)
  // A client that knew an address before its answer was in could start DTLS with an unknown certificate, and hang.
  if (!peer?.isAnswered || !room.offers.has(id)) return []
  if (publicAddress) return [candidateAt(publicAddress.ip, publicAddress.port ?? room.udpPort)]
  // Bound to all interfaces, the native module names each but loopback, which may be a local client's only way in.
  const loopback = !bindAddress(host) && loopbackOf((headers.host ?? '').replace(/:\d+$/, ''))
  return loopback ? [candidateAt(loopback, room.udpPort), ...peer.candidates] : peer.candidates
}

async function makeOffer(room: WebRtcRoom, id: string, request: IncomingMessage): Promise<Offer | number> {
  const login = await logIn(room.admission, request)
  if (typeof login === 'number') return login
  // After each wait, the offer may have lost its place or the room closed.
  if (!room.offers.has(id)) return Refusal.busy
  const peer = await createPeer(room, login, {
    onOpen(): void {
      endOffer(room, id)
      room.channels.set(id, peer.channel)
      room.admission.host.accept(peer.channel)
    },
    onClosed(): void {
      room.peers.delete(id)
      if (room.channels.has(id)) setTimeout(() => room.channels.delete(id), FLUSH_MS).unref()
    },
  })
  const pending = room.offers.get(id)
  if (!pending) {
    peer.channel.close()
    return Refusal.busy
  }
  pending.login = login
  room.peers.set(id, peer)
  const { publicAddress, host, fallback } = room.settings
  const udp = `UDP port ${publicAddress?.port ?? room.udpPort} on ${publicAddress?.ip ?? host}`
  return { id, localDescription: { type: 'offer', sdp: peer.offerSdp }, userData: { bitecsRewind: { udp, fallback } } }
}

/** Logs a client in, and returns an offer for it, or the status with which to refuse. */
export async function startOffer(room: WebRtcRoom, request: IncomingMessage): Promise<Offer | number> {
  const id = randomBytes(12).toString('hex')
  function evict(): void {
    refuse(room.admission, 'busy')
    drop(room, id)
  }
  // The place comes before the login, so that a client who is told to wait has not spent its token.
  const place: Place = { address: addressOf(request), since: performance.now(), evict }
  if (room.isClosed || !takePlace(room.places, place)) return refuse(room.admission, 'busy')
  room.offers.set(id, { place, deadline: setTimeout(drop, room.settings.handshakeTimeoutMs, room, id) })
  try {
    return await makeOffer(room, id, request)
  } finally {
    if (!room.peers.has(id)) endOffer(room, id)
  }
}

/** Withdraws an offer for a WebSocket, and returns its login. That works once. */
export function takeOver(room: WebRtcRoom, id: string): Login | undefined {
  const pending = room.offers.get(id)
  const login = pending?.login
  if (pending) pending.login = undefined
  if (login) room.peers.get(id)?.channel.close()
  return login
}

/** Closes every connection, open or opening. Resolves once they have sent what they held, or have had their time for that. */
export async function closeAll(room: WebRtcRoom): Promise<void> {
  room.isClosed = true
  for (const id of [...room.offers.keys(), ...room.peers.keys()]) drop(room, id)
  await Promise.all([...room.natives].map((native) => native.free()))
}

/** Closes a connection whose client has said over HTTP that it is gone. */
export function hangUp(room: WebRtcRoom, id: string): void {
  const peer = room.peers.get(id)
  if (!peer || peer.isHangingUp) return
  peer.isHangingUp = true
  if (room.offers.has(id)) peer.channel.close()
  else setTimeout(peer.channel.close, LAST_DATAGRAMS_MS).unref()
}

/** Gives the driver the copy of a client's bye that came over HTTP. Nothing else may come that way. */
export function passOnBye(room: WebRtcRoom, id: string, bytes: Uint8Array): void {
  const channel = room.channels.get(id)
  if (channel && readBye(bytes)) closeOnThrow(channel, () => channel.onMessage?.(bytes))
}

// A room's WebRTC connections, from the offer until they open, fail or are given up for a WebSocket.
import { randomBytes } from 'node:crypto'
import type { IncomingMessage } from 'node:http'
import type { GeckosServer } from '@geckos.io/server'
import { type FairPool, freePlace, type Place, takePlace } from '../../net/fair-pool.ts'
import { addressOf } from '../shared/address.ts'
import { type Admission, type Login, logIn, refuse } from '../shared/admission.ts'
import { loopbackOf, Refusal } from '../shared/protocol.ts'
import { createPeer, type ServerPeer } from './peer.ts'
import type { IceCandidate, Offer } from './protocol.ts'
import type { GeckosServerSettings } from './server-options.ts'
import { bindAddress } from './udp-port.ts'

interface Handshake {
  readonly place: Place
  readonly deadline: NodeJS.Timeout
  /** Set once the client is let in, and cleared when a WebSocket takes it over. */
  login?: Login
}

/** One room's WebRTC connections, open and opening. */
export interface WebRtcRoom {
  readonly io: GeckosServer
  readonly admission: Admission
  readonly settings: GeckosServerSettings
  readonly udpPort: number
  /** By the id in their offer. */
  readonly peers: Map<string, ServerPeer>
  /** By the same id. One that fails keeps its place, so that failing fast buys no more attempts. */
  readonly handshakes: Map<string, Handshake>
  readonly places: FairPool
  isClosed: boolean
}

function endHandshake(room: WebRtcRoom, id: string): void {
  const handshake = room.handshakes.get(id)
  if (!handshake) return
  clearTimeout(handshake.deadline)
  freePlace(room.places, handshake.place)
  room.handshakes.delete(id)
}

function drop(room: WebRtcRoom, id: string): void {
  endHandshake(room, id)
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
  if (!peer?.isAnswered || !room.handshakes.has(id)) return []
  if (publicAddress) return [candidateAt(publicAddress.ip, publicAddress.port ?? room.udpPort)]
  // Bound to all interfaces, the native module names each but loopback, which may be a local client's only way in.
  const loopback = !bindAddress(host) && loopbackOf((headers.host ?? '').replace(/:\d+$/, ''))
  return loopback ? [candidateAt(loopback, room.udpPort), ...peer.candidates] : peer.candidates
}

async function offer(room: WebRtcRoom, id: string, request: IncomingMessage): Promise<Offer | number> {
  const login = await logIn(room.admission, request)
  if (typeof login === 'number') return login
  // After each wait, the handshake may have lost its place or the room closed.
  if (!room.handshakes.has(id)) return Refusal.busy
  const peer = await createPeer(room.io, login, {
    onOpen(): void {
      endHandshake(room, id)
      room.admission.host.accept(peer.channel)
    },
    onClosed: () => room.peers.delete(id),
  })
  const handshake = room.handshakes.get(id)
  if (!handshake) {
    peer.channel.close()
    return Refusal.busy
  }
  handshake.login = login
  room.peers.set(id, peer)
  const { publicAddress, host, fallback } = room.settings
  const udp = `UDP port ${publicAddress?.port ?? room.udpPort} on ${publicAddress?.ip ?? host}`
  return { id, localDescription: { type: 'offer', sdp: peer.offerSdp }, userData: { udp, fallback } }
}

/** Starts a handshake. Returns the offer, or the status with which to refuse. */
export async function startHandshake(room: WebRtcRoom, request: IncomingMessage): Promise<Offer | number> {
  const id = randomBytes(12).toString('hex')
  function evict(): void {
    refuse(room.admission, 'busy')
    drop(room, id)
  }
  // The place comes before the login, so that a client who is told to wait has not spent its token.
  const place: Place = { address: addressOf(request), since: performance.now(), evict }
  if (room.isClosed || !takePlace(room.places, place)) return refuse(room.admission, 'busy')
  room.handshakes.set(id, { place, deadline: setTimeout(drop, room.settings.handshakeTimeoutMs, room, id) })
  try {
    return await offer(room, id, request)
  } finally {
    if (!room.peers.has(id)) endHandshake(room, id)
  }
}

/** Gives up a handshake for a WebSocket, and returns its login. That works once. */
export function takeOver(room: WebRtcRoom, id: string): Login | undefined {
  const handshake = room.handshakes.get(id)
  const login = handshake?.login
  if (handshake) handshake.login = undefined
  if (login) room.peers.get(id)?.channel.close()
  return login
}

/** Closes every connection, open or opening. */
export function closeAll(room: WebRtcRoom): void {
  room.isClosed = true
  for (const id of [...room.handshakes.keys(), ...room.peers.keys()]) drop(room, id)
}

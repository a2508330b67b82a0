// How a client joins, in browsers and Node alike: WebRTC where UDP gets through, and WebSocket where it does not.
// It speaks geckos.io's signalling itself, since that client cannot be cancelled and overlooks a failed answer.
import type { Channel } from '../../net/transport.ts'
import { readBye } from '../../net/wire/control.ts'
import { type Attempt, connectWith } from '../shared/connect.ts'
import { JOIN_PATH, Refusal } from '../shared/protocol.ts'
import { dialWebSocket, type Sockets } from '../websocket/dial.ts'
import type { GeckosClientSettings } from './client-options.ts'
import type { IceCandidate, Offer } from './protocol.ts'
import { type Framing, framingOf } from './tag.ts'

/** The client's end of a WebRTC connection, on one platform. */
export interface ClientPeer {
  /** Resolves when the server's data channel arrives, or with nothing if the connection fails first. */
  readonly opened: Promise<Channel | undefined>
  /** Takes the server's description, and returns its own. */
  answer(offerSdp: string): Promise<string>
  addCandidate(candidate: IceCandidate): void
  /** Whether UDP has made it to the server and back. */
  hasPath(): boolean
  close(): void
}

/** `hangUp` tells the server over HTTP that the connection is over, for when it may not hear that over UDP. */
type CreatePeer = (settings: GeckosClientSettings, framing: Framing, hangUp: () => void) => ClientPeer

/** What differs between browsers and Node. */
export interface Platform {
  sockets: Sockets
  /** Undefined where there is no WebRTC. */
  createPeer: CreatePeer | undefined
}

/** How often to ask for addresses that the server has since learnt from STUN. */
const CANDIDATE_POLL_MS = 500
/** How long to wait for UDP to make one round trip, and then for DTLS and SCTP, with room for a lost packet in each. */
const PATH_WAIT = { ms: 1200, roundTrips: 2 }
const CHANNEL_WAIT = { ms: 5000, roundTrips: 8 }
/** Each wait is split into this many timers. A page that stalls, as while it loads a level, then loses only one part of it. */
const WAIT_STEPS = 4

function sleep(ms: number, signal: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted()
    function abort(): void {
      clearTimeout(timer)
      reject(signal.reason)
    }
    const timer = setTimeout(() => {
      signal.removeEventListener('abort', abort)
      resolve()
    }, ms)
    signal.addEventListener('abort', abort)
  })
}

const connectionsOf = ({ url }: GeckosClientSettings): string => `${url}${JOIN_PATH}/connections`

/** Makes one signalling request, and returns the text of its reply. */
async function ask(attempt: Attempt, url: string, request: RequestInit): Promise<string> {
  const response = await fetch(url, { ...request, signal: attempt.signal })
  const text = await response.text()
  if (response.ok) return text
  attempt.status = response.status
  throw new Error(`${url} was answered with status ${response.status}.`)
}

/** Makes a request that outlives the page, and whose reply does not matter. */
function tell(url: string, body?: Uint8Array<ArrayBuffer>): void {
  fetch(url, { method: 'POST', body, keepalive: true, signal: AbortSignal.timeout(2000) }).catch(() => {})
}

/** Tells the server that a connection is over, in case it cannot hear that over UDP. */
const hangUp = (url: string): void => tell(`${url}/close`)

/**
 * Sends the driver's bye over HTTP too. A browser that is unloading a page often drops its last datagrams, and a server
 * that misses the bye holds the player's place.
 */
function copyingBye(framing: Framing, url: string): Framing {
  let hasCopied = false
  function wrap(bytes: Uint8Array): Uint8Array {
    if (!hasCopied && readBye(bytes)) {
      hasCopied = true
      tell(`${url}/bye`, bytes.slice())
    }
    return framing.wrap(bytes)
  }
  return { ...framing, wrap }
}

/** Feeds the server's addresses to the connection, starting with those in `reply`, until `signal` aborts. */
async function feedCandidates(peer: ClientPeer, url: string, reply: string, signal: AbortSignal): Promise<never> {
  const known = new Set<string>()
  const poll = (): Promise<string> => ask({ signal }, `${url}/additional-candidates`, {}).catch(() => '')
  // A stock geckos.io server names its addresses only when it is asked.
  for (let text = reply.startsWith('[') ? reply : await poll(); ; text = await poll()) {
    const candidates: IceCandidate[] = text.startsWith('[') ? JSON.parse(text) : []
    signal.throwIfAborted()
    for (const each of candidates) {
      if (!known.has(each.candidate)) peer.addCandidate(each)
      known.add(each.candidate)
    }
    await sleep(CANDIDATE_POLL_MS, signal)
  }
}

/** Resolves once WebRTC has had its chance. A slow link gets longer, and so does one on which UDP is seen to pass. */
async function waitForWebRtc(peer: ClientPeer, rttMs: number, signal: AbortSignal): Promise<undefined> {
  for (const { ms, roundTrips } of [PATH_WAIT, CHANNEL_WAIT]) {
    for (let step = 0; step < WAIT_STEPS; step++) await sleep((ms + roundTrips * rttMs) / WAIT_STEPS, signal)
    if (!peer.hasPath()) return
  }
}

/** Takes up an offer. `fallBack` is there if both sides allow that. */
async function takeOffer(
  createPeer: CreatePeer,
  settings: GeckosClientSettings,
  attempt: Attempt,
  offer: Offer,
  fallBack: (() => Promise<Channel>) | undefined,
): Promise<Channel> {
  const url = `${connectionsOf(settings)}/${offer.id}`
  const done = new AbortController()
  attempt.signal.addEventListener('abort', () => done.abort())
  let peer: ClientPeer | undefined
  let channel: Channel | undefined
  try {
    let body: string
    try {
      const framing = framingOf(offer.userData)
      peer = createPeer(settings, offer.userData?.bitecsRewind ? copyingBye(framing, url) : framing, () => hangUp(url))
      body = JSON.stringify({ type: 'answer', sdp: await peer.answer(offer.localDescription.sdp) })
    } catch (error) {
      // Extensions and policies that turn WebRTC off often leave its interface in place.
      if (!fallBack) throw error
      channel = await fallBack()
      return channel
    }
    const askedAt = performance.now()
    const reply = await ask(attempt, `${url}/remote-description`, { method: 'POST', body })
    const rttMs = performance.now() - askedAt
    attempt.awaitedUdp = offer.userData?.bitecsRewind?.udp ?? 'its UDP port'
    const opened = Promise.race([peer.opened, feedCandidates(peer, url, reply, done.signal)])
    if (fallBack) {
      channel = await Promise.race([opened, waitForWebRtc(peer, rttMs, done.signal)])
      // If a proxy lets no WebSocket through, WebRTC is the only hope after all.
      channel ??= await fallBack().catch(() => undefined)
    }
    if (attempt.status === undefined) channel ??= await opened
    if (!channel) throw new Error('No channel opened.')
    return channel
  } finally {
    done.abort()
    if (channel?.transport !== 'webrtc') peer?.close()
    if (!channel) hangUp(url)
  }
}

async function dial(
  { createPeer, sockets }: Platform,
  settings: GeckosClientSettings,
  attempt: Attempt,
): Promise<Channel> {
  const fallBack = (offerId?: string): Promise<Channel> => dialWebSocket(sockets, settings, attempt, offerId)
  if (!createPeer) return fallBack()
  let offer: Offer
  try {
    const headers = settings.token ? { authorization: settings.token } : undefined
    offer = JSON.parse(await ask(attempt, connectionsOf(settings), { method: 'POST', headers }))
  } catch (error) {
    if (settings.fallback && (attempt.status === Refusal.noWebRtc || attempt.status === Refusal.busy)) return fallBack()
    throw error
  }
  const mayFallBack = settings.fallback && offer.userData?.bitecsRewind?.fallback
  return takeOffer(createPeer, settings, attempt, offer, mayFallBack ? () => fallBack(offer.id) : undefined)
}

/** Joins a room by the best transport that works. */
export const connectGeckos = (
  platform: Platform,
  settings: GeckosClientSettings,
  signal?: AbortSignal,
): Promise<Channel> => connectWith(settings, (attempt) => dial(platform, settings, attempt), signal)

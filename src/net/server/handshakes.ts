// Channels that have not joined yet, and those that are being told why they must go.
import { type Bucket, createBucket, refill, take } from '../../bucket.ts'
import { createFairPool, type FairPool, freePlace, type Place, takePlace } from '../fair-pool.ts'
import { closeChannel, sendOn } from '../faults.ts'
import { type Channel, MAX_PACKET_BYTES } from '../transport.ts'
import {
  type Bye,
  type Greeting,
  type Hello,
  helloOf,
  mismatchOf,
  readHello,
  writeBye,
  writeGreeting,
} from '../wire/control.ts'
import type { Drops } from '../wire/drops.ts'
import type { ServerContext } from './context.ts'

interface Handshake extends Place {
  /** When it is closed, if it is still here. */
  until: number
  sentAt: number
  /** Each datagram that it sends takes a token. */
  readonly floodLimit: Bucket
  /** The secret with which it can come back, once it has joined. */
  readonly token: string
  hello?: Hello
  /** Whether the channel has closed. Its hello is still read, so that a client of another protocol is reported. */
  isGone?: boolean
}

interface Dismissal {
  until: number
  sentAt: number
  readonly datagrams: Uint8Array[]
}

/** The channels that have no session: those that have yet to join, and those that were dismissed. */
export interface Handshakes {
  readonly context: ServerContext
  readonly drops: Drops
  readonly greeting: Greeting
  readonly pending: Map<Channel, Handshake>
  readonly places: FairPool
  readonly dismissed: Map<Channel, Dismissal>
}

/** Why a channel that has answered gets no session. `timeout` is for a player whose place has gone. */
export type Refusal = 'full' | 'timeout' | 'shutdown'

/** Gives a channel a session, or returns why not. */
type Admit = (channel: Channel, hello: Hello, token: string) => Refusal | undefined

const REPEAT_MS = 50
/** A bye may be lost like any datagram, so it is repeated for this long. */
const LINGER_MS = 300
/** An honest client answers each greeting once, and its link may double the answer. */
const DATAGRAMS_PER_SECOND = (2 * 1000) / REPEAT_MS
/** The answers to five seconds of greetings may be held up, and arrive together. */
const SAVED_DATAGRAMS = 5 * DATAGRAMS_PER_SECOND
/** Handshakes in progress, beyond one for each player. */
const SPARE_HANDSHAKES = 256

/** No handshakes yet. */
export function createHandshakes(context: ServerContext, drops: Drops): Handshakes {
  const { settings, rewind, silenceMs } = context
  const { tickRate, viewDelayMs } = rewind.options
  return {
    context,
    drops,
    greeting: {
      ...helloOf(settings.protocol, ''),
      tickRate,
      viewDelayMs,
      time: 0,
      resumeMs: settings.resumeMs,
      silenceMs,
      syncWeapons: settings.syncWeapons,
    },
    pending: new Map(),
    places: createFairPool(settings.maxPlayers + SPARE_HANDSHAKES, 0),
    dismissed: new Map(),
  }
}

const createToken = (): string => crypto.getRandomValues(new Uint32Array(4)).join('-')

/** Takes a channel that has just opened. With too many, the address that has the most loses its oldest. */
export function beginHandshake(handshakes: Handshakes, channel: Channel): void {
  const { drops } = handshakes
  const { settings, clock } = handshakes.context
  const { tickAt } = clock
  const handshake: Handshake = {
    address: channel.address ?? '',
    since: tickAt,
    evict() {
      drops.flood++
      endHandshake(handshakes, channel)
      hangUp(handshakes, channel, 'full')
    },
    // Counted from the last tick, not from now: if the server has stalled since, the next tick adds that time.
    until: tickAt + settings.timeoutMs,
    sentAt: -Infinity,
    floodLimit: createBucket(),
    token: settings.resumeMs > 0 ? createToken() : '',
  }
  takePlace(handshakes.places, handshake)
  handshakes.pending.set(channel, handshake)
  channel.onClose = () => {
    handshake.isGone = true
    if (!handshake.hello) endHandshake(handshakes, channel)
  }
  channel.onMessage = (bytes) => {
    refill(handshake.floodLimit, clock.tickAt, DATAGRAMS_PER_SECOND, SAVED_DATAGRAMS)
    if (!take(handshake.floodLimit)) handshake.evict()
    else if (bytes.length > MAX_PACKET_BYTES) drops.oversized++
    else if (!handshake.hello) {
      handshake.hello = readHello(bytes)
      if (!handshake.hello) drops.malformed++
    }
  }
}

function endHandshake({ pending, places }: Handshakes, channel: Channel): void {
  const handshake = pending.get(channel)
  if (handshake) freePlace(places, handshake)
  pending.delete(channel)
}

/** Closes a channel now, and says why. */
export const hangUp = ({ context }: Handshakes, channel: Channel, reason: Bye['reason']): void =>
  closeChannel(channel, [writeBye({ reason, detail: '' })], context.report)

/** Stops listening to a channel, and closes it once it has had time to hear its last datagrams. */
export function dismiss(handshakes: Handshakes, channel: Channel, datagrams: Uint8Array[]): void {
  handshakes.dismissed.set(channel, {
    until: handshakes.context.clock.tickAt + LINGER_MS,
    sentAt: -Infinity,
    datagrams,
  })
  channel.onMessage = undefined
  channel.onClose = () => void handshakes.dismissed.delete(channel)
}

/** Greets, admits, refuses and closes. The server speaks first, so a client needs no timer to repeat itself. */
export function serveHandshakes(handshakes: Handshakes, admit: Admit): void {
  const { clock, report } = handshakes.context
  const { tickAt } = clock
  if (handshakes.pending.size + handshakes.dismissed.size === 0) return
  for (const [channel, handshake] of handshakes.pending) {
    if (handshake.hello) answer(handshakes, admit, channel, handshake, handshake.hello)
    else if (tickAt >= handshake.until) {
      endHandshake(handshakes, channel)
      closeChannel(channel, [], report)
    } else if (tickAt - handshake.sentAt >= REPEAT_MS) {
      handshake.sentAt = tickAt
      sendOn(channel, writeGreeting({ ...handshakes.greeting, time: tickAt, token: handshake.token }), report)
    }
  }
  for (const [channel, dismissal] of handshakes.dismissed) {
    if (tickAt - dismissal.sentAt >= REPEAT_MS) {
      dismissal.sentAt = channel.reliable ? Infinity : tickAt
      for (const bytes of dismissal.datagrams) sendOn(channel, bytes, report)
    }
    if (tickAt >= dismissal.until && handshakes.dismissed.delete(channel)) closeChannel(channel, [], report)
  }
}

function answer(
  handshakes: Handshakes,
  admit: Admit,
  channel: Channel,
  { token, isGone }: Handshake,
  hello: Hello,
): void {
  endHandshake(handshakes, channel)
  const mismatch = mismatchOf(handshakes.greeting, hello)
  const reason = mismatch ? 'protocol' : isGone ? undefined : admit(channel, hello, token)
  if (!reason) return
  handshakes.drops[reason === 'full' || reason === 'protocol' ? reason : 'refused']++
  dismiss(handshakes, channel, [writeBye({ reason, detail: mismatch ?? '' })])
  if (mismatch) handshakes.context.warn('protocol', `a client was refused: ${mismatch}`)
}

/** Gives every handshake `ms` longer, to make up for a stall of the server. */
export function extendHandshakes({ pending, dismissed }: Handshakes, ms: number): void {
  for (const each of [...pending.values(), ...dismissed.values()]) each.until += ms
}

/** Closes every channel that has no session. */
export function closeHandshakes(handshakes: Handshakes): void {
  const { pending, dismissed } = handshakes
  for (const channel of pending.keys()) {
    endHandshake(handshakes, channel)
    hangUp(handshakes, channel, 'shutdown')
  }
  for (const [channel, { datagrams }] of dismissed) closeChannel(channel, datagrams, handshakes.context.report)
  dismissed.clear()
}

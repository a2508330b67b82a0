// Channels that have not joined yet, and those that are being told why they must go.
import { createFairPool, type FairPool, freePlace, type Place, takePlace } from '../fair-pool.ts'
import { closeChannel, sendOn } from '../faults.ts'
import { type Channel, MAX_PACKET_BYTES } from '../transport.ts'
import { type Bye, type Hello, mismatchOf, readHello, writeBye, writeGreeting } from '../wire/control.ts'
import { type Driver, warn } from './driver.ts'

interface Handshake extends Place {
  /** When it is closed, if it is still here. */
  until: number
  sentAt: number
  datagrams: number
  /** The secret with which it can come back, once it has joined. */
  readonly token: string
  hello?: Hello
  /** A client hangs up on a mismatch, and its hello is still worth reporting. */
  isGone?: boolean
}

interface Dismissal {
  until: number
  sentAt: number
  readonly datagrams: Uint8Array[]
}

/** The channels that are no session's. */
export interface Handshakes {
  readonly pending: Map<Channel, Handshake>
  readonly places: FairPool
  readonly dismissed: Map<Channel, Dismissal>
}

/** Gives a channel a session, or returns why not. `token` is new, and the hello may hold an earlier one. */
export type Admit = (driver: Driver, channel: Channel, hello: Hello, token: string) => 'full' | 'timeout' | undefined

const REPEAT_MS = 50
/** A bye may be lost like any datagram, so it is repeated for this long. */
const LINGER_MS = 300
/** An honest client answers each greeting once, and its link may double the answer. */
const DATAGRAMS_PER_GREETING = 2
const SPARE_DATAGRAMS = 16
/** Handshakes in progress, beyond one for each player. */
const SPARE_HANDSHAKES = 256

/** No handshakes yet. */
export const createHandshakes = (maxPlayers: number): Handshakes => ({
  pending: new Map(),
  places: createFairPool(maxPlayers + SPARE_HANDSHAKES, 0),
  dismissed: new Map(),
})

const createToken = (): string => crypto.getRandomValues(new Uint32Array(4)).join('-')

/** Takes a channel that has just opened. With too many, the address that has the most loses its oldest. */
export function beginHandshake(driver: Driver, channel: Channel): void {
  const { handshakes, drops, settings, tickAt } = driver
  const handshake: Handshake = {
    address: channel.address ?? '',
    since: tickAt,
    evict() {
      drops.flood++
      endHandshake(handshakes, channel)
      hangUp(driver, channel, 'full')
    },
    // Counted from the last tick, since the next one adds any stall in between.
    until: tickAt + settings.timeoutMs,
    sentAt: -Infinity,
    datagrams: 0,
    token: settings.resumeMs > 0 ? createToken() : '',
  }
  takePlace(handshakes.places, handshake)
  handshakes.pending.set(channel, handshake)
  channel.onClose = () => {
    handshake.isGone = true
    if (!handshake.hello) endHandshake(handshakes, channel)
  }
  channel.onMessage = (bytes) => {
    if (++handshake.datagrams > SPARE_DATAGRAMS) handshake.evict()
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
export const hangUp = ({ report }: Driver, channel: Channel, reason: Bye['reason']): void =>
  closeChannel(channel, [writeBye({ reason, detail: '' })], report)

/** Stops listening to a channel, and closes it once it has had time to hear its last datagrams. */
export function dismiss({ handshakes, tickAt }: Driver, channel: Channel, datagrams: Uint8Array[]): void {
  handshakes.dismissed.set(channel, { until: tickAt + LINGER_MS, sentAt: -Infinity, datagrams })
  channel.onMessage = undefined
  channel.onClose = () => void handshakes.dismissed.delete(channel)
}

/** Greets, admits, refuses and closes. The server speaks first, so a client needs no timer to repeat itself. */
export function serveHandshakes(driver: Driver, admit: Admit): void {
  const { handshakes, tickAt, report } = driver
  if (handshakes.pending.size + handshakes.dismissed.size === 0) return
  for (const [channel, handshake] of handshakes.pending) {
    if (handshake.hello) answer(driver, admit, channel, handshake, handshake.hello)
    else if (tickAt >= handshake.until) {
      endHandshake(handshakes, channel)
      closeChannel(channel, [], report)
    } else if (tickAt - handshake.sentAt >= REPEAT_MS) {
      handshake.sentAt = tickAt
      handshake.datagrams -= DATAGRAMS_PER_GREETING
      sendOn(channel, writeGreeting({ ...driver.greeting, time: tickAt, token: handshake.token }), report)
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

function answer(driver: Driver, admit: Admit, channel: Channel, { token, isGone }: Handshake, hello: Hello): void {
  if (driver.isClosed) return
  endHandshake(driver.handshakes, channel)
  const mismatch = mismatchOf(driver.greeting, hello)
  const reason = mismatch ? 'protocol' : isGone ? undefined : admit(driver, channel, hello, token)
  if (!reason) return
  driver.drops[reason === 'timeout' ? 'refused' : reason]++
  dismiss(driver, channel, [writeBye({ reason, detail: mismatch ?? '' })])
  if (mismatch) warn(driver, 'protocol', `a client was refused: ${mismatch}`)
}

/** Gives every handshake `ms` longer, to make up for a stall of the server. */
export function extendHandshakes({ pending, dismissed }: Handshakes, ms: number): void {
  for (const each of [...pending.values(), ...dismissed.values()]) each.until += ms
}

/** Closes every channel that is no session's. */
export function closeHandshakes(driver: Driver): void {
  const { pending, dismissed } = driver.handshakes
  for (const channel of pending.keys()) {
    endHandshake(driver.handshakes, channel)
    hangUp(driver, channel, 'shutdown')
  }
  for (const [channel, { datagrams }] of dismissed) closeChannel(channel, datagrams, driver.report)
  dismissed.clear()
}

// Channels that have not joined yet, and those that are being told why they must go.
import { type Channel, MAX_PACKET_BYTES } from '../transport.ts'
import { type Bye, type Greeting, type Hello, mismatchOf, readHello, writeBye, writeGreeting } from '../wire/control.ts'
import type { Drops } from '../wire/drops.ts'

interface Handshake {
  /** When it is closed, if it is still here. */
  until: number
  spokeAt: number
  datagrams: number
  hello?: Hello
  bye?: Uint8Array
  /** A client hangs up on a mismatch, and its hello is still worth reporting. */
  isGone?: boolean
}

/** The channels that are no session's. */
export interface Handshakes {
  readonly pending: Map<Channel, Handshake>
  readonly drops: Drops
}

/** What a handshake asks of its server. */
export interface Admission {
  isFull(): boolean
  admit(channel: Channel): void
  refuse(sentence: string): void
}

const REPEAT_MS = 50
/** A parting word may be lost like any datagram, so it is repeated for this long. */
const LINGER_MS = 300
/** An honest client answers each greeting once. */
const SPARE_DATAGRAMS = 16

/** Takes a channel that has just opened. */
export function beginHandshake({ pending, drops }: Handshakes, channel: Channel, until: number): void {
  const handshake: Handshake = { until, spokeAt: -Infinity, datagrams: 0 }
  pending.set(channel, handshake)
  channel.onClose = () => {
    handshake.isGone = true
    if (!handshake.hello) pending.delete(channel)
  }
  channel.onMessage = (bytes) => {
    if (++handshake.datagrams > SPARE_DATAGRAMS) {
      drops.flood++
      pending.delete(channel)
      hangUp(channel)
    } else if (bytes.length > MAX_PACKET_BYTES) drops.oversized++
    else if (!handshake.hello) {
      handshake.hello = readHello(bytes)
      if (!handshake.hello) drops.malformed++
    }
  }
}

/** Stops listening to a channel, and closes it once it has had time to hear why. */
export function dismiss({ pending }: Handshakes, channel: Channel, bye: Bye, now: number): void {
  pending.set(channel, { until: now + LINGER_MS, spokeAt: -Infinity, datagrams: 0, bye: writeBye(bye) })
  channel.onMessage = undefined
  channel.onClose = () => void pending.delete(channel)
}

/** Closes a channel now, after one try at saying why. */
export function hangUp(channel: Channel, bye?: Bye): void {
  channel.onMessage = channel.onClose = undefined
  if (bye) channel.send(writeBye(bye))
  channel.close()
}

/** Greets, admits, refuses and closes. The server speaks first, so a client needs no timer to repeat itself. */
export function serveHandshakes(handshakes: Handshakes, admission: Admission, greeting: Greeting): void {
  const now = greeting.time
  for (const [channel, handshake] of handshakes.pending) {
    if (handshake.hello) answer(handshakes, admission, channel, handshake, mismatchOf(greeting, handshake.hello), now)
    else if (now >= handshake.until) {
      handshakes.pending.delete(channel)
      hangUp(channel)
    } else if (now - handshake.spokeAt >= REPEAT_MS) {
      handshake.spokeAt = now
      handshake.datagrams -= 2
      channel.send(handshake.bye ?? writeGreeting(greeting))
    }
  }
}

function answer(
  handshakes: Handshakes,
  admission: Admission,
  channel: Channel,
  handshake: Handshake,
  mismatch: string | undefined,
  now: number,
): void {
  handshakes.pending.delete(channel)
  const reason = mismatch ? 'protocol' : admission.isFull() ? 'full' : undefined
  if (reason) {
    handshakes.drops[reason]++
    dismiss(handshakes, channel, { reason, detail: mismatch ?? '' }, now)
    if (mismatch) admission.refuse(mismatch)
  } else if (!handshake.isGone) admission.admit(channel)
}

/** Gives every handshake `ms` longer, to make up for a stall of the server. */
export function extendHandshakes({ pending }: Handshakes, ms: number): void {
  for (const handshake of pending.values()) handshake.until += ms
}

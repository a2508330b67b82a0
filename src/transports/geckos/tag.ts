// A game on a stock geckos.io server has messages of its own on each channel, so there the driver's carry a tag.
// `geckosServer` has no other messages, and saves those bytes. A client tells the two apart by the server's offer.
import { bytesIn } from '../shared/channel.ts'
import type { Offer } from './protocol.ts'

/** How the driver's datagrams travel on a data channel. */
export interface Framing {
  wrap(bytes: Uint8Array): Uint8Array
  /** What a message holds for the driver, or undefined if the message is the game's. */
  unwrap(message: unknown): unknown
}

const TAG = Uint8Array.of(0xb1, 0x7e, 0xc5, 0x52)

/** The framing on a stock server's channels. */
export const TAGGED: Framing = {
  wrap(bytes) {
    const message = new Uint8Array(TAG.length + bytes.length)
    message.set(TAG)
    message.set(bytes, TAG.length)
    return message
  },
  unwrap(message) {
    const bytes = bytesIn(message)
    if (!(bytes instanceof Uint8Array)) return undefined
    return TAG.every((byte, index) => bytes[index] === byte) ? bytes.subarray(TAG.length) : undefined
  },
}

const BARE: Framing = { wrap: (bytes) => bytes, unwrap: bytesIn }

/** The framing of the server whose offer held this `userData`. */
export const framingOf = (userData: Offer['userData']): Framing => (userData?.bitecsRewind ? BARE : TAGGED)

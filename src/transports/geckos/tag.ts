import { bytesIn } from '../shared/channel.ts'

/** Starts each of the driver's datagrams on a channel that it shares with the game's own messages. */
const TAG = Uint8Array.of(0xb1, 0x7e, 0xc5, 0x52)

/** A copy of `bytes` behind the tag. */
export function tagged(bytes: Uint8Array): Uint8Array {
  const message = new Uint8Array(TAG.length + bytes.length)
  message.set(TAG)
  message.set(bytes, TAG.length)
  return message
}

/** The driver's datagram in a message, or undefined if the message is the game's. */
export function untagged(message: unknown): Uint8Array | undefined {
  const bytes = bytesIn(message)
  if (!(bytes instanceof Uint8Array)) return undefined
  return TAG.every((byte, index) => bytes[index] === byte) ? bytes.subarray(TAG.length) : undefined
}

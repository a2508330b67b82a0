import { rewindError } from '../../check.ts'
import { type Channel, MAX_PACKET_BYTES } from '../../net/transport.ts'

/** The driver never sends text or an oversized message, so a peer that has sent this many is not a player. */
const MAX_JUNK_MESSAGES = 32

/**
 * The most that may wait to leave on one channel; past it, datagrams are dropped. It must hold all that the driver sends
 * just before a close, which is up to three copies of 128 kB, because a browser or TLS sends none of that until the task ends.
 */
export const MAX_BUFFERED_BYTES = 512 * 1024

/** How long a closed channel may take to send what it still holds. */
export const FLUSH_MS = 3000

/** What each transport's channels say of themselves. */
export const WEBRTC = { transport: 'webrtc', reliable: false, needsPacing: true } as const
export const WEBSOCKET = { transport: 'websocket', reliable: true, needsPacing: false } as const

/** The socket or data channel under a `Channel`. Its `close` is called once, and nothing else is called after that. */
export type Wire = Omit<Channel, 'onMessage' | 'onClose'>

/** A channel, and the way in for what its wire receives. */
export interface Inlet {
  channel: Channel
  receive(message: unknown): void
}

/** The game's code runs in the transport's callbacks, where an exception would end the process. It ends one channel. */
function closeAfterThrow(channel: Channel, cause: unknown): void {
  console.error(rewindError('a handler threw, so its connection was closed.', { cause }))
  channel.close()
}

/** Runs the game's code for a channel, which is closed if that throws. */
export function closeOnThrow(channel: Channel, action: () => void): void {
  try {
    action()
  } catch (cause) {
    closeAfterThrow(channel, cause)
  }
}

/** Makes a `Channel` of a wire: only datagrams get through, nothing throws, and it closes once. */
export function openChannel(wire: Wire): Inlet {
  let open = true
  let junkMessages = 0
  const channel: Channel = {
    transport: wire.transport,
    reliable: wire.reliable,
    needsPacing: wire.needsPacing,
    identity: wire.identity,
    address: wire.address,
    rttMs: () => (open ? wire.rttMs?.() : undefined),
    send(bytes: Uint8Array): void {
      if (!open) return
      try {
        wire.send(bytes)
      } catch {
        // The wire closed on another thread, and will say so shortly. Until then this is a lost datagram.
      }
    },
    close(): void {
      if (!open) return
      open = false
      wire.close()
      closeOnThrow(channel, () => channel.onClose?.())
    },
  }
  function receive(message: unknown): void {
    if (!open) return
    try {
      if (message instanceof Uint8Array && message.length <= MAX_PACKET_BYTES) channel.onMessage?.(message)
      else if (++junkMessages >= MAX_JUNK_MESSAGES) channel.close()
    } catch (cause) {
      closeAfterThrow(channel, cause)
    }
  }
  return { channel, receive }
}

/** The data of a browser's message event, as `receive` takes it. */
export const bytesIn = (data: unknown): unknown => (data instanceof ArrayBuffer ? new Uint8Array(data) : data)

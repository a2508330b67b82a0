import { rewindError } from '../check.ts'
import { type Channel, MAX_PACKET_BYTES } from '../net/transport.ts'

/** The driver never sends text or an oversized message, so a peer that has sent this many is not a player. */
const MAX_JUNK_MESSAGES = 32

/** What lies under a channel. `close` is called once, and the rest never after it. */
export type Wire = Omit<Channel, 'onMessage' | 'onClose'>

/** A channel, and the way in for what its wire receives. */
export interface Inlet {
  channel: Channel
  receive(message: unknown): void
}

/** Runs the game's code from a native callback, where an exception would abort the process. False if it threw. */
export function survives(action: () => void): boolean {
  try {
    action()
    return true
  } catch (cause) {
    console.error(rewindError('a handler threw, so its connection was closed.', { cause }))
    return false
  }
}

/** Makes a `Channel` of a wire: only datagrams get through, nothing throws, and it closes once. */
export function openChannel(wire: Wire): Inlet {
  let open = true
  let junkMessages = 0
  const channel: Channel = {
    transport: 'webrtc',
    reliable: false,
    needsPacing: true,
    identity: wire.identity,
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
      survives(() => channel.onClose?.())
    },
  }
  function receive(message: unknown): void {
    if (!open) return
    if (message instanceof Uint8Array && message.length <= MAX_PACKET_BYTES) {
      if (!survives(() => channel.onMessage?.(message))) channel.close()
    } else if (++junkMessages >= MAX_JUNK_MESSAGES) channel.close()
  }
  return { channel, receive }
}

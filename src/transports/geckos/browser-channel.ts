import { type Inlet, MAX_BUFFERED_BYTES, openChannel, WEBRTC } from '../shared/channel.ts'
import type { Framing } from './tag.ts'

/** Makes a channel of an open `RTCDataChannel`. The caller passes on what arrives. */
export function browserChannel(
  peer: RTCPeerConnection,
  data: RTCDataChannel,
  framing: Framing,
  onClosed: () => void,
): Inlet {
  const inlet = openChannel({
    ...WEBRTC,
    send(bytes: Uint8Array): void {
      if (data.bufferedAmount < MAX_BUFFERED_BYTES) data.send(framing.wrap(bytes) as Uint8Array<ArrayBuffer>)
    },
    close(): void {
      data.removeEventListener('close', close)
      peer.removeEventListener('connectionstatechange', closeIfFailed)
      onClosed()
    },
  })
  const { close } = inlet.channel
  // "disconnected" is left to the driver's heartbeat, since a link often comes back from it.
  function closeIfFailed(): void {
    if (peer.connectionState === 'failed') close()
  }
  data.addEventListener('close', close)
  peer.addEventListener('connectionstatechange', closeIfFailed)
  return inlet
}

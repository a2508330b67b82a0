import { type Inlet, MAX_BUFFERED_BYTES, openChannel, WEBRTC } from '../shared/channel.ts'

/** Makes a channel of an open `RTCDataChannel`. `frame` gives the bytes that a datagram travels as. */
export function browserChannel(
  peer: RTCPeerConnection,
  data: RTCDataChannel,
  onClosed: () => void,
  frame = (bytes: Uint8Array): Uint8Array => bytes,
): Inlet {
  const inlet = openChannel({
    ...WEBRTC,
    send(bytes: Uint8Array): void {
      if (data.bufferedAmount < MAX_BUFFERED_BYTES) data.send(frame(bytes) as Uint8Array<ArrayBuffer>)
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

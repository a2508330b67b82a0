import { isMainThread } from 'node:worker_threads'
import type { DataChannel, PeerConnection } from 'node-datachannel'
import { rewindError } from '../../check.ts'
import { FLUSH_MS, type Inlet, openChannel, WEBRTC, type Wire } from '../shared/channel.ts'

/** The native WebRTC module. */
export type Native = typeof import('node-datachannel')

async function importNative(): Promise<Native> {
  // The module keeps state for the whole process, and the second thread to load it brings the process down.
  if (!isMainThread) throw rewindError('WebRTC does not run in a worker thread. Use a process instead.')
  return import('node-datachannel').catch((cause) => {
    throw rewindError(
      'WebRTC needs the optional package node-datachannel, which did not load. ' +
        'Run "npm install --include=optional" on the machine that runs it, and if you bundle the server, ' +
        'leave that package out of the bundle: in esbuild, with --external:node-datachannel.',
      { cause },
    )
  })
}

let hasWarned = false

/** Loads the native module. Where it cannot run this rejects, or with `fallback` says why, once, and gives nothing. */
export async function loadNative(fallback: boolean): Promise<Native | undefined> {
  try {
    return await importNative()
  } catch (error) {
    if (!fallback) throw error
    if (!hasWarned) console.warn(`${(error as Error).message} Until then, WebSocket is used.`)
    hasWarned = true
  }
}

/** Sends on a native data channel, and reads the round trip that SCTP measures beneath it. */
export function nativeWire(peer: PeerConnection, data: DataChannel): Omit<Wire, 'close'> {
  return {
    ...WEBRTC,
    send(bytes: Uint8Array): void {
      // Only a peer that has stopped acknowledging fills SCTP's buffer, and past that the queue has no limit.
      if (data.bufferedAmount() === 0) data.sendMessageBinary(bytes)
    },
    rttMs(): number | undefined {
      const rttMs = peer.rtt()
      return rttMs < 0 ? undefined : rttMs
    },
  }
}

/** Calls `onEnd` when the connection is over, after the messages that arrived before its end. Then frees it. */
export function whenEnded(peer: PeerConnection, onEnd: () => void): void {
  function end(): void {
    onEnd()
    peer.close()
  }
  peer.onStateChange((state) => {
    if (state === 'disconnected' || state === 'failed' || state === 'closed') setImmediate(end)
  })
}

/** Makes a channel of a native data channel. Closing it ends the whole connection, and calls `onClosed`. */
export function nativeChannel(
  peer: PeerConnection,
  data: DataChannel,
  wire: Omit<Wire, 'close'>,
  onClosed?: () => void,
): Inlet {
  const inlet = openChannel({
    ...wire,
    close(): void {
      const isFirstToClose = data.isOpen()
      data.close()
      // Closing the connection would discard what waits to leave. The other end closes it once all of that has arrived.
      if (isFirstToClose) setTimeout(() => peer.close(), FLUSH_MS).unref()
      else peer.close()
      onClosed?.()
    },
  })
  // Besides telling the driver, this callback is what frees the native channel.
  data.onClosed(() => inlet.channel.close())
  return inlet
}

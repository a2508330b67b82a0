// The server's end of one WebSocket. Its pings are answered below the page's script, so they give a round trip that
// the script cannot stretch. They also show a peer that has stopped reading, long before the system's buffers fill.
import { randomInt } from 'node:crypto'
import type { Duplex } from 'node:stream'
import type { WebSocket } from 'ws'
import { createBucket, refill, take } from '../../bucket.ts'
import type { Channel } from '../../net/transport.ts'
import type { Login } from '../shared/admission.ts'
import { MAX_BUFFERED_BYTES, openChannel, WEBSOCKET } from '../shared/channel.ts'

const PING_EVERY_MS = 500
/** A peer whose pong is this much later than its quickest one has stopped reading. Datagrams are dropped until it comes. */
const STALLED_MS = 750
/** The driver's rate limit sees only datagrams. A peer may send this many pings and unasked pongs a second, or at once. */
const CONTROL_FRAMES_PER_SECOND = 32

/** Bun puts a native WebSocket in the place of `ws`, with no stream under it. */
const IS_BUN = 'bun' in process.versions

const BINARY_FRAME = 0x82
const PING_FRAME = 0x89
/** In place of a length, says that 16 bits of length follow. */
const LONG_LENGTH = 126

/**
 * A whole WebSocket frame. A datagram must be copied anyway, since the driver reuses its buffer. Copied behind its
 * header it is one plain write, which takes a sixth less time than the two corked ones of `ws`.
 */
function frameOf(kind: number, bytes: Uint8Array): Buffer {
  const isLong = bytes.length >= LONG_LENGTH
  const headerBytes = isLong ? 4 : 2
  const frame = Buffer.allocUnsafe(headerBytes + bytes.length)
  frame[0] = kind
  frame[1] = isLong ? LONG_LENGTH : bytes.length
  if (isLong) frame.writeUInt16BE(bytes.length, 2)
  frame.set(bytes, headerBytes)
  return frame
}

/** Makes a channel of a WebSocket, and of the stream that it runs on. */
export function serverChannel(socket: WebSocket, stream: Duplex, login: Login, onClosed: () => void): Channel {
  /** What the awaited pong must hold. It is random, so that no pong can be sent early. */
  let nonce: string | undefined
  let pingedAt = -Infinity
  const controlFrames = createBucket()
  let leastRttMs = Infinity
  let lastRttMs = 0
  let rttMs: number | undefined

  function startPing(now: number): Buffer {
    nonce = String(randomInt(2 ** 32))
    pingedAt = now
    return Buffer.from(nonce)
  }
  function countControlFrame(): void {
    refill(controlFrames, performance.now(), CONTROL_FRAMES_PER_SECOND, CONTROL_FRAMES_PER_SECOND)
    if (!take(controlFrames)) socket.terminate()
  }
  const { channel, receive } = openChannel({
    ...WEBSOCKET,
    ...login,
    rttMs: () => rttMs,
    send(bytes: Uint8Array): void {
      if (socket.readyState !== socket.OPEN || socket.bufferedAmount >= MAX_BUFFERED_BYTES) return
      const now = performance.now()
      if (nonce !== undefined && now - pingedAt >= leastRttMs + STALLED_MS) return
      const ping = nonce === undefined && now - pingedAt >= PING_EVERY_MS ? startPing(now) : undefined
      if (IS_BUN) {
        if (ping) socket.ping(ping)
        socket.send(Buffer.from(bytes))
      } else if (ping) stream.write(Buffer.concat([frameOf(PING_FRAME, ping), frameOf(BINARY_FRAME, bytes)]))
      else stream.write(frameOf(BINARY_FRAME, bytes))
    },
    close(): void {
      socket.close()
      onClosed()
    },
  })
  socket.on('message', (data, isBinary) => receive(isBinary && data))
  socket.on('ping', countControlFrame)
  socket.on('pong', (data) => {
    if (String(data) !== nonce) return countControlFrame()
    nonce = undefined
    const sampleMs = performance.now() - pingedAt
    // The driver caps a player's round trip near this one. Taking the longer of two samples keeps a lucky one from lowering the cap.
    rttMs = Math.max(sampleMs, lastRttMs)
    lastRttMs = sampleMs
    leastRttMs = Math.min(leastRttMs, sampleMs)
  })
  socket.on('error', channel.close)
  socket.on('close', channel.close)
  return channel
}

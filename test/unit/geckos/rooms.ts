import { createSocket } from 'node:dgram'
import { once } from 'node:events'
import { createServer } from 'node:http'
import { geckosClient } from 'bitecs-rewind/geckos/client'
import { geckosServer } from 'bitecs-rewind/geckos/server'
import { onTestFinished, vi } from 'vitest'

/** Waits until `condition` holds. */
export const until = (condition: () => unknown, timeout = 15_000) => vi.waitUntil(condition, { timeout, interval: 10 })

/** Holds `performance.now()` at the returned `now` for as long as the test. Timers run on. */
export function stopClock() {
  const clock = { now: 0 }
  const spy = vi.spyOn(performance, 'now').mockImplementation(() => clock.now)
  onTestFinished(() => spy.mockRestore())
  return clock
}

/** A host that sends every datagram back, and keeps a record. */
export function echoHost() {
  const host = {
    full: false,
    channels: [],
    received: [],
    closes: 0,
    drops: { flood: 0, full: 0, refused: 0 },
    isFull: () => host.full,
    countDrop: (reason) => host.drops[reason]++,
    accept(channel) {
      host.channels.push(channel)
      channel.onMessage = (bytes) => {
        host.received.push([...bytes])
        channel.send(bytes)
      }
      channel.onClose = () => host.closes++
    },
  }
  return host
}

/** A room on loopback that lasts as long as the test. */
export async function openRoom(options = {}, createTransport = geckosServer) {
  const transport = createTransport(options.server ? options : { port: 0, ...options })
  const host = echoHost()
  onTestFinished(() => transport.close())
  await transport.listen(host)
  const url = `http://127.0.0.1:${transport.port}${options.path ?? ''}`
  return { transport, host, url, connections: `${url}/.wrtc/v2/connections` }
}

/** An HTTP server on loopback that lasts as long as the test. */
export async function openHttp(listener?) {
  const server = createServer(listener)
  onTestFinished(() => server.close().closeAllConnections())
  await once(server.listen(0, '127.0.0.1'), 'listening')
  return { server, url: `http://127.0.0.1:${server.address().port}` }
}

/** A UDP socket on loopback that lasts as long as the test. */
export async function bindUdp(port: number, onPacket?) {
  const socket = createSocket('udp4', onPacket)
  onTestFinished(() => socket.close())
  await once(socket.bind(port, '127.0.0.1'), 'listening')
  return socket
}

/** A client's channel that lasts as long as the test. */
export async function join(url: string, options = {}, createTransport = geckosClient) {
  const channel = await createTransport({ url, ...options }).connect()
  onTestFinished(() => channel.close())
  return channel
}

/** The error with which joining fails. */
export const failureOf = (url: string, options = {}, createTransport = geckosClient) =>
  join(url, options, createTransport).then(
    () => Promise.reject(new Error('The client was let in.')),
    (error) => error,
  )

/** Sends `bytes` until a datagram comes back, and returns that. */
export async function echo(channel, bytes = [1, 2, 3]) {
  const replies = []
  channel.onMessage = (reply) => replies.push([...reply])
  await vi.waitUntil(() => replies.length > 0 || channel.send(Uint8Array.from(bytes)), { timeout: 15_000 })
  return replies[0]
}

import { createSocket } from 'node:dgram'
import { once } from 'node:events'
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { buffer } from 'node:stream/consumers'
import { type GeckosClientOptions, geckosClient } from 'bitecs-rewind/geckos/client'
import { type ClientTransport, createRealClock, type Link } from 'bitecs-rewind/net'

const LOOPBACK = '127.0.0.1'

/** One client's way to a server on loopback. Close it after the client, since it carries the goodbye. */
export interface Relay extends ClientTransport {
  close(): void
}

const clock = createRealClock()

/**
 * Puts `link` under WebRTC: every UDP packet between one client and the room at `options.url` is delayed or lost as the
 * link says, so SCTP meets the link as it would a real one. Signalling passes at once.
 */
export async function openRelay(link: Link, options: GeckosClientOptions & { url: string }): Promise<Relay> {
  const ports = { server: 0, client: 0 }
  let open = true

  const socket = createSocket('udp4', (packet, from) => {
    const direction = from.port === ports.server ? 'down' : 'up'
    if (direction === 'up') ports.client = from.port
    const port = direction === 'up' ? ports.server : ports.client
    for (const delayMs of link.delaysMs(direction, clock.now()))
      clock.at(clock.now() + delayMs, () => open && socket.send(packet, port, LOOPBACK))
  })

  // The server dials nobody, so once the client is given the relay's port for the server's, no packet can go round.
  function divert(_: string, serverPort: string): string {
    ports.server = Number(serverPort)
    return `${socket.address().port} typ host`
  }
  async function forward(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { method, url, headers } = request
    const reply = await fetch(options.url + url, {
      method,
      headers: headers.authorization ? { authorization: headers.authorization } : {},
      body: method === 'POST' ? new Uint8Array(await buffer(request)) : undefined,
    })
    const body = await reply.text()
    response.writeHead(reply.status).end(body.replace(/(\d+) typ host/g, divert))
  }
  const proxy = createServer((request, response) => forward(request, response).catch(() => response.destroy()))

  await Promise.all([once(socket.bind(0, LOOPBACK), 'listening'), once(proxy.listen(0, LOOPBACK), 'listening')])
  return {
    ...geckosClient({
      ...options,
      fallback: false,
      url: `http://${LOOPBACK}:${(proxy.address() as AddressInfo).port}`,
    }),
    close(): void {
      if (!open) return
      open = false
      socket.close()
      proxy.close().closeAllConnections()
    },
  }
}

// A room's life on an HTTP server, its own or the game's.
import { once } from 'node:events'
import { createServer, type RequestListener, type Server } from 'node:http'
import type { AddressInfo, Socket } from 'node:net'
import type { Duplex } from 'node:stream'
import { rewindError } from '../../check.ts'
import { createFairPool, freePlace, type Place, takePlace } from '../../net/fair-pool.ts'
import type { Host, ServerTransport } from '../../net/transport.ts'
import { networkOf } from './address.ts'
import { type Admission, createPendingPool } from './admission.ts'
import { mount, type Routes } from './mount.ts'
import { DEFAULT_PORT, Refusal } from './protocol.ts'
import { bindError, type ListenSettings } from './server-options.ts'

/** How many sockets the room's own server keeps, apart from those of players. */
const MAX_SOCKETS = 4096

/** A room that players reach through HTTP. */
export interface HttpTransport extends ServerTransport {
  /** The TCP port, while both it and the room listen. */
  readonly port: number | undefined
}

/** What to undo when a room closes, in the order in which it was done. */
export type Undo = (() => unknown)[]

/** For each socket of a room's own server, what takes it out of the limit. */
const exemptions = new WeakMap<Duplex, () => void>()

/** Takes a socket that has become a channel out of the limit on sockets. The driver limits those. */
export const exemptSocket = (socket: Duplex): void => exemptions.get(socket)?.()

/** Answers for a room whose port is open before its routes are, so that no request hangs. Clients try again. */
const answerBusy: RequestListener = (_, response) => response.writeHead(Refusal.busy).end()

async function listenAlone({ settings, host }: Admission, undo: Undo): Promise<Server> {
  // Joining is a few short requests, so a socket that dawdles is not a player's.
  const server = createServer({ requestTimeout: 10_000, connectionsCheckingInterval: 1000 }, answerBusy)
  const sockets = createFairPool(MAX_SOCKETS, 0)
  server.on('connection', (socket: Socket) => {
    if (exemptions.has(socket)) return
    function evict(): void {
      host.countDrop?.('flood')
      socket.destroy()
    }
    const place: Place = { address: networkOf(socket.remoteAddress), since: performance.now(), evict }
    const free = (): void => freePlace(sockets, place)
    takePlace(sockets, place)
    exemptions.set(socket.once('close', free), free)
  })
  const { port = DEFAULT_PORT } = settings
  await once(server.listen(port, settings.host), 'listening').catch((cause) => {
    throw bindError('port', settings.host, port, cause)
  })
  undo.push(() => {
    // In the other order, Bun never calls back once it has closed a WebSocket.
    server.closeAllConnections()
    return new Promise((resolve) => server.close(resolve))
  })
  return server
}

/** Makes the transport called `name`. Each time that it listens, `open` sets up what serves its requests. */
export function httpTransport(
  name: string,
  settings: ListenSettings,
  open: (admission: Admission, undo: Undo) => Routes | Promise<Routes>,
): HttpTransport {
  if (settings.server && settings.port !== undefined)
    throw rewindError(`the options of ${name} give both "server" and "port". Give one of them.`)
  const undo: Undo = []
  let opening: Promise<unknown> | undefined
  let server: Server | undefined
  async function start(host: Host): Promise<void> {
    const admission: Admission = { host, settings, logins: createPendingPool() }
    server = settings.server ?? (await listenAlone(admission, undo))
    undo.push(mount(server, settings.path, await open(admission, undo)))
    server.off('request', answerBusy)
  }
  async function release(): Promise<void> {
    server = opening = undefined
    const steps = undo.splice(0).reverse()
    await Promise.all(steps.map((step) => step()))
  }
  return {
    get port(): number | undefined {
      return (server?.address() as AddressInfo | null | undefined)?.port
    },
    async listen(host: Host): Promise<void> {
      if (opening) throw rewindError(`this ${name} is listening already. Make one for each room.`)
      const started = start(host)
      opening = started.catch(() => {})
      try {
        await started
      } catch (error) {
        await release()
        throw error
      }
    },
    async close(): Promise<void> {
      await opening
      await release()
    },
  }
}

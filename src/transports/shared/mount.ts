// Puts rooms on an HTTP server, beside whatever else it serves.
import type { IncomingMessage, Server, ServerResponse } from 'node:http'
import type { Duplex } from 'node:stream'
import { Server as TlsServer } from 'node:tls'
import { rewindError } from '../../check.ts'
import { stayAwake } from '../../sleep.ts'
import { JOIN_PATH } from './protocol.ts'

/** A room's listeners for the server's events of these names. */
export interface Routes {
  request(request: IncomingMessage, response: ServerResponse): void
  upgrade(request: IncomingMessage, socket: Duplex, head: Buffer): void
}

const roomsByServer = new WeakMap<Server, Map<string, Routes>>()

/**
 * Java and curl offer to upgrade ordinary requests to HTTP/2. A server with no listener for upgrades ignores the offer,
 * but a room has added one. On versions of Node without `shouldUpgradeCallback` that cannot be undone for one request,
 * so this feeds the request to the server again, without the offer.
 */
function replayPlain(server: Server, request: IncomingMessage, socket: Duplex, head: Buffer): void {
  const lines = [`${request.method} ${request.url} HTTP/${request.httpVersion}`, 'connection: close']
  const { rawHeaders } = request
  for (let index = 0; index < rawHeaders.length; index += 2)
    if (!/^(upgrade|connection)$/i.test(rawHeaders[index])) lines.push(`${rawHeaders[index]}: ${rawHeaders[index + 1]}`)
  socket.unshift(Buffer.concat([Buffer.from(`${lines.join('\r\n')}\r\n\r\n`, 'latin1'), head]))
  server.emit(server instanceof TlsServer ? 'secureConnection' : 'connection', socket)
}

/**
 * Takes the rooms' requests out of the server's before any listener sees them. An event cannot be stopped once it is
 * emitted, so `emit` itself is wrapped: that also holds for listeners that the game adds later.
 */
function intercept(
  server: Server & { shouldUpgradeCallback?(request: IncomingMessage): boolean },
): Map<string, Routes> {
  const rooms = new Map<string, Routes>()
  function roomOf({ url = '' }: IncomingMessage): Routes | undefined {
    const [path, route] = url.split(`${JOIN_PATH}/`)
    return route === undefined ? undefined : rooms.get(path)
  }
  const emit: (event: string, ...args: unknown[]) => boolean = server.emit.bind(server)
  server.emit = (event: string, ...args: unknown[]): boolean => {
    stayAwake()
    if (event !== 'request' && event !== 'upgrade') return emit(event, ...args)
    const room = roomOf(args[0] as IncomingMessage)
    if (room) Reflect.apply(room[event], room, args)
    else if (!emit(event, ...args)) (args[1] as ServerResponse).writeHead(404).end()
    return true
  }

  const gameTakesUpgrades = (): boolean => server.listenerCount('upgrade') > 1
  const gameWantsUpgrade = server.shouldUpgradeCallback?.bind(server) ?? ((): boolean => true)
  server.shouldUpgradeCallback = (request) =>
    roomOf(request) !== undefined || (gameTakesUpgrades() && gameWantsUpgrade(request))
  server.on('upgrade', (request, socket, head) => {
    if (!gameTakesUpgrades()) replayPlain(server, request, socket, head)
  })
  roomsByServer.set(server, rooms)
  return rooms
}

/** Sends the requests to join at `path` to `room`, until the returned function is called. */
export function mount(server: Server, path: string, room: Routes): () => void {
  const rooms = roomsByServer.get(server) ?? intercept(server)
  if (rooms.has(path))
    throw rewindError(`this HTTP server already has a room at "${path || '/'}". Give each room a "path" of its own.`)
  rooms.set(path, room)
  return () => rooms.delete(path)
}

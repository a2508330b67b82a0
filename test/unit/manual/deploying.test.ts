// Runs every sample of the page on deploying, on loopback and on free ports.
import { once } from 'node:events'
import { createServer } from 'node:http'
import { createWorld } from 'bitecs'
import { createRewind, runTicks } from 'bitecs-rewind'
import { geckosClient } from 'bitecs-rewind/geckos/client'
import { geckosServer } from 'bitecs-rewind/geckos/server'
import { createNetClient, createNetServer, defineProtocol } from 'bitecs-rewind/net'
import { websocketServer } from 'bitecs-rewind/websocket/server'
import { expect, onTestFinished, test } from 'vitest'
import { samplesOf } from './samples.ts'

const run = samplesOf('deploying')
const protocol = defineProtocol({ name: 'empty' })

function openRoom() {
  const rewind = createRewind(createWorld(), { tickRate: 60, viewDelayMs: 100 })
  const server = createNetServer(rewind, { protocol })
  const client = createNetClient(createWorld(), { protocol })
  const systems = [server.systems.TickDispatch, ...Object.values(rewind.systems), server.systems.PostTickDispatch]
  const stop = runTicks(rewind, () => {
    for (const system of systems) system(rewind.world)
  })
  onTestFinished(async () => {
    client.close()
    await server.close()
    stop()
  })
  return { server, client }
}

let transport: ReturnType<typeof websocketServer>
const urlOf = (path = '') => `http://127.0.0.1:${transport.port}${path}`
const onLoopback = (create) => (options) => {
  const ports = options.server ? { udpPort: undefined } : { port: 0 }
  transport = create({ ...options, ...ports, host: '127.0.0.1' })
  return transport
}
const replaced = {
  'bitecs-rewind/geckos/server': { geckosServer: onLoopback(geckosServer) },
  'bitecs-rewind/websocket/server': { websocketServer: onLoopback(websocketServer) },
  'bitecs-rewind/geckos/client': { geckosClient: (options) => geckosClient({ ...options, url: urlOf() }) },
}

test('the first two samples join each other', async () => {
  const room = openRoom()
  await run('geckosServer({ port', room, replaced)
  await run('geckosClient(', room, replaced)
  expect(room.client.state).toBe('connected')
})

test('a login reaches the room at its path', async () => {
  const [red, blue] = [openRoom(), openRoom()]
  const server = createServer().listen(0, '127.0.0.1')
  onTestFinished(() => void server.close())
  await once(server, 'listening')
  const rooms = Object.entries({ red: red.server, blue: blue.server })
  await run('authorize', { server, rooms, findAccount: async (name) => ({ name }) }, replaced)
  await red.client.connect(geckosClient({ url: urlOf('/red'), token: 'Ann' }))
  expect(rooms.map(([, room]) => room.connections.map(({ identity }) => identity))).toEqual([[{ name: 'Ann' }], []])
})

test('a geckos client joins a room that has only WebSocket', async () => {
  const room = openRoom()
  await run('websocketServer(', room, replaced)
  await room.client.connect(geckosClient({ url: urlOf() }))
  expect(room.client.transport).toBe('websocket')
})

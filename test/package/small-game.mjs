// A whole game on the game's own HTTP server, with a bot on each transport. It imports only published names and has no
// top-level await, so that any runtime runs it and any bundler takes it.
import { once } from 'node:events'
import { createServer } from 'node:http'
import { connect } from 'node:net'
import { text } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'
import { addEntity, createWorld } from 'bitecs'
import { createRewind, humanoid, poseFromColumns, runTicks } from 'bitecs-rewind'
import { geckosClient } from 'bitecs-rewind/geckos/client'
import { geckosServer } from 'bitecs-rewind/geckos/server'
import { createNetClient, createNetServer, defineProtocol } from 'bitecs-rewind/net'
import { websocketClient } from 'bitecs-rewind/websocket/client'
import { websocketServer } from 'bitecs-rewind/websocket/server'

const protocol = defineProtocol({
  name: 'small',
  components: { Position: [{ fields: ['x', 'y', 'z'], blend: 'position', precision: 0.001 }] },
})
const createPosition = () => ({ x: new Float32Array(9), y: new Float32Array(9), z: new Float32Array(9) })

/** Players stand side by side, and each has a target 5 m in front of it. */
function openRoom() {
  const world = createWorld()
  const Position = createPosition()
  const rewind = createRewind(world, { tickRate: 60, viewDelayMs: 100 })
  const rig = rewind.defineRig(humanoid({ height: 1.8 }), poseFromColumns(Position))
  function spawn(x, z) {
    const eid = addEntity(world, Position)
    Position.x[eid] = x
    Position.z[eid] = z
    rewind.track(eid, rig)
    rewind.equip(eid, { damage: 1, range: 99, cooldownMs: 50 })
    net.replicate(eid)
    return eid
  }
  function onJoin(connection) {
    spawn(3 * connection.id, 5)
    connection.bind(spawn(3 * connection.id, 0))
  }
  const net = createNetServer(rewind, { protocol, components: { Position }, onJoin })
  function tick() {
    net.systems.TickDispatch(world)
    for (const system of Object.values(rewind.systems)) system(world)
    net.systems.PostTickDispatch(world)
  }
  runTicks(rewind, tick, { dedicated: true })
  return net
}

/** Fires until the server confirms a hit, and then resolves with the transport that was used. */
async function play(transport) {
  const Position = createPosition()
  const statuses = []
  const onVerdict = ({ status }) => statuses.push(status)
  const client = createNetClient(createWorld(), { protocol, components: { Position }, onVerdict })
  await client.connect(transport)
  while (!statuses.includes('hit')) {
    client.update()
    if (client.entity) client.fire({ origin: [Position.x[client.entity], 1.2, 0], direction: [0, 0, 1] })
    await sleep(60)
  }
  return client.transport
}

/** Posts to the game's own route as Java and curl do: with an offer of HTTP/2, and the body a moment later. */
async function postOfferingHttp2(port) {
  const socket = connect(port, '127.0.0.1')
  socket.write('POST /api HTTP/1.1\r\nHost: game\r\nConnection: Upgrade\r\nUpgrade: h2c\r\nContent-Length: 4\r\n\r\n')
  setTimeout(() => socket.write('body'), 100)
  let reply = ''
  for await (const bytes of socket) {
    reply += bytes
    if (reply.includes('got ')) break
  }
  return /got \w*/.exec(reply)?.[0]
}

async function main() {
  const server = createServer(async (request, response) => response.end(`got ${await text(request)}`))
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const { port } = server.address()
  const net = openRoom()
  await net.listen(geckosServer({ server }))
  await net.listen(websocketServer({ server, path: '/bots' }))
  const url = `http://127.0.0.1:${port}`
  const outcomes = [play(geckosClient({ url })), play(websocketClient({ url: `${url}/bots` }))]
  // Bun never answers such a request, with a room or without one. It must only not end the process.
  const posted = postOfferingHttp2(port)
  if (!process.versions.bun) outcomes.push(posted)
  console.log((await Promise.all(outcomes)).join(', '))
  process.exit()
}

setTimeout(() => {
  throw new Error('The game hangs.')
}, 20_000)
void main()

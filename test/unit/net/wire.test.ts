// These bytes are version 3. If one has to change, raise WIRE_VERSION and rewrite docs/wire-format.md.
import { addComponent, addEntity, createWorld } from 'bitecs'
import { createRewind } from 'bitecs-rewind'
import { createNetClient, createNetServer, defineProtocol } from 'bitecs-rewind/net'
import { expect, test } from 'vitest'
import { mismatchOf, readGreeting, readHello } from '../../../src/net/wire/control.ts'

const protocol = defineProtocol({
  name: 'pin',
  components: { Position: [{ fields: ['x', 'y'], blend: 'position', precision: 0.01 }], Tag: [] },
  input: { step: { min: -1, max: 1 }, yaw: { min: -4, max: 4, precision: 0.001 } },
  events: { bang: { fields: { size: { min: 0, max: 9 }, victim: 'entity' }, reliable: true } },
})
const createComponents = () => ({ Position: { x: new Float64Array(9), y: new Float64Array(9) }, Tag: {} })

/** Every datagram of a short visit, in hex. The two sides take turns, on a clock that moves only between ticks. */
async function recordVisit(reliable) {
  const lines = []
  const end = (arrow, other) => ({
    reliable,
    send(bytes) {
      lines.push(`${arrow} ${Buffer.from(bytes).toString('hex')}`)
      other().onMessage?.(bytes)
    },
    close() {},
  })
  const [serverEnd, clientEnd] = [end('down', () => clientEnd), end('up', () => serverEnd)]

  let time = 1000
  const now = () => time
  const world = createWorld()
  const components = createComponents()
  const rewind = createRewind(world, { tickRate: 50, viewDelayMs: 30, now })
  const eid = addEntity(world)
  addComponent(world, eid, components.Position)
  const server = createNetServer(rewind, {
    protocol,
    components,
    sendRate: 25,
    onJoin: (connection) => connection.bind(eid),
  })
  await server.listen({ listen: async (host) => host.accept(serverEnd), close: async () => {} })
  const client = createNetClient(createWorld(), { protocol, components: createComponents(), now })
  const tick = () => {
    time += 20
    components.Position.x[eid] += 0.25
    server.systems.TickDispatch(world)
    for (const system of Object.values(rewind.systems)) system(world)
    server.systems.PostTickDispatch(world)
    client.update()
  }

  client.connect({ connect: async () => clientEnd })
  await new Promise(setImmediate)
  tick()
  tick()
  client.input({ step: 1, yaw: 0.5 })
  server.emit('bang', eid, { size: 7, victim: eid })
  server.broadcast('hi')
  tick()
  client.send([1])
  client.input({ step: -1, yaw: 0.502 })
  client.input({ step: -1, yaw: 0.51 })
  tick()
  tick()
  client.fire({ origin: [1, 2, 3], direction: [0, 0, -1] })
  tick()
  server.connections[0].close('bye')
  tick()
  return lines
}

test('a visit over a reliable channel is these bytes', async () => {
  expect(await recordVisit(true)).toMatchInlineSnapshot(`
    [
      "down 010383a6ffe6042ecd0d00000000002009080000000000c007080000000000fc1128000b0c",
      "up 020383a6ffe6042ecd2d",
      "down 0c00084010000000b00f005a856ca0810100",
      "up 150000e0010f20",
      "up 150080e20145c0b08c178018910c0028d88ae902",
      "down 140000e01008008803004806001c88a0a589f400800512028096750100b2562101",
      "up 250080a2069401c1331e006000c0050076040004d400000000c01f000000200000202000000000000000000000c05f00",
      "down 1c000080110c006401006a0040c411756e61726d656400b26401",
      "down 560300228ea8730b936b2b230300",
      "down 03246279650100",
    ]
  `)
})

test("over an unreliable one, the client's packets are numbered and repeat what has not been received", async () => {
  expect((await recordVisit(false)).filter((line) => line.startsWith('up'))).toMatchInlineSnapshot(`
    [
      "up 020383a6ffe6042ecd2d",
      "up 1d00100000e0010f20",
      "up 2d00100080e20145c0b08c178018910c0028d88ae902",
      "up 3d00100080e2016580c0330ae1021023920100055b315d00",
      "up 4d00200080e20165e0010006005c0060470040400d00000000fc01000000020000020200000000000000000000fc05",
      "up 5d00200080e20165e0010006005c0060470040400d00000000fc01000000020000020200000000000000000000fc05",
    ]
  `)
})

test('a greeting or a hello of version 1 is read far enough to name the mismatch', () => {
  const ours = { version: 2, name: 'pin', fingerprint: 0 }
  const greeting = readGreeting(
    Buffer.from('010107000000042ecd0d0000000000c009080000000000200b080000000000800208', 'hex'),
  )
  expect(mismatchOf(greeting, ours)).toContain('the server speaks wire format 1 and the client 2')
  expect(mismatchOf(ours, readHello(Buffer.from('020107000000042ecd0d', 'hex')))).toContain(
    'wire format 2 and the client 1',
  )
})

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
      "down 010283a6ffe6042ecd0d00000000002009080000000000c007080000000000fc1128000b0c",
      "up 020283a6ffe6042ecd2d",
      "down 0c00002008000000000008000000300f005a856ca0810100",
      "up 15000080f56f001c",
      "up 15000080f56f04c852c601",
      "up 1500008aff13023296b10200d8564c9702",
      "up 1500008aff1303329e71",
      "down 1400007008001800000010004000c05c010054042d4d4401030080c8b20eb2562101",
      "up 2500008affd300000307",
      "up 2500008aff13031500e00000007f000000800000808000000000000000000000007f03",
      "down 1c0000c008001800000018001000302b0000f6560c8b885c995ad9185d1999088b489d5b985c5b199908cb5657974200b26401",
      "down 560000ecad181611b932b5b231ba32321116913ab730b9b632321196adae2e85",
      "down 03246279650100",
    ]
  `)
})

test("over an unreliable one, the client's packets are numbered and repeat what has not been received", async () => {
  expect((await recordVisit(false)).filter((line) => line.startsWith('up'))).toMatchInlineSnapshot(`
    [
      "up 020283a6ffe6042ecd2d",
      "up 1d0010000080f56f001c",
      "up 2d0010000080f56f04c852c601",
      "up 3d001000008aff13023696b1fe33231500c0b662ba1400",
      "up 4d001000008aff1303c478468750ff999101",
      "up 5d002000008affd300000307",
      "up 6d002000008affd30000031500e00000007f000000800000808000000000000000000000007f03",
      "up 7d002000008affd30000031500e00000007f000000800000808000000000000000000000007f03",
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

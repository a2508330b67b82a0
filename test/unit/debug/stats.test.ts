import { addEntity, createWorld } from 'bitecs'
import { expect, test } from 'vitest'
import { readStats, recordShots } from '../../../src/debug/index.ts'
import { createRewind } from '../../../src/index.ts'
import * as net from '../../../src/net/index.ts'
import { ball, openRange, rifle, throughJson } from './range.ts'

test('the stats count shots by outcome and reason, clamps and depth, and are a copy', () => {
  const range = openRange({ record: null })
  const before = readStats(range.rewind)
  range.shoot([0, 0, 1])
  range.shoot([0, 1, 0], { echo: 0, allowanceMs: 20 })
  range.shoot([0, 0, 0])
  const stats = readStats(range.rewind)
  expect(stats).toMatchObject({
    time: 1020,
    shots: { hit: 1, miss: 1, rejected: 1 },
    rejections: { 'not-finite': 1 },
    clamps: { corridor: 1 },
    rewind: { totalMs: 320, maxMs: 170, meanMs: 160 },
    links: [{ entity: 1, rttMs: 50, jitterMs: 0 }],
  })
  expect(throughJson(stats)).toStrictEqual(stats)
  expect([before.shots.hit, before.rewind.meanMs]).toEqual([0, 0])
})

/** One client on a link of 80 ms, firing for 3 s. */
async function play({ isRecorded }) {
  const clock = net.createVirtualClock()
  const network = net.createSimulatedNetwork(clock)
  const protocol = net.defineProtocol({ name: 'range', components: {}, input: {} })
  const world = createWorld()
  const rewind = createRewind(world, { tickRate: 50, viewDelayMs: 100, now: clock.now })
  const player = addEntity(world)
  rewind.track(
    player,
    rewind.defineRig(ball, (_, out) => out.set([0, 0, 0, 0, 0, 0, 1])),
  )
  rewind.equip(player, rifle)
  const recorder = isRecorded ? recordShots(rewind) : undefined
  const server = net.createNetServer(rewind, { protocol, onJoin: (connection) => connection.bind(player) })
  await server.listen(network.server)
  const client = net.createNetClient(createWorld(), { protocol, now: clock.now })
  client.connect(network.client(net.createLink({ seed: 1, upMs: 40, downMs: 40 }), { identity: 'secret' }))
  await new Promise((resolve) => setTimeout(resolve))
  const systems = [server.systems.TickDispatch, ...Object.values(rewind.systems), server.systems.PostTickDispatch]
  for (let tick = 0; tick < 150; tick++) {
    clock.advance(20)
    for (const system of systems) system(world)
    client.update()
    if (client.state !== 'connected') continue
    client.input({})
    if (tick === 100) client.fire({ origin: [0, 0, 0], direction: [0, 0, 1] })
  }
  const stats = readStats(rewind, server)
  client.close()
  await server.close()
  return { stats, recorder }
}

test('with a net server, the stats hold each link’s round trip, loss and bytes, and no identity', async () => {
  const { stats } = await play({ isRecorded: false })
  expect(stats.links).toMatchObject([{ entity: 1, lossUp: 0, lossDown: 0, drops: { malformed: 0 } }])
  expect(stats.links[0].rttMs).toBeCloseTo(80, 0)
  expect(Math.min(stats.links[0].bytesSent, stats.links[0].bytesReceived)).toBeGreaterThan(500)
  expect(stats.net).toMatchObject({ hitches: 0, leaves: { timeout: 0 } })
  expect(throughJson(stats)).toStrictEqual(stats)
  expect(JSON.stringify(stats)).not.toContain('secret')
})

test('recording sends a client not one byte more', async () => {
  const [quiet, recorded] = [await play({ isRecorded: false }), await play({ isRecorded: true })]
  expect(recorded.recorder.reports.length).toBe(1)
  expect(recorded.stats.links[0].bytesSent).toBe(quiet.stats.links[0].bytesSent)
})

// What a client's frame costs in the shooter: reading its datagrams, predicting its player, drawing the others and sending.
import { setImmediate } from 'node:timers/promises'
import { createWorld } from 'bitecs'
import {
  type Channel,
  createLink,
  createNetClient,
  createSimulatedNetwork,
  createVirtualClock,
} from 'bitecs-rewind/net'
import { createPilot } from '../../demo/shooter/pilot.ts'
import { createRandom } from '../../demo/shooter/random.ts'
import { type Controls, createState, move, protocol } from '../../demo/shooter/rules.ts'
import { createGame } from '../../demo/shooter/server.ts'
import { printTable, youngBytes } from '../harness.ts'

const TICK_MS = 1000 / 60
const WARM_FRAMES = 6000
const FRAMES = 2000

/** Keeps a channel's datagrams waiting in both directions, so that the simulated link's work is not counted. */
function holdBack(link: Channel): Channel & { deliver(): void; pass(): void } {
  const incoming: Uint8Array[] = []
  const outgoing = new Uint8Array(1200)
  let length = 0
  link.onMessage = (bytes) => incoming.push(bytes.slice())
  const channel: ReturnType<typeof holdBack> = {
    reliable: link.reliable,
    needsPacing: link.needsPacing,
    close: link.close,
    send(bytes) {
      outgoing.set(bytes)
      length = bytes.length
    },
    deliver() {
      for (let index = 0; index < incoming.length; index++) channel.onMessage?.(incoming[index])
    },
    pass() {
      if (length > 0) link.send(outgoing.slice(0, length))
      incoming.length = length = 0
    },
  }
  return channel
}

/** The mean bytes of garbage that a frame leaves. */
async function measure(entities: number, transport: 'websocket' | 'webrtc'): Promise<number> {
  const clock = createVirtualClock()
  const network = createSimulatedNetwork(clock)
  const game = createGame({ rewind: { now: clock.now }, dummies: entities - 1 })
  await game.net.listen(network.server)
  const state = createState()
  const pilot = createPilot(createRandom(1))
  let controls: Controls = pilot(state, 0, TICK_MS)
  const client = createNetClient(createWorld(), {
    protocol,
    components: state,
    now: clock.now,
    predict: { controls: () => controls, move: (eid, input) => move(state, eid, input, TICK_MS) },
  })
  const channel = holdBack(await network.client(createLink({ upMs: 50, downMs: 50 }), { transport }).connect())
  const joined = client.connect({ connect: async () => channel })
  await setImmediate()

  const growths: number[] = []
  for (let frame = -WARM_FRAMES; frame < FRAMES; frame++) {
    clock.advance(TICK_MS)
    game.tick()
    if (client.entity !== undefined) controls = pilot(state, client.entity, TICK_MS)
    const [start, before] = [youngBytes(), youngBytes()]
    channel.deliver()
    client.update()
    // Reading the heap's size makes garbage too. A frame during which the collector ran says nothing.
    const growth = youngBytes() - before - (before - start)
    if (frame >= 0 && before >= start && growth >= 0) growths.push(growth)
    channel.pass()
  }
  await joined
  return growths.reduce((sum, growth) => sum + growth, 0) / growths.length
}

const rows: (string | number)[][] = [['Entities', 'WebSocket', 'WebRTC']]
for (const entities of [16, 64])
  rows.push([entities, await measure(entities, 'websocket'), await measure(entities, 'webrtc')])
printTable("Bytes of garbage in a client's frame, at a round trip of 100 ms", rows)

// The bytes that one client is sent, on a simulated link with a round trip of 100 ms. No time is measured.
import { setImmediate } from 'node:timers/promises'
import { createLink, createSimulatedNetwork, createVirtualClock } from 'bitecs-rewind/net'
import { printTable } from '../harness.ts'
import { arena, props, type Start, shooter, topDown } from './games.ts'

const JOIN_SECONDS = 4
const SECONDS = 10
const GAMES: Record<string, Start> = {
  'The shooter, 16 players': shooter(16),
  'The shooter, 64 players': shooter(64),
  'The arena': arena,
  'A 2D game, 40 walkers': topDown,
  '3,000 props, mostly still': props,
}

/** The kB that a client is sent while it joins, and in each second after that. */
async function measure(start: Start, transport: 'websocket' | 'webrtc'): Promise<[joining: number, playing: number]> {
  const clock = createVirtualClock()
  const network = createSimulatedNetwork(clock)
  let seed = 0
  function dial(): ReturnType<typeof network.client> {
    const link = createLink({ seed: ++seed, upMs: 50, downMs: 50, jitterMs: 2 })
    // The arena's server takes a link as a player's identity, and adds that link's delay.
    return network.client(link, { transport, identity: createLink({}) })
  }
  const client = await start({ clock, server: network.server, dial })
  const joined = client.connect(dial())
  await setImmediate()
  clock.advance(1000 * JOIN_SECONDS)
  await joined
  const before = client.stats.bytesReceived
  clock.advance(1000 * SECONDS)
  return [before / 1000, (client.stats.bytesReceived - before) / SECONDS / 1000]
}

const rows: (string | number)[][] = [
  ['', 'WebSocket, kB/s', 'WebRTC, kB/s', `WebSocket, kB in the first ${JOIN_SECONDS} s`],
]
for (const [name, start] of Object.entries(GAMES)) {
  const [joining, reliable] = await measure(start, 'websocket')
  const [, unreliable] = await measure(start, 'webrtc')
  rows.push([name, reliable, unreliable, joining])
}
printTable("What one client is sent, without the transport's own framing", rows)

import { setImmediate, setTimeout } from 'node:timers/promises'
import { geckosServer } from 'bitecs-rewind/geckos/server'
import {
  type ClientTransport,
  type Clock,
  createRealClock,
  createSimulatedNetwork,
  createVirtualClock,
  type Link,
  type ServerTransport,
  type SimulatedPeer,
  withLink,
} from 'bitecs-rewind/net'
import { websocketClient } from 'bitecs-rewind/websocket/client'
import { websocketServer } from 'bitecs-rewind/websocket/server'
import { openRelay, type Relay } from '../relay/relay.ts'

/** Where a match is played: its clock and its transport. */
export interface Venue {
  clock: Clock
  server: ServerTransport
  /** One client's way to the server, which must be listening. `peer` is what a simulated channel stands for. */
  client(link: Link, peer: SimulatedPeer): Promise<ClientTransport>
  /** How long to keep firing, however soon there are shots enough. */
  leastMs: number
  /** The most that all players together fire. */
  shotsPerSecond: number
  /** Lets time pass. */
  wait(ms: number): Promise<void>
  close?(): void
}

/** The simulated network, on a virtual clock. */
function simulated(): Venue {
  const clock = createVirtualClock()
  const network = createSimulatedNetwork(clock)
  return {
    clock,
    server: network.server,
    client: async (link, peer) => network.client(link, peer),
    leastMs: 0,
    shotsPerSecond: Infinity,
    async wait(ms) {
      // Promises, such as a client's `connect`, get their turn before time moves on.
      await setImmediate()
      clock.advance(ms)
    },
  }
}

const inRealTime = (): Omit<Venue, 'server' | 'client'> => ({
  clock: createRealClock(),
  // Long enough for a queue to show, were one to form.
  leastMs: 15_000,
  // Every shooter aims on the thread that must also keep the server and the links on time.
  shotsPerSecond: 100,
  wait: (ms) => setTimeout(ms),
})

/** Real WebRTC on loopback, with each client's link applied to its UDP packets by a relay. */
function geckos(): Venue {
  const server = geckosServer({ port: 0, fallback: false })
  const relays: Relay[] = []
  return {
    ...inRealTime(),
    server,
    async client(link) {
      const relay = await openRelay(link, {
        url: `http://127.0.0.1:${server.port}`,
        timeoutMs: 20_000,
        fallback: false,
      })
      relays.push(relay)
      return relay
    },
    close() {
      for (const relay of relays) relay.close()
    },
  }
}

/** Real WebSockets on loopback. Each client's link is applied above them, as an ordered stream. */
function websocket(): Venue {
  const venue = inRealTime()
  const server = websocketServer({ port: 0 })
  const links: Link[] = []
  return {
    ...venue,
    // The links differ only in their seeds, so it does not matter which client gets which.
    server: withLink(server, () => links.pop() as Link, venue.clock),
    async client(link) {
      links.push(link)
      return websocketClient({ url: `http://127.0.0.1:${server.port}` })
    },
  }
}

/** The venues, by the name that `--transport` takes. */
export const VENUES = { simulated, geckos, websocket }

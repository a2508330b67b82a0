// The shooter's players, spread over a disc, on the simulated network. The server's work is gathered into one call:
// datagrams wait outside it, so that what the link and the clients cost is not counted.
import { addComponent, addEntity, createWorld } from 'bitecs'
import {
  type Channel,
  createLink,
  createNetClient,
  createSimulatedNetwork,
  createVirtualClock,
  MAX_PACKET_BYTES,
  type Replica,
  type ServerTransport,
} from 'bitecs-rewind/net'
import { createPilot } from '../../demo/shooter/pilot.ts'
import { createRandom } from '../../demo/shooter/random.ts'
import { createState, eyeOf, protocol } from '../../demo/shooter/rules.ts'
import { createGame, type Game, type GameOptions } from '../../demo/shooter/server.ts'

/** Who is in a town. */
export interface Census {
  players: number
  /** Moving entities with a position and no hitboxes. */
  props: number
  /** Whether the props are among the players, or far from all of them. */
  arePropsSeen?: boolean
  feature?: Feature
}

/** Something that a town's game uses beyond the shooter's own rules. */
export interface Feature {
  net?: GameOptions['net']
  /** Runs once everyone has joined, and after each tick. */
  start?(game: Game): void
  afterTick?(game: Game): void
  /** How far behind and above the eye each shot starts. */
  cameraDistance?: number
}

/** A running town. */
export interface Town {
  /** Reads the packets that came since the last tick, and runs a tick. */
  serve(): void
  /** Moves the props, carries the datagrams, and gives each client a frame. */
  play(): void
}

const TICK_MS = 1000 / 60
const AREA_PER_PLAYER = 260
const RADIUS = 50
const PROP_STEP = 0.1
/** Leaves room for what a feature adds. */
const ENTITIES_PER_PLAYER = 8
const JOIN_TICKS = 30
/** Each player fires twice a second, and all who know of it are sent a tracer. */
const FIRE_TICKS = 30

/** To the server, a client that takes its snapshots without drawing them is like any other. */
const UNDRAWN: Replica = { read: () => true, draw: () => {} }

/** Holds a transport's datagrams until they are asked for. The server's are copied with no allocation. */
function holdDatagrams(inner: ServerTransport, capacity: number): ServerTransport & { deliver(): void; send(): void } {
  const outgoing = Array.from({ length: capacity }, () => ({
    link: {} as Channel,
    bytes: new Uint8Array(MAX_PACKET_BYTES),
    length: 0,
  }))
  const incoming: { channel: Channel; bytes: Uint8Array }[] = []
  let count = 0
  function hold(link: Channel): Channel {
    const channel: Channel = {
      close: link.close,
      send(bytes) {
        const place = outgoing[count++]
        place.link = link
        place.length = bytes.length
        place.bytes.set(bytes)
      },
    }
    link.onMessage = (bytes) => incoming.push({ channel, bytes })
    return channel
  }
  return {
    close: inner.close,
    listen: (host) => inner.listen({ ...host, accept: (link) => host.accept(hold(link)) }),
    deliver() {
      for (let index = 0; index < incoming.length; index++) incoming[index].channel.onMessage?.(incoming[index].bytes)
    },
    send() {
      for (const { link, bytes, length } of outgoing.slice(0, count)) link.send(bytes.subarray(0, length))
      incoming.length = count = 0
    },
  }
}

/** Opens a town, and plays until everyone has joined. */
export async function openTown({ players, props, arePropsSeen, feature = {} }: Census): Promise<Town> {
  const random = createRandom(players)
  const clock = createVirtualClock()
  const network = createSimulatedNetwork(clock)
  const transport = holdDatagrams(network.server, 4 * players)
  const game = createGame({
    rewind: { now: clock.now },
    net: { maxPlayers: players, interest: { radius: RADIUS }, ...feature.net },
    lastEid: ENTITIES_PER_PLAYER * players + props,
  })
  const { rewind, net, state, tick } = game
  await net.listen(transport)
  const edge = Math.sqrt((players * AREA_PER_PLAYER) / Math.PI)
  function scatter(eid: number, offset: number): void {
    const [distance, bearing] = [edge * Math.sqrt(random(0, 1)), random(0, 2 * Math.PI)]
    state.Position.x[eid] = distance * Math.sin(bearing) + offset
    state.Position.z[eid] = distance * Math.cos(bearing)
  }

  const clients = Array.from({ length: players }, (_, seed) => {
    const client = createNetClient(createWorld(), {
      protocol,
      components: createState(0),
      now: clock.now,
      replica: UNDRAWN,
    })
    const delayMs = random(10, 50)
    const joined = client.connect(
      network.client(createLink({ seed, upMs: delayMs, downMs: delayMs, jitterMs: 2, loss: 0.005 })),
    )
    return { client, joined, pilot: createPilot(random) }
  })
  const propIds: number[] = []
  let ticks = 0
  const town: Town = {
    serve() {
      transport.deliver()
      tick()
      for (const { shooter } of rewind.results) net.emit('tracer', shooter, { x: 0, y: 0, z: 0, shot: 0 })
      feature.afterTick?.(game)
    },
    play() {
      ticks++
      for (const eid of propIds) state.Position.x[eid] += ticks % 120 < 60 ? PROP_STEP : -PROP_STEP
      transport.send()
      clock.advance(TICK_MS)
      for (const [index, { client, pilot }] of ticks > JOIN_TICKS ? clients.entries() : []) {
        client.update()
        if (client.entity === undefined) continue
        client.input(pilot(state, client.entity, TICK_MS))
        if ((ticks + index) % FIRE_TICKS !== 0) continue
        const direction = [random(-1, 1), 0, random(-1, 1)]
        const back = feature.cameraDistance ?? 0
        const origin = eyeOf(state, client.entity).map(
          (part, axis) => part + back * (axis === 1 ? 0.2 : -direction[axis]),
        )
        client.fire({ origin, direction })
      }
    },
  }
  await new Promise(setImmediate)
  // Each is scattered as it joins, or all would stay within sight of one another.
  for (let placed = 0; placed < players || ticks < JOIN_TICKS; town.play()) {
    town.serve()
    for (const { entity = 0 } of net.connections.slice(placed)) scatter(entity, 0)
    placed = net.connections.length
  }
  await Promise.all(clients.map(({ joined }) => joined))
  while (propIds.length < props) {
    const eid = addEntity(rewind.world)
    addComponent(rewind.world, eid, state.Position)
    scatter(eid, arePropsSeen ? 0 : 2 * edge + 2 * RADIUS)
    net.replicate(eid)
    propIds.push(eid)
  }
  feature.start?.(game)
  return town
}

// Players and props that wander over a square, on the simulated network. The server's work is gathered into one call:
// datagrams wait outside it, so that what the link and the clients cost is not counted.
import { addComponents, addEntity, createWorld, pipe } from 'bitecs'
import { createRewind, humanoid, poseFromColumns } from 'bitecs-rewind'
import {
  type Channel,
  createLink,
  createNetClient,
  createNetServer,
  createSimulatedNetwork,
  createVirtualClock,
  defineProtocol,
  MAX_PACKET_BYTES,
  type NetClient,
  type Replica,
} from 'bitecs-rewind/net'
import { createRandom } from '../../demo/match/random.ts'

/** Who is in a town. */
export interface Census {
  players: number
  /** Moving entities with three fields and no hitboxes. */
  props: number
  /** Whether the props are among the players, or far from all of them. */
  arePropsSeen: boolean
}

/** A running town. */
export interface Town {
  /** Reads the packets that came since the last tick, and runs a tick. */
  serve(): void
  /** Carries the datagrams, and gives each client a frame. */
  play(): void
  /** How many entities the first client has. */
  inView(): number
}

const TICK_MS = 1000 / 60
const AREA_PER_PLAYER = 260
const RADIUS = 50
const STRIDE = 0.1

const protocol = defineProtocol({
  name: 'town',
  components: {
    Position: [{ fields: ['x', 'y', 'z'], blend: 'position', precision: 0.002 }],
    Look: [{ fields: ['yaw', 'pitch'], blend: 'angle', precision: 0.001 }],
  },
  input: { turn: { min: -1, max: 1 } },
})

/** To the server, a client that takes its snapshots without drawing them is like any other. Only the first draws. */
const UNDRAWN: Replica = { read: () => true, draw: () => {} }

type Columns<Field extends string> = Record<Field, Float32Array>

function createState(length: number): { Position: Columns<'x' | 'y' | 'z'>; Look: Columns<'yaw' | 'pitch'> } {
  const column = (): Float32Array => new Float32Array(length + 2)
  return { Position: { x: column(), y: column(), z: column() }, Look: { yaw: column(), pitch: column() } }
}

/** Datagrams that wait, with no allocation. */
function createTray(capacity: number): {
  put(to: Channel, bytes: Uint8Array): void
  empty(take: (to: Channel, bytes: Uint8Array) => void): void
} {
  const places = Array.from({ length: capacity }, () => ({
    to: {} as Channel,
    bytes: new Uint8Array(MAX_PACKET_BYTES),
    length: 0,
  }))
  let count = 0
  return {
    put(to, bytes) {
      const place = places[count++]
      place.to = to
      place.length = bytes.length
      place.bytes.set(bytes)
    },
    empty(take) {
      for (const { to, bytes, length } of places.slice(0, count)) take(to, bytes.subarray(0, length))
      count = 0
    },
  }
}

/** Opens a town, and plays until everyone has joined. */
export async function openTown({ players, props, arePropsSeen }: Census): Promise<Town> {
  const random = createRandom(players)
  const side = Math.sqrt(players * AREA_PER_PLAYER)
  const clock = createVirtualClock()
  const network = createSimulatedNetwork(clock)
  const world = createWorld()
  const state = createState(players + props)
  const { Position, Look } = state
  const rewind = createRewind(world, { tickRate: 60, viewDelayMs: 100, now: clock.now })
  const rig = rewind.defineRig(humanoid({ height: 1.8 }), poseFromColumns(Position))
  const server = createNetServer(rewind, {
    protocol,
    components: state,
    maxPlayers: players,
    interest: { radius: RADIUS },
    onJoin(connection) {
      const eid = spawn(0, Position, Look)
      rewind.track(eid, rig)
      connection.bind(eid)
    },
  })
  function spawn(offset: number, ...components: object[]): number {
    const eid = addEntity(world)
    addComponents(world, eid, ...components)
    Position.x[eid] = offset + random(0, side)
    Position.z[eid] = random(0, side)
    Look.yaw[eid] = random(-Math.PI, Math.PI)
    return eid
  }
  const propIds = Int32Array.from({ length: props }, () => spawn(arePropsSeen ? 0 : side + 4 * RADIUS, Position))
  for (const eid of propIds) server.replicate(eid)

  let ticks = 0
  function move(): typeof world {
    const drift = ++ticks % 120 < 60 ? STRIDE : -STRIDE
    for (let index = 0; index < props; index++) Position.x[propIds[index]] += drift
    for (const { entity = 0, inputs } of server.connections) {
      for (let index = 0; index < inputs.length; index++) {
        Look.yaw[entity] += 0.05 * inputs[index].turn
        const x = Position.x[entity] + STRIDE * Math.sin(Look.yaw[entity])
        const z = Position.z[entity] + STRIDE * Math.cos(Look.yaw[entity])
        if (x < 0 || x > side || z < 0 || z > side) Look.yaw[entity] += Math.PI
        Position.x[entity] = x
        Position.z[entity] = z
      }
    }
    return world
  }
  const { MovementCommit, SnapshotCommit, RewindQuery, HitscanConfirm } = rewind.systems
  const { TickDispatch, PostTickDispatch } = server.systems
  const tick = pipe(TickDispatch, move, MovementCommit, SnapshotCommit, RewindQuery, HitscanConfirm, PostTickDispatch)

  const outgoing = createTray(4 * players)
  let incoming: [Channel, Uint8Array][] = []
  await server.listen({
    ...network.server,
    listen: (host) =>
      network.server.listen({
        ...host,
        accept(link) {
          const channel: Channel = { send: (bytes) => outgoing.put(link, bytes), close: link.close }
          link.onMessage = (bytes) => incoming.push([channel, bytes])
          host.accept(channel)
        },
      }),
  })
  const clients: NetClient<'turn'>[] = Array.from({ length: players }, (_, index) =>
    createNetClient(createWorld(), {
      protocol,
      components: createState(256 + props * Number(index === 0)),
      now: clock.now,
      replica: index === 0 ? undefined : UNDRAWN,
    }),
  )
  const joins = clients.map((client, seed) => {
    const delayMs = random(10, 50)
    return client.connect(
      network.client(createLink({ seed, upMs: delayMs, downMs: delayMs, jitterMs: 2, loss: 0.005 })),
    )
  })

  const town: Town = {
    serve() {
      for (let index = 0; index < incoming.length; index++) incoming[index][0].onMessage?.(incoming[index][1])
      tick(world)
    },
    play() {
      incoming = []
      outgoing.empty((link, bytes) => link.send(bytes))
      clock.advance(TICK_MS)
      for (const client of clients) {
        client.update()
        if (client.state === 'connected') client.input({ turn: Math.round(random(-1, 1)) })
      }
    },
    inView: () =>
      Array.from({ length: players + props + 1 }, (_, eid) => clients[0].toClient(eid)).filter(
        (eid) => eid !== undefined,
      ).length,
  }
  await new Promise(setImmediate)
  for (let count = 0; count < 120; count++) {
    town.serve()
    town.play()
  }
  await Promise.all(joins)
  return town
}

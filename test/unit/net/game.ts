// A small game on a virtual clock: balls of radius 11 cm that walk along x, and clients that aim at what they draw.
import { addComponent, addEntity, createWorld, removeEntity } from 'bitecs'
import { createRewind, poseFromColumns, runTicks } from 'bitecs-rewind'
import {
  ConnectError,
  createLink,
  createNetClient,
  createNetServer,
  createSimulatedNetwork,
  createVirtualClock,
  defineProtocol,
} from 'bitecs-rewind/net'
import { uniformFloat64 } from 'pure-rand/distribution/uniformFloat64'
import { xoroshiro128plus } from 'pure-rand/generator/xoroshiro128plus'
import { createInputLayout } from '../../../src/net/state/input.ts'
import { createClientPacket, readClientPacket } from '../../../src/net/wire/client-packet.ts'

export const TICK_MS = 1000 / 60
export const RADIUS = 0.11

export const protocol = defineProtocol({
  name: 'balls',
  components: {
    Position: [{ fields: ['x', 'y', 'z'], blend: 'position', precision: 0.002 }],
    Rotation: [{ fields: ['x', 'y', 'z', 'w'], blend: 'quaternion', precision: 0.001 }],
    Look: [
      { fields: ['yaw'], blend: 'angle', precision: 0.001 },
      { fields: ['phase'], blend: 'phase', precision: 0.001 },
      { fields: ['clip'], blend: 'step', min: 0, max: 255 },
      { fields: ['weight'], blend: 'linear', precision: 0.01, min: 0, max: 1 },
    ],
    Bot: [],
  },
  input: { step: { min: -1, max: 1, precision: 0.1 }, count: { min: 0, max: 1e6 } },
})

export const blankPacket = () => createClientPacket(createInputLayout(protocol))

/** A client's packet of this protocol, or undefined. */
export function readPacket(bytes) {
  const packet = blankPacket()
  return readClientPacket(packet, bytes) ? packet : undefined
}

const columns = (size, ...names) => Object.fromEntries(names.map((name) => [name, new Float64Array(size)]))

export const createComponents = (size = 256) => ({
  Position: columns(size, 'x', 'y', 'z'),
  Rotation: columns(size, 'x', 'y', 'z', 'w'),
  Look: columns(size, 'yaw', 'phase', 'clip', 'weight'),
  Bot: {},
})

export function seeded(seed) {
  const generator = xoroshiro128plus(seed)
  generator.jump()
  return () => uniformFloat64(generator)
}

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1]

export async function createGame({
  viewDelayMs = 100,
  maxRewindMs = 500,
  startMs = 0,
  size = 256,
  columns: components = createComponents(size),
  ...options
} = {}) {
  const clock = createVirtualClock(startMs)
  const network = createSimulatedNetwork(clock)
  const world = createWorld()
  const { Position } = components
  const rewind = createRewind(world, {
    tickRate: 60,
    viewDelayMs,
    maxRewindMs,
    now: clock.now,
    onError: (error) => game.errors.push(error),
  })
  const ball = rewind.defineRig(
    {
      version: 1,
      bones: ['head'],
      hitboxes: [
        { bone: 'head', zone: 'head', shape: 'sphere', center: [0, 0, 0], radius: RADIUS },
        { bone: 'head', zone: 'body', shape: 'capsule', from: [0, -0.8, 0], to: [0, -1.4, 0], radius: 0.2 },
      ],
    },
    poseFromColumns(Position),
  )
  const game = {
    clock,
    network,
    world,
    rewind,
    components,
    players: [],
    events: [],
    warnings: [],
    errors: [],
    results: [],
    applied: [],
    isStalled: false,
    move: (_seconds) => {},
    /** The damage step. */
    afterHits: (_seconds) => {},
    spawn(x = 0, y = 0, z = 0) {
      const eid = addEntity(world)
      addComponent(world, eid, Position)
      Position.x[eid] = x
      Position.y[eid] = y
      Position.z[eid] = z
      rewind.track(eid, ball)
      server.replicate(eid)
      return eid
    },
    /** Runs the clock, letting promises settle first. */
    async run(ms) {
      await new Promise(setImmediate)
      clock.advance(ms)
      await new Promise(setImmediate)
    },
    /** Runs the clock in short steps, so that a client can open a channel on the way. */
    async play(ms) {
      for (let left = ms; left > 0; left -= 50) await game.run(Math.min(left, 50))
    },
    addPlayer: (conditions = {}, more = {}) => addPlayer(game, size, conditions, more),
    async join(conditions = {}, more = {}) {
      const player = game.addPlayer(conditions, more)
      await game.run(1500)
      await player.joining
      return player
    },
  }
  const server = createNetServer(rewind, {
    protocol,
    components,
    onJoin(connection) {
      const eid = game.spawn(0, 3 * connection.id, 0)
      rewind.equip(eid, { damage: 10, range: 200, cooldownMs: 0, zones: { head: 4 } })
      connection.bind(eid)
      connection.identity.connection = connection
      game.events.push(`join ${connection.id}`)
    },
    onLeave(connection, reason) {
      if (connection.entity !== undefined) removeEntity(world, connection.entity)
      game.events.push(`leave ${connection.id} ${reason}`)
    },
    onMessage: (connection, message) => connection.identity.sentMessages.push(message),
    onHitch: (gapMs) => game.events.push(`hitch ${Math.round(gapMs / 1000)} s`),
    onWarning: (sentence) => game.warnings.push(sentence),
    ...options,
  })
  await server.listen(network.server)

  const { MovementCommit, SnapshotCommit, RewindQuery, HitscanConfirm } = rewind.systems
  const { TickDispatch, PostTickDispatch } = server.systems
  const tick = () => {
    if (game.isStalled) return
    TickDispatch(world)
    for (const { entity, inputs, identity } of server.connections) {
      for (const { step, count } of inputs) {
        if (entity !== undefined) Position.x[entity] += step
        identity.applied.push(count)
      }
    }
    game.move((clock.now() - startMs) / 1000)
    for (const system of [MovementCommit, SnapshotCommit, RewindQuery, HitscanConfirm]) system(world)
    game.afterHits((clock.now() - startMs) / 1000)
    PostTickDispatch(world)
    game.results.push(...rewind.results)
  }
  clock.at(clock.now() + TICK_MS, () => runTicks(rewind, tick, { clock }))
  return Object.assign(game, { server })
}

function addPlayer(
  game,
  size,
  conditions,
  { wrap = (channel) => channel, measuresRtt, transport, frameMs = TICK_MS * 1.001, ...options },
) {
  const world = createWorld()
  const components = createComponents(size)
  const link = createLink({ seed: game.players.length + 1, ...conditions })
  const player = {
    world,
    components,
    link,
    /** What its next channel stands for, and whether one can be opened. */
    transport,
    isOffline: false,
    channels: [],
    errors: [],
    connection: undefined,
    applied: [],
    sentMessages: [],
    messages: [],
    verdicts: [],
    closes: [],
    isStalled: false,
    frame: () => {},
    /** The client's value of a field of a server entity. */
    sees: (eid, component = 'Position', field = 'x') => components[component][field][client.toClient(eid)],
    /** Shoots from its predicted place at a drawn entity's head, off its centre by `across` and `up`. */
    shootAt(eid, across = 0, up = 0) {
      const { x, y, z } = components.Position
      const [own, target] = [client.entity, client.toClient(eid)]
      const origin = [client.pendingInputs.reduce((sum, { step }) => sum + step, x[own]), y[own], z[own]]
      const to = [x[target] + across - origin[0], y[target] + up - origin[1], z[target] - origin[2]]
      return client.fire({ origin, direction: to.map((part) => part / Math.hypot(...to)) })
    },
  }
  const client = createNetClient(world, {
    protocol,
    components,
    // The client's clock has nothing to do with the server's.
    now: () => game.clock.now() - 123_456.7,
    onVerdict: (verdict) => player.verdicts.push(verdict),
    onMessage: (message) => player.messages.push(message),
    onClose: (reason, detail) => player.closes.push(`${reason} ${detail}`.trim()),
    onError: (error) => player.errors.push(error),
    ...options,
  })
  async function connect() {
    if (player.isOffline) throw new ConnectError('unreachable', 'the network is down.')
    const peer = { identity: player, measuresRtt, transport: player.transport }
    player.channels.push(wrap(await game.network.client(player.link, peer).connect()))
    return player.channels.at(-1)
  }
  const joining = client.connect({ connect })
  joining.catch(() => {})
  const frame = () => {
    if (player.isStalled) return
    client.update()
    if (client.state === 'connected') player.frame()
  }
  game.clock.at(game.clock.now() + frameMs, () => runTicks(1000 / frameMs, frame, { clock: game.clock }))
  game.players.push(player)
  return Object.assign(player, { client, joining })
}

/** A channel whose datagrams pass through `up` and `down`, which each get the bytes and a way to pass bytes on. */
export const tap =
  ({ up = (bytes, pass) => pass(bytes), down = (bytes, pass) => pass(bytes) }) =>
  (inner) => {
    const outer = { ...inner, send: (bytes) => up(bytes.slice(), inner.send), close: inner.close }
    inner.onMessage = (bytes) => down(bytes, (passed) => outer.onMessage?.(passed))
    inner.onClose = () => outer.onClose?.()
    return outer
  }

export const upTo = (count) => Array.from({ length: count }, (_, index) => index + 1)

/** Has an entity strafe along x at 6 m/s, turning at random. */
export function strafe(game, eids, seed = 1) {
  const random = seeded(seed)
  const speeds = eids.map(() => 6)
  const { x } = game.components.Position
  game.move = () => {
    for (const [index, eid] of eids.entries()) {
      if (random() < 0.03 || x[eid] * Math.sign(speeds[index]) > 4) speeds[index] *= -1
      x[eid] += speeds[index] / 60
    }
  }
}

/** Has a player fire every few frames at points spread over a drawn head, and returns a way to count the outcome. */
export function shootHeads(player, target, everyFrames = 7) {
  const random = seeded(5)
  let frames = 0
  player.frame = () => {
    player.client.input({ step: 0, count: 0 })
    if (++frames % everyFrames !== 0) return
    const [radius, angle] = [RADIUS * Math.sqrt(random()), 2 * Math.PI * random()]
    player.shootAt(target, radius * Math.cos(angle), radius * Math.sin(angle))
  }
}

export const confirmedShare = (verdicts) =>
  verdicts.filter(({ hits }) => hits[0]?.zone === 'head').length / verdicts.length

// The shooter's server and real clients of it, on a simulated network and a virtual clock.
// net/game.ts and client/game.ts each fill it with figures whose movement a test can work out by hand.
import { createWorld, removeEntity } from 'bitecs'
import { runTicks } from 'bitecs-rewind'
import {
  ConnectError,
  createLink,
  createNetClient,
  createSimulatedNetwork,
  createVirtualClock,
} from 'bitecs-rewind/net'
import { createHost } from '../../demo/shooter/host.ts'

export const TICK_MS = 1000 / 60

export const columns = (size, ...names) => Object.fromEntries(names.map((name) => [name, new Float64Array(size)]))

/**
 * Opens a room that ticks as its clock is run. `welcome` gives a new player an entity, and `figure` names the
 * components of one. `net` holds the options of the net server, which win over the room's own.
 */
export async function openRoom({
  components,
  body,
  figure,
  welcome,
  applyInput,
  rewind: rewindOptions,
  net,
  startMs = 0,
}) {
  const clock = createVirtualClock(startMs)
  const network = createSimulatedNetwork(clock)
  const seconds = () => (clock.now() - startMs) / 1000
  const tasks = []
  const host = createHost({
    rewind: { now: clock.now, onError: (error) => game.errors.push(error), ...rewindOptions },
    net: {
      onJoin(connection) {
        welcome(connection)
        Object.assign(connection.identity, { connection, eid: connection.entity })
        game.events.push(`join ${connection.id}`)
      },
      onLeave(connection, reason) {
        if (connection.entity !== undefined) removeEntity(host.world, connection.entity)
        connection.identity.leftFor = reason
        game.events.push(`leave ${connection.id} ${reason}`)
      },
      onMessage: (connection, message) => connection.identity.sentMessages.push(message),
      onHitch: (gapMs) => game.events.push(`hitch ${Math.round(gapMs / 1000)} s`),
      onWarning: (sentence) => game.warnings.push(sentence),
      components,
      ...net,
    },
    body,
    applyInput,
    move: () => game.move(seconds()),
    damage() {
      for (const task of tasks.splice(0)) task()
      game.afterHits(seconds())
    },
  })
  const game = {
    clock,
    network,
    components,
    world: host.world,
    rewind: host.rewind,
    server: host.net,
    players: [],
    events: [],
    warnings: [],
    errors: [],
    results: [],
    isStalled: false,
    /** The game's own steps: before the tick is recorded, and after its shots are judged. */
    move: (_seconds) => {},
    afterHits: (_seconds) => {},
    /** Runs a task once, after the next tick's shots are judged. */
    next: (task) => void tasks.push(task),
    spawn(x = 0, y = 0, z = 0) {
      const eid = host.addFigure(...figure.map((name) => components[name]))
      const { Position } = components
      Position.x[eid] = x
      Position.y[eid] = y
      Position.z[eid] = z
      return eid
    },
    /** Runs the clock, letting promises settle before and after. */
    async run(ms) {
      await new Promise(setImmediate)
      clock.advance(ms)
      await new Promise(setImmediate)
    },
    /** Runs the clock in short steps, so that a client can open a channel on the way. */
    async play(ms) {
      for (let left = ms; left > 0; left -= 50) await game.run(Math.min(left, 50))
    },
    /** Waits for a player who was just added to be in the game. */
    async admit(player) {
      await game.run(1500)
      await player.joining
      return player
    },
  }
  await host.net.listen(network.server)

  function tick() {
    if (game.isStalled) return
    host.tick()
    game.results.push(...host.rewind.results)
  }
  clock.at(clock.now() + TICK_MS, () => runTicks(host.rewind, tick, { clock }))
  return game
}

/**
 * Adds a player whose client starts to connect, and is updated every `frameMs`. `wrap` may replace its channel.
 * The other options are the net client's.
 */
export function addPlayer(
  game,
  conditions,
  { wrap = (channel) => channel, measuresRtt, transport, frameMs, ...options },
) {
  const world = createWorld()
  const { components } = options
  const player = {
    world,
    components,
    link: createLink({ seed: game.players.length + 1, ...conditions }),
    /** What its next channel stands for, and whether one can be opened. */
    transport,
    isOffline: false,
    channels: [],
    connection: undefined,
    errors: [],
    sentMessages: [],
    messages: [],
    verdicts: [],
    closes: [],
    /** It has no frames while its page is stalled or its tab is hidden. */
    isStalled: false,
    isHidden: false,
    /** Runs after each update while it is connected. */
    frame: () => {},
    /** The client's value of a field of a server entity. */
    sees: (eid, component = 'Position', field = 'x') => components[component][field][client.toClient(eid)],
  }
  const client = createNetClient(world, {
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
  function frame() {
    if (player.isStalled || player.isHidden) return
    client.update()
    if (client.state === 'connected') player.frame()
  }
  game.clock.at(game.clock.now() + frameMs, () => runTicks(1000 / frameMs, frame, { clock: game.clock }))
  game.players.push(player)
  return Object.assign(player, { client, joining })
}

// A small game on a virtual clock, whose clients predict: figures that walk at 6 m/s, turn, and shoot.
import { addComponent, addEntity, createWorld, removeEntity } from 'bitecs'
import { createRewind, humanoid, poseFromColumns, runTicks } from 'bitecs-rewind'
import {
  createLink,
  createNetClient,
  createNetServer,
  createSimulatedNetwork,
  createVirtualClock,
  defineProtocol,
} from 'bitecs-rewind/net'

export const SPEED = 6
export const MOBILE = { upMs: 70, downMs: 50, jitterMs: 25, loss: 0.1 }
export const STEADY = { upMs: 50, downMs: 50 }
export const rig = humanoid({ height: 1.8 })

const place = { min: -100, max: 100, precision: 0.01 }
const count = { min: 0, max: 1e6 }

export const protocol = defineProtocol({
  name: 'figures',
  components: {
    Position: [{ fields: ['x', 'y', 'z'], blend: 'position', precision: 0.001 }],
    Rotation: [{ fields: ['x', 'y', 'z', 'w'], blend: 'quaternion', precision: 0.0001 }],
    State: [
      { fields: ['yaw'], blend: 'angle', precision: 0.001 },
      { fields: ['count'], blend: 'step' },
    ],
    Rocket: [],
  },
  input: { x: { min: -1, max: 1 }, turn: { min: -1, max: 1 } },
  events: {
    tracer: { fields: { x: place, count } },
    kill: { reliable: true, fields: { count, killer: 'entity' } },
    step: { to: 'others' },
    ammo: { to: 'owner', fields: { count } },
    ping: { to: 'team', reliable: true },
  },
})

const columns = (...names) => Object.fromEntries(names.map((name) => [name, new Float64Array(2048)]))
const createComponents = () => ({
  Position: columns('x', 'y', 'z'),
  Rotation: columns('x', 'y', 'z', 'w'),
  State: columns('yaw', 'count'),
  Rocket: {},
})

export function walk({ Position, Rotation, State }, eid, { x, turn }) {
  Position.x[eid] += (x * SPEED) / 60
  State.yaw[eid] += turn * 0.1
  Rotation.y[eid] = Math.sin(State.yaw[eid] / 2)
  Rotation.w[eid] = Math.cos(State.yaw[eid] / 2)
}

export async function createGame({ weapons, occluder, viewDelayMs = 100, move = walk, ...options } = {}) {
  const clock = createVirtualClock()
  const network = createSimulatedNetwork(clock)
  const world = createWorld()
  const components = createComponents()
  const { Position, Rotation, State } = components
  const errors = []
  const onError = (error) => errors.push(error)
  const rewind = createRewind(world, { tickRate: 60, viewDelayMs, now: clock.now, occluder, onError })
  const figure = rewind.defineRig(rig, poseFromColumns(Position, Rotation))
  const server = createNetServer(rewind, {
    protocol,
    components,
    onJoin(connection) {
      connection.bind(game.spawn(0, 0, 3 * (connection.id - 1)))
      if (weapons) rewind.equip(connection.entity, weapons)
      Object.assign(connection.identity, { connection, eid: connection.entity })
    },
    onLeave(connection, reason) {
      connection.identity.leftFor = reason
      if (connection.entity !== undefined) removeEntity(world, connection.entity)
    },
    ...options,
  })
  await server.listen(network.server)
  const once = []
  const game = {
    clock,
    world,
    components,
    rewind,
    server,
    /** The game's own steps: before the tick's record, and after its shots are judged. */
    move: () => {},
    damage: () => {},
    /** Runs a task in the next tick's damage step. */
    next: (task) => void once.push(task),
    spawn(x = 0, y = 0, z = 0) {
      const eid = addEntity(world)
      for (const component of [Position, Rotation, State]) addComponent(world, eid, component)
      Position.x[eid] = x
      Position.y[eid] = y
      Position.z[eid] = z
      Rotation.w[eid] = 1
      rewind.track(eid, figure)
      server.replicate(eid)
      return eid
    },
    async run(ms) {
      await new Promise(setImmediate)
      clock.advance(ms)
      await new Promise(setImmediate)
      if (errors.length > 0) throw errors.splice(0)[0]
    },
    join,
  }

  let seed = 0
  async function join(conditions = STEADY, { frameMs = 1000 / 144, predict, wrap = (each) => each, ...more } = {}) {
    const own = { world: createWorld(), components: createComponents() }
    const player = {
      ...own,
      link: createLink({ seed: ++seed, ...conditions }),
      controls: { x: 0, turn: 0 },
      events: [],
      verdicts: [],
      closes: [],
      isHidden: false,
      shoot: () => {},
      /** Runs after each update, as a renderer would. */
      render: () => {},
      onEvent: () => {},
      sees: (eid, component = 'Position', field = 'x') => own.components[component][field][client.toClient(eid)],
    }
    const note = (name) => (event) => {
      player.events.push({ name, ...event })
      player.onEvent(event)
    }
    const client = createNetClient(own.world, {
      protocol,
      components: own.components,
      now: () => clock.now() + 98_765.4,
      predict: more.replica
        ? undefined
        : {
            controls: () => player.controls,
            move: (eid, input) => move(own.components, eid, input),
            shoot: (eid) => player.shoot(eid),
            ...predict,
          },
      onEvent: Object.fromEntries(Object.keys(protocol.events).map((name) => [name, note(name)])),
      onLaunch: note('launch'),
      onVerdict: (verdict) => player.verdicts.push(verdict),
      onClose: (reason) => player.closes.push(reason),
      onError,
      ...more,
    })
    const transport = network.client(player.link, { identity: player })
    const joining = client.connect({ connect: async () => wrap(await transport.connect()) })
    function frame() {
      if (player.isHidden) return
      client.update()
      if (client.entity !== undefined) player.render()
    }
    runTicks(1000 / frameMs, frame, { clock })
    await game.run(1500)
    await joining
    return Object.assign(player, { client })
  }

  const { MovementCommit, SnapshotCommit, RewindQuery, HitscanConfirm } = rewind.systems
  function tick() {
    server.systems.TickDispatch(world)
    for (const { entity, inputs } of server.connections)
      if (entity !== undefined) for (const input of inputs) move(components, entity, input)
    game.move()
    for (const system of [MovementCommit, SnapshotCommit, RewindQuery, HitscanConfirm]) system(world)
    for (const task of once.splice(0)) task()
    game.damage()
    server.systems.PostTickDispatch(world)
  }
  runTicks(rewind, tick, { clock })
  return game
}

/** Notes a value after each of a player's frames. */
export function film(player, read = () => player.sees(player.eid)) {
  const values = []
  player.render = () => values.push(read())
  return values
}

export const stepsOf = (values) => values.slice(1).map((value, index) => value - values[index])

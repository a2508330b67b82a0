import { addComponents, addEntity, createWorld, pipe, removeEntity } from 'bitecs'
import { createRewind, humanoid, poseFromColumns, type Rewind, type RewindOptions } from 'bitecs-rewind'
import { createNetServer, type NetServer, type NetServerOptions } from 'bitecs-rewind/net'
import { createPilot, type Pilot } from './pilot.ts'
import { createRandom, drawSeed } from './random.ts'
import { type Controls, createState, HEIGHT, MAX_PLAYERS, move, protocol, type State, slide, spawn } from './rules.ts'

/** Defines the players' rig, and returns its id. */
export type Body = (rewind: Rewind, state: State) => number

/** How a server of the shooter is set up. */
export interface GameOptions {
  /** Default: 60 ticks a second, and a view delay of 100 ms. */
  rewind?: Partial<RewindOptions>
  net?: Omit<NetServerOptions<keyof State, keyof Controls>, 'protocol' | 'components' | 'onJoin' | 'onLeave'>
  /** Default: a rigid `humanoid`. */
  body?: Body
  /** Players that the server moves itself, and that hold their fire. Default 0. */
  dummies?: number
  /** For how long a hit pushes its target, in the damage step. Default 100. */
  pushMs?: number
  /** The highest entity id that the state has room for. Default `MAX_PLAYERS`. */
  lastEid?: number
  seed?: number
}

/** An ordinary game on the plugin and the net driver. The caller makes it listen, and ticks it. */
export interface Game {
  rewind: Rewind
  net: NetServer<keyof Controls, typeof protocol.events>
  state: State
  tick(): void
}

const rigid: Body = (rewind, { Position }) => rewind.defineRig(humanoid({ height: HEIGHT }), poseFromColumns(Position))

/** Makes a server of the shooter. */
export function createGame(options: GameOptions = {}): Game {
  const { body = rigid, dummies = 0, pushMs = 100, seed = 1 } = options
  const world = createWorld()
  const state = createState(options.lastEid)
  const random = createRandom(seed)
  const rewind = createRewind(world, { tickRate: 60, viewDelayMs: 100, ...options.rewind })
  const tickMs = 1000 / rewind.options.tickRate
  const rig = body(rewind, state)
  const pushes = new Map<number, { direction: number; leftMs: number }>()
  const pilots = new Map<number, Pilot>()
  const net = createNetServer(rewind, {
    maxPlayers: MAX_PLAYERS - dummies,
    ...options.net,
    protocol,
    components: state,
    onJoin: (connection) => connection.bind(addPlayer()),
    onLeave({ entity }) {
      if (entity === undefined) return
      pushes.delete(entity)
      removeEntity(world, entity)
    },
  })

  function addPlayer(): number {
    const eid = addEntity(world)
    addComponents(world, eid, state.Position, state.Look, state.Gait)
    spawn(state, eid, random)
    rewind.track(eid, rig)
    rewind.equip(eid, { damage: 25, range: 100, cooldownMs: 100, zones: { head: 4 } })
    net.replicate(eid)
    return eid
  }
  while (pilots.size < dummies) pilots.set(addPlayer(), createPilot(createRandom(drawSeed(random))))

  function movePlayers(): typeof world {
    for (const { entity, inputs } of net.connections)
      if (entity !== undefined) for (const controls of inputs) move(state, entity, controls, tickMs)
    for (const [eid, pilot] of pilots) move(state, eid, pilot(state, eid, tickMs), tickMs)
    return world
  }

  function pushTargets(): typeof world {
    for (const { hits } of pushMs > 0 ? rewind.results : [])
      for (const { entity } of hits) pushes.set(entity, { direction: Math.sign(random(-1, 1)), leftMs: pushMs })
    for (const [eid, push] of pushes) {
      slide(state, eid, push.direction, tickMs)
      push.leftMs -= tickMs
      if (push.leftMs <= 0) pushes.delete(eid)
    }
    return world
  }

  const { TickDispatch, PostTickDispatch } = net.systems
  const { MovementCommit, SnapshotCommit, RewindQuery, HitscanConfirm } = rewind.systems
  const judge = pipe(MovementCommit, SnapshotCommit, RewindQuery, HitscanConfirm)
  const tick = pipe(TickDispatch, movePlayers, judge, pushTargets, PostTickDispatch)
  return { rewind, net, state, tick: () => void tick(world) }
}

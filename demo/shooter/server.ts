import { removeEntity } from 'bitecs'
import { humanoid, poseFromColumns, type Rewind, type RewindOptions } from 'bitecs-rewind'
import type { NetServer, NetServerOptions } from 'bitecs-rewind/net'
import { createHost } from './host.ts'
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
  const state = createState(options.lastEid)
  const random = createRandom(seed)
  const pushes = new Map<number, { direction: number; leftMs: number }>()
  const pilots = new Map<number, Pilot>()
  const { rewind, net, addFigure, tick } = createHost({
    rewind: options.rewind,
    net: {
      maxPlayers: MAX_PLAYERS - dummies,
      ...options.net,
      protocol,
      components: state,
      onJoin: (connection) => connection.bind(addPlayer()),
      onLeave({ entity }) {
        if (entity === undefined) return
        pushes.delete(entity)
        removeEntity(rewind.world, entity)
      },
    },
    body: (rewind) => body(rewind, state),
    applyInput({ entity }, controls) {
      if (entity !== undefined) move(state, entity, controls, tickMs)
    },
    move: moveDummies,
    damage: pushTargets,
  })
  const tickMs = 1000 / rewind.options.tickRate

  function addPlayer(): number {
    const eid = addFigure(state.Position, state.Look, state.Gait)
    spawn(state, eid, random)
    rewind.equip(eid, { damage: 25, range: 100, cooldownMs: 100, zones: { head: 4 } })
    return eid
  }
  while (pilots.size < dummies) pilots.set(addPlayer(), createPilot(createRandom(drawSeed(random))))

  function moveDummies(): void {
    for (const [eid, pilot] of pilots) move(state, eid, pilot(state, eid, tickMs), tickMs)
  }

  function pushTargets(): void {
    for (const { hits } of pushMs > 0 ? rewind.results : [])
      for (const { entity } of hits) pushes.set(entity, { direction: Math.sign(random(-1, 1)), leftMs: pushMs })
    for (const [eid, push] of pushes) {
      slide(state, eid, push.direction, tickMs)
      push.leftMs -= tickMs
      if (push.leftMs <= 0) pushes.delete(eid)
    }
  }
  return { rewind, net, state, tick }
}

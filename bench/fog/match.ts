// A match under the fog, on a virtual clock, in which every frame of every client is checked against the oracle.
import { addComponent, addEntity, createWorld } from 'bitecs'
import { createRewind, createWalls, type PoseWriter, type Rig, type Vec3 } from 'bitecs-rewind'
import {
  createLink,
  createNetClient,
  createNetServer,
  createSimulatedNetwork,
  createVirtualClock,
  defineProtocol,
  type FogOptions,
  type NetClient,
} from 'bitecs-rewind/net'
import type { MatchLink } from '../../demo/match/links.ts'
import {
  type Block,
  createBrain,
  freePlace,
  JUMP_SPEED,
  type Keys,
  type Level,
  RUN_SPEED,
  seeded,
  type Walker,
  walk,
  wallBoxOf,
} from './level.ts'
import { CROUCH_DROP, type Figure, sees } from './oracle.ts'

export const TICK_MS = 1000 / 60
const EYE_HEIGHT = 1.68
/** Links are measured by then, and the fog has closed. */
const SETTLED_MS = 3000

const protocol = defineProtocol({
  name: 'fog',
  components: {
    Pose: [
      { fields: ['x', 'y', 'z'], blend: 'position', precision: 0.001 },
      { fields: ['yaw'], blend: 'angle', precision: 0.01 },
      { fields: ['crouch', 'rise'], blend: 'linear', precision: 0.01 },
    ],
  },
  input: {
    heading: { min: 0, max: 6.3, precision: 0.01 },
    runs: { min: 0, max: 1 },
    jumps: { min: 0, max: 1 },
    crouches: { min: 0, max: 1 },
  },
})

const FIELDS = ['x', 'y', 'z', 'yaw', 'crouch', 'rise'] as const
type Pose = Record<(typeof FIELDS)[number], Float64Array>
type State = Walker & Figure

export const createPose = (): Pose => Object.fromEntries(FIELDS.map((field) => [field, new Float64Array(512)])) as Pose

export const stateOf = ({ x, y, z, yaw, crouch, rise }: Pose, eid: number): State => ({
  x: x[eid],
  y: y[eid],
  z: z[eid],
  yaw: yaw[eid],
  crouch: crouch[eid],
  rise: rise[eid],
})

export function store(pose: Pose, eid: number, state: Partial<State>): void {
  for (const field of FIELDS) pose[field][eid] = state[field] ?? pose[field][eid]
}

/** A crouch takes no time, which is the hard case. */
export function press(level: Level, state: State, { heading, runs, jumps, crouches }: Keys): State {
  walk(level, state, heading, runs * RUN_SPEED, jumps === 1)
  state.yaw = heading
  state.crouch = crouches
  return state
}

export const FIGURE: Rig = {
  version: 1,
  bones: ['legs', 'trunk'],
  hitboxes: [
    { bone: 'trunk', zone: 'head', shape: 'sphere', center: [0, 1.68, 0], radius: 0.12 },
    { bone: 'trunk', zone: 'body', shape: 'capsule', from: [0, 1, 0], to: [0, 1.3, 0], radius: 0.25 },
    { bone: 'trunk', zone: 'arm', shape: 'capsule', from: [0, 1.35, 0], to: [0, 1.35, 0.4], radius: 0.06 },
    { bone: 'legs', zone: 'leg', shape: 'capsule', from: [0, 0.2, 0], to: [0, 0.55, 0], radius: 0.2 },
  ],
}

export const writerOf =
  ({ x, y, z, yaw, crouch }: Pose): PoseWriter =>
  (eid, out) => {
    for (let at = 0; at < out.length; at += 7) {
      out[at] = x[eid]
      out[at + 1] = y[eid] - (at > 0 ? crouch[eid] * CROUCH_DROP : 0)
      out[at + 2] = z[eid]
      out[at + 3] = out[at + 5] = 0
      out[at + 4] = Math.sin(yaw[eid] / 2)
      out[at + 6] = Math.cos(yaw[eid] / 2)
    }
  }

/** A door stands shut, slides 2.6 m in half a second, stands open, and slides back. */
function doorAt({ center, yaw }: Block, ms: number): Partial<State> {
  const slid = 2.6 * Math.min(Math.max(Math.abs((ms % 6000) - 3000) / 500 - 2.5, 0), 1)
  return { x: center[0] + slid * Math.cos(yaw), y: center[1], z: center[2] - slid * Math.sin(yaw), yaw }
}

export interface MatchSetting {
  level: Level
  link: MatchLink
  players: number
  seconds: number
  seed: number
  /** Changes to the fog's options. */
  fog?: Partial<FogOptions>
  adaptViewDelay?: boolean
  /** How often one player or another is teleported. Default: never. */
  teleportMs?: number
}

/** Counts of pairs of a viewer and an enemy. */
export interface Tally {
  /** In every frame: the enemy was not drawn. */
  missing: number
  /** Of those, it was in sight. */
  popIns: number
  /** In one frame of every eight: the enemy was in sight, or out of it, and if out of it, not drawn. */
  visible: number
  hidden: number
  withheld: number
  warnings: string[]
}

/** Plays a match. Every player predicts its own movement, and everyone is an enemy. */
export async function playMatch({
  level,
  link,
  players,
  seconds,
  seed,
  fog,
  adaptViewDelay,
  teleportMs,
}: MatchSetting): Promise<Tally> {
  const tally: Tally = { missing: 0, popIns: 0, visible: 0, hidden: 0, withheld: 0, warnings: [] }
  const between = seeded(seed)
  const clock = createVirtualClock(0)
  const network = createSimulatedNetwork(clock)
  const every = (periodMs: number, task: () => void): void =>
    void clock.at(clock.now() + periodMs, () => {
      every(periodMs, task)
      task()
    })

  const world = createWorld()
  const Pose = createPose()
  const walls = createWalls(level.blocks.map(wallBoxOf))
  // The window holds the slowest link, so that the fog is at work on all of them.
  const rewind = createRewind(world, { tickRate: 60, viewDelayMs: link.viewDelayMs, maxRewindMs: 1000, now: clock.now })
  const figure = rewind.defineRig(FIGURE, writerOf(Pose))
  const spawn = (state: Partial<State>): number => {
    const eid = addEntity(world)
    addComponent(world, eid, Pose)
    store(Pose, eid, state)
    return eid
  }
  const enemies: number[] = []
  const server = createNetServer(rewind, {
    protocol,
    components: { Pose },
    adaptViewDelay,
    fog: { walls, maxSpeed: RUN_SPEED, maxRiseSpeed: JUMP_SPEED, ...fog },
    onJoin(connection) {
      const eid = spawn(freePlace(level, between))
      rewind.track(eid, figure)
      connection.bind(eid)
      enemies.push(eid)
    },
    onWarning: (sentence) => tally.warnings.push(sentence),
  })
  const doors = level.doors.map((door) => {
    const eid = spawn(doorAt(door, 0))
    const hitbox = { bone: 'door', zone: 'door', shape: 'box', center: [0, 0, 0], halfExtents: door.half }
    rewind.track(eid, rewind.defineRig({ version: 1, bones: ['door'], hitboxes: [hitbox] }, writerOf(Pose)), {
      cover: true,
    })
    server.replicate(eid)
    return eid
  })
  await server.listen(network.server)

  /** Every enemy on every tick, for where a missing one would have been drawn. */
  const records: { time: number; states: State[] }[] = []
  let teleportedAt = 0
  every(TICK_MS, () => {
    server.systems.TickDispatch(world)
    for (const { entity, inputs } of server.connections) {
      if (entity !== undefined)
        for (const keys of inputs) store(Pose, entity, press(level, stateOf(Pose, entity), keys))
    }
    for (const [index, eid] of doors.entries()) store(Pose, eid, doorAt(level.doors[index], clock.now() + 1700 * index))
    if (teleportMs && clock.now() > SETTLED_MS && clock.now() - teleportedAt > teleportMs) {
      const eid = enemies[Math.floor(between(0, enemies.length))]
      store(Pose, eid, freePlace(level, between))
      rewind.teleport(eid)
      teleportedAt = clock.now()
    }
    const { MovementCommit, SnapshotCommit, RewindQuery, HitscanConfirm } = rewind.systems
    for (const system of [MovementCommit, SnapshotCommit, RewindQuery, HitscanConfirm]) system(world)
    server.systems.PostTickDispatch(world)
    records.push({ time: rewind.time, states: enemies.map((eid) => stateOf(Pose, eid)) })
  })

  function trueFigure(enemy: number, time: number): Figure {
    const index = records.findLastIndex((record) => record.time <= time)
    const [from, to = from] = records.slice(index, index + 2)
    const [start, end] = [from.states[enemy], to.states[enemy]]
    if (to === from || Math.hypot(end.x - start.x, end.z - start.z) > 3) return start
    const share = (time - from.time) / (to.time - from.time)
    const at = (field: keyof Figure): number => start[field] + share * (end[field] - start[field])
    return { x: at('x'), y: at('y'), z: at('z'), yaw: start.yaw, crouch: at('crouch') }
  }

  function checkFrame(client: NetClient, drawn: Pose, own: State, isCounted: boolean): void {
    const eye: Vec3 = [own.x, own.y + EYE_HEIGHT - own.crouch * CROUCH_DROP, own.z]
    const blocks = level.blocks.concat(
      doors.flatMap((door, index): Block[] => {
        const eid = client.toClient(door)
        return eid === undefined ? [] : [{ ...level.doors[index], center: [drawn.x[eid], drawn.y[eid], drawn.z[eid]] }]
      }),
    )
    for (const [enemy, serverEid] of enemies.entries()) {
      const eid = client.toClient(serverEid)
      if (eid === client.entity || (eid !== undefined && !isCounted)) continue
      const isSeen = sees(blocks, eye, eid === undefined ? trueFigure(enemy, client.viewTime) : stateOf(drawn, eid))
      if (eid === undefined) tally.missing++
      if (eid === undefined && isSeen) tally.popIns++
      if (isCounted) tally[isSeen ? 'visible' : 'hidden']++
      if (isCounted && !isSeen && eid === undefined) tally.withheld++
    }
  }

  const joins = Array.from({ length: players }, (_, player) => {
    const drawn = createPose()
    const client = createNetClient(createWorld(), { protocol, components: { Pose: drawn }, now: clock.now })
    const think = createBrain(seeded(1000 * seed + player))
    let frames = player
    clock.at(between(0, TICK_MS), () =>
      every(TICK_MS * 1.0005, () => {
        client.update()
        if (client.entity === undefined) return
        client.input(think())
        const own = client.pendingInputs.reduce(
          (state, keys) => press(level, state, keys),
          stateOf(drawn, client.entity),
        )
        if (clock.now() > SETTLED_MS) checkFrame(client, drawn, own, frames++ % 8 === 0)
      }),
    )
    return client.connect(network.client(createLink({ ...link.conditions, seed: 1000 * seed + player })))
  })
  for (let ms = 0; ms < SETTLED_MS; ms += 100) {
    await new Promise(setImmediate)
    clock.advance(100)
  }
  await Promise.all(joins)
  clock.advance(1000 * seconds)
  await server.close()
  return tally
}

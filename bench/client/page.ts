// A server and one client on a virtual clock, in the page. Only the client's calls are timed, between the server's ticks.
import { addEntity, createWorld, query } from 'bitecs'
import {
  type Aim,
  createRewind,
  createWalls,
  poseFromClips,
  poseFromColumns,
  runTicks,
  type Skeleton,
} from 'bitecs-rewind'
import {
  createLink,
  createNetClient,
  createNetServer,
  createSimulatedNetwork,
  createVirtualClock,
  defineProtocol,
  type InputOf,
} from 'bitecs-rewind/net'
import { createShooter } from 'bitecs-rewind/shooter'
import { aim, CLIP, clips, rig } from '../../demo/character/mannequin.ts'

const place = { min: -100, max: 100, precision: 0.01 }
const protocol = defineProtocol({
  name: 'client',
  components: {
    Position: [{ fields: ['x', 'y', 'z'], blend: 'position', precision: 0.001 }],
    Pose: [
      { fields: ['yaw', 'pitch'], blend: 'angle', precision: 0.002 },
      { fields: ['phase'], blend: 'phase', precision: 0.001 },
      { fields: ['weight'], blend: 'linear', precision: 0.004, min: 0, max: 1 },
      { fields: ['run', 'walk'], blend: 'step' },
    ],
  },
  input: { x: { min: -1, max: 1 } },
  events: { tracer: { fields: { x: place, y: place, z: place } } },
})

const RIFLE = { damage: 10, range: 100, cooldownMs: 0 }
const SHOTGUN = { ...RIFLE, pellets: 12, spreadDegrees: 4, pattern: 'shared' } as const
const LAUNCHER = { ...RIFLE, projectile: { speed: 30 } }

/** What one run adds to a bare `update`. */
interface Features {
  predicts?: boolean
  collides?: boolean
  /** For each entity, a second. */
  tracers?: number
  /** Fired on every sixth frame. A hitscan weapon's `fire` is then what is timed. */
  weapon?: typeof RIFLE | typeof SHOTGUN | typeof LAUNCHER
}

const RUNS: Record<string, Features> = {
  'A frame: reading snapshots, `input` and `update`': {},
  'with `predict`': { predicts: true },
  'and every entity in `obstacles`': { predicts: true, collides: true },
  'with ten tracers a second from each entity': { tracers: 10 },
  'with projectiles in flight': { weapon: LAUNCHER },
  '`shooter.fire`, one ray': { weapon: RIFLE },
  '`shooter.fire`, twelve pellets': { weapon: SHOTGUN },
}
const FRAMES = { warm: 600, batch: 60, batches: 21 }

type Columns<Field extends string> = Record<Field, Float64Array>
const columns = <Field extends string>(...names: Field[]): Columns<Field> =>
  Object.fromEntries(names.map((name) => [name, new Float64Array(1024)])) as Columns<Field>
const createComponents = () => ({
  Position: columns('x', 'y', 'z'),
  Pose: columns('yaw', 'pitch', 'phase', 'weight', 'run', 'walk'),
})

const { occluder } = createWalls(
  Array.from({ length: 150 }, (_, index) => ({
    center: [(5 + index / 3) * Math.sin(index), 0.5, (5 + index / 3) * Math.cos(index)],
    halfExtents: [0.5, 0.5, 0.5],
  })),
)

/** The median of the batches' means, in microseconds a frame or a shot. */
async function play(
  skeleton: Skeleton,
  count: number,
  { predicts, collides, tracers = 0, weapon }: Features,
): Promise<number> {
  const clock = createVirtualClock()
  const network = createSimulatedNetwork(clock)
  const [truth, drawn] = [createComponents(), createComponents()]
  const rewind = createRewind(createWorld(), { tickRate: 60, viewDelayMs: 100, now: clock.now })
  const spawn = (): number => addEntity(rewind.world, truth.Position, truth.Pose)
  const ball = rewind.defineRig(rig, (_, pose) => void pose.fill(0))
  const server = createNetServer(rewind, {
    protocol,
    components: truth,
    onJoin(connection) {
      const eid = spawn()
      rewind.track(eid, ball)
      rewind.equip(eid, weapon ?? RIFLE)
      connection.bind(eid)
    },
  })
  const others = Array.from({ length: count - 1 }, spawn)
  for (const eid of others) server.replicate(eid)
  await server.listen(network.server)
  let ticks = 0
  function tick(timeMs: number): void {
    const { Position, Pose } = truth
    server.systems.TickDispatch(rewind.world)
    for (const { entity = 0, inputs } of server.connections) for (const { x } of inputs) Position.x[entity] += x / 1000
    ticks++
    for (const eid of others) {
      const radius = 8 + 3 * Math.sqrt(eid)
      Pose.yaw[eid] = eid + (0.005 * timeMs) / radius
      Position.x[eid] = radius * Math.sin(Pose.yaw[eid])
      Position.z[eid] = radius * Math.cos(Pose.yaw[eid])
      Pose.pitch[eid] = 0.3 * Math.sin(timeMs / 700 + eid)
      Pose.phase[eid] = (timeMs / 700 + eid / 7) % 1
      Pose.weight[eid] = 0.3 + 0.2 * Math.sin(timeMs / 900 + eid)
      Pose.run[eid] = CLIP.run
      Pose.walk[eid] = CLIP.walk
      if ((ticks + eid) % (60 / tracers) === 0) server.emit('tracer', eid, { x: 1, y: 1, z: 1 })
    }
    for (const system of [...Object.values(rewind.systems), server.systems.PostTickDispatch]) system(rewind.world)
  }
  runTicks(rewind, tick, { clock })

  const world = createWorld()
  const { Position, Pose } = drawn
  const entities = (): ArrayLike<number> => query(world, [Pose])
  const controls = (): InputOf<typeof protocol> => ({ x: 1 })
  const move = (eid: number, { x }: InputOf<typeof protocol>): void => {
    Position.x[eid] += x / 1000
  }
  const client = createNetClient(world, {
    protocol,
    components: drawn,
    now: clock.now,
    predict: predicts ? { controls, move, obstacles: collides ? entities : undefined } : undefined,
    onEvent: { tracer() {} },
  })
  const layers = [
    { clip: Pose.run, phase: Pose.phase },
    { clip: Pose.walk, phase: Pose.phase, weight: Pose.weight },
  ]
  const write = poseFromClips(rig, skeleton, {
    root: poseFromColumns(Position),
    yaw: Pose.yaw,
    pitch: Pose.pitch,
    aim,
    clips,
    layers,
  })
  const targets = [{ rig, write, entities }]
  const shooter =
    weapon && createShooter(client, { weapons: weapon, targets, occluder, spawnProjectile: () => addEntity(world) })

  const spent = { frame: 0, fire: 0 }
  function timed(part: keyof typeof spent, run: () => void): void {
    const start = performance.now()
    run()
    spent[part] += performance.now() - start
  }
  const channel = await network.client(createLink({ upMs: 35, downMs: 35, jitterMs: 5 })).connect()
  const timedChannel = { send: channel.send, close: channel.close, onMessage: (_: Uint8Array): void => {} }
  channel.onMessage = (bytes) => timed('frame', () => timedChannel.onMessage(bytes))
  const joined = client.connect({ connect: async () => timedChannel })
  await new Promise((resolve) => setTimeout(resolve))
  clock.advance(1000)
  await joined

  const aimAt = (eid: number): Aim => ({
    origin: [0, 1.6, 0],
    direction: [Position.x[eid], -0.3, Position.z[eid] || 1],
  })
  function playFrames(frames: number): number {
    spent.frame = spent.fire = 0
    for (let frame = 1; frame <= frames; frame++) {
      clock.advance(1000 / 60)
      timed('frame', () => {
        client.update()
        if (!predicts) client.input(controls())
      })
      if (shooter && frame % 6 === 0) timed('fire', () => shooter.fire(aimAt(entities()[frame % count])))
    }
    return (1000 * (weapon && weapon !== LAUNCHER ? 6 * spent.fire : spent.frame)) / frames
  }
  playFrames(FRAMES.warm)
  const means = Array.from({ length: FRAMES.batches }, () => playFrames(FRAMES.batch))
  if (entities().length !== count) throw new Error(`the client drew ${entities().length} of ${count} entities.`)
  return means.sort((a, b) => a - b)[FRAMES.batches >> 1]
}

/** The table's rows. */
export async function measure(skeleton: Skeleton): Promise<(string | number)[][]> {
  const rows: (string | number)[][] = [['', '16 entities', '200 entities']]
  // Or the first row would pay for compiling what all of them run.
  await play(skeleton, 200, {})
  for (const [name, features] of Object.entries(RUNS)) {
    // The large one goes first, and warms the engine for the small.
    const large = await play(skeleton, 200, features)
    rows.push([name, await play(skeleton, 16, features), large])
  }
  return rows
}

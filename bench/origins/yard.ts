// Honest players in a yard full of corners. Each fires on the first frame on which it can see a target's head.
import { addComponent, addEntity, createWorld } from 'bitecs'
import { createArsenal, createRewind, createWalls, humanoid, poseFromColumns, type Rig, type Vec3 } from 'bitecs-rewind'
import {
  createLink,
  createNetClient,
  createNetServer,
  createSimulatedNetwork,
  createVirtualClock,
  defineProtocol,
  type LinkOptions,
} from 'bitecs-rewind/net'
import { vec3 } from 'gl-matrix'
import { uniformFloat64 } from 'pure-rand/distribution/uniformFloat64'
import { xoroshiro128plus } from 'pure-rand/generator/xoroshiro128plus'

/** One game in the yard. */
export interface Yard {
  link: LinkOptions
  tickRate: number
  rig: 'humanoid' | 'box'
  from: 'eye' | 'muzzle'
  /** Whether the server throws players about, which no client predicts. */
  blasts: boolean
  seconds: number
  seed: number
}

/** Every shot is on target as its client sees it. This counts them, and those that missed or were rejected all the same. */
export interface Losses {
  shots: number
  missed: number
  rejected: number
}

const PLAYERS = 8
const SPEED = 6
const RADIUS = 0.35
const HALF_YARD = 9
const EYE = 1.65
const FRAME_MS = 1000 / 61
const [PLAYER_LAYER, TARGET_LAYER] = [1, 2]
const RIFLE = { damage: 1, range: 100, cooldownMs: 100, layers: TARGET_LAYER }
const RIGS: Record<Yard['rig'], Rig> = {
  humanoid: humanoid({ height: 1.8 }),
  box: {
    version: 1,
    bones: ['root'],
    hitboxes: [{ bone: 'root', zone: 'body', shape: 'box', center: [0, 0.9, 0], halfExtents: [0.25, 0.9, 0.25] }],
  },
}
const TARGETS = [-12, -4, 4, 12].map((x): Vec3 => [x, 0, 25])
const PILLARS = [-6, -2, 2, 6].flatMap((x) =>
  [-4, 1, 6].map((z) => ({ center: [x + z / 5, 1.5, z] as Vec3, halfExtents: [1, 1.5, 0.3] as Vec3 })),
)
const walls = createWalls(PILLARS)

const protocol = defineProtocol({
  name: 'yard',
  components: { Position: [{ fields: ['x', 'y', 'z'], blend: 'position', precision: 0.002 }] },
  input: { x: { min: -1, max: 1, precision: 0.01 }, z: { min: -1, max: 1, precision: 0.01 } },
})

type Places = Record<'x' | 'y' | 'z', Float64Array>
const createPlaces = (): Places => ({ x: new Float64Array(64), y: new Float64Array(64), z: new Float64Array(64) })

/** Moves a player, who slides along the pillars and stays in the yard. */
function move(places: Places, eid: number, dx: number, dz: number): void {
  const isFree = (x: number, z: number): boolean =>
    Math.max(Math.abs(x), Math.abs(z)) < HALF_YARD &&
    PILLARS.every(
      ({ center, halfExtents }) =>
        Math.abs(x - center[0]) > halfExtents[0] + RADIUS || Math.abs(z - center[2]) > halfExtents[2] + RADIUS,
    )
  if (isFree(places.x[eid] + dx, places.z[eid])) places.x[eid] += dx
  if (isFree(places.x[eid], places.z[eid] + dz)) places.z[eid] += dz
}

/** The back of the yard is a platform that goes to and fro at up to 5 m/s, and carries those on it. */
function walk(places: Places, eid: number, input: { x: number; z: number }, timeMs: number, seconds: number): void {
  const carried = places.z[eid] < -5 ? 5 * Math.sin(timeMs / 700) : 0
  move(places, eid, (input.x * SPEED + carried) * seconds, input.z * SPEED * seconds)
}

/** Plays the game on a virtual clock. */
export async function playYard({ link, tickRate, rig, from, blasts, seconds, seed }: Yard): Promise<Losses> {
  const generator = xoroshiro128plus(seed)
  generator.jump()
  const random = (): number => uniformFloat64(generator)
  const clock = createVirtualClock(0)
  const network = createSimulatedNetwork(clock)
  const repeat = (periodMs: number, task: () => void, at = clock.now() + periodMs): void =>
    clock.at(at, () => {
      repeat(periodMs, task, at + periodMs)
      task()
    })

  const world = createWorld()
  const Position = createPlaces()
  const rewind = createRewind(world, { tickRate, viewDelayMs: 100, now: clock.now, occluder: walls.occluder })
  const spawn = ([x, y, z]: Vec3, rigId: number, layers: number): number => {
    const eid = addEntity(world)
    addComponent(world, eid, Position)
    ;[Position.x[eid], Position.y[eid], Position.z[eid]] = [x, y, z]
    rewind.track(eid, rigId, { layers })
    return eid
  }
  const [body, dummy] = [RIGS[rig], RIGS.humanoid].map((each) => rewind.defineRig(each, poseFromColumns(Position)))
  for (const place of TARGETS) spawn(place, dummy, TARGET_LAYER)
  const thrown = new Map<number, { x: number; z: number; until: number }>()
  const server = createNetServer(rewind, {
    protocol,
    components: { Position },
    onJoin(connection) {
      const eid = spawn([16 * random() - 8, 0, -2], body, PLAYER_LAYER)
      server.replicate(eid)
      rewind.equip(eid, RIFLE)
      connection.bind(eid)
    },
  })
  await server.listen(network.server)

  /** What only the server knows: players push each other apart, and about every 5 s a blast throws each by 1.2 m. */
  function disturb(eid: number, others: number[]): void {
    for (const other of others) {
      const [dx, dz] = [Position.x[eid] - Position.x[other], Position.z[eid] - Position.z[other]]
      const distance = Math.hypot(dx, dz)
      const share = distance > 0 ? Math.max(RADIUS / distance - 0.5, 0) : 0
      move(Position, eid, dx * share, dz * share)
    }
    if (blasts && random() < 0.2 / tickRate) {
      const angle = 2 * Math.PI * random()
      thrown.set(eid, { x: Math.cos(angle), z: Math.sin(angle), until: clock.now() + 200 })
    }
    const push = thrown.get(eid)
    if (push && clock.now() < push.until) move(Position, eid, (push.x * SPEED) / tickRate, (push.z * SPEED) / tickRate)
  }

  const losses: Losses = { shots: 0, missed: 0, rejected: 0 }
  repeat(1000 / tickRate, () => {
    server.systems.TickDispatch(world)
    const players = server.connections.flatMap(({ entity }) => entity ?? [])
    for (const { entity, inputs } of server.connections) {
      if (entity === undefined) continue
      for (const input of inputs) walk(Position, entity, input, clock.now(), 1 / tickRate)
      disturb(entity, players)
    }
    for (const system of Object.values(rewind.systems)) system(world)
    server.systems.PostTickDispatch(world)
    for (const { status } of rewind.results) {
      losses.shots++
      losses.missed += Number(status === 'miss')
      losses.rejected += Number(status === 'rejected')
    }
  })

  for (let player = 0; player < PLAYERS; player++) {
    const places = createPlaces()
    const gun = createArsenal(RIFLE)
    const controls = { x: 0, z: 0 }
    const client = createNetClient(createWorld(), {
      protocol,
      components: { Position: places },
      now: clock.now,
      predict: {
        controls: () => controls,
        move: (eid, input, time) => walk(places, eid, input, time, 1 / tickRate),
        shoot(eid) {
          const eye: Vec3 = [places.x[eid], EYE, places.z[eid]]
          const aim = aimFrom(eye, TARGETS[player % TARGETS.length], from)
          if (aim && gun.fire(clock.now())) client.fire(aim)
        },
      },
    })
    void client.connect(network.client(createLink({ ...link, seed: 100 * seed + player })))
    repeat(FRAME_MS + player / 50, () => {
      if (random() < 0.04) {
        // Mostly sideways, in and out of cover.
        const angle = (random() < 0.5 ? 0 : Math.PI) + 1.2 * (2 * random() - 1)
        const speed = random() < 0.85 ? 1 : 0
        Object.assign(controls, { x: speed * Math.cos(angle), z: speed * Math.sin(angle) })
      }
      client.update()
    })
  }
  for (let step = 0; step < 10 * seconds; step++) {
    await Promise.resolve()
    clock.advance(100)
  }
  return losses
}

/** The shot at a target's head, if the player can see it and their gun is clear. */
function aimFrom(eye: Vec3, [x, , z]: Vec3, from: Yard['from']): { origin: Vec3; direction: Vec3 } | undefined {
  const head: Vec3 = [x, 1.67, z]
  const towards = (start: Vec3, end: Vec3): Vec3 =>
    vec3.normalize([0, 0, 0], vec3.subtract([0, 0, 0], end, start)) as Vec3
  const isClear = (start: Vec3, end: Vec3): boolean =>
    !walls.occluder(start, towards(start, end), vec3.distance(start, end))
  const [ahead, , along] = towards(eye, head)
  // 60 cm ahead of the eye, 20 to its side and 15 below.
  const origin: Vec3 =
    from === 'eye' ? eye : [eye[0] + 0.6 * ahead + 0.2 * along, EYE - 0.15, eye[2] + 0.6 * along - 0.2 * ahead]
  if (!isClear(origin, head) || (origin !== eye && !isClear(eye, origin))) return undefined
  return { origin, direction: towards(origin, head) }
}

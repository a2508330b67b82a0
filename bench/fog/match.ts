// A match under the fog, on a virtual clock, in which every frame of every client is put to the oracle.
import { addComponent, addEntity, createWorld } from 'bitecs'
import { createRewind, createWalls } from 'bitecs-rewind'
import {
  createLink,
  createNetClient,
  createNetServer,
  createSimulatedNetwork,
  createVirtualClock,
  defineProtocol,
  type NetClient,
} from 'bitecs-rewind/net'
import { Sphere } from 'three'
import type { MatchLink } from '../../demo/match/links.ts'
import { createPose, figureOf, type Pose, RIG, store, writerOf } from './figure.ts'
import { type Level, seeded } from './levels.ts'
import { createOracle, type Props } from './oracle.ts'
import {
  CAMERA_DISTANCE,
  DASH_SPEED,
  DOOR_HALF_DEPTH,
  DOOR_HALF_HEIGHT,
  type Figure,
  JUMP_SPEED,
  placeClouds,
  placeDoors,
  radiusOf,
  type Step,
  speedWithin,
  standingPlace,
  sunkBy,
  TICK_MS,
  walk,
} from './players.ts'

/** Everyone has joined by then, and the links are measured. */
const SETTLED_MS = 2000
const DOORS = 8

// An input names the step of its path that a player has reached. So prediction is perfect, and costs nothing.
const protocol = defineProtocol({
  name: 'fog',
  components: {
    Pose: [
      { fields: ['x', 'y', 'z'], blend: 'position', precision: 0.001 },
      { fields: ['yaw'], blend: 'angle', precision: 0.01 },
      { fields: ['crouch'], blend: 'linear', precision: 0.01 },
    ],
  },
  input: { step: { min: 0, max: 1e6 } },
})

export interface MatchSetting {
  level: Level
  link: MatchLink
  players: number
  seconds: number
  seed: number
  hasDoorsAndSmoke?: boolean
  isThirdPerson?: boolean
  /** Whether the fog is told that everyone can always dash. */
  hasOneSpeed?: boolean
  /** Bodies that stand about and are not counted. They make the room a large one, in which the fog looks less often. */
  bystanders?: number
}

/** What the oracle found, over all pairs of a viewer and an enemy. */
export interface Tally {
  /** Frames in which the enemy was out of sight, and those of them in which the client did not have it. */
  hidden: number
  withheld: number
  /** Runs of frames in which the enemy was in sight, and those of them in which it was ever missing. */
  sightings: number
  late: number
  /** The longest that an enemy in sight was missing. */
  longestMs: number
}

export const createTally = (): Tally => ({ hidden: 0, withheld: 0, sightings: 0, late: 0, longestMs: 0 })

/** Counts the frames of one viewer and one enemy. */
export function createCounter(tally: Tally): (isSeen: boolean, isDrawn: boolean) => void {
  let wasSeen = false
  let missedFrames = 0
  return (isSeen, isDrawn) => {
    if (isSeen && !wasSeen) tally.sightings++
    wasSeen = isSeen
    if (!isSeen) {
      missedFrames = 0
      tally.hidden++
      if (!isDrawn) tally.withheld++
    } else if (!isDrawn) {
      if (missedFrames++ === 0) tally.late++
      tally.longestMs = Math.max(tally.longestMs, missedFrames * TICK_MS)
    }
  }
}

/** Plays a match in which everyone is an enemy, and adds to `tally`. */
export async function playMatch(setting: MatchSetting, tally = createTally()): Promise<Tally> {
  const { level, link, players, seconds, seed } = setting
  const between = seeded(seed)
  const endMs = SETTLED_MS + 1000 * seconds
  const doors = setting.hasDoorsAndSmoke ? placeDoors(level, DOORS, between) : []
  const clouds = setting.hasDoorsAndSmoke ? placeClouds(level, seconds, between) : []
  const paths = Array.from({ length: players }, (_, player) =>
    walk(level, doors, Math.ceil(endMs / TICK_MS) + 1, 1000 * seed + player),
  )
  const smokeAt = (ms: number): Sphere[] =>
    clouds.map((cloud) => new Sphere(cloud.center, radiusOf(cloud, ms))).filter(({ radius }) => radius > 0)

  const clock = createVirtualClock(0)
  const network = createSimulatedNetwork(clock)
  const every = (periodMs: number, task: () => void): void =>
    void clock.at(clock.now() + periodMs, () => {
      every(periodMs, task)
      task()
    })

  const world = createWorld()
  const Pose = createPose()
  const { viewDelayMs, maxRewindMs } = link
  const rewind = createRewind(world, { tickRate: 60, viewDelayMs, maxRewindMs, now: clock.now })
  const rig = rewind.defineRig(RIG, writerOf(Pose))
  const spawn = (): number => {
    const eid = addEntity(world)
    addComponent(world, eid, Pose)
    return eid
  }
  const eids = paths.map(spawn)
  /** Where the server has each player. */
  const steps = paths.map(([first]) => first)
  const server = createNetServer(rewind, {
    protocol,
    components: { Pose },
    fog: {
      walls: createWalls([{ positions: level.positions }]),
      maxSpeed: setting.hasOneSpeed ? DASH_SPEED : (eid, aheadMs) => speedWithin(steps[eids.indexOf(eid)], aheadMs),
      maxRiseSpeed: JUMP_SPEED,
      cameraDistance: setting.isThirdPerson ? CAMERA_DISTANCE : 0,
      smoke: () => smokeAt(clock.now()).map(({ center, radius }) => ({ center: center.toArray(), radius })),
    },
    onJoin(connection) {
      const eid = eids[connection.identity as number]
      rewind.track(eid, rig)
      connection.bind(eid)
    },
  })
  const doorEids = doors.map(({ halfWidth }) => {
    const eid = spawn()
    const halfExtents = [halfWidth, DOOR_HALF_HEIGHT, DOOR_HALF_DEPTH]
    const hitboxes = [{ bone: 'door', zone: 'door', shape: 'box', center: [0, 0, 0], halfExtents }]
    rewind.track(eid, rewind.defineRig({ version: 1, bones: ['door'], hitboxes }, writerOf(Pose)), { cover: true })
    server.replicate(eid)
    return eid
  })
  for (let count = setting.bystanders ?? 0; count > 0; count--) {
    const eid = spawn()
    store(Pose, eid, { ...standingPlace(level, between), yaw: 0, crouch: 0 })
    rewind.track(eid, rig)
    server.replicate(eid)
  }
  await server.listen(network.server)

  /** Every player on every tick, for where a missing one would have been drawn. */
  const records: { time: number; steps: Step[] }[] = []
  every(TICK_MS, () => {
    server.systems.TickDispatch(world)
    for (const { identity, inputs } of server.connections) {
      const player = identity as number
      for (const { step } of inputs) steps[player] = paths[player][step]
    }
    for (const [player, eid] of eids.entries()) store(Pose, eid, steps[player])
    for (const [index, door] of doors.entries()) {
      const { x, y, z } = door.center
      store(Pose, doorEids[index], { x, y: y - sunkBy(door, clock.now()), z, yaw: door.yaw, crouch: 0 })
    }
    const { MovementCommit, SnapshotCommit, RewindQuery, HitscanConfirm } = rewind.systems
    for (const system of [MovementCommit, SnapshotCommit, RewindQuery, HitscanConfirm]) system(world)
    server.systems.PostTickDispatch(world)
    records.push({ time: rewind.time, steps: [...steps] })
  })

  function recordedFigure(player: number, time: number): Figure {
    const index = records.findLastIndex((record) => record.time <= time)
    const [from, to = from] = records.slice(index, index + 2)
    const [start, end] = [from.steps[player], to.steps[player]]
    const share = to === from ? 0 : (time - from.time) / (to.time - from.time)
    const at = (field: keyof Figure): number => start[field] + share * (end[field] - start[field])
    return { x: at('x'), y: at('y'), z: at('z'), yaw: at('yaw'), crouch: at('crouch') }
  }

  function createJudge(client: NetClient, drawn: Pose, viewer: number): (own: Step) => void {
    const enemies = eids.map(() => ({ sees: createOracle(level), count: createCounter(tally) }))
    return (own) => {
      const props: Props = {
        doors: doors.map((door, index) => ({ door, height: drawn.y[client.toClient(doorEids[index]) as number] })),
        smoke: smokeAt(client.viewTime),
      }
      for (const [player, { sees, count }] of enemies.entries()) {
        if (player === viewer) continue
        const eid = client.toClient(eids[player])
        const figure = eid === undefined ? recordedFigure(player, client.viewTime) : figureOf(drawn, eid)
        count(sees(setting.isThirdPerson ? own.camera : own.eye, figure, props), eid !== undefined)
      }
    }
  }

  const joins = paths.map((path, player) => {
    const drawn = createPose()
    const client = createNetClient(createWorld(), { protocol, components: { Pose: drawn }, now: clock.now })
    const judge = createJudge(client, drawn, player)
    let step = 0
    // A page's frames drift against the server's ticks.
    clock.at(between(0, TICK_MS), () =>
      every(TICK_MS * 1.0005, () => {
        client.update()
        step++
        if (client.entity === undefined) return
        client.input({ step })
        if (clock.now() > SETTLED_MS) judge(path[step])
      }),
    )
    const conditions = createLink({ ...link.conditions, seed: 1000 * seed + player })
    return client.connect(network.client(conditions, { identity: player }))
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

// Plays one plan on the simulated network, and logs what an observer outside the library can see of it.
import { setImmediate } from 'node:timers/promises'
import { addEntity, createWorld, removeEntity } from 'bitecs'
import { createRewind, createWalls, humanoid, poseFromColumns, runTicks } from 'bitecs-rewind'
import { recordShots } from 'bitecs-rewind/debug'
import {
  createLink,
  createNetClient,
  createNetServer,
  createSimulatedNetwork,
  createVirtualClock,
} from 'bitecs-rewind/net'
import { intercept } from '../../../demo/match/intercept.ts'
import { createCheat } from './cheat.ts'
import { createDice, PLAY_MS } from './plan.ts'
import { createTamper } from './tamper.ts'
import * as yard from './yard.ts'

const { PLACES, protocol } = yard
const walls = createWalls(yard.WALLS)
const LIFE_MS = 3100
/** A replaced body stays for its last shots. */
const CORPSE_MS = 1000
/** After the last shot, long enough for its verdict to come. */
const SETTLE_MS = 3000

const createLog = () => ({
  /** By number: what came before each of the cheat's shots, and how the server stood as it fired that shot. */
  made: new Map(),
  fired: new Map(),
  results: [],
  verdicts: [],
  messages: [],
  /** The cheat's lives, and its state on the server after each tick's inputs. */
  lives: [],
  ticks: [],
  /** Where an honest player drew the cheat in each frame. */
  drawn: [],
  /** The time and the bytes of each packet that reached the cheat. */
  received: [],
  sawHiddenMs: 0,
  othersShots: 0,
  errors: [],
})

function createServer(plan, clock, log, changes) {
  const world = createWorld()
  const components = yard.createComponents()
  const { Position, Life } = components
  const { between } = createDice(plan.seed)
  const rewind = createRewind(world, {
    tickRate: 1000 / yard.TICK_MS,
    viewDelayMs: yard.VIEW_DELAY_MS,
    maxRewindMs: yard.WINDOW_MS,
    now: clock.now,
    random: () => between(0, 1),
    occluder: walls.occluder,
    onError: (error) => log.errors.push(error),
    ...changes.rewind,
  })
  const rig = rewind.defineRig(humanoid({ height: yard.HEIGHT }), poseFromColumns(Position))
  const body = { x: 0, y: 0, riseSpeed: 0 }
  let cheat = null
  let weapon = 0
  const server = createNetServer(rewind, {
    protocol,
    components,
    resumeMs: 15_000,
    fog: { walls, maxSpeed: yard.SPEED },
    onWarning() {},
    onJoin(connection) {
      if (connection.identity === 'watcher') return connection.bind(spawn([-3, 0, 4]))
      cheat = connection
      giveBody()
    },
    onLeave(connection, reason) {
      if (connection === cheat) log.leave = reason
    },
    onMessage({ entity }, message) {
      log.messages.push(message?.number)
      if (plan.weapons[message?.select]) weapon = message.select
      if (entity === undefined) return
      if (message?.reload) rewind.reload(entity)
      else rewind.select(entity, weapon)
    },
    ...changes.net,
  })

  function spawn([x, y, z], options) {
    const eid = addEntity(world, Position, Life)
    Position.x[eid] = x
    Position.y[eid] = y
    Position.z[eid] = z
    rewind.track(eid, rig, options)
    server.replicate(eid)
    return eid
  }
  const targets = {
    player: spawn(PLACES.player),
    door: spawn(PLACES.door, { cover: true }),
    sheltered: spawn(PLACES.sheltered),
    near: spawn(PLACES.near),
    hidden: spawn(changes.hiddenAt ?? PLACES.hidden),
  }
  rewind.equip(targets.hidden, { damage: 1, range: 50, cooldownMs: 100, projectile: { speed: 20 } })

  function beginLife(eid) {
    Life.number[eid] = log.lives.push({ eid, bornAt: clock.now(), diedAt: Infinity }) - 1
    Life.isDead[eid] = 0
  }
  function giveBody() {
    const eid = spawn([body.x, body.y, 0])
    rewind.equip(
      eid,
      plan.weapons.map((name) => yard.WEAPONS[name]),
    )
    rewind.select(eid, weapon)
    cheat.bind(eid)
    beginLife(eid)
  }
  function dieAndReturn() {
    const life = log.lives.at(-1)
    if (!life || log.leave || plan.deaths === 'never') return
    const { eid, bornAt } = life
    if (life.diedAt === Infinity && clock.now() > bornAt + LIFE_MS) {
      life.diedAt = clock.now()
      Life.isDead[eid] = 1
      rewind.kill(eid)
      if (plan.deaths === 'no body') removeEntity(world, eid)
    }
    if (clock.now() < life.diedAt + plan.deadMs) return
    if (plan.deaths === 'new body') clock.at(clock.now() + CORPSE_MS, () => removeEntity(world, eid))
    if (plan.deaths !== 'respawn') return giveBody()
    rewind.respawn(eid)
    beginLife(eid)
  }

  /** The hidden player fires a rocket away from the wall each second. It lasts for a few ticks. */
  function fireRockets(tick) {
    const eid = targets.hidden
    if (tick % 60 === 30) rewind.fire(eid, { origin: [Position.x[eid], 1.6, Position.z[eid]], direction: [0, 0, 1] })
    for (const result of rewind.results.filter(({ shooter }) => shooter === eid)) {
      const rocket = addEntity(world, Position)
      ;[Position.x[rocket], Position.y[rocket], Position.z[rocket]] = result.projectiles[0].position
      server.launch(rocket, result)
      clock.at(clock.now() + 200, () => removeEntity(world, rocket))
    }
  }

  function moveCheat() {
    if (!cheat || log.leave) return
    let hasLanded = body.y === 0
    for (const input of cheat.inputs) {
      yard.move(body, input)
      hasLanded ||= body.y === 0
    }
    const { entity, isAway, inputs } = cheat
    if (entity !== undefined) [Position.x[entity], Position.y[entity]] = [body.x, body.y]
    const counts = inputs.map(({ count }) => count)
    log.ticks.push({ at: clock.now(), ...body, hasLanded, isAway, counts, entity })
  }

  // Only a report tells when a shot arrived. It is written in the tick that judges the shot.
  recordShots(rewind, {
    capacity: 0,
    filter: ({ shooter }) => shooter !== targets.hidden,
    onReport({ verdict, timing: { arrival, rttMs } }) {
      const messages = log.messages.length
      log.fired.set(verdict.id, { ...verdict, at: clock.now(), arrival, rttMs, messages, isAway: cheat.isAway })
    },
  })

  let ticks = 0
  function tick() {
    server.systems.TickDispatch(world)
    moveCheat()
    for (const system of Object.values(rewind.systems)) system(world)
    for (const result of rewind.results)
      if (result.shooter === targets.hidden) log.othersShots++
      else log.results.push({ ...result, at: clock.now() })
    fireRockets(++ticks)
    dieAndReturn()
    server.systems.PostTickDispatch(world)
  }
  return { rewind, server, targets, tick }
}

/** `changes` may give other options of the `rewind` and the `net` server, and another place to be `hiddenAt`. */
export async function run(plan, changes = {}) {
  const clock = createVirtualClock()
  const network = createSimulatedNetwork(clock)
  const log = createLog()
  const { rewind, server, targets, tick } = createServer(plan, clock, log, changes)
  await server.listen(network.server)
  runTicks(rewind, tick, { clock })

  let joinedAt = Number.NaN
  const playedMs = () => clock.now() - joinedAt
  const cheat = createCheat(plan, clock, log)
  const { filters, lies } = createTamper(plan, protocol, clock, playedMs)
  function receive(bytes, pass) {
    log.received.push({ at: clock.now(), bytes: bytes.slice() })
    filters.receive(bytes, pass)
  }

  const seen = yard.createComponents()
  const watcher = createNetClient(createWorld(), { protocol, components: seen, now: clock.now })
  function frame() {
    if (cheat.client.state === 'connected' && Number.isNaN(joinedAt)) joinedAt = clock.now()
    cheat.frame(playedMs(), playedMs() < PLAY_MS)
    if (cheat.client.toClient(targets.hidden) !== undefined) log.sawHiddenMs += yard.TICK_MS
    watcher.update()
    const life = log.lives.length - 1
    const eid = life < 0 ? undefined : watcher.toClient(log.lives[life].eid)
    if (eid !== undefined)
      log.drawn.push({ time: watcher.viewTime, life: seen.Life.number[eid], x: seen.Position.x[eid] })
  }

  async function wait(ms) {
    for (let leftMs = ms; leftMs > 0; leftMs -= 100) {
      // Promises, such as those of a client that connects, get their turn before time moves on.
      await setImmediate()
      clock.advance(100)
    }
  }
  await wait(1000)
  clock.advance(plan.seed % 16)
  runTicks(1000 / yard.TICK_MS, frame, { clock })
  const transport = network.client(createLink(plan.link), { transport: plan.transport })
  const joined = Promise.all([
    cheat.client.connect(intercept(transport, { send: filters.send, receive })),
    watcher.connect(network.client(undefined, { identity: 'watcher' })),
  ])
  await wait(PLAY_MS + SETTLE_MS)
  await joined
  const isConnected = !log.leave && cheat.client.state === 'connected' && !cheat.client.isAway
  const told = [...lies].filter(([, lie]) => lie).map(([field, { kind, when }]) => `${field}: ${kind}, ${when}`)
  return { ...log, plan, targets, isConnected, lies: told, counters: rewind.counters }
}

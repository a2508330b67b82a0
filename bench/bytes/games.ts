// Four games whose state is unlike one another's. Each is played on a simulated network and a virtual clock.
import { addComponents, addEntity, createWorld, pipe } from 'bitecs'
import { type Clock, createRewind, runTicks } from 'bitecs-rewind'
import {
  type ClientTransport,
  createNetClient,
  createNetServer,
  defineProtocol,
  type NetClient,
  type Protocol,
  type ServerTransport,
} from 'bitecs-rewind/net'
import { startGame } from '../../demo/arena/server/game.ts'
import { createComponents } from '../../demo/arena/shared/components.ts'
import { protocol as arenaProtocol } from '../../demo/arena/shared/protocol.ts'
import { createBot } from '../../demo/shooter/bot.ts'
import { createPilot } from '../../demo/shooter/pilot.ts'
import { createRandom, type Random } from '../../demo/shooter/random.ts'
import { createState, protocol } from '../../demo/shooter/rules.ts'
import { createGame } from '../../demo/shooter/server.ts'

/** Where a game is played. Each call of `dial` gives a further link to the server. */
export interface Venue {
  clock: Clock
  server: ServerTransport
  dial(): ClientTransport
}

/** Starts a game, and returns the client whose bytes are counted. That client is updated, and is yet to connect. */
export type Start = (venue: Venue) => Promise<Pick<NetClient, 'connect' | 'stats'>>

const TICK_RATE = 60

/** The game that the codes were fitted to. One player draws and shoots, and the others only send their controls. */
export const shooter =
  (players: number): Start =>
  async ({ clock, server, dial }) => {
    const { rewind, net, state, tick } = createGame({ rewind: { now: clock.now }, pushMs: 0 })
    await net.listen(server)
    runTicks(rewind, tick, { clock })
    for (let seed = 2; seed <= players; seed++) {
      const replica = { read: () => true, draw: () => {} }
      const client = createNetClient(createWorld(), { protocol, components: createState(0), now: clock.now, replica })
      const pilot = createPilot(createRandom(seed))
      const frame = (): void => {
        if (client.entity !== undefined) client.input(pilot(state, client.entity, 1000 / TICK_RATE))
        client.update()
      }
      void client.connect(dial())
      clock.at(clock.now() + seed / 3, () => runTicks(TICK_RATE, frame, { clock }))
    }
    const { client } = createBot({ now: clock.now, fireGapMs: 250 })
    runTicks(TICK_RATE, () => client.update(), { clock })
    return client
  }

/** The arena's bots, at 60 snapshots a second and with 65 public fields each. The fog is off, so all are sent. */
export const arena: Start = async ({ clock, server }) => {
  const { listen } = startGame(clock)
  await listen(server)
  const client = createNetClient(createWorld(), {
    protocol: arenaProtocol,
    components: createComponents(),
    now: clock.now,
  })
  runTicks(TICK_RATE, () => client.update(), { clock })
  clock.at(clock.now() + 1000, () => client.send({ type: 'fog', isOn: false }))
  return client
}

type Sprites = { Sprite: Record<'x' | 'y' | 'facing' | 'frame', Float64Array> }

const flatProtocol: Protocol<'Sprite'> = defineProtocol({
  name: 'flat',
  components: {
    Sprite: [
      { fields: ['x', 'y'], blend: 'position', precision: 0.1 },
      { fields: ['facing'], blend: 'angle', precision: 0.01 },
      { fields: ['frame'], blend: 'step' },
    ],
  },
})

/** A 2D world in pixels, with `count` sprites that `move` is given on each tick. */
const flat =
  (count: number, createMove: (state: Sprites, random: Random) => (ticks: number) => void): Start =>
  async ({ clock, server }) => {
    const column = (): Float64Array => new Float64Array(count + 2)
    const createSprites = (): Sprites => ({ Sprite: { x: column(), y: column(), facing: column(), frame: column() } })
    const [world, state, random] = [createWorld(), createSprites(), createRandom(1)]
    const rewind = createRewind(world, { tickRate: TICK_RATE, viewDelayMs: 100, now: clock.now })
    const net = createNetServer(rewind, { protocol: flatProtocol, components: state })
    for (let index = 0; index < count; index++) {
      const eid = addEntity(world)
      addComponents(world, eid, state.Sprite)
      state.Sprite.x[eid] = random(0, 4000)
      state.Sprite.y[eid] = random(0, 4000)
      net.replicate(eid)
    }
    await net.listen(server)
    const move = createMove(state, random)
    const systems = pipe(net.systems.TickDispatch, ...Object.values(rewind.systems), net.systems.PostTickDispatch)
    let ticks = 0
    const tick = (): void => {
      move(++ticks)
      systems(world)
    }
    runTicks(rewind, tick, { clock })
    const client = createNetClient(createWorld(), {
      protocol: flatProtocol,
      components: createSprites(),
      now: clock.now,
    })
    runTicks(TICK_RATE, () => client.update(), { clock })
    return client
  }

const WALKERS = 40

/** Walkers who go in eight directions at 200 pixels a second, turn about twice a second, and stand a third of the time. */
export const topDown: Start = flat(WALKERS, ({ Sprite }, random) => {
  const speeds = new Float64Array(WALKERS + 1)
  return (ticks) => {
    for (let eid = 1; eid <= WALKERS; eid++) {
      if (random(0, 30) < 1) {
        speeds[eid] = random(0, 3) < 1 ? 0 : 200 / TICK_RATE
        if (speeds[eid] > 0) Sprite.facing[eid] = (Math.floor(random(0, 8)) * Math.PI) / 4
      }
      Sprite.x[eid] += speeds[eid] * Math.cos(Sprite.facing[eid])
      Sprite.y[eid] += speeds[eid] * Math.sin(Sprite.facing[eid])
      Sprite.frame[eid] = speeds[eid] > 0 ? Math.floor((ticks + eid) / 8) % 4 : 0
    }
  }
})

const PROPS = 3000

/** Props that lie still. Ten a second are kicked, and slide and spin to a halt. */
export const props: Start = flat(PROPS, ({ Sprite }, random) => {
  const sliding = new Map<number, { x: number; y: number; facing: number }>()
  return (ticks) => {
    if (ticks % 6 === 0)
      sliding.set(Math.ceil(random(0, PROPS)), { x: random(-6, 6), y: random(-6, 6), facing: random(-0.2, 0.2) })
    for (const [eid, speed] of sliding) {
      for (const field of ['x', 'y', 'facing'] as const) {
        Sprite[field][eid] += speed[field]
        speed[field] *= 0.92
      }
      if (Math.hypot(speed.x, speed.y) < 0.05) sliding.delete(eid)
    }
  }
})

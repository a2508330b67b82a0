// Runs every sample of the pages on networking, replication, prediction and gear.
import { addEntity, createWorld, query } from 'bitecs'
import { createRewind, poseFromColumns } from 'bitecs-rewind'
import * as net from 'bitecs-rewind/net'
import { expect, test } from 'vitest'
import { createGame as createFigures, film, rig, stepsOf } from '../client/game.ts'
import { createComponents, createGame, protocol } from '../net/game.ts'
import { samplesOf } from './samples.ts'

const run = samplesOf('networking', 'replication', 'prediction', 'gear')

const RIFLE = { damage: 10, range: 100, cooldownMs: 100 }
const columns = (...names) => Object.fromEntries(names.map((name) => [name, new Float32Array(8)]))
const settle = () => new Promise(setImmediate)

/** A room on a virtual clock. The `net` that it hands to a sample puts its server and its client on that clock. */
function createRoom(world = createWorld()) {
  const clock = net.createVirtualClock()
  const network = net.createSimulatedNetwork(clock)
  const rewind = createRewind(world, { tickRate: 60, viewDelayMs: 100, now: clock.now })
  const room = {
    clock,
    world,
    rewind,
    createNetServer: (_, options) => (room.server = net.createNetServer(rewind, options)),
    createNetClient: (world, options) => (room.client = net.createNetClient(world, { ...options, now: clock.now })),
    tick() {
      const { TickDispatch, PostTickDispatch } = room.server.systems
      for (const system of [TickDispatch, ...Object.values(rewind.systems), PostTickDispatch]) system(world)
    },
    play(frames: number) {
      for (let frame = 0; frame < frames; frame++) {
        clock.advance(1000 / 60)
        room.tick()
        room.client.update()
      }
    },
    async join() {
      await room.server.listen(network.server)
      const joined = room.client.connect(network.client(net.createLink({ upMs: 30, downMs: 30 })))
      await settle()
      room.play(60)
      await joined
    },
  }
  return room
}

test('a client that does not predict sends its inputs, and a click hits', async () => {
  const game = await createGame()
  game.spawn(0, 3, 10)
  const identity = { applied: [] }
  const clicks = [{ origin: [0, 3, 0], direction: [0, 0, 1] }]
  let calls = 0
  const declared = {
    protocol,
    components: createComponents(),
    world: createWorld(),
    transport: game.network.client(net.createLink({}), { identity }),
    controls: { step: 0, count: 7 },
    isTickDue: () => ++calls % 2 === 1,
    takeClick: () => (calls > 40 ? clicks.pop() : undefined),
  }
  let client: net.NetClient
  const createNetClient = (world, options) => (client = net.createNetClient(world, { ...options, now: game.clock.now }))
  const loading = run('takeClick', declared, { 'bitecs-rewind/net': { createNetClient } })
  while (client?.state !== 'connected') await game.run(50)
  const { frame, logged } = await loading
  for (let count = 0; count < 60; count++) {
    frame()
    await game.run(1000 / 60)
  }
  expect(identity.applied).toContain(7)
  expect(logged).toMatchObject([{ status: 'hit' }])
})

test('a client joins over the bad link, and measures its round trip', async () => {
  const { clock, tick, createNetServer, createNetClient } = createRoom()
  const server = createNetServer(undefined, { protocol, components: createComponents() })
  const client = createNetClient(createWorld(), { protocol, components: createComponents() })
  await run('createLink(', { server, client, tick }, { 'bitecs-rewind/net': { createVirtualClock: () => clock } })
  expect(client.state).toBe('connected')
  expect(client.stats.rttMs).toBeGreaterThan(70)
})

test('a server and a client whose worlds have one index can share their components', async () => {
  const { serverWorld, clientWorld } = await run('createEntityIndex')
  const components = createComponents()
  const { x } = components.Position
  const room = createRoom(serverWorld)
  const server = room.createNetServer(undefined, { protocol, components })
  const client = room.createNetClient(clientWorld, { protocol, components })
  const ball = addEntity(serverWorld, components.Position)
  server.replicate(ball)
  await room.join()
  x[ball] = 5
  room.play(1)
  expect([x[ball], x[client.toClient(ball)]]).toEqual([5, 0])
  room.play(30)
  expect(x[client.toClient(ball)]).toBe(5)
})

test("a turret's private fields reach a client only once it is the owner", async () => {
  const { protocol } = await run("to: 'team'")
  const [served, seen] = [0, 1].map(() => ({
    Position: columns('x', 'y', 'z'),
    Look: columns('yaw', 'pitch'),
    Status: columns('health', 'ammo'),
    Bot: {},
  }))
  const room = createRoom()
  const server = room.createNetServer(undefined, { protocol, components: served })
  const client = room.createNetClient(createWorld(), { protocol, components: seen })
  const turret = addEntity(room.world, served.Position, served.Status)
  served.Status.ammo[turret] = 12
  server.replicate(turret)
  await room.join()
  expect(seen.Status.ammo[client.toClient(turret)]).toBe(0)
  const { deploy } = await run('deploy(', { server })
  deploy(turret, server.connections[0], 1)
  room.play(30)
  expect(seen.Status.ammo[client.toClient(turret)]).toBe(12)
})

test("a game's own replication carries its bytes, and is told when to draw", async () => {
  const seen = {}
  const { replicator, replica } = await run('encodeWorld', {
    encodeWorld: (out) => out.fill(9, 0, 2) && 2,
    storeSnapshot: (bytes, time) => Object.assign(seen, { bytes: [...bytes], time }),
    drawAt: (drawnAt) => Object.assign(seen, { drawnAt }),
  })
  const room = createRoom()
  const protocol = net.defineProtocol({ name: 'own' })
  room.createNetServer(undefined, { protocol, replicator })
  room.createNetClient(createWorld(), { protocol, replica })
  await room.join()
  expect(seen.bytes).toEqual([9, 9])
  expect(seen.time - seen.drawnAt).toBeGreaterThan(50)
})

test('a predicting client moves before the server has', async () => {
  const room = createRoom()
  const [components, { Position }] = [createComponents(), createComponents()]
  const protocol = net.defineProtocol({
    name: 'walk',
    components: { Position: [{ fields: ['x', 'y', 'z'], blend: 'position', precision: 0.01 }] },
    input: { forward: { min: 0, max: 1 } },
  })
  const onJoin = (connection) => connection.bind(addEntity(room.world, components.Position))
  room.createNetServer(undefined, { protocol, components: { Position: components.Position }, onJoin })
  const move = (eid, { forward }) => (Position.z[eid] += forward)
  const declared = { world: createWorld(), protocol, Position, controls: () => ({ forward: 1 }), move }
  await run('predict: {', declared, { 'bitecs-rewind/net': room })
  await room.join()
  expect(Position.z[room.client.entity]).toBeGreaterThan(2)
})

test('a shooter shows blood at once', async () => {
  const game = await createFigures({ weapons: RIFLE })
  const target = game.spawn(0, 0, 10)
  const { client, components } = await game.join()
  const bled = []
  const { whileTriggerIsHeld } = await run('createShooter(', {
    client,
    weapons: [RIFLE],
    rig,
    write: poseFromColumns(components.Position),
    occluder: () => undefined,
    livingPlayers: () => [client.toClient(target)],
    bleed: (entity) => bled.push(client.toServer(entity)),
  })
  whileTriggerIsHeld({ origin: [0, 1.2, 0], direction: [0, 0, 1] })
  expect(bled).toEqual([target])
})

test('a step through a portal is drawn as one jump, by its player and by another', async () => {
  let portal = null
  const move = (components, eid, input) => {
    const moveHere = components === game.components ? portal?.moveOnServer : portal?.moveOnClient
    moveHere?.(eid, { ...input, Position: components.Position })
  }
  const game = await createFigures({ move })
  const [player, onlooker] = [await game.join(), await game.join()]
  function stepThrough(eid, { x, Position }) {
    const isThrough = x === 1 && Position.x[eid] < 1
    if (isThrough) Position.x[eid] = 3
    return isThrough
  }
  portal = await run('moveOnServer', { rewind: game.rewind, client: player.client, move: stepThrough })
  await game.run(500)
  const films = [player, onlooker].map((viewer) =>
    film(viewer, () => viewer.components.Position.x[viewer.client.toClient(player.eid)]),
  )
  await game.run(100)
  player.controls.x = 1
  await game.run(1000)
  for (const places of films)
    expect(stepsOf(places).filter((step) => Math.abs(step) > 0.01)).toEqual([expect.closeTo(3)])
})

test('a rider is drawn on its lift, and not ahead of it', async () => {
  const game = await createFigures()
  const lift = game.spawn(0, 0, 0)
  const { client, components, eid } = await game.join()
  await run('server.attach(', { server: game.server, player: eid, lift, isStandingOn: () => true })
  game.damage = () => {
    for (const each of [lift, eid]) game.components.Position.y[each] += 0.05
  }
  await game.run(2000)
  const { y } = components.Position
  expect(y[client.entity]).toBeGreaterThan(4)
  expect(y[client.entity]).toBeCloseTo(y[client.toClient(lift)])
})

test('the weapon on the ground is swapped for the one in hand', async () => {
  const game = await createFigures({ weapons: { ...RIFLE, name: 'rifle' } })
  const { eid } = await game.join()
  const { swap, onTheGround } = await run('rewind.pickUp(', { rewind: game.rewind })
  onTheGround.set(7, { ...RIFLE, name: 'pistol' })
  swap(eid, 7)
  expect([game.rewind.weaponsOf(eid)[0].name, onTheGround.get(7).name]).toEqual(['pistol', 'rifle'])
})

test('a reload gets only the spare rounds, and a key changes the weapon on the server', async () => {
  let rules = null
  const weapons = [{ ...RIFLE, magazine: 10, ammo: 0 }, RIFLE]
  const game = await createFigures({ weapons, syncWeapons: true, onReload: (...asked) => rules.onReload(...asked) })
  const { client, eid } = await game.join()
  const createNetServer = (_, options) => (rules = options)
  const declared = { rewind: game.rewind, protocol, client, targets: [], performance: game.clock }
  const { onKey, spareRounds } = await run('onReload(', declared, { 'bitecs-rewind/net': { createNetServer } })
  spareRounds.set(game.server.connections[0].id, 4)
  for (const key of ['KeyR', 'Digit2']) {
    await game.run(500)
    onKey(key)
  }
  await game.run(500)
  expect([game.rewind.weaponsOf(eid)[0].ammo, game.rewind.components.Weapon.held[eid]]).toEqual([4, 1])
})

test('a rocket that has only a tag is drawn flying to its target, which it hurts directly and by its blast', async () => {
  const game = await createFigures()
  const target = game.spawn(0, 0, 20)
  const player = await game.join()
  const { client, eid, world, components } = player
  const depths = film(player, () =>
    Array.from(query(world, [components.Rocket]), (rocket) => components.Position.z[rocket]),
  )
  const wounds = []
  const { launcher, afterHitscanConfirm } = await run('server.launch(', {
    rewind: game.rewind,
    server: game.server,
    addRocketEntity: () => addEntity(game.world, game.components.Rocket),
    hurt: (...wound) => wounds.push(wound),
  })
  game.rewind.equip(eid, launcher)
  game.damage = afterHitscanConfirm
  client.fire({ origin: [0, 1.2, 0], direction: [0, 0, 1] })
  await game.run(1500)
  expect(Math.max(...depths.flat())).toBeCloseTo(20, 0)
  expect(wounds).toEqual([80, expect.closeTo(60, 0)].map((damage) => [target, damage, eid]))
})

test("another player's tracer is drawn", async () => {
  const room = createRoom()
  const [shooter, victim] = [addEntity(room.world), addEntity(room.world)]
  const tracers = []
  const drawTracer = (from, to) => tracers.push([room.client.toServer(from), to])
  const declared = { rewind: room.rewind, world: createWorld(), shooter, victim, drawTracer }
  function createNetServer(_, options) {
    for (const eid of [shooter, victim]) (room.server ?? room.createNetServer(_, options)).replicate(eid)
    return room.server
  }
  await run('server.emit(', declared, { 'bitecs-rewind/net': { ...room, createNetServer } })
  await room.join()
  room.server.emit('tracer', shooter, { x: 4, y: 1.5, z: -20 })
  room.play(30)
  expect(tracers).toEqual([[shooter, [4, 1.5, -20].map((value) => expect.closeTo(value))]])
})

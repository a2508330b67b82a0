import {
  addComponent,
  addEntity,
  createEntityIndex,
  createWorld,
  hasComponent,
  query,
  removeComponent,
  removeEntity,
  resetWorld,
  withVersioning,
} from 'bitecs'
import { createRewind } from 'bitecs-rewind'
import { createRewindCore } from 'bitecs-rewind/core'
import { expect, test } from 'vitest'
import { AHEAD, BALL, createGame, ORIGIN, RIFLE } from './game.ts'

const OPTIONS = { tickRate: 60, viewDelayMs: 0 }

test('the components are typed arrays that bitecs can query', () => {
  const { world, spawn, spawnShooter, rewind } = createGame()
  const { BoneHistory, Hitbox, PingStat, Weapon } = rewind.components
  addEntity(world)
  const [crate, player] = [spawn(ORIGIN), spawnShooter({ magazine: 30 }, 84)]
  expect([...query(world, [BoneHistory, Hitbox])]).toEqual([crate, player])
  expect([...query(world, [PingStat, Weapon])]).toEqual([player])
  expect([PingStat.rtt[player], Weapon.ammo[player], Hitbox.layers[crate]]).toEqual([84, 30, 1])
  for (const column of [PingStat.rtt, PingStat.jitter, Hitbox.layers]) expect(ArrayBuffer.isView(column)).toBe(true)
})

test('untrack takes the components and the history away, and leaves the entity free to be tracked anew', () => {
  const { world, spawnShooter, wear, runTo, look, rewind } = createGame()
  const eid = spawnShooter({}, 50, [0, 0, 10])
  runTo(100)
  rewind.untrack(eid)
  rewind.untrack(eid)
  expect(Object.values(rewind.components).filter((component) => hasComponent(world, eid, component))).toEqual([])
  wear(eid, BALL)
  runTo(200)
  expect([look(100, 0), look(110, 0)?.entity]).toEqual([null, eid])
})

test('removing the Hitbox component ends tracking', () => {
  const { world, spawn, runTo, look, rewind } = createGame()
  const eid = spawn([0, 0, 10])
  runTo(100)
  removeComponent(world, eid, rewind.components.Hitbox)
  runTo(200)
  expect(look(150, 0)).toBeNull()
})

test('removing the Weapon component disarms a player, who can still be hit and keeps their round trip', () => {
  const { world, spawnShooter, runTo, look, shoot, rewind } = createGame()
  const eid = spawnShooter({}, 50, [0, 0, 10])
  runTo(100)
  removeComponent(world, eid, rewind.components.Weapon)
  expect(shoot(eid, AHEAD, [0, 0, 10]).reason).toBe('unarmed')
  expect([look(110, 0)?.entity, rewind.components.PingStat.rtt[eid]]).toEqual([eid, 50])
})

test('removing the PingStat component, as when a bot takes over, forgets only the round trip', () => {
  const { world, spawnShooter, runTo, look, shoot, rewind } = createGame()
  const eid = spawnShooter({}, 50, [0, 0, 10])
  runTo(100)
  removeComponent(world, eid, rewind.components.PingStat)
  expect(shoot(eid, AHEAD, [0, 0, 10])).toMatchObject({ status: 'miss', time: 100 })
  expect(look(110, 0)?.entity).toBe(eid)
})

test('a round trip that is reported after its player has gone is not left for the next holder of the id', () => {
  const { world, spawn, rewind } = createGame()
  const eid = spawn(ORIGIN)
  removeEntity(world, eid)
  rewind.reportRtt(eid, 300)
  expect(rewind.viewOf(spawn(ORIGIN)).rttMs).toBe(0)
})

test('after resetWorld, a new entity inherits nothing, or else the room says that it cannot go on', () => {
  const { world, spawn, spawnShooter, runTo, look } = createGame()
  spawnShooter({}, 80, [0, 0, 10])
  spawn([5, 0, 10])
  runTo(100)
  resetWorld(world)
  try {
    spawn([-3, 0, 10])
    runTo(150)
  } catch (error) {
    expect(String(error)).toMatch(/bitecs-rewind: .*resetWorld/)
    return
  }
  expect([look(50, 0), look(150, 5)]).toEqual([null, null])
})

test("no call disturbs a game's loop over a query from which it removes entities", () => {
  const { world, spawnShooter, tick, look, rewind } = createGame()
  const Doomed = {}
  for (let count = 0; count < 10; count++) addComponent(world, spawnShooter(), Doomed)
  let visited = 0
  for (const eid of query(world, [Doomed])) {
    visited++
    rewind.fire(eid, { origin: ORIGIN, direction: AHEAD })
    removeEntity(world, eid)
    look(0, 0)
    tick()
  }
  expect(visited).toBe(10)
})

test('two rooms with the same entity ids share nothing, even with their systems interleaved', () => {
  const rooms = [5, 20].map((z) => {
    const game = createGame()
    game.spawn([0, 0, z])
    const shooter = game.spawnShooter({ damage: z }, z)
    game.runTo(100)
    game.rewind.fire(shooter, { origin: ORIGIN, direction: AHEAD })
    return game
  })
  for (const step of [0, 1, 2, 3]) for (const { rewind, world } of rooms) Object.values(rewind.systems)[step](world)
  expect(rooms.map(({ rewind }) => rewind.results)).toMatchObject([
    [{ shooter: 2, time: 95, hits: [{ entity: 1, distance: 4.5, damage: 5 }] }],
    [{ shooter: 2, time: 80, hits: [{ entity: 1, distance: 19.5, damage: 20 }] }],
  ])
  removeEntity(rooms[0].world, 1)
  expect(rooms.map(({ look }) => look(100, 0)?.entity)).toEqual([undefined, 1])
})

test('a world with versioned ids is refused, with the remedy', () => {
  const world = createWorld(createEntityIndex(withVersioning(8)))
  expect(() => createRewind(world, OPTIONS)).toThrow(/versioned entity ids.*without withVersioning/)
})

test('a world that is not of bitecs 0.4 is sent to the core entry point', () => {
  expect(() => createRewind({}, OPTIONS)).toThrow(/bitecs-rewind\/core/)
})

test('the core needs no world, and takes entity 0, as bitecs 0.3 has', () => {
  const rewind = createRewindCore({ ...OPTIONS, now: () => 0 })
  const rig = rewind.defineRig(BALL, (eid, out) => out.set([0, 0, eid * 10, 0, 0, 0, 1]))
  const tick = () => Object.values(rewind.systems).map((system) => system({}))
  for (const eid of [0, 1]) {
    rewind.track(eid, rig)
    rewind.equip(eid, RIFLE)
  }
  rewind.fire(0, { origin: ORIGIN, direction: AHEAD })
  rewind.fire(1, { origin: [0, 0, 10], direction: [0, 0, -1] })
  tick()
  expect(rewind.results).toMatchObject([{ hits: [{ entity: 1 }] }, { hits: [{ entity: 0 }] }])
  rewind.untrack(0)
  expect(rewind.raycastAll(0, [0, 0, -5], AHEAD)).toMatchObject([{ entity: 1 }])
})

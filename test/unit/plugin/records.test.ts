import { addComponent, addEntity, addPrefab, IsA, removeEntity } from 'bitecs'
import { describeReport, judgeAgain, recordShots } from 'bitecs-rewind/debug'
import { describe, expect, test } from 'vitest'
import { AHEAD, BALL, createGame, ORIGIN, RIFLE, rigOf, sphere } from './game.ts'

describe('a body that has just been removed', () => {
  /** A shooter with a rewind of 100 ms, a body at 5 that goes at 300 ms, and another at 10. */
  function line(weapon = {}) {
    const game = createGame()
    const shooter = game.spawnShooter(weapon, 100)
    const [front, back] = [game.spawn([0, 0, 5]), game.spawn([0, 0, 10])]
    game.runTo(300)
    removeEntity(game.world, front)
    return { ...game, shooter, front, back }
  }

  test('stops the bullet of a shooter who saw it, and the next holder of its id takes no damage', () => {
    const { shoot, shooter, spawn, front, back, runTo } = line()
    expect(spawn([50, 0, 0])).toBe(front)
    expect(shoot(shooter)).toMatchObject({ status: 'miss', hits: [], denied: [] })
    runTo(410)
    expect(shoot(shooter).hits.map(({ entity }) => entity)).toEqual([back])
  })

  test('slows a bullet that penetrates', () => {
    const { shoot, shooter, back } = line({ penetration: { flesh: 0.5 } })
    expect(shoot(shooter).hits).toMatchObject([{ entity: back, damage: 5 }])
  })

  test("ends a projectile's flight", () => {
    const { shoot, shooter } = line({ projectile: { speed: 200 } })
    expect(shoot(shooter).projectiles).toMatchObject([{ status: 'wall', hit: null, distance: expect.closeTo(4.5, 4) }])
  })

  test("stops a ray in a player's view, but not one at a bare time", () => {
    const { rewind, shooter, back } = line()
    expect(rewind.raycast(rewind.viewOf(shooter), ORIGIN, AHEAD)).toBeNull()
    expect(rewind.raycastAll(rewind.viewOf(shooter), ORIGIN, AHEAD).map(({ entity }) => entity)).toEqual([back])
    expect(rewind.raycast(200, ORIGIN, AHEAD, { ignore: shooter })?.entity).toBe(back)
  })

  test('does not stop the shots of the body that took its place', () => {
    const game = createGame()
    const old = game.spawnShooter({}, 100)
    const target = game.spawn([0, 0, 10])
    game.runTo(300)
    removeEntity(game.world, old)
    const shooter = game.spawnShooter({}, 100)
    game.tick()
    expect(game.shoot(shooter).hits[0].entity).toBe(target)
  })

  test('is in the report, which gives the same verdict again', () => {
    const { rewind, shoot, shooter } = line()
    const { reports } = recordShots(rewind)
    shoot(shooter)
    const report = JSON.parse(JSON.stringify(reports[0]))
    expect(report.rays[0].points[1][2]).toBeCloseTo(4.5, 4)
    expect(judgeAgain(report).verdict).toEqual(report.verdict)
    expect(describeReport(report)).toContain('iss')
  })

  test('gives its slot back, so that endless spawns take no more room', () => {
    const { world, rewind, spawn, tick } = createGame()
    for (let count = 0; count < 1000; count++) {
      const eid = spawn([0, 0, 5])
      tick()
      removeEntity(world, eid)
    }
    expect(rewind.components.BoneHistory.slotCount).toBeLessThan(60)
  })
})

test('a shift with no cap moves a target as far as it says', () => {
  const { spawn, spawnShooter, runTo, shoot } = createGame()
  const shooter = spawnShooter()
  const target = spawn([0, 30, 10])
  runTo(100)
  const sight = { shift: (_entity, _time, out) => out.set([0, -30, 0]), maxShift: Infinity }
  expect(shoot(shooter, AHEAD, ORIGIN, sight).hits[0].entity).toBe(target)
})

describe('calling back in', () => {
  test('a query inside a shift leaves the shot its hit', () => {
    const { rewind, spawn, spawnShooter, runTo, shoot } = createGame()
    const shooter = spawnShooter()
    const target = spawn([0, 1, 10])
    spawn([10, 0, 0])
    runTo(100)
    const shift = (_entity, _time, out) => {
      out[1] = -1
      rewind.raycast(100, [5, 0, 0], [1, 0, 0])
    }
    expect(shoot(shooter, AHEAD, ORIGIN, { shift, maxShift: 2 }).hits[0].entity).toBe(target)
  })

  test("boneAt inside a pose writer gives the last tick's pose", () => {
    const { rewind, spawn, runTo, clock } = createGame()
    const ages: number[] = []
    const rider = spawn(() => {
      const bone = rewind.boneAt(clock.now, horse, 'root')
      if (bone) ages.push(clock.now - bone.position[0])
      return [0, 0, 0]
    })
    const horse = spawn((ms) => [ms, 0, 0], rigOf(sphere('body', 50)))
    runTo(2000)
    expect(new Set(ages)).toEqual(new Set([10]))
    expect(rewind.extentOf(rider)).toBe(1)
  })

  test.each([
    ['track', (game) => game.spawn([0, 0, 0]), /track was called inside a pose writer/],
    ['a system', (game) => game.rewind.systems.MovementCommit(game.world), /Call the systems from the tick alone/],
  ])('%s inside a pose writer throws a clear error, and the others are still recorded', (_, call, message) => {
    const game = createGame()
    game.spawn(() => call(game))
    const other = game.spawn([0, 0, 5])
    game.runTo(100)
    expect(game.errors.map((error) => error.message)).toEqual([expect.stringMatching(message)])
    expect(game.look(100, 0)?.entity).toBe(other)
  })
})

test('a prefab is refused, and its instances can be hit', () => {
  const { world, rewind, paths, wear, runTo, look } = createGame()
  const prefab = addPrefab(world)
  expect(() => wear(prefab, BALL)).toThrow(/is a prefab. Call it for each instance/)
  expect(() => rewind.equip(prefab, RIFLE)).toThrow(/is a prefab/)
  const instance = addEntity(world)
  addComponent(world, instance, IsA(prefab))
  paths.set(instance, [0, 0, 5])
  wear(instance, BALL)
  runTo(50)
  expect(look(50, 0)?.entity).toBe(instance)
})

test('the frames that a catch-up added are given back', () => {
  const { rewind, spawn, runTo, tick, clock } = createGame()
  spawn([0, 0, 5])
  runTo(1000)
  const { frames } = rewind.components.BoneHistory
  expect(frames).toHaveLength(54)
  for (let count = 0; count < 600; count++) tick(clock.now + 0.01)
  expect(frames.length).toBeGreaterThan(400)
  runTo(2000)
  expect(frames).toHaveLength(54)
})

test('a change of rig is no cut, and a teleport is one', () => {
  const { rewind, spawn, wear, tick } = createGame()
  const eid = spawn([0, 0, 5])
  tick()
  const cuts = rewind.cutsOf(eid)
  wear(eid, rigOf(sphere('body', 0.3)))
  tick()
  expect(rewind.cutsOf(eid)).toBe(cuts)
  rewind.teleport(eid)
  tick()
  expect(rewind.cutsOf(eid)).toBe(cuts + 1)
})

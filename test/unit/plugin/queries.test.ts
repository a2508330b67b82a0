import type { Rig } from 'bitecs-rewind'
import { describe, expect, test } from 'vitest'
import { AHEAD, BALL, box, createGame, near, ORIGIN, rigOf, sphere, wallAt } from './game.ts'

const entitiesOf = (hits: { entity: number }[]) => hits.map(({ entity }) => entity)

test('a room with no record yet answers every query with nothing', () => {
  const { spawn, rewind } = createGame()
  const eid = spawn([0, 0, 10])
  expect(rewind.raycast(0, ORIGIN, AHEAD)).toBeNull()
  expect(rewind.overlapSphere(0, ORIGIN, 99)).toEqual([])
  expect(rewind.boneAt(0, eid, 'root')).toBeNull()
  expect(rewind.catchUp(0, ORIGIN, AHEAD)).toMatchObject({ status: 'flying', position: ORIGIN })
})

test('raycastAll lists each entity once, nearest first, up to its range or a wall', () => {
  const { spawn, runTo, rewind } = createGame({ occluder: wallAt(35) })
  const twoParts = rigOf(sphere('back', 0.5, [0, 0, 1]), sphere('front', 0.5))
  const [c, a, , b] = [30, 10, 40, 20].map((z) => spawn([0, 0, z], twoParts))
  runTo(0)
  expect(rewind.raycastAll(0, ORIGIN, AHEAD)).toMatchObject([a, b, c].map((entity) => ({ entity, zone: 'front' })))
  expect(entitiesOf(rewind.raycastAll(0, ORIGIN, AHEAD, { range: 25, ignore: a }))).toEqual([b])
})

test('a tie goes to the lower entity id', () => {
  const { spawn, runTo, rewind } = createGame()
  const crowd = Array.from({ length: 40 }, () => spawn([0, 0, 10]))
  runTo(400)
  expect(rewind.raycast(395, ORIGIN, AHEAD)?.entity).toBe(crowd[0])
  expect(entitiesOf(rewind.raycastAll(395, ORIGIN, AHEAD))).toEqual(crowd)
})

describe('sweepSphere', () => {
  test("gives the way that the sphere's centre travelled, and the point on the hitbox", () => {
    const { spawn, runTo, rewind } = createGame()
    spawn([0, 0, 10])
    runTo(0)
    expect(rewind.sweepSphere(0, ORIGIN, AHEAD, 2)).toMatchObject({ distance: 7.5, point: near(0, 0, 9.5) })
    expect(rewind.sweepSphere(0, ORIGIN, AHEAD, 2, { range: 7.4 })).toBeNull()
  })

  test('does not reach through a wall with its rim', () => {
    const { spawn, runTo, rewind } = createGame({ occluder: wallAt(9) })
    spawn([0, 0, 10])
    runTo(0)
    expect(rewind.sweepSphere(0, ORIGIN, AHEAD, 2)).toBeNull()
  })

  test("is right when the occluder is itself another room's raycast", () => {
    const level = createGame()
    level.spawn([0, -6, 0], rigOf(box('floor', [50, 1, 50])))
    level.runTo(0)
    const { spawn, runTo, rewind } = createGame({
      occluder: (origin, direction, range) => level.rewind.raycast(0, origin, direction, { range })?.distance,
    })
    spawn([0, 0, 10], rigOf(sphere('far', 0.5, [0, 0, 1]), sphere('near', 0.5, [0, 0, -1])))
    runTo(0)
    expect(rewind.sweepSphere(0, ORIGIN, AHEAD, 0.5)).toMatchObject({ zone: 'near', distance: 8 })
  })
})

describe('overlapSphere', () => {
  test("lists each entity's nearest point, nearest first, and 0 for one that holds the centre", () => {
    const { spawn, runTo, rewind } = createGame()
    const [side, , round] = [spawn([3, 0, 0]), spawn([0, 4.6, 0]), spawn([0.1, 0, 0])]
    runTo(0)
    expect(rewind.overlapSphere(0, ORIGIN, 4)).toMatchObject([
      { entity: round, distance: 0 },
      { entity: side, distance: 2.5, point: near(2.5, 0, 0), normal: near(-1, 0, 0) },
    ])
  })

  test('goes through walls unless asked for a line of sight, and then finds the nearest part that shows', () => {
    const { spawn, runTo, rewind } = createGame({ occluder: wallAt(2, (x) => x < 1) })
    spawn([0, 0, 3])
    const peeker = spawn([0, 0, 4], rigOf(sphere('body', 0.5), sphere('arm', 0.2, [3, 0, 0])))
    runTo(0)
    expect(rewind.overlapSphere(0, ORIGIN, 9)).toHaveLength(2)
    expect(rewind.overlapSphere(0, ORIGIN, 9, { lineOfSight: true })).toMatchObject([{ entity: peeker, zone: 'arm' }])
  })

  test('is blocked by a door as it stood then, and never by a player', () => {
    const { spawn, runTo, rewind } = createGame()
    const door = spawn((ms) => [ms < 100 ? 0 : 4, 0, 2], rigOf(box('door', [1, 1, 0.1])), { cover: true })
    const [front, behind] = [spawn([0, 0, 6]), spawn([0, 0, 8])]
    runTo(200)
    const seenAt = (ms: number) => entitiesOf(rewind.overlapSphere(ms, ORIGIN, 9, { lineOfSight: true }))
    expect([seenAt(50), seenAt(150)]).toEqual([[door], [door, front, behind]])
  })

  test('of a barrel that is cover sees out of the barrel that it ignores', () => {
    const { spawn, runTo, rewind } = createGame()
    const [barrel, victim] = [spawn(ORIGIN, BALL, { cover: true }), spawn([0, 0, 3])]
    runTo(0)
    expect(entitiesOf(rewind.overlapSphere(0, ORIGIN, 5, { ignore: barrel, lineOfSight: true }))).toEqual([victim])
  })

  test('of a rocket that struck a door reaches only those on its own side', () => {
    const { spawn, runTo, rewind } = createGame()
    const door = spawn([0, 0, 5.13], rigOf(box('door', [9, 9, 0.01])), { cover: true })
    const [victim] = [spawn([3, 0, 3]), spawn([0, 0, 7])]
    runTo(200)
    const blast = rewind.catchUp(0, ORIGIN, [3, 1, 50])?.position ?? []
    expect(entitiesOf(rewind.overlapSphere(200, blast, 5, { lineOfSight: true }))).toEqual([door, victim])
  })

  test('of a rocket that struck a wall reaches those on its own side', () => {
    const { spawn, runTo, rewind } = createGame({ occluder: wallAt(5) })
    const victim = spawn([1, 0, 3])
    runTo(0)
    expect(entitiesOf(rewind.overlapSphere(0, [0, 0, 5], 5, { lineOfSight: true }))).toEqual([victim])
  })

  test('of a rocket that struck a wall with no thickness does not reach those behind it', () => {
    const { spawn, runTo, rewind } = createGame({ occluder: wallAt(5.1) })
    const [victim] = [spawn([3, 0, 3]), spawn([0, 0, 7])]
    runTo(200)
    const flight = rewind.catchUp(0, ORIGIN, [0, 0, 50])
    expect(flight?.status).toBe('wall')
    expect(entitiesOf(rewind.overlapSphere(200, flight?.position ?? [], 5, { lineOfSight: true }))).toEqual([victim])
  })
})

describe('boneAt', () => {
  const withTail: Rig = { ...BALL, bones: ['root', 'tail'] }

  test('gives a pose and the time that it used', () => {
    const { spawn, runTo, rewind } = createGame()
    const eid = spawn((ms) => [ms / 100, 2, 3, 0, 0.6, 0, 0.8])
    runTo(100)
    const pose = { position: near(1, 2, 3), rotation: near(0, 0.6, 0, 0.8), time: 100 }
    expect(rewind.boneAt(999, eid, 'root')).toEqual(pose)
    expect(rewind.boneAt(50, 77, 'root')).toBeNull()
  })

  test('names the bones when one is misspelt', () => {
    const { spawn, runTo, rewind } = createGame()
    const eid = spawn(ORIGIN)
    runTo(0)
    expect(() => rewind.boneAt(0, eid, 'Root')).toThrow(/"Root".*Its bones are: root/)
  })

  test('follows a bone across a change of rig, and gives null while the entity lacks it', () => {
    const { spawn, wear, runTo, rewind, paths } = createGame()
    const eid = spawn([0, 0, 0, 0, 0, 0, 1, 0, 0, -1, 0, 0, 0, 1], withTail)
    runTo(100)
    paths.set(eid, ORIGIN)
    wear(eid, BALL)
    runTo(200)
    expect(rewind.boneAt(50, eid, 'tail')?.position).toEqual(near(0, 0, -1))
    expect(rewind.boneAt(150, eid, 'tail')).toBeNull()
  })
})

describe("a player's view", () => {
  function createDuel() {
    const game = createGame({ viewDelayMs: 50 })
    const target = game.spawn((ms) => [(ms - 850) / 100, 0, 10])
    const player = game.spawnShooter({}, 100)
    game.runTo(1000)
    return { ...game, target, player }
  }

  test("serves every query as a time, and lets rays and sweeps pass through the player's own body", () => {
    const { rewind, target, player } = createDuel()
    const view = rewind.viewOf(player)
    expect(rewind.raycast(view, ORIGIN, AHEAD)).toMatchObject({ entity: target, time: 850, distance: 9.5 })
    expect(entitiesOf(rewind.raycastAll(view, ORIGIN, AHEAD))).toEqual([target])
    expect(rewind.sweepSphere(view, ORIGIN, AHEAD, 1)?.distance).toBe(8.5)
    expect(rewind.boneAt(view, target, 'root')?.position).toEqual(near(0, 0, 10))
  })

  test('does not spare the player their own blast', () => {
    const { rewind, target, player } = createDuel()
    expect(entitiesOf(rewind.overlapSphere(rewind.viewOf(player), ORIGIN, 10))).toEqual([player, target])
  })

  test.each([
    [2, 5, 2],
    [9, 5, 5],
    [NaN, 5, 0],
  ])('with a shift of %d, capped at %d, moves a target by %d', (by, maxShift, moved) => {
    const { rewind, target, player } = createDuel()
    const view = rewind.viewOf(player, { shift: (_entity, _time, out) => out.set([0, by, 0]), maxShift })
    expect(rewind.raycast(view, [0, moved, 0], AHEAD)).toMatchObject({ entity: target, point: near(0, moved, 9.5) })
  })
})

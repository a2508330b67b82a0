import type { ShotResult, WeaponOptions } from 'bitecs-rewind'
import { describe, expect, test } from 'vitest'
import { AHEAD, box, createGame, near, ORIGIN, RIFLE, rigOf, sphere, wallAt } from './game.ts'

const BOARD = rigOf(box('board', [50, 50, 1], [0, 0, 1]))

describe('a shot', () => {
  test('reports its nearest hit in full, and never the body that it starts in', () => {
    const { spawn, spawnShooter, runTo, shoot } = createGame()
    spawn([0, 0, 20])
    const entity = spawn([0.3, 0, 10])
    const shooter = spawnShooter({}, 40)
    runTo(100)
    const { hits, ...result } = shoot(shooter)
    expect(result).toMatchObject({ shooter, status: 'hit', reason: undefined, time: 60 })
    const place = { distance: expect.closeTo(9.6, 4), point: near(0, 0, 9.6), normal: near(-0.6, 0, -0.8) }
    expect(hits).toEqual([
      { entity, bone: 'root', zone: 'body', material: 'flesh', ...place, time: 60, pellet: 0, damage: 10 },
    ])
  })

  test.each([
    ['its range', { range: 9.4 }, undefined, 'miss'],
    ['its range', { range: 9.6 }, undefined, 'hit'],
    ['a wall', {}, wallAt(9.4), 'miss'],
    ['a wall', {}, wallAt(9.6), 'hit'],
    ['a wall', { radius: 0.2 }, wallAt(9.4), 'miss'],
  ])('ends at %s (case %#)', (_, weapon, occluder, status) => {
    const { spawn, spawnShooter, runTo, shoot } = createGame({ occluder })
    spawn([0, 0, 10])
    runTo(0)
    expect(shoot(spawnShooter(weapon)).status).toBe(status)
  })

  test("passes through those who are not on its weapon's layers", () => {
    const { spawn, spawnShooter, runTo, shoot } = createGame()
    spawn([0, 0, 5], undefined, { layers: 0b01 })
    const enemy = spawn([0, 0, 10], undefined, { layers: 0b10 })
    runTo(0)
    expect(shoot(spawnShooter({ layers: ~0b01 })).hits).toMatchObject([{ entity: enemy }])
  })

  test('with a radius hits what a thin one passes by', () => {
    const { spawn, spawnShooter, runTo, shoot } = createGame()
    spawn([0.6, 0, 10])
    const shooter = spawnShooter({ radius: 0.09 })
    const thick = spawnShooter({ radius: 0.5 }, 0, [0, 0, -3])
    const aside = spawnShooter({ radius: 0.5 }, 0, [1.2, 0, -3])
    runTo(0)
    expect(shoot(shooter).status).toBe('miss')
    expect(shoot(thick, AHEAD, [0, 0, -3]).hits[0].entity).toBe(shooter)
    expect(shoot(aside, AHEAD, [1.2, 0, -3]).hits).toMatchObject([
      { distance: expect.closeTo(12.2, 4), point: near(0.9, 0, 9.6) },
    ])
  })
})

describe('pellets', () => {
  const degreesOf = ({ hits }: ShotResult) =>
    hits.map(({ point: [x, y] }) => (Math.atan(Math.hypot(x, y) / 10) * 180) / Math.PI)

  function fireAtBoard(weapon: Partial<WeaponOptions>, shots: number) {
    const { spawn, spawnShooter, runTo, shoot } = createGame()
    spawn([0, 0, 10], BOARD)
    const shooter = spawnShooter(weapon)
    runTo(0)
    return Array.from({ length: shots }, () => shoot(shooter))
  }

  test('each have their own hit and full damage, in order', () => {
    const [{ hits }] = fireAtBoard({ pellets: 3, spreadDegrees: 5 }, 1)
    expect(hits).toMatchObject([0, 1, 2].map((pellet) => ({ pellet, damage: 10 })))
  })

  test.each([1, 12])('fill their cone evenly and stay in it, %i a shot', (pellets) => {
    const results = fireAtBoard({ pellets, spreadDegrees: 5 }, 1200 / pellets)
    const degrees = results.flatMap(degreesOf)
    expect(degrees).toHaveLength(1200)
    expect(Math.max(...degrees)).toBeLessThanOrEqual(5.0001)
    expect(degrees.filter((angle) => angle < 2.5).length / 1200).toBeCloseTo(0.25, 1)
    const points = results.flatMap(({ hits }) => hits.map(({ point }) => point))
    expect(points.filter(([x, y]) => x > 0 && y > 0).length / 1200).toBeCloseTo(0.25, 1)
  })

  test('differ from shot to shot, and are the same when the match is played again', () => {
    const [first, again] = [1, 2].map(() => fireAtBoard({ pellets: 4, spreadDegrees: 5 }, 2))
    expect(again).toEqual(first)
    expect(degreesOf(first[1])).not.toEqual(degreesOf(first[0]))
  })

  test("are the server's to choose, whatever the client sends", () => {
    const { spawn, spawnShooter, runTo, tick, rewind } = createGame()
    spawn([0, 0, 10], BOARD)
    const shooter = spawnShooter()
    runTo(0)
    const message = { origin: ORIGIN, direction: AHEAD, pellets: 50, damage: 999, time: -400 }
    rewind.fire(shooter, message)
    expect(tick()).toMatchObject([{ time: 0, hits: [{ damage: 10 }] }])
  })

  test('are stopped one by one by a wall that hides half the target', () => {
    const { spawn, spawnShooter, runTo, shoot } = createGame({ occluder: wallAt(5, (x) => x > 0) })
    spawn([0, 0, 10], BOARD)
    runTo(0)
    const { hits } = shoot(spawnShooter({ pellets: 100, spreadDegrees: 5 }))
    expect(hits.length / 100).toBeCloseTo(0.5, 1)
    expect(hits.filter(({ point }) => point[0] > 0)).toEqual([])
  })
})

describe('damage', () => {
  test.each([
    ['head', 'flesh', 100],
    ['head', 'armor', 50],
    ['leg', 'armor', 12.5],
    ['constructor', 'toString', 25],
  ])('is base × zone × material: %s of %s takes %d', (zone, material, damage) => {
    const { spawn, spawnShooter, runTo, shoot } = createGame()
    spawn([0, 0, 10], rigOf(sphere(zone, 0.5, ORIGIN, material)))
    runTo(0)
    const shooter = spawnShooter({ damage: 25, zones: { head: 4 }, materials: { armor: 0.5 } })
    expect(shoot(shooter).hits).toMatchObject([{ zone, material, damage }])
  })

  test.each([
    [{ from: 10, to: 30, keep: 0.2 }, [10, 10, 6, 2, 2]],
    [{ from: 20, to: 20, keep: 0 }, [10, 10, 10, 0, 0]],
  ])('falls off by %j', (falloff, damages) => {
    const { spawn, spawnShooter, runTo, shoot, rewind, paths } = createGame()
    const board = spawn(ORIGIN, BOARD)
    const shooter = spawnShooter()
    rewind.equip(shooter, { ...RIFLE, falloff })
    const damageAt = (z: number) => {
      paths.set(board, [0, 0, z])
      runTo((rewind.time || 0) + 20)
      return shoot(shooter).hits[0].damage
    }
    expect([5, 10, 20, 30, 90].map(damageAt)).toEqual(near(...damages))
  })
})

test.each([
  [0.3, 0.7, 'door'],
  [0.45, 0.3, 'body'],
])('a swing that starts in touch with a door at %d and a player at %d lands on the %s', (doorZ, playerZ, zone) => {
  const { spawn, spawnShooter, shoot } = createGame()
  spawn([0, 0, playerZ], rigOf(sphere('body', 0.25)))
  spawn([0, 0, doorZ], rigOf(box('door', [2, 2, 0.03])), { cover: true })
  expect(shoot(spawnShooter({ radius: 0.5, range: 1 })).hits).toMatchObject([{ zone, distance: 0 }])
})

test.each([
  [new Map([['head', 4]]), 'a Map'],
  [[4], 'a list of 1'],
])('zones given as %o are refused, not ignored', (zones, shown) => {
  expect(() => createGame().spawnShooter({ zones } as never)).toThrow(
    `"zones" in the weapon is ${shown}. It must be a plain object`,
  )
})

import { createWalls, humanoid, type Vec3, type WeaponOptions } from 'bitecs-rewind'
import { describe, expect, test } from 'vitest'
import { AHEAD, box, createGame, near, ORIGIN, rigOf, wallAt } from '../plugin/game.ts'
import { createDice } from '../plugin/oracle/dice.ts'

const SOLDIER = humanoid({ height: 1.8 })
const CRATE = rigOf(box('body', [0.3, 0.9, 0.3], [0, 0.9, 0]))
const HEAD: Vec3 = [0.6, 1.67, 20]
/** Hides what is at x below 0 from the target. */
const CORNER = { center: [-5, 1.5, 1] as Vec3, halfExtents: [5, 1.5, 0.2] as Vec3, material: 'concrete' }
const PANE = { center: [5, 1.5, 1] as Vec3, halfExtents: [5, 1.5, 0.01] as Vec3, material: 'glass' }

function createCorner({
  weapon = {} as Partial<WeaponOptions>,
  rig = SOLDIER,
  boxes = [CORNER],
  path = [-1.3, 0, 0] as never,
  options = {},
} = {}) {
  const game = createGame({ occluder: boxes.length > 0 ? createWalls(boxes).occluder : undefined, ...options })
  const shooter = game.spawnShooter(weapon, 100, path, rig)
  game.spawn([HEAD[0], 0, HEAD[2]], SOLDIER)
  const shootFrom = (origin: Vec3) => {
    game.runTo(1000)
    return game.shoot(shooter, HEAD.map((at, axis) => at - origin[axis]) as Vec3, origin)
  }
  return { ...game, shootFrom }
}

const STOPPED = { status: 'miss', hits: [] }

describe('one who stands 1.3 m inside cover and fires from 1.9 m to the side', () => {
  const BESIDE: Vec3 = [0.6, 1.65, 0]

  test.each([
    ['a rifle', {}],
    ['a thick bullet', { weapon: { radius: 0.05 } }],
    ['a rig of one box', { rig: CRATE }],
    ['a shot through the glass beside the wall', { weapon: { penetration: { glass: 0.9 } }, boxes: [CORNER, PANE] }],
  ])('hits nothing with %s', (_, setting) => {
    expect(createCorner(setting).shootFrom(BESIDE)).toMatchObject({ ...STOPPED, walls: [{ material: 'concrete' }] })
  })

  test('hits only as hard as a bullet does through the wall', () => {
    const { hits } = createCorner({ weapon: { penetration: { concrete: 0.2 } } }).shootFrom(BESIDE)
    expect(hits).toMatchObject([{ zone: 'head', damage: 2 }])
  })

  test('hits nothing round a door that is cover', () => {
    const { shootFrom, spawn } = createCorner({ boxes: [] })
    const door = spawn(CORNER.center, rigOf(box('door', CORNER.halfExtents)), { cover: true })
    expect(shootFrom(BESIDE).hits).toMatchObject([{ entity: door }])
  })

  test.each([20, 2000])('launches a rocket of %d m/s from its body, into the wall', (speed) => {
    const { origin, projectiles } = createCorner({ weapon: { projectile: { speed } } }).shootFrom(BESIDE)
    expect([origin[0] < -0.7, projectiles[0].status]).toEqual([true, 'wall'])
  })

  test('hits if no wall is there, or the game turns the check off', () => {
    expect(createCorner({ boxes: [{ ...CORNER, center: [-15, 1.5, 1] }] }).shootFrom(BESIDE).status).toBe('hit')
    expect(createCorner({ options: { originToleranceExtents: Infinity } }).shootFrom(BESIDE).status).toBe('hit')
  })
})

test('a camera that just misses a head does not hit it from the body', () => {
  const game = createGame()
  const shooter = game.spawnShooter({}, 100, ORIGIN, SOLDIER)
  game.spawn([0, 0, 20], SOLDIER)
  game.runTo(1000)
  // The head's radius is 0.126. Each ray passes 3 cm beside it, from a camera on the same side.
  for (let side = 0.5; side < 1; side += 0.05) {
    game.runTo(game.rewind.time + 200)
    expect(game.shoot(shooter, [0.156 - side, 0, 20], [side, 1.674, 0]).status).toBe('miss')
  }
})

test('nobody hits over a wall that is higher than they are', () => {
  const boxes = [{ ...CORNER, center: [0, 1.1, 1], halfExtents: [9, 1.1, 0.2] }]
  expect(createCorner({ boxes, path: ORIGIN }).shootFrom([0, 3, 0])).toMatchObject(STOPPED)
})

test.each([
  ['stands', 0, 0.2],
  ['dashes at the corner and stops short', 6, 0.6],
])('seed 4: from any origin, one who %s (%d m/s) hits only with its body within %d m of the open', (_, speed, most) => {
  const dice = createDice(4)
  let deepest = 0
  for (let trial = 0; trial < 400; trial++) {
    const x = dice.between(-1.2, -0.3)
    const { shootFrom } = createCorner({ rig: CRATE, path: (ms: number) => [x + (speed * (ms - 1010)) / 1000, 0, 0] })
    const { status } = shootFrom([dice.between(-0.5, 1.2), dice.between(0.2, 2.5), dice.between(-1.5, 0.7)])
    // The target's line of sight passes the corner, and at the box's back is at x = -0.03 or so.
    if (status === 'hit') deepest = Math.max(deepest, -0.05 - (x + 0.3))
  }
  expect(deepest).toBeGreaterThan(most / 2)
  expect(deepest).toBeLessThan(most)
})

describe('an honest player hits', () => {
  test.each([
    ['with an eye just past the corner', SOLDIER, [0, 0, 0], [0, 1.65, 0.1]],
    ['with a muzzle past the corner, and the head behind it', SOLDIER, [-0.25, 0, 0], [0.05, 1.45, 0.7]],
    ['from the top of a box', CRATE, [-0.01, 0, 0], [-0.01, 1.85, 0]],
    ['from a camera behind the shoulder, what the body can see too', SOLDIER, [0.2, 0, 0], [1, 2, -2]],
  ])('%s', (_, rig, path, origin) => {
    expect(createCorner({ rig, path }).shootFrom(origin as Vec3).status).toBe('hit')
  })

  test('through a slit that only the line of a muzzle passes', () => {
    const boxes = [-5.02, 5.02].map((x) => ({ ...CORNER, center: [0.6 + x, 1.5, 1] }))
    expect(createCorner({ boxes, path: [0.3, 0, 0] }).shootFrom([0.6, 1.4, 0.6]).status).toBe('hit')
  })

  test.each([
    ['where it will be in 70 ms, as its inputs still wait', (ms: number) => [(6 * (ms - 1080)) / 1000, 0, 0]],
    ['where it was a round trip ago', (ms: number) => [(-6 * (ms - 910)) / 1000, 0, 0]],
    ['between two records, at 150 m/s', (ms: number) => [(-150 * (ms - 955)) / 1000, 0, 0]],
  ])('from %s', (_, path) => {
    expect(createCorner({ path }).shootFrom([0, 1.65, 0]).status).toBe('hit')
  })

  test('with a rocket, from its own muzzle', () => {
    const { shootFrom } = createCorner({ weapon: { projectile: { speed: 500 } }, path: [-0.25, 0, 0] })
    expect(shootFrom([0.05, 1.45, 0.3])).toMatchObject({ status: 'hit', origin: [0.05, 1.45, 0.3] })
  })
})

describe('an origin', () => {
  test.each([0.01, 1, 100])('is kept up to 0.2 extents ahead of the body, at %d units a metre', (unit) => {
    const { spawnShooter, runTo, shoot } = createGame()
    const shooter = spawnShooter({}, 0, ORIGIN, humanoid({ height: 2 * unit }))
    runTo(100)
    const starts = [0.39, 0.41, 50].map((z) => shoot(shooter, AHEAD, [0, 1.3 * unit, z * unit]).origin[2] / unit)
    expect(starts).toEqual(near(0.39, 0, 0))
  })

  test('may be where a runner is now or was drawn, and is else brought back to the nearer of those', () => {
    const { spawnShooter, runTo, tick, rewind } = createGame({ viewDelayMs: 100 })
    const shooter = spawnShooter({}, 300, (ms) => [ms * 0.02, 0, 0])
    runTo(1000)
    for (const x of [20, 12, 15.1, 8, 24]) rewind.fire(shooter, { origin: [x, 0, 0], direction: AHEAD })
    expect(tick().map(({ origin }) => origin[0])).toEqual(near(20, 12, 15.1, 11.3, 21.6))
  })

  test('may be the old spot of one who has not yet heard of a teleport, but not the way between', () => {
    const { spawnShooter, runTo, shoot, rewind } = createGame()
    const shooter = spawnShooter({}, 100, (ms) => [ms <= 200 ? 0 : 50, 0, 0])
    runTo(200)
    rewind.teleport(shooter)
    runTo(230)
    expect([0, 20, 50].map((x) => shoot(shooter, AHEAD, [x, 0, 0]).origin[0])).toEqual(near(0, 0.7, 50))
  })

  test.each([0.1, 0.100001, 0.15, 3])('at %d, on or past a wall at 0.1, gets no bullet through it', (z) => {
    const { spawn, spawnShooter, shoot } = createGame({ occluder: wallAt(0.1) })
    spawn([0, 0, 10])
    expect(shoot(spawnShooter(), AHEAD, [0, 0, z])).toMatchObject({ ...STOPPED, walls: [{ point: near(0, 0, 0.1) }] })
  })

  test('that is false lengthens no knife, spares no fall-off and tightens no spread', () => {
    const damageFrom = (weapon, targetZ, z) => {
      const { spawn, spawnShooter, shoot } = createGame()
      spawn([0, 0, targetZ])
      return shoot(spawnShooter(weapon), AHEAD, [0, 0, z]).hits.reduce((sum, { damage }) => sum + damage, 0)
    }
    const weapons = [{ range: 1.5 }, { falloff: { from: 1, to: 2, keep: 0.5 } }, { pellets: 20, spreadDegrees: 20 }]
    for (const weapon of weapons) expect(damageFrom(weapon, 3, 2)).toBe(damageFrom(weapon, 3, 0))
    expect(weapons.map((weapon) => damageFrom(weapon, 3, 2))).toEqual([0, 5, 40])
  })

  test('at the far end of the numbers is no fault', () => {
    const { spawnShooter, shoot, errors } = createGame({ occluder: wallAt(50) })
    const shooter = spawnShooter()
    for (const far of [1e9, 1e17, 1e30, 1e150]) {
      const { origin, directions } = shoot(shooter, [1, 1, 1], [far, -far, far])
      expect([Math.hypot(...origin) < 1, Math.hypot(...directions[0])]).toEqual([true, expect.closeTo(1)])
    }
    expect([shoot(shooter, [1, 1, 1], [1.7e308, 0, 1.7e308]).status, errors]).toEqual(['rejected', []])
  })
})

describe('a third-person camera', () => {
  const CAMERA: Vec3 = [2, 0, -4]
  function createYard() {
    const game = createGame()
    const shooter = game.spawnShooter()
    return { ...game, target: game.spawn([2, 0, 10]), fire: (sight?) => game.shoot(shooter, AHEAD, CAMERA, sight) }
  }

  test('has the body fire at the point that it saw', () => {
    const { target, fire } = createYard()
    expect(fire()).toMatchObject({ origin: near(0.6, 0, 0), hits: [{ entity: target, point: near(2, 0, 9.5) }] })
  })

  test('looks past whoever stands between it and the body', () => {
    const { spawn, target, fire } = createYard()
    spawn([2, 0, -2])
    expect(fire().hits).toMatchObject([{ entity: target }])
  })

  test("does not get a bullet past someone in the body's line", () => {
    const { spawn, fire } = createYard()
    const shield = spawn([0.5, 0, 2])
    expect(fire().hits).toMatchObject([{ entity: shield }])
  })

  test('does not find a player who is withheld from its client', () => {
    const { fire } = createYard()
    expect(fire({ isKnown: () => false }).status).toBe('miss')
  })
})

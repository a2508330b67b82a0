import { expect, test } from 'vitest'
import { AHEAD, createGame, near, ORIGIN, rigOf, sphere, wallAt } from './game.ts'

const PEA = rigOf(sphere('body', 0.1))

/** Crosses the z axis at 2.5, and is on it only for the 20 ms round `middleMs`. */
const crossing = (middleMs: number) => (ms: number) => [(ms - middleMs) / 100, 0, 2.5]

test('a projectile hits a target that is on its path only during the third fifth of its catching up', () => {
  const { spawn, runTo, rewind } = createGame()
  const entity = spawn(crossing(950), PEA)
  runTo(1000)
  const flight = rewind.catchUp(900, ORIGIN, [0, 0, 50])
  expect(flight).toMatchObject({ status: 'hit', hit: { entity } })
  expect(flight?.time).toBeCloseTo(948, 0)
  expect(flight?.hit?.distance).toBeCloseTo(2.4, 1)
  expect([900, 1000].map((ms) => rewind.raycast(ms, ORIGIN, AHEAD))).toEqual([null, null])
})

test.each([900, 925, 975, 1000])('it misses a target that crosses at %i ms, when it is elsewhere', (middleMs) => {
  const { spawn, runTo, rewind } = createGame()
  spawn(crossing(middleMs), PEA)
  runTo(1000)
  expect(rewind.catchUp(900, ORIGIN, [0, 0, 50])).toMatchObject({ status: 'flying', hit: null })
})

test.each([
  { gravity: [0, -10, 0], position: [0, -0.2, 10], velocity: [0, -2, 50] },
  { gravity: [0, 0, -10], position: [0, 0, 9.8], velocity: [0, 0, 48] },
])('it comes back as the state to spawn it in, under a gravity of $gravity', ({ gravity, position, velocity }) => {
  const { runTo, rewind } = createGame()
  runTo(1000)
  const [origin, launch] = [Object.freeze([0, 0, 0]), Object.freeze([0, 0, 50])]
  expect(rewind.catchUp(800, origin, launch, { gravity })).toMatchObject({
    status: 'flying',
    time: 1000,
    position: near(...position),
    velocity: near(...velocity),
  })
})

test.each([
  { status: 'wall', occluder: wallAt(3.1), options: {}, z: 3.0998 },
  { status: 'spent', occluder: undefined, options: { range: 3.1 }, z: 3.1 },
])('it ends as "$status" at $z, short of the target and never in a wall', ({ status, occluder, options, z }) => {
  const { spawn, runTo, rewind } = createGame({ occluder })
  spawn([0, 0, 4])
  runTo(1000)
  const flight = rewind.catchUp(900, ORIGIN, [0, 0, 50], options)
  expect(flight).toMatchObject({ status, hit: null, position: near(0, 0, z), time: expect.closeTo(962, 1) })
})

test('a fast one does not jump over a thin target', () => {
  const { spawn, runTo, rewind } = createGame()
  spawn([0, 0, 77.7], rigOf(sphere('body', 0.01)))
  runTo(1000)
  expect(rewind.catchUp(900, ORIGIN, [0, 0, 5000])?.hit?.distance).toBeCloseTo(77.69, 4)
})

test('a steep arc hits a target at its top, far from the straight line between its ends', () => {
  const { spawn, runTo, rewind } = createGame()
  const entity = spawn([0, 1.28, 0.8], PEA)
  runTo(1000)
  const flight = rewind.catchUp(968, ORIGIN, [0, 160, 50], { gravity: [0, -10_000, 0] })
  expect(flight).toMatchObject({ status: 'hit', hit: { entity } })
})

test("a projectile weapon flies from its shooter's time, and either wounds or hands over its flight", () => {
  const { spawn, spawnShooter, runTo, shoot, rewind } = createGame()
  const entity = spawn(crossing(950), PEA)
  const shooter = spawnShooter({ zones: { body: 3 }, projectile: { speed: 50 } }, 100)
  runTo(1000)
  expect(rewind.catchUp(rewind.viewOf(shooter), ORIGIN, [0, 0, 50])?.hit?.entity).toBe(entity)
  expect(shoot(shooter)).toMatchObject({ time: 900, hits: [{ entity, damage: 30 }], projectiles: [{ status: 'hit' }] })
  expect(shoot(shooter)).toMatchObject({
    status: 'miss',
    projectiles: [{ status: 'flying', time: 1020, position: near(0, 0, 5.5), velocity: near(0, 0, 50) }],
  })
})

test('a shield counts as it stood when the projectile struck, not when it was fired', () => {
  const { spawn, spawnShooter, runTo, shoot, rewind } = createGame()
  const target = spawn([0, 0, 4.5])
  const shooter = spawnShooter({ projectile: { speed: 50 } }, 100)
  runTo(940)
  rewind.components.Hitbox.invulnerable[target] = 1
  runTo(1000)
  expect(shoot(shooter)).toMatchObject({ hits: [], denied: [{ entity: target, reason: 'invulnerable' }] })
})

test('a speed too great to measure flies nowhere, and is reported', () => {
  const { rewind, errors, runTo } = createGame({ occluder: wallAt(5) })
  runTo(500)
  expect([rewind.catchUp(400, ORIGIN, [0, 0, 1e160]), errors.length]).toEqual([null, 1])
})

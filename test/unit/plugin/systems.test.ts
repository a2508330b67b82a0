import { expect, test } from 'vitest'
import { AHEAD, createGame, ORIGIN } from './game.ts'

test('each system returns the world, as pipe needs', () => {
  const { rewind, world } = createGame()
  expect(Object.keys(rewind.systems)).toEqual(['MovementCommit', 'SnapshotCommit', 'RewindQuery', 'HitscanConfirm'])
  for (const system of Object.values(rewind.systems)) expect(system(world)).toBe(world)
})

test.each([
  [[], 'SnapshotCommit'],
  [[], 'RewindQuery'],
  [[], 'HitscanConfirm'],
  [['MovementCommit'], 'RewindQuery'],
  [['MovementCommit', 'SnapshotCommit'], 'SnapshotCommit'],
  [['MovementCommit', 'SnapshotCommit'], 'HitscanConfirm'],
  [['MovementCommit', 'SnapshotCommit', 'RewindQuery', 'HitscanConfirm'], 'SnapshotCommit'],
] as const)('after %j, %s throws an error that names the right order', (before, wrong) => {
  const { rewind, world } = createGame()
  for (const name of before) rewind.systems[name](world)
  expect(() => rewind.systems[wrong](world)).toThrow(
    new RegExp(`^bitecs-rewind: ${wrong} .*MovementCommit, SnapshotCommit, RewindQuery, HitscanConfirm`),
  )
})

test.each([1, 2, 3])("a room plays on after the game's own code threw and ended a tick after system %i", (count) => {
  const { spawn, spawnShooter, runTo, tick, shoot, rewind, world } = createGame()
  spawn([0, 0, 10])
  const shooter = spawnShooter()
  runTo(100)
  for (const system of Object.values(rewind.systems).slice(0, count)) system(world)
  try {
    tick()
  } catch {
    // The tick that follows may complain, once.
  }
  expect(shoot(shooter).status).toBe('hit')
})

test('a shot that was half judged when a tick broke off gets one verdict later', () => {
  const { spawn, spawnShooter, runTo, tick, rewind, world } = createGame()
  spawn((ms) => [(ms - 100) / 10, 0, 10])
  const shooter = spawnShooter()
  runTo(100)
  rewind.fire(shooter, { origin: ORIGIN, direction: AHEAD })
  for (const system of Object.values(rewind.systems).slice(0, 3)) system(world)
  expect(tick).toThrow(/MovementCommit ran after RewindQuery/)
  expect([...tick(), ...tick()]).toMatchObject([{ status: 'hit', time: 100 }])
})

test('results come in the order of the fire calls, whatever their ids, times and verdicts', () => {
  const { spawn, spawnShooter, runTo, tick, rewind } = createGame()
  const [slow, quick, unarmed] = [spawnShooter({}, 90), spawnShooter({}, 10), spawn(ORIGIN)]
  runTo(100)
  const order = [quick, unarmed, slow, quick]
  for (const eid of order) rewind.fire(eid, { origin: ORIGIN, direction: AHEAD })
  expect(tick().map(({ shooter }) => shooter)).toEqual(order)
})

test("the game may keep a tick's results, and the next tick starts with none", () => {
  const { spawn, spawnShooter, runTo, shoot, tick, rewind } = createGame()
  spawn((ms) => [ms / 1000, 0, 10])
  const shooter = spawnShooter()
  runTo(100)
  const empty = rewind.results
  shoot(shooter)
  const kept = rewind.results
  const copy = structuredClone(kept)
  expect(tick()).toEqual([])
  for (let count = 0; count < 3; count++) shoot(shooter, [0.01, 0.01, 1])
  expect([empty, kept]).toEqual([[], copy])
})

test("a tick that only records does not show the last tick's hits again", () => {
  const { spawn, spawnShooter, runTo, shoot, rewind, world } = createGame()
  spawn([0, 0, 10])
  const shooter = spawnShooter()
  runTo(100)
  shoot(shooter)
  rewind.systems.SnapshotCommit(rewind.systems.MovementCommit(world))
  expect(rewind.results).toEqual([])
})

test('fire copies the aim, so a game may reuse its buffers', () => {
  const { spawn, spawnShooter, runTo, tick, rewind } = createGame()
  spawn([0, 0, 10])
  const shooter = spawnShooter()
  runTo(100)
  const aim = { origin: new Float32Array(3), direction: Float32Array.of(0, 0, 7) }
  rewind.fire(shooter, aim)
  aim.origin.fill(99)
  aim.direction.fill(-1)
  expect(tick()[0].hits).toMatchObject([{ distance: 9.5 }])
})

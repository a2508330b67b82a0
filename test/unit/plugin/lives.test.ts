import { removeComponent, removeEntity } from 'bitecs'
import { expect, test } from 'vitest'
import { AHEAD, BALL, createGame, near, ORIGIN } from './game.ts'

test('an entity cannot be hit before its first record', () => {
  const { spawn, runTo, look } = createGame()
  runTo(100)
  const eid = spawn([0, 0, 10])
  expect(look(100, 0)).toBeNull()
  runTo(200)
  expect([look(50, 0), look(109.9, 0), look(110, 0)?.entity]).toEqual([null, null, eid])
})

test('one who dies and respawns 50 m away within a tick takes no damage at the old spot, nor half way', () => {
  const { spawn, spawnShooter, runTo, shoot, look, rewind, paths } = createGame()
  const target = spawn([0, 0, 10])
  const shooter = spawnShooter({}, 120)
  runTo(300)
  expect(shoot(shooter).status).toBe('hit')
  rewind.kill(target)
  rewind.respawn(target)
  paths.set(target, [50, 0, 10])
  expect(shoot(shooter)).toMatchObject({ status: 'miss', time: 190, hits: [] })
  expect([0, 25, 50].map((x) => look(315, x))).toEqual([null, null, null])
  expect(look(320, 50)?.entity).toBe(target)
})

test('a corpse stops no bullet, but a late shot still meets the living body that its shooter saw', () => {
  const { spawn, runTo, look, rewind } = createGame()
  const front = spawn([0, 0, 10])
  const behind = spawn([0, 0, 20])
  runTo(100)
  rewind.kill(front)
  runTo(200)
  expect([look(105, 0)?.entity, look(110, 0)?.entity]).toEqual([front, behind])
  expect(rewind.components.Hitbox.dead[front]).toBe(1)
})

test('a kill camera still finds the bones of an earlier life', () => {
  const { spawn, runTo, rewind } = createGame()
  const eid = spawn((ms) => [ms <= 100 ? 1 : 50, 0, 10])
  runTo(100)
  rewind.respawn(eid)
  runTo(200)
  expect(rewind.boneAt(105, eid, 'root')?.position).toEqual(near(1, 0, 10))
})

function bytesIn(value: unknown, seen = new Set<unknown>()): number {
  if (typeof value !== 'object' || value === null) return 8
  if (seen.has(value)) return 0
  seen.add(value)
  if (ArrayBuffer.isView(value)) return value.byteLength
  return Object.values(value).reduce((sum: number, part) => sum + bytesIn(part, seen), 0)
}

test('an id that is recycled within a tick inherits no pose, shot or round trip, and 300 turns take no more memory', () => {
  const { world, spawn, spawnShooter, runTo, tick, rewind } = createGame()
  const watcher = spawnShooter({}, 15)
  for (let count = 0; count < 5; count++) spawn([100, 0, 0])
  const place = (turn: number) => [turn % 2 === 0 ? 0 : 3, 0, 10]
  expect(spawnShooter({}, 80, place(0))).toBe(7)
  runTo(600)
  const bytes = []
  for (let turn = 0; turn < 300; turn++) {
    rewind.fire(7, { origin: place(turn), direction: ORIGIN.map((part, axis) => part - place(turn)[axis]) })
    removeEntity(world, 7)
    expect(spawnShooter({}, 20, place(turn + 1))).toBe(7)
    expect(rewind.components.PingStat.rtt[7]).toBe(20)
    rewind.fire(watcher, { origin: ORIGIN, direction: place(turn) })
    expect(tick()).toMatchObject([
      { status: 'rejected', reason: 'removed', hits: [] },
      { shooter: watcher, status: 'miss' },
    ])
    runTo(rewind.time + 30)
    bytes.push(bytesIn(rewind.components))
  }
  expect(Math.max(...bytes.slice(150))).toBeLessThanOrEqual(Math.max(...bytes.slice(0, 150)) * 1.02)
})

test('a recycled id inherits no weapon, death, shield or layers', () => {
  const { world, spawn, spawnShooter, runTo, shoot, rewind } = createGame()
  const { Hitbox } = rewind.components
  const old = spawnShooter({}, 80, [0, 0, 10])
  const shooter = spawnShooter({ layers: 1 })
  Hitbox.invulnerable[old] = 1
  Hitbox.layers[old] = 2
  rewind.kill(old)
  removeEntity(world, old)
  expect(spawn([0, 0, 10])).toBe(old)
  runTo(100)
  expect(shoot(shooter).hits).toMatchObject([{ entity: old }])
  expect(shoot(old, AHEAD, [0, 0, 10]).reason).toBe('unarmed')
})

test('a target that is removed between the two phases is not hit, nor is the next holder of its id', () => {
  const { world, spawn, spawnShooter, runTo, rewind } = createGame()
  const target = spawn([0, 0, 10])
  const shooter = spawnShooter()
  runTo(100)
  rewind.fire(shooter, { origin: ORIGIN, direction: AHEAD })
  const { MovementCommit, SnapshotCommit, RewindQuery, HitscanConfirm } = rewind.systems
  RewindQuery(SnapshotCommit(MovementCommit(world)))
  removeEntity(world, target)
  spawn([0, 0, 10])
  HitscanConfirm(world)
  expect(rewind.results).toMatchObject([{ status: 'miss' }])
})

test.each(['BoneHistory', 'Hitbox'])('removing %s forgets the body, and leaves the weapon', (name) => {
  const { world, spawnShooter, runTo, look, shoot, wear, rewind } = createGame()
  const eid = spawnShooter({}, 0, [0, 0, 10])
  runTo(100)
  removeComponent(world, eid, rewind.components[name])
  expect([look(50, 0), rewind.extentOf(eid), shoot(eid).reason]).toEqual([null, 0, 'untracked'])
  wear(eid, BALL)
  expect([shoot(eid).status, look(50, 0), look(rewind.time, 0)?.entity]).toEqual(['miss', null, eid])
})

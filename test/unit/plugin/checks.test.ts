import { addEntity } from 'bitecs'
import { type Aim, humanoid } from 'bitecs-rewind'
import { describe, expect, test } from 'vitest'
import { AHEAD, box, createGame, ORIGIN, RIFLE, rigOf, wallAt } from './game.ts'

const AIM = { origin: ORIGIN, direction: AHEAD }

test('each rejection has its own reason and counter', () => {
  const { world, spawn, spawnShooter, runTo, tick, rewind } = createGame({
    occluder: wallAt(-1),
    allowShot: ({ direction }) => {
      if (direction[1] === -1) throw new Error('a fault in the game')
      return direction[1] !== 1
    },
  })
  const [slow, empty, loading] = [{ cooldownMs: 900 }, { ammo: 0 }, { magazine: 5, ammo: 0, reloadMs: 900 }].map(
    (gun) => spawnShooter(gun),
  )
  const [sound, dead, gone, unarmed, bodiless] = [
    spawnShooter(),
    spawnShooter(),
    spawnShooter(),
    spawn(ORIGIN),
    addEntity(world),
  ]
  rewind.equip(bodiless, RIFLE)
  rewind.kill(dead)
  rewind.fire(slow, AIM)
  runTo(100)
  rewind.reload(loading)
  const shots: [string, number, Partial<Aim>?][] = [
    ['unarmed', unarmed],
    ['too-fast', slow],
    ['out-of-ammo', empty],
    ['reloading', loading],
    ['dead', dead],
    ['removed', gone],
    ['untracked', bodiless],
    ['not-finite', sound, { origin: [NaN, 0, 0] }],
    ['origin-too-far', sound, { origin: [9, 0, 0] }],
    ['origin-behind-wall', sound, { origin: [0, 0, -1.2] }],
    ['vetoed', sound, { direction: [0, 1, 0] }],
    ['error', sound, { direction: [0, -1, 0] }],
  ]
  for (const [, eid, aim] of shots) rewind.fire(eid, { ...AIM, ...aim })
  rewind.untrack(gone)
  expect(tick()).toMatchObject(shots.map(([reason, shooter]) => ({ shooter, status: 'rejected', reason, hits: [] })))
  const once = Object.fromEntries(shots.map(([reason]) => [reason, 1]))
  expect(rewind.counters.rejections).toEqual({ ...once, 'queue-full': 0 })
  expect(rewind.counters.shots).toEqual({ hit: 1, miss: 0, rejected: 12 })
})

test("a flood fills only its sender's queue, for one tick, and is counted without being kept", () => {
  const { spawnShooter, runTo, tick, shoot, rewind } = createGame()
  const [flooder, honest] = [spawnShooter(), spawnShooter()]
  runTo(100)
  const taken = Array.from({ length: 10_000 }, () => rewind.fire(flooder, AIM))
  expect(taken.indexOf(false)).toBe(256)
  expect(rewind.fire(honest, AIM)).toBe(true)
  expect(tick().slice(255)).toMatchObject([
    { status: 'hit' },
    { reason: 'queue-full' },
    { shooter: honest, status: 'hit' },
  ])
  expect(rewind.counters.rejections['queue-full']).toBe(9744)
  expect(shoot(flooder).status).toBe('hit')
})

describe("a shot's origin", () => {
  test.each([0.01, 1, 100])('may be 1.5 extents from the body, at %d units a metre', (unit) => {
    const { spawnShooter, runTo, shoot } = createGame()
    const shooter = spawnShooter({}, 0, ORIGIN, humanoid({ height: 2 * unit }))
    runTo(100)
    const reasons = [2.95, 3.05].map((x) => shoot(shooter, AHEAD, [x * unit, 1.86 * unit, 0]).reason)
    expect(reasons).toEqual([undefined, 'origin-too-far'])
  })

  test('may be where a fast runner is now, was at the rewound time, or predicts to be in 100 ms, but no further', () => {
    const { spawnShooter, runTo, tick, rewind } = createGame({ viewDelayMs: 100 })
    const shooter = spawnShooter({}, 300, (ms) => [ms * 0.02, 0, 0], humanoid({ height: 1.8 }))
    runTo(1000)
    for (const x of [20, 12, 22, 8, 24]) rewind.fire(shooter, { origin: [x, 1.65, 0], direction: AHEAD })
    expect(tick().map(({ status }) => status)).toEqual(['miss', 'miss', 'miss', 'rejected', 'rejected'])
  })

  test('may be the old spot of one who has not yet heard of a teleport, but not the way between', () => {
    const { spawnShooter, runTo, shoot, rewind } = createGame()
    const shooter = spawnShooter({}, 100, (ms) => [ms <= 200 ? 0 : 50, 0, 0])
    runTo(200)
    rewind.teleport(shooter)
    runTo(230)
    expect([0, 25, 50].map((x) => shoot(shooter, AHEAD, [x, 0, 0]).status)).toEqual(['miss', 'rejected', 'miss'])
  })

  test('may not be beyond a door that is cover, though it may be beyond another player', () => {
    const { spawn, spawnShooter, runTo, shoot } = createGame()
    spawn([0, 0, 0.8], rigOf(box('door', [1, 1, 0.05])), { cover: true })
    spawn([0, 0, -0.8])
    const shooter = spawnShooter()
    runTo(100)
    expect([1, -1.4].map((z) => shoot(shooter, AHEAD, [0, 0, z]).reason)).toEqual(['origin-behind-wall', undefined])
  })

  test.each([
    [4, 'rejected'],
    [6, 'miss'],
    [Infinity, 'miss'],
  ])('5 extents away, with a tolerance of %d, is a %s shot', (originToleranceExtents, status) => {
    const { spawnShooter, shoot } = createGame({ originToleranceExtents })
    expect(shoot(spawnShooter(), AHEAD, [5, 0, 0]).status).toBe(status)
  })
})

describe('allowShot', () => {
  test('sees only shots that passed the checks, with a unit direction and the rewound time', () => {
    const seen: unknown[] = []
    const { spawnShooter, runTo, shoot } = createGame({ allowShot: (shot) => seen.push(shot) > 0 })
    const shooter = spawnShooter({}, 30)
    runTo(100)
    shoot(shooter, [0, 0, 8])
    shoot(shooter, AHEAD, [9, 0, 0])
    expect(seen).toEqual([{ shooter, origin: ORIGIN, direction: AHEAD, time: 70 }])
  })

  test('may fire a shot of its own, which waits for the next tick', () => {
    const game = createGame({ allowShot: ({ shooter }): boolean => game.rewind.fire(shooter, AIM) })
    game.shoot(game.spawnShooter())
    expect([game.rewind.results.length, game.tick().length]).toEqual([1, 1])
  })
})

test.each([0.5, 0.500001, 0.50003])('an origin at %d, on or a hair past a wall at 0.5, is behind it', (z) => {
  const { spawnShooter, shoot } = createGame({ occluder: wallAt(0.5) })
  expect(shoot(spawnShooter(), AHEAD, [0, 0, z]).reason).toBe('origin-behind-wall')
})

test('a new life cannot shoot from its corpse, however slow its link', () => {
  const { rewind, paths, spawnShooter, runTo, shoot } = createGame()
  const shooter = spawnShooter({}, 380)
  runTo(300)
  rewind.kill(shooter)
  runTo(3000)
  paths.set(shooter, [500, 0, 0])
  rewind.respawn(shooter)
  runTo(3200)
  expect(shoot(shooter).reason).toBe('origin-too-far')
  expect(shoot(shooter, AHEAD, [500, 0, 0]).status).toBe('miss')
})

test('a shot from the long dead does not count for a respawn in the same tick', () => {
  const { rewind, spawnShooter, runTo, tick } = createGame()
  const shooter = spawnShooter({}, 50)
  runTo(300)
  rewind.kill(shooter)
  runTo(3000)
  rewind.fire(shooter, { origin: ORIGIN, direction: AHEAD })
  rewind.respawn(shooter)
  expect(tick()[0].reason).toBe('dead')
})

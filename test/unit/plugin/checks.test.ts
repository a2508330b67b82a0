import { addEntity } from 'bitecs'
import type { Aim } from 'bitecs-rewind'
import { describe, expect, test } from 'vitest'
import { AHEAD, createGame, ORIGIN, RIFLE } from './game.ts'

const AIM = { origin: ORIGIN, direction: AHEAD }

test('each rejection has its own reason and counter', () => {
  const { world, spawn, spawnShooter, runTo, tick, rewind } = createGame({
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
    ['vetoed', sound, { direction: [0, 1, 0] }],
    ['error', sound, { direction: [0, -1, 0] }],
  ]
  for (const [, eid, aim] of shots) rewind.fire(eid, { ...AIM, ...aim })
  rewind.untrack(gone)
  expect(tick()).toMatchObject(shots.map(([reason, shooter]) => ({ shooter, status: 'rejected', reason, hits: [] })))
  const once = Object.fromEntries(shots.map(([reason]) => [reason, 1]))
  expect(rewind.counters.rejections).toEqual({ ...once, 'queue-full': 0, unbound: 0 })
  expect(rewind.counters.shots).toEqual({ hit: 1, miss: 0, rejected: 10 })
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

describe('allowShot', () => {
  test('sees only shots that passed the checks, with a unit direction and the rewound time', () => {
    const seen: unknown[] = []
    const { spawnShooter, runTo, shoot } = createGame({ allowShot: (shot) => seen.push(shot) > 0 })
    const shooter = spawnShooter({}, 30)
    runTo(100)
    shoot(shooter, [0, 0, 8])
    shoot(shooter, ORIGIN)
    expect(seen).toEqual([{ shooter, origin: ORIGIN, direction: AHEAD, time: 70 }])
  })

  test('may fire a shot of its own, which waits for the next tick', () => {
    const game = createGame({ allowShot: ({ shooter }): boolean => game.rewind.fire(shooter, AIM) })
    game.shoot(game.spawnShooter())
    expect([game.rewind.results.length, game.tick().length]).toEqual([1, 1])
  })
})

test('a shot that left a corpse does not count, even if the respawn is in the same place', () => {
  const { rewind, spawnShooter, runTo, shoot } = createGame()
  const shooter = spawnShooter({}, 380)
  runTo(300)
  rewind.kill(shooter)
  runTo(3000)
  rewind.respawn(shooter)
  runTo(3370)
  expect([shoot(shooter).reason, shoot(shooter).status]).toEqual(['dead', 'miss'])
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

// A shot is fired in the life that its client saw. These tests hand shots in as the net driver does.
import { addEntity, removeComponent, removeEntity } from 'bitecs'
import { describe, expect, test } from 'vitest'
import { createPlayer, driverApiOf } from '../../../src/api/driver.ts'
import { AHEAD, createGame, ORIGIN, RIFLE } from '../plugin/game.ts'

const CARBINE = { ...RIFLE, cooldownMs: 100, magazine: 5 }

/** A player with a round trip of 80 ms and a view delay of 50, a target ahead of it, and a clock at 1000. */
function createDuel(options = {}, path = ORIGIN) {
  const game = createGame({ viewDelayMs: 50, ...options })
  const { rewind, clock } = game
  const plugin = driverApiOf(rewind)
  const player = createPlayer()
  const duel = { ...game, plugin, player, life: 0, results: [], target: game.spawn([0, 0, 10]), shooter: 0 }
  const record = () => (duel.life = plugin.lifeOf(player, player.entity))
  plugin.attach({ record, cut: () => false, beforeDrop() {}, fireShots() {}, quietTicks: () => 0 }, 0)
  function bind(eid) {
    plugin.carryPing(player, eid)
    if (eid !== undefined) rewind.reportRtt(eid, 80)
  }
  duel.shooter = game.spawnShooter(CARBINE, 80, path)
  bind(duel.shooter)
  game.runTo(1000)
  const arrive = (origin = ORIGIN) => ({ view: plugin.viewOfShot(player, { arrival: clock.now }), origin })
  function fire(life, { view, origin } = arrive()) {
    const onResult = (result) => duel.results.push(result)
    return plugin.fire(player, {
      id: 0,
      life,
      input: clock.now / 10,
      aim: { origin, direction: AHEAD },
      view,
      onResult,
    })
  }
  function fateAt(ms, life) {
    game.runTo(ms)
    fire(life)
    game.tick()
    return duel.results.at(-1).reason ?? duel.results.at(-1).status
  }
  return Object.assign(duel, { bind, arrive, fire, fateAt })
}

const ENDINGS = {
  killed: ({ rewind, shooter }) => rewind.kill(shooter),
  'respawned far away': ({ rewind, shooter, paths }) => [paths.set(shooter, [50, 0, 0]), rewind.respawn(shooter)],
  untracked: ({ rewind, shooter }) => rewind.untrack(shooter),
  disarmed: ({ world, rewind, shooter }) => removeComponent(world, shooter, rewind.components.Weapon),
  removed: ({ world, shooter, bind }) => [bind(undefined), removeEntity(world, shooter)],
  'left for a new entity': ({ bind, spawnShooter }) => bind(spawnShooter({ damage: 99 }, 80, [50, 0, 0])),
  'removed, and its id reused': ({ world, shooter, bind, spawnShooter }) => {
    bind(undefined)
    removeEntity(world, shooter)
    bind(spawnShooter({ damage: 99 }, 80, [50, 0, 0]))
  },
}

describe.each(Object.entries(ENDINGS))('a life whose entity is %s', (_, end) => {
  test('fires from its own body and weapon, and then no more', () => {
    const duel = createDuel()
    const { life } = duel
    end(duel)
    duel.runTo(1020)
    expect([duel.life, duel.fateAt(1040, life)]).toEqual([life + 1, 'hit'])
    expect(duel.results[0]).toMatchObject({ origin: ORIGIN, hits: [{ entity: duel.target, damage: 10 }] })
    expect(duel.fateAt(1150, life)).toBe('dead')
  })

  test('fires nothing without dyingShots', () => {
    const duel = createDuel({ fairness: { dyingShots: false } })
    const { life } = duel
    end(duel)
    expect(duel.fateAt(1020, life)).toBe('dead')
  })
})

test.each([
  [500, 130, 'hit'],
  [500, 140, 'dead'],
  [100, 100, 'hit'],
  [100, 110, 'dead'],
])('with a window of %d ms, a shot that arrives %d ms after its death is %s', (maxRewindMs, afterMs, fate) => {
  const { rewind, shooter, life, fateAt } = createDuel({ maxRewindMs })
  rewind.kill(shooter)
  expect(fateAt(1000 + afterMs, life)).toBe(fate)
})

test.each([
  [20, ['hit', 'hit']],
  [50, ['hit', 'dead']],
])(
  'two shots that arrive %d ms after a death have the same fate however long the driver keeps them',
  (afterMs, fates) => {
    for (const keptMs of [0, 100]) {
      const { rewind, shooter, life, arrive, fire, runTo, results } = createDuel()
      rewind.kill(shooter)
      runTo(1000 + afterMs)
      const shots = [arrive(), arrive()]
      runTo(1000 + afterMs + keptMs)
      for (const shot of shots) fire(life, shot)
      runTo(1500)
      expect(results.map(({ reason, status }) => reason ?? status)).toEqual(fates)
    }
  },
)

test('a shot from a corpse does not count for a respawn in the same place, and costs the new life nothing', () => {
  const duel = createDuel()
  duel.rewind.kill(duel.shooter)
  duel.tick()
  const corpse = duel.life
  duel.rewind.respawn(duel.shooter)
  expect([duel.fateAt(1020, corpse), duel.rewind.components.Weapon.ammo[duel.shooter]]).toEqual(['dead', 5])
  expect(duel.fateAt(1030, duel.life)).toBe('hit')
})

test('a client cannot go back to a life that it has left, nor name one that it was never shown', () => {
  const duel = createDuel()
  const { life } = duel
  duel.rewind.respawn(duel.shooter)
  const fates = [life + 1, life, life + 2, NaN, 0].map((named) => duel.fateAt(1010, named))
  expect(fates).toEqual(['hit', 'dead', 'dead', 'dead', 'dead'])
  expect([duel.rewind.counters.rejections.dead, duel.rewind.counters.shots.hit]).toEqual([4, 1])
})

test("a change of weapon that crosses a respawn still comes before the last life's shot", () => {
  const { rewind, shooter, life, fateAt, results } = createDuel()
  rewind.equip(shooter, [CARBINE, { ...RIFLE, damage: 77 }])
  rewind.respawn(shooter)
  rewind.select(shooter, 1)
  expect([fateAt(1020, life), results[0].hits[0].damage]).toEqual(['hit', 77])
})

test("a removed entity's shot is credited to its player's new one, or to none, and never to the next holder of its id", () => {
  const { world, shooter, life, bind, spawn, fateAt, results } = createDuel()
  bind(undefined)
  removeEntity(world, shooter)
  expect(spawn([9, 0, 0])).toBe(shooter)
  fateAt(1000, life)
  const next = addEntity(world)
  bind(next)
  fateAt(1100, life)
  expect(results).toMatchObject([
    { status: 'hit', shooter: -1 },
    { status: 'hit', shooter: next },
  ])
})

test('a removed body that was backing away does not stop its own last shot', () => {
  const { world, shooter, life, bind, arrive, fire, tick, results } = createDuel({}, (ms) => [0, 0, (1000 - ms) / 50])
  const shot = arrive()
  bind(undefined)
  removeEntity(world, shooter)
  fire(life, shot)
  tick()
  expect(results).toMatchObject([{ status: 'hit' }])
})

test('a shot that waits 300 ms in the driver is judged at the far end of the window all the same', () => {
  const { plugin, player, life, fire, runTo, results } = createDuel()
  const view = plugin.viewOfShot(player, { arrival: 1000, echo: 500 })
  runTo(1290)
  fire(life, { view, origin: ORIGIN })
  runTo(1300)
  expect(results).toMatchObject([{ status: 'hit', time: 500 }])
})

test('shots that the driver kept and then fired together still have their results a cooldown apart', () => {
  const { life, arrive, fire, runTo, tick } = createDuel()
  const shots = [1000, 1100, 1200].map((ms) => [runTo(ms), arrive()][1])
  for (const shot of shots) fire(life, shot)
  const times = Array.from({ length: 30 }, (_, index) => tick().map(() => 1210 + 10 * index))
  expect(times.flat()).toEqual([1210, 1290, 1390])
})

test('every shot of a flood is counted once, and has one result unless fire says that it has none', () => {
  const { rewind, life, fire, runTo, results } = createDuel()
  const taken = Array.from({ length: 1000 }, () => fire(life)).filter(Boolean)
  runTo(2000)
  expect([taken.length, results.length]).toEqual([256, 256])
  expect(rewind.counters.shots).toEqual({ hit: 3, miss: 0, rejected: 997 })
})

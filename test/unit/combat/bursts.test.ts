import { removeEntity } from 'bitecs'
import { createArsenal, type WeaponOptions } from 'bitecs-rewind'
import { describe, expect, test } from 'vitest'
import { createGame as createNetGame, tap } from '../net/game.ts'
import { AHEAD, createGame, ORIGIN } from '../plugin/game.ts'

const LAG_MS = 40
const WIDE = [1, 0, 0]

/** A shooter whose packets come every 10 ms with an echo, unless `isSilent`, and a target that stands in its line. */
function createDuel(
  weapon: Partial<WeaponOptions>,
  path: Parameters<ReturnType<typeof createGame>['spawn']>[0] = [0, 0, 10],
) {
  const game = createGame()
  const { rewind, clock } = game
  const shooter = game.spawnShooter(weapon, LAG_MS)
  const target = game.spawn(path)
  const log: { ms: number; id: number; fate: string }[] = []
  let id = 0
  return {
    ...game,
    shooter,
    target,
    log,
    hitTimes: () => log.filter(({ fate }) => fate === 'hit').map(({ ms }) => ms),
    run(untilMs: number, isSilent = false) {
      while (clock.now < untilMs) {
        if (!isSilent) rewind.reportEcho(shooter, clock.now - LAG_MS)
        for (const result of game.tick())
          log.push({ ms: clock.now, id: result.id, fate: result.reason ?? result.status })
      }
    },
    /** A shot arrives that says it left `agoMs` ago. */
    fire(agoMs = 0, direction = AHEAD) {
      rewind.fire(shooter, { origin: ORIGIN, direction }, { id: id++, echo: clock.now - LAG_MS - agoMs })
    },
  }
}

describe('six shots of a 50 ms weapon in one tick hit 50 ms apart', () => {
  test.each([
    ['after a rest', false, () => 0],
    ['after a rest, with older echoes', false, (shot: number) => 250 - 50 * shot],
    ['after a silence, with the echoes that an outage would give', true, (shot: number) => 250 - 50 * shot],
    ['after a silence, all with its oldest echo', true, () => 1000],
  ])('%s', (_, isSilent, agoOf) => {
    const { run, fire, hitTimes } = createDuel({ cooldownMs: 50 })
    run(1000)
    run(2000, isSilent)
    for (let shot = 0; shot < 6; shot++) fire(agoOf(shot))
    run(3000)
    expect(hitTimes()).toEqual([2010, 2050, 2100, 2150, 2200, 2250])
  })

  test('with no echo at all', () => {
    const { rewind, shooter, run, hitTimes } = createDuel({ cooldownMs: 50 })
    run(2000, true)
    for (let shot = 0; shot < 6; shot++) rewind.fire(shooter, { origin: ORIGIN, direction: AHEAD })
    run(3000, true)
    expect(hitTimes()).toEqual([2010, 2050, 2100, 2150, 2200, 2250])
  })
})

test('rockets that come together are handed to the game a cooldown apart', () => {
  const { run, fire, log } = createDuel({ cooldownMs: 200, projectile: { speed: 5 } })
  run(1000)
  for (let shot = 0; shot < 2; shot++) fire()
  run(2000)
  expect(log.map(({ ms }) => ms)).toEqual([1010, 1200])
})

test('a hit that comes early in a reload waits for its end', () => {
  const { rewind, shooter, run, fire, hitTimes } = createDuel({ magazine: 5, ammo: 0, reloadMs: 1000 })
  run(1000, true)
  rewind.reload(shooter)
  run(1800, true)
  fire()
  run(3000, true)
  expect(hitTimes()).toEqual([2000])
})

test.each([
  ['of one instant', 100, 400, 0, ['hit', 'reloading']],
  ['of one instant, with no cooldown', 0, 300, 0, ['hit', 'reloading']],
  ['of one instant, with a reload that is within the limit', 100, 240, 0, ['hit', 'hit']],
  ['that an outage bunched', 100, 400, 400, ['hit', 'hit']],
])('a reload counts between two shots %s', (_, cooldownMs, reloadMs, apartMs, fates) => {
  const { rewind, shooter, run, fire, log } = createDuel({ cooldownMs, magazine: 1, reloadMs })
  run(1000)
  run(2000, true)
  fire(apartMs)
  rewind.reload(shooter)
  fire()
  run(3000)
  expect(log.map(({ fate }) => fate)).toEqual(fates)
})

test('a weapon faster than the tick keeps its rate, and no hit of it waits over a tick', () => {
  const { run, fire, clock, hitTimes } = createDuel({ cooldownMs: 2 })
  run(1000)
  while (clock.now < 2000) {
    for (let shot = 0; shot < 5; shot++) fire()
    run(clock.now + 10)
  }
  expect(hitTimes()).toHaveLength(500)
})

describe('an outage of 2 s', () => {
  function playOutage(duel: ReturnType<typeof createDuel>, direction = AHEAD) {
    duel.run(1000)
    duel.run(3000, true)
    for (let agoMs = 1900; agoMs >= 0; agoMs -= 100) duel.fire(agoMs, direction)
  }

  test.each([
    ['hit', AHEAD],
    ['miss', WIDE],
  ])("has a window's worth of its shots %s, a cooldown apart and in order, and the rest refused", (fate, direction) => {
    const duel = createDuel({ cooldownMs: 100 })
    playOutage(duel, direction)
    duel.run(6000)
    const times = duel.log.filter((shot) => shot.fate === fate).map(({ ms }) => ms)
    expect(times).toEqual([3010, 3100, 3200, 3300, 3400, 3500])
    expect(duel.log.map(({ id }) => id)).toEqual([...Array(20).keys()])
  })

  test("makes one moment's aim worth 250 ms of bullets", () => {
    const duel = createDuel({ cooldownMs: 100 }, (ms) => [(ms - 2500) / 100, 0, 10])
    playOutage(duel)
    duel.run(6000)
    expect(duel.hitTimes()).toEqual([3010, 3100, 3200])
  })

  test('takes no time off a reload', () => {
    const { rewind, shooter, run, fire, log } = createDuel({ cooldownMs: 100, magazine: 5, ammo: 0, reloadMs: 1500 })
    run(1000)
    run(3000, true)
    rewind.reload(shooter)
    fire(400)
    run(4100)
    fire()
    run(5000)
    expect(log).toMatchObject([{ fate: 'reloading' }, { fate: 'hit', ms: 4500 }])
  })
})

describe('hits that wait', () => {
  function afterFirstHit(change: (duel: ReturnType<typeof createDuel>) => void) {
    const duel = createDuel({ cooldownMs: 100 })
    duel.run(1000)
    for (let shot = 0; shot < 3; shot++) duel.fire()
    duel.run(1010)
    change(duel)
    duel.run(1500, true)
    return duel.log.map(({ ms, fate }) => `${fate} ${ms}`)
  }

  test.each([
    ['dies', ({ rewind, target }) => rewind.kill(target)],
    ['respawns', ({ rewind, target }) => rewind.respawn(target)],
    ['gives its id to another', ({ world, target, spawn }) => [removeEntity(world, target), spawn([0, 0, 10])]],
  ])('are harmless, and no sooner, when their target %s', (_, change) => {
    expect(afterFirstHit(change)).toEqual(['hit 1010', 'miss 1100', 'miss 1200'])
  })

  test('do not outlast their shooter by more than a round trip and a view delay', () => {
    expect(afterFirstHit(({ rewind, shooter }) => rewind.kill(shooter))).toEqual(['hit 1010', 'dead 1100', 'dead 1200'])
    expect(afterFirstHit(({ rewind, shooter }) => rewind.untrack(shooter))).toEqual([
      'hit 1010',
      'removed 1100',
      'removed 1200',
    ])
  })

  test("hold up no one else's, and no flood piles up behind them", () => {
    const { rewind, spawnShooter, run, fire, log, clock } = createDuel({ cooldownMs: 240 })
    const other = spawnShooter({}, 0, [5, 0, 10])
    run(1000)
    while (clock.now < 1200) {
      for (let shot = 0; shot < 250; shot++) fire()
      rewind.fire(other, { origin: [5, 0, 10], direction: [-1, 0, 0] }, { id: -1 })
      run(clock.now + 10)
    }
    expect(log.filter(({ id, fate }) => id === -1 && fate === 'hit')).toHaveLength(20)
    run(2000)
    expect(log.filter(({ id }) => id !== -1).length).toBeLessThan(300)
  })
})

test.each([200, 400])('the net driver refuses no shot that an outage of %d ms held up', async (outageMs) => {
  const game = await createNetGame()
  const target = game.spawn(0, 0, 20)
  let endsAt = 0
  const hold = (bytes, pass) => game.clock.at(Math.max(game.clock.now() + 20, endsAt), () => pass(bytes))
  const player = await game.join({}, { wrap: tap({ up: hold, down: hold }) })
  const weapon = { damage: 1, range: 100, cooldownMs: 100 }
  game.rewind.equip(player.connection.entity, weapon)
  const gun = createArsenal(weapon)
  let fired = 0
  player.frame = () => {
    player.client.input({ step: 0, count: 0 })
    if (gun.fire(game.clock.now())) fired = player.shootAt(target)
  }
  await game.run(1000)
  endsAt = game.clock.now() + outageMs
  await game.run(outageMs + 1000)
  player.frame = () => {}
  await game.run(outageMs + 1000)
  expect(player.verdicts.map(({ reason, status }) => reason ?? status)).toEqual(Array(fired).fill('hit'))
  expect(fired).toBeGreaterThan(outageMs / 100)
})

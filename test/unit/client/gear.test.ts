import { addEntity, query, removeEntity } from 'bitecs'
import { createWalls, poseFromColumns } from 'bitecs-rewind'
import { createShooter } from 'bitecs-rewind/shooter'
import { describe, expect, test } from 'vitest'
import { createGame, MOBILE, rig, STEADY } from './game.ts'

const SLOW = { upMs: 100, downMs: 100 }
const AHEAD = { origin: [0, 1.3, 0], direction: [0, 0, -1] }
const RIFLE = { name: 'rifle', damage: 10, range: 100, cooldownMs: 100, magazine: 10, reloadMs: 500 }
const PISTOL = { ...RIFLE, name: 'pistol', magazine: 4 }
const SINGLE = { damage: 1, range: 100, cooldownMs: 0 }
const DOUBLE = { ...SINGLE, pellets: 2 }
const LAUNCHER = { damage: 80, range: 60, cooldownMs: 500, projectile: { speed: 30, untilImpact: true } }

function arm({ client, world, components: { Position, Rotation, State, Rocket } }, options) {
  const targets = [{ rig, write: poseFromColumns(Position, Rotation), entities: () => query(world, [State]) }]
  return createShooter(client, { targets, spawnProjectile: () => addEntity(world, Position, Rocket), ...options })
}

describe('a rocket that the library flies', () => {
  async function createDuel(wallDistance, shooterOptions = {}) {
    const { occluder } = createWalls([{ center: [0, 0, -wallDistance - 1], halfExtents: [9, 9, 1] }])
    const game = await createGame({ weapons: LAUNCHER, occluder })
    const { Position, Rocket } = game.components
    game.damage = () => {
      for (const result of game.rewind.results) game.server.launch(addEntity(game.world, Position, Rocket), result)
    }
    async function join(link) {
      const seen = { impacts: [], distances: [] }
      const onImpact = (impact) =>
        seen.impacts.push({ ...impact, at: game.clock.now(), drawnTo: seen.distances.at(-1) })
      const player = await game.join(link, { onImpact })
      player.render = () => {
        for (const eid of query(player.world, [player.components.Rocket]))
          seen.distances.push(-player.components.Position.z[eid])
      }
      return Object.assign(player, seen)
    }
    const [owner, watcher] = [await join(STEADY), await join({ upMs: 10, downMs: 10 })]
    const shooter = arm(owner, { weapons: LAUNCHER, occluder, ...shooterOptions })
    return { game, owner, watcher, shooter }
  }

  test.each([1, 5, 7, 8, 12, 40])(
    'reaches a wall at %d m and then explodes, once for each player',
    async (distance) => {
      const { game, owner, watcher, shooter } = await createDuel(distance)
      const firedAt = game.clock.now()
      shooter.fire(AHEAD)
      await game.run(2000)
      for (const { impacts, distances } of [owner, watcher]) {
        expect(impacts).toMatchObject([{ point: [0, expect.closeTo(1.3), expect.closeTo(-distance)], isSpent: false }])
        expect(distances).toEqual(distances.toSorted((a, b) => a - b))
      }
      expect(watcher.impacts[0].drawnTo).toBeCloseTo(distance, 2)
      expect(watcher.impacts[0].shooter).toBe(watcher.client.toClient(owner.eid))
      // A predicted impact comes in the frame that reaches the wall. The server's follows a short rest at the wall.
      const { at, isPredicted, drawnTo } = owner.impacts[0]
      expect(at - firedAt - (1000 * distance) / 30).toBeLessThan(isPredicted ? 8 : 75)
      expect(distance - drawnTo).toBeLessThan(0.25)
      expect(query(game.world, [game.components.Rocket])).toHaveLength(0)
      for (const { world, components } of [owner, watcher]) expect(query(world, [components.Rocket])).toHaveLength(0)
    },
  )

  test('names the body that it struck', async () => {
    const { game, owner, watcher, shooter } = await createDuel(40)
    const target = game.spawn(0, 0, -3)
    await game.run(500)
    shooter.fire(AHEAD)
    await game.run(1000)
    for (const { impacts, client } of [owner, watcher])
      expect(impacts).toMatchObject([{ target: client.toClient(target) }])
    expect(owner.impacts[0].isPredicted).toBe(true)
  })

  test('explodes again where the server says, if the prediction was wrong', async () => {
    const { occluder } = createWalls([{ center: [0, 0, -3], halfExtents: [9, 9, 1] }])
    const { game, owner, shooter } = await createDuel(20, { occluder })
    shooter.fire(AHEAD)
    await game.run(2000)
    expect(owner.impacts.map(({ point, isPredicted }) => [Math.round(-point[2]), isPredicted])).toEqual([
      [2, true],
      [20, false],
    ])
  })

  test('from behind cover, under fog, explodes for a watcher who is told nothing of its shooter', async () => {
    const walls = createWalls([
      { center: [0, 0, -21], halfExtents: [30, 9, 1] },
      { center: [5, 0, 10], halfExtents: [1, 9, 20] },
    ])
    const game = await createGame({ weapons: LAUNCHER, occluder: walls.occluder, fog: { walls, maxSpeed: 6 } })
    const { Position, Rocket } = game.components
    game.damage = () =>
      game.rewind.results.map((result) => game.server.launch(addEntity(game.world, Position, Rocket), result))
    const [impacts, distances] = [[], []]
    const [owner, watcher] = [
      await game.join(),
      await game.join(STEADY, { onImpact: (impact) => impacts.push(impact) }),
    ]
    Position.x[watcher.eid] = 15
    game.rewind.teleport(watcher.eid)
    await game.run(1500)
    watcher.render = () => {
      for (const eid of query(watcher.world, [watcher.components.Rocket]))
        distances.push(-watcher.components.Position.z[eid])
    }
    owner.client.fire(AHEAD)
    await game.run(1500)
    expect(impacts).toMatchObject([{ shooter: undefined, point: [0, expect.closeTo(1.3), expect.closeTo(-20)] }])
    expect(Math.min(...distances)).toBeGreaterThan(8)
  })

  test('fired from absurdly far away, where every origin is kept, stops no tick', async () => {
    const game = await createGame({ weapons: LAUNCHER, rewind: { originToleranceExtents: Infinity } })
    const { Position } = game.components
    game.damage = () => game.rewind.results.map((result) => game.server.launch(addEntity(game.world, Position), result))
    const impacts = []
    const { client } = await game.join(STEADY, { onImpact: (impact) => impacts.push(impact) })
    client.fire({ ...AHEAD, origin: [1e30, 0, 0] })
    await game.run(3000)
    expect(impacts).toMatchObject([{ isSpent: true }])
  })

  test('has no impact once the game has removed it, and does not move the next holder of its id', async () => {
    const { game, watcher, shooter } = await createDuel(40)
    const impacts = []
    shooter.fire(AHEAD)
    await game.run(400)
    game.damage = () => impacts.push(...game.rewind.impacts)
    const [rocket] = query(game.world, [game.components.Rocket])
    removeEntity(game.world, rocket)
    expect(game.spawn(5, 5, 5)).toBe(rocket)
    await game.run(2000)
    expect([...impacts, ...watcher.impacts]).toEqual([])
    expect(watcher.sees(rocket, 'Position', 'z')).toBe(5)
  })
})

describe('syncWeapons', () => {
  async function createRange(link, options, shooterOptions) {
    const game = await createGame({ weapons: [RIFLE, PISTOL], syncWeapons: true, ...options })
    const player = await game.join(link)
    const shooter = arm(player, shooterOptions)
    await game.run(50)
    const roundsOf = (weapons) => weapons.map(({ name, ammo }) => `${name} ${ammo}`)
    const now = () => game.clock.now() - 123_456.7
    function expectInStep(rounds) {
      const onServer = roundsOf(game.rewind.weaponsOf(player.eid))
      expect(roundsOf(shooter.arsenal.weapons)).toEqual(onServer)
      expect(shooter.arsenal.held).toBe(game.rewind.components.Weapon.held[player.eid])
      if (rounds) expect(onServer).toEqual(rounds)
    }
    async function fire(count) {
      for (let left = count; left > 0; left--) {
        expect(shooter.fire(AHEAD)).toHaveLength(1)
        await game.run(101)
      }
    }
    return { game, player, shooter, arsenal: shooter.arsenal, now, fire, expectInStep }
  }

  test('a select and a reload reach the server in order with the shots, and the rounds on screen never jump', async () => {
    const { game, player, arsenal, now, fire, expectInStep } = await createRange(MOBILE)
    const shown = []
    player.render = () => shown.at(-1) === arsenal.ammo || shown.push(arsenal.ammo)
    await fire(2)
    arsenal.select(1)
    await game.run(20)
    await fire(3)
    arsenal.reload(now())
    await game.run(700)
    await fire(1)
    await game.run(1000)
    expect(shown).toEqual([9, 8, 4, 3, 2, 1, 4, 3])
    expect(game.results.map(({ weapon, status }) => `${weapon} ${status}`).join()).toBe(
      '0 miss,0 miss,1 miss,1 miss,1 miss,1 miss',
    )
    expectInStep(['rifle 8', 'pistol 3'])
  })

  test('a pick-up, a drop, rounds from the game and a respawn all reach the client', async () => {
    const { game, player, arsenal, fire, expectInStep } = await createRange(SLOW)
    const { rewind } = game
    await fire(2)
    const changes = [
      [
        () => rewind.pickUp(player.eid, { ...PISTOL, name: 'revolver', ammo: 1 }),
        ['rifle 8', 'pistol 4', 'revolver 1'],
      ],
      [() => rewind.drop(player.eid), ['pistol 4', 'revolver 1']],
      [() => (rewind.components.Weapon.ammo[player.eid] = 2), ['pistol 2', 'revolver 1']],
      [() => rewind.respawn(player.eid), ['rifle 10', 'pistol 4']],
    ]
    for (const [change, rounds] of changes) {
      await game.run(100)
      change()
      await game.run(300)
      expectInStep(rounds)
    }
    expect(arsenal.weapon.name).toBe('rifle')
  })

  function replaceBody(game, { connection }, weapons) {
    removeEntity(game.world, connection.entity)
    connection.bind(game.spawn())
    game.rewind.equip(connection.entity, weapons)
  }

  /** Holds the trigger through `changes`. Each fate is the pellets that the client drew, and what the server made of them. */
  async function fatesOf({ game, player, shooter }, changes) {
    const pellets = []
    player.shoot = () => pellets.push(...shooter.fire(AHEAD).map(({ directions }) => directions.length))
    await changes()
    player.shoot = () => {}
    await game.run(1500)
    expect(game.results).toHaveLength(pellets.length)
    return game.results.map(({ reason, directions }, at) => `${pellets[at]} ${reason ?? directions.length}`)
  }

  const LOSSY = { ...MOBILE, loss: 0.3 }

  test.each([
    ['a pick-up', ({ rewind }, { eid }) => rewind.pickUp(eid, DOUBLE, 0)],
    ['a drop', ({ rewind }, { eid }) => rewind.drop(eid)],
    ['an equip', ({ rewind }, { eid }) => rewind.equip(eid, DOUBLE)],
    ['the game’s own select', ({ rewind }, { eid }) => rewind.select(eid, 1)],
  ])('on a lossy link, a click never fires another weapon after %s, and the new one loses none', async (_, change) => {
    const range = await createRange(LOSSY, { weapons: [SINGLE, DOUBLE] })
    const { game, player } = range
    const fates = await fatesOf(range, async () => {
      for (let round = 0; round < 5; round++) {
        change(game, player)
        await game.run(1000)
        game.rewind.equip(player.eid, [SINGLE, DOUBLE])
        await game.run(1000)
      }
    })
    const round = ['1 unarmed', '2 2', '2 unarmed', '1 1']
    expect(fates.filter((fate, at) => fate !== fates[at - 1])).toEqual(Array(5).fill(round).flat())
  })

  const RENEWALS = [
    ['a respawn', (game, { eid }) => game.rewind.respawn(eid)],
    ['a new body', (game, player) => replaceBody(game, player, [SINGLE, DOUBLE])],
  ]

  test.each(RENEWALS)('a click never fires another weapon when a client hears of %s first', async (_, renew) => {
    const range = await createRange(LOSSY, { weapons: [SINGLE, DOUBLE] })
    const { game, player } = range
    const fates = await fatesOf(range, async () => {
      for (let round = 0; round < 20; round++) {
        game.rewind.pickUp(player.connection.entity, DOUBLE, 0)
        await game.run(500)
        renew(game, player)
        await game.run(500)
      }
    })
    expect(new Set(fates.filter((fate) => /\d$/.test(fate)))).toEqual(new Set(['1 1', '2 2']))
  })

  test('a click after a refused select does not fire the weapon that stayed in hand', async () => {
    const range = await createRange(SLOW, { weapons: [SINGLE, DOUBLE], onSelect: () => false })
    range.arsenal.select(1)
    const fates = await fatesOf(range, () => range.game.run(500))
    expect([...new Set(fates)]).toEqual(['2 unarmed', '1 1'])
  })

  test.each(RENEWALS)(
    'a select that crosses %s holds for the old life’s last shots, and for the new',
    async (_, renew) => {
      const range = await createRange(SLOW, { weapons: [SINGLE, DOUBLE] })
      const { game, player, arsenal } = range
      renew(game, player)
      arsenal.select(1)
      const fates = await fatesOf(range, () => game.run(500))
      expect([...new Set(fates)]).toEqual(['2 2'])
      expect([arsenal.held, game.rewind.components.Weapon.held[player.connection.entity]]).toEqual([1, 1])
    },
  )

  test('a shooter that the page has replaced does not make the new one lose shots', async () => {
    const range = await createRange(SLOW, { weapons: [SINGLE, DOUBLE] })
    const shooter = arm(range.player)
    await range.game.run(50)
    const fates = await fatesOf({ ...range, shooter }, async () => {
      for (const index of [1, 0]) {
        shooter.arsenal.select(index)
        await range.game.run(100)
      }
      await range.game.run(500)
    })
    expect([...new Set(fates)]).toEqual(['2 2', '1 1'])
  })

  test('a player who returns from watching has its own weapon in the first frame that shows its body', async () => {
    const range = await createRange(SLOW, { weapons: SINGLE })
    const { game, player } = range
    const other = await game.join()
    game.rewind.equip(other.eid, DOUBLE)
    player.connection.watch(other.eid)
    await game.run(1000)
    player.connection.watch(null)
    expect(new Set(await fatesOf(range, () => game.run(500)))).toEqual(new Set(['1 1']))
  })

  test('a refused reload or select is taken back, and a short reload is cut', async () => {
    let spare = 0
    function onReload(_, wanted) {
      const rounds = Math.min(wanted, spare)
      spare -= rounds
      return rounds
    }
    const { game, arsenal, now, fire, expectInStep } = await createRange(SLOW, { onReload, onSelect: () => false })
    await fire(5)
    arsenal.reload(now())
    arsenal.select(1)
    await game.run(300)
    expectInStep(['rifle 5', 'pistol 4'])
    await fire(1)
    spare = 2
    arsenal.reload(now())
    await game.run(300)
    expectInStep(['rifle 6', 'pistol 4'])
    expect(arsenal.readyAt - now()).toBeCloseTo(200, -1.8)
  })

  test('a player with no weapon cannot fire until it gets one, and takes spreadOf from its own list', async () => {
    const spreadOf = () => 3
    const { game, player, shooter, arsenal } = await createRange(
      STEADY,
      { weapons: undefined },
      { weapons: { ...PISTOL, spreadOf } },
    )
    expect(shooter.fire(AHEAD)).toEqual([])
    game.rewind.equip(player.eid, { ...PISTOL, spreadOf })
    await game.run(200)
    expect(arsenal.weapon.spreadOf).toBe(spreadOf)
    expect(shooter.fire(AHEAD)).toHaveLength(1)
  })

  test('without it, the client’s select changes nothing on the server', async () => {
    const { game, player, arsenal } = await createRange(
      STEADY,
      { syncWeapons: undefined },
      { weapons: [RIFLE, PISTOL] },
    )
    arsenal.select(1)
    await game.run(500)
    expect([arsenal.held, game.rewind.components.Weapon.held[player.eid]]).toEqual([1, 0])
  })

  test.each([
    ['200 ms', SLOW],
    ['a mobile link', MOBILE],
  ])('at %s, every shot of a weapon with bloom goes where it was predicted', async (_, link) => {
    const bloom = { degreesPerShot: 1, maxDegrees: 5, recoveryDegreesPerSecond: 4 }
    const weapons = { damage: 1, range: 100, cooldownMs: 60, pattern: 'shared', bloom }
    const { game, player, shooter } = await createRange(link, { weapons })
    const shots = []
    player.shoot = () => Math.sin(game.clock.now() / 230) > -0.3 && shots.push(...shooter.fire(AHEAD))
    await game.run(10_000)
    player.shoot = () => {}
    await game.run(1000)
    expect(game.results.length).toBeGreaterThan(90)
    const degreesOf = ({ directions: [[x, y]] }) => (Math.asin(Math.hypot(x, y)) * 180) / Math.PI
    expect(Math.max(...shots.map(degreesOf))).toBeGreaterThan(4)
    expect(game.results.map(degreesOf)).toEqual(shots.map((shot) => expect.closeTo(degreesOf(shot), 2)))
  })
})

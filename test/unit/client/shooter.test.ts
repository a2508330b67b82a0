import { addComponent, addEntity, query, removeEntity } from 'bitecs'
import { createWalls, poseFromColumns } from 'bitecs-rewind'
import { createShooter } from 'bitecs-rewind/shooter'
import { describe, expect, test } from 'vitest'
import { seeded } from '../net/game.ts'
import { createGame, film, MOBILE, rig, STEADY, stepsOf } from './game.ts'

const RIFLE = { damage: 10, range: 100, cooldownMs: 100, zones: { head: 4 } }
const SHOTGUN = { ...RIFLE, pellets: 12, spreadDegrees: 3, pattern: 'shared', falloff: { from: 5, to: 20, keep: 0.3 } }
const PIERCER = { ...RIFLE, radius: 0.03, penetration: { flesh: 0.5, wood: 0.7 } }
const LAUNCHER = { damage: 50, range: 100, cooldownMs: 500, projectile: { speed: 30, gravity: [0, -2, 0] } }
const EYE = 1.6

const { occluder } = createWalls([
  { center: [-2, 1, -6], halfExtents: [0.5, 1, 0.1], material: 'wood' },
  { center: [2, 1, -6], halfExtents: [0.5, 1, 0.1], material: 'stone' },
])

function arm(player, weapons, more = {}) {
  const { Position, Rotation, State } = player.components
  const targets = [{ rig, write: poseFromColumns(Position, Rotation), entities: () => query(player.world, [State]) }]
  return createShooter(player.client, { weapons, targets, occluder, ...more })
}

const aimAt = (x, y, z) => ({ origin: [0, EYE, 0], direction: [x, y - EYE, z] })

describe('hits', () => {
  test('a still head is hit at once, where the verdict then says', async () => {
    const game = await createGame({ weapons: RIFLE, occluder })
    const target = game.spawn(0, 0, -10)
    const player = await game.join()
    const shooter = arm(player, RIFLE)
    const previewed = shooter.preview(aimAt(0, 1.68, -10))
    const [shot] = shooter.fire(aimAt(0, 1.68, -10))
    expect(shot.hits).toMatchObject([{ entity: player.client.toClient(target), zone: 'head', damage: 40 }])
    expect(previewed).toEqual(shot)
    await game.run(300)
    expect(player.verdicts).toMatchObject([{ shot: shot.shot, status: 'hit', isMispredicted: false }])
    for (const axis of [0, 1, 2])
      expect(player.verdicts[0].hits[0].point[axis]).toBeCloseTo(shot.hits[0].point[axis], 2)
  })

  test('a wall stops the shot, and says where', async () => {
    const game = await createGame({ weapons: RIFLE, occluder })
    game.spawn(4, 0, -12)
    const [{ hits, walls }] = arm(await game.join(), RIFLE).fire(aimAt(4, EYE, -12))
    expect(hits).toEqual([])
    expect(walls).toMatchObject([{ material: 'stone', isPierced: false }])
    expect(walls[0].point[2]).toBeCloseTo(-5.9, 6)
  })

  test.each([
    ['rifle', RIFLE],
    ['shotgun', SHOTGUN],
    ['piercing gun', PIERCER],
  ])(
    'a %s agrees with the server on figures that dodge, spin and pass walls, over a mobile link',
    async (_, weapons) => {
      const game = await createGame({ weapons, occluder, viewDelayMs: 150 })
      const { Position, Rotation } = game.components
      const random = seeded(3)
      const runners = [8, 9, 11].map((away) => ({ eid: game.spawn(0, 0, -away), speed: 0.1, yaw: 0 }))
      game.move = () => {
        for (const runner of runners) {
          if (random() < 0.05 || Position.x[runner.eid] * Math.sign(runner.speed) > 4) runner.speed *= -1
          runner.yaw += random() < 0.1 ? 2 * random() : 0
          Position.x[runner.eid] += runner.speed
          Rotation.y[runner.eid] = Math.sin(runner.yaw / 2)
          Rotation.w[runner.eid] = Math.cos(runner.yaw / 2)
        }
      }
      const player = await game.join(MOBILE)
      const shooter = arm(player, weapons)
      const shots = []
      player.shoot = () => {
        const { eid } = runners[Math.floor(3 * random())]
        shots.push(...shooter.fire(aimAt(player.sees(eid) + 0.8 * (random() - 0.5), 1.9 * random(), Position.z[eid])))
      }
      await game.run(40_000)
      const zonesOf = ({ hits }) => [...new Set(hits.map(({ entity, zone }) => `${entity} ${zone}`))].sort().join()
      const wrong = player.verdicts.filter((verdict) => zonesOf(verdict) !== zonesOf(shots[verdict.shot - 1]))
      expect(player.verdicts.length).toBeGreaterThan(390)
      expect(shots.filter(({ hits }) => hits.length > 0).length).toBeGreaterThan(100)
      expect(shots.filter(({ walls }) => walls.length > 0).length).toBeGreaterThan(40)
      expect(wrong.length).toBeLessThanOrEqual(1)
      expect(player.verdicts.filter(({ isMispredicted }) => isMispredicted).length).toBeLessThanOrEqual(1)
    },
  )

  test.each([
    ['the target is invulnerable', (game, target) => (game.rewind.components.Hitbox.invulnerable[target] = 1)],
    ['the shot is refused', (game, _, player) => game.rewind.kill(player.eid)],
    ['the damage differs', (game, _, player) => game.rewind.equip(player.eid, { ...RIFLE, damage: 11 })],
  ])('the verdict says that the prediction was wrong when %s', async (_, change) => {
    const game = await createGame({ weapons: RIFLE })
    const target = game.spawn(0, 0, -10)
    const player = await game.join()
    change(game, target, player)
    await game.run(1000)
    expect(arm(player, RIFLE).fire(aimAt(0, 1.2, -10))[0].hits).toHaveLength(1)
    await game.run(300)
    expect(player.verdicts).toMatchObject([{ isMispredicted: true }])
  })

  test('only the targets near a shot are posed, and one that has risen from the ground is still met', async () => {
    const game = await createGame()
    for (let index = 0; index < 100; index++) game.spawn(10 * index, 0, -10)
    const player = await game.join()
    const { Position, State } = player.components
    let [posed, lift] = [0, 0]
    function write(eid, pose) {
      pose.set([Position.x[eid], lift, Position.z[eid], 0, 0, 0, 1])
      posed++
    }
    const shooter = arm(player, RIFLE, {
      targets: [{ rig, write, entities: () => query(player.world, [State]) }],
      originToleranceExtents: Infinity,
    })
    const hitsAt = (y) => shooter.preview({ origin: [500, y, 0], direction: [0, 0, -1] }).hits.length
    expect([hitsAt(1.2), posed]).toEqual([1, 101])
    lift = 1.5
    expect([hitsAt(3.2), posed]).toEqual([1, 104])
    lift = 50
    expect([hitsAt(51.2), hitsAt(51.2)]).toEqual([0, 1])
  })

  test("from a third-person camera are the server's, pellet for pellet", async () => {
    const weapons = { ...RIFLE, pellets: 12, spreadDegrees: 3, pattern: 'shared' }
    const game = await createGame({ weapons })
    const target = game.spawn(0, 0, -8)
    const player = await game.join()
    const [shot] = arm(player, weapons).fire({ origin: [1, 2, 3], direction: [-1, -0.8, -11] })
    await game.run(300)
    expect([Math.abs(shot.origin[2]) < 0.5, shot.hits.length > 3]).toEqual([true, true])
    expect(shot.hits[0].entity).toBe(player.client.toClient(target))
    expect(player.verdicts).toMatchObject([{ status: 'hit', isMispredicted: false }])
  })

  test('a hit that removes its target was predicted rightly, though the verdict comes after it has gone', async () => {
    const game = await createGame({ weapons: RIFLE })
    const target = game.spawn(0, 0, -10)
    const player = await game.join()
    game.damage = () => game.rewind.results.length > 0 && removeEntity(game.world, target)
    arm(player, RIFLE).fire(aimAt(0, 1.2, -10))
    player.isHidden = true
    await game.run(600)
    player.isHidden = false
    await game.run(20)
    expect(player.verdicts).toMatchObject([{ status: 'hit', isMispredicted: false }])
  })
})

describe('the trigger', () => {
  test.each([8, 25, 144])(
    'held at %d frames a second, it fires 20 rounds a second, and the server refuses none',
    async (rate) => {
      const weapons = { ...RIFLE, cooldownMs: 50, magazine: 1000 }
      const game = await createGame({ weapons })
      const player = await game.join(STEADY, { frameMs: 1000 / rate })
      const shooter = arm(player, weapons)
      player.shoot = () => shooter.fire(aimAt(0, 1, -10))
      await game.run(5000)
      player.shoot = () => {}
      await game.run(500)
      expect(Math.abs(player.verdicts.length - 100)).toBeLessThanOrEqual(rate < 10 ? 6 : 1)
      expect(player.verdicts.filter(({ status }) => status === 'rejected')).toEqual([])
      expect(shooter.arsenal.ammo).toBe(game.rewind.components.Weapon.ammo[player.eid])
    },
  )

  test('an empty weapon sends nothing, and one with no cooldown fires once a call', async () => {
    const weapons = { ...RIFLE, cooldownMs: 0, magazine: 2 }
    const game = await createGame({ weapons })
    const player = await game.join()
    const shooter = arm(player, weapons)
    expect([1, 2, 3].map(() => shooter.fire(aimAt(0, 1, -10)).length)).toEqual([1, 1, 0])
    await game.run(300)
    expect(player.verdicts).toHaveLength(2)
  })

  test('bad input is named, and costs no round', async () => {
    const game = await createGame()
    const player = await game.join()
    const shooter = arm(player, { ...RIFLE, magazine: 5 })
    for (const aim of [aimAt(NaN, 0, 0), aimAt(0, EYE, 0), undefined, { origin: [1e39, 0, 0], direction: [1, 0, 0] }])
      expect(() => shooter.fire(aim)).toThrow('three finite numbers')
    expect(shooter.arsenal.ammo).toBe(5)
    expect(() => createShooter({}, { weapons: RIFLE, targets: [] })).toThrow('the object that createNetClient returned')
    expect(() => arm(player, RIFLE, { targets: [{ rig, write() {} }] })).toThrow('"targets.0.entities"')
    expect(() => arm(player, { ...RIFLE, range: -1 })).toThrow('"range"')
    expect(() => arm(player, RIFLE, { weapons: undefined }).fire(aimAt(0, EYE, 10))).toThrow('has no weapons')
  })
})

describe('projectiles', () => {
  async function createRange(conditions, options = {}) {
    const game = await createGame({ weapons: LAUNCHER, occluder, ...options })
    const { Position, Rocket } = game.components
    const velocities = new Map()
    game.move = () => {
      for (const [eid, velocity] of velocities) {
        Position.y[eid] += (velocity[1] - 1 / 60) / 60
        Position.z[eid] += velocity[2] / 60
        velocity[1] -= 2 / 60
      }
    }
    game.damage = () => {
      for (const result of game.rewind.results)
        for (const { status, position, velocity } of result.projectiles) {
          if (status !== 'flying') continue
          const eid = addEntity(game.world)
          for (const component of [Position, Rocket]) addComponent(game.world, eid, component)
          ;[Position.x[eid], Position.y[eid], Position.z[eid]] = position
          velocities.set(eid, velocity)
          game.server.launch(eid, result)
        }
    }
    const [player, other] = [await game.join(conditions), await game.join(conditions)]
    const shooter = arm(player, LAUNCHER, {
      spawnProjectile() {
        const eid = addEntity(player.world)
        addComponent(player.world, eid, player.components.Rocket)
        return eid
      },
    })
    return { game, player, other, shooter }
  }

  test('an occluder that throws during a flight is reported, and the frame goes on', async () => {
    const game = await createGame({ weapons: LAUNCHER })
    const errors = []
    const player = await game.join(STEADY, { onError: (error) => errors.push(error.cause) })
    const shooter = arm(player, LAUNCHER, {
      spawnProjectile: () => addEntity(player.world),
      occluder() {
        if (player.client.viewTime > firedAt) throw 'no level'
      },
    })
    const firedAt = player.client.viewTime
    shooter.fire(aimAt(0, EYE, -10))
    await game.run(300)
    expect(new Set(errors)).toEqual(new Set(['no level']))
    expect(player.verdicts).toHaveLength(1)
  })

  /** How far down the range each rocket on a screen is. */
  const rocketsOf = ({ world, components: { Position, Rocket } }) =>
    [...query(world, [Rocket])].map((eid) => -Position.z[eid])

  test.each([
    ['steady', STEADY],
    ['mobile', MOBILE],
  ])(
    'on a %s link the shooter sees one rocket in every frame, with no jump as the server takes over',
    async (_, link) => {
      const { game, player, shooter } = await createRange(link, { viewDelayMs: 150 })
      const [{ shot, hits }] = shooter.fire(aimAt(0, EYE, -10))
      expect([hits, rocketsOf(player)]).toEqual([[], [-0]])
      const frames = film(player, () => rocketsOf(player))
      await game.run(1500)
      expect(frames.filter((rockets) => rockets.length !== 1)).toEqual([])
      for (const step of stepsOf(frames.flat())) expect(Math.abs(step - 30 / 144)).toBeLessThan(0.04)
      expect(player.events).toEqual([
        { name: 'launch', shot, pellet: 0, entity: query(player.world, [player.components.Rocket])[0] },
      ])
      expect(player.client.toServer(player.events[0].entity)).toBeDefined()
    },
  )

  test('another player sees it leave the muzzle, and catch up at twice its speed', async () => {
    const { game, other, shooter } = await createRange(STEADY)
    const frames = film(other, () => rocketsOf(other))
    shooter.fire(aimAt(0, EYE, -10))
    await game.run(1500)
    const places = frames.flat()
    expect(places[0]).toBeCloseTo(0, 2)
    expect(Math.min(...stepsOf(places))).toBeGreaterThan(0.2)
    expect(Math.max(...stepsOf(places))).toBeLessThan(0.5)
    expect(stepsOf(places).at(-1)).toBeCloseTo(30 / 144, 2)
    expect(other.events).toEqual([])
  })

  test('the muzzle of a hidden shooter is not given away', async () => {
    const relevant = ({ id }, eid) => id === 1 || eid !== 1
    const { game, player, other, shooter } = await createRange(STEADY, { relevant })
    expect(other.client.toClient(player.eid)).toBeUndefined()
    const frames = film(other, () => rocketsOf(other))
    shooter.fire(aimAt(0, EYE, -10))
    await game.run(1000)
    expect(frames.flat()[0]).toBeGreaterThan(5)
  })

  test.each([
    ['a wall', () => aimAt(1, EYE, -3), 5.9],
    ['a body', () => aimAt(0, 1.2, -4), 4],
  ])("the shooter's rocket stops at %s", async (_, aim, distance) => {
    const { game, player, shooter } = await createRange({ upMs: 150, downMs: 150 })
    game.spawn(0, 0, -4)
    await game.run(1000)
    const frames = film(player, () => rocketsOf(player))
    shooter.fire(aim())
    await game.run(1500)
    expect(frames.flat().at(-1)).toBeGreaterThan(distance - 0.5)
    expect(frames.flat().at(-1)).toBeLessThan(distance)
  })

  test('it goes with a verdict that refuses it, and when the client closes', async () => {
    const { game, player, shooter } = await createRange(STEADY)
    game.rewind.kill(player.eid)
    await game.run(1000)
    shooter.fire(aimAt(0, EYE, -10))
    const frames = film(player, () => [player.verdicts.length, rocketsOf(player).length].join())
    await game.run(600)
    expect([...new Set(frames)]).toEqual(['0,1', '1,0'])
    expect(shooter.fire(aimAt(0, EYE, -10))).toHaveLength(1)
    player.client.close()
    expect(rocketsOf(player)).toEqual([])
  })

  test('launch needs the result of a projectile weapon', async () => {
    const game = await createGame()
    expect(() => game.server.launch(game.spawn(), { projectiles: [] })).toThrow('no result with projectiles')
    expect(() => game.server.launch(game.spawn(), { projectiles: [{}] }, 1)).toThrow('the pellet to launch is 1')
  })
})

import { addEntity, query } from 'bitecs'
import { createWalls, poseFromColumns } from 'bitecs-rewind'
import { createShooter } from 'bitecs-rewind/shooter'
import { describe, expect, test } from 'vitest'
import { createGame, rig, STEADY, stepsOf } from './game.ts'

const RIFLE = { damage: 10, range: 100, cooldownMs: 100, magazine: 30, reloadMs: 500 }
const LAUNCHER = { damage: 90, range: 100, cooldownMs: 100, magazine: 4, projectile: { speed: 20, untilImpact: true } }
const aimFrom = (z) => ({ origin: [0, 1.3, z], direction: [0, 0, -1] })

/** Two players with a rifle and a launcher, and a wall 20 m ahead of the first. */
async function createDuel() {
  const { occluder } = createWalls([{ center: [0, 0, -21], halfExtents: [9, 9, 1] }])
  const game = await createGame({ weapons: [RIFLE, LAUNCHER], occluder, syncWeapons: true, maxWatchMs: 2000 })
  game.damage = () => {
    const { Position, Rocket } = game.components
    for (const result of game.rewind.results)
      if (result.projectiles.length > 0) game.server.launch(addEntity(game.world, Position, Rocket), result)
  }
  async function join() {
    const [impacts, shots] = [[], []]
    const page = await game.join(STEADY, {
      onImpact: (impact) => impacts.push(impact),
      onWatchedShot: (shot) => shots.push({ ...shot, rockets: rockets() }),
    })
    const { client, world } = page
    const { Position, Rotation, State, Rocket } = page.components
    const rockets = () => Array.from(query(world, [Rocket]), (eid) => -Position.z[eid])
    const shooter = createShooter(client, {
      targets: [{ rig, write: poseFromColumns(Position, Rotation), entities: () => query(world, [State]) }],
      spawnProjectile: () => addEntity(world, Position, Rocket),
      occluder,
    })
    await game.run(100)
    return Object.assign(page, { shooter, impacts, shots, rockets })
  }
  return { game, player: await join(), watcher: await join() }
}

describe.each([0, 2000])('watching %i ms behind', (agoMs) => {
  test("the arsenal shows the watched player's ammunition as of the picture, and the watcher's own on return", async () => {
    const { game, player, watcher } = await createDuel()
    const { arsenal } = watcher.shooter
    watcher.shooter.fire(aimFrom(3))
    await game.run(300)
    watcher.connection.watch(player.eid, { agoMs })
    const spent = new Set()
    await game.run(200)
    watcher.frame = () => spent.add(30 - arsenal.ammo - watcher.shots.length)
    for (let shot = 0; shot < 3; shot++) {
      player.shooter.fire(aimFrom(0))
      await game.run(200)
    }
    await game.run(agoMs + 300)
    expect(arsenal.ammo).toBe(27)
    expect(Math.max(...[...spent].map(Math.abs))).toBeLessThanOrEqual(1)
    arsenal.select(1)
    await game.run(300)
    expect(arsenal.held).toBe(0)
    watcher.connection.watch(null)
    await game.run(200)
    expect([arsenal.held, arsenal.ammo]).toEqual([0, 29])
  })

  test("the watched player's rocket leaves its muzzle with the shot, flies evenly, and explodes once", async () => {
    const { game, player, watcher } = await createDuel()
    player.shooter.arsenal.select(1)
    watcher.connection.watch(player.eid, { agoMs })
    await game.run(1000)
    const frames = []
    watcher.frame = () => frames.push(watcher.rockets())
    player.shooter.fire(aimFrom(0))
    await game.run(agoMs + 2000)
    expect(watcher.shots).toMatchObject([{ weapon: 1, rockets: [expect.closeTo(0)] }])
    expect(Math.max(...frames.map((rockets) => rockets.length))).toBe(1)
    // It flies 14 cm in a frame.
    expect(Math.max(...stepsOf(frames.flat()).map(Math.abs))).toBeLessThan(0.3)
    const impact = { point: [0, expect.closeTo(1.3), expect.closeTo(-20)], shooter: watcher.client.watching.entity }
    expect([watcher.impacts, watcher.events]).toMatchObject([[impact], []])
  })
})

test("a player's own rocket does not fly on into the picture that it watches, and its launch is still told", async () => {
  const { game, player, watcher } = await createDuel()
  watcher.shooter.arsenal.select(1)
  await game.run(1000)
  watcher.shooter.fire({ origin: [0, 1.3, 3], direction: [1, 0, 0] })
  await game.run(10)
  watcher.connection.watch(player.eid, { agoMs: 2000 })
  await game.run(100)
  expect([watcher.client.watching.agoMs, watcher.rockets()]).toEqual([2000, []])
  watcher.connection.watch(null)
  await game.run(500)
  expect([watcher.rockets().length, watcher.events]).toMatchObject([1, [{ name: 'launch', shot: 1 }]])
})

test('a player who returns to play moves at once, and evenly', async () => {
  const game = await createGame()
  const [player, watcher] = [await game.join(), await game.join()]
  watcher.controls.x = 1
  await game.run(500)
  watcher.connection.watch(player.eid)
  await game.run(1000)
  const places = []
  watcher.render = () => watcher.client.watching || places.push(watcher.sees(watcher.eid))
  watcher.connection.watch(null)
  await game.run(1000)
  // It walks 4.2 cm in a frame, once its first input is made.
  const steps = stepsOf(places).slice(3)
  expect([Math.min(...steps), Math.max(...steps)]).toEqual([expect.closeTo(0.042, 2), expect.closeTo(0.042, 2)])
})

import { query, removeComponent, removeEntity } from 'bitecs'
import { poseFromColumns } from 'bitecs-rewind'
import { createShooter } from 'bitecs-rewind/shooter'
import { expect, test } from 'vitest'
import { seeded } from '../net/game.ts'
import { createGame, film, MOBILE, rig, STEADY, stepsOf, walk } from './game.ts'

const SLOW = { upMs: 100, downMs: 100 }
const FRAME_S = 1 / 144

/** Where an entity is on a deck that is turned by `yaw` about y. */
function onDeck({ Position }, eid, deck, yaw) {
  const [x, z] = [Position.x[eid] - Position.x[deck], Position.z[eid] - Position.z[deck]]
  return [x * Math.cos(yaw) - z * Math.sin(yaw), x * Math.sin(yaw) + z * Math.cos(yaw)]
}

function putOnDeck({ Position }, eid, deck, yaw, [x, z]) {
  Position.x[eid] = Position.x[deck] + x * Math.cos(yaw) + z * Math.sin(yaw)
  Position.z[eid] = Position.z[deck] - x * Math.sin(yaw) + z * Math.cos(yaw)
}

/** A deck that goes round a circle at 8 m/s, and turns by a radian a second. */
function addDeck(game) {
  const { components } = game
  const { Position, Rotation, State } = components
  const deck = game.spawn(0, -5, 0)
  const riders = new Set()
  let yaw = 0
  game.move = () => {
    const places = [...riders].map((eid) => onDeck(components, eid, deck, yaw))
    yaw += 1 / 60
    Position.x[deck] += (8 / 60) * Math.cos(yaw)
    Position.z[deck] -= (8 / 60) * Math.sin(yaw)
    State.yaw[deck] = yaw
    Rotation.y[deck] = Math.sin(yaw / 2)
    Rotation.w[deck] = Math.cos(yaw / 2)
    for (const [index, eid] of [...riders].entries()) putOnDeck(components, eid, deck, yaw, places[index])
  }
  function board(eid, place) {
    if (place) putOnDeck(components, eid, deck, yaw, place)
    riders.add(eid)
    game.server.attach(eid, deck)
  }
  function leave(eid) {
    riders.delete(eid)
    game.server.attach(eid, null)
  }
  return { deck, riders, board, leave }
}

/** How far from the place (3, 1) on the deck a player draws a rider, in each frame. */
const filmGap = (player, rider, deck) =>
  film(player, () => {
    const { components, client } = player
    const yaw = player.sees(deck, 'State', 'yaw')
    const [x, z] = onDeck(components, client.toClient(rider), client.toClient(deck), yaw)
    return Math.hypot(x - 3, z - 1)
  })

test.each([
  ['60 ms', { upMs: 30, downMs: 30 }],
  ['200 ms', SLOW],
  ['a mobile link', MOBILE],
])('at %s, a rider on a turning deck is drawn within 2 cm of its place, by itself and by others', async (_, link) => {
  const game = await createGame()
  const { deck, board } = addDeck(game)
  const [rider, watcher] = [await game.join(link), await game.join(link)]
  board(rider.eid, [3, 1])
  await game.run(1500)
  const gaps = [rider, watcher].map((player) => filmGap(player, rider.eid, deck))
  await game.run(3000)
  expect(Math.max(...gaps.flat())).toBeLessThan(0.02)
})

test('a deck with no quaternion is turned by its angle', async () => {
  const game = await createGame()
  const { deck, board } = addDeck(game)
  removeComponent(game.world, deck, game.components.Rotation)
  const rider = await game.join(SLOW)
  board(rider.eid, [3, 1])
  await game.run(1500)
  const gaps = filmGap(rider, rider.eid, deck)
  await game.run(1000)
  expect(Math.max(...gaps)).toBeLessThan(0.02)
})

/** A vehicle that a player drives, and that swerves at 2 radians a second, with a passenger 3 m from its middle. */
async function createDrive(link, options) {
  const game = await createGame({
    move: (components, eid, { x, turn }) => walk(components, eid, { x, turn: turn / 3 }),
    ...options,
  })
  const [driver, rider] = [await game.join(link), await game.join(SLOW)]
  const { components } = game
  game.server.attach(rider.eid, driver.eid)
  game.move = (seconds) => {
    driver.controls = { x: Math.sign(Math.sin(2 * seconds)), turn: Math.sign(Math.sin(5 * seconds)) }
    putOnDeck(components, rider.eid, driver.eid, components.State.yaw[driver.eid], [3, 1])
  }
  await game.run(1500)
  return { game, driver, rider }
}

const DRIVES = [
  ['a steady', SLOW],
  ['a mobile', MOBILE],
]

test.each(DRIVES)(
  'a rider on a vehicle that a player drives over %s link is drawn within 2 cm of its place by both',
  async (_, link) => {
    const { game, driver, rider } = await createDrive(link)
    const gaps = [rider, driver].map((player) => filmGap(player, rider.eid, driver.eid))
    await game.run(3000)
    expect(Math.max(...gaps.flat())).toBeLessThan(0.02)
  },
)

test.each(DRIVES)('the hits of a driver on a passenger count, over %s link', async (_, link) => {
  const weapons = { damage: 1, range: 100, cooldownMs: 20 }
  const { game, driver, rider } = await createDrive(link, { weapons })
  const { client, components, world } = driver
  const write = poseFromColumns(components.Position, components.Rotation)
  const targets = [{ rig, write, entities: () => query(world, [components.State]) }]
  const shooter = createShooter(client, { weapons, targets })
  const placeOf = (eid) => ['x', 'y', 'z'].map((axis) => driver.sees(eid, 'Position', axis))
  const random = seeded(7)
  const seen = new Set()
  driver.shoot = () => {
    const [[x, , z], [toX, , toZ]] = [placeOf(driver.eid), placeOf(rider.eid)]
    const direction = [toX + 0.4 * random() - 0.2 - x, 0.8 * random() - 0.65, toZ + 0.4 * random() - 0.2 - z]
    for (const { shot, hits } of shooter.fire({ origin: [x, 1.65, z], direction })) if (hits.length > 0) seen.add(shot)
  }
  await game.run(20_000)
  const verdicts = driver.verdicts.filter(({ shot }) => seen.has(shot))
  expect(verdicts.length).toBeGreaterThan(500)
  expect(verdicts.filter(({ status }) => status === 'hit').length / verdicts.length).toBeGreaterThanOrEqual(0.997)
})

test('getting on and off moves a rider no faster than the deck under it, give or take a fifth', async () => {
  const game = await createGame()
  const { deck, board, leave } = addDeck(game)
  const rider = await game.join(SLOW)
  const { Position } = game.components
  game.next(() => {
    Position.x[rider.eid] = Position.x[deck] + 2
    Position.z[rider.eid] = Position.z[deck]
    game.rewind.teleport(rider.eid)
  })
  await game.run(300)
  const places = film(rider, () => [rider.sees(rider.eid), rider.sees(rider.eid, 'Position', 'z')])
  board(rider.eid)
  await game.run(1000)
  leave(rider.eid)
  await game.run(1500)
  const [alongX, alongZ] = [0, 1].map((axis) => stepsOf(places.map((place) => place[axis])))
  const speeds = alongX.map((step, frame) => Math.hypot(step, alongZ[frame]) / FRAME_S)
  // By then it rides at its steady speed, and has yet to get off.
  const riding = speeds[130]
  expect(riding).toBeGreaterThan(6)
  expect(Math.max(...speeds)).toBeLessThan(1.2 * riding)
  expect(places.at(-1)[0]).toBeCloseTo(Position.x[rider.eid], 2)
})

test('a rider whose carrier is removed does not ride on the next holder of its id', async () => {
  const game = await createGame()
  const { deck, riders, board } = addDeck(game)
  const rider = await game.join(STEADY)
  board(rider.eid, [3, 1])
  await game.run(500)
  riders.clear()
  removeEntity(game.world, deck)
  expect(game.spawn()).toBe(deck)
  await game.run(1500)
  expect(rider.sees(rider.eid)).toBeCloseTo(game.components.Position.x[rider.eid], 2)
})

test('attach refuses what is not replicated, and a loop of riders', async () => {
  const game = await createGame()
  const [cart, ferry] = [game.spawn(), game.spawn()]
  game.server.attach(cart, ferry)
  expect(() => game.server.attach(ferry, cart)).toThrow(`entity ${ferry} ride on itself`)
  expect(() => game.server.attach(cart, undefined)).toThrow('attach got undefined, which is not a replicated entity')
  expect(() => game.server.attach(99, null)).toThrow('attach got 99')
})

test.each([0, 1000])('a rider who is watched %i ms behind keeps its place on a turning deck', async (agoMs) => {
  const game = await createGame({ maxWatchMs: 1000 })
  const { deck, board, leave } = addDeck(game)
  const [rider, watcher] = [await game.join(SLOW), await game.join(STEADY)]
  board(rider.eid, [3, 1])
  await game.run(1500)
  watcher.connection.watch(rider.eid, { agoMs })
  await game.run(200)
  watcher.frame = () => watcher.render()
  const gaps = filmGap(watcher, rider.eid, deck)
  await game.run(2000)
  expect(Math.max(...gaps)).toBeLessThan(0.02)

  // It is drawn over 2 m from its true place, and makes that up gradually as it steps off.
  const [xs, zs] = [[], []]
  watcher.render = () => [xs.push(watcher.sees(rider.eid)), zs.push(watcher.sees(rider.eid, 'Position', 'z'))]
  leave(rider.eid)
  await game.run(agoMs + 1500)
  expect(Math.max(...[xs, zs].flatMap(stepsOf).map(Math.abs))).toBeLessThan(0.25)
  expect(xs.at(-1)).toBeCloseTo(game.components.Position.x[rider.eid], 2)
})

import { runTicks } from 'bitecs-rewind'
import { createLink, createSimulatedNetwork, createVirtualClock } from 'bitecs-rewind/net'
import { expect, test } from 'vitest'
import { createGameClient } from '../../../examples/rapier/client.ts'
import { createGameServer } from '../../../examples/rapier/server.ts'

const EAST = -Math.PI / 2
const FRAMES_A_SECOND = 120

async function start() {
  const clock = createVirtualClock()
  const network = createSimulatedNetwork(clock)
  const game = createGameServer(clock.now)
  await game.server.listen(network.server)
  runTicks(game.rewind, game.tick, { clock })
  const runTo = (seconds) => clock.advance(1000 * seconds - clock.now())
  async function join() {
    const player = { controls: { forward: 0, right: 0, jump: 0, yaw: 0 }, render() {}, shoot() {}, verdicts: [] }
    const side = createGameClient({
      now: clock.now,
      controls: () => player.controls,
      shoot: () => player.shoot(),
      onVerdict: (verdict) => player.verdicts.push(verdict),
    })
    void side.client.connect(network.client(createLink({ upMs: 100, downMs: 100 })))
    await new Promise(setImmediate)
    function frame() {
      side.client.update()
      if (side.client.entity !== undefined) player.render()
    }
    runTicks(FRAMES_A_SECOND, frame, { clock })
    return Object.assign(player, side)
  }
  return { ...game, clock, runTo, join }
}

const placeOf = ({ Position }, eid) => [Position.x[eid], Position.y[eid], Position.z[eid]]
const distance = (a, b) => Math.hypot(...a.map((value, axis) => value - b[axis]))

function onDeck(components, eid, ferry) {
  const [[x, y, z], [deckX, deckY, deckZ]] = [placeOf(components, eid), placeOf(components, ferry)]
  const [cos, sin] = [Math.cos(components.Heading.yaw[ferry]), Math.sin(components.Heading.yaw[ferry])]
  return [(x - deckX) * cos - (z - deckZ) * sin, y - deckY, (x - deckX) * sin + (z - deckZ) * cos]
}

test('a player who slides along the wall, jumps and climbs the ramp is drawn only on the path that the server takes', async () => {
  const game = await start()
  const player = await game.join()
  game.runTo(1)
  const { entity } = game.server.connections[0]
  const [drawn, path] = [[], [placeOf(game.components, entity)]]
  player.render = () => drawn.push(placeOf(player.components, player.client.entity))
  const legs = [
    [2.3, { forward: 1, yaw: Math.PI * 0.95 }],
    [3.2, { yaw: -0.5 }],
    [4.9, { yaw: -0.2 }],
    [6, { yaw: Math.PI / 2 }],
    [7, { forward: 0 }],
  ]
  runTicks(60, () => path.push(placeOf(game.components, entity)), { clock: game.clock })
  for (const [until, controls] of legs) {
    player.controls = { ...player.controls, ...controls }
    player.client.press('jump')
    game.runTo(until)
  }
  const offPath = drawn.map((place) =>
    Math.min(...path.slice(1).map((end, at) => distanceToLine(place, path[at], end))),
  )
  const [x, y] = drawn.at(-1)
  expect(x).toBeLessThan(-16)
  expect(y).toBeGreaterThan(2)
  expect(Math.max(...offPath)).toBeLessThan(0.001)
})

function distanceToLine(point, from, to) {
  const along = point.reduce((dot, value, axis) => dot + (value - from[axis]) * (to[axis] - from[axis]), 0)
  const share = Math.min(Math.max(along / distance(from, to) ** 2 || 0, 0), 1)
  return distance(
    point,
    from.map((value, axis) => value + share * (to[axis] - value)),
  )
}

test('a player boards the ferry, stays within 2 cm of its place across the pit, and walks off, all without a jump', async () => {
  const game = await start()
  const player = await game.join()
  game.runTo(6.6)
  const { entity } = game.server.connections[0]
  const places = []
  let furthest = 0
  player.render = () => {
    const { components, client } = player
    places.push(placeOf(components, client.entity))
    const gap = distance(
      onDeck(components, client.entity, client.toClient(game.ferry)),
      onDeck(game.components, entity, game.ferry),
    )
    if (game.clock.now() > 9500 && game.clock.now() < 12_000) furthest = Math.max(furthest, gap)
  }
  player.controls = { forward: 1, right: 0, jump: 0, yaw: EAST }
  game.runTo(8.7)
  player.controls.forward = 0
  game.runTo(12)
  player.controls.forward = 1
  game.runTo(13.5)
  const longest = Math.max(...places.slice(1).map((place, at) => distance(place, places[at])))
  expect(places.at(-1)[0]).toBeGreaterThan(10)
  expect(furthest).toBeLessThan(0.02)
  expect(longest * FRAMES_A_SECOND).toBeLessThan(11)
})

test('a fall into the pit ends at the start, with no frame in between', async () => {
  const game = await start()
  const player = await game.join()
  game.runTo(3)
  const places = []
  player.render = () => places.push(placeOf(player.components, player.client.entity))
  player.controls = { forward: 1, right: 0, jump: 0, yaw: EAST }
  game.runTo(6)
  const steps = places.slice(1).map((place, at) => distance(place, places[at]))
  expect(steps.filter((step) => step > 0.2)).toEqual([expect.toSatisfy((step) => step > 10)])
})

test('a rider and a player on the bank hit each other as they saw it', async () => {
  const game = await start()
  const players = [await game.join(), await game.join()]
  game.runTo(6.6)
  players[0].controls = { forward: 1, right: 0, jump: 0, yaw: EAST }
  game.runTo(8.7)
  players[0].controls.forward = 0
  for (const [index, player] of players.entries())
    player.shoot = () => {
      const { client, components, shooter } = player
      const [x, y, z] = placeOf(components, client.entity)
      const target = placeOf(components, client.toClient(game.server.connections[1 - index].entity))
      shooter.fire({ origin: [x, y + 0.75, z], direction: [target[0] - x, target[1] - y - 0.5, target[2] - z] })
    }
  game.runTo(16)
  for (const { verdicts } of players) {
    expect(verdicts.length).toBeGreaterThan(40)
    expect(verdicts.filter(({ status, isMispredicted }) => status !== 'hit' || isMispredicted)).toEqual([])
  }
})

import { createWorld, query, removeEntity } from 'bitecs'
import { createNetClient } from 'bitecs-rewind/net'
import { expect, test } from 'vitest'
import { createGame, film, MOBILE, protocol, SPEED, STEADY, stepsOf, walk } from './game.ts'

test('a player moves within two ticks of a key, on a link of 400 ms', async () => {
  const game = await createGame()
  const player = await game.join({ upMs: 200, downMs: 200 })
  player.controls.x = 1
  await game.run(34)
  expect(player.sees(player.eid)).toBeGreaterThan(0.05)
  expect(game.components.Position.x[player.eid]).toBe(0)
})

test.each([24, 60.1, 144, 240])(
  'at %d frames a second on a mobile link, every frame moves the same way',
  async (rate) => {
    const game = await createGame()
    const player = await game.join(MOBILE, { frameMs: 1000 / rate })
    player.controls.x = 1
    await game.run(100)
    const places = film(player)
    await game.run(5000)
    for (const step of stepsOf(places)) expect(step * rate).toBeCloseTo(SPEED, 1)
    player.controls.x = 0
    await game.run(1000)
    expect(places.at(-1)).toBeCloseTo(game.components.Position.x[player.eid], 3)
  },
)

test('an angle and a quaternion turn evenly through their wrap', async () => {
  const game = await createGame()
  const player = await game.join()
  player.controls.turn = 1
  await game.run(100)
  const turns = film(player, () => [
    player.sees(player.eid, 'State', 'yaw'),
    2 * Math.atan2(player.sees(player.eid, 'Rotation', 'y'), player.sees(player.eid, 'Rotation', 'w')),
  ])
  await game.run(3000)
  for (const field of [0, 1])
    for (const step of stepsOf(turns.map((turn) => turn[field]))) expect(Math.sin(step)).toBeCloseTo(6 / 144, 3)
})

test('a push of one metre fades in over many frames', async () => {
  const game = await createGame()
  const player = await game.join()
  const places = film(player)
  game.next(() => game.components.Position.x[player.eid]++)
  await game.run(1200)
  expect(Math.max(...stepsOf(places))).toBeCloseTo(1 - Math.exp(-1000 / 144 / 100), 3)
  expect(places.at(-1)).toBeCloseTo(1, 3)
})

test.each(['teleport', 'respawn'])('a %s of half a metre is not eased', async (call) => {
  const game = await createGame()
  const player = await game.join(MOBILE)
  const places = film(player)
  game.next(() => {
    game.components.Position.x[player.eid] = 0.5
    game.rewind[call](player.eid)
  })
  await game.run(1000)
  expect([...new Set(places)]).toEqual([0, 0.5])
})

test('a new body is not eased from the last, and inputs go on while there is none', async () => {
  const game = await createGame()
  const player = await game.join()
  game.next(() => removeEntity(game.world, player.eid))
  await game.run(500)
  const applied = player.client.appliedInput
  await game.run(1000)
  expect(player.client.appliedInput - applied).toBeCloseTo(60, -0.7)
  const places = film(player, () => player.components.Position.x[player.client.entity])
  game.next(() => player.connection.bind(game.spawn(2)))
  await game.run(500)
  expect([...new Set(places)]).toEqual([2])
})

test('a tab that comes back makes up no play, and eases nothing that happened meanwhile', async () => {
  const game = await createGame()
  const player = await game.join()
  let shots = 0
  player.isHidden = true
  player.controls.x = 1
  player.shoot = () => shots++
  game.next(() => game.components.Position.x[player.eid]++)
  await game.run(60_000)
  const places = film(player)
  player.isHidden = false
  await game.run(1000 / 144)
  expect(places).toHaveLength(1)
  expect(places[0]).toBeGreaterThanOrEqual(1)
  expect(places[0]).toBeLessThanOrEqual(1.1)
  expect(shots).toBe(0)
  expect(player.client.state).toBe('connected')
})

test.each([200, 700])('after a hitch of %d ms the player is never pulled back', async (hitchMs) => {
  const game = await createGame()
  const player = await game.join()
  player.controls.x = 1
  const places = film(player)
  await game.run(500)
  player.isHidden = true
  await game.run(hitchMs)
  player.isHidden = false
  await game.run(500)
  player.controls.x = 0
  await game.run(1000)
  expect(Math.min(...stepsOf(places))).toBeGreaterThan(-0.001)
})

test('shoot sees the frame that is on screen', async () => {
  const game = await createGame()
  const runner = game.spawn(0, 0, -10)
  game.move = () => (game.components.Position.x[runner] += 0.1)
  const player = await game.join()
  player.controls.x = 1
  const look = () => [player.client.viewTime, player.sees(runner), player.sees(player.eid)]
  const [shown, aimedAt] = [film(player, look), []]
  player.shoot = () => aimedAt.push(look())
  await game.run(500)
  expect(shown).toHaveLength(72)
  expect(aimedAt.slice(1)).toEqual(shown.slice(0, -1))
})

test('move meets an obstacle where it last was, and it is still drawn a view delay behind', async () => {
  const game = await createGame()
  const door = game.spawn(0, 0, -10)
  game.move = () => (game.components.Position.x[door] += 0.1)
  let [player, met] = []
  player = await game.join(STEADY, {
    predict: {
      obstacles: () => (player ? query(player.world, [player.components.Position]) : []),
      move: () => (met = player?.sees(door)),
    },
  })
  await game.run(100)
  const ahead = film(player, () => met - player.sees(door))
  await game.run(1000)
  expect(Math.min(...ahead)).toBeGreaterThan(0.35)
  expect(Math.max(...ahead)).toBeLessThan(0.65)
})

test('each input is new to move once, is replayed only on a newer snapshot, and is told its time', async () => {
  const game = await createGame()
  const calls = []
  const player = await game.join(STEADY, {
    predict: { move: (_, input, time, isReplay) => calls.push({ input, time, isReplay }) },
  })
  calls.length = 0
  const appliedAt = new Map()
  game.damage = () => {
    for (const { turn } of player.connection.inputs) if (!appliedAt.has(turn)) appliedAt.set(turn, game.rewind.time)
  }
  await game.run(500)
  player.controls.turn = 1
  await game.run(500)
  expect(calls.filter(({ isReplay }) => !isReplay)).toHaveLength(60)
  // 30 snapshots, each with a round trip's worth of inputs pending.
  expect(calls.filter(({ isReplay }) => isReplay).length).toBeLessThan(30 * 9)
  expect(Math.abs(calls.find(({ input }) => input.turn === 1).time - appliedAt.get(1))).toBeLessThan(17)
})

test.each([
  [{ predict: { controls() {} } }, '"predict.move" in the client\'s options is missing'],
  [{ predict: { controls() {}, move: walk, easeMs: -1 } }, '"predict.easeMs" in the client\'s options is -1'],
  [
    { predict: { controls() {}, move: walk }, replica: { read() {}, draw() {} } },
    '"predict" needs a protocol with input',
  ],
])('a wrong option is named: %#', (options, message) => {
  expect(() => createNetClient(createWorld(), { protocol, ...options })).toThrow(message)
})

import { addEntity } from 'bitecs'
import { defineProtocol } from 'bitecs-rewind/net'
import { expect, test } from 'vitest'
import { createInputLayout, quantiseInput } from '../../../src/net/state/input.ts'
import { confirmedShare, createGame, shootHeads, strafe, TICK_MS } from './game.ts'

const LINK = { upMs: 30, downMs: 30 }

function runTick({ world, rewind, server, move, clock }) {
  server.systems.TickDispatch(world)
  move(clock.now() / 1000)
  for (const system of Object.values(rewind.systems)) system(world)
  server.systems.PostTickDispatch(world)
}

test.each(['teleport', 'respawn'])('with no view delay, a shot at the first picture after a %s hits', async (cut) => {
  const game = await createGame({ viewDelayMs: 0, sendRate: 60 })
  const player = await game.join(LINK)
  const target = game.spawn(0, 3, 20)
  const { x } = game.components.Position
  await game.run(500)
  let seenAt = 0
  player.frame = () => {
    if (player.sees(target) !== seenAt) player.shootAt(target)
    seenAt = player.sees(target)
  }
  for (let jump = 1; jump <= 30; jump++) {
    x[target] = jump % 2 ? 4 : -4
    game.rewind[cut](target)
    await game.run(20 * TICK_MS)
  }
  expect([player.verdicts.length, confirmedShare(player.verdicts)]).toEqual([30, 1])
})

test.each([0, 100])(
  'ticks that catch up at one reading of the clock lose no shot, at a view delay of %d',
  async (viewDelayMs) => {
    const game = await createGame({ viewDelayMs })
    const player = await game.join(LINK)
    const target = game.spawn(0, 3, 20)
    strafe(game, [target])
    game.isStalled = true
    for (let wake = 0; wake < 400; wake++) {
      if (wake === 60) shootHeads(player, target)
      game.clock.advance(3 * TICK_MS)
      for (let tick = 0; tick < 3; tick++) runTick(game)
    }
    expect(player.verdicts.length).toBeGreaterThan(140)
    expect(confirmedShare(player.verdicts)).toBeGreaterThan(0.99)
  },
)

test('a client that makes up a hitch of a second in one frame predicts only what the server will apply', async () => {
  const game = await createGame()
  const player = await game.join(LINK)
  const target = game.spawn(0, 3, 20)
  await game.run(500)
  player.isStalled = true
  await game.run(1000)
  player.client.update()
  for (let tick = 0; tick < 60; tick++) player.client.input({ step: 0.1, count: tick })
  player.shootAt(target)
  expect(player.client.pendingInputs).toHaveLength(15)
  player.isStalled = false
  await game.run(500)
  expect(player.verdicts).toMatchObject([{ status: 'hit' }])
})

test('PostTickDispatch before the shots are judged names the right order', async () => {
  const { world, rewind, server } = await createGame()
  server.systems.TickDispatch(world)
  rewind.systems.SnapshotCommit(rewind.systems.MovementCommit(world))
  expect(() => server.systems.PostTickDispatch(world)).toThrow('RewindQuery, HitscanConfirm, PostTickDispatch')
})

test('an entity that is replicated without its components is reported once', async () => {
  const game = await createGame()
  for (let count = 0; count < 3; count++) game.server.replicate(addEntity(game.world))
  await game.run(100)
  expect(game.warnings).toEqual([expect.stringContaining('Add them with addComponent')])
})

test('π from a Float32Array is within an input that reaches π, and 3.15 is not', () => {
  const yaw = { min: -Math.PI, max: Math.PI, precision: 0.001 }
  const layout = createInputLayout(defineProtocol({ name: 'turning', input: { yaw } }))
  expect(quantiseInput(layout, { yaw: Math.fround(-Math.PI) })).toEqual([-3142])
  expect(() => quantiseInput(layout, { yaw: 3.15 })).toThrow('the input "yaw" is 3.15')
})

test.each([1, 20])(
  'a tab that was hidden for %i minutes makes up its inputs at once, and plays on',
  async (minutes) => {
    const game = await createGame()
    const player = await game.join(LINK)
    player.isStalled = true
    await game.run(5000)
    player.isStalled = false
    let count = 0
    player.frame = () => player.client.input({ step: 0, count: ++count })
    while (count < 3600 * minutes) player.frame()
    await game.run(1000)
    expect(player.closes).toEqual([])
    expect(count - player.applied.at(-1)).toBeLessThan(6)
    expect(count - player.client.appliedInput).toBeLessThan(10)
  },
)

test("a client's clock that is set back a minute costs it nothing", async () => {
  const game = await createGame()
  let skewMs = 0
  const player = await game.join(LINK, { now: () => game.clock.now() + skewMs })
  const target = game.spawn(0, 3, 20)
  strafe(game, [target])
  await game.run(500)
  shootHeads(player, target)
  skewMs = -60_000
  await game.run(5000)
  expect(player.applied.length).toBeGreaterThan(290)
  expect(confirmedShare(player.verdicts)).toBeGreaterThan(0.97)
})

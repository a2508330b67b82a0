// The rule Movement, as the game sees it in `connection.inputs`.
import { defineProtocol } from 'bitecs-rewind/net'
import { describe, expect, test } from 'vitest'
import { protocol as balls, createGame, TICK_MS, tap } from './game.ts'

const STEADY = { upMs: 20, downMs: 20 }
const protocol = defineProtocol({ ...balls, input: { ...balls.input, count: { ...balls.input.count, rest: 'last' } } })

/** A player who makes an input on each tick, and the inputs that the game is then handed on each. */
async function playing(conditions = STEADY, more = () => ({}), options = {}) {
  const game = await createGame({ protocol, ...options })
  const target = game.spawn(0, 3, 40)
  const player = await game.join(conditions, { protocol, ...more(game) })
  let [count, dueAt] = [0, game.clock.now()]
  player.frame = () => {
    for (dueAt = Math.max(dueAt, game.clock.now() - 100); dueAt <= game.clock.now(); dueAt += TICK_MS) {
      player.client.input({ step: 0.1, count: ++count })
      if (player.isFiring && count % 6 === 0) player.shootAt(target)
    }
  }
  const ticks = []
  game.move = () => ticks.push(player.connection.inputs)
  return { game, player, ticks }
}

const isResting = ({ step }) => step === 0

test.each([false, true])(
  'inputs that come 15 at a time are applied at most two a tick (firing: %s)',
  async (isFiring) => {
    const { game, player, ticks } = await playing(STEADY, ({ clock }) => ({
      wrap: tap({ up: (bytes, pass) => clock.at(Math.ceil(clock.now() / 250) * 250, () => pass(bytes)) }),
    }))
    player.isFiring = isFiring
    await game.run(10_000)
    expect(Math.max(...ticks.map(({ length }) => length))).toBe(2)
    expect(ticks.flat().filter((input) => !isResting(input)).length).toBeGreaterThan(560)
  },
)

test.each([
  ['a clean link', STEADY, TICK_MS],
  ['jitter of 15 ms and 2% loss', { ...STEADY, jitterMs: 15, loss: 0.02 }, 1000 / 144],
  ['a page at 25 frames a second', STEADY, 40],
])('a firing player moves by one input on 98 ticks in 100, with %s', async (_, conditions, frameMs) => {
  const { game, player, ticks } = await playing(conditions, () => ({ frameMs }))
  player.isFiring = true
  await game.run(2000)
  ticks.length = 0
  await game.run(30_000)
  expect(ticks.filter(({ length }) => length === 1).length / ticks.length).toBeGreaterThan(0.98)
})

test('the inputs that an uneven link kept in hand are given up once it is steady', async () => {
  const { game, player } = await playing({ ...STEADY, jitterMs: 30 })
  await game.run(10_000)
  player.link.set({ jitterMs: 0 })
  await game.run(10_000)
  // The round trip, the wait for a packet and a snapshot, and at most two in hand.
  expect(player.client.pendingInputs.length).toBeLessThanOrEqual(8)
})

describe('resting inputs', () => {
  test('begin 250 ms after the last real one, come on every tick, and keep only the fields that rest at their last', async () => {
    const { game, player, ticks } = await playing()
    await game.run(1000)
    player.isStalled = true
    await game.run(3000)
    const last = ticks.findLastIndex(([input]) => input && !isResting(input))
    const first = ticks.findIndex(([input]) => input && isResting(input))
    expect(first - last).toBe(16)
    const { count } = ticks[last].at(-1)
    expect(ticks.slice(first)).toEqual(ticks.slice(first).map(() => [{ step: 0, count }]))
    expect(player.connection.view(player.connection.inputs[0]).viewer).toBe(player.eid)
  })

  test("do not come before a client's first input", async () => {
    const game = await createGame()
    const player = await game.join(STEADY)
    await game.run(3000)
    expect(player.applied).toEqual([])
  })

  test('fill in for a client that sends one input every 240 ms', async () => {
    const { game, player, ticks } = await playing(STEADY, () => ({ frameMs: 240 }))
    player.frame = () => player.client.input({ step: 0.1, count: 1 })
    await game.run(1000)
    ticks.length = 0
    await game.run(10_000)
    expect(ticks.flat().length / ticks.length).toBeGreaterThan(0.99)
  })

  test('stop once a hidden page is back, though its link is uneven', async () => {
    const { game, player, ticks } = await playing({ ...STEADY, jitterMs: 10 })
    await game.run(1000)
    player.isStalled = true
    await game.run(3000)
    player.isStalled = false
    await game.run(1000)
    ticks.length = 0
    await game.run(10_000)
    expect(ticks.flat().filter(isResting)).toEqual([])
  })

  test('take the place of the late ones, so that an outage gains no time', async () => {
    const { game, player, ticks } = await playing()
    await game.run(1000)
    player.link.set({ loss: 1 })
    await game.run(2000)
    player.link.set({ loss: 0 })
    await game.run(2000)
    expect(ticks.flat().length).toBeLessThanOrEqual(ticks.length)
  })
})

describe('a client that goes on sending', () => {
  test('is not away, though it acknowledges nothing', async () => {
    let isDeaf = false
    const wrap = tap({ down: (bytes, pass) => isDeaf || pass(bytes) })
    const { game, player } = await playing(STEADY, () => ({ wrap }), { resumeMs: 15_000 })
    isDeaf = player.isOffline = true
    await game.run(4000)
    expect(player.connection.isAway).toBe(false)
  })

  test('and then cuts its channel is away only once its last input and shot have counted', async () => {
    const { game, player } = await playing(STEADY, () => ({ transport: 'websocket' }), { resumeMs: 15_000 })
    player.isFiring = true
    await game.run(1000)
    const whileAway = []
    game.afterHits = () => {
      const { isAway, inputs } = player.connection
      if (isAway) whileAway.push(inputs.filter((input) => !isResting(input)).length + game.rewind.results.length)
    }
    player.isOffline = true
    player.channels[0].close()
    await game.run(1000)
    expect(new Set(whileAway)).toEqual(new Set([0]))
  })

  test('stays in the game with a round trip of more than 128 snapshots', async () => {
    const { game, player } = await playing(STEADY, () => ({}), { sendRate: 60 })
    player.link.set({ upMs: 1500, downMs: 1500 })
    await game.run(20_000)
    expect(game.events).toEqual(['join 1'])
  })
})

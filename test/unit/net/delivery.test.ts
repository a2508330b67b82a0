import { describe, expect, test } from 'vitest'
import { createGame, strafe, TICK_MS, tap, upTo } from './game.ts'

const STEADY = { upMs: 20, downMs: 20 }
const NASTY = { upMs: 40, downMs: 60, jitterMs: 15, loss: 0.2, duplicate: 0.2, reorder: 0.2 }

describe('shots', () => {
  test('are each judged once, and answered in order, under loss, duplication and reordering', async () => {
    const game = await createGame()
    const target = game.spawn(0, 3, 40)
    const player = await game.join(NASTY)
    await game.run(1000)
    let fired = 0
    player.frame = () => {
      if (fired < 600) fired = player.shootAt(target)
    }
    await game.run(13_000)
    expect(game.results.map(({ id }) => id)).toEqual(upTo(600))
    const hits = [
      { entity: player.client.toClient(target), zone: 'head', damage: 40, bone: 'head', point: [0, 3, 39.89] },
    ]
    expect(player.verdicts).toEqual(upTo(600).map((shot) => ({ shot, status: 'hit', hits })))
  })

  test('all arrive when more are fired at once than a packet holds', async () => {
    const game = await createGame()
    const target = game.spawn(0, 3, 40)
    const player = await game.join(STEADY)
    for (let shot = 0; shot < 100; shot++) player.shootAt(target)
    await game.run(2000)
    expect(player.verdicts.map(({ shot }) => shot)).toEqual(upTo(100))
  })

  test('are judged where the shooter predicted that it stood, though it runs at 60 m/s through bursts of loss', async () => {
    const game = await createGame()
    const target = game.spawn(0, 3, 40)
    const player = await game.join({ ...STEADY, jitterMs: 10, loss: 0.15 })
    const [firedAfter, stoodAfter] = [[], []]
    let count = 0
    player.frame = () => {
      player.client.input({ step: Math.floor(++count / 40) % 2 ? 1 : -1, count })
      if (count % 5 === 0 && player.shootAt(target)) firedAfter.push(count)
    }
    game.move = () => stoodAfter.push(player.applied.at(-1))
    await game.run(10_000)
    expect(game.results.length).toBeGreaterThan(110)
    expect(stoodAfter).toEqual(expect.arrayContaining(firedAfter.slice(0, game.results.length)))
    expect(game.results.filter(({ status }) => status === 'rejected')).toEqual([])
  })

  test('keep their place among the messages, so that a reload never overtakes the last shot', async () => {
    const heard = []
    const game = await createGame({ onMessage: (_, message) => heard.push(message) })
    const target = game.spawn(0, 3, 40)
    const player = await game.join(NASTY)
    const spreadOf = ({ id }) => heard.push(`shot ${id}`) * 0
    game.rewind.equip(player.connection.entity, { damage: 1, range: 100, cooldownMs: 0, spreadOf })
    const said = []
    const say = (message) => said.push(message) && player.client.send(message)
    let count = 0
    player.frame = () => {
      player.client.input({ step: 0, count: ++count })
      if (count % 20 !== 0 || count > 600) return
      say('switch')
      said.push(`shot ${player.shootAt(target)}`)
      say('reload')
    }
    await game.run(12_000)
    expect(heard).toEqual(said)
  })

  test('that hit an entity that the shooter was never sent read exactly as a miss', async () => {
    const game = await createGame({ relevant: () => false })
    game.spawn(0, 3, 40)
    const player = await game.join(STEADY)
    player.client.fire({ origin: [0, 3, 0], direction: [0, 0, 1] })
    player.client.fire({ origin: [0, 3, 0], direction: [0, 1, 0] })
    await game.run(200)
    expect(game.results.map(({ status }) => status)).toEqual(['hit', 'miss'])
    expect(player.verdicts).toEqual([1, 2].map((shot) => ({ shot, status: 'miss', hits: [] })))
  })

  test('keep their origin exact far from the middle of the world', async () => {
    const game = await createGame({ rewind: { originToleranceExtents: Infinity } })
    const player = await game.join(STEADY)
    player.client.fire({ origin: [1_000_000.001, 3, 0], direction: [0, 0, 1] })
    await game.run(200)
    expect(game.results.map(({ origin }) => origin)).toEqual([[1_000_000.001, 3, 0]])
    expect(() => player.client.fire({ origin: [0, Number.NaN, 0], direction: [0, 0, 1] })).toThrow(
      'three finite numbers',
    )
  })
})

describe('inputs', () => {
  async function play(conditions, perFrame, seconds) {
    const game = await createGame()
    const player = await game.join(conditions)
    let count = 0
    player.frame = () => {
      for (let each = 0; each < perFrame; each++) player.client.input({ step: 0.1, count: ++count })
    }
    await game.run(1000 * seconds)
    return { game, player }
  }

  test('arrive in order and once each', async () => {
    const { player } = await play({ ...NASTY, loss: 0.1 }, 1, 10)
    expect(player.applied.length).toBeGreaterThan(580)
    expect(player.applied).toEqual(upTo(player.applied.length))
  })

  test('from a client whose frames do not line up with the ticks are applied one a tick', async () => {
    const game = await createGame()
    const player = await game.join(STEADY, { frameMs: 1000 / 50 })
    const start = game.clock.now()
    let count = 0
    player.frame = () => {
      while (count < (game.clock.now() - start) / TICK_MS) player.client.input({ step: 0, count: ++count })
    }
    await game.run(1000)
    const counts = new Set()
    game.move = () => counts.add(player.connection.inputs.length)
    await game.run(5000)
    expect(counts).toEqual(new Set([1]))
  })

  test('sent at three times the tick rate are applied at the tick rate, with no growing lag', async () => {
    const { player } = await play(STEADY, 3, 10)
    expect(player.applied.length).toBeLessThanOrEqual(615)
    expect(player.client.pendingInputs.length).toBeLessThanOrEqual(24)
  })

  test('replayed on the own entity predict exactly where the server will put it', async () => {
    const { game, player } = await play({ ...NASTY, loss: 0.1 }, 1, 1)
    const { client, components, frame } = player
    const errors = []
    player.frame = () => {
      frame()
      const predicted = client.pendingInputs.reduce((x, { step }) => x + step, components.Position.x[client.entity])
      errors.push(Math.abs(predicted - 0.1 * client.pendingInputs.at(-1).count))
      expect(client.pendingInputs[0].count).toBe(client.appliedInput + 1)
    }
    await game.run(5000)
    expect(Math.max(...errors)).toBeLessThanOrEqual(0.001)
  })

  test('come back quantised, and throw outside their range', async () => {
    const { client } = await (await createGame()).join()
    expect(client.input({ step: 0.52, count: 3.4 })).toEqual({ step: 0.5, count: 3 })
    expect(() => client.input({ step: 1.5, count: 0 })).toThrow('the input "step" is 1.5')
    expect(() => client.input({ step: 0 })).toThrow('the input "count" is undefined')
  })
})

describe('the send rate', () => {
  async function crowd(conditions, more) {
    const game = await createGame()
    strafe(
      game,
      upTo(250).map((index) => game.spawn(0, index, 40)),
    )
    return { game, player: await game.join(conditions, more(game)) }
  }

  test('backs off into a bottleneck that queues without loss, and recovers when it is gone', async () => {
    let [bytesPerMs, freeAt, queueMs] = [Infinity, 0, 0]
    const { game, player } = await crowd(STEADY, ({ clock }) => ({
      wrap: tap({
        down(bytes, pass) {
          freeAt = Math.max(freeAt, clock.now()) + bytes.length / bytesPerMs
          queueMs = freeAt - clock.now()
          clock.at(freeAt, () => pass(bytes))
        },
      }),
    }))
    expect(player.connection.stats.bytesPerSecond).toBe(36_000)
    bytesPerMs = 10
    await game.run(5000)
    const { bytesSent } = player.connection.stats
    const queues = []
    for (let step = 0; step < 600; step++) {
      game.clock.advance(50)
      queues.push(queueMs)
    }
    expect(Math.max(...queues)).toBeLessThan(160)
    expect((player.connection.stats.bytesSent - bytesSent) / 30).toBeGreaterThan(7000)
    bytesPerMs = Infinity
    await game.run(7000)
    expect(player.connection.stats.bytesPerSecond).toBe(36_000)
  })

  test('is back to full within 2 s of the path growing longer', async () => {
    const { game, player } = await crowd(STEADY, () => ({}))
    player.link.set({ downMs: 120 })
    await game.run(2000)
    expect(player.connection.stats.bytesPerSecond).toBe(36_000)
  })

  test('takes jitter and loss for what they are, and reports them', async () => {
    const { game, player } = await crowd({ upMs: 70, downMs: 50, jitterMs: 25, loss: 0.1 }, () => ({}))
    let budgets = 0
    for (let second = 0; second < 20; second++) {
      await game.run(1000)
      budgets += player.connection.stats.bytesPerSecond
    }
    const { stats } = player.connection
    expect(budgets / 20).toBeGreaterThan(30_000)
    for (const loss of [stats.lossDown, stats.lossUp, player.client.stats.loss]) expect(loss).toBeCloseTo(0.1, 1)
    expect(Math.abs(stats.rttMs - 165)).toBeLessThan(30)
  })

  test("stays inside a lossy transport's window", async () => {
    const { game, player } = await crowd({ upMs: 100, downMs: 100, loss: 0.1 }, () => ({ transport: 'webrtc' }))
    await game.run(10_000)
    expect(player.connection.stats).toMatchObject({
      bytesPerSecond: expect.closeTo(9600, -2),
      sendRate: expect.closeTo(30),
    })
  })
})

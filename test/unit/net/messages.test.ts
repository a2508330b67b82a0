import { describe, expect, test } from 'vitest'
import { createGame, tap, upTo } from './game.ts'

const STEADY = { upMs: 20, downMs: 20 }
const NASTY = { upMs: 40, downMs: 60, jitterMs: 15, loss: 0.2, duplicate: 0.2, reorder: 0.2 }
const nested = (depth) => JSON.parse('['.repeat(depth) + ']'.repeat(depth))

describe('messages', () => {
  test('arrive whole, once and in order both ways, whatever their size and characters', async () => {
    const game = await createGame()
    const player = await game.join(NASTY)
    const messages = [null, 0, 'two\nlines', { text: '🎯é'.repeat(9000) }, ...upTo(500).map((n) => ({ n }))]
    for (const message of messages) {
      player.client.send(message)
      game.server.broadcast(message)
    }
    await game.run(20_000)
    expect(player.sentMessages).toEqual(messages)
    expect(player.messages).toEqual(messages)
  })

  test('that cannot be sent throw', async () => {
    const { client } = await (await createGame()).join()
    expect(() => client.send(undefined)).toThrow('Send a JSON value')
    expect(() => client.send('x'.repeat(70_000))).toThrow('the limit is 65536')
    expect(() => client.send(nested(257))).toThrow('nested more than 256 deep')
  })

  test('piling up for a client remove it, and are never skipped', async () => {
    const game = await createGame()
    const player = await game.join(STEADY)
    for (let count = 0; count < 20; count++) player.connection.send('x'.repeat(60_000))
    await game.run(500)
    expect(game.events).toEqual(['join 1', 'leave 1 backlog'])
    expect(player.closes).toEqual(['backlog'])
  })

  test('fill what the state leaves of the budget, and their backlog shows', async () => {
    const game = await createGame()
    const player = await game.join({ upMs: 2, downMs: 2 })
    for (let count = 0; count < 500; count++) player.connection.send('x'.repeat(997))
    expect(player.connection.stats.backlogBytes).toBe(500_000)
    await game.run(10_000)
    expect(player.messages.length).toBeGreaterThan(335)
    await game.run(6000)
    expect([player.messages.length, player.connection.stats.backlogBytes]).toEqual([500, 0])
  })

  test('and shots get through a reliable channel that drops all for a while, as for a slow reader', async () => {
    let isFull = false
    const drop = (bytes, pass) => isFull || pass(bytes)
    const game = await createGame()
    const target = game.spawn(0, 3, 40)
    const player = await game.join(STEADY, { transport: 'websocket', wrap: tap({ up: drop, down: drop }) })
    for (const count of upTo(60)) {
      isFull = count % 20 > 10
      player.client.send(player.shootAt(target))
      player.connection.send(count)
      await game.run(100)
    }
    await game.run(3000)
    for (const heard of [player.sentMessages, player.messages, player.verdicts.map(({ shot }) => shot)])
      expect(heard).toEqual(upTo(60))
  })
})

describe('a message that the game passes on', () => {
  test('can be sent with a name round it, however long or deep the client made it', async () => {
    const game = await createGame({ onMessage: ({ id }, text) => game.server.broadcast({ from: id, text }) })
    const player = await game.join(STEADY)
    const texts = ['x'.repeat(65_534), nested(256)]
    for (const text of texts) player.client.send(text)
    await game.run(6000)
    expect(player.messages).toEqual(texts.map((text) => ({ from: 1, text })))
  })

  test.each([
    ['in onMessage', true],
    ['later in the tick', false],
  ])('%s slows a client that floods, and neither a slow reader nor those who chat', async (_, isAtOnce) => {
    const waiting = []
    const relay = () => {
      for (const message of waiting.splice(0)) game.server.broadcast(message)
    }
    const game = await createGame({
      bytesPerSecond: 8000,
      onMessage: ({ id }, text) => waiting.push({ from: id, text }) && isAtOnce && relay(),
    })
    game.move = relay
    const [flooder, chatter] = [await game.join(STEADY), await game.join(STEADY)]
    flooder.frame = () => {
      for (let count = 0; count < 6; count++) flooder.client.send('x'.repeat(100))
    }
    let mostBacklog = 0
    for (const count of upTo(70)) {
      chatter.client.send(count)
      await game.run(1000)
      mostBacklog = Math.max(mostBacklog, chatter.connection.stats.backlogBytes)
    }
    await game.run(5000)
    expect(mostBacklog).toBeLessThan(32_000)
    expect(chatter.messages.filter(({ from }) => from === 2).map(({ text }) => text)).toEqual(upTo(70))
    expect([flooder.closes, chatter.closes]).toEqual([['backlog'], []])
  })
})

describe.each([undefined, 'websocket'])('the last messages before a close, on a %s channel,', (transport) => {
  const JITTERY = { ...STEADY, jitterMs: 15, loss: 0.02, burstLength: 1.1 }
  const last = [{ score: 3 }, 'x'.repeat(20_000)]

  test.each([
    ['kicked over', (_, player) => player.connection.close('over')],
    ['shutdown', (game) => game.server.close()],
  ])('reach a client before it hears "%s"', async (heard, close) => {
    const game = await createGame()
    const onClose = (...why) => player.messages.push(why.join(' ').trim())
    const player = await game.join(JITTERY, { transport, onClose })
    for (const message of last) player.connection.send(message)
    await close(game, player)
    await game.run(2000)
    expect(player.messages).toEqual([...last, heard])
  })

  test('reach the server before its client leaves', async () => {
    const game = await createGame({ onLeave: (_, reason) => player.sentMessages.push(reason) })
    const player = await game.join(JITTERY, { transport })
    for (const message of last) player.client.send(message)
    player.client.close()
    await game.run(2000)
    expect(player.sentMessages).toEqual([...last, 'left'])
  })
})

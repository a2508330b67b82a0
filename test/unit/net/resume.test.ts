import { createLink } from 'bitecs-rewind/net'
import { describe, expect, test } from 'vitest'
import { KIND, readHello, writeHello } from '../../../src/net/wire/control.ts'
import { confirmedShare, createGame, shootHeads, strafe, tap, upTo } from './game.ts'

const STEADY = { upMs: 20, downMs: 20, jitterMs: 3 }

/** A player whose channels can be made to carry nothing, one way or both, without closing. */
async function duel(options = {}, transport = 'webrtc') {
  const game = await createGame({ resumeMs: 15_000, ...options })
  const target = game.spawn(0, 3, 40)
  strafe(game, [target])
  const wrap = (channel) => {
    const unless = (way) => (bytes, pass) => outer.dead.includes(way) || pass(bytes)
    const outer = Object.assign(tap({ up: unless('up'), down: unless('down') })(channel), { dead: '' })
    outer.close = () => outer.dead || channel.close()
    return outer
  }
  return { game, target, player: await game.join(STEADY, { transport, wrap }) }
}

const CUTS = {
  'falls silent': (channel) => Object.assign(channel, { dead: 'up and down' }),
  'carries nothing up': (channel) => Object.assign(channel, { dead: 'up' }),
  'carries nothing down': (channel) => Object.assign(channel, { dead: 'down' }),
  'closes at both ends': (channel) => {
    channel.close()
    channel.onClose()
  },
}

describe('with resumeMs', () => {
  const cases = Object.keys(CUTS).flatMap((cut) => [
    [cut, 'webrtc', 'websocket'],
    [cut, 'websocket', 'webrtc'],
  ])
  test.each(cases)(
    'a player whose channel %s for 10 s moves from %s to %s, and loses nothing',
    async (cut, from, to) => {
      const { game, target, player } = await duel({ maxPlayers: 1 }, from)
      const { connection, client } = player
      const entities = [connection.entity, client.entity]
      let frames = 0
      let count = 0
      player.frame = () => {
        client.input({ step: 0, count: ++frames })
        if (frames % 12 !== 0 || count === 65) return
        count = player.shootAt(target)
        client.send(count)
        connection.send(count)
      }
      await game.play(1000)
      Object.assign(player, { isOffline: true, transport: to })
      CUTS[cut](player.channels[0])
      await game.play(10_000)
      // A player whose inputs and shots still count is not away, though it hears nothing.
      expect([connection.isAway, client.isAway, client.state]).toEqual([
        cut !== 'carries nothing down',
        true,
        'connected',
      ])
      player.isOffline = false
      await game.play(3500)

      expect([connection.isAway, client.isAway, connection.transport, client.transport]).toEqual([false, false, to, to])
      expect([game.events, player.closes, game.errors, player.errors]).toEqual([['join 1'], [], [], []])
      expect([connection.entity, client.entity]).toEqual(entities)
      for (const heard of [player.sentMessages, player.messages, player.verdicts.splice(0).map(({ shot }) => shot)])
        expect(heard).toEqual(upTo(65))
      expect(frames - player.applied.at(-1)).toBeLessThan(6)
      shootHeads(player, target)
      await game.run(3000)
      expect(confirmedShare(player.verdicts)).toBeGreaterThan(0.95)
    },
  )

  test('a player comes back through 30% loss', async () => {
    const { game, player } = await duel()
    player.link = createLink({ ...STEADY, loss: 0.3 })
    CUTS['falls silent'](player.channels[0])
    await game.play(4000)
    expect([player.client.isAway, player.channels.length, game.events]).toEqual([false, 2, ['join 1']])
  })

  test('a short outage passes on the same channel', async () => {
    const { game, player } = await duel()
    player.isOffline = true
    CUTS['falls silent'](player.channels[0])
    await game.play(3000)
    player.channels[0].dead = ''
    await game.play(1000)
    expect([player.client.isAway, player.channels.length, game.events]).toEqual([false, 1, ['join 1']])
  })

  test('a player who stays away leaves once, and is told so when it knocks', async () => {
    const { game, player } = await duel({ resumeMs: 2000 })
    player.isOffline = true
    CUTS['falls silent'](player.channels[0])
    await game.play(6900)
    expect(game.events).toEqual(['join 1'])
    await game.play(200)
    player.isOffline = false
    await game.play(1500)
    expect([game.events, player.closes]).toEqual([['join 1', 'leave 1 timeout'], ['timeout']])
  })

  test('a player who leaves, or is kicked, is not waited for and does not come back', async () => {
    const { game, player } = await duel()
    const kicked = await game.join(STEADY)
    player.client.close()
    await game.play(100)
    kicked.connection.close()
    await game.play(3000)
    expect(game.events).toEqual(['join 1', 'join 2', 'leave 1 left', 'leave 2 kicked'])
    expect([player.channels.length, kicked.channels.length, kicked.closes]).toEqual([1, 1, ['kicked']])
  })

  test('nobody else can take a place that is held, with no secret or a wrong one', async () => {
    const { game, player } = await duel({ maxPlayers: 1 })
    player.isOffline = true
    CUTS['closes at both ends'](player.channels[0])
    await game.play(200)
    await expect(game.join(STEADY)).rejects.toMatchObject({ reason: 'full' })
    const up = (bytes, pass) => pass(bytes[0] === KIND.hello ? writeHello({ ...readHello(bytes), token: '1' }) : bytes)
    await expect(game.join(STEADY, { wrap: tap({ up }) })).rejects.toMatchObject({ reason: 'timeout' })
    player.isOffline = false
    await game.play(1500)
    expect([player.client.isAway, game.events, game.server.counters.drops.refused]).toEqual([false, ['join 1'], 1])
  })
})

test('without it, a player who joins again before timing out can be given the same entity', async () => {
  const left = []
  const game = await createGame({
    onJoin: (connection) => connection.bind(body),
    onLeave: ({ id, entity }) => left.push([id, entity]),
  })
  const body = game.spawn()
  const old = await game.join(STEADY)
  old.link.set({ loss: 1 })
  const again = await game.join(STEADY)
  await game.run(5000)
  expect([game.errors, left]).toEqual([[], [[1, undefined]]])
  expect(again.client.toServer(again.client.entity)).toBe(body)
})

import { addEntity, query, removeEntity } from 'bitecs'
import { describe, expect, test } from 'vitest'
import { confirmedShare, createGame, seeded, shootHeads, strafe, upTo } from './game.ts'

const STEADY = { upMs: 20, downMs: 20 }
const fail = () => {
  throw new Error('oops')
}
const namesIn = (errors) => [
  ...new Set(errors.map(({ message, cause }) => `${message.split('"')[1]} ${cause.message}`)),
]

describe('what throws on the server is reported, and a bystander plays on', () => {
  const failForSecond = (result) => (connection) => (connection.id === 2 ? fail() : result)

  async function play(options, act = () => {}) {
    const game = await createGame({ bytesPerSecond: 4000, ...options })
    const targets = upTo(40).map((index) => game.spawn(0, 3 * index, 40))
    strafe(game, targets)
    const bystander = await game.join(STEADY)
    shootHeads(bystander, targets[0])
    const player = await game.join(STEADY)
    act(player, game)
    await game.run(7000)
    expect(bystander.verdicts.length).toBeGreaterThan(65)
    expect(confirmedShare(bystander.verdicts)).toBeGreaterThan(0.95)
    return { game, player, targets }
  }

  test.each([
    ['at once', (message) => message.type],
    ['later', async (message) => message.type],
  ])('onMessage, %s, which costs that message', async (_, read) => {
    const heard = []
    const { game } = await play({ onMessage: (_, message) => heard.push(message) && read(message) }, ({ client }) => {
      for (const message of [1, null, 3]) client.send(message)
    })
    expect([heard, game.events, game.errors.length]).toEqual([[1, null, 3], ['join 1', 'join 2'], 1])
  })

  test('relevant, which hides the entity', async () => {
    const { game, player, targets } = await play({ relevant: failForSecond(true) })
    expect([namesIn(game.errors), player.client.toClient(targets[0])]).toEqual([['relevant oops'], undefined])
  })

  test('priority', async () => {
    const { game, player, targets } = await play({ priority: failForSecond(1) })
    expect(namesIn(game.errors)).toEqual(['priority oops'])
    expect(player.client.toClient(targets[39])).toBeDefined()
  })

  test('onLeave and onWarning', async () => {
    const { game } = await play({ onLeave: fail, onWarning: fail }, ({ client }, { server, world }) => {
      server.replicate(addEntity(world))
      client.close()
    })
    expect(namesIn(game.errors).sort()).toEqual(['onLeave oops', 'onWarning oops'])
    expect(game.server.connections).toHaveLength(1)
  })

  test('onJoin, which turns that player away, with one leave', async () => {
    const game = await createGame({ onJoin: failForSecond() })
    await game.join(STEADY)
    await expect(game.join(STEADY)).rejects.toMatchObject({ reason: 'refused' })
    expect([namesIn(game.errors), game.events]).toEqual([['onJoin oops'], ['leave 2 kicked']])
  })

  test("every hook of the game's own replicator", async () => {
    let writes = 0
    const write = () => (++writes % 3 === 0 ? fail() : 0)
    const game = await createGame({
      replicator: { write, capture: fail, acknowledge: fail, drawn: fail, forget: fail },
    })
    const player = await game.join(STEADY, { replica: { read: () => true, draw() {} } })
    player.client.fire({ origin: [0, 3, 0], direction: [0, 0, 1] })
    await game.run(500)
    await game.server.close()
    expect([player.verdicts.length, game.events]).toEqual([1, ['join 1', 'leave 1 shutdown']])
    expect(namesIn(game.errors).sort()).toEqual(
      ['acknowledge', 'capture', 'drawn', 'forget', 'write'].map((name) => `${name} oops`),
    )
  })

  test('a channel, whose player then times out', async () => {
    const game = await createGame()
    const channels = []
    const { listen, close } = game.network.server
    await close()
    await game.server.listen({
      listen: (host) => listen({ ...host, accept: (channel) => channels.push(channel) && host.accept(channel) }),
      close: async () => {},
    })
    await game.join(STEADY)
    await game.join(STEADY)
    Object.assign(channels[0], { send: fail, close: fail, rttMs: fail })
    await game.run(11_000)
    expect(game.events).toEqual(['join 1', 'join 2', 'leave 1 left'])
    expect(game.players[0].closes).toEqual(['timeout'])
    expect(namesIn(game.errors).sort()).toEqual(['channel.close oops', 'channel.rttMs oops', 'channel.send oops'])
  })

  test('onLeave during close, and every other player still leaves', async () => {
    const game = await createGame({ onLeave: fail })
    const players = [await game.join(STEADY), await game.join(STEADY)]
    await game.server.close()
    await game.run(100)
    expect([players.map(({ closes }) => closes), game.errors.length]).toEqual([[['shutdown'], ['shutdown']], 2])
  })
})

test('what throws on a client goes to its onError, and what follows is still handed over', async () => {
  const game = await createGame()
  const heard = []
  const hear = (what) => heard.push(what.shot ?? what) && fail()
  const predict = { controls: fail, move() {}, shoot: fail }
  const player = await game.join(STEADY, { onMessage: hear, onVerdict: hear, onClose: hear, predict })
  for (const _ of upTo(2)) player.client.fire({ origin: [0, 3, 0], direction: [0, 0, 1] })
  await game.run(200)
  for (const message of 'ab') player.connection.send(message)
  await game.run(200)
  player.client.close()
  expect(heard).toEqual([1, 2, 'a', 'b', 'left'])
  expect(namesIn(player.errors).sort()).toEqual(
    ['onClose', 'onMessage', 'onVerdict', 'predict', 'shoot'].map((name) => `${name} oops`),
  )
})

describe('any public call from any callback works or throws a clear error, and the order of events holds', () => {
  test.each(upTo(24))('seed %i', async (seed) => {
    const random = seeded(seed)
    const pick = (items) => items[Math.floor(random() * items.length)]
    const unclear = []
    const [known, props, histories] = [[], [], new Map()]
    let isWild = true
    let calls = 0
    let isInCall = false
    const maybe = (chance, choices) => {
      if (!isWild || random() > chance) return
      const [name, call] = pick(Object.entries(choices))
      const note = (error) => error.message.startsWith('bitecs-rewind: ') || unclear.push(`${name}: ${error.stack}`)
      calls++
      isInCall = true
      try {
        call()?.catch?.(note)
      } catch (error) {
        note(error)
      }
      isInCall = false
    }
    const sent = new Map()
    const sendNext = (sender) => {
      sender.send((sent.get(sender) ?? 0) + 1)
      sent.set(sender, (sent.get(sender) ?? 0) + 1)
    }
    const spawnProp = () => props.push(game.spawn(random(), 100 * random(), 40))
    const onServer = (chance) =>
      known.length > 0 &&
      maybe(chance, {
        bind: () => pick(known).bind(pick(props) ?? 9999),
        send: () => sendNext(pick(known)),
        view: () => game.rewind.raycast(pick(known).view(), [0, 3, 0], [0, 0, 1]),
        viewInput: () => pick(known).view(pick(pick(known).inputs)),
        rule: () => Object.assign(pick(known), { rule: pick(['echo', 'ping', 'off']), viewpoint: [0, 0, 0] }),
        read: () => [pick(known).stats, game.server.counters, game.server.connections],
        kick: () => random() < 0.15 && pick(known).close('bye'),
        replicate: () => props.length < 90 && upTo(9).map(spawnProp),
        bare: () => game.server.replicate(addEntity(game.world)),
        unreplicate: () => game.server.unreplicate(pick(props)),
        remove: () => props.length > 0 && removeEntity(game.world, props.shift()),
        life: () => game.rewind[pick(['teleport', 'kill', 'respawn', 'untrack'])](pick(props)),
        fire: () => game.rewind.fire(pick(props), { origin: [0, 3, 0], direction: [0, 0, 1] }),
        broadcast: () => game.server.broadcast('all'),
        tick: () => pick(Object.values(game.server.systems))(game.world),
        listen: () => game.server.listen(game.network.server),
        close: () => seed % 3 === 0 && known.length > 2 && game.server.close(),
      })
    const record = (connection, event) => {
      histories.get(connection).push(isInCall ? `${event}, inside another callback` : event)
      onServer(0.5)
    }
    const game = await createGame({
      size: 2048,
      bytesPerSecond: 3000,
      onJoin(connection) {
        histories.set(connection, [])
        known.push(connection)
        connection.bind(game.spawn(0, 3 * connection.id, 0))
        record(connection, 'join')
      },
      onMessage: record,
      onLeave: (connection) => record(connection, 'leave'),
      onWarning: () => upTo(5).map(() => onServer(1)),
      relevant: () => onServer(0.003) || true,
      priority: () => onServer(0.003) || 1,
    })
    game.move = () => {
      for (const eid of isWild ? props : []) game.components.Position.x[eid] += 0.01
    }

    for (let round = 0; round < 6; round++) {
      const heard = []
      const onClient = (event) => {
        if (event !== undefined) heard.push(event)
        const { client } = player
        maybe(0.5, {
          input: () => client.input({ step: 0, count: 0 }),
          fire: () => client.fire({ origin: [0, 3, 0], direction: [0, 0, 1] }),
          send: () => sendNext(client),
          update: () => client.update(),
          connect: () => client.connect(game.network.client()),
          read: () => [client.stats, client.entity, client.pendingInputs, client.toClient(1), client.toServer(1)],
          close: () => random() < 0.02 && client.close(),
        })
      }
      const predict = {
        controls: () => onClient() ?? { step: 0, count: 0 },
        move: () => onClient(),
        shoot: () => onClient(),
      }
      const options = { onMessage: onClient, onVerdict: () => onClient(), onClose: () => onClient('close'), predict }
      const player = Object.assign(game.addPlayer({ ...STEADY, jitterMs: 5, loss: 0.05 }, options), { heard })
      await game.play(500)
    }
    isWild = false
    await game.play(3000)

    expect([unclear, game.errors, game.players.flatMap(({ errors }) => errors)]).toEqual([[], [], []])
    expect(calls).toBeGreaterThan(200)
    // Every client that is still there shows what the server has, where it has it.
    for (const { client, sees } of game.players.filter(({ client }) => client.state === 'connected')) {
      const drawn = props.filter((eid) => client.toClient(eid) !== undefined && client.toClient(eid) !== client.entity)
      for (const eid of drawn) expect(sees(eid)).toBeCloseTo(game.components.Position.x[eid], 2)
    }
    await game.server.close()
    await game.play(500)
    for (const history of histories.values()) expect(history).toEqual(['join', ...upTo(history.length - 2), 'leave'])
    for (const { client, heard, world, components } of game.players) {
      client.close()
      const numbers = heard.filter((event) => typeof event === 'number')
      expect(numbers).toEqual(upTo(numbers.length))
      expect([-1, heard.length - 1]).toContain(heard.indexOf('close'))
      expect(query(world, [components.Position])).toHaveLength(0)
    }
  })
})

import { addEntity, createWorld, entityExists, removeEntity } from 'bitecs'
import { createRewind } from 'bitecs-rewind'
import { createNetClient, createNetServer, defineProtocol } from 'bitecs-rewind/net'
import { describe, expect, test, vi } from 'vitest'
import { createComponents, createGame, holdWhile, protocol, strafe, tap } from './game.ts'

const STEADY = { upMs: 20, downMs: 20 }

describe('listening', () => {
  test('a transport that fails reports why, and the server can listen again', async () => {
    const rewind = createRewind(createWorld(), { tickRate: 60, viewDelayMs: 100 })
    const server = createNetServer(rewind, { protocol: defineProtocol({ name: 'empty' }) })
    const transport = { listen: vi.fn().mockRejectedValueOnce(new Error('port in use')), close: vi.fn() }
    await expect(server.listen(transport)).rejects.toThrow('port in use')
    await server.listen(transport)
    await expect(server.listen(transport)).rejects.toThrow('already listens')
    await server.close()
    await server.close()
    expect(transport.close).toHaveBeenCalledTimes(1)
    await expect(server.listen(transport)).rejects.toThrow('the server is closed')
  })

  test('closing the server removes each player once and tells it why', async () => {
    const game = await createGame()
    const player = await game.join(STEADY)
    await game.server.close()
    await game.run(200)
    expect(game.events).toEqual(['join 1', 'leave 1 shutdown'])
    expect(player.closes).toEqual(['shutdown'])
  })

  test('PostTickDispatch before the history is committed names the right order', () => {
    const world = createWorld()
    const { systems } = createNetServer(createRewind(world, { tickRate: 60, viewDelayMs: 100 }), {
      protocol: defineProtocol({ name: 'empty' }),
    })
    systems.TickDispatch(world)
    expect(() => systems.PostTickDispatch(world)).toThrow('The order is TickDispatch, MovementCommit')
  })
})

describe('the handshake', () => {
  test('succeeds through 50% loss, with one join', async () => {
    const game = await createGame()
    const players = Array.from({ length: 8 }, () => game.addPlayer({ ...STEADY, loss: 0.5, duplicate: 0.3 }))
    await game.run(4000)
    expect(players.map(({ client }) => client.state)).toEqual(Array(8).fill('connected'))
    expect(game.events).toHaveLength(8)
  })

  test('refuses another protocol by name, on both sides', async () => {
    const game = await createGame()
    const joined = game.join(STEADY, { protocol: { ...protocol, name: 'chess' } })
    await expect(joined).rejects.toMatchObject({
      reason: 'protocol',
      message: expect.stringMatching(/"balls".*"chess"/),
    })
    expect(game.events).toEqual([])
    expect(game.warnings).toEqual([expect.stringContaining('"chess"')])
    expect(game.server.counters.drops.protocol).toBe(1)
  })

  test('refuses the same name with other fields', async () => {
    const game = await createGame()
    await expect(game.join(STEADY, { protocol: { ...protocol, input: {} } })).rejects.toThrow('different fields')
  })

  test('lets in no more than maxPlayers, though all knock at once', async () => {
    const game = await createGame({ maxPlayers: 2 })
    const players = Array.from({ length: 4 }, () => game.addPlayer(STEADY))
    await game.run(1000)
    const outcomes = await Promise.all(players.map(({ joining }) => joining.catch(({ reason }) => reason)))
    expect(outcomes).toEqual([undefined, undefined, 'full', 'full'])
    expect(game.events).toEqual(['join 1', 'join 2'])
  })

  test('times out on both sides when nothing gets through', async () => {
    const game = await createGame()
    const player = game.addPlayer({ loss: 1 }, { timeoutMs: 3000 })
    await game.run(3100)
    await expect(player.joining).rejects.toMatchObject({ reason: 'timeout' })
    expect(game.events).toEqual([])
  })

  test('ends with the reason when the game turns a player away', async () => {
    const game = await createGame({ onJoin: (connection) => connection.close('You are banned.') })
    await expect(game.join(STEADY)).rejects.toMatchObject({
      reason: 'refused',
      message: expect.stringContaining('banned'),
    })
  })
})

describe('leaving', () => {
  test('a silent client is removed once, and late reports do not remove the next holder of its id', async () => {
    const game = await createGame()
    const channels = []
    const { listen } = game.network.server
    await game.network.server.close()
    await game.server.listen({
      listen: (host) => listen({ ...host, accept: (channel) => channels.push(channel) && host.accept(channel) }),
      close: async () => {},
    })
    const silent = await game.join(STEADY)
    const { entity } = silent.connection
    const report = channels[0].onClose
    silent.link.set({ loss: 1 })
    await game.run(4900)
    expect(game.events).toEqual(['join 1'])
    await game.run(300)
    const next = await game.join(STEADY)
    report()
    report()
    await game.run(1000)
    expect(game.events).toEqual(['join 1', 'leave 1 timeout', 'join 2'])
    expect(next.connection.entity).toBe(entity)
    expect(entityExists(game.world, entity)).toBe(true)
  })

  test('a client that closes is heard out, leaves at once and clears its world', async () => {
    const game = await createGame()
    const player = await game.join(STEADY)
    const own = player.client.entity
    player.client.send('goodbye')
    player.client.close()
    player.client.close()
    await game.run(50)
    expect(player.sentMessages).toEqual(['goodbye'])
    expect(game.events).toEqual(['join 1', 'leave 1 left'])
    expect(player.closes).toEqual(['left'])
    expect(entityExists(player.world, own)).toBe(false)
  })

  test('a kicked client learns the detail through loss', async () => {
    const game = await createGame()
    const player = await game.join({ ...STEADY, loss: 0.3 })
    player.connection.close('Be nice.')
    await game.run(1000)
    expect(player.closes).toEqual(['kicked Be nice.'])
  })

  test('a kicked client learns the detail even if its link loses everything for the next 200 ms', async () => {
    const game = await createGame()
    const player = await game.join(STEADY)
    player.link.set({ loss: 1 })
    player.connection.close('Be nice.')
    await game.run(200)
    player.link.set({ loss: 0 })
    await game.run(1000)
    expect(player.closes).toEqual(['kicked Be nice.'])
  })

  test('a client whose server falls silent times out', async () => {
    const game = await createGame()
    const player = await game.join(STEADY)
    game.isStalled = true
    await game.run(10_100)
    expect(player.closes).toEqual(['timeout'])
  })

  test('a hidden tab, which draws nothing, stays in the game and earns little credit', async () => {
    const game = await createGame()
    const target = game.spawn()
    strafe(game, [target])
    const player = await game.join(STEADY)
    player.isStalled = true
    await game.run(60_000)
    player.isStalled = false
    await game.run(1000)
    expect(game.events).toEqual(['join 1'])
    expect(player.connection.stats.latenessMs).toBeLessThan(40)
    expect(game.clock.now() - player.client.viewTime).toBeLessThan(140)
  })

  test('the shots of a removed entity are not credited to the next holder of its id', async () => {
    const game = await createGame()
    const target = game.spawn(0, 3, 40)
    const player = await game.join(STEADY)
    const { entity } = player.connection
    game.isStalled = true
    player.shootAt(target)
    await game.run(25)
    removeEntity(game.world, entity)
    expect(game.spawn(0, 3, 0)).toBe(entity)
    game.isStalled = false
    await game.run(200)
    expect(player.connection.entity).toBeUndefined()
    expect(game.results).toMatchObject([{ shooter: -1, status: 'hit' }])
    expect(player.verdicts).toMatchObject([{ shot: 1, status: 'hit' }])
  })
})

describe('stalls', () => {
  /** Holds datagrams while `isHeld()`, as a blocked event loop does, and then lets them go together. */

  test('a hitch of 8 s is reported, drops nobody and leaves the round trip alone', async () => {
    const game = await createGame()
    const player = await game.join(STEADY, { wrap: tap({ up: holdWhile(game, () => game.isStalled) }) })
    player.frame = () => player.client.input({ step: 0, count: 0 })
    await game.run(3000)
    game.isStalled = true
    await game.run(8000)
    game.isStalled = false
    let [mostRttMs, mostLatenessMs] = [0, 0]
    game.move = () => {
      mostRttMs = Math.max(mostRttMs, game.rewind.components.PingStat.rtt[player.connection.entity])
      mostLatenessMs = Math.max(mostLatenessMs, player.connection.stats.latenessMs)
    }
    await game.run(3000)
    expect(game.events).toEqual(['join 1', 'hitch 8 s'])
    expect(mostRttMs).toBeCloseTo(40, 0)
    expect(mostLatenessMs).toBeLessThan(40)
    expect(game.server.counters.hitches).toBe(1)
  })

  test('a server that stalls more often than a round trip still measures it', async () => {
    const game = await createGame()
    const player = await game.join(STEADY, { wrap: tap({ up: holdWhile(game, () => game.isStalled) }) })
    player.link.set({ upMs: 200, downMs: 200 })
    for (let step = 0; step < 60; step++) {
      game.isStalled = step % 2 === 0
      await game.run(150)
    }
    expect(player.connection.stats.rttMs).toBeCloseTo(400, 0)
  })
})

describe('options', () => {
  const world = createWorld()
  const rewind = createRewind(world, { tickRate: 60, viewDelayMs: 100 })
  const components = createComponents()
  const { Position, ...others } = components

  test.each([
    [{ protocol, components, maxPlayer: 3 }, '"maxPlayer" in the server\'s options is unknown'],
    [{ protocol: 'balls' }, 'It must be what defineProtocol returned'],
    [{ protocol, components: others }, 'the protocol\'s component "Position" is missing'],
    [{ protocol, components: { ...components, Health: {} } }, 'the component "Health" is not in the protocol'],
    [
      { protocol, components: { ...others, Position: { x: [], y: [] } } },
      'Position.z is in the protocol but is no array',
    ],
  ])('a wrong one throws at once (%#)', (options, message) => {
    expect(() => createNetServer(rewind, options)).toThrow(message)
  })

  test.each([
    [{ fields: ['x'], blend: 'linear' }, 'A.x blends as "linear" and has no precision'],
    [{ fields: ['x'], blend: 'lerp', precision: 1 }, 'one of "position", "linear"'],
    [{ fields: ['x', 'y'], blend: 'quaternion', precision: 0.01 }, 'a quaternion of 2 fields'],
    [{ fields: ['x'], blend: 'position', precision: 0.01 }, 'a position of 1 fields'],
    [{ fields: ['x', 'y'], blend: 'position', precision: 0.01, to: 'owner' }, 'a position, which cannot be private'],
    [{ fields: ['x'], blend: 'angle', precision: 0.01, max: 3 }, 'Leave out min and max'],
    [{ fields: ['x'], blend: 'step', min: 3, max: 1 }, 'Give a min below the max'],
    [{ fields: ['x'], blend: 'linear', precision: 1e-6, max: 1e6 }, 'more than a billion steps'],
  ])('a field group that cannot work is refused (%#)', (group, message) => {
    expect(() => defineProtocol({ name: 'x', components: { A: [group] } })).toThrow(message)
  })

  test('calls out of turn say what to do first', () => {
    const client = createNetClient(createWorld(), { protocol, components })
    expect(() => client.input({ step: 0, count: 0 })).toThrow('Await client.connect first')
    const eid = addEntity(world)
    removeEntity(world, eid)
    expect(() => createNetServer(rewind, { protocol, components }).replicate(eid)).toThrow('not in this world')
  })
})

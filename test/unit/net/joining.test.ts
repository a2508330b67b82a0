import { createWorld } from 'bitecs'
import { createNetClient, createSimulatedNetwork } from 'bitecs-rewind/net'
import { describe, expect, onTestFinished, test } from 'vitest'
import { createComponents, createGame, protocol } from './game.ts'

const createClient = ({ clock }) =>
  createNetClient(createWorld(), { protocol, components: createComponents(), now: clock.now })
const outcomeOf = (joining) =>
  joining.then(
    () => 'joined',
    ({ reason }) => reason,
  )

describe('the share of places for one address', () => {
  /** A room, and a function that has `count` players try to join from an address, and returns how many got in. */
  async function openRoom(options = {}) {
    const game = await createGame({ onJoin() {}, onLeave() {}, ...options })
    async function enter(count, address, identity?) {
      const network = createSimulatedNetwork(game.clock)
      const listen = (host) =>
        network.server.listen({
          ...host,
          accept: (channel) => host.accept(Object.assign(channel, { address, identity })),
        })
      await game.server.listen({ ...network.server, listen })
      const outcomes = Array.from({ length: count }, () => outcomeOf(createClient(game).connect(network.client())))
      await game.run(200)
      const refusals = (await Promise.all(outcomes)).filter((outcome) => outcome !== 'joined')
      expect(refusals.filter((reason) => reason !== 'full')).toEqual([])
      return count - refusals.length
    }
    return { game, enter }
  }

  test('is a quarter, leaves the rest to others, and frees a place when a player goes', async () => {
    const { game, enter } = await openRoom()
    expect([await enter(20, '203.0.113.7'), await enter(17, '2001:db8:0:1')]).toEqual([16, 16])
    expect(game.warnings).toEqual([expect.stringMatching(/203\.0\.113\.7.*"maxPlayersPerAddress"/)])
    game.server.connections[0].close()
    expect(await enter(2, '203.0.113.7')).toBe(1)
  })

  test.each([
    ['is 8 in a small room', {}, '203.0.113.7', undefined, 8],
    ['does not hold on a LAN', {}, '192.168.1.7', undefined, 12],
    ['does not hold on this machine', {}, '127.0.0.1', undefined, 12],
    ['does not hold for those who log in', {}, '203.0.113.7', 'an account', 12],
    ['is what the game says, with logins too', { maxPlayersPerAddress: 2 }, '203.0.113.7', 'an account', 2],
  ])('%s', async (_, options, address, identity, expected) => {
    const { enter } = await openRoom({ maxPlayers: 12, ...options })
    expect(await enter(12, address, identity)).toBe(expected)
  })
})

describe('a client that has not joined yet', () => {
  const openRoom = () => createGame({ onJoin() {}, onLeave() {} })

  test.each([
    ['while its transport dials', () => {}],
    ['while it waits for the greeting', () => new Promise(setImmediate)],
  ])('can be closed %s, with a reason of its own, and then join', async (_, wait) => {
    const game = await openRoom()
    const client = createClient(game)
    const first = outcomeOf(client.connect(game.network.client()))
    const waiting = wait()
    if (waiting) await waiting
    client.close()
    const second = outcomeOf(client.connect(game.network.client()))
    await game.run(200)
    expect([await first, await second, client.state, game.server.connections.length]).toEqual([
      'closed',
      'joined',
      'connected',
      1,
    ])
    await expect(client.connect(game.network.client())).rejects.toThrow('a client joins once')
  })

  test('stops its transport when it is closed, and leaves no unhandled rejection', async () => {
    const unhandled = []
    const note = (error) => unhandled.push(error)
    process.on('unhandledRejection', note)
    onTestFinished(() => void process.off('unhandledRejection', note))
    const client = createClient(await openRoom())
    let aborts = 0
    void client.connect({
      connect: (signal) => new Promise((_, reject) => signal.addEventListener('abort', () => reject(++aborts))),
    })
    client.close()
    await new Promise(setImmediate)
    expect([aborts, unhandled]).toEqual([1, []])
  })

  test('can try again after it was turned away', async () => {
    const game = await createGame({ maxPlayers: 1 })
    const holder = await game.join()
    const client = createClient(game)
    const join = () =>
      Promise.all([outcomeOf(client.connect(game.network.client(undefined, { identity: {} }))), game.run(200)])
    expect((await join())[0]).toBe('full')
    holder.client.close()
    await game.run(200)
    expect((await join())[0]).toBe('joined')
  })
})

test.each([
  [60, 45, 45, 2],
  [60, 50, 50, 2],
  [64, 20, 20, 4],
  [60, 100, 60, 1],
  [50, undefined, 30, 2],
  [64, undefined, 32, 2],
  [20, undefined, 20, 1],
])(
  'at %i Hz a sendRate of %s gives %i snapshots a second, at most %i ticks apart',
  async (tickRate, sendRate, rate, gap) => {
    const times = []
    function write() {
      times.push(game.rewind.time)
      return 0
    }
    const game = await createGame({ rewind: { tickRate }, sendRate, replicator: { write } })
    await game.join({}, { replica: { read: () => true, draw() {} } })
    times.length = 0
    await game.run(2000)
    expect(Math.abs(times.length - 2 * rate)).toBeLessThanOrEqual(1)
    expect((Math.max(...times.slice(1).map((time, index) => time - times[index])) * tickRate) / 1000).toBeCloseTo(gap)
  },
)

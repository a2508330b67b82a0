import { createWorld, entityExists, removeEntity } from 'bitecs'
import { createNetClient, defineProtocol } from 'bitecs-rewind/net'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import {
  createEventReceiver,
  deliverEvents,
  receiveEvents,
  receiveReliableEvent,
} from '../../../src/net/client/event-receiver.ts'
import { createEventKinds, readEvents, readReliableEvent, writeEvents } from '../../../src/net/events/wire.ts'
import { createReader, createWriter, finish } from '../../../src/net/wire/bits.ts'
import { createGame, MOBILE, protocol, STEADY } from './game.ts'

const NASTY = { upMs: 90, downMs: 40, jitterMs: 40, loss: 0.25, duplicate: 0.1, reorder: 0.1 }
const countsOf = ({ events }) => events.map(({ count }) => count)
const upTo = (length) => Array.from({ length }, (_, index) => index)

describe('timing', () => {
  test.each(['move', 'damage'])(
    'one from the %s step comes in the frame that reaches the state written beside it',
    async (step) => {
      const game = await createGame({ sendRate: 60 })
      const runner = game.spawn()
      const player = await game.join()
      let count = 0
      game[step] = () => {
        game.components.Position.x[runner] = ++count / 10
        if (count % 7 === 0) game.server.emit('tracer', runner, { x: count / 10, count })
      }
      const gaps = []
      player.onEvent = ({ entity, x }) => gaps.push(player.components.Position.x[entity] - x)
      await game.run(3000)
      expect(gaps.length).toBeGreaterThan(20)
      // The runner goes 6 mm in a millisecond, and 42 in a frame.
      expect(Math.min(...gaps)).toBeGreaterThan(-0.007)
      expect(Math.max(...gaps)).toBeLessThan(0.043)
    },
  )

  test('one never comes before its entity, nor after it has gone', async () => {
    const game = await createGame({ viewDelayMs: 150 })
    const player = await game.join({ ...MOBILE, loss: 0.02 })
    let [count, last] = [0]
    game.damage = () => {
      if (Math.round(game.rewind.time * 0.06) % 20 !== 0 || count >= 64) return
      if (last !== undefined) {
        game.server.emit('kill', last, { count: count - 1, killer: player.eid })
        removeEntity(game.world, last)
      }
      last = game.spawn()
      game.components.State.count[last] = count
      game.server.emit('tracer', last, { x: 0, count: count++ })
    }
    const seen = []
    player.onEvent = ({ entity }) =>
      seen.push(entityExists(player.world, entity) && player.components.State.count[entity])
    await game.run(23_000)
    expect(seen).toHaveLength(127)
    expect(seen).toEqual(countsOf(player))
    for (const { name, killer } of player.events) if (name === 'kill') expect(killer).toBe(player.client.entity)
  })

  test('a tab that was hidden gets every reliable event, and only the last quarter second of the rest', async () => {
    const game = await createGame()
    const player = await game.join()
    let count = 0
    player.isHidden = true
    game.damage = () => {
      game.server.emit('tracer', undefined, { x: 0, count })
      if (count < 1000) game.server.emit('kill', undefined, { count })
      count++
    }
    await game.run(20_000)
    player.isHidden = false
    await game.run(7)
    const tracers = player.events.filter(({ name }) => name === 'tracer')
    expect(countsOf({ events: player.events.filter(({ name }) => name === 'kill') })).toEqual(upTo(1000))
    expect(tracers).toHaveLength(15)
    expect(Math.max(...tracers.map(({ lateMs }) => lateMs))).toBeLessThanOrEqual(250)
  })
})

describe('delivery', () => {
  test('on a link that loses a quarter, doubles and reorders, reliable ones come once and in order', async () => {
    const game = await createGame()
    const player = await game.join(NASTY)
    let count = 0
    game.damage = () => {
      for (let burst = count === 600 ? 2000 : 2; burst > 0 && count < 4000; burst--)
        game.server.emit('kill', player.eid, { count: count++ })
    }
    await game.run(30_000)
    expect(countsOf(player)).toEqual(upTo(4000))
  })

  test('there the others come at most once, and few are lost', async () => {
    const game = await createGame({ viewDelayMs: 150 })
    const player = await game.join(NASTY)
    let count = 0
    game.damage = () => count < 1000 && game.server.emit('tracer', player.eid, { x: 0, count: count++ })
    await game.run(18_000)
    expect(new Set(countsOf(player)).size).toBe(player.events.length)
    expect(player.events.length).toBeGreaterThan(950)
  })

  test('serials go on past 16 bits', async () => {
    const game = await createGame()
    const player = await game.join({})
    let count = 0
    game.damage = () => {
      for (let burst = 0; burst < 30 && count < 70_000; burst++) {
        game.server.emit('tracer', undefined, { x: 0, count })
        game.server.emit('kill', undefined, { count: count++ })
      }
    }
    await game.run(40_000)
    for (const name of ['kill', 'tracer'])
      expect(countsOf({ events: player.events.filter((each) => each.name === name) }).join()).toBe(upTo(70_000).join())
  })

  test.each([4000, 20_000])('reliable ones outlast an outage of %d ms', async (outageMs) => {
    const game = await createGame({ resumeMs: 30_000 })
    const player = await game.join()
    let count = 0
    game.damage = () => count < 1400 && game.server.emit('kill', player.eid, { count: count++ })
    await game.run(1000)
    player.link.set({ loss: 1 })
    for (let ms = 0; ms < outageMs; ms += 500) await game.run(500)
    player.link.set({ loss: 0 })
    for (let ms = 0; ms < 28_000 - outageMs; ms += 500) await game.run(500)
    expect(countsOf(player)).toEqual(upTo(1400))
  })

  test('a client that cannot keep up with the reliable ones is removed, and the others cost nobody their place', async () => {
    const game = await createGame()
    const player = await game.join()
    const flood = (name, values) => () => {
      for (let burst = 0; burst < 500; burst++) game.server.emit(name, undefined, values)
    }
    game.damage = flood('tracer', { x: 0, count: 0 })
    player.controls.x = 1
    await game.run(2000)
    expect(player.client.pendingInputs.length).toBeLessThan(12)
    expect(player.leftFor).toBeUndefined()
    game.damage = flood('kill', { count: 0 })
    await game.run(2000)
    expect(player.leftFor).toBe('backlog')
  })

  test('a handler that throws loses no reliable event after it', async () => {
    const game = await createGame()
    const player = await game.join()
    player.onEvent = ({ count }) => expect(count).not.toBe(1)
    game.next(() => upTo(4).map((count) => game.server.emit('kill', undefined, { count })))
    await expect(game.run(1000)).rejects.toThrow('"onEvent.kill" threw')
    await game.run(100)
    expect(countsOf(player)).toEqual([0, 1, 2, 3])
  })

  test("they ride with a game's own replicator, which gets its bytes unchanged", async () => {
    const write = (_, snapshot, out) => out.fill(snapshot % 256, 0, 5).subarray(0, 5).length
    const game = await createGame({ replicator: { write }, relevant: (_, eid) => eid !== 77 })
    const wrong = []
    const read = (bytes, snapshot) =>
      wrong.push(
        ...(bytes.join() ===
        Array(5)
          .fill(snapshot % 256)
          .join()
          ? []
          : [snapshot]),
      ) >= 0
    const player = await game.join(MOBILE, { replica: { read, draw() {} } })
    game.next(() => [77, 78].map((eid) => game.server.emit('kill', eid, { count: 1, killer: 77 })))
    await game.run(1000)
    expect(player.events).toMatchObject([{ name: 'kill', entity: 78, killer: undefined }])
    expect(wrong).toEqual([])
  })
})

describe('who is told', () => {
  test('only those who may know of its entity, and no field names one that they may not', async () => {
    const hidden = new Set()
    const game = await createGame({ relevant: ({ id }, eid) => id === 1 || !hidden.has(eid) })
    const spy = game.spawn()
    hidden.add(spy)
    const [friend, enemy] = [await game.join(), await game.join()]
    game.next(() => {
      game.server.emit('tracer', spy, { x: 1, count: 1 })
      game.server.emit('kill', friend.eid, { count: 2, killer: spy })
    })
    await game.run(500)
    game.next(() => {
      game.server.emit('kill', spy, { count: 3, killer: undefined })
      removeEntity(game.world, spy)
    })
    await game.run(500)
    expect(countsOf(friend).sort()).toEqual([1, 2, 3])
    expect(friend.events.find(({ count }) => count === 2).killer).toBeDefined()
    expect(enemy.events).toMatchObject([{ count: 2, killer: undefined }])
  })

  test('an entity that hides in the tick of its event keeps it to itself', async () => {
    const game = await createGame({ relevant: (_, eid) => game.components.Position.x[eid] < 50 })
    const spy = game.spawn()
    const player = await game.join()
    game.next(() => {
      game.server.emit('tracer', spy, { x: 60, count: 1 })
      game.components.Position.x[spy] = 60
    })
    await game.run(500)
    expect(player.events).toEqual([])
  })

  test('"owner", "others" and "team" go by its entity', async () => {
    const game = await createGame()
    const [owner, mate, enemy] = [await game.join(), await game.join(), await game.join()]
    for (const [player, team] of [
      [owner, 1],
      [mate, 1],
      [enemy, 2],
    ])
      game.server.replicate(player.eid, { team })
    game.next(() => {
      game.server.emit('ammo', owner.eid, { count: 1 })
      game.server.emit('step', owner.eid)
      game.server.emit('ping', owner.eid)
    })
    await game.run(500)
    const names = [owner, mate, enemy].map(({ events }) => events.map(({ name }) => name).sort())
    expect(names).toEqual([['ammo', 'ping'], ['ping', 'step'], ['step']])
  })

  test("what another may not know changes no byte of that one's packets", async () => {
    async function bytesAfter(secrets) {
      const game = await createGame()
      const packets = []
      const wrap = (channel) => ({
        ...channel,
        set onMessage(read) {
          channel.onMessage = (bytes) => packets.push(bytes.join()) && read(bytes)
        },
      })
      const owner = await game.join()
      await game.join(STEADY, { wrap })
      packets.length = 0
      game.damage = () => {
        for (let count = 0; count < secrets; count++) game.server.emit('ammo', owner.eid, { count })
        game.server.emit('step', owner.eid)
      }
      await game.run(1000)
      return packets
    }
    const packets = await bytesAfter(0)
    expect(packets.length).toBeGreaterThan(25)
    expect(await bytesAfter(3)).toEqual(packets)
  })
})

test('an event of a shooter who has left is no error, and goes to nobody', async () => {
  const game = await createGame()
  const player = await game.join()
  game.server.emit('tracer', -1, { x: 0, count: 1 })
  game.server.emit('tracer', player.eid, { x: 0, count: 2 })
  await game.run(1000)
  expect(countsOf(player)).toEqual([2])
})

describe('bad input', () => {
  test.each([
    [
      ['tracr', undefined, {}],
      'the event "tracr", which the protocol lacks. Its events are: tracer, kill, step, ammo, ping.',
    ],
    [['tracer', undefined, { x: 101, count: 0 }], '"x" is 101. The protocol says that it is from -100 to 100.'],
    [['tracer', undefined, { x: NaN, count: 0 }], '"x" is NaN'],
    [['tracer', undefined, { x: null, count: 0 }], '"x" is null'],
    [['tracer', undefined, { x: 0 }], '"count" is undefined'],
    [['tracer', undefined, { x: 0, count: 0, y: 0 }], 'has no field "y". Its fields are: x, count.'],
    [['tracer', undefined, null], 'fields are null'],
    [['tracer', 999, { x: 0, count: 0 }], 'is 999, which is no replicated entity'],
    [['kill', undefined, { count: 0, killer: 'Ann' }], '"killer" is Ann, which is no replicated entity'],
    [['step'], 'goes to "others" of its entity, and was given none'],
    [[' take over', undefined, { shot: 1, pellet: 0 }], 'which the protocol lacks'],
  ])('emit throws for %j', async (args, message) => {
    const { server } = await createGame()
    expect(() => server.emit(...args)).toThrow(message)
  })

  test.each([
    [{ fields: { x: { min: 1, max: 0 } } }, 'boom.x has a min of 1 and a max of 0'],
    [{ fields: { x: { max: 1 } } }, '"events.boom.fields.x.min" in the protocol is missing'],
    [{ fields: { x: 'eid' } }, '"events.boom.fields.x" in the protocol is "eid"'],
    [{ fields: { entity: 'entity' } }, 'no field named "entity"'],
    [{ to: 'enemies' }, '"events.boom.to" in the protocol is "enemies"'],
    [{ relaible: true }, '"events.boom.relaible" in the protocol is unknown'],
  ])('a protocol throws for %j', (boom, message) => {
    expect(() => defineProtocol({ name: 'game', events: { boom } })).toThrow(message)
  })

  test('a handler for no event is named', () => {
    expect(() => createNetClient(createWorld(), { protocol, onEvent: { tracr() {} } })).toThrow('"onEvent" has "tracr"')
  })

  const kinds = createEventKinds(protocol)
  const stage = { eidOf: () => 1, isComing: () => false }

  test('no bytes throw, or hand over a number outside its range', () => {
    const receiver = createEventReceiver()
    let handed = 0
    const real = packetOf(eventsOf(kinds[0], 0, 1))
    const flips = fc.array(fc.nat(8 * real.length - 1), { maxLength: 6 })
    fc.assert(
      fc.property(flips, fc.uint8Array({ maxLength: 200 }), (bits, noise) => {
        const bent = real.slice()
        for (const bit of bits) bent[bit >> 3] ^= 1 << (bit & 7)
        for (const bytes of [bent, noise]) {
          const reader = createReader(bytes)
          const events = readEvents(reader, kinds, 1000)
          if (!reader.failed) receiveEvents(receiver, events, 1000)
          const reliable = readReliableEvent(bytes, kinds, 1000)
          if (reliable) receiveReliableEvent(receiver, reliable)
        }
        deliverEvents(receiver, 1000, stage, (name, { x }) => {
          if (name === 'tracer') expect(Math.abs(x)).toBeLessThanOrEqual(100)
          handed++
        })
      }),
      { seed: 1, numRuns: 5000 },
    )
    expect(handed).toBeGreaterThan(100)
  })

  test('a server cannot make a page that is not drawing hold events without end', () => {
    const receiver = createEventReceiver()
    for (let serial = 0; serial < 60_000; serial += 100) receiveEvents(receiver, eventsOf(kinds[0], serial, 100), 0)
    expect([receiver.others.length, receiver.seen.size]).toEqual([16_384, 16_384])
    expect(eventsOf(kinds[1], 0, 70_000).findIndex((event) => !receiveReliableEvent(receiver, event))).toBe(65_536)
  })
})

const eventsOf = (kind, first, count) =>
  upTo(count).map((index) => ({
    kind,
    serial: first + index,
    time: 1000,
    entities: kind.entities.map(() => undefined),
    steps: kind.numbers.map(() => 0),
  }))

function packetOf(events) {
  const writer = createWriter(2000)
  writeEvents(writer, events, 1000)
  return writer.bytes.slice(0, finish(writer))
}

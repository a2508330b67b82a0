import { addComponent, hasComponent, query, removeComponent, removeEntity } from 'bitecs'
import { defineProtocol } from 'bitecs-rewind/net'
import { describe, expect, test } from 'vitest'
import { createGame, seeded, strafe, TICK_MS, tap } from './game.ts'

const STEADY = { upMs: 20, downMs: 20 }
const NASTY = { upMs: 40, downMs: 60, jitterMs: 15, loss: 0.25, duplicate: 0.1, reorder: 0.2 }

/** What a player draws of a field on each frame of the next `ms`. */
async function watch(game, player, ms, read) {
  const seen = []
  player.frame = () => seen.push(read())
  await game.run(ms)
  return seen
}

describe('blending', () => {
  async function change(component, before, after, field) {
    const game = await createGame({ sendRate: 10, viewDelayMs: 300 })
    const eid = game.spawn()
    const columns = game.components[component]
    addComponent(game.world, eid, columns)
    const set = (values) => {
      for (const [name, value] of Object.entries(values)) columns[name][eid] = value
    }
    set(before)
    const player = await game.join(STEADY, { frameMs: 1 })
    set(after)
    return watch(game, player, 600, () => player.sees(eid, component, field))
  }

  test('an angle turns from 179° to −179° through 180°', async () => {
    const seen = await change('Look', { yaw: 3.124 }, { yaw: -3.124 }, 'yaw')
    expect(Math.min(...seen.map(Math.abs))).toBeGreaterThan(3.123)
    expect(Math.max(...seen.map(Math.abs))).toBeCloseTo(Math.PI, 2)
    expect(seen.at(-1)).toBeCloseTo(-3.124, 3)
  })

  test('a phase goes from 0.9 to 0.1 through 0', async () => {
    const seen = await change('Look', { phase: 0.9 }, { phase: 2.1 }, 'phase')
    expect(seen.filter((phase) => phase < 0 || phase >= 1 || (phase > 0.1001 && phase < 0.8999))).toEqual([])
    expect(new Set(seen).size).toBeGreaterThan(10)
  })

  test('a step shows no value in between', async () => {
    expect(new Set(await change('Look', { clip: 2 }, { clip: 9 }, 'clip'))).toEqual(new Set([2, 9]))
  })

  test('a quaternion takes the short way, even when it is negated', async () => {
    const seen = await change('Rotation', { y: 0, w: 1 }, { y: -0.6, w: -0.8 }, 'w')
    expect(Math.min(...seen)).toBeCloseTo(0.8, 3)
    expect(new Set(seen).size).toBeGreaterThan(10)
  })

  test('steady movement is drawn smoothly and in step with the view time, which never runs backwards', async () => {
    const game = await createGame({ viewDelayMs: 150 })
    const eid = game.spawn()
    game.move = (seconds) => Object.assign(game.components.Position.x, { [eid]: 5 * seconds })
    const player = await game.join({ ...STEADY, jitterMs: 10, loss: 0.02, burstLength: 1 })
    const read = () => [player.client.viewTime, player.sees(eid)]
    const seen = await watch(game, player, 5000, read)
    player.link.set({ downMs: 70 })
    seen.push(...(await watch(game, player, 5000, read)))
    const steps = seen.slice(1).map(([time], index) => time - seen[index][0])
    expect(Math.min(...steps)).toBeGreaterThan(0.84 * TICK_MS)
    expect(Math.max(...steps)).toBeLessThan(1.16 * TICK_MS)
    expect(Math.max(...seen.map(([time, x]) => Math.abs(x - time / 200)))).toBeLessThan(0.0011)
  })

  test('an entity that wakes stays put until the moment that it set off', async () => {
    const game = await createGame()
    const eid = game.spawn()
    const player = await game.join(STEADY)
    await game.run(5000)
    const start = game.rewind.time
    game.move = () => Object.assign(game.components.Position.x, { [eid]: (game.clock.now() - start) / 200 })
    const seen = await watch(
      game,
      player,
      500,
      () => player.sees(eid) - Math.max(player.client.viewTime - start, 0) / 200,
    )
    expect(Math.max(...seen.map(Math.abs))).toBeLessThan(0.0011)
  })

  test('a teleport is never drawn part of the way, through loss', async () => {
    const game = await createGame()
    const eid = game.spawn()
    const player = await game.join(NASTY)
    let ticks = 0
    game.move = () => {
      if (++ticks % 20 !== 0) return
      game.components.Position.x[eid] = 1 - game.components.Position.x[eid]
      game.rewind.teleport(eid)
    }
    expect(new Set(await watch(game, player, 20_000, () => player.sees(eid)))).toEqual(new Set([0, 1]))
  })
})

describe('values', () => {
  test('one that creeps by 0.00005 a tick for 10,000 ticks ends within a step of 0.5', async () => {
    const game = await createGame()
    const eid = game.spawn()
    const player = await game.join(NASTY)
    let ticks = 0
    game.move = () => {
      if (ticks++ < 10_000) game.components.Position.x[eid] += 0.00005
    }
    await game.run(10_100 * TICK_MS)
    expect(Math.abs(player.sees(eid) - 0.5)).toBeLessThanOrEqual(0.002)
  })

  test('one outside its range is clamped, counted and reported once; one that is no number keeps the last', async () => {
    const game = await createGame()
    const eid = game.spawn()
    const { Look } = game.components
    addComponent(game.world, eid, Look)
    Look.weight[eid] = 0.5
    const player = await game.join(STEADY)
    await game.run(5)
    Look.clip[eid] = 256
    Look.weight[eid] = Number.NaN
    await game.run(1000)
    expect([player.sees(eid, 'Look', 'clip'), player.sees(eid, 'Look', 'weight')]).toEqual([255, 0.5])
    expect(game.warnings).toEqual([
      expect.stringContaining(`Look.clip of entity ${eid} is 256`),
      expect.stringContaining(`Look.weight of entity ${eid} is NaN`),
    ])
    expect(game.server.counters.outOfRange).toBe(61)
  })

  test('nested arrays travel, and are found again after the game replaces them', async () => {
    const protocol = defineProtocol({ name: 'nested', components: { Body: [{ fields: ['size.x'], blend: 'step' }] } })
    const [Body, ClientBody] = [{ size: { x: [] } }, { size: { x: [] } }]
    const game = await createGame({ protocol, components: { Body } })
    const eid = game.spawn()
    addComponent(game.world, eid, Body)
    Body.size.x = new Int32Array(8).fill(-7)
    const { client } = await game.join(STEADY, { protocol, components: { Body: ClientBody } })
    expect(ClientBody.size.x[client.toClient(eid)]).toBe(-7)
    expect(client.toServer(client.toClient(eid))).toBe(eid)
  })
})

describe('entities', () => {
  test.each([1, 2, 3])(
    'spawns, removals, recycled ids, components and relevancy all converge (seed %i)',
    async (seed) => {
      const hidden = new Set()
      const game = await createGame({ relevant: (_, eid) => !hidden.has(eid), bytesPerSecond: 8000 })
      const { Position, Bot } = game.components
      const player = await game.join({ ...NASTY, seed })
      const random = seeded(seed)
      const live = []
      let serial = 0
      game.move = () => {
        const [choice, eid] = [random(), live[Math.floor(random() * live.length)]]
        if (choice < 0.3 && eid) removeEntity(game.world, live.splice(live.indexOf(eid), 1)[0])
        if (choice > 0.15 && choice < 0.5 && live.length < 100) live.push(game.spawn(0, 0, ++serial))
        else if (choice > 0.9 && eid) hidden.delete(eid) || hidden.add(eid)
        else if (choice > 0.7 && eid)
          (hasComponent(game.world, eid, Bot) ? removeComponent : addComponent)(game.world, eid, Bot)
        for (const each of live) if (each % 3 === 0) Position.x[each] += 0.05
      }
      // z names the entity, so any other value would be a blend of two holders of one id.
      const names = () =>
        [...query(player.world, [player.components.Position])].map((eid) => player.components.Position.z[eid])
      const seen = await watch(game, player, 10_000, names)
      player.link.set({ loss: 1 })
      await game.run(3000)
      player.link.set(NASTY)
      seen.push(...(await watch(game, player, 10_000, names)))
      expect(seen.flat().filter((z) => Math.abs(z - Math.round(z)) > 1e-6)).toEqual([])

      game.move = () => {}
      await game.run(4000)
      const shown = live.filter((eid) => !hidden.has(eid))
      expect(shown.length).toBeGreaterThan(10)
      expect(names()).toHaveLength(shown.length + 1)
      for (const eid of shown) {
        expect(player.sees(eid)).toBeCloseTo(Position.x[eid], 2)
        expect(player.sees(eid, 'Position', 'z')).toBeCloseTo(Position.z[eid], 2)
        expect(hasComponent(player.world, player.client.toClient(eid), player.components.Bot)).toBe(
          hasComponent(game.world, eid, Bot),
        )
      }
    },
  )

  test('one that is unreplicated goes from the client, and comes back', async () => {
    const game = await createGame()
    const eid = game.spawn(7)
    const player = await game.join(STEADY)
    game.server.unreplicate(eid)
    await game.run(3000)
    expect(player.client.toClient(eid)).toBeUndefined()
    game.server.replicate(eid)
    await game.run(300)
    expect(player.sees(eid)).toBe(7)
  })

  test('one that the client game removes is not written over whatever takes its id', async () => {
    const game = await createGame()
    const eid = game.spawn()
    strafe(game, [eid])
    const player = await game.join(STEADY)
    const mirrored = player.client.toClient(eid)
    removeEntity(player.world, mirrored)
    player.components.Position.x[mirrored] = 99
    await game.run(300)
    expect(player.components.Position.x[mirrored]).toBe(99)
  })

  test('state goes on flowing when acknowledgements stop for longer than the window', async () => {
    const game = await createGame({ sendRate: 60, timeoutMs: 60_000 })
    const eid = game.spawn()
    game.move = (seconds) => Object.assign(game.components.Position.x, { [eid]: seconds })
    let isMuted = false
    const player = await game.join(STEADY, { wrap: tap({ up: (bytes, pass) => isMuted || pass(bytes) }) })
    isMuted = true
    await game.run(30_000)
    expect(player.sees(eid)).toBeCloseTo(player.client.viewTime / 1000, 2)
    expect(player.client.stats.drops.stale).toBe(0)
  })
})

describe('bandwidth', () => {
  const sizesTo = (sizes) => ({ wrap: tap({ down: (bytes, pass) => sizes.push(bytes.length) && pass(bytes) }) })

  test('2,000 still entities arrive in packets of at most 1,200 bytes, and then cost nothing', async () => {
    const game = await createGame({ size: 2100 })
    for (let index = 0; index < 2000; index++) game.spawn(index, 0, -index)
    const sizes = []
    const player = await game.join(STEADY, sizesTo(sizes))
    await game.run(1000)
    expect(query(player.world, [player.components.Position])).toHaveLength(2001)
    expect(Math.max(...sizes)).toBeLessThanOrEqual(1200)
    expect(Math.max(...sizes.slice(-10))).toBeLessThanOrEqual(19)
  })

  test('a tight budget is kept, follows priority and starves nothing', async () => {
    const game = await createGame({
      size: 700,
      bytesPerSecond: 6000,
      priority: (_, eid) => (eid === 1 ? 4 : eid === 2 ? 0.25 : 1),
    })
    const eids = Array.from({ length: 600 }, () => game.spawn())
    for (const eid of eids) addComponent(game.world, eid, game.components.Look)
    let ticks = 0
    game.move = () => game.components.Look.clip.fill(++ticks % 251)
    const player = await game.join(STEADY)
    const { bytesSent } = player.connection.stats
    const seen = await watch(game, player, 20_000, () => [1, 3, 2].map((eid) => player.sees(eid, 'Look', 'clip')))
    const [high, usual, low] = [0, 1, 2].map(
      (at) => seen.filter((row, index) => row[at] !== seen[index - 1]?.[at]).length,
    )
    expect(player.connection.stats.bytesSent - bytesSent).toBeLessThanOrEqual(120_200)
    expect(high / usual).toBeGreaterThan(2.5)
    expect(usual / low).toBeGreaterThan(2.5)
    expect(low).toBeGreaterThan(10)
  })

  test('the largest entities that a protocol can declare get through the smallest budget, beside messages', async () => {
    const names = Array.from({ length: 128 }, (_, index) => `field${index}`)
    const protocol = defineProtocol({
      name: 'wide',
      components: { Wide: names.map((name) => ({ fields: [name], blend: 'step' })) },
    })
    const [Wide, ClientWide] = [0, 1].map(() => Object.fromEntries(names.map((name) => [name, new Int32Array(16)])))
    const game = await createGame({ protocol, components: { Wide }, bytesPerSecond: 2000 })
    const eids = [game.spawn(), game.spawn(), game.spawn()]
    for (const eid of eids) addComponent(game.world, eid, Wide)
    for (const name of names) Wide[name].fill(-1e9)
    const sizes = []
    const player = await game.join(STEADY, { protocol, components: { Wide: ClientWide }, ...sizesTo(sizes) })
    player.connection.send('x'.repeat(3000))
    await game.run(5000)
    expect(eids.map((eid) => ClientWide.field127[player.client.toClient(eid)])).toEqual([-1e9, -1e9, -1e9])
    expect(player.messages).toHaveLength(1)
    expect(Math.max(...sizes)).toBeLessThanOrEqual(1200)
  })

  test('a large room is spread over the ticks, 64 connections at a time', async () => {
    const game = await createGame({ sendRate: 15, maxPlayers: 70 })
    const players = Array.from({ length: 70 }, () => game.addPlayer(STEADY))
    await game.run(1001)
    const served = Array.from({ length: 4 }, () => {
      const before = players.map(({ connection }) => connection.stats.bytesSent)
      game.clock.advance(TICK_MS)
      return players.filter(({ connection }, index) => connection.stats.bytesSent > before[index]).length
    })
    expect(served.toSorted((a, b) => a - b)).toEqual([0, 0, 6, 64])
  })
})

test("a game's own replicator keeps the timing", async () => {
  const acknowledged = []
  const game = await createGame({
    replicator: {
      write(_connection, _snapshot, out) {
        new DataView(out.buffer, out.byteOffset).setFloat32(0, game.components.Position.x[target])
        return 4
      },
      acknowledge: (_, snapshot) => acknowledged.push(snapshot),
    },
  })
  const target = game.spawn(0, 3, 40)
  game.move = (seconds) => Object.assign(game.components.Position.x, { [target]: 6 * seconds - 10 })
  const samples = []
  let x = 0
  const replica = {
    read: (bytes, _snapshot, time) =>
      samples.push([time, new DataView(bytes.buffer, bytes.byteOffset).getFloat32(0)]) > 0,
    draw(time) {
      const [sampledAt, sampled] = samples.at(-1)
      x = sampled + 0.006 * (time - sampledAt)
    },
  }
  const player = await game.join({ ...STEADY, jitterMs: 10 }, { replica })
  player.client.fire({
    origin: [0, 3, 0],
    direction: [(x + 0.1) / Math.hypot(x + 0.1, 40), 0, 40 / Math.hypot(x + 0.1, 40)],
  })
  await game.run(300)
  expect(player.verdicts[0].hits).toMatchObject([{ entity: target, zone: 'head', damage: 40 }])
  expect(acknowledged.toSorted((a, b) => a - b).slice(0, 4)).toEqual([1, 2, 3, 4])
})

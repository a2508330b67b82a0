import { addComponent, addEntity, query, removeEntity } from 'bitecs'
import { createWalls } from 'bitecs-rewind'
import { defineProtocol } from 'bitecs-rewind/net'
import { describe, expect, test } from 'vitest'
import { protocol as balls, createComponents, createGame, RADIUS, seeded, strafe, TICK_MS, upTo } from './game.ts'

const NEAR = { upMs: 20, downMs: 20 }
const FAR = { upMs: 90, downMs: 70, jitterMs: 8, loss: 0.02 }
const count = { min: 0, max: 1e6 }
const protocol = defineProtocol({
  ...balls,
  components: {
    ...balls.components,
    Look: [
      { fields: ['clip'], blend: 'step', to: 'owner' },
      { fields: ['weight'], blend: 'step', to: 'team' },
    ],
  },
  events: { kill: { fields: { count }, reliable: true }, spark: { fields: { count } } },
})

/** A player who walks to and fro, a target that strafes, and a watcher who notes all that it is told. */
async function room(options = {}, playerLink = FAR, { transport, ...watcherLink } = NEAR) {
  const game = await createGame({ protocol, maxWatchMs: 5000, ...options })
  const target = game.spawn(0, 3, 40)
  strafe(game, [target])
  const player = await game.join(playerLink, { protocol })
  let frames = 0
  player.frame = () => player.client.input({ step: Math.floor(frames++ / 20) % 2 ? 0.1 : -0.1, count: frames })
  const told = { events: [], shots: [] }
  const noteEvent = (name) => (event) => told.events.push({ name, ...event, isLive: !watcher.client.watching })
  const watcher = await game.join(watcherLink, {
    transport,
    components: createComponents(options.size),
    protocol,
    onEvent: { kill: noteEvent('kill'), spark: noteEvent('spark') },
    onWatchedShot: (shot) =>
      told.shots.push({ ...shot, targetX: watcher.sees(target), ownX: watcher.sees(player.eid) }),
  })
  return { game, target, player, watcher, told }
}

const drawnCount = ({ world, components }) => query(world, [components.Position]).length

describe.each([0, 3000])('watching %i ms behind', (agoMs) => {
  test('shows each shot with the shooter and its target where that player drew them, to 3 mm', async () => {
    const { game, target, player, watcher, told } = await room()
    const walk = player.frame
    const fired = []
    const random = seeded(3)
    let restFrames = 0
    player.frame = () => {
      walk()
      // A snapshot holds one tick of the shooter, so only one of two shots in that time could be exact.
      if (restFrames-- > 0 || random() > 0.06) return
      restFrames = 3
      const ownX = player.client.pendingInputs.reduce((x, { step }) => x + step, player.sees(player.eid))
      fired.push({ ownX, targetX: player.sees(target) })
      player.shootAt(target, RADIUS / 2)
    }
    await game.run(3500)
    watcher.connection.watch(player.eid, { agoMs })
    await game.run(1000)
    told.shots.length = 0
    await game.run(20_000)
    const isSame = (a, b) => Math.abs(a.ownX - b.ownX) < 0.003 && Math.abs(a.targetX - b.targetX) < 0.003
    expect(told.shots.length).toBeGreaterThan(45)
    expect(told.shots.filter((shot) => !fired.some((each) => isSame(shot, each)))).toEqual([])
    expect(told.shots.at(-1).hits).toMatchObject([{ entity: watcher.client.toClient(target), zone: 'head' }])
  })

  test('starts, switches and stops within a round trip and a view delay, and nothing slides', async () => {
    const { game, target, player, watcher } = await room()
    const other = await game.join(NEAR, { protocol })
    await game.run(3500)
    const steps = []
    let [last, lastWatched] = []
    watcher.frame = () => {
      const watched = watcher.client.toServer(watcher.client.watching?.entity)
      if (watched === lastWatched) steps.push(Math.abs(watcher.sees(target) - (last ?? watcher.sees(target))))
      ;[last, lastWatched] = [watcher.sees(target), watched]
    }
    for (const eid of [player.eid, other.eid, null]) {
      expect(watcher.connection.watch(eid, { agoMs })).toBe(true)
      await game.run(100)
      const { watching, entity } = watcher.client
      expect(watching && [watcher.client.toServer(watching.entity), watching.agoMs]).toEqual(
        eid === null ? undefined : [eid, agoMs],
      )
      expect([entity !== undefined, drawnCount(watcher)]).toEqual([eid === null, 4])
      await game.run(2000)
    }
    // The target runs 10 cm in a frame.
    expect(Math.max(...steps)).toBeLessThan(0.15)
    expect(steps.filter((step) => step < 0.01).length / steps.length).toBeLessThan(0.1)
  })

  test('gives each reliable event once, apart from repeats that say so, and no other event twice in the live game', async () => {
    const { game, player, watcher, told } = await room({}, FAR, FAR)
    let ticks = 0
    game.afterHits = () => {
      if (++ticks % 10 !== 0 || ticks > 700) return
      for (const name of ['kill', 'spark']) game.server.emit(name, undefined, { count: ticks / 10 })
    }
    await game.run(4000)
    for (const eid of [player.eid, null, player.eid, watcher.eid, null]) {
      watcher.connection.watch(eid, { agoMs })
      await game.run(1500)
    }
    await game.run(2000)
    const countsOf = (test) => told.events.filter(test).map((event) => event.count)
    expect(countsOf(({ name, isRepeat }) => name === 'kill' && !isRepeat).sort((a, b) => a - b)).toEqual(upTo(70))
    expect(countsOf(({ isRepeat, isLive }) => isRepeat && isLive)).toEqual([])
    const sparks = countsOf(({ name, isLive }) => name === 'spark' && isLive)
    expect(new Set(sparks).size).toBe(sparks.length)
    expect(countsOf(({ name, isLive }) => name === 'spark' && !isLive).length).toBeGreaterThan(15)
  })
})

test('a player who has since left can be watched, though another has its id now', async () => {
  const { game, player, watcher } = await room()
  await game.run(2000)
  const { eid } = player
  player.client.close()
  await game.run(500)
  expect((await game.join(NEAR, { protocol })).eid).toBe(eid)
  game.components.Position.y[eid] = 99
  await game.run(500)
  watcher.connection.watch(eid, { agoMs: 2500 })
  await game.run(500)
  expect(watcher.components.Position.y[watcher.client.watching.entity]).toBe(3)
  await game.run(20_000)
  expect([watcher.components.Position.y[watcher.client.watching.entity], game.errors]).toEqual([3, []])
})

test('a kill-cam shows the killer, and not the player who had its id a moment before', async () => {
  const { game, player, watcher } = await room()
  await game.run(3000)
  const { eid } = player
  player.client.close()
  await game.run(300)
  const killer = await game.join(NEAR, { protocol })
  expect(killer.eid).toBe(eid)
  killer.client.fire({ origin: [0, game.components.Position.y[eid], 0], direction: [0, 0, 1] })
  await game.run(1000)
  watcher.connection.watch(killer.eid, { agoMs: 3000 })
  await game.run(500)
  expect(watcher.components.Position.y[watcher.client.watching.entity]).toBeCloseTo(game.components.Position.y[eid])
})

test('the watcher knows what the watched player knew, private fields included, and nothing of its own', async () => {
  const secrets = new Map()
  const { game, player, watcher, told } = await room({ relevant: ({ id }, eid) => (secrets.get(eid) ?? id) === id })
  const { Look } = game.components
  const [seenByPlayer, seenByWatcher, mate] = upTo(3).map(() => game.spawn())
  secrets.set(seenByPlayer, player.connection.id).set(seenByWatcher, watcher.connection.id)
  for (const eid of [player.eid, watcher.eid, mate]) {
    addComponent(game.world, eid, Look)
    Look.clip[eid] = Look.weight[eid] = eid
    game.server.replicate(eid, { team: Number(eid === watcher.eid) })
  }
  await game.run(2000)
  watcher.connection.watch(player.eid, { agoMs: 1000 })
  game.next(() => [seenByPlayer, seenByWatcher].map((eid) => game.server.emit('spark', eid, { count: eid })))
  await game.run(2000)
  expect([seenByPlayer, seenByWatcher].map((eid) => watcher.client.toClient(eid) !== undefined)).toEqual([true, false])
  const fieldsOf = (eid) => ['clip', 'weight'].map((field) => watcher.sees(eid, 'Look', field))
  expect([player.eid, mate, watcher.eid].map(fieldsOf)).toEqual([
    [player.eid, player.eid],
    [0, mate],
    [0, 0],
  ])
  expect(told.events.map((event) => event.count)).toEqual([seenByPlayer])
})

test("a bot is shown with the world of its own moment, through the fog from its eye and the watcher's relevant", async () => {
  const walls = createWalls([{ center: [0, 0, 20], halfExtents: [200, 200, 0.5] }])
  let cloaked = -1
  const { game, target, player, watcher, told } = await room({
    fog: { walls, maxSpeed: 6 },
    relevant: (_, eid) => eid !== cloaked,
  })
  const bot = game.spawn(0, 3, 60)
  cloaked = game.spawn(9, 3, 60)
  game.rewind.equip(bot, { damage: 1, range: 99, cooldownMs: 0 })
  await game.run(2000)
  const { x } = game.components.Position
  const firedAtX = x[target]
  game.rewind.fire(
    bot,
    { origin: [0, 3, 60], direction: [firedAtX, 0, -20] },
    { echo: game.rewind.time, allowanceMs: 500 },
  )
  await game.run(500)
  watcher.connection.watch(bot, { agoMs: 1500 })
  await game.run(2000)
  const isDrawn = (eid) => watcher.client.toClient(eid) !== undefined
  expect([bot, target, cloaked, player.eid, watcher.eid].map(isDrawn)).toEqual([true, true, false, false, false])
  expect(told.shots).toMatchObject([{ targetX: expect.closeTo(firedAtX, 1), hits: [{ zone: 'head' }] }])
})

test('a watcher neither moves nor shoots, whatever it sends, and returns with nothing left over', async () => {
  const { game, target, player, watcher } = await room()
  watcher.frame = () => {
    watcher.client.input({ step: 0.1, count: 1 })
    if (watcher.client.watching) watcher.client.fire({ origin: [0, 6, 0], direction: [0, 0, 1] })
  }
  await game.run(1000)
  watcher.connection.watch(player.eid)
  const { x } = game.components.Position
  const before = x[watcher.eid]
  await game.run(2000)
  expect(x[watcher.eid]).toBe(before)
  watcher.connection.watch(null)
  await game.run(60 * TICK_MS)
  expect(new Set(watcher.verdicts.map(({ status }) => status))).toEqual(new Set(['rejected']))
  expect(x[watcher.eid] - before).toBeGreaterThan(5)
  expect(x[watcher.eid] - before).toBeLessThan(6)
  watcher.shootAt(target)
  await game.run(300)
  expect(watcher.verdicts.at(-1).status).toBe('hit')
})

test('without maxWatchMs the present can be watched, and the past is refused', async () => {
  const { game, player, watcher } = await room({ maxWatchMs: undefined })
  expect(() => watcher.connection.watch(player.eid, { agoMs: 1 })).toThrow('Raise maxWatchMs')
  expect(watcher.connection.watch(-1)).toBe(false)
  expect(() => watcher.connection.watch('Ann')).toThrow('the entity to watch')
  const stranger = addEntity(game.world)
  expect(watcher.connection.watch(stranger)).toBe(false)
  removeEntity(game.world, stranger)
  watcher.connection.watch(player.eid)
  await game.run(1000)
  expect([watcher.client.toServer(watcher.client.watching.entity), drawnCount(watcher)]).toEqual([player.eid, 3])
  watcher.connection.watch(null)
  await game.run(1000)
  expect([watcher.client.watching, drawnCount(watcher), game.errors]).toEqual([undefined, 3, []])
})

/** Has the player fire at the target's head five times a second, and notes where it drew that each time. */
function keepFiring(player, target) {
  const walk = player.frame
  const drawnXs = []
  let frames = 0
  player.frame = () => {
    walk()
    if (++frames % 12 !== 0) return
    drawnXs.push(player.sees(target))
    player.shootAt(target)
  }
  return (shot) => drawnXs.some((x) => Math.abs(x - shot.targetX) < 0.003)
}

describe.each([0, 2000])('%i ms behind, a watch comes back exact', (agoMs) => {
  const hide = (page, isOn) => Object.assign(page, { isHidden: isOn })
  function unplug(page, isOn) {
    page.isOffline = isOn
    if (isOn) page.channels.at(-1).close()
  }
  test.each([
    ["after the watcher's tab was hidden", 'watcher', hide],
    ["after the player's tab was hidden", 'player', hide],
    ["after the watcher's channel was replaced", 'watcher', unplug],
    ["after the player's channel was replaced", 'player', unplug],
  ])('%s, with no burst of old shots', async (_, who, disturb) => {
    const stream = { ...NEAR, transport: 'websocket' }
    const pages = await room({ resumeMs: 10_000, maxWatchMs: 2000 }, NEAR, stream)
    const { game, target, player, watcher, told } = pages
    const isExact = keepFiring(player, target)
    watcher.connection.watch(player.eid, { agoMs })
    await game.run(1000)
    disturb(pages[who], true)
    await game.play(4000)
    disturb(pages[who], false)
    told.shots.length = 0
    await game.play(300)
    expect(told.shots.length).toBeLessThan(8)
    await game.play(2000 + agoMs)
    told.shots.length = 0
    await game.run(1000)
    expect(told.shots.map(isExact)).toEqual([true, true, true, true, true])
    expect([game.errors, watcher.errors, watcher.client.stats.drops.malformed]).toEqual([[], [], 0])
  })
})

test("a spectator's picture waits for a player whose packets are held up, so that no shot is passed", async () => {
  const { game, target, player, watcher, told } = await room({}, { ...NEAR, stallMs: 200 })
  const isExact = keepFiring(player, target)
  watcher.connection.watch(player.eid)
  await game.run(1000)
  told.shots.length = 0
  await game.run(10_000)
  const hits = told.shots.filter(({ hits }) => hits.length > 0)
  expect([hits.length > 40, hits.filter((shot) => !isExact(shot))]).toEqual([true, []])
})

test('with interest and full packets, the watcher is sent what is near the watched player and nothing else', async () => {
  const { game, target, player, watcher } = await room({ interest: { radius: 50 }, size: 1024 })
  const { x, z } = game.components.Position
  z[watcher.eid] = 1000
  const [crowd, beside] = [upTo(250).map((index) => game.spawn(0, index / 20, 20)), game.spawn(0, 0, 1001)]
  const random = seeded(2)
  game.afterHits = () => {
    for (const eid of crowd) x[eid] = 20 * random()
  }
  await game.run(1000)
  watcher.connection.watch(player.eid, { agoMs: 500 })
  await game.run(700)
  const isDrawn = (eid) => watcher.client.toClient(eid) !== undefined
  expect([target, ...crowd].every(isDrawn)).toBe(true)
  expect([beside, watcher.eid].map(isDrawn)).toEqual([false, false])
  watcher.connection.watch(null)
  await game.run(300)
  expect([drawnCount(watcher), isDrawn(beside)]).toEqual([2, true])
})

test("the watcher has the watched player's fog as it was, and never a glimpse through its own", async () => {
  const walls = createWalls([{ center: [0, 0, 20], halfExtents: [200, 200, 0.5] }])
  const { game, target, player, watcher } = await room({ fog: { walls, maxSpeed: 6 } })
  const { z } = game.components.Position
  z[watcher.eid] = 60
  await game.run(2000)
  z[player.eid] = 50
  game.rewind.teleport(player.eid)
  await game.run(500)
  watcher.connection.watch(player.eid, { agoMs: 1500 })
  const seen = []
  watcher.frame = () => watcher.client.watching && seen.push(watcher.client.toClient(target) !== undefined)
  await game.run(900)
  expect(new Set(seen)).toEqual(new Set([false]))
  await game.run(900)
  expect(seen.at(-1)).toBe(true)
})

test.each([0, 1000])('%i ms behind, the camera follows a player to a new entity with no frame lost', async (agoMs) => {
  const { game, player, watcher } = await room()
  watcher.connection.watch(player.eid, { agoMs })
  await game.run(500)
  const heights = []
  watcher.frame = () => heights.push(watcher.components.Position.y[watcher.client.watching.entity])
  game.next(() => {
    player.connection.bind(game.spawn(0, 50, 0))
    removeEntity(game.world, player.eid)
  })
  await game.run(500 + agoMs)
  expect(heights.filter((height, index) => height !== heights[index - 1] || index === 0)).toEqual([3, 50])
})

test('two who watch each other are each shown the body of the other, and not what that one watches', async () => {
  const { game, player, watcher } = await room({ relevant: ({ entity }, eid) => entity === eid })
  player.connection.watch(watcher.eid)
  watcher.connection.watch(player.eid)
  await game.run(1000)
  const shown = (page) => [drawnCount(page), page.client.toServer(page.client.watching.entity)]
  expect([watcher, player].map(shown)).toEqual([
    [1, player.eid],
    [1, watcher.eid],
  ])
})

test.each([0, 5000])(
  'with a maxWatchMs of %i, the last call of a tick counts, from any callback',
  async (maxWatchMs) => {
    let task = null
    const runTask = () => {
      const due = task
      task = null
      due?.()
      return true
    }
    const { game, target, player, watcher } = await room({ maxWatchMs, relevant: runTask })
    const watched = () => watcher.client.toServer(watcher.client.watching?.entity) ?? null
    for (const calls of [[target, null, player.eid], [null, target], [player.eid, null], [player.eid], [null]]) {
      task = () => calls.map((eid) => watcher.connection.watch(eid))
      await game.run(400)
      expect([watched(), drawnCount(watcher)]).toEqual([calls.at(-1), 3])
    }
    expect([game.errors, watcher.client.stats.drops.malformed]).toEqual([[], 0])
  },
)

test('a player can watch from the moment that it joins, with no entity of its own', async () => {
  const game = await createGame({ protocol, onJoin: (connection) => connection.watch(star) })
  const star = game.spawn(1, 2, 3)
  const { client, components } = await game.join(NEAR, { protocol })
  expect([components.Position.z[client.watching.entity], game.errors]).toEqual([3, []])
})

test("a bot's victim who has gone since is shown if the watcher knew of it then", async () => {
  let cloaked = -1
  const { game, target, watcher } = await room({ relevant: (_, eid) => eid !== cloaked })
  const bot = game.spawn(0, 3, 60)
  cloaked = game.spawn(9, 3, 60)
  game.rewind.equip(bot, { damage: 1, range: 99, cooldownMs: 0 })
  await game.run(2000)
  for (const eid of [target, cloaked]) removeEntity(game.world, eid)
  await game.run(100)
  watcher.connection.watch(bot, { agoMs: 1500 })
  await game.run(500)
  expect([target, cloaked].map((eid) => watcher.client.toClient(eid) !== undefined)).toEqual([true, false])
})

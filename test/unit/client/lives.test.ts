// Events and shots while entities begin and end, and players change body or team.
import { entityExists, removeEntity } from 'bitecs'
import { describe, expect, test } from 'vitest'
import { createGame } from './game.ts'

const namesOf = ({ events }) => events.map(({ name }) => name)
const countsOf = ({ events }) => events.map(({ count }) => count)

describe('an event', () => {
  test.each([0, 17])('goes to the team that its entity had when it was emitted, %d ms before a change', async (ms) => {
    const game = await createGame({ sendRate: 20, viewDelayMs: 150 })
    const players = [await game.join(), await game.join(), await game.join()]
    const [turncoat, mate, enemy] = players
    game.server.replicate(mate.eid, { team: 1 })
    game.server.replicate(enemy.eid, { team: 2 })
    for (let round = 0; round < 3; round++) {
      game.server.replicate(turncoat.eid, { team: 1 })
      game.server.emit('ping', turncoat.eid)
      await game.run(ms)
      game.server.replicate(turncoat.eid, { team: 2 })
      await game.run(517 - ms)
    }
    expect(players.map(({ events }) => events.length)).toEqual([3, 3, 0])
  })

  test('goes to the owner that its entity had when it was emitted', async () => {
    const game = await createGame()
    const [first, second] = [await game.join(), await game.join()]
    game.next(() => {
      game.server.emit('ammo', first.eid, { count: 1 })
      second.connection.bind(first.eid)
    })
    await game.run(500)
    expect([first, second].map(namesOf)).toEqual([['ammo'], []])
  })

  test('of an entity that lives between two snapshots reaches those who could have known of it', async () => {
    const relevant = (_, eid) => game.components.Position.y[eid] === 0
    const game = await createGame({ interest: { radius: 20 }, relevant })
    const player = await game.join()
    for (const [count, place] of [[5], [50], [5, 1], [-5]].entries()) {
      game.next(() => {
        const rocket = game.spawn(...place)
        game.server.emit('kill', rocket, { count })
        removeEntity(game.world, rocket)
      })
      await game.run(400)
    }
    expect(countsOf(player)).toEqual([0, 3])
  })

  test('in an outage goes by what the player may know then, not before it', async () => {
    const game = await createGame({ resumeMs: 30_000, interest: { radius: 20 } })
    const [leaver, comer] = [game.spawn(5), game.spawn(50)]
    const channels = []
    const player = await game.join(undefined, { wrap: (each) => channels.push(each) && each })
    player.isHidden = true
    channels[0].onClose = undefined
    channels[0].close()
    await game.run(500)
    game.components.Position.x[leaver] = 50
    game.components.Position.x[comer] = 5
    const spawned = game.spawn(5)
    await game.run(500)
    for (const [count, eid] of [leaver, comer, spawned].entries()) game.server.emit('kill', eid, { count })
    await game.run(1000)
    expect(player.connection.isAway).toBe(true)
    player.isHidden = false
    for (let ms = 0; ms < 5000; ms += 500) await game.run(500)
    expect(countsOf(player)).toEqual([1, 2])
  })

  test("names a player's last body, when the new one has taken its id", async () => {
    const game = await createGame()
    const player = await game.join()
    const last = player.client.entity
    game.next(() => {
      game.server.emit('kill', player.eid, { count: 0 })
      removeEntity(game.world, player.eid)
      player.connection.bind(game.spawn(10))
    })
    await game.run(500)
    expect(player.connection.entity).toBe(player.eid)
    expect(player.events).toMatchObject([{ name: 'kill', entity: last }])
    expect(entityExists(player.world, last)).toBe(false)
  })
})

test.each([0.5, 30])('a shot of the last body costs a new one, %d m away, no round and no wait', async (x) => {
  const weapons = { damage: 100, range: 100, cooldownMs: 1500, magazine: 1 }
  const game = await createGame({ weapons })
  const player = await game.join()
  player.client.fire({ origin: [0, 1.6, 0], direction: [0, 0, 1] })
  game.next(() => {
    removeEntity(game.world, player.eid)
    player.connection.bind(game.spawn(x))
    game.rewind.equip(player.connection.entity, weapons)
  })
  await game.run(300)
  player.client.fire({ origin: [x, 1.6, 0], direction: [0, 0, 1] })
  await game.run(300)
  expect(player.verdicts.map(({ status, reason }) => reason ?? status)).toEqual(['miss', 'miss'])
})

test.each(['move', 'damage'])(
  'a last round and a reload that a stall held past a respawn in the %s step cost nothing',
  async (step) => {
    const weapons = { damage: 100, range: 100, cooldownMs: 100, magazine: 1, reloadMs: 3000 }
    const game = await createGame({ weapons, onMessage: ({ entity }) => game.rewind.reload(entity) })
    const player = await game.join()
    const fire = () => player.client.fire({ origin: [player.sees(player.eid), 1.6, 0], direction: [0, 0, 1] })
    player.link.set({ loss: 1 })
    fire()
    player.client.send('reload')
    game[step] = () => {
      game[step] = () => {}
      game.components.Position.x[player.eid] = 30
      game.rewind.respawn(player.eid)
    }
    await game.run(400)
    player.link.set({ loss: 0 })
    // In the very frame that shows the new life.
    player.render = () => {
      if (player.sees(player.eid) < 30) return
      player.render = () => {}
      fire()
    }
    await game.run(1000)
    expect(player.verdicts.map(({ status, reason }) => reason ?? status)).toEqual(['dead', 'miss'])
  },
)

test.each([
  ['interest', { interest: { radius: 20 } }],
  ['relevant', { relevant: (connection, eid) => !connection.identity.hidden?.has(eid) }],
])('a hit on what %s has hidden since it was drawn is told, and a later one is not', async (_, options) => {
  const game = await createGame({ weapons: { damage: 10, range: 100, cooldownMs: 0 }, ...options })
  const target = game.spawn(0, 0, 19)
  const player = await game.join()
  const fire = () => player.client.fire({ origin: [0, 1.2, 0], direction: [0, 0, 1] })
  const statuses = []
  game.damage = () => statuses.push(...game.rewind.results.map(({ status }) => status))
  game.components.Position.z[target] = 23
  player.hidden = new Set([target])
  await game.run(100)
  fire()
  await game.run(200)
  fire()
  await game.run(300)
  expect(statuses).toEqual(['hit', 'hit'])
  expect(player.verdicts.map(({ status }) => status)).toEqual(['hit', 'miss'])
})

test("a player whose new body takes another entity's id is never handed that entity", async () => {
  const game = await createGame({ sendRate: 60 })
  const other = game.spawn(-30)
  const player = await game.join()
  const places = new Set()
  player.render = () => places.add(player.components.Position.x[player.client.entity])
  game.next(() => {
    removeEntity(game.world, other)
    player.connection.bind(game.spawn(30))
  })
  await game.run(500)
  expect(player.connection.entity).toBe(other)
  expect([...places]).toEqual([0, 30])
})

test('a reload whose packet is lost is not so late that the shot after it is refused', async () => {
  const weapons = { damage: 10, range: 100, cooldownMs: 100, magazine: 2, ammo: 0, reloadMs: 1000 }
  const game = await createGame({ weapons, onMessage: ({ entity }) => game.rewind.reload(entity) })
  const player = await game.join({ upMs: 120, downMs: 120 })
  player.link.set({ loss: 1 })
  player.client.send('reload')
  await game.run(25)
  player.link.set({ loss: 0 })
  await game.run(975)
  player.client.fire({ origin: [0, 1.6, 0], direction: [0, 0, 1] })
  await game.run(500)
  expect(player.verdicts).toMatchObject([{ status: 'miss' }])
})

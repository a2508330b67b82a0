import { hasComponent, removeEntity } from 'bitecs'
import { expect, test } from 'vitest'
import { createGame, film, MOBILE, STEADY, stepsOf } from './game.ts'

/** Walks along a slanted wall, 0.3 mm short of it, and is stuck if it starts inside. The precision is 1 mm. */
function slide({ Position }, eid, { x }) {
  const gap = () => 1 - 0.8 * Position.x[eid] - 0.6 * Position.z[eid]
  if (gap() < 0) return
  Position.x[eid] += 0.0937 * x
  const push = Math.max(0.0003 - gap(), 0)
  Position.x[eid] -= 0.8 * push
  Position.z[eid] -= 0.6 * push
}

test.each([
  ['on a step of the precision', 0],
  ['between two steps', 0.00049],
])('a player who starts %s slides along a wall at an even speed', async (_, start) => {
  const game = await createGame({ move: slide })
  const player = await game.join()
  game.components.Position.x[player.eid] = game.components.Position.z[player.eid] = start
  player.controls.x = 1
  await game.run(1000)
  const places = film(player)
  await game.run(3000)
  for (const step of stepsOf(places)) expect(step * 144).toBeCloseTo(0.0937 * 0.36 * 60, start === 0 ? 6 : 2)
})

test('a change of one step by the server is not taken for rounding', async () => {
  const game = await createGame()
  const player = await game.join()
  game.components.State.count[player.eid] = 1
  game.components.Position.y[player.eid] = 0.001
  await game.run(2000)
  expect(player.sees(player.eid, 'State', 'count')).toBe(1)
  expect(player.sees(player.eid, 'Position', 'y')).toBeCloseTo(0.001, 6)
})

test.each([
  ['both sides take', true, true],
  ['only the client takes', true, false],
])('a portal that %s is never drawn as a slide', async (_, isOpenOnClient, isOpenOnServer) => {
  const game = await createGame({
    move(components, eid, { x }) {
      const { Position } = components
      const isServer = components === game.components
      Position.x[eid] += x / 10
      if (Position.x[eid] < 5 || Position.y[eid] > 0 || !(isServer ? isOpenOnServer : isOpenOnClient)) return
      if (Position.x[eid] > 5.15) return
      Position.y[eid] = 40
      if (isServer) game.rewind.teleport(eid)
      else player.client.teleport()
    },
  })
  const player = await game.join(MOBILE)
  player.controls.x = 1
  await game.run(100)
  const places = film(player, () => [player.sees(player.eid), player.sees(player.eid, 'Position', 'y')])
  await game.run(2000)
  expect([...new Set(places.map(([, y]) => y))]).toEqual([0, 40])
  expect(places.at(-1)[1]).toBe(isOpenOnServer ? 40 : 0)
  // The cut's own tick is not blended. The server's word of it, a round trip later, must not show at all.
  const uneven = stepsOf(places.map(([x]) => x)).filter((step) => Math.abs(step * 144 - 6) > 0.1)
  expect(uneven.length).toBeLessThanOrEqual(4)
})

test('teleport outside move is an error', async () => {
  const { client } = await (await createGame()).join()
  expect(() => client.teleport()).toThrow('client.teleport was called outside "predict.move"')
})

test('each press reaches the server in exactly one input, though the controls never show it', async () => {
  const game = await createGame()
  const player = await game.join(MOBILE)
  for (let count = 0; count < 20; count++) {
    player.client.press('x')
    await game.run(37)
  }
  await game.run(500)
  expect(game.components.Position.x[player.eid]).toBeCloseTo(2, 6)
  expect(() => player.client.press('jump')).toThrow(
    'press got "jump", which is not in the protocol. Its inputs are: x, turn.',
  )
  expect(() => player.client.press('x', 2)).toThrow('the press "x" is 2')
})

test('each entity appears before its events and disappears after them, once, with its components in place', async () => {
  const game = await createGame()
  const log = []
  let [player, eid] = []
  const note = (what) => (eid) => {
    if (player)
      log.push(
        `${what} ${player.components.Position.x[eid]} ${hasComponent(player.world, eid, player.components.Position)}`,
      )
  }
  player = await game.join(STEADY, { onAppear: note('appear'), onDisappear: note('disappear') })
  player.onEvent = ({ entity }) => note('event')(entity)
  game.next(() => {
    eid = game.spawn(1)
    game.server.emit('step', eid)
  })
  await game.run(300)
  game.next(() => {
    game.server.emit('step', eid)
    removeEntity(game.world, eid)
    // It gets the same id.
    game.spawn(2)
  })
  await game.run(500)
  player.client.close()
  expect(log.slice(0, 2)).toEqual(['appear 1 true', 'event 1 true'])
  expect(log.filter((line) => line.includes(' 1 ')).slice(2)).toEqual(['event 1 true', 'disappear 1 true'])
  expect(log.filter((line) => !line.includes(' 1 '))).toEqual(['appear 2 true', 'disappear 0 true', 'disappear 2 true'])
})

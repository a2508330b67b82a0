import { expect, test } from 'vitest'
import { confirmedShare, createGame, strafe } from '../net/game.ts'
import { createGame as createPredictingGame } from './game.ts'

test.each([
  [30, 100, false, 1],
  [15, 73, false, 1],
  [10, 50, false, 1],
  [6, 50, true, 0],
])('a page at %d frames a second draws %d ms behind (too slow: %s)', async (fps, viewDelayMs, isTooSlow, share) => {
  const game = await createGame()
  const target = game.spawn(0, 3, 40)
  strafe(game, [target])
  const player = await game.join({ upMs: 20, downMs: 20 }, { frameMs: 1000 / fps })
  // It fires at the picture on screen just before that is replaced, as a click that waited for the frame does.
  player.frame = () => game.clock.at(game.clock.now() + 1000 / fps - 1, () => player.shootAt(target))
  await game.run(15_000)
  player.verdicts.length = 0
  await game.run(5000)
  expect(player.client.stats).toMatchObject({ viewDelayMs: expect.closeTo(viewDelayMs, -0.5), isTooSlow })
  expect(confirmedShare(player.verdicts)).toBeCloseTo(share, 0.5)
})

test('the packets that make up for a hitch cannot overtake the shot before them, even on a paced link', async () => {
  const game = await createPredictingGame({ weapons: { damage: 1, range: 100, cooldownMs: 0 } })
  const player = await game.join({ upMs: 25, downMs: 25, jitterMs: 3 }, { transport: 'webrtc' })
  const drawnTimes = []
  function fireOnce() {
    drawnTimes.push(player.client.viewTime)
    player.client.fire({ origin: [0, 1.6, 0], direction: [0, 0, -1] })
    player.shoot = () => {}
  }
  for (let hitch = 0; hitch < 30; hitch++) {
    player.isStalled = true
    await game.run(180)
    Object.assign(player, { isStalled: false, shoot: fireOnce })
    await game.run(1000)
  }
  expect(drawnTimes).toHaveLength(30)
  expect(game.results.map(({ time }) => time)).toEqual(drawnTimes.map((time) => expect.closeTo(time, 1)))
})

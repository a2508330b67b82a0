import { expect, test } from 'vitest'
import { confirmedShare, createGame, strafe } from '../net/game.ts'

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

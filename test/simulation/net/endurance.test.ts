import { expect, test } from 'vitest'
import { confirmedShare, createGame, holdWhile, strafe, TICK_MS, tap } from '../../unit/net/game.ts'

const STEADY = { upMs: 20, downMs: 20 }

test('32 clients play for 60 s with flat round trips, and one that stalls for 2 s resumes from the present', async () => {
  const game = await createGame()
  const hold = holdWhile(game, () => players[0].isStalled)
  const players = Array.from({ length: 32 }, (_, index) =>
    game.addPlayer({ ...STEADY, jitterMs: 1 }, index === 0 ? { wrap: tap({ down: hold }) } : {}),
  )
  for (const player of players) {
    let count = 0
    player.frame = () => player.client.input({ step: count % 60 < 30 ? 0.1 : -0.1, count: ++count })
  }
  const meanRttMs = () => players.reduce((sum, { connection }) => sum + connection.stats.rttMs, 0) / 32
  await game.run(10_000)
  const earlyMs = meanRttMs()
  const [stalled] = players
  stalled.isStalled = true
  await game.run(2000)
  stalled.isStalled = false
  // A game that makes up its lost ticks all at once.
  await game.run(20)
  for (let tick = 0; tick < 120; tick++) stalled.frame()
  await game.run(1000)
  expect(game.clock.now() - stalled.client.viewTime).toBeLessThan(145)
  expect(stalled.client.pendingInputs.length).toBeLessThanOrEqual(7)
  expect(stalled.connection.stats.drops.input).toBeGreaterThan(100)
  expect(stalled.connection.stats.rttMs).toBeLessThan(46)
  await game.run(47_000)
  expect(Math.abs(meanRttMs() - earlyMs)).toBeLessThan(0.5)
  expect(game.events).toHaveLength(32)
})

test('an honest shooter plays on while every counter and the packed time wrap round', async () => {
  const game = await createGame({ startMs: 2 ** 25 - 60_000, sendRate: 60 })
  const target = game.spawn(0, 3, 40)
  strafe(game, [target])
  const player = await game.join({ ...STEADY, loss: 0.02 })
  await game.run(1000)
  let count = 0
  player.frame = () => {
    player.client.input({ step: 0, count: ++count })
    player.shootAt(target)
    player.client.send(count)
  }
  await game.run(68_000 * TICK_MS)
  expect(player.verdicts.length).toBeGreaterThan(67_000)
  expect(player.verdicts.every(({ shot }, index) => shot === index + 1)).toBe(true)
  expect(confirmedShare(player.verdicts.slice(-3000))).toBeGreaterThanOrEqual(0.99)
  expect(player.applied.at(-1)).toBeGreaterThan(67_000)
  expect(player.sentMessages[67_000]).toBe(67_001)
})

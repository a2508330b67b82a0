import { expect, test } from 'vitest'
import { createGame, seeded, strafe } from './game.ts'

test.each([60, 144])(
  'on a long, lossy WebRTC link, a client at %i frames a second stays inside the window and loses no shot',
  async (frameRate) => {
    const game = await createGame({ maxRewindMs: 700 })
    const target = game.spawn(0, 3, 20)
    strafe(game, [target])
    const player = await game.join(
      { upMs: 200, downMs: 200, loss: 0.02 },
      { transport: 'webrtc', frameMs: 1000 / frameRate },
    )
    const random = seeded(1)
    let [inputAt, fireAt, shots] = [game.clock.now(), 0, 0]
    player.frame = () => {
      const now = game.clock.now()
      for (; inputAt < now; inputAt += 1000 / 60) player.client.input({ step: 0, count: Math.floor(1e6 * random()) })
      if (now < fireAt) return
      fireAt = now + 150
      shots = player.shootAt(target)
    }
    await game.run(2000)
    const { bytesSent } = player.client.stats
    await game.run(20_000)
    // Four fifths of a window of 2,400 bytes, in each round trip of 400 ms.
    expect((player.client.stats.bytesSent - bytesSent) / 20).toBeLessThan(4800)
    player.frame = () => {}
    await game.run(2000)
    expect(player.verdicts.filter(({ hits }) => hits[0]?.zone === 'head')).toHaveLength(shots)
    expect(player.connection.stats.drops.input / player.applied.length).toBeLessThan(0.01)
  },
)

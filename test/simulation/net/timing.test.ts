import { describe, expect, test } from 'vitest'
import { writeClientPacket } from '../../../src/net/wire/client-packet.ts'
import { readShot, writeShot } from '../../../src/net/wire/shot.ts'
import {
  confirmedShare,
  createGame,
  median,
  readPacket,
  shootHeads,
  strafe,
  TICK_MS,
  tap,
} from '../../unit/net/game.ts'

const LINKS = {
  lan: [{ upMs: 2, downMs: 2, jitterMs: 0.5 }, { viewDelayMs: 50 }],
  broadband: [{ upMs: 25, downMs: 25, jitterMs: 3, loss: 0.005 }, { viewDelayMs: 50 }],
  wifi: [{ upMs: 35, downMs: 35, jitterMs: 12, loss: 0.02 }, { viewDelayMs: 100 }],
  asymmetric: [{ upMs: 120, downMs: 20, jitterMs: 5, loss: 0.01 }, { viewDelayMs: 100 }],
  mobile: [{ upMs: 70, downMs: 50, jitterMs: 25, loss: 0.1 }, { viewDelayMs: 150 }],
  far: [
    { upMs: 200, downMs: 200, jitterMs: 2 },
    { viewDelayMs: 100, maxRewindMs: 700 },
  ],
}
const STEADY = { upMs: 20, downMs: 20 }

async function duel(conditions, options = {}, more = {}) {
  const game = await createGame(options)
  const target = game.spawn(0, 3, 40)
  strafe(game, [target])
  const player = await game.join(conditions, more)
  await game.run(1000)
  return { game, target, player }
}

/** A client that rewrites its own packets. */
const rewrite = (edit) =>
  tap({
    up(bytes, pass) {
      const packet = readPacket(bytes)
      if (!packet) return pass(bytes)
      const { pieces } = packet.queue
      const shots = pieces.map((piece) => readShot(piece.bytes))
      if (edit({ frame: packet.frame, shots }) === 'drop') return
      for (const [index, shot] of shots.entries()) pieces[index].bytes = writeShot(shot)
      pass(writeClientPacket(packet))
    },
  })

function makeOlder(frames, ms) {
  for (const frame of frames) frame.behind += ms * 64
}

/** How much older than the picture on its screen each of a player's shots was judged. */
async function gainsOf({ game, target, player }, seconds, everyFrames = 30) {
  // Only hits draw on the credit, so the target stands still and every shot hits.
  game.move = () => {}
  const drawn = new Map()
  let frames = 0
  player.frame = () => {
    if (++frames % everyFrames === 0) drawn.set(player.shootAt(target), player.client.viewTime)
    else player.client.input({ step: 0, count: 0 })
  }
  await game.run(1000 * seconds)
  return game.results.filter(({ id }) => drawn.has(id)).map(({ id, time }) => drawn.get(id) - time)
}

describe('an honest shooter', () => {
  test.each(Object.keys(LINKS))('on the %s link has 99 headshots in 100 confirmed', async (name) => {
    const { game, target, player } = await duel(...LINKS[name])
    shootHeads(player, target)
    await game.run(60_000)
    expect(player.verdicts.length).toBeGreaterThan(500)
    expect(confirmedShare(player.verdicts)).toBeGreaterThanOrEqual(0.99)
  })

  test('can be switched between the rules as it plays, and only the echo holds up under jitter', async () => {
    const { game, target, player } = await duel(...LINKS.wifi)
    shootHeads(player, target)
    const shares = {}
    for (const rule of ['off', 'ping', 'echo']) {
      player.connection.rule = rule
      await game.run(500)
      player.verdicts.length = 0
      await game.run(20_000)
      shares[rule] = confirmedShare(player.verdicts)
    }
    expect(shares.off).toBeLessThan(0.2)
    expect(shares.ping).toBeGreaterThan(0.4)
    expect(shares.ping).toBeLessThan(0.9)
    expect(shares.echo).toBeGreaterThan(0.98)
    expect(() => Object.assign(player.connection, { rule: 'pong' })).toThrow('one of "echo", "ping", "off"')
  })

  test.each([
    ['up', { upMs: 125 }],
    ['down', { downMs: 125 }],
    ['both ways', { upMs: 75, downMs: 75 }],
  ])('is confirmed again 2 s after the delay %s jumps by 100 ms, and after it falls back', async (_, slower) => {
    const { game, target, player } = await duel(...LINKS.broadband)
    shootHeads(player, target, 5)
    const settled = []
    for (let jump = 0; jump < 8; jump++) {
      await game.run(12_000)
      player.link.set(jump % 2 === 0 ? slower : LINKS.broadband[0])
      await game.run(2000)
      player.verdicts.length = 0
      await game.run(3000)
      settled.push(...player.verdicts)
    }
    expect(confirmedShare(settled)).toBeGreaterThanOrEqual(0.99)
  })

  test.each([30, 144])('is confirmed at %i frames a second, firing before its frame is updated', async (fps) => {
    const { game, target, player } = await duel(...LINKS.broadband, { frameMs: 1000 / fps })
    const fire = () => {
      player.shootAt(target, 0.1)
      game.clock.at(game.clock.now() + 113, fire)
    }
    fire()
    await game.run(30_000)
    expect(confirmedShare(player.verdicts)).toBeGreaterThanOrEqual(0.99)
  })

  test('is confirmed when a byte budget sends each entity in only some snapshots', async () => {
    const game = await createGame({ bytesPerSecond: 6000 })
    const targets = Array.from({ length: 90 }, (_, index) => game.spawn(0, 3 * index + 3, 40))
    strafe(game, targets)
    const player = await game.join(LINKS.wifi[0])
    await game.run(2000)
    shootHeads(player, targets[0])
    await game.run(40_000)
    expect(confirmedShare(player.verdicts)).toBeGreaterThanOrEqual(0.99)
  })

  test('hits a target that has just set off after standing for a long time', async () => {
    const { game, target, player } = await duel(...LINKS.mobile)
    game.move = (seconds) => {
      if (seconds % 6 > 5.5) game.components.Position.x[target] += Math.floor(seconds / 6) % 2 ? 0.1 : -0.1
    }
    shootHeads(player, target, 4)
    await game.run(60_000)
    expect(confirmedShare(player.verdicts)).toBeGreaterThanOrEqual(0.99)
  })

  test('gets the same verdicts from a server that has been up for 30 days', async () => {
    const play = async (startMs) => {
      const { game, target, player } = await duel(STEADY, { startMs })
      shootHeads(player, target)
      await game.run(10_000)
      return player.verdicts
    }
    const verdicts = await play(30 * 86_400_000)
    expect(confirmedShare(verdicts)).toBeGreaterThan(0.97)
    expect(verdicts).toEqual(await play(0))
  })

  test("is seen by connection.view() within a packet of what it draws, less the packet's way up", async () => {
    const { game, target, player } = await duel(STEADY)
    const drawn = []
    player.frame = () => {
      player.client.input({ step: 0, count: 0 })
      drawn.push([player.client.viewTime, player.sees(target)])
    }
    await game.run(1000)
    const view = player.connection.view()
    const [time, x] = drawn.find(([viewTime]) => Math.abs(viewTime - view.time) < 0.02)
    expect(game.clock.now() - time).toBeGreaterThan(135)
    expect(game.clock.now() - time).toBeLessThan(160 + TICK_MS)
    expect(game.rewind.raycast(view, [x, 3, 0], [0, 0, 1], { ignore: player.connection.entity }).distance).toBeCloseTo(
      39.89,
      3,
    )
  })
})

describe('a client that lies', () => {
  test('is judged inside the corridor when one shot echoes a view 400 ms older, and a counter rises', async () => {
    const lie = rewrite(({ shots }) => {
      makeOlder(shots, 400)
    })
    const played = await duel(STEADY, {}, { wrap: lie })
    const { corridor, floor } = played.game.rewind.counters.clamps
    const [gain] = await gainsOf(played, 3, 120)
    expect(gain).toBeGreaterThan(0)
    expect(gain).toBeLessThan(20 + TICK_MS)
    const { clamps } = played.game.rewind.counters
    expect(clamps.corridor + clamps.floor).toBe(corridor + floor + 1)
  })

  const cheats = {
    'on shots only': () =>
      rewrite(({ shots }) => {
        makeOlder(shots, 200)
      }),
    'on every packet': () =>
      rewrite((packet) => {
        makeOlder([packet.frame, ...packet.shots], 200)
      }),
    // Its shots come every 500 ms. The packets of the last 200 are held, and all are then let go together.
    'by holding packets back': () => {
      let held = []
      let shots = 0
      let inputAtShot = Infinity
      return tap({
        up(bytes, pass) {
          const packet = readPacket(bytes)
          if (!packet) return pass(bytes)
          const { pieces } = packet.queue
          for (const piece of pieces) {
            const shot = readShot(piece.bytes)
            makeOlder([shot], 200)
            piece.bytes = writeShot(shot)
          }
          if (pieces.at(-1)?.number > shots) [shots, inputAtShot] = [pieces.at(-1).number, packet.lastInput]
          held.unshift(writeClientPacket(packet).slice())
          if (((packet.lastInput - inputAtShot) & 0xff) >= 18) return
          for (const each of held) pass(each)
          held = []
        },
      })
    },
  }
  const cases = Object.keys(cheats).flatMap((cheat) => Object.keys(LINKS).map((name) => [cheat, name]))
  test.each(cases)('%s gains little of 200 ms on the %s link', async (cheat, name) => {
    const gains = await gainsOf(await duel(...LINKS[name], { wrap: cheats[cheat]() }), 40)
    expect(gains.length).toBeGreaterThan(70)
    expect(median(gains)).toBeLessThanOrEqual(name === 'lan' || name === 'broadband' ? 90 : 120)
  })

  test('cannot move a target by denying the snapshots that it had', async () => {
    const lie = rewrite(({ shots }) => {
      for (const shot of shots) shot.had.mask = 0
    })
    const { game, target, player } = await duel(STEADY, {}, { wrap: lie })
    shootHeads(player, target)
    await game.run(10_000)
    expect(confirmedShare(player.verdicts)).toBeGreaterThan(0.97)
  })

  test.each([
    [false, 190, 210],
    [true, 15, 70],
  ])(
    'by delaying every reply 200 ms, with a transport that measures (%s), gains %i to %i ms',
    async (measuresRtt, least, most) => {
      const game = await createGame()
      const wrap = tap({ up: (bytes, pass) => game.clock.at(game.clock.now() + 200, () => pass(bytes)) })
      const target = game.spawn(0, 3, 40)
      const player = await game.join(STEADY, { wrap, measuresRtt })
      // Long enough to spend the credit that it starts with.
      await gainsOf({ game, target, player }, 20)
      player.frame = () => {}
      // An honest client would be rewound by 140 ms, and then wait up to a tick.
      player.shootAt(target)
      const arrival = game.clock.now() + 220
      await game.run(500)
      expect(arrival - game.results.at(-1).time - 140).toBeGreaterThan(least)
      expect(arrival - game.results.at(-1).time - 140).toBeLessThan(most + TICK_MS)
    },
  )

  test('is told apart from one whose packets queue for a while where the transport does not see it', async () => {
    const game = await createGame()
    // For 3 s in every 8, a queue grows to 120 ms and drains again.
    const queueMs = () => Math.max(120 - 0.08 * Math.abs((game.clock.now() % 8000) - 4000), 0)
    const wrap = tap({ down: (bytes, pass) => game.clock.at(game.clock.now() + queueMs(), () => pass(bytes)) })
    const target = game.spawn(0, 3, 40)
    strafe(game, [target])
    const player = await game.join(STEADY, { wrap, measuresRtt: true })
    await game.run(8000)
    shootHeads(player, target)
    await game.run(48_000)
    expect(confirmedShare(player.verdicts)).toBeGreaterThanOrEqual(0.99)
  })
})

import { describe, expect, test } from 'vitest'
import { createGame, median, strafe, TICK_MS } from './game.ts'

const BROADBAND = { upMs: 25, downMs: 25, jitterMs: 3, loss: 0.005 }
const WIFI = { upMs: 35, downMs: 35, jitterMs: 12, loss: 0.05 }

describe.each([undefined, 'websocket'])('on a %s channel', (transport) => {
  test('a shot uses the weapon of the input before it, and not of the one after', async () => {
    const game = await createGame()
    const target = game.spawn(0, 3, 40)
    const player = await game.join({ ...WIFI, loss: transport ? 0 : 0.02 }, { transport })
    game.move = () => {
      for (const { count } of player.connection.inputs)
        game.rewind.equip(player.connection.entity, { damage: count, range: 200, cooldownMs: 0 })
    }
    const held = []
    let count = 0
    player.frame = () => {
      player.client.input({ step: 0, count: ++count })
      if (count % 20 < 2 && player.shootAt(target)) held.push(count)
    }
    await game.run(10_000)
    // An input that a long stall made the server drop cannot have changed the weapon.
    const applied = player.verdicts.filter(({ shot }) => player.applied.includes(held[shot - 1]))
    expect(applied.length).toBeGreaterThan(50)
    expect(applied.map(({ hits }) => hits[0].damage)).toEqual(applied.map(({ shot }) => held[shot - 1]))
  })

  test('a ray carried in an input meets the head that was drawn, to the millimetre', async () => {
    const game = await createGame()
    const target = game.spawn(0, 3, 40)
    strafe(game, [target])
    const player = await game.join({ ...WIFI, loss: transport ? 0.005 : 0.05 }, { transport })
    await game.run(1000)
    const drawnX = []
    player.frame = () => player.client.input({ step: 0, count: drawnX.push(player.sees(target)) - 1 })
    const { move } = game
    const gaps = []
    game.move = () => {
      move()
      for (const input of player.connection.inputs) {
        const x = drawnX[input.count]
        const hit = game.rewind.raycast(player.connection.view(input), [x - 1, 3, 40], [1, 0, 0])
        gaps.push(Math.abs(hit?.distance - 0.89))
      }
    }
    await game.run(20_000)
    expect(gaps.length).toBeGreaterThan(1150)
    expect(gaps.filter((gap) => gap < 0.001).length / gaps.length).toBeGreaterThan(0.995)
  })
})

test('the view of a copy of an input is refused', async () => {
  const { connection } = await (await createGame()).join()
  expect(() => connection.view({ step: 0, count: 0 })).toThrow('one of connection.inputs itself')
})

test('inputs that the game keeps stay as they were', async () => {
  const game = await createGame()
  const player = await game.join()
  let count = 0
  player.frame = () => player.client.input({ step: 0, count: ++count })
  const kept = []
  game.move = () => kept.push(player.connection.inputs)
  await game.run(2000)
  expect(kept.flat().map((input) => input.count)).toEqual(player.applied)
})

test('a message between every two shots, faster than the ticks, builds no backlog', async () => {
  const game = await createGame()
  const target = game.spawn(0, 3, 40)
  const player = await game.join(BROADBAND, { frameMs: TICK_MS / 3 })
  let fired = 0
  player.frame = () => {
    fired = player.shootAt(target)
    player.client.send(fired)
  }
  await game.run(5000)
  expect(fired - player.verdicts.length).toBeLessThan(30)
})

test('a verdict takes the round trip and less than 60 ms', async () => {
  const game = await createGame()
  const target = game.spawn(0, 3, 40)
  const [firedAt, waits] = [[], []]
  const onVerdict = ({ shot }) => waits.push(game.clock.now() - firedAt[shot])
  const player = await game.join(BROADBAND, { onVerdict, frameMs: 1000 / 144 })
  const start = game.clock.now()
  let count = 0
  player.frame = () => {
    if (count > (game.clock.now() - start) / TICK_MS) return
    player.client.input({ step: 0, count: ++count })
    if (count % 15 === 0) firedAt[player.shootAt(target)] = game.clock.now()
  }
  await game.run(15_000)
  expect(median(waits)).toBeLessThan(56 + 60)
})

test('a reliable channel carries each input and shot once, in under 0.75 kB a second', async () => {
  const game = await createGame()
  const target = game.spawn(0, 3, 40)
  const player = await game.join({ upMs: 100, downMs: 100 }, { transport: 'websocket' })
  let count = 0
  player.frame = () => {
    player.client.input({ step: Math.sin(count), count: ++count })
    if (count % 15 === 0) player.shootAt(target)
  }
  const { bytesSent } = player.client.stats
  await game.run(10_000)
  expect(player.verdicts.length).toBeGreaterThan(37)
  expect(player.client.stats.bytesSent - bytesSent).toBeLessThan(7500)
})

test.each([
  ['2% loss and chat', 0.02, 0, 200],
  ['outages of a second', 0, 1000, 60],
])('no shot overtakes the message before it, through %s', async (_, loss, outageMs, chatLength) => {
  const game = await createGame({
    onMessage: ({ entity }, { damage }) => damage && game.rewind.equip(entity, { damage, range: 200, cooldownMs: 0 }),
  })
  const target = game.spawn(0, 3, 40)
  const player = await game.join({ upMs: 30, downMs: 30 }, { transport: 'webrtc' })
  const meant = []
  let [frames, damage] = [0, 0]
  player.frame = () => {
    player.link.set({ loss: frames % 360 >= 60 && frames % 360 < 60 + outageMs / TICK_MS ? 1 : loss })
    if (frames % 47 === 46) player.client.send({ say: 'x'.repeat(chatLength) })
    if (frames % 47 === 0) player.client.send({ damage: ++damage })
    if (frames++ % 7 === 0 && player.shootAt(target)) meant.push(damage)
    player.client.input({ step: 0, count: 0 })
  }
  await game.run(30_000)
  expect(player.verdicts.length).toBeGreaterThan(250)
  expect(player.verdicts.map(({ hits }) => hits[0]?.damage)).toEqual(meant.slice(0, player.verdicts.length))
})

test("inputs sent between its shots do not make one instant's aim worth more than 250 ms of them", async () => {
  const game = await createGame()
  const target = game.spawn(0, 3, 40)
  const player = await game.join({ upMs: 20, downMs: 20 })
  game.rewind.equip(player.connection.entity, { damage: 1, range: 200, cooldownMs: 100 })
  const step = () => player.client.input({ step: 0, count: 0 })
  player.frame = step
  await game.run(2000)
  for (let shot = 0; shot < 6; shot++) {
    player.shootAt(target)
    for (let tick = 0; tick < 6; tick++) step()
  }
  await game.run(2000)
  expect(player.verdicts.map(({ status }) => status)).toEqual(['hit', 'hit', 'hit', 'rejected', 'rejected', 'rejected'])
})

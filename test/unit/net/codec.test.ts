import { addComponent } from 'bitecs'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { createTimelines, readSnapshot } from '../../../src/net/client/timelines.ts'
import { createLayout } from '../../../src/net/state/layout.ts'
import { createReader, createWriter, finish, isSpent } from '../../../src/net/wire/bits.ts'
import {
  createForecast,
  extrapolate,
  mostBitsFor,
  readRecord,
  setBaseline,
  writeRecord,
} from '../../../src/net/wire/record.ts'
import { createComponents, createGame, protocol, seeded, strafe, tap } from './game.ts'

const STEADY = { upMs: 50, downMs: 50 }
const runs = (numRuns) => ({ seed: 20_240_607, numRuns })

/** Writes a record, reads it back, and returns what was read and the bits that it took. */
function roundTrip(loops, { now, baseline, earlier, age = 1, gap = 1 }) {
  const forecast = createForecast({ loops: Int32Array.from(loops), isSmooth: new Uint8Array(loops.length).fill(1) })
  setBaseline(forecast, Int32Array.from(baseline), 0)
  extrapolate(forecast, Int32Array.from(earlier), 0, age, gap)
  const writer = createWriter(200)
  writeRecord(writer, forecast, Int32Array.from(now), 0)
  const reader = createReader(writer.bytes.subarray(0, finish(writer)))
  const read = new Int32Array(loops.length)
  readRecord(reader, forecast, read)
  expect(isSpent(reader)).toBe(true)
  return { read: [...read], bits: writer.length }
}

describe('a record', () => {
  test('is read back exactly and within the stated size, whatever its values and baselines', () => {
    const loops = [0, 0, 0, 0, 4, 6284, 628_318_532]
    const plain = fc.oneof(
      fc.integer(),
      fc.integer({ min: -300, max: 300 }),
      fc.constantFrom(0, -(2 ** 31), 2 ** 31 - 1),
    )
    const values = fc.tuple(...loops.map((loop) => (loop === 0 ? plain : fc.nat(loop - 1))))
    const [age, gap] = [16, 8].map((max) => fc.integer({ min: 1, max }))
    const check = (given) => {
      const { read, bits } = roundTrip(loops, given)
      expect(read).toEqual(given.now)
      expect(bits).toBeLessThanOrEqual(mostBitsFor(loops.length) - mostBitsFor(0))
    }
    fc.assert(fc.property(fc.record({ now: values, baseline: values, earlier: values, age, gap }), check), runs(2000))
  })

  test('of steady movement takes 5 bits, round the end of a loop too, and still values add none', () => {
    expect(roundTrip([0], { earlier: [0], baseline: [200], now: [1000], age: 4 }).bits).toBe(5)
    expect(roundTrip([6284], { earlier: [6000], baseline: [6200], now: [116] }).bits).toBe(5)
    const still = Array(60).fill(7)
    const wide = { earlier: [0, ...still], baseline: [200, ...still], now: [400, ...still] }
    expect(roundTrip(Array(61).fill(0), wide).bits).toBe(5)
  })
})

test('damaged state never throws, and is taken whole or not at all', async () => {
  const game = await createGame()
  const eids = [1, 2, 3, 4].map((x) => game.spawn(x))
  for (const eid of eids) addComponent(game.world, eid, game.components.Look)
  strafe(game, eids)
  const states = []
  const read = (bytes, snapshot, time) => states.push([bytes.slice(), snapshot, time]) > 0
  await game.join(STEADY, { replica: { read, draw() {} } })

  const random = seeded(1)
  const outcomes = new Set()
  for (let round = 0; round < 150; round++) {
    const timelines = createTimelines(createLayout(protocol, createComponents()))
    for (const [bytes, snapshot, time] of states) {
      const damaged = random() < 0.2 ? bytes.map(() => 256 * random()) : bytes.slice(0, random() < 0.2 ? -1 : undefined)
      damaged[Math.floor(random() * damaged.length)] ^= 1 << (8 * random())
      const before = timelines.sampleCount
      const refusal = readSnapshot(timelines, damaged, snapshot, time, time - 100)
      outcomes.add(refusal)
      if (refusal === undefined) continue
      expect(timelines.sampleCount).toBe(before)
      outcomes.add(readSnapshot(timelines, bytes, snapshot, time, time - 100))
    }
  }
  expect(outcomes).toEqual(new Set([undefined, 'malformed', 'stale']))
})

describe('on a reliable channel', () => {
  /** A runner, a prop, and a player whose channel drops what it is sent while `link.isDeaf`. */
  async function openLane(transport) {
    const game = await createGame({ resumeMs: 5000 })
    const [runner, prop] = [game.spawn(), game.spawn()]
    const { x } = game.components.Position
    game.move = (seconds) => Object.assign(x, { [runner]: 3 * Math.sin(seconds) })
    const link = { isDeaf: false }
    const player = await game.join(STEADY, {
      transport,
      wrap: tap({ down: (bytes, pass) => link.isDeaf || pass(bytes) }),
    })
    const errorOf = () => Math.abs(player.sees(runner) - 3 * Math.sin(player.client.viewTime / 1000))
    return { game, player, link, runner, prop, x, errorOf }
  }

  test('a change is sent once, with no wait for its acknowledgement', async () => {
    const packetsWithState = async (transport) => {
      const game = await createGame()
      const prop = game.spawn()
      let count = 0
      const read = (bytes) => {
        if (bytes.length > 0) count++
        return true
      }
      await game.join(STEADY, { transport, replica: { read, draw() {} } })
      count = 0
      game.components.Position.x[prop] = 1
      await game.run(1000)
      return count
    }
    expect([await packetsWithState('websocket'), await packetsWithState('webrtc')]).toEqual([1, 4])
  })

  test.each([40, 400, 2500])('what was dropped for %i ms is made good, a prop that moved then included', async (ms) => {
    const { game, player, link, prop, x, errorOf } = await openLane('websocket')
    link.isDeaf = true
    x[prop] = 5
    await game.play(ms)
    link.isDeaf = false
    await game.play(1500)
    expect(player.sees(prop)).toBe(5)
    expect(errorOf()).toBeLessThan(0.003)
  })

  test('a dropped snapshot is noticed even if none after it builds on it', async () => {
    const { game, player, link, prop, x } = await openLane('websocket')
    game.move = () => {}
    await game.run(500)
    link.isDeaf = true
    x[prop] = 5
    await game.run(120)
    link.isDeaf = false
    await game.run(400)
    expect(player.sees(prop)).toBe(5)
  })

  test('a new channel starts from nothing that the old one may have lost', async () => {
    const { game, player, link, errorOf } = await openLane('websocket')
    link.isDeaf = true
    await game.run(100)
    player.channels[0].close()
    player.channels[0].onClose()
    link.isDeaf = false
    await game.play(700)
    expect(player.channels).toHaveLength(2)
    expect(errorOf()).toBeLessThan(0.003)
  })
})

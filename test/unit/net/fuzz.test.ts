import { query } from 'bitecs'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { createWriter } from '../../../src/net/wire/bits.ts'
import { writeClientPacket } from '../../../src/net/wire/client-packet.ts'
import { readBye, readGreeting, readHello, writeBye, writeGreeting, writeHello } from '../../../src/net/wire/control.ts'
import { createDrops } from '../../../src/net/wire/drops.ts'
import {
  readServerPacket,
  readStreamPacket,
  writeServerHeader,
  writeStreamPacket,
} from '../../../src/net/wire/server-packet.ts'
import { createInflow, drainMessages, receiveChunks } from '../../../src/net/wire/stream.ts'
import { blankPacket, confirmedShare, createGame, readPacket, seeded, shootHeads, strafe, tap } from './game.ts'

const STEADY = { upMs: 20, downMs: 20 }
const runs = (numRuns) => ({ seed: 20_240_607, numRuns })

const serial = fc.integer({ min: 0, max: 0xffff })
const receipts = fc.record({ newest: serial, mask: fc.oneof(fc.constant(-1), fc.integer()) })
const float = fc.float({ noNaN: true, noDefaultInfinity: true })
const triple = fc.tuple(float, float, float)
const chunk = fc.record({ number: serial, bytes: fc.uint8Array({ maxLength: 128 }) })
const optional = (value) => fc.option(value, { nil: undefined })
const echo = fc.integer({ min: -(2 ** 24), max: 2 ** 24 })
const frame = { echo, behind: fc.nat(40), late: fc.nat() }
/** The fields of a packet. A frame can have been drawn only from snapshots that its packet acknowledges. */
const clientPacket = (step) =>
  fc
    .record({
      number: optional(serial),
      acks: receipts,
      holdMs: fc.nat(1020).map((count) => count / 4),
      echo: optional(echo),
      verdictChunksReceived: optional(serial),
      messageChunksReceived: optional(serial),
      lastInput: fc.nat(2 ** 31 - 1),
      inputs: fc.array(fc.record({ ...frame, steps: fc.tuple(step, fc.nat(1e6)) }), { maxLength: 32 }),
      firstShot: serial,
      shots: fc.array(fc.record({ ...frame, inputsSince: serial, origin: triple, direction: triple })),
      messages: fc.array(chunk, { maxLength: 3 }),
    })
    .map(({ inputs, shots, ...rest }) => {
      const { newest, mask } = rest.acks
      const drawn = ({ behind, late, ...each }) => ({
        ...each,
        had: { newest: newest - behind, mask: behind < 32 ? (mask >>> behind) & ~late & 0x7fffffff : 0 },
      })
      const counts = { inputCount: inputs.length, shotCount: shots.length, firstShot: shots.length && rest.firstShot }
      return { ...rest, ...counts, lastInputBits: 32, inputs: inputs.map(drawn), shots: shots.map(drawn) }
    })

describe('the codecs', () => {
  test("give back any client's packet", () => {
    const roundTrip = (fields) => {
      const { layout, inputs, shots, ...read } = readPacket(writeClientPacket({ ...blankPacket(), ...fields }))
      expect({ ...read, inputs: inputs.slice(0, read.inputCount), shots: shots.slice(0, read.shotCount) }).toEqual(
        fields,
      )
    }
    fc.assert(fc.property(clientPacket(fc.integer({ min: -10, max: 10 })), roundTrip), runs(500))
  })

  const hello = { version: 2, name: 'balls', fingerprint: 7, token: 'secret' }
  const streams = { verdicts: [{ number: 1, bytes: Uint8Array.of(49, 10) }], messages: [] }
  const written = (write, value) => {
    const writer = createWriter(100)
    return writer.bytes.slice(0, write(writer, value))
  }
  const counters = { snapshot: 1, time: 9, receivedInput: 3, appliedInput: 2, shotsReceived: 0, chunksReceived: 0 }
  const KINDS = [
    [readGreeting, writeGreeting({ ...hello, tickRate: 60, viewDelayMs: 100, time: 5, resumeMs: 0, silenceMs: 9 })],
    [readHello, writeHello(hello)],
    [readBye, writeBye({ reason: 'kicked', detail: 'no', lastChunk: 4 })],
    [readServerPacket, written(writeServerHeader, { ...counters, rttMs: 40, viewDelayCutMs: 0, ...streams })],
    [readPacket, writeClientPacket(blankPacket()).slice()],
    [readStreamPacket, written(writeStreamPacket, streams)],
  ]

  test('read a sound datagram as its own kind alone, and not at all under the first bits of another', () => {
    for (const [index, [, bytes]] of KINDS.entries()) {
      expect(KINDS.map(([read]) => Boolean(read(bytes)))).toEqual(KINDS.map((_, other) => other === index))
      for (let kind = 0; kind < 8; kind++) {
        const relabelled = bytes.with(0, (bytes[0] & ~7) | kind)
        expect(Boolean(KINDS[index][0](relabelled))).toBe(kind === index + 1)
      }
    }
  })

  test('read any bytes without throwing', () => {
    const read = (kind, body) => {
      for (const [reader] of KINDS) expect(() => reader(Uint8Array.of(kind, ...body))).not.toThrow()
    }
    fc.assert(
      fc.property(fc.oneof(fc.nat(6), fc.nat(255)), fc.uint8Array({ maxLength: 200, size: 'max' }), read),
      runs(3000),
    )
  })

  test('hold a bounded part of a message that never ends, and of chunks that come far ahead', () => {
    const inflow = createInflow(65_536)
    const bytes = new Uint8Array(128).fill(49)
    for (let number = 1; number < 20_000; number++) receiveChunks(inflow, [{ number, bytes }])
    for (let number = 20_001; number < 0xffff; number++) receiveChunks(inflow, [{ number, bytes }])
    expect(inflow.partial.length).toBeLessThan(66_000)
    expect(inflow.early.size).toBeLessThan(1024)
    const [drops, messages] = [createDrops(), []]
    receiveChunks(inflow, [{ number: 20_000, bytes: new TextEncoder().encode('\n{oops\n7\n') }])
    drainMessages(inflow, drops, (message) => messages.push(message))
    expect([drops.message, messages]).toEqual([2, [7]])
  })
})

/** Flips a few bits of some datagrams, cuts some short, and passes the rest. */
const corrupt = (random, isOn) => (bytes, pass) => {
  const copy = bytes.slice(0, random() < 0.05 && isOn() ? random() * bytes.length : bytes.length)
  while (isOn() && random() < 0.4) copy[Math.floor(random() * copy.length)] ^= 1 << (random() * 8)
  pass(copy)
}

async function withBystander() {
  const game = await createGame()
  const targets = Array.from({ length: 8 }, (_, index) => game.spawn(0, 3 + 3 * index, 40))
  strafe(game, targets)
  const bystander = await game.join(STEADY)
  shootHeads(bystander, targets[0])
  return { game, targets, bystander }
}

describe('a running game', () => {
  test.each(['up', 'down'])('survives bits flipped on the way %s, and a bystander plays on', async (direction) => {
    const { game, targets, bystander } = await withBystander()
    let isOn = false
    let dropped = 0
    for (let seed = 1; seed <= 25; seed++) {
      isOn = false
      const player = await game.join(STEADY, { wrap: tap({ [direction]: corrupt(seeded(seed), () => isOn) }) })
      player.frame = () => {
        player.client.input({ step: 0.1, count: 1 })
        player.client.fire({ origin: [0, 0, 0], direction: [0, 0, 1] })
        player.client.send({ seed })
        player.connection.send({ seed })
      }
      isOn = true
      await game.run(2000)
      dropped += (direction === 'up' ? player.connection : player.client).stats.drops.malformed
      for (const eid of query(player.world, [player.components.Position]))
        expect(eid > 255 || Number.isFinite(player.components.Position.x[eid])).toBe(true)
      player.client.close()
      player.isStalled = true
    }
    expect(dropped).toBeGreaterThan(30)
    expect(bystander.client.toClient(targets[0])).toBeDefined()
    expect(confirmedShare(bystander.verdicts)).toBeGreaterThanOrEqual(0.99)
  })

  test('survives well-formed packets full of lies, and hands the game only inputs in range', async () => {
    const { game, bystander } = await withBystander()
    const lies = fc.sample(clientPacket(fc.integer({ min: 0, max: 11 })), runs(3000))
    const random = seeded(9)
    let isOn = false
    const up = (bytes, pass) => {
      const packet = readPacket(bytes)
      if (!packet || !isOn) return pass(bytes)
      const lie = lies.pop()
      for (const key of Object.keys(lie)) if (!/number|Count/.test(key) && random() < 0.3) packet[key] = lie[key]
      if (packet.inputs === lie.inputs) packet.inputCount = lie.inputCount
      if (packet.shots === lie.shots) packet.shotCount = lie.shotCount
      pass(writeClientPacket(packet))
    }
    const liar = await game.join(STEADY, { wrap: tap({ up }) })
    const { connection } = liar
    const steps = []
    const { move } = game
    game.move = () => {
      move()
      steps.push(...connection.inputs.map(({ step }) => step))
      if (connection.entity !== undefined) for (const input of [undefined, ...connection.inputs]) connection.view(input)
    }
    isOn = true
    await game.run(8000)
    expect(connection.stats.drops.forged).toBeGreaterThan(10)
    expect(connection.stats.drops.malformed).toBeGreaterThan(10)
    expect(Math.max(...steps)).toBe(1)
    expect(game.results.filter(({ time }) => !Number.isFinite(time))).toEqual([])
    expect(confirmedShare(bystander.verdicts)).toBeGreaterThan(0.97)
  })

  test('counts junk by reason, and cuts off a flood while a bystander plays on', async () => {
    const { game, bystander } = await withBystander()
    let send = () => {}
    const wrap = (channel) => {
      send = channel.send
      return channel
    }
    const flooder = await game.join(STEADY, { wrap })
    for (const junk of [new Uint8Array(0), new Uint8Array(1201), Uint8Array.of(5, 1)]) send(junk)
    await game.run(100)
    expect(flooder.connection.stats.drops).toMatchObject({ malformed: 2, oversized: 1, flood: 0 })
    for (let count = 0; count < 20_000; count++) send(Uint8Array.of(9))
    await game.run(2000)
    expect(game.events).toEqual(['join 1', 'join 2', 'leave 2 flood'])
    expect(game.server.counters.drops.malformed).toBeLessThan(3100)
    expect(confirmedShare(bystander.verdicts)).toBeGreaterThan(0.95)
  })

  test('closes channels that never shake hands, and those past the limit at once', async () => {
    const game = await createGame({ maxPlayers: 4 })
    let closed = 0
    for (let count = 0; count < 300; count++) (await game.network.client().connect()).onClose = () => closed++
    await game.run(100)
    expect(closed).toBe(40)
    await game.run(5000)
    expect(closed).toBe(300)
    expect(game.events).toEqual([])
  })
})

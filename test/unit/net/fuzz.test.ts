import { query } from 'bitecs'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { createQueue, ITEM, LANE, lastPacketsOf, queueItem, readLastPacket } from '../../../src/net/channel/queue.ts'
import { createReader, createWriter, finish } from '../../../src/net/wire/bits.ts'
import { writeClientPacket } from '../../../src/net/wire/client-packet.ts'
import { readBye, readGreeting, readHello, writeBye, writeGreeting, writeHello } from '../../../src/net/wire/control.ts'
import { CLIENT_MESSAGE, readMessage } from '../../../src/net/wire/message.ts'
import { createServerHeader, readServerHeader, writeServerHeader } from '../../../src/net/wire/server-packet.ts'
import { readShot, writeShot } from '../../../src/net/wire/shot.ts'
import { createVerdictCodec, readVerdict } from '../../../src/net/wire/verdict.ts'
import { blankPacket, confirmedShare, createGame, readPacket, seeded, shootHeads, strafe, tap } from './game.ts'

const STEADY = { upMs: 20, downMs: 20 }
const runs = (numRuns) => ({ seed: 20_240_607, numRuns })

const serial = fc.integer({ min: 0, max: 0xffff })
const receipts = fc.record({ newest: serial, mask: fc.oneof(fc.constant(-1), fc.integer()) })
const float = fc.float({ noNaN: true, noDefaultInfinity: true })
const triple = fc.tuple(float, float, float)
const optional = (value) => fc.option(value, { nil: undefined })
const behind = fc.nat(2 ** 24)
const frame = { behind, newer: fc.nat(40), late: fc.nat() }
const shot = fc.record({ had: receipts, behind, input: serial, origin: triple, direction: triple })
const piece = fc.record({
  kind: fc.constantFrom(ITEM.shot, ITEM.message),
  number: fc.oneof(fc.nat(9), serial),
  isLast: fc.boolean(),
  bytes: fc.oneof(shot.map(writeShot), fc.uint8Array({ minLength: 1, maxLength: 128 })),
})
/** The fields of a packet. A frame can have been drawn only from snapshots that its packet acknowledges. */
const clientPacket = (step) =>
  fc
    .record({
      number: optional(serial),
      acks: receipts,
      holdMs: fc.nat(255),
      isDrawing: fc.boolean(),
      frame: fc.record(frame),
      lastInput: fc.nat(2 ** 31 - 1),
      inputs: fc.array(fc.record({ ...frame, steps: fc.tuple(step, fc.nat(1e6)) }), { maxLength: 32 }),
      queue: fc.record({
        acks: fc.array(optional(serial), { minLength: 3, maxLength: 3 }),
        pieces: fc.array(piece, { maxLength: 6 }),
      }),
    })
    .map(({ frame, inputs, ...rest }) => {
      const { newest, mask } = rest.acks
      const drawn = ({ newer, late, ...each }) => ({
        ...each,
        had: { newest: newest - newer, mask: newer < 32 ? (mask >>> newer) & ~late & 0x7fffffff : 0 },
      })
      return { ...rest, inputCount: inputs.length, lastInputBits: 32, frame: drawn(frame), inputs: inputs.map(drawn) }
    })

describe('the codecs', () => {
  test("give back any client's packet", () => {
    const roundTrip = (fields) => {
      const { layout, inputs, ...read } = readPacket(writeClientPacket({ ...blankPacket(), ...fields }))
      expect({ ...read, inputs: inputs.slice(0, read.inputCount) }).toEqual(fields)
    }
    fc.assert(fc.property(clientPacket(fc.integer({ min: -10, max: 10 })), roundTrip), runs(500))
  })

  test('give back any shot', () => {
    fc.assert(
      fc.property(shot, (sent) => void expect(readShot(writeShot(sent))).toEqual(sent)),
      runs(300),
    )
  })

  const hello = { version: 3, name: 'balls', fingerprint: 7, token: 'secret' }
  const [writer, queue] = [createWriter(100), createQueue()]
  writeServerHeader(writer, createServerHeader())
  queueItem(queue, { kind: ITEM.message, bytes: Uint8Array.of(49) })
  const KINDS = [
    [readGreeting, writeGreeting({ ...hello, tickRate: 60, viewDelayMs: 100, time: 5, resumeMs: 0, silenceMs: 9 })],
    [readHello, writeHello(hello)],
    [readBye, writeBye({ reason: 'kicked', detail: 'no', lastPiece: 4 })],
    [(bytes) => readServerHeader(createReader(bytes), createServerHeader()), writer.bytes.slice(0, finish(writer))],
    [readPacket, writeClientPacket(blankPacket()).slice()],
    [readLastPacket, lastPacketsOf(queue, [LANE.messages])[0]],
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
      const items = [
        readShot,
        (bytes) => readVerdict(createVerdictCodec(), bytes),
        (bytes) => readMessage(bytes, CLIENT_MESSAGE),
      ]
      for (const reader of [...KINDS.map(([each]) => each), ...items])
        expect(() => reader(Uint8Array.of(kind, ...body))).not.toThrow()
    }
    fc.assert(
      fc.property(fc.oneof(fc.nat(6), fc.nat(255)), fc.uint8Array({ maxLength: 200, size: 'max' }), read),
      runs(3000),
    )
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
    expect(Math.max(...steps)).toBeGreaterThan(0.5)
    expect(Math.max(...steps)).toBeLessThanOrEqual(1)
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

import fc from 'fast-check'
import { expect, test } from 'vitest'
import { receivePiece, takeItem, takePieces } from '../../../src/net/channel/lane.ts'
import {
  createQueue,
  createSection,
  ITEM,
  LANE,
  queueItem,
  readSection,
  receiveSection,
  startSection,
  writeSection,
} from '../../../src/net/channel/queue.ts'
import { createReader, createWriter, finish } from '../../../src/net/wire/bits.ts'
import { createVerdictCodec, readVerdict, writeVerdict } from '../../../src/net/wire/verdict.ts'
import { createGame, seeded, upTo } from './game.ts'

/** The bytes of the next packet from one end, whose pieces are held to `maxBytes`. */
function packetFrom(queue, now, copies, maxBytes) {
  const [section, writer] = [createSection(), createWriter(1300)]
  startSection(queue, section, false)
  let left = maxBytes
  for (const lane of queue.sending) left -= takePieces(lane, section.pieces, now, { overdueMs: 10, copies }, left)
  writeSection(writer, section)
  expect(finish(writer)).toBeLessThanOrEqual(maxBytes + 7)
  return writer.bytes.slice(0, finish(writer))
}

function deliver(queue, bytes) {
  const section = createSection()
  readSection(createReader(bytes), section)
  receiveSection(queue, section)
}

test.each([1, 2, 3, 4])(
  'each lane gives its items once and in order, over a link that does its worst (seed %i)',
  (seed) => {
    const random = seeded(seed)
    const ends = [createQueue(), createQueue()]
    const items = upTo(300).map(() => ({
      kind: Math.floor(4 * random()),
      bytes: Uint8Array.from({ length: Math.ceil(1000 ** random()) }, () => 256 * random()),
    }))
    for (const item of items) queueItem(ends[0], item)
    const flying = []
    for (let now = 0; now < 3000; now++) {
      for (const [from, end] of ends.entries()) {
        const bytes = packetFrom(end, now, seed === 4 ? Infinity : seed, 132 + Math.floor(1000 * random()))
        while (random() < 0.45) flying.push({ to: ends[1 - from], bytes, at: now + 20 * random() })
      }
      flying.sort((a, b) => b.at - a.at)
      while (flying.at(-1)?.at <= now) deliver(flying.at(-1).to, flying.pop().bytes)
      if (ends[0].sending.every(({ backlog }) => backlog === 0)) break
    }
    const linesOf = (list) => list.map(({ kind, bytes }) => `${kind}: ${bytes}`)
    const ofKinds = (...kinds) => linesOf(items.filter(({ kind }) => kinds.includes(kind)))
    expect(ends[1].receiving.map((lane) => linesOf(lane.items))).toEqual([
      ofKinds(ITEM.shot, ITEM.message),
      ofKinds(ITEM.verdict),
      ofKinds(ITEM.event),
    ])
    expect(ends[0].sending.map(({ backlog }) => backlog)).toEqual([0, 0, 0])
  },
)

test('a lane holds a bounded part of an item that never ends, and of pieces that come far ahead', () => {
  const lane = createQueue().receiving[LANE.messages]
  const piece = (number, isLast = false) => ({ kind: ITEM.message, number, isLast, bytes: new Uint8Array(128) })
  for (let number = 1; number < 20_000; number++) receivePiece(lane, piece(number))
  for (let number = 20_002; number < 0xffff; number++) receivePiece(lane, piece(number))
  expect(lane.partial.length).toBeLessThanOrEqual(400 * 1024)
  expect(lane.early.size).toBe(1024)
  receivePiece(lane, piece(20_000, true))
  expect(takeItem(lane).bytes).toHaveLength(0)
})

test('a backlog of chat does not delay a verdict', async () => {
  const game = await createGame({ bytesPerSecond: 4000 })
  const target = game.spawn(0, 3, 40)
  const player = await game.join({ upMs: 20, downMs: 20 })
  for (let count = 0; count < 10; count++) player.connection.send('x'.repeat(60_000))
  await game.run(500)
  player.shootAt(target)
  await game.run(200)
  expect([player.verdicts.length, player.messages.length]).toEqual([1, 0])
})

test('verdicts come back as they were written, and a name is spelt out once', () => {
  const name = fc.constantFrom('head', 'left upper arm', '頭')
  const eighths = fc.integer({ min: -8e8, max: 8e8 }).map((count) => count / 8 + 0)
  const hit = fc.record({
    serverEid: fc.nat(2 ** 24),
    life: fc.nat(2 ** 30),
    zone: name,
    damage: fc.oneof(fc.nat(), fc.double({ min: 0, noNaN: true, noDefaultInfinity: true })),
    bone: name,
    point: fc.tuple(eighths, eighths, eighths),
  })
  const verdict = fc.record({ shot: fc.nat(1e9), reason: fc.constantFrom(undefined, 'dead'), hits: fc.array(hit) })
  const [server, client] = [createVerdictCodec(), createVerdictCodec()]
  const roundTrip = (sent) => void expect(readVerdict(client, writeVerdict(server, sent))).toEqual(sent)
  fc.assert(fc.property(verdict, roundTrip), { seed: 1, numRuns: 300 })
  const hits = [{ serverEid: 9, life: 1, zone: 'head', damage: 100, bone: 'left upper arm', point: [1, 2, 3] }]
  expect(writeVerdict(server, { shot: server.lastShot + 1, reason: undefined, hits }).length).toBeLessThanOrEqual(17)
})

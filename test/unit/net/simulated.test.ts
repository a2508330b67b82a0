import { describe, expect, test } from 'vitest'
import {
  createLink,
  createRealClock,
  createSimulatedNetwork,
  createVirtualClock,
  withLink,
} from '../../../src/net/simulator/network.ts'

const fates = (link, direction = 'up', count = 100_000) => Array.from({ length: count }, () => link.delaysMs(direction))
const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length

async function connected(options, peer = undefined) {
  const clock = createVirtualClock()
  const network = createSimulatedNetwork(clock)
  const link = createLink(options)
  const log = []
  const record = (side, channel) =>
    Object.assign(channel, {
      onMessage: (bytes) => log.push([side, clock.now(), bytes[0]]),
      onClose: () => log.push([side, clock.now(), 'closed']),
    })
  const accepted = []
  await network.server.listen({ accept: (channel) => accepted.push(record('server', channel)), isFull: () => false })
  const client = record('client', await network.client(link, peer).connect())
  return { clock, network, link, log, client, server: accepted[0] }
}

describe('the link model', () => {
  test('jitter is exponential, on top of the delay of its direction', () => {
    const link = createLink({ upMs: 120, downMs: 20, jitterMs: 10 })
    const up = fates(link).flat()
    expect(up.every((delay) => delay >= 120)).toBe(true)
    expect(mean(up)).toBeCloseTo(130, 0)
    expect(mean(up.map((delay) => Number(delay > 150)))).toBeCloseTo(0.05, 2)
    expect(mean(fates(link, 'down').flat())).toBeCloseTo(30, 0)
  })

  test.each([
    [0.1, 2, 2],
    [0.1, 5, 5],
    [0.02, 1, 1],
    [0.9, 2, 9],
  ])('a loss of %f with a burst length of %i keeps its share, in bursts of %i', (loss, burstLength, expected) => {
    const lost = fates(createLink({ loss, burstLength })).map((copies) => Number(copies.length === 0))
    const bursts = lost.map((value, index) => Number(value && !lost[index - 1]))
    expect(mean(lost)).toBeCloseTo(loss, 2)
    expect(mean(lost) / mean(bursts)).toBeCloseTo(expected, 0)
  })

  test('the stated shares are doubled and held back', () => {
    const all = fates(createLink({ duplicate: 0.2, reorder: 0.1, reorderMs: 30 }))
    expect(mean(all.map((copies) => copies.length))).toBeCloseTo(1.2, 2)
    expect(mean(all.flat())).toBeCloseTo(3, 0)
  })

  test('a seed fixes the fates of one direction, whatever travels the other way', () => {
    const [quiet, busy, other] = [7, 7, 8].map((seed) => createLink({ seed, jitterMs: 5, loss: 0.1 }))
    const down = fates(busy, 'down', 50)
    const up = fates(quiet, 'up', 50)
    expect(fates(busy, 'up', 50)).toEqual(up)
    expect(down).not.toEqual(up)
    expect(fates(other, 'up', 50)).not.toEqual(up)
  })

  test('an outage starts and ends at once, and other conditions stay', () => {
    const link = createLink({ upMs: 5, burstLength: 1000 })
    link.set({ loss: 1, upMs: undefined })
    expect(fates(link, 'up', 100).flat()).toEqual([])
    link.set({ loss: 0 })
    expect(link.delaysMs('up')).toEqual([5])
  })

  test('a wrong condition is named, and changes nothing', () => {
    expect(() => createLink({ jitter: 5 })).toThrow('"jitter" in the link is unknown')
    const link = createLink({ upMs: 5 })
    expect(() => link.set({ upMs: 9, loss: 10 })).toThrow('"loss" in the link is 10. It must be a number from 0 to 1.')
    expect(link.conditions.upMs).toBe(5)
  })
})

describe('the clocks', () => {
  test('virtual tasks run by time, then in the order given, and time never goes back', () => {
    const clock = createVirtualClock(100)
    const times = fates(createLink({ upMs: 90, jitterMs: 20 }), 'up', 500).map(([time]) => Math.round(time))
    const ran = []
    for (const [index, time] of times.entries()) clock.at(time, () => ran.push([index, clock.now()]))
    clock.advance(1000)
    const sorted = [...times.entries()].sort((a, b) => a[1] - b[1])
    expect(ran).toEqual(sorted.map(([index, time]) => [index, Math.max(100, time)]))
    expect(clock.now()).toBe(1100)
  })

  test('real tasks run in order and never early', async () => {
    const clock = createRealClock()
    const start = clock.now()
    const ran = []
    for (const ms of [5.6, 5.2, 1, 5.4]) clock.at(start + ms, () => ran.push(clock.now() >= start + ms && ms))
    await new Promise((resolve) => clock.at(start + 6, resolve))
    expect(ran).toEqual([1, 5.2, 5.4, 5.6])
  })
})

describe('the network', () => {
  test('a datagram arrives with the clock at its own arrival time, though its buffer was reused', async () => {
    const { clock, log, client, server } = await connected({ upMs: 7.5, downMs: 3 })
    const buffer = Buffer.of(1)
    client.send(buffer)
    buffer[0] = 2
    server.send(buffer)
    buffer[0] = 3
    clock.advance(16)
    expect(log).toEqual([
      ['client', 3, 2],
      ['server', 7.5, 1],
    ])
  })

  test('a change in mid-run leaves datagrams in flight alone', async () => {
    const { clock, link, log, client } = await connected({ upMs: 100 })
    client.send(Uint8Array.of(1))
    link.set({ upMs: 10 })
    client.send(Uint8Array.of(2))
    clock.advance(200)
    expect(log).toEqual([
      ['server', 10, 2],
      ['server', 100, 1],
    ])
  })

  test.each([
    ['server', 'client'],
    ['client', 'server'],
  ])('a close by the %s reaches the %s once, after its last datagram', async (from, to) => {
    const ends = await connected({ upMs: 10, downMs: 10, reorder: 1 })
    ends[from].send(Uint8Array.of(1))
    ends[from].close()
    ends[from].close()
    ends[from].send(Uint8Array.of(2))
    ends[to].send(Uint8Array.of(3))
    ends.clock.advance(200)
    expect(ends.log).toEqual([
      [to, 60, 1],
      [to, 60, 'closed'],
    ])
  })

  test('a closed server drops its clients and is unreachable, and a full one says so', async () => {
    const { clock, network, log } = await connected({ downMs: 4 })
    const full = { accept() {}, isFull: () => true }
    await expect(network.server.listen(full)).rejects.toThrow('already has a server')
    await network.server.close()
    clock.advance(10)
    expect(log).toEqual([['client', 4, 'closed']])
    await expect(network.client().connect()).rejects.toMatchObject({ reason: 'unreachable' })
    await network.server.listen(full)
    await expect(network.client().connect()).rejects.toMatchObject({ reason: 'full' })
  })

  test('the server learns an identity and a round trip only if they are given', async () => {
    const conditions = { upMs: 30, downMs: 10, jitterMs: 2 }
    const { server } = await connected(conditions, { identity: 'ada', measuresRtt: true })
    expect([server.identity, server.rttMs()]).toEqual(['ada', 44])
    expect((await connected(conditions)).server.rttMs).toBeUndefined()
  })

  test('a link round another transport adds to its delay', async () => {
    const { clock, network, log } = await connected({})
    const inner = network.client(createLink({ upMs: 5 }))
    const channel = await withLink(inner, createLink({ upMs: 20 }), clock).connect()
    channel.send(Uint8Array.of(9))
    clock.advance(100)
    expect(log).toEqual([['server', 25, 9]])
  })

  test("a link round a client's transport passes on the signal that cancels a join", async () => {
    const { clock, network } = await connected({})
    const { signal } = new AbortController()
    const heard = []
    const inner = {
      connect(given) {
        heard.push(given === signal)
        return network.client().connect()
      },
    }
    await withLink(inner, createLink(), clock).connect(signal)
    expect(heard).toEqual([true])
  })

  test('a link on the server adds to the round trip that its transport measures', async () => {
    const clock = createVirtualClock()
    const network = createSimulatedNetwork(clock)
    const arrivals = []
    let channel = null
    const linkFor = (identity) => createLink({ upMs: identity.upMs })
    await withLink(network.server, linkFor, clock).listen({ isFull: () => false, accept: (made) => (channel = made) })
    const peer = { identity: { upMs: 80 }, transport: 'webrtc' } as const
    const client = await network.client(createLink({ upMs: 5 }), peer).connect()
    channel.onMessage = () => arrivals.push(clock.now())
    client.send(Uint8Array.of(1))
    clock.advance(100)
    expect([arrivals, channel.rttMs(), channel.needsPacing, channel.reliable]).toEqual([[85], 85, true, false])
  })

  test('a stream sends again what was lost, and holds up what follows it', async () => {
    const { clock, link, log, client } = await connected({ upMs: 50, downMs: 50 }, { transport: 'websocket' })
    for (const [byte, loss] of [0, 1, 0].entries()) {
      link.set({ loss })
      client.send(Uint8Array.of(byte))
      clock.advance(10)
    }
    client.close()
    clock.advance(1000)
    expect(log.map((line) => line.slice(1).join(': '))).toEqual(['50: 0', '180: 1', '180: 2', '180: closed'])
  })

  test('a stall holds both directions until its end, for its share of the time', () => {
    const link = createLink({ stallMs: 200, stallEveryMs: 4000 })
    const waits = Array.from({ length: 100_000 }, (_, step) => {
      const [up] = link.delaysMs('up', 10 * step)
      return up === link.delaysMs('down', 10 * step)[0] ? up : NaN
    })
    expect(waits.filter((waitMs) => waitMs > 0).length / waits.length).toBeCloseTo(0.05, 2)
    expect(waits.reduce((most, waitMs) => Math.max(most, waitMs))).toBeCloseTo(295, -1)
  })
})

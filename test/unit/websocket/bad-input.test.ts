import { once } from 'node:events'
import { connect } from 'node:net'
import { websocketServer } from 'bitecs-rewind/websocket/server'
import fc from 'fast-check'
import { expect, onTestFinished, test, vi } from 'vitest'
import { WebSocketServer } from 'ws'
import { openGame } from '../geckos/game.ts'
import { echo, openHttp, until } from '../geckos/rooms.ts'
import { failureOf, join, openRoom, rawSocket } from './rooms.ts'

const UPGRADE = [
  'GET /.wrtc/v2/websocket HTTP/1.1',
  'Host: 127.0.0.1',
  'Connection: Upgrade',
  'Upgrade: websocket',
  'Sec-WebSocket-Version: 13',
  'Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==',
  'Sec-WebSocket-Protocol: bitecs-rewind, token.a2V5, offer.0',
]
const requestOf = (lines: string[]) => Buffer.from(`${lines.join('\r\n')}\r\n\r\n`)

/** A client's frame, with a mask of zeros. Its length may lie. */
const frameOf = (first: number, body: Uint8Array, length = body.length) =>
  Buffer.from([first, ...(length < 126 ? [0x80 | length] : [0xfe, length >> 8, length]), 0, 0, 0, 0, ...body])

const frames = fc.array(
  fc.oneof(
    { weight: 6, arbitrary: fc.uint8Array({ maxLength: 1300, size: 'large' }).map((body) => frameOf(0x82, body)) },
    {
      weight: 6,
      arbitrary: fc
        .tuple(fc.constantFrom(0, 1, 2, 0x80, 0x81, 0x88, 0x89, 0x8a), fc.uint8Array())
        .map((each) => frameOf(...each)),
    },
    fc.tuple(fc.nat(255), fc.uint8Array(), fc.nat(65_535)).map((each) => frameOf(...each)),
    fc.uint8Array(),
  ),
  { maxLength: 30 },
)

function tcp(url: string, localAddress?: string) {
  const socket = connect({ port: Number(new URL(url).port), host: '127.0.0.1', localAddress }).on('error', () => {})
  onTestFinished(() => socket.destroy())
  return socket.resume()
}

const closed = (socket) => new Promise((resolve) => socket.on('close', resolve))

/** Fails the test if the library logs an error. */
function expectNoLog() {
  const log = vi.spyOn(console, 'error')
  onTestFinished(() => log.mockRestore())
  return () => expect(log.mock.calls).toEqual([])
}

test('1,000 streams of random frames end in closed channels, and a player plays on (seed 3)', async () => {
  const checkLog = expectNoLog()
  const { url, host } = await openRoom()
  const player = await join(url)
  for (const stream of fc.sample(frames, { seed: 3, numRuns: 1000 })) {
    const socket = tcp(url)
    socket.write(requestOf(UPGRADE))
    await once(socket, 'data')
    await closed(socket.end(Buffer.concat(stream)))
  }
  await until(() => host.closes === 1000)
  expect(host.received.length).toBeGreaterThan(300)
  expect(Math.max(...host.received.map(({ length }) => length))).toBeLessThanOrEqual(1200)
  expect(await echo(player)).toEqual([1, 2, 3])
  checkLog()
})

test('the driver survives random frames sent right behind the request (seed 5)', async () => {
  const checkLog = expectNoLog()
  const game = await openGame({}, websocketServer({ port: 0 }))
  for (const stream of fc.sample(frames, { seed: 5, numRuns: 200 })) {
    const socket = tcp(game.url)
    socket.write(Buffer.concat([requestOf(UPGRADE), ...stream]))
    await once(socket, 'data')
    await closed(socket.end())
  }
  await game.join({ connect: () => join(game.url) })
  expect(game.net.connections.length).toBe(1)
  expect(game.net.counters.drops.malformed).toBeGreaterThan(20)
  checkLog()
})

test('a request with any one line spoilt is answered or closed (seed 9)', async () => {
  const checkLog = expectNoLog()
  const { url, host } = await openRoom({ authorize: async (token) => token === 'key' })
  const junk = fc.oneof(fc.string(), fc.constantFrom('', ',', ',,', '\0', 'é', 'x'.repeat(20_000), '\r\nOrigin: ::'))
  const statuses = new Set()
  for (const [line, column, text] of fc.sample(fc.tuple(fc.nat(6), fc.nat(70), junk), { seed: 9, numRuns: 400 })) {
    const socket = tcp(url).once('data', (reply) => statuses.add(String(reply).slice(9, 12)) && socket.destroy())
    socket.write(requestOf(UPGRADE.with(line, UPGRADE[line].slice(0, column) + text)))
    await closed(socket)
  }
  expect([...statuses]).toEqual(expect.arrayContaining(['101', '400', '426', '431']))
  await until(() => host.closes === host.channels.length)
  checkLog()
})

test('upgrades in a pipeline of requests, for a room or for none, harm nothing', async () => {
  const { server, url } = await openHttp((_, response) => setTimeout(() => response.end(), 5))
  await openRoom({ server })
  const kinds = [UPGRADE.slice(0, 2).with(0, 'GET / HTTP/1.1'), UPGRADE.with(0, 'GET / HTTP/1.1'), UPGRADE]
  const pipelines = fc.sample(fc.array(fc.constantFrom(...kinds), { minLength: 1 }), { seed: 2, numRuns: 100 })
  const sockets = pipelines.map((pipeline) => {
    const socket = tcp(url)
    socket.write(Buffer.concat(pipeline.map(requestOf)))
    return once(socket, 'data').catch(() => {})
  })
  await Promise.all(sockets)
  expect(await echo(await join(url))).toEqual([1, 2, 3])
})

test('a client that resets its socket during the login harms nothing', async () => {
  const logins = []
  const { url, host } = await openRoom({ authorize: (_, { socket }) => logins.push(socket) && closed(socket) })
  const socket = tcp(url)
  socket.write(requestOf(UPGRADE))
  await until(() => logins.length === 1)
  socket.resetAndDestroy()
  await until(() => logins[0].closed)
  expect(host.channels).toEqual([])
})

test.each([
  ['32 texts', 32, frameOf(0x81, Buffer.from('null'))],
  ['a message of 1,201 bytes, at its header', 1, frameOf(0x82, Buffer.of(), 1201)],
  ['64 pings', 64, frameOf(0x89, Buffer.of())],
  ['64 pongs that nobody asked for', 64, frameOf(0x8a, Buffer.of())],
  [
    'a message in 17 empty pieces',
    1,
    Buffer.concat([2, ...Array(16).fill(0)].map((first) => frameOf(first, Buffer.of()))),
  ],
])('a peer is cut off for %s, even if it ignores the close', async (_, count, frame) => {
  const { url, host } = await openRoom()
  const socket = tcp(url)
  socket.write(requestOf(UPGRADE))
  await once(socket, 'data')
  socket.write(Buffer.concat(Array(count).fill(frame)))
  await closed(socket)
  await until(() => host.closes === 1)
  expect(host.received).toEqual([])
})

test('logins that hang hold 512 places, and an address that has none still gets one', async () => {
  let waiting = 0
  const { url, host } = await openRoom({ authorize: (token) => token ?? new Promise(() => waiting++) })
  for (let count = 0; count < 520; count++) rawSocket(url, { localAddress: '127.0.0.2' })
  await until(() => waiting + host.drops.flood >= 520)
  expect(await echo(await join(url, { token: 'key', retries: 0 }))).toEqual([1, 2, 3])
  expect(waiting - 511).toBeLessThanOrEqual(host.drops.flood)
})

test('idle sockets make way for a newcomer, and never take the place of a player', async () => {
  const { url, host } = await openRoom()
  const player = await join(url)
  let evicted = 0
  for (let count = 0; count < 4096; count += 128)
    await Promise.all(
      Array.from({ length: 128 }, () =>
        once(
          tcp(url).on('close', () => evicted++),
          'connect',
        ),
      ),
    )
  expect(await echo(await join(url, { retries: 0 }))).toEqual([1, 2, 3])
  expect(await echo(player)).toEqual([1, 2, 3])
  await until(() => evicted > 0)
  expect(host.drops.flood).toBe(1)
})

test('a client gives up on a server that speaks of something else, or too much', async () => {
  const { server, url } = await openHttp()
  const words = [['hello'], ['welcome', Buffer.alloc(1201)]]
  new WebSocketServer({ server }).on('connection', (socket) => {
    for (const message of words.shift()) socket.send(message)
  })
  expect((await failureOf(url, { retries: 0 })).reason).toBe('unreachable')
  const channel = await join(url)
  await new Promise((resolve) => {
    channel.onClose = resolve
  })
})

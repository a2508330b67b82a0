import { once } from 'node:events'
import { request } from 'node:http'
import { text } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'
import { websocketClient } from 'bitecs-rewind/websocket/client'
import { websocketServer } from 'bitecs-rewind/websocket/server'
import { expect, onTestFinished, test } from 'vitest'
import { WebSocket, WebSocketServer } from 'ws'
import { httpTransport } from '../../../src/transports/shared/listen.ts'
import { openGame } from '../geckos/game.ts'
import { echo, openHttp, stopClock, until } from '../geckos/rooms.ts'
import { failureOf, join, openRoom, rawSocket } from './rooms.ts'

test('datagrams of every length arrive whole and in order, from a buffer that is reused', async () => {
  const { url } = await openRoom()
  const channel = await join(url)
  const lengths = [0, 1, 125, 126, 127, 255, 256, 1200]
  const replies = []
  channel.onMessage = (bytes) => replies.push([...bytes])
  const buffer = new Uint8Array(1300)
  for (const length of lengths) channel.send(buffer.fill(length % 251).subarray(3, 3 + length))
  await until(() => replies.length === lengths.length)
  expect(replies).toEqual(lengths.map((length) => Array(length).fill(length % 251)))
})

test('both ends say what they are, and a transport connects again', async () => {
  const { url, host } = await openRoom()
  const transport = websocketClient({ url: url.replace('http', 'ws') })
  for (const channel of [await transport.connect(), await transport.connect(), ...host.channels]) {
    expect(channel).toMatchObject({ transport: 'websocket', reliable: true, needsPacing: false })
    channel.close()
  }
  expect(host.channels.length).toBe(2)
})

test('each end hears of a close by the other, once, after the last datagram', async () => {
  const { url, host } = await openRoom()
  const leaver = await join(url)
  leaver.send(Uint8Array.of(7))
  leaver.close()
  await until(() => host.closes === 1)
  const dropped = await join(url)
  const events = []
  dropped.onMessage = ([byte]) => events.push(byte)
  dropped.onClose = () => events.push('closed')
  host.channels[1].send(Uint8Array.of(42))
  host.channels[1].close()
  await until(() => events.includes('closed'))
  expect([host.received, events, host.closes]).toEqual([[[7]], [42, 'closed'], 2])
})

test('a player hits through the driver', async () => {
  const game = await openGame({}, websocketServer({ port: 0 }))
  let hits = 0
  await game.join(websocketClient({ url: game.url }), ({ status }) => status === 'hit' && hits++)
  await until(() => hits >= 2)
})

test('any printable token reaches authorize, and is in no URL', async () => {
  const token = 'Bearer ~?>, "a"/+='
  const { url, host } = await openRoom({ authorize: (given, { url, headers }) => [given, headers.authorization, url] })
  await join(url, { token })
  expect(host.channels[0].identity).toEqual([token, token, '/.wrtc/v2/websocket'])
})

test('each refusal has its reason, and is counted', async () => {
  const { url, host } = await openRoom({ authorize: (token) => token === 'key' })
  expect((await failureOf(url, { token: 'stale' })).reason).toBe('refused')
  const [code] = await once(rawSocket(url, { origin: 'https://foreign.example' }), 'close')
  expect(code).toBe(4403)
  host.full = true
  expect((await failureOf(url, { token: 'key' })).reason).toBe('full')
  expect((await failureOf(`${url}/nowhere`, { retries: 0 })).reason).toBe('unreachable')
  expect([host.drops, host.channels]).toEqual([{ flood: 0, full: 1, refused: 2 }, []])
})

test("a page that only '*' lets in does not bring the player's cookies", async () => {
  const origins = ['*', 'https://game.example']
  const { url, host } = await openRoom({ origins, authorize: (_, { headers }) => headers.cookie ?? 'none' })
  for (const origin of [url, 'https://game.example', 'https://foreign.example'])
    await once(rawSocket(url, { origin, headers: { cookie: 'id=1' } }), 'message')
  expect(host.channels.map(({ identity }) => identity)).toEqual(['id=1', 'id=1', 'none'])
})

test.each([
  ['203.0.113.7', '203.0.113.7'],
  ['203.0.113.7:51234', '203.0.113.7'],
  ['[2001:DB8::7]:51234', '2001:db8:0:0'],
  ['198.51.100.1, 203.0.113.7, 10.0.0.2, 100.64.0.9', '203.0.113.7'],
  ['unknown', '127.0.0.1'],
])('behind a proxy that forwards for %s, the address is %s', async (forwarded, address) => {
  const { url, host } = await openRoom()
  await once(rawSocket(url, { headers: { 'x-forwarded-for': forwarded } }), 'message')
  expect(host.channels[0].address).toBe(address)
})

test("a client joins a WebSocket server of the game's own, which only passes datagrams on", async () => {
  const { server, url } = await openHttp()
  const own = {
    async listen(host) {
      new WebSocketServer({ server }).on('connection', (socket) => {
        const channel = { reliable: true, send: (bytes) => socket.send(bytes.slice()), close: () => socket.close() }
        socket.on('message', (bytes) => channel.onMessage?.(bytes)).on('close', () => channel.onClose?.())
        host.accept(channel)
      })
    },
    async close() {},
  }
  const { client } = await (await openGame({}, own)).join(websocketClient({ url, retries: 0 }))
  expect(client.state).toBe('connected')
})

test('a login that hangs is given up, and one that ends after the close opens nothing', async () => {
  const logins = []
  const authorize = () => new Promise((resolve) => logins.push(resolve))
  const hasty = await openRoom({ authorize, handshakeTimeoutMs: 100 })
  expect(await once(rawSocket(hasty.url), 'close')).toContain(4429)
  const { url, host, transport } = await openRoom({ authorize })
  const failure = failureOf(url, { retries: 0 })
  await until(() => logins.length === 2)
  await transport.close()
  for (const resolve of logins) resolve(true)
  expect([(await failure).reason, host.channels, hasty.host.channels]).toEqual(['unreachable', [], []])
})

test("a joined server keeps the game's own WebSockets", async () => {
  const { server, url } = await openHttp()
  await openRoom({ server })
  const own = new WebSocketServer({ server }).on('connection', (socket) => socket.close(4001))
  onTestFinished(() => own.close())
  expect(await once(new WebSocket(`${url}/chat`), 'close')).toContain(4001)
  expect(await echo(await join(url))).toEqual([1, 2, 3])
})

test('a joined server still answers a request that offers to upgrade to HTTP/2', async () => {
  const { server, url } = await openHttp(async (request, response) => response.end(`got ${await text(request)}`))
  await openRoom({ server })
  const headers = { connection: 'Upgrade', upgrade: 'h2c' }
  const [response] = await once(request(`${url}/api`, { method: 'POST', headers }).end('body'), 'response')
  expect(await text(response)).toBe('got body')
})

test('the round trip is that of the pings, and only the awaited pong counts', async () => {
  const { url, host } = await openRoom()
  const socket = rawSocket(url, { autoPong: false })
  await once(socket, 'message')
  const clock = stopClock()
  host.channels[0].send(Uint8Array.of(1))
  const [nonce] = await once(socket, 'ping')
  socket.pong('a guess')
  socket.send(Uint8Array.of(2))
  await until(() => host.received.length === 1)
  expect(host.channels[0].rttMs()).toBe(undefined)
  clock.now += 80
  socket.pong(nonce)
  await until(() => host.channels[0].rttMs())
  expect(host.channels[0].rttMs()).toBe(80)
})

test('a reader that stops for a minute gets under 1.3 s of the past, and then the present', async () => {
  const { url, host } = await openRoom()
  const socket = rawSocket(url)
  await once(socket, 'message')
  const [channel] = host.channels
  const ticks = []
  socket.on('message', (data) => ticks.push(data.readUInt16LE(0)))
  const send = (tick) => channel.send(new Uint8Array(new Uint16Array(500).fill(tick).buffer))
  const clock = stopClock()
  send(0)
  await until(() => channel.rttMs() === 0)

  socket.pause()
  for (let tick = 1; tick <= 3000; tick++, clock.now += 20) send(tick)
  socket.resume()
  await until(() => channel.rttMs() > 0)
  send(3001)
  await until(() => ticks.at(-1) === 3001)
  expect(ticks.at(-2)).toBeLessThan(65)
})

test('a peer that has never read is queued no more than the system takes and 512 KiB', async () => {
  const { url, host } = await openRoom({ authorize: (_, request) => request.socket })
  const socket = rawSocket(url)
  await once(socket, 'message')
  socket.pause()
  for (let count = 0; count < 30_000; count++) host.channels[0].send(new Uint8Array(1200))
  await sleep(0)
  const stream = host.channels[0].identity
  expect(stream.writableLength).toBeGreaterThan(0)
  expect(stream.writableLength).toBeLessThan(524_288 + 1204)
})

test('options are checked at once', () => {
  expect(() => websocketServer({ udpPort: 9208 })).toThrow('"udpPort" in the options of websocketServer is unknown')
  expect(() => websocketClient({ url: 'example.com' })).toThrow('"url" in the options of websocketClient')
})

test('a request that comes while a room is still opening is told that it is busy', async () => {
  const statusOf = async () => (await fetch(`http://127.0.0.1:${transport.port}/health`)).status
  let early: number
  const transport = httpTransport('slowServer', { host: '127.0.0.1', port: 0, path: '' }, async () => {
    early = await statusOf()
    return {}
  })
  await transport.listen({})
  const late = await statusOf()
  await transport.close()
  expect([early, late]).toEqual([429, 404])
})

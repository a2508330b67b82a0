import { execFile } from 'node:child_process'
import { once } from 'node:events'
import { text } from 'node:stream/consumers'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { websocketServer } from 'bitecs-rewind/websocket/server'
import { expect, onTestFinished, test } from 'vitest'
import { rawSocket } from '../websocket/rooms.ts'
import { openGame } from './game.ts'
import { bindUdp, echo, failureOf, join, openHttp, openRoom, until } from './rooms.ts'
import { openSlowLink } from './slow-link.ts'

/** A room whose players are told of a UDP port where nothing answers. */
async function roomWithoutUdp(options = {}) {
  const { port } = (await bindUdp(0)).address()
  return openRoom({ publicAddress: { ip: '127.0.0.1', port }, ...options })
}

/** A proxy that passes no WebSocket, and answers `failing` requests with 503. */
async function plainProxy(url: string, failing?: string) {
  const proxy = await openHttp(async (request, response) => {
    if (request.url.endsWith(failing)) return response.writeHead(503).end()
    const body = (await text(request)) || undefined
    const reply = await fetch(url + request.url, { method: request.method, body }).catch(() => Response.error())
    response.writeHead(reply.status || 502).end(await reply.text())
  })
  return proxy.url
}

test('where UDP gets through, both ends are on WebRTC and say so', async () => {
  const { url, host } = await openRoom()
  const channel = await join(url)
  await echo(channel)
  for (const end of [channel, ...host.channels])
    expect(end).toMatchObject({ transport: 'webrtc', reliable: false, needsPacing: true })
})

test('where it does not, a player gets a WebSocket with the same login, on a token that works once', async () => {
  const tickets = new Set(['ada'])
  const { url, host } = await roomWithoutUdp({ authorize: (token) => tickets.delete(token) && { name: token } })
  expect(await echo(await join(url, { token: 'ada', retries: 0 }))).toEqual([1, 2, 3])
  expect(host.channels).toMatchObject([{ transport: 'websocket', identity: { name: 'ada' } }])
})

test("a handshake's login passes to one WebSocket only", async () => {
  const { url, connections } = await openRoom({ authorize: (token) => token === 'key' })
  const { id } = await (await fetch(connections, { method: 'POST', headers: { authorization: 'key' } })).json()
  const takeOver = () => rawSocket(url, {}, ['bitecs-rewind', `offer.${id}`])
  expect(String((await once(takeOver(), 'message'))[0])).toBe('welcome')
  expect(await once(takeOver(), 'close')).toContain(4401)
})

test.each([
  ['the server', { fallback: false }, {}],
  ['the client', {}, { fallback: false }],
])('%s can turn the fallback off', async (_, server, client) => {
  const { url, host } = await roomWithoutUdp(server)
  expect((await failureOf(url, { timeoutMs: 2500, ...client })).reason).toBe('udp-blocked')
  expect(host.channels).toEqual([])
})

test('a server with the fallback off takes no WebSocket', async () => {
  const { url } = await openRoom({ fallback: false })
  await expect(once(rawSocket(url), 'open')).rejects.toThrow('socket hang up')
})

test('the default client joins a room that has only WebSocket, and is told if a proxy is in the way', async () => {
  const { url } = await openRoom({}, websocketServer)
  expect((await join(url, { retries: 0 })).transport).toBe('websocket')
  expect((await failureOf(await plainProxy(url), { retries: 0 })).message).toContain('takes only WebSocket')
})

test("a proxy's 503 on the answer is reported as that", async () => {
  const { url } = await openRoom()
  expect(await failureOf(await plainProxy(url, 'remote-description'), { retries: 0 })).toMatchObject({
    reason: 'unreachable',
    message: expect.stringContaining('status 503'),
  })
})

/** A room behind a link with this round trip. */
async function farRoom(rttMs: number) {
  const link = await openSlowLink('127.0.0.1', rttMs)
  onTestFinished(link.close)
  const room = await openRoom({ publicAddress: link.publicAddress })
  link.leadTo(room.transport)
  return { room, link }
}

test('on a round trip of 1.5 s, a player still waits for WebRTC', async () => {
  const { link } = await farRoom(1500)
  expect((await join(link.url, { timeoutMs: 40_000 })).transport).toBe('webrtc')
})

test('behind a proxy that passes no WebSocket, UDP that starts late is still used', async () => {
  const { room, link } = await farRoom(0)
  link.passesUdp = false
  const joining = join(await plainProxy(room.url), { retries: 0 })
  setTimeout(() => Object.assign(link, { passesUdp: true }), 2500)
  expect((await joining).transport).toBe('webrtc')
})

test('players on both transports hit in one room, and the game sees who has which', async () => {
  const game = await openGame()
  const other = websocketServer({ port: 0 })
  await game.net.listen(other)
  const hitters = new Set()
  for (const url of [game.url, `http://127.0.0.1:${other.port}`])
    await game.join({ connect: () => join(url) }, ({ status }) => status === 'hit' && hitters.add(url))
  await until(() => hitters.size === 2)
  expect(game.net.connections.map(({ transport }) => transport)).toEqual(['webrtc', 'websocket'])
})

test('rooms in worker threads, one after another, play over WebSocket and say why', async () => {
  const script = fileURLToPath(new URL('workers.mjs', import.meta.url))
  const { stdout, stderr } = await promisify(execFile)(process.execPath, [script])
  expect(stdout).toBe('websocket\nwebsocket\n')
  expect(stderr).toContain('WebRTC does not run in a worker thread')
})

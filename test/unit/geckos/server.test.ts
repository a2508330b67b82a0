import { execFile } from 'node:child_process'
import { once } from 'node:events'
import { request } from 'node:http'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { geckosServer } from 'bitecs-rewind/geckos/server'
import { expect, onTestFinished, test, vi } from 'vitest'
import { writeBye } from '../../../src/net/wire/control.ts'
import { bindUdp, echo, echoHost, failureOf, join, openHttp, openRoom, until } from './rooms.ts'
import { stockClient } from './stock-client.ts'

/** The status of a request to join. Unlike fetch, this may set Host and Origin. */
async function statusWith(connections: string, headers) {
  const [response] = await once(request(connections, { method: 'POST', headers }).end(), 'response')
  return response.resume().statusCode
}

test('a datagram of 1,200 bytes makes the round trip', async () => {
  const { url } = await openRoom()
  const bytes = Array.from({ length: 1200 }, (_, index) => index % 251)
  expect(await echo(await join(url), bytes)).toEqual(bytes)
})

test('a buffer may be reused as soon as send returns', async () => {
  const { url, host } = await openRoom()
  const channel = await join(url)
  await echo(channel)
  const buffer = new Uint8Array(8)
  for (const value of [7, 8, 9]) channel.send(buffer.fill(value).subarray(2, 4))
  await vi.waitFor(() => expect(host.received.slice(-3).flat().sort()).toEqual([7, 7, 8, 8, 9, 9]))
})

test('each end hears of a close by the other, once, after the last datagram', async () => {
  const { url, host } = await openRoom()
  const leaver = await join(url)
  await echo(leaver)
  leaver.close()
  await until(() => host.closes === 1, 2000)

  const dropped = await join(url)
  await until(() => host.channels.length === 2)
  const events = []
  dropped.onMessage = ([byte]) => events.push(byte)
  dropped.onClose = () => events.push('closed')
  host.channels[1].send(Uint8Array.of(42))
  host.channels[1].close()
  await until(() => events.includes('closed'), 2000)
  dropped.send(Uint8Array.of(1))
  dropped.close()
  expect([events, host.closes]).toEqual([[42, 'closed'], 2])
})

test.each(['channel', 'room'])('100 kB that the server sends just before it closes a %s all arrive', async (what) => {
  const { url, host, transport } = await openRoom()
  const player = await join(url)
  await until(() => host.channels.length === 1)
  let heard = 0
  let isClosed = false
  player.onMessage = () => heard++
  player.onClose = () => (isClosed = true)
  // The link may lose a datagram, so the driver sends three copies of its last ones.
  for (let count = 0; count < 300; count++) host.channels[0].send(new Uint8Array(1000))
  await (what === 'room' ? transport : host.channels[0]).close()
  await until(() => isClosed)
  expect(heard).toBeGreaterThanOrEqual(100)
})

test('a bye that is posted reaches the driver even after the close, and no other datagram does', async () => {
  const { url, host } = await openRoom()
  const requests = vi.spyOn(globalThis, 'fetch')
  onTestFinished(() => requests.mockRestore())
  const player = await join(url)
  const byeUrl = String(requests.mock.calls[1][0]).replace('remote-description', 'bye')
  await until(() => host.channels.length === 1)
  player.close()
  await until(() => host.closes === 1)
  const bye = writeBye({ reason: 'left', detail: '', lastPiece: 0xfff0 })
  for (const body of [Uint8Array.of(1, 2, 3), bye]) await fetch(byeUrl, { method: 'POST', body })
  expect(host.received).toEqual([[...bye]])
})

test('a script that closes its client and its server ends by itself, with no global changed', async () => {
  const script = fileURLToPath(new URL('round-trip.mjs', import.meta.url))
  const { stdout } = await promisify(execFile)(process.execPath, ['--import', 'tsx', script], { timeout: 50_000 })
  expect(stdout).toBe('round trip complete\n')
})

test('a joined server keeps its routes, even those added later, and outlives the room', async () => {
  const { server, url } = await openHttp()
  const { transport } = await openRoom({ server })
  const seen = []
  server.on('request', (request, response) => response.end(`page ${seen.push(request.url)}`))
  expect(await echo(await join(url))).toEqual([1, 2, 3])
  expect(await (await fetch(`${url}/index.html`)).text()).toBe('page 1')
  await transport.close()
  expect(await (await fetch(`${url}/after`)).text()).toBe('page 2')
})

test('rooms share one HTTP server and one UDP port, get only their own players, and close alone', async () => {
  const { server } = await openHttp()
  const red = await openRoom({ server, path: '/red' })
  const blue = await openRoom({ server, path: '/blue/', udpPort: red.transport.udpPort })
  const [inRed, inBlue] = await Promise.all([join(red.url), join(blue.url)])
  await Promise.all([echo(inRed), echo(inBlue)])
  expect([red.host.channels.length, blue.host.channels.length]).toEqual([1, 1])

  await red.transport.close()
  expect([red.host.closes, blue.host.closes]).toEqual([1, 0])
  expect((await failureOf(red.url, { retries: 0 })).reason).toBe('unreachable')
  expect(await echo(inBlue, [4])).toEqual([4])
  expect(await echo(await join(blue.url), [5])).toEqual([5])
})

test('rooms with ports of their own close alone', async () => {
  const rooms = await Promise.all([openRoom(), openRoom()])
  const channels = await Promise.all(rooms.map(({ url }) => join(url)))
  await rooms[0].transport.close()
  expect(await echo(channels[1])).toEqual([1, 2, 3])
})

test('the UDP port is held before the first player comes, and is free after the close', async () => {
  const { transport, url } = await openRoom()
  const { udpPort } = transport
  await expect(bindUdp(udpPort)).rejects.toThrow('EADDRINUSE')
  await join(url)
  await transport.close()
  expect((await bindUdp(udpPort)).address().port).toBe(udpPort)
})

test('a second room at the same path is refused', async () => {
  const { server } = await openHttp()
  await openRoom({ server })
  await expect(openRoom({ server })).rejects.toThrow('already has a room at "/"')
})

test('a TCP port in use is a clear error, and the room can listen once it is free', async () => {
  const { server } = await openHttp()
  const { port } = server.address()
  const transport = geckosServer({ port })
  onTestFinished(() => transport.close())
  await expect(transport.listen(echoHost())).rejects.toThrow(`TCP port ${port} on 127.0.0.1 is in use`)
  await once(server.close(), 'close')
  await transport.listen(echoHost())
  expect([transport.port, transport.udpPort]).toEqual([port, port])
})

test('a UDP port in use is a clear error, and leaves the TCP port free', async () => {
  const { server, url } = await openHttp()
  const { port } = server.address()
  await once(server.close(), 'close')
  const udpPort = (await bindUdp(0)).address().port
  await expect(openRoom({ port, udpPort })).rejects.toThrow(`UDP port ${udpPort} on 127.0.0.1 is in use`)
  await expect(fetch(url)).rejects.toMatchObject({ cause: { code: 'ECONNREFUSED' } })
})

test('a room that has had players can be opened again on the same ports at once', async () => {
  const first = await openRoom()
  const { port, udpPort } = first.transport
  for (let round = 0, room = first; round < 5; round++) {
    const channels = await Promise.all([join(room.url), join(room.url), join(room.url)])
    expect(await echo(channels[0])).toEqual([1, 2, 3])
    await room.transport.close()
    room = await openRoom({ port, udpPort })
  }
})

test('closing while listen is under way leaves nothing open', async () => {
  const transport = geckosServer({ port: 0 })
  await Promise.all([transport.listen(echoHost()), transport.close()])
  expect([transport.port, transport.udpPort]).toEqual([undefined, undefined])
})

test('what authorize returns is the identity, and never reaches the client', async () => {
  const { url, host, connections } = await openRoom({
    authorize: async (token) => token === 'key' && { secret: 'ada' },
  })
  await echo(await join(url, { token: 'key' }))
  expect(host.channels[0].identity).toEqual({ secret: 'ada' })
  const offer = await fetch(connections, { method: 'POST', headers: { authorization: 'key' } })
  expect(await offer.text()).not.toContain('secret')
})

test('an authorize that throws lets nobody in, and is logged', async () => {
  const log = vi.spyOn(console, 'error').mockImplementation(() => {})
  onTestFinished(() => log.mockRestore())
  const { url } = await openRoom({ authorize: () => Promise.reject(new Error('no database')) })
  expect((await failureOf(url, { retries: 0 })).message).toContain('status 500')
  expect(log.mock.calls[0][0].cause.message).toBe('no database')
})

test('by default only pages of its own origin may join', async () => {
  const { url, connections, transport } = await openRoom()
  const rebound = `rebound.example:${transport.port}`
  expect(await statusWith(connections, { origin: url })).toBe(200)
  expect(await statusWith(connections, { origin: 'http://127.0.0.1:1' })).toBe(403)
  expect(await statusWith(connections, { origin: 'null' })).toBe(403)
  expect(await statusWith(connections, { origin: `http://${rebound}`, host: rebound })).toBe(403)
})

test('origins lets in the pages that it lists, however they are typed', async () => {
  const { connections } = await openRoom({ origins: ['https://Game.example:443/', 'Capacitor://localhost/'] })
  expect(await statusWith(connections, { origin: 'capacitor://localhost' })).toBe(200)
  expect(await statusWith(connections, { origin: 'tauri://localhost' })).toBe(403)
  expect(await statusWith(connections, { origin: 'null' })).toBe(403)
  expect(await statusWith(connections, { origin: 'https://game.example' })).toBe(200)
  expect(await statusWith(connections, { origin: 'http://game.example' })).toBe(403)
})

test('an unchanged geckos.io client can join, and is told of no address but loopback', async () => {
  const { url, host, transport } = await openRoom()
  const { client, peer } = await stockClient(url)
  await until(() => host.received.length > 0 || client.raw.emit(Uint8Array.of(9)))
  const addresses = peer.ext_remoteCandidates.map(({ candidate }) => candidate.split(' ').slice(4, 6).join(':'))
  expect(new Set(addresses)).toEqual(new Set([`127.0.0.1:${transport.udpPort}`]))
})

test('behind a NAT, players come in by the public address alone', async () => {
  const ports = { server: 0, client: 0 }
  const nat = await bindUdp(0, (packet, { port }) => {
    if (port !== ports.server) ports.client = port
    nat.send(packet, port === ports.server ? ports.client : ports.server, '127.0.0.1')
  })
  const { url, transport } = await openRoom({ publicAddress: { ip: '127.0.0.1', port: nat.address().port } })
  ports.server = transport.udpPort
  expect(await echo(await join(url))).toEqual([1, 2, 3])
  expect(ports.client).not.toBe(0)
})

test('each side asks the ICE servers that it is given for its address', async () => {
  const askers = new Set()
  const mock = await bindUdp(0, (packet, { port }) => packet.readUInt32BE(4) === 0x2112a442 && askers.add(port))
  const iceServers = [{ urls: `stun:127.0.0.1:${mock.address().port}` }]
  const { url, transport } = await openRoom({ iceServers })
  expect(await echo(await join(url, { iceServers }))).toEqual([1, 2, 3])
  await until(() => askers.size === 2)
  expect(askers).toContain(transport.udpPort)
})

test.each([
  [{ prot: 1 }, '"prot" in the options of geckosServer is unknown'],
  [{ port: '9208' }, 'a whole number from 0 to 65535'],
  [{ udpPort: 80 }, 'a whole number from 1025 to 65535'],
  [{ host: 'example.com' }, 'an IP address'],
  [{ path: 'red' }, 'such as "/red"'],
  [{ origins: ['example.com'] }, 'an origin, such as "https://example.com"'],
  [{ server: () => {} }, 'a server from node:http'],
  [{ iceServers: [{ urls: 'turn:example.com' }] }, 'a STUN server'],
])('the options %j throw at once', (options, sentence) => {
  expect(() => geckosServer(options)).toThrow(sentence)
})

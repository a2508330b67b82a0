import { once } from 'node:events'
import { request } from 'node:http'
import fc from 'fast-check'
import { PeerConnection } from 'node-datachannel'
import { expect, onTestFinished, test, vi } from 'vitest'
import { bindUdp, echo, failureOf, join, openRoom, stopClock, until } from './rooms.ts'
import { stockClient } from './stock-client.ts'

const post = (url: string, body?: string) => fetch(url, { method: 'POST', body })

/** A room with one honest player, who must still be playing when the test ends. */
async function busyRoom(options = {}) {
  const room = await openRoom(options)
  const player = await join(room.url)
  await echo(player)
  const playsOn = async () => expect(await echo(player, [77])).toEqual([77])
  return { ...room, playsOn }
}

/** Asks for an offer, and makes a true answer to it that is yet to be sent. */
async function halfOpen(connections: string) {
  const { id, localDescription } = await (await post(connections)).json()
  const peer = new PeerConnection('guest', { iceServers: [], bindAddress: '127.0.0.1' })
  peer.onStateChange(() => {})
  peer.setRemoteDescription(localDescription.sdp, 'offer')
  const { sdp } = peer.localDescription()
  peer.close()
  const answer = (text: string) =>
    post(`${connections}/${id}/remote-description`, JSON.stringify({ type: 'answer', sdp: text }))
  const candidates = async () => (await fetch(`${connections}/${id}/additional-candidates`)).json()
  return { url: `${connections}/${id}`, offer: localDescription.sdp, sdp, answer, candidates }
}

test('text, forged events and oversized messages never reach the driver', async () => {
  const { url, host, playsOn } = await busyRoom()
  const { data } = await stockClient(url)
  for (const text of ['null', '', '{', '{"disconnect":"x"}', '{"rawMessage":{"length":9}}']) data.send(text)
  data.send(new Uint8Array(1201))
  data.send(new Uint8Array(20_000))
  await until(() => host.received.at(-1)[0] === 5 || data.send(Uint8Array.of(5)))
  expect(new Set(host.received.map(String))).toEqual(new Set(['1,2,3', '5']))
  expect(host.closes).toBe(0)
  await playsOn()
})

test('a peer is cut off at its 32nd junk message', async () => {
  const { url, host, playsOn } = await busyRoom()
  const { data } = await stockClient(url)
  await until(() => host.channels.length === 2)
  for (let count = 0; count < 31; count++) data.send('null')
  await until(() => host.received.at(-1)[0] === 5 || data.send(Uint8Array.of(5)))
  expect(host.closes).toBe(0)
  data.send('null')
  await until(() => host.closes === 1)
  await playsOn()
})

test('a peer that opens channels of its own is cut off', async () => {
  const { url, host, playsOn } = await busyRoom()
  const { peer } = await stockClient(url)
  await until(() => host.channels.length === 2)
  for (let count = 0; count < 50; count++) peer.createDataChannel(`extra ${count}`)
  await until(() => host.closes === 1)
  await playsOn()
})

test('a handler that throws closes its own connection and no other', async () => {
  const log = vi.spyOn(console, 'error').mockImplementation(() => {})
  onTestFinished(() => log.mockRestore())
  const { url, host, playsOn } = await busyRoom()
  const channel = await join(url)
  await until(() => host.channels.length === 2)
  host.channels[1].onMessage = () => JSON.parse('{')
  await until(() => host.closes === 1 || channel.send(Uint8Array.of(1)))
  expect(log.mock.calls[0][0].cause.name).toBe('SyntaxError')
  await playsOn()
})

test('junk on the UDP port is ignored (seed 4)', async () => {
  const { transport, playsOn, url } = await busyRoom()
  const socket = await bindUdp(0)
  for (const bytes of fc.sample(fc.uint8Array({ maxLength: 1400, size: 'max' }), { seed: 4, numRuns: 500 })) {
    // Every other one starts as a STUN request does, to get past the first look.
    if (bytes.length >= 20 && bytes.length % 2 === 0)
      bytes.set([0, 1, (bytes.length - 20) >> 8, bytes.length - 20, 0x21, 0x12, 0xa4, 0x42])
    await new Promise((resolve) => socket.send(bytes, transport.udpPort, '127.0.0.1', resolve))
  }
  await playsOn()
  expect(await echo(await join(url))).toEqual([1, 2, 3])
})

test('a malformed answer gets 400 and ends that handshake', async () => {
  const { connections, playsOn } = await busyRoom()
  const bodies = [
    '',
    '{}',
    'null',
    '[',
    '{"type":"answer","sdp":7}',
    '{"type":"answer","sdp":"v=0"}',
    '{"type":"offer"}',
  ]
  for (const body of bodies) {
    const { url, sdp, answer } = await halfOpen(connections)
    expect((await post(`${url}/remote-description`, body)).status, body).toBe(400)
    expect((await answer(sdp)).status).toBe(404)
  }
  await playsOn()
})

test('an answer with any one line spoilt gets 200 or 400 (seed 7)', async () => {
  const { connections, playsOn } = await busyRoom()
  const junk = fc.oneof(fc.string(), fc.constantFrom('', '-1', '0', '9'.repeat(40), 'x'.repeat(5000), '\0', '\r\nm='))
  const spoils = fc.sample(fc.tuple(fc.nat(), fc.nat(), junk), { seed: 7, numRuns: 100 })
  const statuses = await Promise.all(
    spoils.map(async ([line, column, text]) => {
      const { sdp, answer } = await halfOpen(connections)
      const lines = sdp.split('\r\n')
      const index = line % lines.length
      lines[index] = lines[index].slice(0, column % (lines[index].length + 1)) + text
      return (await answer(lines.join('\r\n'))).status
    }),
  )
  expect(new Set(statuses)).toEqual(new Set([200, 400]))
  await playsOn()
})

test('the addresses are withheld until the answer is in, and then given as often as asked', async () => {
  const { connections } = await openRoom()
  const { offer, sdp, answer, candidates } = await halfOpen(connections)
  expect(offer).not.toContain('candidate')
  expect(await candidates()).toEqual([])
  expect([(await answer(sdp)).status, (await answer(sdp)).status]).toEqual([200, 400])
  expect([(await candidates()).length, (await candidates()).length]).toEqual([1, 1])
})

test.each(['\r\na=candidate', '\na=candidate', '\r\n a=candidate', '\r\na=cand\ridate', '\ra=candidate'])(
  'the server sends nothing to an address that an answer names after %j',
  async (start) => {
    const { connections, url } = await openRoom()
    const packets = []
    const bystander = await bindUdp(0, (packet) => packets.push(packet))
    const { sdp, answer } = await halfOpen(connections)
    const named = `${start}:9 1 UDP 2122317823 127.0.0.1 ${bystander.address().port} typ host\r\n`
    expect((await answer(sdp.trimEnd() + named)).status).toBe(200)
    // A whole later handshake gives the server time to have dialled.
    await echo(await join(url))
    expect(packets).toEqual([])
  },
)

test('with a public address, nothing that a client is told names the private one', async () => {
  const { connections, transport } = await openRoom({ publicAddress: { ip: '127.0.0.9', port: 900 } })
  const { offer, sdp, answer } = await halfOpen(connections)
  const told = offer + (await (await answer(sdp)).text())
  expect(told).toContain('127.0.0.9 900')
  expect(told).not.toMatch(new RegExp(`127.0.0.1|\\b${transport.udpPort}\\b`))
})

test('a body is refused at its 16,385th byte, without waiting for its end', async () => {
  const { connections, playsOn } = await busyRoom()
  expect((await post(connections, 'x'.repeat(16_384))).status).toBe(200)
  const endless = request(connections, { method: 'POST' }).on('error', () => {})
  endless.write('x'.repeat(16_385))
  const [response] = await once(endless, 'response')
  expect(response.statusCode).toBe(413)
  await once(response.resume().socket, 'close')
  await playsOn()
})

test('unknown routes and ids get 404', async () => {
  const { url, connections } = await openRoom()
  const paths = ['/', '/.wrtc/v2/', '/.wrtc/v2/connections/__proto__/remote-description', '/.wrtc/v2/%zz']
  for (const path of paths) expect((await post(url + path, '{}')).status, path).toBe(404)
  expect((await fetch(connections)).status).toBe(404)
})

/** The status of each of `count` requests for an offer. */
const askFrom = (connections: string, count: number, options) =>
  Promise.all(
    Array.from({ length: count }, async () => {
      const [response] = await once(
        request(connections, { method: 'POST', agent: false, ...options }).end(),
        'response',
      )
      return response.resume().statusCode
    }),
  )

test.each([
  ['at another address', { localAddress: '127.0.0.2' }],
  ['behind the same proxy', { headers: { 'x-forwarded-for': '10.0.0.1, 192.0.2.7' } }],
])('a client %s who holds all 512 handshakes loses one to a player', async (_, from) => {
  // No handshake may time out and free its place, however slow the machine is.
  const { url, connections, host, playsOn } = await busyRoom({ handshakeTimeoutMs: 120_000 })
  expect(new Set(await askFrom(connections, 512, from))).toEqual(new Set([200]))
  expect(host.drops.flood).toBe(0)
  expect(await echo(await join(url, { retries: 0, fallback: false }))).toEqual([1, 2, 3])
  expect(host.drops.flood).toBe(1)
  await playsOn()
})

test('when its own address holds all the handshakes, a player gets in by WebSocket, or waits for WebRTC', async () => {
  const clock = stopClock()
  const { url, connections, host } = await openRoom()
  const statuses = await askFrom(connections, 520, {})
  expect([statuses.filter((status) => status === 429).length, host.drops.flood]).toEqual([8, 8])
  expect((await join(url, { retries: 0 })).transport).toBe('websocket')
  expect(await failureOf(url, { timeoutMs: 300, fallback: false })).toMatchObject({
    reason: 'timeout',
    message: expect.stringContaining('busy'),
  })
  clock.now += 5000
  expect((await join(url, { retries: 0, fallback: false })).transport).toBe('webrtc')
})

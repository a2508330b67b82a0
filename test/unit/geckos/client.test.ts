import { once } from 'node:events'
import { text } from 'node:stream/consumers'
import { geckosClient } from 'bitecs-rewind/geckos/client'
import { expect, test } from 'vitest'
import { echo, failureOf, join, openHttp, openRoom, until } from './rooms.ts'

test.each([false, undefined, null, ''])('a login that gives %j is refused, and not tried again', async (verdict) => {
  let tries = 0
  const { url } = await openRoom({ authorize: () => ++tries && verdict })
  expect(await failureOf(url, { token: 'stale' })).toMatchObject({ name: 'ConnectError', reason: 'refused' })
  expect(tries).toBe(1)
})

test('a full room says so', async () => {
  const { url, host } = await openRoom()
  host.full = true
  expect((await failureOf(url)).reason).toBe('full')
})

test('a closed port is unreachable', async () => {
  const { url, transport } = await openRoom()
  await transport.close()
  expect(await failureOf(url, { retries: 0 })).toMatchObject({
    reason: 'unreachable',
    message: expect.stringContaining(url),
  })
})

test.each([
  [200, '<html>'],
  [200, '{}'],
  [200, 'null'],
  [503, 'no upstream'],
])('a web server that answers %i %s is no room, after the first try and one retry', async (status, body) => {
  let tries = 0
  const { url } = await openHttp((request, response) => {
    if (request.url.endsWith('/connections')) tries++
    response.writeHead(status).end(body)
  })
  expect((await failureOf(url, { retries: 1 })).reason).toBe('unreachable')
  expect(tries).toBe(2)
})

test('a server that never answers times out', async () => {
  const { url } = await openHttp(() => {})
  expect(await failureOf(url, { timeoutMs: 200 })).toMatchObject({
    reason: 'timeout',
    message: expect.stringContaining(`No answer came from ${url} within 200 ms.`),
  })
})

test('a retry reaches a room that opens late', async () => {
  const { server, url } = await openHttp((_, response) => response.writeHead(502).end())
  const joining = join(url, { retries: 5 })
  await once(server, 'request')
  await openRoom({ server })
  expect(await echo(await joining)).toEqual([1, 2, 3])
})

/** A proxy before a room, which cuts off the first request that ends in `route`. */
async function flakyProxy(route: string) {
  const room = await openRoom()
  let cut = false
  const proxy = await openHttp(async (request, response) => {
    const body = (await text(request)) || undefined
    const reply = await fetch(room.url + request.url, { method: request.method, body }).catch(() => Response.error())
    if (cut || !request.url.endsWith(route)) return response.end(await reply.text())
    cut = true
    response.destroy()
  })
  return proxy.url
}

test('signalling that breaks off halfway is not blamed on UDP', async () => {
  expect((await failureOf(await flakyProxy('remote-description'), { retries: 0 })).reason).toBe('unreachable')
})

test('losing a reply with further addresses costs no retry', async () => {
  expect(await echo(await join(await flakyProxy('additional-candidates'), { retries: 0 }))).toEqual([1, 2, 3])
})

test('200 clients that start together all get in, with no retry to spare', async () => {
  const { url, host } = await openRoom()
  await Promise.all(Array.from({ length: 200 }, () => join(url, { retries: 0, timeoutMs: 40_000, fallback: false })))
  await until(() => host.channels.length === 200)
  expect(host.closes).toBe(0)
})

test('clients that leave the moment they join do no harm', async () => {
  const { url, host } = await openRoom()
  await Promise.all(Array.from({ length: 30 }, async () => (await join(url)).close()))
  await until(() => host.closes === host.channels.length)
  expect(await echo(await join(url))).toEqual([1, 2, 3])
})

test.each([
  [{ uri: '/' }, '"uri" in the options of geckosClient is unknown'],
  [{ url: 'localhost:9208' }, 'such as "https://example.com/red"'],
  [{ token: 'sécret' }, '"token" in the options of geckosClient is "…". It must be printable ASCII.'],
  [{ timeoutMs: 0 }, 'a number from 1 to 600000'],
])('the options %j throw at once', (options, sentence) => {
  expect(() => geckosClient(options)).toThrow(sentence)
})

test('a try that is cancelled at once sends nothing, and one that is cancelled later drops its request', async () => {
  const sockets = []
  const { url } = await openHttp(({ socket }) => sockets.push(socket))
  const [early, late] = [new AbortController(), new AbortController()]
  const tries = [early, late].map(({ signal }) =>
    geckosClient({ url })
      .connect(signal)
      .catch((error) => error),
  )
  early.abort()
  await until(() => sockets.length > 0)
  late.abort()
  expect(await Promise.all(tries)).toEqual([early.signal.reason, late.signal.reason])
  await until(() => sockets[0].destroyed)
  expect(sockets.length).toBe(1)
})

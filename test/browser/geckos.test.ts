import { expect } from 'vitest'
import { median } from '../../bench/harness.ts'
import { browserTest, testWith } from './browser-test.ts'
import { inNamespace } from './namespace.ts'

const run = (...args: unknown[]) => inNamespace(new URL('game-scene.ts', import.meta.url), ...args)

const headshotsIn = (verdicts) =>
  verdicts.filter(({ status, hits }) => status === 'hit' && hits[0].zone === 'head').length

for (const [browser, test] of Object.entries({ Chromium: browserTest, Firefox: testWith('FIREFOX', 'XVFB') }))
  test(`${browser} joins, fires at a running head, has its hits confirmed, and leaves with its page`, async () => {
    const { verdicts, transport, leaves, errors } = await run('hit', { browser })
    expect(headshotsIn(verdicts)).toBeGreaterThanOrEqual(4)
    expect(leaves).toMatchObject({ left: 1, timeout: 0 })
    expect([transport, errors]).toEqual(['webrtc', []])
  })

testWith('CHROMIUM', 'NFT')('behind a firewall that drops UDP, Chromium is playing within 3 s', async () => {
  const { joinsMs, verdicts, transports } = await run('firewall', { joins: 3 })
  console.log(`With UDP dropped, joining took ${joinsMs.join(', ')} ms.`)
  expect(median(joinsMs)).toBeLessThan(3000)
  expect(headshotsIn(verdicts)).toBeGreaterThanOrEqual(4)
  expect(transports).toEqual(['websocket'])
})

browserTest('on a round trip of 400 ms, five joins of five end on WebRTC', async () => {
  expect(await run('far', { joins: 5 })).toEqual(Array(5).fill('webrtc'))
})

browserTest('Chromium joins a server on all interfaces ten times at once, with no retry', async () => {
  expect(await run('joins', { joins: 10 })).toEqual(Array(10).fill('webrtc'))
})

browserTest(
  "a change of the player's addresses, at which Chromium aborts waiting requests, costs only a retry",
  async () => {
    const { once, byDefault } = await run('moving')
    expect(once).toBeLessThan(10)
    expect(byDefault).toBe(10)
  },
)

browserTest('Chromium tells each failure to join from the others', async () => {
  expect(await run('failures')).toEqual({
    privateRoom: expect.stringMatching(/^unreachable: /),
    onlySockets: 'websocket',
    rightToken: 'webrtc',
    wrongToken: expect.stringMatching(/^refused: .*refused the login/),
    listedOrigin: 'webrtc',
    foreignOrigin: expect.stringMatching(/^refused: .*"origins"/),
    full: expect.stringMatching(/^full: /),
    noRoom: expect.stringMatching(/^unreachable: /),
    noServer: expect.stringMatching(/^unreachable: /),
    socketRightToken: 'websocket',
    socketWrongToken: expect.stringMatching(/^refused: .*refused the login/),
    socketForeignOrigin: expect.stringMatching(/^refused: .*"origins"/),
    socketFull: expect.stringMatching(/^full: /),
    brokenWebRtc: 'websocket',
    noWebRtc: 'websocket',
    noUdp: 'websocket',
    noUdpOrFallback: expect.stringMatching(/^udp-blocked: .*UDP port 4000 on 10.77.0.1/),
  })
})

browserTest(
  'in Chromium, stock geckos.io plays with itself and still chats, and with our client and our server',
  async () => {
    const { verdicts, chat, ourClient, onOurServer } = await run('shared')
    expect(headshotsIn(verdicts)).toBeGreaterThanOrEqual(4)
    expect([chat, ourClient, onOurServer.length]).toEqual(['you said hello', 'webrtc', 1])
  },
)

browserTest('a server on all interfaces takes a local player when the machine has no network', async () => {
  expect(await inNamespace(new URL('offline-scene.ts', import.meta.url))).toBe('webrtc')
})

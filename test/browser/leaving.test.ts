import { expect } from 'vitest'
import { testWith } from './browser-test.ts'
import { inNamespace } from './namespace.ts'

const test = testWith('CHROMIUM', 'OPENSSL')

test('a close loses no message, a page that goes leaves at once, a hung socket is given up, and StrictMode joins', async () => {
  const onEitherTransport = {
    closes: { heard: 100, players: 0 },
    isKicked: { heard: 100, reason: 'kicked' },
    navigates: { logins: 1, players: 0 },
  }
  expect(await inNamespace(new URL('leaving-scene.ts', import.meta.url))).toEqual({
    webrtc: onEitherTransport,
    websocket: onEitherTransport,
    isBackAfterHang: true,
    inStrictMode: { effects: 4, joined: 2, logins: 2, errors: [] },
  })
})

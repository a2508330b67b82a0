import { expect } from 'vitest'
import { browserTest, testWith } from './browser-test.ts'
import { inNamespace } from './namespace.ts'

const TIMEOUT_MS = 300_000

const start = (browser: string) => inNamespace(new URL('start-scene.ts', import.meta.url), browser)

browserTest(
  'npm start plays in Chromium, over WebRTC',
  async () => expect(await start('Chromium')).toEqual({ transport: 'webrtc', errors: [] }),
  TIMEOUT_MS,
)

testWith('FIREFOX', 'XVFB')(
  'npm start plays in Firefox, whose WebRTC does not reach loopback, over WebSocket',
  async () => expect(await start('Firefox')).toEqual({ transport: 'websocket', errors: [] }),
  TIMEOUT_MS,
)

import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { expect, onTestFinished } from 'vitest'
import { testWith } from './browser-test.ts'
import { inNamespace } from './namespace.ts'

const test = testWith('CHROMIUM', 'NGINX', 'OPENSSL', 'NFT')

test("behind the manual's nginx recipe, Chromium plays with UDP, without it, and in a room that has none", async () => {
  const folder = mkdtempSync(join(tmpdir(), 'nginx-'))
  onTestFinished(() => rmSync(folder, { recursive: true }))
  expect(await inNamespace(new URL('nginx-scene.ts', import.meta.url), folder)).toEqual({
    open: 'webrtc from 10.77.0.1',
    blocked: 'websocket from 10.77.0.1',
    httpOnly: 'websocket from 10.77.0.1',
    hostRewritten: 'websocket from 10.77.0.1',
    stranger: expect.stringMatching(/^refused: .*Its origin is "https:\/\/10.77.0.1:8443"/),
  })
})

import { expect } from 'vitest'
import { testWith } from './browser-test.ts'
import { inNamespace } from './namespace.ts'

const test = testWith('CHROMIUM', 'NFT')

/** Cuts a full room with a player on each transport, and checks that nobody left and nothing was lost or doubled. */
async function survive(cut: string) {
  const { before, after, backMs, leaves, players } = await inNamespace(new URL('outage-scene.ts', import.meta.url), cut)
  console.log(`After the cut "${cut}", all were back in ${backMs} ms, on ${players.map(({ transport }) => transport)}.`)
  expect([before.length, after]).toEqual([2, before])
  expect(Object.values(leaves).filter(Boolean)).toEqual([])
  for (const { sent, echoes, verdicts, closes } of players) {
    const numbers = Array.from({ length: sent }, (_, index) => index + 1)
    expect(sent).toBeGreaterThan(10)
    expect({ echoes, verdicts, closes }).toEqual({ echoes: numbers, verdicts: numbers, closes: [] })
  }
  return players.map(({ transport }) => transport)
}

test('players on WebRTC and on WebSocket survive 10 s with no network', async () => {
  expect(await survive('outage')).toEqual(['webrtc', 'websocket'])
})

test('when UDP dies in mid-match, the player goes on over WebSocket', async () => {
  expect(await survive('udp')).toEqual(['websocket', 'websocket'])
})

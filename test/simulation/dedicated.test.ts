// The same game on an ordinary loop and on a dedicated one, side by side, over real sockets with a round trip of 60 ms.
import { fork } from 'node:child_process'
import { once } from 'node:events'
import { runTicks } from 'bitecs-rewind'
import { geckosClient } from 'bitecs-rewind/geckos/client'
import { websocketClient } from 'bitecs-rewind/websocket/client'
import { expect, onTestFinished, test, vi } from 'vitest'
import { aimAtDrawnHead } from '../../bench/server/aim.ts'
import { createBot } from '../../demo/shooter/bot.ts'
import { openSlowLink } from '../unit/geckos/slow-link.ts'

const RTT_MS = 60
const HELD_MS = 200
const SHOTS = Number(process.env.SHOTS ?? 50)
const TRANSPORTS = { webrtc: (options) => geckosClient({ ...options, fallback: false }), websocket: websocketClient }

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1]

/** A cheat's script holds every datagram, to make its round trip look longer than the transport's. */
const holding = (transport) => ({
  async connect() {
    const channel = await transport.connect()
    const { send } = channel
    return Object.assign(channel, { send: (bytes) => void setTimeout(send, HELD_MS, bytes.slice()) })
  },
})

async function joinBot(transport, seed) {
  const targets = new Map()
  const score = { verdicts: 0, headshots: 0, joinMs: 0 }
  const { client } = createBot({
    seed,
    fireGapMs: 150,
    aim: aimAtDrawnHead,
    onFire: (shot, { target }) => targets.set(shot, target),
    onVerdict({ shot, hits }) {
      score.verdicts++
      if (hits.some(({ entity, zone }) => entity === targets.get(shot) && zone === 'head')) score.headshots++
    },
  })
  onTestFinished(() => client.close())
  const startMs = performance.now()
  await client.connect(transport)
  score.joinMs = Math.round(performance.now() - startMs)
  onTestFinished(runTicks(60, () => client.update()))
  return score
}

async function play(dedicated) {
  const link = await openSlowLink('127.0.0.1', RTT_MS)
  onTestFinished(link.close)
  const options = JSON.stringify({ dedicated, publicAddress: link.publicAddress })
  const server = fork(`${import.meta.dirname}/dedicated-server.ts`, [options], { execArgv: ['--import', 'tsx'] })
  onTestFinished(() => void server.kill('SIGKILL'))
  link.leadTo((await once(server, 'message'))[0])

  const scores = {}
  for (const [name, create] of Object.entries(TRANSPORTS))
    for (const token of [name, `${name} cheat`]) {
      const transport = create({ url: link.url, token })
      scores[token] = await joinBot(token === name ? transport : holding(transport), Object.keys(scores).length + 1)
    }
  const reports = []
  await vi.waitUntil(
    async () => {
      server.send('figures')
      reports.push((await once(server, 'message'))[0])
      return Object.values(scores).every(({ verdicts }) => verdicts >= SHOTS)
    },
    { timeout: 1000 * SHOTS, interval: 100 },
  )
  for (const [token, score] of Object.entries(scores)) {
    score.rttMs = Math.round(median(reports.map((figures) => figures[token].rttMs)))
    // The first half of the shots is left out, since the round trip is still settling then.
    score.rewindMs = Math.round(median(reports.at(-1)[token].rewinds.slice(-SHOTS / 2)))
  }
  const { sleeps } = reports.at(-1)
  expect(sleeps.all > 30).toBe(dedicated)
  // A server that did not stay awake would sleep once for each of the four logins' five queries.
  expect(sleeps.inLogins).toBeLessThan(5)
  server.kill('SIGTERM')
  expect(await once(server, 'exit')).toEqual([0, null])
  return scores
}

test('a dedicated server confirms headshots, bounds round trips, and serves logins and signals', {
  timeout: 1500 * SHOTS,
}, async () => {
  const [ordinary, dedicated] = await Promise.all([play(false), play(true)])
  console.table(ordinary)
  console.table(dedicated)
  for (const name of Object.keys(TRANSPORTS)) {
    const cheat = `${name} cheat`
    expect(dedicated[name].headshots / dedicated[name].verdicts).toBeGreaterThanOrEqual(0.97)
    // The sleep adds up to 34 ms to what the transport measures, and a cheat may claim 25 ms more than that.
    expect(dedicated[cheat].rttMs).toBeLessThan(ordinary[cheat].rttMs + 34 + 10)
    expect(dedicated[cheat].rttMs).toBeLessThan(RTT_MS + HELD_MS / 2)
    expect(dedicated[cheat].rewindMs).toBeLessThan(ordinary[cheat].rewindMs + 34 + 10)
  }
})

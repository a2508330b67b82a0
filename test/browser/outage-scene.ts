// What runs in the namespace: a match in Chromium, and a firewall that cuts it.
import { setTimeout as sleep } from 'node:timers/promises'
import { runTicks } from 'bitecs-rewind'
import { geckosServer } from 'bitecs-rewind/geckos/server'
import { createGame } from '../../demo/shooter/server.ts'
import { launchChromium } from './chromium.ts'
import { drop, UDP } from './firewall.ts'
import { NAMESPACE_IP } from './namespace.ts'
import { servePage } from './page.ts'

const cuts = {
  async outage(page) {
    const mend = drop(UDP, 'meta l4proto tcp')
    await Promise.all([sleep(10_000), page.waitForFunction('game.awayCount() === 2')])
    mend()
  },
  async udp(page) {
    drop(UDP)
    await page.waitForFunction('game.awayCount() === 1')
  },
}

export default async function run(cut: keyof typeof cuts) {
  const { server, port } = await servePage(new URL('outage-page.ts', import.meta.url))
  const onMessage = (connection, number) => connection.send(number)
  const { rewind, net, tick } = createGame({ net: { maxPlayers: 2, resumeMs: 30_000, onMessage } })
  await net.listen(geckosServer({ server, host: '0.0.0.0' }))
  runTicks(rewind, tick)
  const page = await (await launchChromium()).newPage()
  await page.goto(`http://${NAMESPACE_IP}:${port}`)
  await page.evaluate('game.join("webrtc").then(() => game.join("websocket"))')
  await sleep(1000)
  const places = () => net.connections.map(({ id, entity }) => ({ id, entity }))
  const before = places()

  await cuts[cut](page)
  const waitedFrom = performance.now()
  await page.waitForFunction('game.awayCount() === 0')
  const backMs = Math.round(performance.now() - waitedFrom)
  await sleep(1000)
  await page.evaluate('game.rest()')
  await page.waitForFunction('game.isSettled()').catch(() => {})
  return {
    before,
    after: places(),
    backMs,
    leaves: net.counters.leaves,
    players: await page.evaluate('game.records()'),
  }
}

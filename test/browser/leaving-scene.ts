// What runs in the namespace: a room on TLS that holds places, and a browser that leaves it in every way.
import { setTimeout as sleep } from 'node:timers/promises'
import { runTicks } from 'bitecs-rewind'
import { geckosServer } from 'bitecs-rewind/geckos/server'
import { createGame } from '../../demo/shooter/server.ts'
import { createCertificate } from './certificate.ts'
import { launchChromium } from './chromium.ts'
import { NAMESPACE_IP } from './namespace.ts'
import { servePage } from './page.ts'

const MESSAGES = Array(100).fill('x'.repeat(1000))

/** Waits for `condition`, for well under the time for which the room holds a place. */
async function until(condition) {
  for (let waits = 0; waits < 250 && !(await condition()); waits++) await sleep(20)
}

export default async function run() {
  const { server, port } = await servePage(new URL('leaving-page.ts', import.meta.url), createCertificate())
  const room = { heard: 0, logins: 0, sockets: [], isDark: false }
  const { rewind, net, tick } = createGame({ net: { resumeMs: 30_000, onMessage: () => room.heard++ } })
  function authorize(_, { socket }) {
    room.sockets.push(socket)
    return room.isDark ? new Promise(() => {}) : ++room.logins
  }
  await net.listen(geckosServer({ server, host: '0.0.0.0', authorize }))
  runTicks(rewind, tick)
  const page = await (await launchChromium()).newPage({ ignoreHTTPSErrors: true })

  const ways = {
    async closes() {
      await page.evaluate((messages) => game.sendAndClose(messages), MESSAGES)
      await until(() => net.connections.length === 0)
      return { heard: room.heard, players: net.connections.length }
    },
    async isKicked() {
      for (const message of MESSAGES) net.connections[0].send(message)
      net.connections[0].close()
      await until(() => page.evaluate('game.player.reason'))
      return page.evaluate('({ heard: game.player.heard, reason: game.player.reason })')
    },
    async navigates() {
      await page.goto('about:blank')
      await until(() => net.connections.length === 0)
      return { logins: room.logins, players: net.connections.length }
    },
  }
  async function leave(transport, way) {
    Object.assign(room, { heard: 0, logins: 0 })
    await page.goto(`https://${NAMESPACE_IP}:${port}`)
    await page.evaluate((name) => game.join(name), transport)
    const outcome = await way()
    for (const connection of net.connections) connection.close()
    await until(() => net.connections.length === 0)
    return outcome
  }
  const outcomes = { webrtc: {}, websocket: {} }
  for (const transport of Object.keys(outcomes))
    for (const [name, way] of Object.entries(ways)) outcomes[transport][name] = await leave(transport, way)

  // The socket breaks, and the first try at another is never answered, as when it was made in an outage.
  const isBackAfterHang = await leave('websocket', async () => {
    room.isDark = true
    const tries = room.sockets.length
    room.sockets.at(-1).destroy()
    await until(() => room.sockets.length > tries)
    room.isDark = false
    await sleep(3000)
    await until(() => page.evaluate('!game.player.client.isAway'))
    return page.evaluate('game.player.client.state === "connected" && !game.player.client.isAway')
  })

  const errors = []
  page.on('pageerror', ({ message }) => errors.push(message))
  await page.reload()
  room.logins = 0
  await page.evaluate('game.mountInReact()')
  const countJoined = () =>
    page.evaluate('[...game.mounts.clients].filter(({ state }) => state === "connected").length')
  await until(async () => (await countJoined()) === 2)
  const inStrictMode = {
    effects: await page.evaluate('game.mounts.effects'),
    joined: await countJoined(),
    logins: room.logins,
    errors,
  }
  return { ...outcomes, isBackAfterHang, inStrictMode }
}

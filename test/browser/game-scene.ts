// What runs in the namespace: a server on all interfaces, as a deployed one is, and a browser.
import { execFileSync } from 'node:child_process'
import { setTimeout as sleep } from 'node:timers/promises'
import { geckos } from '@geckos.io/server'
import { runTicks } from 'bitecs-rewind'
import { geckosServer, sharedChannels } from 'bitecs-rewind/geckos/server'
import { websocketServer } from 'bitecs-rewind/websocket/server'
import { createGame } from '../../demo/shooter/server.ts'
import { openSlowLink } from '../unit/geckos/slow-link.ts'
import { launchChromium } from './chromium.ts'
import { launchFirefox } from './firefox.ts'
import { drop, UDP } from './firewall.ts'
import { NAMESPACE_IP } from './namespace.ts'
import { servePage } from './page.ts'

const scenes = {
  async hit({ page, net, errors }) {
    const verdicts = await page.evaluate('game.play(6)')
    const [{ transport }] = net.connections
    await page.goto('about:blank')
    // Well inside the driver's time-out, so only the page's own goodbye can have removed the player.
    for (let waits = 0; waits < 20 && net.connections.length > 0; waits++) await sleep(100)
    return { verdicts, transport, leaves: net.counters.leaves, errors }
  },

  joins: ({ page, joins }) =>
    page.evaluate(async (count) => {
      const outcomes = []
      while (outcomes.length < count)
        outcomes.push(...(await Promise.all(Array.from({ length: 10 }, () => game.tryToJoin()))))
      return outcomes
    }, joins),

  async firewall({ page, net, joins }) {
    drop(UDP)
    const joinsMs = await page.evaluate(async (count) => {
      const timesMs = []
      while (timesMs.length < count) {
        const start = performance.now()
        await game.tryToJoin({ retries: undefined })
        timesMs.push(Math.round(performance.now() - start))
      }
      return timesMs
    }, joins)
    const verdicts = await page.evaluate('game.play(6)')
    return { joinsMs, verdicts, transports: net.connections.map(({ transport }) => transport) }
  },

  async far({ page, net, server, port, joins }) {
    const link = await openSlowLink(NAMESPACE_IP, 400)
    const { publicAddress } = link
    const transport = geckosServer({ server, host: '0.0.0.0', path: '/far', publicAddress, origins: ['*'] })
    await net.listen(transport)
    link.leadTo({ port, udpPort: transport.udpPort })
    // They start apart, or they would queue for sockets and so seem to be on a longer link, which is given longer.
    return page.evaluate(
      async ([url, count]) => {
        const outcomes = []
        while (outcomes.push(game.tryToJoin({ url })) < count) await new Promise((resolve) => setTimeout(resolve, 350))
        return Promise.all(outcomes)
      },
      [`${link.url}/far`, joins],
    )
  },

  async moving({ page, net, server }) {
    const changes = new Map()
    // Chromium opens six sockets to a host. While those are held here and the rest wait, the machine gains an address.
    async function change(address) {
      await sleep(500)
      execFileSync('ip', ['address', 'add', `${address}/24`, 'dev', 'near'])
      await sleep(1500)
      return true
    }
    const authorize = (address) => changes.get(address) ?? changes.set(address, change(address)).get(address)
    await net.listen(geckosServer({ server, host: '0.0.0.0', path: '/moving', authorize }))
    const countJoins = (options) =>
      page.evaluate(async (given) => {
        const outcomes = await Promise.all(
          Array.from({ length: 10 }, () => game.tryToJoin({ url: '/moving', ...given })),
        )
        return outcomes.filter((outcome) => outcome === 'webrtc').length
      }, options)
    return {
      once: await countJoins({ token: '10.77.0.10' }),
      byDefault: await countJoins({ token: '10.77.0.11', retries: undefined }),
    }
  },

  async failures({ page, net, server, port }) {
    const host = '0.0.0.0'
    await net.listen(geckosServer({ server, host, path: '/locked', authorize: (token) => token === 'key' }))
    await net.listen(geckosServer({ server, host, path: '/shared', origins: [`http://${NAMESPACE_IP}:${port}`] }))
    await net.listen(geckosServer({ server, host, path: '/walled', publicAddress: { ip: NAMESPACE_IP, port: 4000 } }))
    await geckosServer({ server, host, path: '/full' }).listen({ isFull: () => true })
    await net.listen(geckosServer({ server, path: '/private' }))
    await net.listen(websocketServer({ server, path: '/sockets' }))
    const tries = {
      privateRoom: { client: 'websocketClient', url: '/private' },
      onlySockets: { url: '/sockets' },
      rightToken: { url: '/locked', token: 'key' },
      wrongToken: { url: '/locked', token: 'stale' },
      listedOrigin: { url: `http://localhost:${port}/shared` },
      foreignOrigin: { url: `http://localhost:${port}` },
      full: { url: '/full' },
      noRoom: { url: '/nowhere' },
      noServer: { url: 'http://localhost:4000' },
      noUdp: { url: '/walled' },
      noUdpOrFallback: { url: '/walled', timeoutMs: 2000, fallback: false },
      socketRightToken: { client: 'websocketClient', url: '/locked', token: 'key' },
      socketWrongToken: { client: 'websocketClient', url: '/locked', token: 'stale' },
      socketForeignOrigin: { client: 'websocketClient', url: `http://localhost:${port}` },
      socketFull: { client: 'websocketClient', url: '/full' },
    }
    const outcomes = {}
    for (const [name, options] of Object.entries(tries))
      outcomes[name] = await page.evaluate((given) => game.tryToJoin(given), options)
    await page.evaluate('RTCPeerConnection = function () { throw new Error("Blocked by an extension.") }; 0')
    outcomes.brokenWebRtc = await page.evaluate('game.tryToJoin()')
    await page.evaluate('delete window.RTCPeerConnection')
    outcomes.noWebRtc = await page.evaluate('game.tryToJoin()')
    return outcomes
  },

  async shared({ page, net }) {
    const transport = sharedChannels()
    await net.listen(transport)
    const io = geckos()
    io.onConnection((channel) => {
      channel.on('chat', (text) => channel.emit('chat', `you said ${text}`))
      transport.add(channel)
    })
    io.listen(9208)
    return page.evaluate(async () => {
      const channel = game.geckos()
      await new Promise((resolve) => channel.onConnect(resolve))
      const verdicts = await game.play(6, game.sharedChannel(channel))
      channel.emit('chat', 'hello')
      const chat = await new Promise((resolve) => channel.on('chat', resolve))
      const ourClient = await game.tryToJoin({ url: `http://${location.hostname}:9208` })
      const toOurServer = game.geckos({ port: Number(location.port) })
      await new Promise((resolve) => toOurServer.onConnect(resolve))
      const onOurServer = await game.play(1, game.sharedChannel(toOurServer))
      return { verdicts, chat, ourClient, onOurServer }
    })
  },
}

/** `joins` is how often a scene that repeats a join does so. */
export default async function run(scene: keyof typeof scenes, { browser = 'Chromium', joins = 1 } = {}) {
  const { server, port } = await servePage(new URL('game-page.ts', import.meta.url))
  const { rewind, net, tick } = createGame({ dummies: 1 })
  await net.listen(geckosServer({ server, host: '0.0.0.0' }))
  runTicks(rewind, tick)
  const page = await (await (browser === 'Firefox' ? launchFirefox() : launchChromium())).newPage()
  const errors = []
  page.on('pageerror', ({ message }) => errors.push(message))
  page.on('console', (message) => message.type() === 'error' && errors.push(message.text()))
  await page.goto(`http://${NAMESPACE_IP}:${port}`)
  return scenes[scene]({ page, net, server, port, errors, joins })
}

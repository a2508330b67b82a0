// `npm start`: serves the page, the signalling and the game from one process, on one port.
import { once } from 'node:events'
import { createServer } from 'node:http'
import { type AddressInfo, isIP, isIPv6 } from 'node:net'
import { geckosServer } from 'bitecs-rewind/geckos/server'
import { createLink, createRealClock } from 'bitecs-rewind/net'
import { startGame } from './server/game.ts'
import { buildPage } from './server/page.ts'

function fail(sentence: string): never {
  console.error(`The arena cannot start: ${sentence}`)
  process.exit(1)
}

const wantedPort = process.env.PORT?.trim() || '9208'
const host = process.env.ARENA_HOST?.trim() || '127.0.0.1'
if (!/^\d+$/.test(wantedPort) || Number(wantedPort) > 65_535)
  fail(`PORT is "${wantedPort}". It must be a whole number up to 65535, or 0 for any free port.`)
if (!isIP(host)) fail(`ARENA_HOST is "${host}". It must be an IP address, such as 0.0.0.0.`)

const page = await buildPage()
const { arena, reports, listen } = startGame(createRealClock())

const server = createServer((request, response) => {
  const [path] = (request.url ?? '').split('?')
  const file = page.get(path) ?? reports.fileAt(path)
  if (!file) return void response.writeHead(404).end()
  const gzipped = /\bgzip\b/.test(String(request.headers['accept-encoding'])) && file.gzipped
  if (gzipped) response.setHeader('content-encoding', 'gzip')
  response.writeHead(200, { 'content-type': file.type, 'cache-control': 'no-store' }).end(gzipped || file.body)
})
await once(server.listen(Number(wantedPort), host), 'listening').catch(({ code, message }: NodeJS.ErrnoException) =>
  fail(code === 'EADDRINUSE' ? `port ${wantedPort} is in use. Stop what holds it, or set PORT to another.` : message),
)

const { port } = server.address() as AddressInfo
// The game's UDP port takes the page's number where WebRTC allows that.
const transport = geckosServer({ server, host, udpPort: port > 1024 ? port : 0, authorize: () => createLink() })
await listen(transport).catch(({ message }: Error) => fail(`${message} Here, PORT sets the UDP port too.`))

// Closing tells the players at once, where a dead process would leave them to time out.
for (const signal of ['SIGINT', 'SIGTERM'])
  process.once(signal, () => {
    server.close()
    arena.net.close().finally(() => process.exit())
  })

const shownHost = host === '0.0.0.0' || host === '::' ? '127.0.0.1' : isIPv6(host) ? `[${host}]` : host
console.log(`The arena is open at http://${shownHost}:${port}/`)

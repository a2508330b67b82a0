// Starts the game and serves its page, both on one port.
import type { Server } from 'node:http'
import { parseArgs } from 'node:util'
import { runTicks } from 'bitecs-rewind'
import { geckosServer } from 'bitecs-rewind/geckos/server'
import { createLink, createRealClock, withLink } from 'bitecs-rewind/net'
import { createServer } from 'vite'
import { server, tick } from './game.ts'
import { rewind } from './room.ts'

const { host, ping } = parseArgs({
  options: {
    // `npm start -- --host 0.0.0.0` lets other machines on your network join.
    host: { type: 'string', default: '127.0.0.1' },
    // `npm start -- --ping 200` adds 200 ms to every player's round trip.
    ping: { type: 'string' },
  },
}).values
if (ping && !(Number(ping) >= 0)) throw new Error('--ping takes a number of milliseconds, such as 200.')

const vite = await createServer({ server: { host }, clearScreen: false })
await vite.listen()

const transport = geckosServer({ server: vite.httpServer as Server, host })
if (ping) {
  const slowLink = { upMs: Number(ping) / 2, downMs: Number(ping) / 2 }
  await server.listen(withLink(transport, () => createLink(slowLink), createRealClock()))
} else {
  await server.listen(transport)
}

runTicks(rewind, tick)
vite.printUrls()

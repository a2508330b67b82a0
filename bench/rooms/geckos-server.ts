// The Colyseus example's match on the geckos transport: ROOMS rooms that share one port.
import { once } from 'node:events'
import { createServer } from 'node:http'
import { runTicks } from 'bitecs-rewind'
import { geckosServer } from 'bitecs-rewind/geckos/server'
import { createMatch } from '../../examples/colyseus/match.ts'

const server = createServer().listen(Number(process.env.PORT), '127.0.0.1')
await once(server, 'listening')
for (let room = 0; room < Number(process.env.ROOMS); room++) {
  const match = createMatch()
  await match.server.listen(geckosServer({ server, path: `/${room}` }))
  runTicks(match.rewind, match.tick)
}
console.log('listening')

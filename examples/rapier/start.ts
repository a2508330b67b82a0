// Run `npx tsx examples/rapier/start.ts`, and beside it `npx vite examples/rapier`.
import { runTicks } from 'bitecs-rewind'
import { websocketServer } from 'bitecs-rewind/websocket/server'
import { createGameServer } from './server.ts'

const { rewind, server, tick } = createGameServer()
await server.listen(websocketServer({ origins: ['http://127.0.0.1:5173'] }))
runTicks(rewind, tick)

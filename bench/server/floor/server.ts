// What the sockets alone cost: `ws` sends as many messages as another server did, of the same mean size.
import { type WebSocket, WebSocketServer } from 'ws'
import type { Traffic } from '../calls.ts'
import { TICK_RATE } from '../game.ts'
import { counters, hostRooms, listen } from '../rooms.ts'

const server = await listen()
const players: WebSocket[][] = []
new WebSocketServer({ server }).on('connection', (socket, { url = '' }) => {
  players[Number(url.slice(1))].push(socket.on('message', () => {}))
})

hostRooms(server, async ({ traffic }, index) => {
  const { messagesDown, payloadDown } = traffic as Traffic
  const message = Buffer.alloc(Math.round(payloadDown / messagesDown))
  players[index] = []
  const startMs = performance.now()
  let sent = 0
  const timer = setInterval(() => {
    counters.ticks++
    for (const due = ((performance.now() - startMs) * messagesDown) / 1000; sent < due; sent++)
      for (const socket of players[index]) socket.send(message)
  }, 1000 / TICK_RATE)
  return { path: String(index), close: () => clearInterval(timer) }
})

// Usage: npm run bots -- [URL] [COUNT] [SECONDS]. Ends with a line of JSON for each room that they were sent to.
import { setTimeout as sleep } from 'node:timers/promises'
import { runTicks } from 'bitecs-rewind'
import { Client } from 'colyseus.js'
import { type Bot, createBot } from './bot.ts'
import { colyseusClient } from './client.ts'
import { TICK_RATE } from './match.ts'

const [url = 'ws://127.0.0.1:2567', count = '32', seconds = '5'] = process.argv.slice(2)

const bots = Array.from({ length: Number(count) }, () => createBot())
const stops = bots.map((bot) => runTicks(TICK_RATE, bot.frame))
const rooms = new Map<string, Bot[]>()
for (const bot of bots) {
  const transport = colyseusClient(async () => {
    const room = await new Client(url).joinOrCreate('ring')
    const address = (room.connection.transport as unknown as { ws: WebSocket }).ws.url.split('?')[0]
    rooms.set(address, [...(rooms.get(address) ?? []), bot])
    return room
  })
  await bot.client.connect(transport)
}
console.log(`${count} bots joined`)
await sleep(Number(seconds) * 1000)

for (const [room, players] of rooms) {
  const sum = (key: keyof Bot['score']): number => players.reduce((total, { score }) => total + score[key], 0)
  console.log(JSON.stringify({ room, players: players.length, judged: sum('judged'), headshots: sum('headshots') }))
}
for (const stop of stops) stop()
for (const { client } of bots) client.close()

// Fills the rooms of geckos-server.ts. It takes the arguments of the Colyseus example's bots, and prints as they do.
import { setTimeout as sleep } from 'node:timers/promises'
import { runTicks } from 'bitecs-rewind'
import { geckosClient } from 'bitecs-rewind/geckos/client'
import { createBot } from '../../examples/colyseus/bot.ts'
import { PLAYERS, TICK_RATE } from '../../examples/colyseus/match.ts'

const [url, count, seconds] = process.argv.slice(2)
const bots = Array.from({ length: Number(count) }, () => createBot())
const stops = bots.map((bot) => runTicks(TICK_RATE, bot.frame))
for (let room = 0; room * PLAYERS < bots.length; room++) {
  const players = bots.slice(room * PLAYERS, (room + 1) * PLAYERS)
  await Promise.all(players.map(({ client }) => client.connect(geckosClient({ url: `${url}/${room}` }))))
}
console.log(`${count} bots joined`)
await sleep(Number(seconds) * 1000)

for (const { score } of bots) console.log(JSON.stringify(score))
for (const stop of stops) stop()
for (const { client } of bots) client.close()

// Usage: npm run bots -- [URL] [COUNT] [SECONDS]. Ends with a line of JSON for each room that they were sent to.
import { setTimeout as sleep } from 'node:timers/promises'
import { Client } from '@colyseus/sdk'
import { runTicks } from 'bitecs-rewind'
import { createBot } from '../../demo/shooter/bot.ts'
import { colyseusClient } from './client.ts'

const [url = 'ws://127.0.0.1:2567', count = '32', seconds = '5'] = process.argv.slice(2)

const scores = new Map<string, { players: number; judged: number; headshots: number }>()

async function play(seed: number): Promise<() => void> {
  let score = { players: 0, judged: 0, headshots: 0 }
  const { client } = createBot({
    seed,
    fireGapMs: 250,
    onVerdict({ hits }) {
      score.judged++
      if (hits[0]?.zone === 'head') score.headshots++
    },
  })
  const stop = runTicks(60, () => client.update())
  const transport = colyseusClient(async () => {
    const room = await new Client(url).joinOrCreate('ring')
    const address = (room.connection.transport as unknown as { ws: WebSocket }).ws.url.split('?')[0]
    score = scores.get(address) ?? score
    scores.set(address, score)
    score.players++
    return room
  })
  await client.connect(transport)
  return () => {
    stop()
    client.close()
  }
}

const leaves: (() => void)[] = []
while (leaves.length < Number(count)) leaves.push(await play(leaves.length))
console.log(`${count} bots joined`)
await sleep(Number(seconds) * 1000)

for (const [room, score] of scores) console.log(JSON.stringify({ room, ...score }))
for (const leave of leaves) leave()

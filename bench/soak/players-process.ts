// Bots that all join at once, then take turns to leave and come back, while now and then one stalls.
// It answers each message with its tally.
import { setTimeout as sleep } from 'node:timers/promises'
import { runTicks } from 'bitecs-rewind'
import { geckosClient } from 'bitecs-rewind/geckos/client'
import type { NetClient, Verdict } from 'bitecs-rewind/net'
import { createBot } from '../../demo/shooter/bot.ts'

/** What the bots have seen so far. */
export interface Tally {
  joins: number
  failedJoins: number
  /** Bots that lost their connection without leaving. */
  dropped: number
  shots: number
  headshots: number
}

const FRAME_RATE = 60
const CHURN_EVERY_MS = 250
const STALL_EVERY_MS = 10_000
const STALL_MS = 2000

const [url, count] = process.argv.slice(2)
const tally: Tally = { joins: 0, failedJoins: 0, dropped: 0, shots: 0, headshots: 0 }
const players: NetClient[] = []
let stalled: NetClient | undefined
let seeds = 0

function onVerdict({ hits }: Verdict): void {
  tally.shots++
  if (hits[0]?.zone === 'head') tally.headshots++
}

async function join(): Promise<void> {
  try {
    const { client } = createBot({ seed: seeds++, onVerdict })
    await client.connect(geckosClient({ url, retries: 0, fallback: false }))
    players.push(client)
    tally.joins++
  } catch (error) {
    tally.failedJoins++
    console.error(error)
  }
}

process.on('message', () => process.send?.(tally))
process.on('disconnect', () => process.exit())
runTicks(FRAME_RATE, () => {
  if (performance.now() % STALL_EVERY_MS > STALL_MS) stalled = undefined
  else stalled ??= players.at(-1)
  for (const player of players) if (player !== stalled) player.update()
})
await Promise.all(Array.from({ length: Number(count) }, join))
process.send?.(tally)

for (;;) {
  await sleep(CHURN_EVERY_MS)
  const oldest = players.shift()
  if (oldest?.state === 'closed') tally.dropped++
  oldest?.close()
  void join()
}

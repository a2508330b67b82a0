// The server, alone in its process so that the memory and the time are its own. It answers each message with a sample.

import { runTicks } from 'bitecs-rewind'
import { geckosServer } from 'bitecs-rewind/geckos/server'
import { createGame } from '../../demo/shooter/server.ts'
import { median } from '../harness.ts'

/** The server's state, and its costs since the last sample. */
export interface Sample {
  players: number
  leaves: number
  medianRttMs: number
  heapMb: number
  rssMb: number
  medianTickMs: number
  p99TickMs: number
  /** Over all threads, so WebRTC's work counts. */
  cpuMsPerTick: number
}

const { net, rewind, tick } = createGame({ net: { maxPlayers: 128 } })
const transport = geckosServer({ port: 0, fallback: false })
await net.listen(transport)

let ticksMs: number[] = []
let cpuBefore = process.cpuUsage()
runTicks(rewind, () => {
  const start = performance.now()
  tick()
  ticksMs.push(performance.now() - start)
})

function sample(): Sample {
  const cpu = process.cpuUsage(cpuBefore)
  globalThis.gc?.()
  const { heapUsed, rss } = process.memoryUsage()
  const sorted = ticksMs.sort((a, b) => a - b)
  ticksMs = []
  cpuBefore = process.cpuUsage()
  return {
    players: net.connections.length,
    leaves: Object.values(net.counters.leaves).reduce((sum, count) => sum + count),
    medianRttMs: median(net.connections.map(({ stats }) => stats.rttMs)),
    heapMb: heapUsed / 1e6,
    rssMb: rss / 1e6,
    medianTickMs: median(sorted),
    p99TickMs: sorted[Math.floor(0.99 * sorted.length)],
    cpuMsPerTick: (cpu.user + cpu.system) / 1000 / sorted.length,
  }
}

process.on('message', () => process.send?.(sample()))
process.on('disconnect', () => process.exit())
process.send?.(`http://127.0.0.1:${transport.port}`)

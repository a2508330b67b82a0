import { bytesOf, measure } from '../crowd/cost.ts'
import type { Feature } from '../crowd/town.ts'
import { printTable } from '../harness.ts'

const PLAYERS = 64
const AGO_MS = 5000
/** Long enough for the tapes to be full. */
const FULL_TICKS = 480

/** A server on which the first `watchers` players each watch one of the others, on and on or only for a second. */
function watching(maxWatchMs: number, watchers: number, lastTick = Infinity): Feature {
  let ticks = 0
  return {
    net: { maxWatchMs, interest: undefined },
    start() {
      ticks = 0
    },
    afterTick({ net: { connections } }) {
      // A kill-cam cannot go back further than its tape, so it waits for that.
      const firstTick = 1 + (maxWatchMs * 60) / 1000
      if (++ticks !== firstTick && ticks !== lastTick) return
      for (const [index, connection] of connections.slice(0, watchers).entries()) {
        const watched = connections[connections.length - 1 - index].entity ?? null
        connection.watch(ticks === lastTick ? null : watched, { agoMs: maxWatchMs })
      }
    },
  }
}

const SERVERS: Record<string, Feature> = {
  'Never watches': watching(0, 0),
  'Had 16 spectators, who have stopped': watching(0, 16, 60),
  '16 spectators': watching(0, 16),
  'Keeps 5 s': watching(AGO_MS, 0),
  'Keeps 5 s, with 16 kill-cams': watching(AGO_MS, 16),
}

const censuses = Object.values(SERVERS).map((feature) => ({ players: PLAYERS, props: 0, feature }))
const costs = await measure(censuses)
const bytes: number[] = []
for (const census of censuses) bytes.push(await bytesOf(census, FULL_TICKS))
printTable(`${PLAYERS} players at 60 ticks a second`, [
  ['Server', 'µs a tick', 'Times the first', 'MB more than the first'],
  ...Object.keys(SERVERS).map((name, index) => [
    name,
    costs[index].us,
    (costs[index].us / costs[0].us).toFixed(2),
    ((bytes[index] - bytes[0]) / 1e6).toFixed(1),
  ]),
])

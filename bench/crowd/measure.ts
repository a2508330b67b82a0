import { median, printTable, youngBytes } from '../harness.ts'
import { type Census, openTown, type Town } from './town.ts'

const WARM_TICKS = 300
const TICKS = 300

function costOf(work: () => void): { us: number; garbage: number } {
  const start = process.cpuUsage()
  const before = youngBytes()
  work()
  const garbage = youngBytes() - before
  const { user, system } = process.cpuUsage(start)
  return { us: user + system, garbage }
}

/** The towns take turns, tick by tick, so that each meets the same noise and wakes to cold caches. */
async function measure(censuses: Census[]): Promise<{ us: number; garbage: number }[]> {
  const towns: Town[] = []
  for (const census of censuses) towns.push(await openTown(census))
  const samples = towns.map(() => ({ us: [] as number[], garbage: [] as number[] }))
  for (let tick = -WARM_TICKS; tick < TICKS; tick++) {
    for (const [index, town] of towns.entries()) {
      const idle = costOf(() => {})
      const { us, garbage } = costOf(town.serve)
      if (tick >= 0) samples[index].us.push(us)
      if (tick >= 0 && garbage >= idle.garbage) samples[index].garbage.push(garbage - idle.garbage)
    }
    for (const town of towns) town.play()
  }
  return samples.map(({ us, garbage }) => ({ us: median(us), garbage: median(garbage) }))
}

async function settledBytes(): Promise<number> {
  for (let round = 0; round < 3; round++) {
    globalThis.gc?.()
    await new Promise((resolve) => setTimeout(resolve, 20))
  }
  const { heapUsed, arrayBuffers } = process.memoryUsage()
  return heapUsed + arrayBuffers
}

/** What a town takes, in the heap and in typed arrays. */
async function bytesOf(census: Census): Promise<number> {
  const before = await settledBytes()
  const town = await openTown(census)
  for (let tick = 0; tick < WARM_TICKS; tick++) {
    town.serve()
    town.play()
  }
  const after = await settledBytes()
  town.serve()
  return after - before
}

/** So few that every packet holds them all, and so every version of each is kept. */
const SEEN = { players: 2, props: 100, arePropsSeen: true }
const UNSEEN = { players: 2, props: 5000 }
await bytesOf(SEEN)
const bare = await bytesOf({ players: 2, props: 0 })
const kB = async (census: Census): Promise<number> => ((await bytesOf(census)) - bare) / census.props / 1000
printTable('Memory for a moving entity with a position, kB', [
  ['Seen', 'Unseen'],
  [await kB(SEEN), await kB(UNSEEN)],
])

const CENSUSES: Census[] = [
  { players: 100, props: 0 },
  { players: 1000, props: 0 },
  { players: 100, props: 20_000 },
]
const costs = await measure(CENSUSES)
printTable('A server with interest: one player to 260 m², a radius of 50 m', [
  ['Players', 'Moving props that nobody sees', 'µs a tick', 'Times the first', 'Bytes of garbage a player a tick'],
  ...CENSUSES.map(({ players, props }, index) => [
    players,
    props,
    costs[index].us,
    costs[index].us / costs[0].us,
    costs[index].garbage / players,
  ]),
])

import { median, printTable, youngBytes } from '../harness.ts'
import { type Census, openTown, type Town } from './town.ts'

const WARM_TICKS = 240
const TICKS = 240

function costOf(work: () => void): { us: number; garbage: number } {
  const start = process.cpuUsage()
  const before = youngBytes()
  work()
  const garbage = youngBytes() - before
  const { user, system } = process.cpuUsage(start)
  return { us: user + system, garbage }
}

/** The towns take turns, tick by tick, so that each meets the same noise and wakes to cold caches. */
function measure(towns: Town[]): { us: number; garbage: number }[] {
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

const CENSUSES: Census[] = [
  { players: 100, props: 0, arePropsSeen: false },
  { players: 1000, props: 0, arePropsSeen: false },
  { players: 100, props: 20_000, arePropsSeen: false },
]
const towns: Town[] = []
for (const census of CENSUSES) towns.push(await openTown(census))
const costs = measure(towns)
printTable('A server with interest: one player to 260 m², a radius of 50 m', [
  [
    'Players',
    'Moving props that nobody sees',
    'In one view',
    'µs a tick',
    'Times the first',
    'Bytes of garbage a tick',
  ],
  ...CENSUSES.map(({ players, props }, index) => [
    players,
    props,
    towns[index].inView(),
    costs[index].us,
    costs[index].us / costs[0].us,
    costs[index].garbage,
  ]),
])

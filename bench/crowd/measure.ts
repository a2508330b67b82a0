import { printTable } from '../harness.ts'
import { bytesOf, measure } from './cost.ts'
import type { Census } from './town.ts'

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

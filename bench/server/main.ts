// One game on the library and on Colyseus, over real WebSockets in real time, each beside a bare `ws` with its traffic.
// A short run: npm run bench -- server --rooms 64 --rounds 1 --warm-up 5
import { existsSync } from 'node:fs'
import { parseArgs } from 'node:util'
import * as v from 'valibot'
import { amount, median, printTable } from '../harness.ts'
import type { Scenario } from './calls.ts'
import { TICK_RATE } from './game.ts'
import { nameOf, scenarios } from './options.ts'
import { type Contender, confirmedShare, playRound, type Round, startContender, stopContender } from './round.ts'

const SETTLE_SECONDS = 2
const FLOOR_SETTLE_SECONDS = 0.5

const { values } = parseArgs({
  options: {
    rooms: { type: 'string', default: '16,64,8x16' },
    rounds: { type: 'string', default: '5' },
    seconds: { type: 'string', default: '3' },
    'warm-up': { type: 'string', default: '30' },
  },
})
const options = v.parse(v.object({ rooms: scenarios, rounds: amount, seconds: amount, 'warm-up': amount }), values)

/** A contender's round, and then the floor's with the same traffic. */
type Pair = Round & { floor: Round }

async function playPair(contender: Contender, scenario: Scenario, seconds: number): Promise<Pair> {
  const round = await playRound(contender, scenario, SETTLE_SECONDS, seconds)
  const copy = { ...scenario, traffic: round.bots.traffic }
  return { ...round, floor: await playRound(floor, copy, FLOOR_SETTLE_SECONDS, Math.min(seconds, options.seconds)) }
}

const microseconds = ({ server }: Round): number => (server.cores * 1e6) / TICK_RATE
const aboveFloor = (pair: Pair): number => microseconds(pair) - microseconds(pair.floor)

function describe(pairs: Pair[]): Record<string, number | string> {
  const middle = (read: (pair: Pair) => number): number => median(pairs.map(read))
  return {
    'CPU, µs a tick': middle(microseconds),
    'Its floor': middle(({ floor }) => microseconds(floor)),
    'Above the floor': middle(aboveFloor),
    'kB/s down, a client': middle(({ bots }) => bots.bytesDown / 1000),
    'kB/s up': middle(({ bots }) => bots.bytesUp / 1000),
    'Messages/s down': middle(({ bots }) => bots.traffic.messagesDown),
    'Messages/s up': middle(({ bots }) => bots.traffic.messagesUp),
    'Headshots confirmed': confirmedShare(pairs),
    'Server, Hz': middle(({ server }) => server.hertz),
    'Bots, Hz': middle(({ bots }) => bots.hertz),
    'Bots, % of a core': middle(({ bots }) => 100 * bots.cores),
  }
}

const floor = await startContender('floor')
const contenders = new Map([['bitecs-rewind', await startContender('ours')]])
if (Number.parseInt(process.versions.node, 10) >= 22 && existsSync(new URL('colyseus/node_modules', import.meta.url)))
  contenders.set('Colyseus', await startContender('colyseus'))
else console.log('For Colyseus too, use Node 22 or later, and first run: npm ci --prefix bench/server/colyseus')

// Rooms come and go during the warm-up, as they will afterwards.
for (const contender of contenders.values())
  for (const scenario of options.rooms)
    await playPair(contender, scenario, Math.max(1, options['warm-up'] / options.rooms.length - SETTLE_SECONDS))

for (const scenario of options.rooms) {
  const results = [...contenders].map(([name, contender]) => ({ name, contender, pairs: [] as Pair[] }))
  for (let round = 0; round < Math.max(1, options.rounds); round++)
    for (const { contender, pairs } of results) pairs.push(await playPair(contender, scenario, options.seconds))
  const columns = results.map(({ pairs }) => describe(pairs))
  printTable(nameOf(scenario), [
    ['', ...contenders.keys()],
    ...Object.keys(columns[0]).map((row) => [row, ...columns.map((column) => column[row])]),
  ])
  const [ours, theirs] = results
  if (!theirs) continue
  const ratios = ours.pairs.map((pair, round) => aboveFloor(pair) / aboveFloor(theirs.pairs[round]))
  const rounds = ratios.map((ratio) => ratio.toFixed(2)).join(', ')
  console.log(`\nAbove the floor, ours is ${median(ratios).toFixed(2)} of Colyseus's. Round by round: ${rounds}.`)
}
for (const contender of [floor, ...contenders.values()]) stopContender(contender)

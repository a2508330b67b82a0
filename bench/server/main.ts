// One game on the library and on a rival, over real sockets in real time. The rival is Colyseus, or with
// `--against FOLDER` another checkout of this library. A short run: npm run bench -- server --rooms 64 --rounds 1
import { existsSync } from 'node:fs'
import { parseArgs } from 'node:util'
import * as v from 'valibot'
import { amount, median, printTable } from '../harness.ts'
import type { Scenario } from './calls.ts'
import { TICK_RATE } from './game.ts'
import { nameOf, scenarios } from './options.ts'
import { type Contender, confirmedShare, playRound, type Round, startContender, stopContender } from './round.ts'

const SETTLE_SECONDS = 1.5

const { values } = parseArgs({
  options: {
    rooms: { type: 'string', default: '16,64,8x16' },
    rounds: { type: 'string', default: '3' },
    seconds: { type: 'string', default: '2.5' },
    'warm-up': { type: 'string', default: '20' },
    transport: { type: 'string', default: 'websocket' },
    against: { type: 'string' },
  },
})
const options = v.parse(
  v.object({
    rooms: scenarios,
    rounds: amount,
    seconds: amount,
    'warm-up': amount,
    transport: v.picklist(['websocket', 'webrtc']),
    against: v.optional(v.string()),
  }),
  values,
)

/** A server, with one way of scheduling its ticks. */
interface Entry {
  name: string
  contender: Contender
  dedicated: boolean
}

const withBothLoops = (name: string, contender: Contender): Entry[] => [
  { name, contender, dedicated: false },
  { name: `${name}, dedicated`, contender, dedicated: true },
]

async function startRival(): Promise<Entry[]> {
  if (options.against)
    return [{ name: options.against, contender: await startContender('ours', options.against), dedicated: false }]
  if (options.transport !== 'websocket') return []
  if (Number.parseInt(process.versions.node, 10) >= 22 && existsSync(new URL('colyseus/node_modules', import.meta.url)))
    return withBothLoops('Colyseus', await startContender('colyseus'))
  console.log('For Colyseus too, use Node 22 or later, and first run: npm ci --prefix bench/server/colyseus')
  return []
}

function play({ contender, dedicated }: Entry, rooms: Scenario, seconds: number): Promise<Round> {
  const scenario = { ...rooms, dedicated, transport: options.transport }
  return playRound(contender, scenario, SETTLE_SECONDS, seconds)
}

type Measures = Record<string, (round: Round) => number>

const CPU: Measures = { 'CPU, µs a tick': ({ server }) => (server.cores * 1e6) / TICK_RATE }
const BYTES: Measures = {
  'kB/s down, a client': ({ bots }) => bots.bytesDown / 1000,
  'kB/s up': ({ bots }) => bots.bytesUp / 1000,
}
const MESSAGES: Measures = {
  'Messages/s down': ({ bots }) => bots.traffic.messagesDown,
  'Messages/s up': ({ bots }) => bots.traffic.messagesUp,
}
// The bots count only what WebSockets carry. The workload `bytes` has WebRTC's, which depend on the round trip.
const COSTS = options.transport === 'websocket' ? { ...CPU, ...BYTES } : CPU
const HEALTH: Measures = {
  ...(options.transport === 'websocket' ? MESSAGES : {}),
  'Server, Hz': ({ server }) => server.hertz,
  'Bots, Hz': ({ bots }) => bots.hertz,
  'Bots, % of a core': ({ bots }) => 100 * bots.cores,
}

/** The median over the rounds of a cost, as a share of the rival's in the same round, and then each round's. */
function compare(rounds: Round[], rivalRounds: Round[], cost: (round: Round) => number): string {
  const ratios = rounds.map((round, index) => cost(round) / cost(rivalRounds[index]))
  return `${median(ratios).toFixed(2)} (${ratios.map((ratio) => ratio.toFixed(2)).join(' ')})`
}

const ours = withBothLoops('bitecs-rewind', await startContender('ours'))
const rivals = await startRival()
const entries = [...ours, ...rivals]
const contenders = new Set(entries.map(({ contender }) => contender))

// Rooms come and go during the warm-up, as they will afterwards.
const warmUpSeconds = Math.max(1, options['warm-up'] / options.rooms.length - SETTLE_SECONDS)
for (const contender of contenders)
  for (const [index, rooms] of options.rooms.entries())
    await play({ name: '', contender, dedicated: index % 2 === 1 }, rooms, warmUpSeconds)

const results: Round[][][] = []
for (const rooms of options.rooms) {
  const columns = entries.map((): Round[] => [])
  for (let round = 0; round < Math.max(1, options.rounds); round++)
    for (const [index, entry] of entries.entries()) columns[index].push(await play(entry, rooms, options.seconds))
  results.push(columns)
  printTable(nameOf(rooms), [
    ['', ...entries.map(({ name }) => name)],
    ...Object.entries({ ...COSTS, ...HEALTH }).map(([name, read]) => [
      name,
      ...columns.map((rounds) => median(rounds.map(read))),
    ]),
    ['Headshots confirmed', ...columns.map(confirmedShare)],
  ])
}
if (rivals.length > 0) {
  const others = [...entries.entries()].filter(([index]) => index !== ours.length)
  printTable(`As a share of ${rivals[0].name}: the median, and each round`, [
    ['', ...options.rooms.map(nameOf)],
    ...Object.entries(COSTS).flatMap(([title, cost]) =>
      others.map(([index, { name }]) => [
        `${title}: ${name}`,
        ...results.map((columns) => compare(columns[index], columns[ours.length], cost)),
      ]),
    ),
  ])
}
for (const contender of contenders) stopContender(contender)

import { LINKS, parseLink } from '../../demo/match/links.ts'
import { garbageOf, printTable, race } from '../harness.ts'
import { openRoom } from './cost.ts'
import { generateLevel } from './level.ts'
import { playMatch, type Tally } from './match.ts'

const SEEDS = [101, 102, 103, 104]

function costRow(boxes: number, ticksPerSnapshot: number): number[] {
  const level = generateLevel(SEEDS[0], boxes)
  const { move, fog } = openRoom(level, 64, ticksPerSnapshot)
  const tick = (): number => {
    move()
    const start = performance.now()
    fog()
    return performance.now() - start
  }
  const microseconds = race({ tick }, 2000).tick
  return [level.blocks.length, 60 / ticksPerSnapshot, microseconds, garbageOf(fog, 1, move)]
}

printTable('The fog for 64 players, on links of 100 ms', [
  ['Boxes', 'Snapshots a second', 'µs a tick', 'Bytes of garbage a tick'],
  ...[150, 1500].flatMap((boxes) => [costRow(boxes, 2), costRow(boxes, 1)]),
])

const HUNDRED_MS = { ...parseLink('up=50,down=50,jitter=1'), name: '100 ms' }
const CASES = [
  ...[HUNDRED_MS, ...LINKS].map((link) => ({ link, teleportMs: undefined })),
  { link: { ...parseLink('wifi'), name: 'wifi, with two teleports a second' }, teleportMs: 500 },
]

const rows: string[][] = []
for (const { link, teleportMs } of CASES) {
  const tallies: Tally[] = []
  for (const seed of SEEDS)
    tallies.push(await playMatch({ level: generateLevel(seed, 150), link, players: 12, seconds: 12, seed, teleportMs }))
  const sum = (key: Exclude<keyof Tally, 'warnings'>): number => tallies.reduce((total, tally) => total + tally[key], 0)
  const shares = tallies.map(({ withheld, hidden }) => Math.round((100 * withheld) / hidden))
  rows.push([
    link.name,
    `${sum('popIns')} of ${sum('missing').toLocaleString('en')}`,
    `${((100 * sum('withheld')) / sum('hidden')).toFixed(1)}%`,
    `${Math.min(...shares)} to ${Math.max(...shares)}%`,
  ])
}
printTable(`12 players on ${SEEDS.length} levels of about 150 boxes`, [
  ['Link', 'Enemies in sight, of those missing from a frame', 'Hidden enemies withheld', '… by level'],
  ...rows,
])

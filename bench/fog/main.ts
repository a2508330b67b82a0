// npm run bench -- fog [--level FILE.glb] [--scale 1] [--minutes 2] [--only TEXT]
import { parseArgs } from 'node:util'
import * as v from 'valibot'
import { parseLink } from '../../demo/match/links.ts'
import { amount, printTable } from '../harness.ts'
import { measureCost } from './cost.ts'
import { fort, loadLevel, quarry } from './levels.ts'
import { createTally, type MatchSetting, playMatch } from './match.ts'

const { values } = parseArgs({
  options: {
    level: { type: 'string' },
    scale: { type: 'string', default: '1' },
    minutes: { type: 'string', default: '2' },
    // Runs only the rows whose names hold this text. "cost" is the table of times.
    only: { type: 'string', default: '' },
  },
})
const levels = values.level ? [await loadLevel(values.level, v.parse(amount, values.scale))] : [fort(), quarry()]

if ('cost'.includes(values.only))
  printTable('The fog’s milliseconds of CPU a tick, on links of 100 ms', [
    ['Level', 'Triangles', '10 players', 'Two teams of 32'],
    ...levels.map((level) => [
      level.name,
      level.positions.length / 9,
      measureCost(level, 10, 10, 6000),
      measureCost(level, 64, 2),
    ]),
  ])

const steady = (rttMs: number): MatchSetting['link'] => parseLink(`up=${rttMs / 2},down=${rttMs / 2}`)
const uneven = parseLink('up=50,down=50,jitter=12,loss=2%')
const ROWS: Record<string, Partial<MatchSetting> & Pick<MatchSetting, 'link'>> = {
  'Steady 100 ms': { link: steady(100) },
  'Steady 200 ms': { link: steady(200) },
  'One speed for all': { link: steady(100), hasOneSpeed: true },
  'In a room of 64': { link: steady(100), bystanders: 54 },
  'Jitter, loss, doors and smoke': { link: uneven, hasDoorsAndSmoke: true },
  'The same in third person': { link: uneven, hasDoorsAndSmoke: true, isThirdPerson: true },
}

const percent = (part: number, whole: number, digits: number): string => `${((100 * part) / whole).toFixed(digits)}%`

const rows: string[][] = []
for (const level of levels) {
  for (const [name, row] of Object.entries(ROWS).filter(([name]) => name.includes(values.only))) {
    const tally = createTally()
    for (let seed = 1; seed <= v.parse(amount, values.minutes); seed++)
      await playMatch({ level, players: 10, seconds: 60, seed, ...row }, tally)
    const { withheld, hidden, late, sightings, longestMs } = tally
    const lateness = `${percent(late, sightings, 2)} (${late} of ${sightings})`
    rows.push([level.name, name, percent(withheld, hidden, 1), lateness, `${Math.round(longestMs)} ms`])
  }
}
if (rows.length > 0)
  printTable('Ten players who run, jump and dash', [
    ['Level', 'Game', 'Hidden enemies withheld', 'Late sightings', 'By at most'],
    ...rows,
  ])

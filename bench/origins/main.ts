import { parseArgs } from 'node:util'
import * as v from 'valibot'
import { LINKS } from '../../demo/match/links.ts'
import { amount, printTable } from '../harness.ts'
import { headshotsKept, knifeReach, pelletsOnTarget } from './range.ts'
import { playYard, type Yard } from './yard.ts'

const GAMES: Record<string, Pick<Yard, 'rig' | 'from' | 'tickRate' | 'blasts'>> = {
  'Humanoids, from the eye': { rig: 'humanoid', from: 'eye', tickRate: 60, blasts: false },
  'Humanoids, from a muzzle, with blasts': { rig: 'humanoid', from: 'muzzle', tickRate: 60, blasts: true },
  'Boxes, from the eye, with blasts, 30 Hz': { rig: 'box', from: 'eye', tickRate: 30, blasts: true },
  'Boxes, from a muzzle, 20 Hz': { rig: 'box', from: 'muzzle', tickRate: 20, blasts: false },
}
const DISTANCES = [3, 10, 30]

const { values } = parseArgs({ options: { seconds: { type: 'string', default: '150' } } })
const { seconds } = v.parse(v.object({ seconds: amount }), values)

printTable('Drawn headshots kept from a third-person camera', [
  ['Bystanders', ...DISTANCES.map((distance) => `At ${distance} m`)],
  ...[0, 3].map((bystanders) => [
    String(bystanders),
    ...DISTANCES.map((distance) => `${(100 * headshotsKept(distance, bystanders)).toFixed(1)}%`),
  ]),
])
const [knife, pellets] = [knifeReach(), pelletsOnTarget()]
printTable('What a false origin gains, up to 3 m ahead of the body', [
  ['Measure', 'Honest', 'Best lie'],
  ['The furthest target that a knife hits, in m', knife.honest, knife.best],
  ['Pellets on a target at 6 m, of 12', pellets.honest, pellets.best],
])

const rows: string[][] = []
const totals = LINKS.map(() => ({ shots: 0, lost: 0 }))
for (const [name, game] of Object.entries(GAMES)) {
  const row = [name]
  for (const [index, { conditions }] of LINKS.entries()) {
    const seed = 10 * rows.length + index + 2
    const { shots, missed, rejected } = await playYard({ ...game, link: conditions, seconds, seed })
    totals[index].shots += shots
    totals[index].lost += missed + rejected
    row.push(`${missed} + ${rejected} of ${shots}`)
  }
  rows.push(row)
}
printTable('Honest shots on target that missed + that were rejected', [
  ['Game', ...LINKS.map(({ name }) => name)],
  ...rows,
  ['Lost in all', ...totals.map(({ shots, lost }) => `${((100 * lost) / shots).toFixed(3)}%`)],
])

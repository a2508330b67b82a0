import { LINKS } from '../../demo/match/links.ts'
import { printTable } from '../harness.ts'
import { playYard, type Yard } from './yard.ts'

const GAMES: Record<string, Pick<Yard, 'rig' | 'from' | 'tickRate' | 'blasts'>> = {
  'Humanoids, from the eye': { rig: 'humanoid', from: 'eye', tickRate: 60, blasts: false },
  'Humanoids, from a muzzle, with blasts': { rig: 'humanoid', from: 'muzzle', tickRate: 60, blasts: true },
  'Boxes, from the eye, with blasts, 30 Hz': { rig: 'box', from: 'eye', tickRate: 30, blasts: true },
  'Boxes, from a muzzle, 20 Hz': { rig: 'box', from: 'muzzle', tickRate: 20, blasts: false },
}
const SECONDS = 150

const rows: string[][] = []
const totals = LINKS.map(() => ({ shots: 0, lost: 0 }))
for (const [name, game] of Object.entries(GAMES)) {
  const row = [name]
  for (const [index, { conditions }] of LINKS.entries()) {
    const seed = 10 * rows.length + index + 2
    const { shots, denied, rejected } = await playYard({ ...game, link: conditions, seconds: SECONDS, seed })
    totals[index].shots += shots
    totals[index].lost += denied + rejected
    row.push(`${denied} + ${rejected} of ${shots}`)
  }
  rows.push(row)
}
printTable('Honest hits denied at a corner + shots rejected for their origin', [
  ['Game', ...LINKS.map(({ name }) => name)],
  ...rows,
  ['Lost in all', ...totals.map(({ shots, lost }) => `${((100 * lost) / shots).toFixed(3)}%`)],
])

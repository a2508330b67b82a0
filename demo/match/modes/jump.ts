import type { Link } from 'bitecs-rewind/net'
import type { MatchLink } from '../links.ts'
import { type MatchSettings, playMatch } from '../play.ts'
import { percent, type Report } from '../report.ts'
import { type Score, scoreShots } from '../score.ts'

const JUMP_MS = 100
/** Longer than the server remembers, so that no jump gains from the credit that the last one earned. */
const STAGE_MS = 12_000
/** Seconds after a jump. */
const SPANS = [
  [0, 1],
  [1, 2],
  [2, 4],
  [4, 12],
]

type JumpRow = { link: string; jump: 'up' | 'down'; fromSecond: number; toSecond: number } & Score

const jumpBefore = (playedMs: number): JumpRow['jump'] => (playedMs % (2 * STAGE_MS) < STAGE_MS ? 'up' : 'down')

/** Lengthens every client's round trip, shortens it again, and so on, and scores the echo rule after each jump. */
export async function measureJumps(links: MatchLink[], settings: MatchSettings): Promise<Report<JumpRow>> {
  const rows: JumpRow[] = []
  const table = [['Link', 'Jump', ...SPANS.map(([from, to]) => `${from} to ${to} s`)]]
  for (const link of links) {
    const { upMs = 0, downMs = 0 } = link.conditions
    const afterTick = (_: unknown, clientLinks: Link[], playedMs: number): void => {
      const addedMs = playedMs >= 0 && jumpBefore(playedMs) === 'up' ? JUMP_MS / 2 : 0
      if (clientLinks[0].conditions.upMs === upMs + addedMs) return
      for (const each of clientLinks) each.set({ upMs: upMs + addedMs, downMs: downMs + addedMs })
    }
    const { shots, startMs } = await playMatch(link, settings, { afterTick, leastMs: 2 * STAGE_MS })
    for (const jump of ['up', 'down'] as const) {
      const scores = SPANS.map(([fromSecond, toSecond]) => {
        const inSpan = shots.filter(({ firedAtMs }) => {
          const second = ((firedAtMs - startMs) % STAGE_MS) / 1000
          return jumpBefore(firedAtMs - startMs) === jump && second >= fromSecond && second < toSecond
        })
        return { link: link.name, jump, fromSecond, toSecond, ...scoreShots(inSpan, 'echo') }
      })
      rows.push(...scores)
      table.push([link.name, jump, ...scores.map(({ confirmed, shots }) => `${percent(confirmed)} of ${shots}`)])
    }
  }
  const caption = `Headshots confirmed by the echo rule, by when they were fired after the round trip jumped by ${JUMP_MS} ms.`
  return { rows, tables: [table], caption }
}

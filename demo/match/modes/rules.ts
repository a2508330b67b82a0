import type { MatchLink } from '../links.ts'
import { type MatchSettings, playMatch } from '../play.ts'
import { RULES, type Rule } from '../referee.ts'
import { percent, type Report } from '../report.ts'
import { isInWindow, meanOf, percentile, type Score, scoreShots, shareOf } from '../score.ts'

/** What a link was like to play on. */
interface Feel {
  /** The share of shots that arrived too late for the window, and the score of the others. */
  late: number
  inWindow: Score
  /** The mean, over the shots. */
  viewDelayMs: number
  heldFrames: number
  /** The median. */
  verdictMs: number
}

type RuleRow = { link: string; rule: Rule } & Score & Partial<Feel>

const cellOf = ({ confirmed, falseHits }: Score, digits = 1): string =>
  `${percent(confirmed, digits)} / ${percent(falseHits, digits)}`

/** Plays each link once, and scores its shots under every rule. */
export async function compareRules(links: MatchLink[], settings: MatchSettings): Promise<Report<RuleRow>> {
  const rows: RuleRow[] = []
  const scoreTable = [['Link', 'Shots', 'Hidden', ...RULES, 'Late', 'echo, in the window']]
  const feelTable = [['Link', 'View delay, ms', 'Frames held', 'Picture age, ms', 'Verdict, ms']]
  for (const link of links) {
    const { shots, hiddenAims, pictureAgesMs, heldFrames, skippedTicks } = await playMatch(link, settings)
    if (skippedTicks > 0.05)
      console.warn(
        `match: this machine fell behind on ${link.name}, and skipped ${percent(skippedTicks)} of the ticks.`,
      )
    const verdictsMs = shots.flatMap(({ verdictMs }) => verdictMs ?? [])
    const timely = shots.filter((shot) => isInWindow(shot, link))
    const feel: Feel = {
      late: shareOf(shots, (shot) => !isInWindow(shot, link)),
      inWindow: scoreShots(timely, 'echo'),
      viewDelayMs: meanOf(shots.flatMap(({ judgement }) => judgement?.viewDelayMs ?? [])),
      heldFrames: heldFrames / pictureAgesMs.length,
      verdictMs: percentile(verdictsMs, 0.5),
    }
    const scores = RULES.map((rule) => ({ link: link.name, rule, ...scoreShots(shots, rule) }))
    rows.push(...scores.map((score) => (score.rule === 'echo' ? { ...score, ...feel } : score)))
    scoreTable.push([
      link.name,
      String(scores[0].shots),
      percent(hiddenAims / (hiddenAims + scores[0].shots)),
      ...scores.map((score) => cellOf(score, score.rule === 'echo' ? 2 : 1)),
      percent(feel.late),
      cellOf(feel.inWindow, 2),
    ])
    feelTable.push([
      link.name,
      feel.viewDelayMs.toFixed(0),
      percent(feel.heldFrames, 2),
      ...[pictureAgesMs, verdictsMs].map((timesMs) =>
        [0.5, 0.99].map((share) => percentile(timesMs, share)?.toFixed(0) ?? '-').join(' / '),
      ),
    ])
  }
  const caption = `Under each rule: headshots confirmed / false hits 1 to 5 cm beside the head.
Hidden: aims given up because a body or an arm was in front. Late: shots that arrived too late for the window.
Picture age and verdict: median / 99th percentile.`
  return { rows, tables: [scoreTable, feelTable], caption }
}

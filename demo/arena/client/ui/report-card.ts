import type { NamedReport } from '../../shared/protocol.ts'
import { explain, outcomeOf } from '../game/explain.ts'
import type { Shot } from '../game/shots.ts'
import { byId, element, setText } from './dom.ts'

/** Fills the card beside a frozen shot. `url` leads to the whole report. */
export function showReport(shot: Shot, report: NamedReport, url: string): void {
  const { verdict, timing } = report
  const times = {
    'Round trip': timing.rttMs,
    'View delay': timing.viewDelayMs,
    'Rewound by': timing.arrival - verdict.time,
  }
  const { kind, text } = outcomeOf(shot)
  setText('report-number', `Shot #${shot.shot}`)
  setText('report-title', text)
  byId('report-title').className = kind
  setText('report-sentence', explain(shot, report))
  byId('report-facts').replaceChildren(
    ...Object.entries(times).flatMap(([name, ms]) => [
      element('dt', '', name),
      element('dd', '', `${Math.round(ms)} ms`),
    ]),
  )
  Object.assign(byId('report-json'), { href: url, download: `shot-${shot.shot}.json` })
  byId('panel').scrollTo(0, 0)
}

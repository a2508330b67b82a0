import { rewindError } from '../check.ts'
import type { Posture } from './format/parts.ts'
import type { ShotSummary } from './format/report.ts'
import { indexIn } from './plain.ts'

/** With rigs of 24 bones, this many take about half of what one message of the net driver holds. */
const MAX_CANDIDATES = 8

/** Throws unless `report` looks like a report or a summary. `readReport` is the thorough check. */
export function needSummary(call: string, report: ShotSummary): void {
  if (!(report?.verdict && Array.isArray(report.candidates)))
    throw rewindError(
      `${call} needs a shot report or its summary. If you have its text, give that to readReport first.`,
    )
}

/** A report without its evidence, and with its first eight candidates only: enough to describe it and to draw it. */
export function summarizeReport(report: ShotSummary): ShotSummary {
  needSummary('summarizeReport', report)
  const { evidence: _, ...summary }: ShotSummary & { evidence?: unknown } = report
  const used: number[] = []
  const renumber = ({ rig, pose }: Posture): Posture => ({
    rig: indexIn(used, rig),
    pose,
  })
  const candidates = report.candidates.slice(0, MAX_CANDIDATES).map(({ rewound, present, ...rest }) => ({
    ...rest,
    rewound: renumber(rewound),
    ...(present && { present: renumber(present) }),
  }))
  return { ...summary, candidates, rigs: used.map((rig) => report.rigs[rig]) }
}

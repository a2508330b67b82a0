import type { ReportTiming } from './format/report.ts'

/** Times closer than this are the same picture. */
const SAME_MS = 1

/**
 * The moment that a shooter saw, if its shot was judged at another. That is its echo, or else the ping rule's time. An
 * echo that equals the arrival is not used, since it only means that rewinding was turned off.
 */
export function seenAt(timing: ReportTiming, judgedAt: number): number | undefined {
  const { arrival, rttMs, viewDelayMs, fudgeMs } = timing
  const echo = Number(timing.seen ?? timing.echo)
  const seen = echo < arrival && echo > -Infinity ? echo : arrival - Math.max(0, rttMs + viewDelayMs - fudgeMs)
  return Math.abs(seen - judgedAt) > SAME_MS ? seen : undefined
}

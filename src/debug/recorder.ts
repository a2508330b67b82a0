import * as v from 'valibot'
import { type Frame, type RewindCore, type Shot, type ShotResult, watchShots } from '../api/reports.ts'
import { callback, check, fields, whole } from '../check.ts'
import { compileReport } from './compile.ts'
import type { ShotReport } from './format/report.ts'
import { type Notes, noteArrival } from './notes.ts'
import { noteWall } from './walls.ts'

const schema = fields({
  /** How many reports to keep. Default 64. */
  capacity: v.optional(whole(0, 100_000), 64),
  /** Whether a shot gets a report. Default: every shot does. */
  filter: v.optional(callback<(result: ShotResult) => boolean>()),
  /** Called with each report, inside `HitscanConfirm`. What it throws goes to the room's `onError`. */
  onReport: v.optional(callback<(report: ShotReport) => void>()),
})

/** Which shots to report, and what to do with the reports. */
export interface RecordOptions extends v.InferInput<typeof schema> {}

/** The reports of one room. */
export interface ShotRecorder {
  /** The latest, oldest first. */
  readonly reports: readonly ShotReport[]
  /** Ends the recording, and leaves `reports` as they are. */
  stop(): void
}

/** Writes a report for each shot that is fired from now on. No report leaves the server unless the game sends it. */
export function recordShots(rewind: RewindCore, options: RecordOptions = {}): ShotRecorder {
  const { capacity, filter, onReport } = check('the options of recordShots', schema, options)

  const reports: ShotReport[] = []
  const waiting = new WeakMap<Shot, Notes>()
  let current: Notes | undefined
  const stop = watchShots(rewind, ({ combat, reportError }) => ({
    onArrival: (shot, aim) => void waiting.set(shot, noteArrival(shot, aim)),
    onTurn(shot): void {
      current = waiting.get(shot)
    },
    onWall: (question, answer) => current && noteWall(current.walls, question, answer),
    onCandidate: (slot, { older, newer }) =>
      void current?.met.set(slot, (current.met.get(slot) ?? new Set<Frame>()).add(older).add(newer)),
    onVerdict(shot, result): void {
      const notes = current
      current = undefined
      try {
        if (!notes || (filter && !filter(result))) return
        const report = compileReport({ combat, shot, result, notes })
        if (reports.push(report) > capacity) reports.shift()
        onReport?.(report)
      } catch (error) {
        reportError(`the report on a shot by entity ${result.shooter} failed. The verdict stands.`, error)
      }
    },
  }))
  return { reports, stop }
}

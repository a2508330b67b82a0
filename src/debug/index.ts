export { describeReport } from './describe.ts'
export { type Drawing, type DrawOptions, drawReport, type LineList } from './draw.ts'
export type { EntityRecord, Evidence, FoundWall, RecordedEntity, WallAnswer } from './format/evidence.ts'
export type { Posture } from './format/parts.ts'
export type {
  Candidate,
  MissCause,
  NearMiss,
  ReportRay,
  ReportTiming,
  ShotReport,
  ShotSummary,
} from './format/report.ts'
export type { JsonNumber, JsonVec3 } from './plain.ts'
export { readReport } from './read.ts'
export { type RecordOptions, recordShots, type ShotRecorder } from './recorder.ts'
export { type JudgeOptions, judgeAgain } from './replay.ts'
export { type LinkStats, readStats, type Stats } from './stats.ts'
export { summarizeReport } from './summary.ts'

// Judging again builds a small room from a report, and fires the shot in it. The library's own systems do the rest.
import * as v from 'valibot'
import {
  createRewindCore,
  MAX_TICK_RATE,
  type Occluder,
  PATTERNS,
  type Picture,
  type RewindCore,
  recordFrameAt,
  rigOf,
  showPose,
} from '../api/reports.ts'
import { callback, check, fields } from '../check.ts'
import type { EntityRecord } from './format/evidence.ts'
import type { ShotReport } from './format/report.ts'
import { toPlain } from './plain.ts'
import { readReport } from './read.ts'
import { recordShots } from './recorder.ts'
import { recallWalls } from './walls.ts'

const schema = fields({
  /** The game's walls, in place of the answers in the report. Those cover only the lines that the shot took. */
  occluder: v.optional(callback<Occluder>()),
})

/** What a report cannot hold. */
export interface JudgeOptions extends v.InferInput<typeof schema> {}

/**
 * Judges a shot again from its report alone, and returns a fresh report. It reads `aim`, `weapon`, `rigs`, `evidence`
 * and the inputs in `timing`, so an edit to one of those tells what would have happened. A rejected shot met nothing,
 * so its report comes back as it is.
 */
export function judgeAgain(source: Parameters<typeof readReport>[0], options: JudgeOptions = {}): ShotReport {
  const report = readReport(source)
  const { occluder } = check('the options of judgeAgain', schema, options)
  if (report.verdict.status === 'rejected') return report
  const { walls } = report.evidence
  if (occluder || !walls) return judge(report, occluder)

  let unknown = 0
  const again = judge(
    report,
    recallWalls(walls, () => void unknown++),
  )
  // Unknown lines count only if the outcome changed. A thick bullet asks about walls in no fixed order, so even an
  // unedited shot may ask about a line that the report lacks.
  const unknownWalls =
    (report.unknownWalls ?? 0) + (unknown > 0 && outcomeOf(again) !== outcomeOf(report) ? unknown : 0)
  return unknownWalls > 0 ? { ...again, unknownWalls } : again
}

/** A shot's verdict and rays, as text to compare. Reading the report first puts its keys in one order. */
function outcomeOf(report: ShotReport): string {
  const { verdict, rays } = readReport(report)
  return JSON.stringify([verdict, rays])
}

function judge(report: ShotReport, occluder: Occluder | undefined): ShotReport {
  const { timing, evidence } = report
  const errors: Error[] = []
  const rewind = createRewindCore({
    // At the fastest rate the history holds as many frames as any room's can, so none of the report's is dropped.
    tickRate: MAX_TICK_RATE,
    viewDelayMs: timing.viewDelayMs,
    fudgeMs: timing.fudgeMs,
    maxRewindMs: timing.maxRewindMs,
    originToleranceExtents: evidence.isRiderOrigin ? Infinity : Number(evidence.originToleranceExtents),
    cornerToleranceExtents: Number(evidence.cornerToleranceExtents ?? Infinity),
    random: () => evidence.serial / PATTERNS,
    fairness: evidence.fairness,
    now: () => timing.arrival,
    occluder,
    onError: (error) => errors.push(error),
  })
  recordFrames(rewind, report)
  const { reports } = recordShots(rewind)
  fireShot(rewind, report)
  rewind.systems.RewindQuery(undefined)
  rewind.systems.HitscanConfirm(undefined)
  if (reports.length === 0) throw errors.at(-1)
  reports[0].timing = toPlain({ ...reports[0].timing, earlyMs: timing.earlyMs })
  return reports[0]
}

function recordFrames(rewind: RewindCore, { rigs, evidence }: ShotReport): void {
  const { Hitbox, BoneHistory } = rewind.components
  const posing = new Map<number, EntityRecord>()
  // A pose that is not written leaves the entity out of the frame.
  const rigIds = rigs.map((rig) => rewind.defineRig(rig, (eid, out) => out.set(posing.get(eid)?.pose ?? [])))
  const bodies = evidence.bodies
    .filter(({ records }) => records.length > 0)
    .map((body) => ({ ...body, records: body.records.toReversed() }))
  for (const { entity, layers, cover, records } of bodies)
    rewind.track(entity, rigIds[records[0].rig], { layers, cover })

  for (const [frame, time] of evidence.frames.entries()) {
    posing.clear()
    for (const { entity, records } of bodies) {
      if (records.at(-1)?.frame !== frame) continue
      const record = records.pop() as EntityRecord
      posing.set(entity, record)
      rewind.track(entity, rigIds[record.rig])
      if (!record.continues) rewind.teleport(entity)
      Hitbox.invulnerable[entity] = Number(record.invulnerable)
      Hitbox.dead[entity] = Number(record.dead)
    }
    // The records say which steps were teleports, so none is to be guessed from its length.
    BoneHistory.slots.step2.fill(Infinity)
    recordFrameAt(rewind, time)
  }
  for (const { entity, bornIn, invulnerable, removed } of bodies) {
    // Records from before frame `bornIn` belong to an earlier life, and must not be hit.
    BoneHistory.slots.bornAt[BoneHistory.slot[entity]] += bornIn
    Hitbox.dead[entity] = 0
    Hitbox.invulnerable[entity] = Number(invulnerable)
    if (removed) rewind.untrack(entity)
  }
}

/** The picture that the net driver gave, if it gave one. The report's rigs were defined first, and in order. */
function recallPicture({ components }: RewindCore, { bodies }: ShotReport['evidence']): Picture | undefined {
  const answers = new Map(
    bodies.flatMap(({ entity, drawn = [] }) => drawn.map((answer) => [`${entity} ${answer.time}`, answer] as const)),
  )
  if (answers.size === 0) return undefined
  return (body, { time }) => {
    const answer = answers.get(`${body.entity} ${time}`)
    if (answer && 'shift' in answer) body.shift.set(answer.shift)
    else if (answer) showPose(body, rigOf(components.BoneHistory, answer.rig + 1), answer.pose)
  }
}

function fireShot(rewind: RewindCore, { aim, weapon, timing, verdict, evidence }: ShotReport): void {
  const entity = Number(evidence.shooter.entity)
  if (weapon) {
    rewind.reportRtt(entity, timing.rttMs)
    // The shot had its round and its turn, so the weapon starts loaded and ready.
    rewind.equip(entity, { ...weapon, ammo: undefined })
    rewind.components.Weapon.held[entity] = evidence.shooter.held ?? 0
  }
  const withheld = new Set(evidence.bodies.filter((body) => body.withheld).map((body) => body.entity))
  const shifts = new Map(evidence.bodies.map(({ entity: body, shift }) => [body, shift?.map(Number)]))
  rewind.fire(
    entity,
    { origin: aim.origin.map(Number), direction: aim.direction.map(Number) },
    {
      id: verdict.id,
      arrival: timing.arrival,
      echo: Number(timing.echo),
      seen: timing.seen,
      floor: Number(evidence.floor),
      allowanceMs: Number(timing.allowanceMs),
      maxShift: Number(evidence.maxShift),
      picture: recallPicture(rewind, evidence),
      isKnown: (body) => !withheld.has(body),
      shift: (body, _time, out) => out.set(shifts.get(body) ?? []),
    },
  )
}

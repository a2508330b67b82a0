// Judging again builds a small room from a report, and fires the shot in it. The library's own systems do the rest.
import * as v from 'valibot'
import { createRewindCore } from '../api/create.ts'
import type { RewindCore } from '../api/types.ts'
import { recordFrameAt } from '../api/watch.ts'
import { callback, check, fields } from '../check.ts'
import { PATTERNS } from '../combat/pattern.ts'
import { MAX_TICK_RATE, rigOf } from '../components/BoneHistory.ts'
import { type Picture, showPose } from '../query/body.ts'
import type { Occluder } from '../query/scene.ts'
import { WEAPON_STATE } from './notes.ts'
import { readReport } from './read.ts'
import { recordShots } from './recorder.ts'
import type { BodyRecord, ShotReport } from './report.ts'
import { guessWalls, recallWalls } from './walls.ts'

/** What a report cannot hold. */
export interface JudgeOptions {
  /** The game's walls, in place of the answers in the report. Those cover only the lines that the shot took. */
  occluder?: Occluder
}

/**
 * Judges a shot again from its report alone, and returns a fresh report. It reads `aim`, `weapon`, `rigs`, `evidence`
 * and the inputs in `timing`, so an edit to one of those tells what would have happened.
 */
export function judgeAgain(source: Parameters<typeof readReport>[0], options: JudgeOptions = {}): ShotReport {
  const report = readReport(source)
  const { occluder } = check(
    'the options of judgeAgain',
    fields({ occluder: v.optional(callback<Occluder>()) }),
    options,
  )
  const { walls } = report.evidence
  if (occluder || !walls) return judge(report, occluder)

  const judgeWith = (otherwise: Occluder): ShotReport => judge(report, recallWalls(walls, otherwise))
  let unknown = 0
  let guess: Occluder | undefined
  const likely = judgeWith((origin, direction, range) => {
    unknown++
    guess ??= guessWalls(walls)
    return guess(origin, direction, range)
  })
  // A thick bullet asks about hits that it then drops, in no fixed order. So only lines that matter are owned up to.
  const matters = unknown > 0 && outcomeOf(judgeWith(() => null)) !== outcomeOf(judgeWith(() => 0))
  const unknownWalls = (report.unknownWalls ?? 0) + (matters ? unknown : 0)
  return unknownWalls > 0 ? { ...likely, unknownWalls } : likely
}

const outcomeOf = ({ verdict, rays }: ShotReport): string => JSON.stringify([verdict, rays])

function judge(report: ShotReport, occluder: Occluder | undefined): ShotReport {
  const { timing, evidence } = report
  const errors: Error[] = []
  const rewind = createRewindCore({
    // The ring is then as long as any room's with this window.
    tickRate: MAX_TICK_RATE,
    viewDelayMs: timing.viewDelayMs,
    fudgeMs: timing.fudgeMs,
    maxRewindMs: timing.maxRewindMs,
    originToleranceExtents: Number(evidence.originToleranceExtents),
    cornerToleranceExtents: Number(evidence.cornerToleranceExtents),
    random: () => evidence.serial / PATTERNS,
    fairness: evidence.fairness,
    now: () => timing.arrival,
    occluder,
    allowShot: (): boolean => {
      if (evidence.allowShot === 'threw') throw new Error('allowShot threw')
      return evidence.allowShot
    },
    onError: (error) => errors.push(error),
  })
  recordFrames(rewind, report)
  armShooter(rewind, report)
  const { reports } = recordShots(rewind)
  fireShot(rewind, report)
  rewind.systems.RewindQuery(undefined)
  rewind.systems.HitscanConfirm(undefined)
  if (reports.length === 0) throw errors.at(-1)
  return reports[0]
}

function recordFrames(rewind: RewindCore, { rigs, evidence }: ShotReport): void {
  const { Hitbox, BoneHistory } = rewind.components
  const posing = new Map<number, BodyRecord>()
  // A pose that is not written leaves the entity out of the frame.
  const rigIds = rigs.map((rig) => rewind.defineRig(rig, (eid, out) => out.set(posing.get(eid)?.pose ?? [])))
  const bodies = evidence.bodies
    .filter(({ records }) => records.length > 0)
    .map((body) => ({ ...body, records: body.records.toReversed() }))
  for (const { entity, layers, cover, records } of bodies)
    rewind.track(entity, rigIds[records[0].rig], { layers, cover })

  for (const [frame, time] of evidence.frames.entries()) {
    posing.clear()
    for (const { entity, bornIn, records } of bodies) {
      if (frame === bornIn) rewind.respawn(entity)
      if (records.at(-1)?.frame !== frame) continue
      const record = records.pop() as BodyRecord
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
    if (bornIn >= evidence.frames.length) rewind.respawn(entity)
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

function armShooter(rewind: RewindCore, { weapon, timing, evidence: { shooter } }: ShotReport): void {
  const { Weapon, Hitbox } = rewind.components
  const entity = Number(shooter.entity)
  if (timing.rttMs > 0) rewind.reportRtt(entity, timing.rttMs)
  if (weapon) {
    rewind.equip(entity, weapon)
    for (const key of [...WEAPON_STATE, 'queued'] as const) Weapon[key][entity] = Number(shooter[key])
  } else for (let ahead = 0; ahead < shooter.queued; ahead++) rewind.fire(entity, { origin: [], direction: [] })
  if (!shooter.life) return
  // It counts as tracked even if it has no record.
  Hitbox.rig[entity] ||= 1
  Hitbox.dead[entity] = Number(shooter.life.dead)
  Hitbox.diedAt[entity] = Number(shooter.life.diedAt)
}

function fireShot(rewind: RewindCore, { aim, timing, verdict, evidence }: ShotReport): void {
  const { shooter } = evidence
  const entity = Number(shooter.entity)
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
      shift: (body, _time, out) => out.set(shifts.get(body) ?? []),
    },
  )
  if (shooter.removed) rewind.untrack(entity)
}

import {
  type Body,
  bodyAt,
  boneOf,
  damageOf,
  type Moment,
  momentAt,
  presentFrame,
  type ShotHit,
  slotOf,
  type WeaponSpec,
} from '../api/reports.ts'
import { BONE_STRIDE, type Rig } from '../rig/format.ts'
import { findCause } from './cause.ts'
import { gatherEvidence } from './evidence.ts'
import type { Posture } from './format/parts.ts'
import type { Candidate, MissCause, NearMiss, ReportTiming, ShotReport } from './format/report.ts'
import { findApproaches, findNearest } from './nearest.ts'
import type { Judged } from './notes.ts'
import { type Path, pathsOf } from './path.ts'
import { indexIn, shortFloat, toPlain } from './plain.ts'

/** Writes a shot's report. It shares nothing with the room. */
export function compileReport(judged: Judged): ShotReport {
  const { combat, shot, result, notes } = judged
  const { history } = combat
  const paths = pathsOf(shot, result)
  const timing = timingOf(judged)
  const cause = findCause(judged, timing)
  const { nearest, passed } = survey(judged, paths, cause)
  const rigs: Rig[] = []
  const present = momentAt(history, Infinity)
  const candidates = [...passed].flatMap(([entity, time]): Candidate[] => {
    const slot = slotOf(history, entity)
    const [then, now] = [judgedBody(judged, momentAt(history, time), slot), bodyAt(history, present, slot)]
    return then ? [{ entity, time, rewound: postureOf(then, rigs), present: now && postureOf(now, rigs) }] : []
  })
  const evidence = gatherEvidence(judged, { candidates, nearest, cause, timing }, rigs)
  // JSON holds no function, so the report has the answer of `spreadOf`, with any bloom added.
  const spreadDegrees = shot.weapon?.spreadOf || shot.weapon?.bloom ? shot.spreadDegrees : shot.weapon?.spreadDegrees
  const weapon = shot.weapon && { ...shot.weapon, spreadDegrees, spreadOf: undefined }
  return toPlain({
    version: 3,
    verdict: { ...result, shooter: notes.shooter },
    timing,
    aim: notes.aim,
    // Its tables are Maps, which `toPlain` turns back into objects.
    weapon: weapon as unknown as ShotReport['weapon'],
    nearest,
    cause,
    rays: paths.map(({ ray }) => ray),
    kept: result.hits.map((hit) => keptOf(shot.weapon as WeaponSpec, hit)),
    candidates,
    rigs,
    evidence,
  })
}

/** A body's hitboxes, as a report holds them. */
function postureOf(body: Body, rigs: Rig[]): Posture {
  const { source } = body.rig
  const pose = source.bones.flatMap((_, index) => {
    const { position, rotation } = boneOf(body, index * BONE_STRIDE)
    return [...position, ...rotation]
  })
  return { rig: indexIn(rigs, source), pose: pose.map(shortFloat) }
}

function timingOf({ combat, shot, notes }: Judged): ReportTiming {
  const { arrival, rttMs, viewDelayMs, allowanceMs, expected, clamp } = shot.view
  const { fudgeMs, maxRewindMs } = combat.options
  const { echo } = notes
  const seen = Number.isFinite(shot.view.sight.seen) ? shot.view.sight.seen : undefined
  const earlyMs = shot.dueAt > arrival ? shot.dueAt - arrival : undefined
  const present = presentFrame(combat.history).time
  return {
    arrival,
    rttMs,
    viewDelayMs,
    fudgeMs,
    maxRewindMs,
    allowanceMs,
    expected,
    echo,
    seen,
    clamp,
    present,
    earlyMs,
  }
}

function keptOf(weapon: WeaponSpec, hit: ShotHit): ShotReport['kept'][number] {
  const [pointBlank, fallen] = [damageOf(weapon, { ...hit, distance: 0 }), damageOf(weapon, hit)]
  return { falloff: pointBlank === 0 ? 1 : fallen / pointBlank, penetration: fallen === 0 ? 1 : hit.damage / fallen }
}

/** The body that the shot met, or would have. A projectile meets no `shift`, and a removed body is not shown. */
function judgedBody(
  { combat: { history }, shot: { cast, weapon } }: Judged,
  moment: Moment,
  slot: number,
): Body | undefined {
  if (history.slots.entity[slot] < 0) return undefined
  try {
    return bodyAt(history, moment, slot, cast && weapon?.projectile ? { ...cast, shift: undefined } : cast)
  } catch {
    // The game's `shift` may throw for an entity that the shot never tested. That one is shown as it was recorded.
    return bodyAt(history, moment, slot)
  }
}

/** The nearest hitbox of a miss, and each entity worth showing, with the time at which to show it. */
function survey(
  judged: Judged,
  paths: Path[],
  cause: MissCause | undefined,
): { nearest?: NearMiss; passed: Map<number, number> } {
  const { combat, shot, result } = judged
  const { cast, weapon } = shot
  const passed = new Map<number, number>()
  if (result.status === 'rejected' || !cast || !weapon) return { passed }

  const isMiss = result.status === 'miss'
  const stretches = isMiss || weapon.projectile ? paths.flatMap((path) => path.stretches) : []
  const approaches = findApproaches(combat, cast, stretches, weapon.projectile && !cast.picture ? 0 : cast.maxShift)
  const nearest = isMiss
    ? findNearest(approaches, cast.radius, (moment, slot) => judgedBody(judged, moment, slot))
    : undefined
  const { entity: entityIn, rig: rigIn } = combat.history.slots
  const others = weapon.projectile
    ? approaches.filter(({ leastGap }) => leastGap <= 0).map(({ slot, moment }) => ({ slot, time: moment.time }))
    : Array.from({ length: cast.candidateCount }, (_, index) => ({ slot: cast.candidates[index], time: result.time }))
  for (const { entity, time } of [
    ...result.hits,
    ...result.denied,
    ...(cause ? [{ entity: cause.entity, time: result.time }] : []),
    ...(nearest ? [nearest] : []),
    ...others.filter(({ slot }) => rigIn[slot] !== 0).map(({ slot, time }) => ({ entity: entityIn[slot], time })),
  ]) {
    if (!passed.has(entity)) passed.set(entity, time)
  }
  return { nearest, passed }
}

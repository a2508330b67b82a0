import { vec3 } from 'gl-matrix'
import type { ShotHit } from '../api/reports.ts'
import { printable } from '../check.ts'
import type { MissCause, ReportRay, ShotSummary } from './format/report.ts'
import type { JsonNumber } from './plain.ts'
import { seenAt } from './seen.ts'
import { needSummary } from './summary.ts'

/** A shotgun's further hits are only counted. */
const MAX_LISTED = 3

const figure = (value: JsonNumber): string => String(Number(Number(value).toPrecision(3)))
const ms = (value: JsonNumber): string => `${Math.round(Number(value))} ms`
const percent = (share: number): string => `${Math.round(share * 100)}%`

/** A report as one line for a log: what happened and why, then how the shot's time was reached. */
export function describeReport(report: ShotSummary): string {
  needSummary('describeReport', report)
  const { verdict, cause, unknownWalls } = report
  const parts = [
    verdict.status === 'rejected' ? `rejected (${verdict.reason})` : verdict.status,
    listOf(verdict.hits.map((hit, index) => describeHit(hit, report.kept[index]))),
    listOf(verdict.denied.map(({ entity, zone, reason }) => `denied (${reason}) on entity ${entity} ${zone}`)),
    ...(cause ? [describeCause(report, cause)] : [describeMiss(report), describeRays(report)]),
    describeOrigin(report),
    unknownWalls ? `walls unknown on ${unknownWalls} of its lines` : '',
    describeTiming(report),
  ]
  const shot = verdict.id === undefined ? 'shot' : `shot ${verdict.id}`
  return printable(`${shot} by entity ${verdict.shooter}: ${parts.filter(Boolean).join('; ')}`)
}

function listOf(items: string[]): string {
  const more = items.length > MAX_LISTED ? [`and ${items.length - MAX_LISTED} more`] : []
  return [...items.slice(0, MAX_LISTED), ...more].join(', ')
}

function describeHit({ entity, zone, damage, distance }: ShotHit, kept: ShotSummary['kept'][number]): string {
  const losses = [
    kept.falloff < 1 ? ` (fall-off left ${percent(kept.falloff)})` : '',
    kept.penetration < 1 ? ` (penetration left ${percent(kept.penetration)})` : '',
  ]
  return `entity ${entity} ${zone} at ${figure(distance)} for ${figure(damage)}${losses.join('')}`
}

function describeCause(report: ShotSummary, { kind, entity, zone, distance, moved }: MissCause): string {
  const target = `entity ${entity} ${zone} at ${figure(distance)}`
  const cover = report.verdict.walls?.find((wall) => !wall.isPierced && wall.entity !== undefined)
  const away = moved === undefined ? 'it was gone' : `it was ${figure(moved)} from there`
  return {
    time: `on ${target} as the shooter saw it, but ${describeLag(report)}, when ${away}`,
    wall: `in line with ${target}, but stopped by ${cover ? `entity ${cover.entity}, which is cover` : 'a wall'}`,
    removed: `in line with ${target}, but stopped by a body that had just been removed`,
    range: `in line with ${target}, but beyond the weapon's range`,
    spread: `aimed at ${target}, but the spread took it wide`,
    layers: `went through ${target}, which is on none of the weapon's layers`,
  }[kind]
}

function describeOrigin({ aim, verdict }: ShotSummary): string {
  const moved = verdict.origin && verdict.status !== 'rejected' && vec3.distance(verdict.origin, aim.origin.map(Number))
  return moved ? `fired from the body, ${figure(moved)} from the origin that it gave` : ''
}

function describeLag({ timing, verdict: { time } }: ShotSummary): string {
  const lagMs = time - (seenAt(timing, time) ?? time)
  return lagMs === 0 ? '' : `judged ${ms(Math.abs(lagMs))} ${lagMs > 0 ? 'later' : 'earlier'}`
}

function describeMiss(report: ShotSummary): string {
  const { nearest, verdict, timing } = report
  if (verdict.status !== 'miss' || verdict.denied.length > 0) return ''
  if (!nearest) return 'nothing could be hit'
  const gap = `${figure(nearest.gap)} from entity ${nearest.entity} ${nearest.zone} (bone ${nearest.bone})`
  // The history no longer held the picture, so nothing more can be said of it.
  return timing.clamp === 'window' && describeLag(report) ? `${gap}, ${describeLag(report)} than the shooter saw` : gap
}

function describeRays({ rays, nearest, verdict }: ShotSummary): string {
  const target = verdict.hits[0] ?? verdict.denied[0] ?? nearest
  // A wall behind the target had no part in the outcome.
  const endsShort = ({ points }: ReportRay): boolean =>
    !target || vec3.distance(points[0], points[points.length - 1]) < vec3.distance(points[0], target.point)
  const counts = {
    'stopped by a wall': rays.filter((ray) => ray.end === 'wall' && endsShort(ray)).length,
    'went through a wall': rays.filter(({ pierced }) => pierced.length > 0).length,
    'still flying': rays.filter(({ end }) => end === 'flying').length,
  }
  return Object.entries(counts)
    .filter(([, count]) => count > 0)
    .map(([fate, count]) => (rays.length > 1 ? `${count} of ${rays.length} pellets ${fate}` : fate))
    .join(', ')
}

function describeTiming({ timing, verdict }: ShotSummary): string {
  const { arrival, rttMs, viewDelayMs, fudgeMs, echo, clamp, earlyMs = 0 } = timing
  const causes = [
    `round trip ${ms(rttMs)}`,
    `view delay ${ms(viewDelayMs)}`,
    fudgeMs === 0 ? '' : `fudge ${ms(fudgeMs)}`,
    echo === undefined ? '' : `echo ${ms(arrival - Number(echo))} back`,
    clamp === undefined ? '' : `clamped by the ${clamp}`,
  ]
  const early = earlyMs >= 1 ? `; ${ms(earlyMs)} before its weapon was due` : ''
  return `rewound ${ms(arrival - verdict.time)} (${causes.filter(Boolean).join(', ')})${early}`
}

import type { Clamp, View } from '../timing/view.ts'
import { type DeniedHit, REJECTIONS, type Rejection, type ShotResult } from './shot.ts'

/** Totals since the room was made. */
export interface Counters {
  shots: Record<ShotResult['status'], number>
  rejections: Record<Rejection, number>
  denials: Record<DeniedHit['reason'], number>
  /** Shots that were judged at another time than they asked for, by what moved them last. */
  clamps: Record<Clamp, number>
  /** How far before its arrival each hit or miss was judged: the sum, and the deepest. */
  rewind: { totalMs: number; maxMs: number }
  /** Records left out because a pose was not finite or its writer threw. */
  badPoses: number
  /** Calls of `onError`. */
  errors: number
}

/** Counters at zero. */
export const createCounters = (): Counters => ({
  shots: { hit: 0, miss: 0, rejected: 0 },
  rejections: Object.fromEntries(REJECTIONS.map((reason) => [reason, 0])) as Counters['rejections'],
  denials: { invulnerable: 0, cover: 0 },
  clamps: { window: 0, corridor: 0, floor: 0, history: 0 },
  rewind: { totalMs: 0, maxMs: 0 },
  badPoses: 0,
  errors: 0,
})

/** Counts a shot that was refused. */
export function countRejection(counters: Counters, reason: Rejection): void {
  counters.shots.rejected++
  counters.rejections[reason]++
}

/** Counts a result as it is published. */
export function countResult(counters: Counters, result: ShotResult, view: View): void {
  if (result.reason !== undefined) {
    countRejection(counters, result.reason)
    return
  }
  if (result.status === 'hit') counters.shots.hit++
  else counters.shots.miss++
  if (view.clamp !== undefined) counters.clamps[view.clamp]++
  for (let index = 0; index < result.denied.length; index++) counters.denials[result.denied[index].reason]++
  const depthMs = Math.max(0, view.arrival - result.time)
  counters.rewind.totalMs += depthMs
  counters.rewind.maxMs = Math.max(counters.rewind.maxMs, depthMs)
}

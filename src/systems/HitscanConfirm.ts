import type { Counters } from '../combat/counters.ts'
import { holdResult, mayHurt, releaseResults, tryLanding } from '../combat/landing.ts'
import { isShooterGone } from '../combat/lives.ts'
import { denyCornerHits } from '../combat/origin.ts'
import type { Shot, ShotResult } from '../combat/shot.ts'
import { judgeShot, openResult } from '../combat/verdict.ts'
import { closeCast } from '../query/cast.ts'
import { chargeHit } from '../query/view.ts'
import type { Room } from '../room.ts'
import { enterSystem } from './order.ts'
import { failShot } from './RewindQuery.ts'

/** Tests each shot's rays against its candidates' rewound hitboxes, and publishes the results that are due. */
export function HitscanConfirm(room: Room): void {
  enterSystem(room, 'HitscanConfirm', 'RewindQuery')
  const shots = room.aimed
  if (shots.length === 0 && room.heldResults.length === 0) return
  room.aimed = []
  const results: ShotResult[] = []
  for (const shot of shots) {
    room.watcher?.onConfirm(shot)
    const result = confirm(room, shot)
    if (mayHurt(result)) chargeHit(room.ping, shot.view)
    room.watcher?.onVerdict(shot, result)
    if (shot.cast) closeCast(shot.cast)
    // From the first that must wait on, all go through the list, which keeps their order.
    if (room.heldResults.length > 0 || !tryLanding(room, shot, result)) holdResult(room, shot, result)
    else results.push(counted(room.counters, shot, result))
  }
  if (room.heldResults.length > 0)
    for (const { shot, result } of releaseResults(room)) results.push(counted(room.counters, shot, result))
  room.results = results
}

function confirm(room: Room, shot: Shot): ShotResult {
  const { weapon, cast, view } = shot
  if (cast && isShooterGone(room, shot)) shot.reason ??= 'removed'
  if (shot.reason === undefined && weapon && cast) {
    if (cast.moment.time !== view.time) view.clamp = 'history'
    try {
      const result = judgeShot(room, room.fairness, shot, weapon, cast)
      denyCornerHits(room, shot, weapon, result)
      return result
    } catch (error) {
      failShot(room, shot, error)
    }
  }
  return openResult(shot)
}

function counted(counters: Counters, { view }: Shot, result: ShotResult): ShotResult {
  if (result.reason !== undefined) {
    counters.shots.rejected++
    counters.rejections[result.reason]++
    return result
  }
  if (result.status === 'hit') counters.shots.hit++
  else counters.shots.miss++
  if (view.clamp !== undefined) counters.clamps[view.clamp]++
  for (let index = 0; index < result.denied.length; index++) counters.denials[result.denied[index].reason]++
  const depthMs = Math.max(0, view.arrival - result.time)
  counters.rewind.totalMs += depthMs
  counters.rewind.maxMs = Math.max(counters.rewind.maxMs, depthMs)
  return result
}

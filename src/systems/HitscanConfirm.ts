import { isShooterGone } from '../combat/checks.ts'
import type { Counters } from '../combat/counters.ts'
import type { Shot, ShotResult } from '../combat/shot.ts'
import { judgeShot, openResult } from '../combat/verdict.ts'
import { closeCast } from '../query/cast.ts'
import { chargeHit } from '../query/view.ts'
import type { Room } from '../room.ts'
import { enterSystem } from './order.ts'
import { failShot } from './RewindQuery.ts'

/** Tests each shot's rays against its candidates' rewound hitboxes, and publishes the results in order of arrival. */
export function HitscanConfirm(room: Room): void {
  enterSystem(room, 'HitscanConfirm', 'RewindQuery')
  const shots = room.aimed
  if (shots.length === 0) return
  room.aimed = []
  room.results = shots.map((shot) => {
    room.onTurn?.(shot)
    const result = confirm(room, shot)
    count(room.counters, shot, result)
    if (result.status === 'hit' || result.projectiles.length > 0) chargeHit(room.ping, shot.view)
    room.observer?.(shot, result)
    if (shot.cast) closeCast(shot.cast)
    return result
  })
}

function confirm(room: Room, shot: Shot): ShotResult {
  const { weapon, cast, view } = shot
  if (cast && isShooterGone(room, shot)) shot.reason ??= 'removed'
  if (shot.reason === undefined && weapon && cast) {
    if (cast.moment.time !== view.time) view.clamp = 'history'
    try {
      return judgeShot(room, room.fairness, shot, weapon, cast)
    } catch (error) {
      failShot(room, shot, error)
    }
  }
  return openResult(shot)
}

function count(counters: Counters, { view }: Shot, result: ShotResult): void {
  if (result.reason !== undefined) {
    counters.shots.rejected++
    counters.rejections[result.reason]++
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

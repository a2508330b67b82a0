import { countResult } from '../combat/counters.ts'
import { checkLife, shooterOf } from '../combat/lives.ts'
import { takeFlights } from '../combat/projectiles.ts'
import { isDue, releaseResults } from '../combat/rate.ts'
import type { Shot, ShotResult } from '../combat/shot.ts'
import { judgeShot, openResult } from '../combat/verdict.ts'
import { closeCast } from '../query/cast.ts'
import { presentFrame } from '../query/moment.ts'
import type { Room } from '../room.ts'
import { chargeHit } from '../timing/credit.ts'
import { enterSystem } from './order.ts'
import { failShot } from './RewindQuery.ts'

/** Tests each shot's rays against its candidates' rewound hitboxes, and publishes the results that are due. */
export function HitscanConfirm(room: Room): void {
  enterSystem(room, 'HitscanConfirm', 'RewindQuery')
  const shots = room.aimed
  if (shots.length === 0 && room.heldResults.length === 0) return
  room.aimed = []
  const now = room.options.now()
  const results: ShotResult[] = []
  if (room.heldResults.length > 0)
    for (const { shot, result } of releaseResults(room, now)) results.push(publish(room, shot, result))
  for (const shot of shots) {
    room.watcher?.onTurn(shot)
    const result = confirm(room, shot)
    if (shot.view.costMs !== undefined) payForLateness(room, shot, result, shot.view.costMs)
    room.watcher?.onVerdict(shot, result)
    if (shot.cast) closeCast(shot.cast)
    shot.cast = undefined
    if (isDue(shot, now)) results.push(publish(room, shot, result))
    else room.heldResults.push({ shot, result, judgedIn: presentFrame(room.history).serial })
  }
  room.results = results
}

function confirm(room: Room, shot: Shot): ShotResult {
  const { weapon, cast, view } = shot
  // The game may have run since `RewindQuery`.
  shot.reason ??= checkLife(room, shot)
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

/**
 * A miss gained nothing by being late, so it neither costs credit nor earns any. A projectile may yet hit. A hit on a
 * body that is withheld from the client counts as a miss, or the credit would give that body away.
 */
function payForLateness(
  { options, hitbox }: Room,
  { view, player }: Shot,
  { hits, projectiles }: ShotResult,
  costMs: number,
): void {
  const known = hits.filter(({ entity, time }) => view.sight.isKnown?.(entity, time) ?? true)
  if (known.length + projectiles.length === 0) return
  const hasHitTarget = known.some(({ entity }) => hitbox.cover[entity] === 0)
  chargeHit(player, options, costMs, hasHitTarget)
}

function publish(room: Room, shot: Shot, result: ShotResult): ShotResult {
  result.shooter = shooterOf(shot)
  shot.player.waiting--
  countResult(room.counters, result, shot.view)
  takeFlights(room, shot, result)
  shot.onResult?.(result)
  return result
}

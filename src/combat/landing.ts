// Shots that an outage bunched cannot be told from shots that a cheat saved up. So all are judged at once, while their
// moment is in the history, but their hits count no closer together than the weapon fires.

import { type BoneHistory, slotOf } from '../components/BoneHistory.ts'
import { aimRay, closeCast, type Hit, openCast } from '../query/cast.ts'
import { presentFrame } from '../query/moment.ts'
import { hitPerEntity } from '../query/queries.ts'
import { isDyingShot, isFromLastLife, isShooterGone } from './lives.ts'
import type { Shot, ShotHit, ShotResult } from './shot.ts'
import type { Combat, HeldResult } from './state.ts'
import { openResult } from './verdict.ts'

/** Six ticks of a sixtieth may add up to a hair under 100 ms. */
const ROUNDING_MS = 1e-3
/** Past this many held results, those that need not wait go ahead, so that a flood behind one hit takes no memory. */
const MAX_HELD_IN_ORDER = 4096

const lastTickOf = ({ frames }: BoneHistory): number => frames[frames.length - 2]?.time ?? -Infinity

/** Whether a shot has hit, or its projectile still may. */
export const mayHurt = ({ status, projectiles }: ShotResult): boolean => status === 'hit' || projectiles.length > 0

/** When a shot that may hurt is to count, or -Infinity if nothing keeps it. */
const dueAtOf = ({ weapon }: Combat, { view, dueAt }: Shot): number => Math.max(dueAt, weapon.landsAt[view.viewer])

const isDue = (combat: Combat, shot: Shot): boolean =>
  dueAtOf(combat, shot) <= Math.max(shot.view.arrival, presentFrame(combat.history).time) + ROUNDING_MS

/** Whether a result may be published in this tick. If so, and it may hurt, the shooter's next such result waits a cooldown. */
export function tryLanding(combat: Combat, shot: Shot, result: ShotResult): boolean {
  if (!mayHurt(result)) return true
  if (!isDue(combat, shot)) return false
  const { view, weapon } = shot
  if (!weapon?.cooldownMs || isFromLastLife(combat, view)) return true
  // Counted from within the tick, so that a weapon faster than the tick keeps its rate.
  const landedAt = Math.max(dueAtOf(combat, shot), view.arrival, lastTickOf(combat.history))
  combat.weapon.landsAt[view.viewer] = landedAt + weapon.cooldownMs
  return true
}

/** Keeps a result back for `releaseResults`. */
export function holdResult({ heldResults, history }: Combat, shot: Shot, result: ShotResult): void {
  const { serial, time } = presentFrame(history)
  heldResults.push({ shot, result, judgedIn: serial, judgedAt: time })
}

/** Takes out the held results that are due. None overtakes an earlier one of its shooter's. */
export function releaseResults(combat: Combat): HeldResult[] {
  const { serial } = presentFrame(combat.history)
  const keepsOrder = combat.heldResults.length <= MAX_HELD_IN_ORDER
  const waiting = new Set<number>()
  const released: HeldResult[] = []
  combat.heldResults = combat.heldResults.filter((held) => {
    const { shot } = held
    const isBehind = waiting.has(shot.holder) && (keepsOrder || (mayHurt(held.result) && shot.weapon?.cooldownMs !== 0))
    if (!isBehind && held.judgedIn < serial && mayHurt(held.result)) bringUpToDate(combat, held)
    const isKept = isBehind || !tryLanding(combat, shot, held.result)
    if (isKept) waiting.add(shot.holder)
    else released.push(held)
    return isKept
  })
  return released
}

/** The game has run since the shot was judged: its shooter or its targets may be gone. */
function bringUpToDate(combat: Combat, held: HeldResult): void {
  const { shot, result, judgedIn, judgedAt } = held
  const { history, hitbox, fairness } = combat
  // It counts as a shot that arrives in this tick.
  const isTooLate = !(fairness.dyingShots && isDyingShot(combat, shot.view, lastTickOf(history)))
  if (isShooterGone(combat, shot)) shot.reason = 'removed'
  else if (isDyingShot(combat, shot.view) && isTooLate) shot.reason = 'dead'
  if (shot.reason !== undefined) {
    held.result = { ...openResult(shot), time: result.time }
    return
  }
  const isAlive = ({ entity }: Hit): boolean => {
    const slot = slotOf(history, entity)
    return slot !== 0 && history.slots.bornAt[slot] <= judgedIn && hitbox.dead[entity] === 0
  }
  const laterMs = presentFrame(history).time - judgedAt
  const hasOwnMoment = result.projectiles.length > 0 || !isOlderThanWindow(combat, shot) || !isDue(combat, shot)
  result.hits = result.hits.filter((hit) => isAlive(hit) && (hasOwnMoment || isStillInLine(combat, held, hit, laterMs)))
  result.denied = result.denied.filter(isAlive)
  result.projectiles = result.projectiles.map((flight) =>
    flight.hit && !isAlive(flight.hit) ? { ...flight, status: 'wall', hit: null } : flight,
  )
  if (result.hits.length === 0) result.status = 'miss'
}

const isOlderThanWindow = ({ options }: Combat, { view }: Shot): boolean =>
  Math.max(view.echo, view.floor) < view.arrival - options.maxRewindMs

/**
 * The shots of a long outage are all judged at the window's edge. So that one moment's aim is not worth a magazine,
 * each must also find its target in its line as much later as it has waited.
 */
function isStillInLine(combat: Combat, { shot, result }: HeldResult, hit: ShotHit, laterMs: number): boolean {
  const cast = openCast(combat, result.time + laterMs)
  cast.radius = shot.weapon?.radius ?? 0
  aimRay(cast, shot.origin, result.directions[hit.pellet], shot.weapon?.range ?? 0)
  const isMet = hitPerEntity(combat, cast).some(({ entity }) => entity === hit.entity)
  closeCast(cast)
  return isMet
}

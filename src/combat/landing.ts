// Shots that an outage bunched cannot be told from shots that a cheat saved up. So all are judged at once, while their
// moment is in the history, but their hits count no closer together than the weapon fires.
import { type BoneHistory, slotOf } from '../components/BoneHistory.ts'
import type { Hit } from '../query/cast.ts'
import { presentFrame } from '../query/moment.ts'
import { isDyingShot, isFromLastLife, isShooterGone } from './lives.ts'
import type { Shot, ShotResult } from './shot.ts'
import type { Combat, HeldResult } from './state.ts'
import { openResult } from './verdict.ts'
import type { WeaponSpec } from './weapon.ts'

/** A hit that would have to wait longer than this is rejected, so that one moment's aim is never worth a magazine. */
const MAX_HOLD_MS = 500
/** Six ticks of a sixtieth may add up to a hair under 100 ms. */
const ROUNDING_MS = 1e-3

/** When the tick before this one was. */
const lastTickOf = ({ frames }: BoneHistory): number => frames[frames.length - 2]?.time ?? -Infinity

/** Whether a shot has hit, or its projectile still may. */
export const mayHurt = ({ status, projectiles }: ShotResult): boolean => status === 'hit' || projectiles.length > 0

/** Books the time at which a shot that may hurt is to count, as `shot.heldMs`. False if that is too far off. */
export function bookLanding(combat: Combat, shot: Shot, { cooldownMs }: WeaponSpec): boolean {
  const { weapon, history } = combat
  const { viewer, arrival } = shot.view
  const present = presentFrame(history).time
  // Shots that were handed over late, and together, count as having arrived in this tick.
  const earliest = Math.max(arrival, lastTickOf(history))
  const landsAt = Math.max(earliest, shot.dueAt, weapon.landsAt[viewer])
  if (landsAt - earliest > MAX_HOLD_MS) return false
  if (landsAt > Math.max(earliest, present) + ROUNDING_MS) shot.heldMs = landsAt - present
  if (cooldownMs > 0 && !isFromLastLife(combat, shot.view)) weapon.landsAt[viewer] = landsAt + cooldownMs
  return true
}

/** Keeps a result back until `releaseResults` finds it due. */
export function holdResult({ held, history }: Combat, shot: Shot, result: ShotResult): void {
  const { serial, time } = presentFrame(history)
  held.push({ shot, result, judgedIn: serial, dueAt: shot.heldMs > 0 ? time + shot.heldMs : -Infinity })
}

/** Takes out the held results that are due. None overtakes an earlier one of its shooter's. */
export function releaseResults(combat: Combat): HeldResult[] {
  const present = presentFrame(combat.history)
  const waiting = new Set<number>()
  const released: HeldResult[] = []
  combat.held = combat.held.filter((held) => {
    const { shot, result, judgedIn, dueAt } = held
    if (judgedIn < present.serial && mayHurt(result)) bringUpToDate(combat, held)
    if (waiting.has(shot.holder) || (dueAt > present.time + ROUNDING_MS && mayHurt(held.result))) {
      waiting.add(shot.holder)
      return true
    }
    released.push(held)
    return false
  })
  return released
}

/** The game has run since the shot was judged: its shooter or its targets may be gone. */
function bringUpToDate(combat: Combat, held: HeldResult): void {
  const { shot, result, judgedIn } = held
  const { history, fairness } = combat
  const { view } = shot
  // It counts as a shot that arrives in this tick.
  const hasDied = isDyingShot(combat, view)
  const isTooLate = !(fairness.dyingShots && isDyingShot(combat, view, lastTickOf(history)))
  shot.reason = isShooterGone(combat, shot) ? 'removed' : hasDied && isTooLate ? 'dead' : undefined
  if (shot.reason !== undefined) {
    held.result = { ...openResult(shot), time: result.time }
    return
  }
  const isSameLife = ({ entity }: Hit): boolean =>
    slotOf(history, entity) !== 0 && history.slots.bornAt[slotOf(history, entity)] <= judgedIn
  result.hits = result.hits.filter(isSameLife)
  result.denied = result.denied.filter(isSameLife)
  result.projectiles = result.projectiles.map((flight) =>
    flight.hit && !isSameLife(flight.hit) ? { ...flight, status: 'wall', hit: null } : flight,
  )
  if (result.hits.length === 0) result.status = 'miss'
}

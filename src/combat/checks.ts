import { checkLife, recordsOf, shooterOf } from './lives.ts'
import { fireFromBody } from './reach.ts'
import type { Rejection, Shot } from './shot.ts'
import type { Combat } from './state.ts'
import type { WeaponSpec } from './weapon.ts'

/** Checks a queued shot's life, moves the shot to that life's body, and then asks the game's own rules. */
export function checkShot(combat: Combat, shot: Shot, weapon: WeaponSpec): Rejection | undefined {
  const { view, origin, direction, life } = shot
  const reason = checkLife(combat, shot)
  if (reason !== undefined) return reason
  const shooter = shooterOf(shot)
  const records = life?.records ?? recordsOf(combat.history, shooter)
  // A removed body is known by a negative number, and its own last shots must pass through it.
  view.viewer = life?.records && combat.history.slots.entity[records.slot] < 0 ? ~records.slot : shooter
  if (fireFromBody(combat, combat.options, shot, weapon, records) === 'untracked') return 'untracked'
  const { allowShot } = combat.options
  if (allowShot === undefined) return undefined
  return allowShot({ shooter, origin: [...origin], direction: [...direction], time: view.time }) ? undefined : 'vetoed'
}

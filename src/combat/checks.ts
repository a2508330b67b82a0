import { isDyingShot, isShooterGone } from './lives.ts'
import { checkOrigin } from './origin.ts'
import type { Rejection, Shot } from './shot.ts'
import type { Combat } from './state.ts'
import { refundShot } from './trigger.ts'

/** Checks a queued shot against the recorded world, then against the game's own rules. */
export function checkShot(combat: Combat, shot: Shot): Rejection | undefined {
  const { view, origin, direction } = shot
  if (isShooterGone(combat, shot)) return 'removed'
  if (!combat.fairness.dyingShots && isDyingShot(combat, view)) return 'dead'
  const reason = checkOrigin(combat, shot)
  if (reason !== undefined) {
    refundShot(combat, shot)
    return reason
  }
  const { allowShot } = combat.options
  if (allowShot === undefined) return undefined
  return allowShot({ shooter: view.viewer, origin: [...origin], direction: [...direction], time: view.time })
    ? undefined
    : 'vetoed'
}

// Which of its shooter's lives a shot belongs to.
import type { View } from '../query/view.ts'
import type { Shot } from './shot.ts'
import type { Combat } from './state.ts'

/** Whether the shot's entity id has been freed since it arrived. */
export const isShooterGone = ({ weapon }: Combat, { view, holder }: Shot): boolean =>
  weapon.holder[view.viewer] !== holder

/** The latest server time that a shooter had heard of, when it fired a shot that arrives at `time`. */
const knownUpTo = ({ options }: Combat, { rttMs }: Pick<View, 'rttMs'>, time: number): number =>
  time - Math.min(rttMs, options.maxRewindMs)

/** Whether a shot left before its shooter could know that their last life had ended. Such shots come in for one round trip. */
export const isDyingShot = (combat: Combat, view: View, time = view.arrival): boolean =>
  combat.hitbox.rig[view.viewer] !== 0 && knownUpTo(combat, view, time) <= combat.hitbox.diedAt[view.viewer]

/** Whether a shot comes from someone who knows that they are dead. */
export const isFromTheDead = (combat: Combat, view: View): boolean =>
  combat.hitbox.dead[view.viewer] !== 0 && !isDyingShot(combat, view)

/** Whether a shot left before its shooter could know of their respawn. */
export const isFromLastLife = (combat: Combat, view: Pick<View, 'viewer' | 'arrival' | 'rttMs'>): boolean =>
  knownUpTo(combat, view, view.arrival) < combat.weapon.respawnedAt[view.viewer]

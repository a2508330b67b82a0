// The two events by which a server tells of a projectile. No protocol can declare their names, which start with a space.
import { type InputField, MAX_STEPS, type Protocol } from '../protocol.ts'
import type { EventDeclaration } from './declaration.ts'

/** Tells a shooter which entity is its projectile. */
export const TAKE_OVER = ' take over'
/** Tells the others where a projectile started, and for how long it flew before it was spawned. */
export const LEAVE_MUZZLE = ' leave muzzle'

/** The longest that a projectile can have flown before it is spawned. */
export const MAX_AHEAD_MS = 65_535

/** The declarations of both, by name. */
export function launchEvents({ components }: Protocol): [string, EventDeclaration][] {
  const groups = Object.values(components).flat()
  const precision = groups.find(({ blend }) => blend === 'position')?.precision ?? 1
  const place: InputField = { min: -MAX_STEPS * precision, max: MAX_STEPS * precision, precision }
  return [
    [TAKE_OVER, { reliable: true, fields: { shot: { min: 0, max: MAX_STEPS }, pellet: { min: 0, max: 255 } } }],
    [
      LEAVE_MUZZLE,
      { fields: { shooter: 'entity', x: place, y: place, z: place, aheadMs: { min: 0, max: MAX_AHEAD_MS } } },
    ],
  ]
}

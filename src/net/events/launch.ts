// The events by which a server tells of a projectile. No protocol can declare their names, which start with a space.
import { clamp, type Vec3 } from '../../geometry/vector.ts'
import { type InputField, MAX_STEPS, type Protocol } from '../protocol.ts'
import type { Layout } from '../state/layout.ts'
import type { EventDeclaration } from './declaration.ts'

/** Tells a shooter which entity is its projectile. */
export const TAKE_OVER = ' take over'
/** Tells the others where a projectile started, and for how long it flew before it was spawned. */
export const LEAVE_MUZZLE = ' leave muzzle'
/** Tells where a projectile that the library flies has ended. Only its shooter is told the `shot`; for others it is 0. */
export const IMPACT = ' impact'

/** The longest that a projectile can have flown before it is spawned. */
export const MAX_AHEAD_MS = 65_535

/** A point as these events carry it. A game that keeps every origin lets a client start a shot further out than they can. */
export function pointFields({ position }: Layout, point: Vec3): Record<'x' | 'y' | 'z', number> {
  const most = MAX_STEPS * (position?.step ?? 1)
  const [x, y, z] = point.map((value) => clamp(value, -most, most))
  return { x, y, z }
}

/** Their declarations, by name. */
export function launchEvents({ components }: Protocol): [string, EventDeclaration][] {
  const groups = Object.values(components).flat()
  const precision = groups.find(({ blend }) => blend === 'position')?.precision ?? 1
  const place: InputField = { min: -MAX_STEPS * precision, max: MAX_STEPS * precision, precision }
  const point = { x: place, y: place, z: place }
  const ofShot = { shot: { min: 0, max: MAX_STEPS }, pellet: { min: 0, max: 255 } }
  return [
    [TAKE_OVER, { reliable: true, fields: ofShot }],
    [LEAVE_MUZZLE, { fields: { shooter: 'entity', ...point, aheadMs: { min: 0, max: MAX_AHEAD_MS } } }],
    [IMPACT, { fields: { shooter: 'entity', target: 'entity', ...point, ...ofShot, isSpent: { min: 0, max: 1 } } }],
  ]
}

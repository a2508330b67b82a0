// Where a shot's pellets go. It reads no history, so the server and a client run the same.
import { rewindError } from '../check.ts'
import { blankVec3, crossAxes, type Vec3 } from '../geometry/vector.ts'
import { MAX_SPREAD_DEGREES, type WeaponSpec } from './weapon.ts'

/** A whole number below this picks a shot's pattern. */
export const PATTERNS = 2 ** 30

const secrets = new Uint32Array(256)
let secretsLeft = 0

/** Like `Math.random`, but no number can be worked out from those before it. */
export function secretRandom(): number {
  if (secretsLeft === 0) secretsLeft = crypto.getRandomValues(secrets).length
  return secrets[--secretsLeft] / 2 ** 32
}

/** The number that picks a shot's pattern: its `id` if the weapon shares its pattern, or else a random one. */
export const patternOf = ({ pattern }: WeaponSpec, id: number | undefined, random: () => number): number =>
  pattern === 'shared' && Number.isFinite(id)
    ? Math.floor(Math.abs(id as number)) % PATTERNS
    : Math.floor(random() * PATTERNS)

/** One shot's spread, in degrees. Throws if the weapon's function does, or gives no such angle. */
export function spreadFor(weapon: WeaponSpec, shooter: number, id: number | undefined, bloomDegrees: number): number {
  const degrees = weapon.spreadOf ? weapon.spreadOf({ shooter, id }) : weapon.spreadDegrees
  if (typeof degrees === 'number' && degrees >= 0 && degrees <= MAX_SPREAD_DEGREES)
    return Math.min(degrees + bloomDegrees, MAX_SPREAD_DEGREES)
  throw rewindError(`"spreadOf" returned ${degrees}. It must return a number from 0 to ${MAX_SPREAD_DEGREES}.`)
}

const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5))
const GOLDEN_COS = Math.cos(GOLDEN_ANGLE)
const GOLDEN_SIN = Math.sin(GOLDEN_ANGLE)
const across = blankVec3()
const upward = blankVec3()

/** The same as `% 1`, which is slow for large numbers. */
const fractionOf = (value: number): number => value - Math.floor(value)

/** Sets pellets out round the unit vector `axis` like a sunflower's seeds, which fill the cone of slope `widest` evenly. */
export function scatterPellets(axis: Vec3, pellets: number, widest: number, pattern: number): Vec3[] {
  if (pellets === 1 && widest === 0) return [axis]
  crossAxes(across, upward, axis)
  // Multiples of two unrelated irrational numbers cover the unit square evenly.
  const outward = fractionOf(pattern * Math.SQRT2 + 0.5)
  const angle = 2 * Math.PI * fractionOf(pattern * Math.LOG2E)
  let cos = Math.cos(angle)
  let sin = Math.sin(angle)
  const directions = new Array<Vec3>(pellets)
  for (let pellet = 0; pellet < pellets; pellet++) {
    const slope = widest * Math.sqrt((pellet + outward) / pellets)
    const scale = 1 / Math.sqrt(1 + slope * slope)
    // Copied, because once a literal's arrays have survived a collection, the engine puts them all in its slow heap.
    const direction = axis.slice() as Vec3
    for (let at = 0; at < 3; at++) direction[at] = (axis[at] + slope * (cos * across[at] + sin * upward[at])) * scale
    directions[pellet] = direction
    const nextCos = cos * GOLDEN_COS - sin * GOLDEN_SIN
    sin = sin * GOLDEN_COS + cos * GOLDEN_SIN
    cos = nextCos
  }
  return directions
}

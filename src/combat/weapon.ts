import * as v from 'valibot'
import {
  between,
  byName,
  callback,
  check,
  fields,
  finite,
  flag,
  layerMask,
  name,
  nonNegative,
  oneOf,
  positive,
  positiveOrInfinite,
  rewindError,
  triple,
  whole,
} from '../check.ts'
import type { Vec3 } from '../geometry/vector.ts'
import { ALL_LAYERS, type Hit, MAX_RAYS } from '../query/cast.ts'

/** The shot whose spread is asked for. */
export interface SpreadShot {
  shooter: number
  /** As in its result. Under the net driver it is the number that `client.fire` returned. */
  id: number | undefined
}

/** The widest cone that a weapon may have. */
export const MAX_SPREAD_DEGREES = 80
/** An endless range is cut to this, so that an occluder can always work out where the ray ends. */
export const MAX_RANGE = 1e9
/** `Weapon.held` is a byte. */
export const MAX_WEAPONS = 256

/** The tangent of a spread. */
export const slopeOf = (degrees: number): number => (degrees === 0 ? 0 : Math.tan((degrees * Math.PI) / 180))

const foldedNames = new Map<string, string>()
const MAX_FOLDED_NAMES = 1024

/** Zones and materials match whatever their case, and the spaces round them. Most hits ask, so answers are kept. */
export function foldName(name: string): string {
  const known = foldedNames.get(name)
  if (known !== undefined) return known
  const folded = name.trim().toLowerCase()
  if (foldedNames.size < MAX_FOLDED_NAMES) foldedNames.set(name, folded === name ? name : folded)
  return folded
}

/** A zone's or a material's entry in one of a weapon's tables. */
export function lookUp(table: Map<string, number>, name: string): number | undefined {
  if (table.size === 0) return undefined
  const exact = table.get(name)
  if (exact !== undefined) return exact
  const folded = foldName(name)
  return folded === name ? undefined : table.get(folded)
}

const EMPTY_TABLE = new Map<string, number>()

function tableOf(record: Record<string, number>): Map<string, number> {
  const entries = Object.entries(record)
  const folded = entries.map(([name, value]) => [foldName(name) || name, value] as const)
  return entries.length > 0 ? new Map([...folded, ...entries]) : EMPTY_TABLE
}

const table = (item: v.GenericSchema<number>): v.GenericSchema<Record<string, number>, Map<string, number>> =>
  v.pipe(byName(item, 'a plain object of numbers by name'), v.transform(tableOf))

/** A weapon that is kept in a variable has a plain list here, as far as TypeScript knows. */
const gravity: v.GenericSchema<Vec3 | number[], Vec3> = triple(finite)

const schema = fields({
  /** Tells your game which weapon this is, after a pick-up or at an impact. */
  name: v.optional(name),
  /** Of each pellet, before the multipliers. */
  damage: finite,
  /** In world units, or Infinity. */
  range: positiveOrInfinite,
  /** The time from one shot to the next. */
  cooldownMs: nonNegative,
  /** Damage multipliers by zone. Default 1 each. */
  zones: v.optional(table(nonNegative), {}),
  /** Damage multipliers by material. Default 1 each. */
  materials: v.optional(table(nonNegative), {}),
  /** The layers that it hits, one bit each. Default: all. Cover stops it on any layer. */
  layers: v.optional(layerMask, ALL_LAYERS),
  /** Lets it through cover that is on none of its layers, such as its own team's shield. Default false. */
  passesCover: v.optional(flag, false),
  /** Rays in one shot, up to 256. Default 1. */
  pellets: v.optional(whole(1, MAX_RAYS), 1),
  /** The largest angle between a pellet and the aim, up to 80. Default 0. */
  spreadDegrees: v.optional(between(0, MAX_SPREAD_DEGREES), 0),
  /** Gives that angle for each shot, in place of `spreadDegrees`. Called as the shot is fired. */
  spreadOf: v.optional(callback<(shot: SpreadShot) => number>()),
  /** Each shot adds to the spread of the next, by up to `maxDegrees` in all, and that wears off with time. */
  bloom: v.optional(
    fields({
      degreesPerShot: nonNegative,
      maxDegrees: between(0, MAX_SPREAD_DEGREES),
      recoveryDegreesPerSecond: positive,
    }),
  ),
  /** A "shared" pattern follows from the shot's `id`, so a client can draw it, and a cheat cancel it. Default "secret". */
  pattern: v.optional(oneOf('secret', 'shared'), 'secret'),
  /** Rounds between reloads. Default: no limit. */
  magazine: v.optional(whole(1, 1e9)),
  /** Rounds in the magazine now. Default: full. */
  ammo: v.optional(whole(0, 1e9)),
  /** How long `reload` takes. Default 0. */
  reloadMs: v.optional(nonNegative, 0),
  /** Of the bullet, for thick shots and melee. Default 0. */
  radius: v.optional(nonNegative, 0),
  /** Damage falls in a straight line from all of it at the distance `from` to the share `keep` at `to` and beyond. */
  falloff: v.optional(fields({ from: nonNegative, to: nonNegative, keep: between(0, 1) })),
  /** By material, the share of its damage that a bullet keeps as it passes through. Other materials stop it. */
  penetration: v.optional(table(between(0, 1)), {}),
  /** The thickest wall of the `occluder` that a bullet passes through. Default: any. */
  maxWallThickness: v.optional(nonNegative),
  /**
   * Makes each pellet a projectile that catches up to the present. `speed` and `gravity` count in seconds. With
   * `untilImpact` the library flies it on, and reports its end in `rewind.impacts`; without, the rest is the game's.
   */
  projectile: v.optional(
    fields({ speed: positive, gravity: v.optional(gravity, [0, 0, 0]), untilImpact: v.optional(flag) }),
  ),
})

/** A weapon, as the server knows it. A client chooses only where a shot starts and where it points. */
export interface WeaponOptions extends v.InferInput<typeof schema> {}

/** A checked weapon, with its defaults filled in. */
export interface WeaponSpec extends v.InferOutput<typeof schema> {}

/** Checks one weapon or a list of them, or throws an error that names the faulty field. */
export function checkWeapons(weapons: WeaponOptions | readonly WeaponOptions[]): WeaponSpec[] {
  if (!Array.isArray(weapons)) return [checkWeapon(weapons as WeaponOptions)]
  if (weapons.length === 0 || weapons.length > MAX_WEAPONS) {
    throw rewindError(`the list of weapons has ${weapons.length}. It must have from 1 to ${MAX_WEAPONS}.`)
  }
  return Array.from(weapons, (weapon, index) => checkWeapon(weapon, `weapon ${index}`))
}

/** Checks a weapon, or throws an error that names the faulty field. */
export function checkWeapon(options: WeaponOptions, what = 'the weapon'): WeaponSpec {
  const weapon = check(what, schema, options)
  const { magazine, ammo, falloff, maxWallThickness, projectile } = weapon
  if (falloff && falloff.to < falloff.from) {
    throw rewindError(`"falloff.to" in ${what} is ${falloff.to}. It must be at least "falloff.from", ${falloff.from}.`)
  }
  if (projectile && weapon.penetration.size > 0) {
    throw rewindError(`${what} has both "projectile" and "penetration". A projectile stops at its first hit: drop one.`)
  }
  if (projectile?.untilImpact && weapon.range === Infinity) {
    throw rewindError(
      `${what} has "untilImpact" and no end to its "range", so a miss would fly for ever. Give a range.`,
    )
  }
  // Listed in full so that every weapon has one layout, whichever options it was given.
  return {
    name: weapon.name,
    damage: weapon.damage,
    range: Math.min(weapon.range, MAX_RANGE),
    cooldownMs: weapon.cooldownMs,
    zones: weapon.zones,
    materials: weapon.materials,
    layers: weapon.layers | 0,
    passesCover: weapon.passesCover,
    pellets: weapon.pellets,
    spreadDegrees: weapon.spreadDegrees,
    spreadOf: weapon.spreadOf,
    bloom: weapon.bloom,
    pattern: weapon.pattern,
    reloadMs: weapon.reloadMs,
    radius: weapon.radius,
    penetration: weapon.penetration,
    magazine,
    ammo,
    falloff,
    maxWallThickness,
    projectile,
  }
}

/** Undoes `checkWeapon`. */
export const optionsOf = (spec: WeaponSpec): WeaponOptions => ({
  ...spec,
  zones: Object.fromEntries(spec.zones),
  materials: Object.fromEntries(spec.materials),
  penetration: Object.fromEntries(spec.penetration),
})

/** Base × zone × material × fall-off. */
export function damageOf({ damage, zones, materials, falloff }: WeaponSpec, { zone, material, distance }: Hit): number {
  const full = damage * (lookUp(zones, zone) ?? 1) * (lookUp(materials, material) ?? 1)
  if (falloff === undefined || distance <= falloff.from) return full
  const fallen = Math.min(1, (distance - falloff.from) / (falloff.to - falloff.from))
  return full * (1 - fallen * (1 - falloff.keep))
}

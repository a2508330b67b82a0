// Picks up and drops single weapons, and leaves the others' rounds and reloads as they are.
import { check, rewindError, whole } from '../check.ts'
import { noteNames } from './names.ts'
import type { Combat } from './state.ts'
import { checkWeapon, MAX_WEAPONS, optionsOf, type WeaponOptions } from './weapon.ts'
import { type Carried, carriedBy, fresh, takeInHand, type WeaponTable } from './weapon-table.ts'

const withAmmo = ({ spec }: Carried, ammo: number): WeaponOptions => ({
  ...optionsOf(spec),
  ammo: Number.isFinite(ammo) ? Math.max(Math.floor(ammo), 0) : undefined,
})

/** An entity's weapons in order, each with the rounds that it has now. */
export const weaponsOf = (table: WeaponTable, eid: number): WeaponOptions[] =>
  carriedBy(table, eid).map((carried) => withAmmo(carried, carried.ammo))

/** An unfinished reload is undone, or dropping a weapon and picking it up would skip the wait. */
const asDropped = ({ options }: Combat, carried: Carried): WeaponOptions =>
  withAmmo(carried, carried.reloadedAt > options.now() ? carried.ammoBeforeReload : carried.ammo)

/** Puts a weapon at `index` of an entity's list, or else at its end. Returns the one that it replaced. */
export function pickUp(combat: Combat, eid: number, weapon: WeaponOptions, index?: number): WeaponOptions | undefined {
  const carried = carriedBy(combat, eid)
  if (carried.length === 0) throw rewindError(`pickUp got entity ${eid}, which has no weapon. Call equip first.`)
  const last = Math.min(carried.length, MAX_WEAPONS - 1)
  const at = check('the index of pickUp', whole(0, last), index ?? carried.length)
  const spec = checkWeapon(weapon)
  const replaced = carried.at(at)
  noteNames(combat, spec)
  carried[at] = fresh(spec)
  takeInHand(combat, eid, combat.weapon.held[eid], carried)
  return replaced && asDropped(combat, replaced)
}

/** Takes a weapon out of an entity's list and returns it, unless there is none such or it is the only one. */
export function drop(combat: Combat, eid: number, index = combat.weapon.held[eid]): WeaponOptions | undefined {
  const carried = carriedBy(combat, eid)
  if (!(carried.length > 1 && Number.isInteger(index) && index >= 0 && index < carried.length)) return undefined
  const held = combat.weapon.held[eid]
  const [dropped] = carried.splice(index, 1)
  takeInHand(combat, eid, Math.min(index < held ? held - 1 : held, carried.length - 1), carried)
  return asDropped(combat, dropped)
}

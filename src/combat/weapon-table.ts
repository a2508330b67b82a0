// The rules of cooldown, magazine and reload. They read no clock and no history, so the server and a client run the same.
import { createWeapon, type Weapon } from '../components/Weapon.ts'
import type { WeaponSpec } from './weapon.ts'

/** One of an entity's weapons. While it is in hand, its rounds and its reload are kept in the `Weapon` component. */
export interface Carried {
  spec: WeaponSpec
  ammo: number
  reloadedAt: number
  ammoBeforeReload: number
  /** Its bloom just after its last shot, and the moment that the shooter saw then. */
  bloomDegrees: number
  bloomTime: number
}

/** Everyone's weapons, by entity id. */
export interface WeaponTable {
  weapon: Weapon
  /** The one in hand. */
  specs: (WeaponSpec | undefined)[]
  carried: (Carried[] | undefined)[]
}

/** A weapon as it is handed out. */
export const fresh = (spec: WeaponSpec): Carried => ({
  spec,
  ammo: spec.ammo ?? spec.magazine ?? Infinity,
  reloadedAt: -Infinity,
  ammoBeforeReload: 0,
  bloomDegrees: 0,
  bloomTime: 0,
})

/** An entity's own list of weapons, with the one in hand brought up to date. Empty if it is unarmed. */
export function carriedBy({ weapon, carried }: WeaponTable, eid: number): Carried[] {
  const list = carried[eid]
  if (list === undefined) return []
  const inHand = list[weapon.held[eid]]
  inHand.ammo = weapon.ammo[eid]
  inHand.reloadedAt = weapon.reloadedAt[eid]
  return list
}

/** The weapon in an entity's hand. */
export const inHandOf = ({ weapon, carried }: WeaponTable, eid: number): Carried | undefined =>
  carried[eid]?.[weapon.held[eid]]

/** Puts one of `carried` in hand, and forgets the state of the one that was there. */
export function takeInHand({ weapon, specs }: WeaponTable, eid: number, index: number, carried: Carried[]): void {
  weapon.held[eid] = index
  weapon.ammo[eid] = carried[index].ammo
  weapon.reloadedAt[eid] = carried[index].reloadedAt
  specs[eid] = carried[index].spec
}

/** Gives an entity these weapons, loaded and ready, with the one at `index` in hand. */
export function issueWeapons(table: WeaponTable, eid: number, specs: WeaponSpec[], index: number): void {
  const carried = specs.map(fresh)
  table.carried[eid] = carried
  table.weapon.readyAt[eid] = -Infinity
  takeInHand(table, eid, index, carried)
}

/** A table whose only row, 0, is a copy of an entity's. */
export function copyWeapons({ weapon, specs, carried }: WeaponTable, eid: number): WeaponTable {
  const copy = createWeapon(1)
  for (const key of Object.keys(copy) as (keyof Weapon)[]) copy[key][0] = weapon[key][eid]
  return { weapon: copy, specs: [specs[eid]], carried: [carried[eid]?.map((each) => ({ ...each }))] }
}

/** Takes another weapon in hand. The last shot's cooldown stands, so that swapping gains no shot. False if there is none such. */
export function selectWeapon(table: WeaponTable, eid: number, index: number): boolean {
  const carried = carriedBy(table, eid)
  if (!(Number.isInteger(index) && index >= 0 && index < carried.length)) return false
  takeInHand(table, eid, index, carried)
  return true
}

/** Starts a reload of the weapon in hand. False if there is nothing to reload. */
export function startReload(table: WeaponTable, eid: number, now: number): boolean {
  const { weapon } = table
  const carried = inHandOf(table, eid)
  const spec = carried?.spec
  if (!carried || spec?.magazine === undefined || weapon.ammo[eid] >= spec.magazine) return false
  if (weapon.reloadedAt[eid] <= now) carried.ammoBeforeReload = weapon.ammo[eid]
  // If the last shot came early and still waits for its turn, the reload starts only at that turn.
  weapon.reloadedAt[eid] = Math.max(now, weapon.readyAt[eid] - spec.cooldownMs) + spec.reloadMs
  weapon.ammo[eid] = spec.magazine
  return true
}

/** Fires the weapon in hand at the first moment from `earliest` to `latest` at which it is ready, or says why it cannot. */
export function pullTrigger(
  weapon: Weapon,
  eid: number,
  { cooldownMs }: WeaponSpec,
  earliest: number,
  latest: number,
): 'reloading' | 'too-fast' | 'out-of-ammo' | undefined {
  if (latest < weapon.reloadedAt[eid]) return 'reloading'
  if (latest < weapon.readyAt[eid]) return 'too-fast'
  if (!(weapon.ammo[eid] >= 1)) return 'out-of-ammo'
  weapon.ammo[eid]--
  weapon.readyAt[eid] = Math.max(earliest, weapon.readyAt[eid], weapon.reloadedAt[eid]) + cooldownMs
  return undefined
}

// The rules of cooldown, magazine and reload. They read no clock and no history, so the server and a client run the same.
import { createWeapon, type Weapon } from '../components/Weapon.ts'
import type { WeaponSpec } from './weapon.ts'

/** One of an entity's weapons, as it was when it was put away. */
interface Carried {
  spec: WeaponSpec
  ammo: number
  reloadedAt: number
}

/** Everyone's weapons, by entity id. */
export interface Armory {
  weapon: Weapon
  /** The one in hand. */
  specs: (WeaponSpec | undefined)[]
  carried: (Carried[] | undefined)[]
}

const fresh = (spec: WeaponSpec): Carried => ({
  spec,
  ammo: spec.ammo ?? spec.magazine ?? Infinity,
  reloadedAt: -Infinity,
})

function takeInHand({ weapon, specs }: Armory, eid: number, index: number, carried: Carried[]): void {
  weapon.held[eid] = index
  weapon.ammo[eid] = carried[index].ammo
  weapon.reloadedAt[eid] = carried[index].reloadedAt
  specs[eid] = carried[index].spec
}

/** Gives an entity these weapons, loaded and ready, with the one at `index` in hand. */
export function issueWeapons(armory: Armory, eid: number, specs: WeaponSpec[], index: number): void {
  const carried = specs.map(fresh)
  armory.carried[eid] = carried
  armory.weapon.readyAt[eid] = -Infinity
  takeInHand(armory, eid, index, carried)
}

/** An armory whose only row, 0, is a copy of an entity's. */
export function copyWeapons({ weapon, specs, carried }: Armory, eid: number): Armory {
  const copy = createWeapon(1)
  for (const key of Object.keys(copy) as (keyof Weapon)[]) copy[key][0] = weapon[key][eid]
  return { weapon: copy, specs: [specs[eid]], carried: [carried[eid]?.map((each) => ({ ...each }))] }
}

/** Takes another weapon in hand. The last shot's cooldown stands, so that swapping gains no shot. False if there is none such. */
export function selectWeapon(armory: Armory, eid: number, index: number): boolean {
  const { weapon } = armory
  const carried = armory.carried[eid]
  if (!(carried && Number.isInteger(index) && index >= 0 && index < carried.length)) return false
  const last = carried[weapon.held[eid]]
  last.ammo = weapon.ammo[eid]
  last.reloadedAt = weapon.reloadedAt[eid]
  takeInHand(armory, eid, index, carried)
  return true
}

/** Starts a reload of the weapon in hand. False if there is nothing to reload. */
export function startReload({ weapon, specs }: Armory, eid: number, now: number): boolean {
  const spec = specs[eid]
  if (spec?.magazine === undefined || weapon.ammo[eid] >= spec.magazine) return false
  // It starts when the last shot was due, which may lie ahead if that came early.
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

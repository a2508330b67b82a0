// The server's half of `syncWeapons`: acts on a client's commands, and tells it of every change to its weapons.
import { type Carried, optionsOf, type WeaponSpec } from '../../api/driver.ts'
import { ITEM } from '../channel/queue.ts'
import { keyOf } from '../weapon-key.ts'
import { readWeaponCommand, type WeaponRow, writeWeaponsUpdate } from '../wire/weapons.ts'
import type { ServerContext } from './context.ts'
import { type Session, sendItem } from './session.ts'

/** An entity's weapons, in the form in which they are sent. */
export interface Loadout {
  readonly held: number
  readonly isFresh: 0 | 1
  readonly specs: WeaponSpec[]
  readonly rows: WeaponRow[]
}

/** Acts on one command, unless the game refuses it. Either way the client is told the outcome on this tick. */
export function obeyWeaponCommand(context: ServerContext, session: Session, bytes: Uint8Array): void {
  const { settings, plugin } = context
  const { connection, entity, weapons } = session
  const command = settings.syncWeapons ? readWeaponCommand(bytes) : undefined
  weapons.commands++
  if (command === undefined) return void session.drops.message++
  // A watcher's arsenal shows the watched player's weapons, so its commands are not meant for its own.
  if (entity === undefined || session.watch) return
  if (command === 'reload') reload(context, session, entity)
  else if (command < plugin.carriedBy(entity).length && (settings.onSelect?.(connection, command) ?? true))
    plugin.select(session.timing.player, entity, command)
}

const keys = /* @__PURE__ */ new WeakMap<WeaponSpec, number>()

/** Whether a weapon is of the kind that a client shows in its hand. One that has named none fires whatever it holds. */
export function isShownInHand({ weapons: { key } }: Session, spec: WeaponSpec): boolean {
  if (key === undefined) return true
  if (!keys.has(spec)) keys.set(spec, keyOf(optionsOf(spec)))
  return keys.get(spec) === key
}

function reload({ settings, rewind, plugin }: ServerContext, { connection }: Session, entity: number): void {
  const { Weapon } = rewind.components
  const inHand = plugin.carriedBy(entity).at(Weapon.held[entity])
  if (inHand?.spec.magazine === undefined || inHand.ammo >= inHand.spec.magazine) return
  const { ammo } = inHand
  const wanted = inHand.spec.magazine - ammo
  const rounds = Math.floor(Math.min(settings.onReload?.(connection, wanted) ?? wanted, wanted))
  if (rounds > 0 && rewind.reload(entity)) Weapon.ammo[entity] = ammo + rounds
}

/** Four decimals keep an update short. */
const rounded = (value: number): number | null => (Number.isFinite(value) ? Math.round(value * 1e4) / 1e4 : null)

const rowOf = ({ ammo, reloadedAt, bloomDegrees, bloomTime }: Carried): WeaponRow => [
  rounded(ammo),
  rounded(reloadedAt),
  rounded(bloomDegrees) ?? 0,
  rounded(bloomTime) ?? 0,
]

const isSame = (list: readonly unknown[], other: readonly unknown[] | undefined): boolean =>
  list.length === other?.length && list.every((item, index) => item === other[index])

/** What an entity carries now. It is `last` itself if nothing has changed since that. */
export function loadoutOf({ plugin, rewind }: ServerContext, entity: number | undefined, last?: Loadout): Loadout {
  const { Weapon } = rewind.components
  const carried = plugin.carriedBy(entity ?? -1)
  const held = carried.length > 0 ? Weapon.held[entity ?? -1] : 0
  const isFresh = Weapon.readyAt[entity ?? -1] === -Infinity ? 1 : 0
  const specs = carried.map(({ spec }) => spec)
  const rows = carried.map(rowOf)
  const isUnchanged =
    held === last?.held &&
    isFresh === last.isFresh &&
    isSame(specs, last.specs) &&
    rows.every((row, index) => isSame(row, last.rows[index]))
  return isUnchanged ? last : { held, isFresh, specs, rows }
}

/** The same weapons, with their timers later by `delayMs`. */
export const delayed = (loadout: Loadout, delayMs: number): Loadout => ({
  ...loadout,
  rows: loadout.rows.map(([ammo, reloadedAt, bloomDegrees, bloomTime]) => [
    ammo,
    rounded((reloadedAt ?? -Infinity) + delayMs),
    bloomDegrees,
    rounded(bloomTime + delayMs) ?? 0,
  ]),
})

/** Sends a client what has changed in the weapons that it is shown, and how many of its shots and commands that covers. */
export function sendWeapons(session: Session, { held, isFresh, specs, rows }: Loadout): void {
  const { shots, weapons: told } = session
  const head = [shots.received - shots.waiting.length, told.commands, held, isFresh] as const
  const changed = rows.map((row, index) => (isSame(row, told.rows[index]) ? 0 : row))
  const hasSameWeapons = isSame(specs, told.specs)
  if (hasSameWeapons && isSame(head, told.head) && !changed.some(Boolean)) return
  Object.assign(told, { head, specs, rows })
  const update = hasSameWeapons
    ? writeWeaponsUpdate([...head, changed])
    : writeWeaponsUpdate([...head, changed, specs.map(optionsOf)])
  sendItem(session, { kind: ITEM.weapons, bytes: update })
}

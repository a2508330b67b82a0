// The server's half of `syncWeapons`: acts on a client's commands, and tells it of every change to its weapons.
import { type Carried, optionsOf, type WeaponSpec } from '../../api/driver.ts'
import { ITEM } from '../channel/queue.ts'
import { readWeaponCommand, type WeaponRow, writeWeaponsUpdate } from '../wire/weapons.ts'
import type { ServerContext } from './context.ts'
import { type Session, sendItem } from './session.ts'

/** Acts on one command, unless the game refuses it. Either way the client is told the outcome on this tick. */
export function obeyWeaponCommand(context: ServerContext, session: Session, bytes: Uint8Array): void {
  const { settings, rewind, plugin } = context
  const { connection, entity, weapons } = session
  const command = settings.syncWeapons ? readWeaponCommand(bytes) : undefined
  weapons.commands++
  if (command === undefined) return void session.drops.message++
  if (entity === undefined) return
  if (command === 'reload') reload(context, session, entity)
  else if (command < plugin.carriedBy(entity).length && (settings.onSelect?.(connection, command) ?? true))
    rewind.select(entity, command)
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

/** Sends a client what has changed in its weapons, and how many of its shots and commands that covers. */
export function sendWeapons({ plugin, rewind }: ServerContext, session: Session): void {
  const { entity = -1, shots, weapons: told } = session
  const { Weapon } = rewind.components
  const carried = plugin.carriedBy(entity)
  const held = carried.length > 0 ? Weapon.held[entity] : 0
  const isFresh = Weapon.readyAt[entity] === -Infinity ? 1 : 0
  const head = [shots.received - shots.waiting.length, told.commands, held, isFresh] as const
  const specs: WeaponSpec[] = carried.map(({ spec }) => spec)
  const rows = carried.map(rowOf)
  const changed = rows.map((row, index) => (isSame(row, told.rows[index]) ? 0 : row))
  const hasSameWeapons = isSame(specs, told.specs)
  if (hasSameWeapons && isSame(head, told.head) && !changed.some(Boolean)) return
  Object.assign(told, { head, specs, rows })
  const update = hasSameWeapons
    ? writeWeaponsUpdate([...head, changed])
    : writeWeaponsUpdate([...head, changed, specs.map(optionsOf)])
  sendItem(session, { kind: ITEM.weapons, bytes: update })
}

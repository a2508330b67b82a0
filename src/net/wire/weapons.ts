// What keeps a client's weapons in step with the server's. Both directions travel as JSON, in the reliable queue.

import * as v from 'valibot'
import type { WeaponOptions } from '../../api/driver.ts'
import { finite, whole } from '../../check.ts'
import { readMessage, writeMessage } from './message.ts'

/** A client's request: the index of the weapon to take in hand, or a reload of the one that is. */
export type WeaponCommand = number | 'reload'

/** One weapon's state. `ammo` is null if it has no magazine, and `reloadedAt` if it has never been reloaded. */
export type WeaponRow = [ammo: number | null, reloadedAt: number | null, bloomDegrees: number, bloomTime: number]

/** A player's weapons on the server, after so many of its shots and commands. Times are on the server's clock. */
export interface WeaponsState {
  shots: number
  commands: number
  held: number
  /** Whether they are just as they were handed out, with no cooldown running. */
  isFresh: boolean
  weapons: WeaponOptions[]
  rows: WeaponRow[]
}

/** A state with what has not changed since the last left out: the list of weapons, and each row, which is then 0. */
export type WeaponsUpdate = [
  shots: number,
  commands: number,
  held: number,
  isFresh: 0 | 1,
  rows: (WeaponRow | 0)[],
  weapons?: WeaponOptions[],
]

const count = /* @__PURE__ */ whole(0, Number.MAX_SAFE_INTEGER)
const row = /* @__PURE__ */ v.tuple([v.nullable(finite), v.nullable(finite), finite, finite])
const updateSchema = /* @__PURE__ */ v.tuple([
  count,
  count,
  count,
  count,
  v.array(v.union([v.literal(0), row])),
  v.optional(v.array(v.unknown())),
])

/** An item of the queue holds more than this, and the longest list of weapons less. */
const LIMITS = { length: 180_000, depth: 8 }

/** The bytes of a command. */
export const writeWeaponCommand = (command: WeaponCommand): Uint8Array => writeMessage(command, LIMITS)

/** The command in these bytes, if they hold one. */
export function readWeaponCommand(bytes: Uint8Array): WeaponCommand | undefined {
  const command = readMessage(bytes, { length: 8, depth: 0 })
  return command === 'reload' || (Number.isInteger(command) && Number(command) >= 0)
    ? (command as WeaponCommand)
    : undefined
}

/** The bytes of an update. */
export const writeWeaponsUpdate = (update: WeaponsUpdate): Uint8Array => writeMessage(update, LIMITS)

/** The state that follows from an update, if the bytes hold one. `weapons` is the same array while the list is unchanged. */
export function readWeaponsUpdate(bytes: Uint8Array, last: WeaponsState | undefined): WeaponsState | undefined {
  const update = readMessage(bytes, LIMITS)
  if (!v.is(updateSchema, update)) return undefined
  const [shots, commands, held, isFresh, changed, weapons = last?.weapons ?? []] = update as WeaponsUpdate
  const rows = changed.flatMap((row, index) => (row ? [row] : (last?.rows.slice(index, index + 1) ?? [])))
  if (rows.length !== weapons.length || held >= Math.max(rows.length, 1)) return undefined
  return { shots, commands, held, isFresh: isFresh === 1, weapons, rows }
}

// Under `syncWeapons`, a client says which weapon it is showing in its hand, in order with its shots. So the server can
// refuse a shot that was meant for another weapon, however late the client heard of the change.
import type { WeaponOptions } from '../api/driver.ts'
import { hashOf } from './protocol.ts'
import { type MessageLimits, readMessage, writeMessage } from './wire/message.ts'

const LIMITS: MessageLimits = { length: 10, depth: 0 }

/** A number that tells one kind of weapon from another. It is the same after a respawn, and with any count of rounds. */
export const keyOf = (weapon: WeaponOptions): number => hashOf({ ...weapon, ammo: undefined })

/** The bytes of a key. */
export const writeKey = (key: number): Uint8Array => writeMessage(key, LIMITS)

/** The key in these bytes. If they hold none, it is one that no weapon has. */
export function readKey(bytes: Uint8Array): number {
  const key = readMessage(bytes, LIMITS)
  return typeof key === 'number' ? key : NaN
}

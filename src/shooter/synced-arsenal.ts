// Keeps a client's weapons in step with the server's, as movement is: each word from the server replaces what the client
// has, and the shots and commands that the server had yet to hear of are then run again on top of it.

import { type Arsenal, arsenalOver, createOwnTable, OWN, ownInHand } from '../combat/arsenal.ts'
import { addBloom } from '../combat/bloom.ts'
import { checkWeapon, checkWeapons, type WeaponOptions, type WeaponSpec } from '../combat/weapon.ts'
import { fresh, selectWeapon, startReload, takeInHand, type WeaponTable } from '../combat/weapon-table.ts'
import { ITEM } from '../net/channel/queue.ts'
import type { Effects } from '../net/client/effects.ts'
import type { NetClient } from '../net/client/types.ts'
import { keyOf, writeKey } from '../net/weapon-key.ts'
import { type WeaponCommand, type WeaponsState, writeWeaponCommand } from '../net/wire/weapons.ts'

/** An arsenal that follows the server, if the server has `syncWeapons`. */
export interface SyncedArsenal {
  readonly arsenal: Arsenal
  /** Tells the server which weapon the shots from now on are meant for, if that has changed. Call it before each. */
  nameWeapon(): void
  /** Call it for each shot that the arsenal has let through, with the number that it was sent under. */
  noteShot(shot: number): void
  /** Takes in the server's newest word, if there is any. */
  follow(): void
}

/** A shot or a command that the server's last word did not cover. */
interface Pending {
  kind: 'shots' | 'commands'
  number: number
  redo(): void
}

/** Stands in the hand of a player who has no weapon. It has no rounds, so it never fires. */
const EMPTY_HANDS: WeaponOptions = { damage: 0, range: 1, cooldownMs: 0, ammo: 0 }

/** Starts with the weapons that are `given`, if any. A function cannot be sent, so they also supply each `spreadOf`. */
export function createSyncedArsenal(
  client: NetClient,
  { weapons: link, settings }: Effects,
  given: WeaponOptions | readonly WeaponOptions[] | undefined,
): SyncedArsenal {
  const known = checkWeapons(given ?? EMPTY_HANDS)
  const table = createOwnTable(known)
  const arsenal = arsenalOver(table)
  const { select, reload } = arsenal
  let followed: WeaponsState | undefined
  let specs: WeaponSpec[] = []
  let keys: number[] = []
  let pending: Pending[] = []

  function send(command: WeaponCommand, redo: () => void): true {
    if (!followed) return true
    link.send({ kind: ITEM.weaponCommand, bytes: writeWeaponCommand(command) })
    pending.push({ kind: 'commands', number: ++link.commands, redo })
    nameWeapon()
    return true
  }

  function nameWeapon(): void {
    const key = keys.at(arsenal.held)
    if (key === undefined || key === link.key) return
    link.key = key
    link.send({ kind: ITEM.weaponKey, bytes: writeKey(key) })
  }

  function follow(): void {
    const { state } = link
    if (state === undefined || state === followed) return
    if (state.weapons !== followed?.weapons) {
      keys = state.weapons.map(keyOf)
      specs = state.weapons.map((weapon, index) =>
        checkWeapon({
          ...weapon,
          spreadOf: (weapon.name ? known.find(({ name }) => name === weapon.name) : known.at(index))?.spreadOf,
        }),
      )
    }
    followed = state
    pending = pending.filter(({ kind, number }) => number > state[kind])
    // A shot that leaves now reaches the server a view delay and a round trip after the moment on screen.
    const { viewDelayMs, rttMs } = client.stats
    load(table, specs, state, settings.now() - (client.viewTime + viewDelayMs + rttMs))
    if (state.isFresh && !pending.some(({ kind }) => kind === 'shots')) table.weapon.readyAt[OWN] = -Infinity
    for (const { redo } of pending) redo()
    nameWeapon()
  }

  function noteShot(number: number): void {
    const { viewTime } = client
    const { key } = link
    const redo = (): void => {
      if (keys[arsenal.held] !== key || !(arsenal.ammo >= 1)) return
      arsenal.ammo--
      addBloom(ownInHand(table), viewTime)
    }
    if (followed) pending.push({ kind: 'shots', number, redo })
  }

  arsenal.select = (index) => select(index) && send(index, () => selectWeapon(table, OWN, index))
  arsenal.reload = (now) => reload(now) && send('reload', () => redoReload(table, now))
  return { arsenal, nameWeapon, noteShot, follow }
}

/** The cooldown is that of a later shot by now, which must not delay this reload. */
function redoReload(table: WeaponTable, startedAt: number): void {
  const { readyAt } = table.weapon
  const ready = readyAt[OWN]
  readyAt[OWN] = -Infinity
  startReload(table, OWN, startedAt)
  readyAt[OWN] = ready
}

/** Replaces all but the cooldown. `offsetMs` turns a time of the server's into the client's. */
function load(table: WeaponTable, specs: WeaponSpec[], { rows, held }: WeaponsState, offsetMs: number): void {
  const carried = specs.map((spec, index) => {
    const [ammo, reloadedAt, bloomDegrees, bloomTime] = rows[index]
    const timers = { reloadedAt: (reloadedAt ?? -Infinity) + offsetMs, bloomDegrees, bloomTime }
    return { ...fresh(spec), ...timers, ammo: ammo ?? Infinity }
  })
  if (carried.length === 0) carried.push(fresh(checkWeapon(EMPTY_HANDS)))
  table.carried[OWN] = carried
  takeInHand(table, OWN, held, carried)
}

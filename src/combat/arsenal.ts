import { check, finite, rewindError } from '../check.ts'
import { createWeapon } from '../components/Weapon.ts'
import { blankVec3, readDirection, type Vec3, type Vec3Like } from '../geometry/vector.ts'
import { addBloom, bloomAt } from './bloom.ts'
import { weaponsOf } from './inventory.ts'
import { patternOf, scatterPellets, spreadFor } from './pattern.ts'
import { checkWeapons, type SpreadShot, slopeOf, type WeaponOptions, type WeaponSpec } from './weapon.ts'
import {
  type Carried,
  carriedBy,
  inHandOf,
  issueWeapons,
  pullTrigger,
  selectWeapon,
  startReload,
  type WeaponTable,
} from './weapon-table.ts'

/** One player's weapons on their client, under the server's rules. Times are milliseconds on any one clock. */
export interface Arsenal {
  /** Which weapon is in hand, from 0. */
  readonly held: number
  /** That weapon, with its defaults filled in. */
  readonly weapon: WeaponSpec
  /** As `rewind.weaponsOf`. */
  readonly weapons: WeaponOptions[]
  /** Rounds left in its magazine. Write it when the server hands out rounds. */
  ammo: number
  /** When it can next fire, if it has a round. */
  readonly readyAt: number
  /** When its last reload ends, or ended. Its `ammo` is full from the reload's start. */
  readonly reloadedAt: number
  /** As `rewind.select`. */
  select(index: number): boolean
  /** As `rewind.reload`. */
  reload(now: number): boolean
  /**
   * Spends a round if the weapon is ready, and says whether it did. While the trigger stays down, pass the last frame's
   * time as `heldSince` and call this until it is false: the weapon then keeps its rate at any frame rate. For a
   * weapon with `bloom`, pass as `viewTime` the moment on screen, which the server gets as the shot's echo.
   */
  fire(now: number, heldSince?: number, viewTime?: number): boolean
  /** The degrees that `bloom` would add to a shot at the moment `viewTime`, for drawing a crosshair. */
  bloomAt(viewTime: number): number
  /** Each pellet's direction in the last shot. They are the server's if the weapon's `pattern` is "shared", and else only look alike. */
  directions(shot: SpreadShot & { direction: Vec3Like }): Vec3[]
  /** Fills every weapon and ends every wait, as `rewind.respawn` does. */
  reset(): void
}

/** The player's row in a table of their own. */
export const OWN = 0
/** A held trigger makes up for no more of a hitch than this, which the server takes for jitter. */
const LONGEST_FRAME_MS = 100

/** Runs the weapons that the server gave to `equip`, so that a client knows when it may fire and with how many rounds. */
export function createArsenal(weapons: WeaponOptions | readonly WeaponOptions[]): Arsenal {
  return arsenalOver(createOwnTable(checkWeapons(weapons)))
}

/** A table that holds these weapons in the row `OWN`. */
export function createOwnTable(specs: WeaponSpec[]): WeaponTable {
  const table: WeaponTable = { weapon: createWeapon(1), specs: [], carried: [] }
  issueWeapons(table, OWN, specs, 0)
  return table
}

/** The weapon in the player's hand. There always is one. */
export const ownInHand = (table: WeaponTable): Carried => inHandOf(table, OWN) as Carried

/** The calls of an arsenal, on a table that `createOwnTable` made. */
export function arsenalOver(table: WeaponTable): Arsenal {
  const state = table.weapon
  const inHand = (): WeaponSpec => ownInHand(table).spec
  const timeIn = (now: number): number => check('the time', finite, now)
  let lastBloom = 0

  function pull(now: number, heldSince: number): boolean {
    const earliest = Math.min(timeIn(now), Math.max(timeIn(heldSince), now - LONGEST_FRAME_MS))
    if (inHand().cooldownMs > 0) return pullTrigger(state, OWN, inHand(), earliest, now) === undefined
    // With no cooldown, a held trigger fires once a frame, so that the caller's loop ends.
    if (heldSince < now && state.readyAt[OWN] === now) return false
    return pullTrigger(state, OWN, inHand(), now, now) === undefined
  }

  return {
    get held(): number {
      return state.held[OWN]
    },
    get weapon(): WeaponSpec {
      return inHand()
    },
    get weapons(): WeaponOptions[] {
      return weaponsOf(table, OWN)
    },
    get ammo(): number {
      return state.ammo[OWN]
    },
    set ammo(rounds: number) {
      state.ammo[OWN] = rounds
    },
    get readyAt(): number {
      return Math.max(state.readyAt[OWN], state.reloadedAt[OWN])
    },
    get reloadedAt(): number {
      return state.reloadedAt[OWN]
    },
    select: (index) => selectWeapon(table, OWN, index),
    reload: (now) => startReload(table, OWN, timeIn(now)),
    fire(now, heldSince = now, viewTime = now): boolean {
      if (!pull(now, heldSince)) return false
      lastBloom = addBloom(ownInHand(table), viewTime)
      return true
    },
    bloomAt: (viewTime) => bloomAt(ownInHand(table), viewTime),
    directions(shot): Vec3[] {
      const { shooter, id, direction } = { ...shot }
      const axis = blankVec3()
      if (!readDirection(axis, direction)) throw rewindError('"direction" must be three finite numbers, not all 0.')
      const weapon = inHand()
      const slope = slopeOf(spreadFor(weapon, shooter, id, lastBloom))
      return scatterPellets(axis, weapon.pellets, slope, patternOf(weapon, id, Math.random))
    },
    reset(): void {
      const specs = carriedBy(table, OWN).map(({ spec }) => spec)
      issueWeapons(table, OWN, specs, state.held[OWN])
    },
  }
}

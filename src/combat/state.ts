import { createPingRow, type PingStat } from '../components/PingStat.ts'
import { createWeapon } from '../components/Weapon.ts'
import type { Vec3 } from '../geometry/vector.ts'
import type { Scene } from '../query/scene.ts'
import type { Timing } from '../timing/view.ts'
import { type Counters, createCounters } from './counters.ts'
import type { Fairness } from './fairness.ts'
import { createPlayer, type Life, type Player } from './player.ts'
import type { ReachOptions } from './reach.ts'
import type { Aim, Impact, Shot, ShotResult } from './shot.ts'
import type { WeaponSpec } from './weapon.ts'
import type { WeaponTable } from './weapon-table.ts'

/** A shot that has passed the library's own checks. */
export interface CheckedShot {
  shooter: number
  origin: Vec3
  /** At length 1. */
  direction: Vec3
  /** The moment that the shooter saw. */
  time: number
}

/** Follows each shot to its verdict, as shot reports do. */
export interface ShotWatcher {
  /** As it arrives, before it draws on the weapon. */
  onArrival(shot: Shot, aim: Aim | undefined): void
  /** Before `RewindQuery` turns to it, and again before `HitscanConfirm` does. */
  onTurn(shot: Shot): void
  /** As it gets its verdict, its cast still open. */
  onVerdict(shot: Shot, result: ShotResult): void
}

/** A verdict that waits for its shot to be due. */
export interface HeldResult {
  shot: Shot
  result: ShotResult
  /** The serial of the newest frame when it was judged. */
  judgedIn: number
}

/** A projectile that the library is flying. */
export interface Airborne {
  readonly shot: Shot
  readonly weapon: WeaponSpec
  readonly gravity: Vec3
  readonly result: ShotResult
  readonly pellet: number
}

/** A room's weapons, and its shots on their way to a verdict. */
export interface Shooting extends WeaponTable {
  /** What each entity was last given by `equip`, which a respawn restores. */
  equipped: (WeaponSpec[] | undefined)[]
  /** Each entity's latest life, by id. Read it through `lifeOf`. */
  lives: (Life | undefined)[]
  /** Fires the shots of every id that the room does not know, so that those share one queue. */
  nobody: Player
  /** Shots that wait for `RewindQuery`, in the order of their arrival. */
  queue: Shot[]
  /** Shots between `RewindQuery` and `HitscanConfirm`. */
  aimed: Shot[]
  heldResults: HeldResult[]
  results: ShotResult[]
  airborne: Airborne[]
  impacts: Impact[]
  /** Each zone and material that a weapon has named, and those of them not yet looked for among the rigs. */
  names: { seen: Set<string>; unchecked: { kind: 'zone' | 'material'; name: string }[] }
  counters: Counters
  watcher: ShotWatcher | undefined
}

/** All of a room that a shot reads or changes. */
export interface Combat extends Shooting, Scene {
  options: Timing &
    ReachOptions & {
      random: () => number
      allowShot?: (shot: CheckedShot) => boolean
    }
  fairness: Fairness
  ping: PingStat
}

/** No weapons and no shots. */
export const createShooting = (): Shooting => ({
  weapon: createWeapon(),
  specs: [],
  carried: [],
  equipped: [],
  lives: [],
  nobody: createPlayer(createPingRow()),
  queue: [],
  aimed: [],
  heldResults: [],
  results: [],
  airborne: [],
  impacts: [],
  names: { seen: new Set(), unchecked: [] },
  counters: createCounters(),
  watcher: undefined,
})

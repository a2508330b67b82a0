import type { PingStat } from '../components/PingStat.ts'
import { createWeapon } from '../components/Weapon.ts'
import type { Vec3 } from '../geometry/vector.ts'
import type { Scene } from '../query/scene.ts'
import type { Sight } from '../query/sight.ts'
import type { Timing } from '../query/view.ts'
import type { Armory } from './armory.ts'
import { type Counters, createCounters } from './counters.ts'
import type { Fairness } from './fairness.ts'
import type { Aim, Shot, ShotResult } from './shot.ts'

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
  onArrival(shot: Shot, aim: Aim | undefined, sight: Sight | undefined): void
  /** Before `RewindQuery` turns to it. */
  onCheck(shot: Shot): void
  /** Before `HitscanConfirm` turns to it. */
  onConfirm(shot: Shot): void
  /** As it gets its verdict, its cast still open. */
  onVerdict(shot: Shot, result: ShotResult): void
}

/** A verdict that waits for its shot to be due. */
export interface HeldResult {
  shot: Shot
  result: ShotResult
  /** The serial and the time of the newest frame when it was judged. */
  judgedIn: number
  judgedAt: number
}

/** A room's weapons, and its shots on their way to a verdict. */
export interface Shooting extends Armory {
  /** The last number given to a weapon's holder. */
  holders: number
  /** Shots that wait for `RewindQuery`, in the order of their arrival. */
  queue: Shot[]
  unarmedQueued: number
  /** Shots between `RewindQuery` and `HitscanConfirm`. */
  aimed: Shot[]
  heldResults: HeldResult[]
  results: ShotResult[]
  /** Each zone and material that a weapon has named, and those of them not yet looked for among the rigs. */
  names: { seen: Set<string>; unchecked: { kind: 'zone' | 'material'; name: string }[] }
  counters: Counters
  watcher: ShotWatcher | undefined
}

/** All of a room that a shot reads or changes. */
export interface Combat extends Shooting, Scene {
  options: Timing & {
    originToleranceExtents: number
    cornerToleranceExtents: number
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
  holders: 0,
  queue: [],
  unarmedQueued: 0,
  aimed: [],
  heldResults: [],
  results: [],
  names: { seen: new Set(), unchecked: [] },
  counters: createCounters(),
  watcher: undefined,
})

import { rewindError } from './check.ts'
import { type Counters, createCounters } from './combat/counters.ts'
import type { Fairness } from './combat/fairness.ts'
import type { Aim, Shot, ShotResult } from './combat/shot.ts'
import type { WeaponSpec } from './combat/weapon.ts'
import { createBoneHistory } from './components/BoneHistory.ts'
import type { Frame } from './components/Frame.ts'
import { createHitbox } from './components/Hitbox.ts'
import { createPingStat, type PingRow, type PingStat } from './components/PingStat.ts'
import { createWeapon, type Weapon } from './components/Weapon.ts'
import { checkOptions, type ResolvedOptions, type RewindOptions } from './options.ts'
import type { Scene } from './query/scene.ts'
import type { Sight } from './query/sight.ts'

/** The four systems, in their order. */
export const SYSTEM_ORDER = ['MovementCommit', 'SnapshotCommit', 'RewindQuery', 'HitscanConfirm'] as const

/** Records the replicated fields in the same step as the bones. The net driver adds one. */
export interface FieldRecorder {
  /** Called with each frame as soon as it is whole. */
  record(frame: Frame): void
  /** Makes an entity's next record a cut. False if it is not replicated. */
  cut(eid: number): boolean
}

/** All the state of one `createRewind`. */
export interface Room extends Scene {
  options: ResolvedOptions
  fairness: Fairness
  ping: PingStat
  /** The rows of `ping` that connections have brought, by entity id. */
  pingRows: Map<number, PingRow>
  weapon: Weapon
  /** Each armed entity's weapon, by entity id. */
  specs: (WeaponSpec | undefined)[]
  /** The last number given to a weapon's holder. */
  holders: number
  lastSystem: (typeof SYSTEM_ORDER)[number] | undefined
  /** The moment that this tick's movement describes. */
  pendingTime: number
  /** The least time between two frames. The net driver raises it, because it tells snapshots apart by their time. */
  leastStepMs: number
  fieldRecorders: FieldRecorder[]
  /** Shots that wait for `RewindQuery`, in the order of their arrival. */
  queue: Shot[]
  unarmedQueued: number
  shotSerial: number
  /** Shots between `RewindQuery` and `HitscanConfirm`. */
  aimed: Shot[]
  results: ShotResult[]
  counters: Counters
  /** Sees each shot as it arrives, before it draws on the weapon. This hook and the next two serve shot reports. */
  onArrival: ((shot: Shot, aim: Aim | undefined, sight: Sight | undefined) => void) | undefined
  /** Told before `RewindQuery`, and again before `HitscanConfirm`, turns to a shot. */
  onTurn: ((shot: Shot) => void) | undefined
  /** Sees each shot as it gets its verdict, its cast still open. */
  observer: ((shot: Shot, result: ShotResult) => void) | undefined
}

/** A room with no entities and no history. */
export function createRoom(given: RewindOptions): Room {
  const { fairness, ...options } = checkOptions(given)
  return {
    history: createBoneHistory(),
    hitbox: createHitbox(),
    occluder: options.occluder,
    hasCover: false,
    options,
    fairness,
    ping: createPingStat(),
    pingRows: new Map(),
    weapon: createWeapon(),
    specs: [],
    holders: 0,
    lastSystem: undefined,
    pendingTime: -Infinity,
    leastStepMs: 0,
    fieldRecorders: [],
    queue: [],
    unarmedQueued: 0,
    shotSerial: 0,
    aimed: [],
    results: [],
    counters: createCounters(),
    onArrival: undefined,
    onTurn: undefined,
    observer: undefined,
  }
}

/** Tells the game of a fault without stopping the tick. */
export function reportError({ options, counters }: Room, sentence: string, cause?: unknown): void {
  const count = ++counters.errors
  const tell = options.onError ?? (count <= 10 || count % 1000 === 0 ? console.error : undefined)
  tell?.(rewindError(sentence, cause === undefined ? undefined : { cause }))
}

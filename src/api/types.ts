import type { Counters } from '../combat/counters.ts'
import type { Fairness } from '../combat/fairness.ts'
import type { Aim, Impact, ShotResult } from '../combat/shot.ts'
import type { WeaponOptions } from '../combat/weapon.ts'
import type { BoneHistory } from '../components/BoneHistory.ts'
import type { Hitbox } from '../components/Hitbox.ts'
import type { PingStat } from '../components/PingStat.ts'
import type { Weapon } from '../components/Weapon.ts'
import type { Vec3Like } from '../geometry/vector.ts'
import type { ResolvedOptions } from '../options.ts'
import type { BonePose } from '../query/body.ts'
import type { Hit } from '../query/cast.ts'
import type { Flight } from '../query/flight.ts'
import type { PoseWriter, Rig, RigJson } from '../rig/format.ts'
import type { Sight } from '../timing/sight.ts'
import type { View } from '../timing/view.ts'
import type { TrackOptions } from './entities.ts'
import type { CastOptions, CatchUpOptions, OverlapOptions } from './queries.ts'

/** A step of the tick. It returns the world that it is given, as `pipe` expects. */
export type System = <World>(world: World) => World

/** The lag compensation of one room. */
export interface RewindCore {
  /** This room's own components. */
  readonly components: { BoneHistory: BoneHistory; Hitbox: Hitbox; PingStat: PingStat; Weapon: Weapon }
  /** Run these each tick, in this order. */
  readonly systems: {
    /** After the game's movement: notes the moment that this tick describes. */
    MovementCommit: System
    /** After physics and animation: records every tracked entity's bones, and the replicated fields, under that moment. */
    SnapshotCommit: System
    /** Checks each queued shot, and gathers the entities near its rays at the moment that its shooter saw. */
    RewindQuery: System
    /** Tests the rays against the rewound hitboxes, and publishes `results`. */
    HitscanConfirm: System
  }
  readonly options: ResolvedOptions
  /** This tick's verdicts, each shooter's in the order of their `fire` calls. The game may keep the array and all in it. */
  readonly results: readonly ShotResult[]
  /** The projectiles with `untilImpact` that ended on this tick. Read it after `HitscanConfirm`, as `results`. */
  readonly impacts: readonly Impact[]
  /** The time of the newest record; NaN before the first. */
  readonly time: number
  readonly counters: Readonly<Counters>
  /** The rules of fairness in force. */
  readonly fairness: Readonly<Fairness>

  /** Checks a rig, pairs it with the function that poses it, and returns an id for `track`. */
  defineRig(rig: Rig | RigJson, write: PoseWriter): number
  /** Records an entity from the next `SnapshotCommit` on. Call it again to change the rig in mid-life. */
  track(eid: number, rig: number, options?: TrackOptions): void
  /** Forgets an entity: its history, its weapon, its round trip and its queued shots. */
  untrack(eid: number): void
  /** The next record of a tracked or replicated entity is not blended with its last. */
  teleport(eid: number): void
  /** The entity is dead until `respawn`: it cannot be hit from its next record on, and cannot start a shot. */
  kill(eid: number): void
  /** A new life starts with the entity's next record. No earlier record can be hit, and its weapons are as equipped. */
  respawn(eid: number): void
  /** The longest side of the box round an entity's hitboxes, in world units; 0 if it is not tracked. */
  extentOf(eid: number): number
  /** A count that rises with each teleport, respawn and jump of a tracked entity, for a game's own replication. */
  cutsOf(eid: number): number

  /** Hands an entity a weapon, or a list of them with the first in hand, in place of any that it had. */
  equip(eid: number, weapon: WeaponOptions | readonly WeaponOptions[]): void
  /** An entity's weapons in order, each with its rounds in `ammo`. They are copies. Empty if it is unarmed. */
  weaponsOf(eid: number): WeaponOptions[]
  /** Adds a weapon to an armed entity's list, or puts it at `index`. Returns the one that it replaced, as `drop` would. */
  pickUp(eid: number, weapon: WeaponOptions, index?: number): WeaponOptions | undefined
  /**
   * Takes away the weapon at `index`, by default the one in hand, and returns it with its rounds, ready for `pickUp`.
   * Later ones move down a place. Undefined if there is none such, or if it is the entity's only weapon.
   */
  drop(eid: number, index?: number): WeaponOptions | undefined
  /** Takes another of its weapons in hand. `index` may be anything that a client sent: false if there is none such. */
  select(eid: number, index: number): boolean
  /** Starts a reload of the weapon in hand. False if it has no magazine or that is full. */
  reload(eid: number): boolean
  /** Takes one measured round trip, in milliseconds. What is not a number from 0 to 60,000 is ignored. */
  reportRtt(eid: number, rttMs: number): void
  /**
   * Takes the moment that a client says it is drawing. Call it as each packet arrives, after that packet's shots. What
   * is not a finite number is ignored.
   */
  reportEcho(eid: number, echo: number): void
  /**
   * Queues a shot. Call it when the message arrives; `aim` may be anything that a client sent. The verdict is in
   * `results` after the next `HitscanConfirm`, or a later one if the shot came before its weapon was ready. False if
   * the shooter has 256 shots waiting for their results already.
   */
  fire(eid: number, aim: Aim, sight?: Sight): boolean
  /** Changes the named rules of fairness. */
  setFairness(rules: Partial<Fairness>): void

  /** The world as a player sees it now. Every query takes this in place of a time. */
  viewOf(eid: number, sight?: Sight): View
  /** The nearest hit of a ray, short of any wall. */
  raycast(time: number | View, origin: Vec3Like, direction: Vec3Like, options?: CastOptions): Hit | null
  /** Each entity's nearest hit along a ray, short of any wall, nearest first. */
  raycastAll(time: number | View, origin: Vec3Like, direction: Vec3Like, options?: CastOptions): Hit[]
  /** The first hit of a travelling sphere. Its `distance` is the way that the centre travelled. */
  sweepSphere(
    time: number | View,
    origin: Vec3Like,
    direction: Vec3Like,
    radius: number,
    options?: CastOptions,
  ): Hit | null
  /** Each entity's nearest point within a sphere, nearest first. */
  overlapSphere(time: number | View, center: Vec3Like, radius: number, options?: OverlapOptions): Hit[]
  /** Flies a projectile from `time` to the present. `velocity` is in world units a second. Null if a number is not finite. */
  catchUp(time: number | View, origin: Vec3Like, velocity: Vec3Like, options?: CatchUpOptions): Flight | null
  /** Where a bone was, in this life or an earlier one. Null if the entity had no record of it then. */
  boneAt(time: number | View, eid: number, bone: string): BonePose | null
}

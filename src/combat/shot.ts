import type { Vec3, Vec3Like } from '../geometry/vector.ts'
import type { Cast, Hit } from '../query/cast.ts'
import type { Flight } from '../query/flight.ts'
import type { View } from '../timing/view.ts'
import type { Life, Player, ShownLife } from './player.ts'
import type { WeaponSpec } from './weapon.ts'

/** All that a client says about a shot. It carries no clock reading. */
export interface Aim {
  origin: Vec3Like
  /** Of any length. */
  direction: Vec3Like
}

/** Every reason for which a shot is rejected. */
export const REJECTIONS = [
  'unbound',
  'unarmed',
  'not-finite',
  'queue-full',
  'too-fast',
  'out-of-ammo',
  'reloading',
  'dead',
  'removed',
  'untracked',
  'vetoed',
  'error',
] as const

/** Why a shot was rejected. */
export type Rejection = (typeof REJECTIONS)[number]

/** Every reason for which a hit is denied. */
export const DENIALS = ['invulnerable', 'cover'] as const

/** Where one pellet of a shot met an entity. */
export interface ShotHit extends Hit {
  /** Which of the weapon's pellets, from 0. */
  pellet: number
  /** For the game to apply. */
  damage: number
}

/** A hit that a rule took away. */
export interface DeniedHit extends ShotHit {
  /** The rule of fairness. */
  reason: (typeof DENIALS)[number]
}

/** Where one pellet of a shot met a wall of the `occluder`, or cover that is on none of its weapon's layers. */
export interface WallHit {
  pellet: number
  distance: number
  point: Vec3
  /** Empty if the `occluder` named none. */
  material: string
  /** Out of the wall or the cover, at length 1, unless the `occluder` gave none. */
  normal?: Vec3
  /** Whether the pellet went on through it. */
  isPierced: boolean
  /** The cover, if it was not a wall. */
  entity?: number
}

/** The verdict on one shot. */
export interface ShotResult {
  /** The entity that fired. If a net player's entity has been removed since, this is the player's new one, or −1. */
  shooter: number
  /** The `id` of the shot's `Sight`, if it had one. */
  id: number | undefined
  status: 'hit' | 'miss' | 'rejected'
  /** Why it was rejected. */
  reason: Rejection | undefined
  /** The time at which it was judged. */
  time: number
  /** Which of the shooter's weapons fired, from 0. */
  weapon: number
  /** Where it started, which is at the shooter's body. Meaningless if it was rejected as `not-finite`. */
  origin: Vec3
  /** Each pellet's, at length 1. Empty if it was rejected. */
  directions: readonly Vec3[]
  /** The walls that its pellets reached: by pellet, then nearest first. For a projectile, see its flight instead. */
  walls: readonly WallHit[]
  /** By pellet, then nearest first. One pellet hits one entity at most once. */
  hits: ShotHit[]
  /** Hits that do not count. They still stop the bullet. */
  denied: readonly DeniedHit[]
  /** For a projectile weapon, each pellet's flight. */
  projectiles: readonly Flight[]
}

/** The end of one projectile's flight. It is not a verdict: its shot had one when it was fired. */
export interface Impact {
  /** −1 if the shooter has been removed since. */
  shooter: number
  /** The result of its shot, and which of that shot's pellets it was. */
  result: ShotResult
  pellet: number
  /** The `name` of the weapon that fired it, which the shooter may no longer have. */
  name: string | undefined
  /** It ended on an entity, on a wall, or at the end of its range. */
  status: 'hit' | 'wall' | 'spent'
  /** Where and when its centre stopped, which is the middle of a blast. At a wall that is just on the near side. */
  point: Vec3
  time: number
  /** The entity that it struck. */
  entity: number | undefined
  /** The direct hit, for the game to apply. Empty if it struck while catching up, since `result.hits` has it then. */
  hits: readonly ShotHit[]
  denied: readonly DeniedHit[]
}

/** A wall on a pellet's line. */
export interface MetWall {
  distance: number
  material: string
  normal: Vec3 | undefined
  /** The share of its damage that the pellet keeps; 0 if the wall stops it. */
  keep: number
}

/** A shot between its arrival and its verdict. */
export interface Shot {
  player: Player
  /** As in its result. */
  shooter: number
  /** The life in which it was fired, if there was one. */
  life: Life | undefined
  /** The same as its client named it, if it came through the net driver. */
  shownLife: ShownLife | undefined
  /** How much time the inputs that its client had made by then stand for; 0 without the net driver. */
  inputMs: number
  view: View
  id: number | undefined
  origin: Vec3
  /** At length 1. */
  direction: Vec3
  /** The weapon in hand when the shot was queued, and its index. */
  weapon: WeaponSpec | undefined
  held: number
  spreadDegrees: number
  /** Picks the pattern of its pellets. */
  pattern: number
  /** What the weapon's function for the spread threw. */
  fault: { cause: unknown } | undefined
  /** When its result may be published; −Infinity if nothing keeps it. */
  dueAt: number
  /** How long it was too early for its weapon. */
  waitMs: number
  reason: Rejection | undefined
  /** Its rays and candidates, from `RewindQuery` on. */
  cast: Cast | undefined
  directions: readonly Vec3[]
  /** By pellet, if the game has walls. */
  walls: MetWall[][] | undefined
  onResult: ((result: ShotResult) => void) | undefined
}

/** Stands for every empty list in a result that nothing is added to. */
export const NONE: readonly never[] = Object.freeze([])

/** A shot whose aim is yet to be written. */
export const createShot = (player: Player, view: View, id: number | undefined): Shot => ({
  player,
  shooter: view.viewer,
  life: undefined,
  shownLife: undefined,
  inputMs: 0,
  view,
  id,
  // `blankVec3` mostly makes long-lived vectors, so the engine would put these in the heap that is slow to collect.
  origin: [0.5, 0.5, 0.5],
  direction: [0.5, 0.5, 0.5],
  weapon: undefined,
  held: 0,
  spreadDegrees: 0,
  pattern: 0,
  fault: undefined,
  dueAt: -Infinity,
  waitMs: 0,
  reason: undefined,
  cast: undefined,
  directions: NONE,
  walls: undefined,
  onResult: undefined,
})

import * as v from 'valibot'
import { callback, fields, flag, nonNegative, oneOf } from '../check.ts'
import type { Vec3Like } from '../geometry/vector.ts'
import { isWalls, type Walls } from '../walls/walls.ts'

/**
 * One value for everyone, or a function that gives the greatest value that an entity can have in the next `aheadMs`.
 * It is asked for each snapshot.
 */
export type Limit = number | ((eid: number, aheadMs: number) => number)

/** A ball of smoke that nobody can see through. */
export interface Smoke {
  center: Vec3Like
  radius: number
}

const limit: v.GenericSchema<Limit> = v.lazy((value) => (typeof value === 'function' ? callback<Limit>() : nonNegative))

const schema = fields({
  /** What `createWalls` returned, floors and ceilings included. No player or camera may pass through them. */
  walls: v.custom<Walls>(isWalls, 'what createWalls returned'),
  /** The fastest that a player moves along the ground. */
  maxSpeed: limit,
  /** The fastest that a player rises, by a jump or on stairs. Default `maxSpeed`. */
  maxRiseSpeed: v.optional(limit),
  /** The fastest that a player falls. Default: three times `maxSpeed`. */
  maxFallSpeed: v.optional(limit),
  /** How far from the player's head the camera can be, as in third person. Default 0. */
  cameraDistance: v.optional(limit, 0),
  /** Gives the smoke that there is now. It is asked on each tick. Default: none. */
  smoke: v.optional(callback<() => Iterable<Smoke>>()),
  /** Which way is up. Default "y". */
  up: v.optional(oneOf('x', 'y', 'z', '-x', '-y', '-z'), 'y'),
  /** A player who is this near is sent through any wall, so that their steps can be heard. Default 0. */
  showWithin: v.optional(nonNegative, 0),
  /** Whether teammates are sent through any wall. Default true. */
  showTeam: v.optional(flag, true),
})

/** What the fog of war may count on. Lengths are in world units, and speeds in those a second. */
export interface FogOptions extends v.InferInput<typeof schema> {}

/** The fog's options, checked. */
export type FogSettings = v.InferOutput<typeof schema>

/** The `fog` option of a net server. */
export const fogOption: v.GenericSchema<FogOptions, FogSettings> = schema

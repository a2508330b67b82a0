import * as v from 'valibot'
import { fields, flag, nonNegative, oneOf, positive } from '../check.ts'
import type { Walls } from '../walls/walls.ts'

/** What the fog of war may count on. Lengths are in world units, and speeds in those a second. */
export interface FogOptions {
  /** What `createWalls` returned, floors and ceilings included. No player or camera may pass through them. */
  walls: Walls
  /** The fastest that a player or a door moves along the ground. */
  maxSpeed: number
  /** The fastest that a player rises, by a jump or on stairs. Default `maxSpeed`. */
  maxRiseSpeed?: number
  /** The fastest that a player falls. Default: three times `maxSpeed`. */
  maxFallSpeed?: number
  /** Which way is up. Default "y". */
  up?: 'x' | 'y' | 'z' | '-x' | '-y' | '-z'
  /** How far outside the player's body the camera can be, as in third person. Default 0. */
  cameraDistance?: number
  /** A player who is this near is sent through any wall, so that their steps can be heard. Default 0. */
  showWithin?: number
  /** Whether teammates are sent through any wall. Default true. */
  showTeam?: boolean
}

/** The fog's options, with the defaults filled in. */
export type FogSettings = Required<FogOptions>

const isWalls = (value: unknown): boolean => Array.isArray(Object(value).boxes) && 'occluder' in Object(value)

/** The `fog` option of a net server. */
export const fogOption = v.pipe(
  fields({
    walls: v.custom<Walls>(isWalls, 'what createWalls returned'),
    maxSpeed: positive,
    maxRiseSpeed: v.optional(nonNegative),
    maxFallSpeed: v.optional(nonNegative),
    up: v.optional(oneOf('x', 'y', 'z', '-x', '-y', '-z'), 'y'),
    cameraDistance: v.optional(nonNegative, 0),
    showWithin: v.optional(nonNegative, 0),
    showTeam: v.optional(flag, true),
  }),
  v.transform(
    (fog): FogSettings => ({
      ...fog,
      maxRiseSpeed: fog.maxRiseSpeed ?? fog.maxSpeed,
      maxFallSpeed: fog.maxFallSpeed ?? 3 * fog.maxSpeed,
    }),
  ),
)

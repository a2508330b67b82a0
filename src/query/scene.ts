import { vec3 } from 'gl-matrix'
import type { BoneHistory } from '../components/BoneHistory.ts'
import type { Hitbox } from '../components/Hitbox.ts'
import { blankVec3, type Vec3 } from '../geometry/vector.ts'
import type { Moment } from './moment.ts'

/** A wall that some bullets may pass through. */
export interface Wall {
  /** How far along the ray it starts. */
  distance: number
  /** How far the ray runs inside it. */
  thickness: number
  /** Looked up in the weapon's `penetration`. */
  material: string
  /** Out of the face that the ray meets, at length 1. It is passed on to the shot's result, so make a new one each time. */
  normal?: Vec3
  /** @internal The walls that follow it with no gap, in order. A ray that started anew among them could miss one. */
  adjoining?: Wall[]
}

/**
 * The game's fixed walls. Returns the distance to the first one along the unit vector `direction`, or a `Wall`.
 * If there is none within `range`, returns Infinity, null or undefined. The two vectors are reused: do not keep them.
 */
export type Occluder = (
  origin: Readonly<Vec3>,
  direction: Readonly<Vec3>,
  range: number,
) => number | Wall | null | undefined

/** All that a query reads. */
export interface Scene {
  history: BoneHistory
  hitbox: Hitbox
  occluder: Occluder | undefined
  /** Whether any entity was ever tracked as cover. Until then, lines of sight need not look at entities. */
  hasCover: boolean
  /** Hears of each body that the broad phase lets through, while shots are being recorded. */
  onCandidate: ((slot: number, moment: Moment) => void) | undefined
}

/** The distance in an occluder's answer, or Infinity if it names no wall within `range`. */
export function distanceIn(answer: ReturnType<Occluder>, range: number): number {
  const distance = typeof answer === 'number' ? answer : (answer?.distance ?? Infinity)
  return distance < range ? Math.max(0, distance) : Infinity
}

/** How far a ray gets: to the first wall, or to `range`. */
export const freeRange = ({ occluder }: Scene, origin: Vec3, direction: Vec3, range: number): number =>
  occluder ? Math.min(range, distanceIn(occluder(origin, direction, range), range)) : range

// A line of sight leaves out these shares of its ends, so that a blast on a wall, or a foot on the floor, is not behind
// it. The start's is the smaller, or a blast just short of a wall would reach through.
const START_CLEARANCE = 1e-6
const END_CLEARANCE = 1e-4

/** Writes the start and the direction of the line of sight between two points, and returns its length. */
export function sightLine(origin: Vec3, direction: Vec3, from: Vec3, to: Vec3): number {
  const length = vec3.length(vec3.subtract(direction, to, from))
  vec3.scale(direction, direction, 1 / length)
  vec3.lerp(origin, from, to, START_CLEARANCE)
  return length * (1 - END_CLEARANCE)
}

const origin = blankVec3()
const direction = blankVec3()

/** Whether one of the game's fixed walls stands between two points. */
export function isWalledOff(scene: Scene, from: Vec3, to: Vec3): boolean {
  if (!scene.occluder) return false
  const length = sightLine(origin, direction, from, to)
  return length > 0 && freeRange(scene, origin, direction, length) < length
}

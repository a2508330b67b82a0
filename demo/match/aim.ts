import { type Box3, Quaternion, Ray, Sphere, Vector3 } from 'three'
import type { Random } from '../shooter/random.ts'
import { entryDistance, passesWithin, type Solid } from './solid.ts'

/** Another player on a shooter's screen. */
export interface Figure {
  /** Encloses the body in any pose, so that only figures near a ray need posing. */
  bounds: Sphere
  /** Poses the body. */
  solids(): Solid[]
}

/** All that a shooter sees in one frame. */
export interface Picture {
  figures: Figure[]
  walls: Box3[]
}

/** A shot at the head should be confirmed; a shot beside it should not be called a headshot. */
export type Intent = 'head' | 'beside'

/** A shot beside the head passes this far from its outline, in metres. */
const BESIDE = { least: 0.01, most: 0.05 }
const FORWARD = new Vector3(0, 0, 1)

/** Picks a ray evenly from the whole outline of a head, or from the band round it, whatever may be in the way. */
export function aimAt(target: Figure, intent: Intent, eye: Vector3, random: Random): Ray {
  const head = headOf(target)
  const bounds = head.reduce((all, solid) => all.union(solid.bounds), new Sphere())
  // The margin covers perspective, which makes a ball's outline a little wider than the ball.
  const reach = 1.1 * (bounds.radius + BESIDE.most)
  const facing = new Quaternion().setFromUnitVectors(FORWARD, bounds.center.clone().sub(eye).normalize())
  const point = new Vector3()
  const ray = new Ray(eye.clone())
  const within = (gap: number): boolean => head.some((solid) => passesWithin(solid, ray, gap))
  do {
    point.set(random(-reach, reach), random(-reach, reach), 0)
    ray.lookAt(point.applyQuaternion(facing).add(bounds.center))
  } while (intent === 'head' ? !within(0) : !within(BESIDE.most) || within(BESIDE.least))
  return ray
}

/**
 * Whether the picture shows what the shot intends. A shot at a head must meet that head before anything else. A shot
 * beside one must get past walls and other players, and miss every other head too; the target's own neck may stop it.
 */
export function isClear(ray: Ray, target: Figure, intent: Intent, { figures, walls }: Picture): boolean {
  const others = figures.filter((figure) => figure !== target && ray.intersectsSphere(figure.bounds))
  const blockers = others.flatMap((figure) => figure.solids())
  const head = headOf(target)
  if (intent === 'head') blockers.push(...target.solids().filter((solid) => !head.includes(solid)))
  else if (others.flatMap(headOf).some((solid) => passesWithin(solid, ray, BESIDE.least))) return false
  const distance = intent === 'head' ? firstEntry(head, ray) : ray.origin.distanceTo(head[0].bounds.center)
  return Math.min(firstEntry(blockers, ray), wallDistance(walls, ray)) > distance
}

/** Where a ray that meets a head enters it. */
export const headPoint = (target: Figure, ray: Ray): Vector3 => ray.at(firstEntry(headOf(target), ray), new Vector3())

const meeting = new Vector3()

/** How far a ray travels before it meets a wall; Infinity if it never does. */
export function wallDistance(walls: Box3[], ray: Ray): number {
  return Math.min(...walls.map((wall) => ray.intersectBox(wall, meeting)?.distanceTo(ray.origin) ?? Infinity))
}

/** The solids of a figure's head. */
export const headOf = (figure: Figure): Solid[] => figure.solids().filter(({ zone }) => zone === 'head')
const firstEntry = (solids: Solid[], ray: Ray): number => Math.min(...solids.map((solid) => entryDistance(solid, ray)))

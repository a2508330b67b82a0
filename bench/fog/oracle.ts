// Decides whether an eye sees any of a figure, with three and three-mesh-bvh. It shares no code with the library.
import { DoubleSide, Ray, type Sphere, Triangle, Vector3 } from 'three'
import type { Level } from './levels.ts'
import { CROUCH_DROP, type Door, distanceToDoor, type Figure } from './players.ts'

/** Points on the figure's outline: how far forward, how far to the side as the eye sees it, how high, and whether a crouch lowers it. */
const POINTS = [
  [0, 0, 1.68, 1],
  [0, 0, 1.8, 1],
  [0, 0, 1.15, 1],
  [0, 0, 0.55, 0],
  [0, 0, 0.03, 0],
  [0.4, 0, 1.35, 1],
  ...[-1, 1].flatMap((side) => [
    [0, 0.08 * side, 1.76, 1],
    [0, 0.12 * side, 1.68, 1],
    [0, 0.18 * side, 1.47, 1],
    [0, 0.25 * side, 1.3, 1],
    [0, 0.25 * side, 1, 1],
    [0, 0.2 * side, 0.55, 0],
    [0, 0.2 * side, 0.2, 0],
  ]),
]

/** The doors and the smoke in one frame. */
export interface Props {
  doors: { door: Door; height: number }[]
  smoke: Sphere[]
}

const ray = new Ray()
const point = new Vector3()
const hit = new Vector3()

/** Makes the judge of one viewer and one figure. To save time, it first tries the triangle that last hid each point. */
export function createOracle({ bvh }: Level): (eye: Vector3, figure: Figure, props: Props) => boolean {
  const { position } = bvh.geometry.attributes
  const blockers = POINTS.map(() => new Triangle())
  const isBlockedBy = ({ a, b, c }: Triangle, distance: number): boolean =>
    ray.intersectTriangle(a, b, c, false, hit) !== null && hit.distanceTo(ray.origin) < distance

  return (eye, { x, y, z, yaw, crouch }, { doors, smoke }) => {
    const across = Math.hypot(x - eye.x, z - eye.z) || 1
    const [sideX, sideZ] = [(z - eye.z) / across, (eye.x - x) / across]
    const [forwardX, forwardZ] = [Math.sin(yaw), Math.cos(yaw)]
    return POINTS.some(([forward, side, height, drops], index) => {
      point.x = x + forward * forwardX + side * sideX
      point.y = y + height - drops * crouch * CROUCH_DROP
      point.z = z + forward * forwardZ + side * sideZ
      const distance = eye.distanceTo(point)
      ray.origin.copy(eye)
      ray.lookAt(point)
      if (isBlockedBy(blockers[index], distance)) return false
      const face = bvh.raycastFirst(ray, DoubleSide, 0, distance)?.face
      if (face) {
        blockers[index].setFromAttributeAndIndices(position, face.a, face.b, face.c)
        return false
      }
      const isInSmoke = (cloud: Sphere): boolean =>
        cloud.containsPoint(eye) || (ray.intersectSphere(cloud, hit)?.distanceTo(eye) ?? Infinity) < distance
      return (
        !smoke.some(isInSmoke) &&
        doors.every(({ door, height }) => distanceToDoor(door, height, eye, ray.direction) >= distance)
      )
    })
  }
}

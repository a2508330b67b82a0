import { quat, vec3 } from 'gl-matrix'
import type { Shape } from '../geometry/shape.ts'
import { blankQuat, blankVec3, type Quat, type Vec3 } from '../geometry/vector.ts'
import type { Pose } from './poses.ts'
import { joinRays } from './refine.ts'
import type { Views } from './samples.ts'
import { meanOf, type SkinSample } from './shapes.ts'
import { areaOfAll } from './surface.ts'

// A symmetric character should be as easy to hit from the left as from the right, whichever way its clips lean.
// A reflection is held as a quaternion: it turns a point, and then negates it.

/** The reflection in the plane x = 0, at rest, from the frame of one bone into that of another. */
function reflection({ frames }: Pose, from: number, to: number): Quat {
  const turn = quat.conjugate(blankQuat(), frames[to].rotation)
  return quat.multiply(turn, quat.multiply(turn, turn, [1, 0, 0, 0]), frames[from].rotation) as Quat
}

function reflect(point: Vec3, turn: Quat): Vec3 {
  const image = vec3.transformQuat(blankVec3(), point, turn)
  return vec3.negate(image, image) as Vec3
}

/** Which of the parts `among` mirrors a part, if any does. A part on the middle line mirrors itself. */
export function twinOf({ parts, points }: Views, part: number, among: number[], rest: Pose): number | undefined {
  const { bone, zone, facets } = parts[part]
  const area = areaOfAll(facets)
  const mean = meanOf(points[part])
  const size = Math.max(...points[part].map((point) => vec3.distance(point, mean)))
  const [x, y, z] = rest.frames[bone].position
  return among.find(
    (other) =>
      parts[other].zone === zone &&
      vec3.distance(rest.frames[parts[other].bone].position, [-x, y, z]) < 0.02 * size &&
      Math.abs(areaOfAll(parts[other].facets) - area) < 0.1 * area &&
      vec3.distance(meanOf(points[other]), reflect(mean, reflection(rest, bone, parts[other].bone))) < 0.1 * size,
  )
}

/** Joins a sample on the bone `to` with the mirror image of one on `from`. Values are halved, to keep the total. */
export function joinMirrored(one: SkinSample, twin: SkinSample, from: number, to: number, rest: Pose): SkinSample {
  const turn = reflection(rest, from, to)
  const { rays, values } = joinRays([one.valued, twin.valued])
  const vector = blankVec3()
  for (let at = one.valued.rays.length; at < rays.length; at += 3) {
    vec3.transformQuat(vector, vec3.set(vector, rays[at], rays[at + 1], rays[at + 2]), turn)
    for (let axis = 0; axis < 3; axis++) rays[at + axis] = -vector[axis]
  }
  const points = [...one.points, ...twin.points.map((point) => reflect(point, turn))]
  return { points, valued: { rays, values: values.map((value) => value / 2) } }
}

/** The mirror image, on the bone `to`, of a shape on the bone `from`. */
export function mirrorShape(shape: Shape, from: number, to: number, rest: Pose): Shape {
  const turn = reflection(rest, from, to)
  const rotation = quat.multiply(blankQuat(), turn, shape.rotation) as Quat
  return { ...shape, center: reflect(shape.center, turn), rotation }
}

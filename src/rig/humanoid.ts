import * as v from 'valibot'
import { check, fields, oneOf, positive, rewindError } from '../check.ts'
import type { Vec3 } from '../geometry/vector.ts'
import type { Rig, RigHitbox } from './format.ts'

const schema = fields({
  /** From the soles to the crown, in world units. */
  height: positive,
  /** Which way the head is. Default "y". */
  up: v.optional(oneOf('x', 'y', 'z', '-x', '-y', '-z'), 'y'),
  /** The axis through the chest and the back, which look alike. Default "z", or "y" if z is up. */
  forward: v.optional(oneOf('x', 'y', 'z')),
  /** Where the entity's position is on the body. Default "feet". */
  origin: v.optional(oneOf('feet', 'center'), 'feet'),
})

/** The size and the axes of a `humanoid`. */
export interface HumanoidOptions extends v.InferInput<typeof schema> {}

/** A standing figure on the one bone "root", for games with no skeleton. Its zones are head, body, arm and leg. */
export function humanoid(options: HumanoidOptions): Rig {
  const { height, up, origin, forward = up.endsWith('z') ? 'y' : 'z' } = check('the humanoid options', schema, options)
  const upAxis = 'xyz'.indexOf(up.slice(-1))
  if (up.endsWith(forward)) throw rewindError(`"up" and "forward" of the humanoid are both ${forward}. Change one.`)
  const sideAxis = 3 - upAxis - 'xyz'.indexOf(forward)

  // Sizes are shares of the height.
  const place = (side: number, level: number): Vec3 => {
    const point: Vec3 = [0, 0, 0]
    point[sideAxis] = side * height
    point[upAxis] = (level - (origin === 'center' ? 0.5 : 0)) * (up.startsWith('-') ? -height : height)
    return point
  }
  const capsule = (zone: string, from: Vec3, to: Vec3, radius: number): RigHitbox => {
    return { bone: 'root', zone, shape: 'capsule', from, to, radius: radius * height }
  }
  return {
    version: 1,
    bones: ['root'],
    hitboxes: [
      { bone: 'root', zone: 'head', shape: 'sphere', center: place(0, 0.93), radius: 0.07 * height },
      capsule('body', place(0, 0.54), place(0, 0.765), 0.1),
      ...[-1, 1].flatMap((side) => [
        capsule('arm', place(side * 0.115, 0.79), place(side * 0.135, 0.46), 0.035),
        capsule('leg', place(side * 0.045, 0.48), place(side * 0.045, 0.05), 0.05),
      ]),
    ],
  }
}

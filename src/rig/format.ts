import * as v from 'valibot'
import { check, fields, finite, name, positive, quaternion, rewindError, triple } from '../check.ts'

/** A rig file as TypeScript types it when it is imported. It is checked like any other rig. */
export interface RigJson {
  version: number
  bones: string[]
  hitboxes: object[]
}

/**
 * Writes an entity's bones into `out`, in the rig's order. Each takes seven numbers: its world position, then its
 * world rotation as a quaternion (x, y, z, w).
 */
export type PoseWriter = (eid: number, out: Float32Array) => void

/** Numbers that a bone takes in a pose. */
export const BONE_STRIDE = 7

/** The most bones, and the most hitboxes, that a rig may have. */
export const MAX_RIG_PARTS = 1024

/** What every hitbox has. Its sizes are in world units, in its bone's own frame. */
const onBone = {
  /** One of the rig's `bones`. */
  bone: name,
  /** What a hit on it is called, such as "head". Weapons scale damage by zone. */
  zone: name,
  /** What it is made of. Weapons scale damage and penetration by material. Default "flesh". */
  material: v.optional(name),
}
const point = triple(finite)

const sphere = fields({ ...onBone, shape: v.literal('sphere'), center: point, radius: positive })
const capsule = fields({ ...onBone, shape: v.literal('capsule'), from: point, to: point, radius: positive })
const box = fields({
  ...onBone,
  shape: v.literal('box'),
  center: point,
  halfExtents: triple(positive),
  rotation: v.optional(quaternion),
})
const shapes = v.variant('shape', [sphere, capsule, box], 'a "shape" of "sphere", "capsule" or "box"')

type OnBone = v.InferOutput<v.ObjectSchema<typeof onBone, undefined>>

/** A ball on a bone. */
export interface SphereHitbox extends OnBone, v.InferOutput<typeof sphere> {}

/** Everything within `radius` of the line between two points on a bone. */
export interface CapsuleHitbox extends OnBone, v.InferOutput<typeof capsule> {}

/** A box on a bone, turned about its centre by the quaternion `rotation`. */
export interface BoxHitbox extends OnBone, v.InferOutput<typeof box> {}

/** One shape of a rig. */
export type RigHitbox = SphereHitbox | CapsuleHitbox | BoxHitbox

function withLowerCaseShape(hitbox: unknown): unknown {
  const { shape } = Object(hitbox)
  return typeof shape === 'string' ? { ...(hitbox as object), shape: shape.trim().toLowerCase() } : hitbox
}

const hitbox = v.pipe(v.unknown(), v.transform(withLowerCaseShape), shapes) as v.GenericSchema<RigHitbox>

function listOf<Item>(item: v.GenericSchema<Item>, items: string): v.GenericSchema<Item[]> {
  const message = `a list of 1 to ${MAX_RIG_PARTS} ${items}`
  const fits = (value: unknown): boolean => Array.isArray(value) && value.length > 0 && value.length <= MAX_RIG_PARTS
  return v.pipe(v.custom<Item[]>(fits, message), v.array(item))
}

const rigSchema = fields({
  /** The version of this format. */
  version: v.literal(1, '1, the only version that this release reads'),
  /** Bone names, in the order in which a pose writer writes them. */
  bones: listOf(name, 'bone names'),
  hitboxes: listOf(hitbox, 'hitboxes'),
  /** The factor by which the model was scaled for this rig. The clip sampler and the three.js helper apply it. Default 1. */
  modelScale: v.optional(positive),
})

/** The bones of a character and the hitboxes on them, as plain JSON. */
export interface Rig extends v.InferOutput<typeof rigSchema> {}

/** Returns a checked copy of a rig, or throws an error that names the faulty field. */
export function checkRig(value: unknown): Rig {
  const rig = check('the rig', rigSchema, value)
  const twice = rig.bones.find((bone, index) => rig.bones.indexOf(bone) !== index)
  if (twice !== undefined)
    throw rewindError(`the rig lists the bone ${JSON.stringify(twice)} twice. Name each bone once.`)
  for (const [index, { bone }] of rig.hitboxes.entries()) {
    if (rig.bones.includes(bone)) continue
    throw rewindError(
      `hitbox ${index} names the bone ${JSON.stringify(bone)}, which the rig lacks. Its bones are: ${rig.bones.join(', ')}.`,
    )
  }
  return rig
}

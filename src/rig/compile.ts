import { vec3 } from 'gl-matrix'
import { boxShape, capsuleShape, coreCorners, type Shape, sphereShape } from '../geometry/shape.ts'
import type { Vec3 } from '../geometry/vector.ts'
import { BONE_STRIDE, type PoseWriter, type Rig, type RigHitbox } from './format.ts'

/** A hitbox, ready to be tested. */
export interface CompiledHitbox {
  shape: Shape
  /** The radius round the shape's centre that holds all of it. */
  bound: number
  /** The radius round that centre that lies wholly within it. */
  innerRadius: number
  /** The corners of the shape's core, in the bone's frame. */
  corners: Vec3[]
  /** Where its bone starts in a pose. */
  boneOffset: number
  bone: string
  zone: string
  material: string
}

/** A rig and its pose writer, ready to be recorded and tested. */
export interface CompiledRig {
  source: Rig
  write: PoseWriter
  /** Where the writer writes. */
  pose: Float32Array
  /** In the rig's order. */
  hitboxes: CompiledHitbox[]
  /** For each bone, its hitboxes. */
  hitboxesOn: CompiledHitbox[][]
  /** For each bone, the radius round it that holds its hitboxes however it turns; −Infinity if it has none. */
  reaches: Float64Array
  /** The hitboxes from which a shot may be fired: the head, if there is one, and the bulkiest, which is the trunk. */
  anchors: CompiledHitbox[]
  /** No pose makes the rig's extent smaller than this. */
  leastExtent: number
}

/** The shape of a hitbox, in its bone's frame. */
export function shapeOf(hitbox: RigHitbox): Shape {
  if (hitbox.shape === 'sphere') return sphereShape(hitbox.center, hitbox.radius)
  if (hitbox.shape === 'capsule') return capsuleShape(hitbox.from, hitbox.to, hitbox.radius)
  return boxShape(hitbox.center, hitbox.halfExtents, hitbox.rotation ?? [0, 0, 0, 1])
}

const bulkOf = ({ shape: { half, radius } }: CompiledHitbox): number =>
  (half[0] + radius) * (half[1] + radius) * (half[2] + radius)

const reachOf = ({ shape, corners }: CompiledHitbox): number => Math.max(...corners.map(vec3.length)) + shape.radius

/** Prepares a checked rig. */
export function compileRig(source: Rig, write: PoseWriter): CompiledRig {
  const hitboxes = source.hitboxes.map((hitbox): CompiledHitbox => {
    const { bone, zone, material = 'flesh' } = hitbox
    const shape = shapeOf(hitbox)
    const boneOffset = source.bones.indexOf(bone) * BONE_STRIDE
    return {
      shape,
      bound: vec3.length(shape.half) + shape.radius,
      innerRadius: Math.min(...shape.half) + shape.radius,
      corners: coreCorners(shape),
      boneOffset,
      bone,
      zone,
      material,
    }
  })
  const hitboxesOn = source.bones.map((name) => hitboxes.filter(({ bone }) => bone === name))
  const byBulk = hitboxes.toSorted((a, b) => bulkOf(b) - bulkOf(a))
  return {
    source,
    write,
    pose: new Float32Array(source.bones.length * BONE_STRIDE),
    hitboxes,
    hitboxesOn,
    reaches: Float64Array.from(hitboxesOn, (own) => Math.max(...own.map(reachOf))),
    anchors: [...new Set([byBulk.find(({ zone }) => zone === 'head') ?? byBulk[0], byBulk[0]])],
    // However a core turns, its diagonal spans at least 1/√3 of its length on some axis.
    leastExtent: Math.max(...hitboxes.map(({ shape }) => 2 * (vec3.length(shape.half) / Math.sqrt(3) + shape.radius))),
  }
}

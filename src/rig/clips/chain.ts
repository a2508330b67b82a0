import { mat4, quat, vec3 } from 'gl-matrix'
import { LOCAL_OFFSET, LOCAL_STRIDE } from './channels.ts'
import { multiply } from './mix.ts'

/** Numbers in a world transform: position, rotation, and one scale. */
export const WORLD_STRIDE = 8
/** Where each starts. The unrolled loops spell these out. */
export const WORLD_OFFSET = { position: 0, rotation: 3, scale: 7 }

/** Bones to carry from their parents' frames into the world's. */
export interface Chain {
  /** For each bone, where its parent starts in `worlds`. */
  parents: Int32Array
  /** For each bone, where its bend starts in `turns`, or -1. */
  bends: Int32Array
  /** Rotations in the world's frame. */
  turns: Float64Array
  /** The character's root, then each bone. */
  worlds: Float64Array
  /** The same as matrices, which only `chainMatrices` fills. */
  matrices: Float64Array[]
}

/** A chain of bones with these parents, each of which is an earlier bone or -1. */
export const createChain = (parents: number[]): Chain => ({
  parents: Int32Array.from(parents, (parent) => (parent + 1) * WORLD_STRIDE),
  bends: new Int32Array(parents.length).fill(-1),
  turns: new Float64Array(0),
  worlds: new Float64Array((parents.length + 1) * WORLD_STRIDE),
  matrices: Array.from({ length: parents.length + 1 }, () => new Float64Array(16)),
})

/** Fills `worlds` from its root, for bones that are evenly scaled. It is `chainMatrices`, unrolled by hand. */
export function chainEvenly({ parents, bends, turns, worlds }: Chain, locals: Float64Array): void {
  for (let bone = 0; bone < parents.length; bone++) {
    const parent = parents[bone]
    const local = bone * LOCAL_STRIDE
    const world = (bone + 1) * WORLD_STRIDE
    const x = worlds[parent + 3]
    const y = worlds[parent + 4]
    const z = worlds[parent + 5]
    const w = worlds[parent + 6]
    const scale = worlds[parent + 7]
    const tx = locals[local] * scale
    const ty = locals[local + 1] * scale
    const tz = locals[local + 2] * scale
    const ux = 2 * (y * tz - z * ty)
    const uy = 2 * (z * tx - x * tz)
    const uz = 2 * (x * ty - y * tx)
    worlds[world] = worlds[parent] + tx + w * ux + y * uz - z * uy
    worlds[world + 1] = worlds[parent + 1] + ty + w * uy + z * ux - x * uz
    worlds[world + 2] = worlds[parent + 2] + tz + w * uz + x * uy - y * ux
    const qx = locals[local + 3]
    const qy = locals[local + 4]
    const qz = locals[local + 5]
    const qw = locals[local + 6]
    worlds[world + 3] = w * qx + x * qw + y * qz - z * qy
    worlds[world + 4] = w * qy + y * qw + z * qx - x * qz
    worlds[world + 5] = w * qz + z * qw + x * qy - y * qx
    worlds[world + 6] = w * qw - x * qx - y * qy - z * qz
    worlds[world + 7] = scale * locals[local + 7]
    if (bends[bone] >= 0) multiply(worlds, world + 3, turns, bends[bone], worlds, world + 3)
  }
}

const position = new Float64Array(3)
const rotation = new Float64Array(4)
const scaling = new Float64Array(3)
const turn = new Float64Array(4)
const scratch = new Float64Array(16)

function load(part: Float64Array, from: Float64Array, start: number): Float64Array {
  for (let index = 0; index < part.length; index++) part[index] = from[start + index]
  return part
}

/** Fills `matrices` and `worlds` from the root. Under an uneven or mirrored scale only matrices carry the shear. */
export function chainMatrices({ parents, bends, turns, worlds, matrices }: Chain, locals: Float64Array): void {
  load(rotation, worlds, WORLD_OFFSET.rotation)
  mat4.fromRotationTranslationScale(
    matrices[0],
    rotation,
    load(position, worlds, 0),
    scaling.fill(worlds[WORLD_OFFSET.scale]),
  )
  for (let bone = 0; bone < parents.length; bone++) {
    const local = bone * LOCAL_STRIDE
    load(rotation, locals, local + LOCAL_OFFSET.rotation)
    if (bends[bone] >= 0) {
      // Into the world's frame, bent there, and back into the parent's.
      quat.multiply(rotation, load(turn, worlds, parents[bone] + WORLD_OFFSET.rotation), rotation)
      multiply(rotation, 0, turns, bends[bone], rotation, 0)
      quat.multiply(rotation, quat.conjugate(turn, turn), rotation)
    }
    load(scaling, locals, local + LOCAL_OFFSET.scale)
    mat4.fromRotationTranslationScale(scratch, rotation, load(position, locals, local), scaling)
    const matrix = matrices[bone + 1]
    mat4.multiply(matrix, matrices[parents[bone] / WORLD_STRIDE], scratch)
    const volume = mat4.determinant(matrix)
    mat4.getScaling(scaling, matrix)
    // A mirrored frame has no rotation. Like three.js, take that of the frame with its X axis reversed.
    if (volume < 0) scaling[0] = -scaling[0]
    // Clips hide a bone by scaling it to nothing, which leaves no rotation in its matrix.
    if (volume === 0) quat.multiply(rotation, load(turn, worlds, parents[bone] + WORLD_OFFSET.rotation), rotation)
    else mat4.getRotation(rotation, mat4.scale(scratch, matrix, vec3.inverse(scaling, scaling)))
    worlds.set(load(position, matrix, 12), (bone + 1) * WORLD_STRIDE)
    quat.normalize(rotation, rotation)
    worlds.set(rotation, (bone + 1) * WORLD_STRIDE + WORLD_OFFSET.rotation)
  }
}

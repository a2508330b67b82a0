/** A point or a direction. */
export type Vec3 = [x: number, y: number, z: number]

/** A rotation. */
export type Quat = [x: number, y: number, z: number, w: number]

/** A point or a direction as the game hands it in: an array or a typed array of three numbers. */
export type Vec3Like = ArrayLike<number>

/** A vector yet to be written. A fraction, unlike 0, makes the engine store doubles from the start. */
export const blankVec3 = (): Vec3 => [0.5, 0.5, 0.5]

/** A rotation yet to be written. */
export const blankQuat = (): Quat => [0.5, 0.5, 0.5, 0.5]

/** Copies a vector. Unlike gl-matrix's copy, this one only ever sees plain arrays, and so stays fast. */
export function copyVec3(out: Vec3, vector: Vec3): void {
  out[0] = vector[0]
  out[1] = vector[1]
  out[2] = vector[2]
}

/** Copies `value`, which may be anything that a peer sent, to `out`. False unless it holds three finite numbers. */
export function readPoint(out: Vec3, value: Vec3Like | null | undefined): boolean {
  if (value === null || value === undefined) return false
  const x = value[0]
  const y = value[1]
  const z = value[2]
  if (!(Number.isFinite(x) && Number.isFinite(y) && Number.isFinite(z))) return false
  out[0] = x
  out[1] = y
  out[2] = z
  return true
}

/** Like `readPoint`, but scaled to length 1. False for a vector too short or too long for that. */
export function readDirection(out: Vec3, value: Vec3Like | null | undefined): boolean {
  if (!readPoint(out, value)) return false
  const squared = out[0] * out[0] + out[1] * out[1] + out[2] * out[2]
  if (!(squared > 1e-300 && squared < Infinity)) return false
  const scale = 1 / Math.sqrt(squared)
  out[0] *= scale
  out[1] *= scale
  out[2] *= scale
  return true
}

/** Writes two unit vectors at right angles to each other and to the unit vector `axis`. */
export function crossAxes(first: Vec3, second: Vec3, axis: Vec3): void {
  const x = axis[0]
  const y = axis[1]
  const z = axis[2]
  // They are the x and y axes, carried along by the shortest turn from the nearer pole of z to `axis`.
  const pole = z < 0 ? -1 : 1
  const scale = 1 / (1 + pole * z)
  first[0] = 1 - x * x * scale
  first[1] = -x * y * scale
  first[2] = -pole * x
  second[0] = first[1]
  second[1] = 1 - y * y * scale
  second[2] = -pole * y
}

/**
 * Turns `vector` by the unit quaternion `rotation`: forwards if `way` is 1, and back if it is −1. gl-matrix has this
 * too, but the engine slows its one copy down for every kind of array that any caller hands it.
 */
export function turn(out: Vec3, vector: Vec3, rotation: Quat, way: 1 | -1): void {
  const x = vector[0]
  const y = vector[1]
  const z = vector[2]
  const qx = rotation[0]
  const qy = rotation[1]
  const qz = rotation[2]
  const w = rotation[3] * way
  const tx = 2 * (qy * z - qz * y)
  const ty = 2 * (qz * x - qx * z)
  const tz = 2 * (qx * y - qy * x)
  out[0] = x + w * tx + (qy * tz - qz * ty)
  out[1] = y + w * ty + (qz * tx - qx * tz)
  out[2] = z + w * tz + (qx * ty - qy * tx)
}

/** A length or a speed this large spans any world, and its square is still finite. */
export const MAX_SIZE = 1e100

/** The nearest number from `least` to `most`. Hot loops spell it out, since a call that is not inlined boxes fractions. */
export const clamp = (value: number, least: number, most: number): number => Math.min(Math.max(value, least), most)

import { blankVec3, type Vec3 } from './vector.ts'

/** Numbers that an axis-aligned box takes in an array: its lowest corner, then its highest. */
export const BOX_STRIDE = 6

/** A cone cut off at `range`, and grown by `padding` all round. With no slope and no padding it is a ray. */
export interface Beam {
  origin: Vec3
  /** A unit vector. */
  axis: Vec3
  range: number
  padding: number
  /** The tangent of the angle between the cone's side and its axis. */
  slope: number
  /** Left by `meetsBox`: nothing in the box is nearer along the axis. */
  entry: number
}

/** A beam yet to be aimed. */
export const createBeam = (): Beam => ({
  origin: blankVec3(),
  axis: blankVec3(),
  range: NaN,
  padding: NaN,
  slope: NaN,
  entry: NaN,
})

/** Makes a box hold nothing. No beam meets it. */
export function emptyBox(boxes: Float32Array, box: number): void {
  for (let at = box * BOX_STRIDE, end = at + 3; at < end; at++) {
    boxes[at] = Infinity
    boxes[at + 3] = -Infinity
  }
}

/** Grows a box until it holds another. False if it already did. */
export function growBox(boxes: Float32Array, box: number, others: Float32Array, other: number): boolean {
  let grew = false
  for (let axis = 0; axis < 3; axis++) {
    const at = box * BOX_STRIDE + axis
    const from = other * BOX_STRIDE + axis
    if (others[from] < boxes[at]) {
      boxes[at] = others[from]
      grew = true
    }
    if (others[from + 3] > boxes[at + 3]) {
      boxes[at + 3] = others[from + 3]
      grew = true
    }
  }
  return grew
}

/** Whether a point is inside a box. */
export const holdsPoint = (boxes: Float32Array, box: number, point: Vec3): boolean =>
  point.every((place, axis) => place >= boxes[box * BOX_STRIDE + axis] && place <= boxes[box * BOX_STRIDE + axis + 3])

/** 1 if the beam may meet the box, or 0 if it is clear of the box: some direction across the axis, or the axis itself, separates them. */
export function meetsBox(beam: Beam, boxes: Float32Array, box: number): number {
  const { origin, axis, padding } = beam
  const at = box * BOX_STRIDE
  const lowX = boxes[at]
  const lowY = boxes[at + 1]
  const lowZ = boxes[at + 2]
  const halfX = (boxes[at + 3] - lowX) * 0.5
  const halfY = (boxes[at + 4] - lowY) * 0.5
  const halfZ = (boxes[at + 5] - lowZ) * 0.5
  const x = lowX + halfX - origin[0]
  const y = lowY + halfY - origin[1]
  const z = lowZ + halfZ - origin[2]
  const dx = axis[0]
  const dy = axis[1]
  const dz = axis[2]
  const sizeX = Math.abs(dx)
  const sizeY = Math.abs(dy)
  const sizeZ = Math.abs(dz)
  const along = x * dx + y * dy + z * dz
  const depth = halfX * sizeX + halfY * sizeY + halfZ * sizeZ + padding
  const width = padding + beam.slope * (along + depth)
  beam.entry = along - depth
  // No branch, since none here could be predicted.
  return (
    +(Math.abs(z * dx - x * dz) <= halfZ * sizeX + halfX * sizeZ + width) &
    +(Math.abs(x * dy - y * dx) <= halfX * sizeY + halfY * sizeX + width) &
    +(Math.abs(y * dz - z * dy) <= halfY * sizeZ + halfZ * sizeY + width) &
    +(along + depth >= 0) &
    +(along - depth <= beam.range)
  )
}

import type { Track } from './skeleton.ts'

/** Properties of one size that are mixed in one loop. */
export interface Batch {
  /** 4 for rotations, otherwise 3. */
  size: number
  /** Where each property starts in the local transforms. */
  targets: Int32Array
  /** Where each starts in a frame of the values that it is mixed from. */
  sources: Int32Array
}

/** Tracks of one clip that share their key times, so that the time is looked up once for them all. */
export interface TrackSet extends Batch {
  times: Float64Array
  interpolation: Track['interpolation']
  /** Frame after frame, each with a value for every track. A cubic spline has three frames to a key. */
  values: Float64Array
}

/**
 * Where a mix stands: the time in the clip, the time between the two keys round it, and how far to go from one value
 * to the other. They travel here because V8 allocates for a double passed to a function that it has not inlined.
 */
export const step = { timeSeconds: NaN, spanSeconds: NaN, fraction: NaN }

/** Writes the values `step.fraction` of the way from the frame at `first` in `a` to that at `second` in `b`. */
export function mix(
  out: Float64Array,
  batch: Batch,
  a: Float64Array,
  first: number,
  b: Float64Array,
  second: number,
): void {
  if (batch.size === 4) slerp(out, batch, a, first, b, second)
  else lerp(out, batch, a, first, b, second)
}

const lerp: typeof mix = (out, { targets, sources }, a, first, b, second): void => {
  const t = step.fraction
  for (let index = 0; index < targets.length; index++) {
    for (let part = 0; part < 3; part++) {
      const source = sources[index] + part
      out[targets[index] + part] = (1 - t) * a[first + source] + t * b[second + source]
    }
  }
}

/**
 * Unrolled by hand, since gl-matrix takes no offsets and calls four trigonometric functions for each rotation. A bone's
 * history has a slerp of its own in query/body.ts, because one function for both made each of them slower.
 */
const slerp: typeof mix = (out, { targets, sources }, a, first, b, second): void => {
  const t = step.fraction
  const s = 1 - t
  // The series of sin(tθ) / sin θ in powers of 1 − cos θ. Its terms depend on t alone, so the batch shares them.
  const s1 = (s * (1 - s * s)) / 3
  const s2 = (s1 * (4 - s * s)) / 10
  const s3 = (s2 * (9 - s * s)) / 21
  const s4 = (s3 * (16 - s * s)) / 36
  const t1 = (t * (1 - t * t)) / 3
  const t2 = (t1 * (4 - t * t)) / 10
  const t3 = (t2 * (9 - t * t)) / 21
  const t4 = (t3 * (16 - t * t)) / 36
  for (let index = 0; index < targets.length; index++) {
    const from = first + sources[index]
    const to = second + sources[index]
    const ax = a[from]
    const ay = a[from + 1]
    const az = a[from + 2]
    const aw = a[from + 3]
    const bx = b[to]
    const by = b[to + 1]
    const bz = b[to + 2]
    const bw = b[to + 3]
    const dot = ax * bx + ay * by + az * bz + aw * bw
    const gap = 1 - Math.abs(dot)
    let ofA = s + gap * (s1 + gap * (s2 + gap * (s3 + gap * s4)))
    let ofB = t + gap * (t1 + gap * (t2 + gap * (t3 + gap * t4)))
    // Below this, a turn of 83°, the terms left out come to less than 1e-5.
    if (gap > 0.25) {
      const angle = Math.acos(1 - gap)
      const sine = Math.sqrt(gap * (2 - gap))
      ofA = Math.sin(s * angle) / sine
      ofB = Math.sin(t * angle) / sine
    }
    if (dot < 0) ofB = -ofB
    const at = targets[index]
    out[at] = ofA * ax + ofB * bx
    out[at + 1] = ofA * ay + ofB * by
    out[at + 2] = ofA * az + ofB * bz
    out[at + 3] = ofA * aw + ofB * bw
  }
}

/** Writes the product of the rotations at `first` in `a` and at `second` in `b`. gl-matrix's takes no offsets. */
export function multiply(
  out: Float64Array,
  at: number,
  a: Float64Array,
  first: number,
  b: Float64Array,
  second: number,
): void {
  const x = a[first]
  const y = a[first + 1]
  const z = a[first + 2]
  const w = a[first + 3]
  const bx = b[second]
  const by = b[second + 1]
  const bz = b[second + 2]
  const bw = b[second + 3]
  out[at] = w * bx + x * bw + y * bz - z * by
  out[at + 1] = w * by + y * bw + z * bx - x * bz
  out[at + 2] = w * bz + z * bw + x * by - y * bx
  out[at + 3] = w * bw - x * bx - y * by - z * bz
}

/** Adds the differences in `changes` to the same properties of `out`. */
export function add(out: Float64Array, { size, targets }: Batch, changes: Float64Array): void {
  for (let index = 0; index < targets.length; index++) {
    const at = targets[index]
    if (size === 4) multiply(out, at, out, at, changes, at)
    else for (let part = 0; part < 3; part++) out[at + part] += changes[at + part]
  }
}

/** The cubic Hermite spline of glTF, from the frame at `first` to that at `second`. Tangents lie on either side. */
export function spline(
  out: Float64Array,
  { size, targets, sources, values }: TrackSet,
  first: number,
  second: number,
): void {
  const t = step.fraction
  const frame = targets.length * size
  const ease = t * t * (3 - 2 * t)
  const leaving = t * (1 - t) * (1 - t) * step.spanSeconds
  const arriving = t * t * (t - 1) * step.spanSeconds
  for (let index = 0; index < targets.length; index++) {
    let squared = 0
    for (let part = 0; part < size; part++) {
      const from = first + sources[index] + part
      const to = second + sources[index] + part
      const value =
        (1 - ease) * values[from] + leaving * values[from + frame] + ease * values[to] + arriving * values[to - frame]
      out[targets[index] + part] = value
      squared += value * value
    }
    if (size === 4) for (let part = 0; part < 4; part++) out[targets[index] + part] /= Math.sqrt(squared)
  }
}

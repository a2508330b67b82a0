import type { BoneHistory } from '../components/BoneHistory.ts'
import { CONTINUES, createFrame, type Frame } from '../components/Frame.ts'
import { BOX_STRIDE } from '../geometry/box.ts'
import { createTree } from '../geometry/tree.ts'

/** A time, as a place between two frames. */
export interface Moment {
  time: number
  older: Frame
  newer: Frame
  /** From 0 at `older` to 1 at `newer`. */
  blend: number
}

/** Stands in for a frame before the first is recorded. It holds no entity. */
export const NO_FRAME = createFrame(createTree())

/** A moment yet to be found. */
export const createMoment = (): Moment => ({ time: NaN, older: NO_FRAME, newer: NO_FRAME, blend: NaN })

/** The newest frame. */
export const presentFrame = ({ frames }: BoneHistory): Frame =>
  frames.length > 0 ? frames[frames.length - 1] : NO_FRAME

/** Finds the frames round `moment.time`, which is first clamped to the stored ones. */
export function findMoment(moment: Moment, { frames }: BoneHistory): void {
  const last = frames.length - 1
  moment.blend = 0
  if (last < 0) {
    moment.older = moment.newer = NO_FRAME
    return
  }
  const time = Math.max(moment.time, frames[0].time)
  if (time >= frames[last].time) {
    moment.time = frames[last].time
    moment.older = moment.newer = frames[last]
    return
  }
  // Ticks are nearly even, so the first guess is nearly always right.
  let low = Math.min(last - 1, (((time - frames[0].time) / (frames[last].time - frames[0].time)) * last) | 0)
  let high = low + 1
  if (frames[low].time > time) low = 0
  else if (frames[high].time <= time) high = last
  while (high - low > 1) {
    const middle = (low + high) >> 1
    if (frames[middle].time <= time) low = middle
    else high = middle
  }
  moment.time = time
  moment.older = frames[low]
  moment.newer = frames[high]
  moment.blend = (time - frames[low].time) / (frames[high].time - frames[low].time)
}

/** The frames round a time. */
export function momentAt(history: BoneHistory, time: number): Moment {
  const moment = createMoment()
  moment.time = time
  findMoment(moment, history)
  return moment
}

/** The frame towards which a slot's record in `moment.older` blends. Across a cut that is the same frame: it holds. */
export const frameAhead = ({ older, newer }: Moment, slot: number): Frame =>
  newer.flags[slot] & CONTINUES ? newer : older

const bounds = new Float32Array(BOX_STRIDE)

/** The box that holds a slot's hitboxes at the moment. The array is reused. */
export function blendBounds(moment: Moment, slot: number): Float32Array {
  const from = moment.older.bounds
  const to = frameAhead(moment, slot).bounds
  for (let side = 0, at = slot * BOX_STRIDE; side < BOX_STRIDE; side++, at++) {
    bounds[side] = from[at] + (to[at] - from[at]) * moment.blend
  }
  return bounds
}

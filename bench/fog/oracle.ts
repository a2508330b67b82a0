// Decides by brute force whether an eye sees any of a figure. It shares no code with the library.
import type { Vec3 } from 'bitecs-rewind'
import type { Block } from './level.ts'

/** A figure as it is drawn. */
export interface Figure {
  x: number
  y: number
  z: number
  yaw: number
  crouch: number
}

/** How far a crouch lowers the trunk and the head. */
export const CROUCH_DROP = 0.6

/** Balls that fill the figure: how far forward, how high, the radius, and whether a crouch lowers it. */
const BALLS = [
  [0, 1.68, 0.12, 1],
  [0, 1.3, 0.25, 1],
  [0, 1, 0.25, 1],
  [0.4, 1.35, 0.06, 1],
  [0, 0.55, 0.2, 0],
  [0, 0.2, 0.2, 0],
]
const ROUND = 8

/** A point's place along one of a block's axes. */
function along({ center, cos, sin }: Block, point: Vec3, axis: number): number {
  const x = point[0] - center[0]
  const z = point[2] - center[2]
  return axis === 1 ? point[1] - center[1] : axis === 0 ? x * cos - z * sin : x * sin + z * cos
}

/** Whether the segment passes through the block, grown by `margin`. */
function crosses(block: Block, from: Vec3, to: Vec3, margin: number): boolean {
  let first = 0
  let last = 1
  for (let axis = 0; axis < 3 && first <= last; axis++) {
    const start = along(block, from, axis)
    const run = along(block, to, axis) - start
    const low = (-block.half[axis] - margin - start) / run
    const high = (block.half[axis] + margin - start) / run
    first = Math.max(first, Math.min(low, high))
    last = Math.min(last, Math.max(low, high))
  }
  return first <= last
}

/** Casts 54 rays: to the middle of each ball, and round its outline as the eye sees it. */
export function sees(blocks: Block[], eye: Vec3, { x, y, z, yaw, crouch }: Figure): boolean {
  const middle: Vec3 = [x, y + 0.9, z]
  const near = blocks.filter((block) => crosses(block, eye, middle, 1))
  const distance = Math.hypot(x - eye[0], z - eye[2]) || 1
  const [sideX, sideZ] = [(z - eye[2]) / distance, (eye[0] - x) / distance]
  let last = near[0]
  for (const [forward, height, radius, drops] of BALLS) {
    for (let index = 0; index <= ROUND; index++) {
      const angle = (2 * Math.PI * index) / ROUND
      const [side, up] = index < ROUND ? [radius * Math.cos(angle), 0.99 * radius * Math.sin(angle)] : [0, 0]
      const point: Vec3 = [
        x + forward * Math.sin(yaw) + side * sideX,
        y + height - drops * crouch * CROUCH_DROP + up,
        z + forward * Math.cos(yaw) + side * sideZ,
      ]
      if (last && crosses(last, eye, point, 0)) continue
      const blocker = near.find((block) => crosses(block, eye, point, 0))
      if (!blocker) return true
      last = blocker
    }
  }
  return false
}

// Generated levels, and players who run, jump, crouch and climb through them. Metres, with y up.
import type { Quat, Vec3, WallBox } from 'bitecs-rewind'
import { uniformFloat64 } from 'pure-rand/distribution/uniformFloat64'
import { xoroshiro128plus } from 'pure-rand/generator/xoroshiro128plus'

/** Seeded numbers from `low` to `high`. */
export type Between = (low: number, high: number) => number

export function seeded(seed: number): Between {
  const generator = xoroshiro128plus(seed)
  generator.jump()
  return (low, high) => low + (high - low) * uniformFloat64(generator)
}

/** A box that stands upright, turned by `yaw`. */
export interface Block {
  center: Vec3
  half: Vec3
  yaw: number
  cos: number
  sin: number
}

export interface Level {
  blocks: Block[]
  /** Where each sliding door is when it is shut. */
  doors: Block[]
  /** Half the side of the floor. */
  reach: number
}

export const yawed = (yaw: number): Quat => [0, Math.sin(yaw / 2), 0, Math.cos(yaw / 2)]

export const wallBoxOf = ({ center, half, yaw }: Block): WallBox => ({
  center,
  halfExtents: half,
  rotation: yawed(yaw),
})

const PLOT = 13
const BOXES_PER_PLOT = 4.3

/** A town of about `count` boxes. Each plot holds a house, a roofed room with a doorway, a terrace with stairs, or walls. */
export function generateLevel(seed: number, count: number): Level {
  const between = seeded(seed)
  const side = Math.round(Math.sqrt(count / BOXES_PER_PLOT))
  const reach = (side * PLOT) / 2
  const blocks: Block[] = [{ center: [0, -0.25, 0], half: [reach + 5, 0.25, reach + 5], yaw: 0, cos: 1, sin: 0 }]
  const doors: Block[] = []
  for (let plot = 0; plot < side * side; plot++) {
    const [plotX, plotZ] = [plot % side, Math.floor(plot / side)].map(
      (index) => (index + 0.5) * PLOT - reach + between(-1, 1),
    )
    const yaw = between(0, 1) < 0.5 ? between(0, 2 * Math.PI) : (Math.PI / 2) * Math.floor(between(0, 4))
    /** A block by its two opposite corners, in the plot's frame. */
    const block = (from: Vec3, to: Vec3): Block => {
      const [x, y, z] = from.map((low, axis) => (low + to[axis]) / 2)
      const center: Vec3 = [
        plotX + x * Math.cos(yaw) + z * Math.sin(yaw),
        y,
        plotZ - x * Math.sin(yaw) + z * Math.cos(yaw),
      ]
      return {
        center,
        half: from.map((low, axis) => (to[axis] - low) / 2) as Vec3,
        yaw,
        cos: Math.cos(yaw),
        sin: Math.sin(yaw),
      }
    }
    const add = (from: Vec3, to: Vec3): number => blocks.push(block(from, to))
    const [x, z, top] = [between(3, 5), between(3, 5), between(3, 5)]
    // Every level has one of each kind.
    const kind = plot < 4 ? plot : Math.floor(between(0, 5))
    if (kind === 0) {
      add([-x, 0, -z], [x, top, 0.3 - z])
      add([-x, 0, -z], [0.3 - x, top, z])
      add([x - 0.3, 0, -z], [x, top, z])
      add([-x, 0, z - 0.3], [-1.2, top, z])
      add([1.2, 0, z - 0.3], [x, top, z])
      add([-1.2, 2.6, z - 0.3], [1.2, top, z])
      add([-x, top, -z], [x, top + 0.3, z])
      doors.push(block([-1.4, 0, z], [1.4, 2.7, z + 0.1]))
    } else if (kind === 1) {
      for (let step = 0; step < 7; step++) add([-2, 0, 4 - 0.5 * (step + 1)], [2, 0.25 * (step + 1), 4 - 0.5 * step])
      add([-x, 0, -z], [x, 2, 0.5])
    } else if (kind === 2) {
      add([-x - 1, 0, -0.2], [x + 1, top, 0.2])
      add([x + 0.6, 0, 0.2], [x + 1, top, z])
      add([-2, 0, 2], [-0.8, 1, 3.2])
      add([-x, 0, -3.3], [0, 1.3, -3])
    } else add([-x, 0, -z], [x, between(3, 8), z])
  }
  return { blocks, doors, reach }
}

export const RUN_SPEED = 6
export const JUMP_SPEED = 5
const GRAVITY = 12
const RADIUS = 0.35
const STEP_UP = 0.3
const HEIGHT = 1.8

/** What a player's input moves. */
export interface Walker {
  x: number
  y: number
  z: number
  rise: number
}

/** The height that a player at this place would stand at, or Infinity if a block is in the way. */
export function groundAt({ blocks, reach }: Level, x: number, y: number, z: number): number {
  if (Math.abs(x) > reach || Math.abs(z) > reach) return Infinity
  let ground = 0
  for (const { center, half, cos, sin } of blocks) {
    const dx = x - center[0]
    const dz = z - center[2]
    if (Math.abs(dx) + Math.abs(dz) > 1.5 * (half[0] + half[2]) + 1 || center[1] - half[1] > y + HEIGHT) continue
    if (Math.abs(dx * cos - dz * sin) < half[0] + RADIUS && Math.abs(dx * sin + dz * cos) < half[2] + RADIUS)
      ground = Math.max(ground, center[1] + half[1])
  }
  return ground > y + STEP_UP ? Infinity : ground
}

/** One tick at 60 a second. A player turns at once, and slides along what is in the way. */
export function walk(level: Level, walker: Walker, heading: number, speed: number, jumps: boolean): void {
  for (const turn of speed > 0 ? [0, 0.8, -0.8, 1.5, -1.5] : []) {
    const x = walker.x + (Math.sin(heading + turn) * speed) / 60
    const z = walker.z + (Math.cos(heading + turn) * speed) / 60
    if (groundAt(level, x, walker.y, z) === Infinity) continue
    walker.x = x
    walker.z = z
    break
  }
  const ground = groundAt(level, walker.x, walker.y, walker.z)
  if (ground === Infinity) return
  walker.rise = jumps && walker.y <= ground + 0.01 ? JUMP_SPEED : walker.rise - GRAVITY / 60
  const y = walker.y + walker.rise / 60
  const isStopped = y <= ground || groundAt(level, walker.x, y, walker.z) === Infinity
  walker.y = isStopped ? Math.max(ground, y <= ground ? y : walker.y) : y
  if (isStopped) walker.rise = 0
}

/** A free place on the ground. */
export function freePlace(level: Level, between: Between): Walker {
  for (;;) {
    const [x, z] = [between(-level.reach, level.reach), between(-level.reach, level.reach)]
    if (groundAt(level, x, 0, z) === 0) return { x, y: 0, z, rise: 0 }
  }
}

/** What a player presses. */
export type Keys = Record<'heading' | 'runs' | 'jumps' | 'crouches', number>

/** A player who mostly runs flat out, turns about twice a second, and now and then jumps, crouches or holds an angle. */
export function createBrain(between: Between): () => Keys {
  const keys: Keys = { heading: between(0, 6.28), runs: 1, jumps: 0, crouches: 0 }
  const chance = (share: number): boolean => between(0, 1) < share
  return () => {
    if (chance(0.03)) keys.heading = chance(0.3) ? between(0, 6.28) : (keys.heading + between(5.5, 7)) % 6.28
    if (chance(keys.runs ? 0.003 : 0.012)) keys.runs ^= 1
    if (chance(keys.crouches ? 0.02 : 0.005)) keys.crouches ^= 1
    keys.jumps = Number(chance(0.005))
    return keys
  }
}

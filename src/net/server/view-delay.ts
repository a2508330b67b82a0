// Finds the least view delay that one client's link can hold. A frame that had no newer snapshot to move on to raises
// it at once, and it creeps down between such frames. A client that lies can reach the room's view delay, and no more.

import type { WireFrame } from '../wire/frame.ts'
import { STEPS_PER_MS } from '../wire/serial.ts'
import type { ServerContext } from './context.ts'

/** One connection's view delay, and the evidence about it. */
export interface AdaptiveDelay {
  readonly leastMs: number
  readonly mostMs: number
  delayMs: number
  sampledAt: number
  /** When a frame last had little to spare. */
  tightAt: number
  /** The snapshot that was last held, and for how many frames. */
  heldSnapshot: number
  heldFrames: number
}

/** The least is the time between two snapshots, and this. */
const LEAST_SPARE_MS = 10
const RISE_MS = 8
/** A longer hold is an outage, which no view delay would bridge. */
const MOST_RISES_PER_SNAPSHOT = 3
/** In milliseconds a second: the fall, and the quicker one once every frame has had plenty to spare for a while. */
const SLOW_FALL = 1
const QUICK_FALL = 10
const PLENTY_MS = 15
const CALM_MS = 5000
const LONGEST_STEP_MS = 100

/** A delay that starts at the room's. */
export function createAdaptiveDelay({
  rewind,
  ticksPerSnapshot,
  clock: { tickMs, tickAt },
}: ServerContext): AdaptiveDelay {
  const mostMs = rewind.options.viewDelayMs
  const leastMs = Math.min(Math.ceil(ticksPerSnapshot) * tickMs + LEAST_SPARE_MS, mostMs)
  return { leastMs, mostMs, delayMs: mostMs, sampledAt: tickAt, tightAt: -Infinity, heldSnapshot: 0, heldFrames: 0 }
}

/** Takes in a frame that the client drew. */
export function adaptDelay(delay: AdaptiveDelay, { behind, had: { newest: snapshot } }: WireFrame, now: number): void {
  const seconds = Math.min(now - delay.sampledAt, LONGEST_STEP_MS) / 1000
  delay.sampledAt = now
  if (behind / STEPS_PER_MS < PLENTY_MS) delay.tightAt = now
  if (behind > 0) {
    const fall = now - delay.tightAt > CALM_MS ? QUICK_FALL : SLOW_FALL
    delay.delayMs = Math.max(delay.delayMs - fall * seconds, delay.leastMs)
    return
  }
  delay.heldFrames = snapshot === delay.heldSnapshot ? delay.heldFrames + 1 : 1
  delay.heldSnapshot = snapshot
  if (delay.heldFrames <= MOST_RISES_PER_SNAPSHOT) delay.delayMs = Math.min(delay.delayMs + RISE_MS, delay.mostMs)
}

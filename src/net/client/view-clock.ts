// Where the client stands on the server's timeline. It follows the snapshots by changing speed, never direction.

import { CREDIT_PER_HIT_MS } from '../../api/driver.ts'
import { clamp } from '../../geometry/vector.ts'
import { STEPS_PER_MS } from '../wire/serial.ts'

/** The client's estimate of the server's timeline, as it arrives here. */
export interface ViewClock {
  /** The view delay in use, which slews toward the one that the server asks for, less a slow page's cut. */
  viewDelayMs: number
  wantedDelayMs: number
  /** The mean time from one frame to the next. */
  frameMs: number
  /** Recent snapshots: their time less their arrival on the client's clock. */
  readonly samples: { offsetMs: number; at: number }[]
  /** The offset in use, which slews toward the samples' median. */
  offsetMs: number
  medianMs: number
  medianAt: number
  readAt: number
  newestTime: number
  /** The moment last drawn. */
  time: number
}

/** A longer gap between two frames is a stall of the page, as in a hidden tab. */
export const PAGE_STALL_MS = 1000

const WINDOW_MS = 700
const LEAST_SAMPLES = 5
const MOST_SAMPLES = 64
const MEDIAN_EVERY_MS = 50
/** The clock closes a gap by e in this time, running at most this much faster or slower. */
const SETTLE_MS = 250
const MOST_SLEW = 0.15
/** A wider gap would take seconds to close, so the clock jumps forward, or waits. */
const JUMP_MS = 200
/** The view delay rises, and falls, by at most these shares of the time that passes. */
const DELAY_RISE = 0.1
const DELAY_FALL = 0.03
/** The share of the mean frame time that the latest frame makes up. */
const FRAME_WEIGHT = 1 / 16
/** The server's credit pays for frames of this length, with some to spare for the link. */
const FREE_FRAME_MS = 40

/** A clock that has seen no snapshot. */
export const createViewClock = (viewDelayMs: number): ViewClock => ({
  viewDelayMs,
  wantedDelayMs: viewDelayMs,
  frameMs: 0,
  samples: [],
  offsetMs: Infinity,
  medianMs: 0,
  medianAt: -Infinity,
  readAt: -Infinity,
  newestTime: -Infinity,
  time: -Infinity,
})

/** Takes in a snapshot that is the newest so far, which are also the ones that the server takes round trips from. */
export function sampleArrival(clock: ViewClock, time: number, now: number): void {
  const { samples } = clock
  clock.newestTime = Math.max(clock.newestTime, time)
  // Snapshots that waited out a stall arrive together, and only the last of them tells of the link.
  if (samples.length > 0 && now - samples[samples.length - 1].at < 1) samples.pop()
  samples.push({ offsetMs: time - now, at: now })
  while (samples.length > MOST_SAMPLES || (samples.length > LEAST_SAMPLES && now - samples[0].at > WINDOW_MS))
    samples.shift()
}

const sorted = /* @__PURE__ */ new Float64Array(MOST_SAMPLES)

function medianOffsetOf({ samples }: ViewClock): number {
  for (let index = 0; index < samples.length; index++) sorted[index] = samples[index].offsetMs
  return sorted.subarray(0, samples.length).sort()[samples.length >> 1]
}

/**
 * A player fires at a picture that is already one frame old, so a slow page's shots reach the server late. It makes
 * that up by drawing nearer to its newest snapshot. It keeps half of its view delay, or it would run out of snapshots.
 */
const cutOf = ({ frameMs, wantedDelayMs }: ViewClock): number => clamp(frameMs - FREE_FRAME_MS, 0, wantedDelayMs / 2)

/** Whether the page draws so slowly that, even with its cut, its hits cost more than they earn on a server's default credit. */
export const isTooSlow = (clock: ViewClock): boolean => clock.frameMs - cutOf(clock) > CREDIT_PER_HIT_MS

/** Moves on to the moment to draw now. With no newer snapshot it holds the last. */
export function advanceView(clock: ViewClock, now: number): number {
  const elapsedMs = Math.max(now - clock.readAt, 0)
  if (now - clock.medianAt >= MEDIAN_EVERY_MS) Object.assign(clock, { medianMs: medianOffsetOf(clock), medianAt: now })
  const wantedMs = clock.medianMs
  const gapMs = wantedMs - clock.offsetMs
  if (Math.abs(gapMs) > JUMP_MS) clock.offsetMs = wantedMs
  else {
    const stepMs = Math.min(Math.abs(gapMs) * (1 - Math.exp(-elapsedMs / SETTLE_MS)), MOST_SLEW * elapsedMs)
    clock.offsetMs += Math.sign(gapMs) * stepMs
  }
  if (elapsedMs < PAGE_STALL_MS) clock.frameMs += (elapsedMs - clock.frameMs) * FRAME_WEIGHT
  const delayGapMs = clock.wantedDelayMs - cutOf(clock) - clock.viewDelayMs
  clock.viewDelayMs += clamp(delayGapMs, -DELAY_FALL * elapsedMs, DELAY_RISE * elapsedMs)
  clock.readAt = now
  // On the wire's own steps, so that the moment echoed is the very one drawn.
  const time = Math.round((now + clock.offsetMs - clock.viewDelayMs) * STEPS_PER_MS) / STEPS_PER_MS
  clock.time = Math.max(clock.time, Math.min(time, clock.newestTime))
  return clock.time
}

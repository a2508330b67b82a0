import type { Viewing } from './body.ts'
import type { Sight } from './sight.ts'

/** The server's settings that decide which moment a player saw. */
export interface Timing {
  viewDelayMs: number
  fudgeMs: number
  maxRewindMs: number
  now: () => number
}

/**
 * What kept a shot from the time that it asked for: `window` is `maxRewindMs`, `corridor` is the allowance round the
 * expected time, `floor` is an earlier packet's echo, and `history` is an end of the stored frames.
 */
export type Clamp = 'window' | 'corridor' | 'floor' | 'history'

/** The world as one player saw it. Every query takes one in place of a time. */
export interface View extends Viewing {
  /** The player, whose own body rays and sweeps pass through. */
  viewer: number
  /** The moment that the player saw. */
  time: number
  /** The moment at which the player looked, as the server knows it. */
  arrival: number
  /** The round trip that was used. */
  rttMs: number
  /** The time that the ping rule gives. */
  expected: number
  /** The time that the client claimed, or `expected` if it claimed none. */
  echo: number
  /** What moved `time` last, if anything did. */
  clamp: Clamp | undefined
}

const numberOr = (value: number | undefined, fallback: number): number =>
  typeof value === 'number' && !Number.isNaN(value) ? value : fallback

/** The one rule for the moment that a player saw. With no allowance it is the ping rule. */
export function decideView(timing: Timing, viewer: number, rttMs: number, sight: Sight | undefined): View {
  const arrival = sight !== undefined && Number.isFinite(sight.arrival) ? (sight.arrival as number) : timing.now()
  // The whole round trip: the picture travelled down, and the shot travelled up.
  const lagMs = Math.max(0, rttMs + timing.viewDelayMs - timing.fudgeMs)
  const expected = arrival - Math.min(lagMs, timing.maxRewindMs)
  const clamp = lagMs > timing.maxRewindMs ? 'window' : undefined
  const view: View = {
    viewer,
    time: expected,
    arrival,
    rttMs,
    expected,
    echo: expected,
    clamp,
    picture: sight?.picture,
    shift: undefined,
    maxShift: 0,
  }
  if (sight !== undefined) admitEcho(view, sight, arrival - timing.maxRewindMs)
  return view
}

function admitEcho(view: View, sight: Sight, oldest: number): void {
  const { expected } = view
  const allowanceMs = Math.max(0, numberOr(sight.allowanceMs, 0))
  view.echo = numberOr(sight.echo, expected)
  view.maxShift = sight.shift || sight.picture ? Math.max(0, numberOr(sight.maxShift, 0)) : 0
  view.shift = view.maxShift > 0 ? sight.shift : undefined
  if (allowanceMs === 0) return

  const floored = Math.max(view.echo, numberOr(sight.floor, -Infinity))
  const allowed = Math.min(Math.max(floored, expected - allowanceMs), expected + allowanceMs)
  view.time = Math.max(allowed, oldest)
  if (view.time !== allowed) view.clamp = 'window'
  else if (allowed !== floored) view.clamp = 'corridor'
  else view.clamp = floored === view.echo ? undefined : 'floor'
}

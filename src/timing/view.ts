// The rule Time: which moment a player saw. Every shot and every view gets its time from `decideView`.
import type { PingStat } from '../components/PingStat.ts'
import { clamp, MAX_SIZE } from '../geometry/vector.ts'
import type { Distortion } from '../query/body.ts'
import { allowanceOf, type CreditOptions, chargeView, viewAllowanceOf } from './credit.ts'
import { floorOf } from './floor.ts'
import type { Sight } from './sight.ts'

/** The server's settings that decide which moment a player saw. */
export interface Timing extends CreditOptions {
  tickRate: number
  viewDelayMs: number
  fudgeMs: number
  now: () => number
}

/**
 * What kept a shot from the time that it asked for. `window` is `maxRewindMs`. `corridor` is the span round the ping
 * rule's time that the player's credit pays for. `floor` is an earlier packet's echo, and `history` is an end of the
 * stored frames.
 */
export type Clamp = 'window' | 'corridor' | 'floor' | 'history'

/** The world as one player saw it. Every query takes one in place of a time. */
export interface View extends Distortion {
  /** The player, whose own body rays and sweeps pass through. */
  viewer: number
  /** The moment that the player saw. */
  time: number
  /** The moment at which the player looked, as the server knows it. */
  arrival: number
  /** The round trip that was used. */
  rttMs: number
  /** The view delay that was used. */
  viewDelayMs: number
  /** The time that the ping rule gives. */
  expected: number
  /** The time that the client claimed, or `expected` if it claimed none. */
  echo: number
  /** @internal The echo before which it could not be judged, or -Infinity. */
  floor: number
  /** How far from `expected` it could be. */
  allowanceMs: number
  /** @internal How much credit its lateness takes, in milliseconds. Undefined if the credit did not decide its time. */
  costMs: number | undefined
  /** What moved `time` last, if anything did. */
  clamp: Clamp | undefined
  /** @internal What the server knew of it. */
  sight: Sight
}

const numberOr = (value: number | undefined, fallback: number): number =>
  typeof value === 'number' && !Number.isNaN(value) ? value : fallback

/** What the server knows of a picture when it is told nothing. */
const NO_SIGHT: Sight = {}

/** The world as a shooter saw it. If the shot hits, pay for it with `chargeHit`. */
export const viewOfShot = (ping: PingStat, eid: number, timing: Timing, sight?: Sight): View =>
  decideView(ping, eid, timing, sight ?? NO_SIGHT, allowanceOf(ping, eid, timing))

/** The world as a player sees it, for the game's own queries. These pay at once, from a credit of their own. */
export function viewOf(ping: PingStat, eid: number, timing: Timing, sight?: Sight): View {
  const view = decideView(ping, eid, timing, sight ?? NO_SIGHT, viewAllowanceOf(ping, eid, timing))
  chargeView(ping, eid, timing, view)
  return view
}

/** Starts from the ping rule's time, and moves towards the echo by as much as is allowed. */
function decideView(ping: PingStat, viewer: number, timing: Timing, sight: Sight, creditMs: number): View {
  const arrival = Number.isFinite(sight.arrival) ? (sight.arrival as number) : timing.now()
  // An entity that the room has never heard of has no row, and reads as a new player.
  const rttMs = ping.rtt[viewer] ?? 0
  const viewDelayMs = timing.viewDelayMs - (ping.viewDelayCut[viewer] ?? 0)
  // The whole round trip: the picture travelled down, and the shot travelled up.
  const lagMs = Math.max(0, rttMs + viewDelayMs - timing.fudgeMs)
  const expected = arrival - Math.min(lagMs, timing.maxRewindMs)
  const view: View = {
    viewer,
    time: expected,
    arrival,
    rttMs,
    viewDelayMs,
    expected,
    picture: sight.picture,
    echo: numberOr(sight.echo, expected),
    floor: numberOr(sight.floor, floorOf(ping, viewer)),
    allowanceMs: 0,
    costMs: undefined,
    clamp: lagMs > timing.maxRewindMs ? 'window' : undefined,
    shift: undefined,
    maxShift: 0,
    sight,
  }
  if (sight === NO_SIGHT) return view
  view.maxShift = sight.shift || sight.picture ? clamp(numberOr(sight.maxShift, 0), 0, MAX_SIZE) : 0
  view.shift = view.maxShift > 0 ? sight.shift : undefined

  const isOnCredit = sight.allowanceMs === undefined && view.echo === sight.echo
  const allowanceMs = isOnCredit ? creditMs : numberOr(sight.allowanceMs, 0)
  view.allowanceMs = Math.max(0, Math.min(allowanceMs, numberOr(sight.maxAllowanceMs, Infinity)))
  if (view.allowanceMs > 0) admitEcho(view, arrival - timing.maxRewindMs)
  if (isOnCredit) view.costMs = Math.abs(view.time - expected)
  return view
}

/** Applies the floor, then the allowance, and last the window, which nothing may undo. */
function admitEcho(view: View, oldest: number): void {
  const { expected, allowanceMs } = view
  const floored = Math.max(view.echo, view.floor)
  const allowed = clamp(floored, expected - allowanceMs, expected + allowanceMs)
  view.time = Math.max(allowed, oldest)
  if (view.time !== allowed) view.clamp = 'window'
  else if (allowed !== floored) view.clamp = 'corridor'
  else view.clamp = floored === view.echo ? undefined : 'floor'
}

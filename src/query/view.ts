import type { EchoTiming, PingStat } from '../components/PingStat.ts'
import { MAX_SIZE } from '../geometry/vector.ts'
import type { Viewing } from './body.ts'
import type { Sight } from './sight.ts'

/** The server's settings that decide which moment a player saw. */
export interface Timing extends EchoTiming {
  fudgeMs: number
  maxRewindMs: number
  now: () => number
}

/**
 * What kept a shot from the time that it asked for: `window` is `maxRewindMs`, `corridor` is the end of the player's
 * allowance, `floor` is an earlier packet's echo, and `history` is an end of the stored frames.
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
}

/*
 * One late shot cannot be told from a stall, but many can: honest shots are, on average, as late as their link is. So
 * an echo is believed, and paid for. Each shot earns the link's mean lateness and a little more, and costs its own.
 */
const FULL_CREDIT_MS = 3000
const SPARE_CREDIT_MS = 10
/** Views that follow each other more closely than this count as a share of one, since a beam takes one every tick. */
const VIEW_SPAN_MS = 100

type Account = 'spentOnShots' | 'spentOnHits' | 'spentOnViews'

const numberOr = (value: number | undefined, fallback: number): number =>
  typeof value === 'number' && !Number.isNaN(value) ? value : fallback

// An entity that the room has never heard of has no row, and reads as a new player.
const earningOf = (ping: PingStat, eid: number): number => (ping.lateness[eid] ?? 0) + SPARE_CREDIT_MS
const frameOf = (ping: PingStat, eid: number, { tickRate }: Timing): number => ping.frame[eid] || 1000 / tickRate

/** With no round trip reported, the echoes give it: half a frame of their staleness is the wait for the next one. */
const rttOf = (ping: PingStat, eid: number): number =>
  ping.samples[eid] === 0 ? Math.max(ping.staleness[eid] - ping.frame[eid] / 2, 0) : (ping.rtt[eid] ?? 0)

function allowanceAfter(ping: PingStat, eid: number, timing: Timing, spentMs = 0): number {
  const creditMs = Math.max(FULL_CREDIT_MS - spentMs, 0) + earningOf(ping, eid)
  return Math.min(frameOf(ping, eid, timing) + creditMs, timing.maxRewindMs)
}

/** How far from the expected time a player's next shot may be. */
export const allowanceOf = (ping: PingStat, eid: number, timing: Timing): number =>
  allowanceAfter(ping, eid, timing, Math.max(ping.spentOnShots[eid] ?? 0, ping.spentOnHits[eid] ?? 0))

/** The world as a shooter saw it. Once the shot is accepted, pay for it with `chargeShot`. */
export const viewOfShot = (ping: PingStat, eid: number, timing: Timing, sight: Sight | undefined): View =>
  decideView(ping, eid, timing, sight, allowanceOf(ping, eid, timing))

/** The world as a player sees it, for the game's own queries. These have a credit of their own, paid by the time that they span. */
export function viewOf(ping: PingStat, eid: number, timing: Timing, sight: Sight | undefined): View {
  const view = decideView(ping, eid, timing, sight, allowanceAfter(ping, eid, timing, ping.spentOnViews[eid]))
  if (view.costMs === undefined) return view
  // The first view after a stall pays for the wait, and so for some of the views that were held up with it.
  const movedMs = Math.abs(view.time - ping.viewedTime[eid])
  const unpaidMs = Math.max(Math.abs(view.arrival - ping.viewedAt[eid]), movedMs - ping.viewsPrepaid[eid])
  const spanMs = Math.min(unpaidMs, VIEW_SPAN_MS)
  charge(ping, 'spentOnViews', view, spanMs / VIEW_SPAN_MS)
  ping.viewsPrepaid[eid] = Math.min(Math.max(ping.viewsPrepaid[eid] + spanMs - movedMs, 0), VIEW_SPAN_MS)
  ping.viewedAt[eid] = view.arrival
  ping.viewedTime[eid] = view.time
  return view
}

/** Settles the lateness of a shot that its weapon has fired. */
export const chargeShot = (ping: PingStat, view: View): void => charge(ping, 'spentOnShots', view, 1)

/** Settles the lateness of a shot that has hit, or whose projectile still may. */
export const chargeHit = (ping: PingStat, view: View): void => charge(ping, 'spentOnHits', view, 1)

function charge(ping: PingStat, account: Account, { viewer, costMs }: View, share: number): void {
  if (costMs === undefined) return
  ping[account][viewer] = Math.max(ping[account][viewer] + share * (costMs - earningOf(ping, viewer)), 0)
}

/** The one rule for the moment that a player saw. With no echo it is the ping rule. */
function decideView(ping: PingStat, viewer: number, timing: Timing, sight: Sight | undefined, earnedMs: number): View {
  const arrival = sight !== undefined && Number.isFinite(sight.arrival) ? (sight.arrival as number) : timing.now()
  const rttMs = rttOf(ping, viewer)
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
    picture: sight?.picture,
    echo: numberOr(sight?.echo, expected),
    floor: numberOr(sight?.floor, ping.echoes[viewer] > 0 ? ping.floor[viewer] : -Infinity),
    allowanceMs: 0,
    costMs: undefined,
    clamp: lagMs > timing.maxRewindMs ? 'window' : undefined,
    shift: undefined,
    maxShift: 0,
  }
  if (sight === undefined) return view
  view.maxShift = sight.shift || sight.picture ? Math.min(Math.max(0, numberOr(sight.maxShift, 0)), MAX_SIZE) : 0
  view.shift = view.maxShift > 0 ? sight.shift : undefined

  const isOnCredit = sight.allowanceMs === undefined && view.echo === sight.echo
  const allowanceMs = isOnCredit ? earnedMs : numberOr(sight.allowanceMs, 0)
  view.allowanceMs = Math.max(0, Math.min(allowanceMs, numberOr(sight.maxAllowanceMs, Infinity)))
  if (view.allowanceMs > 0) admitEcho(view, arrival - timing.maxRewindMs)
  // A frame is free: a click falls anywhere between two of them.
  if (isOnCredit) view.costMs = Math.max(Math.abs(view.time - expected) - frameOf(ping, viewer, timing), 0)
  return view
}

function admitEcho(view: View, oldest: number): void {
  const { expected, allowanceMs } = view
  const floored = Math.max(view.echo, view.floor)
  const allowed = Math.min(Math.max(floored, expected - allowanceMs), expected + allowanceMs)
  view.time = Math.max(allowed, oldest)
  if (view.time !== allowed) view.clamp = 'window'
  else if (allowed !== floored) view.clamp = 'corridor'
  else view.clamp = floored === view.echo ? undefined : 'floor'
}

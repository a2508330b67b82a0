import * as v from 'valibot'
import { between, callback, check, fields, finite, nonNegative } from './check.ts'
import { type Fairness, fairnessSchema } from './combat/fairness.ts'
import { secretRandom } from './combat/pattern.ts'
import { type ReachOptions, reachEntries } from './combat/reach.ts'
import type { CheckedShot } from './combat/state.ts'
import { MAX_TICK_RATE } from './components/BoneHistory.ts'
import type { Occluder } from './query/scene.ts'
import { CREDIT_PER_HIT_MS } from './timing/credit.ts'

/** The settings of one room. */
export interface RewindOptions extends Partial<ReachOptions> {
  /** Ticks a second. It sizes the history. */
  tickRate: number
  /** How far behind its newest snapshot a client draws; 0 if it extrapolates. */
  viewDelayMs: number
  /** How far before its arrival a shot may be judged, up to 60,000. Default 500. */
  maxRewindMs?: number
  /** How much further back than the ping rule a player's hits may be judged, on average. Default 60. */
  creditPerHitMs?: number
  /** Taken off every rewind, for delay that the round trip counts and the picture does not have. Default 0. */
  fudgeMs?: number
  /** The server's clock, in milliseconds. Default `() => performance.now()`. */
  now?: () => number
  /** The game's fixed walls. Default: none. */
  occluder?: Occluder
  /** Picks secret patterns of pellets, with a number from 0 to under 1. Seed it in tests. Default: the system's secure source. */
  random?: () => number
  /** The game's own rules. A shot for which this does not return true is rejected as "vetoed". */
  allowShot?: (shot: CheckedShot) => boolean
  fairness?: Partial<Fairness>
  /**
   * Hears of faults that must not stop the tick: a bad pose, a query with numbers that are not finite, a hook that
   * threw. By default the first ten, and then every thousandth, go to `console.error`.
   */
  onError?: (error: Error) => void
}

/** A room's options, with the defaults filled in. */
export type ResolvedOptions = Readonly<
  Required<Omit<RewindOptions, 'occluder' | 'allowShot' | 'onError' | 'fairness'>> &
    Pick<RewindOptions, 'occluder' | 'allowShot' | 'onError'>
>

const systemClock = (): number => performance.now()

const schema = fields({
  tickRate: between(1, MAX_TICK_RATE),
  viewDelayMs: nonNegative,
  maxRewindMs: v.optional(between(0, 60_000), 500),
  creditPerHitMs: v.optional(nonNegative, CREDIT_PER_HIT_MS),
  fudgeMs: v.optional(finite, 0),
  now: v.optional(callback<() => number>(), () => systemClock),
  occluder: v.optional(callback<Occluder>()),
  ...reachEntries,
  random: v.optional(callback<() => number>(), () => secretRandom),
  allowShot: v.optional(callback<(shot: CheckedShot) => boolean>()),
  fairness: v.optional(fairnessSchema, {}),
  onError: v.optional(callback<(error: Error) => void>()),
})

/** Checks a room's options, or throws an error that names the faulty one. */
export const checkOptions = (options: RewindOptions): ResolvedOptions & { fairness: Fairness } =>
  check('the options of createRewind', schema, options)

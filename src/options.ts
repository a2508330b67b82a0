import * as v from 'valibot'
import { between, callback, check, fields, finite, nonNegative } from './check.ts'
import { type Fairness, fairnessSchema } from './combat/fairness.ts'
import { secretRandom } from './combat/pattern.ts'
import { type ReachOptions, reachEntries } from './combat/reach.ts'
import type { CheckedShot } from './combat/state.ts'
import { MAX_TICK_RATE } from './components/BoneHistory.ts'
import type { Occluder } from './query/scene.ts'
import { CREDIT_PER_HIT_MS } from './timing/credit.ts'

const systemClock = (): number => performance.now()

const entries = {
  /** Ticks a second. It sizes the history. */
  tickRate: between(1, MAX_TICK_RATE),
  /** How far behind its newest snapshot a client draws; 0 if it extrapolates. */
  viewDelayMs: nonNegative,
  /** How far before its arrival a shot may be judged, up to 60,000. Default 500. */
  maxRewindMs: v.optional(between(0, 60_000), 500),
  /** How much further back than the ping rule a player's hits may be judged, on average. Default 60. */
  creditPerHitMs: v.optional(nonNegative, CREDIT_PER_HIT_MS),
  /** Taken off every rewind, for delay that the round trip counts and the picture does not have. Default 0. */
  fudgeMs: v.optional(finite, 0),
  /** The server's clock, in milliseconds. Default `() => performance.now()`. */
  now: v.optional(callback<() => number>(), () => systemClock),
  /** The game's fixed walls. Default: none. */
  occluder: v.optional(callback<Occluder>()),
  /** Picks secret patterns of pellets, with a number from 0 to under 1. Seed it in tests. Default: the system's secure source. */
  random: v.optional(callback<() => number>(), () => secretRandom),
  /** The game's own rules. A shot for which this does not return true is rejected as "vetoed". */
  allowShot: v.optional(callback<(shot: CheckedShot) => boolean>()),
  /** Who wins when the shooter's picture and the target's present disagree. */
  fairness: v.optional<v.GenericSchema<Partial<Fairness>, Fairness>, Partial<Fairness>>(fairnessSchema, {}),
  /**
   * Hears of faults that must not stop the tick: a bad pose, a query with numbers that are not finite, a hook that
   * threw. By default the first ten, and then every thousandth, go to `console.error`.
   */
  onError: v.optional(callback<(error: Error) => void>()),
}
// The types name each list of entries by itself, because the built types lose the tooltips of a spread.
const schema = fields({ ...entries, ...reachEntries })

/** The settings of one room. */
export interface RewindOptions extends v.InferInput<v.ObjectSchema<typeof entries, undefined>>, Partial<ReachOptions> {}

/** A room's options, with the defaults filled in. */
export type ResolvedOptions = Readonly<
  Omit<v.InferOutput<v.ObjectSchema<typeof entries, undefined>>, 'fairness'> & ReachOptions
>

/** Checks a room's options, or throws an error that names the faulty one. */
export const checkOptions = (options: RewindOptions): ResolvedOptions & { fairness: Fairness } =>
  check('the options of createRewind', schema, options)

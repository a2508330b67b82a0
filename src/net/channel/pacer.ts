// Decides how many bytes a second a connection gets. A queue shows only as round trips that stay above their floor,
// and so does a path that has grown longer. A cut tells them apart: a queue drains, and a path does not.

import { clamp } from '../../geometry/vector.ts'

/** One connection's byte rate, and the evidence about its link. */
export interface Pacer {
  readonly most: number
  bytesPerSecond: number
  /** What got through when the last queue formed. Recovery is careful near it. */
  bottleneck: number
  /** The round trip with no queue. */
  floorMs: number
  /** The mean fall from one round trip to the next, doubled. Jitter shows in it, and a growing queue does not. */
  noiseMs: number
  samples: number
  lastMs: number
  lastAt: number
  ackedBytes: number
  /** The round trips in a row that were too long, how far beyond the threshold, and what was acknowledged before. */
  run: { count: number; weight: number; since: number; ackedBytes: number } | undefined
  /** A cut whose effect is being watched: the least round trip in each half of a period, and the rate before it. */
  trial: { cutAt: number; since: number; leastMs: [number, number]; uncut: number } | undefined
}

/** The least that a connection is cut to. */
export const LEAST_BYTES_PER_SECOND = 2000

const QUEUE_MS = 25
/** A queue is a run of this many long round trips, or fewer that are together this many thresholds too long. */
const RUN_COUNT = 8
const RUN_WEIGHT = 5
const TRIAL_MS = 500
const FLAT_MS = 10
/** The time in which the rate grows by e: as a rule, and near the bottleneck. */
const QUICK_MS = 500
const CAREFUL_MS = 5000
/** After this long with no acknowledgement, beyond a round trip, the rate halves as often. */
const SILENCE_MS = 400
/** A quarter of SCTP's mean window at a loss of 1, by Mathis's formula. */
const MATHIS_BYTES = 365
/** What SCTP can have in flight even just after a loss. */
const LEAST_WINDOW_BYTES = 2400
/** SCTP's bytes stay in flight for longer than the least round trip, so past this loss only a share of the window is used. */
const REAL_LOSS = 0.002
const LOSSY_FILL = 0.8

/** A pacer that starts at its most. */
export const createPacer = (most: number): Pacer => ({
  most,
  bytesPerSecond: most,
  bottleneck: Infinity,
  floorMs: Infinity,
  noiseMs: 0,
  samples: 0,
  lastMs: 0,
  lastAt: Infinity,
  ackedBytes: 0,
  run: undefined,
  trial: undefined,
})

/** Takes in the round trip of a snapshot that was sent at `sentAt`, and cuts, holds or raises the rate. */
export function adjustPace(pacer: Pacer, rttMs: number, sentAt: number, now: number): void {
  const elapsedMs = clamp(now - pacer.lastAt, 0, SILENCE_MS)
  const fallMs = Math.max(pacer.lastMs - rttMs, 0)
  if (!pacer.trial) pacer.noiseMs += (2 * fallMs - pacer.noiseMs) / Math.min(++pacer.samples, 64)
  pacer.floorMs = Math.min(pacer.floorMs, rttMs)
  pacer.lastMs = rttMs
  pacer.lastAt = now

  const excess = (rttMs - pacer.floorMs) / (QUEUE_MS + 1.5 * pacer.noiseMs) - 1
  if (excess <= 0) {
    const share = pacer.bytesPerSecond / pacer.bottleneck
    if (pacer.bytesPerSecond < pacer.most)
      setRate(pacer, pacer.bytesPerSecond * Math.exp(elapsedMs / (share > 0.85 && share < 1.4 ? CAREFUL_MS : QUICK_MS)))
    pacer.run = pacer.trial = undefined
    return
  }
  pacer.run ??= { count: 0, weight: 0, since: now, ackedBytes: pacer.ackedBytes }
  const { run, trial } = pacer
  run.count++
  run.weight += Math.min(excess, RUN_WEIGHT / 3)
  if (trial && sentAt > trial.cutAt) judgeTrial(pacer, trial, now)
  else if (!trial && (run.count >= RUN_COUNT || run.weight >= RUN_WEIGHT)) cut(pacer, pacer.bytesPerSecond, now)
}

function judgeTrial(pacer: Pacer, trial: NonNullable<Pacer['trial']>, now: number): void {
  trial.since = Math.min(trial.since, now)
  const half = now - trial.since < TRIAL_MS / 2 ? 0 : 1
  trial.leastMs[half] = Math.min(trial.leastMs[half], pacer.lastMs)
  if (now - trial.since < TRIAL_MS) return
  const [earlyMs, lateMs] = trial.leastMs
  const flatMs = FLAT_MS + pacer.noiseMs / 2
  if (lateMs > earlyMs + flatMs) cut(pacer, trial.uncut, now)
  else if (lateMs < earlyMs - flatMs) pacer.trial = { ...trial, since: now, leastMs: [Infinity, Infinity] }
  else {
    pacer.floorMs = Math.min(earlyMs, lateMs)
    pacer.bottleneck = Infinity
    pacer.run = pacer.trial = undefined
    setRate(pacer, trial.uncut)
  }
}

/** Goes below what got through while the queue stood, and further below for a longer queue. */
function cut(pacer: Pacer, uncut: number, now: number): void {
  const { run, ackedBytes, bytesPerSecond } = pacer
  const delivered = run && now > run.since ? (1000 * (ackedBytes - run.ackedBytes)) / (now - run.since) : Infinity
  pacer.bottleneck = Math.min(delivered, bytesPerSecond)
  setRate(pacer, pacer.bottleneck * Math.max(0.75 - (pacer.lastMs - pacer.floorMs) / 2000, 0.3))
  pacer.trial = { cutAt: now, since: Infinity, leastMs: [Infinity, Infinity], uncut }
}

function setRate(pacer: Pacer, bytesPerSecond: number): void {
  pacer.bytesPerSecond = clamp(bytesPerSecond, LEAST_BYTES_PER_SECOND, pacer.most)
}

/**
 * The byte rate that stays inside a congestion window such as WebRTC's, on a link with this loss and round trip. Datagrams
 * beyond the window queue unseen, and by the time that shows the harm is done. Both ends of a link keep to it.
 */
export function windowRateOf(loss: number, rttMs: number, fill = LOSSY_FILL): number {
  const windowBytes = Math.max(LEAST_WINDOW_BYTES, MATHIS_BYTES / Math.sqrt(loss))
  return (1000 * fill * windowBytes) / rttMs
}

/**
 * The byte rate for now, after `silentMs` with no acknowledgement. On a transport with a congestion window, `loss` is the
 * link's and `presumedLoss` is added to it. On any other, both are 0.
 */
export function paceOf(pacer: Pacer, silentMs: number, loss: number, presumedLoss: number): number {
  const halvings = (silentMs - pacer.lastMs) / SILENCE_MS - 1
  const heard = halvings > 0 ? pacer.bytesPerSecond / 2 ** halvings : pacer.bytesPerSecond
  const fill = loss > REAL_LOSS ? LOSSY_FILL : 1
  const windowed = pacer.samples > 0 ? windowRateOf(loss + presumedLoss, pacer.floorMs, fill) : Infinity
  return Math.max(Math.min(heard, windowed), LEAST_BYTES_PER_SECOND)
}

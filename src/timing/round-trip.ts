// Smooths a player's measured round trips into the one that the ping rule uses.
import type { PingStat } from '../components/PingStat.ts'

/** The average's time constant. However often samples come, it has followed 98% of a change within a second. */
const SETTLE_MS = 180
/** Samples that arrive together still count for this much. */
const LEAST_WEIGHT = 1 / 16

const median = (a: number, b: number, c: number): number => Math.max(Math.min(a, b), Math.min(Math.max(a, b), c))

/** Folds in one round trip. The average follows the median of the last three, which no single spike can move. */
export function sampleRtt(ping: PingStat, eid: number, rttMs: number, now: number): void {
  const samples = ++ping.samples[eid]
  if (samples === 1) ping.latest[eid] = ping.previous[eid] = rttMs
  const latest = ping.latest[eid]
  // Of only two, either may be a spike, and spikes are always upwards.
  const previous = samples === 2 ? Math.min(latest, rttMs) : ping.previous[eid]
  const faded = 1 - Math.exp((ping.sampledAt[eid] - now) / SETTLE_MS)
  const weight = samples <= 3 ? 1 : Math.max(faded, 1 / (samples - 2), LEAST_WEIGHT)

  const rtt = ping.rtt[eid] + weight * (median(rttMs, latest, previous) - ping.rtt[eid])
  const deviation = median(Math.abs(rttMs - rtt), Math.abs(latest - rtt), Math.abs(previous - rtt))
  ping.rtt[eid] = rtt
  ping.jitter[eid] += weight * (deviation - ping.jitter[eid])
  ping.previous[eid] = latest
  ping.latest[eid] = rttMs
  ping.sampledAt[eid] = now
}

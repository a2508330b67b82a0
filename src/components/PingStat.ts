import { clamp } from '../geometry/vector.ts'
import { clearRow, growColumns } from './columns.ts'

/** Each player's link, by entity id. The arrays are replaced as the game grows, so do not keep one. */
export interface PingStat {
  /** The smoothed round trip, in milliseconds; 0 until one is reported. */
  rtt: Float64Array
  /** How far a round trip usually is from `rtt`, in milliseconds. */
  jitter: Float64Array
  /** How many round trips were reported. */
  samples: Float64Array
  /** The latest round trip, in milliseconds. */
  latest: Float64Array
  /** The one before that. */
  previous: Float64Array
  /** When the latest was reported. */
  sampledAt: Float64Array
  /** @internal How much shorter this player's view delay is than the room's, in milliseconds. */
  viewDelayCut: Float64Array

  /** @internal How many echoes have raised the floor. */
  echoes: Float64Array
  /** The latest echo. No later shot is judged before it. */
  floor: Float64Array
  /** @internal When that echo was reported. */
  echoedAt: Float64Array
  /** @internal The end of the last stall plus its length. What arrives n ms before this may have been held up by n ms. */
  heldUpUntil: Float64Array
  /** @internal The usual step from one echo to the next: the client's frame, in milliseconds. */
  frame: Float64Array
  /** @internal The median, over time, of how far the floor is behind the time that the ping rule gives, in milliseconds. */
  staleness: Float64Array
  /** @internal The mean, over time, of how far the floor is behind that median, in milliseconds. Each shot earns this as credit. */
  lateness: Float64Array

  /** @internal How much of the credit for lateness the player's shots have used, in milliseconds. */
  spentOnShots: Float64Array
  /** @internal The same for the shots that hit, so that timely shots at nothing cannot pay for them. */
  spentOnHits: Float64Array
  /** @internal The same for `viewOf`. */
  spentOnViews: Float64Array
  /** @internal The arrival of the last view that was paid for, and its time. */
  viewedAt: Float64Array
  /** @internal */
  viewedTime: Float64Array
  /** @internal How far views may move on from that time before they cost anything more, in milliseconds. */
  viewsPrepaid: Float64Array
}

/** An empty `PingStat` component. */
export const createPingStat = (): PingStat => ({
  rtt: new Float64Array(0),
  jitter: new Float64Array(0),
  samples: new Float64Array(0),
  latest: new Float64Array(0),
  previous: new Float64Array(0),
  sampledAt: new Float64Array(0),
  viewDelayCut: new Float64Array(0),
  echoes: new Float64Array(0),
  floor: new Float64Array(0),
  echoedAt: new Float64Array(0),
  heldUpUntil: new Float64Array(0),
  frame: new Float64Array(0),
  staleness: new Float64Array(0),
  lateness: new Float64Array(0),
  spentOnShots: new Float64Array(0),
  spentOnHits: new Float64Array(0),
  spentOnViews: new Float64Array(0),
  viewedAt: new Float64Array(0),
  viewedTime: new Float64Array(0),
  viewsPrepaid: new Float64Array(0),
})

/** A change fades by e in this time, whatever the rate of samples, so under 2% of it is left after a second. */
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

/** The settings of a room that the echoes are read by. */
export interface EchoTiming {
  tickRate: number
  viewDelayMs: number
}

const SLOWEST_FRAME_MS = 50
const FRAME_STEP_MS = 0.25
/** The median of the staleness moves by this much for each millisecond that the floor spends on one side of it. */
const MEDIAN_SLEW = 0.05
const LATENESS_MEMORY_MS = 10_000
const MOST_LATENESS_MS = 300
/** Only this much of one silence counts, so that a hidden tab, or a cheat that rests between fights, earns little. */
const LONGEST_SILENCE_MS = 1000

/** The longest outage whose shots and reloads are counted from when they left. */
export const LONGEST_OUTAGE_MS = 10_000

/** The area under clamp(x, 0, MOST_LATENESS_MS), up to `x`. */
const areaUpTo = (x: number): number =>
  clamp(x, 0, MOST_LATENESS_MS) ** 2 / 2 + Math.max(x - MOST_LATENESS_MS, 0) * MOST_LATENESS_MS

/**
 * Folds in the moment that a packet says its client was drawing. Lateness is averaged over the server's time and not
 * over packets, so a stall counts for as long as it lasts, however its packets are let go.
 */
export function sampleEcho(ping: PingStat, eid: number, echo: number, now: number, timing: EchoTiming): void {
  const floor = Math.min(echo, now)
  const lagMs = ping.rtt[eid] + timing.viewDelayMs - ping.viewDelayCut[eid]
  const tickMs = 1000 / timing.tickRate
  if (ping.echoes[eid] === 0) {
    ping.frame[eid] = tickMs
    ping.heldUpUntil[eid] = -Infinity
    ping.staleness[eid] = clamp(now - lagMs - floor, 0, LONGEST_SILENCE_MS) + tickMs / 2
  } else if (floor > ping.floor[eid]) {
    ageFloor(ping, eid, ping.echoedAt[eid] - lagMs - ping.floor[eid], now - ping.echoedAt[eid])
    const heldUpMs = Math.min(now - lagMs - ping.floor[eid], LONGEST_OUTAGE_MS)
    ping.heldUpUntil[eid] = Math.max(ping.heldUpUntil[eid], now + heldUpMs)
    const frameMs = ping.frame[eid] + Math.sign(floor - ping.floor[eid] - ping.frame[eid]) * FRAME_STEP_MS
    ping.frame[eid] = Math.max(Math.min(frameMs, SLOWEST_FRAME_MS), tickMs)
  } else return
  ping.echoes[eid]++
  ping.floor[eid] = floor
  ping.echoedAt[eid] = now
}

/** Counts a stretch of time in which the floor stood still, so that its staleness rose evenly from `fromMs`. */
function ageFloor(ping: PingStat, eid: number, fromMs: number, silenceMs: number): void {
  const spanMs = clamp(silenceMs, 0, LONGEST_SILENCE_MS)
  // Taking off the median leaves nothing to a client that sends an older echo on every packet.
  const lateFromMs = Math.min(fromMs - Math.max(ping.staleness[eid], 0) - ping.frame[eid] / 2, MOST_LATENESS_MS)
  const area = areaUpTo(lateFromMs + spanMs) - areaUpTo(lateFromMs)
  ping.lateness[eid] += (area - ping.lateness[eid] * spanMs) / LATENESS_MEMORY_MS
  const belowMs = clamp(ping.staleness[eid] - fromMs, 0, spanMs)
  ping.staleness[eid] += MEDIAN_SLEW * (spanMs - 2 * belowMs)
}

/** Where a player's row of `PingStat` is now. A player outlives its entities, and between them its row stands alone. */
export interface PingRow {
  ping: PingStat
  index: number
}

/** A row that belongs to no entity. */
export function createPingRow(): PingRow {
  const ping = createPingStat()
  growColumns(ping, 1)
  return { ping, index: 0 }
}

/** Moves a player's row, and leaves its old place blank. */
export function movePingRow(row: PingRow, to: PingRow): void {
  for (const key of Object.keys(row.ping) as (keyof PingStat)[]) to.ping[key][to.index] = row.ping[key][row.index]
  clearRow(row.ping, row.index)
  Object.assign(row, to)
}

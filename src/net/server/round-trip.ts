// Bounds the round trip that a client's script can stretch by the one that its transport measures out of its reach.
import type { Driver } from './driver.ts'
import type { Session } from './session.ts'

/** How one connection's round trips compare with its transport's. The difference is called the surplus. */
export interface TransportBound {
  /** The latest surpluses in whole milliseconds, as a ring, and how many of them there are of each size. */
  readonly ring: Uint16Array
  readonly bins: Uint16Array
  /** How many were ever added. */
  count: number
  transportMs: number
  /** The part of the surplus that three quarters of them have, less the slack. */
  steadyMs: number
  askedAt: number
}

const WINDOW = 512
const LARGEST_SURPLUS_MS = 1535
const ASK_EVERY_MS = 200
/** What an honest page adds: its events wait while it draws a frame, and the server's tick takes time. */
const SLACK_MS = 25
/** A transport queues after loss. A round trip may include a queue this long, or less in proportion below this loss. */
const LONGEST_QUEUE_MS = 60
const QUEUEING_LOSS = 0.02

/** A bound that has seen nothing. */
export const createTransportBound = (): TransportBound => ({
  ring: new Uint16Array(WINDOW),
  bins: new Uint16Array(LARGEST_SURPLUS_MS + 1),
  count: 0,
  transportMs: NaN,
  steadyMs: 0,
  askedAt: -Infinity,
})

/**
 * A round trip, less what the transport cannot account for. Honest packets do queue where the transport does not see
 * it, but the pacer drains such a queue, so the steady part of the surplus is taken off. Of the part that comes and
 * goes a little is kept, and the player's credit for lateness covers the rest.
 */
export function boundRoundTrip(driver: Driver, session: Session, rttMs: number): number {
  const { rttBound } = session
  if (driver.tickAt - rttBound.askedAt >= ASK_EVERY_MS) askTransport(driver, session)
  const { transportMs, ring, bins } = rttBound
  if (!(transportMs >= 0)) return rttMs
  const index = rttBound.count++ % WINDOW
  if (rttBound.count > WINDOW) bins[ring[index]]--
  ring[index] = Math.min(Math.max(Math.round(rttMs - transportMs), 0), LARGEST_SURPLUS_MS)
  bins[ring[index]]++

  const believedMs = Math.max(rttMs - rttBound.steadyMs, Math.min(rttMs, transportMs))
  const loss = Math.max(session.lossDown, session.arrivals.loss)
  return Math.min(believedMs, transportMs + SLACK_MS + LONGEST_QUEUE_MS * Math.min(loss / QUEUEING_LOSS, 1))
}

function askTransport(driver: Driver, { rttBound, channel }: Session): void {
  rttBound.askedAt = driver.tickAt
  let quartileMs = 0
  for (let left = Math.ceil(Math.min(rttBound.count, WINDOW) / 4); left > rttBound.bins[quartileMs]; quartileMs++)
    left -= rttBound.bins[quartileMs]
  rttBound.steadyMs = Math.max(quartileMs - SLACK_MS, 0)
  try {
    rttBound.transportMs = channel.rttMs?.() ?? NaN
  } catch (error) {
    driver.report('channel.rttMs', error)
  }
}

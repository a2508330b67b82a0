// A client's script can make its round trip look longer by answering late. Many transports measure a round trip of
// their own, where no script can reach it, and that one bounds the other.

import { clamp } from '../geometry/vector.ts'

/** How one connection's round trips compare with its transport's. The difference is called the surplus. */
export interface TransportBound {
  /** The latest surpluses in whole milliseconds, as a ring, and how many of them there are of each size. */
  readonly ring: Uint16Array
  readonly bins: Uint16Array
  /** How many were ever added. */
  count: number
  /** The transport's round trip when it was last asked; NaN if it had none. */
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
 * A measured round trip, less what the transport cannot account for. An honest link's packets sometimes queue where the
 * transport does not see it, but never for long, because the server then sends less. So a steady surplus is taken off,
 * and a little of a passing one is kept. `loss` is the share of the link's packets that are lost.
 */
export function boundRoundTrip(
  bound: TransportBound,
  rttMs: number,
  now: number,
  loss: number,
  askTransport: () => number | undefined,
): number {
  if (now - bound.askedAt >= ASK_EVERY_MS) {
    bound.askedAt = now
    bound.steadyMs = Math.max(lowerQuartileOf(bound) - SLACK_MS, 0)
    bound.transportMs = askTransport() ?? NaN
  }
  const { transportMs, ring, bins } = bound
  if (!(transportMs >= 0)) return rttMs
  const index = bound.count++ % WINDOW
  if (bound.count > WINDOW) bins[ring[index]]--
  ring[index] = clamp(Math.round(rttMs - transportMs), 0, LARGEST_SURPLUS_MS)
  bins[ring[index]]++

  const believedMs = Math.max(rttMs - bound.steadyMs, Math.min(rttMs, transportMs))
  return Math.min(believedMs, transportMs + SLACK_MS + LONGEST_QUEUE_MS * Math.min(loss / QUEUEING_LOSS, 1))
}

function lowerQuartileOf({ count, bins }: TransportBound): number {
  let surplusMs = 0
  for (let left = Math.ceil(Math.min(count, WINDOW) / 4); left > bins[surplusMs]; surplusMs++) left -= bins[surplusMs]
  return surplusMs
}

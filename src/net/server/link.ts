// The server's end of one player's link: its channel, what has come in on it, and how much it may be sent.
import { type Bucket, createBucket, refill, take } from '../../bucket.ts'
import { createPacer, type Pacer, paceOf } from '../channel/pacer.ts'
import type { Channel } from '../transport.ts'
import { type Arrivals, createArrivals } from '../wire/serial.ts'
import type { ServerContext } from './context.ts'
import { createSentLog, type SentLog } from './sent.ts'

/** One player's link. It outlives the channel that carries it. */
export interface Link {
  channel: Channel
  /** Whether the channel has closed, and the player's place is being held. */
  isCutOff: boolean
  /** When a packet last came, and when one last acknowledged a newer snapshot, which takes a link that works both ways. */
  heardAt: number
  ackedAt: number

  readonly arrivals: Arrivals
  packetsReceived: number
  bytesReceived: number
  /** Each packet and each shot takes a token. */
  readonly floodLimit: Bucket

  readonly sent: SentLog
  bytesSent: number
  pacer: Pacer
  bytesPerSecond: number
  /** The bytes that the next snapshot may take. A snapshot that has to take more leaves it in debt. */
  readonly budget: Bucket
  /** The ticks until its next turn, and the recent share of its turns on which it could afford a snapshot. */
  ticksToWait: number
  sentShare: number
}

/** The packets and shots that a client may send on average: in a tick, or in a second if that is more. */
const FLOOD_LIMIT = { perTick: 16, perSecond: 1000, savedSeconds: 3 }
/** A new link is taken to be this lossy, and less so as it proves itself. */
const PRESUMED_LOSS = 0.02
const PRESUMED_SNAPSHOTS = 300
/** Connections that are served on the same tick share their encoded records, and find the caches warm. */
const SERVED_TOGETHER = 64
/** Keeps a product or quotient that should be whole from being rounded to the wrong side. */
const ROUNDING = 1e-6

/** The link of a player who has just joined on `channel`. */
export const createLink = ({ clock, mostBytesPerSecond }: ServerContext, channel: Channel): Link => ({
  channel,
  isCutOff: false,
  heardAt: clock.tickAt,
  ackedAt: clock.tickAt,
  arrivals: createArrivals(),
  packetsReceived: 0,
  bytesReceived: 0,
  floodLimit: createBucket(),
  sent: createSentLog(),
  bytesSent: 0,
  pacer: createPacer(mostBytesPerSecond),
  bytesPerSecond: mostBytesPerSecond,
  budget: createBucket(),
  ticksToWait: 0,
  sentShare: 1,
})

/** Moves a link to the channel on which its player has come back. What was measured of the old one no longer holds. */
export function moveLink({ clock, mostBytesPerSecond }: ServerContext, link: Link, channel: Channel): void {
  link.channel = channel
  link.isCutOff = false
  link.heardAt = link.ackedAt = clock.tickAt
  link.pacer = createPacer(mostBytesPerSecond)
  link.budget.tokens = Infinity
}

/** Counts a packet or a shot against the client's limit, and returns whether it is past that. */
export function isFlooding({ clock }: ServerContext, { floodLimit }: Link): boolean {
  const perSecond = Math.max((1000 * FLOOD_LIMIT.perTick) / clock.tickMs, FLOOD_LIMIT.perSecond)
  refill(floodLimit, clock.tickAt, perSecond, perSecond * FLOOD_LIMIT.savedSeconds)
  return !take(floodLimit)
}

/** Whether a snapshot is due on this tick, and affordable. `index` is the player's place in the order of joining. */
export function takeTurn({ clock, ticksPerSnapshot }: ServerContext, link: Link, index: number): boolean {
  if (link.ticksToWait-- > 0) return false
  const { sent } = link
  // Each group of players has its own tick of the interval, which spreads the work of a large room.
  const group = Math.floor(index / SERVED_TOGETHER)
  // The interval may hold a fraction of a tick. Then the gaps are uneven, and their mean gives the rate.
  const tick = clock.ticks + group
  const nextTurn = Math.floor(tick / ticksPerSnapshot + ROUNDING) + 1
  link.ticksToWait = Math.ceil(nextTurn * ticksPerSnapshot - ROUNDING) - tick - 1

  const presumedLoss = PRESUMED_LOSS * Math.exp(-sent.newest / PRESUMED_SNAPSHOTS)
  const silentMs = clock.tickAt - link.ackedAt
  link.bytesPerSecond = link.channel.needsPacing
    ? paceOf(link.pacer, silentMs, sent.loss, presumedLoss)
    : paceOf(link.pacer, silentMs, 0, 0)
  const bytesPerTurn = (link.bytesPerSecond * clock.tickMs * Math.ceil(ticksPerSnapshot)) / 1000
  const isAffordable = refill(link.budget, clock.ticks * clock.tickMs, link.bytesPerSecond, bytesPerTurn) > 0
  link.sentShare += (Number(isAffordable) - link.sentShare) / 16
  return isAffordable
}

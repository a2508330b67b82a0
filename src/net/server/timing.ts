// Gathers what the plugin needs in order to find the moment that a player saw: its round trip, and its echoes.
import {
  boundRoundTrip,
  createPlayer,
  createTransportBound,
  floorOf,
  type Player,
  raiseFloor,
  type Sight,
  sampleRtt,
  sightUnder,
  type TransportBound,
} from '../../api/driver.ts'
import { guard } from '../faults.ts'
import type { WireFrame } from '../wire/frame.ts'
import { hasReceipt, RECEIPT_SPAN, type Receipts, STEPS_PER_MS } from '../wire/serial.ts'
import type { ServerContext } from './context.ts'
import type { Link } from './link.ts'
import { isAcked, type SentLog, timeOfSnapshot } from './sent.ts'
import type { TimeRule } from './types.ts'
import { type AdaptiveDelay, adaptDelay, createAdaptiveDelay } from './view-delay.ts'

/** What is measured of one player's time. */
export interface PlayerTiming {
  rule: TimeRule
  /** The plugin's side of it, with its row of `PingStat`, which moves with it from one entity to the next. */
  readonly player: Player
  /** The least round trip that was measured since the last tick. */
  leastRttMs: number
  rttBound: TransportBound
  /** Undefined unless the server adapts view delays. */
  readonly adaptiveDelay: AdaptiveDelay | undefined
}

// A frame note is what the server knows of the frame that a shot or an input was made on. It is a row of numbers, so
// that every input can have one at no cost, and it becomes the plugin's `Sight` only if it is used.
/** When its packet arrived. */
const ARRIVAL = 0
/** How far its moment lies before its newest snapshot's, as in a `WireFrame`. NaN stands for the moment of the floor. */
const BEHIND = 1
/** The latest echo of the packets before. */
const FLOOR = 2
/** The snapshots that it was drawn from. */
const HAD_NEWEST = 3
const HAD_MASK = 4
/** The count of packets that had arrived before its own. */
const PACKETS_BEFORE = 5
/** The numbers in a frame note. */
export const NOTE_LENGTH = 6

/** The timing of a player who has just joined. */
export const createPlayerTiming = (context: ServerContext): PlayerTiming => ({
  rule: 'echo',
  player: createPlayer(),
  leastRttMs: Infinity,
  rttBound: createTransportBound(),
  adaptiveDelay: context.settings.adaptViewDelay ? createAdaptiveDelay(context) : undefined,
})

/** Reports the least round trip since the last tick. Packets that were held back arrive together, and count as one. */
export function reportRoundTrip(context: ServerContext, timing: PlayerTiming, link: Link): void {
  const { leastRttMs, player } = timing
  if (leastRttMs === Infinity) return
  timing.leastRttMs = Infinity
  const isBound = context.settings.useTransportRtt && link.channel.rttMs !== undefined
  const loss = Math.max(link.sent.loss, link.arrivals.loss)
  const askTransport = (): number | undefined => guard(context.report, 'channel.rttMs', () => link.channel.rttMs?.())()
  const rttMs = isBound
    ? boundRoundTrip(timing.rttBound, leastRttMs, context.clock.tickAt, loss, askTransport)
    : leastRttMs
  sampleRtt(player.ping, player.index, rttMs, context.clock.tickAt)
}

/**
 * The moment of a frame, or NaN if the snapshot that it counts from is forgotten. A client that holds a snapshot means
 * that very moment, and the wire's rounding must not put it just before a respawn in that snapshot.
 */
function echoOf(sent: SentLog, newest: number, behind: number): number {
  const steps = Math.round(timeOfSnapshot(sent, newest) * STEPS_PER_MS) - behind
  let snapshot = newest
  while (Math.round(timeOfSnapshot(sent, snapshot) * STEPS_PER_MS) > steps) snapshot--
  const time = timeOfSnapshot(sent, snapshot)
  return Math.round(time * STEPS_PER_MS) === steps ? time : steps / STEPS_PER_MS
}

/** Takes in a packet's own frame, whose moment is the floor for the shots that come after it. */
export function reportEcho(
  { clock }: ServerContext,
  { player, adaptiveDelay }: PlayerTiming,
  { sent }: Link,
  frame: WireFrame,
  arrival: number,
): void {
  const { ping, index } = player
  const echo = echoOf(sent, frame.had.newest, frame.behind)
  if (Number.isNaN(echo)) return
  raiseFloor(ping, index, echo, arrival)
  // After the server's own stall every client has held a frame, through no fault of its link.
  if (!adaptiveDelay || echo < clock.resumedAt) return
  adaptDelay(adaptiveDelay, frame, arrival)
  ping.viewDelayCut[index] = Math.floor(adaptiveDelay.mostMs - adaptiveDelay.delayMs)
}

/** Writes the note of a frame whose packet is being read, from `at` on. */
export function noteFrame(
  { player: { ping, index } }: PlayerTiming,
  link: Link,
  frame: WireFrame,
  arrival: number,
  out: Float64Array,
  at: number,
): void {
  out[at + ARRIVAL] = arrival
  out[at + BEHIND] = frame.behind
  out[at + FLOOR] = floorOf(ping, index)
  out[at + HAD_NEWEST] = frame.had.newest
  out[at + HAD_MASK] = frame.had.mask
  out[at + PACKETS_BEFORE] = link.packetsReceived
}

const loneNote = /* @__PURE__ */ new Float64Array(NOTE_LENGTH)

/** The note of a frame that is not an input's, valid until the next call. */
export function noteOf(timing: PlayerTiming, link: Link, frame: WireFrame, arrival: number): Float64Array {
  noteFrame(timing, link, frame, arrival, loneNote, 0)
  return loneNote
}

/** The same for the latest packet's frame, as if that arrived `now`. */
export const latestNote = (timing: PlayerTiming, link: Link, now: number): Float64Array =>
  noteOf(timing, link, { had: { newest: link.sent.newestAcked, mask: 0 }, behind: NaN }, now)

/** Tells the plugin of a frame, under the player's rule. `drawn` gives the picture that some snapshots make. */
export function sightOf(
  { settings: { maxAllowanceMs } }: ServerContext,
  { rule }: PlayerTiming,
  { sent }: Link,
  rows: Float64Array,
  at: number,
  drawn: (wasDrawnFrom: (snapshot: number) => boolean) => Sight | undefined,
): Sight {
  const packet = { arrival: rows[at + ARRIVAL], echo: momentOf(sent, rows, at), floor: rows[at + FLOOR] }
  const sight = sightUnder(rule, packet, maxAllowanceMs)
  if (rule === 'off' || sight.echo === undefined) return sight
  const had: Receipts = { newest: rows[at + HAD_NEWEST], mask: rows[at + HAD_MASK] }
  const packetsBefore = rows[at + PACKETS_BEFORE]
  // A client cannot deny what its earlier packets acknowledged. Its own list covers only the latest snapshots.
  const wasDrawnFrom = (snapshot: number): boolean =>
    hasReceipt(had, snapshot) ||
    isAcked(sent, snapshot, snapshot <= had.newest - RECEIPT_SPAN ? Infinity : packetsBefore)
  return Object.assign(sight, drawn(wasDrawnFrom))
}

/** The moment of the frame whose note is in `rows` from `at` on, or NaN if that cannot be told. */
export function momentOf(sent: SentLog, rows: Float64Array, at: number): number {
  if (!Number.isNaN(rows[at + BEHIND])) return echoOf(sent, rows[at + HAD_NEWEST], rows[at + BEHIND])
  return rows[at + FLOOR] > -Infinity ? rows[at + FLOOR] : NaN
}

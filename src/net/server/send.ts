// Builds a connection's snapshot: a header with the queue's pieces, then the events that are not reliable, then the state.

import { rewindError } from '../../check.ts'
import { clamp } from '../../geometry/vector.ts'
import { MAX_PIECE_BYTES, type Repeats, takePieces } from '../channel/lane.ts'
import { LANE, RELIABLE_RESEND_MS, resendQueue, startSection } from '../channel/queue.ts'
import {
  decideEvents,
  dropLateEvents,
  isUndecidedTooLong,
  queueEvent,
  takeUnreliable,
  unreliableIn,
} from '../events/outbox.ts'
import { writeEvents } from '../events/wire.ts'
import { sendOn } from '../faults.ts'
import { MAX_PACKET_BYTES } from '../transport.ts'
import { advanceWatch, holdEvents, writeWatched } from '../watch/playback.ts'
import { addView } from '../watch/recorder.ts'
import type { Watch } from '../watch/watch.ts'
import { createWriter, finish } from '../wire/bits.ts'
import { packTime } from '../wire/serial.ts'
import {
  createServerHeader,
  MAX_HEADER_BYTES,
  NEAR_TIME_BITS,
  NEAR_TIME_MS,
  type PastTimes,
  packPast,
  writeServerHeader,
} from '../wire/server-packet.ts'
import type { Driver } from './driver.ts'
import { takeTurn } from './link.ts'
import { backlogOf } from './relay.ts'
import { beginSnapshot, copiesFor, endSnapshot, timeOfSnapshot } from './sent.ts'
import { endSession, type Session } from './session.ts'
import { noteLife } from './shots.ts'
import { updateStatus } from './status.ts'

/** Packets shrink to this before there are fewer of them, because a client needs snapshots to blend between. */
const LEAST_BUDGET_BYTES = 200
/** A verdict is small and awaited, so it is sent again without waiting for a long round trip. */
const VERDICT_RESEND_MS = 100

/** State is written here, past the longest header, and then moved up to the header that it got. */
const STATE_OFFSET = MAX_PACKET_BYTES + 8
const writer = /* @__PURE__ */ createWriter(STATE_OFFSET + MAX_PACKET_BYTES)
// Views of the writer's bytes by their length, kept so that a packet makes no garbage.
const packetViews = /* @__PURE__ */ new Array<Uint8Array | undefined>(MAX_PACKET_BYTES + 1)
const stateViews = /* @__PURE__ */ new Array<Uint8Array | undefined>(MAX_PACKET_BYTES + 1)
// The packet that is being built.
const header = /* @__PURE__ */ createServerHeader()

function cachedView(views: (Uint8Array | undefined)[], offset: number, length: number): Uint8Array {
  views[length] ??= writer.bytes.subarray(offset, offset + length)
  return views[length]
}

/** Sends a snapshot of the newest frame, if this tick is the turn of the player who is at `index` in the roster. */
export function sendTick(driver: Driver, session: Session, index: number): void {
  const { link } = session
  const isTurn = !link.isCutOff && takeTurn(driver, link, index)
  if (isTurn || isUndecidedTooLong(session.events, driver.rewind.time)) settleKnowledge(driver, session, isTurn)
  const length = isTurn ? writeSnapshot(driver, session) : 0
  if (length === 0) return
  link.budget.tokens -= length
  link.bytesSent += length
  sendOn(link.channel, cachedView(packetViews, 0, length), driver.report)
}

/** Works out which new events a player may be told of, and notes what it may know on its tape if it has one. */
function settleKnowledge(driver: Driver, session: Session, isTurn: boolean): void {
  const told = decideEvents(driver.events, session.events, session.connection)
  const tape = driver.recorder.players.get(session)
  if (tape) addView(driver, tape, told, isTurn && !session.watch)
  if (session.watch) holdEvents(session, session.watch, told)
  else for (const event of told) if (!queueEvent(session, event)) endSession(session, 'backlog')
  const sentTime = session.watch ? (session.watch.view?.time ?? -Infinity) : driver.rewind.time
  dropLateEvents(session.events, sentTime - driver.rewind.options.viewDelayMs)
}

/** Returns the packet's length, or 0 if there is none to send. */
function writeSnapshot(driver: Driver, session: Session): number {
  const { link, queue, watch } = session
  const budget = clamp(Math.round(link.budget.tokens), LEAST_BUDGET_BYTES, MAX_PACKET_BYTES)
  beginSnapshot(link.sent, driver.rewind.time)
  noteLife(session)
  const past = watch && advanceWatch(driver, session, watch)
  const stateTime = past?.restTime ?? driver.rewind.time
  fillHeader(driver, session, watch, past)

  // Verdicts, events and messages take up to half of the packet from the state, and afterwards all that it has left.
  const least = MAX_PIECE_BYTES + Math.max(MAX_PIECE_BYTES, driver.events.mostBytes)
  const most = MAX_PACKET_BYTES - MAX_HEADER_BYTES - driver.leastStateBytes
  const hasItems = addItems(driver, session, stateTime, clamp(budget >> 1, least, most))
  let offset = writeFront(session, stateTime)
  const used = writeState(driver, session, watch, Math.max(budget - offset, driver.leastStateBytes))
  if (used < 0) {
    // It is not sent, and so is to both sides a snapshot that was lost.
    resendQueue(queue)
    return 0
  }
  while (hasItems && addItems(driver, session, stateTime, budget - offset - used - 1))
    offset = writeFront(session, stateTime)
  writer.bytes.copyWithin(offset, STATE_OFFSET, STATE_OFFSET + used)
  endSnapshot(link.sent, offset + used)
  return offset + used
}

function fillHeader(driver: Driver, session: Session, watch: Watch | undefined, past: PastTimes | undefined): void {
  const { link, inputs } = session
  const { sent } = link
  const { time } = driver.rewind
  updateStatus(driver, session, watch)
  header.snapshot = sent.newest
  header.time = packTime(time)
  header.timeBits = time - timeOfSnapshot(sent, sent.newestAcked) < NEAR_TIME_MS ? NEAR_TIME_BITS : 32
  header.receivedInput = inputs.received
  header.waitingInputs = inputs.received - inputs.applied
  header.status = sent.newestAcked < session.statusSince ? session.status : undefined
  header.past = past && session.status.watch && packPast(past, time, session.status.watch)
  startSection(session.queue, header.queue, link.channel.reliable === true)
}

/** Adds what is due, in up to `maxBytes`, and returns whether anything was. Messages go last, but never starve. */
function addItems({ clock, ticksPerSnapshot }: Driver, session: Session, stateTime: number, maxBytes: number): boolean {
  const { link, queue, timing } = session
  const { sending } = queue
  const backlog = backlogOf(session) + sending[LANE.verdicts].backlog + sending[LANE.events].backlog
  if (backlog === 0 && session.events.unreliable.length === 0) return false
  const { ping, index } = timing.player
  const { reliable } = link.channel
  const roundMs = ping.rtt[index] + 4 * ping.jitter[index] + 2 * ticksPerSnapshot * clock.tickMs
  const once: Repeats = { overdueMs: roundMs + (reliable ? RELIABLE_RESEND_MS : 0), copies: 1 }
  const soon: Repeats = { overdueMs: Math.min(roundMs, VERDICT_RESEND_MS), copies: copiesFor(link.sent) }
  // A reliable event rides in every snapshot, as state does, or it could arrive after its entity has gone.
  const always: Repeats = { overdueMs: roundMs, copies: Infinity }
  const { pieces } = header.queue
  const shared = maxBytes - (backlogOf(session) > 0 ? MAX_PIECE_BYTES : 0)

  let used = takePieces(sending[LANE.verdicts], pieces, clock.tickAt, reliable ? once : soon, shared)
  used += takePieces(sending[LANE.events], pieces, clock.tickAt, reliable ? once : always, shared - used)
  used += takeUnreliable(session.events, link.sent, stateTime, shared - used)
  used += takePieces(sending[LANE.messages], pieces, clock.tickAt, once, maxBytes - used)
  return used > 0
}

/** Writes all that comes before the state, and returns its length. */
function writeFront({ events }: Session, stateTime: number): number {
  writeServerHeader(writer, header)
  writeEvents(writer, unreliableIn(events, header.snapshot), stateTime)
  return finish(writer)
}

/** Returns the bytes that the replicator used, or -1 if it failed. */
function writeState(driver: Driver, session: Session, watch: Watch | undefined, maxBytes: number): number {
  const { replicator, recorder, report } = driver
  const { connection, link } = session
  try {
    const out = cachedView(stateViews, STATE_OFFSET, maxBytes)
    if (watch) return writeWatched(driver, recorder.archive, session, watch, out)
    const used = replicator.write(connection, link.sent.newest, out, link.channel)
    if (Number.isInteger(used) && used >= 0 && used <= maxBytes) return used
    throw rewindError(`the replicator's write returned ${used}. Return the bytes used, from 0 to ${maxBytes}.`)
  } catch (error) {
    report('write', error)
    return -1
  }
}

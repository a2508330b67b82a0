import { sendOn } from '../faults.ts'
import { LOSSY_FILL, MAX_PACKET_BYTES } from '../transport.ts'
import { createWriter } from '../wire/bits.ts'
import { type Bye, writeBye } from '../wire/control.ts'
import { foldLoss, packTime } from '../wire/serial.ts'
import { MAX_HEADER_BYTES, type ServerHeader, writeServerHeader, writeStreamPacket } from '../wire/server-packet.ts'
import {
  bytesOf,
  CHUNK_COUNT_BYTES,
  chunkCountOf,
  MAX_CHUNK_BYTES,
  NO_CHUNKS,
  resendChunks,
  takeDueChunks,
  takeLastChunks,
} from '../wire/stream.ts'
import type { Driver } from './driver.ts'
import { paceOf } from './pacer.ts'
import { ACKED_BY, isAway, SENT_BYTES, SENT_LIFE, SENT_TIME, type Session, sentRowOf } from './session.ts'

/** Packets shrink to this before there are fewer of them, because a client needs snapshots to blend between. */
const LEAST_BUDGET_BYTES = 200
/** A verdict is small and awaited, so it is resent without waiting for a long round trip. */
const VERDICT_RESEND_MS = 100
/** A reliable channel drops a datagram only while its peer is not reading, so there is no hurry to resend. */
const RELIABLE_RESEND_MS = 1000
const STREAM_PACKET_BYTES = MAX_PACKET_BYTES - 8
/** A new link is taken to be this lossy, and less so as it proves itself. */
const PRESUMED_LOSS = 0.02
const PRESUMED_SNAPSHOTS = 300
/** SCTP's bytes stay in flight for longer than the least round trip, so past this loss a full window queues. */
const REAL_LOSS = 0.002
const REORDER_SPAN = 8
/** Connections that are served on the same tick share their encoded records, and find the caches warm. */
const SERVED_TOGETHER = 64

/** State is written here, past the longest header, and then moved up to the header that it got. */
const STATE_OFFSET = MAX_PACKET_BYTES + 8
const writer = /* @__PURE__ */ createWriter(STATE_OFFSET + MAX_PACKET_BYTES)
// Views of the writer's bytes by their length, kept so that a packet makes no garbage.
const packetViews = /* @__PURE__ */ new Array<Uint8Array | undefined>(MAX_PACKET_BYTES + 1)
const stateViews = /* @__PURE__ */ new Array<Uint8Array | undefined>(MAX_PACKET_BYTES + 1)
const header: ServerHeader = {
  snapshot: 0,
  time: 0,
  rttMs: 0,
  viewDelayCutMs: 0,
  isAway: false,
  entity: undefined,
  receivedInput: 0,
  appliedInput: 0,
  shotsReceived: 0,
  chunksReceived: 0,
  verdicts: NO_CHUNKS,
  messages: NO_CHUNKS,
}

function cachedView(views: (Uint8Array | undefined)[], offset: number, length: number): Uint8Array {
  views[length] ??= writer.bytes.subarray(offset, offset + length)
  return views[length]
}

/** Sends a snapshot of the newest frame if this tick is the connection's turn, and otherwise any new verdicts. */
export function sendTick(driver: Driver, session: Session): void {
  const length = takeTurn(driver, session) ? writeSnapshot(driver, session) : writeNewVerdicts(driver, session)
  session.hasNewVerdicts = false
  if (length === 0) return
  session.owedBytes = Math.max(session.owedBytes + length, 0)
  session.bytesSent += length
  sendOn(session.channel, cachedView(packetViews, 0, length), driver.report)
}

/** Whether a snapshot is due and affordable. If so, what it may spend has been taken off `owedBytes`. */
function takeTurn(driver: Driver, session: Session): boolean {
  if (session.ticksToWait-- > 0) return false
  // The second snapshot waits a share of the interval that differs by group, which spreads a large room over the ticks.
  session.ticksToWait = session.snapshot === 0 ? spreadOf(driver, session) : driver.ticksPerSnapshot - 1
  const windowLoss = session.channel.needsPacing
    ? session.lossDown + PRESUMED_LOSS * Math.exp(-session.snapshot / PRESUMED_SNAPSHOTS)
    : 0
  const fill = session.lossDown > REAL_LOSS ? LOSSY_FILL : 1
  session.bytesPerSecond = paceOf(session.pacer, driver.tickAt - session.heardAt, windowLoss, fill)
  const share = (session.bytesPerSecond * driver.tickMs * driver.ticksPerSnapshot) / 1000
  const isOwing = session.owedBytes >= share
  session.sentShare += ((isOwing ? 0 : 1) - session.sentShare) / 16
  session.owedBytes -= share
  return !isOwing
}

function spreadOf({ ticks, ticksPerSnapshot }: Driver, { id }: Session): number {
  return (((Math.ceil(id / SERVED_TOGETHER) - ticks) % ticksPerSnapshot) + ticksPerSnapshot) % ticksPerSnapshot
}

function writeNewVerdicts({ tickAt }: Driver, session: Session): number {
  // On a link that is already short of room, they wait for the next snapshot.
  if (!session.hasNewVerdicts || session.owedBytes >= LEAST_BUDGET_BYTES) return 0
  const verdicts = takeDueChunks(session.verdicts, tickAt, -Infinity, 2 * MAX_CHUNK_BYTES)
  return verdicts.length === 0 ? 0 : writeStreamPacket(writer, { verdicts, messages: NO_CHUNKS })
}

function writeSnapshot(driver: Driver, session: Session): number {
  const budget = Math.min(Math.max(Math.round(-session.owedBytes), LEAST_BUDGET_BYTES), MAX_PACKET_BYTES)
  countLoss(session)
  const row = sentRowOf(session, ++session.snapshot)
  session.sent[row + SENT_TIME] = driver.rewind.time
  session.sent[row + SENT_LIFE] = session.life
  session.sent[row + ACKED_BY] = Infinity

  fillHeader(driver, session)
  if (session.verdicts.backlog + session.messages.backlog > 0) addChunks(driver, session, budget)
  let offset = writeServerHeader(writer, header)
  const used = writeState(driver, session, Math.max(budget - offset, driver.leastStateBytes))
  if (used < 0) {
    // It is not sent, and so is to both sides a snapshot that was lost.
    session.owedBytes = 0
    resendChunks(session.verdicts)
    resendChunks(session.messages)
    return 0
  }
  if (session.messages.backlog > 0) {
    // Messages also get what the state has left.
    const more = takeDueChunks(session.messages, driver.tickAt, -Infinity, budget - offset - used - CHUNK_COUNT_BYTES)
    header.messages = header.messages.concat(more)
    offset = writeServerHeader(writer, header)
  }
  writer.bytes.copyWithin(offset, STATE_OFFSET, STATE_OFFSET + used)
  session.sent[row + SENT_BYTES] = offset + used
  return offset + used
}

function fillHeader(driver: Driver, session: Session): void {
  const { ping, index } = session.pingRow
  header.snapshot = session.snapshot
  header.time = packTime(driver.rewind.time)
  header.rttMs = Math.min(Math.round(ping.rtt[index]), 0xfffe) | 0
  header.viewDelayCutMs = session.adaptiveDelay ? ping.viewDelayCut[index] | 0 : 0
  header.isAway = isAway(driver, session)
  // Until a record holds the entity, its id stands for its last holder in the snapshots.
  const { entity } = session
  header.entity =
    entity === undefined || driver.settings.replicator || driver.replication.isRecorded(entity) ? entity : undefined
  header.receivedInput = session.inputQueue.received
  header.appliedInput = session.inputQueue.applied
  header.shotsReceived = session.shotsReceived
  header.chunksReceived = session.inflow.received
  header.verdicts = header.messages = NO_CHUNKS
}

/** Gives the streams up to half of a packet, ahead of the state. */
function addChunks(driver: Driver, session: Session, budget: number): void {
  const { tickAt } = driver
  const { ping, index } = session.pingRow
  const overdueMs = ping.rtt[index] + 4 * ping.jitter[index] + 2 * driver.ticksPerSnapshot * driver.tickMs
  const messageMs = session.channel.reliable ? overdueMs + RELIABLE_RESEND_MS : overdueMs
  const verdictMs = session.channel.reliable ? messageMs : Math.min(overdueMs, VERDICT_RESEND_MS)
  const maxBytes = Math.min(
    Math.max(budget >> 1, 2 * MAX_CHUNK_BYTES),
    MAX_PACKET_BYTES - MAX_HEADER_BYTES - driver.leastStateBytes,
  )
  header.verdicts = takeDueChunks(
    session.verdicts,
    tickAt,
    tickAt - verdictMs,
    Math.max(maxBytes >> 1, Math.min(maxBytes, MAX_CHUNK_BYTES)),
  )
  header.messages = takeDueChunks(session.messages, tickAt, tickAt - messageMs, maxBytes - bytesOf(header.verdicts))
}

/** Returns the bytes that the replicator used, or -1 if it failed. */
function writeState(driver: Driver, session: Session, maxBytes: number): number {
  try {
    return driver.replicator.write(session.connection, session.snapshot, cachedView(stateViews, STATE_OFFSET, maxBytes))
  } catch (error) {
    driver.report('write', error)
    return -1
  }
}

/** A snapshot counts as lost once several later ones are acknowledged, so that reordering is not loss. */
function countLoss(session: Session): void {
  while (session.lossCounted < session.newestAcked - REORDER_SPAN) {
    const row = sentRowOf(session, ++session.lossCounted)
    if (row >= 0) session.lossDown = foldLoss(session.lossDown, session.sent[row + ACKED_BY] < Infinity)
  }
}

const lastWriter = /* @__PURE__ */ createWriter(MAX_PACKET_BYTES)

/** The datagrams that end a session: the verdicts and messages that it may not have had, and then why. */
export function lastDatagramsOf(
  { verdicts, messages }: Session,
  { reason, detail }: Omit<Bye, 'lastChunk'>,
): Uint8Array[] {
  if (reason !== 'kicked' && reason !== 'shutdown') return [writeBye({ reason, detail })]
  const batches = [
    ...takeLastChunks(verdicts, STREAM_PACKET_BYTES).map((chunks) => ({ verdicts: chunks, messages: NO_CHUNKS })),
    ...takeLastChunks(messages, STREAM_PACKET_BYTES).map((chunks) => ({ verdicts: NO_CHUNKS, messages: chunks })),
  ]
  const datagrams = batches.map((batch) => lastWriter.bytes.slice(0, writeStreamPacket(lastWriter, batch)))
  return [...datagrams, writeBye({ reason, detail, lastChunk: chunkCountOf(messages) })]
}

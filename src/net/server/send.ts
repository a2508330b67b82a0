// Builds each connection's packet, when its turn comes and within its budget.
import { rewindError } from '../../check.ts'
import { MAX_PACKET_BYTES } from '../transport.ts'
import { createWriter } from '../wire/bits.ts'
import { SNAPSHOT_WINDOW } from '../wire/record.ts'
import { foldLoss, packTime } from '../wire/serial.ts'
import { MAX_HEADER_BYTES, writeServerHeader } from '../wire/server-packet.ts'
import { bytesOf, MAX_CHUNK_BYTES, takeDueChunks } from '../wire/stream.ts'
import type { Driver } from './driver.ts'
import { paceOf } from './pacer.ts'
import { type Session, sentOf } from './session.ts'

/** Packets shrink to this before there are fewer of them, because a client needs snapshots to blend between. */
const LEAST_BUDGET_BYTES = 200
/** A verdict is small and awaited, so it is resent without waiting for a long round trip. */
const VERDICT_RESEND_MS = 100
/** A new link is taken to be this lossy, and less so as it proves itself. */
const PRESUMED_LOSS = 0.02
const PRESUMED_SNAPSHOTS = 300
/** SCTP's bytes stay in flight for longer than the least round trip, so a full window queues after each real loss. */
const LOSSY_FILL = 0.8
const REAL_LOSS = 0.002
const REORDER_SPAN = 8

const writer = /* @__PURE__ */ createWriter(MAX_PACKET_BYTES)

/** Sends a snapshot of the frame at `time`, if this tick is the connection's turn. */
export function sendSnapshot(driver: Driver, session: Session, time: number): void {
  if (session.ticksToWait-- > 0) return
  // The second snapshot waits a share of the interval that differs by connection, which spreads them over the ticks.
  session.ticksToWait = session.snapshot === 0 ? spreadOf(driver, session) : driver.ticksPerSnapshot - 1
  const share = shareOf(driver, session)
  const isOwing = session.owedBytes >= share
  session.sentShare += ((isOwing ? 0 : 1) - session.sentShare) / 16
  session.owedBytes -= share
  if (isOwing) return
  const snapshot = ++session.snapshot
  const budget = Math.min(Math.max(Math.round(-session.owedBytes), LEAST_BUDGET_BYTES), MAX_PACKET_BYTES)
  const length = writePacket(driver, session, snapshot, time, budget)
  session.owedBytes = Math.max(session.owedBytes + length, 0)

  countLoss(session)
  const sent = session.sent[snapshot % SNAPSHOT_WINDOW]
  sent.snapshot = snapshot
  sent.time = time
  sent.bytes = length
  sent.ackedBy = Infinity
  session.bytesSent += length
  session.channel.send(writer.bytes.subarray(0, length))
}

/** A snapshot counts as lost once several later ones are acknowledged, so that reordering is not loss. */
function countLoss(session: Session): void {
  while (session.lossCounted < session.newestAcked - REORDER_SPAN) {
    const sent = sentOf(session, ++session.lossCounted)
    if (sent) session.lossDown = foldLoss(session.lossDown, sent.ackedBy < Infinity)
  }
}

function spreadOf({ ticks, ticksPerSnapshot }: Driver, { id }: Session): number {
  return (((id - ticks) % ticksPerSnapshot) + ticksPerSnapshot) % ticksPerSnapshot
}

/** Sets the connection's byte rate, and returns one turn's share of it. */
function shareOf(driver: Driver, session: Session): number {
  const loss = session.lossDown + PRESUMED_LOSS * Math.exp(-session.snapshot / PRESUMED_SNAPSHOTS)
  const windowLoss = session.channel.needsPacing ? loss : undefined
  const fill = session.lossDown > REAL_LOSS ? LOSSY_FILL : 1
  session.bytesPerSecond = paceOf(session.pacer, driver.tickAt - session.heardAt, windowLoss, fill)
  return (session.bytesPerSecond * driver.tickMs * driver.ticksPerSnapshot) / 1000
}

function writePacket(driver: Driver, session: Session, snapshot: number, time: number, budget: number): number {
  const { tickAt, leastStateBytes } = driver
  const { ping, index } = session.pingRow
  const rttMs = ping.rtt[index]
  const resendMs = rttMs + 4 * ping.jitter[index] + 2 * driver.ticksPerSnapshot * driver.tickMs
  const chunkRoom = Math.min(
    Math.max(budget / 2, 2 * MAX_CHUNK_BYTES),
    MAX_PACKET_BYTES - MAX_HEADER_BYTES - leastStateBytes,
  )
  const verdicts = takeDueChunks(session.verdicts, tickAt, Math.min(resendMs, VERDICT_RESEND_MS), chunkRoom / 2)
  const offset = writeServerHeader(writer, {
    snapshot,
    time: packTime(time),
    rttMs,
    entity: session.entity,
    appliedInput: session.inputQueue.applied,
    shotsReceived: session.shotsReceived,
    chunksReceived: session.inflow.received,
    verdicts,
    messages: takeDueChunks(session.messages, tickAt, resendMs, chunkRoom - bytesOf(verdicts)),
  })
  const out = writer.bytes.subarray(offset, Math.max(budget, offset + leastStateBytes))
  const used = driver.replicator.write(session.connection, snapshot, out)
  if (Number.isInteger(used) && used >= 0 && used <= out.length) return offset + used
  throw rewindError(`the replicator's write returned ${used}. Return the bytes used, from 0 to ${out.length}.`)
}

// Reads each datagram as it arrives, so that its time of arrival is exact. Nothing here calls the game's callbacks.
import { sampleEcho, sampleRtt } from '../../components/PingStat.ts'
import { isInRange, restoreInput } from '../state/input.ts'
import { MAX_PACKET_BYTES } from '../transport.ts'
import { type ClientPacket, MAX_HOLD_MS, readClientPacket } from '../wire/client-packet.ts'
import { KIND, readBye } from '../wire/control.ts'
import type { DropReason } from '../wire/drops.ts'
import { isFresh, newReceipts, packTime, recordArrival, restoreSerial, restoreTime } from '../wire/serial.ts'
import { acknowledgeChunks, receiveChunks } from '../wire/stream.ts'
import { type Driver, stallMsOf } from './driver.ts'
import { queueInput } from './inputs.ts'
import { adjustPace } from './pacer.ts'
import { boundRoundTrip } from './round-trip.ts'
import { endSession, floorOf, type Session, sentOf } from './session.ts'

/** Packets, shots and messages that a client may send each tick, on average, and at least in a second. */
const TOKENS_PER_TICK = 16
const LEAST_TOKENS_PER_SECOND = 1000
const BURST_MS = 3000
/** What a stalled server finds waiting is no flood, up to this much of it. */
const LONGEST_STALL_MS = 120_000
const MAX_WAITING_SHOTS = 256

/** Takes a datagram from a client that has joined. */
export function receiveDatagram(driver: Driver, session: Session, bytes: Uint8Array): void {
  if (session.ending) return
  const now = driver.rewind.options.now()
  if (now - Math.max(driver.tickAt, driver.resumedAt) > stallMsOf(driver)) driver.resumedAt = now
  session.bytesReceived += bytes.length
  const reason = spendToken(driver, session, now) ? readDatagram(driver, session, bytes, now) : 'flood'
  if (reason) session.drops[reason]++
  if (reason === 'flood') endSession(session, 'flood')
}

function spendToken(driver: Driver, session: Session, now: number): boolean {
  const perMs = Math.max(TOKENS_PER_TICK / driver.tickMs, LEAST_TOKENS_PER_SECOND / 1000)
  const elapsedMs = Math.min(now - session.refilledAt, LONGEST_STALL_MS)
  const most = perMs * BURST_MS
  // A client that was silent, or unheard, has earned what it sent meanwhile. The surplus then drains away.
  const surplus = session.tokens < Infinity ? session.tokens - perMs * elapsedMs : 0
  session.tokens = Math.max(Math.min(session.tokens + perMs * elapsedMs, most), perMs * elapsedMs, surplus) - 1
  session.refilledAt = now
  return session.tokens >= 0
}

function readDatagram(driver: Driver, session: Session, bytes: Uint8Array, now: number): DropReason | undefined {
  if (bytes.length > MAX_PACKET_BYTES) return 'oversized'
  // Answers to the greetings that were still on their way when the client joined.
  if (bytes[0] === KIND.hello) return undefined
  if (readBye(bytes)) return void endSession(session, 'left')
  const packet = readClientPacket(bytes, driver.inputLayout.length)
  if (!packet?.inputs.every((steps) => isInRange(driver.inputLayout, steps))) return 'malformed'
  const number = restoreSerial(packet.number, session.arrivals.newest)
  if (!isFresh(session.arrivals, number)) return 'duplicate'

  const newestTime = sentOf(session, session.snapshot)?.time ?? -Infinity
  packet.acks.newest = restoreSerial(packet.acks.newest, session.snapshot)
  const echo = packet.echo === undefined ? undefined : restoreEcho(session, packet.echo, packet.acks.newest, now)
  if (packet.acks.newest > session.snapshot || (echo !== undefined && echo > newestTime + 1)) return 'forged'
  recordArrival(session.arrivals, number)

  readAcks(driver, session, packet, now)
  readInputs(driver, session, packet)
  // Shots first: one that rode in lost packets is older than this packet's echo, and must not meet it as its floor.
  readShots(session, packet, now)
  const { ping, index } = session.pingRow
  if (echo !== undefined && ping.samples[index] > 0) sampleEcho(ping, index, echo, now, driver.rewind.options)
  acknowledgeChunks(session.verdicts, packet.verdictChunksReceived)
  acknowledgeChunks(session.messages, packet.messageChunksReceived)
  session.tokens -= receiveChunks(session.inflow, packet.messages)
  session.packets++
  return undefined
}

/**
 * The time that an echo stands for. A client that holds a snapshot means that very frame, and the wire's rounding must
 * not put it before a respawn in that frame, or on the way to the next.
 */
function restoreEcho(session: Session, packed: number, newest: number, now: number): number {
  const time = restoreTime(packed, now)
  for (let sent = sentOf(session, newest); sent && sent.time > time - 1; sent = sentOf(session, sent.snapshot - 1))
    if (packTime(sent.time) === (packed | 0)) return sent.time
  return time
}

function readAcks(driver: Driver, session: Session, { acks, holdMs }: ClientPacket, now: number): void {
  const fresh = newReceipts(acks, session.lastAcks)
  session.lastAcks = acks
  for (const snapshot of fresh) {
    const sent = sentOf(session, snapshot)
    if (sent?.ackedBy !== Infinity) continue
    sent.ackedBy = session.packets
    session.heardAt = now
    session.pacer.ackedBytes += sent.bytes
    driver.replicator.acknowledge?.(session.connection, snapshot)
  }
  const newest = acks.newest > session.newestAcked ? sentOf(session, acks.newest) : undefined
  if (!newest) return
  session.newestAcked = acks.newest
  if (holdMs >= MAX_HOLD_MS || newest.time < driver.resumedAt) return
  // Counted from the snapshot's own time, not from its sending, because that is the timeline the client follows.
  const measuredMs = Math.max(now - newest.time - holdMs, 0)
  adjustPace(session.pacer, measuredMs, newest.time, now)
  session.leastRttMs = Math.min(session.leastRttMs, measuredMs)
}

/** Reports the least round trip since the last tick. Packets that were held back arrive together, and count as one. */
export function reportRoundTrip(driver: Driver, session: Session): void {
  const { leastRttMs, bound, channel, pingRow } = session
  if (leastRttMs === Infinity) return
  session.leastRttMs = Infinity
  const loss = Math.max(session.lossDown, session.arrivals.loss)
  const rttMs = driver.settings.useTransportRtt
    ? boundRoundTrip(bound, channel, leastRttMs, loss, driver.tickAt)
    : leastRttMs
  sampleRtt(pingRow.ping, pingRow.index, rttMs, driver.tickAt)
}

function readInputs({ inputLayout }: Driver, { inputQueue, drops }: Session, packet: ClientPacket): void {
  let number = restoreSerial(packet.lastInput, inputQueue.received) - packet.inputs.length
  for (const steps of packet.inputs)
    if (++number > inputQueue.received) queueInput(inputQueue, number, restoreInput(inputLayout, steps), drops)
}

function readShots(session: Session, packet: ClientPacket, arrival: number): void {
  const { inputQueue, shots } = session
  let number = restoreSerial(packet.firstShot, session.shotsReceived) - 1
  for (const { input, echo, had, origin, direction } of packet.shots) {
    // A shot that is not taken is not acknowledged either, and so comes again.
    if (++number !== session.shotsReceived + 1 || shots.length >= MAX_WAITING_SHOTS) continue
    session.shotsReceived = number
    session.tokens--
    const newest = restoreSerial(had.newest, session.snapshot)
    shots.push({
      number,
      input: Math.min(restoreSerial(input, inputQueue.received), inputQueue.received),
      shooter: session.entity,
      origin,
      direction,
      sight: { arrival, echo: restoreEcho(session, echo, newest, arrival), floor: floorOf(session) },
      had: { newest, mask: had.mask },
      packetsBefore: session.packets,
    })
  }
}

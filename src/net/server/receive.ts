// A datagram is only stamped and copied as it arrives. The tick then reads them all in one go, which costs far less
// than reading each on a wake of its own, with cold caches.

import { boundRoundTrip, raiseFloor, sampleRtt } from '../../api/driver.ts'
import { stallMsOf } from '../../clock.ts'
import { guard } from '../faults.ts'
import { MAX_PACKET_BYTES } from '../transport.ts'
import { type ClientPacket, MAX_HOLD_MS, readClientPacket, type WireFrame } from '../wire/client-packet.ts'
import { KIND, readBye } from '../wire/control.ts'
import type { DropReason } from '../wire/drops.ts'
import { isFresh, newReceipts, RECEIPT_SPAN, recordArrival, restoreSerial, STEPS_PER_MS } from '../wire/serial.ts'
import { acknowledgeChunks, hasChunks, receiveChunks } from '../wire/stream.ts'
import { type Driver, noteStall } from './driver.ts'
import { queueInput } from './inputs.ts'
import { adjustPace } from './pacer.ts'
import { ACKED_BY, endSession, SENT_BYTES, SENT_LIFE, SENT_TIME, type Session, sentRowOf } from './session.ts'
import { ARRIVAL, ECHO, noteSighting, SIGHTING_SIZE, sightOf } from './sighting.ts'
import { adaptDelay } from './view-delay.ts'

/** The datagrams that have arrived since the last tick, end to end. */
export interface Inbox {
  readonly bytes: Uint8Array
  readonly senders: (Session | undefined)[]
  readonly arrivals: Float64Array
  readonly ends: Int32Array
  count: number
  length: number
  /** The one that is being read; -1 outside `readInbox`. */
  reading: number
}

/** An inbox that fills before its tick is read there and then. */
const INBOX_DATAGRAMS = 1024
const INBOX_BYTES = 32_768
/** Packets and shots that a client may send each tick, on average, and at least in a second. */
const CREDIT_PER_TICK = 16
const LEAST_CREDIT_PER_SECOND = 1000
const BURST_MS = 3000
/** What a stalled server finds waiting is no flood, up to this much of it. */
const LONGEST_STALL_MS = 120_000
/** The packets that waited through a stall of the server are taken to come in within this share of its length. */
const DRAIN_SHARE = 0.1
const MAX_WAITING_SHOTS = 256

/** An empty inbox. */
export const createInbox = (): Inbox => ({
  bytes: new Uint8Array(INBOX_BYTES),
  senders: Array.from({ length: INBOX_DATAGRAMS }, () => undefined),
  arrivals: new Float64Array(INBOX_DATAGRAMS),
  ends: new Int32Array(INBOX_DATAGRAMS),
  count: 0,
  length: 0,
  reading: -1,
})

/** Takes a datagram from a client that has joined. */
export function receiveDatagram(driver: Driver, session: Session, bytes: Uint8Array): void {
  const { inbox } = driver
  const { length } = bytes
  if (inbox.count === INBOX_DATAGRAMS || inbox.length + MAX_PACKET_BYTES > INBOX_BYTES) {
    if (inbox.reading >= 0) return
    readInbox(driver)
  }
  const index = inbox.count++
  inbox.senders[index] = session
  inbox.arrivals[index] = driver.rewind.options.now()
  if (length > MAX_PACKET_BYTES) inbox.ends[index] = -1
  else {
    inbox.bytes.set(bytes, inbox.length)
    inbox.ends[index] = inbox.length += length
  }
}

/** Reads every datagram that waits, in the order of arrival. Of the game's code, only `acknowledge` runs in here. */
export function readInbox(driver: Driver): void {
  const { inbox } = driver
  const stallMs = stallMsOf(driver.tickMs)
  let start = 0
  for (inbox.reading = 0; inbox.reading < inbox.count; inbox.reading++) {
    const session = inbox.senders[inbox.reading] as Session
    const arrival = inbox.arrivals[inbox.reading]
    const end = inbox.ends[inbox.reading]
    inbox.senders[inbox.reading] = undefined
    if (arrival - Math.max(driver.tickAt, driver.resumedAt) > stallMs) noteStall(driver, arrival)
    if (!session.ending) {
      const reason = !spendFloodCredit(driver, session)
        ? 'flood'
        : end < 0
          ? 'oversized'
          : readDatagram(driver, session, start, end)
      if (reason) session.drops[reason]++
      if (reason === 'flood') endSession(session, 'flood')
    }
    if (end >= 0) start = end
  }
  inbox.count = inbox.length = 0
  inbox.reading = -1
}

// Times are looked up where they are used: the engine boxes a fraction that is passed to a function it has not inlined.
const arrivalOf = ({ inbox }: Driver): number => inbox.arrivals[inbox.reading]

function spendFloodCredit(driver: Driver, session: Session): boolean {
  const now = arrivalOf(driver)
  const perMs = Math.max(CREDIT_PER_TICK / driver.tickMs, LEAST_CREDIT_PER_SECOND / 1000)
  const earned = perMs * Math.min(Math.max(now - session.refilledAt, 0), LONGEST_STALL_MS)
  // After a silence the credit may pass its cap, for the packets held up meanwhile. The excess drains as fast as it came.
  const surplus = session.floodCredit < Infinity ? session.floodCredit - earned : 0
  session.floodCredit = Math.max(Math.min(session.floodCredit + earned, perMs * BURST_MS), earned, surplus) - 1
  session.refilledAt = now
  return session.floodCredit >= 0
}

function readDatagram(driver: Driver, session: Session, start: number, end: number): DropReason | undefined {
  const { bytes } = driver.inbox
  session.bytesReceived += end - start
  if (end === start) return 'malformed'
  // Answers to the greetings that were still on their way when the client joined.
  if (bytes[start] === KIND.hello) return undefined
  if (bytes[start] === KIND.bye) {
    const bye = readBye(bytes.subarray(start, end))
    if (!bye) return 'malformed'
    session.lastChunk = bye.lastChunk ?? session.inflow.received
  } else {
    const { packet } = driver
    const reason = readClientPacket(packet, bytes, start, end) ? readPacket(driver, session, packet) : 'malformed'
    if (reason) return reason
  }
  if (session.lastChunk !== undefined && hasChunks(session.inflow, session.lastChunk)) endSession(session, 'left')
  return undefined
}

function readPacket(driver: Driver, session: Session, packet: ClientPacket): DropReason | undefined {
  const { acks } = packet
  const number = packet.number === undefined ? undefined : restoreSerial(packet.number, session.arrivals.newest)
  if (number !== undefined && !isFresh(session.arrivals, number)) return 'duplicate'
  const highBits = restoreSerial(acks.newest, session.snapshot) - acks.newest
  acks.newest += highBits
  if (acks.newest > session.snapshot || isEchoForged(session, packet)) return 'forged'
  // A packet that a later one has overtaken holds no input that is new.
  const isOvertaken = number !== undefined && number < session.arrivals.newest
  if (number !== undefined) recordArrival(session.arrivals, number)

  readAcks(driver, session, packet)
  const { received } = session.inputQueue
  const lastInput =
    packet.lastInputBits === 8 ? received + (((packet.lastInput - received) << 24) >> 24) : packet.lastInput
  // These come before the echo. One that rode in lost packets is older than it, and must not meet it as its floor.
  if (!isOvertaken) readInputs(driver, session, lastInput, highBits)
  if (packet.shotCount > 0) readShots(driver, session, lastInput, highBits)
  if (packet.echo !== undefined) readEcho(driver, session, packet.echo)
  if (packet.verdictChunksReceived !== undefined) acknowledgeChunks(session.verdicts, packet.verdictChunksReceived)
  if (packet.messageChunksReceived !== undefined) acknowledgeChunks(session.messages, packet.messageChunksReceived)
  if (packet.messages.length > 0) receiveChunks(session.inflow, packet.messages)
  session.packets++
  return undefined
}

/** Whether a packet claims to have drawn a moment that no snapshot has reached. */
function isEchoForged(session: Session, { echo = 0, acks }: ClientPacket): boolean {
  const row = echo > 0 ? sentRowOf(session, acks.newest) : -1
  const { sent } = session
  return (
    row >= 0 && sent[row + SENT_TIME] + echo / STEPS_PER_MS > sent[sentRowOf(session, session.snapshot) + SENT_TIME] + 1
  )
}

/**
 * Writes the time that an echo stands for, or NaN if the snapshot that it counts from is forgotten. A client that
 * holds a snapshot means that very frame, and the wire's rounding must not put it before a respawn in that frame.
 */
function restoreEcho(session: Session, echo: number, snapshot: number, out: Float64Array | number[], at: number): void {
  const { sent } = session
  let row = sentRowOf(session, snapshot)
  const steps = row < 0 ? NaN : Math.round(sent[row + SENT_TIME] * STEPS_PER_MS) + echo
  for (let earlier = snapshot - 1; row >= 0 && Math.round(sent[row + SENT_TIME] * STEPS_PER_MS) > steps; earlier--)
    row = sentRowOf(session, earlier)
  const isHeld = row >= 0 && Math.round(sent[row + SENT_TIME] * STEPS_PER_MS) === steps
  out[at] = isHeld ? sent[row + SENT_TIME] : steps / STEPS_PER_MS
}

function readAcks(driver: Driver, session: Session, { acks, holdMs }: ClientPacket): void {
  const { lastAcks, sent } = session
  if (acks.newest === lastAcks.newest && acks.mask === lastAcks.mask) return
  for (let bits = newReceipts(acks, lastAcks); bits !== 0; bits ^= 1 << (31 - Math.clz32(bits)))
    acknowledge(driver, session, acks.newest - RECEIPT_SPAN + Math.clz32(bits))
  acknowledge(driver, session, acks.newest)
  lastAcks.newest = acks.newest
  lastAcks.mask = acks.mask

  const row = acks.newest > session.newestAcked ? sentRowOf(session, acks.newest) : -1
  if (row < 0) return
  session.newestAcked = acks.newest
  if (holdMs >= MAX_HOLD_MS) return
  const { pacer } = session
  const { stalledAt, resumedAt } = driver
  const arrival = arrivalOf(driver)
  // Counted from the snapshot's own time, not from its sending, because that is the timeline the client follows.
  const sentAt = sent[row + SENT_TIME]
  const hasWaited = sentAt < resumedAt && arrival - resumedAt < driver.tickMs + (resumedAt - stalledAt) * DRAIN_SHARE
  if (!hasWaited) {
    const measuredMs = Math.max(arrival - sentAt - holdMs, 0)
    adjustPace(pacer, measuredMs, sentAt, arrival)
    session.leastRttMs = Math.min(session.leastRttMs, measuredMs)
  }
  // It arrived at an unknown time in the server's stall. Its least possible round trip can still show the pacer a queue.
  else if (pacer.samples > 0) adjustPace(pacer, Math.max(stalledAt - sentAt - holdMs, pacer.floorMs), sentAt, arrival)
}

function acknowledge(driver: Driver, session: Session, snapshot: number): void {
  const row = sentRowOf(session, snapshot)
  if (row < 0 || session.sent[row + ACKED_BY] < Infinity) return
  session.sent[row + ACKED_BY] = session.packets
  session.heardAt = arrivalOf(driver)
  session.pacer.ackedBytes += session.sent[row + SENT_BYTES]
  driver.replicator.acknowledge?.(session.connection, snapshot)
}

/** Reports the least round trip since the last tick. Packets that were held back arrive together, and count as one. */
export function reportRoundTrip(driver: Driver, session: Session): void {
  const { leastRttMs, pingRow } = session
  if (leastRttMs === Infinity) return
  session.leastRttMs = Infinity
  const isBound = driver.settings.useTransportRtt && session.channel.rttMs !== undefined
  const loss = Math.max(session.lossDown, session.arrivals.loss)
  const ask = guard(driver.report, 'channel.rttMs', () => session.channel.rttMs?.())
  sampleRtt(
    pingRow.ping,
    pingRow.index,
    isBound ? boundRoundTrip(session.rttBound, leastRttMs, driver.tickAt, loss, ask) : leastRttMs,
    driver.tickAt,
  )
}

function readFrame(driver: Driver, session: Session, frame: WireFrame, out: Float64Array | number[], at: number): void {
  out[at + ARRIVAL] = arrivalOf(driver)
  restoreEcho(session, frame.echo, driver.packet.acks.newest, out, at + ECHO)
  noteSighting(session, frame, out, at)
}

function readInputs(driver: Driver, session: Session, lastInput: number, highBits: number): void {
  const { inputs, inputCount } = driver.packet
  const queue = session.inputQueue
  for (let index = Math.min(inputCount, lastInput - queue.received) - 1; index >= 0; index--) {
    const at = queueInput(queue, lastInput - index, inputs[index].steps, session.drops)
    inputs[index].had.newest += highBits
    readFrame(driver, session, inputs[index], queue.rows, at)
  }
}

function readShots(driver: Driver, session: Session, lastInput: number, highBits: number): void {
  const { packet } = driver
  const first = restoreSerial(packet.firstShot, session.shotsReceived)
  // A shot that is not taken is not acknowledged either, and so comes again.
  for (let index = session.shotsReceived + 1 - first; index >= 0 && index < packet.shotCount; index++) {
    if (session.shots.length >= MAX_WAITING_SHOTS) return
    const shot = packet.shots[index]
    const sighting = new Array<number>(SIGHTING_SIZE).fill(NaN)
    shot.had.newest += highBits
    readFrame(driver, session, shot, sighting, 0)
    session.floodCredit--
    const row = sentRowOf(session, shot.had.newest)
    session.shots.push({
      number: ++session.shotsReceived,
      input: Math.min(lastInput - shot.inputsSince, session.inputQueue.received),
      life: row < 0 ? session.life : session.sent[row + SENT_LIFE],
      origin: [...shot.origin],
      direction: [...shot.direction],
      view: driver.plugin.viewOfShot(session.pingRow, sightOf(driver, session, sighting, 0)),
    })
  }
}

const echoTime = /* @__PURE__ */ new Float64Array(1)

function readEcho(driver: Driver, session: Session, echo: number): void {
  const { ping, index } = session.pingRow
  const { newest } = driver.packet.acks
  restoreEcho(session, echo, newest, echoTime, 0)
  if (Number.isNaN(echoTime[0])) return
  raiseFloor(ping, index, echoTime[0], arrivalOf(driver))
  const delay = session.adaptiveDelay
  // After the server's own stall every client has held a frame, through no fault of its link.
  if (!delay || echoTime[0] < driver.resumedAt) return
  adaptDelay(delay, echo, newest, arrivalOf(driver))
  ping.viewDelayCut[index] = Math.floor(delay.mostMs - delay.delayMs)
}

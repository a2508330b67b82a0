// Reads the packets of clients that have joined. Of the game's code, only a replicator's hooks run in here.
import { hasPieces } from '../channel/lane.ts'
import { adjustPace } from '../channel/pacer.ts'
import { ITEM, LANE, type QueueSection, readLastPacket, receiveSection } from '../channel/queue.ts'
import { noteAck } from '../replication/baselines.ts'
import { acknowledgeView } from '../watch/tape.ts'
import { type ClientPacket, MAX_HOLD_MS, readClientPacket } from '../wire/client-packet.ts'
import { KIND, readBye } from '../wire/control.ts'
import type { DropReason } from '../wire/drops.ts'
import { isFresh, recordArrival, restoreSerial } from '../wire/serial.ts'
import type { Driver } from './driver.ts'
import { addDatagram, arrivalOf, drainInbox, isInboxFull } from './inbox.ts'
import { queueInput } from './inputs.ts'
import { isFlooding } from './link.ts'
import { readAcks, timeOfSnapshot } from './sent.ts'
import { endSession, type Session } from './session.ts'
import { receiveShot } from './shots.ts'
import { hasWaited, noticeStall } from './tick-clock.ts'
import { noteFrame, reportEcho } from './timing.ts'

/** Takes a datagram as it arrives. It is read on the next tick, unless the inbox fills first. */
export function receiveDatagram(driver: Driver, session: Session, bytes: Uint8Array): void {
  const { inbox } = driver
  if (isInboxFull(inbox)) {
    if (inbox.reading >= 0) return
    readInbox(driver)
  }
  addDatagram(inbox, session, bytes, driver.rewind.options.now())
}

/** Reads every datagram that waits. */
export function readInbox(driver: Driver): void {
  drainInbox(driver.inbox, (session, start, end) => {
    noticeStall(driver.clock, arrivalOf(driver.inbox))
    if (session.ending || isFlood(driver, session)) return
    const reason = end < 0 ? 'oversized' : readDatagram(driver, session, start, end)
    if (reason) session.drops[reason]++
  })
}

/** Counts a packet or a shot, and ends a session that has sent too many. What a stalled server finds waiting is no flood. */
function isFlood(driver: Driver, session: Session): boolean {
  if (hasWaited(driver.clock, arrivalOf(driver.inbox)) || !isFlooding(driver, session.link)) return false
  session.drops.flood++
  endSession(session, 'flood')
  return true
}

function readDatagram(driver: Driver, session: Session, start: number, end: number): DropReason | undefined {
  const { packet, inbox } = driver
  const lane = session.queue.receiving[LANE.messages]
  session.link.bytesReceived += end - start
  const reason = readClientPacket(packet, inbox.bytes, start, end)
    ? readPacket(driver, session, packet)
    : readOtherKind(driver, session, inbox.bytes.subarray(start, end))
  if (session.lastPiece !== undefined && hasPieces(lane, session.lastPiece)) endSession(session, 'left')
  return reason
}

function readOtherKind(driver: Driver, session: Session, bytes: Uint8Array): DropReason | undefined {
  const [bye, section] = [readBye(bytes), readLastPacket(bytes)]
  if (bye) session.lastPiece = bye.lastPiece ?? session.queue.receiving[LANE.messages].received
  else if (section) readSection(driver, session, section)
  // A hello answers a greeting that was still on its way when the client joined.
  else if (bytes[0] !== KIND.hello) return 'malformed'
  return undefined
}

function readPacket(driver: Driver, session: Session, packet: ClientPacket): DropReason | undefined {
  const { link } = session
  const { acks, frame } = packet
  const number = packet.number === undefined ? undefined : restoreSerial(packet.number, link.arrivals.newest)
  if (number !== undefined && !isFresh(link.arrivals, number)) return 'duplicate'
  const highBits = restoreSerial(acks.newest, link.sent.newest) - acks.newest
  acks.newest += highBits
  if (acks.newest > link.sent.newest) return 'forged'
  // A packet that a later one has overtaken holds no input that is new.
  const isOvertaken = number !== undefined && number < link.arrivals.newest
  if (number !== undefined) recordArrival(link.arrivals, number)
  link.heardAt = arrivalOf(driver.inbox)

  readSnapshotAcks(driver, session, packet)
  // Inputs and shots come before the packet's own frame. One that rode in lost packets is older than that frame, and
  // must not meet it as its floor.
  if (!isOvertaken) readInputs(driver, session, packet, highBits)
  readSection(driver, session, packet.queue)
  frame.had.newest += highBits
  if (packet.isDrawing) reportEcho(driver, session.timing, link, frame, link.heardAt)
  link.packetsReceived++
  return undefined
}

function readSnapshotAcks(
  { clock, replicator, recorder }: Driver,
  session: Session,
  { acks, holdMs }: ClientPacket,
): void {
  const { link, timing } = session
  const { sent, pacer, heardAt } = link
  const tape = recorder.players.get(session)
  const isNewer = acks.newest > sent.newestAcked
  pacer.ackedBytes += readAcks(sent, acks, link.packetsReceived, (snapshot) => {
    replicator.acknowledge?.(session.connection, snapshot)
    if (session.watch) noteAck(session.watch.baselines, snapshot)
    if (tape) acknowledgeView(tape, timeOfSnapshot(sent, snapshot))
  })
  if (!isNewer) return
  link.ackedAt = heardAt

  // A round trip counts from the snapshot's own time, not from its sending, because that is the timeline the client follows.
  const sentAt = timeOfSnapshot(sent, acks.newest)
  if (holdMs >= MAX_HOLD_MS || Number.isNaN(sentAt)) return
  if (sentAt >= clock.resumedAt || !hasWaited(clock, heardAt)) {
    const measuredMs = Math.max(heardAt - sentAt - holdMs, 0)
    adjustPace(pacer, measuredMs, sentAt, heardAt)
    timing.leastRttMs = Math.min(timing.leastRttMs, measuredMs)
  } else if (pacer.samples > 0) {
    // It arrived at an unknown time in the server's stall. Its least possible round trip can still show the pacer a queue.
    adjustPace(pacer, Math.max(clock.stalledAt - sentAt - holdMs, pacer.floorMs), sentAt, heardAt)
  }
}

function readInputs({ inbox }: Driver, session: Session, packet: ClientPacket, highBits: number): void {
  const queue = session.inputs
  const { received } = queue
  const last = packet.lastInputBits === 8 ? received + (((packet.lastInput - received) << 24) >> 24) : packet.lastInput
  for (let index = Math.min(packet.inputCount, last - received) - 1; index >= 0; index--) {
    const input = packet.inputs[index]
    const at = queueInput(queue, last - index, input.steps, session.drops)
    input.had.newest += highBits
    noteFrame(session.timing, session.link, input, arrivalOf(inbox), queue.rows, at)
  }
}

function readSection(driver: Driver, session: Session, section: QueueSection): void {
  const { items } = session.queue.receiving[LANE.messages]
  const first = items.length
  receiveSection(session.queue, section)
  for (let index = first; index < items.length; index++)
    if (items[index].kind === ITEM.shot && !isFlood(driver, session))
      receiveShot(driver, session, items[index].bytes, arrivalOf(driver.inbox))
}

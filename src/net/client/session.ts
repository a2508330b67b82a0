// A client's side of a connection that has been greeted, and what it has heard. It outlives the channel that carries it.
import { takeItem } from '../channel/lane.ts'
import { createQueue, LANE, type Queue, receiveSection } from '../channel/queue.ts'
import { type EventKind, type NumberedEvent, readEvents } from '../events/wire.ts'
import type { InputLayout } from '../state/input.ts'
import { createReader, restartReader } from '../wire/bits.ts'
import type { Greeting } from '../wire/control.ts'
import type { DropReason } from '../wire/drops.ts'
import { type Arrivals, createArrivals, isFresh, recordArrival, restoreSerial, restoreTime } from '../wire/serial.ts'
import { createServerHeader, FIRST_STATUS, readServerHeader, restorePast, type Status } from '../wire/server-packet.ts'
import { createVerdictCodec, type VerdictCodec } from '../wire/verdict.ts'
import { acknowledgeInputs, createSentInputs, type SentInputs } from './inputs.ts'
import { createViewClock, sampleArrival, type ViewClock } from './view-clock.ts'
import type { Past } from './watching.ts'

/** The state of one connection. */
export interface ClientSession {
  readonly greeting: Greeting
  readonly clock: ViewClock
  /** The snapshots that have come. When the newest did, its time, and what it said of this client. */
  readonly arrivals: Arrivals
  newestAt: number
  serverTime: number
  status: Status
  /** The first snapshot to come since the last cut. Earlier ones belong to another picture. */
  cutSnapshot: number
  readonly inputs: SentInputs
  /** Its shots and messages go out on this, and its verdicts, messages and reliable events come in. */
  readonly queue: Queue
  readonly verdicts: VerdictCodec
}

/** What a client does with the contents of a snapshot. */
export interface SnapshotReader {
  readonly eventKinds: EventKind[]
  /** Begins a new picture, as watching starts, switches or ends. */
  cut(cuts: number, past: Past | undefined): void
  /** Reads the state, or says why it could not. The snapshot is then dropped whole. */
  readState(bytes: Uint8Array, snapshot: number, time: number, past: Past | undefined): DropReason | undefined
  /** Reads what has come of a watched player's shots and weapons, which the next frame needs before it draws. */
  takeWatched(session: ClientSession): void
  takeEvents(events: NumberedEvent[], time: number): void
  takeReliableEvent(bytes: Uint8Array, newestTime: number): void
}

const reader = /* @__PURE__ */ createReader(/* @__PURE__ */ new Uint8Array(0))
const header = /* @__PURE__ */ createServerHeader()

/** A session on which nothing has been heard but the greeting. */
export const createClientSession = (layout: InputLayout, greeting: Greeting): ClientSession => ({
  greeting,
  clock: createViewClock(greeting.viewDelayMs),
  arrivals: createArrivals(),
  newestAt: 0,
  serverTime: greeting.time,
  status: FIRST_STATUS,
  cutSnapshot: 0,
  inputs: createSentInputs(layout, greeting.tickRate),
  queue: createQueue(),
  verdicts: createVerdictCodec(),
})

/** Takes in a snapshot, or says why it was dropped. */
export function receiveSnapshot(
  session: ClientSession,
  bytes: Uint8Array,
  now: number,
  contents: SnapshotReader,
): DropReason | undefined {
  const { arrivals, inputs, queue } = session
  if (!readServerHeader(restartReader(reader, bytes, 0, bytes.length), header)) return 'malformed'
  const snapshot = restoreSerial(header.snapshot, arrivals.newest)
  if (!isFresh(arrivals, snapshot)) return 'duplicate'
  const time = restoreTime(header.time, session.serverTime, header.timeBits)
  const receivedInput = inputs.last - ((inputs.last - header.receivedInput) & 0xffff)
  if (receivedInput < header.waitingInputs) return 'forged'
  if (snapshot < session.cutSnapshot) return 'stale'
  const status = header.status ?? session.status
  const past = header.past && status.watch && { ...status.watch, ...restorePast(header.past, time, status.watch) }
  const stateTime = past?.restTime ?? time
  const events = readEvents(reader, contents.eventKinds, stateTime)
  if (reader.failed || (status.watch && !past)) return 'malformed'
  if (status.cuts !== session.status.cuts) {
    session.status = status
    session.cutSnapshot = snapshot
    contents.cut(status.cuts, past)
  }
  const refusal = contents.readState(bytes.subarray(reader.offset), snapshot, stateTime, past)
  if (refusal) return refusal

  recordArrival(arrivals, snapshot)
  if (snapshot === arrivals.newest) {
    sampleArrival(session.clock, time, now)
    session.newestAt = now
    session.serverTime = time
    session.status = status
    session.clock.wantedDelayMs = Math.max(session.greeting.viewDelayMs - session.status.viewDelayCutMs, 0)
    acknowledgeInputs(inputs, receivedInput, receivedInput - header.waitingInputs)
  }
  receiveSection(queue, header.queue)
  contents.takeWatched(session)
  contents.takeEvents(events, stateTime)
  const lane = queue.receiving[LANE.events]
  for (let item = takeItem(lane); item; item = takeItem(lane))
    contents.takeReliableEvent(item.bytes, session.serverTime)
  return undefined
}

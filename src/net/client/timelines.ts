// The samples that have arrived for each of the server's entity ids.
import type { Sample } from '../state/draw.ts'
import { EID, type Layout, LIFE } from '../state/layout.ts'
import { type BitReader, createReader, isSpent, readBits, readCount, restartReader } from '../wire/bits.ts'
import type { DropReason } from '../wire/drops.ts'
import {
  createForecast,
  extrapolate,
  type Forecast,
  MAX_BASELINE_GAP,
  MAX_ENTITIES,
  readRecord,
  SNAPSHOT_WINDOW,
  setBaseline,
} from '../wire/record.ts'
import { RECEIPT_SPAN } from '../wire/serial.ts'

/** One record, as it was read. Samples are reused, so keep none from one frame to the next. */
export interface ReceivedSample extends Sample {
  time: number
  netId: number
  snapshot: number
  /** The snapshot that it named as its baseline, or 0. */
  baseline: number
  /** For an entity that has just come into view, its state from a view delay earlier. */
  backFill: ReceivedSample | undefined
}

/** One of the server's net ids, which stands for one of its ids, through all the entities that hold that. */
export interface Timeline {
  readonly netId: number
  /** Undefined while only a removal has been heard of. */
  serverEid: number | undefined
  /** In order of snapshot. */
  readonly samples: ReceivedSample[]
  /** The newest snapshot that the server has named as a baseline, and may name for ever. */
  baseline: number
  /** The life and the components that the world shows, and the entity that shows them. */
  life: number
  members: number
  eid: number | undefined
}

/** All that a client has been told. */
export interface Timelines {
  readonly layout: Layout
  readonly byNetId: Map<number, Timeline>
  readonly byServerEid: Map<number, Timeline>
  /** The timelines that the next draw must look at. */
  readonly awake: Set<Timeline>
  /** How many samples are in use, and the ones that are not. */
  sampleCount: number
  readonly spare: ReceivedSample[]
  newest: number
  readonly reader: BitReader
  readonly forecast: Forecast
  /** The samples of the snapshot that is being read come first in this. */
  readonly incoming: ReceivedSample[]
  incomingCount: number
}

/** A late snapshot names an older baseline. One that is later than this many is not worth the memory. */
const LATE_SNAPSHOTS = 8
/** Bounds the memory that a server can make a client hold. */
const MAX_NUMBERS = 2 ** 24
const NUMBERS_PER_SAMPLE = 40
const MOST_SPARE = 1024

/** Timelines that hold nothing. */
export const createTimelines = (layout: Layout): Timelines => ({
  layout,
  byNetId: new Map(),
  byServerEid: new Map(),
  awake: new Set(),
  sampleCount: 0,
  spare: [],
  newest: 0,
  reader: createReader(new Uint8Array(0)),
  forecast: createForecast(layout),
  incoming: [],
  incomingCount: 0,
})

/** Forgets all that the client has been told. */
export function resetTimelines(timelines: Timelines): void {
  timelines.byNetId.clear()
  timelines.byServerEid.clear()
  timelines.awake.clear()
  timelines.sampleCount = 0
}

/** Adds a snapshot's records, all or none. Nothing before `drawnTime` will be drawn again. */
export function readSnapshot(
  timelines: Timelines,
  bytes: Uint8Array,
  snapshot: number,
  time: number,
  drawnTime: number,
): DropReason | undefined {
  const { layout, byNetId, reader, incoming } = timelines
  const numbers = timelines.sampleCount * (layout.absent.length + NUMBERS_PER_SAMPLE)
  if (numbers > MAX_NUMBERS || byNetId.size > 2 * MAX_ENTITIES) return 'oversized'
  restartReader(reader, bytes, 0, bytes.length)
  timelines.incomingCount = 0
  const refusal = bytes.length > 0 ? readRecords(timelines, snapshot, time) : undefined
  for (let index = 0; index < timelines.incomingCount; index++) {
    if (refusal) release(timelines, incoming[index])
    else addSample(timelines, incoming[index], drawnTime)
  }
  if (!refusal) timelines.newest = Math.max(timelines.newest, snapshot)
  return refusal
}

/** Reads the records into `timelines.incoming`. */
function readRecords(timelines: Timelines, snapshot: number, time: number): DropReason | undefined {
  const { layout, byNetId, reader, forecast } = timelines
  let netId = -1
  let age = 0
  let gap = 0
  for (let left = readCount(reader); left > 0 && !reader.failed; left--) {
    const isUsual = readBits(reader, 1) === 1
    if (isUsual) netId++
    else if (readBits(reader, 1) === 0) netId += 2 + readCount(reader)
    else {
      netId += 1 + readCount(reader)
      age = readCount(reader)
      gap = readCount(reader, age === 0 ? 0 : MAX_BASELINE_GAP)
    }
    const timeline = byNetId.get(netId)
    const baseline = age === 0 ? layout.absent : valuesAt(timeline, snapshot - age)
    const earlier = gap === 0 ? baseline : valuesAt(timeline, snapshot - age - gap)
    if (!baseline || !earlier) return reader.failed ? 'malformed' : 'stale'
    setBaseline(forecast, baseline, 0)
    if (gap > 0) extrapolate(forecast, earlier, 0, age, gap)
    const sample = takeSample(timelines)
    timelines.incoming[timelines.incomingCount++] = sample
    sample.time = time
    sample.netId = netId
    sample.snapshot = snapshot
    sample.baseline = age && snapshot - age
    readRecord(reader, forecast, sample.values)
    if (age > 0 || readBits(reader, 1) === 0) continue
    sample.backFill = takeSample(timelines)
    sample.backFill.time = time - readCount(reader)
    setBaseline(forecast, sample.values, 0)
    readRecord(reader, forecast, sample.backFill.values)
  }
  return isSpent(reader) ? undefined : 'malformed'
}

function valuesAt(timeline: Timeline | undefined, snapshot: number): Int32Array | undefined {
  if (timeline === undefined) return undefined
  const { samples } = timeline
  for (let index = samples.length - 1; index >= 0; index--)
    if (samples[index].snapshot === snapshot) return samples[index].values
  return undefined
}

function takeSample(timelines: Timelines): ReceivedSample {
  timelines.sampleCount++
  const spare = timelines.spare.pop()
  if (spare) return spare
  return { time: NaN, values: timelines.layout.absent.slice(), netId: 0, snapshot: 0, baseline: 0, backFill: undefined }
}

function release(timelines: Timelines, sample: ReceivedSample): void {
  if (sample.backFill) release(timelines, sample.backFill)
  sample.backFill = undefined
  timelines.sampleCount--
  if (timelines.spare.length < MOST_SPARE) timelines.spare.push(sample)
}

function addSample(timelines: Timelines, sample: ReceivedSample, drawnTime: number): void {
  const timeline = timelines.byNetId.get(sample.netId) ?? addTimeline(timelines, sample.netId)
  const { samples } = timeline
  if (timeline.serverEid === undefined && sample.values[LIFE] !== 0) {
    timeline.serverEid = sample.values[EID]
    timelines.byServerEid.set(timeline.serverEid, timeline)
  }
  timeline.baseline = Math.max(timeline.baseline, sample.baseline)
  let index = samples.length
  for (; index > 0 && samples[index - 1].snapshot > sample.snapshot; index--) samples[index] = samples[index - 1]
  samples[index] = sample
  timelines.awake.add(timeline)

  const oldestNamed = timeline.baseline - MAX_BASELINE_GAP - LATE_SNAPSHOTS
  while (samples.length > 1 && samples[0].snapshot < oldestNamed && samples[1].time <= drawnTime)
    dropSample(timelines, samples, 0)
  // The server takes no new baseline from before its window, but may keep the one it has.
  if (samples.length > SNAPSHOT_WINDOW + 1)
    dropSample(timelines, samples, samples[0].snapshot === timeline.baseline ? 1 : 0)
}

/** Unlike `shift` and `splice`, this makes no garbage. */
function dropSample(timelines: Timelines, samples: ReceivedSample[], index: number): void {
  release(timelines, samples[index])
  for (let at = index + 1; at < samples.length; at++) samples[at - 1] = samples[at]
  samples.pop()
}

function addTimeline({ byNetId }: Timelines, netId: number): Timeline {
  const timeline = { netId, serverEid: undefined, samples: [], baseline: 0, life: 0, members: 0, eid: undefined }
  byNetId.set(netId, timeline)
  return timeline
}

/** Forgets a removed entity, once no late snapshot could bring it back. Returns whether the timeline is at rest. */
export function retire(timelines: Timelines, timeline: Timeline): boolean {
  const last = timeline.samples[timeline.samples.length - 1]
  if (last.values[LIFE] !== 0) return true
  if (timelines.newest - last.snapshot <= RECEIPT_SPAN) return false
  for (const sample of timeline.samples) release(timelines, sample)
  timelines.byNetId.delete(timeline.netId)
  if (timeline.serverEid !== undefined) timelines.byServerEid.delete(timeline.serverEid)
  return true
}

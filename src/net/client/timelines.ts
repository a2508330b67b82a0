// The samples that have arrived for each of the server's entity ids.
import type { Sample } from '../state/draw.ts'
import { EID, type Layout, LIFE } from '../state/layout.ts'
import { createReader, isSpent, readBits, readCount } from '../wire/bits.ts'
import type { DropReason } from '../wire/drops.ts'
import { MAX_ENTITIES, readRecord, SNAPSHOT_WINDOW } from '../wire/record.ts'
import { RECEIPT_SPAN } from '../wire/serial.ts'

interface NumberedSample extends Sample {
  readonly snapshot: number
}

/** One of the server's slots, which stands for one of its ids, through all the entities that hold that. */
export interface Timeline {
  readonly slot: number
  /** Undefined while only a removal has been heard of. */
  serverEid: number | undefined
  /** In order of snapshot. */
  readonly samples: NumberedSample[]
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
  readonly bySlot: Map<number, Timeline>
  readonly byServerEid: Map<number, Timeline>
  /** The timelines that the next draw must look at. */
  readonly awake: Set<Timeline>
  sampleCount: number
  newest: number
}

/** A late snapshot names an older baseline. One that is later than this many is not worth the memory. */
const LATE_SNAPSHOTS = 8
/** Bounds the memory that a server can make a client hold. */
const MAX_NUMBERS = 2 ** 24
const NUMBERS_PER_SAMPLE = 12

/** Timelines that hold nothing. */
export const createTimelines = (layout: Layout): Timelines => ({
  layout,
  bySlot: new Map(),
  byServerEid: new Map(),
  awake: new Set(),
  sampleCount: 0,
  newest: 0,
})

/** Adds a snapshot's records, all or none. Nothing before `drawnTime` will be drawn again. */
export function readSnapshot(
  timelines: Timelines,
  bytes: Uint8Array,
  snapshot: number,
  time: number,
  drawnTime: number,
): DropReason | undefined {
  const { layout, bySlot } = timelines
  const reader = createReader(bytes)
  const records: { slot: number; timeline: Timeline | undefined; baseline: number; values: number[] }[] = []
  let slot = -1
  let age = 0
  for (let left = bytes.length > 0 ? readCount(reader) : 0; left > 0 && !reader.failed; left--) {
    slot += 1 + readCount(reader)
    if (readBits(reader, 1) === 1) age = readCount(reader)
    const timeline = bySlot.get(slot)
    const baseline = age === 0 ? layout.absent : timeline && valuesAt(timeline, snapshot - age)
    if (!baseline) return reader.failed ? 'malformed' : 'stale'
    records.push({
      slot,
      timeline,
      baseline: age && snapshot - age,
      values: readRecord(reader, layout.ends, baseline),
    })
  }
  if (!isSpent(reader)) return 'malformed'
  const numbers = timelines.sampleCount * (layout.absent.length + NUMBERS_PER_SAMPLE)
  if (numbers > MAX_NUMBERS || bySlot.size > 2 * MAX_ENTITIES) return 'oversized'

  timelines.newest = Math.max(timelines.newest, snapshot)
  for (const record of records) {
    const timeline = record.timeline ?? addTimeline(timelines, record.slot)
    const { samples } = timeline
    if (timeline.serverEid === undefined && record.values[LIFE] !== 0) {
      timeline.serverEid = record.values[EID]
      timelines.byServerEid.set(timeline.serverEid, timeline)
    }
    timeline.baseline = Math.max(timeline.baseline, record.baseline)
    timelines.sampleCount -= samples.length
    insert(samples, { snapshot, time, values: record.values })
    prune(timeline, drawnTime)
    timelines.sampleCount += samples.length
    timelines.awake.add(timeline)
  }
  return undefined
}

function valuesAt({ samples }: Timeline, snapshot: number): readonly number[] | undefined {
  for (let index = samples.length - 1; index >= 0; index--)
    if (samples[index].snapshot === snapshot) return samples[index].values
  return undefined
}

function addTimeline({ bySlot }: Timelines, slot: number): Timeline {
  const timeline = { slot, serverEid: undefined, samples: [], baseline: 0, life: 0, members: 0, eid: undefined }
  bySlot.set(slot, timeline)
  return timeline
}

function insert(samples: NumberedSample[], sample: NumberedSample): void {
  let index = samples.length
  for (; index > 0 && samples[index - 1].snapshot > sample.snapshot; index--) samples[index] = samples[index - 1]
  samples[index] = sample
}

function prune({ samples, baseline }: Timeline, drawnTime: number): void {
  while (samples.length > 1 && samples[0].snapshot < baseline - LATE_SNAPSHOTS && samples[1].time <= drawnTime)
    samples.shift()
  // The server takes no new baseline from before its window, but may keep the one it has.
  if (samples.length > SNAPSHOT_WINDOW + 1) samples.splice(samples[0].snapshot === baseline ? 1 : 0, 1)
}

/** Forgets a removed entity, once no late snapshot could bring it back. Returns whether the timeline is at rest. */
export function retire(timelines: Timelines, timeline: Timeline): boolean {
  const last = timeline.samples[timeline.samples.length - 1]
  if (last.values[LIFE] !== 0) return true
  if (timelines.newest - last.snapshot <= RECEIPT_SPAN) return false
  timelines.sampleCount -= timeline.samples.length
  timelines.bySlot.delete(timeline.slot)
  if (timeline.serverEid !== undefined) timelines.byServerEid.delete(timeline.serverEid)
  return true
}

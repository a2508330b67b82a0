// What one client has been sent, and what it has acknowledged. It is numbers in flat arrays, because a server wakes
// with cold caches and walks it for every entity in every packet.

import { resized } from '../../components/columns.ts'
import { LIFE } from '../state/layout.ts'
import { SNAPSHOT_WINDOW } from '../wire/record.ts'
import { setBit } from './bitset.ts'
import { createRights, type Rights } from './entities.ts'
import { ABSENT, BEGAN, VALUES, type Versions } from './versions.ts'

// What is known of each slot.
/** The newest acknowledged snapshot that carried it, the version in that, and the serial of its frame. */
export const ACKED = 0
const BASELINE = 1
const BASELINE_SERIAL = 2
/** The version last sent, when it began, and the first snapshot that carried it. */
export const SENT = 3
export const SENT_BEGAN = 4
export const SENT_FIRST = 5
/** The life of the entity last sent, negated once its removal is, and the first snapshot that carried that. */
export const SENT_LIFE = 6
export const SHOWN_FIRST = 7
export const SLOT_LENGTH = 8

// What is known of each snapshot.
const NUMBER = 0
/** The serial and the time of its frame. */
export const SERIAL = 1
export const TIME = 2
/** Where its items start in the ring, and how many they are. */
const START = 3
const COUNT = 4
/** 1 if it had to leave something out. */
export const WAS_FULL = 5
/** 1 if it has been acknowledged, and the slots do not say so yet. */
const ACK_PENDING = 6
const SNAPSHOT_LENGTH = 8

/** An item is a slot, and then its version. */
const ITEM_LENGTH = 2

/** One connection's side of replication. */
export interface Baselines {
  slots: Int32Array
  /** The slots that it could know of when that was last worked out, and the count of births then. */
  wanted: Int32Array
  births: number
  /** The slots last sent as an entity, and not as a removal. */
  shown: Int32Array
  /** The slots on which the client may be behind. */
  awake: Int32Array
  readonly snapshots: Float64Array
  /** A ring of the items that the snapshots carried, each in the order of its slots, and how far it has been filled. */
  items: Int32Array
  itemsEnd: number
  /** The snapshots whose items are kept, and the newest that was acknowledged. */
  oldest: number
  newest: number
  newestAcked: number
  /** The oldest with `ACK_PENDING`, or 0. */
  oldestPendingAck: number
  /** The serial of the frame that it was last sent. */
  serial: number
  /** Its rights then, and the count of `Entities.handovers`. */
  readonly rights: Rights
  handovers: number
  /** Where it looks from: NaN until it has had a place. */
  readonly point: Float64Array
  /** For the slots that full packets leave out: a claim that grows, and the serial since which each has waited. */
  urgency: Float32Array
  waitingSince: Int32Array
  /** Lately, the most frames from one of its snapshots to the next, and that an entity waited for room in one. */
  gapFrames: number
  waitFrames: number
}

/** A connection that has been sent nothing. */
export const createBaselines = (): Baselines => ({
  slots: new Int32Array(0),
  wanted: new Int32Array(0),
  births: 0,
  shown: new Int32Array(0),
  awake: new Int32Array(0),
  snapshots: new Float64Array(SNAPSHOT_WINDOW * SNAPSHOT_LENGTH),
  items: new Int32Array(256),
  itemsEnd: 0,
  oldest: 1,
  newest: 0,
  newestAcked: 0,
  oldestPendingAck: 0,
  serial: 0,
  rights: createRights(),
  handovers: 0,
  point: new Float64Array(3).fill(NaN),
  urgency: new Float32Array(0),
  waitingSince: new Int32Array(0),
  gapFrames: 0,
  waitFrames: 0,
})

/** Makes room for `words` words of slots. */
export function growBaselines(client: Baselines, words: number): void {
  client.slots = resized(client.slots, 32 * words * SLOT_LENGTH)
  client.wanted = resized(client.wanted, words)
  client.shown = resized(client.shown, words)
  client.awake = resized(client.awake, words)
}

/** Where in `snapshots` a snapshot is described; −1 if it is no longer kept, or was never written. */
export function entryOf({ snapshots, oldest }: Baselines, snapshot: number): number {
  const entry = (snapshot % SNAPSHOT_WINDOW) * SNAPSHOT_LENGTH
  return snapshot >= oldest && snapshots[entry + NUMBER] === snapshot ? entry : -1
}

/** Notes a snapshot that will carry `count` items, which `noteItem` then adds. */
export function noteSnapshot(
  client: Baselines,
  versions: Versions,
  snapshot: number,
  time: number,
  count: number,
  wasFull: boolean,
): void {
  const { snapshots } = client
  // A snapshot is kept while a shot may have been drawn from it, or its acknowledgement may still come.
  client.oldest = Math.max(client.oldest, snapshot - SNAPSHOT_WINDOW + 1)
  let oldest = -1
  for (; client.oldest < snapshot; client.oldest++) {
    oldest = entryOf(client, client.oldest)
    if (oldest >= 0 && (snapshots[oldest + SERIAL] > versions.expired || client.oldest > client.newestAcked)) break
  }
  const start = client.oldest < snapshot ? snapshots[oldest + START] : client.itemsEnd
  const kept = (client.itemsEnd - start) | 0
  if (kept + count * ITEM_LENGTH > client.items.length) growItems(client, start, kept, kept + count * ITEM_LENGTH)

  const entry = (snapshot % SNAPSHOT_WINDOW) * SNAPSHOT_LENGTH
  snapshots[entry + NUMBER] = client.newest = snapshot
  snapshots[entry + SERIAL] = client.serial = versions.serial
  snapshots[entry + TIME] = time
  snapshots[entry + START] = client.itemsEnd
  snapshots[entry + COUNT] = count
  snapshots[entry + WAS_FULL] = Number(wasFull)
}

function growItems(client: Baselines, start: number, kept: number, needed: number): void {
  const { items } = client
  const grown = new Int32Array(2 ** Math.ceil(Math.log2(needed)))
  for (let at = start; at < start + kept; at++) grown[at & (grown.length - 1)] = items[at & (items.length - 1)]
  client.items = grown
}

/** Notes that the newest snapshot carries a version of a slot. */
export function noteItem(client: Baselines, rows: Int32Array, slot: number, version: number): void {
  const { slots, items, newest } = client
  const at = slot * SLOT_LENGTH
  const item = client.itemsEnd & (items.length - 1)
  items[item] = slot
  items[item + 1] = version
  client.itemsEnd = (client.itemsEnd + ITEM_LENGTH) | 0
  if (slots[at + SENT] === version && slots[at + SENT_BEGAN] === rows[version + BEGAN]) return
  slots[at + SENT] = version
  slots[at + SENT_BEGAN] = rows[version + BEGAN]
  slots[at + SENT_FIRST] = newest
  const life = rows[version + VALUES + LIFE]
  if (Math.max(slots[at + SENT_LIFE], 0) === life) return
  slots[at + SENT_LIFE] = life || -slots[at + SENT_LIFE]
  slots[at + SHOWN_FIRST] = newest
  setBit(client.shown, slot, version !== ABSENT)
  if (version !== ABSENT) return
  // A client that hears of a removal forgets the entity, so nothing sent before this can be a baseline again.
  slots[at + ACKED] = newest - 1
  slots[at + BASELINE] = ABSENT
}

/** Notes an acknowledgement, for `applyAcks`. */
export function noteAck(client: Baselines, snapshot: number): void {
  const entry = entryOf(client, snapshot)
  if (entry < 0) return
  client.snapshots[entry + ACK_PENDING] = 1
  client.newestAcked = Math.max(client.newestAcked, snapshot)
  if (client.oldestPendingAck === 0 || snapshot < client.oldestPendingAck) client.oldestPendingAck = snapshot
}

/** Makes each newly acknowledged snapshot the baseline of its slots. Left until they are needed, they are fetched once. */
export function applyAcks(client: Baselines): void {
  const { snapshots, items, slots } = client
  for (let snapshot = client.oldestPendingAck; snapshot > 0 && snapshot <= client.newestAcked; snapshot++) {
    const entry = entryOf(client, snapshot)
    if (entry < 0 || snapshots[entry + ACK_PENDING] === 0) continue
    snapshots[entry + ACK_PENDING] = 0
    const serial = snapshots[entry + SERIAL] | 0
    const start = snapshots[entry + START] | 0
    const count = snapshots[entry + COUNT] | 0
    for (let index = 0; index < count; index++) {
      const item = (start + index * ITEM_LENGTH) & (items.length - 1)
      const at = items[item] * SLOT_LENGTH
      if (snapshot <= slots[at + ACKED]) continue
      slots[at + ACKED] = snapshot
      slots[at + BASELINE] = items[item + 1]
      slots[at + BASELINE_SERIAL] = serial
    }
  }
  client.oldestPendingAck = 0
}

/** The version that the client is known to have of a slot; `ABSENT` if there is none, or its row has been reused. */
export function baselineOf({ slots }: Baselines, rows: Int32Array, slot: number): number {
  const baseline = slots[slot * SLOT_LENGTH + BASELINE]
  return rows[baseline + BEGAN] <= slots[slot * SLOT_LENGTH + BASELINE_SERIAL] ? baseline : ABSENT
}

/** The version of a slot that a snapshot carried, or −1. */
export function versionIn({ snapshots, items }: Baselines, entry: number, slot: number): number {
  const start = snapshots[entry + START] | 0
  for (let low = 0, high = snapshots[entry + COUNT] | 0; low < high; ) {
    const middle = (low + high) >> 1
    const item = (start + middle * ITEM_LENGTH) & (items.length - 1)
    if (items[item] === slot) return items[item + 1]
    if (items[item] < slot) low = middle + 1
    else high = middle
  }
  return -1
}

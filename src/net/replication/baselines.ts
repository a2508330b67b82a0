// What one client has been sent, and what it is known to have. It is numbers in flat arrays, because a server wakes
// with cold caches and walks it for every entity in every packet.

import { resized } from '../../columns.ts'
import { LIFE } from '../state/layout.ts'
import type { Channel } from '../transport.ts'
import { MAX_BASELINE_GAP, SNAPSHOT_WINDOW } from '../wire/record.ts'
import { setBit } from './bitset.ts'
import { createRights, type Rights } from './entities.ts'
import { ABSENT, BEGAN, VALUES, type Versions } from './versions.ts'

// What is known of each net id.
/** The newest snapshot that carried it and counts as having arrived, the version in that, and the serial of its frame. */
export const ARRIVED = 0
const BASELINE = 1
const BASELINE_SERIAL = 2
/** The same for the one before, but counted in snapshots before `ARRIVED`. */
export const EARLIER_GAP = 3
const EARLIER = 4
const EARLIER_SERIAL = 5
/** The version last sent, when it began, and the first snapshot that carried it. */
export const SENT = 6
export const SENT_BEGAN = 7
export const SENT_FIRST = 8
/** The life of the entity last sent, negated once its removal is, and the first snapshot that carried that. */
export const SENT_LIFE = 9
export const SHOWN_FIRST = 10
export const NET_ID_LENGTH = 11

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
/** One of the four below. */
const STATUS = 6
const SNAPSHOT_LENGTH = 8

/** Its records become baselines if it is acknowledged. */
const AWAITED = 0
/** It has been acknowledged, and the net ids do not say so yet. */
const ACKNOWLEDGED = 1
/** It went on a reliable channel, so its records are baselines already, but it has not been acknowledged. */
const ASSUMED = 2
/** Nothing more is to be done about it. */
const SETTLED = 3

/** Snapshots on a reliable channel are assumed to arrive while no more than this many are unacknowledged. */
const MOST_ASSUMED = 32

/** An item is twice its net id, plus 1 if it carried a back-fill, and then its version. */
const ITEM_LENGTH = 2

/** One connection's side of replication. */
export interface Baselines {
  table: Int32Array
  /** The net ids that it could know of when that was last worked out, and the count of births then. */
  wanted: Int32Array
  births: number
  /** The serial of the frame for which it was worked out, or 0 once a snapshot has been written from it. */
  lookedOn: number
  /** The net ids last sent as an entity, and not as a removal. */
  shown: Int32Array
  /** The net ids on which the client may be behind. */
  awake: Int32Array
  readonly snapshots: Float64Array
  /** A ring of the items that the snapshots carried, each in the order of its net ids, and how far it has been filled. */
  items: Int32Array
  itemsEnd: number
  /** The snapshots whose items are kept, and the newest that was acknowledged. */
  oldest: number
  newest: number
  newestAcked: number
  /** The oldest that is `ACKNOWLEDGED`, or 0. */
  oldestPendingAck: number
  /** None before this is `ASSUMED`. */
  oldestAssumed: number
  /** The channel of the newest snapshot, and whether that is assumed to arrive. */
  channel: Channel | undefined
  isAssuming: boolean
  /** The serial of the frame that it was last sent. */
  serial: number
  /** Its rights then, and the count of `Entities.handovers`. */
  readonly rights: Rights
  handovers: number
  /** Where it looks from: NaN until it has had a place. */
  readonly point: Float64Array
  /** For the net ids that full packets leave out: a claim that grows, and the serial since which each has waited. */
  urgency: Float32Array
  waitingSince: Int32Array
  /** Lately, the most frames from one of its snapshots to the next, and that an entity waited for room in one. */
  gapFrames: number
  waitFrames: number
}

/** A connection that has been sent nothing. */
export const createBaselines = (): Baselines => ({
  table: new Int32Array(0),
  wanted: new Int32Array(0),
  births: 0,
  lookedOn: 0,
  shown: new Int32Array(0),
  awake: new Int32Array(0),
  snapshots: new Float64Array(SNAPSHOT_WINDOW * SNAPSHOT_LENGTH),
  items: new Int32Array(256),
  itemsEnd: 0,
  oldest: 1,
  newest: 0,
  newestAcked: 0,
  oldestPendingAck: 0,
  oldestAssumed: 1,
  channel: undefined,
  isAssuming: false,
  serial: 0,
  rights: createRights(),
  handovers: 0,
  point: new Float64Array(3).fill(NaN),
  urgency: new Float32Array(0),
  waitingSince: new Int32Array(0),
  gapFrames: 0,
  waitFrames: 0,
})

/** Makes room for `words` words of net ids. */
export function growBaselines(client: Baselines, words: number): void {
  client.table = resized(client.table, 32 * words * NET_ID_LENGTH)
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
  snapshots[entry + STATUS] = client.isAssuming ? ASSUMED : AWAITED
}

function growItems(client: Baselines, start: number, kept: number, needed: number): void {
  const { items } = client
  const grown = new Int32Array(2 ** Math.ceil(Math.log2(needed)))
  for (let at = start; at < start + kept; at++) grown[at & (grown.length - 1)] = items[at & (items.length - 1)]
  client.items = grown
}

/** Notes that the newest snapshot carries a version of a net id. */
export function noteItem(client: Baselines, rows: Int32Array, netId: number, version: number, backFills: number): void {
  const { table, items, newest } = client
  const at = netId * NET_ID_LENGTH
  const item = client.itemsEnd & (items.length - 1)
  items[item] = 2 * netId + backFills
  items[item + 1] = version
  client.itemsEnd = (client.itemsEnd + ITEM_LENGTH) | 0
  if (table[at + SENT] !== version || table[at + SENT_BEGAN] !== rows[version + BEGAN]) {
    table[at + SENT] = version
    table[at + SENT_BEGAN] = rows[version + BEGAN]
    table[at + SENT_FIRST] = newest
    const life = rows[version + VALUES + LIFE]
    if (Math.max(table[at + SENT_LIFE], 0) !== life) noteLife(client, netId, life)
  }
  if (client.isAssuming) advanceBaseline(table, at, newest, version, client.serial)
}

/** Notes that the newest snapshot is the first to show an entity, or with a life of 0 to remove one. */
function noteLife({ table, shown, newest }: Baselines, netId: number, life: number): void {
  const at = netId * NET_ID_LENGTH
  table[at + SENT_LIFE] = life || -table[at + SENT_LIFE]
  table[at + SHOWN_FIRST] = newest
  setBit(shown, netId, life !== 0)
  if (life !== 0) return
  // A client that hears of a removal forgets the entity, so nothing sent before this can be a baseline again.
  table[at + ARRIVED] = newest - 1
  table[at + BASELINE] = ABSENT
}

function advanceBaseline(table: Int32Array, at: number, snapshot: number, version: number, serial: number): void {
  table[at + EARLIER_GAP] = snapshot - table[at + ARRIVED]
  table[at + EARLIER] = table[at + BASELINE]
  table[at + EARLIER_SERIAL] = table[at + BASELINE_SERIAL]
  table[at + ARRIVED] = snapshot
  table[at + BASELINE] = version
  table[at + BASELINE_SERIAL] = serial
}

/** Notes an acknowledgement, for `applyAcks`. */
export function noteAck(client: Baselines, snapshot: number): void {
  const entry = entryOf(client, snapshot)
  if (entry < 0) return
  const status = client.snapshots[entry + STATUS]
  client.newestAcked = Math.max(client.newestAcked, snapshot)
  if (status === ASSUMED) client.snapshots[entry + STATUS] = SETTLED
  if (status !== AWAITED) return
  client.snapshots[entry + STATUS] = ACKNOWLEDGED
  if (client.oldestPendingAck === 0 || snapshot < client.oldestPendingAck) client.oldestPendingAck = snapshot
}

/** Makes baselines of each newly acknowledged snapshot's items. It waits until they are needed, to fetch them once. */
export function applyAcks(client: Baselines): void {
  const { snapshots, items, table } = client
  for (let snapshot = client.oldestPendingAck; snapshot > 0 && snapshot <= client.newestAcked; snapshot++) {
    const entry = entryOf(client, snapshot)
    if (entry < 0 || snapshots[entry + STATUS] !== ACKNOWLEDGED) continue
    snapshots[entry + STATUS] = SETTLED
    const serial = snapshots[entry + SERIAL] | 0
    const start = snapshots[entry + START] | 0
    const count = snapshots[entry + COUNT] | 0
    for (let index = 0; index < count; index++) {
      const item = (start + index * ITEM_LENGTH) & (items.length - 1)
      const at = (items[item] >> 1) * NET_ID_LENGTH
      if (snapshot > table[at + ARRIVED]) advanceBaseline(table, at, snapshot, items[item + 1], serial)
    }
  }
  client.oldestPendingAck = 0
}

/**
 * Decides whether the coming snapshot is assumed to arrive. Even a reliable channel loses datagrams if it is replaced, or
 * while its peer is not reading. On any sign of that, all that was assumed and not acknowledged is sent again, whole.
 */
export function reviewAssumptions(client: Baselines, snapshot: number, channel: Channel | undefined): void {
  client.isAssuming = channel?.reliable === true && snapshot - client.newestAcked <= MOST_ASSUMED
  const isSound = client.isAssuming && channel === client.channel
  client.channel = channel
  for (; client.oldestAssumed <= client.newest; client.oldestAssumed++) {
    const entry = entryOf(client, client.oldestAssumed)
    if (entry < 0 || client.snapshots[entry + STATUS] !== ASSUMED) continue
    if (isSound && client.oldestAssumed > client.newestAcked) return
    for (let lost = client.oldestAssumed; lost <= client.newest; lost++) resend(client, lost, snapshot)
  }
}

/** Has the net ids of an assumed snapshot go again from snapshot `next` on, with no baseline. */
function resend(client: Baselines, snapshot: number, next: number): void {
  const { snapshots, items, table } = client
  const entry = entryOf(client, snapshot)
  if (entry < 0 || snapshots[entry + STATUS] !== ASSUMED) return
  snapshots[entry + STATUS] = SETTLED
  for (let index = 0; index < snapshots[entry + COUNT]; index++) {
    const netId = items[(snapshots[entry + START] + index * ITEM_LENGTH) & (items.length - 1)] >> 1
    table[netId * NET_ID_LENGTH + BASELINE] = ABSENT
    table[netId * NET_ID_LENGTH + SENT_FIRST] = next
    setBit(client.awake, netId, true)
  }
}

/** The version that the client is known to have of a net id; `ABSENT` if there is none, or its row has been reused. */
export function baselineOf({ table }: Baselines, rows: Int32Array, netId: number): number {
  const baseline = table[netId * NET_ID_LENGTH + BASELINE]
  return rows[baseline + BEGAN] <= table[netId * NET_ID_LENGTH + BASELINE_SERIAL] ? baseline : ABSENT
}

/** The same for the version that it had before its baseline, if that was shortly before. */
export function earlierBaselineOf({ table }: Baselines, rows: Int32Array, netId: number): number {
  const at = netId * NET_ID_LENGTH
  const earlier = table[at + EARLIER]
  return table[at + EARLIER_GAP] <= MAX_BASELINE_GAP && rows[earlier + BEGAN] <= table[at + EARLIER_SERIAL]
    ? earlier
    : ABSENT
}

/** Where in `items` a snapshot's item for a net id is, or −1 if it did not carry that net id. */
export function findItem({ snapshots, items }: Baselines, entry: number, netId: number): number {
  const start = snapshots[entry + START] | 0
  for (let low = 0, high = snapshots[entry + COUNT] | 0; low < high; ) {
    const middle = (low + high) >> 1
    const item = (start + middle * ITEM_LENGTH) & (items.length - 1)
    if (items[item] >> 1 === netId) return item
    if (items[item] >> 1 < netId) low = middle + 1
    else high = middle
  }
  return -1
}

/** The version that an item carried. */
export const versionOfItem = ({ items }: Baselines, item: number): number => items[item + 1]

/** Whether an item carried a back-fill too. */
export const hasBackFill = ({ items }: Baselines, item: number): boolean => (items[item] & 1) === 1

/** The time of a snapshot, or NaN if it is no longer kept. */
export function timeOf(client: Baselines, snapshot: number): number {
  const entry = entryOf(client, snapshot)
  return entry < 0 ? NaN : client.snapshots[entry + TIME]
}

// Lists what a client is behind on, and writes it into a packet.
import { growColumns } from '../../columns.ts'
import { snapTime } from '../state/draw.ts'
import { ACCESS_OF, LIFE } from '../state/layout.ts'
import { MAX_PACKET_BYTES } from '../transport.ts'
import { countBits, createWriter, finish, restart, writeBits, writeCount, writeWords } from '../wire/bits.ts'
import { LEVELS } from './access.ts'
import { type BackFill, findBackFill } from './back-fill.ts'
import {
  ARRIVED,
  type Baselines,
  baselineOf,
  EARLIER_GAP,
  earlierBaselineOf,
  entryOf,
  findItem,
  hasBackFill,
  NET_ID_LENGTH,
  noteItem,
  SENT,
  SENT_BEGAN,
  SENT_FIRST,
  SENT_LIFE,
  SHOWN_FIRST,
  timeOf,
} from './baselines.ts'
import { lowestNetId } from './bitset.ts'
import type { Capture } from './capture.ts'
import { accessTo, type Rights } from './entities.ts'
import { BITS, backFilledRecordOf, LENGTH, type Records, recordOf, USUAL_PREFIX_BITS } from './records.ts'
import { ABSENT, BEGAN, VALUES, type Versions } from './versions.ts'

/** The items that one snapshot should carry, in the order of their net ids. */
export interface Due {
  readonly records: Records
  readonly backFill: BackFill
  readonly items: {
    netId: Int32Array
    version: Int32Array
    /** Where it is encoded. */
    record: Int32Array
    /** The ages of its baselines, as `packAges` gives them. */
    ages: Int32Array
    /** 1 if the record has a back-fill. */
    backFills: Uint8Array
  }
  count: number
  /** The net id and the ages of the last of them. */
  lastNetId: number
  lastAges: number
  /** What they take in a packet, and whether any has a back-fill. */
  bits: number
  hasBackFill: boolean
}

/** An entity that has not been sent for more snapshots than this is not expected to be moving as it was. */
const MOST_EXTRAPOLATED = 16

/** An empty list. */
export const createDue = (records: Records, backFill: BackFill): Due => ({
  records,
  backFill,
  items: {
    netId: new Int32Array(0),
    version: new Int32Array(0),
    record: new Int32Array(0),
    ages: new Int32Array(0),
    backFills: new Uint8Array(0),
  },
  count: 0,
  lastNetId: -1,
  lastAges: 0,
  bits: 0,
  hasBackFill: false,
})

/**
 * One number for how many snapshots ago a baseline was sent, and how many before that the earlier one. With an earlier
 * one both are small. Without, the age may need all the bits.
 */
const packAges = (age: number, gap: number): number => (gap === 0 ? -age : (age << 4) | gap) | 0
const ageIn = (ages: number): number => (ages < 0 ? -ages : ages >> 4)
const gapIn = (ages: number): number => (ages < 0 ? 0 : ages & 15)

/** The bits that a record's start takes beyond the usual, `skipped` net ids after one whose ages were `lastAges`. */
export function prefixBitsOf(skipped: number, ages: number, lastAges: number): number {
  if (ages === lastAges) return skipped === 0 ? 0 : 1 + countBits(skipped - 1)
  return 1 + countBits(skipped) + countBits(ageIn(ages)) + countBits(gapIn(ages))
}

/** What a snapshot is written from. */
export interface Source {
  readonly versions: Versions
  readonly time: number
  /** By net id, 1 for a projectile. */
  readonly isLaunched: Uint8Array
  /** A net id that needs no back-fill, or -1. */
  readonly ownNetId: number
}

/** Empties the list for the next snapshot. */
export function startDue(due: Due, { words, sets }: Capture): void {
  if (due.items.netId.length < 32 * words) growColumns(due.items, 32 * sets.live.length)
  due.count = due.bits = due.lastAges = 0
  due.lastNetId = -1
  due.hasBackFill = false
}

/** Call it once every item is listed. */
export function finishDue(due: Due): void {
  if (due.count > 0) due.bits += countBits(due.count)
}

/** Lists what the client should have of the newest frame, and is not known to. The other net ids go to sleep. */
export function listDue(due: Due, capture: Capture, client: Baselines, snapshot: number): void {
  const { versions, time, sets, entities, current } = capture
  const { wanted, awake } = client
  const source = { versions, time, isLaunched: entities.table.isLaunched, ownNetId: -1 }
  startDue(due, capture)
  for (let word = 0; word < capture.words; word++) {
    if (awake[word] === 0) continue
    // A net id waits for the next frame if its entity was removed since this one, or `interest` left it uncaptured.
    const waiting = wanted[word] & (entities.removed[word] | ~sets.captured[word])
    const wantedBits = wanted[word]
    const privateBits = sets.withPrivate[word]
    for (let left = awake[word] & ~waiting; left !== 0; left &= left - 1) {
      const bit = left & -left
      const netId = lowestNetId(word, left)
      const level = privateBits & bit ? levelFor(capture, client.rights, netId) : ACCESS_OF.all
      const version = wantedBits & bit ? current[netId * LEVELS + level] : ABSENT
      if (!addIfBehind(due, source, client, snapshot, netId, version)) awake[word] &= ~bit
    }
  }
  finishDue(due)
}

/** Lists a version of a net id, unless the client is known to have it. Returns whether it did. */
export function addIfBehind(
  due: Due,
  source: Source,
  client: Baselines,
  snapshot: number,
  netId: number,
  version: number,
): boolean {
  const { table } = client
  const at = netId * NET_ID_LENGTH
  const wasSent = table[at + SENT] === version && table[at + SENT_BEGAN] === source.versions.rows[version + BEGAN]
  if (wasSent && table[at + ARRIVED] >= table[at + SENT_FIRST]) return false
  addItem(due, source, client, snapshot, netId, version)
  return true
}

function addItem(due: Due, source: Source, client: Baselines, snapshot: number, netId: number, version: number): void {
  const { items, records } = due
  const { rows } = source.versions
  const at = netId * NET_ID_LENGTH
  const baseline = version === ABSENT ? ABSENT : baselineOf(client, rows, netId)
  const age = baseline === ABSENT ? 0 : snapshot - client.table[at + ARRIVED]
  const earlier = age === 0 || age > MOST_EXTRAPOLATED ? ABSENT : earlierBaselineOf(client, rows, netId)
  const gap = earlier === ABSENT ? 0 : client.table[at + EARLIER_GAP]
  const backFilled = age === 0 && version !== ABSENT ? tryBackFill(due, source, client, snapshot, netId, version) : -1
  const record = backFilled < 0 ? recordOf(records, version, baseline, age, earlier, gap) : backFilled
  const ages = packAges(age, gap)
  const place = due.count++
  due.bits += records.words[record + LENGTH] + prefixBitsOf(netId - due.lastNetId - 1, ages, due.lastAges)
  items.netId[place] = due.lastNetId = netId
  items.version[place] = version
  items.record[place] = record
  items.ages[place] = due.lastAges = ages
  items.backFills[place] = backFilled < 0 ? 0 : 1
}

/** The record with a back-fill, for an entity that existed before the client was shown it; or else −1. */
function tryBackFill(
  due: Due,
  { versions: { rows }, time, isLaunched, ownNetId }: Source,
  client: Baselines,
  snapshot: number,
  netId: number,
  version: number,
): number {
  const { backFill } = due
  const at = netId * NET_ID_LENGTH
  const first =
    client.table[at + SENT_LIFE] === rows[version + VALUES + LIFE] ? client.table[at + SHOWN_FIRST] : snapshot
  if (client.table[at + ARRIVED] >= first || isLaunched[netId] === 1 || netId === ownNetId) return -1
  findBackFill(backFill, rows, version, time)
  // A client that is shown an entity as soon as it spawns has missed nothing. Only the first record can tell, since a
  // later back-fill may not reach that far. So the rest do as it did, until one of them arrives.
  const entry = entryOf(client, first)
  const hasMissed =
    entry < 0
      ? !(snapTime(time) - backFill.agoMs > timeOf(client, first - 1) + 1)
      : hasBackFill(client, findItem(client, entry, netId))
  if (backFill.agoMs === 0 || !hasMissed) return -1
  due.hasBackFill = true
  return backFilledRecordOf(due.records, version, backFill)
}

/** The highest level of access that the client has, of those that the protocol tells apart. */
export function levelFor({ entities, layout: { accesses } }: Capture, rights: Rights, netId: number): number {
  const access = accessTo(entities, rights, netId)
  let index = accesses.length - 1
  while (accesses[index] > access) index--
  return accesses[index]
}

const packet = /* @__PURE__ */ createWriter(MAX_PACKET_BYTES)

/** Writes the items, which fit, to `out`, and notes each as sent. Returns the bytes used. */
export function writeDue(due: Due, client: Baselines, out: Uint8Array): number {
  const { count } = due
  const { netId: netIds, version: versions, record: records, ages: allAges, backFills } = due.items
  const { words } = due.records
  const { rows } = due.records.versions
  if (count === 0) return 0
  writeCount(restart(packet), count)
  for (let place = 0, lastNetId = -1, lastAges = 0; place < count; place++) {
    const netId = netIds[place]
    const ages = allAges[place]
    const record = records[place]
    if (netId === lastNetId + 1 && ages === lastAges) writeWords(packet, words, record + BITS, words[record + LENGTH])
    else writeUnusual(words, record, netId - lastNetId - 1, ages, lastAges)
    noteItem(client, rows, netId, versions[place], backFills[place])
    lastNetId = netId
    lastAges = ages
  }
  const length = finish(packet)
  out.set(packet.bytes.subarray(0, length))
  return length
}

/** Writes a record with a longer start in place of its usual one. */
function writeUnusual(words: Int32Array, record: number, skipped: number, ages: number, lastAges: number): void {
  const length = words[record + LENGTH]
  writeBits(packet, ages === lastAges ? 0b00 : 0b10, 2)
  writeCount(packet, ages === lastAges ? skipped - 1 : skipped)
  if (ages !== lastAges) {
    writeCount(packet, ageIn(ages))
    writeCount(packet, gapIn(ages))
  }
  writeBits(packet, words[record + BITS] >>> USUAL_PREFIX_BITS, Math.min(length, 32) - USUAL_PREFIX_BITS)
  if (length > 32) writeWords(packet, words, record + BITS + 1, length - 32)
}

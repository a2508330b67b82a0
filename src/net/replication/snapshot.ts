// Lists what a client is behind on, and writes it into a packet.
import { growColumns } from '../../components/columns.ts'
import { ACCESS_OF } from '../state/layout.ts'
import { MAX_PACKET_BYTES } from '../transport.ts'
import { countBits, createWriter, finish, restart, writeBits, writeCount, writeWords } from '../wire/bits.ts'
import { ACKED, type Baselines, baselineOf, noteItem, SENT, SENT_BEGAN, SENT_FIRST, SLOT_LENGTH } from './baselines.ts'
import { lowestSlot } from './bitset.ts'
import { type Capture, LEVELS } from './capture.ts'
import { accessTo } from './entities.ts'
import { ABSENT, BEGAN, BITS, LENGTH, recordOf, USUAL_PREFIX_BITS, type Versions } from './versions.ts'

/** The items that one snapshot should carry, in the order of their slots. */
export interface Due {
  readonly items: {
    slot: Int32Array
    version: Int32Array
    /** Where it is encoded, and how many snapshots ago its baseline was sent: 0 if it has none. */
    record: Int32Array
    age: Int32Array
  }
  count: number
  /** What they take in a packet. */
  bits: number
}

/** An empty list. */
export const createDue = (): Due => ({
  items: { slot: new Int32Array(0), version: new Int32Array(0), record: new Int32Array(0), age: new Int32Array(0) },
  count: 0,
  bits: 0,
})

/** The bits that an item takes, `skipped` slots after the one before. */
export function bitsOfItem(
  { records }: Versions,
  record: number,
  skipped: number,
  age: number,
  lastAge: number,
): number {
  const usual = records[record + LENGTH]
  return skipped === 0 && age === lastAge
    ? usual
    : usual - 1 + countBits(skipped) + (age === lastAge ? 0 : countBits(age))
}

/** Lists what the client should have and is not known to. The other slots go to sleep. */
export function listDue(due: Due, capture: Capture, client: Baselines, snapshot: number): void {
  const { versions, sets, entities, current } = capture
  if (due.items.slot.length < 32 * capture.words) growColumns(due.items, 32 * sets.live.length)
  const { rows } = versions
  const { slots, wanted, awake } = client
  const { slot: dueSlots, version: dueVersions, record: dueRecords, age: dueAges } = due.items
  let count = 0
  let bits = 0
  let lastSlot = -1
  let lastAge = 0
  for (let word = 0; word < capture.words; word++) {
    if (awake[word] === 0) continue
    // A slot waits for the next frame if its entity was removed since this one, or `interest` left it uncaptured.
    const waiting = wanted[word] & (entities.removed[word] | ~sets.captured[word])
    const wantedBits = wanted[word]
    const privateBits = sets.withPrivate[word]
    for (let left = awake[word] & ~waiting; left !== 0; left &= left - 1) {
      const bit = left & -left
      const slot = lowestSlot(word, left)
      const at = slot * SLOT_LENGTH
      const level = privateBits & bit ? levelFor(capture, client, slot) : ACCESS_OF.all
      const version = wantedBits & bit ? current[slot * LEVELS + level] : ABSENT
      const wasSent = slots[at + SENT] === version && slots[at + SENT_BEGAN] === rows[version + BEGAN]
      if (wasSent && slots[at + ACKED] >= slots[at + SENT_FIRST]) {
        awake[word] &= ~bit
        continue
      }
      const baseline = version === ABSENT ? ABSENT : baselineOf(client, rows, slot)
      const record = recordOf(versions, version, baseline)
      const age = baseline === ABSENT ? 0 : snapshot - slots[at + ACKED]
      bits += bitsOfItem(versions, record, slot - lastSlot - 1, age, lastAge)
      dueSlots[count] = lastSlot = slot
      dueVersions[count] = version
      dueRecords[count] = record
      dueAges[count++] = lastAge = age
    }
  }
  due.count = count
  due.bits = count === 0 ? 0 : bits + countBits(count)
}

/** The highest level of access that the client has, of those that the protocol tells apart. */
function levelFor({ entities, layout: { accesses } }: Capture, { rights }: Baselines, slot: number): number {
  const access = accessTo(entities, rights, slot)
  let index = accesses.length - 1
  while (accesses[index] > access) index--
  return accesses[index]
}

const packet = /* @__PURE__ */ createWriter(MAX_PACKET_BYTES)

/** Writes the items, which fit, to `out`, and notes each as sent. Returns the bytes used. */
export function writeDue(
  { items, count }: Due,
  { records, rows }: Versions,
  client: Baselines,
  out: Uint8Array,
): number {
  if (count === 0) return 0
  writeCount(restart(packet), count)
  let lastSlot = -1
  let lastAge = 0
  for (let index = 0; index < count; index++) {
    const slot = items.slot[index]
    const age = items.age[index]
    const start = items.record[index] + BITS
    const length = records[items.record[index] + LENGTH]
    if (slot === lastSlot + 1 && age === lastAge) writeWords(packet, records, start, length)
    else {
      writeCount(packet, slot - lastSlot - 1)
      writeBits(packet, age === lastAge ? 0 : 1, 1)
      if (age !== lastAge) writeCount(packet, age)
      writeBits(packet, records[start] >>> USUAL_PREFIX_BITS, Math.min(length, 32) - USUAL_PREFIX_BITS)
      if (length > 32) writeWords(packet, records, start + 1, length - 32)
    }
    noteItem(client, rows, slot, items.version[index])
    lastSlot = slot
    lastAge = age
  }
  const length = finish(packet)
  out.set(packet.bytes.subarray(0, length))
  return length
}

// Chooses what goes in a packet that cannot hold every change.
import { growColumns, resized } from '../../columns.ts'
import type { NetServerOptions } from '../server/options.ts'
import type { Connection } from '../server/types.ts'
import { countBits } from '../wire/bits.ts'
import type { Baselines } from './baselines.ts'
import { hasBit } from './bitset.ts'
import type { Capture } from './capture.ts'
import { squaredDistanceTo } from './interest.ts'
import { LENGTH } from './records.ts'
import { type Due, prefixBitsOf } from './snapshot.ts'
import { ABSENT } from './versions.ts'

/** Whatever the game says, a waiting entity's urgency grows. */
const LEAST_PRIORITY = 2 ** -10
const MOST_PRIORITY = 2 ** 10
/** With `interest`, priority falls with distance, to a ninth at the radius. */
const NEAR_SHARE = 1 / 8
/** Urgencies are sorted by grade: the exponent and four more bits of their float, 16 grades to a doubling. */
const GRADE_SHIFT = 19
const LEAST_GRADE = (127 - 10) * 16
const GRADES = 512

/** By place in the list being trimmed, but for `order`, which is by rank. */
const scratch = {
  grades: /* @__PURE__ */ new Int32Array(0),
  order: /* @__PURE__ */ new Int32Array(0),
  ranks: /* @__PURE__ */ new Int32Array(0),
}
const firstRanks = /* @__PURE__ */ new Int32Array(GRADES + 1)
const urgencyFloat = /* @__PURE__ */ new Float32Array(1)
const urgencyBits = /* @__PURE__ */ new Int32Array(urgencyFloat.buffer)

/** Adds each item's priority to its urgency. `priority` may call back into the server. With no `connection`, all count alike. */
export function raiseUrgency(
  { items, count }: Due,
  { entities, interest, sets }: Capture,
  client: Baselines,
  connection?: Connection,
  priority?: NetServerOptions['priority'],
): void {
  if (client.urgency.length < 32 * client.awake.length) {
    client.urgency = resized(client.urgency, 32 * client.awake.length)
    client.waitingSince = resized(client.waitingSince, client.urgency.length)
  }
  for (let place = 0; place < count; place++) {
    const netId = items.netId[place]
    // The game is not asked about an entity that it may have removed.
    const isThere = connection !== undefined && items.version[place] !== ABSENT && !hasBit(entities.removed, netId)
    let share = priority && isThere ? priority(connection, entities.table.eid[netId]) : 1
    if (interest && isThere) {
      const distance = hasBit(sets.everywhere, netId) ? 0 : Math.sqrt(squaredDistanceTo(interest, client.point, netId))
      share /= NEAR_SHARE + distance / interest.radius
    }
    client.urgency[netId] += share > LEAST_PRIORITY ? Math.min(share, MOST_PRIORITY) : LEAST_PRIORITY
  }
}

/**
 * Trims the list to its most urgent items that fit in `bytes`, the player's own first. Stopping at one that does not
 * fit, and not passing on to smaller ones, leaves it the next packet. Returns the most frames that any has waited.
 */
export function trimDue(due: Due, client: Baselines, bytes: number): number {
  const { items, count, records } = due
  rank(due, client)
  const { order, ranks } = scratch
  let chosen = 0
  for (let bits = 0; chosen < count; chosen++) {
    bits += records.words[items.record[order[chosen]] + LENGTH]
    if (bits > 8 * bytes) break
  }
  // What net ids and baselines really take depends on who else is chosen.
  for (let bits = bitsOfFirst(due, chosen); chosen > 0 && bits > 8 * bytes; bits = bitsOfFirst(due, chosen))
    chosen = Math.floor((chosen * 8 * bytes) / bits)

  const { urgency, waitingSince } = client
  let longestWait = 0
  due.count = 0
  for (let place = 0; place < count; place++) {
    const netId = items.netId[place]
    // One that was not left out of the last packet has waited only since that.
    if (waitingSince[netId] === 0) waitingSince[netId] = client.serial
    longestWait = Math.max(longestWait, records.versions.serial - waitingSince[netId])
    if (ranks[place] >= chosen) continue
    urgency[netId] = waitingSince[netId] = 0
    items.netId[due.count] = netId
    items.version[due.count] = items.version[place]
    items.record[due.count] = items.record[place]
    items.ages[due.count] = items.ages[place]
    items.backFills[due.count++] = items.backFills[place]
  }
  return longestWait
}

/** A counting sort: a comparing one took longer than all the rest of the packet. */
function rank({ items, count }: Due, { urgency, rights }: Baselines): void {
  if (scratch.order.length < count) growColumns(scratch, 2 * count)
  const { grades, order, ranks } = scratch
  firstRanks.fill(0)
  for (let place = 0; place < count; place++) {
    const netId = items.netId[place]
    urgencyFloat[0] = urgency[netId]
    grades[place] =
      netId === rights.netId ? GRADES : Math.min((urgencyBits[0] >> GRADE_SHIFT) - LEAST_GRADE, GRADES - 1)
    firstRanks[grades[place]]++
  }
  for (let grade = GRADES, next = 0; next < count; grade--) {
    next += firstRanks[grade]
    firstRanks[grade] = next - firstRanks[grade]
  }
  for (let place = 0; place < count; place++) {
    ranks[place] = firstRanks[grades[place]]++
    order[ranks[place]] = place
  }
}

/** The bits that the `chosen` most urgent items would take. */
function bitsOfFirst({ items, count, records }: Due, chosen: number): number {
  const { ranks } = scratch
  let bits = countBits(chosen)
  for (let place = 0, lastNetId = -1, lastAges = 0; place < count; place++) {
    if (ranks[place] >= chosen) continue
    bits += records.words[items.record[place] + LENGTH]
    bits += prefixBitsOf(items.netId[place] - lastNetId - 1, items.ages[place], lastAges)
    lastNetId = items.netId[place]
    lastAges = items.ages[place]
  }
  return bits
}

// Which entities a client may know of: those that `interest` finds, less those that `relevant` hides.
import { hasComponent } from 'bitecs'
import type { NetServerOptions } from '../server/options.ts'
import type { Connection } from '../server/types.ts'
import type { Baselines } from './baselines.ts'
import { hasBit, lowestNetId, setBit } from './bitset.ts'
import { type Capture, CHANGE_FRAMES, changedOn } from './capture.ts'
import { readRights } from './entities.ts'
import { findNear, type Interest, isPlaced } from './interest.ts'

/** What a client has come near is captured for this long. */
const CAPTURE_MS = 1000
/** `relevant` is asked about this many entities on every snapshot. Past that, still props take turns. */
const ALWAYS_ASKED = 1024
const LONGEST_TURN_MS = 250

/**
 * Finds the net ids that the client may know of, and wakes those on which it may be behind. `relevant`
 * may call back into the server.
 */
export function findWanted(
  capture: Capture,
  client: Baselines,
  connection: Connection,
  relevant: NetServerOptions['relevant'],
): void {
  const { entities, interest, sets, words, changed } = capture
  const { serial } = capture.versions
  const { rights, wanted, shown, awake } = client
  const { netId, team } = rights
  readRights(rights, entities, connection)
  const hasNewRights = rights.netId !== netId || rights.team !== team || client.handovers !== entities.handovers
  client.handovers = entities.handovers
  client.births = capture.births

  wanted.set(interest ? sets.everywhere : sets.live)
  const count = interest ? addNear(capture, interest, client, connection) : entities.count
  const frames = serial - client.serial
  for (let word = 0; word < words; word++) {
    if ((wanted[word] | shown[word]) === 0) continue
    let behind = frames > CHANGE_FRAMES ? -1 : hasNewRights ? sets.withPrivate[word] : 0
    for (let age = 0; age < frames && behind !== -1; age++) behind |= changed[changedOn(capture, serial - age) + word]
    // A change to a net id that the client may not know of must not wake it.
    behind &= wanted[word]
    if (relevant) {
      const turns = Math.ceil(Math.min(count / ALWAYS_ASKED, (LONGEST_TURN_MS * capture.tickRate) / 1000 / frames))
      const asked = (word + client.newest) % turns > 0 ? behind | awake[word] | sets.tracked[word] : -1
      wanted[word] =
        askRelevant(capture, client, connection, relevant, word, wanted[word] & asked) |
        (wanted[word] & ~asked & shown[word])
    }
    awake[word] |= (behind & wanted[word]) | (wanted[word] ^ shown[word])
  }
}

/** Whether `interest` would let a client know of an entity that it has yet to look for, going by the game's columns. */
export function isInRange({ entities, layout, interest }: Capture, { point }: Baselines, netId: number): boolean {
  const { position, axes } = layout
  const eid = entities.table.eid[netId]
  if (!interest || !position || entities.table.isEverywhere[netId] === 1) return true
  if (!hasComponent(entities.world, eid, position.component)) return true
  return Math.hypot(...position.columns.map((column, field) => column[eid] - point[axes[field]])) <= interest.radius
}

/** Adds the net ids near the client's viewpoint, and its own. Returns about how many they are. */
function addNear(capture: Capture, interest: Interest, client: Baselines, { viewpoint }: Connection): number {
  const { point, rights, wanted } = client
  const { capturedUntil } = capture.table
  const until = capture.versions.serial + Math.ceil((CAPTURE_MS * capture.tickRate) / 1000)
  const hasOwn = rights.netId >= 0 && hasBit(capture.sets.live, rights.netId)
  if (hasOwn) {
    setBit(wanted, rights.netId, true)
    capturedUntil[rights.netId] = until
  }
  // With neither, it goes on looking from where it last did.
  if (viewpoint) for (let axis = 0; axis < 3; axis++) point[axis] = viewpoint[axis]
  else if (hasOwn && isPlaced(interest, rights.netId))
    for (let axis = 0; axis < 3; axis++) point[axis] = interest.places[3 * rights.netId + axis]
  return Number.isNaN(point[0]) ? 0 : findNear(interest, point, client.shown, wanted, capturedUntil, until)
}

/** Those of `bits` that the game lets the client know of. It is not asked about the client's own, or one that has gone. */
function askRelevant(
  { entities }: Capture,
  { rights, shown }: Baselines,
  connection: Connection,
  relevant: NonNullable<NetServerOptions['relevant']>,
  word: number,
  bits: number,
): number {
  let allowed = 0
  for (let left = bits; left !== 0; left &= left - 1) {
    const netId = lowestNetId(word, left)
    const isAllowed = hasBit(entities.removed, netId)
      ? hasBit(shown, netId)
      : netId === rights.netId || relevant(connection, entities.table.eid[netId])
    if (isAllowed) allowed |= 1 << netId
  }
  return allowed
}

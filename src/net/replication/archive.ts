// The replicated state of the last few seconds, from which a watcher's snapshots are written. It names versions, which
// the capture keeps for that much longer.
import { resized } from '../../columns.ts'
import { ACCESS_OF } from '../state/layout.ts'
import type { Channel } from '../transport.ts'
import { LEVELS } from './access.ts'
import { applyAcks, type Baselines, growBaselines, noteSnapshot, reviewAssumptions } from './baselines.ts'
import { hasBit, lowestNetId, setBit } from './bitset.ts'
import type { Capture } from './capture.ts'
import { addIfBehind, type Due, finishDue, levelFor, startDue, writeDue } from './snapshot.ts'
import { raiseUrgency, trimDue } from './trim.ts'
import { ABSENT } from './versions.ts'

/** Every net id on one frame: its version for each level of access, and whether it holds a projectile. */
export interface WorldState {
  serial: number
  versions: Int32Array
  isLaunched: Uint8Array
}

/** The oldest frame that is kept, the newest, and what changed on each frame between. */
export interface Archive {
  readonly capture: Capture
  readonly oldest: WorldState
  readonly newest: WorldState
  /** Each change is a net id, its `LEVELS` versions, and its `isLaunched`. */
  readonly frames: { serial: number; changes: Int32Array }[]
}

/** What a client could know of on one frame: a set of net ids for each level of access. Each includes those above it. */
export type Knowledge = Int32Array[]

/** The past that one snapshot of a watcher shows. */
export interface PastView {
  /** The frame of everything but the watched entity, its time, and what of it may be shown. */
  readonly state: WorldState
  readonly time: number
  readonly knowledge: Knowledge
  /** The watched entity's net id, or -1, and its version. */
  readonly ownNetId: number
  readonly ownVersion: number
  /** Hides more. It is given an entity's version. */
  readonly isHidden: ((version: number) => boolean) | undefined
}

const CHANGE_LENGTH = LEVELS + 2

/** The state of no frame, for `seek` to fill. */
export const createWorldState = (): WorldState => ({
  serial: -1,
  versions: new Int32Array(0),
  isLaunched: new Uint8Array(0),
})

/** An archive that begins with the newest frame. */
export function createArchive(capture: Capture): Archive {
  const archive: Archive = { capture, oldest: createWorldState(), newest: createWorldState(), frames: [] }
  archiveFrame(archive, 0)
  return archive
}

/** Adds the newest frame, unless it is there already, and lets go of all but so many. */
export function archiveFrame({ capture, oldest, newest, frames }: Archive, keptFrames: number): void {
  const { current, entities, versions } = capture
  if (newest.serial === versions.serial) return
  const changes: number[] = []
  for (let netId = 0, at = 0; at < current.length && netId < entities.netIdCount; netId++, at += LEVELS) {
    let level = 0
    while (level < LEVELS && current[at + level] === (newest.versions[at + level] ?? ABSENT)) level++
    if (level < LEVELS)
      changes.push(netId, current[at], current[at + 1], current[at + 2], entities.table.isLaunched[netId])
  }
  const frame = { serial: versions.serial, changes: Int32Array.from(changes) }
  applyFrame(newest, frame)
  frames.push(frame)
  for (const expired of frames.splice(0, frames.length - keptFrames)) applyFrame(oldest, expired)
}

function applyFrame(state: WorldState, { serial, changes }: Archive['frames'][number]): void {
  state.serial = serial
  for (let at = 0; at < changes.length; at += CHANGE_LENGTH) {
    const netId = changes[at]
    if (netId >= state.isLaunched.length) {
      state.isLaunched = resized(state.isLaunched, 2 * netId + 32)
      state.versions = resized(state.versions, LEVELS * state.isLaunched.length)
    }
    for (let level = 0; level < LEVELS; level++) state.versions[netId * LEVELS + level] = changes[at + 1 + level]
    state.isLaunched[netId] = changes[at + 1 + LEVELS]
  }
}

/** Moves a state on to the frame with this serial, or to the oldest that is kept. */
export function seek({ oldest, frames }: Archive, state: WorldState, serial: number): void {
  if (state.serial < oldest.serial) {
    state.serial = oldest.serial
    state.versions = oldest.versions.slice()
    state.isLaunched = oldest.isLaunched.slice()
  }
  for (const frame of frames) if (frame.serial > state.serial && frame.serial <= serial) applyFrame(state, frame)
}

/** What a client may know of on the newest frame, once that has been looked for. It is `last` itself if that still holds. */
export function knowledgeOf(capture: Capture, client: Baselines, last: Knowledge | undefined): Knowledge {
  const { words, sets, layout } = capture
  const known = client.wanted.slice(0, words)
  const knowledge = [known]
  while (layout.privateMembers !== 0 && knowledge.length < LEVELS) knowledge.push(new Int32Array(words))
  for (let word = 0; word < words; word++) {
    known[word] &= sets.captured[word]
    for (let left = known[word] & sets.withPrivate[word]; left !== 0; left &= left - 1) {
      const netId = lowestNetId(word, left)
      for (let level = levelFor(capture, client.rights, netId); level > ACCESS_OF.all; level--)
        setBit(knowledge[level], netId, true)
    }
  }
  const isSame = (set: Int32Array, level: number): boolean => set.every((bits, word) => bits === last?.[level][word])
  return last && knowledge.every(isSame) ? last : knowledge
}

/** Writes the state of a watcher's snapshot to `out`, against its own baselines. Returns the bytes used. */
export function writePast(
  { capture }: Archive,
  due: Due,
  client: Baselines,
  view: PastView,
  { snapshot, out, channel }: { snapshot: number; out: Uint8Array; channel: Channel },
): number {
  const { words, versions } = capture
  if (client.awake.length < words) growBaselines(client, capture.sets.live.length)
  applyAcks(client)
  reviewAssumptions(client, snapshot, channel)
  const source = { versions, time: view.time, isLaunched: view.state.isLaunched, ownNetId: view.ownNetId }
  startDue(due, capture)
  if (view.ownNetId >= 0) setBit(client.awake, view.ownNetId, true)
  for (let word = 0; word < words; word++) {
    const netIds = (view.knowledge[ACCESS_OF.all][word] ?? 0) | client.shown[word] | client.awake[word]
    for (let left = netIds; left !== 0; left &= left - 1) {
      const netId = lowestNetId(word, left)
      setBit(client.awake, netId, addIfBehind(due, source, client, snapshot, netId, versionIn(view, netId)))
    }
  }
  finishDue(due)
  const isFull = due.bits > 8 * out.length
  if (isFull) {
    client.rights.netId = view.ownNetId
    raiseUrgency(due, capture, client)
    trimDue(due, client, out.length)
  }
  noteSnapshot(client, versions, snapshot, view.time, due.count, isFull)
  return writeDue(due, client, out)
}

function versionIn({ state, knowledge, ownNetId, ownVersion, isHidden }: PastView, netId: number): number {
  if (netId === ownNetId) return ownVersion
  const level = knowledge.findLastIndex((set) => hasBit(set, netId))
  const version = level < 0 ? ABSENT : (state.versions[netId * LEVELS + level] ?? ABSENT)
  return version !== ABSENT && isHidden?.(version) ? ABSENT : version
}

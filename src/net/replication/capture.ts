// The replicated half of each tick's record. It runs inside SnapshotCommit, so it describes the same moment as the bones.
import { hasComponent } from 'bitecs'
import { type BoneHistory, CUT, type Frame } from '../../api/driver.ts'
import { growColumns, resized } from '../../columns.ts'
import { CARRIER, CUT_AT, EID, type Layout, LIFE, MEMBERS, refreshColumns } from '../state/layout.ts'
import { packTime } from '../wire/serial.ts'
import { addVersions, EVERY_LEVEL, endVersions, LEVELS } from './access.ts'
import { hasBit, setBit } from './bitset.ts'
import { noteBodies } from './bodies.ts'
import type { Entities } from './entities.ts'
import { growInterest, type Interest, placeNetIds, unplaceNetId } from './interest.ts'
import { forgetReadings, type OnOutOfRange, type Readings, readGroup } from './quantise.ts'
import { advanceVersions, createVersions, type Versions } from './versions.ts'

/** What a capture works with. */
export interface CaptureSources {
  readonly entities: Entities
  readonly layout: Layout
  readonly history: BoneHistory
  readonly tickRate: number
  readonly interest: Interest | undefined
  readonly onOutOfRange: OnOutOfRange
  /** Hears of an entity that begins with no component to send. */
  readonly onBare: (eid: number) => void
}

/** The replicated entities as of the newest frame. Its arrays are replaced only inside `captureFrame`. */
export interface Capture extends CaptureSources, Readings {
  readonly versions: Versions
  time: number
  /** For how many more frames than usual versions are kept, for watchers. */
  extraFrames: number
  /** The count of births that it has taken in. */
  births: number
  /** The words that a set of net ids takes. */
  words: number
  /** `LEVELS` for each net id: the version in force for each level of access. */
  current: Int32Array
  readonly table: {
    /** The life of the last entity that was captured here. */
    life: Int32Array
    /** With `interest`, the last frame on which it is captured, unless a client comes near it again. */
    capturedUntil: Int32Array
    /** Of a tracked entity, how far a change of pose can move a hitbox. `bodies.ts` measures it now and then. */
    size: Float32Array
    /** Scratch: the net ids to place, and those to read. */
    placed: Int32Array
    read: Int32Array
  }
  readonly sets: {
    live: Int32Array
    /** Those whose versions are up to date, and those whose versions were on the frame before. */
    captured: Int32Array
    capturedBefore: Int32Array
    /** Those of `captured` that have hitboxes. */
    tracked: Int32Array
    /** Those that `interest` does not hide. */
    everywhere: Int32Array
    /** Those that have private fields. */
    withPrivate: Int32Array
  }
  /** A set for each of the last `CHANGE_FRAMES` frames, by serial: the net ids that changed on it. */
  changed: Int32Array
  /** For each frame, the raw values of its tracked entities, by their slot in it. */
  readonly rawOf: WeakMap<Frame, Float64Array>
  /** Among the tracked entities: the largest size, and lately the longest step in a tick. */
  largestSize: number
  longestStep: number
}

/** For how many frames it is known which net ids changed. A power of two. */
export const CHANGE_FRAMES = 16

/** Versions outlast the bones by this much, as baselines for a long round trip and for pictures that were held. */
const SPARE_MS = 650
/** A spawn or a teleport is captured for this long, so that a client near it has it with its next snapshot. */
const ARRIVAL_MS = 100

/** A capture of nothing. */
export const createCapture = (sources: CaptureSources): Capture => ({
  ...sources,
  versions: createVersions(sources.layout.absent.length),
  time: -Infinity,
  extraFrames: 0,
  births: 0,
  words: 0,
  raw: new Float64Array(0),
  steps: new Int32Array(0),
  changes: new Uint8Array(0),
  current: new Int32Array(0),
  table: {
    life: new Int32Array(0),
    capturedUntil: new Int32Array(0),
    size: new Float32Array(0),
    placed: new Int32Array(0),
    read: new Int32Array(0),
  },
  sets: {
    live: new Int32Array(0),
    captured: new Int32Array(0),
    capturedBefore: new Int32Array(0),
    tracked: new Int32Array(0),
    everywhere: new Int32Array(0),
    withPrivate: new Int32Array(0),
  },
  changed: new Int32Array(0),
  rawOf: new WeakMap(),
  largestSize: 0,
  longestStep: 0,
})

function grow(capture: Capture, capacity: number): void {
  const { length } = capture.layout.absent
  capture.raw = resized(capture.raw, capacity * length)
  capture.steps = resized(capture.steps, capacity * length)
  capture.changes = resized(capture.changes, capacity)
  capture.current = resized(capture.current, capacity * LEVELS)
  growColumns(capture.table, capacity)
  growColumns(capture.sets, capacity / 32)
  // Taking every net id as changed costs each client one more look at it.
  capture.changed = new Int32Array((CHANGE_FRAMES * capacity) / 32).fill(-1)
  if (capture.interest) growInterest(capture.interest, capacity)
}

/** Where in `capture.changed` the set of a frame starts. */
export const changedOn = ({ sets }: Capture, serial: number): number =>
  (serial & (CHANGE_FRAMES - 1)) * sets.live.length

/** Records the replicated fields under a frame that has just been made. */
export function captureFrame(capture: Capture, frame: Frame): void {
  const { entities, layout, versions, history } = capture
  const capacity = entities.table.eid.length
  if (capture.changes.length < capacity) grow(capture, capacity)
  capture.words = (entities.netIdCount + 31) >> 5
  refreshColumns(layout)
  const spareFrames = Math.ceil((SPARE_MS * capture.tickRate) / 1000)
  advanceVersions(versions, frame.serial, history.frames.length + spareFrames, capture.extraFrames)
  const changed = changedOn(capture, frame.serial)
  for (let word = 0; word < capture.words; word++) {
    capture.sets.capturedBefore[word] = capture.sets.captured[word]
    capture.changed[changed + word] = capture.sets.captured[word] = capture.sets.tracked[word] = 0
    entities.removed[word] = 0
  }

  const count = listNetIds(capture, frame)
  const { read } = capture.table
  for (const group of layout.groups)
    readGroup(capture, layout.absent.length, group, read, count, entities.table.eid, capture.onOutOfRange)
  for (let index = 0; index < count; index++) {
    const netId = read[index]
    if (capture.changes[netId] === 0) continue
    addVersions(capture, netId, frame.time)
    capture.changed[changed + (netId >> 5)] |= 1 << netId
  }
  noteBodies(capture, frame, count)
  capture.time = frame.time
  capture.births = entities.births
}

/** Takes in spawns, removals and cuts, and lists the net ids whose fields are to be read. Returns how many. */
function listNetIds(capture: Capture, frame: Frame): number {
  const { entities, history, interest, sets, layout } = capture
  const { capturedUntil, placed, read } = capture.table
  const { netIdCount } = entities
  let placedCount = 0
  let count = 0
  for (let netId = 0; netId < netIdCount; netId++) {
    const { eid, isStale, isCut } = entities.table
    const isNew = isStale[netId] !== 0 && readMembers(capture, netId)
    if (!hasBit(sets.live, netId)) continue
    const body = eid[netId] < history.slot.length ? history.slot[eid[netId]] : 0
    const hasJumped = isCut[netId] !== 0 || (body !== 0 && (frame.flags[body] & CUT) !== 0)
    if (hasJumped && !isNew) {
      capture.steps[netId * layout.absent.length + CUT_AT] = packTime(frame.time)
      capture.changes[netId] = EVERY_LEVEL
    }
    if (hasJumped) isCut[netId] = 0
    if (interest !== undefined && !hasBit(sets.everywhere, netId)) {
      placed[placedCount++] = netId
      if (capture.changes[netId] !== 0)
        capturedUntil[netId] = Math.max(capturedUntil[netId], frame.serial + (ARRIVAL_MS * capture.tickRate) / 1000)
      if (capturedUntil[netId] < frame.serial) continue
    } else if (interest !== undefined && hasPlace(capture, netId)) placed[placedCount++] = netId
    setBit(sets.captured, netId, true)
    read[count++] = netId
  }
  if (interest) placeNetIds(interest, layout, placed, placedCount, entities.table.eid)
  return count
}

const hasPlace = ({ steps, layout }: Capture, netId: number): boolean =>
  (steps[netId * layout.absent.length + MEMBERS] & (layout.position?.bit ?? 0)) !== 0

/** Takes in a change of a net id's life or components. Returns whether it holds a new entity. */
function readMembers(capture: Capture, netId: number): boolean {
  const { entities, layout, sets, steps } = capture
  const eid = entities.table.eid[netId]
  const life = Math.max(entities.table.life[netId], 0)
  const row = netId * layout.absent.length
  const isNew = steps[row + LIFE] !== life
  entities.table.isStale[netId] = 0
  if (isNew) {
    steps.fill(0, row, row + layout.absent.length)
    endVersions(capture, netId)
  }
  setBit(sets.live, netId, life > 0)
  if (capture.interest) unplaceNetId(capture.interest, netId)
  setBit(sets.everywhere, netId, false)
  if (life === 0) return false

  let members = 0
  for (let index = 0; index < layout.components.length; index++)
    if (hasComponent(entities.world, eid, layout.components[index])) members |= 1 << index
  for (const { bit, start, columns } of layout.groups)
    if ((members & bit) === 0) steps.fill(0, row + start, row + start + columns.length)
  forgetReadings(capture, layout, netId)
  steps[row + LIFE] = capture.table.life[netId] = life
  steps[row + EID] = eid
  steps[row + MEMBERS] = members
  steps[row + CARRIER] = (entities.carriers.get(eid) ?? -1) + 1
  capture.changes[netId] = EVERY_LEVEL
  setBit(sets.everywhere, netId, entities.table.isEverywhere[netId] !== 0 || !hasPlace(capture, netId))
  setBit(sets.withPrivate, netId, (members & layout.privateMembers) !== 0)
  if (isNew && members === 0 && layout.components.length > 0) capture.onBare(eid)
  return isNew
}

// The replicated half of each tick's record. It runs inside SnapshotCommit, so it describes the same moment as the bones.
import { hasComponent } from 'bitecs'
import { type BoneHistory, rigOf, slotOf } from '../../components/BoneHistory.ts'
import { growColumns, resized } from '../../components/columns.ts'
import { CONTINUES, CUT, type Frame } from '../../components/Frame.ts'
import { BOX_STRIDE } from '../../geometry/box.ts'
import { measureExtent } from '../../rig/pose.ts'
import {
  ACCESS,
  ACCESS_OF,
  CARRIER,
  CUT_AT,
  EID,
  FIRST_FIELD,
  type Layout,
  LIFE,
  MEMBERS,
  refreshColumns,
  WOKE_AT,
} from '../state/layout.ts'
import { packTime } from '../wire/serial.ts'
import { hasBit, setBit } from './bitset.ts'
import type { Entities } from './entities.ts'
import { growInterest, type Interest, placeSlots, unplaceSlot } from './interest.ts'
import { forgetReadings, type OnOutOfRange, type Readings, readGroup } from './quantise.ts'
import {
  ABSENT,
  advanceVersions,
  beginVersion,
  createVersions,
  endVersion,
  RIG,
  VALUES,
  type Versions,
} from './versions.ts'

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
  /** The count of births that it has taken in. */
  births: number
  /** The words that a set of slots takes. */
  words: number
  /** `LEVELS` for each slot: the version in force for each level of access, and when that began. */
  current: Int32Array
  changedAt: Float64Array
  readonly slots: {
    /** The life of the last entity that was captured here. */
    life: Int32Array
    /** With `interest`, the last frame on which it is captured, unless a client comes near it again. */
    watchedUntil: Int32Array
    /** Of a tracked entity, as `measureSize` gives it now and then. */
    size: Float32Array
    /** Scratch: the slots to place, and those to read. */
    placed: Int32Array
    read: Int32Array
  }
  readonly sets: {
    live: Int32Array
    /** Those whose versions are up to date. */
    captured: Int32Array
    tracked: Int32Array
    /** Those that `interest` does not hide. */
    everywhere: Int32Array
    /** Those that have private fields. */
    withPrivate: Int32Array
  }
  /** A set for each of the last `CHANGE_FRAMES` frames, by serial: the slots that changed on it. */
  changed: Int32Array
  /** For each frame, the raw values of its tracked entities, by their slot in it. */
  readonly rawOf: WeakMap<Frame, Float64Array>
  /** Among the tracked entities: the largest size, and lately the longest step in a tick. */
  largestSize: number
  longestStep: number
}

/** The levels of access. */
export const LEVELS = 3
/** A power of two. */
export const CHANGE_FRAMES = 16
/** In a frame's raw values, where an entity's row holds the frame's serial. Any other number marks it as out of date. */
export const RAW_SERIAL = 0

const EVERY_LEVEL = (1 << LEVELS) - 1
/** A stillness this long is a rest, and not a tick on which no input arrived. */
const REST_MS = 100
/** Versions outlast the bones by this much, as baselines for a long round trip and for pictures that were held. */
const SPARE_MS = 650
/** A spawn or a teleport is captured for this long, so that a client near it has it with its next snapshot. */
const ARRIVAL_MS = 100
const FRAMES_PER_SIZE = 64
const MOST_EXTENTS = 8
const STEP_FADE = 0.995

/** A capture of nothing. */
export const createCapture = (sources: CaptureSources): Capture => ({
  ...sources,
  versions: createVersions(sources.layout.ends),
  time: -Infinity,
  births: 0,
  words: 0,
  raw: new Float64Array(0),
  steps: new Int32Array(0),
  changes: new Uint8Array(0),
  current: new Int32Array(0),
  changedAt: new Float64Array(0),
  slots: {
    life: new Int32Array(0),
    watchedUntil: new Int32Array(0),
    size: new Float32Array(0),
    placed: new Int32Array(0),
    read: new Int32Array(0),
  },
  sets: {
    live: new Int32Array(0),
    captured: new Int32Array(0),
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
  capture.changedAt = resized(capture.changedAt, capacity * LEVELS)
  growColumns(capture.slots, capacity)
  growColumns(capture.sets, capacity / 32)
  // Taking every slot as changed costs each client one more look at it.
  capture.changed = new Int32Array((CHANGE_FRAMES * capacity) / 32).fill(-1)
  if (capture.interest) growInterest(capture.interest, capacity)
}

/** Where in `capture.changed` the set of a frame starts. */
export const changedOn = ({ sets }: Capture, serial: number): number =>
  (serial & (CHANGE_FRAMES - 1)) * sets.live.length

/** Records the replicated fields under a frame that has just been made. */
export function captureFrame(capture: Capture, frame: Frame): void {
  const { entities, layout, versions, history } = capture
  const capacity = entities.slots.eid.length
  if (capture.changes.length < capacity) grow(capture, capacity)
  capture.words = (entities.slotCount + 31) >> 5
  refreshColumns(layout)
  advanceVersions(versions, frame.serial, history.frames.length + Math.ceil((SPARE_MS * capture.tickRate) / 1000))
  const changed = changedOn(capture, frame.serial)
  for (let word = 0; word < capture.words; word++) {
    capture.changed[changed + word] = capture.sets.captured[word] = capture.sets.tracked[word] = 0
    entities.removed[word] = 0
  }

  const count = listSlots(capture, frame)
  const { read } = capture.slots
  for (const group of layout.groups)
    readGroup(capture, layout.absent.length, group, read, count, entities.slots.eid, capture.onOutOfRange)
  for (let index = 0; index < count; index++)
    if (capture.changes[read[index]] !== 0) addVersions(capture, read[index], frame)
  noteBodies(capture, frame, count)
  capture.time = frame.time
  capture.births = entities.births
}

/** Takes in spawns, removals and cuts, and lists the slots whose fields are to be read. Returns how many. */
function listSlots(capture: Capture, frame: Frame): number {
  const { entities, history, interest, sets, layout } = capture
  const { watchedUntil, placed, read } = capture.slots
  const { slotCount } = entities
  let placedCount = 0
  let count = 0
  for (let slot = 0; slot < slotCount; slot++) {
    const { eid, isStale, isCut } = entities.slots
    const isNew = isStale[slot] !== 0 && readMembers(capture, slot)
    if (!hasBit(sets.live, slot)) continue
    const body = eid[slot] < history.slot.length ? history.slot[eid[slot]] : 0
    const hasJumped = isCut[slot] !== 0 || (body !== 0 && (frame.flags[body] & CUT) !== 0)
    if (hasJumped && !isNew) {
      capture.steps[slot * layout.absent.length + CUT_AT] = packTime(frame.time)
      capture.changes[slot] = EVERY_LEVEL
    }
    if (hasJumped) isCut[slot] = 0
    if (interest !== undefined && !hasBit(sets.everywhere, slot)) {
      placed[placedCount++] = slot
      if (capture.changes[slot] !== 0)
        watchedUntil[slot] = Math.max(watchedUntil[slot], frame.serial + (ARRIVAL_MS * capture.tickRate) / 1000)
      if (watchedUntil[slot] < frame.serial) continue
    } else if (interest !== undefined && hasPlace(capture, slot)) placed[placedCount++] = slot
    setBit(sets.captured, slot, true)
    read[count++] = slot
  }
  if (interest) placeSlots(interest, layout, placed, placedCount, entities.slots.eid)
  return count
}

const hasPlace = ({ steps, layout }: Capture, slot: number): boolean =>
  (steps[slot * layout.absent.length + MEMBERS] & (layout.position?.bit ?? 0)) !== 0

/** Takes in a change of a slot's life or components. Returns whether it holds a new entity. */
function readMembers(capture: Capture, slot: number): boolean {
  const { entities, layout, sets, steps } = capture
  const eid = entities.slots.eid[slot]
  const life = Math.max(entities.slots.life[slot], 0)
  const row = slot * layout.absent.length
  const isNew = steps[row + LIFE] !== life
  entities.slots.isStale[slot] = 0
  if (isNew) {
    steps.fill(0, row, row + layout.absent.length)
    for (let level = 0; level < LEVELS; level++) dropVersion(capture, slot * LEVELS + level)
  }
  setBit(sets.live, slot, life > 0)
  if (capture.interest) unplaceSlot(capture.interest, slot)
  setBit(sets.everywhere, slot, false)
  if (life === 0) return false

  let members = 0
  for (let index = 0; index < layout.components.length; index++)
    if (hasComponent(entities.world, eid, layout.components[index])) members |= 1 << index
  for (const { bit, start, columns } of layout.groups)
    if ((members & bit) === 0) steps.fill(0, row + start, row + start + columns.length)
  forgetReadings(capture, layout, slot)
  steps[row + LIFE] = capture.slots.life[slot] = life
  steps[row + EID] = eid
  steps[row + MEMBERS] = members
  steps[row + CARRIER] = (entities.carriers.get(eid) ?? -1) + 1
  capture.changes[slot] = EVERY_LEVEL
  setBit(sets.everywhere, slot, entities.slots.isEverywhere[slot] !== 0 || !hasPlace(capture, slot))
  setBit(sets.withPrivate, slot, (members & layout.privateMembers) !== 0)
  if (isNew && members === 0 && layout.components.length > 0) capture.onBare(eid)
  return isNew
}

function dropVersion({ versions, current }: Capture, lane: number): void {
  endVersion(versions, current[lane])
  current[lane] = ABSENT
}

/** Each level of access has versions of its own, so that not even the time of a private change reaches the others. */
function addVersions(capture: Capture, slot: number, frame: Frame): void {
  const { layout, versions, current, changedAt, steps } = capture
  const { length } = layout.absent
  const changes = capture.changes[slot]
  const hasPrivate = hasBit(capture.sets.withPrivate, slot)
  capture.changes[slot] = 0
  for (const access of layout.accesses) {
    const lane = slot * LEVELS + access
    const last = current[lane]
    if (access > ACCESS_OF.all && !hasPrivate) dropVersion(capture, lane)
    else if (
      (changes & ((2 << access) - 1)) !== 0 &&
      !(changes === EVERY_LEVEL && isUnchanged(capture, slot, access))
    ) {
      const hasRested = last !== ABSENT && capture.time - changedAt[lane] >= REST_MS
      const woke = hasRested ? packTime(capture.time) : versions.rows[last + VALUES + WOKE_AT]
      current[lane] = beginVersion(versions, last)
      changedAt[lane] = frame.time
      const { rows } = versions
      const at = current[lane] + VALUES
      for (let index = 0; index < length; index++) rows[at + index] = steps[slot * length + index]
      rows[at + WOKE_AT] = woke
      if (hasPrivate) hidePrivate(layout, rows, at, access)
    }
  }
  capture.changed[changedOn(capture, frame.serial) + (slot >> 5)] |= 1 << slot
}

function hidePrivate({ groups, knownMembers }: Layout, values: Int32Array, at: number, access: number): void {
  values[at + ACCESS] = access
  values[at + MEMBERS] &= knownMembers[access]
  for (const group of groups)
    if (group.access > access)
      for (let field = 0; field < group.columns.length; field++) values[at + group.start + field] = 0
}

/** Whether a level of access has seen nothing change, as when a private component came or went. */
function isUnchanged({ layout, versions: { rows }, current, steps }: Capture, slot: number, access: number): boolean {
  const at = current[slot * LEVELS + access] + VALUES
  const row = slot * layout.absent.length
  if (rows[at + LIFE] !== steps[row + LIFE] || rows[at + CUT_AT] !== steps[row + CUT_AT]) return false
  if (rows[at + CARRIER] !== steps[row + CARRIER]) return false
  if (rows[at + MEMBERS] !== (steps[row + MEMBERS] & layout.knownMembers[access])) return false
  for (const { start, columns, access: needed } of layout.groups)
    for (let index = start; index < start + columns.length && needed <= access; index++)
      if (rows[at + index] !== steps[row + index]) return false
  return true
}

/** Keeps what posing a tracked entity from its fields will need. */
function noteBodies(capture: Capture, frame: Frame, count: number): void {
  const { history, layout, raw, current, entities } = capture
  const { read, size } = capture.slots
  const { rows } = capture.versions
  const { length } = layout.absent
  let kept = capture.rawOf.get(frame)
  if (kept === undefined || kept.length < frame.rigs.length * length) {
    kept = new Float64Array(frame.rigs.length * length)
    capture.rawOf.set(frame, kept)
  }
  let largest = 0
  let longest2 = 0
  for (let index = 0; index < count; index++) {
    const slot = read[index]
    const body = slotOf(history, entities.slots.eid[slot])
    const rig = frame.rigs[body]
    for (let level = 0; level < LEVELS; level++) rows[current[slot * LEVELS + level] + RIG] = rig
    if (!(rig > 0)) continue
    setBit(capture.sets.tracked, slot, true)
    kept[body * length + RAW_SERIAL] = frame.serial
    for (let field = FIRST_FIELD; field < length; field++) kept[body * length + field] = raw[slot * length + field]
    const continues = (frame.flags[body] & CONTINUES) !== 0
    if (continues) longest2 = Math.max(longest2, history.slots.step2[body])
    // A size shrinks slowly, since a client may still be drawing the larger pose. 16 slots are measured on each turn.
    if (!continues || (frame.serial + (slot >> 4)) % FRAMES_PER_SIZE === 0)
      size[slot] = Math.max(measureSize(capture, frame, slot, body), 0.75 * size[slot])
    largest = Math.max(largest, size[slot])
  }
  capture.largestSize = largest
  capture.longestStep = Math.max(Math.sqrt(longest2), STEP_FADE * capture.longestStep)
}

/** The scale on which a change of pose can move a hitbox: the extent, or how far the body is from its own position. */
function measureSize({ history, layout, raw }: Capture, frame: Frame, slot: number, body: number): number {
  const extent = measureExtent(rigOf(history, frame.rigs[body]), frame.poses, frame.offsets[body])
  const start = slot * layout.absent.length + (layout.position?.start ?? 0)
  let size = extent
  for (const [field, axis] of layout.axes.entries()) {
    const middle = (frame.bounds[body * BOX_STRIDE + axis] + frame.bounds[body * BOX_STRIDE + axis + 3]) / 2
    size = Math.max(size, Math.abs(middle - raw[start + field]) || 0)
  }
  return Math.min(size, MOST_EXTENTS * extent)
}

import { clearRow, growColumns } from '../columns.ts'
import { type BoxTree, createTree } from '../geometry/tree.ts'
import type { CompiledRig } from '../rig/compile.ts'
import { createFrame, type Frame } from './Frame.ts'

/** What is known of the entity in each slot. Slots are dense, and slot 0 is never used. */
export interface Slots {
  /** The entity's id, or once it is removed the slot's complement, which is negative. */
  entity: Int32Array
  /** The rig of its next record; 0 if it will have none. */
  rig: Uint16Array
  /** The serial of its first frame; Infinity while the slot is free. */
  trackedAt: Float64Array
  /** The serial of the first frame of this life; Infinity while the slot is free. */
  bornAt: Float64Array
  /** Of a removed entity: the serial of the first frame without it, and the layers that it was on. */
  removedAt: Float64Array
  layers: Uint32Array
  /** 1 if its next record is a cut. */
  cut: Uint8Array
  /** How many of its records were cuts. */
  cuts: Uint32Array
  /** The square of its last step's length. */
  step2: Float32Array
  /** Its leaf in the newest frame's tree. */
  leaf: Int32Array
  /** 1 while its poses are bad, so that a run of them is reported once. */
  faulty: Uint8Array
}

/** The recorded poses of all tracked entities. */
export interface BoneHistory {
  /** Each entity's slot, by entity id; 0 if it is not tracked. */
  slot: Int32Array
  slots: Slots
  slotCount: number
  freeSlots: number[]
  /** @internal The slots of removed entities that a frame still holds, in order of removal. */
  removedSlots: number[]
  /** How many numbers the poses of one frame take. */
  poseLength: number
  /** By rig id, from 1. */
  rigs: CompiledRig[]
  /** Oldest first. */
  frames: Frame[]
  /** The serial of the next frame. */
  nextSerial: number
  /** How many frames share the newest tree. */
  treeAge: number
  /** Trees that no frame uses any more. */
  spareTrees: BoxTree[]
  /** @internal Whether a pose writer is running. */
  isPosing: boolean
}

/** An empty `BoneHistory` component. */
export const createBoneHistory = (): BoneHistory => ({
  slot: new Int32Array(0),
  slots: {
    entity: new Int32Array(1),
    rig: new Uint16Array(1),
    trackedAt: new Float64Array(1),
    bornAt: new Float64Array(1),
    removedAt: new Float64Array(1),
    layers: new Uint32Array(1),
    cut: new Uint8Array(1),
    cuts: new Uint32Array(1),
    step2: new Float32Array(1),
    leaf: new Int32Array(1),
    faulty: new Uint8Array(1),
  },
  slotCount: 1,
  freeSlots: [],
  removedSlots: [],
  poseLength: 0,
  rigs: [],
  frames: [],
  nextSerial: 1,
  treeAge: 0,
  spareTrees: [],
  isPosing: false,
})

/** The rig with this id. */
export const rigOf = (history: BoneHistory, id: number): CompiledRig => history.rigs[id - 1]

/** An entity's slot, or 0, for any number at all. */
export const slotOf = (history: BoneHistory, eid: number): number => history.slot[eid] ?? 0

/** Whether `frame` holds a pose of the slot's present entity, in this life or an earlier one. */
export const hasRecord = (history: BoneHistory, frame: Frame, slot: number): boolean =>
  slot !== 0 && history.slots.trackedAt[slot] <= frame.serial && frame.rigs[slot] !== 0

/** Gives an entity a slot, if it has none, and the rig of its coming records. */
export function setRig(history: BoneHistory, eid: number, rig: number): void {
  const { slots } = history
  let slot = history.slot[eid]
  if (slot === 0) {
    slot = history.freeSlots.pop() ?? history.slotCount++
    if (slot === slots.entity.length) growColumns(slots, slot * 2)
    clearRow(slots, slot)
    history.slot[eid] = slot
    slots.entity[slot] = eid
    slots.trackedAt[slot] = slots.bornAt[slot] = history.nextSerial
    slots.cut[slot] = 1
  } else history.poseLength -= rigOf(history, slots.rig[slot]).pose.length
  slots.rig[slot] = rig
  history.poseLength += rigOf(history, rig).pose.length
}

/** Parts an entity from its slot. Its records still stop the bullets of those who saw it, until they leave the ring. */
export function removeBody(history: BoneHistory, eid: number, layers: number): void {
  const { slots } = history
  const slot = slotOf(history, eid)
  if (slot === 0) return
  history.poseLength -= rigOf(history, slots.rig[slot]).pose.length
  history.slot[eid] = slots.rig[slot] = 0
  slots.entity[slot] = ~slot
  slots.layers[slot] = layers
  slots.removedAt[slot] = history.nextSerial
  if (slots.trackedAt[slot] === history.nextSerial) freeSlot(history, slot)
  else history.removedSlots.push(slot)
}

function freeSlot({ slots, freeSlots }: BoneHistory, slot: number): void {
  slots.trackedAt[slot] = slots.bornAt[slot] = Infinity
  freeSlots.push(slot)
}

/** Has a rig's writer write an entity's pose to `rig.pose`. What the writer throws comes through. */
export function writePose(history: BoneHistory, rig: CompiledRig, eid: number): void {
  // A writer made for fewer bones leaves this in place.
  rig.pose[rig.pose.length - 1] = NaN
  history.isPosing = true
  try {
    rig.write(eid, rig.pose)
  } finally {
    history.isPosing = false
  }
}

/** Frames kept beyond the window. They cover a shot's wait for its tick. */
const SPARE_FRAMES = 4

/** The fastest tick for which the ring grows to hold the whole window. It bounds memory if the clock stands still. */
export const MAX_TICK_RATE = 1000

/**
 * A frame to record into, which is not yet in the ring: the oldest if the window can spare it, or else a new one.
 * Frames that a run of quick ticks added are given back as the window passes them.
 */
export function takeFrame(history: BoneHistory, windowMs: number, tickRate: number): Frame {
  const { frames, spareTrees } = history
  const usual = Math.ceil((windowMs * tickRate) / 1000) + SPARE_FRAMES
  const most = (windowMs * MAX_TICK_RATE) / 1000 + SPARE_FRAMES
  let spare: Frame | undefined
  for (let count = frames.length; count >= usual; count--) {
    if (count < most && frames[count - 2].time - frames[1].time < windowMs - 1e-3) break
    spare = frames.shift() as Frame
    if (spare.tree !== frames[0].tree && spareTrees.length === 0) spareTrees.push(spare.tree)
  }
  const tree = frames.length > 0 ? frames[frames.length - 1].tree : createTree()
  if (spare === undefined) return createFrame(tree)
  spare.tree = tree
  return spare
}

/** Makes a recorded frame the newest, and frees the slots that no frame holds any more. */
export function addFrame(history: BoneHistory, frame: Frame): void {
  const { frames, removedSlots, slots } = history
  frames.push(frame)
  let count = 0
  while (count < removedSlots.length && slots.removedAt[removedSlots[count]] <= frames[0].serial)
    freeSlot(history, removedSlots[count++])
  if (count > 0) removedSlots.splice(0, count)
}

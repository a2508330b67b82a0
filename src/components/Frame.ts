import { BOX_STRIDE } from '../geometry/box.ts'
import type { BoxTree } from '../geometry/tree.ts'

/** The record blends with the one before it. */
export const CONTINUES = 1
export const INVULNERABLE = 2
export const DEAD = 4
/** The entity did not travel here from its last record: it teleported, respawned or jumped. */
export const CUT = 8

/** One tick's record of every tracked entity, by slot. It is whole in itself, so no change of rig disturbs it. */
export interface Frame {
  /** Counts frames from 1. */
  serial: number
  time: number
  /** Each slot's rig, or 0 where there is no record. */
  rigs: Uint16Array
  flags: Uint8Array
  /** Where each slot's pose starts in `poses`. */
  offsets: Uint32Array
  poses: Float32Array
  /** A box for each slot that holds its hitboxes however its bones turn. So the lerp of two holds the blended pose. */
  bounds: Float32Array
  /** Holds the bounds of this frame and of the one before. Neighbouring frames share a tree. */
  tree: BoxTree
}

/** A frame with room for nothing. */
export const createFrame = (tree: BoxTree): Frame => ({
  serial: 0,
  time: NaN,
  rigs: new Uint16Array(0),
  flags: new Uint8Array(0),
  offsets: new Uint32Array(0),
  poses: new Float32Array(0),
  bounds: new Float32Array(0),
  tree,
})

// A frame is refitted only as it is overwritten, at a cost like that of filling it, so little slack is needed.
const withSlack = (length: number): number => length + (length >> 7)

/** Makes room in a frame that is about to be overwritten, and gives back most of what a smaller game has no use for. */
export function fitFrame(frame: Frame, slots: number, poseLength: number): void {
  if (frame.poses.length < poseLength || frame.poses.length > 4 * poseLength) {
    frame.poses = new Float32Array(withSlack(poseLength))
  }
  if (frame.rigs.length >= slots) return
  const length = withSlack(slots)
  frame.rigs = new Uint16Array(length)
  frame.flags = new Uint8Array(length)
  frame.offsets = new Uint32Array(length)
  frame.bounds = new Float32Array(length * BOX_STRIDE)
}

import type { BoneHistory } from '../components/BoneHistory.ts'
import { CONTINUES, DEAD, type Frame } from '../components/Frame.ts'
import { holdsPoint, meetsBox } from '../geometry/box.ts'
import { findLeaves } from '../geometry/search.ts'
import { addLeaf, buildTree, createTree, growLeaf } from '../geometry/tree.ts'
import type { Cast } from './cast.ts'
import { blendBounds } from './moment.ts'
import type { Scene } from './scene.ts'

/** A tree serves this many frames, its leaves growing along each entity's path, before a fresh one is built. */
const TREE_FRAMES = 16
/** Each spawn and teleport adds a root that every query tests. This many bring the next build forward. */
const REBUILD_AT_ROOTS = 64

let found = new Int32Array(0)
/** By slot, the last search that found it. An entity has a further leaf for each teleport. */
let foundBy = new Float64Array(0)
let search = 0

function reserve(length: number): void {
  if (found.length >= length) return
  found = new Int32Array(length * 2)
  foundBy = new Float64Array(length * 2)
}

/** Brings the index up to date with `frame`, just recorded after `previous`. */
export function indexFrame(history: BoneHistory, frame: Frame, previous: Frame): void {
  const { leaf } = history.slots
  if (++history.treeAge >= TREE_FRAMES || frame.tree.nodeCount - frame.tree.firstRoot > REBUILD_AT_ROOTS) {
    // Built round the frame before, so that the one tree holds both ends of every blend.
    reserve(previous.rigs.length)
    let count = 0
    for (let slot = 1; slot < previous.rigs.length; slot++) if (previous.rigs[slot] !== 0) found[count++] = slot
    frame.tree = history.spareTrees.pop() ?? createTree()
    buildTree(frame.tree, previous.bounds, found, count)
    for (let node = 0; node < count; node++) leaf[found[node]] = node
    history.treeAge = 0
  }
  const { tree, bounds, rigs, flags } = frame
  for (let slot = 1; slot < history.slotCount; slot++) {
    if (rigs[slot] === 0) continue
    if (flags[slot] & CONTINUES) growLeaf(tree, leaf[slot], bounds, slot)
    else leaf[slot] = addLeaf(tree, bounds, slot)
  }
}

/** Whether a slot's record in `frame` is of a living entity, in its present life, that passes the cast's filters. */
export function canMeet({ history, hitbox }: Scene, cast: Cast, frame: Frame, slot: number): boolean {
  if (history.slots.bornAt[slot] > frame.serial || frame.rigs[slot] === 0 || frame.flags[slot] & DEAD) return false
  const eid = history.slots.entity[slot]
  if (eid === cast.ignore) return false
  if (eid < 0) return stopsAfterRemoval(history, cast, frame, slot)
  const layers = hitbox.layers[eid]
  if ((layers & cast.layers) === 0) return cast.meetsCover && layers !== 0 && hitbox.cover[eid] !== 0
  return !cast.onlyCover || hitbox.cover[eid] !== 0
}

/** Whether a removed body stops a cast. If the cast starts inside it, it is probably the player's own old body, and does not. */
function stopsAfterRemoval({ slots }: BoneHistory, cast: Cast, frame: Frame, slot: number): boolean {
  if (!cast.meetsRemoved || (slots.layers[slot] & cast.layers) === 0) return false
  return !holdsPoint(frame.bounds, slot, cast.beam.origin)
}

/** Finds the leaves that the cast's beam meets in the tree of its moment, and returns how many. */
export function searchIndex({ history }: Scene, { beam, moment }: Cast): number {
  reserve(moment.newer.tree.nodeCount + history.slotCount)
  return findLeaves(moment.newer.tree, beam, found)
}

/** The broad phase: lists the entities that the cast may hit and whose bounds, at its moment, its beam meets. */
export function gatherCandidates(scene: Scene, cast: Cast): void {
  const { beam, moment, candidates, entries } = cast
  const { older } = moment

  beam.padding = cast.radius + cast.maxShift
  const travelling = cast.isOverlap ? 0 : cast.rayCount
  for (let index = 0; index < travelling; index++) beam.range = Math.max(beam.range, cast.rays[index].range)

  const leaves = searchIndex(scene, cast)
  search++
  let count = 0
  for (let index = 0; index < leaves; index++) {
    const slot = found[index]
    if (foundBy[slot] === search) continue
    foundBy[slot] = search
    if (!canMeet(scene, cast, older, slot) || !meetsBox(beam, blendBounds(moment, slot), 0)) continue
    scene.onCandidate?.(slot, moment)

    // The nearest goes first, since a hit on it rules out most of the others.
    let place = count
    if (count > 0 && beam.entry < entries[0]) {
      candidates[count] = candidates[0]
      entries[count] = entries[0]
      place = 0
    }
    candidates[place] = slot
    entries[place] = beam.entry
    count++
  }
  cast.candidateCount = count
}

import { isShooterGone } from '../combat/lives.ts'
import { type BoneHistory, hasRecord, rigOf, slotOf } from '../components/BoneHistory.ts'
import { CONTINUES, DEAD, type Frame, INVULNERABLE } from '../components/Frame.ts'
import { BOX_STRIDE, emptyBox, growBox } from '../geometry/box.ts'
import type { Vec3 } from '../geometry/vector.ts'
import type { Scene } from '../query/scene.ts'
import type { Rig } from '../rig/format.ts'
import type { Judged, Notes } from './notes.ts'
import { pointAlong } from './path.ts'
import { indexIn, shortFloat } from './plain.ts'

import type { Body, BodyRecord, Evidence, ShotSummary } from './report.ts'
import { seenAt } from './seen.ts'
import { distinctWalls } from './walls.ts'

/** Copies out of the room what judging a shot again needs. Adds to `rigs` those that its records wear. */
export function gatherEvidence(
  judged: Judged,
  { candidates, nearest, cause, timing }: Pick<ShotSummary, 'candidates' | 'nearest' | 'cause' | 'timing'>,
  removedSlots: number[],
  rigs: Rig[],
): Evidence {
  const { combat, shot, result, notes } = judged
  const { history } = combat
  const from = Math.min(shot.view.time, (cause?.kind === 'time' && seenAt(timing, result.time)) || Infinity)
  // At least two, since the shooter's last step counts.
  const first = history.frames.slice(0, -1).findLastIndex(({ time }) => time <= from)
  // A refusal on arrival owes nothing to the history, and a client can cause many.
  const frames = history.frames.slice(notes.wasRefusedOnArrival ? -1 : Math.max(0, first))
  const removed = shot.weapon !== undefined && isShooterGone(combat, shot)
  const shooter = shot.weapon && !removed ? [slotOf(history, shot.view.viewer)] : []
  const slotsOf = (entities: { entity: number }[]): number[] => entities.map(({ entity }) => slotOf(history, entity))
  const wallThrew = notes.walls.some(({ threw }) => threw)
  const hits = [...result.hits, ...result.denied]
  const struck = wallThrew ? suspectsOf(judged, frames) : slotsOf(hits)

  // Cover counts at any time near the shooter and, under cover protection, on the lines to those that it struck.
  const { coverProtection } = combat.fairness
  const margin = marginOf(judged, shooter[0], frames)
  const coverRound = (points: Vec3[], slots: number[]): number[] => {
    const region = boxRound([shot.cast && shot.weapon?.projectile ? notes.aim.origin : shot.origin, ...points], 0)
    for (const slot of slots) growRound(region, history, slot, frames)
    for (let side = 0; side < BOX_STRIDE; side++) region[side] += side < 3 ? -margin : margin
    return slotsIn(history, region, frames, (slot) => combat.hitbox.cover[history.slots.entity[slot]] > 0)
  }
  const points = hits.map(({ point }) => point)
  const cover = coverProtection ? coverRound(points, [...shooter, ...struck]) : coverRound([], shooter)
  // On the lines from the shooter's body to what it hit, or along a projectile's aim, it counts at the shot's time.
  const aimedAt =
    shot.cast && shot.weapon?.projectile ? [pointAlong(shot.origin, shot.direction, shot.weapon.range)] : points
  const inSight = aimedAt.length > 0 ? coverRound(aimedAt, shooter) : []
  const followed = slotsOf(shot.weapon?.projectile ? candidates : [nearest ?? [], cause ?? []].flat())
  const whole = new Set([...shooter, ...struck, ...followed, ...cover, ...removedSlots])
  const judgedIn = Math.max(
    0,
    frames.findLastIndex(({ time }) => time <= shot.view.time),
  )
  const isNeeded = (slot: number, index: number): boolean =>
    whole.has(slot) || index === judgedIn || index === judgedIn + 1 || index === frames.length - 1
  const bodies = [...new Set([...whole, ...slotsOf(candidates), ...inSight])]
    .filter((slot) => slot !== 0)
    .map((slot) => ({
      ...copyBody(combat, slot, frames, (index) => isNeeded(slot, index), rigs),
      shift: notes.shifts.get(history.slots.entity[slot]),
      drawn: copyDrawn(notes, history.slots.entity[slot], rigs),
    }))
  let unused = Math.max(shot.view.viewer | 0, ...bodies.map(({ entity }) => entity))
  for (const body of bodies) if (body.removed) body.entity = ++unused
  return {
    shooter: { ...notes.shooter, removed },
    serial: shot.pattern,
    floor: notes.sight.floor,
    maxShift: shot.view.maxShift,
    originToleranceExtents: combat.options.originToleranceExtents,
    cornerToleranceExtents: combat.options.cornerToleranceExtents,
    fairness: combat.fairness,
    allowShot: result.reason === 'error' && !wallThrew ? 'threw' : result.reason !== 'vetoed',
    frames: frames.map(({ time }) => time),
    walls: combat.occluder && distinctWalls(notes.walls),
    bodies,
  }
}

/** How far outside the bounds of the shooter and of its cover the two may still meet, in the check of corners. */
function marginOf({ combat: { history, options }, shot }: Judged, slot: number | undefined, frames: Frame[]): number {
  if (slot === undefined || options.cornerToleranceExtents === Infinity) return 0
  const box = boxRound([], 0)
  growRound(box, history, slot, frames.slice(-2))
  // The box is no smaller than the body, nor than its last step, of which the check allows a few more.
  const size = Math.max(0, box[3] - box[0], box[4] - box[1], box[5] - box[2])
  return (2 * options.cornerToleranceExtents + 1) * size + shot.view.maxShift
}

function copyDrawn({ drawn }: Notes, entity: number, rigs: Rig[]): Body['drawn'] {
  const answers = drawn.get(entity)
  return (
    answers &&
    [...answers].map(([time, answer]) =>
      'shift' in answer
        ? { time, ...answer }
        : { time, rig: indexIn(rigs, answer.rig), pose: Array.from(answer.pose, shortFloat) },
    )
  )
}

/** An entity and its records in those of `frames` that are needed. */
function copyBody(
  { history, hitbox }: Scene,
  slot: number,
  frames: Frame[],
  isNeeded: (index: number) => boolean,
  rigs: Rig[],
): Body {
  const entity = history.slots.entity[slot]
  const records: BodyRecord[] = []
  for (const [index, frame] of frames.entries()) {
    if (!hasRecord(history, frame, slot) || !isNeeded(index)) continue
    const rig = rigOf(history, frame.rigs[slot])
    const flags = frame.flags[slot]
    const pose: number[] = []
    for (let at = frame.offsets[slot]; pose.length < rig.pose.length; at++) pose.push(shortFloat(frame.poses[at]))
    records.push({
      frame: index,
      rig: indexIn(rigs, rig.source),
      continues: (flags & CONTINUES) !== 0 && records.at(-1)?.frame === index - 1,
      invulnerable: (flags & INVULNERABLE) !== 0,
      dead: (flags & DEAD) !== 0,
      pose,
    })
  }
  return {
    entity,
    removed: entity < 0 || undefined,
    layers: entity < 0 ? history.slots.layers[slot] : hitbox.layers[entity],
    cover: hitbox.cover[entity] > 0,
    invulnerable: hitbox.invulnerable[entity] > 0,
    bornIn: Math.max(0, history.slots.bornAt[slot] - frames[0].serial),
    records,
  }
}

function growRound(box: Float32Array, history: BoneHistory, slot: number, frames: Frame[]): void {
  for (const frame of frames) if (hasRecord(history, frame, slot)) growBox(box, 0, frame.bounds, slot)
}

function boxRound(points: Vec3[], padding: number): Float32Array {
  const box = new Float32Array(BOX_STRIDE)
  emptyBox(box, 0)
  for (const point of points) {
    growBox(
      box,
      0,
      Float32Array.from([...point, ...point], (at, side) => (side < 3 ? at - padding : at + padding)),
      0,
    )
  }
  return box
}

/** The slots that pass `test`, and whose entities may have reached into `region` during `frames`. */
function slotsIn(
  history: BoneHistory,
  region: Float32Array,
  frames: Frame[],
  test: (slot: number) => boolean,
): number[] {
  const box = new Float32Array(BOX_STRIDE)
  const slots: number[] = []
  for (let slot = 1; slot < history.slotCount; slot++) {
    if (history.slots.rig[slot] === 0 || !test(slot)) continue
    emptyBox(box, 0)
    growRound(box, history, slot, frames)
    if ([0, 1, 2].every((axis) => box[axis] <= region[axis + 3] && box[axis + 3] >= region[axis])) slots.push(slot)
  }
  return slots
}

/** A shot that the occluder cut short has no hits, though one may have led to that call: any entity along its lines. */
function suspectsOf({ combat, shot: { cast }, notes }: Judged, frames: Frame[]): number[] {
  if (!cast) return []
  const ends = notes.walls.flatMap(({ origin, direction, range }) => [
    origin,
    pointAlong(origin, direction, Number(range)),
  ])
  return slotsIn(combat.history, boxRound(ends, cast.radius + cast.maxShift), frames, () => true)
}

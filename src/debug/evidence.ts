// Copies out of the room what judging a shot again needs: the entities that its rays came near, and no others.
import { vec3 } from 'gl-matrix'
import { CONTINUES, DEAD, type Frame, hasRecord, INVULNERABLE, recordsOf, rigOf, slotOf } from '../api/reports.ts'
import type { Rig } from '../rig/format.ts'
import type { EntityRecord, Evidence, RecordedEntity } from './format/evidence.ts'
import type { ShotSummary } from './format/report.ts'
import type { Judged } from './notes.ts'
import { indexIn, shortFloat } from './plain.ts'
import { seenAt } from './seen.ts'

/** A shot's evidence. Adds to `rigs` those that its records wear. */
export function gatherEvidence(
  judged: Judged,
  { candidates, nearest, cause, timing }: Pick<ShotSummary, 'candidates' | 'nearest' | 'cause' | 'timing'>,
  rigs: Rig[],
): Evidence {
  const { combat, shot, result, notes } = judged
  const { history, options } = combat
  const { view } = shot
  const own = shot.life?.records ?? recordsOf(history, view.viewer)
  const isOwn = (frame: Frame): boolean =>
    frame.serial >= own.firstFrame && frame.serial < own.endFrame && hasRecord(history, frame, own.slot)
  // A rejected shot met nothing, and a client can cause many, so its evidence is kept as small as can be.
  const isRejected = result.status === 'rejected'
  const from = Math.min(view.time, (cause?.kind === 'time' && seenAt(timing, result.time)) || Infinity)
  const frames = history.frames.slice(isRejected ? -1 : firstFrameFor(judged, from, isOwn))

  // The entities that the report names keep all their records, so that an edit can move the shot to another time. The
  // others keep only the records that the shot was tested against.
  const followed = [...result.hits, ...result.denied, nearest ?? [], cause ?? []].flat()
  const whole = new Set(followed.map(({ entity }) => slotOf(history, entity)))
  const slots = new Set([
    own.slot,
    ...whole,
    ...candidates.map(({ entity }) => slotOf(history, entity)),
    ...notes.met.keys(),
  ])
  slots.delete(0)
  const bodies = (isRejected ? [] : [...slots]).map((slot) => {
    const isNeeded = (frame: Frame): boolean =>
      slot === own.slot ? isOwn(frame) : whole.has(slot) || frame === frames.at(-1) || !!notes.met.get(slot)?.has(frame)
    return copyEntity(judged, slot, frames, isNeeded, rigs)
  })
  // A removed body has no id any more, so it gets one that is free.
  let unused = Math.max(0, view.viewer | 0, ...bodies.map(({ entity }) => entity))
  for (const body of bodies) if (body.removed) body.entity = ++unused
  const shooter = own.slot === 0 ? undefined : bodies.at(0)
  if (shooter) Object.assign(shooter, { removed: undefined, bornIn: 0 })
  return {
    shooter: { entity: shooter?.entity ?? Number(notes.shooter), held: shot.held },
    serial: shot.pattern,
    floor: view.floor === -Infinity ? undefined : view.floor,
    maxShift: view.maxShift,
    originToleranceExtents: options.originToleranceExtents,
    cornerToleranceExtents: options.cornerToleranceExtents,
    isRiderOrigin: (view.sight.carryToPresent && vec3.exactEquals(notes.aim.origin, shot.origin)) || undefined,
    fairness: combat.fairness,
    frames: frames.map(({ time }) => time),
    walls: combat.occluder && [...notes.walls.values()],
    bodies,
  }
}

/**
 * The index of the first frame to keep. The frames must reach back to the time `from` and to a record of the shooter,
 * and then one further, because the shooter's last step is used to place the muzzle.
 */
function firstFrameFor({ combat: { history } }: Judged, from: number, isOwn: (frame: Frame) => boolean): number {
  const showsTime = history.frames.findLastIndex(({ time }) => time <= from)
  const showsShooter = history.frames.findLastIndex((frame, index) => index <= showsTime && isOwn(frame))
  return Math.max(0, (showsShooter < 0 ? showsTime : showsShooter) - 1)
}

/** An entity, with its records in those of `frames` that are needed. */
function copyEntity(
  { combat: { history, hitbox }, shot: { view }, notes }: Judged,
  slot: number,
  frames: Frame[],
  isNeeded: (frame: Frame) => boolean,
  rigs: Rig[],
): RecordedEntity {
  const entity = history.slots.entity[slot]
  const records: EntityRecord[] = []
  for (const [index, frame] of frames.entries()) {
    if (!hasRecord(history, frame, slot) || !isNeeded(frame)) continue
    const rig = rigOf(history, frame.rigs[slot])
    const flags = frame.flags[slot]
    records.push({
      frame: index,
      rig: indexIn(rigs, rig.source),
      continues: (flags & CONTINUES) !== 0 && records.at(-1)?.frame === index - 1,
      invulnerable: (flags & INVULNERABLE) !== 0,
      dead: (flags & DEAD) !== 0,
      pose: Array.from(frame.poses.subarray(frame.offsets[slot], frame.offsets[slot] + rig.pose.length), shortFloat),
    })
  }
  const drawn = notes.drawn.get(entity)
  return {
    entity,
    removed: entity < 0 || undefined,
    withheld: (entity >= 0 && view.sight.isKnown?.(entity, view.time) === false) || undefined,
    layers: entity < 0 ? history.slots.layers[slot] : hitbox.layers[entity],
    cover: hitbox.cover[entity] > 0,
    invulnerable: hitbox.invulnerable[entity] > 0,
    bornIn: Math.max(0, history.slots.bornAt[slot] - frames[0].serial),
    shift: notes.shifts.get(entity),
    drawn:
      drawn &&
      Array.from(drawn, ([time, answer]) =>
        'shift' in answer
          ? { time, ...answer }
          : { time, rig: indexIn(rigs, answer.rig), pose: Array.from(answer.pose, shortFloat) },
      ),
    records,
  }
}

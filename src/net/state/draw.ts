// An entity as a client draws it. The client's mirror and the server's judge both call these, and so agree exactly.
import { quat } from 'gl-matrix'
import { blankQuat } from '../../geometry/vector.ts'
import { packTime, restoreTime } from '../wire/serial.ts'
import { ACCESS, CUT_AT, type Group, type Layout, LIFE, MEMBERS, WOKE_AT } from './layout.ts'

/** An entity's state as one snapshot told it. */
export interface Sample {
  readonly time: number
  readonly values: Int32Array
}

/** An entity at a `time` between two samples. Fractions travel in this, since each that is an argument makes garbage. */
export interface Between {
  from: Sample
  to: Sample
  time: number
  /** How far from `from` to `to` it is drawn: 0 holds the first, and 1 the second. */
  progress: number
}

/** A time as the wire carries it. Both sides draw at such times, so that rounding never picks another snapshot. */
export const snapTime = (timeMs: number): number => restoreTime(packTime(timeMs), timeMs)

/** Works out `between.progress`. */
export function findProgress(between: Between): Between {
  const { from, to, time } = between
  const before = from.values
  const after = to.values
  between.progress = 0
  if (before[LIFE] !== after[LIFE]) return between
  if (before[CUT_AT] !== after[CUT_AT]) {
    if (time >= restoreTime(after[CUT_AT], to.time)) between.progress = 1
    return between
  }
  // Nothing is sent during a rest, so the movement starts when the rest ended, not at the sample before it.
  const start =
    before[WOKE_AT] === after[WOKE_AT] ? from.time : Math.max(from.time, restoreTime(after[WOKE_AT], to.time))
  if (time > start && to.time > start) between.progress = (time - start) / (to.time - start)
  return between
}

/** Whether a sample has a group's fields: the entity has the component, and the client may know them. */
export const holdsGroup = ({ values }: Sample, { bit, access }: Group): boolean =>
  (values[MEMBERS] & bit) !== 0 && values[ACCESS] >= access

/** Writes an entity's drawn fields into the columns. A group that the sample on show lacks is left alone. */
export function drawFields({ groups }: Layout, eid: number, { from, to, progress }: Between): void {
  const shown = progress < 1 ? from : to
  for (let index = 0; index < groups.length; index++) {
    const group = groups[index]
    if (!holdsGroup(shown, group)) continue
    const share = shareOf(group, from, to, progress)
    const { columns } = group
    if (group.blend === 'quaternion') drawQuaternion(group, eid, shown, to, share)
    else
      for (let field = 0; field < columns.length; field++)
        columns[field][eid] = blendField(group, field, shown, to, share)
  }
}

/** How far a group has gone from the sample on show to `to`. One that is about to go holds its value. */
export function shareOf(group: Group, from: Sample, to: Sample, progress: number): number {
  if (group.blend === 'step' || !holdsGroup(from, group) || !holdsGroup(to, group)) return 0
  return group.blend === 'next' ? Math.ceil(progress) : progress
}

/** The value of a field, other than a quaternion's, `share` of the way between two samples. */
export function blendField(group: Group, field: number, from: Sample, to: Sample, share: number): number {
  const { step, loop } = group
  const first = from.values[group.start + field]
  const gap = to.values[group.start + field] - first
  if (loop === 0) return Math.min(Math.max((first + share * gap) * step, group.min), group.max)
  const steps = first + share * (gap - loop * Math.round(gap / loop))
  const loops = group.blend === 'angle' ? Math.round(steps / loop) : Math.floor(steps / loop)
  return (steps - loop * loops) * step
}

const turn = /* @__PURE__ */ blankQuat()
const nextTurn = /* @__PURE__ */ blankQuat()

function drawQuaternion({ columns, start }: Group, eid: number, from: Sample, to: Sample, share: number): void {
  for (let field = 0; field < 4; field++) {
    turn[field] = from.values[start + field]
    nextTurn[field] = to.values[start + field]
  }
  quat.normalize(turn, turn)
  if (share > 0) quat.normalize(turn, quat.slerp(turn, turn, quat.normalize(nextTurn, nextTurn), share))
  for (let field = 0; field < 4; field++) columns[field][eid] = turn[field]
}

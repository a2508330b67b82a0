// Reads the game's columns. One comparison a field is all that a still entity costs.
import { FIRST_FIELD, type Group, type Layout, MEMBERS } from '../state/layout.ts'

/** The replicated fields as they were last read, by net id. */
export interface Readings {
  /** Each net id's values as the game holds them, laid out as `steps` is. */
  raw: Float64Array
  /** Each net id's state as its owner is sent it: the list that `state/layout.ts` describes. */
  steps: Int32Array
  /** Bit n is set if a field that needs access n has new steps. */
  changes: Uint8Array
}

/** Told of a value that could not be sent as it was. */
export type OnOutOfRange = (group: Group, field: number, eid: number) => void

/** Makes the next reading of a net id quantise every field. */
export function forgetReadings({ raw }: Readings, { absent }: Layout, netId: number): void {
  raw.fill(NaN, netId * absent.length + FIRST_FIELD, (netId + 1) * absent.length)
}

/**
 * Reads one group of the first `count` of `netIds`. A value out of range becomes the nearer end, and one that is no
 * number keeps its last steps.
 */
export function readGroup(
  readings: Readings,
  length: number,
  group: Group,
  netIds: Int32Array,
  count: number,
  eids: Int32Array,
  report: OnOutOfRange,
): void {
  const { raw, steps, changes } = readings
  const { columns, bit, step, loop, min, max } = group
  const change = 1 << group.access
  if (group.blend === 'quaternion') {
    for (let index = 0; index < count; index++) {
      const netId = netIds[index]
      if (readQuaternion(readings, netId * length, group, eids[netId], report)) changes[netId] |= change
    }
    return
  }
  for (let field = 0; field < columns.length; field++) {
    const column = columns[field]
    const offset = group.start + field
    for (let index = 0; index < count; index++) {
      const netId = netIds[index]
      const at = netId * length + offset
      const value = column[eids[netId]]
      if (value === raw[at]) continue
      raw[at] = value
      if ((steps[at - offset + MEMBERS] & bit) === 0) continue
      const isPlain = loop === 0 ? value >= min && value <= max : Number.isFinite(value)
      let next = isPlain ? Math.round(value / step) : clampSteps(group, field, eids[netId], steps[at], report)
      if (loop > 0) next -= loop * Math.floor(next / loop)
      if (steps[at] === next) continue
      steps[at] = next
      changes[netId] |= change
    }
  }
}

function clampSteps(group: Group, field: number, eid: number, last: number, report: OnOutOfRange): number {
  const { columns, step, loop, min, max } = group
  const value = columns[field][eid]
  const isNumber = loop === 0 && (value < min || value > max)
  const nearest = value < min ? min : max
  // A Float32Array holds 0.1 as a little more than 0.1, which is still within the step.
  if (!isNumber || Math.abs(value - nearest) > step / 2) report(group, field, eid)
  return isNumber ? Math.round(nearest / step) : last
}

/** Returns whether the steps changed. */
function readQuaternion(
  { raw, steps }: Readings,
  row: number,
  group: Group,
  eid: number,
  report: OnOutOfRange,
): boolean {
  const start = row + group.start
  let isSame = true
  let squares = 0
  let dot = 0
  for (let field = 0; field < 4; field++) {
    const value = group.columns[field][eid]
    isSame &&= value === raw[start + field]
    raw[start + field] = value
    squares += value * value
    dot += value * steps[start + field]
  }
  if (isSame || (steps[row + MEMBERS] & group.bit) === 0) return false
  if (!(squares > 0 && squares < Infinity)) {
    report(group, 3, eid)
    return false
  }
  // Of q and −q, which are the same turn, the one nearer the last gives the smaller differences.
  const scale = (dot < 0 ? -1 : 1) / (Math.sqrt(squares) * group.step)
  let hasChanged = false
  for (let at = start; at < start + 4; at++) {
    const next = Math.round(raw[at] * scale)
    hasChanged ||= next !== steps[at]
    steps[at] = next
  }
  return hasChanged
}

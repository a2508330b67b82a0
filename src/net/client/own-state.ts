// The player's own entity as a row of exact numbers, one for each field, at the field's place in the layout.
import { hasComponent, type World } from 'bitecs'
import { clamp } from '../../geometry/vector.ts'
import { type Group, type Layout, saveFields } from '../state/layout.ts'

/** An entity's fields, unrounded. Those of a component that it lacks are NaN. */
export type OwnState = Float64Array

/** The groups of fields that an entity has. */
export const groupsOf = (world: World, { groups }: Layout, eid: number): Group[] =>
  groups.filter(({ component }) => hasComponent(world, eid, component))

/** The state of no entity. */
export const blankState = ({ absent }: Layout): OwnState => new Float64Array(absent.length).fill(NaN)

/** Reads an entity's columns. Of q and −q, which are the same turn, it takes the one that can be blended with `near`. */
export function readState(groups: Group[], eid: number, near: OwnState): OwnState {
  const state = new Float64Array(near.length).fill(NaN)
  for (const group of groups) {
    saveFields(group, eid, state, 0)
    if (group.blend !== 'quaternion') continue
    const turn = state.subarray(group.start, group.start + 4)
    if (turn.reduce((dot, value, field) => dot + value * near[group.start + field], 0) < 0)
      turn.set(turn.map((value) => -value))
  }
  return state
}

/** How far each field is from one state to another, the short way round. It is 0 for a field that either lacks. */
export function changeBetween(groups: Group[], from: OwnState, to: OwnState): Float64Array {
  const change = new Float64Array(from.length)
  for (const { start, columns, loop, step } of groups) {
    const period = loop * step
    for (let at = start; at < start + columns.length; at++) {
      const gap = to[at] - from[at]
      if (Number.isFinite(gap)) change[at] = gap - (period && period * Math.round(gap / period))
    }
  }
  return change
}

/** Two roundings can add up to nearly a step. A whole step is a change that the server made. */
const NEARLY_A_STEP = 0.999

/**
 * The columns hold the server's state, rounded for the wire, and a replay from there could start inside a wall. So each
 * field that agrees with what was `predicted` for the same input gets the exact prediction back. One that is a little
 * off moves to the nearest value that rounds as the server's did, which is never further from the server's exact value.
 */
export function restoreExact(groups: Group[], eid: number, predicted: OwnState): void {
  const rounded = readState(groups, eid, predicted)
  const change = changeBetween(groups, predicted, rounded)
  for (const { start, columns, step } of groups)
    for (const [field, column] of columns.entries()) {
      const at = start + field
      const agrees = Math.abs(change[at]) < NEARLY_A_STEP * step && Number.isFinite(predicted[at])
      column[eid] = agrees ? predicted[at] + (change[at] - clamp(change[at], -step / 2, step / 2)) : rounded[at]
    }
}

/** Writes a blend of states to the columns, with each value brought into its range. Fields that do not blend are left. */
export function drawState(groups: Group[], eid: number, state: OwnState): void {
  for (const { columns, start, blend, min, max } of groups) {
    if (blend === 'step' || blend === 'next') continue
    const values = state.subarray(start, start + columns.length)
    const length = blend === 'quaternion' ? Math.hypot(...values) || 1 : 1
    for (const [field, value] of values.entries()) {
      if (blend === 'angle') columns[field][eid] = value - 2 * Math.PI * Math.round(value / (2 * Math.PI))
      else if (blend === 'phase') columns[field][eid] = value - Math.floor(value)
      else columns[field][eid] = clamp(value / length, min, max)
    }
  }
}

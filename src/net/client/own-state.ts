// The player's own entity as a row of exact numbers, one for each field, at the field's place in the layout.
// These functions run on every frame, so they write into rows that they are given, and make no garbage.
import { hasComponent, type World } from 'bitecs'
import { clamp } from '../../geometry/vector.ts'
import type { Group, Layout } from '../state/layout.ts'

/** An entity's fields, unrounded. Those of a component that it lacks are NaN. */
export type OwnState = Float64Array

/** The groups of fields that an entity has. That is `known` itself, if it still lists just those. */
export function groupsOf(world: World, { groups }: Layout, eid: number, known: Group[] = []): Group[] {
  for (const group of groups)
    if (hasComponent(world, eid, group.component) !== known.includes(group)) return listGroups(world, groups, eid)
  return known
}

const listGroups = (world: World, groups: Group[], eid: number): Group[] =>
  groups.filter(({ component }) => hasComponent(world, eid, component))

/** The state of no entity. */
export const blankState = ({ absent }: Layout): OwnState => new Float64Array(absent.length).fill(NaN)

/** Reads an entity's columns. Of q and −q, which are the same turn, it takes the one that can be blended with `near`. */
export function readState(out: OwnState, groups: Group[], eid: number, near: OwnState): OwnState {
  out.fill(NaN)
  for (const { start, columns, blend } of groups) {
    let dot = 0
    if (blend === 'quaternion') for (let field = 0; field < 4; field++) dot += columns[field][eid] * near[start + field]
    for (let field = 0; field < columns.length; field++) out[start + field] = (dot < 0 ? -1 : 1) * columns[field][eid]
  }
  return out
}

/** How far each field is from one state to another, the short way round. It is 0 for a field that either lacks. */
export function changeBetween(out: Float64Array, groups: Group[], from: OwnState, to: OwnState): Float64Array {
  out.fill(0)
  for (const { start, columns, loop, step } of groups) {
    const period = loop * step
    for (let at = start; at < start + columns.length; at++) {
      const gap = to[at] - from[at]
      if (Number.isFinite(gap)) out[at] = gap - (period && period * Math.round(gap / period))
    }
  }
  return out
}

/** Rows to work in. */
export interface Scratch {
  readonly state: OwnState
  readonly change: Float64Array
}

/** Two roundings can add up to nearly a step. A whole step is a change that the server made. */
const NEARLY_A_STEP = 0.999

/**
 * The columns hold the server's state, rounded for the wire, and a replay from there could start inside a wall. So each
 * field that agrees with what was `predicted` for the same input gets the exact prediction back. One that is a little
 * off moves to the nearest value that rounds as the server's did, which is never further from the server's exact value.
 */
export function restoreExact(groups: Group[], eid: number, predicted: OwnState, scratch: Scratch): void {
  const rounded = readState(scratch.state, groups, eid, predicted)
  const change = changeBetween(scratch.change, groups, predicted, rounded)
  for (const { start, columns, step } of groups)
    for (let field = 0; field < columns.length; field++) {
      const at = start + field
      const agrees = Math.abs(change[at]) < NEARLY_A_STEP * step && Number.isFinite(predicted[at])
      columns[field][eid] = agrees ? predicted[at] + (change[at] - clamp(change[at], -step / 2, step / 2)) : rounded[at]
    }
}

/** Writes a blend of states to the columns, with each value brought into its range. Fields that do not blend are left. */
export function drawState(groups: Group[], eid: number, state: OwnState): void {
  for (const { columns, start, blend, min, max } of groups) {
    if (blend === 'step' || blend === 'next') continue
    let squares = 0
    if (blend === 'quaternion') for (let at = start; at < start + 4; at++) squares += state[at] * state[at]
    const length = Math.sqrt(squares) || 1
    for (let field = 0; field < columns.length; field++) {
      const value = state[start + field]
      if (blend === 'angle') columns[field][eid] = value - 2 * Math.PI * Math.round(value / (2 * Math.PI))
      else if (blend === 'phase') columns[field][eid] = value - Math.floor(value)
      else columns[field][eid] = clamp(value / length, min, max)
    }
  }
}

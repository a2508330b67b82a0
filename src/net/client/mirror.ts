// Shows the timelines in the client's own world.
import { addComponent, addEntity, observe, onRemove, removeComponent, removeEntity, type World } from 'bitecs'
import { quat } from 'gl-matrix'
import { bothHave, progressAt, type Sample } from '../state/blend.ts'
import { CUT, type Group, LIFE, MEMBERS, refreshColumns } from '../state/layout.ts'
import { retire, type Timeline, type Timelines } from './timelines.ts'

/** The entities that stand for the server's. */
export interface Mirror {
  readonly world: World
  readonly timelines: Timelines
  readonly byEid: Map<number, Timeline>
  /** The entities that came in the last draw, and those that went. These stay in the world until `finishDraw`. */
  readonly entered: Set<number>
  readonly gone: Map<number, { serverEid: number | undefined; life: number }>
  readonly tag: object
  readonly stopObserving: () => void
}

/** A mirror that shows nothing yet. */
export function createMirror(world: World, timelines: Timelines): Mirror {
  const byEid = new Map<number, Timeline>()
  const gone: Mirror['gone'] = new Map()
  const tag = {}
  // The game may remove an entity itself, and must not find its id written to afterwards.
  const stopObserving = observe(world, onRemove(tag), (eid) => {
    const timeline = byEid.get(eid)
    if (timeline) timeline.eid = undefined
    byEid.delete(eid)
    gone.delete(eid)
  })
  return { world, timelines, byEid, entered: new Set(), gone, tag, stopObserving }
}

/** Draws every entity that may have changed as of `time`, and the one with the server id `predicted` at its newest. */
export function drawMirror(mirror: Mirror, time: number, predicted: number | undefined): void {
  const { timelines } = mirror
  const own = predicted === undefined ? undefined : timelines.byServerEid.get(predicted)
  refreshColumns(timelines.layout)
  if (own) timelines.awake.add(own)
  for (const timeline of timelines.awake) {
    const { samples } = timeline
    let index = samples.length - 1
    while (timeline !== own && index >= 0 && samples[index].time > time) index--
    if (index < 0) continue
    const isLast = index === samples.length - 1
    const to = samples[isLast ? index : index + 1]
    show(mirror, timeline, samples[index], to, isLast ? 0 : progressAt(samples[index], to, time))
    if (isLast && timeline !== own && retire(timelines, timeline)) timelines.awake.delete(timeline)
  }
}

/** Removes the entities that went in the last draw. Until then, events can still name them. */
export function finishDraw({ world, entered, gone }: Mirror): void {
  for (const eid of gone.keys()) removeEntity(world, eid)
  if (entered.size > 0) entered.clear()
}

/** The client's id for one holder of a server's id, while it is in the world. */
export function drawnEntity({ timelines, gone }: Mirror, serverEid: number, life: number): number | undefined {
  const timeline = timelines.byServerEid.get(serverEid)
  if (timeline?.life === life) return timeline.eid
  for (const [eid, was] of gone) if (was.serverEid === serverEid && was.life === life) return eid
  return undefined
}

/** Whether one holder of a server's id is in a snapshot after `time`. */
export const isComing = ({ timelines }: Mirror, serverEid: number, life: number, time: number): boolean =>
  timelines.byServerEid.get(serverEid)?.samples.some((sample) => sample.time > time && sample.values[LIFE] === life) ??
  false

/** Differs from one draw to the next if an entity's newest state must not be blended with the one before. */
export function newestCut({ byEid }: Mirror, eid: number): string {
  const timeline = byEid.get(eid)
  return `${timeline?.serverEid} ${timeline?.life} ${timeline?.samples.at(-1)?.values[CUT]}`
}

/** Writes an entity's newest state into its columns, unless it has gone by then. */
export function writeNewest({ byEid, timelines }: Mirror, eid: number): void {
  const timeline = byEid.get(eid)
  const values = timeline?.samples.at(-1)?.values
  if (!values || values[LIFE] !== timeline?.life) return
  for (const group of timelines.layout.groups)
    if (values[MEMBERS] & group.bit) writeGroup(group, eid, values, values, 0)
}

/** Removes every entity that the mirror made. */
export function clearMirror({ world, byEid, gone, stopObserving }: Mirror): void {
  for (const eid of [...byEid.keys(), ...gone.keys()]) removeEntity(world, eid)
  stopObserving()
}

function show(mirror: Mirror, timeline: Timeline, from: Sample, to: Sample, progress: number): void {
  const shown = progress < 1 ? from : to
  if (shown.values[LIFE] !== timeline.life) replaceEntity(mirror, timeline, shown.values[LIFE])
  const { eid } = timeline
  if (eid === undefined) return
  const members = shown.values[MEMBERS]
  for (const group of mirror.timelines.layout.groups) {
    if (members & group.bit)
      writeGroup(group, eid, shown.values, to.values, bothHave(from, to, group.bit) ? progress : 0)
  }
  // After the values, so that an observer of a component finds them in place.
  if (members !== timeline.members) setMembers(mirror, timeline, eid, members)
}

function replaceEntity({ world, byEid, entered, gone, tag }: Mirror, timeline: Timeline, life: number): void {
  if (timeline.eid !== undefined) {
    gone.set(timeline.eid, { serverEid: timeline.serverEid, life: timeline.life })
    byEid.delete(timeline.eid)
    timeline.eid = undefined
  }
  timeline.life = life
  timeline.members = 0
  if (life === 0) return
  timeline.eid = addEntity(world)
  byEid.set(timeline.eid, timeline)
  entered.add(timeline.eid)
  addComponent(world, timeline.eid, tag)
}

function setMembers({ world, timelines }: Mirror, timeline: Timeline, eid: number, members: number): void {
  const changed = members ^ timeline.members
  timeline.members = members
  for (const [index, component] of timelines.layout.components.entries()) {
    if (!(changed & (1 << index)) || timeline.eid !== eid) continue
    if (members & (1 << index)) addComponent(world, eid, component)
    else removeComponent(world, eid, component)
  }
}

const turn: [number, number, number, number] = [0.5, 0.5, 0.5, 0.5]
const nextTurn: [number, number, number, number] = [0.5, 0.5, 0.5, 0.5]

function writeGroup(group: Group, eid: number, from: readonly number[], to: readonly number[], progress: number): void {
  const { blend, columns, start, step, loop, min, max } = group
  if (blend === 'quaternion') {
    for (let field = 0; field < 4; field++) {
      turn[field] = from[start + field]
      nextTurn[field] = to[start + field]
    }
    quat.normalize(turn, turn)
    if (progress > 0) quat.normalize(turn, quat.slerp(turn, turn, quat.normalize(nextTurn, nextTurn), progress))
    for (let field = 0; field < 4; field++) columns[field][eid] = turn[field]
    return
  }
  for (let field = 0; field < columns.length; field++) {
    const first = from[start + field]
    const gap = blend === 'step' ? 0 : to[start + field] - first
    if (loop === 0) columns[field][eid] = Math.min(Math.max((first + progress * gap) * step, min), max)
    else {
      const steps = first + progress * (gap - loop * Math.round(gap / loop))
      const loops = blend === 'angle' ? Math.round(steps / loop) : Math.floor(steps / loop)
      columns[field][eid] = (steps - loop * loops) * step
    }
  }
}

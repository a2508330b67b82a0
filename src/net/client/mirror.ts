// Shows the timelines in the client's own world.
import { addComponent, addEntity, observe, onRemove, removeComponent, removeEntity, type World } from 'bitecs'
import { rewindError } from '../../check.ts'
import { type Between, drawFields, findProgress, holdsGroup, type Sample, snapTime } from '../state/draw.ts'
import { CUT_AT, type Layout, LIFE, MEMBERS, nameOfField, refreshColumns } from '../state/layout.ts'
import { retire, type Timeline, type Timelines } from './timelines.ts'

/** The entities that stand for the server's. */
export interface Mirror {
  readonly world: World
  readonly timelines: Timelines
  readonly byEid: Map<number, Timeline>
  /** The entities that came in the last draw, and those that went. These stay in the world until `finishDraw` of `until`. */
  readonly entered: Set<number>
  readonly gone: Map<number, { serverEid: number | undefined; life: number; until: number }>
  /** The entity that is being drawn. */
  readonly between: Between
  readonly tag: object
}

/** A mirror that shows nothing yet. */
export function createMirror(world: World, timelines: Timelines): Mirror {
  const nothing = { time: NaN, values: timelines.layout.absent }
  const between = { from: nothing, to: nothing, time: NaN, progress: NaN }
  return { world, timelines, byEid: new Map(), entered: new Set(), gone: new Map(), between, tag: {} }
}

/** The game may remove an entity itself, and must not find its id written to afterwards. Returns what stops this. */
export const followRemovals = ({ world, tag, byEid, gone }: Mirror): (() => void) =>
  observe(world, onRemove(tag), (eid) => {
    const timeline = byEid.get(eid)
    if (timeline) timeline.eid = undefined
    byEid.delete(eid)
    gone.delete(eid)
  })

/** Draws every entity that may have changed as of `viewTime`, but the one with the server id `ownId` as of `ownTime`. */
export function drawMirror(mirror: Mirror, viewTime: number, ownId: number | undefined, ownTime = Infinity): void {
  const { timelines, between } = mirror
  const time = snapTime(viewTime)
  const own = ownId === undefined ? undefined : timelines.byServerEid.get(ownId)
  refreshColumns(timelines.layout)
  if (own) timelines.awake.add(own)
  for (const timeline of timelines.awake) {
    const { samples } = timeline
    const isNewest = timeline === own && ownTime === Infinity
    // One expression that chose between the two times would box a fraction for each entity: see `bench -- frame`.
    between.time = time
    if (timeline === own && !isNewest) between.time = ownTime
    let index = samples.length - 1
    while (!isNewest && index >= 0 && samples[index].time > between.time) index--
    const isAbsent = index < 0 || samples[index].values[LIFE] === 0
    if ((isAbsent && showBackFill(mirror, timeline, index + 1, time)) || index < 0) continue
    if (isNewest) keepReplaced(mirror, timeline, time)
    const isLast = index === samples.length - 1
    placeBetween(mirror, samples[index], samples[isLast ? index : index + 1])
    show(mirror, timeline)
    if (isLast && timeline !== own && retire(timelines, timeline)) timelines.awake.delete(timeline)
  }
}

/** The own entity is drawn at its newest. The last holder of its id stays until the view reaches its end, for its events. */
function keepReplaced(mirror: Mirror, own: Timeline, time: number): void {
  const { samples, life } = own
  if (own.eid === undefined || samples[samples.length - 1].values[LIFE] === life) return
  let end = samples.length - 1
  while (end > 0 && samples[end - 1].values[LIFE] !== life) end--
  if (samples[end].time > time) replaceEntity(mirror, own, 0, samples[end].time)
}

/** Draws an entity that has just come into view, if its first sample from `index` on has a back-fill that covers `time`. */
function showBackFill(mirror: Mirror, timeline: Timeline, index: number, time: number): boolean {
  const { samples } = timeline
  let next = index
  while (next < samples.length && samples[next].values[LIFE] === 0) next++
  const backFill = next < samples.length ? samples[next].backFill : undefined
  if (backFill === undefined || backFill.time > time) return false
  placeBetween(mirror, backFill, samples[next])
  show(mirror, timeline)
  return true
}

/** Removes the entities that have gone by `viewTime`. Until then, events can still name them. */
export function finishDraw({ world, entered, gone }: Mirror, viewTime: number): void {
  for (const [eid, { until }] of gone) if (until <= snapTime(viewTime)) removeEntity(world, eid)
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

/** Tells one stretch of an entity's movement from the next, which must not be blended with it. */
export interface Cut {
  timeline: Timeline | undefined
  life: number
  cutAt: number
}

/** Brings `cut` up to date with an entity's newest state, and returns whether that changed it. */
export function updateCut(cut: Cut, { byEid }: Mirror, eid: number): boolean {
  const timeline = byEid.get(eid)
  const life = timeline?.life ?? 0
  const cutAt = timeline?.samples.at(-1)?.values[CUT_AT] ?? 0
  const hasChanged = cut.timeline !== timeline || cut.life !== life || cut.cutAt !== cutAt
  cut.timeline = timeline
  cut.life = life
  cut.cutAt = cutAt
  return hasChanged
}

/** Writes an entity's newest state into its columns, unless it has gone by then. */
export function writeNewest(mirror: Mirror, eid: number): void {
  const timeline = mirror.byEid.get(eid)
  const newest = timeline?.samples.at(-1)
  if (!newest || newest.values[LIFE] !== timeline?.life) return
  placeBetween(mirror, newest, newest)
  drawFields(mirror.timelines.layout, eid, mirror.between)
}

/** Removes every entity that the mirror made. */
export function emptyMirror({ world, byEid, gone }: Mirror): void {
  for (const eid of [...byEid.keys(), ...gone.keys()]) removeEntity(world, eid)
}

function placeBetween({ between }: Mirror, from: Sample, to: Sample): void {
  between.from = from
  between.to = to
  findProgress(between)
}

/** Shows a timeline's entity as `mirror.between` has it. */
function show(mirror: Mirror, timeline: Timeline): void {
  const { between } = mirror
  const shown = between.progress < 1 ? between.from : between.to
  if (shown.values[LIFE] !== timeline.life) replaceEntity(mirror, timeline, shown.values[LIFE])
  const { eid } = timeline
  if (eid === undefined) return
  const members = shown.values[MEMBERS]
  const { layout } = mirror.timelines
  if (members !== timeline.members) checkCapacity(layout, eid, members)
  drawFields(layout, eid, between)
  if (layout.privateMembers !== 0) clearUnknown(layout, eid, shown)
  // After the values, so that an observer of a component finds them in place.
  if (members !== timeline.members) setMembers(mirror, timeline, eid, members)
}

function replaceEntity(
  { world, byEid, entered, gone, tag }: Mirror,
  timeline: Timeline,
  life: number,
  until = -Infinity,
): void {
  if (timeline.eid !== undefined) {
    gone.set(timeline.eid, { serverEid: timeline.serverEid, life: timeline.life, until })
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

/** A typed array ignores a write past its end, which would leave the entity undrawn with no sign why. */
function checkCapacity({ groups }: Layout, eid: number, members: number): void {
  for (const group of groups) {
    for (const [field, column] of members & group.bit ? group.columns.entries() : []) {
      if (Array.isArray(column) || column[eid] !== undefined) continue
      throw rewindError(
        `the client's ${nameOfField(group, field)} is too short for entity ${eid}. Make its arrays long enough for every entity that it is sent.`,
      )
    }
  }
}

/** Private fields read as 0, whatever this client was once sent of this entity or of the last holder of its id. */
function clearUnknown({ groups }: Layout, eid: number, shown: Sample): void {
  for (const group of groups)
    if (group.access > 0 && !holdsGroup(shown, group)) for (const column of group.columns) column[eid] = 0
}

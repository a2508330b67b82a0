// A player is drawn in the future, and everything else in the past. When one carries the other, that would pull them
// apart. So a rider's place is taken relative to its carrier at the same moment, and drawn on the carrier as drawn.
import { vec3 } from 'gl-matrix'
import type { Vec3 } from '../../geometry/vector.ts'
import { type Between, drawFields, findProgress, snapTime } from '../state/draw.ts'
import { CARRIER, LIFE, loadFields } from '../state/layout.ts'
import { carry, type Pose, placeOf, poseOf, UNMOVED } from '../state/place.ts'
import { type Displaced, displace } from './displaced.ts'
import { blankState, groupsOf, type OwnState, readState } from './own-state.ts'
import type { Timeline } from './timelines.ts'

/** What the player rides on, and who rides on the player. */
export interface Riding {
  readonly displaced: Displaced
  /** The entity that carries the player, until it is no longer drawn. */
  carrier: number | undefined
  /** That carrier in its newest state, which is the one that `move` meets, and as it was last drawn. */
  ride: { timeline: Timeline | undefined; newest: Pose; drawn: Pose } | undefined
  /** For each entity that rides on the player's, how fully it is drawn there, from 0 to 1. */
  readonly passengers: Map<Timeline, number>
}

/** A passenger that has got off is forgotten once less than this share of it is drawn on board. */
const LEAST_SHARE = 1e-3

/** A player who rides on nothing. */
export const createRiding = (displaced: Displaced): Riding => ({
  displaced,
  carrier: undefined,
  ride: undefined,
  passengers: new Map(),
})

/** The client's id for what carries `own` in its newest state, if that is drawn. */
export function newestCarrier({ displaced: { mirror } }: Riding, own: number): number | undefined {
  const code = mirror.byEid.get(own)?.samples.at(-1)?.values[CARRIER]
  const timeline = code ? mirror.timelines.byServerEid.get(code - 1) : undefined
  return timeline?.samples.at(-1)?.values[LIFE] === timeline?.life ? timeline?.eid : undefined
}

/** Puts the player on a carrier, whose columns hold its newest state; or on none. */
export function board(riding: Riding, carrier: number | undefined): void {
  riding.carrier = carrier
  if (carrier === undefined) riding.ride = undefined
  else {
    const newest = poseIn(riding, carrier)
    riding.ride = { timeline: riding.displaced.mirror.byEid.get(carrier), newest, drawn: newest }
  }
}

/** Reads the carrier as it is drawn in this frame. */
export function followCarrier(riding: Riding): void {
  const { ride } = riding
  if (ride?.timeline?.eid !== riding.carrier) riding.carrier = undefined
  if (ride && riding.carrier !== undefined) ride.drawn = poseIn(riding, riding.carrier)
}

/** Copies a predicted state, and moves its position from the carrier's newest state onto the carrier as drawn. */
export function carried(out: OwnState, { ride, displaced }: Riding, state: OwnState): OwnState {
  const { position, axes } = displaced.mirror.timelines.layout
  out.set(state)
  if (!ride || !position) return out
  const place: Vec3 = [0, 0, 0]
  for (let field = 0; field < axes.length; field++) place[axes[field]] = state[position.start + field]
  carry(place, ride.newest, ride.drawn)
  for (let field = 0; field < axes.length; field++) out[position.start + field] = place[axes[field]]
  return out
}

/** Draws those who ride on the player's own entity on it as predicted. Getting on and off fades as a correction does. */
export function drawPassengers(riding: Riding, own: number, viewTime: number, kept: number): void {
  const { displaced, passengers } = riding
  const { byEid, entered, timelines } = displaced.mirror
  const ownTimeline = byEid.get(own)
  if (ownTimeline?.serverEid === undefined) return
  const code = ownTimeline.serverEid + 1
  const time = snapTime(viewTime)
  for (const timeline of timelines.awake)
    if (timeline.eid !== undefined && timeline.samples.at(-1)?.values[CARRIER] === code && !passengers.has(timeline))
      passengers.set(timeline, Number(entered.has(timeline.eid)))
  if (passengers.size === 0) return

  const predicted = poseIn(riding, own)
  for (const [timeline, before] of passengers) {
    const { eid } = timeline
    const wanted = Number(betweenAt(timeline, time).from.values[CARRIER] === code)
    const share = wanted + (before - wanted) * kept
    if (eid === undefined || (share < LEAST_SHARE && wanted === 0)) {
      passengers.delete(timeline)
      continue
    }
    passengers.set(timeline, share)
    const place = placeOf(timelines.layout, eid)
    const onBoard = carry(seatOf(riding, timeline, eid, own, time), UNMOVED, predicted)
    displace(displaced, eid, vec3.lerp(place, place, onBoard, share))
  }
}

/**
 * A passenger's place in the frame of the player's own entity. It is found at each of two snapshots and then blended,
 * since the straight line between those cuts the corner of a turn.
 */
function seatOf(riding: Riding, timeline: Timeline, eid: number, own: number, time: number): Vec3 {
  const seatAt = (moment: number): Vec3 =>
    carry(pastPoseOf(riding, eid, moment).place, pastPoseOf(riding, own, moment), UNMOVED)
  const { from, to, progress } = betweenAt(timeline, time)
  if (progress === 0 || progress === 1) return seatAt(time)
  const seat = seatAt(from.time)
  return vec3.lerp(seat, seat, seatAt(to.time), progress) as Vec3
}

/** A timeline at `time`, between the last sample up to then, or else its first, and the next. */
function betweenAt({ samples }: Timeline, time: number): Between {
  const index = samples.findLastIndex((sample) => sample.time <= time)
  const [from, to = from] = samples.slice(Math.max(index, 0))
  return findProgress({ from, to, time, progress: 0 })
}

/** An entity as the snapshots alone would draw it at `time`. */
function pastPoseOf(riding: Riding, eid: number, time: number): Pose {
  const { world, timelines, byEid } = riding.displaced.mirror
  const { layout } = timelines
  const groups = groupsOf(world, layout, eid)
  const drawn = readState(blankState(layout), groups, eid, blankState(layout))
  drawFields(layout, eid, betweenAt(byEid.get(eid) as Timeline, time))
  const pose = poseIn(riding, eid)
  for (const group of groups) loadFields(group, eid, drawn, 0)
  return pose
}

const poseIn = ({ displaced: { mirror } }: Riding, eid: number): Pose =>
  poseOf(mirror.world, mirror.timelines.layout, eid)

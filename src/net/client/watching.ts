// The client's half of watching. The watched entity is drawn at one moment, and all the rest at the earlier moment that
// its player was drawing then.
import { vec3 } from 'gl-matrix'
import { clamp, type Vec3 } from '../../geometry/vector.ts'
import { drawFields, findProgress, snapTime } from '../state/draw.ts'
import { CARRIER } from '../state/layout.ts'
import { carry, placeOf, poseOf, UNMOVED } from '../state/place.ts'
import type { PastTimes, WatchStatus } from '../wire/server-packet.ts'
import type { WireWatchedShot } from '../wire/watched-shot.ts'
import { type Displaced, displace } from './displaced.ts'
import { drawMirror, type Mirror } from './mirror.ts'
import { createRiding, drawPassengers, type Riding } from './riding.ts'
import type { Timelines } from './timelines.ts'
import { PAGE_STALL_MS } from './view-clock.ts'

/** What a watcher's snapshot says of the past that it shows. */
export type Past = WatchStatus & PastTimes

/** One watch, from its first snapshot to the next cut. */
export interface Watching {
  /** The snapshot that the picture has reached, and then those after it. */
  readonly pasts: Past[]
  /** The moments last drawn, and the lag in use, which follows the server's figure smoothly. */
  ownTime: number
  restTime: number
  lagMs: number
  /** The watched player's shots that the picture has yet to reach, oldest first. */
  readonly shots: WireWatchedShot[]
  readonly riding: Riding
  /** How far the watched entity was last moved to stand on its carrier, and what is left of getting on or off. */
  shift: Vec3
  readonly error: Vec3
}

/** The lag, and the step on to or off a carrier, close a gap by e in this time. */
const SETTLE_MS = 150
/** The most snapshots, and the most shots, that wait for a page that has stopped drawing. */
const MAX_WAITING = 256

/** A watch from its first snapshot. */
export const createWatching = (displaced: Displaced, past: Past): Watching => ({
  pasts: [past],
  ownTime: past.ownTime,
  restTime: past.restTime,
  lagMs: past.lagMs,
  shots: [],
  riding: createRiding(displaced),
  shift: [0, 0, 0],
  error: [0, 0, 0],
})

/** Call it once a snapshot's records have been read, at the time of the rest. It gives the watched entity's its own time. */
export function noteWatchedSnapshot({ pasts }: Watching, timelines: Timelines, snapshot: number, past: Past): void {
  const samples = timelines.byServerEid.get(past.entity ?? -1)?.samples
  const own = samples?.findLast((sample) => sample.snapshot === snapshot)
  if (own) own.time = past.ownTime
  pasts.splice(pasts.findLastIndex(({ ownTime }) => ownTime <= past.ownTime) + 1, 0, past)
  if (pasts.length > MAX_WAITING) pasts.shift()
}

/** Keeps a shot until the picture reaches it. */
export function addWatchedShot({ shots }: Watching, shot: WireWatchedShot): void {
  if (shots.push(shot) > MAX_WAITING) shots.shift()
}

/** Draws the past that matches the live moment `liveTime`, and returns the shots that it has reached. */
export function drawWatching(watching: Watching, liveTime: number): WireWatchedShot[] {
  const { pasts, shots, riding } = watching
  const newest = pasts[pasts.length - 1]
  const wantedTime = clamp(liveTime - newest.agoMs, watching.ownTime, newest.ownTime)

  // A frame falls anywhere between two ticks. The one that reaches a shot shows that very moment, so that the aim is on
  // what it hit, and the frames before it do not go past that moment.
  const reached = takeShots(shots, wantedTime)
  const shot = reached.at(-1)
  const ownTime = Math.max(shot?.time ?? wantedTime, watching.ownTime)
  const kept = Math.exp((watching.ownTime - ownTime) / SETTLE_MS)
  watching.ownTime = ownTime
  watching.lagMs = newest.lagMs + (watching.lagMs - newest.lagMs) * kept
  // Nor do they pass the last moment that the player is known to have drawn, since its next shot may be aimed at that.
  const latestTime = shots[0]?.judgedTime ?? newest.ownTime - newest.lagMs
  const restTime = shot?.judgedTime ?? Math.min(ownTime - watching.lagMs, latestTime)
  watching.restTime = snapTime(Math.max(Math.min(restTime, newest.restTime), watching.restTime))

  while (pasts.length > 1 && pasts[1].ownTime <= ownTime) pasts.shift()
  const { mirror } = riding.displaced
  drawMirror(mirror, watching.restTime, pasts[0].entity, ownTime)
  if (shot) drawTarget(mirror, shot)
  const own = mirror.timelines.byServerEid.get(pasts[0].entity ?? -1)
  if (own?.eid === undefined) return reached
  const code = own.samples.findLast(({ time }) => time <= ownTime)?.values[CARRIER] ?? 0
  standOn(watching, own.eid, mirror.timelines.byServerEid.get(code - 1)?.eid, kept)
  drawPassengers(riding, own.eid, watching.restTime, kept)
  return reached
}

/** Takes the shots that are due at `time`, but leaves those after a hit for the next frame. Nobody saw those of a stall. */
function takeShots(shots: WireWatchedShot[], time: number): WireWatchedShot[] {
  while (shots.length > 0 && shots[0].time < time - PAGE_STALL_MS) shots.shift()
  const until = Math.min(shots.find(({ hits }) => hits.length > 0)?.time ?? time, time)
  return shots.splice(0, shots.findLastIndex((shot) => shot.time <= until) + 1)
}

/** Draws what a shot hit from the player's own samples, for this frame alone. */
function drawTarget({ timelines }: Mirror, { hits: [hit], drawn: [from, to], judgedTime }: WireWatchedShot): void {
  const { layout, byServerEid, awake } = timelines
  const timeline = hit && byServerEid.get(hit.serverEid)
  if (timeline?.eid === undefined || timeline.life !== hit.life || from?.values.length !== layout.absent.length) return
  drawFields(layout, timeline.eid, findProgress({ from, to, time: judgedTime, progress: 0 }))
  awake.add(timeline)
}

/** The watched entity is drawn later than its carrier. As its player did, this keeps its place on the carrier as drawn. */
function standOn(watching: Watching, own: number, carrier: number | undefined, kept: number): void {
  const { pasts, ownTime, riding, error } = watching
  const { world, timelines } = riding.displaced.mirror
  const [from, to = from] = pasts
  const place = placeOf(timelines.layout, own)
  const shift: Vec3 = [0, 0, 0]
  if (carrier !== undefined && from.seat) {
    const share = to.ownTime > from.ownTime ? (ownTime - from.ownTime) / (to.ownTime - from.ownTime) : 0
    vec3.lerp(shift, from.seat, to.seat ?? from.seat, share)
    vec3.subtract(shift, carry(shift, UNMOVED, poseOf(world, timelines.layout, carrier)), place)
  }
  vec3.scale(error, error, kept)
  if (carrier !== riding.carrier && !riding.displaced.mirror.entered.has(own))
    vec3.add(error, error, vec3.subtract(watching.shift, watching.shift, shift))
  riding.carrier = carrier
  watching.shift = shift
  displace(riding.displaced, own, vec3.add(place, vec3.add(place, place, shift), error))
}

// The client's half of watching. The watched entity is drawn at one moment, and all the rest at the earlier moment that
// its player was drawing then.
import { vec3 } from 'gl-matrix'
import type { Vec3 } from '../../geometry/vector.ts'
import { snapTime } from '../state/draw.ts'
import { CARRIER } from '../state/layout.ts'
import { placeOf } from '../state/place.ts'
import type { PastTimes, WatchStatus } from '../wire/server-packet.ts'
import type { WireWatchedShot } from '../wire/watched-shot.ts'
import { type Displaced, displace } from './displaced.ts'
import { drawMirror } from './mirror.ts'
import type { Timelines } from './timelines.ts'

/** What a watcher's snapshot says of the past that it shows. */
export type Past = WatchStatus & PastTimes

/** One watch, from its first snapshot to the next cut. */
export interface Watching {
  /** Its first snapshot and its newest, between which it can be drawn. */
  readonly first: Past
  newest: Past
  /** The moments last drawn, and the lag in use, which follows the server's figure smoothly. */
  ownTime: number
  restTime: number
  lagMs: number
  /** The watched player's shots that the picture has yet to reach, oldest first. */
  readonly shots: WireWatchedShot[]
  /** Where the watched entity's carrier was last drawn, and its recent velocity in units a millisecond. */
  carrierPlace: Vec3 | undefined
  readonly carrierVelocity: Vec3
}

/** The lag, and a carrier's velocity, close a gap by e in this time. */
const SETTLE_MS = 150
/** Far more than a weapon fires in the time for which they wait, unless the page has stopped drawing. */
const MAX_WAITING_SHOTS = 256

/** A watch from its first snapshot. */
export const createWatching = (past: Past): Watching => ({
  first: past,
  newest: past,
  ownTime: past.ownTime,
  restTime: -Infinity,
  lagMs: past.lagMs,
  shots: [],
  carrierPlace: undefined,
  carrierVelocity: [0, 0, 0],
})

/** Call it once a snapshot's records have been read, at the time of the rest. It gives the watched entity's its own time. */
export function noteWatchedSnapshot(watching: Watching, timelines: Timelines, snapshot: number, past: Past): void {
  const { entity } = past
  const samples = entity === undefined ? undefined : timelines.byServerEid.get(entity)?.samples
  const own = samples?.findLast((sample) => sample.snapshot === snapshot)
  if (own) own.time = past.ownTime
  if (snapshot === timelines.newest) watching.newest = past
}

/** Keeps a shot until the picture reaches it. */
export function addWatchedShot({ shots }: Watching, shot: WireWatchedShot): void {
  if (shots.push(shot) > MAX_WAITING_SHOTS) shots.shift()
}

/** Draws the past that matches the live moment `liveTime`, and returns the shots that it has reached. */
export function drawWatching(watching: Watching, displaced: Displaced, liveTime: number): WireWatchedShot[] {
  const { first, newest, shots } = watching
  const before = watching.restTime
  const wantedTime = Math.min(Math.max(liveTime - newest.agoMs, watching.ownTime), newest.ownTime)
  const share = 1 - Math.exp((watching.ownTime - wantedTime) / SETTLE_MS)
  watching.lagMs += (newest.lagMs - watching.lagMs) * share

  // A frame falls anywhere between two ticks. The one that reaches a shot shows that very moment, so that the aim is on
  // what it hit, and the frames before it do not go past that moment.
  const reached = shots.splice(0, shots.findLastIndex(({ time }) => time <= wantedTime) + 1)
  const shot = reached.findLast(({ hits }) => hits.length > 0) ?? reached.at(-1)
  watching.ownTime = Math.max(shot?.time ?? wantedTime, watching.ownTime)
  const restTime = shot?.judgedTime ?? Math.min(wantedTime - watching.lagMs, shots[0]?.judgedTime ?? Infinity)
  watching.restTime = snapTime(Math.max(Math.min(restTime, newest.restTime), first.restTime, before))

  drawMirror(displaced.mirror, watching.restTime, newest.entity, watching.ownTime)
  keepOnCarrier(watching, displaced, watching.restTime - before)
  return reached
}

/** A watched rider is drawn later than its carrier, so it is moved back by as far as the carrier goes in between. */
function keepOnCarrier(watching: Watching, displaced: Displaced, elapsedMs: number): void {
  const { byServerEid, layout } = displaced.mirror.timelines
  const { newest, ownTime, restTime, carrierPlace, carrierVelocity } = watching
  const own = newest.entity === undefined ? undefined : byServerEid.get(newest.entity)
  if (own?.eid === undefined) return
  const code = own.samples.findLast(({ time }) => time <= ownTime)?.values[CARRIER] ?? 0
  const carrier = code === 0 ? undefined : byServerEid.get(code - 1)?.eid
  const place = carrier === undefined ? undefined : placeOf(layout, carrier)
  watching.carrierPlace = place
  if (elapsedMs > 0 && elapsedMs < Infinity) {
    const kept = Math.exp(-elapsedMs / SETTLE_MS)
    vec3.scale(carrierVelocity, carrierVelocity, kept)
    if (place && carrierPlace)
      vec3.scaleAndAdd(
        carrierVelocity,
        carrierVelocity,
        vec3.subtract(carrierPlace, place, carrierPlace),
        (1 - kept) / elapsedMs,
      )
  }
  if (vec3.squaredLength(carrierVelocity) === 0) return
  const drawn = placeOf(layout, own.eid)
  displace(displaced, own.eid, vec3.scaleAndAdd(drawn, drawn, carrierVelocity, restTime - ownTime))
}

// The plugin's front door for shot reports: all that they use of it beyond its public calls.
import { rewindError } from '../check.ts'
import type { Combat, ShotWatcher } from '../combat/state.ts'
import type { Occluder, Scene } from '../query/scene.ts'
import { reportError } from '../room.ts'
import { roomOf } from './create.ts'
import type { RewindCore } from './types.ts'

export type { Counters } from '../combat/counters.ts'
export { type Fairness, fairnessSchema } from '../combat/fairness.ts'
export { recordsOf } from '../combat/lives.ts'
export { PATTERNS } from '../combat/pattern.ts'
export { type Aim, DENIALS, REJECTIONS, type Shot, type ShotHit, type ShotResult } from '../combat/shot.ts'
export type { Combat } from '../combat/state.ts'
export { checkWeapon, damageOf, MAX_RANGE, type WeaponOptions, type WeaponSpec } from '../combat/weapon.ts'
export { hasRecord, MAX_TICK_RATE, rigOf, slotOf } from '../components/BoneHistory.ts'
export { CONTINUES, DEAD, type Frame, INVULNERABLE } from '../components/Frame.ts'
export {
  type Body,
  type BonePose,
  bodyAt,
  boneNamed,
  boneOf,
  type Picture,
  type Shift,
  showPose,
} from '../query/body.ts'
export { canMeet } from '../query/broad.ts'
export { ALL_LAYERS, aimRay, type Cast, closeCast, type Hit, openCast } from '../query/cast.ts'
export { type Flight, STRETCH_MS } from '../query/flight.ts'
export { frameAhead, type Moment, momentAt, presentFrame } from '../query/moment.ts'
export { hitPerEntity } from '../query/queries.ts'
export type { Occluder, Scene, Wall } from '../query/scene.ts'
export type { Clamp, View } from '../timing/view.ts'
export { createRewindCore } from './create.ts'
export type { RewindCore } from './types.ts'

/** What a watcher of shots is given. */
export interface WatchedRoom {
  /** For reading only. */
  combat: Combat
  /** Tells the game of a fault without stopping the tick. */
  reportError(sentence: string, cause: unknown): void
}

/** Hears what the room's queries find. */
interface QueryWatcher {
  onWall(question: Parameters<Occluder>, answer: ReturnType<Occluder>): void
  onCandidate: Scene['onCandidate']
}

/** Has one watcher follow a room's shots and queries, until the returned function is called. */
export function watchShots(rewind: RewindCore, start: (room: WatchedRoom) => ShotWatcher & QueryWatcher): () => void {
  const room = roomOf(rewind)
  if (room.watcher) throw rewindError('this room is being recorded already. Share that recorder, or stop it first.')
  const watcher = start({ combat: room, reportError: (sentence, cause) => reportError(room, sentence, cause) })
  const { occluder } = room
  room.watcher = watcher
  room.onCandidate = watcher.onCandidate
  if (occluder)
    room.occluder = (...question) => {
      const answer = occluder(...question)
      watcher.onWall(question, answer)
      return answer
    }
  return () => {
    if (room.watcher !== watcher) return
    room.watcher = room.onCandidate = undefined
    room.occluder = occluder
  }
}

/** Records a frame under exactly this time, however close it is to the last. */
export function recordFrameAt(rewind: RewindCore, time: number): void {
  roomOf(rewind).tickTime.dueAt = time
  rewind.systems.SnapshotCommit(rewind.systems.MovementCommit(undefined))
}

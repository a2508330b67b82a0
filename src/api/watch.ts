// All that shot reports need of a room beyond its public calls.
import { rewindError } from '../check.ts'
import type { Combat, ShotWatcher } from '../combat/state.ts'
import type { Occluder, Scene } from '../query/scene.ts'
import { reportError } from '../room.ts'
import { roomOf } from './create.ts'
import type { RewindCore } from './types.ts'

/** What a watcher of shots is given. */
export interface Watch {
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
export function watchShots(rewind: RewindCore, start: (watch: Watch) => ShotWatcher & QueryWatcher): () => void {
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

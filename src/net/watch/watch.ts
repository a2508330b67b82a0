// One connection's watch: where it is on a tape, and the watcher's own events, which wait for its return.
import type { ToldEvent } from '../events/log.ts'
import type { WorldState } from '../replication/archive.ts'
import type { Baselines } from '../replication/baselines.ts'
import type { Tape, TapeTick, TapeView } from './tape.ts'

/** A connection that is being shown a tape. Each call of `watch` makes a new one. */
export interface Watch {
  /** The count of this connection's cuts when it began. */
  readonly id: number
  readonly tape: Tape
  readonly agoMs: number
  /** When this connection last stopped playing. */
  readonly since: number
  /** What its last snapshot showed of the watched entity and of the rest; undefined before the first. */
  tick: TapeTick | undefined
  view: TapeView | undefined
  readonly state: WorldState
  readonly baselines: Baselines
  /** The shots that counted up to this time have been sent. */
  shotsUntil: number
  /** The watcher's own reliable events that no tape has shown it, by number. */
  readonly held: Map<number, ToldEvent>
  /** Any other reliable event up to this number has been sent to it before. */
  sentUntil: number
}

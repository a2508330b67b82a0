// All that the net driver needs of a room beyond its public calls.
import { isFromLastLife } from '../combat/lives.ts'
import type { PingRow } from '../components/PingStat.ts'
import type { Scene } from '../query/scene.ts'
import { type DriverHooks, reportError } from '../room.ts'
import { stampTick } from '../systems/MovementCommit.ts'
import { roomOf } from './create.ts'
import { carryPing } from './ping.ts'
import type { RewindCore } from './types.ts'

/** The plugin, as the net driver uses it. */
export interface DriverApi {
  /** For reading only. */
  readonly scene: Scene
  /** Has the systems call `hooks`, until the returned function is called. Frames are then `leastStepMs` apart or more. */
  attach(hooks: DriverHooks, leastStepMs: number): () => void
  /** Decides the time of the tick that is starting, under which it will be recorded. */
  stampTick(): number
  /** Whether `HitscanConfirm` was the last system to run. */
  hasConfirmed(): boolean
  /** Whether an armed entity has respawned, and a shot that arrives then would draw on its new life's weapon. */
  drawsOnNewLife(eid: number, arrival: number): boolean
  /** Moves a player's row of `PingStat` to its entity, or, with none, out of the room. */
  carryPing(row: PingRow, eid: number | undefined): void
  /** Tells the game of a fault without stopping the tick. */
  reportError(sentence: string, cause: unknown): void
}

/** Throws unless `rewind` is what `createRewind` returned. */
export function driverApiOf(rewind: RewindCore): DriverApi {
  const room = roomOf(rewind)
  return {
    scene: room,
    attach(hooks, leastStepMs) {
      room.leastStepMs = leastStepMs
      room.drivers = [...room.drivers, hooks]
      return () => {
        room.drivers = room.drivers.filter((other) => other !== hooks)
      }
    },
    stampTick: () => stampTick(room),
    hasConfirmed: () => room.lastSystem === 'HitscanConfirm',
    drawsOnNewLife: (eid, arrival) =>
      room.specs[eid] !== undefined &&
      room.weapon.respawnedAt[eid] > -Infinity &&
      !isFromLastLife(room, { viewer: eid, arrival, rttMs: room.ping.rtt[eid] }),
    carryPing: (row, eid) => carryPing(room, row, eid),
    reportError: (sentence, cause) => reportError(room, sentence, cause),
  }
}

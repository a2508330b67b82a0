// Takes in the contents of each snapshot as it arrives. Nothing reaches the game's world until the next `update`.
import { createEventKinds, readReliableEvent } from '../events/wire.ts'
import { takeWatched } from './deliver.ts'
import { type ClientDriver, disconnect } from './driver.ts'
import type { Effects } from './effects.ts'
import { cutEvents, receiveEvents, receiveReliableEvent } from './event-receiver.ts'
import type { SnapshotReader } from './session.ts'
import { readSnapshot, resetTimelines } from './timelines.ts'
import { createWatching, noteWatchedSnapshot } from './watching.ts'

/** A page that is not drawing keeps this much more than the view delay. */
const UNDRAWN_MS = 1000

/** Makes the reader for the client whose driver `driverOf` will give. */
export function createSnapshotReader(effects: Effects, driverOf: () => ClientDriver): SnapshotReader {
  const { settings, receiver } = effects
  const { timelines } = effects.mirror
  const eventKinds = createEventKinds(settings.protocol)

  /** The earliest moment that may still be drawn, once a snapshot of `time` has come. */
  function oldestDrawn(time: number): number {
    const clock = driverOf().session?.clock
    return clock ? Math.max(effects.watching?.restTime ?? clock.time, time - clock.viewDelayMs - UNDRAWN_MS) : 0
  }

  return {
    eventKinds,
    cut(cuts, past) {
      resetTimelines(timelines)
      cutEvents(receiver, past ? cuts : 0)
      effects.watching = past && createWatching(effects.displaced, past)
      effects.isCutDue = true
    },
    readState(bytes, snapshot, time, past) {
      if (settings.replica) return settings.replica.read(bytes, snapshot, time) ? undefined : 'stale'
      const refusal = readSnapshot(timelines, bytes, snapshot, time, oldestDrawn(time))
      if (!refusal && past && effects.watching) noteWatchedSnapshot(effects.watching, timelines, snapshot, past)
      return refusal
    },
    takeWatched: (session) => effects.watching && takeWatched(session, effects, driverOf().drops),
    takeEvents: (events, time) => receiveEvents(receiver, events, oldestDrawn(time)),
    takeReliableEvent(bytes, newestTime) {
      const event = readReliableEvent(bytes, eventKinds, newestTime)
      if (!event) driverOf().drops.malformed++
      else if (!receiveReliableEvent(receiver, event)) disconnect(driverOf(), 'backlog')
    },
  }
}

import { check, rewindError } from '../check.ts'
import { fairnessSchema } from '../combat/fairness.ts'
import { drop, pickUp, weaponsOf } from '../combat/inventory.ts'
import { fire, select } from '../combat/trigger.ts'
import { startReload } from '../combat/weapon-table.ts'
import { slotOf } from '../components/BoneHistory.ts'
import type { RewindOptions } from '../options.ts'
import { presentFrame } from '../query/moment.ts'
import { createRoom, type Room } from '../room.ts'
import { HitscanConfirm } from '../systems/HitscanConfirm.ts'
import { MovementCommit } from '../systems/MovementCommit.ts'
import { RewindQuery } from '../systems/RewindQuery.ts'
import { SnapshotCommit } from '../systems/SnapshotCommit.ts'
import { viewOf } from '../timing/view.ts'
import { arm, defineRig, extentOf, kill, respawn, teleport, track, untrack } from './entities.ts'
import { reportEcho, reportRtt } from './ping.ts'
import { boneAt, catchUp, overlapSphere, raycastAll, sweep } from './queries.ts'
import type { RewindCore, System } from './types.ts'

const rooms = new WeakMap<RewindCore['components'], Room>()

/** The state behind a `rewind`. The other entry points go through `driver.ts` and `reports.ts` instead. */
export function roomOf(rewind: RewindCore): Room {
  const room = rooms.get(rewind?.components)
  if (room) return room
  throw rewindError('this needs the object that createRewind or createRewindCore returned.')
}

/** An id may have come from a client. One that is no number must not name a property of an array, as "length" would. */
export const idOf = (eid: number): number => (typeof eid === 'number' || eid === undefined ? eid : NaN)

/**
 * Lag compensation that is tied to no bitecs world, for any other game, as one on bitecs 0.3. The game calls
 * `untrack` whenever it removes an entity.
 */
export function createRewindCore(options: RewindOptions): RewindCore {
  const room = createRoom(options)
  const { history } = room
  const components = { BoneHistory: history, Hitbox: room.hitbox, PingStat: room.ping, Weapon: room.weapon }
  rooms.set(components, room)

  let isRunning = false
  const system =
    (run: (room: Room) => void): System =>
    (world) => {
      if (isRunning || history.isPosing)
        throw rewindError('a system was called from a hook or a pose writer. Call the systems from the tick alone.')
      isRunning = true
      try {
        run(room)
      } finally {
        isRunning = false
      }
      rewind.results = room.results
      rewind.impacts = room.impacts
      rewind.time = presentFrame(history).time
      return world
    }

  // Plain fields, not getters, so that all rooms share one layout and calls on them stay fast.
  const rewind: { -readonly [Key in keyof RewindCore]: RewindCore[Key] } = {
    components,
    systems: {
      MovementCommit: system(MovementCommit),
      SnapshotCommit: system(SnapshotCommit),
      RewindQuery: system(RewindQuery),
      HitscanConfirm: system(HitscanConfirm),
    },
    options: room.options,
    results: room.results,
    impacts: room.impacts,
    time: NaN,
    counters: room.counters,
    fairness: room.fairness,

    defineRig: (rig, write) => defineRig(room, rig, write),
    track: (eid, rig, trackOptions) => track(room, idOf(eid), rig, trackOptions),
    untrack: (eid) => untrack(room, idOf(eid)),
    teleport: (eid) => teleport(room, idOf(eid)),
    kill: (eid) => kill(room, idOf(eid)),
    respawn: (eid) => respawn(room, idOf(eid)),
    extentOf: (eid) => extentOf(room, idOf(eid)),
    cutsOf: (eid) => history.slots.cuts[slotOf(history, idOf(eid))],

    equip: (eid, weapon) => arm(room, idOf(eid), weapon),
    weaponsOf: (eid) => weaponsOf(room, idOf(eid)),
    pickUp: (eid, weapon, index) => pickUp(room, idOf(eid), weapon, index),
    drop: (eid, index) => drop(room, idOf(eid), index),
    select: (eid, index) => select(room, idOf(eid), index),
    reload: (eid) => startReload(room, idOf(eid), room.options.now()),
    reportRtt: (eid, rttMs) => reportRtt(room, idOf(eid), rttMs),
    reportEcho: (eid, echo) => reportEcho(room, idOf(eid), echo),
    fire: (eid, aim, sight) => fire(room, idOf(eid), aim, sight),
    setFairness: (rules) => {
      Object.assign(room.fairness, check('the rules of fairness', fairnessSchema, { ...room.fairness, ...rules }))
    },

    viewOf: (eid, sight) => viewOf(room.ping, idOf(eid), room.options, sight),
    raycast: (time, origin, direction, filter) => sweep(room, 'raycast', time, origin, direction, 0, filter),
    raycastAll: (time, origin, direction, filter) => raycastAll(room, time, origin, direction, filter),
    sweepSphere: (time, origin, direction, radius, filter) =>
      sweep(room, 'sweepSphere', time, origin, direction, radius, filter),
    overlapSphere: (time, center, radius, filter) => overlapSphere(room, time, center, radius, filter),
    catchUp: (time, origin, velocity, filter) => catchUp(room, time, origin, velocity, filter),
    boneAt: (time, eid, bone) => boneAt(room, time, idOf(eid), bone),
  }
  return rewind
}

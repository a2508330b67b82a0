// Ties events to a server: who may know of an entity, and the events that tell of a projectile.

import { check, rewindError, whole } from '../../check.ts'
import type { ShotResult } from '../../combat/shot.ts'
import { clamp } from '../../geometry/vector.ts'
import { LEAVE_MUZZLE, MAX_AHEAD_MS, TAKE_OVER } from '../events/launch.ts'
import { liveSlotOf, replicate } from '../replication/entities.ts'
import type { Driver } from './driver.ts'
import { type EventHost, emitEvent } from './event-sender.ts'
import { endSession } from './session.ts'
import type { Connection } from './types.ts'

/** What events need to know of a driver, which may not be made yet. */
export function eventHostOf(
  { rewind, settings }: Pick<Driver, 'rewind' | 'settings'>,
  driver: () => Driver,
): EventHost {
  let isAsking = false
  /** The game's own answer: the fog shows whatever is new. An event that `relevant` emits must not ask it again. */
  function isRelevant(connection: Connection, eid: number): boolean {
    if (!settings.relevant) return true
    if (isAsking) return false
    isAsking = true
    const answer = Boolean(settings.relevant(connection, eid))
    isAsking = false
    return answer
  }
  return {
    rewind,
    connections: () => driver().connections,
    lifeOf(eid) {
      if (settings.replicator) return 0
      const { entities } = driver().replication
      return entities.slots.life[liveSlotOf(entities, eid)]
    },
    look(connection) {
      if (!settings.replicator) driver().replication.look(connection)
    },
    mayKnow: (connection, eid) =>
      settings.replicator
        ? connection.entity === eid || isRelevant(connection, eid)
        : driver().replication.mayKnow(connection, eid, isRelevant),
    isAmong: (connection, eid, to) => driver().replication.isAmong(connection, eid, to),
    onBacklog(connection) {
      for (const session of driver().sessions) if (session.connection === connection) endSession(session, 'backlog')
    },
  }
}

/** Replicates a shot's projectile, and tells its shooter which it is and the others where it started. */
export function launch(driver: Driver, eid: number, result: ShotResult, pellet = 0): void {
  if (!(result?.projectiles?.length > 0))
    throw rewindError('launch got no result with projectiles. Give it one of rewind.results, from a projectile weapon.')
  const flight = result.projectiles[check('the pellet to launch', whole(0, result.projectiles.length - 1), pellet)]
  replicate(driver.replication.entities, eid)
  const { shooter, id: shot, origin } = result
  const owner = shot === undefined ? undefined : driver.owners.get(shooter)?.connection
  const aheadMs = clamp(flight.time - result.time, 0, MAX_AHEAD_MS)
  // The muzzle would give away a shooter who is hidden.
  emitEvent(
    driver.events,
    LEAVE_MUZZLE,
    eid,
    { shooter, x: origin[0], y: origin[1], z: origin[2], aheadMs },
    (connection, [, knownShooter]) => connection !== owner && knownShooter !== undefined,
  )
  if (owner) emitEvent(driver.events, TAKE_OVER, eid, { shot, pellet }, (connection) => connection === owner)
}

// Makes an entity the projectile of a shot.

import { addComponent } from 'bitecs'
import { flownToImpact, type ShotResult } from '../../api/driver.ts'
import { check, rewindError, whole } from '../../check.ts'
import { clamp } from '../../geometry/vector.ts'
import { LEAVE_MUZZLE, MAX_AHEAD_MS, pointFields, TAKE_OVER } from '../events/launch.ts'
import { emitEvent } from '../events/log.ts'
import { liveNetIdOf, replicate } from '../replication/entities.ts'
import type { Driver } from './driver.ts'
import { holderOf } from './flights.ts'

/** Replicates a shot's projectile, and tells its shooter which it is and the others where it started. */
export function launch(driver: Driver, eid: number, result: ShotResult, pellet = 0): void {
  if (!(result?.projectiles?.length > 0))
    throw rewindError('launch got no result with projectiles. Give it one of rewind.results, from a projectile weapon.')
  const flight = result.projectiles[check('the pellet to launch', whole(0, result.projectiles.length - 1), pellet)]
  const { entities, layout } = driver.replication
  replicate(entities, eid)
  entities.table.isLaunched[liveNetIdOf(entities, eid)] = 1
  const { shooter, id: shot, origin } = result
  driver.fog?.launch(eid, shooter)
  const owner = shot === undefined ? undefined : driver.roster.owners.get(shooter)?.connection
  const aheadMs = clamp(flight.time - result.time, 0, MAX_AHEAD_MS)
  if (flownToImpact.has(flight)) {
    // The library moves this entity, and clients are sent its place only if it has the component.
    if (layout.position) addComponent(entities.world, eid, layout.position.component)
    driver.flights.add({
      eid,
      birth: holderOf(entities, eid).birth,
      shooter: holderOf(entities, shooter),
      owner,
      shot: shot ?? 0,
      pellet,
      flight,
      target: undefined,
      recordsAtEnd: 0,
    })
  }
  // The muzzle would give away a shooter who is hidden.
  emitEvent(
    driver.events,
    LEAVE_MUZZLE,
    eid,
    { shooter, ...pointFields(layout, origin), aheadMs },
    (connection, [, knownShooter]) => connection !== owner && knownShooter !== undefined,
  )
  if (owner) emitEvent(driver.events, TAKE_OVER, eid, { shot, pellet }, (connection) => connection === owner)
}

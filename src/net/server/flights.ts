// Keeps the entity of each projectile that the library flies at its flight's place, and removes it after the impact.
import { removeEntity } from 'bitecs'
import type { Flight } from '../../api/driver.ts'
import { IMPACT, pointFields } from '../events/launch.ts'
import { type EventLog, emitEvent } from '../events/log.ts'
import { type Entities, liveNetIdOf } from '../replication/entities.ts'
import type { Replication } from '../replication/index.ts'
import { refreshColumns } from '../state/layout.ts'
import { setPlace } from '../state/place.ts'
import type { Connection } from './types.ts'

/** One holder of an entity id. */
interface Holder {
  readonly eid: number
  readonly birth: number | undefined
}

/** A launched entity whose flight the plugin keeps up to date. */
export interface FlownEntity extends Holder {
  readonly flight: Flight
  readonly shooter: Holder
  /** The connection that fired it, and its number for the shot. */
  readonly owner: Connection | undefined
  readonly shot: number
  readonly pellet: number
  /** What it struck, and how many records have shown it at its end. */
  target: Holder | undefined
  recordsAtEnd: number
}

/** The present holder of an id. */
export const holderOf = (entities: Entities, eid: number): Holder => ({
  eid,
  birth: entities.table.birth[liveNetIdOf(entities, eid)],
})

/** A holder's id, while it is replicated. */
const idOf = (entities: Entities, holder: Holder | undefined): number | undefined =>
  holder?.birth !== undefined && holderOf(entities, holder.eid).birth === holder.birth ? holder.eid : undefined

/** Writes each flight's place to its entity. Call it before a frame's fields are recorded. */
export function placeFlights(flights: Set<FlownEntity>, { entities, layout }: Replication): void {
  if (flights.size === 0) return
  refreshColumns(layout)
  for (const flown of flights) {
    const { eid, flight } = flown
    if (idOf(entities, flown) === undefined) continue
    setPlace(layout, eid, flight.position)
    if (flight.status !== 'flying' && flown.recordsAtEnd++ === 0 && flight.hit)
      flown.target = holderOf(entities, flight.hit.entity)
  }
}

/**
 * Ends the flight of each entity that the game has removed, and removes each entity whose flight has ended. That rests at
 * its end for `ticksPerSnapshot` first, so that a snapshot shows it there before it explodes.
 */
export function endFlights(
  flights: Set<FlownEntity>,
  replication: Replication,
  log: EventLog,
  ticksPerSnapshot: number,
): void {
  for (const flown of flights) {
    const isThere = idOf(replication.entities, flown) !== undefined
    if (isThere && flown.recordsAtEnd <= ticksPerSnapshot) continue
    flights.delete(flown)
    if (isThere) explode(flown, replication, log)
    else if (flown.flight.status === 'flying') flown.flight.status = 'spent'
  }
}

function explode(flown: FlownEntity, { entities, layout }: Replication, log: EventLog): void {
  const { eid, flight, owner, shot, pellet } = flown
  const [shooter, target] = [idOf(entities, flown.shooter), idOf(entities, flown.target)]
  const impact = {
    shooter,
    target,
    ...pointFields(layout, flight.position),
    isSpent: Number(flight.status === 'spent'),
    pellet,
  }
  emitEvent(log, IMPACT, eid, { ...impact, shot: 0 }, (connection) => connection !== owner)
  if (owner) emitEvent(log, IMPACT, eid, { ...impact, shot }, (connection) => connection === owner)
  removeEntity(entities.world, eid)
}

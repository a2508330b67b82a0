// The face that a session shows to the game.

import { addComponent } from 'bitecs'
import { roomOf } from '../../api/create.ts'
import { carryPing } from '../../api/ping.ts'
import { check, oneOf, rewindError } from '../../check.ts'
import { blankVec3, readPoint, type Vec3 } from '../../geometry/vector.ts'
import { allowanceOf } from '../../query/view.ts'
import { encodeMessage, queueLine } from '../wire/stream.ts'
import type { Driver } from './driver.ts'
import { replicate } from './replication/entities.ts'
import { endSession, floorOf, type Session } from './session.ts'
import { sightOf } from './shots.ts'
import type { Connection, ConnectionStats } from './types.ts'

const timeRule = oneOf('echo', 'ping', 'off')

/** Makes a session's `Connection`. */
export function createConnection(driver: Driver, session: Session): Connection {
  let viewpoint: Vec3 | undefined
  return {
    id: session.id,
    identity: session.channel.identity,
    get transport() {
      return session.channel.transport
    },
    get entity() {
      return session.entity
    },
    get inputs() {
      return session.inputs
    },
    get stats() {
      return statsOf(driver, session)
    },
    get rule() {
      return session.rule
    },
    set rule(rule) {
      session.rule = check("a connection's rule", timeRule, rule)
    },
    get viewpoint() {
      return viewpoint
    },
    set viewpoint(given) {
      const point = blankVec3()
      if (given !== undefined && !readPoint(point, given))
        throw rewindError("a connection's viewpoint must be three finite numbers, [x, y, z], or undefined.")
      viewpoint = given && point
    },
    bind(eid) {
      const owner = driver.owners.get(eid)
      if (owner === session || session.hasLeft) return
      if (owner) throw rewindError(`entity ${eid} is bound to connection ${owner.id}. Give each its own entity.`)
      replicate(driver.replication.entities, eid)
      unbind(driver, session)
      driver.owners.set(eid, session)
      session.entity = eid
      carryPingRow(driver, session)
    },
    send: (message) => sendLine(session, encodeMessage(message)),
    view: () => viewOf(driver, session),
    close: (detail = '') => endSession(session, 'kicked', String(detail)),
  }
}

/** Parts a session from its entity. Its waiting shots must not be credited to the next holder of the id. */
export function unbind({ owners, rewind }: Driver, session: Session): void {
  if (session.entity !== undefined) owners.delete(session.entity)
  session.entity = undefined
  carryPing(roomOf(rewind), session.pingRow, undefined)
  for (const shot of session.shots) shot.shooter = undefined
}

/** Puts a session's row of `PingStat` on its entity. `untrack` takes it off again, so each tick asks. */
export function carryPingRow({ rewind }: Driver, { entity, pingRow }: Session): void {
  if (entity === undefined || pingRow.ping === rewind.components.PingStat) return
  carryPing(roomOf(rewind), pingRow, entity)
  addComponent(rewind.world, entity, rewind.components.PingStat)
}

/** Queues a message. A client that has fallen too far behind is removed, since no message may be skipped. */
export function sendLine(session: Session, line: string): void {
  if (!session.ending && !queueLine(session.messages, line)) endSession(session, 'backlog')
}

function viewOf(driver: Driver, session: Session): ReturnType<Connection['view']> {
  const { entity, newestAcked, packets } = session
  if (entity === undefined)
    throw rewindError(`connection ${session.id} has no view, because it has no entity. Call connection.bind first.`)
  const arrival = driver.rewind.options.now()
  const floor = floorOf(session)
  if (floor === -Infinity && session.rule !== 'off') return driver.rewind.viewOf(entity, { arrival })
  // The picture of the latest packet, which is the one that this tick's inputs and messages were chosen from.
  const sight = { arrival, echo: floor, floor }
  const had = { newest: newestAcked, mask: 0 }
  return driver.rewind.viewOf(entity, sightOf(driver, session, { sight, had, packetsBefore: packets }))
}

function statsOf(driver: Driver, session: Session): ConnectionStats {
  const { ping, index } = session.pingRow
  return {
    rttMs: ping.rtt[index],
    jitterMs: ping.jitter[index],
    latenessMs: ping.lateness[index],
    allowanceMs: Math.min(allowanceOf(ping, index, driver.rewind.options), driver.settings.maxAllowanceMs),
    lossDown: session.lossDown,
    lossUp: session.arrivals.loss,
    bytesSent: session.bytesSent,
    bytesReceived: session.bytesReceived,
    sendRate: (1000 * session.sentShare) / (driver.ticksPerSnapshot * driver.tickMs),
    bytesPerSecond: session.bytesPerSecond,
    drops: { ...session.drops },
  }
}

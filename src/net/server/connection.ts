// The face that a session shows to the game.

import { addComponent } from 'bitecs'
import { allowanceOf, type View } from '../../api/driver.ts'
import { check, oneOf, rewindError } from '../../check.ts'
import { blankVec3, readPoint, type Vec3 } from '../../geometry/vector.ts'
import type { Input } from '../protocol.ts'
import { replicate } from '../replication/entities.ts'
import { encodeMessage, MAX_SERVER_MESSAGE } from '../wire/stream.ts'
import type { Driver } from './driver.ts'
import { releasedSighting } from './inputs.ts'
import { sendLine } from './messages.ts'
import { endSession, isAway, type Session } from './session.ts'
import { latestSighting, sightOf } from './sighting.ts'
import type { Connection, ConnectionStats } from './types.ts'

const timeRule = oneOf('echo', 'ping', 'off')

/** A session's `Connection`. It is a class because the engine makes a slow dictionary of an object with its own getters. */
export class SessionConnection implements Connection {
  readonly id: number
  readonly identity: unknown
  readonly #driver: Driver
  readonly #session: Session
  #viewpoint: Vec3 | undefined

  constructor(driver: Driver, session: Session) {
    this.id = session.id
    this.identity = session.channel.identity
    this.#driver = driver
    this.#session = session
  }

  get transport(): Connection['transport'] {
    return this.#session.channel.transport
  }
  get isAway(): boolean {
    return isAway(this.#driver, this.#session)
  }
  get entity(): number | undefined {
    return this.#session.entity
  }
  get inputs(): readonly Input[] {
    return this.#session.inputs
  }
  get stats(): ConnectionStats {
    return statsOf(this.#driver, this.#session)
  }
  get rule(): Connection['rule'] {
    return this.#session.rule
  }
  set rule(rule) {
    this.#session.rule = check("a connection's rule", timeRule, rule)
  }
  get viewpoint(): Connection['viewpoint'] {
    return this.#viewpoint
  }
  set viewpoint(given) {
    const point = blankVec3()
    if (given !== undefined && !readPoint(point, given))
      throw rewindError("a connection's viewpoint must be three finite numbers, [x, y, z], or undefined.")
    this.#viewpoint = given && point
  }

  // A game may pass these on by themselves.
  readonly bind: Connection['bind'] = (eid) => bind(this.#driver, this.#session, eid)
  readonly send: Connection['send'] = (message) =>
    sendLine(this.#driver, this.#session, encodeMessage(message, MAX_SERVER_MESSAGE))
  readonly view: Connection['view'] = (input) => viewOf(this.#driver, this.#session, input)
  readonly close: Connection['close'] = (detail = '') => endSession(this.#session, 'kicked', String(detail))
}

function bind(driver: Driver, session: Session, eid: number): void {
  const owner = driver.owners.get(eid)
  if (owner === session || session.hasLeft) return
  replicate(driver.replication.entities, eid)
  if (owner) unbind(driver, owner)
  unbind(driver, session)
  driver.owners.set(eid, session)
  session.entity = eid
  carryPingRow(driver, session)
}

/** Parts a session from its entity. */
export function unbind({ owners, plugin }: Driver, session: Session): void {
  if (session.entity !== undefined) owners.delete(session.entity)
  session.entity = undefined
  plugin.carryPing(session.pingRow, undefined)
}

/** Puts a session's row of `PingStat` on its entity. `untrack` takes it off again, so each tick asks. */
export function carryPingRow({ rewind, plugin }: Driver, { entity, pingRow }: Session): void {
  if (entity === undefined || pingRow.ping === rewind.components.PingStat) return
  plugin.carryPing(pingRow, entity)
  addComponent(rewind.world, entity, rewind.components.PingStat)
}

function viewOf(driver: Driver, session: Session, input: Input | undefined): View {
  const { id, entity, inputQueue } = session
  if (entity === undefined)
    throw rewindError(`connection ${id} has no view, because it has no entity. Call connection.bind first.`)
  if (input === undefined)
    return driver.rewind.viewOf(entity, sightOf(driver, session, latestSighting(driver, session), 0))
  const index = session.inputs.indexOf(input)
  if (index < 0)
    throw rewindError(
      `view got an input that is not one of connection ${id}'s on this tick. Give it one of connection.inputs itself, not a copy.`,
    )
  return driver.rewind.viewOf(entity, sightOf(driver, session, inputQueue.rows, releasedSighting(inputQueue, index)))
}

function statsOf(driver: Driver, session: Session): ConnectionStats {
  const { ping, index } = session.pingRow
  return {
    rttMs: ping.rtt[index],
    jitterMs: ping.jitter[index],
    latenessMs: ping.lateness[index],
    allowanceMs: Math.min(allowanceOf(ping, index, driver.rewind.options), driver.settings.maxAllowanceMs),
    viewDelayMs: driver.rewind.options.viewDelayMs - ping.viewDelayCut[index],
    lossDown: session.lossDown,
    lossUp: session.arrivals.loss,
    bytesSent: session.bytesSent,
    bytesReceived: session.bytesReceived,
    sendRate: (1000 * session.sentShare) / (driver.ticksPerSnapshot * driver.tickMs),
    bytesPerSecond: session.bytesPerSecond,
    backlogBytes: session.messages.backlog,
    drops: { ...session.drops },
  }
}

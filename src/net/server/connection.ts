// The `Connection` through which the game reads and steers a session.

import { allowanceOf, type View } from '../../api/driver.ts'
import { check, oneOf, rewindError } from '../../check.ts'
import { blankVec3, readPoint, type Vec3 } from '../../geometry/vector.ts'
import type { Input } from '../protocol.ts'
import { replicate } from '../replication/entities.ts'
import { watch } from '../watch/playback.ts'
import { SERVER_MESSAGE, writeMessage } from '../wire/message.ts'
import type { Driver } from './driver.ts'
import { notesOf } from './inputs.ts'
import { backlogOf, sendMessage } from './relay.ts'
import { bind } from './roster.ts'
import { endSession, isAway, type Session } from './session.ts'
import { sightIn } from './shots.ts'
import { latestNote } from './timing.ts'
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
    this.identity = session.link.channel.identity
    this.#driver = driver
    this.#session = session
  }

  get transport(): Connection['transport'] {
    return this.#session.link.channel.transport
  }
  get isAway(): boolean {
    return isAway(this.#driver, this.#session)
  }
  get entity(): number | undefined {
    return this.#session.entity
  }
  get inputs(): readonly Input[] {
    return this.#session.inputs.current
  }
  get stats(): ConnectionStats {
    return statsOf(this.#driver, this.#session)
  }
  get rule(): Connection['rule'] {
    return this.#session.timing.rule
  }
  set rule(rule) {
    this.#session.timing.rule = check("a connection's rule", timeRule, rule)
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

  // These are arrow functions, so that a game can pass one as a callback without binding it.
  readonly bind: Connection['bind'] = (eid) => {
    if (this.#session.hasLeft) return
    replicate(this.#driver.replication.entities, eid)
    bind(this.#driver, this.#driver.roster, this.#session, eid)
  }
  readonly send: Connection['send'] = (message) =>
    sendMessage(this.#driver.relay, this.#session, writeMessage(message, SERVER_MESSAGE))
  readonly view: Connection['view'] = (input) => viewOf(this.#driver, this.#session, input)
  readonly watch: Connection['watch'] = (eid, options) =>
    watch(this.#driver, this.#driver.recorder, this.#session, eid, options)
  readonly close: Connection['close'] = (detail = '') => endSession(this.#session, 'kicked', String(detail))
}

function viewOf(driver: Driver, session: Session, input: Input | undefined): View {
  const { id, entity, inputs, timing, link } = session
  if (entity === undefined)
    throw rewindError(`connection ${id} has no view, because it has no entity. Call connection.bind first.`)
  const index = input === undefined ? Infinity : inputs.current.indexOf(input)
  if (index < 0)
    throw rewindError(
      `view got an input that is not one of connection ${id}'s on this tick. Give it one of connection.inputs itself, not a copy.`,
    )
  const at = notesOf(inputs, index)
  const rows = at < 0 ? latestNote(timing, link, driver.rewind.options.now()) : inputs.rows
  return driver.rewind.viewOf(entity, sightIn(driver, session, rows, Math.max(at, 0)))
}

function statsOf(driver: Driver, session: Session): ConnectionStats {
  const { link } = session
  const { ping, index } = session.timing.player
  return {
    rttMs: ping.rtt[index],
    jitterMs: ping.jitter[index],
    latenessMs: ping.lateness[index],
    allowanceMs: Math.min(allowanceOf(ping, index, driver.rewind.options), driver.settings.maxAllowanceMs),
    viewDelayMs: driver.rewind.options.viewDelayMs - ping.viewDelayCut[index],
    lossDown: link.sent.loss,
    lossUp: link.arrivals.loss,
    bytesSent: link.bytesSent,
    bytesReceived: link.bytesReceived,
    sendRate: (1000 * link.sentShare) / (driver.ticksPerSnapshot * driver.clock.tickMs),
    bytesPerSecond: link.bytesPerSecond,
    backlogBytes: backlogOf(session),
    drops: { ...session.drops },
  }
}

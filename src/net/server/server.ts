import { observe, onRemove, type World } from 'bitecs'
import { rewindError } from '../../check.ts'
import type { Rewind } from '../../plugin.ts'
import type { Events } from '../events/declaration.ts'
import { attach, replicate, unreplicate } from '../replication/entities.ts'
import type { ServerTransport } from '../transport.ts'
import { addDrops, createDrops, type Drops } from '../wire/drops.ts'
import { DISTINCT_MS } from '../wire/serial.ts'
import { encodeMessage, MAX_SERVER_MESSAGE } from '../wire/stream.ts'
import { unbind } from './connection.ts'
import { createDriver, type Driver } from './driver.ts'
import { emitEvent } from './event-sender.ts'
import { launch } from './events.ts'
import { sendLine } from './messages.ts'
import { checkServerOptions } from './options.ts'
import { closeDriver, dispatchShots, dispatchTick, hostOf, postDispatchTick, runStep } from './tick.ts'
import type { Connection, NetServer, NetServerOptions } from './types.ts'

/** Makes the server's side of the net driver for one `rewind`, on whose clock it runs. */
export function createNetServer<Components extends string, Inputs extends string, Declared extends Events>(
  rewind: Rewind,
  options: NetServerOptions<Components, Inputs, Declared>,
): NetServer<Inputs, Declared> {
  const driver = createDriver(rewind, checkServerOptions(options))
  const { replication } = driver
  const stopUnbinding = observe(rewind.world, onRemove(replication.entities.tag), (eid) => {
    const session = driver.owners.get(eid)
    if (session) unbind(driver, session)
  })
  const fireShots = (): void => runStep(driver, 'RewindQuery', dispatchShots)
  const quietTicks = (): number =>
    driver.sessions.reduce(
      (least, { isCutOff, ticksToWait }) => (isCutOff ? least : Math.min(least, ticksToWait)),
      Infinity,
    )
  // Snapshots are told apart by their time, and ticks that catch up may all read the same one from the clock.
  const record: typeof replication.record = (frame) => {
    replication.record(frame)
    for (const session of driver.sessions) session.life = driver.plugin.lifeOf(session.pingRow, session.entity)
  }
  const detach = driver.plugin.attach({ record, cut: replication.cut, fireShots, quietTicks }, DISTINCT_MS)
  const transports = new Set<ServerTransport>()

  return {
    systems: {
      TickDispatch: system(driver, 'TickDispatch', dispatchTick),
      PostTickDispatch: system(driver, 'PostTickDispatch', postDispatchTick),
    },
    get connections() {
      return driver.connections as readonly Connection<Inputs>[]
    },
    get counters() {
      return {
        drops: totalDrops(driver),
        leaves: { ...driver.leaves },
        hitches: driver.hitches,
        outOfRange: replication.outOfRange,
      }
    },
    async listen(transport) {
      if (driver.isClosed) throw rewindError('the server is closed. Make a new one to listen again.')
      if (transports.has(transport))
        throw rewindError('the server already listens on this transport. Call listen once.')
      transports.add(transport)
      try {
        await transport.listen(hostOf(driver))
      } catch (error) {
        transports.delete(transport)
        throw error
      }
      if (!driver.isClosed) return
      await transport.close()
      throw rewindError('the server was closed before it began to listen. Await listen before close.')
    },
    replicate: (eid, given) => replicate(replication.entities, eid, given),
    unreplicate(eid) {
      const owner = driver.owners.get(eid)
      if (owner) throw rewindError(`entity ${eid} is bound to connection ${owner.id}. Bind another to it first.`)
      unreplicate(replication.entities, eid)
    },
    attach: (eid, carrier) => attach(replication.entities, eid, carrier),
    emit: (name, eid, values) => emitEvent(driver.events, name, eid, values),
    launch: (eid, result, pellet) => launch(driver, eid, result, pellet),
    broadcast(message) {
      const line = encodeMessage(message, MAX_SERVER_MESSAGE)
      for (const session of driver.sessions) sendLine(driver, session, line)
    },
    async close() {
      const open = [...transports]
      transports.clear()
      driver.isClosed = true
      // From inside a tick, or a callback, the players leave once that is over.
      if (driver.runningStep || driver.sentTicks < driver.ticks) await undefined
      runStep(driver, 'close', closeDriver)
      detach()
      stopUnbinding()
      replication.close()
      await Promise.all(open.map((transport) => transport.close()))
    },
  }
}

const system =
  (driver: Driver, name: string, step: (driver: Driver) => void) =>
  <Game extends World>(world: Game): Game => {
    runStep(driver, name, step)
    return world
  }

function totalDrops(driver: Driver): Drops {
  const total = createDrops()
  for (const { drops } of [driver, ...driver.sessions]) addDrops(total, drops)
  return total
}

import { observe, onRemove, type World } from 'bitecs'
import { rewindError } from '../../check.ts'
import type { Rewind } from '../../plugin.ts'
import type { Events } from '../events/declaration.ts'
import { emitEvent } from '../events/log.ts'
import { attach, replicate, unreplicate } from '../replication/entities.ts'
import type { ServerTransport } from '../transport.ts'
import { SERVER_MESSAGE, writeMessage } from '../wire/message.ts'
import { DISTINCT_MS } from '../wire/serial.ts'
import { createDriver, type Driver } from './driver.ts'
import { placeFlights } from './flights.ts'
import { closeHandshakes } from './handshakes.ts'
import { hostOf, removeLeavers } from './joining.ts'
import { launch } from './launch.ts'
import { checkServerOptions, type NetServerOptions } from './options.ts'
import { readInbox } from './receive.ts'
import { sendMessage } from './relay.ts'
import { recordCarriers } from './riders.ts'
import { totalDrops, unbind } from './roster.ts'
import { dispatchShots, dispatchTick, postDispatchTick } from './tick.ts'
import { runStep } from './tick-clock.ts'
import type { Connection, NetServer } from './types.ts'

/** Makes the server's side of the net driver for one `rewind`, on whose clock it runs. */
export function createNetServer<Components extends string, Inputs extends string, Declared extends Events>(
  rewind: Rewind,
  options: NetServerOptions<Components, Inputs, Declared>,
): NetServer<Inputs, Declared> {
  const driver = createDriver(rewind, checkServerOptions(options))
  const { replication, roster, clock } = driver
  const stopUnbinding = observe(rewind.world, onRemove(replication.entities.tag), (eid) => {
    const session = roster.owners.get(eid)
    if (session) unbind(driver, roster, session)
  })
  const fireShots = (): void => runStep(clock, 'RewindQuery', () => dispatchShots(driver))
  const quietTicks = (): number =>
    roster.sessions.reduce((least, { link }) => (link.isCutOff ? least : Math.min(least, link.ticksToWait)), Infinity)
  const record: typeof replication.record = (frame) => {
    placeFlights(driver.flights, replication)
    replication.record(frame)
    recordCarriers(driver.carrierPaths, replication, frame.time, driver.plugin.scene.history.frames[0].time)
    driver.fog?.update()
    for (const { shots, timing, entity } of roster.sessions) shots.life = driver.plugin.lifeOf(timing.player, entity)
  }
  const beforeDrop = (eid: number): void => driver.fog?.follow(eid)
  // Snapshots are told apart by their time, and ticks that catch up may all read the same one from the clock.
  const detach = driver.plugin.attach({ record, cut: replication.cut, beforeDrop, fireShots, quietTicks }, DISTINCT_MS)
  const transports = new Set<ServerTransport>()

  return {
    systems: {
      TickDispatch: system(driver, 'TickDispatch', dispatchTick),
      PostTickDispatch: system(driver, 'PostTickDispatch', postDispatchTick),
    },
    get connections() {
      return roster.connections as readonly Connection<Inputs>[]
    },
    get counters() {
      return {
        drops: totalDrops(roster),
        leaves: { ...roster.leaves },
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
      const owner = roster.owners.get(eid)
      if (owner) throw rewindError(`entity ${eid} is bound to connection ${owner.id}. Bind another to it first.`)
      unreplicate(replication.entities, eid)
    },
    attach: (eid, carrier) => attach(replication.entities, eid, carrier),
    emit(name, eid, values) {
      // This is a result's `shooter` once that player has left, and no client may know of it any more.
      if (eid !== -1) emitEvent(driver.events, name, eid, values)
    },
    launch: (eid, result, pellet) => launch(driver, eid, result, pellet),
    broadcast(message) {
      const bytes = writeMessage(message, SERVER_MESSAGE)
      for (const session of roster.sessions) sendMessage(driver.relay, session, bytes)
    },
    async close() {
      const open = [...transports]
      transports.clear()
      driver.isClosed = true
      // From inside a tick, or a callback, the players leave once that is over.
      if (clock.runningStep || clock.endedTicks < clock.ticks) await undefined
      runStep(clock, 'close', () => {
        readInbox(driver)
        removeLeavers(driver)
        closeHandshakes(driver.handshakes)
      })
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
    runStep(driver.clock, name, () => step(driver))
    return world
  }

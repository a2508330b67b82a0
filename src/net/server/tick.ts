// The driver's three steps in a tick: what the game is handed, which shots are fired, and what is sent.
import { rewindError } from '../../check.ts'
import { stallMsOf } from '../../clock.ts'
import { postEvents } from '../events/log.ts'
import { watchedLoadout } from '../watch/playback.ts'
import { recordTick } from '../watch/recorder.ts'
import type { Driver } from './driver.ts'
import { endFlights } from './flights.ts'
import { extendHandshakes, serveHandshakes } from './handshakes.ts'
import { releaseInputs, skipInputs } from './inputs.ts'
import { admit, removeLeavers } from './joining.ts'
import { actInOrder, nextShotInput } from './order.ts'
import { readInbox } from './receive.ts'
import { chargeSenders } from './relay.ts'
import { carryPingRow } from './roster.ts'
import { sendTick } from './send.ts'
import { noticeStall } from './tick-clock.ts'
import { reportRoundTrip } from './timing.ts'
import { loadoutOf, sendWeapons } from './weapons.ts'

const HITCH_MS = 5000

/** The work of `TickDispatch`. */
export function dispatchTick(driver: Driver): void {
  const { clock, roster } = driver
  readInbox(driver)
  const now = driver.plugin.stampTick()
  const gapMs = now - clock.tickAt
  noticeStall(clock, now)
  clock.tickAt = now
  clock.ticks++
  if (gapMs > stallMsOf(clock.tickMs)) pauseTimeouts(driver, gapMs)
  chargeSenders(driver.relay)

  removeLeavers(driver)
  serveHandshakes(driver.handshakes, (channel, hello, token) => admit(driver, channel, hello, token))
  for (const session of roster.sessions) {
    carryPingRow(driver, session)
    reportRoundTrip(driver, session.timing, session.link)
    if (session.watch) skipInputs(session.inputs)
    actInOrder(driver, session, true)
    session.shots.beforeInputs = session.shots.received - session.shots.waiting.length
    releaseInputs(session.inputs, clock, nextShotInput(session), session.drops)
  }
}

/** Clients are not to blame for the server's silence, so their time-outs stand still through it. */
function pauseTimeouts(driver: Driver, gapMs: number): void {
  const { clock, settings } = driver
  extendHandshakes(driver.handshakes, gapMs)
  for (const { link } of driver.roster.sessions) {
    link.heardAt = Math.min(link.heardAt + gapMs, clock.tickAt)
    link.ackedAt = Math.min(link.ackedAt + gapMs, clock.tickAt)
  }
  if (gapMs <= HITCH_MS || clock.ticks === 1) return
  driver.hitches++
  if (settings.onHitch) settings.onHitch(gapMs)
  else driver.warn('hitch', `${Math.round(gapMs)} ms passed between two ticks. Find what blocked the server.`)
}

/** Hands the plugin the shots whose inputs the game has applied on this tick. It runs as `RewindQuery` begins. */
export function dispatchShots(driver: Driver): void {
  for (const session of driver.roster.sessions) actInOrder(driver, session, false)
}

/** The work of `PostTickDispatch`. */
export function postDispatchTick(driver: Driver): void {
  const { clock } = driver
  const { time } = driver.rewind
  if (clock.endedTicks === clock.ticks || !(time >= clock.tickAt) || !driver.plugin.hasConfirmed())
    throw rewindError(
      'PostTickDispatch ran out of order. The order is TickDispatch, MovementCommit, SnapshotCommit, RewindQuery, HitscanConfirm, PostTickDispatch.',
    )
  clock.endedTicks = clock.ticks
  if (driver.isClosed) return
  driver.replicator.capture?.(time)
  const { sessions } = driver.roster
  endFlights(driver.flights, driver.replication, driver.events, Math.ceil(driver.ticksPerSnapshot))
  postEvents(driver.events, decidedByAll(driver))
  if (driver.recorder.archive || (driver.settings.maxWatchMs > 0 && !driver.settings.replicator))
    recordTick(driver, driver.recorder, (tape) => sessions.some(({ watch }) => watch?.tape === tape))
  if (driver.settings.syncWeapons)
    for (const session of sessions)
      sendWeapons(
        session,
        (session.watch && watchedLoadout(driver, session.watch)) ?? loadoutOf(driver, session.entity),
      )
  for (let index = 0; index < sessions.length; index++)
    if (!sessions[index].ending) sendTick(driver, sessions[index], index)
}

/** The number of the last event of which it is settled, for every player and recorded bot, whether it is told. */
function decidedByAll({ roster, recorder }: Driver): number {
  let least = Infinity
  for (const { events } of roster.sessions) least = Math.min(least, events.decided)
  for (const { events } of recorder.bots.values()) least = Math.min(least, events.decided)
  return least
}

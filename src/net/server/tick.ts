// The driver's steps in a tick: who joins and leaves, what the game is handed, and what is sent.

import { createTransportBound } from '../../api/driver.ts'
import { rewindError } from '../../check.ts'
import { stallMsOf } from '../../clock.ts'
import { closeChannel } from '../faults.ts'
import type { Channel, Host } from '../transport.ts'
import { addDrops } from '../wire/drops.ts'
import { resendChunks } from '../wire/stream.ts'
import { carryPingRow, SessionConnection, unbind } from './connection.ts'
import { type Driver, JOIN_FAILED, noteStall, warn } from './driver.ts'
import {
  type Admit,
  beginHandshake,
  closeHandshakes,
  dismiss,
  extendHandshakes,
  hangUp,
  serveHandshakes,
} from './handshakes.ts'
import { NO_INPUTS, releaseInputs } from './inputs.ts'
import { chargeSenders, deliverMessages } from './messages.ts'
import { createPacer } from './pacer.ts'
import { readInbox, receiveDatagram, reportRoundTrip } from './receive.ts'
import { lastDatagramsOf, sendTick } from './send.ts'
import { createSession, endSession, isAway, type Session } from './session.ts'
import { fireNextShot, lastInputFor, queueVerdicts, shotsFiredBy } from './shots.ts'
import type { LeaveReason } from './types.ts'

const HITCH_MS = 5000

/** What a transport is given to bring channels in. */
export const hostOf = (driver: Driver): Host => ({
  // While a place is held, any request may be from its player.
  isFull: () => isFull(driver) && !driver.sessions.some((session) => isAway(driver, session)),
  accept: (channel) => (driver.isClosed ? hangUp(driver, channel, 'shutdown') : beginHandshake(driver, channel)),
  countDrop: (reason) => void driver.drops[reason]++,
})

const isFull = ({ sessions, settings }: Driver): boolean => sessions.length >= settings.maxPlayers

/** Runs one of the steps below, which call the game and so must not be called by it in turn. */
export function runStep(driver: Driver, name: string, step: (driver: Driver) => void): void {
  if (driver.runningStep)
    throw rewindError(
      `${name} was run from a callback, inside ${driver.runningStep}. Run it from the game's loop alone.`,
    )
  driver.runningStep = name
  try {
    step(driver)
  } finally {
    driver.runningStep = undefined
  }
}

/** The work of `TickDispatch`. */
export function dispatchTick(driver: Driver): void {
  readInbox(driver)
  const now = driver.plugin.stampTick()
  const gapMs = now - driver.tickAt
  const isStall = gapMs > stallMsOf(driver.tickMs)
  if (isStall) noteStall(driver, now)
  driver.tickAt = now
  driver.ticks++
  if (isStall) pauseTimeouts(driver, gapMs)
  chargeSenders(driver)

  const silentSince = now - driver.settings.timeoutMs - driver.settings.resumeMs
  for (const session of driver.sessions) {
    // A player who said goodbye is not waited for.
    const mayResume = driver.settings.resumeMs > 0 && session.lastChunk === undefined
    if (session.isCutOff && !mayResume) endSession(session, 'left')
    if (session.heardAt < silentSince) endSession(session, 'timeout')
    if (driver.isClosed) endSession(session, 'shutdown')
    if (session.ending) removeSession(driver, session, session.ending)
  }
  serveHandshakes(driver, admit)
  for (const session of driver.sessions) {
    carryPingRow(driver, session)
    reportRoundTrip(driver, session)
    // Shots whose inputs were applied on earlier ticks go now, each after the messages that were sent before it.
    if (session.shots.length > 0 || session.inflow.backlog > 0) {
      do deliverMessages(driver, session, shotsFiredBy(session))
      while (fireNextShot(driver, session))
    }
    const queue = session.inputQueue
    queue.credit = Math.min(queue.credit + gapMs / driver.tickMs, queue.mostCredit)
    session.inputs = releaseInputs(queue, driver.inputLayout, lastInputFor(session), session.drops)
  }
}

/** Hands the plugin the shots whose inputs the game has applied on this tick. It runs as `RewindQuery` begins. */
export function dispatchShots(driver: Driver): void {
  for (const session of driver.sessions) while (fireNextShot(driver, session));
}

/** Clients are not to blame for the server's silence: their time-outs stand still through it. */
function pauseTimeouts(driver: Driver, gapMs: number): void {
  extendHandshakes(driver.handshakes, gapMs)
  for (const session of driver.sessions) session.heardAt = Math.min(session.heardAt + gapMs, driver.tickAt)
  if (gapMs <= HITCH_MS || driver.ticks === 1) return
  driver.hitches++
  if (driver.settings.onHitch) driver.settings.onHitch(gapMs)
  else warn(driver, 'hitch', `${Math.round(gapMs)} ms passed between two ticks. Find what blocked the server.`)
}

const admit: Admit = (driver, channel, hello, token) => {
  if (hello.token !== '') {
    const session = driver.sessions.find((each) => each.token === hello.token && !each.ending)
    return session ? void resume(driver, session, channel) : 'timeout'
  }
  if (isFull(driver)) return 'full'
  const session = createSession(driver, channel, token, (made) => new SessionConnection(driver, made))
  listenTo(driver, session)
  setSessions(driver, [...driver.sessions, session])
  // A player whom the game has only half set up cannot play.
  if ((driver.settings.onJoin?.(session.connection) as unknown) === JOIN_FAILED)
    endSession(session, 'kicked', 'It could not set the player up.')
  return undefined
}

/** Moves a session to the channel on which its player has come back. What was measured of the old one no longer holds. */
function resume(driver: Driver, session: Session, channel: Channel): void {
  closeChannel(session.channel, [], driver.report)
  session.channel = channel
  session.isCutOff = false
  session.heardAt = driver.tickAt
  session.pacer = createPacer(driver.mostBytesPerSecond)
  session.rttBound = createTransportBound()
  session.owedBytes = 0
  resendChunks(session.verdicts)
  resendChunks(session.messages)
  listenTo(driver, session)
}

function listenTo(driver: Driver, session: Session): void {
  const { channel } = session
  channel.onMessage = (bytes) => receiveDatagram(driver, session, bytes)
  channel.onClose = () => {
    if (session.channel === channel) session.isCutOff = true
  }
}

function setSessions(driver: Driver, sessions: Session[]): void {
  driver.sessions = sessions
  driver.connections = sessions.map(({ connection }) => connection)
}

function removeSession(driver: Driver, session: Session, ending: { reason: LeaveReason; detail: string }): void {
  const { reason } = ending
  // What a player said before it hung up still counts.
  if (reason === 'left') deliverMessages(driver, session, Infinity)
  session.hasLeft = true
  session.inputs = NO_INPUTS
  setSessions(
    driver,
    driver.sessions.filter((other) => other !== session),
  )
  driver.leaves[reason]++
  addDrops(driver.drops, session.drops)
  const datagrams = session.isCutOff || reason === 'left' ? [] : lastDatagramsOf(session, ending)
  if (datagrams.length > 0 && (reason === 'kicked' || reason === 'backlog')) dismiss(driver, session.channel, datagrams)
  else closeChannel(session.channel, datagrams, driver.report)
  driver.replicator.forget?.(session.connection)
  driver.settings.onLeave?.(session.connection, reason)
  unbind(driver, session)
}

/** The work of `PostTickDispatch`. */
export function postDispatchTick(driver: Driver): void {
  const { time } = driver.rewind
  if (driver.sentTicks === driver.ticks || !(time >= driver.tickAt) || !driver.plugin.hasConfirmed())
    throw rewindError(
      'PostTickDispatch ran out of order. The order is TickDispatch, MovementCommit, SnapshotCommit, RewindQuery, HitscanConfirm, PostTickDispatch.',
    )
  driver.sentTicks = driver.ticks
  if (driver.judged.length > 0) queueVerdicts(driver)
  if (driver.isClosed) return
  driver.fog?.update()
  driver.replicator.capture?.(time)
  for (const session of driver.sessions) if (!session.ending && !session.isCutOff) sendTick(driver, session)
}

/** Removes every player, and ends every handshake. */
export function closeDriver(driver: Driver): void {
  readInbox(driver)
  for (const session of driver.sessions) {
    session.ending ??= { reason: 'shutdown', detail: '' }
    removeSession(driver, session, session.ending)
  }
  closeHandshakes(driver)
}

// The two ends of a tick: who joins and leaves, what the game is handed, and what is sent.
import { roomOf } from '../../api/create.ts'
import { rewindError } from '../../check.ts'
import { stampTick } from '../../systems/MovementCommit.ts'
import type { Channel, Host } from '../transport.ts'
import { addDrops } from '../wire/drops.ts'
import { carryPingRow, createConnection, unbind } from './connection.ts'
import { type Driver, stallMsOf, warn } from './driver.ts'
import { beginHandshake, dismiss, extendHandshakes, hangUp, serveHandshakes } from './handshakes.ts'
import { releaseInputs } from './inputs.ts'
import { receiveDatagram, reportRoundTrip } from './receive.ts'
import { sendSnapshot } from './send.ts'
import { createSession, endSession, type Session } from './session.ts'
import { deliverMessages, fireShots, lastInputFor, sendVerdicts } from './shots.ts'
import type { LeaveReason } from './types.ts'

const HITCH_MS = 5000
/** Handshakes in progress, beyond one for each free place. */
const SPARE_HANDSHAKES = 256

/** What a transport is given to bring channels in. */
export function hostOf(driver: Driver): Host {
  const { handshakes } = driver
  return {
    isFull: () => isFull(driver),
    accept(channel) {
      if (driver.isClosed) hangUp(channel, { reason: 'shutdown', detail: '' })
      else if (handshakes.pending.size < driver.settings.maxPlayers + SPARE_HANDSHAKES)
        // Counted from the last tick, since the next one adds any stall in between.
        beginHandshake(handshakes, channel, driver.tickAt + driver.settings.timeoutMs)
      else {
        handshakes.drops.flood++
        hangUp(channel, { reason: 'full', detail: '' })
      }
    },
  }
}

const isFull = ({ sessions, settings }: Driver): boolean => sessions.length >= settings.maxPlayers

/** The work of `TickDispatch`. */
export function dispatchTick(driver: Driver): void {
  const { settings, handshakes, greeting } = driver
  const now = stampTick(roomOf(driver.rewind))
  const gapMs = now - driver.tickAt
  driver.tickAt = greeting.time = now
  driver.ticks++
  if (gapMs > stallMsOf(driver)) pauseTimeouts(driver, gapMs)

  for (const session of driver.sessions) {
    if (now - session.heardAt > settings.timeoutMs) endSession(session, 'timeout')
    // What a player said before it hung up still counts.
    if (session.ending?.reason === 'left') deliverMessages(driver, session, Infinity)
    if (session.ending) removeSession(driver, session, session.ending.reason, session.ending.detail)
  }
  if (handshakes.pending.size > 0) {
    const refuse = (sentence: string): void => warn(driver, 'protocol', `a client was refused: ${sentence}`)
    serveHandshakes(
      handshakes,
      { isFull: () => isFull(driver), admit: (channel) => admit(driver, channel), refuse },
      greeting,
    )
  }
  for (const session of driver.sessions) {
    carryPingRow(driver, session)
    reportRoundTrip(driver, session)
    session.inputs = releaseInputs(session.inputQueue, gapMs / driver.tickMs, lastInputFor(session), session.drops)
    fireShots(driver, session)
  }
}

/** Clients are not to blame for the server's silence: their time-outs stand still through it. */
function pauseTimeouts(driver: Driver, gapMs: number): void {
  driver.resumedAt = driver.tickAt
  extendHandshakes(driver.handshakes, gapMs)
  for (const session of driver.sessions) session.heardAt = Math.min(session.heardAt + gapMs, driver.tickAt)
  if (gapMs <= HITCH_MS || driver.ticks === 1) return
  driver.hitches++
  if (driver.settings.onHitch) driver.settings.onHitch(gapMs)
  else warn(driver, 'hitch', `${Math.round(gapMs)} ms passed between two ticks. Find what blocked the server.`)
}

function admit(driver: Driver, channel: Channel): void {
  const session = createSession(driver, ++driver.joins, channel, (made) => createConnection(driver, made))
  channel.onMessage = (bytes) => receiveDatagram(driver, session, bytes)
  channel.onClose = () => endSession(session, 'left')
  setSessions(driver, [...driver.sessions, session])
  driver.settings.onJoin?.(session.connection)
}

function setSessions(driver: Driver, sessions: Session[]): void {
  driver.sessions = sessions
  driver.connections = sessions.map(({ connection }) => connection)
}

function removeSession(driver: Driver, session: Session, reason: LeaveReason, detail: string): void {
  const { handshakes } = driver
  if (session.hasLeft) return
  session.hasLeft = true
  session.inputs = []
  setSessions(
    driver,
    driver.sessions.filter((other) => other !== session),
  )
  driver.leaves[reason]++
  addDrops(handshakes.drops, session.drops)
  if (reason === 'kicked' || reason === 'backlog')
    dismiss(handshakes, session.channel, { reason, detail }, driver.tickAt)
  else hangUp(session.channel, { reason, detail })
  driver.replicator.forget?.(session.connection)
  try {
    driver.settings.onLeave?.(session.connection, reason)
  } finally {
    unbind(driver, session)
  }
}

/** The work of `PostTickDispatch`. */
export function postDispatchTick(driver: Driver): void {
  const { time } = driver.rewind
  if (
    driver.sentTicks === driver.ticks ||
    !(time >= driver.tickAt) ||
    roomOf(driver.rewind).lastSystem !== 'HitscanConfirm'
  )
    throw rewindError(
      'PostTickDispatch ran out of order. The order is TickDispatch, MovementCommit, SnapshotCommit, RewindQuery, HitscanConfirm, PostTickDispatch.',
    )
  driver.sentTicks = driver.ticks
  if (driver.isClosed) return
  sendVerdicts(driver)

  driver.fog?.update()
  driver.replicator.capture?.(time)
  for (const session of driver.sessions) if (!session.ending) sendSnapshot(driver, session, time)
}

/** Removes every player, and ends every handshake. */
export function closeDriver(driver: Driver): void {
  driver.isClosed = true
  for (const session of driver.sessions) {
    endSession(session, 'shutdown')
    removeSession(driver, session, session.ending?.reason ?? 'shutdown', session.ending?.detail ?? '')
  }
  for (const [channel, { bye }] of driver.handshakes.pending) {
    if (bye) channel.send(bye)
    hangUp(channel, bye ? undefined : { reason: 'shutdown', detail: '' })
  }
  driver.handshakes.pending.clear()
}

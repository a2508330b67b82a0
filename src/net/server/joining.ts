// How a player joins, comes back and leaves.

import { createTransportBound } from '../../api/driver.ts'
import { isPublicAddress } from '../address.ts'
import { lastPieceOf } from '../channel/lane.ts'
import { LANE, lastPacketsOf, resendQueue } from '../channel/queue.ts'
import { closeChannel } from '../faults.ts'
import type { Channel, Host } from '../transport.ts'
import { type Hello, writeBye } from '../wire/control.ts'
import { addDrops } from '../wire/drops.ts'
import { SessionConnection } from './connection.ts'
import { JOIN_FAILED } from './context.ts'
import type { Driver } from './driver.ts'
import { beginHandshake, dismiss, hangUp, type Refusal } from './handshakes.ts'
import { NO_INPUTS } from './inputs.ts'
import { moveLink } from './link.ts'
import { deliverLastMessages } from './order.ts'
import { receiveDatagram } from './receive.ts'
import { setSessions, unbind } from './roster.ts'
import { createSession, endSession, isSilentSince, type Session } from './session.ts'

/** By default one public address may hold this share of the places, but always enough for a small LAN party. */
const ADDRESS_SHARE = 1 / 4
const LEAST_PLAYERS_PER_ADDRESS = 8

/** What a transport is given to bring channels in. */
export const hostOf = (driver: Driver): Host => ({
  // A full room still accepts channels while it expects a player back, since only the hello shows who is asking.
  isFull: () => isFull(driver) && !driver.roster.sessions.some(({ link }) => isSilentSince(driver, link, link.ackedAt)),
  accept(channel) {
    if (driver.isClosed) hangUp(driver.handshakes, channel, 'shutdown')
    else beginHandshake(driver.handshakes, channel)
  },
  countDrop: (reason) => void driver.roster.drops[reason]++,
})

const isFull = ({ roster, settings }: Driver): boolean => roster.sessions.length >= settings.maxPlayers

/** Whether a newcomer's address has all the players that it may. A game with logins has a better way to tell people apart. */
function hasUsedItsShare({ roster, settings }: Driver, { address, identity }: Channel): boolean {
  if (address === undefined || !isPublicAddress(address)) return false
  const share = Math.max(Math.floor(settings.maxPlayers * ADDRESS_SHARE), LEAST_PLAYERS_PER_ADDRESS)
  const most = settings.maxPlayersPerAddress ?? (identity === undefined ? share : Infinity)
  return roster.sessions.filter(({ joinedFrom }) => joinedFrom === address).length >= most
}

/** Gives a channel a session, or returns why not. `token` is a new secret, and the hello may hold an earlier one. */
export function admit(driver: Driver, channel: Channel, hello: Hello, token: string): Refusal | undefined {
  const { roster, settings } = driver
  if (driver.isClosed) return 'shutdown'
  if (hello.token !== '') {
    const session = roster.sessions.find((each) => each.token === hello.token && !each.ending)
    return session ? void resume(driver, session, channel) : 'timeout'
  }
  if (isFull(driver)) return 'full'
  if (hasUsedItsShare(driver, channel)) {
    driver.warn(
      'address',
      `a player was turned away because ${channel.address} has its share of the places. If that address is a proxy or a large LAN party, raise "maxPlayersPerAddress".`,
    )
    return 'full'
  }
  const id = ++roster.joins
  const session = createSession(driver, { id, token, channel }, (made) => new SessionConnection(driver, made))
  session.events.decided = driver.events.postedCount
  listenTo(driver, session)
  setSessions(roster, [...roster.sessions, session])
  // A player whom the game has only half set up cannot play.
  if ((settings.onJoin?.(session.connection) as unknown) === JOIN_FAILED)
    endSession(session, 'kicked', 'It could not set the player up.')
  return undefined
}

function resume(driver: Driver, session: Session, channel: Channel): void {
  closeChannel(session.link.channel, [], driver.report)
  moveLink(driver, session.link, channel)
  session.timing.rttBound = createTransportBound()
  resendQueue(session.queue)
  listenTo(driver, session)
}

function listenTo(driver: Driver, session: Session): void {
  const { link } = session
  const { channel } = link
  channel.onMessage = (bytes) => receiveDatagram(driver, session, bytes)
  channel.onClose = () => {
    if (link.channel === channel) link.isCutOff = true
  }
}

/** Removes the sessions that were ended, have lost their channel for good, or have been silent for too long. */
export function removeLeavers(driver: Driver): void {
  const { timeoutMs, resumeMs } = driver.settings
  for (const session of driver.roster.sessions) {
    // A player who said goodbye is not waited for.
    const mayResume = resumeMs > 0 && session.lastPiece === undefined
    if (session.link.isCutOff && !mayResume) endSession(session, 'left')
    if (driver.clock.tickAt - session.link.heardAt > timeoutMs + resumeMs) endSession(session, 'timeout')
    if (driver.isClosed) endSession(session, 'shutdown')
    if (session.ending) removeSession(driver, session, session.ending)
  }
}

function removeSession(driver: Driver, session: Session, ending: NonNullable<Session['ending']>): void {
  const { roster } = driver
  const { channel, isCutOff } = session.link
  const { reason } = ending
  if (reason === 'left') deliverLastMessages(driver, session)
  session.hasLeft = true
  for (let count = session.shots.waiting.length; count > 0; count--) driver.plugin.countRejection('removed')
  session.inputs.current = NO_INPUTS
  setSessions(
    roster,
    roster.sessions.filter((other) => other !== session),
  )
  roster.leaves[reason]++
  addDrops(roster.drops, session.drops)
  const datagrams = isCutOff || reason === 'left' ? [] : lastDatagramsOf(session, ending)
  if (datagrams.length > 0 && (reason === 'kicked' || reason === 'backlog'))
    dismiss(driver.handshakes, channel, datagrams)
  else closeChannel(channel, datagrams, driver.report)
  driver.replicator.forget?.(session.connection)
  driver.settings.onLeave?.(session.connection, reason)
  unbind(driver, roster, session)
}

/** The datagrams that end a session: the verdicts and messages that it may not have had, and then why it ended. */
function lastDatagramsOf({ queue }: Session, { reason, detail }: NonNullable<Session['ending']>): Uint8Array[] {
  if (reason !== 'kicked' && reason !== 'shutdown') return [writeBye({ reason, detail })]
  const packets = lastPacketsOf(queue, [LANE.verdicts, LANE.messages])
  return [...packets, writeBye({ reason, detail, lastPiece: lastPieceOf(queue.sending[LANE.messages]) })]
}

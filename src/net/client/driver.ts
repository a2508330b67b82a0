// A client's life: the handshake, each datagram that arrives, coming back on a new channel, and the end.

import { rewindError } from '../../check.ts'
import { hasPieces, lastPieceOf } from '../channel/lane.ts'
import { LANE, lastPacketsOf, readLastPacket, receiveSection, resendQueue } from '../channel/queue.ts'
import { closeChannel, type ReportFault, sendOn } from '../faults.ts'
import type { InputLayout } from '../state/input.ts'
import { type Channel, type ClientTransport, ConnectError, MAX_PACKET_BYTES } from '../transport.ts'
import { type Bye, helloOf, KIND, mismatchOf, readBye, readGreeting, writeBye, writeHello } from '../wire/control.ts'
import { createDrops, type DropReason, type Drops } from '../wire/drops.ts'
import type { WireFrame } from '../wire/frame.ts'
import type { ClientSettings } from './options.ts'
import { createSender, type Sender, writePacket } from './send.ts'
import { type ClientSession, createClientSession, receiveSnapshot, type SnapshotReader } from './session.ts'
import type { CloseReason, NetClient } from './types.ts'

/** A client, apart from its world. */
export interface ClientDriver {
  readonly settings: ClientSettings
  readonly inputLayout: InputLayout
  readonly snapshotReader: SnapshotReader
  readonly report: ReportFault
  state: NetClient['state']
  /** Whether it was ever connected. Until then it has put nothing in the world, and so may try again. */
  hasJoined: boolean
  transport: ClientTransport | undefined
  /** Aborts when the client is closed, which ends the transport's tries. */
  dialling: AbortController
  channel: Channel | undefined
  /** A channel is open once a snapshot has come on it, and only then may packets be sent. */
  channelState: 'greeting' | 'open' | 'closed'
  session: ClientSession | undefined
  readonly sender: Sender
  /** The frame on screen; undefined before the first. */
  drawn: WireFrame | undefined
  /** Ends the wait of `connect`. */
  settle: ((error?: ConnectError) => void) | undefined
  /** The server's bye, while the messages that it has overtaken are awaited. */
  bye: Bye | undefined
  /** Why a client that had joined was closed, until the game is told. */
  closing: { reason: CloseReason; detail: string } | undefined
  heardAt: number
  updatedAt: number
  /** No new channel is asked for before this. */
  retryAt: number
  bytesSent: number
  bytesReceived: number
  readonly drops: Drops
}

/** A page that has stopped drawing, as a hidden tab does, still answers this often and so stays in the game. */
const KEEP_ALIVE_MS = 200
/** A try at reconnecting has this long before another is begun beside it. */
const ATTEMPT_MS = 4000
/** The pause after one that failed. */
const RETRY_MS = 500

/** A client that has not begun to connect. */
export const createClientDriver = (
  given: Pick<ClientDriver, 'settings' | 'inputLayout' | 'snapshotReader' | 'report'>,
): ClientDriver => ({
  ...given,
  state: 'idle',
  hasJoined: false,
  transport: undefined,
  dialling: new AbortController(),
  channel: undefined,
  channelState: 'closed',
  session: undefined,
  sender: createSender(given.inputLayout),
  drawn: undefined,
  settle: undefined,
  bye: undefined,
  closing: undefined,
  heardAt: 0,
  updatedAt: -Infinity,
  retryAt: -Infinity,
  bytesSent: 0,
  bytesReceived: 0,
  drops: createDrops(),
})

/** Opens a channel and joins on it. */
export async function connect(driver: ClientDriver, transport: ClientTransport): Promise<void> {
  if (driver.hasJoined) throw rewindError('a client joins once. Make a new one to join again.')
  if (driver.state === 'connecting')
    throw rewindError('the client is connecting already. Await that, or close it first.')
  driver.state = 'connecting'
  driver.transport = transport
  driver.session = driver.channel = driver.bye = undefined
  driver.dialling = new AbortController()
  // Once this has aborted, the driver may belong to a later call, and must be left alone.
  const { signal } = driver.dialling
  let channel: Channel | undefined
  try {
    channel = await transport.connect(signal)
  } catch (error) {
    if (!signal.aborted) {
      disconnect(driver, 'lost')
      throw error
    }
  }
  if (channel && !signal.aborted) return join(driver, channel)
  channel?.close()
  throw connectErrorOf('left', '')
}

/** Waits on an open channel for the server's greeting and its first snapshot. */
function join(driver: ClientDriver, channel: Channel): Promise<void> {
  return new Promise((resolve, reject) => {
    // A game that awaits this is not yet calling `update`, which is where the injected clock is read.
    const timer = setTimeout(() => disconnect(driver, 'timeout'), driver.settings.timeoutMs)
    driver.settle = (error) => {
      clearTimeout(timer)
      driver.settle = undefined
      if (error) reject(error)
      else resolve()
    }
    driver.heardAt = driver.settings.now()
    listenTo(driver, channel)
  })
}

function listenTo(driver: ClientDriver, channel: Channel): void {
  driver.channel = channel
  driver.channelState = 'greeting'
  channel.onMessage = (bytes) => {
    driver.bytesReceived += bytes.length
    const reason = readDatagram(driver, channel, bytes)
    if (reason) driver.drops[reason]++
    const { bye, session } = driver
    if (
      bye &&
      (bye.lastPiece === undefined || !session || hasPieces(session.queue.receiving[LANE.messages], bye.lastPiece))
    )
      disconnect(driver, 'lost')
  }
  channel.onClose = () => {
    if (driver.channel !== channel || driver.channelState === 'closed') return
    const wasOpen = driver.channelState === 'open'
    driver.channelState = 'closed'
    if (!mayResume(driver)) disconnect(driver, 'lost')
    else if (wasOpen) checkChannel(driver)
    else retrySoon(driver)
  }
}

function readDatagram(driver: ClientDriver, channel: Channel, bytes: Uint8Array): DropReason | undefined {
  if (bytes.length > MAX_PACKET_BYTES) return 'oversized'
  if (bytes[0] === KIND.greeting)
    return driver.channelState === 'greeting' ? answerGreeting(driver, channel, bytes) : undefined
  const bye = readBye(bytes)
  if (bye) {
    // A server with too many handshakes turns some away, and a player who is coming back tries again.
    if (bye.reason !== 'full' || driver.state !== 'connected') driver.bye = bye
    return undefined
  }
  const { session } = driver
  if (!session) return 'malformed'
  const section = readLastPacket(bytes)
  if (section) return void receiveSection(session.queue, section)
  const now = driver.settings.now()
  const reason = receiveSnapshot(session, bytes, now, driver.snapshotReader)
  if (reason || driver.state === 'closed') return reason
  if (!session.status.isAway) driver.heardAt = now
  if (driver.channelState === 'greeting') {
    driver.channelState = 'open'
    driver.retryAt = now + RETRY_MS
    driver.state = 'connected'
    driver.hasJoined = true
    driver.settle?.()
  }
  if (now - driver.sender.sentAt >= KEEP_ALIVE_MS && now - driver.updatedAt >= KEEP_ALIVE_MS) flush(driver)
  return undefined
}

function answerGreeting(driver: ClientDriver, channel: Channel, bytes: Uint8Array): DropReason | undefined {
  const greeting = readGreeting(bytes)
  if (!greeting) return 'malformed'
  const { protocol } = driver.settings
  const token = driver.state === 'connected' ? (driver.session?.greeting.token ?? '') : ''
  const hello = helloOf(protocol, token)
  const mismatch = mismatchOf(greeting, hello)
  driver.session ??= mismatch ? undefined : createClientSession(driver.inputLayout, greeting)
  sendOn(channel, writeHello(hello), driver.report)
  if (mismatch) disconnect(driver, 'protocol', mismatch)
  return undefined
}

/** Sends a packet now, if there is a channel for it. `isFirst` is false for the rest of several that leave together. */
export function flush(driver: ClientDriver, isFirst = true): void {
  const { session, channel } = driver
  if (driver.channelState !== 'open' || !session || !channel) return
  const now = driver.settings.now()
  const drawn = now - driver.updatedAt < KEEP_ALIVE_MS ? driver.drawn : undefined
  const bytes = writePacket(driver.sender, session, channel, drawn, now, isFirst)
  driver.bytesSent += bytes.length
  sendOn(channel, bytes, driver.report)
}

const mayResume = ({ state, bye, session }: ClientDriver): boolean =>
  state === 'connected' && !bye && session !== undefined && session.greeting.resumeMs > 0

/** Whether the client has lost the server, and the server is holding its place. */
export const isAway = (driver: ClientDriver): boolean =>
  mayResume(driver) &&
  (driver.channelState !== 'open' || driver.settings.now() - driver.heardAt > (driver.session?.greeting.silenceMs ?? 0))

/** Gives up on a server that has been silent for too long, and until then tries to get back to it. */
export function checkChannel(driver: ClientDriver): void {
  const { settings, session } = driver
  const now = settings.now()
  if (driver.channel && now - driver.heardAt > settings.timeoutMs + (session?.greeting.resumeMs ?? 0))
    disconnect(driver, driver.channelState === 'closed' ? 'lost' : 'timeout')
  else if (now >= driver.retryAt && isAway(driver)) void reconnect(driver)
}

async function reconnect(driver: ClientDriver): Promise<void> {
  driver.retryAt = driver.settings.now() + ATTEMPT_MS
  let channel: Channel | undefined
  try {
    channel = await driver.transport?.connect(driver.dialling.signal)
  } catch (error) {
    if (!(error instanceof ConnectError) && driver.state !== 'closed') driver.report('transport.connect', error)
  }
  if (!channel) return retrySoon(driver)
  // The old channel is kept until now, since a short outage may have passed.
  if (!isAway(driver) || !driver.channel || !driver.session) return closeChannel(channel, [], driver.report)
  closeChannel(driver.channel, [], driver.report)
  driver.retryAt = driver.settings.now() + ATTEMPT_MS
  resendQueue(driver.session.queue)
  listenTo(driver, channel)
}

function retrySoon(driver: ClientDriver): void {
  if (!isAway(driver)) return
  driver.retryAt = Math.min(driver.retryAt, driver.settings.now() + RETRY_MS)
  // For a hidden tab, which calls no `update`.
  setTimeout(() => checkChannel(driver), 2 * RETRY_MS)
}

/** Closes the channel, and either fails `connect` or leaves the reason for the next `update`. The server's own comes first. */
export function disconnect(driver: ClientDriver, ownReason: Bye['reason'] | 'lost', ownDetail = ''): void {
  const { state, channel, bye } = driver
  if (state === 'closed') return
  const reason = !bye ? ownReason : bye.reason === 'left' ? 'lost' : bye.reason
  const detail = bye?.detail ?? ownDetail
  const last = driver.channelState === 'open' && !bye ? lastDatagramsOf(driver, reason === 'left') : []
  driver.state = driver.channelState = 'closed'
  if (channel) closeChannel(channel, last, driver.report)
  driver.dialling.abort()
  if (state !== 'connected') driver.settle?.(connectErrorOf(reason, detail))
  else driver.closing = { reason: reason === 'full' || reason === 'protocol' ? 'kicked' : reason, detail }
}

/** A bye, and before it, from a player who chose to leave, the messages that the server may not have had. */
function lastDatagramsOf({ session }: ClientDriver, withMessages: boolean): Uint8Array[] {
  if (!session || !withMessages) return [writeBye({ reason: 'left', detail: '' })]
  const packets = lastPacketsOf(session.queue, [LANE.messages])
  const lastPiece = lastPieceOf(session.queue.sending[LANE.messages])
  return [...packets, writeBye({ reason: 'left', detail: '', lastPiece })]
}

/** The error for a handshake that ended for `reason`. */
function connectErrorOf(reason: Bye['reason'] | 'lost', detail: string): ConnectError {
  if (reason === 'protocol') return new ConnectError('protocol', detail)
  if (reason === 'full') return new ConnectError('full', 'the server is full. Try again later.')
  if (reason === 'timeout')
    return new ConnectError(
      'timeout',
      'the server did not finish the handshake. Check that it ticks, with TickDispatch and PostTickDispatch.',
    )
  if (reason === 'left') return new ConnectError('closed', 'the client was closed before it had joined.')
  if (reason === 'kicked') return new ConnectError('refused', `the server turned this player away. ${detail}`.trim())
  return new ConnectError('unreachable', 'the server closed the channel during the handshake. Try again.')
}

// A client's life: the handshake, each datagram that arrives, and the end.
import { fingerprintOf } from '../protocol.ts'
import { type Channel, ConnectError, MAX_PACKET_BYTES } from '../transport.ts'
import {
  type Bye,
  KIND,
  mismatchOf,
  readBye,
  readGreeting,
  WIRE_VERSION,
  writeBye,
  writeHello,
} from '../wire/control.ts'
import { createDrops, type DropReason, type Drops } from '../wire/drops.ts'
import type { ClientSettings } from './options.ts'
import { type ClientSession, createClientSession, type ReadState, receivePacket, sendPacket } from './session.ts'
import type { CloseReason, NetClient } from './types.ts'

/** A client, apart from its world. */
export interface ClientDriver {
  readonly settings: ClientSettings
  readonly readState: ReadState
  state: NetClient['state']
  channel: Channel | undefined
  session: ClientSession | undefined
  /** Ends the wait of `connect`. */
  settle: ((error?: ConnectError) => void) | undefined
  /** Why a client that had joined was closed, until the game is told. */
  closing: { reason: CloseReason; detail: string } | undefined
  heardAt: number
  updatedAt: number
  bytesSent: number
  bytesReceived: number
  readonly drops: Drops
}

/** A page that has stopped drawing, as a hidden tab does, still answers this often and so stays in the game. */
const KEEP_ALIVE_MS = 200

/** A client that has not begun to connect. */
export const createClientDriver = (settings: ClientSettings, readState: ReadState): ClientDriver => ({
  settings,
  readState,
  state: 'idle',
  channel: undefined,
  session: undefined,
  settle: undefined,
  closing: undefined,
  heardAt: 0,
  updatedAt: -Infinity,
  bytesSent: 0,
  bytesReceived: 0,
  drops: createDrops(),
})

/** Waits on an open channel for the server's greeting and its first snapshot. */
export function join(driver: ClientDriver, channel: Channel): Promise<void> {
  return new Promise((resolve, reject) => {
    // A game that awaits this is not yet calling `update`, which is where the injected clock is read.
    const timer = setTimeout(() => disconnect(driver, 'timeout'), driver.settings.timeoutMs)
    driver.settle = (error) => {
      clearTimeout(timer)
      driver.settle = undefined
      if (error) reject(error)
      else resolve()
    }
    driver.channel = channel
    driver.heardAt = driver.settings.now()
    channel.onClose = () => disconnect(driver, 'lost')
    channel.onMessage = (bytes) => {
      driver.bytesReceived += bytes.length
      const reason = readDatagram(driver, channel, bytes)
      if (reason) driver.drops[reason]++
    }
  })
}

function readDatagram(driver: ClientDriver, channel: Channel, bytes: Uint8Array): DropReason | undefined {
  if (bytes.length > MAX_PACKET_BYTES) return 'oversized'
  if (bytes[0] === KIND.greeting)
    return driver.state === 'connecting' ? answerGreeting(driver, channel, bytes) : undefined
  const bye = readBye(bytes)
  if (bye) return void disconnect(driver, bye.reason === 'left' ? 'lost' : bye.reason, bye.detail)
  const { session } = driver
  if (!session) return 'malformed'
  const now = driver.settings.now()
  const reason = receivePacket(session, bytes, now, driver.readState)
  if (reason) return reason
  driver.heardAt = now
  if (driver.state === 'connecting') {
    driver.state = 'connected'
    driver.settle?.()
  }
  if (now - session.sentAt >= KEEP_ALIVE_MS && now - driver.updatedAt >= KEEP_ALIVE_MS) flush(driver)
  return undefined
}

function answerGreeting(driver: ClientDriver, channel: Channel, bytes: Uint8Array): DropReason | undefined {
  const greeting = readGreeting(bytes)
  if (!greeting) return 'malformed'
  const { protocol } = driver.settings
  const hello = { version: WIRE_VERSION, name: protocol.name, fingerprint: fingerprintOf(protocol) }
  const mismatch = mismatchOf(greeting, hello)
  driver.session ??= mismatch ? undefined : createClientSession(channel, greeting)
  channel.send(writeHello(hello))
  if (mismatch) disconnect(driver, 'protocol', mismatch)
  return undefined
}

/** Sends a packet now, if the client has joined. */
export function flush(driver: ClientDriver): void {
  if (driver.state !== 'connected' || !driver.session) return
  const now = driver.settings.now()
  driver.bytesSent += sendPacket(driver.session, now, now - driver.updatedAt < KEEP_ALIVE_MS)
}

/** Closes the channel, and either fails `connect` or leaves the reason for the next `update`. */
export function disconnect(driver: ClientDriver, reason: Bye['reason'] | 'lost', detail = ''): void {
  const { state, channel } = driver
  if (state === 'closed') return
  driver.state = 'closed'
  if (channel) {
    channel.onMessage = channel.onClose = undefined
    if (state === 'connected') channel.send(writeBye({ reason: 'left', detail: '' }))
    channel.close()
  }
  if (state !== 'connected') driver.settle?.(connectErrorOf(reason, detail))
  else driver.closing = { reason: reason === 'full' || reason === 'protocol' ? 'kicked' : reason, detail }
}

/** The error for a handshake that ended for `reason`. */
export function connectErrorOf(reason: Bye['reason'] | 'lost', detail: string): ConnectError {
  if (reason === 'protocol') return new ConnectError('protocol', detail)
  if (reason === 'full') return new ConnectError('full', 'the server is full. Try again later.')
  if (reason === 'timeout')
    return new ConnectError(
      'timeout',
      'the server did not finish the handshake. Check that it ticks, with TickDispatch and PostTickDispatch.',
    )
  if (reason === 'left') return new ConnectError('refused', 'the client was closed before it had joined.')
  if (reason === 'kicked') return new ConnectError('refused', `the server turned this player away. ${detail}`.trim())
  return new ConnectError('unreachable', 'the server closed the channel during the handshake. Try again.')
}

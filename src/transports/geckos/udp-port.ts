import { createSocket } from 'node:dgram'
import { once } from 'node:events'
import { isIPv6 } from 'node:net'
import { setTimeout as sleep } from 'node:timers/promises'
import { bindError } from '../shared/server-options.ts'
import type { Native } from './native.ts'

/** A UDP port that is held open for WebRTC. */
export interface UdpPort {
  port: number
  /** Resolves when the port is free again, unless another room holds it. */
  release(): Promise<void>
}

interface Hold {
  host: string
  rooms: number
  unbind(): void
}

const FREEING_STEP_MS = 10
const FREEING_STEPS = 200

/** The native module has one socket a port for the whole process, so rooms that name the same port share it. */
const holds = new Map<number, Hold>()

let lastTurn: Promise<unknown> = Promise.resolve()

/** Rooms take turns, or one's probe would find the port in use by another's. */
function inTurn<Result>(action: () => Promise<Result>): Promise<Result> {
  const turn = lastTurn.then(action)
  lastTurn = turn.catch(() => {})
  return turn
}

/** The address to give the native module, which binds all interfaces, of both families, when it is given none. */
export const bindAddress = (host: string): string | undefined =>
  host === '0.0.0.0' || host === '::' ? undefined : host

/** Binds and frees a port, since the native module neither picks a free one nor says why a bind failed. */
async function probe(host: string, port: number): Promise<number> {
  const socket = createSocket(isIPv6(host) ? 'udp6' : 'udp4')
  try {
    await once(socket.bind(port, host), 'listening')
    return socket.address().port
  } finally {
    await once(socket.close(), 'close')
  }
}

/**
 * The socket lives while any connection uses it, so a connection that is never answered keeps it. The module's own
 * IceUdpMuxListener would do, but once it has had a peer its `stop` no longer frees the port.
 */
function bind(native: Native, host: string, port: number): () => void {
  const ports = { portRangeBegin: port, portRangeEnd: port, enableIceUdpMux: true }
  const keeper = new native.PeerConnection('keeper', { iceServers: [], bindAddress: bindAddress(host), ...ports })
  // Each native object is freed by its own last callback, so each must have one.
  keeper.onStateChange(() => {})
  try {
    const data = keeper.createDataChannel('keeper')
    data.onClosed(() => {})
    return () => {
      // A channel that never opened does not close with its connection, and would keep the process alive.
      data.close()
      keeper.close()
    }
  } catch (error) {
    keeper.close()
    throw error
  }
}

async function release(port: number, held: Hold): Promise<void> {
  if (--held.rooms > 0) return
  holds.delete(port)
  held.unbind()
  // The socket goes with its last connection, which is torn down on another thread with no word of when.
  for (let step = 0; step < FREEING_STEPS; step++) {
    if (await probe(held.host, port).catch(() => false)) return
    await sleep(FREEING_STEP_MS)
  }
}

async function hold(native: Native, host: string, wanted: number): Promise<UdpPort> {
  const port = holds.has(wanted) ? wanted : await probe(host, wanted)
  const held = holds.get(port) ?? { host, rooms: 0, unbind: bind(native, host, port) }
  if (held.host !== host) throw new Error(`another room holds it on ${held.host}`)
  holds.set(port, held)
  held.rooms++
  return { port, release: () => inTurn(() => release(port, held)) }
}

/** Holds a port, or any free one for 0, from now until its release, so that no player finds it taken. */
export const holdUdpPort = (native: Native, host: string, port: number): Promise<UdpPort> =>
  inTurn(() => hold(native, host, port)).catch((cause) => Promise.reject(bindError('udpPort', host, port, cause)))

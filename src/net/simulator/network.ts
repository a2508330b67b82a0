import * as v from 'valibot'
import { check, fields, flag, oneOf, rewindError } from '../../check.ts'
import type { Clock } from '../../clock.ts'
import { type Channel, type ClientTransport, ConnectError, type Host, type ServerTransport } from '../transport.ts'
import { createLink, type Link, type LinkDirection, leastDelayMs } from './link.ts'

export { type Clock, createRealClock, createVirtualClock, type VirtualClock } from '../../clock.ts'
export { createLink, type Link, type LinkConditions, type LinkDirection, type LinkOptions } from './link.ts'

/** A server and any number of clients in one process, with no sockets. */
export interface SimulatedNetwork {
  readonly server: ServerTransport
  /** A way in for one client. With no link, datagrams take no time and none is lost. */
  client(link?: Link, peer?: SimulatedPeer): ClientTransport
}

const peerSchema = fields({
  /** Becomes the channel's `identity`. */
  identity: v.optional(v.unknown()),
  /**
   * The real transport to stand for. Under "webrtc" the driver paces its sending. Under "websocket" nothing is lost or
   * overtaken: what the link loses is sent again, and holds up all behind it. Default: plain datagrams.
   */
  transport: v.optional(oneOf('webrtc', 'websocket')),
  /** Whether the channel reports the link's mean round trip through `rttMs`. Default: if it stands for a `transport`. */
  measuresRtt: v.optional(flag),
})

/** What the server's end of a simulated channel knows about its peer. */
export interface SimulatedPeer extends v.InferInput<typeof peerSchema> {}

type Kind = Pick<Channel, 'transport' | 'reliable' | 'needsPacing'>

const meanRttMs = ({ conditions }: Link): number => conditions.upMs + conditions.downMs + 2 * conditions.jitterMs

/** Makes a network whose datagrams are delivered by `clock`, each at its own arrival time. */
export function createSimulatedNetwork(clock: Clock): SimulatedNetwork {
  let listener: Host | undefined
  const open = new Set<Channel>()
  return {
    server: {
      async listen(host) {
        if (listener)
          throw rewindError('the simulated network already has a server. Close it, or make another network.')
        listener = host
      },
      async close() {
        listener = undefined
        for (const channel of open) channel.close()
      },
    },
    client(link = createLink(), peer = {}) {
      const {
        identity,
        transport,
        measuresRtt = transport !== undefined,
      } = check('the simulated peer', peerSchema, peer)
      const kind: Kind = { transport, reliable: transport === 'websocket', needsPacing: transport === 'webrtc' }
      const rttMs = (): number => meanRttMs(link)
      return {
        async connect() {
          if (!listener) throw new ConnectError('unreachable', 'no server is listening on the simulated network.')
          if (listener.isFull()) throw new ConnectError('full', 'the server is full. Try again later.')
          const [serverEnd, clientEnd] = createPair(kind, () => open.delete(serverEnd))
          const channel = delayChannel(clientEnd, link, clock, 'up')
          open.add(serverEnd)
          listener.accept(Object.assign(serverEnd, { identity }, measuresRtt && { rttMs }))
          return channel
        },
      }
    },
  }
}

/**
 * Puts a link between a server and each of its clients, on any transport, a real one included. `linkFor` is given each
 * client's `identity`. The link's delay is added to the transport's own round trip.
 */
export function withLink(
  transport: ServerTransport,
  linkFor: (identity: unknown) => Link,
  clock: Clock,
): ServerTransport
/**
 * Puts `link` between a client and any transport. The transport's own round trip does not see the added delay, so a
 * server that bounds round trips by it takes this client for one that delays its replies. Prefer the server's side.
 */
export function withLink(transport: ClientTransport, link: Link, clock: Clock): ClientTransport
export function withLink(
  transport: ServerTransport | ClientTransport,
  link: Link | ((identity: unknown) => Link),
  clock: Clock,
): ServerTransport | ClientTransport {
  if ('connect' in transport && typeof link !== 'function')
    return { connect: async (signal) => delayChannel(await transport.connect(signal), link, clock, 'up') }
  if ('connect' in transport || typeof link !== 'function')
    throw rewindError("withLink takes a client's transport and a link, or a server's and a function that makes one.")
  const delayed = (host: Host): Host => ({
    isFull: () => host.isFull(),
    countDrop: (reason) => host.countDrop?.(reason),
    accept: (channel) => host.accept(delayChannel(channel, link(channel.identity), clock, 'down')),
  })
  return { listen: (host) => transport.listen(delayed(host)), close: () => transport.close() }
}

/** Two channels joined back to back, with no delay. */
function createPair(kind: Kind, onClosed: () => void): [Channel, Channel] {
  let closed = false
  const end = (peer: 0 | 1): Channel => ({
    ...kind,
    send(bytes) {
      if (!closed) ends[peer].onMessage?.(bytes)
    },
    close() {
      if (closed) return
      closed = true
      onClosed()
      ends[peer].onClose?.()
    },
  })
  const ends: [Channel, Channel] = [end(1), end(0)]
  return ends
}

/** One end of a channel, as seen through a link. `outward` is the direction in which that end sends. */
function delayChannel(inner: Channel, link: Link, clock: Clock, outward: LinkDirection): Channel {
  const createPath = inner.reliable ? createStreamPath : createDatagramPath
  const outgoing = createPath(link, outward, clock)
  const incoming = createPath(link, outward === 'up' ? 'down' : 'up', clock)
  const { transport, reliable, needsPacing, identity, address } = inner
  let closed = false
  const outer: Channel = {
    transport,
    reliable,
    needsPacing,
    identity,
    address,
    send(bytes) {
      if (!closed) outgoing.carry(bytes, (copy) => inner.send(copy))
    },
    close() {
      if (closed) return
      closed = true
      outgoing.close(() => inner.close())
    },
  }
  if (inner.rttMs)
    outer.rttMs = () => {
      const rttMs = inner.rttMs?.()
      return rttMs === undefined ? undefined : rttMs + meanRttMs(link)
    }
  inner.onMessage = (bytes) => {
    if (!closed) incoming.carry(bytes, (copy) => closed || outer.onMessage?.(copy))
  }
  inner.onClose = () =>
    incoming.close(() => {
      if (closed) return
      closed = true
      inner.close()
      outer.onClose?.()
    })
  return outer
}

/** One direction of a link. */
interface Path {
  carry(bytes: Uint8Array, deliver: (copy: Uint8Array) => void): void
  /** News of a close is never lost, and never overtakes a parting word such as the reason for a refusal. */
  close(deliver: () => void): void
}

function createDatagramPath(link: Link, direction: LinkDirection, clock: Clock): Path {
  let lastArrivalMs = -Infinity
  return {
    carry(bytes, deliver) {
      for (const delayMs of link.delaysMs(direction, clock.now())) {
        const copy = new Uint8Array(bytes)
        const arrivalMs = clock.now() + delayMs
        lastArrivalMs = Math.max(lastArrivalMs, arrivalMs)
        clock.at(arrivalMs, () => deliver(copy))
      }
    },
    close: (deliver) =>
      clock.at(Math.max(lastArrivalMs, clock.now() + leastDelayMs(link.conditions, direction)), deliver),
  }
}

/** TCP learns of a loss from the acknowledgement of a later segment, which leaves about this much later. */
const NEXT_SEGMENT_MS = 20
/** If the second copy is lost too, it waits out a time-out: a round trip and this, doubled each time. */
const LEAST_TIMEOUT_MS = 200
/** Past this many datagrams in flight, a stream drops new ones, as the WebSocket transport does. */
const MOST_IN_FLIGHT = 1024

function createStreamPath(link: Link, direction: LinkDirection, clock: Clock): Path {
  const segments: { deliver: () => void; hasArrived: boolean }[] = []
  let isClosing = false
  function enqueue(deliver: () => void): () => void {
    const segment = { deliver, hasArrived: false }
    segments.push(segment)
    return () => {
      segment.hasArrived = true
      while (segments[0]?.hasArrived) segments.shift()?.deliver()
    }
  }
  function transmit(arrive: () => void, tries: number): void {
    const nowMs = clock.now()
    const [delayMs] = link.delaysMs(direction, nowMs)
    const rttMs = meanRttMs(link)
    const retryMs = tries === 0 ? rttMs + NEXT_SEGMENT_MS : (rttMs + LEAST_TIMEOUT_MS) * 2 ** (tries - 1)
    // A closed stream stops trying, or a dead link would keep its clock busy for ever.
    if (delayMs !== undefined || isClosing) clock.at(nowMs + (delayMs ?? retryMs), arrive)
    else clock.at(nowMs + retryMs, () => transmit(arrive, tries + 1))
  }
  return {
    carry(bytes, deliver) {
      if (segments.length >= MOST_IN_FLIGHT) return
      const copy = new Uint8Array(bytes)
      transmit(
        enqueue(() => deliver(copy)),
        0,
      )
    },
    close(deliver) {
      isClosing = true
      clock.at(clock.now() + leastDelayMs(link.conditions, direction), enqueue(deliver))
    },
  }
}

/** The largest datagram that the driver sends or accepts, in bytes. */
export const MAX_PACKET_BYTES = 1200

/** One end of a link to one peer. Datagrams may be lost, doubled or reordered. */
export interface Channel {
  /** What carries it: "webrtc", "websocket", or any name for a transport of your own. */
  readonly transport?: string
  /**
   * Whether what leaves arrives once and in order, as over TCP, so that a loss on the path shows as a stall. Even so,
   * `send` may drop a datagram while the peer is not reading. Default false.
   */
  readonly reliable?: boolean
  /** Whether datagrams queue unseen behind a congestion window, as in WebRTC, so the driver must stay inside it. Default false. */
  readonly needsPacing?: boolean
  /** Sends a datagram. The caller reuses `bytes` as soon as this returns. Does nothing once the channel is closed. */
  send(bytes: Uint8Array): void
  /** Closes the channel. Closing it again does nothing. */
  close(): void
  /** Set by the driver. The transport calls it as each datagram arrives, even after `onClose`, and may reuse `bytes` once it returns. */
  onMessage?: (bytes: Uint8Array) => void
  /** Set by the driver. The transport calls it when the peer is gone, perhaps late and perhaps more than once. */
  onClose?: () => void
  /** The transport's own measure of the round trip, out of reach of the peer's script; undefined while unknown. */
  rttMs?(): number | undefined
  /** What the server's authorisation step learnt about this peer. It is never sent to the peer. */
  readonly identity?: unknown
  /** On the server, the network that the peer comes from. Where there are too many handshakes, the greediest loses one. */
  readonly address?: string
}

/** What a listening driver offers to its transport. */
export interface Host {
  /** Takes a channel that has just opened. */
  accept(channel: Channel): void
  /** Whether a further player would be refused, so that a transport can say so before it opens a channel. */
  isFull(): boolean
  /** Counts a request that the transport turned away itself: past a limit, for want of room, or for its login or origin. */
  countDrop?(reason: 'flood' | 'full' | 'refused'): void
}

/** The server's side of a transport. */
export interface ServerTransport {
  /** Starts to accept peers. If it rejects, nothing is left open. */
  listen(host: Host): Promise<void>
  /** Stops accepting, closes every channel and releases all that `listen` took. */
  close(): Promise<void>
}

/** The client's side of a transport. */
export interface ClientTransport {
  /**
   * Opens a channel to the server, or rejects with a `ConnectError`. It may be called again, for a new channel.
   * `signal` aborts if the client is closed meanwhile. A transport may ignore it: the driver then closes the channel.
   */
  connect(signal?: AbortSignal): Promise<Channel>
}

/** Why a client could not join. `closed` means that the game itself called `client.close()` first. */
export type ConnectFailure = 'refused' | 'full' | 'unreachable' | 'udp-blocked' | 'protocol' | 'timeout' | 'closed'

/** A failed attempt to join. `reason` is for code, and `message` is for people. */
export class ConnectError extends Error {
  readonly reason: ConnectFailure

  constructor(reason: ConnectFailure, sentence: string, options?: ErrorOptions) {
    super(`bitecs-rewind: ${sentence}`, options)
    this.name = 'ConnectError'
    this.reason = reason
  }
}

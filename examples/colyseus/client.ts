import type { Room } from '@colyseus/sdk'
import { type Channel, type ClientTransport, ConnectError } from 'bitecs-rewind/net'

/** The type of the Colyseus messages that carry the driver's datagrams. Every other type is free for the game. */
export const DATAGRAM = 0

/** The client's side of the transport, in a browser or in Node. `join` is any of Colyseus's ways into a room. */
export const colyseusClient = (join: () => Promise<Room>): ClientTransport => ({
  async connect() {
    const room = await join().catch((cause) => {
      throw new ConnectError('unreachable', `could not join a Colyseus room: ${cause.message}`, { cause })
    })
    // The driver notices a lost connection, and comes back by itself.
    room.reconnection.enabled = false
    const channel: Channel = {
      transport: 'colyseus',
      reliable: true,
      send(bytes) {
        if (room.connection.isOpen) room.sendBytes(DATAGRAM, bytes)
      },
      close: () => room.connection.close(),
    }
    room.onMessage(DATAGRAM, (bytes: Uint8Array) => channel.onMessage?.(bytes))
    room.onLeave(() => channel.onClose?.())
    return channel
  },
})

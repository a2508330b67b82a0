import { type Client, Room } from '@colyseus/core'
import { runTicks } from 'bitecs-rewind'
import type { Channel, Host } from 'bitecs-rewind/net'
import { createGame } from '../../demo/shooter/server.ts'
import { DATAGRAM } from './client.ts'

const PLAYERS = 16
/** Room for all that the driver sends just before a close. */
const MAX_BUFFERED_BYTES = 512 * 1024

type Player = Client<{ userData: Channel }>

/** A Colyseus room that is the transport of one game: each of its clients is a channel. */
export class RingRoom extends Room<{ client: Player }> {
  maxClients = PLAYERS
  private game = createGame({ net: { maxPlayers: PLAYERS } })
  private host?: Host
  private stopTicking?: () => void

  async onCreate(): Promise<void> {
    this.onMessageBytes(DATAGRAM, (client: Player, bytes: Uint8Array) => client.userData?.onMessage?.(bytes))
    await this.game.net.listen({
      listen: async (host) => {
        this.host = host
      },
      close: async () => {}, // Colyseus has closed the sockets by the time it disposes of the room.
    })
    this.stopTicking = runTicks(this.game.rewind, this.game.tick)
  }

  onJoin(client: Player): void {
    const socket = client.ref as { bufferedAmount?: number }
    client.userData = {
      transport: 'colyseus',
      reliable: true,
      identity: client.auth,
      send(bytes) {
        // A socket that is backed up would queue without limit. The driver copes with loss.
        if ((socket.bufferedAmount ?? 0) < MAX_BUFFERED_BYTES) client.sendBytes(DATAGRAM, bytes)
      },
      close: () => client.leave(),
    }
    this.host?.accept(client.userData)
  }

  onLeave(client: Player): void {
    client.userData?.onClose?.()
  }

  onDispose(): Promise<void> {
    this.stopTicking?.()
    return this.game.net.close()
  }
}

import type { ServerChannel } from '@geckos.io/server'
import { rewindError } from '../../check.ts'
import type { Channel, Host, ServerTransport } from '../../net/transport.ts'
import { type Inlet, openChannel } from '../shared/channel.ts'
import { nativeWire } from './native.ts'
import { TAGGED } from './tag.ts'

/** A transport made of channels that the game's own geckos.io server has opened. */
export interface SharedChannels extends ServerTransport {
  /** Lets the driver use a channel from `io.onConnection`. Its `userData` becomes the connection's `identity`. */
  add(geckosChannel: { onRaw: unknown; userData: unknown }): void
}

/** The driver's latest channel on each geckos.io channel that has been tapped. */
const inlets = new WeakMap<ServerChannel, Inlet>()

/** Takes the driver's datagrams out of a channel's messages, before the game's listeners see them. */
function tap(source: ServerChannel): void {
  const events: { emit(name: string, ...args: unknown[]): boolean } = source.eventEmitter
  const toGame = events.emit.bind(events)
  events.emit = (name, ...args) => {
    const bytes = TAGGED.unwrap(args[0])
    if (bytes) inlets.get(source)?.receive(bytes)
    return bytes ? true : toGame(name, ...args)
  }
  source.onDisconnect(() => inlets.get(source)?.channel.close())
}

/**
 * Runs the driver over the game's own geckos.io channels. The game keeps each channel and all its own messages, raw
 * ones too; when the driver drops a player, the channel stays open.
 */
export function sharedChannels(): SharedChannels {
  const channels = new Set<Channel>()
  let driver: Host | undefined
  return {
    async listen(host: Host): Promise<void> {
      driver = host
    },
    add(geckosChannel: object): void {
      if (!driver) throw rewindError('a channel was added while the driver was not listening. Await listen() first.')
      const source = geckosChannel as ServerChannel
      // The player may have left while the game made up its mind.
      if (!source.dataChannel?.isOpen()) return
      if (inlets.has(source)) inlets.get(source)?.channel.close()
      else tap(source)
      const wire = nativeWire(source.webrtcConnection.peerConnection, source.dataChannel)
      const inlet = openChannel({
        ...wire,
        identity: source.userData,
        send: (bytes) => wire.send(TAGGED.wrap(bytes)),
        close: () => channels.delete(inlet.channel),
      })
      inlets.set(source, inlet)
      channels.add(inlet.channel)
      driver.accept(inlet.channel)
    },
    async close(): Promise<void> {
      driver = undefined
      for (const channel of channels) channel.close()
    },
  }
}

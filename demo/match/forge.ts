// Opens a client's packets and closes them again, as a script in a player's page could. That needs the wire format,
// which the library does not publish, so this file reaches into its source.
import type { Protocol } from 'bitecs-rewind/net'
import { ITEM } from '../../src/net/channel/queue.ts'
import { createInputLayout } from '../../src/net/state/input.ts'
import {
  type ClientPacket,
  createClientPacket,
  readClientPacket,
  writeClientPacket,
} from '../../src/net/wire/client-packet.ts'
import { readShot, type WireShot, writeShot } from '../../src/net/wire/shot.ts'

/** A client's packet, and the shots in its queue. Each shot has the `number` of its piece. */
export type OpenPacket = ClientPacket & { shots: (WireShot & { number: number })[] }

/** Gives a copy of a datagram, as `edit` has changed it. One that is not a client's usual packet is left as it is. */
export type Forge = (bytes: Uint8Array, edit: (packet: OpenPacket) => void) => Uint8Array

/** Makes a forge for the clients of one protocol. */
export function createForge(protocol: Protocol): Forge {
  const packet: OpenPacket = { ...createClientPacket(createInputLayout(protocol)), shots: [] }
  return (bytes, edit) => {
    if (!readClientPacket(packet, bytes)) return bytes.slice()
    const pieces = packet.queue.pieces.filter(({ kind }) => kind === ITEM.shot)
    packet.shots = pieces.map(({ bytes, number }) => ({ ...(readShot(bytes) as WireShot), number }))
    edit(packet)
    for (const [index, piece] of pieces.entries()) Object.assign(piece, { bytes: writeShot(packet.shots[index]) })
    return writeClientPacket(packet).slice()
  }
}

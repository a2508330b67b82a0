// A sighting is what the server knows of the frame that a shot or an input was made on. It is a row of numbers, so that
// each input can have one for nothing, and becomes the plugin's `Sight` only when it is used.
import { floorOf, type Sight, sightUnder } from '../../api/driver.ts'
import type { WireFrame } from '../wire/client-packet.ts'
import { hasReceipt, RECEIPT_SPAN } from '../wire/serial.ts'
import type { Driver } from './driver.ts'
import { ACKED_BY, type Session, sentRowOf } from './session.ts'

/** When its packet arrived. */
export const ARRIVAL = 0
/** The moment drawn, or NaN if that cannot be told. */
export const ECHO = 1
/** The latest echo of the packets before. */
const FLOOR = 2
/** The receipts of the snapshots that it was drawn from. */
const HAD_NEWEST = 3
const HAD_MASK = 4
/** The count of packets that had arrived before its own. */
const PACKETS_BEFORE = 5
/** The numbers in a sighting. */
export const SIGHTING_SIZE = 6

/** Fills in all of a sighting but its arrival and its echo, from the state of its session now. */
export function noteSighting(
  session: Session,
  { had }: Pick<WireFrame, 'had'>,
  out: Float64Array | number[],
  at: number,
): void {
  const { ping, index } = session.pingRow
  out[at + FLOOR] = floorOf(ping, index)
  out[at + HAD_NEWEST] = had.newest
  out[at + HAD_MASK] = had.mask
  out[at + PACKETS_BEFORE] = session.packets
}

/** The sighting of the latest packet, as if it arrived now. */
export function latestSighting({ rewind }: Driver, session: Session): number[] {
  const sighting = [rewind.options.now(), NaN]
  noteSighting(session, { had: { newest: session.newestAcked, mask: 0 } }, sighting, 0)
  if (sighting[FLOOR] > -Infinity) sighting[ECHO] = sighting[FLOOR]
  return sighting
}

/** What the plugin is told of a sighting, under the connection's rule. */
export function sightOf(
  { settings, replicator, replication, lifeSentTo }: Driver,
  session: Session,
  rows: ArrayLike<number>,
  at: number,
): Sight {
  const packet = { arrival: rows[at + ARRIVAL], echo: rows[at + ECHO], floor: rows[at + FLOOR] }
  const sight = sightUnder(session.hasLeft ? 'ping' : session.rule, packet, settings.maxAllowanceMs)
  sight.isKnown = (eid, time) => lifeSentTo(session.connection, eid, time) !== 0 || !replication.isRecorded(eid)
  if (session.rule === 'off' || sight.echo === undefined) return sight
  const had = { newest: rows[at + HAD_NEWEST], mask: rows[at + HAD_MASK] }
  const packetsBefore = rows[at + PACKETS_BEFORE]
  // A client cannot disown what earlier packets acknowledged. Its own list covers the latest snapshots only.
  const wasDrawnFrom = (snapshot: number): boolean => {
    if (hasReceipt(had, snapshot)) return true
    const row = sentRowOf(session, snapshot)
    return row >= 0 && session.sent[row + ACKED_BY] < (snapshot <= had.newest - RECEIPT_SPAN ? Infinity : packetsBefore)
  }
  // The bundled replicator gives a `picture` in place of a `shift`.
  return Object.assign(sight, replicator.drawn?.(session.connection, wasDrawnFrom))
}

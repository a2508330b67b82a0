// A sighting is what the server knows of the frame that a shot or an input was made on. It is a row of numbers, so that
// each input can have one for nothing, and becomes the plugin's `Sight` only when it is used.
import type { Sight } from '../../query/sight.ts'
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
export const HAD_NEWEST = 3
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
  out[at + FLOOR] = ping.echoes[index] > 0 ? ping.floor[index] : -Infinity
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
  { settings, replicator }: Driver,
  session: Session,
  rows: ArrayLike<number>,
  at: number,
): Sight {
  const { maxAllowanceMs } = settings
  const arrival = rows[at + ARRIVAL]
  const echo = rows[at + ECHO]
  if (session.rule === 'off') return { arrival, echo: arrival, seen: echo, floor: -Infinity, allowanceMs: Infinity }
  if (session.rule === 'ping' || maxAllowanceMs === 0 || session.hasLeft) return { arrival, seen: echo }
  // Its snapshot is forgotten, so the ping rule gives its time. The floor still tells its weapon how late it may be.
  if (Number.isNaN(echo)) return { arrival, echo: rows[at + FLOOR], floor: rows[at + FLOOR], allowanceMs: 0 }
  const had = { newest: rows[at + HAD_NEWEST], mask: rows[at + HAD_MASK] }
  const packetsBefore = rows[at + PACKETS_BEFORE]
  // A client cannot disown what earlier packets acknowledged. Its own list covers the latest snapshots only.
  const wasDrawnFrom = (snapshot: number): boolean => {
    if (hasReceipt(had, snapshot)) return true
    const row = sentRowOf(session, snapshot)
    return row >= 0 && session.sent[row + ACKED_BY] < (snapshot <= had.newest - RECEIPT_SPAN ? Infinity : packetsBefore)
  }
  return {
    arrival,
    echo,
    floor: rows[at + FLOOR],
    maxAllowanceMs,
    // The bundled replicator gives a `picture` in place of a `shift`.
    ...replicator.drawn?.(session.connection, wasDrawnFrom),
  }
}

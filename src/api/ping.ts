// What the game, or the net driver, reports of a player's link.
import { clearRow } from '../columns.ts'
import { movePingRow, type PingRow } from '../components/PingStat.ts'
import { clamp } from '../geometry/vector.ts'
import type { Room } from '../room.ts'
import { raiseFloor } from '../timing/floor.ts'
import { sampleRtt } from '../timing/round-trip.ts'
import { dropPing, reserve } from './entities.ts'

/** No link is slower than this, so a longer round trip is a fault in its measurement. */
const MAX_RTT_MS = 60_000

/** Takes one measured round trip, unless it cannot be one. */
export function reportRtt(room: Room, eid: number, rttMs: number): void {
  if (!(typeof rttMs === 'number' && rttMs >= 0 && rttMs <= MAX_RTT_MS)) return
  openRow(room, eid)
  const { ping } = room
  // What the echoes gave in its place was only a guess.
  if (ping.hasReportedRtt[eid] === 0) ping.samples[eid] = 0
  ping.hasReportedRtt[eid] = 1
  sampleRtt(ping, eid, rttMs, room.options.now())
}

/** Takes the moment that a packet says its client was drawing, unless it cannot be one. */
export function reportEcho(room: Room, eid: number, echo: number): void {
  if (!Number.isFinite(echo)) return
  openRow(room, eid)
  const { ping, options } = room
  const now = options.now()
  if (raiseFloor(ping, eid, echo, now) && ping.hasReportedRtt[eid] === 0)
    sampleRtt(ping, eid, clamp(now - options.viewDelayMs - echo, 0, MAX_RTT_MS), now)
}

function openRow(room: Room, eid: number): void {
  reserve(room, eid)
  // Removing `PingStat` clears a row. But an earlier holder of this id may have spent credit without that component.
  if (room.ping.samples[eid] + room.ping.echoes[eid] === 0) clearRow(room.ping, eid)
}

/** Moves a player's row to its entity, or, with none, out of the room's `PingStat`. */
export function carryPing(room: Room, row: PingRow, eid: number | undefined): void {
  if (row.ping === room.ping) {
    if (row.index === eid) return
    dropPing(room, row.index)
  }
  if (eid === undefined) return
  reserve(room, eid)
  dropPing(room, eid)
  movePingRow(row, { ping: room.ping, index: eid })
  room.pingRows.set(eid, row)
}

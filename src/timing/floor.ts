// Every packet says which moment its client is drawing. A client's picture never runs backwards, so the latest such
// echo is a floor under its later shots. A cheat that lies on its shots alone gains nothing.
import type { PingStat } from '../components/PingStat.ts'

/** The moment before which a player's next shot cannot be judged, or −Infinity before its first echo. */
export const floorOf = (ping: PingStat, eid: number): number => (ping.echoes[eid] > 0 ? ping.floor[eid] : -Infinity)

/** Takes the echo of a packet that arrived at `now`. Returns whether it was the latest so far. */
export function raiseFloor(ping: PingStat, eid: number, echo: number, now: number): boolean {
  const floor = Math.min(echo, now)
  if (floor <= floorOf(ping, eid)) return false
  ping.echoes[eid]++
  ping.floor[eid] = floor
  return true
}

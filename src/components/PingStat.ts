import { clearRow, growColumns } from '../columns.ts'

/** Each player's link, by entity id. The arrays are replaced as the game grows, so do not keep one. */
export interface PingStat {
  /** The smoothed round trip, in milliseconds; 0 until one is known. */
  rtt: Float64Array
  /** How far a round trip usually is from `rtt`, in milliseconds. */
  jitter: Float64Array
  /** How many round trips went into `rtt`. */
  samples: Float64Array
  /** The latest round trip, in milliseconds. */
  latest: Float64Array
  /** The one before that. */
  previous: Float64Array
  /** When the latest was reported. */
  sampledAt: Float64Array
  /** @internal 1 once the game has called `reportRtt`. Until then the echoes stand in for round trips. */
  hasReportedRtt: Float64Array
  /** @internal How much shorter this player's view delay is than the room's, in milliseconds. */
  viewDelayCut: Float64Array

  /** @internal How many echoes have raised the floor. */
  echoes: Float64Array
  /** The latest echo. No later shot is judged before it. */
  floor: Float64Array

  /** @internal How much of the credit for lateness the player's hits have used, in milliseconds. */
  spentOnHits: Float64Array
  /** @internal The same for `viewOf`, which has a credit of its own. */
  spentOnViews: Float64Array
  /** @internal The arrival of the last view that was paid for. */
  viewedAt: Float64Array
  /** @internal The moment that it showed. */
  viewedTime: Float64Array
  /** @internal The mean cost of the player's recent hits, in milliseconds. It is shown to operators, and decides nothing. */
  lateness: Float64Array
}

/** An empty `PingStat` component. */
export const createPingStat = (): PingStat => ({
  rtt: new Float64Array(0),
  jitter: new Float64Array(0),
  samples: new Float64Array(0),
  latest: new Float64Array(0),
  previous: new Float64Array(0),
  sampledAt: new Float64Array(0),
  hasReportedRtt: new Float64Array(0),
  viewDelayCut: new Float64Array(0),
  echoes: new Float64Array(0),
  floor: new Float64Array(0),
  spentOnHits: new Float64Array(0),
  spentOnViews: new Float64Array(0),
  viewedAt: new Float64Array(0),
  viewedTime: new Float64Array(0),
  lateness: new Float64Array(0),
})

/** Where a player's row of `PingStat` is now. A player outlives its entities, and between them its row stands alone. */
export interface PingRow {
  ping: PingStat
  index: number
}

/** A row that belongs to no entity. */
export function createPingRow(): PingRow {
  const ping = createPingStat()
  growColumns(ping, 1)
  return { ping, index: 0 }
}

/** Moves a player's row, and leaves its old place blank. */
export function movePingRow(row: PingRow, to: PingRow): void {
  for (const key of Object.keys(row.ping) as (keyof PingStat)[]) to.ping[key][to.index] = row.ping[key][row.index]
  clearRow(row.ping, row.index)
  Object.assign(row, to)
}

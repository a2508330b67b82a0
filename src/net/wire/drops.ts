/** Counts of what was thrown away, by reason. */
export interface Drops {
  /** Datagrams longer than 1,200 bytes. */
  oversized: number
  /** Datagrams that could not be read, or held a value outside its range. */
  malformed: number
  /** Packets that spoke of something never sent. */
  forged: number
  /** Packets seen before, or too old to tell. */
  duplicate: number
  /** Snapshots that came so late that their baseline was gone. */
  stale: number
  /** Datagrams past the rate limit, and channels past the limit on handshakes. */
  flood: number
  /** Handshakes refused for another protocol. */
  protocol: number
  /** Handshakes refused for want of room. */
  full: number
  /** Requests refused for their login or origin, and players who came back after their place was gone. */
  refused: number
  /** Inputs never applied: lost, too old, or faster than the tick rate. */
  input: number
  /** Reliable messages that were not JSON, or past its limits. */
  message: number
}

/** Why something was thrown away. */
export type DropReason = keyof Drops

/** Counts that are all zero. */
export const createDrops = (): Drops => ({
  oversized: 0,
  malformed: 0,
  forged: 0,
  duplicate: 0,
  stale: 0,
  flood: 0,
  protocol: 0,
  full: 0,
  refused: 0,
  input: 0,
  message: 0,
})

/** Adds one set of counts to another. */
export function addDrops(total: Drops, more: Drops): void {
  for (const reason of Object.keys(more) as DropReason[]) total[reason] += more[reason]
}

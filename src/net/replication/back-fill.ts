// A client draws the world a view delay in the past. An entity that it has just been told of would stay unseen for that
// long, so its first records also carry its state from a view delay earlier. That is the back-fill.
import { CARRIER, CUT_AT, type Layout, MEMBERS, WOKE_AT } from '../state/layout.ts'
import { packTime, STEPS_PER_MS } from '../wire/serial.ts'
import { ABSENT, BEGAN_AT, previousOf, VALUES } from './versions.ts'

/** An entity's earlier state, and how to look for one. */
export interface BackFill {
  readonly layout: Layout
  readonly viewDelayMs: number
  readonly tickMs: number
  readonly values: Int32Array
  version: number
  /** How long before the snapshot it is drawn, in whole milliseconds. */
  agoMs: number
}

/** A back-fill yet to be found. */
export const createBackFill = (layout: Layout, viewDelayMs: number, tickRate: number): BackFill => ({
  layout,
  viewDelayMs,
  tickMs: 1000 / tickRate,
  values: layout.absent.slice(),
  version: ABSENT,
  agoMs: 0,
})

/**
 * Finds the back-fill for a version that is sent at `time`. It goes back no further than the entity's spawn or its last
 * teleport, so that it never gives away where the entity was before.
 */
export function findBackFill(out: BackFill, rows: Int32Array, version: number, time: number): void {
  const { layout, values } = out
  const now = packTime(time)
  const publicMembers = layout.knownMembers[0]
  // A client's clock may run a little behind, so this reaches a tick further than the view delay.
  const wantedMs = Math.floor(out.viewDelayMs + out.tickMs)
  let earlier = version
  while (agoMsOf(rows, earlier, now) < wantedMs) {
    const previous = previousOf(rows, earlier)
    if (previous === ABSENT || rows[previous + VALUES + CUT_AT] !== rows[version + VALUES + CUT_AT]) break
    if (((rows[previous + VALUES + MEMBERS] ^ rows[version + VALUES + MEMBERS]) & publicMembers) !== 0) break
    earlier = previous
  }
  out.version = earlier
  out.agoMs = Math.min(agoMsOf(rows, earlier, now), wantedMs)
  // Private fields stay as they are now, because the client may only just have been given the right to them.
  for (let index = 0; index < values.length; index++) values[index] = rows[version + VALUES + index]
  values[WOKE_AT] = rows[earlier + VALUES + WOKE_AT]
  values[CARRIER] = rows[earlier + VALUES + CARRIER]
  for (const { access, start, columns } of layout.groups)
    for (let index = start; index < start + columns.length && access === 0; index++)
      values[index] = rows[earlier + VALUES + index]
}

const agoMsOf = (rows: Int32Array, version: number, now: number): number =>
  Math.floor(((now - rows[version + BEGAN_AT]) >>> 0) / STEPS_PER_MS)

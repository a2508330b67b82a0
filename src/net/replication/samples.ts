// Finds the two samples that a client blended an entity between, from the snapshots that it had.
import type { Between } from '../state/draw.ts'
import { type BackFill, findBackFill } from './back-fill.ts'
import {
  applyAcks,
  type Baselines,
  baselineOf,
  entryOf,
  findItem,
  hasBackFill,
  NET_ID_LENGTH,
  SERIAL,
  SHOWN_FIRST,
  TIME,
  timeOf,
  versionOfItem,
  WAS_FULL,
} from './baselines.ts'
import { ABSENT, VALUES, type Versions, versionOn } from './versions.ts'

/** A sample, with the version that it came from. */
export interface VersionSample {
  time: number
  readonly values: Int32Array
  version: number
}

/** What a client drew one entity from. With nothing to blend towards, `to` is the same as `from`. */
export interface Samples extends Between {
  readonly from: VersionSample
  readonly to: VersionSample
  /** Of the snapshots between them: those that carried the entity and that the client says it lacked. */
  missed: number
  /** And those that were too full to carry it. */
  leftOut: number
  readonly backFill: BackFill
}

/** The snapshots that a client had, of those that are still kept. */
export interface Received {
  readonly client: Baselines
  readonly had: (snapshot: number) => boolean
  /** The newest that it had; 0 until it is needed. */
  newest: number
}

/** Samples yet to be found. */
export const createSamples = (backFill: BackFill): Samples => ({
  from: { time: NaN, values: backFill.values.slice(), version: ABSENT },
  to: { time: NaN, values: backFill.values.slice(), version: ABSENT },
  time: NaN,
  progress: NaN,
  missed: 0,
  leftOut: 0,
  backFill,
})

/**
 * Finds a net id's samples round `time`. False if the client was not drawing it then, or it is too long ago to tell.
 * Past the newest snapshot that the client had, as a projectile flies on, those still on their way count as arrived.
 */
export function findSamples(
  out: Samples,
  received: Received,
  versions: Versions,
  netId: number,
  time: number,
): boolean {
  const { client } = received
  const { snapshots } = client
  const { rows } = versions
  if (received.newest === 0) received.newest = newestOf(received)
  const newestEntry = entryOf(client, received.newest)
  if (newestEntry < 0 || netId * NET_ID_LENGTH >= client.table.length) return false
  const isAhead = time > snapshots[newestEntry + TIME]
  const last = isAhead ? client.newest : received.newest
  let before = last
  while (before >= client.oldest && !(timeOf(client, before) <= time)) before--
  if (before === last && time > timeOf(client, last)) return false

  out.time = time
  out.missed = out.leftOut = 0
  const start = findRecord(out, out.from, received, versions, netId, before, client.oldest - 1)
  const isExact = out.from.version > ABSENT && out.from.time === time
  let next = isExact ? last : findRecord(out, out.to, received, versions, netId, before + 1, last + 1)
  if (out.from.version < 0 && start < before && client.table[netId * NET_ID_LENGTH + SHOWN_FIRST] <= start) {
    // It was shown before all of these snapshots, and none of them carried it: it was at rest.
    const earliest = entryOf(client, start + 1)
    if (earliest < 0) return false
    applyAcks(client)
    const later = out.to.version > ABSENT ? out.to.version : baselineOf(client, rows, netId)
    readVersion(out.from, rows, versionOn(rows, later, snapshots[earliest + SERIAL]), snapshots[earliest + TIME])
  }
  if (out.from.version > ABSENT) {
    if (isExact || out.to.version < 0) readVersion(out.to, rows, out.from.version, out.from.time)
    return true
  }

  // The client has no state of it from this early, unless the first record that shows it came with a back-fill.
  while (out.to.version === ABSENT) next = findRecord(out, out.to, received, versions, netId, next + 1, last + 1)
  if (out.to.version < 0 || !hasBackFill(client, findItem(client, entryOf(client, next), netId))) return false
  findBackFill(out.backFill, rows, out.to.version, out.to.time)
  out.from.time = out.to.time - out.backFill.agoMs
  out.from.version = out.backFill.version
  out.from.values.set(out.backFill.values)
  return out.from.time <= time
}

/**
 * Goes through the snapshots from `first` towards `end`, for a record of the net id that the client had. Returns the
 * snapshot at which it stopped. `found.version` is −1 if there was no such record.
 */
function findRecord(
  out: Samples,
  found: VersionSample,
  { client, had, newest }: Received,
  { rows, expired }: Versions,
  netId: number,
  first: number,
  end: number,
): number {
  const { snapshots } = client
  found.version = -1
  for (let snapshot = first; snapshot !== end; snapshot += Math.sign(end - first)) {
    const entry = entryOf(client, snapshot)
    if (entry < 0) continue
    if (snapshots[entry + SERIAL] <= expired) return snapshot
    const item = findItem(client, entry, netId)
    if (item < 0) out.leftOut += snapshots[entry + WAS_FULL]
    else if (snapshot <= newest && !had(snapshot)) out.missed++
    else {
      readVersion(found, rows, versionOfItem(client, item), snapshots[entry + TIME])
      return snapshot
    }
  }
  return end
}

/** The newest snapshot that the client had. */
export function newestOf({ client, had }: Received): number {
  let snapshot = client.newest
  while (snapshot >= client.oldest && !had(snapshot)) snapshot--
  return snapshot
}

function readVersion(out: VersionSample, rows: Int32Array, version: number, time: number): void {
  out.time = time
  out.version = version
  for (let index = 0; index < out.values.length; index++) out.values[index] = rows[version + VALUES + index]
}

// Finds the two samples that a client blended an entity between, from the snapshots that it had.
import { EID } from '../state/layout.ts'
import {
  applyAcks,
  type Baselines,
  baselineOf,
  entryOf,
  SERIAL,
  SHOWN_FIRST,
  SLOT_LENGTH,
  TIME,
  versionIn,
  WAS_FULL,
} from './baselines.ts'
import { ABSENT, BEGAN, PREVIOUS, VALUES, type Versions } from './versions.ts'

/** A sample, with the version that it came from. */
export interface VersionSample {
  time: number
  readonly values: number[]
  version: number
}

/** What a client drew one entity from. With nothing to blend towards, `to` is the same as `from`. */
export interface Samples {
  readonly from: VersionSample
  readonly to: VersionSample
  /** Of the snapshots between them: those that carried the entity and that the client says it lacked. */
  disowned: number
  /** And those that were too full to carry it. */
  leftOut: number
}

/** The snapshots that a client had, of those that are still kept. */
export interface Received {
  readonly client: Baselines
  readonly had: (snapshot: number) => boolean
  /** The newest that it had; 0 until it is needed. */
  newest: number
}

/** Room for the samples of a layout whose state is `absent` when there is none. */
export const createSamples = (absent: readonly number[]): Samples => ({
  from: { time: NaN, values: [...absent], version: ABSENT },
  to: { time: NaN, values: [...absent], version: ABSENT },
  disowned: 0,
  leftOut: 0,
})

/**
 * Finds a slot's samples round `time`. False if the client was not drawing it then, or it is too long ago to tell.
 * Past the newest snapshot that the client had, as a projectile flies on, those still on their way count as arrived.
 */
export function findSamples(out: Samples, received: Received, versions: Versions, slot: number, time: number): boolean {
  const { client, had } = received
  const { snapshots } = client
  const { rows, expired } = versions
  if (received.newest === 0) received.newest = newestOf(received)
  const newestEntry = entryOf(client, received.newest)
  if (newestEntry < 0 || slot * SLOT_LENGTH >= client.slots.length) return false
  const isAhead = time > snapshots[newestEntry + TIME]
  const last = isAhead ? client.newest : received.newest
  let before = last
  while (before >= client.oldest && !(timeOf(client, before) <= time)) before--
  if (before < client.oldest || (before === last && time > timeOf(client, last))) return false

  out.disowned = out.leftOut = 0
  let earliest = -1
  for (let side = 0; side < 2; side++) {
    const found = side === 0 ? out.from : out.to
    found.version = -1
    if (side === 1 && out.from.version >= 0 && out.from.time === time) break
    for (let snapshot = before + side; snapshot >= client.oldest && snapshot <= last; snapshot += 2 * side - 1) {
      const entry = entryOf(client, snapshot)
      if (entry < 0) continue
      if (snapshots[entry + SERIAL] <= expired) break
      if (side === 0) earliest = entry
      const version = versionIn(client, entry, slot)
      if (version < 0) out.leftOut += snapshots[entry + WAS_FULL]
      else if (snapshot <= received.newest && !had(snapshot)) out.disowned++
      else {
        readVersion(found, rows, version, snapshots[entry + TIME])
        break
      }
    }
  }
  if (out.from.version < 0) {
    // Nothing earlier was sent while these snapshots were: it was at rest.
    if (earliest < 0 || client.slots[slot * SLOT_LENGTH + SHOWN_FIRST] > before) return false
    applyAcks(client)
    const later = out.to.version > ABSENT ? out.to.version : baselineOf(client, rows, slot)
    readVersion(out.from, rows, versionOn(rows, later, snapshots[earliest + SERIAL]), snapshots[earliest + TIME])
  }
  if (out.to.version < 0) readVersion(out.to, rows, out.from.version, out.from.time)
  return out.from.version !== ABSENT
}

/** The newest snapshot that the client had. */
export function newestOf({ client, had }: Received): number {
  let snapshot = client.newest
  while (snapshot >= client.oldest && !had(snapshot)) snapshot--
  return snapshot
}

/** The time of a snapshot, or NaN if it is no longer kept. */
export function timeOf(client: Baselines, snapshot: number): number {
  const entry = entryOf(client, snapshot)
  return entry < 0 ? NaN : client.snapshots[entry + TIME]
}

function readVersion(out: VersionSample, rows: Int32Array, version: number, time: number): void {
  out.time = time
  out.version = version
  for (let index = 0; index < out.values.length; index++) out.values[index] = rows[version + VALUES + index]
}

/** Goes back from a version to the one in force on an earlier frame; `ABSENT` if that is no longer kept. */
function versionOn(rows: Int32Array, later: number, serial: number): number {
  let version = later
  while (rows[version + BEGAN] > serial) {
    const previous = rows[version + PREVIOUS]
    const isKept =
      rows[previous + VALUES + EID] === rows[version + VALUES + EID] && rows[previous + BEGAN] < rows[version + BEGAN]
    version = isKept ? previous : ABSENT
  }
  return version
}

// What a client is told of itself. It rides in every snapshot from when it changes until one of those is acknowledged.
import type { Watch } from '../watch/watch.ts'
import type { Driver } from './driver.ts'
import { isSilentSince, type Session } from './session.ts'

/** A smaller change of a measured time is not worth telling. */
const LEAST_CHANGE_MS = 2

/** Brings a session's status up to date for its newest snapshot, which shows `watch` or else the live game. */
export function updateStatus(driver: Driver, session: Session, watch: Watch | undefined): void {
  const { status, link, timing } = session
  const { ping, index } = timing.player
  const entity = watch ? undefined : shownEntityOf(driver, session)
  const rttMs = Math.min(Math.round(ping.rtt[index]), 0xfffe) | 0
  const viewDelayCutMs = timing.adaptiveDelay ? ping.viewDelayCut[index] | 0 : 0
  const isAway = isSilentSince(driver, link, link.heardAt)
  const cuts = watch?.id ?? session.cuts
  const isSame =
    entity === status.entity &&
    viewDelayCutMs === status.viewDelayCutMs &&
    isAway === status.isAway &&
    cuts === status.cuts &&
    watch?.tick?.eid === status.watch?.entity &&
    Math.abs(rttMs - status.rttMs) < LEAST_CHANGE_MS
  if (isSame) return
  const watched = watch && { entity: watch.tick?.eid, agoMs: watch.agoMs }
  session.status = { entity, rttMs, viewDelayCutMs, isAway, cuts, watch: watched }
  session.statusSince = link.sent.newest
}

/** A new entity is named only once it is recorded. Until then the client would take its id for the last holder's. */
const shownEntityOf = ({ settings, replication }: Driver, { entity }: Session): number | undefined =>
  entity !== undefined && (settings.replicator || replication.isRecorded(entity)) ? entity : undefined

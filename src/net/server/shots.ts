// A client's shot on the server: its arrival, its firing, and its verdict.

import type { ClientShot, Rejection, ShotHit, Sight } from '../../api/driver.ts'
import { clamp } from '../../geometry/vector.ts'
import { ITEM } from '../channel/queue.ts'
import { blankFrame } from '../wire/frame.ts'
import { restoreSerial } from '../wire/serial.ts'
import { readShot, type WireShot } from '../wire/shot.ts'
import { writeVerdict } from '../wire/verdict.ts'
import type { Driver } from './driver.ts'
import { hitsKnownTo } from './hits.ts'
import { carryOf } from './riders.ts'
import { type Session, sendItem } from './session.ts'
import { noteOf, sightOf } from './timing.ts'
import { isShownInHand } from './weapons.ts'

/** How many of a player's lives are remembered. A shot from an earlier one is rejected. */
const MAX_LIVES = 8
const NO_LIFE = -1

/** Stands for a shot whose bytes cannot be read, which the plugin rejects as `not-finite`. */
const unreadableShot = (): WireShot => ({ ...blankFrame(), input: 0, origin: [NaN, NaN, NaN], direction: [0, 0, 0] })

/** What the plugin is told of the frame whose note is in `rows`, from `at` on. */
export function sightIn(driver: Driver, session: Session, rows: Float64Array, at: number): Sight {
  const { settings, replication, replicator } = driver
  const { connection, timing, link } = session
  const sight = sightOf(driver, timing, link, rows, at, (wasDrawnFrom) => replicator.drawn?.(connection, wasDrawnFrom))
  if (!settings.replicator)
    sight.isKnown = (eid, time) => replication.lifeSentTo(connection, eid, time) !== 0 || !replication.isRecorded(eid)
  sight.carryToPresent = carryOf(driver.carrierPaths, replication, session.entity)
  return sight
}

/** Notes which life of its own the newest snapshot shows a player. A shot belongs to the life that its frame showed. */
export function noteLife({ shots, link, watch }: Session): void {
  const { lives } = shots
  const life = watch ? NO_LIFE : shots.life
  if (lives.at(-1)?.life !== life && lives.push({ life, snapshot: link.sent.newest }) > MAX_LIVES) lives.shift()
}

/** Takes in a shot as it arrives, which is when its moment is decided. It then waits for its turn. */
export function receiveShot(driver: Driver, session: Session, bytes: Uint8Array, arrival: number): void {
  const { shots, link, inputs } = session
  const shot = readShot(bytes) ?? unreadableShot()
  const { had, origin, direction } = shot
  had.newest = Math.min(restoreSerial(had.newest, link.sent.newest), link.sent.newestAcked)
  const note = noteOf(session.timing, link, shot, arrival)
  const id = ++shots.received
  shots.undecided++
  shots.waiting.push({
    id,
    life: lifeOf(driver, session, had.newest, arrival),
    input: clamp(restoreSerial(shot.input, inputs.received), inputs.applied, inputs.received),
    aim: { origin, direction },
    view: driver.plugin.viewOfShot(session.timing.player, sightIn(driver, session, note, 0)),
    isMeantFor: (weapon) => isShownInHand(session, weapon),
    onResult: ({ reason, hits }) => sendVerdict(driver, session, id, reason, hits),
  })
}

/** The life that a snapshot showed. A watcher's shots from before its watch count only for as long as they can be on their way. */
function lifeOf({ rewind }: Driver, { shots, watch }: Session, shown: number, arrival: number): number {
  if (watch && arrival - watch.since > rewind.options.maxRewindMs) return NO_LIFE
  return shots.lives.findLast(({ snapshot }) => snapshot <= shown)?.life ?? NO_LIFE
}

/** Hands the plugin the shot that has waited longest. */
export function fireShot(driver: Driver, session: Session): void {
  const shot = session.shots.waiting.shift() as ClientShot
  if (!driver.plugin.fire(session.timing.player, shot)) sendVerdict(driver, session, shot.id, 'queue-full', [])
}

function sendVerdict(
  driver: Driver,
  session: Session,
  shot: number,
  reason: Rejection | undefined,
  hits: readonly ShotHit[],
): void {
  session.shots.undecided--
  if (session.hasLeft) return
  const bytes = writeVerdict(session.shots.verdicts, {
    shot,
    reason,
    hits: hitsKnownTo(driver, session.connection, hits),
  })
  sendItem(session, { kind: ITEM.verdict, bytes })
}

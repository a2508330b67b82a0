import type { ShotHit } from '../../combat/shot.ts'
import { slotOf } from '../../components/BoneHistory.ts'
import { nextMessageLength, queueLine } from '../wire/stream.ts'
import type { WireHit, WireVerdict } from '../wire/verdict.ts'
import type { Driver } from './driver.ts'
import { isPast } from './inputs.ts'
import { endSession, type Session, type WaitingShot } from './session.ts'
import { ARRIVAL, HAD_NEWEST, sightOf } from './sighting.ts'

/** Fire is unbroken when this many inputs in a row wait, each with a shot. */
const UNBROKEN_INPUTS = 4

const keyOf = (shooter: number, shot: number | undefined): string => `${shooter} ${shot}`

/** How many of a client's shots the plugin has been handed. */
export const shotsFiredBy = ({ shotsReceived, shots }: Session): number => shotsReceived - shots.length

/**
 * The last input to apply on this tick, if a shot waits for one. It stops at the shot, so that the shooter stands where
 * it predicted and holds the weapon that it held. Under unbroken fire a backlog would never clear, so then
 * it goes one further.
 */
export function lastInputFor({ shots, inputQueue }: Session): number | undefined {
  let first: number | undefined
  let inARow = 0
  for (let index = 0; index < shots.length; index++) {
    const { input } = shots[index]
    if (first === undefined && !isPast(inputQueue, input)) first = input
    if (first !== undefined && input === first + inARow && ++inARow === UNBROKEN_INPUTS) return first + 1
  }
  return first
}

/**
 * Fires a client's next shot, if its input is past and no message waits before it: a shot must not overtake the change
 * of weapon that was sent first. Returns whether it did.
 */
export function fireNextShot(driver: Driver, session: Session): boolean {
  const { shots } = session
  if (shots.length === 0 || session.ending || !isPast(session.inputQueue, shots[0].input)) return false
  if (nextMessageLength(session.inflow, shotsFiredBy(session)) !== undefined) return false
  const [shot] = shots
  const sight = sightOf(driver, session, shot.sighting, 0)
  sight.id = shot.number
  shots.shift()
  const { shooter, origin, direction } = shot
  if (shooter === undefined) queueVerdict(session, [shot.number, 'rejected', 'unbound', []])
  else if (isStray(driver, session, shot, shooter)) queueVerdict(session, [shot.number, 'rejected', 'dead', []])
  else if (driver.rewind.fire(shooter, { origin, direction }, sight))
    driver.judging.set(keyOf(shooter, shot.number), session)
  else queueVerdict(session, [shot.number, 'rejected', 'queue-full', []])
  return true
}

/** Notes if the snapshot about to be written is the first of a new entity or a new life of the player's. */
export function noteLife({ plugin, settings, replication }: Driver, session: Session): void {
  if (session.entity === undefined) return
  if (session.isEntityNew && (settings.replicator || replication.isRecorded(session.entity))) {
    session.isEntityNew = false
    session.reboundAfter = Math.min(session.reboundAfter, session.snapshot)
  }
  const { history } = plugin.scene
  const bornAt = history.slots.bornAt[slotOf(history, session.entity)]
  if (bornAt === session.bornAt || bornAt >= history.nextSerial) return
  session.bornAt = bornAt
  session.bornAfter = session.snapshot
}

/** Whether a shot left before its shooter knew of a respawn, and comes so late that the plugin would charge the new life. */
function isStray({ plugin }: Driver, session: Session, { sighting }: WaitingShot, viewer: number): boolean {
  if (!plugin.drawsOnNewLife(viewer, sighting[ARRIVAL])) return false
  const { history } = plugin.scene
  const slot = slotOf(history, viewer)
  const isKnown = history.slots.bornAt[slot] === session.bornAt && sighting[HAD_NEWEST] > session.bornAfter
  return slot !== 0 && !isKnown
}

/** Queues a verdict for each of this tick's results that answers a client's shot. */
export function queueVerdicts(driver: Driver): void {
  for (const { shooter, id, status, reason, hits } of driver.rewind.results) {
    const key = keyOf(shooter, id)
    const session = driver.judging.get(key)
    if (!session || id === undefined) continue
    driver.judging.delete(key)
    const told = hitsKnownTo(driver, session, hits)
    queueVerdict(session, [id, status === 'hit' && told.length === 0 ? 'miss' : status, reason ?? '', told])
  }
}

/** The hits on entities that the client was sent, one for each entity and zone. */
function hitsKnownTo(driver: Driver, session: Session, hits: ShotHit[]): WireHit[] {
  const known: (ShotHit & { life: number })[] = []
  for (const hit of hits) {
    const life = driver.lifeSentTo(session.connection, hit.entity, hit.time)
    const earlier = known.find(({ entity, zone }) => entity === hit.entity && zone === hit.zone)
    if (earlier) earlier.damage += hit.damage
    else if (life !== 0) known.push({ ...hit, life: life ?? 0 })
  }
  return known.map(({ entity, life, zone, damage, bone, point: [x, y, z] }) => [
    entity,
    life,
    zone,
    damage,
    bone,
    [rounded(x), rounded(y), rounded(z)],
  ])
}

/** Four decimals keep a verdict short, and are finer than a decal in any units that a game uses. */
const rounded = (value: number): number => Math.round(value * 1e4) / 1e4

function queueVerdict(session: Session, verdict: WireVerdict): void {
  session.hasNewVerdicts = true
  if (!queueLine(session.verdicts, JSON.stringify(verdict))) endSession(session, 'backlog')
}

// Hands shots to the plugin once their input has been applied, and tells each shooter the outcome.
import type { ShotHit } from '../../combat/shot.ts'
import type { Sight } from '../../query/sight.ts'
import { hasReceipt, RECEIPT_SPAN } from '../wire/serial.ts'
import { drainMessages, encodeMessage, queueLine } from '../wire/stream.ts'
import type { WireVerdict } from '../wire/verdict.ts'
import type { Driver } from './driver.ts'
import { isPast } from './inputs.ts'
import { endSession, type Session, sentOf, type WaitingShot } from './session.ts'

const keyOf = (shooter: number, shot: number | undefined): string => `${shooter} ${shot}`

/**
 * The last input to apply on this tick. It stops at a shot, so that the shooter stands where it predicted; under
 * unbroken fire it goes one further, or a backlog would never clear.
 */
export function lastInputFor({ shots, inputQueue }: Session): number {
  const next = shots.find(({ input }) => !isPast(inputQueue, input))
  if (!next) return Infinity
  return shots.some(({ input }) => input === next.input + 1) ? next.input + 1 : next.input
}

/**
 * Fires the shots whose inputs are past, and hands over the messages in their place between them: a reload must not
 * overtake the last shot, nor a shot the change of weapon before it.
 */
export function fireShots(driver: Driver, session: Session): void {
  const { shots, inputQueue } = session
  for (;;) {
    deliverMessages(driver, session, session.shotsReceived - shots.length)
    if (shots.length === 0 || !isPast(inputQueue, shots[0].input)) return
    const [shot] = shots.splice(0, 1)
    const { number, shooter, origin, direction } = shot
    if (shooter === undefined) sendVerdict(session, [number, 'rejected', 'unbound', []])
    else if (driver.rewind.fire(shooter, { origin, direction }, { ...sightOf(driver, session, shot), id: number }))
      driver.judging.set(keyOf(shooter, number), session)
    else sendVerdict(session, [number, 'rejected', 'queue-full', []])
  }
}

/** Hands the game the messages that a client sent before its next shot. */
export function deliverMessages({ settings }: Driver, session: Session, shotsFired: number): void {
  if (session.inflow.lines.length === 0) return
  const deliver = (message: unknown): void => {
    if (session.ending?.reason !== 'kicked') settings.onMessage?.(session.connection, message)
  }
  drainMessages(session.inflow, session.drops, deliver, shotsFired)
}

/** What the plugin is told of a client's picture, under the connection's rule. */
export function sightOf(
  driver: Driver,
  session: Session,
  { sight, had, packetsBefore }: Pick<WaitingShot, 'sight' | 'had' | 'packetsBefore'>,
): Sight {
  const { arrival } = sight
  if (session.rule === 'off') return { arrival, echo: arrival, allowanceMs: Infinity }
  if (session.rule === 'ping' || driver.settings.maxAllowanceMs === 0) return { arrival }
  // A shot cannot disown what earlier packets acknowledged. Its own list covers the latest snapshots only.
  const wasDrawnFrom = (snapshot: number): boolean => {
    const ackedBy = sentOf(session, snapshot)?.ackedBy ?? Infinity
    return hasReceipt(had, snapshot) || ackedBy < (snapshot < had.newest - RECEIPT_SPAN ? Infinity : packetsBefore)
  }
  return {
    ...sight,
    maxAllowanceMs: driver.settings.maxAllowanceMs,
    ...driver.replicator.drawn?.(session.connection, wasDrawnFrom),
  }
}

/** Queues a verdict for each of this tick's results that answers a client's shot. */
export function sendVerdicts(driver: Driver): void {
  const { judging } = driver
  for (const { shooter, id, status, reason, hits } of judging.size > 0 ? driver.rewind.results : []) {
    const session = judging.get(keyOf(shooter, id))
    if (!session || id === undefined) continue
    judging.delete(keyOf(shooter, id))
    const told = hitsKnownTo(driver, session, hits)
    sendVerdict(session, [id, status === 'hit' && told.length === 0 ? 'miss' : status, reason ?? '', told])
  }
}

/** The hits on entities that the client was sent, one for each entity and zone. */
function hitsKnownTo(driver: Driver, session: Session, hits: ShotHit[]): WireVerdict[3] {
  const known: (ShotHit & { life: number })[] = []
  for (const hit of hits) {
    const life = driver.lifeSentTo(session.connection, hit.entity)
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

function sendVerdict(session: Session, verdict: WireVerdict): void {
  if (!queueLine(session.verdicts, encodeMessage(verdict))) endSession(session, 'backlog')
}

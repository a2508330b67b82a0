import type { ShotHit, ShotResult } from '../../api/driver.ts'
import { nextMessageLength, queueLine } from '../wire/stream.ts'
import type { WireHit, WireVerdict } from '../wire/verdict.ts'
import type { Driver } from './driver.ts'
import { isPast } from './inputs.ts'
import { endSession, type Session } from './session.ts'

/** Fire is unbroken when this many inputs in a row wait, each with a shot. */
const UNBROKEN_INPUTS = 4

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
  const [{ number: id, life, input, origin, direction, view }] = shots.splice(0, 1)
  const onResult = (result: ShotResult): void => void driver.judged.push({ session, result })
  if (!driver.plugin.fire(session.pingRow, { id, life, input, aim: { origin, direction }, view, onResult }))
    queueVerdict(session, [id, 'rejected', 'queue-full', []])
  return true
}

/** Queues a verdict for each of this tick's results that answers a client's shot. */
export function queueVerdicts(driver: Driver): void {
  for (const { session, result } of driver.judged.splice(0)) {
    const { id = 0, status, reason, hits } = result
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

// What depends on the order of a player's messages is settled here, as each arrives: being alive, the weapon in hand, its
// rate and its ammunition. So a shot and a reload, a change of weapon or a respawn within one tick keep their order.
import { LONGEST_OUTAGE_MS } from '../components/PingStat.ts'
import { readDirection, readPoint } from '../geometry/vector.ts'
import type { Sight } from '../query/sight.ts'
import { chargeShot, type View, viewOfShot } from '../query/view.ts'
import { issueWeapons, pullTrigger, startReload } from './armory.ts'
import { isFromLastLife, isFromTheDead } from './lives.ts'
import { noteNames } from './names.ts'
import { patternOf, spreadFor } from './pattern.ts'
import { type Aim, createShot, type Rejection, type Shot } from './shot.ts'
import type { Combat } from './state.ts'
import type { WeaponSpec } from './weapon.ts'

/** A shot may come this early, for jitter that no echo explains. The debt carries over, and its hit waits. */
const EARLY_MS = 250

/** The most shots that one shooter may have waiting for a tick. */
export const MAX_QUEUED_SHOTS = 256

/** Hands an entity weapons in place of its own. A wait that the one in hand left still stands, so that this gains no shot. */
export function equip(combat: Combat, eid: number, specs: WeaponSpec[]): void {
  const { weapon } = combat
  const [readyAt, reloadedAt] = [weapon.readyAt[eid], weapon.reloadedAt[eid]]
  issueWeapons(combat, eid, specs, 0)
  for (const spec of specs) noteNames(combat, spec)
  if (weapon.holder[eid] === 0) {
    combat.holders = (combat.holders % 2 ** 30) + 1
    weapon.holder[eid] = combat.holders
    weapon.landsAt[eid] = weapon.respawnedAt[eid] = weapon.dyingReadyAt[eid] = -Infinity
  } else {
    weapon.readyAt[eid] = readyAt
    weapon.reloadedAt[eid] = reloadedAt
  }
}

/** Gives a new life its weapons as they were equipped, with nothing to wait for. */
export function restock(combat: Combat, eid: number): void {
  const { weapon } = combat
  const specs = combat.carried[eid]?.map(({ spec }) => spec)
  if (specs === undefined) return
  weapon.respawnedAt[eid] = combat.options.now()
  weapon.dyingReadyAt[eid] = Math.max(weapon.readyAt[eid], weapon.reloadedAt[eid])
  weapon.landsAt[eid] = -Infinity
  issueWeapons(combat, eid, specs, weapon.held[eid])
}

/** Starts a reload from when it may have been asked for, which after an outage is before now. */
export function reload(combat: Combat, eid: number): boolean {
  const { ping, options } = combat
  const now = options.now()
  const heldUpMs = ping.echoes[eid] > 0 ? Math.max(ping.heldUpUntil[eid] - now, 0) : 0
  return startReload(combat, eid, now - heldUpMs)
}

/** An outage swells the measured round trip, so its shots would look timely. Any round trip past this counts as lateness. */
const USUAL_RTT_MS = 150

/** How much later than usual a shot has arrived, by its echo. An echo with no floor counts only as far as it was allowed. */
function latenessOf({ arrival, rttMs, viewDelayMs, expected, echo, floor, time }: View): number {
  const lateMs =
    floor > -Infinity ? arrival - Math.min(rttMs, USUAL_RTT_MS) - viewDelayMs - Math.max(echo, floor) : expected - time
  return Math.min(Math.max(lateMs, 0), LONGEST_OUTAGE_MS)
}

/** Takes a shot's round and starts its cooldown, or says why the weapon cannot fire. */
function drawOnWeapon(combat: Combat, shot: Shot, spec: WeaponSpec): Rejection | undefined {
  const { weapon } = combat
  const { view } = shot
  const { viewer, arrival } = view
  if (isFromTheDead(combat, view)) return 'dead'
  // The cooldown counts from when the shot left, so shots that an outage bunched are as far apart as they were fired.
  const leftAt = arrival - latenessOf(view)
  if (isFromLastLife(combat, view) && weapon.dyingReadyAt[viewer] <= arrival + EARLY_MS) {
    shot.dueAt = Math.max(leftAt, weapon.dyingReadyAt[viewer])
    weapon.dyingReadyAt[viewer] = shot.dueAt + spec.cooldownMs
    return undefined
  }
  const reason = pullTrigger(weapon, viewer, spec, leftAt, arrival + EARLY_MS)
  if (reason !== undefined) return reason
  // With no cooldown, a shot waits only for a reload, and never for the shot before it.
  shot.dueAt = spec.cooldownMs > 0 ? weapon.readyAt[viewer] - spec.cooldownMs : weapon.reloadedAt[viewer]
  shot.mayBeStray = view.time < weapon.respawnedAt[viewer]
  return undefined
}

/**
 * Gives back what a shot took, if its picture was from before its shooter's respawn. Called when its origin does not
 * suit the new life, which shows that it was the last life's, only slower than a round trip.
 */
export function refundShot({ weapon, specs }: Combat, { view: { viewer }, weapon: spec, mayBeStray }: Shot): void {
  if (!mayBeStray || spec === undefined) return
  weapon.readyAt[viewer] -= spec.cooldownMs
  if (specs[viewer] === spec) weapon.ammo[viewer] = Math.min(weapon.ammo[viewer] + 1, spec.magazine ?? Infinity)
}

/** Asks for a shot's spread now, while the game's state is that of its moment. `RewindQuery` reports a fault. */
function choosePattern({ options }: Combat, shot: Shot, spec: WeaponSpec): void {
  try {
    shot.spreadDegrees = spreadFor(spec, shot.view.viewer, shot.id)
    if (shot.spreadDegrees > 0) shot.pattern = patternOf(spec, shot.id, options.random)
  } catch (cause) {
    shot.fault = { cause }
  }
}

/** Queues a shot for the next `RewindQuery`. False if the shooter's queue is full. */
export function queueShot(combat: Combat, eid: number, aim: Aim | undefined, sight: Sight | undefined): boolean {
  const { weapon, counters } = combat
  const spec = combat.specs[eid]
  // The unarmed have no row of their own, so they share one queue.
  const waiting = spec ? weapon.queued[eid]++ : combat.unarmedQueued++
  if (waiting > MAX_QUEUED_SHOTS) {
    // One result has said so already. The rest are only counted, so that a flood takes no memory.
    counters.shots.rejected++
    counters.rejections['queue-full']++
    return false
  }
  const isFull = waiting === MAX_QUEUED_SHOTS
  const shot = createShot(viewOfShot(combat.ping, eid, combat.options, sight), isFull ? undefined : sight?.id, spec)
  if (spec) {
    shot.holder = weapon.holder[eid]
    shot.held = weapon.held[eid]
  }
  combat.watcher?.onArrival(shot, aim, sight)
  const isSound = readPoint(shot.origin, aim?.origin) && readDirection(shot.direction, aim?.direction)
  if (isFull) shot.reason = 'queue-full'
  else if (!spec) shot.reason = 'unarmed'
  else shot.reason = isSound ? drawOnWeapon(combat, shot, spec) : 'not-finite'
  combat.queue.push(shot)
  if (spec && shot.reason === undefined) {
    chargeShot(combat.ping, shot.view)
    choosePattern(combat, shot, spec)
  }
  return !isFull
}

// The rule Rate. Shots that an outage bunched cannot be told from shots that a cheat saved up. So each weapon runs on
// the server's clock: a shot that comes early is judged at once, and its result waits for the weapon's turn. Misses
// wait as hits do, or the delay would tell a client that it had hit someone whom it cannot see.
import { slotOf } from '../components/BoneHistory.ts'
import { clamp } from '../geometry/vector.ts'
import type { Hit } from '../query/cast.ts'
import { checkLife } from './lives.ts'
import type { Life } from './player.ts'
import type { Rejection, Shot, ShotResult } from './shot.ts'
import type { Combat, HeldResult } from './state.ts'
import { openResult } from './verdict.ts'
import type { WeaponSpec } from './weapon.ts'
import { pullTrigger } from './weapon-table.ts'

/** One instant's aim is worth the bullets of this much time. A shot may always wait this long, however short the window. */
const BURST_MS = 250
/** Six ticks of a sixtieth may add up to a hair under 100 ms. */
const ROUNDING_MS = 1e-3

/** Takes a shot's round and gives it its weapon's next turn, or says why the weapon cannot fire. */
export function takeTurn(combat: Combat, shot: Shot, life: Life, spec: WeaponSpec): Rejection | undefined {
  const { now, tickRate, maxRewindMs } = combat.options
  const { weapon } = life.table
  const { view, player } = shot
  const time = view.sight.arrival === undefined ? view.arrival : now()
  // Counted from within the tick, so that a weapon faster than the tick keeps its rate.
  const earliest = Math.max(clamp(view.arrival, time - 1000 / tickRate, time), player.dueAt)
  const turn = Math.max(earliest, weapon.readyAt[life.row], weapon.reloadedAt[life.row])
  const aheadMs = aheadOfWeapon(shot, life, spec)
  let reason: Rejection | undefined
  if (aheadMs > BURST_MS + ROUNDING_MS) reason = weapon.reloadedAt[life.row] > time ? 'reloading' : 'too-fast'
  else reason = pullTrigger(weapon, life.row, spec, earliest, time + Math.max(maxRewindMs, BURST_MS))
  if (reason === undefined) {
    if (turn > time) shot.dueAt = player.dueAt = turn
    shot.waitMs = Math.max(turn - time, 0)
    if (aheadMs + spec.cooldownMs + spec.reloadMs > 0) noteShot(shot, aheadMs + spec.cooldownMs)
  } else if (isFromClient(shot) && weapon.ammo[life.row] >= 1) weapon.ammo[life.row]--
  return reason
}

/** A client has spent the round of a refused shot, and the server must agree. A bot that holds the trigger has not. */
const isFromClient = ({ shownLife, view }: Shot): boolean => shownLife !== undefined || view.sight.echo !== undefined

/**
 * How long before its weapon was ready a shot was fired, by the shooter's own time. Three clocks measure the gap since
 * the last shot: the arrivals, the moments on screen, and the inputs. A bad link can shorten the first, and a frozen
 * picture the second, so the longest gap is believed.
 */
function aheadOfWeapon(shot: Shot, life: Life, spec: WeaponSpec): number {
  const { time, arrival } = shot.view
  const { lastShot } = shot.player
  if (lastShot.life !== life) return 0
  const gapMs = Math.max(time - lastShot.time, arrival - lastShot.arrival, madeAtOf(shot) - lastShot.madeAt, 0)
  return Math.max(lastShot.aheadMs + reloadPastCooldown(life, spec) - gapMs, 0)
}

/**
 * When a shot was made, going by the inputs since the last one. That is never after it arrived, so a client cannot
 * space its shots by sending inputs faster than time passes.
 */
function madeAtOf({ player: { lastShot }, view, inputMs }: Shot): number {
  if (lastShot.life === undefined) return view.arrival
  return Math.min(lastShot.madeAt + inputMs - lastShot.inputMs, view.arrival)
}

/** How much longer than the last shot's cooldown a reload has kept the weapon, had that reload begun at once. */
function reloadPastCooldown({ table: { weapon }, row }: Life, { reloadMs, cooldownMs }: WeaponSpec): number {
  if (!(weapon.reloadedAt[row] > weapon.readyAt[row])) return 0
  return clamp(reloadMs - cooldownMs, 0, weapon.reloadedAt[row] - weapon.readyAt[row])
}

/** Each clock is kept at its latest, so that going back and forth gains nothing. */
function noteShot(shot: Shot, aheadMs: number): void {
  const { life, view, inputMs } = shot
  const { lastShot } = shot.player
  lastShot.madeAt = Math.max(lastShot.madeAt, madeAtOf(shot))
  lastShot.time = Math.max(lastShot.time, view.time)
  lastShot.arrival = Math.max(lastShot.arrival, view.arrival)
  lastShot.inputMs = Math.max(lastShot.inputMs, inputMs)
  lastShot.aheadMs = aheadMs
  lastShot.life = life
}

/** Whether a shot's result may be published. */
export const isDue = ({ dueAt }: Shot, now: number): boolean => dueAt <= now + ROUNDING_MS

/** Takes out the held results that are due, in order, and brings each up to date. */
export function releaseResults(combat: Combat, now: number): HeldResult[] {
  const due = combat.heldResults.filter(({ shot }) => isDue(shot, now))
  if (due.length > 0) combat.heldResults = combat.heldResults.filter(({ shot }) => !isDue(shot, now))
  return due.map((held) => ({ ...held, result: held.shot.reason ? held.result : bringUpToDate(combat, held) }))
}

/** The game has run since the shot was judged, so its shooter or its targets may be dead or gone. */
function bringUpToDate(combat: Combat, { shot, result, judgedIn }: HeldResult): ShotResult {
  const { history, hitbox } = combat
  shot.reason = checkLife(combat, shot)
  if (shot.reason !== undefined) return { ...openResult(shot), time: result.time }
  const isAlive = ({ entity }: Hit): boolean => {
    const slot = slotOf(history, entity)
    return slot !== 0 && history.slots.bornAt[slot] <= judgedIn && hitbox.dead[entity] === 0
  }
  const hits = result.hits.filter(isAlive)
  return {
    ...result,
    status: hits.length > 0 ? 'hit' : 'miss',
    hits,
    denied: result.denied.filter(isAlive),
    projectiles: result.projectiles.map((flight) =>
      flight.hit && !isAlive(flight.hit) ? { ...flight, status: 'wall', hit: null } : flight,
    ),
  }
}

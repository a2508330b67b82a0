// What depends on the order of a player's messages is settled here, as each is handed in: the life, the weapon in hand,
// its turn and its ammunition. So a shot and a reload, a change of weapon or a respawn within one tick keep their order.
import { readDirection, readPoint } from '../geometry/vector.ts'
import type { Sight } from '../timing/sight.ts'
import { viewOfShot } from '../timing/view.ts'
import { addBloom } from './bloom.ts'
import { countRejection } from './counters.ts'
import { checkLife, lifeHeardOf, lifeOf, shooterOf } from './lives.ts'
import { noteNames } from './names.ts'
import { patternOf, spreadFor } from './pattern.ts'
import { takeTurn } from './rate.ts'
import { type Aim, createShot, type Shot } from './shot.ts'
import type { Combat } from './state.ts'
import type { WeaponSpec } from './weapon.ts'
import { inHandOf, issueWeapons, selectWeapon } from './weapon-table.ts'

/** The most shots that one player may have waiting for their results. */
export const MAX_WAITING_SHOTS = 256

/** Hands an entity weapons in place of its own. A wait that the one in hand left still stands, so that this gains no shot. */
export function equip(combat: Combat, eid: number, specs: WeaponSpec[]): void {
  const { weapon } = combat
  const wasArmed = combat.specs[eid] !== undefined
  const [readyAt, reloadedAt] = [weapon.readyAt[eid], weapon.reloadedAt[eid]]
  issueWeapons(combat, eid, specs, 0)
  combat.equipped[eid] = specs
  for (const spec of specs) noteNames(combat, spec)
  if (!wasArmed) return
  weapon.readyAt[eid] = readyAt
  weapon.reloadedAt[eid] = reloadedAt
}

/** Gives a new life its weapons as they were equipped, with nothing to wait for. */
export function restock(combat: Combat, eid: number): void {
  const specs = combat.carried[eid] && combat.equipped[eid]
  if (specs) issueWeapons(combat, eid, specs, Math.min(combat.weapon.held[eid], specs.length - 1))
}

/** Takes another weapon in hand. The client may not know of a respawn yet, so its previous life follows suit. */
export function select(combat: Combat, eid: number, index: number): boolean {
  const previous = combat.lives[eid]?.previous
  if (previous) selectWeapon(previous.table, previous.row, index)
  return selectWeapon(combat, eid, index)
}

/** Queues a shot that the game fires for an entity. False if that entity has too many waiting. */
export function fire(combat: Combat, eid: number, aim: Aim | undefined, sight: Sight | undefined): boolean {
  const latest = lifeOf(combat, eid)
  const shot = createShot(latest?.self ?? combat.nobody, viewOfShot(combat.ping, eid, combat.options, sight), sight?.id)
  shot.life = latest && lifeHeardOf(combat, latest, shot.view)
  if (shot.life === undefined) shot.reason = combat.specs[eid] && latest ? 'dead' : 'unarmed'
  const { waiting } = shot.player
  if (waiting > MAX_WAITING_SHOTS) {
    // One result has said so already. The rest are only counted, so that a flood takes no memory.
    countRejection(combat.counters, 'queue-full')
    return false
  }
  if (waiting === MAX_WAITING_SHOTS) Object.assign(shot, { id: undefined, reason: 'queue-full' })
  queueShot(combat, shot, aim)
  return waiting < MAX_WAITING_SHOTS
}

/** Draws on a shot's weapon, unless it is refused, and queues it for the next `RewindQuery`. */
export function queueShot(combat: Combat, shot: Shot, aim: Aim | undefined): void {
  const { life, player } = shot
  const spec = life?.table.specs[life.row]
  if (life && spec) {
    shot.weapon = spec
    shot.held = life.table.weapon.held[life.row]
  }
  shot.shooter = shooterOf(shot)
  player.waiting++
  combat.queue.push(shot)
  combat.watcher?.onArrival(shot, aim)
  const isSound = readPoint(shot.origin, aim?.origin) && readDirection(shot.direction, aim?.direction)
  if (!(life && spec)) shot.reason ??= 'unarmed'
  else if (!isSound) shot.reason ??= 'not-finite'
  else shot.reason ??= checkLife(combat, shot) ?? takeTurn(combat, shot, life, spec)
  // A refusal keeps its place among the player's results too.
  if (shot.reason !== undefined) shot.dueAt = player.dueAt
  else if (spec && canSpread(spec)) choosePattern(combat, shot, spec)
}

const canSpread = ({ spreadDegrees, spreadOf, bloom }: WeaponSpec): boolean =>
  spreadDegrees > 0 || spreadOf !== undefined || bloom !== undefined

/** Asks for a shot's spread now, while the game's state is that of its moment. `RewindQuery` reports a fault. */
function choosePattern({ options }: Combat, shot: Shot, spec: WeaponSpec): void {
  const carried = spec.bloom && shot.life && inHandOf(shot.life.table, shot.life.row)
  try {
    shot.spreadDegrees = spreadFor(spec, shot.shooter, shot.id, carried ? addBloom(carried, shot.view.time) : 0)
    if (shot.spreadDegrees > 0) shot.pattern = patternOf(spec, shot.id, options.random)
  } catch (cause) {
    shot.fault = { cause }
  }
}

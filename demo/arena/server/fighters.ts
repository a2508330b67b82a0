// Life, damage and death, alike for players and bots.
import { addComponents, addEntity, removeEntity } from 'bitecs'
import { playClip, resetAnimation, type ShotHit } from 'bitecs-rewind'
import type { ServerMessage } from '../shared/protocol.ts'
import { endsOf, FULL_HEALTH } from '../shared/weapons.ts'
import type { Arena, Profile } from './arena.ts'

const RESPAWN_MS = 2000

/** Adds a player or a bot, alive at one of `spawns`. */
export function addFighter(arena: Arena, name: string, layers: number, spawns: number[][]): number {
  const { Position, Motion, Look, Gait, Animation, Fighter } = arena.components
  const eid = addEntity(arena.world)
  for (const component of [Position, Motion, Look, Gait, Fighter]) {
    addComponents(arena.world, eid, component)
    // A reused id still has its last holder's numbers.
    for (const column of Object.values(component)) column[eid] = 0
  }
  addComponents(arena.world, eid, Animation)
  resetAnimation(Animation, eid)
  const score = { entity: eid, name, kills: 0, deaths: 0 }
  const profile = { score, spawns, diedAt: -Infinity, firedAt: -Infinity, hurtAt: -Infinity, isStudying: false }
  arena.profiles.set(eid, profile)
  arena.rewind.track(eid, arena.mannequin, { layers })
  arena.net.replicate(eid, { everywhere: !arena.rules.fog })
  spawn(arena, eid, profile)
  return eid
}

/** Removing the entity also ends its history and its replication. */
export function removeFighter(arena: Arena, eid: number): void {
  removeEntity(arena.world, eid)
  arena.profiles.delete(eid)
}

/** Starts a life at the spawn that is furthest from anyone else. */
function spawn({ components, profiles, rewind }: Arena, eid: number, { spawns }: Profile): void {
  const { Position, Motion, Fighter } = components
  const others = [...profiles.keys()].filter((other) => other !== eid)
  const room = ([x, z]: number[]): number =>
    Math.min(3, ...others.map((other) => Math.hypot(Position.x[other] - x, Position.z[other] - z)))
  const [x, z] = spawns.reduce((best, next) => (room(next) > room(best) ? next : best))
  Position.x[eid] = x
  Position.z[eid] = z
  Position.y[eid] = Motion.x[eid] = Motion.y[eid] = Motion.z[eid] = 0
  Fighter.health[eid] = FULL_HEALTH
  rewind.respawn(eid)
}

/** Brings back those who have been dead long enough. */
export function respawnFighters(arena: Arena): void {
  for (const [eid, profile] of arena.profiles) {
    const isDead = arena.components.Fighter.health[eid] === 0
    if (isDead && arena.timeMs - profile.diedAt >= RESPAWN_MS) spawn(arena, eid, profile)
  }
}

/** Applies this tick's verdicts. */
export function applyDamage(arena: Arena): void {
  for (const result of arena.rewind.results) {
    const profile = arena.profiles.get(result.shooter)
    if (!profile || result.status === 'rejected') continue
    profile.firedAt = arena.timeMs
    // Those from whom fog hides the shooter get neither of these.
    arena.net.emit('shot', result.shooter, { weapon: result.weapon })
    for (const { x, y, z } of endsOf(result)) arena.net.emit('tracer', result.shooter, { x, y, z })
    for (const hit of result.hits) wound(arena, profile, hit)
  }
}

function wound(arena: Arena, shooter: Profile, { entity, damage, zone }: ShotHit): void {
  const { health } = arena.components.Fighter
  const victim = arena.profiles.get(entity)
  // A rewound shot can meet someone who has died since.
  if (!victim || health[entity] === 0 || victim.isStudying || shooter.isStudying) return
  health[entity] = Math.max(0, health[entity] - Math.round(damage))
  victim.hurtAt = arena.timeMs
  playClip(arena.components.Animation, entity, 'land', { layer: 'hurt', fadeMs: 50, speed: 2, restart: true })
  if (health[entity] > 0) return

  arena.rewind.kill(entity)
  victim.diedAt = arena.timeMs
  victim.score.deaths++
  shooter.score.kills++
  const kill = { killer: shooter.score.name, victim: victim.score.name, isHeadshot: zone === 'head' }
  arena.net.broadcast({ type: 'kill', ...kill } satisfies ServerMessage)
}

// Joining, leaving and respawning, alike for players and bots.
import { addComponents, addEntity, hasComponent, removeEntity } from 'bitecs'
import { resetAnimation } from 'bitecs-rewind'
import { FULL_HEALTH } from '../shared/weapons.ts'
import type { Arena, Profile } from './arena.ts'

/** A player waits longer than a bot, to see the kill-cam out. */
const RESPAWN_MS = { player: 3000, bot: 2000 }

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
  for (const profile of arena.profiles.values()) if (profile.spectated === eid) profile.spectated = undefined
}

/** Starts a life at the spawn that is furthest from anyone else. */
function spawn({ components, profiles, rewind }: Arena, eid: number, profile: Profile): void {
  const { Position, Motion, Fighter } = components
  const others = [...profiles.keys()].filter((other) => other !== eid)
  const room = ([x, z]: number[]): number =>
    Math.min(3, ...others.map((other) => Math.hypot(Position.x[other] - x, Position.z[other] - z)))
  const [x, z] = profile.spawns.reduce((best, next) => (room(next) > room(best) ? next : best))
  Position.x[eid] = x
  Position.z[eid] = z
  Position.y[eid] = Motion.x[eid] = Motion.y[eid] = Motion.z[eid] = 0
  Fighter.health[eid] = FULL_HEALTH
  profile.killer = undefined
  rewind.respawn(eid)
}

/** Brings back those who have been dead long enough. */
export function respawnFighters(arena: Arena): void {
  const { Fighter, Bot } = arena.components
  for (const [eid, profile] of arena.profiles) {
    const waitMs = RESPAWN_MS[hasComponent(arena.world, eid, Bot) ? 'bot' : 'player']
    if (Fighter.health[eid] === 0 && arena.timeMs - profile.diedAt >= waitMs) spawn(arena, eid, profile)
  }
}

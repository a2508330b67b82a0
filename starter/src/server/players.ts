// The rules of the game: joining, damage, death and respawning. They are the same for people and for the bot.
import { addEntity, hasComponent, query } from 'bitecs'
import { resetAnimation } from 'bitecs-rewind'
import { Vector3 } from 'three'
import { pointAbove } from '../shared/character.ts'
import { DOWN } from '../shared/move.ts'
import { FULL_HEALTH, LOWEST_Y, RESPAWN_MS, RIFLE, SPAWN_POINTS } from '../shared/settings.ts'
import { Animation, isAlive, Look, Motion, Player, Position } from '../shared/state.ts'
import { characterRig, rewind, walls, world } from './room.ts'

/** When each dead player comes back, by entity id. */
const respawnAt: number[] = []

const spawnPoints = SPAWN_POINTS.map(([x, y, z]) => {
  const floor = walls.occluder([x, y, z], DOWN, y - LOWEST_Y)
  if (!floor) throw new Error(`The level has no floor below ${x}, ${y}, ${z}. Change SPAWN_POINTS in settings.ts.`)
  return new Vector3(x, y - floor.distance, z)
})

export function addPlayer(): number {
  const eid = addEntity(world, Position, Look, Motion, Player, Animation)
  // An id may have been used before, so nothing can be taken to be 0.
  Player.kills[eid] = 0
  Player.deaths[eid] = 0
  resetAnimation(Animation, eid)
  startLife(eid)
  rewind.track(eid, characterRig)
  rewind.equip(eid, RIFLE)
  return eid
}

function startLife(eid: number): void {
  const { x, y, z } = emptiestSpawnPoint(eid)
  Position.x[eid] = x
  Position.y[eid] = y
  Position.z[eid] = z
  Motion.upwardSpeed[eid] = 0
  Motion.isOnGround[eid] = 1
  Player.health[eid] = FULL_HEALTH
}

/** The spawn point that is furthest from everyone but `eid`. */
function emptiestSpawnPoint(eid: number): Vector3 {
  const others = Array.from(query(world, [Player])).filter((other) => other !== eid)
  const roomAt = (point: Vector3): number => Math.min(...others.map((other) => point.distanceTo(pointAbove(other, 0))))
  return spawnPoints.reduce((best, point) => (roomAt(point) > roomAt(best) ? point : best))
}

/** `shooter` is -1 if that player has left since firing. */
export function hurt(victim: number, damage: number, shooter: number): void {
  // Whatever is tracked can be hit, such as a door.
  if (!hasComponent(world, victim, Player)) return
  // A shot can hit someone who was alive on the shooter's screen, and has died since.
  if (!isAlive(victim)) return
  Player.health[victim] -= Math.ceil(damage)
  if (isAlive(victim)) return
  die(victim)
  if (shooter !== -1) Player.kills[shooter]++
}

function die(eid: number): void {
  Player.health[eid] = 0
  Player.deaths[eid]++
  respawnAt[eid] = rewind.time + RESPAWN_MS
  rewind.kill(eid)
}

/** Kills those who fell out of the level, and brings back the dead who have waited long enough. */
export function updateLives(): void {
  for (const eid of query(world, [Player])) {
    if (isAlive(eid)) {
      if (Position.y[eid] < LOWEST_Y) die(eid)
    } else if (rewind.time >= respawnAt[eid]) {
      startLife(eid)
      rewind.respawn(eid)
    }
  }
}

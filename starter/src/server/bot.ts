// A player whose inputs the server makes up. It wanders about, and shoots back for a while at whoever hits it.
import { hasComponent } from 'bitecs'
import { MathUtils, Vector3 } from 'three'
import { CHEST_HEIGHT, pointAbove } from '../shared/character.ts'
import { DOWN, move } from '../shared/move.ts'
import { TICK_RATE } from '../shared/settings.ts'
import { type Input, isAlive, Look, Player } from '../shared/state.ts'
import { addPlayer } from './players.ts'
import { rewind, walls, world } from './room.ts'

const ANGRY_MS = 8000
const SHOT_EVERY_MS = 900
const LOOK_AHEAD = 2
/** In radians a tick. */
const TURN = 4 / TICK_RATE
const STANDING: Input = { forward: 0, right: 0, jump: 0, yaw: 0, pitch: 0 }

export interface Bot {
  eid: number
  enemy: number
  angryUntil: number
  nextShotAt: number
}

export function addBot(): Bot {
  return { eid: addPlayer(), enemy: -1, angryUntil: 0, nextShotAt: 0 }
}

export function provoke(bot: Bot, enemy: number, now: number): void {
  if (now >= bot.angryUntil) bot.nextShotAt = now + SHOT_EVERY_MS
  bot.enemy = enemy
  bot.angryUntil = now + ANGRY_MS
}

export function updateBot(bot: Bot, now: number): void {
  const canFight = isAlive(bot.eid) && isAlive(bot.enemy) && hasComponent(world, bot.enemy, Player)
  if (!canFight) bot.angryUntil = 0
  move(walls, bot.eid, now < bot.angryUntil ? fight(bot, now) : wander(bot, now))
}

/** Runs in gentle curves, and turns away from walls and ledges. */
function wander({ eid }: Bot, now: number): Input {
  const yaw = Look.yaw[eid]
  let turn = (TURN / 4) * Math.sin(now / 1500)
  if (!isClear(eid, yaw, LOOK_AHEAD) || !isClear(eid, yaw - 0.6, LOOK_AHEAD / 2)) turn = TURN
  else if (!isClear(eid, yaw + 0.6, LOOK_AHEAD / 2)) turn = -TURN
  const forward = isClear(eid, yaw, 1) ? 1 : 0
  return { ...STANDING, forward, yaw: MathUtils.euclideanModulo(yaw + turn, 2 * Math.PI) }
}

/** Whether there is no wall within `distance` in the direction `yaw`, and a floor at the end of it. */
function isClear(eid: number, yaw: number, distance: number): boolean {
  const waist = pointAbove(eid, 0.9)
  const ahead = new Vector3(-Math.sin(yaw), 0, -Math.cos(yaw))
  if (walls.occluder(waist.toArray(), ahead.toArray(), distance)) return false
  return walls.occluder(waist.addScaledVector(ahead, distance).toArray(), DOWN, 4) !== undefined
}

/** Stands, faces the enemy and fires. */
function fight(bot: Bot, now: number): Input {
  const origin = pointAbove(bot.eid, CHEST_HEIGHT)
  const direction = pointAbove(bot.enemy, CHEST_HEIGHT - 0.2)
    .sub(origin)
    .normalize()
  if (now >= bot.nextShotAt) {
    rewind.fire(bot.eid, { origin: origin.toArray(), direction: direction.toArray() })
    bot.nextShotAt = now + SHOT_EVERY_MS
  }
  return { ...STANDING, yaw: Math.atan2(-direction.x, -direction.z), pitch: Math.asin(direction.y) }
}

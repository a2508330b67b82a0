// Each bot runs from side to side past a piece of cover, ducks behind it now and then, and returns fire.
import { addComponent } from 'bitecs'
import { uniformFloat64 } from 'pure-rand/distribution/uniformFloat64'
import { xoroshiro128plus } from 'pure-rand/generator/xoroshiro128plus'
import { type Box3, Vector3 } from 'three'
import { aimOf, anglesTo, directionOf } from '../shared/aim.ts'
import { PILLARS, SCREENS, SPAWNS, walls } from '../shared/level.ts'
import { eyeOf, move } from '../shared/movement.ts'
import { NO_INPUT } from '../shared/protocol.ts'
import { LAYER, RIFLE } from '../shared/weapons.ts'
import type { Arena } from './arena.ts'
import { addFighter } from './fighters.ts'

/** What a bot has in mind. */
export interface Bot {
  eid: number
  cover: Box3
  /** Where it is running to, and until when. */
  goal: Vector3
  goalUntil: number
  isHiding: boolean
  side: number
  fireAt: number
  random: (least: number, most: number) => number
}

const POSTS = { Tick: PILLARS[0], Jitter: PILLARS[1], Packet: PILLARS[2], Lerp: SCREENS[0], Delta: SCREENS[1] }
const WEAPON = { ...RIFLE, damage: 7, magazine: 3, layers: LAYER.player }
/** Bots leave a player in peace who has not fired for this long. */
const GRUDGE_MS = 4000
/** A bot that turned back at once would run into shots that were aimed at where it had been. */
const TURN_PAUSE_MS = 400
const AIM_ERROR_RADIANS = 0.04
const UP = new Vector3(0, 1, 0)

/** Adds one bot for each post. */
export const addBots = (arena: Arena): Bot[] =>
  Object.entries(POSTS).map(([name, { bounds: cover }], seed) => {
    const goal = cover.getCenter(new Vector3())
    const eid = addFighter(arena, name, LAYER.bot, [[goal.x, goal.z - 1.5]])
    addComponent(arena.world, eid, arena.components.Bot)
    arena.rewind.equip(eid, WEAPON)
    const generator = xoroshiro128plus(seed + 1)
    const random = (least: number, most: number): number => least + (most - least) * uniformFloat64(generator)
    return { eid, cover, goal, goalUntil: 0, isHiding: false, side: 1, fireAt: 0, random }
  })

/** Plays one tick of a bot, through the same `move` and `fire` as a player's. */
export function playBot(arena: Arena, bot: Bot): void {
  const { components, timeMs } = arena
  if (components.Fighter.health[bot.eid] === 0) return
  const eye = eyeOf(components, bot.eid)
  const enemy = enemyOf(arena, eye)
  const threat = enemy === undefined ? new Vector3(SPAWNS[0][0], eye.y, SPAWNS[0][1]) : eyeOf(components, enemy)
  const hasArrived = Math.hypot(bot.goal.x - eye.x, bot.goal.z - eye.z) < 0.4
  if (hasArrived && !bot.isHiding) bot.goalUntil = Math.min(bot.goalUntil, timeMs + TURN_PAUSE_MS)
  if (timeMs > bot.goalUntil) chooseGoal(arena, bot, threat)

  const aim = anglesTo(eye, threat.clone().setY(threat.y - 0.4))
  const way = bot.goal.clone().sub(eye).setY(0).applyAxisAngle(UP, -aim.yaw)
  way.setLength(hasArrived ? 0 : 1)
  move(arena, bot.eid, { ...NO_INPUT, ...aim, forward: -way.z, right: way.x })

  // Each takes its own time to react, or all would answer a first shot with one volley.
  if (enemy === undefined) bot.fireAt = timeMs + bot.random(200, 1200)
  if (timeMs < bot.fireAt) return
  if (walls.occluder(eye.toArray(), directionOf(aim).toArray(), eye.distanceTo(threat))) return
  const { ammo, reloadedAt } = arena.rewind.components.Weapon
  if (ammo[bot.eid] === 0) arena.rewind.reload(bot.eid)
  if (timeMs < reloadedAt[bot.eid]) return
  bot.fireAt = timeMs + bot.random(700, 1500)
  const stray = (): number => bot.random(-AIM_ERROR_RADIANS, AIM_ERROR_RADIANS)
  const direction = directionOf({ yaw: aim.yaw + stray(), pitch: aim.pitch + stray() })
  // A bot sees the present, so its shot is not rewound.
  const sight = { echo: timeMs, allowanceMs: Infinity }
  arena.rewind.fire(bot.eid, aimOf(eye, direction), sight)
}

/** The nearest living player who has fired lately. */
function enemyOf({ components, net, profiles, timeMs }: Arena, eye: Vector3): number | undefined {
  const distanceTo = (eid: number): number => eyeOf(components, eid).distanceTo(eye)
  const { health, shielded } = components.Fighter
  const isEnemy = (eid: number): boolean =>
    health[eid] > 0 && !shielded[eid] && timeMs - (profiles.get(eid)?.firedAt ?? -Infinity) < GRUDGE_MS
  return net.connections
    .flatMap(({ entity }) => entity ?? [])
    .filter(isEnemy)
    .sort((a, b) => distanceTo(a) - distanceTo(b))[0]
}

function chooseGoal({ profiles, timeMs }: Arena, bot: Bot, threat: Vector3): void {
  const middle = bot.cover.getCenter(new Vector3())
  const away = middle.clone().sub(threat).setY(0).normalize()
  const isHurt = timeMs - (profiles.get(bot.eid)?.hurtAt ?? 0) < 1500
  bot.isHiding = !bot.isHiding && bot.random(0, 1) < (isHurt ? 0.7 : 0.15)
  bot.goal = middle.addScaledVector(away, 2.2)
  // The time limit also frees a bot that has run into something.
  bot.goalUntil = timeMs + (bot.isHiding ? 1800 : 3000)
  if (bot.isHiding) return
  bot.side = -bot.side
  bot.goal.addScaledVector(away.cross(UP), bot.side * bot.random(3, 5.5))
}

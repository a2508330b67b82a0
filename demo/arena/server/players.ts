import type { Link } from 'bitecs-rewind/net'
import * as v from 'valibot'
import { SPAWNS } from '../shared/level.ts'
import { move } from '../shared/movement.ts'
import {
  type ClientMessage,
  MAX_NAME_LENGTH,
  NO_INPUT,
  type RoomRules,
  type ServerMessage,
  USUAL_RULES,
} from '../shared/protocol.ts'
import { LAYER, WEAPONS } from '../shared/weapons.ts'
import type { Arena, Player } from './arena.ts'
import { addFighter, removeFighter } from './fighters.ts'

/** A player who sends no input for this long, as in a hidden tab, comes to rest instead of hanging in mid-stride. */
const IDLE_MS = 1000
const lastInputAt = new WeakMap<Player, number>()

const upTo = (most: number): v.GenericSchema<number> => v.pipe(v.number(), v.minValue(0), v.maxValue(most))
const clientMessage: v.GenericSchema<ClientMessage> = v.variant('type', [
  v.object({ type: v.literal('select'), weapon: v.picklist([...WEAPONS.keys()]) }),
  v.object({ type: v.literal('reload') }),
  v.object({ type: v.literal('name'), name: v.string() }),
  v.object({ type: v.literal('rule'), rule: v.picklist(['off', 'ping', 'echo']) }),
  v.object({ type: v.literal('link'), latencyMs: upTo(500), jitterMs: upTo(50), loss: upTo(0.2) }),
  v.object({ type: v.picklist(['cover', 'fog', 'study']), isOn: v.boolean() }),
])

/** Tells one player. */
export const tell = (player: Player, message: ServerMessage): void => player.send(message)

/** Gives a new player a body and its weapons. */
export function addPlayer(arena: Arena, player: Player): void {
  const eid = addFighter(arena, nameOf(player, ''), LAYER.player, SPAWNS)
  arena.rewind.equip(eid, WEAPONS)
  player.bind(eid)
}

/** Takes away a player's body, and what it changed in the room's rules. */
export function removePlayer(arena: Arena, player: Player): void {
  if (player.entity !== undefined) removeFighter(arena, player.entity)
  if (player === arena.rulesSetBy) setRules(arena, USUAL_RULES)
}

/** Applies the inputs that have arrived for this tick. */
export function playInputs({ components, timeMs }: Arena, player: Player): void {
  const { Look } = components
  const eid = player.entity
  if (eid === undefined) return
  for (const input of player.inputs) {
    lastInputAt.set(player, timeMs)
    move(components, eid, input, timeMs)
  }
  if (timeMs - (lastInputAt.get(player) ?? -Infinity) > IDLE_MS)
    move(components, eid, { ...NO_INPUT, yaw: Look.yaw[eid] }, timeMs)
}

/** Obeys the keys and the panel. Only a demo lets its players choose their link, or how their shots are judged. */
export function readMessage(arena: Arena, player: Player, message: unknown): void {
  const profile = arena.profiles.get(player.entity ?? -1)
  if (!profile || !v.is(clientMessage, message)) return
  const { score } = profile
  if (message.type === 'select') arena.rewind.select(score.entity, message.weapon)
  else if (message.type === 'reload') arena.rewind.reload(score.entity)
  else if (message.type === 'name') score.name = nameOf(player, message.name)
  else if (message.type === 'rule') player.rule = message.rule
  else if (message.type === 'study') profile.isStudying = message.isOn
  else if (message.type === 'link') {
    const { latencyMs, jitterMs, loss } = message
    ;(player.identity as Link).set({ upMs: latencyMs / 2, downMs: latencyMs / 2, jitterMs, loss })
  } else setRules(arena, { ...arena.rules, [message.type]: message.isOn }, player)
}

function setRules(arena: Arena, rules: RoomRules, rulesSetBy?: Player): void {
  Object.assign(arena, { rules, rulesSetBy })
  arena.rewind.setFairness({ coverProtection: rules.cover })
  for (const eid of arena.profiles.keys()) arena.net.replicate(eid, { everywhere: !rules.fog })
}

/** One line of at most `MAX_NAME_LENGTH` characters, with nothing in it that turns the text around it. */
function nameOf(player: Player, typed: string): string {
  const line = typed.replace(/[\p{Cc}\p{Bidi_Control}\s]+/gu, ' ').trim()
  return [...line].slice(0, MAX_NAME_LENGTH).join('') || `Player ${player.id}`
}

import type { Link } from 'bitecs-rewind/net'
import * as v from 'valibot'
import { SPAWNS } from '../shared/level.ts'
import {
  type ClientMessage,
  MAX_NAME_LENGTH,
  type RoomRules,
  type ServerMessage,
  USUAL_RULES,
} from '../shared/protocol.ts'
import { KIT, LAYER } from '../shared/weapons.ts'
import type { Arena, Player } from './arena.ts'
import { addFighter, removeFighter } from './fighters.ts'

const upTo = (most: number): v.GenericSchema<number> => v.pipe(v.number(), v.minValue(0), v.maxValue(most))
const clientMessage: v.GenericSchema<ClientMessage> = v.variant('type', [
  v.object({ type: v.literal('spectate'), entity: v.nullable(v.number()) }),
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
  arena.rewind.equip(eid, KIT)
  player.bind(eid)
}

/** Takes away a player's body, and what it changed in the room's rules. */
export function removePlayer(arena: Arena, player: Player): void {
  if (player.entity !== undefined) removeFighter(arena, player.entity)
  for (const rule of ['cover', 'fog'] as const)
    if (player === arena.ruleSetters[rule]) setRule(arena, rule, USUAL_RULES[rule])
}

/** Obeys the panel. Only a demo lets its players choose their link, or how their shots are judged. */
export function readMessage(arena: Arena, player: Player, message: unknown): void {
  const profile = arena.profiles.get(player.entity ?? -1)
  if (!profile || !v.is(clientMessage, message)) return
  if (message.type === 'name') profile.score.name = nameOf(player, message.name)
  else if (message.type === 'spectate')
    profile.spectated = [...arena.profiles.keys()].find((eid) => eid === message.entity && eid !== player.entity)
  else if (message.type === 'rule') player.rule = message.rule
  else if (message.type === 'study') profile.isStudying = message.isOn
  else if (message.type === 'link') {
    const { latencyMs, jitterMs, loss } = message
    ;(player.identity as Link).set({ upMs: latencyMs / 2, downMs: latencyMs / 2, jitterMs, loss })
  } else setRule(arena, message.type, message.isOn, player)
}

function setRule(arena: Arena, rule: keyof RoomRules, isOn: boolean, setter?: Player): void {
  arena.rules = { ...arena.rules, [rule]: isOn }
  arena.ruleSetters[rule] = setter
  arena.rewind.setFairness({ coverProtection: arena.rules.cover })
  for (const eid of arena.profiles.keys()) arena.net.replicate(eid, { everywhere: !arena.rules.fog })
}

/** One line of at most `MAX_NAME_LENGTH` characters, with nothing in it that turns the text around it. */
function nameOf(player: Player, typed: string): string {
  const line = typed.replace(/[\p{Cc}\p{Bidi_Control}\s]+/gu, ' ').trim()
  return [...line].slice(0, MAX_NAME_LENGTH).join('') || `Player ${player.id}`
}

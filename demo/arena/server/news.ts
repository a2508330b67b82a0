import type { Arena, Player } from './arena.ts'
import { tell } from './players.ts'

/** At most this often, so that a player who renames in a loop cannot fill everyone's link. */
const NEWS_MS = 200

/** Makes the system that tells each player of the names, the score and the room's rules whenever they change. */
export function createNews(arena: Arena): () => void {
  const told = new WeakMap<Player, string>()
  let dueAt = -Infinity
  return () => {
    if (arena.timeMs < dueAt) return
    dueAt = arena.timeMs + NEWS_MS
    const scores = [...arena.profiles.values()].map(({ score }) => score)
    const { rules } = arena
    const text = JSON.stringify([scores, rules])
    for (const player of arena.net.connections) {
      if (told.get(player) !== text) tell(player, { type: 'room', you: player.entity, scores, rules })
      told.set(player, text)
    }
  }
}

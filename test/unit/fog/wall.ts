// A player and an enemy, 20 m apart, with a wall between them.
import { createWalls } from 'bitecs-rewind'
import { createGame } from '../net/game.ts'

// The first player stands at [0, 3, 0], with its feet at 1.4. The wall is across the z axis.
export const FLOOR = { center: [0, 1, 0], halfExtents: [99, 0.4, 99] }
export const WALL = { center: [0, 4.4, 10], halfExtents: [5, 3, 0.1] }
export const LINK = { upMs: 25, downMs: 25 }

/** `more` holds the options of the player's client. The options that are not named here are the game's. */
export async function behindWall({ boxes = [FLOOR, WALL], link = LINK, fog = {}, more = {}, ...options } = {}) {
  const game = await createGame({ fog: { walls: createWalls(boxes), maxSpeed: 6, ...fog }, ...options })
  const enemy = game.spawn(0, 3, 20)
  const player = game.addPlayer(link, more)
  /** Every entity that the client has drawn in any frame since it joined. */
  const everDrawn = new Set()
  player.frame = () => {
    for (let eid = 0; eid < 32; eid++) if (player.client.toClient(eid) !== undefined) everDrawn.add(eid)
  }
  await game.admit(player)
  const isSent = async (eid = enemy, afterMs = 1000) => {
    await game.run(afterMs)
    return player.client.toClient(eid) !== undefined
  }
  return { game, enemy, player, own: player.connection.entity, everDrawn, isSent, ...game.components.Position }
}

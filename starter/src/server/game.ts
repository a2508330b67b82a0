// Lets players in, and runs one tick of the game.
import { removeEntity } from 'bitecs'
import type { ShotResult } from 'bitecs-rewind'
import { createNetServer } from 'bitecs-rewind/net'
import { move } from '../shared/move.ts'
import { endOf } from '../shared/shots.ts'
import { components, protocol } from '../shared/state.ts'
import { addBot, provoke, updateBot } from './bot.ts'
import { addPlayer, hurt, updateLives } from './players.ts'
import { rewind, walls, world } from './room.ts'

export const server = createNetServer(rewind, {
  protocol,
  components,
  syncWeapons: true,
  onJoin(connection) {
    connection.bind(addPlayer())
  },
  onLeave({ entity }) {
    if (entity !== undefined) removeEntity(world, entity)
  },
})

const bot = addBot()
server.replicate(bot.eid)

export function tick(now: number): void {
  // 1. Take in what the players have sent.
  server.systems.TickDispatch(world)

  // 2. Move everyone.
  for (const { entity, inputs } of server.connections) {
    if (entity === undefined) continue
    for (const input of inputs) move(walls, entity, input)
  }
  updateBot(bot, now)

  // 3. Record where every hitbox is now.
  rewind.systems.MovementCommit(world)
  rewind.systems.SnapshotCommit(world)

  // 4. Judge each shot against the moment that its shooter saw.
  rewind.systems.RewindQuery(world)
  rewind.systems.HitscanConfirm(world)

  // 5. Apply the game's own rules.
  for (const result of rewind.results) applyShot(result)
  updateLives()

  // 6. Tell the players.
  server.systems.PostTickDispatch(world)
}

function applyShot(result: ShotResult): void {
  const { status, shooter, hits } = result
  if (status === 'rejected') return
  for (const { entity, damage } of hits) {
    hurt(entity, damage, shooter)
    if (entity === bot.eid) provoke(bot, shooter, rewind.time)
  }
  const { x, y, z } = endOf(result)
  server.emit('shot', shooter, { x, y, z })
}

import { addEntity, removeEntity } from 'bitecs'
import { readVector, writeVector } from '../shared/components.ts'
import { PICKUP_PLACE } from '../shared/level.ts'
import { LAUNCHER, WEAPONS } from '../shared/weapons.ts'
import type { Arena } from './arena.ts'

const REACH = 1
const RETURN_MS = 8000

/** Makes the system that lays a rocket launcher on the gallery, and hands it to the player who walks into it. */
export function createPickup(arena: Arena): () => void {
  const { world, rewind, net } = arena
  const { Position, Fighter, Pickup } = arena.components
  let item: number | undefined
  let dueAt = -Infinity

  const canTake = (eid: number): boolean =>
    Fighter.health[eid] > 0 &&
    readVector(Position, eid).distanceTo(PICKUP_PLACE) < REACH &&
    !rewind.weaponsOf(eid).some(({ name }) => name === LAUNCHER.name)

  return () => {
    if (arena.timeMs < dueAt) return
    if (item === undefined) {
      item = addEntity(world, Position, Pickup)
      writeVector(Position, item, PICKUP_PLACE)
      net.replicate(item, { everywhere: true })
    }
    const taker = net.connections.flatMap(({ entity }) => entity ?? []).find(canTake)
    if (taker === undefined) return
    // `syncWeapons` tells the player's client, and a respawn takes the launcher away again.
    rewind.pickUp(taker, LAUNCHER)
    rewind.select(taker, WEAPONS.indexOf(LAUNCHER))
    removeEntity(world, item)
    item = undefined
    dueAt = arena.timeMs + RETURN_MS
  }
}

// Runs the door and the lift.
import { addEntity } from 'bitecs'
import { poseFromColumns } from 'bitecs-rewind'
import { writeVector } from '../shared/components.ts'
import { DOOR, LIFT, type Machine } from '../shared/machines.ts'
import { isOnLift } from '../shared/movement.ts'
import { LAYER } from '../shared/weapons.ts'
import type { Arena } from './arena.ts'

/** Adds a machine with the component `tag`. As cover, it stops each shot where the shooter saw it. */
export function addMachine(
  { world, components: { Position }, rewind, net }: Pick<Arena, 'world' | 'components' | 'rewind' | 'net'>,
  { rig }: Machine,
  tag: object,
): number {
  const eid = addEntity(world, Position, tag)
  rewind.track(eid, rewind.defineRig(rig, poseFromColumns(Position)), { layers: LAYER.machine, cover: true })
  net.replicate(eid, { everywhere: true })
  return eid
}

/** Moves both machines on to this tick, and with the lift those who ride it. */
export function runMachines({ components, net, profiles, door, lift, timeMs }: Arena): void {
  const { Position } = components
  const deck = LIFT.placeAt(timeMs)
  for (const eid of profiles.keys()) {
    const isRiding = isOnLift(components, eid, lift)
    if (isRiding) Position.y[eid] += deck.y - Position.y[lift]
    // Clients then draw the rider on the deck, although they draw the deck in the past.
    net.attach(eid, isRiding ? lift : null)
  }
  writeVector(Position, lift, deck)
  writeVector(Position, door, DOOR.placeAt(timeMs))
}

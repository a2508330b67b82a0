// The client runs the server's own `move`, Rapier and all. It needs no code for the ferry but to list it as an obstacle.
import { createWorld, Not, query } from 'bitecs'
import { createNetClient, type InputOf, type NetClientOptions } from 'bitecs-rewind/net'
import { createShooter } from 'bitecs-rewind/shooter'
import { createSide, ferryRig, occluder, protocol, rifle, soldierRig } from './shared.ts'

/** What the page, or a test, supplies. */
export interface Page extends Pick<NetClientOptions, 'now' | 'onAppear' | 'onDisappear' | 'onVerdict'> {
  controls: () => InputOf<typeof protocol>
  shoot?: (self: number) => void
}

/** Makes a player's side of the game. Connect `client`, and call its `update` in each frame. */
export function createGameClient({ controls, shoot, ...callbacks }: Page) {
  const world = createWorld()
  const { components, write, move } = createSide()
  const ferries = (): ArrayLike<number> => query(world, [components.Ferry])
  const players = (): ArrayLike<number> => query(world, [components.Position, Not(components.Ferry)])
  const client = createNetClient(world, {
    protocol,
    components,
    predict: {
      controls,
      shoot,
      obstacles: ferries,
      move(eid, input) {
        if (move(eid, input, ferries()[0])) client.teleport()
      },
    },
    ...callbacks,
  })
  const targets = [
    { rig: soldierRig, write, entities: players },
    { rig: ferryRig, write, entities: ferries, cover: true },
  ]
  return { world, components, client, shooter: createShooter(client, { weapons: rifle, occluder, targets }) }
}

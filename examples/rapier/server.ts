// The server moves the players with Rapier, sails the ferry, and carries along whoever is on it.
import { addEntity, createWorld, removeEntity } from 'bitecs'
import { createRewind } from 'bitecs-rewind'
import { createNetServer } from 'bitecs-rewind/net'
import { createSide, DECK, ferryRig, occluder, protocol, rifle, START, soldierRig, TICK_RATE } from './shared.ts'

/** The ferry touches each bank in turn, and makes a quarter turn on the way, at up to 7.9 m/s. */
const CROSSING_SECONDS = 2
const REACH = 5
/** A player who jumps is still on board, up to this far above the deck. */
const HEADROOM = 3

/** Makes the game. Have `server` listen on a transport, and call `tick` 60 times a second. */
export function createGameServer(now?: () => number) {
  const world = createWorld()
  const { components, placeOf, setPlace, write, move } = createSide()
  const { Position, Heading, Player, Ferry } = components
  const rewind = createRewind(world, { tickRate: TICK_RATE, viewDelayMs: 100, occluder, now })
  const soldier = rewind.defineRig(soldierRig, write)
  const server = createNetServer(rewind, {
    protocol,
    components,
    onJoin(connection) {
      const eid = addEntity(world, Position, Heading, Player)
      setPlace(eid, START)
      rewind.track(eid, soldier)
      rewind.equip(eid, rifle)
      connection.bind(eid)
    },
    onLeave: ({ entity }) => entity !== undefined && removeEntity(world, entity),
  })
  const ferry = addEntity(world, Position, Heading, Ferry)
  setPlace(ferry, { x: -REACH, y: -DECK[1], z: 0 })
  rewind.track(ferry, rewind.defineRig(ferryRig, write), { cover: true })
  server.replicate(ferry)

  /** A player's place as measured on the deck, if the player is on board. */
  function placeOnDeck(eid: number): { x: number; z: number } | undefined {
    const [dx, dz] = [Position.x[eid] - Position.x[ferry], Position.z[eid] - Position.z[ferry]]
    const { x, z } = turned(dx, dz, -Heading.yaw[ferry])
    const height = Position.y[eid] - Position.y[ferry]
    return Math.abs(x) < DECK[0] && Math.abs(z) < DECK[2] && height > 0 && height < HEADROOM ? { x, z } : undefined
  }

  let ticks = 0
  function sail(players: number[]): void {
    const places = players.map(placeOnDeck)
    // It waits at each bank for as long as a crossing takes.
    const legs = (++ticks / TICK_RATE / CROSSING_SECONDS) % 4
    const across = Math.min(Math.max(Math.min(legs - 1, 4 - legs), 0), 1)
    const eased = (1 - Math.cos(Math.PI * across)) / 2
    Position.x[ferry] = REACH * (2 * eased - 1)
    Heading.yaw[ferry] = (Math.PI / 2) * eased
    for (const [index, eid] of players.entries()) {
      const place = places[index]
      server.attach(eid, place ? ferry : null)
      if (!place) continue
      const { x, z } = turned(place.x, place.z, Heading.yaw[ferry])
      setPlace(eid, { ...placeOf(eid), x: Position.x[ferry] + x, z: Position.z[ferry] + z })
    }
  }

  function tick(): void {
    server.systems.TickDispatch(world)
    const players: number[] = []
    for (const { entity, inputs } of server.connections) {
      if (entity === undefined) continue
      players.push(entity)
      for (const input of inputs) if (move(entity, input, ferry)) rewind.teleport(entity)
    }
    sail(players)
    for (const system of Object.values(rewind.systems)) system(world)
    for (const { entity, zone } of rewind.results.flatMap(({ hits }) => hits)) {
      if (zone !== 'head') continue
      setPlace(entity, START)
      rewind.respawn(entity)
    }
    server.systems.PostTickDispatch(world)
  }

  return { rewind, server, tick, components, ferry }
}

/** A point on the ground, turned about the y axis. */
const turned = (x: number, z: number, yaw: number): { x: number; z: number } => ({
  x: x * Math.cos(yaw) + z * Math.sin(yaw),
  z: z * Math.cos(yaw) - x * Math.sin(yaw),
})

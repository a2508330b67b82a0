// The game, which knows nothing of Colyseus: players stand round a ring, sidestep along it, and shoot.
import { addComponent, addEntity, createWorld, pipe, removeEntity, type World } from 'bitecs'
import { createRewind, humanoid, poseFromColumns, type Rewind } from 'bitecs-rewind'
import { createNetServer, defineProtocol, type NetServer } from 'bitecs-rewind/net'

export const TICK_RATE = 60
export const PLAYERS = 16
const RING_RADIUS = 15
const METRES_PER_SECOND = 5

/** What the server and its clients agree on. */
export const protocol = defineProtocol({
  name: 'ring',
  components: { Position: [{ fields: ['x', 'y', 'z'], blend: 'position', precision: 0.002 }] },
  input: { sidestep: { min: -1, max: 1 } },
})

/** Every world numbers its entities from 1, so each needs arrays of its own. */
export const createPosition = (): Record<'x' | 'y' | 'z', number[]> => ({ x: [], y: [], z: [] })

/** One match. It shares nothing with any other. */
export interface Match {
  rewind: Rewind
  server: NetServer
  /** Call it `TICK_RATE` times a second. */
  tick(): void
}

/** Makes a match that waits for `server.listen`. */
export function createMatch(now?: () => number): Match {
  const world = createWorld()
  const Position = createPosition()
  const radians: number[] = []
  const rewind = createRewind(world, { tickRate: TICK_RATE, viewDelayMs: 100, now })
  const soldier = rewind.defineRig(humanoid({ height: 1.8 }), poseFromColumns(Position))

  const server = createNetServer(rewind, {
    protocol,
    components: { Position },
    maxPlayers: PLAYERS,
    onJoin(connection) {
      const eid = addEntity(world)
      addComponent(world, eid, Position)
      radians[eid] = (2 * Math.PI * eid) / PLAYERS
      rewind.track(eid, soldier)
      rewind.equip(eid, { damage: 25, range: 100, cooldownMs: 100 })
      connection.bind(eid)
    },
    onLeave: ({ entity }) => entity !== undefined && removeEntity(world, entity),
  })

  function move(world: World): World {
    for (const { entity, inputs } of server.connections) {
      if (entity === undefined) continue
      for (const { sidestep } of inputs) radians[entity] += (sidestep * METRES_PER_SECOND) / TICK_RATE / RING_RADIUS
      Position.x[entity] = RING_RADIUS * Math.cos(radians[entity])
      Position.y[entity] = 0
      Position.z[entity] = RING_RADIUS * Math.sin(radians[entity])
    }
    return world
  }

  const { TickDispatch, PostTickDispatch } = server.systems
  const { MovementCommit, SnapshotCommit, RewindQuery, HitscanConfirm } = rewind.systems
  const tick = pipe(TickDispatch, move, MovementCommit, SnapshotCommit, RewindQuery, HitscanConfirm, PostTickDispatch)
  return { rewind, server, tick: () => tick(world) }
}

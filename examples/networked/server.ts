import { addEntity, createWorld, removeEntity } from 'bitecs'
import { createRewind, runTicks } from 'bitecs-rewind'
import { geckosServer } from 'bitecs-rewind/geckos/server'
import { createNetServer } from 'bitecs-rewind/net'
import { components, move, Position, protocol, rig, weapons, write } from './shared.ts'

const world = createWorld()
const rewind = createRewind(world, { tickRate: 60, viewDelayMs: 100 })
const figure = rewind.defineRig(rig, write)
const server = createNetServer(rewind, {
  protocol,
  components,
  onJoin(connection) {
    const eid = addEntity(world, ...Object.values(components))
    rewind.track(eid, figure)
    rewind.equip(eid, weapons)
    connection.bind(eid)
  },
  onLeave: ({ entity }) => entity !== undefined && removeEntity(world, entity),
})
await server.listen(geckosServer({ origins: ['http://127.0.0.1:5173'] }))
runTicks(rewind, () => {
  server.systems.TickDispatch(world)
  for (const { entity, inputs } of server.connections) if (entity) for (const input of inputs) move(entity, input)
  for (const system of Object.values(rewind.systems)) system(world)
  for (const { hits } of rewind.results) for (const hit of hits) Position.y[hit.entity] += hit.damage / 100 // a jolt
  server.systems.PostTickDispatch(world)
})

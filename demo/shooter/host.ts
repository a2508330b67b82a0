// The part of the shooter's server that does not depend on its rules: what a figure is, and the order of a tick.
// The match and the benchmarks run it with the rules in rules.ts. The driver's tests give it simpler ones.
import { addComponents, addEntity, createWorld, type World } from 'bitecs'
import { createRewind, type Rewind, type RewindOptions } from 'bitecs-rewind'
import { type Connection, createNetServer, type Events, type NetServer, type NetServerOptions } from 'bitecs-rewind/net'

/** What one game of the shooter decides for itself. */
export interface HostOptions<Components extends string, Inputs extends string, Declared extends Events> {
  /** Default: 60 ticks a second, and a view delay of 100 ms. */
  rewind?: Partial<RewindOptions>
  net: NetServerOptions<Components, Inputs, Declared>
  /** Defines the rig of every figure, and returns its id. */
  body(rewind: Rewind): number
  /** Applies one tick of a player's controls. The player may have no entity. */
  applyInput(connection: Connection<Inputs>, input: Readonly<Record<Inputs, number>>): void
  /** Moves whatever the server moves itself, before the tick is recorded. */
  move(): void
  /** Runs after the tick's shots are judged. */
  damage(): void
}

/** An ordinary server on the plugin and the net driver. The caller makes it listen, and ticks it. */
export interface Host<Inputs extends string, Declared extends Events> {
  world: World
  rewind: Rewind
  net: NetServer<Inputs, Declared>
  /** Adds an entity with these components, which clients see and shots can hit. */
  addFigure(...components: object[]): number
  tick(): void
}

/** Makes a server. */
export function createHost<Components extends string, Inputs extends string, Declared extends Events>(
  options: HostOptions<Components, Inputs, Declared>,
): Host<Inputs, Declared> {
  const world = createWorld()
  const rewind = createRewind(world, { tickRate: 60, viewDelayMs: 100, ...options.rewind })
  const rig = options.body(rewind)
  const net = createNetServer(rewind, options.net)

  function addFigure(...components: object[]): number {
    const eid = addEntity(world)
    addComponents(world, eid, ...components)
    rewind.track(eid, rig)
    net.replicate(eid)
    return eid
  }

  function tick(): void {
    net.systems.TickDispatch(world)
    for (const connection of net.connections)
      for (const input of connection.inputs) options.applyInput(connection, input)
    options.move()
    rewind.systems.MovementCommit(world)
    rewind.systems.SnapshotCommit(world)
    rewind.systems.RewindQuery(world)
    rewind.systems.HitscanConfirm(world)
    options.damage()
    net.systems.PostTickDispatch(world)
  }
  return { world, rewind, net, addFigure, tick }
}

// The whole server, apart from its sockets: start reading here.
import { createWorld } from 'bitecs'
import { createRewind, poseFromClips, runTicks } from 'bitecs-rewind'
import { type Clock, createNetServer, type Link, type ServerTransport, withLink } from 'bitecs-rewind/net'
import { rig } from '../../character/mannequin.ts'
import { skeleton } from '../../character/server.ts'
import { createComponents } from '../shared/components.ts'
import { SPAWNS, walls } from '../shared/level.ts'
import { DOOR, LIFT } from '../shared/machines.ts'
import { move, SPEED, topSpeedOf } from '../shared/movement.ts'
import { controlsOf } from '../shared/pose.ts'
import { protocol, TICK_RATE, USUAL_RULES } from '../shared/protocol.ts'
import type { Arena } from './arena.ts'
import { addBots, playBot } from './bots.ts'
import { createCameras, KILL_CAM } from './cameras.ts'
import { applyBlasts, applyShots } from './damage.ts'
import { respawnFighters } from './fighters.ts'
import { animate } from './gait.ts'
import { addMachine, runMachines } from './machines.ts'
import { createNews } from './news.ts'
import { createPickup } from './pickup.ts'
import { addPlayer, readMessage, removePlayer } from './players.ts'
import { createReports, type Reports } from './reports.ts'

/** A running arena. */
export interface Game {
  arena: Arena
  reports: Reports
  /** Lets players in. The transport must give each a `Link` as its identity, which its panel then sets. */
  listen: (transport: ServerTransport) => Promise<void>
}

/** Makes the arena and starts to tick it on `clock`. */
export function startGame(clock: Clock): Game {
  const world = createWorld()
  const components = createComponents()

  const rewind = createRewind(world, {
    tickRate: TICK_RATE,
    viewDelayMs: 100,
    // Above the default, to cover the far end of the panel's sliders.
    maxRewindMs: 800,
    now: clock.now,
    occluder: walls.occluder,
    // A shield counts if the shooter saw it, and also if it has gone up since.
    fairness: { invulnerable: 'either' },
    allowShot: ({ shooter }) => !components.Fighter.shielded[shooter],
  })
  const net = createNetServer(rewind, {
    protocol,
    components,
    maxPlayers: SPAWNS.length,
    timeoutMs: 10_000,
    sendRate: TICK_RATE,
    adaptViewDelay: true,
    syncWeapons: true,
    maxWatchMs: KILL_CAM.agoMs,
    fog: { walls, maxSpeed: (eid, aheadMs) => topSpeedOf(components, eid, aheadMs), maxRiseSpeed: SPEED.jump },
    onJoin(player) {
      addPlayer(arena, player)
      reports.welcome(player)
    },
    onLeave: (player) => removePlayer(arena, player),
    onMessage: (player, message) => readMessage(arena, player, message),
  })
  const mannequin = rewind.defineRig(rig, poseFromClips(rig, skeleton, controlsOf(components)))
  const parts = { world, components, rewind, net }
  const arena: Arena = {
    ...parts,
    mannequin,
    door: addMachine(parts, DOOR, components.Door),
    lift: addMachine(parts, LIFT, components.Lift),
    profiles: new Map(),
    rules: USUAL_RULES,
    ruleSetters: {},
    timeMs: clock.now(),
  }

  const bots = addBots(arena)
  const reports = createReports(arena)
  const offerPickup = createPickup(arena)
  const directCameras = createCameras(arena)
  const sendNews = createNews(arena)
  const { MovementCommit, SnapshotCommit, RewindQuery, HitscanConfirm } = rewind.systems
  const { TickDispatch, PostTickDispatch } = net.systems

  function tick(timeMs: number): void {
    arena.timeMs = timeMs
    TickDispatch(world)

    respawnFighters(arena)
    directCameras()
    for (const { entity, inputs } of net.connections)
      if (entity !== undefined) for (const input of inputs) move(arena, entity, input)
    for (const bot of bots) playBot(arena, bot)
    runMachines(arena)
    offerPickup()
    MovementCommit(world)

    for (const [eid, profile] of arena.profiles) animate(arena, eid, profile)
    SnapshotCommit(world)

    RewindQuery(world)
    HitscanConfirm(world)
    applyShots(arena)
    applyBlasts(arena)

    sendNews()
    PostTickDispatch(world)
  }
  runTicks(rewind, tick, { clock })
  // The link stands for a bad network. A real game hands its transport straight to `net.listen`.
  const linkOf = (identity: unknown): Link => identity as Link
  return { arena, reports, listen: (transport) => net.listen(withLink(transport, linkOf, clock)) }
}

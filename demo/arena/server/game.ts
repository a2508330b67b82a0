// The whole server, apart from its sockets: start reading here.
import { addComponents, addEntity, createWorld } from 'bitecs'
import { createRewind, poseFromClips, poseFromColumns, runTicks } from 'bitecs-rewind'
import { type Clock, createNetServer, type Link, type ServerTransport, withLink } from 'bitecs-rewind/net'
import { rig } from '../../character/mannequin.ts'
import { skeleton } from '../../character/server.ts'
import { createComponents } from '../shared/components.ts'
import { DOOR_RIG, doorAt, walls } from '../shared/level.ts'
import { SPEED } from '../shared/movement.ts'
import { controlsOf } from '../shared/pose.ts'
import { protocol, TICK_RATE, USUAL_RULES } from '../shared/protocol.ts'
import { LAYER } from '../shared/weapons.ts'
import type { Arena } from './arena.ts'
import { addBots, playBot } from './bots.ts'
import { applyDamage, respawnFighters } from './fighters.ts'
import { animate } from './gait.ts'
import { createNews } from './news.ts'
import { addPlayer, playInputs, readMessage, removePlayer } from './players.ts'
import { createReports, type Reports } from './reports.ts'

const MAX_PLAYERS = 8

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
  const { Position, Door } = components

  const rewind = createRewind(world, {
    tickRate: TICK_RATE,
    viewDelayMs: 100,
    // Above the default, to cover the far end of the panel's sliders.
    maxRewindMs: 800,
    now: clock.now,
    occluder: walls.occluder,
  })
  const net = createNetServer(rewind, {
    protocol,
    components,
    maxPlayers: MAX_PLAYERS,
    sendRate: TICK_RATE,
    adaptViewDelay: true,
    // The door can push a runner a little faster than it runs.
    fog: { walls, maxSpeed: SPEED.run + 0.5, maxRiseSpeed: SPEED.jump },
    onJoin(player) {
      addPlayer(arena, player)
      reports.welcome(player)
    },
    onLeave: (player) => removePlayer(arena, player),
    onMessage: (player, message) => readMessage(arena, player, message),
  })
  const mannequin = rewind.defineRig(rig, poseFromClips(rig, skeleton, controlsOf(components)))
  const arena: Arena = {
    world,
    components,
    rewind,
    net,
    mannequin,
    profiles: new Map(),
    rules: USUAL_RULES,
    timeMs: clock.now(),
  }

  const door = addEntity(world)
  addComponents(world, door, Position, Door)
  rewind.track(door, rewind.defineRig(DOOR_RIG, poseFromColumns(Position)), { layers: LAYER.door, cover: true })
  net.replicate(door, { everywhere: true })

  const bots = addBots(arena)
  const reports = createReports(arena)
  const sendNews = createNews(arena)
  const { MovementCommit, SnapshotCommit, RewindQuery, HitscanConfirm } = rewind.systems
  const { TickDispatch, PostTickDispatch } = net.systems

  function tick(timeMs: number): void {
    arena.timeMs = timeMs
    TickDispatch(world)

    ;[Position.x[door], Position.z[door]] = doorAt(arena.timeMs)
    respawnFighters(arena)
    for (const player of net.connections) playInputs(arena, player)
    for (const bot of bots) playBot(arena, bot)
    MovementCommit(world)

    for (const [eid, profile] of arena.profiles) animate(arena, eid, profile)
    SnapshotCommit(world)

    RewindQuery(world)
    HitscanConfirm(world)
    applyDamage(arena)

    sendNews()
    PostTickDispatch(world)
  }
  runTicks(rewind, tick, { clock })
  // The link stands for a bad network. A real game hands its transport straight to `net.listen`.
  const linkOf = (identity: unknown): Link => identity as Link
  return { arena, reports, listen: (transport) => net.listen(withLink(transport, linkOf, clock)) }
}

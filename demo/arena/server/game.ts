// The whole server, apart from its sockets: start reading here.
import { addComponents, addEntity, createWorld } from 'bitecs'
import { createRewind, poseFromClips, poseFromColumns, runTicks } from 'bitecs-rewind'
import { type Clock, createNetServer } from 'bitecs-rewind/net'
import { Ray } from 'three'
import { rig } from '../../character/mannequin.ts'
import { skeleton } from '../../character/server.ts'
import { createComponents } from '../shared/components.ts'
import { DOOR_RIG, doorAt, wallDistance } from '../shared/level.ts'
import { controlsOf } from '../shared/pose.ts'
import { protocol, TICK_RATE, VIEW_DELAY_MS } from '../shared/protocol.ts'
import { type Arena, LAYER } from './arena.ts'
import { addBots, playBot } from './bots.ts'
import { applyDamage, removeFighter, respawnFighters } from './fighters.ts'
import { animate } from './gait.ts'
import { createNews } from './news.ts'
import { addPlayer, playInputs, readMessage } from './players.ts'
import { createReports, type Reports } from './reports.ts'

const MAX_PLAYERS = 8

/** Makes the arena and starts to tick it on `clock`. Hand `arena.net.listen` a transport to let players in. */
export function startGame(clock: Clock): { arena: Arena; reports: Reports } {
  const world = createWorld()
  const components = createComponents()
  const { Position, Door } = components
  const ray = new Ray()

  const rewind = createRewind(world, {
    tickRate: TICK_RATE,
    viewDelayMs: VIEW_DELAY_MS,
    // Above the default, to cover the far end of the panel's sliders.
    maxRewindMs: 800,
    now: clock.now,
    occluder(origin, direction) {
      ray.origin.fromArray(origin)
      ray.direction.fromArray(direction)
      return wallDistance(ray)
    },
  })
  const net = createNetServer(rewind, {
    protocol,
    components,
    maxPlayers: MAX_PLAYERS,
    // The panel adds its latency above WebRTC, which cannot see it. Leave this line out of a real game.
    useTransportRtt: false,
    onJoin(player) {
      addPlayer(arena, player)
      reports.welcome(player)
    },
    onLeave: ({ entity }) => entity !== undefined && removeFighter(arena, entity),
    onMessage: (player, message) => readMessage(arena, player, message),
  })
  const mannequin = rewind.defineRig(rig, poseFromClips(rig, skeleton, controlsOf(components)))
  const arena: Arena = { world, components, rewind, net, mannequin, profiles: new Map(), timeMs: clock.now() }

  const door = addEntity(world)
  addComponents(world, door, Position, Door)
  rewind.track(door, rewind.defineRig(DOOR_RIG, poseFromColumns(Position)), { layers: LAYER.door, cover: true })
  net.replicate(door)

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

    for (const eid of arena.profiles.keys()) animate(components, eid)
    SnapshotCommit(world)

    RewindQuery(world)
    HitscanConfirm(world)
    applyDamage(arena)

    sendNews()
    PostTickDispatch(world)
  }
  runTicks(rewind, tick, { clock })
  return { arena, reports }
}

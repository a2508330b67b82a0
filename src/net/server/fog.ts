// Ties the fog of war to a net server: it says how far ahead of its snapshots each client's eye can get.

import { hasComponent } from 'bitecs'
import { rewindError } from '../../check.ts'
import { createFog, type FogHost, noteLaunch, targetOf, updateFog } from '../../fog/fog.ts'
import type { FogSettings } from '../../fog/options.ts'
import { createViewer, isWithheld, type Viewer } from '../../fog/viewer.ts'
import type { Vec3 } from '../../geometry/vector.ts'
import { guardEach } from '../faults.ts'
import { accessTo, createRights, liveNetIdOf, type Rights, readRights } from '../replication/entities.ts'
import type { Replication } from '../replication/index.ts'
import { ACCESS_OF } from '../state/layout.ts'
import type { ServerContext } from './context.ts'
import { waitingCountOf } from './inputs.ts'
import { isBot, type Roster } from './roster.ts'
import type { Session } from './session.ts'
import type { Connection } from './types.ts'

/** A net server's fog of war. */
export interface ServerFog {
  /** Runs as each tick is recorded, since the game may move an entity afterwards and leave its bones behind. */
  update(): void
  /** Notes that an entity is a body, before it loses its hitboxes. Who may hear its last events is decided after that. */
  follow(eid: number): void
  /** Keeps a projectile from the clients who can see neither it nor its shooter. */
  launch(eid: number, shooter: number): void
  /** Whether the fog lets a client, or a bot, know of an entity. */
  shows(connection: Connection, eid: number): boolean
}

/** A late packet is allowed for, up to this many times the usual jitter. */
const JITTERS = 2
/**
 * Losses come in bursts, and each further loss in a row is taken to be half as likely. The fog allows for every burst
 * that is more likely than this.
 */
const RAREST_BURST = 0.005

/** What each of the game's functions counts as having returned if it throws. */
const CALLBACKS = { maxSpeed: 0, maxRiseSpeed: 0, maxFallSpeed: 0, cameraDistance: 0, smoke: [] }

/** Makes the fog for the replication that `replicationOf` will give, or throws if the other options leave no way to. */
export function createServerFog(
  context: ServerContext,
  roster: Roster,
  settings: FogSettings,
  replicationOf: () => Replication,
): ServerFog {
  const { protocol, replicator } = context.settings
  if (replicator)
    throw rewindError('the server has both "fog" and "replicator". A replicator chooses what it sends: drop one.')
  if (!Object.values(protocol.components).some((groups) => groups.some(({ blend }) => blend === 'position')))
    throw rewindError('"fog" needs to know where entities are. Give the protocol fields that blend as "position".')
  const host: FogHost = {
    scene: context.plugin.scene,
    viewDelayMs: context.rewind.options.viewDelayMs,
    lifeOf(eid) {
      const { entities } = replicationOf()
      const netId = liveNetIdOf(entities, eid)
      return netId < 0 ? 0 : entities.table.life[netId]
    },
    locate: (eid, out) => locate(context, replicationOf(), eid, out),
    carrierOf: (eid) => replicationOf().entities.carriers.get(eid),
  }
  // The smoke is listed inside the guard, since a generator throws only as it is read.
  const given = { ...settings, smoke: () => Array.from(settings.smoke?.() ?? []) }
  const guarded = guardEach((name, error) => context.report(`fog.${name}`, error), given, CALLBACKS)
  const fog = createFog(host, { ...settings, ...guarded })
  const clients = new WeakMap<Connection, { viewer: Viewer; rights: Rights }>()

  function addClient(connection: Connection): { viewer: Viewer; rights: Rights } {
    const { entities } = replicationOf()
    const rights = createRights()
    const viewer = createViewer((eid) => {
      const netId = liveNetIdOf(entities, eid)
      const access = accessTo(entities, rights, netId)
      return (
        entities.table.isEverywhere[netId] === 1 || access >= (settings.showTeam ? ACCESS_OF.team : ACCESS_OF.owner)
      )
    })
    clients.set(connection, { viewer, rights })
    return { viewer, rights }
  }

  return {
    update() {
      updateFog(fog)
      for (const [index, connection] of roster.viewers.entries()) {
        const { viewer, rights } = clients.get(connection) ?? addClient(connection)
        readRights(rights, replicationOf().entities, connection)
        viewer.entity = connection.entity
        viewer.viewpoint = connection.viewpoint
        const snapshotMs = context.clock.tickMs * Math.ceil(context.ticksPerSnapshot)
        viewer.leadMs = isBot(connection) ? snapshotMs : leadOf(context, roster.sessions[index])
      }
    },
    follow: (eid) => void targetOf(fog, eid),
    launch: (eid, shooter) => noteLaunch(fog, eid, shooter),
    shows(connection, eid) {
      return !isWithheld(fog, (clients.get(connection) ?? addClient(connection)).viewer, eid)
    },
  }
}

function locate({ rewind }: ServerContext, replication: Replication, eid: number, out: Vec3): boolean {
  const { position, axes } = replication.layout
  if (!position) return false
  out[0] = out[1] = out[2] = 0
  for (let field = 0; field < axes.length; field++) out[axes[field]] = position.columns[field][eid]
  return hasComponent(rewind.world, eid, position.component)
}

/**
 * How far a client's prediction can be past the input that the server last applied, by the time that the snapshot after
 * this one reaches it. A client can inflate every term, so the sum is cut off at the slowest link that the window allows.
 */
function leadOf({ rewind, clock, ticksPerSnapshot }: ServerContext, { timing, link, inputs }: Session): number {
  const { tickMs, tickAt } = clock
  const { ping, index } = timing.player
  const { viewDelayMs, maxRewindMs } = rewind.options
  const snapshotMs = tickMs * Math.ceil(ticksPerSnapshot)
  const lostInARow = Math.max(Math.log2(link.sent.loss / RAREST_BURST), 0)
  const unappliedMs = tickMs * waitingCountOf(inputs) + (tickAt - link.heardAt)
  const waitMs = (snapshotMs * (1 + lostInARow)) / link.sentShare
  const leadMs = ping.rtt[index] + JITTERS * ping.jitter[index] + unappliedMs + waitMs
  return Math.min(leadMs, Math.max(maxRewindMs - viewDelayMs, 0) + snapshotMs)
}

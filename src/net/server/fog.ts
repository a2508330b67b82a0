// Ties the fog of war to a net server: it says how far ahead of its snapshots each client can get.

import { hasComponent } from 'bitecs'
import { rewindError } from '../../check.ts'
import {
  beginFog,
  createFog,
  createViewer,
  isFogged,
  noteViewer,
  placeBodies,
  placeEye,
  type Viewer,
} from '../../fog/fog.ts'
import { isHidden } from '../../fog/hidden.ts'
import type { FogSettings } from '../../fog/options.ts'
import type { Vec3 } from '../../geometry/vector.ts'
import { accessTo, createRights, liveSlotOf, type Rights, readRights } from '../replication/entities.ts'
import type { Replication } from '../replication/index.ts'
import { ACCESS_OF } from '../state/layout.ts'
import { LOSS_WEIGHT } from '../wire/serial.ts'
import type { ServerContext } from './context.ts'
import { waitingCountOf } from './inputs.ts'
import type { Roster } from './roster.ts'
import type { Session } from './session.ts'
import type { Connection } from './types.ts'

/** A net server's fog of war. */
export interface ServerFog {
  /** Runs once a tick, before any snapshot is written. */
  update(): void
  /** The game's own `relevant`, less what the fog hides. */
  relevant(connection: Connection, eid: number): boolean
}

/** A link's times are not known until this many round trips were measured. */
const LEAST_SAMPLES = 4
/** A late packet is allowed for, up to this many times the usual jitter. */
const JITTERS = 2
/**
 * Losses come in bursts, and each further loss in a row is taken to be half as likely. The fog allows for every burst
 * that is more likely than this.
 */
const RAREST_BURST = 0.002

/** What is kept for each connection. */
interface FogClient {
  readonly connection: Connection
  readonly viewer: Viewer
  readonly rights: Rights
}

/** Makes the fog for the replication that `replicationOf` will give, or throws if the other options leave no way to. */
export function createServerFog(
  context: ServerContext,
  roster: Roster,
  settings: FogSettings,
  replicationOf: () => Replication,
): ServerFog {
  const { protocol, relevant, replicator } = context.settings
  if (replicator)
    throw rewindError('the server has both "fog" and "replicator". A replicator chooses what it sends: drop one.')
  if (!Object.values(protocol.components).some((groups) => groups.some(({ blend }) => blend === 'position')))
    throw rewindError('"fog" needs to know where entities are. Give the protocol fields that blend as "position".')
  const fog = createFog(context.plugin.scene, settings, {
    locate: (eid, out) => locate(context, replicationOf(), eid, out),
    onSpeeding: (eid) =>
      context.warn(
        'fog',
        `entity ${eid} moved faster than "fog" allows, so it was shown to all, and all to it. Raise maxSpeed, maxRiseSpeed or maxFallSpeed, or call rewind.teleport.`,
      ),
  })
  const exemptFrom = settings.showTeam ? ACCESS_OF.team : ACCESS_OF.owner
  const clients = new WeakMap<Connection, FogClient>()
  /** The one whose snapshot is being written. */
  let current: FogClient | undefined

  function addClient(connection: Connection): FogClient {
    const viewer = createViewer((eid) => replicationOf().lifeSentTo(connection, eid) !== 0)
    const client = { connection, viewer, rights: createRights() }
    clients.set(connection, client)
    return client
  }

  return {
    update() {
      beginFog(fog)
      for (let index = 0; index < roster.sessions.length; index++) {
        const session = roster.sessions[index]
        const { viewer } = clients.get(session.connection) ?? addClient(session.connection)
        readLink(viewer, context, session)
        noteViewer(fog, viewer, session.entity)
      }
      placeBodies(fog)
      current = undefined
    },
    relevant(connection, eid) {
      if (relevant && !relevant(connection, eid)) return false
      if (!isFogged(fog, eid)) return true
      const { entities } = replicationOf()
      if (current?.connection !== connection) {
        current = clients.get(connection) as FogClient
        readRights(current.rights, entities, connection)
        placeEye(fog, current.viewer, connection.entity, connection.viewpoint)
      }
      const slot = liveSlotOf(entities, eid)
      const isExempt = entities.slots.isEverywhere[slot] === 1 || accessTo(entities, current.rights, slot) >= exemptFrom
      return isExempt || !isHidden(fog, current.viewer, eid)
    },
  }
}

function locate({ rewind }: ServerContext, replication: Replication, eid: number, out: Vec3): boolean {
  const { position, axes } = replication.layout
  if (!position || liveSlotOf(replication.entities, eid) < 0) return false
  out[0] = out[1] = out[2] = 0
  for (let field = 0; field < axes.length; field++) out[axes[field]] = position.columns[field][eid]
  return hasComponent(rewind.world, eid, position.component)
}

function readLink(
  viewer: Viewer,
  { rewind, clock, ticksPerSnapshot }: ServerContext,
  { timing, link, inputs }: Session,
): void {
  const { tickMs, tickAt } = clock
  const { ping, index } = timing.player
  const { viewDelayMs, maxRewindMs } = rewind.options
  const behindMs = ping.rtt[index] + viewDelayMs - ping.viewDelayCut[index]
  // The measure of loss starts at 0, so a young link's is scaled up.
  const loss = link.sent.loss / (1 - (1 - LOSS_WEIGHT) ** Math.max(link.sent.lossCounted, 1))
  const lostInARow = Math.max(Math.log2(loss / RAREST_BURST), 0)
  viewer.inputMs = tickMs * Math.max(inputs.current.length, 1)
  // Inputs that are overdue may be on their way, unless the link has been heard from since.
  const overdueMs = Math.max(viewer.overdueMs + tickMs * (1 - inputs.current.length), 0)
  viewer.overdueMs = Math.min(overdueMs, tickAt - link.ackedAt)
  viewer.backlogMs = viewer.overdueMs + tickMs * waitingCountOf(inputs)
  viewer.gapMs = ((1 + lostInARow) * tickMs * ticksPerSnapshot) / link.sentShare
  const isKnown = ping.samples[index] >= LEAST_SAMPLES && behindMs + viewer.backlogMs <= maxRewindMs
  viewer.leadMs = isKnown ? behindMs + JITTERS * ping.jitter[index] + tickMs : Infinity
}

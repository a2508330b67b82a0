// Who is in the room, and which entity each player is bound to.
import { addComponent } from 'bitecs'
import { addDrops, createDrops, type Drops } from '../wire/drops.ts'
import type { ServerContext } from './context.ts'
import type { Session } from './session.ts'
import type { Connection, LeaveReason } from './types.ts'

/** A server's players. */
export interface Roster {
  /** In the order of joining. These lists are replaced, never changed, so that a loop survives a join or a leave. */
  sessions: Session[]
  connections: Connection[]
  /** The players' connections, and after them a stand-in for each bot that can be watched. */
  viewers: Connection[]
  /** The session that each entity is bound to. */
  readonly owners: Map<number, Session>
  joins: number
  readonly leaves: Record<LeaveReason, number>
  /** What was dropped of handshakes, and of the players who have left. */
  readonly drops: Drops
}

/** A roster with no players. */
export const createRoster = (): Roster => ({
  sessions: [],
  connections: [],
  viewers: [],
  owners: new Map(),
  joins: 0,
  leaves: { left: 0, timeout: 0, flood: 0, backlog: 0, kicked: 0, shutdown: 0 },
  drops: createDrops(),
})

/** Replaces the list of players. */
export function setSessions(roster: Roster, sessions: Session[]): void {
  roster.sessions = sessions
  roster.connections = sessions.map(({ connection }) => connection)
  roster.viewers = [...roster.connections, ...roster.viewers.filter(isBot)]
}

/** Whether a connection is only a bot's stand-in, which the game must never be handed. */
export const isBot = ({ id }: Connection): boolean => id < 0

/** All that was ever dropped, by reason. */
export function totalDrops(roster: Roster): Drops {
  const total = createDrops()
  for (const { drops } of [roster, ...roster.sessions]) addDrops(total, drops)
  return total
}

/** Gives a session an entity, which any other session that had it loses. */
export function bind(context: ServerContext, roster: Roster, session: Session, eid: number): void {
  const owner = roster.owners.get(eid)
  if (owner === session) return
  if (owner) unbind(context, roster, owner)
  unbind(context, roster, session)
  roster.owners.set(eid, session)
  session.entity = eid
  carryPingRow(context, session)
}

/** Parts a session from its entity, if it has one. */
export function unbind({ plugin }: ServerContext, { owners }: Roster, session: Session): void {
  if (session.entity !== undefined) owners.delete(session.entity)
  session.entity = undefined
  plugin.carryPing(session.timing.player, undefined)
}

/** Puts a session's row of `PingStat` on its entity. `untrack` takes it off again, so each tick asks. */
export function carryPingRow({ rewind, plugin }: ServerContext, { entity, timing: { player } }: Session): void {
  if (entity === undefined || player.ping === rewind.components.PingStat) return
  plugin.carryPing(player, entity)
  addComponent(rewind.world, entity, rewind.components.PingStat)
}

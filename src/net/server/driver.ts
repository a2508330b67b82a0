// One net server, put together from its parts.
import type { Rewind } from '../../plugin.ts'
import { createEventLog, type EventLog } from '../events/log.ts'
import { guardEach } from '../faults.ts'
import { createReplication, type Replication } from '../replication/index.ts'
import { createRecorder, type Recorder } from '../watch/recorder.ts'
import { type ClientPacket, createClientPacket } from '../wire/client-packet.ts'
import { mostBitsFor } from '../wire/record.ts'
import { createContext, type ServerContext } from './context.ts'
import type { FlownEntity } from './flights.ts'
import { createServerFog, type ServerFog } from './fog.ts'
import { createHandshakes, type Handshakes } from './handshakes.ts'
import { createInbox, type Inbox } from './inbox.ts'
import type { ServerSettings } from './options.ts'
import { createRelay, type Relay } from './relay.ts'
import type { CarrierPaths } from './riders.ts'
import { createRoster, isBot, type Roster } from './roster.ts'
import type { Session } from './session.ts'
import type { Replicator } from './types.ts'

/** What all of a server's connections share. */
export interface Driver extends ServerContext {
  readonly roster: Roster
  readonly handshakes: Handshakes
  readonly inbox: Inbox<Session>
  /** The client's packet that is being read. */
  readonly packet: ClientPacket
  readonly relay: Relay
  /** It keeps the list of replicated entities even under the game's own replicator. */
  readonly replication: Replication
  /**
   * `replication`, or the game's own replicator. Its hooks are guarded, except `write`, whose caller catches faults.
   */
  readonly replicator: Omit<Replicator, 'write'> & Pick<Replication, 'write'>
  /** The bytes that state is always given, so that no entity is too large to send. */
  readonly leastStateBytes: number
  readonly events: EventLog
  readonly fog: ServerFog | undefined
  readonly flights: Set<FlownEntity>
  readonly carrierPaths: CarrierPaths
  readonly recorder: Recorder
  hitches: number
  isClosed: boolean
}

/** The most that `leastStateBytes` may be. The largest entity that a protocol can declare still fits in it. */
const MOST_RESERVED_BYTES = 760
/** What each hook of the game's own replicator is taken to have returned if it throws. */
const HOOKS = { capture: undefined, acknowledge: undefined, drawn: {}, forget: undefined }

/** A driver with no players. */
export function createDriver(rewind: Rewind, given: ServerSettings): Driver {
  const context = createContext(rewind, given)
  const { settings, report, warn } = context
  const roster = createRoster()
  const fog = settings.fog && createServerFog(context, roster, settings.fog, () => replication)
  const fogged = { ...settings, relevant: relevanceOf(settings, fog) }
  const replication: Replication = createReplication(rewind, fogged, warn)
  const own = settings.replicator
  // The player's own entity, and one more.
  const twoRecordBytes = Math.ceil(mostBitsFor(replication.layout.absent.length) / 4)
  return {
    ...context,
    roster,
    handshakes: createHandshakes(context, roster.drops),
    inbox: createInbox(),
    packet: createClientPacket(context.inputLayout),
    relay: createRelay(),
    replication,
    replicator: own ? { ...guardEach(report, own, HOOKS), write: own.write.bind(own) } : replication,
    leastStateBytes: Math.min(twoRecordBytes, MOST_RESERVED_BYTES),
    events: createEventLog(fogged, replication, roster, rewind),
    fog,
    flights: new Set(),
    carrierPaths: new Map(),
    recorder: createRecorder(),
    hitches: 0,
    isClosed: false,
  }
}

/** The game's own `relevant`, less what the fog withholds. Undefined if there is neither. */
function relevanceOf({ relevant }: ServerSettings, fog: ServerFog | undefined): ServerSettings['relevant'] {
  if (!relevant) return fog?.shows
  return (connection, eid) => (isBot(connection) || relevant(connection, eid)) && (fog?.shows(connection, eid) ?? true)
}

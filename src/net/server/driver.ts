// The state of one net server, and how it tells the game of trouble.
import { roomOf } from '../../api/create.ts'
import type { Rewind } from '../../plugin.ts'
import { createEventSender, type EventSender, withEvents } from '../events/sender.ts'
import { createEventKinds } from '../events/wire.ts'
import { fingerprintOf } from '../protocol.ts'
import { createInputLayout, type InputLayout } from '../state/input.ts'
import { MAX_PACKET_BYTES } from '../transport.ts'
import { type Greeting, WIRE_VERSION } from '../wire/control.ts'
import { createDrops } from '../wire/drops.ts'
import { maxRecordBits } from '../wire/record.ts'
import { DISTINCT_MS } from '../wire/serial.ts'
import { eventHostOf } from './events.ts'
import { createServerFog, type ServerFog } from './fog.ts'
import type { Handshakes } from './handshakes.ts'
import type { ServerSettings } from './options.ts'
import { createReplication, type Replication } from './replication/index.ts'
import type { Session } from './session.ts'
import type { Connection, LeaveReason, Replicator } from './types.ts'

/** What all of a server's connections share. */
export interface Driver {
  readonly rewind: Rewind
  readonly settings: ServerSettings
  readonly inputLayout: InputLayout
  /** It keeps the list of replicated entities even under the game's own replicator. */
  readonly replication: Replication
  readonly replicator: Replicator
  readonly events: EventSender
  readonly fog: ServerFog | undefined
  /** Which holder of an id a connection was sent: 0 if none, and undefined under the game's own replicator. */
  lifeSentTo(connection: Connection, eid: number): number | undefined
  readonly tickMs: number
  readonly ticksPerSnapshot: number
  readonly mostBytesPerSecond: number
  /** The room that state is always given, so that no entity is too large to send. */
  readonly leastStateBytes: number

  /** Its `drops` also hold those of the players who have left. */
  readonly handshakes: Handshakes
  readonly greeting: Greeting
  /** Replaced, never changed, so that a loop over either survives a join or a leave. */
  sessions: Session[]
  connections: Connection[]
  /** The session that each entity is bound to. */
  readonly owners: Map<number, Session>
  /** The shots that the plugin has yet to judge, by shooter and number. */
  readonly judging: Map<string, Session>

  /** The ticks that were begun, and the last that was ended. */
  ticks: number
  sentTicks: number
  /** When the last tick began. */
  tickAt: number
  /** When the server last woke from a stall. Packets that waited through it say nothing of their link. */
  resumedAt: number
  isClosed: boolean

  readonly leaves: Record<LeaveReason, number>
  joins: number
  hitches: number
  /** The topics that the game has been warned of. */
  readonly warned: Set<string>
}

const SNAPSHOTS_PER_VIEW_DELAY = 3
const LEAST_SEND_RATE = 30
/** Holds the largest record that a protocol can declare. */
const MOST_RESERVED_BYTES = 700

/** A driver with no players. */
export function createDriver(rewind: Rewind, settings: ServerSettings): Driver {
  const { protocol } = settings
  const { tickRate, viewDelayMs, now } = rewind.options
  // Ticks that catch up may all read the same time from the clock.
  roomOf(rewind).leastStepMs = DISTINCT_MS
  const wantedRate = settings.sendRate ?? Math.max((1000 * SNAPSHOTS_PER_VIEW_DELAY) / viewDelayMs, LEAST_SEND_RATE)
  const ticksPerSnapshot = Math.max(Math.round(tickRate / wantedRate), 1)

  const fog = settings.fog && createServerFog(rewind, settings, settings.fog, () => driver)
  const relevant = fog?.relevant ?? settings.relevant
  const replication = createReplication(rewind, { ...settings, relevant }, (topic, sentence) =>
    warn(driver, topic, sentence),
  )
  // The player's own entity and one more.
  const twoRecordBytes = Math.ceil(maxRecordBits(replication.layout.ends) / 4)
  const leastStateBytes = Math.min(twoRecordBytes, MOST_RESERVED_BYTES)
  const events = createEventSender(
    createEventKinds(protocol),
    eventHostOf({ rewind, settings }, () => driver),
  )

  const hello = { version: WIRE_VERSION, name: protocol.name, fingerprint: fingerprintOf(protocol) }
  const driver: Driver = {
    rewind,
    settings,
    inputLayout: createInputLayout(protocol),
    replication,
    replicator: withEvents(events, settings.replicator ?? replication, leastStateBytes),
    events,
    fog,
    lifeSentTo: settings.replicator ? () => undefined : replication.lifeSentTo,
    tickMs: 1000 / tickRate,
    ticksPerSnapshot,
    mostBytesPerSecond: Math.min(settings.bytesPerSecond ?? Infinity, (MAX_PACKET_BYTES * tickRate) / ticksPerSnapshot),
    leastStateBytes: leastStateBytes + events.leastBytes,
    handshakes: { pending: new Map(), drops: createDrops() },
    greeting: { ...hello, tickRate, viewDelayMs, time: 0 },
    sessions: [],
    connections: [],
    owners: new Map(),
    judging: new Map(),
    ticks: 0,
    sentTicks: 0,
    tickAt: now(),
    resumedAt: -Infinity,
    isClosed: false,
    leaves: { left: 0, timeout: 0, flood: 0, backlog: 0, kicked: 0, shutdown: 0 },
    joins: 0,
    hitches: 0,
    warned: new Set(),
  }
  return driver
}

/** Tells the game, once for each `topic`, so that no peer and no stuck value can flood its log. */
export function warn({ settings, warned }: Driver, topic: string, sentence: string): void {
  if (warned.has(topic)) return
  warned.add(topic)
  const { onWarning = console.warn } = settings
  onWarning(`bitecs-rewind: ${sentence}`)
}

/** A gap between ticks longer than this is a stall of the server. */
export const stallMsOf = ({ tickMs }: Driver): number => Math.max(100, 3 * tickMs)

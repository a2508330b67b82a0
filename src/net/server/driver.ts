// The state of one net server, and how it tells the game of trouble.

import type { ShotResult } from '../../api/driver.ts'
import { type DriverApi, driverApiOf } from '../../api/driver.ts'
import type { Rewind } from '../../plugin.ts'
import { createEventKinds } from '../events/wire.ts'
import { guardEach, type ReportFault } from '../faults.ts'
import { createReplication, type Replication } from '../replication/index.ts'
import { createInputLayout, type InputLayout } from '../state/input.ts'
import { MAX_PACKET_BYTES } from '../transport.ts'
import { type ClientPacket, createClientPacket } from '../wire/client-packet.ts'
import { type Greeting, helloOf } from '../wire/control.ts'
import { createDrops, type Drops } from '../wire/drops.ts'
import { maxRecordBits } from '../wire/record.ts'
import { createEventSender, type EventSender, withEvents } from './event-sender.ts'
import { eventHostOf } from './events.ts'
import { createServerFog, type ServerFog } from './fog.ts'
import { createHandshakes, type Handshakes } from './handshakes.ts'
import type { ServerSettings } from './options.ts'
import { createInbox, type Inbox } from './receive.ts'
import type { Session } from './session.ts'
import type { Connection, LeaveReason, Replicator } from './types.ts'

/** What all of a server's connections share. */
export interface Driver {
  readonly rewind: Rewind
  readonly plugin: DriverApi
  /** Its callbacks are guarded, as are the hooks of `replicator` but `write`: they report what they throw. */
  readonly settings: ServerSettings
  readonly report: ReportFault
  readonly inputLayout: InputLayout
  /** It keeps the list of replicated entities even under the game's own replicator. */
  readonly replication: Replication
  readonly replicator: Replicator
  readonly events: EventSender
  readonly fog: ServerFog | undefined
  /** Which holder of an id a connection was sent, or drew at that time: 0 if none, and undefined under the game's own replicator. */
  lifeSentTo(connection: Connection, eid: number, drawnTime: number): number | undefined
  readonly tickMs: number
  readonly ticksPerSnapshot: number
  readonly mostBytesPerSecond: number
  /** The bytes that state is always given, so that no entity is too large to send. */
  readonly leastStateBytes: number

  readonly handshakes: Handshakes
  readonly greeting: Greeting
  readonly inbox: Inbox
  /** The client's packet that is being read. */
  readonly packet: ClientPacket
  /** Replaced, never changed, so that a loop over either survives a join or a leave. */
  sessions: Session[]
  connections: Connection[]
  /** The session that each entity is bound to. */
  readonly owners: Map<number, Session>
  /** This tick's results that answer a client's shot. */
  readonly judged: { session: Session; result: ShotResult }[]
  /** The sessions with a long backlog of messages, and what this tick has added to each. */
  readonly congested: Map<Session, number>
  /** The sessions whose messages the game has been handed on this tick. */
  readonly senders: Session[]

  /** The ticks that were begun, and the last that was ended. */
  ticks: number
  sentTicks: number
  /** When the last tick began. */
  tickAt: number
  /** When the server's last stall began and ended. Packets that waited through it say little of their link. */
  stalledAt: number
  resumedAt: number
  /** The name of the driver's step that is running, if one is. */
  runningStep: string | undefined
  isClosed: boolean

  /** Those of handshakes, and of the players who have left. */
  readonly drops: Drops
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

/** A client opens another channel after this much silence, and the time between two snapshots. */
const SILENCE_MS = 1500

/** What the guarded `onJoin` returns if it threw. */
export const JOIN_FAILED = Symbol('onJoin threw')

/** What each of the game's functions is taken to have returned if it throws. An entity in doubt stays hidden. */
const CALLBACKS = {
  relevant: false,
  priority: 1,
  onJoin: JOIN_FAILED,
  onLeave: undefined,
  onMessage: undefined,
  onHitch: undefined,
  onWarning: undefined,
}
const HOOKS = { capture: undefined, acknowledge: undefined, drawn: {}, forget: undefined }

/** A driver with no players. */
export function createDriver(rewind: Rewind, given: ServerSettings): Driver {
  const plugin = driverApiOf(rewind)
  const report: ReportFault = (name, error) =>
    plugin.reportError(`the net server's call of "${name}" threw, and it went on without it.`, error)
  const settings = { ...given, ...guardEach(report, given, CALLBACKS) }
  const { protocol } = settings
  const { tickRate, viewDelayMs, now } = rewind.options

  const wantedRate = settings.sendRate ?? Math.max((1000 * SNAPSHOTS_PER_VIEW_DELAY) / viewDelayMs, LEAST_SEND_RATE)
  const ticksPerSnapshot = Math.max(Math.round(tickRate / wantedRate), 1)

  const fog = settings.fog && createServerFog(plugin.scene, settings, settings.fog, () => driver)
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

  const own = settings.replicator
  const replicator = own ? { ...guardEach(report, own, HOOKS), write: own.write.bind(own) } : replication
  const inputLayout = createInputLayout(protocol)
  const silenceMs = SILENCE_MS + (1000 * ticksPerSnapshot) / tickRate

  const driver: Driver = {
    rewind,
    plugin,
    settings,
    report,
    inputLayout,
    replication,
    replicator: withEvents(events, replicator, leastStateBytes),
    events,
    fog,
    lifeSentTo: settings.replicator ? () => undefined : replication.lifeSentTo,
    tickMs: 1000 / tickRate,
    ticksPerSnapshot,
    mostBytesPerSecond: Math.min(settings.bytesPerSecond ?? Infinity, (MAX_PACKET_BYTES * tickRate) / ticksPerSnapshot),
    leastStateBytes: leastStateBytes + events.leastBytes,
    handshakes: createHandshakes(settings.maxPlayers),
    greeting: { ...helloOf(protocol, ''), tickRate, viewDelayMs, time: 0, resumeMs: settings.resumeMs, silenceMs },
    inbox: createInbox(),
    packet: createClientPacket(inputLayout),
    sessions: [],
    connections: [],
    owners: new Map(),
    judged: [],
    congested: new Map(),
    senders: [],
    ticks: 0,
    sentTicks: 0,
    tickAt: now(),
    stalledAt: -Infinity,
    resumedAt: -Infinity,
    runningStep: undefined,
    isClosed: false,
    drops: createDrops(),
    leaves: { left: 0, timeout: 0, flood: 0, backlog: 0, kicked: 0, shutdown: 0 },
    joins: 0,
    hitches: 0,
    warned: new Set(),
  }
  return driver
}

/** Tells the game, once for each `topic`, so that no peer and no stuck value can flood its log. */
export function warn(driver: Driver, topic: string, sentence: string): void {
  const { settings, warned, runningStep } = driver
  if (warned.has(topic)) return
  warned.add(topic)
  const { onWarning = console.warn } = settings
  // The plugin's systems warn too, outside any step of the driver.
  driver.runningStep ??= 'onWarning'
  onWarning(`bitecs-rewind: ${sentence}`)
  driver.runningStep = runningStep
}

/** Notes that the server has woken from a stall, which a datagram or a tick may be the first to find. */
export function noteStall(driver: Driver, now: number): void {
  driver.stalledAt = driver.tickAt
  driver.resumedAt = Math.max(driver.resumedAt, now)
}

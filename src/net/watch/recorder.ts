// Records the tapes. With `maxWatchMs` every player and every armed bot has one. Without it, only those who are being
// watched do, so a game that never watches records nothing.
import { hasComponent } from 'bitecs'
import { clamp, type Vec3 } from '../../geometry/vector.ts'
import type { EventLog, ToldEvent } from '../events/log.ts'
import { createEventOutbox, decideEvents, type EventOutbox } from '../events/outbox.ts'
import { LEVELS } from '../replication/access.ts'
import { type Archive, archiveFrame, createArchive, knowledgeOf } from '../replication/archive.ts'
import { hasBit } from '../replication/bitset.ts'
import { createRights, liveNetIdOf, readRights } from '../replication/entities.ts'
import type { Replication } from '../replication/index.ts'
import { levelFor } from '../replication/snapshot.ts'
import { ABSENT, VALUES, versionOn } from '../replication/versions.ts'
import type { ServerContext } from '../server/context.ts'
import { hitsKnownTo } from '../server/hits.ts'
import { notesOf } from '../server/inputs.ts'
import type { Roster } from '../server/roster.ts'
import type { Session } from '../server/session.ts'
import { latestNote, momentOf } from '../server/timing.ts'
import type { Connection } from '../server/types.ts'
import { loadoutOf } from '../server/weapons.ts'
import type { Sample } from '../state/draw.ts'
import { ACCESS_OF, LIFE } from '../state/layout.ts'
import { carry, placeOf, poseOf, UNMOVED } from '../state/place.ts'
import type { WireHit } from '../wire/verdict.ts'
import { MAX_DIRECTIONS } from '../wire/watched-shot.ts'
import { type Tape, trimTape } from './tape.ts'

/** The parts of a server that recording reads. */
export interface Sources extends ServerContext {
  readonly roster: Roster
  readonly replication: Replication
  readonly events: EventLog
  readonly recorder: Recorder
}

/** A bot that is being recorded. */
interface Bot {
  readonly tape: Tape
  readonly events: EventOutbox
  /** Tells it from a later holder of its id. */
  readonly birth: number
}

/** A server's tapes. */
export interface Recorder {
  /** Undefined while there is no tape. */
  archive: Archive | undefined
  /** Every tape, with those that have ended and can still be watched. */
  readonly tapes: Set<Tape>
  readonly players: Map<Session, Tape>
  /** By entity id. */
  readonly bots: Map<number, Bot>
  searchedAt: number
}

/** A shot may be judged this much further back than the window, if it waited for its input. */
const SPARE_MS = 500
/** How often to look for bots that have no tape. */
const SEARCH_MS = 250

const rights = /* @__PURE__ */ createRights()

/** A recorder with no tape. */
export const createRecorder = (): Recorder => ({
  archive: undefined,
  tapes: new Set(),
  players: new Map(),
  bots: new Map(),
  searchedAt: -Infinity,
})

const keptMsOf = ({ settings, rewind }: Sources): number => settings.maxWatchMs + rewind.options.maxRewindMs + SPARE_MS

/** Starts the tape of the player or bot that has this entity now. Undefined if it is not replicated. */
export function tapeEntity(sources: Sources, recorder: Recorder, eid: number): Tape | undefined {
  const { roster, replication, rewind, events } = sources
  const session = roster.owners.get(eid)
  if (session) return recorder.players.get(session) ?? tapePlayer(sources, recorder, session)
  const netId = liveNetIdOf(replication.entities, eid)
  if (netId < 0) return undefined
  const birth = replication.entities.table.birth[netId]
  const known = recorder.bots.get(eid)
  if (known?.birth === birth) return known.tape
  if (known) endBot(sources, recorder, eid, known)
  const tape = startTape(sources, recorder, { id: -birth, entity: eid } as Connection)
  recorder.bots.set(eid, { tape, birth, events: { ...createEventOutbox(rewind.time), decided: events.postedCount } })
  roster.viewers = [...roster.viewers, tape.connection]
  return tape
}

function tapePlayer(sources: Sources, recorder: Recorder, session: Session): Tape {
  const tape = startTape(sources, recorder, session.connection)
  recorder.players.set(session, tape)
  return tape
}

function startTape(sources: Sources, recorder: Recorder, connection: Connection): Tape {
  const { captured: capture } = sources.replication
  const tape: Tape = { connection, ticks: [], views: [], shots: [] }
  capture.extraFrames = Math.ceil(keptMsOf(sources) / sources.clock.tickMs)
  recorder.archive ??= createArchive(capture)
  recorder.tapes.add(tape)
  addTick(sources, tape, NaN)
  addView(sources, tape, [], false)
  return tape
}

function endBot({ roster, replication }: Sources, { bots }: Recorder, eid: number, { tape }: Bot): void {
  bots.delete(eid)
  replication.forget(tape.connection)
  roster.viewers = roster.viewers.filter((viewer) => viewer !== tape.connection)
}

/** Adds the newest frame to the tapes, before any snapshot of it is written. `isWatched` says which are in use. */
export function recordTick(sources: Sources, recorder: Recorder, isWatched: (tape: Tape) => boolean): void {
  const { settings, rewind, roster, replication, clock, ticksPerSnapshot } = sources
  const { tapes, players, bots } = recorder
  const keptMs = keptMsOf(sources)
  const isWanted = (tape: Tape): boolean => settings.maxWatchMs > 0 || isWatched(tape)
  if (recorder.archive) archiveFrame(recorder.archive, replication.captured.extraFrames)
  if (settings.maxWatchMs > 0) tapeEveryone(sources, recorder)

  for (const [session, tape] of players) {
    if (session.hasLeft || !isWanted(tape)) players.delete(session)
    else addTick(sources, tape, drawnBy(session))
  }
  for (const [eid, bot] of bots) {
    const { entities } = replication
    const isBot = entities.table.birth[liveNetIdOf(entities, eid)] === bot.birth && !roster.owners.has(eid)
    if (!isBot || !isWanted(bot.tape)) {
      endBot(sources, recorder, eid, bot)
      continue
    }
    addTick(sources, bot.tape, rewind.time)
    if (clock.ticks % Math.floor(ticksPerSnapshot) === 0)
      addView(sources, bot.tape, decideEvents(sources.events, bot.events, bot.tape.connection), false)
  }
  addShots(sources, recorder)

  for (const tape of tapes) {
    trimTape(tape, rewind.time - keptMs)
    if (!isWanted(tape) || tape.ticks[tape.ticks.length - 1].time < rewind.time - keptMs) tapes.delete(tape)
  }
  if (tapes.size > 0 || settings.maxWatchMs > 0) return
  recorder.archive = undefined
  replication.captured.extraFrames = 0
}

function tapeEveryone(sources: Sources, recorder: Recorder): void {
  const { rewind, roster, replication } = sources
  for (const session of roster.sessions) if (!recorder.players.has(session)) tapePlayer(sources, recorder, session)
  if (rewind.time - recorder.searchedAt < SEARCH_MS) return
  recorder.searchedAt = rewind.time
  for (const eid of replication.entities.netIdByEid.keys())
    if (hasComponent(rewind.world, eid, rewind.components.Weapon)) tapeEntity(sources, recorder, eid)
}

/** The moment that a player was drawing as it made this tick's last input, or with none its latest packet. NaN if unknown. */
function drawnBy({ inputs, timing, link }: Session): number {
  const at = inputs.current.length > 0 ? notesOf(inputs, inputs.current.length - 1) : -1
  return at < 0 ? momentOf(link.sent, latestNote(timing, link, 0), 0) : momentOf(link.sent, inputs.rows, at)
}

function addTick(sources: Sources, { ticks, connection }: Tape, drawnTime: number): void {
  const { replication, rewind, settings } = sources
  const { captured: capture, entities } = replication
  const { time, options } = rewind
  if (ticks.at(-1)?.time === time) ticks.pop()
  const last = ticks.at(-1)
  const eid = replication.isRecorded(connection.entity ?? -1) ? connection.entity : undefined
  const netId = eid === undefined ? -1 : readRights(rights, entities, connection).netId
  const level = netId >= 0 && hasBit(capture.sets.withPrivate, netId) ? levelFor(capture, rights, netId) : 0
  const lagMs = Number.isNaN(drawnTime) ? (last?.lagMs ?? 0) : time - drawnTime
  ticks.push({
    time,
    eid,
    netId,
    version: netId < 0 ? ABSENT : capture.current[netId * LEVELS + level],
    // A client can claim any moment, so this is held to what a shot of its could reach.
    lagMs: Math.ceil(clamp(lagMs, 0, options.maxRewindMs)),
    seat: eid === undefined ? undefined : seatOf(replication, connection, eid),
    loadout: settings.syncWeapons ? loadoutOf(sources, eid, last?.loadout) : undefined,
  })
}

function seatOf(replication: Replication, connection: Connection, eid: number): Vec3 | undefined {
  const { entities, layout } = replication
  const carrier = entities.carriers.get(eid)
  if (carrier === undefined || replication.lifeSentTo(connection, carrier) === 0) return undefined
  return carry(placeOf(layout, eid), poseOf(entities.world, layout, carrier), UNMOVED)
}

/** Adds what a tape's player may know of now. `isAwaited` says that a snapshot is about to tell it so. */
export function addView(
  { replication, rewind }: Sources,
  tape: Tape,
  events: readonly ToldEvent[],
  isAwaited: boolean,
): void {
  const { captured: capture } = replication
  const knowledge = knowledgeOf(capture, replication.look(tape.connection), tape.views.at(-1)?.knowledge)
  tape.views.push({ time: rewind.time, serial: capture.versions.serial, knowledge, events, isAwaited })
}

function addShots(sources: Sources, { players, bots }: Recorder): void {
  const { rewind, roster } = sources
  for (const { shooter, id = 0, status, time, weapon, origin, directions, hits, projectiles } of rewind.results) {
    const session = roster.owners.get(shooter)
    const tape = session ? players.get(session) : bots.get(shooter)?.tape
    if (!tape || status === 'rejected') continue
    // The shooter stood and looked as the input before the shot had left it.
    const isEarly = session !== undefined && id > 0 && id <= session.shots.beforeInputs
    const aimedAt = tape.ticks.at(isEarly ? -2 : -1)?.time ?? rewind.time
    const known = hitsKnownTo(sources, tape.connection, hits)
    tape.shots.push({
      countedAt: rewind.time,
      time: aimedAt,
      judgedTime: Math.min(time, aimedAt),
      weapon,
      launch: session && projectiles.length > 0 ? id : 0,
      origin: [...origin],
      directions: directions.slice(0, MAX_DIRECTIONS).map((direction) => [...direction]),
      hits: known,
      drawn: known.length > 0 ? samplesOf(sources, tape, known[0], time) : [],
    })
  }
}

/** The public fields of an entity in the player's two snapshots on either side of `time`. None unless both held it. */
function samplesOf({ replication }: Sources, { views }: Tape, { serverEid, life }: WireHit, time: number): Sample[] {
  const { entities, current, versions, layout } = replication.captured
  const netId = liveNetIdOf(entities, serverEid)
  const before = views.findLastIndex((view) => !view.isAwaited && view.time <= time)
  if (netId < 0 || before < 0) return []
  const after = views.slice(before + 1).find((view) => !view.isAwaited) ?? views[before]
  const samples = [views[before], after].flatMap(({ time, serial, knowledge }) => {
    const at = versionOn(versions.rows, current[netId * LEVELS + ACCESS_OF.all], serial) + VALUES
    const isHeld = hasBit(knowledge[ACCESS_OF.all], netId) && versions.rows[at + LIFE] === life
    return isHeld ? { time, values: versions.rows.slice(at, at + layout.absent.length) } : []
  })
  return samples.length === 2 ? samples : []
}

// Plays a tape to a watcher. The watched player was drawing the others a round trip and a view delay before its own
// input counted, so each snapshot holds two moments: one of the watched entity, and an earlier one of all the rest.
import * as v from 'valibot'
import { between, check, fields, rewindError, whole } from '../../check.ts'
import { ITEM } from '../channel/queue.ts'
import { TAKE_OVER } from '../events/launch.ts'
import type { ToldEvent } from '../events/log.ts'
import { queueEvent } from '../events/outbox.ts'
import { type Archive, createWorldState, seek, writePast } from '../replication/archive.ts'
import { createBaselines } from '../replication/baselines.ts'
import { hasBit } from '../replication/bitset.ts'
import { liveNetIdOf } from '../replication/entities.ts'
import { VALUES } from '../replication/versions.ts'
import { isBot } from '../server/roster.ts'
import { endSession, type Session, sendItem } from '../server/session.ts'
import { delayed, type Loadout } from '../server/weapons.ts'
import { ACCESS_OF, EID, LIFE } from '../state/layout.ts'
import type { PastTimes } from '../wire/server-packet.ts'
import { writeWatchedShot } from '../wire/watched-shot.ts'
import { type Recorder, type Sources, tapeEntity } from './recorder.ts'
import { findTape, type TapeTick, type TapeView, tickAt, viewsBetween } from './tape.ts'
import type { Watch } from './watch.ts'

/** A shot is sent this long before it is due where the tape allows, so that a lost packet does not make it late. */
const SHOT_LEAD_MS = 300
/** The most reliable events that wait for a watcher's return. */
const MAX_HELD_EVENTS = 16_384
/** Times that should be equal may differ by this much from rounding. */
const ROUNDING_MS = 0.01

/** Does the work of `connection.watch`. */
export function watch(
  sources: Sources,
  recorder: Recorder,
  session: Session,
  eid: number | null,
  options: unknown,
): boolean {
  const { settings, rewind } = sources
  if (settings.replicator) throw rewindError('watch needs the bundled replication, and the server has a "replicator".')
  const agoMs = checkAgo(options, settings.maxWatchMs)
  if (eid === null) stopWatching(sources, session)
  if (eid === null || session.hasLeft) return eid === null
  check('the entity to watch', whole(-1, 2 ** 31 - 1), eid)
  const wantedTime = rewind.time - agoMs
  const past = agoMs > 0 ? findTape(recorder.tapes, eid, wantedTime) : undefined
  const tape = past?.tape ?? tapeEntity(sources, recorder, eid)
  if (!tape) return false
  const before = session.watch
  const startTime = past?.time ?? rewind.time
  session.watch = {
    id: ++session.cuts,
    tape,
    agoMs: Math.min(
      agoMs,
      Math.floor(rewind.time - tape.ticks[0].time),
      Math.ceil(rewind.time - startTime + sources.clock.tickMs),
    ),
    since: before?.since ?? rewind.time,
    tick: undefined,
    view: undefined,
    state: createWorldState(),
    baselines: createBaselines(),
    shotsUntil: startTime,
    held: before?.held ?? new Map(),
    sentUntil: before?.sentUntil ?? session.events.decided,
  }
  session.events.unreliable.length = 0
  return true
}

function checkAgo(options: unknown, maxWatchMs: number): number {
  const schema = v.optional(fields({ agoMs: v.optional(between(0, Infinity), 0) }), {})
  const { agoMs } = check('the options of watch', schema, options)
  if (agoMs <= maxWatchMs) return Math.floor(agoMs)
  throw rewindError(`watch got an agoMs of ${agoMs}, and the server's maxWatchMs is ${maxWatchMs}. Raise maxWatchMs.`)
}

function stopWatching({ replication }: Sources, session: Session): void {
  const { watch, events, connection } = session
  if (!watch) return
  session.watch = undefined
  session.cuts++
  events.unreliable.length = 0
  // Its client empties its world at the cut, so nothing that it was sent before can be a baseline.
  replication.forget(connection)
  for (const event of watch.held.values()) if (!queueEvent(session, event)) endSession(session, 'backlog')
}

/** Keeps a watcher's own reliable events for its return. */
export function holdEvents(session: Session, { held }: Watch, events: readonly ToldEvent[]): void {
  for (const event of events) if (event.kind.reliable) held.set(event.number, event)
  if (held.size > MAX_HELD_EVENTS) endSession(session, 'backlog')
}

/** Moves a watch on to what its next snapshot shows, and queues the events and shots on the way. */
export function advanceWatch(sources: Sources, session: Session, watch: Watch): PastTimes {
  const { tape } = watch
  const time = sources.rewind.time - watch.agoMs + ROUNDING_MS
  const tick = nextTick(watch, time)
  const view = nextView(sources, watch, tick)
  const shownTime = watch.view?.time ?? view.time
  watch.tick = tick
  watch.view = view
  for (const each of viewsBetween(tape, shownTime, view.time))
    for (const event of each.events) replayEvent(sources, session, watch, event)
  for (const shot of tape.shots) {
    if (shot.countedAt <= watch.shotsUntil || shot.countedAt > time + SHOT_LEAD_MS) continue
    const hits = shot.hits.filter(({ serverEid, life }) => !isHidden(sources, session, watch, serverEid, life))
    const drawn = hits[0] === shot.hits[0] ? shot.drawn : []
    sendItem(session, {
      kind: ITEM.watchedShot,
      bytes: writeWatchedShot(session.shots.verdicts, watch.id, { ...shot, hits, drawn }),
    })
  }
  watch.shotsUntil = Math.min(time + SHOT_LEAD_MS, sources.rewind.time)
  return { ownTime: tick.time, restTime: view.time, lagMs: tick.lagMs, seat: tick.seat }
}

/** The watched player's weapons as of the moment that the watcher is drawing, with their timers on the live clock. */
export function watchedLoadout({ rewind }: Sources, { tape, agoMs }: Watch): Loadout | undefined {
  const { loadout } = tickAt(tape, rewind.time - agoMs - rewind.options.viewDelayMs)
  return loadout && delayed(loadout, agoMs)
}

/** The last tick up to `time`. If the player has fired since the tick before, it is that one, so that the aim is exact. */
function nextTick({ tape, tick }: Watch, time: number): TapeTick {
  const shot = tick && tape.shots.findLast((each) => each.time > tick.time && each.time <= time)
  return tickAt(tape, shot?.time ?? time)
}

/**
 * The next snapshot that the watched player had. Sending each in turn lets the watcher draw the very same lines between
 * them. It skips ahead rather than fall behind the moment that was being drawn, and waits rather than run far past it.
 */
function nextView({ rewind, clock, ticksPerSnapshot }: Sources, { tape, view }: Watch, tick: TapeTick): TapeView {
  const drawnTime = tick.time - tick.lagMs
  const latest = Math.min(
    drawnTime + Math.max(rewind.options.viewDelayMs, Math.ceil(ticksPerSnapshot) * clock.tickMs),
    tick.time,
  )
  const ready = viewsBetween(tape, view?.time ?? -Infinity, latest).filter(({ isAwaited }) => !isAwaited)
  const passed = ready.findLastIndex(({ time }) => time <= drawnTime)
  return view ? (ready[Math.max(passed, 0)] ?? view) : (ready[passed + 1] ?? ready[passed] ?? tape.views[0])
}

function replayEvent(sources: Sources, session: Session, watch: Watch, event: ToldEvent): void {
  const { kind, number } = event
  const entities = event.entities.map((each) =>
    each && isHidden(sources, session, watch, each.serverEid, each.life) ? undefined : each,
  )
  if (entities[0] !== event.entities[0]) return
  // A launch is marked as a repeat, so that the client does not take it for one of its own shots.
  const isRepeat = kind.name === TAKE_OVER || (!watch.held.delete(number) && number <= watch.sentUntil)
  if (kind.reliable) watch.sentUntil = Math.max(watch.sentUntil, number)
  if (!queueEvent(session, { ...event, entities }, { watch: watch.id, isRepeat })) endSession(session, 'backlog')
}

/**
 * The game's `relevant` cannot be asked about a bot, so it is asked about the watcher. Nor can it be asked about an entity
 * that has gone, which is shown only if the watcher itself knew of it then.
 */
function isHidden(
  { settings, replication, recorder }: Sources,
  session: Session,
  { tape, view }: Watch,
  eid: number,
  life: number,
): boolean {
  if (!isBot(tape.connection) || !settings.relevant || eid === tape.connection.entity) return false
  const { entities } = replication
  if (entities.table.life[liveNetIdOf(entities, eid)] === life)
    return eid !== session.entity && !settings.relevant(session.connection, eid)
  const known = recorder.players.get(session)?.views.findLast(({ time }) => time <= (view?.time ?? -Infinity))
  return !known || !hasBit(known.knowledge[ACCESS_OF.all], entities.netIdByEid.get(eid) ?? -1)
}

/** Writes the state that `advanceWatch` chose, and returns the bytes used. */
export function writeWatched(
  sources: Sources,
  archive: Archive | undefined,
  session: Session,
  watch: Watch,
  out: Uint8Array,
): number {
  const { captured: capture, due } = sources.replication
  const { tape, state, baselines, tick, view } = watch
  // A tape that has ended is left on its last picture, and the versions of that are not kept for ever.
  if (!archive || !tick || !view || view.serial < archive.oldest.serial) return 0
  seek(archive, state, view.serial)
  const valueIn = (version: number, index: number): number => capture.versions.rows[version + VALUES + index]
  const isFiltered = isBot(tape.connection) && sources.settings.relevant !== undefined
  const past = {
    state,
    time: view.time,
    knowledge: view.knowledge,
    ownNetId: tick.netId,
    ownVersion: tick.version,
    isHidden: isFiltered
      ? (version: number) => isHidden(sources, session, watch, valueIn(version, EID), valueIn(version, LIFE))
      : undefined,
  }
  const { sent, channel } = session.link
  return writePast(archive, due, baselines, past, { snapshot: sent.newest, out, channel })
}

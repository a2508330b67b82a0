import type { DriverHooks } from '../../api/driver.ts'
import { rewindError } from '../../check.ts'
import type { Rewind } from '../../plugin.ts'
import type { Audience } from '../protocol.ts'
import type { ServerSettings } from '../server/options.ts'
import type { Connection, Replicator } from '../server/types.ts'
import { snapTime } from '../state/draw.ts'
import { ACCESS_OF, createLayout, type Layout, nameOfField } from '../state/layout.ts'
import type { Channel } from '../transport.ts'
import { createBackFill } from './back-fill.ts'
import {
  applyAcks,
  type Baselines,
  createBaselines,
  growBaselines,
  NET_ID_LENGTH,
  noteAck,
  noteSnapshot,
  reviewAssumptions,
  SENT_LIFE,
  SHOWN_FIRST,
  timeOf,
} from './baselines.ts'
import { hasBit } from './bitset.ts'
import { type Capture, captureFrame, createCapture } from './capture.ts'
import { accessTo, createEntities, createRights, type Entities, liveNetIdOf, readRights } from './entities.ts'
import { createInterest } from './interest.ts'
import { createPictures, pictureOf } from './picture.ts'
import { createRecords } from './records.ts'
import { createDue, type Due, listDue, writeDue } from './snapshot.ts'
import { raiseUrgency, trimDue } from './trim.ts'
import { findWanted, isInRange } from './visibility.ts'
import { checkNextWriter, createWriterCheck } from './writers.ts'

/** The bundled replicator, and what the rest of the driver asks of it. */
export interface Replication extends Required<Omit<Replicator, 'capture'>>, Pick<DriverHooks, 'record' | 'cut'> {
  readonly layout: Layout
  readonly entities: Entities
  readonly captured: Capture
  /** The list that each snapshot is built in. */
  readonly due: Due
  /** How many values were outside their range, or not numbers. */
  outOfRange: number
  /** The life under which a client may know of an entity, or still drew it at `drawnTime`; else 0. */
  lifeSentTo(connection: Connection, eid: number, drawnTime?: number): number
  /** Whether the newest record holds this entity, and not an earlier holder of its id. */
  isRecorded(eid: number): boolean
  /** Works out which net ids a client may know of, once for each frame. */
  look(connection: Connection): Baselines
  /** With no `channel`, nothing is assumed to arrive until it is acknowledged. */
  write(connection: Connection, snapshot: number, out: Uint8Array, channel?: Channel): number
  /** Whether a client may know of an entity. One that is too new to have been looked for is put to `relevant`, if in range. */
  mayKnow(connection: Connection, eid: number, relevant: (connection: Connection, eid: number) => boolean): boolean
  /** Whether a connection is among those that something of an entity is `to`. */
  isAmong(connection: Connection, eid: number, to: Audience): boolean
  /** Stops following the world. */
  close(): void
}

/** Tells the game of trouble, once for each `topic`. */
export type Warn = (topic: string, sentence: string) => void

type Settings = Pick<ServerSettings, 'protocol' | 'components' | 'interest' | 'relevant' | 'priority' | 'replicator'>

/** The share of a client's `gapFrames` and `waitFrames` that is left after a snapshot. */
const LAG_FADE = 0.98

/** Replicates a room's entities to each connection that it is asked to write for. */
export function createReplication(rewind: Rewind, settings: Settings, warn: Warn): Replication {
  const layout = createLayout(settings.protocol, settings.components)
  checkInterest(settings, layout)
  const entities = createEntities(rewind.world, layout)
  const capture = createCapture({
    entities,
    layout,
    history: rewind.components.BoneHistory,
    tickRate: rewind.options.tickRate,
    interest: settings.interest && createInterest(settings.interest.radius),
    onOutOfRange(group, field, eid) {
      const name = nameOfField(group, field)
      replication.outOfRange++
      warn(
        name,
        `${name} of entity ${eid} is ${group.columns[field][eid]}, which the protocol cannot carry. The nearest value that it can, or the last, was sent.`,
      )
    },
    onBare: (eid) =>
      warn(
        'bare',
        `entity ${eid} is replicated but has none of the protocol's components, so clients see nothing of it. Add them with addComponent.`,
      ),
  })
  const writers = createWriterCheck(layout.absent.length, (eid, bone, distance) =>
    warn(
      'writer',
      `the pose writer of entity ${eid} reads something that is not replicated: its fields alone put the bone ${JSON.stringify(bone)} ${distance.toPrecision(2)} from where it was recorded. Clients cannot draw that pose, so shots meet the recorded one. Replicate all that the writer reads.`,
    ),
  )
  const clients = new Map<Connection, Baselines>()
  const backFill = createBackFill(layout, rewind.options.viewDelayMs, rewind.options.tickRate)
  const pictures = createPictures(capture, writers, backFill)
  const records = createRecords(capture.versions, layout)
  const due = createDue(records, backFill)
  const rights = createRights()

  function look(connection: Connection): Baselines {
    const words = capture.sets.live.length
    const client = clients.get(connection) ?? createBaselines()
    if (client.lookedOn === capture.versions.serial && client.lookedOn > 0) return client
    if (client.newest === 0) clients.set(connection, client)
    if (client.awake.length < words) growBaselines(client, words)
    findWanted(capture, client, connection, settings.relevant)
    client.lookedOn = capture.versions.serial
    return client
  }

  function write(connection: Connection, snapshot: number, out: Uint8Array, channel?: Channel): number {
    const { versions } = capture
    const client = look(connection)
    client.lookedOn = 0
    applyAcks(client)
    reviewAssumptions(client, snapshot, channel)
    listDue(due, capture, client, snapshot)
    const isFull = due.bits > 8 * out.length
    if (isFull) raiseUrgency(due, capture, client, connection, settings.priority)
    const waited = isFull ? trimDue(due, client, out.length) : 0
    if (client.newest > 0) {
      const keptFrames = versions.serial - versions.expired
      client.gapFrames = Math.max(
        Math.min(versions.serial - client.serial, 2 * keptFrames),
        LAG_FADE * client.gapFrames,
      )
      client.waitFrames = Math.max(Math.min(waited, keptFrames), LAG_FADE * client.waitFrames)
    }
    // A back-fill is drawn as one straight line, like a gap between two snapshots.
    if (due.hasBackFill) client.gapFrames = Math.max(client.gapFrames, backFill.viewDelayMs / backFill.tickMs + 1)
    noteSnapshot(client, versions, snapshot, snapTime(capture.time), due.count, isFull)
    return writeDue(due, client, out)
  }

  const replication: Replication = {
    layout,
    entities,
    captured: capture,
    due,
    outOfRange: 0,
    record(frame) {
      if (settings.replicator !== undefined) return
      records.used = 0
      captureFrame(capture, frame)
      checkNextWriter(writers, capture, frame)
    },
    cut(eid) {
      const netId = liveNetIdOf(entities, eid)
      if (netId >= 0) entities.table.isCut[netId] = 1
      return netId >= 0
    },
    write,
    acknowledge(connection, snapshot) {
      const client = clients.get(connection)
      if (client) noteAck(client, snapshot)
    },
    drawn(connection, had) {
      const client = clients.get(connection)
      return client ? pictureOf(pictures, client, had) : {}
    },
    forget: (connection) => void clients.delete(connection),
    lifeSentTo(connection, eid, drawnTime = Infinity) {
      const netId = entities.netIdByEid.get(eid) ?? -1
      const client = clients.get(connection)
      if (!client || netId < 0) return 0
      const life = capture.table.life[netId]
      const at = netId * NET_ID_LENGTH
      const sentLife = client.table[at + SENT_LIFE]
      if (!hasBit(client.wanted, netId))
        return sentLife === -life && timeOf(client, client.table[at + SHOWN_FIRST]) > drawnTime ? life : 0
      // The id may have gone to another entity since the last snapshot, and nothing is known yet of that one.
      return entities.table.birth[netId] <= client.births || sentLife === life ? life : 0
    },
    isRecorded: (eid) => entities.table.birth[liveNetIdOf(entities, eid)] <= capture.births,
    look,
    mayKnow(connection, eid, relevant) {
      const netId = liveNetIdOf(entities, eid)
      const client = clients.get(connection)
      if (!client || netId < 0) return false
      if (connection.entity === eid) return true
      return entities.table.birth[netId] <= client.births
        ? hasBit(client.wanted, netId)
        : isInRange(capture, client, netId) && relevant(connection, eid)
    },
    isAmong(connection, eid, to) {
      const netId = liveNetIdOf(entities, eid)
      return (
        to === 'all' ||
        (netId >= 0 && accessTo(entities, readRights(rights, entities, connection), netId) >= ACCESS_OF[to])
      )
    },
    close() {
      for (const stop of entities.stopObserving) stop()
    },
  }
  return replication
}

function checkInterest({ interest, replicator }: Settings, { position }: Layout): void {
  if (interest && replicator)
    throw rewindError('the server has both "interest" and "replicator". A replicator chooses what it sends: drop one.')
  if (interest && !position)
    throw rewindError('"interest" needs to know where entities are. Give the protocol fields that blend as "position".')
}

// All that the server keeps for one connection, as a part for each job.

import type { ClientShot, WeaponSpec } from '../../api/driver.ts'
import type { Bucket } from '../../bucket.ts'
import type { Item } from '../channel/lane.ts'
import { createQueue, type Queue, queueItem } from '../channel/queue.ts'
import { createEventOutbox, type EventOutbox } from '../events/outbox.ts'
import type { Channel } from '../transport.ts'
import type { Watch } from '../watch/watch.ts'
import { createDrops, type Drops } from '../wire/drops.ts'
import { FIRST_STATUS, type Status } from '../wire/server-packet.ts'
import { createVerdictCodec, type VerdictCodec } from '../wire/verdict.ts'
import type { WeaponRow } from '../wire/weapons.ts'
import type { ServerContext } from './context.ts'
import { createInputQueue, type InputQueue, waitingCountOf } from './inputs.ts'
import { createLink, type Link } from './link.ts'
import { createPlayerTiming, NOTE_LENGTH, type PlayerTiming } from './timing.ts'
import type { Connection, LeaveReason } from './types.ts'

/** One connection, from its join to its leave. */
export interface Session {
  readonly id: number
  /** What the game sees of it. */
  readonly connection: Connection
  /** The secret with which its player can come back. */
  readonly token: string
  /** The address whose share of the places it counts against, wherever its player later comes back from. */
  readonly joinedFrom: string | undefined
  entity: number | undefined
  readonly link: Link
  readonly timing: PlayerTiming
  readonly inputs: InputQueue
  /** Its shots and messages come in on this, and its verdicts, messages and reliable events go out. */
  readonly queue: Queue
  readonly shots: Shots
  readonly weapons: WeaponsTold
  readonly events: EventOutbox
  /** The bytes that its messages may add to other players' backlogs, and the size of those heard on this tick. */
  readonly relayLimit: Bucket
  heardBytes: number
  /** What it is told of itself, and the first snapshot that told it so. */
  status: Status
  statusSince: number
  /** What it is being shown in place of the live game, and how often that has changed. */
  watch: Watch | undefined
  cuts: number
  readonly drops: Drops
  /** A bye can overtake the client's last messages, so it names their last piece. The session ends once that is in. */
  lastPiece: number | undefined
  /** Set when the session is to end, which it does at the next `TickDispatch`. */
  ending: { reason: LeaveReason; detail: string } | undefined
  hasLeft: boolean
}

/** One player's shots, from their arrival to their verdicts. */
export interface Shots {
  received: number
  /** Those that wait for the inputs and messages before them: one for each shot in the queue, in the same order. */
  readonly waiting: ClientShot[]
  /** How many have yet to get a verdict. */
  undecided: number
  /** Those up to this number were fired before the inputs of this tick. */
  beforeInputs: number
  /** The player's life in the newest record, and its latest lives with the first snapshot that showed each. */
  life: number
  readonly lives: { life: number; snapshot: number }[]
  readonly verdicts: VerdictCodec
}

/** Under `syncWeapons`: what a client has said of its weapons, and what it was last told of them. */
export interface WeaponsTold {
  commands: number
  /** The key of the weapon that its next shot is meant for, if it has named one. */
  key: number | undefined
  head: readonly number[]
  specs: WeaponSpec[] | undefined
  rows: WeaponRow[]
}

/** A session on a channel whose handshake has just ended. `connect` makes its `Connection`. */
export function createSession(
  context: ServerContext,
  { id, token, channel }: { id: number; token: string; channel: Channel },
  connect: (session: Session) => Connection,
): Session {
  const session: Omit<Session, 'connection'> & { connection: Connection | undefined } = {
    id,
    connection: undefined,
    token,
    joinedFrom: channel.address,
    entity: undefined,
    link: createLink(context, channel),
    timing: createPlayerTiming(context),
    inputs: createInputQueue(context.inputLayout, context.clock, NOTE_LENGTH),
    queue: createQueue(1),
    shots: {
      received: 0,
      waiting: [],
      undecided: 0,
      beforeInputs: 0,
      life: 0,
      lives: [],
      verdicts: createVerdictCodec(),
    },
    weapons: { commands: 0, key: undefined, head: [], specs: undefined, rows: [] },
    events: createEventOutbox(context.rewind.time),
    relayLimit: { tokens: 0, refilledAt: context.clock.tickAt },
    heardBytes: 0,
    status: FIRST_STATUS,
    statusSince: 1,
    watch: undefined,
    cuts: 0,
    drops: createDrops(),
    lastPiece: undefined,
    ending: undefined,
    hasLeft: false,
  }
  session.connection = connect(session as Session)
  return session as Session
}

/** Marks a session to end. The first reason stands. */
export function endSession(session: Session, reason: LeaveReason, detail = ''): void {
  session.ending ??= { reason, detail }
}

/** Queues an item for a client. One that has fallen too far behind is removed, since no item may be skipped. */
export function sendItem(session: Session, item: Item): void {
  if (!queueItem(session.queue, item)) endSession(session, 'backlog')
}

/**
 * Whether a player may be trying to come back: its channel has closed, or nothing has been heard since `time`. The
 * server waits only half as long as the client does, so it expects the client before that asks for a new channel.
 */
export const isSilentSince = ({ settings, clock, silenceMs }: ServerContext, link: Link, time: number): boolean =>
  settings.resumeMs > 0 && (link.isCutOff || clock.tickAt - time > silenceMs / 2)

/**
 * Whether a player's place is being held. A game may protect such players from harm, so one who still has inputs to
 * apply or shots to be judged does not count as away.
 */
export const isAway = (context: ServerContext, { link, inputs, shots }: Session): boolean =>
  isSilentSince(context, link, link.heardAt) &&
  waitingCountOf(inputs) === 0 &&
  inputs.firstApplied === inputs.firstWaiting &&
  shots.undecided === 0

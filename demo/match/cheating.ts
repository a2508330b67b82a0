// Clients that tamper with their own packets, as a script in a player's page could. They need the wire format, which
// the library does not publish, so this file alone reaches into its source.
import type { Clock } from 'bitecs-rewind/net'
import { createInputLayout } from '../../src/net/state/input.ts'
import {
  type ClientPacket,
  createClientPacket,
  readClientPacket,
  writeClientPacket,
} from '../../src/net/wire/client-packet.ts'
import { packTime } from '../../src/net/wire/serial.ts'
import { readServerPacket } from '../../src/net/wire/server-packet.ts'
import { protocol } from './game.ts'
import type { Filters } from './intercept.ts'

/** Edits a packet that is about to go, and returns how long to hold it back. Infinity discards it. */
export type Trick = (packet: ClientPacket, nowMs: number) => number

/** One way to cheat. */
export interface Cheat {
  name: string
  /** Makes the tricks of one client. They apply in turn, and their delays add up. */
  tricks: () => Trick[]
  /** Whether the transport measures a round trip of its own, as WebRTC does. */
  measuresRtt?: boolean
}

/** How much every cheat tries to gain. */
export const LIE_MS = 200

const lieOnShots =
  (olderMs: number): Trick =>
  ({ shots }) => {
    for (const shot of shots) shot.echo -= packTime(olderMs)
    return 0
  }

const lieAlways: Trick = (packet, nowMs) => {
  if (packet.echo !== undefined) packet.echo -= packTime(LIE_MS)
  return lieOnShots(LIE_MS)(packet, nowMs)
}

/** A lag switch: from each shot on, nothing leaves for a while, and then all of it does. */
function holdShots(): Trick {
  let lastShot = 0
  let releaseAtMs = 0
  return ({ firstShot, shotCount }, nowMs) => {
    const newest = shotCount > 0 ? firstShot + shotCount - 1 : lastShot
    if (newest !== lastShot && nowMs >= releaseAtMs) releaseAtMs = nowMs + LIE_MS
    lastShot = newest
    return Math.max(releaseAtMs - nowMs, 0)
  }
}

const disownOnShots: Trick = ({ shots }) => {
  for (const shot of shots) shot.had.mask = 0
  return 0
}

/** Owns up to one snapshot in sixteen, so that the server must think that it draws long straight lines. */
const disownAlways: Trick = (packet) => {
  for (const receipts of [packet.acks, ...packet.shots.map(({ had }) => had)]) {
    const mask = receipts.mask
    const hidden = receipts.newest % 16
    // It cannot name a snapshot that it never had, or later ones would build on that and be unreadable.
    const hadIt = hidden === 0 || (mask >>> (hidden - 1)) & 1
    receipts.newest -= hadIt ? hidden : 0
    receipts.mask = 0
    // The snapshot that it names came earlier than the newest, and it keeps its round trip roughly true.
    if (receipts === packet.acks && hadIt && hidden > 0) packet.holdMs = Infinity
  }
  return 0
}

const fakeJitter: Trick = (_, nowMs) => (nowMs % 1000 < LIE_MS ? Infinity : 0)
const delayReplies: Trick = () => LIE_MS
const delayMostReplies: Trick = (_, nowMs) => (nowMs % 2000 < 1400 ? LIE_MS : 0)
const hideHold: Trick = (packet) => {
  packet.holdMs = 0
  return 0
}

/** The cheats that the match measures. */
export const CHEATS: Cheat[] = [
  { name: 'older view, on shots only', tricks: () => [lieOnShots(LIE_MS)] },
  { name: 'older view, on every packet', tricks: () => [lieAlways] },
  { name: 'packets held back from each shot', tricks: () => [holdShots()] },
  { name: 'newer view', tricks: () => [lieOnShots(-LIE_MS)] },
  { name: 'forged snapshot pairs, on shots only', tricks: () => [disownOnShots] },
  { name: 'forged snapshot pairs, on every packet', tricks: () => [disownAlways] },
  { name: 'faked jitter, and an older view', tricks: () => [fakeJitter, lieAlways] },
  { name: 'no hold reported, and an older view', tricks: () => [hideHold, lieAlways] },
  { name: 'delayed replies', tricks: () => [delayReplies] },
  { name: 'delayed replies, transport measured', tricks: () => [delayReplies], measuresRtt: true },
  { name: 'replies delayed on and off, transport measured', tricks: () => [delayMostReplies], measuresRtt: true },
  {
    name: 'all that add up, transport measured',
    tricks: () => [delayMostReplies, fakeJitter, hideHold, lieAlways],
    measuresRtt: true,
  },
]

/** The filters that make one honest client into a cheat. */
export function filtersOf(cheat: Cheat, clock: Clock): Filters {
  const tricks = cheat.tricks()
  const packet = createClientPacket(createInputLayout(protocol))
  const snapshotTimes = new Map<number, number>()
  return {
    receive(bytes, pass) {
      const header = readServerPacket(bytes)
      if (header) snapshotTimes.set(header.snapshot, header.time)
      pass(bytes)
    },
    send(bytes, pass) {
      if (!readClientPacket(packet, bytes)) return pass(bytes)
      const newestTime = snapshotTimes.get(packet.acks.newest) ?? 0
      const holdMs = tricks.reduce((sum, trick) => sum + trick(packet, clock.now()), 0)
      // Echoes count from the newest snapshot that a packet owns up to.
      const steps = newestTime - (snapshotTimes.get(packet.acks.newest) ?? newestTime)
      for (const each of [packet, ...packet.inputs, ...packet.shots]) if (each.echo !== undefined) each.echo += steps
      const forged = writeClientPacket(packet).slice()
      if (holdMs < Infinity) clock.at(clock.now() + holdMs, () => pass(forged))
    },
  }
}

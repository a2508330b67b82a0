// Clients that rewrite, delay or drop their own packets. They send no messages, so a shot's piece has the shot's number.
import type { Clock } from 'bitecs-rewind/net'
import { createReader } from '../../src/net/wire/bits.ts'
import { packTime, restoreTime } from '../../src/net/wire/serial.ts'
import { createServerHeader, readServerHeader } from '../../src/net/wire/server-packet.ts'
import { protocol } from '../shooter/rules.ts'
import { createForge, type OpenPacket } from './forge.ts'
import type { Filters } from './intercept.ts'

/** Edits a packet that is about to go, and returns how long to hold it back. Infinity discards it. */
export type Trick = (packet: OpenPacket, nowMs: number) => number

/** One way to cheat. */
export interface Cheat {
  name: string
  /** Makes the tricks of one client. They apply in turn, and their delays add up. */
  tricks: () => Trick[]
  /** Whether the transport lacks a round trip of its own, which WebRTC and WebSocket both have. */
  isUnmeasured?: boolean
  /** The shots a second to try it at. Default: 2. */
  rates?: number[]
  /** Only one shot in this many is meant to gain. Default 1. */
  oneIn?: number
  /** Whether it is after distance, and not time. */
  movesTargets?: boolean
}

/** How much most cheats try to gain. */
export const LIE_MS = 200

const lieOnShots =
  (olderMs: number, oneIn = 1): Trick =>
  ({ shots }) => {
    for (const shot of shots) if (shot.number % oneIn === 0) shot.behind += packTime(olderMs)
    return 0
  }

const lieAlways: Trick = (packet, nowMs) => {
  packet.frame.behind += packTime(LIE_MS)
  return lieOnShots(LIE_MS)(packet, nowMs)
}

/** A lag switch: from a shot on, nothing leaves for a while, and then all of it does, in order, over `releaseMs`. */
function holdShots(releaseMs: number, oneIn = 1, holdMs = LIE_MS): Trick {
  let lastShot = 0
  let heldAtMs = -Infinity
  return ({ shots }, nowMs) => {
    const newest = shots.at(-1)?.number ?? lastShot
    if (newest !== lastShot && newest % oneIn === 0 && nowMs >= heldAtMs + holdMs + releaseMs) heldAtMs = nowMs
    lastShot = newest
    return holdMs * Math.max(1 - (nowMs - heldAtMs) / (holdMs + releaseMs), 0)
  }
}

/** As much as the default window has room for on a short link. */
const LONG_LIE_MS = 420

/** Says that its page is not drawing, so that no echo of its packets limits those of its shots. */
const leaveOutEchoes: Trick = (packet) => {
  packet.isDrawing = false
  return 0
}

/** Its packets' echo moves at an eighth of the speed of time, as if its link were stalling ever longer. */
const crawl: Trick = (packet, nowMs) => {
  packet.frame.behind += packTime((7 / 8) * nowMs)
  return 0
}

const ONE_IN = 9
const missBetween: Trick = ({ shots }) => {
  for (const shot of shots) if (shot.number % ONE_IN !== 0) shot.direction = [0, 1, 0]
  return 0
}

const disownOnShots: Trick = ({ shots }) => {
  for (const shot of shots) shot.had.mask = 0
  return 0
}

/** Owns up to one snapshot in sixteen, so that the server must think that it draws long straight lines. */
const disownAlways: Trick = (packet) => {
  for (const receipts of [
    packet.acks,
    packet.frame.had,
    ...packet.inputs.map(({ had }) => had),
    ...packet.shots.map(({ had }) => had),
  ]) {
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

const lagSwitch = { rates: [1, 2, 9] }
const saver = { rates: [ONE_IN], oneIn: ONE_IN }

/** The cheats that the match measures. */
export const CHEATS: Cheat[] = [
  { name: 'older view, on shots only', tricks: () => [lieOnShots(LIE_MS)] },
  { name: 'older view, on every packet', tricks: () => [lieAlways] },
  { name: 'newer view', tricks: () => [lieOnShots(-LIE_MS)] },
  { name: 'lag switch, let go at once', tricks: () => [holdShots(0)], ...lagSwitch },
  { name: 'lag switch, let go slowly', tricks: () => [holdShots(100)], ...lagSwitch },
  { name: 'the same, transport unmeasured', tricks: () => [holdShots(100)], ...lagSwitch, isUnmeasured: true },
  { name: 'lag switch, let go over a second', tricks: () => [holdShots(1000)], ...lagSwitch },
  { name: 'one late shot in nine, the rest at nothing', tricks: () => [holdShots(0, ONE_IN), missBetween], ...saver },
  { name: 'one late shot in nine, the rest hits', tricks: () => [holdShots(0, ONE_IN)], ...saver },
  { name: 'long lag switch', tricks: () => [holdShots(0, 1, LONG_LIE_MS)], ...lagSwitch },
  { name: 'much older view, no other echo', tricks: () => [leaveOutEchoes, lieOnShots(LONG_LIE_MS)], ...lagSwitch },
  { name: 'much older view, crawling echo', tricks: () => [crawl, lieOnShots(LONG_LIE_MS)], ...lagSwitch },
  {
    name: 'one shot in nine as late as can be',
    tricks: () => [leaveOutEchoes, lieOnShots(LONG_LIE_MS, ONE_IN)],
    ...saver,
  },
  { name: 'faked jitter, and an older view', tricks: () => [fakeJitter, lieAlways] },
  { name: 'delayed replies', tricks: () => [delayReplies] },
  { name: 'delayed replies, transport unmeasured', tricks: () => [delayReplies], isUnmeasured: true },
  { name: 'all that add up', tricks: () => [delayMostReplies, fakeJitter, hideHold, lieAlways] },
  { name: 'honest, for distance', tricks: () => [], movesTargets: true },
  { name: 'disowned snapshots, on shots only', tricks: () => [disownOnShots], movesTargets: true },
  { name: 'disowned snapshots, on every packet', tricks: () => [disownAlways], movesTargets: true },
]

/** The filters that make one honest client into a cheat. */
export function filtersOf(cheat: Cheat, clock: Clock): Filters {
  const tricks = cheat.tricks()
  const forge = createForge(protocol)
  const header = createServerHeader()
  const snapshotTimes = new Map<number, number>()
  const timeOf = (snapshot: number): number => snapshotTimes.get(snapshot) ?? 0
  let newestMs = 0
  return {
    receive(bytes, pass) {
      if (readServerHeader(createReader(bytes), header)) {
        newestMs = restoreTime(header.time, newestMs, header.timeBits)
        snapshotTimes.set(header.snapshot, packTime(newestMs))
      }
      pass(bytes)
    },
    send(bytes, pass) {
      let holdMs = 0
      const forged = forge(bytes, (packet) => {
        const frames = [packet.frame, ...packet.inputs, ...packet.shots]
        const times = frames.map(({ had }) => timeOf(had.newest))
        for (const trick of tricks) holdMs += trick(packet, clock.now())
        // A frame counts from the newest snapshot that it owns up to, and cannot lie after that one.
        for (const [index, frame] of frames.entries())
          frame.behind = Math.max(frame.behind + timeOf(frame.had.newest) - times[index], 0)
      })
      if (holdMs < Infinity) clock.at(clock.now() + holdMs, () => pass(forged))
    },
  }
}

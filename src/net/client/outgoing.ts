// What a game sends through its client: inputs, shots and messages, and the packets that they call for.
import { rewindError } from '../../check.ts'
import { clamp, type Vec3 } from '../../geometry/vector.ts'
import type { Item } from '../channel/lane.ts'
import { ITEM, queueItem } from '../channel/queue.ts'
import { MOST_BEHIND, type WireFrame } from '../wire/frame.ts'
import { STEPS_PER_MS } from '../wire/serial.ts'
import { writeShot } from '../wire/shot.ts'
import { type ClientDriver, disconnect, flush } from './driver.ts'
import { ticksPerPacket } from './send.ts'
import type { ClientSession } from './session.ts'

/** What a game has asked its client to send. */
export interface Outgoing {
  readonly driver: ClientDriver
  /** While this is set, as it is inside `update`, packets wait, so that all of a frame leaves together. */
  isHeld: boolean
  /** How many packets are due, and how many inputs were made since the last one was called for. */
  packetsDue: number
  newInputs: number
  /** The count of shots, and when the last one was fired. */
  shots: number
  firedAt: number
}

/** A shot with none before it for this long is sent twice at once, since nothing else would soon repeat it. */
const LONE_SHOT_MS = 50

/** The state of a client that has sent nothing. */
export const createOutgoing = (driver: ClientDriver): Outgoing => ({
  driver,
  isHeld: false,
  packetsDue: 0,
  newInputs: 0,
  shots: 0,
  firedAt: -Infinity,
})

/** The session of a client that has joined. Throws, naming the game's `call`, for one that has not. */
export function sessionFor({ session }: ClientDriver, call: string): ClientSession {
  if (session && session.arrivals.newest > 0) return session
  throw rewindError(`${call} was called before the client had joined. Await client.connect first.`)
}

/** The frame that the snapshots which have arrived make of the moment `time`. */
export const frameAt = ({ arrivals, serverTime }: ClientSession, time: number): WireFrame => ({
  had: { newest: arrivals.newest, mask: arrivals.mask },
  behind: clamp(Math.round((serverTime - time) * STEPS_PER_MS), 0, MOST_BEHIND),
})

/** Calls for at least `count` packets, and sends all that are due unless they are held. */
export function sendPackets(outgoing: Outgoing, count: number): void {
  if (count > 0) outgoing.newInputs = 0
  outgoing.packetsDue = Math.max(outgoing.packetsDue, count)
  if (outgoing.isHeld) return
  for (let isFirst = true; outgoing.packetsDue > 0; outgoing.packetsDue--, isFirst = false)
    flush(outgoing.driver, isFirst)
}

/** Call it after each new input. Where packets are lost, a slow frame sends as many as quick frames would have. */
export function sendIfEnoughInputs(outgoing: Outgoing, session: ClientSession): void {
  const { sender, channel } = outgoing.driver
  if (!channel || ++outgoing.newInputs < ticksPerPacket(sender, session, channel)) return
  sendPackets(outgoing, channel.reliable ? 1 : outgoing.packetsDue + 1)
}

/** Call it on each frame. It leaves a game that sends input the time to make the packet's last one. */
export function sendIfIdle(outgoing: Outgoing, session: ClientSession, now: number): void {
  const { sender, channel } = outgoing.driver
  const idleTicks = ((now - sender.sentAt) * session.greeting.tickRate) / 1000
  if (channel && idleTicks >= ticksPerPacket(sender, session, channel) + (session.inputs.last > 0 ? 0.5 : -0.25))
    sendPackets(outgoing, 1)
}

/** Queues an item behind all that the game has sent. A client that is too far ahead of its server is closed. */
export function sendItem(driver: ClientDriver, { queue }: ClientSession, item: Item): void {
  if (driver.state === 'connected' && !queueItem(queue, item)) disconnect(driver, 'backlog')
}

/** Sends a shot at the frame on screen, and returns its number. */
export function sendShot(outgoing: Outgoing, aim: { origin: ArrayLike<number>; direction: ArrayLike<number> }): number {
  const { driver } = outgoing
  const { drawn, sender, settings } = driver
  const session = sessionFor(driver, 'fire')
  const [origin, direction] = [vectorOf('origin', aim?.origin), vectorOf('direction', aim?.direction)]
  if (!drawn) throw rewindError('fire was called before anything was drawn. Call client.update first.')
  sendItem(driver, session, {
    kind: ITEM.shot,
    bytes: writeShot({ ...drawn, input: session.inputs.last, origin, direction }),
  })
  sender.shotFrame ??= drawn
  const isLone = !driver.channel?.reliable && settings.now() - outgoing.firedAt > LONE_SHOT_MS
  outgoing.firedAt = settings.now()
  sendPackets(outgoing, isLone ? 2 : 1)
  return ++outgoing.shots
}

function vectorOf(what: string, given: ArrayLike<number>): Vec3 {
  const isFloat = (value: unknown): boolean => typeof value === 'number' && Number.isFinite(Math.fround(value))
  if (given?.length === 3 && Array.from(given).every(isFloat)) return [given[0], given[1], given[2]]
  throw rewindError(`a shot's ${what} is ${JSON.stringify(given)}. It must be three finite numbers, [x, y, z].`)
}

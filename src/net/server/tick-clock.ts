// Where a server is in its ticks, and when it last stalled.
import { rewindError } from '../../check.ts'
import { stallMsOf } from '../../clock.ts'

/** A server's ticks. */
export interface TickClock {
  readonly tickMs: number
  /** The count of ticks that have begun, and of those that have ended. */
  ticks: number
  endedTicks: number
  /** When the last tick began. */
  tickAt: number
  /** When the server's last stall began and ended. */
  stalledAt: number
  resumedAt: number
  /** The name of the driver's step that is running, if one is. */
  runningStep: string | undefined
}

/** The packets that waited through a stall are taken to come in within this share of its length. */
const DRAIN_SHARE = 0.1

/** A clock before the first tick. */
export const createTickClock = (tickMs: number, now: number): TickClock => ({
  tickMs,
  ticks: 0,
  endedTicks: 0,
  tickAt: now,
  stalledAt: -Infinity,
  resumedAt: -Infinity,
  runningStep: undefined,
})

/** Notes a stall if the server has not run for a while. Either a datagram or a tick may be the first to find it. */
export function noticeStall(clock: TickClock, now: number): void {
  if (now - Math.max(clock.tickAt, clock.resumedAt) <= stallMsOf(clock.tickMs)) return
  clock.stalledAt = clock.tickAt
  clock.resumedAt = now
}

/** Whether a packet that is read at `arrival` may have waited through the last stall, and so says little of its link. */
export const hasWaited = ({ stalledAt, resumedAt, tickMs }: TickClock, arrival: number): boolean =>
  arrival - resumedAt < tickMs + (resumedAt - stalledAt) * DRAIN_SHARE

/** Runs one of the driver's steps. They call the game, which therefore must not run one in turn. */
export function runStep(clock: TickClock, name: string, step: () => void): void {
  if (clock.runningStep)
    throw rewindError(
      `${name} was run from a callback, inside ${clock.runningStep}. Run it from the game's loop alone.`,
    )
  clock.runningStep = name
  try {
    step()
  } finally {
    clock.runningStep = undefined
  }
}

// What every part of a net server reads: the room, the settings, the time, and how to tell the game of trouble.
import { type DriverApi, driverApiOf } from '../../api/driver.ts'
import type { Rewind } from '../../plugin.ts'
import { guardEach, type ReportFault } from '../faults.ts'
import { createInputLayout, type InputLayout } from '../state/input.ts'
import { MAX_PACKET_BYTES } from '../transport.ts'
import type { ServerSettings } from './options.ts'
import { createTickClock, type TickClock } from './tick-clock.ts'

/** What a server's parts have in common. */
export interface ServerContext {
  readonly rewind: Rewind
  readonly plugin: DriverApi
  /** Its callbacks are guarded: they report what they throw. */
  readonly settings: ServerSettings
  readonly clock: TickClock
  readonly inputLayout: InputLayout
  /** On average, and so perhaps with a fraction. */
  readonly ticksPerSnapshot: number
  readonly mostBytesPerSecond: number
  /** A client opens another channel after hearing nothing for this long. */
  readonly silenceMs: number
  readonly report: ReportFault
  /** Tells the game, once for each `topic`, so that no peer and no stuck value can flood its log. */
  warn(topic: string, sentence: string): void
}

const SNAPSHOTS_PER_VIEW_DELAY = 3
const LEAST_SEND_RATE = 30
/** A client takes its channel for lost when a snapshot is overdue by this much. */
const SILENCE_MS = 1500

/** What the guarded `onJoin` returns if it threw. */
export const JOIN_FAILED = Symbol('onJoin threw')

/** What each of the game's functions is taken to have returned if it throws. An entity in doubt stays hidden. */
const CALLBACKS = {
  relevant: false,
  priority: 1,
  onSelect: false,
  onReload: 0,
  onJoin: JOIN_FAILED,
  onLeave: undefined,
  onMessage: undefined,
  onHitch: undefined,
  onWarning: undefined,
}

/** The ticks between snapshots. Even gaps are best, so this is a whole number if a slightly higher rate makes it one. */
function defaultInterval(tickRate: number, viewDelayMs: number): number {
  const ticks = tickRate / Math.max((1000 * SNAPSHOTS_PER_VIEW_DELAY) / viewDelayMs, LEAST_SEND_RATE)
  return Math.min(ticks, Math.round(ticks))
}

/** The context of a server that has yet to tick. */
export function createContext(rewind: Rewind, given: ServerSettings): ServerContext {
  const plugin = driverApiOf(rewind)
  const report: ReportFault = (name, error) =>
    plugin.reportError(`the net server's call of "${name}" threw, and it went on without it.`, error)
  const settings = { ...given, ...guardEach(report, given, CALLBACKS) }
  const { tickRate, viewDelayMs, now } = rewind.options
  const clock = createTickClock(1000 / tickRate, now())
  const ticksPerSnapshot = Math.max(
    settings.sendRate ? tickRate / settings.sendRate : defaultInterval(tickRate, viewDelayMs),
    1,
  )
  const warned = new Set<string>()
  return {
    rewind,
    plugin,
    settings,
    clock,
    inputLayout: createInputLayout(settings.protocol),
    ticksPerSnapshot,
    mostBytesPerSecond: Math.min(settings.bytesPerSecond ?? Infinity, (MAX_PACKET_BYTES * tickRate) / ticksPerSnapshot),
    silenceMs: SILENCE_MS + ticksPerSnapshot * clock.tickMs,
    report,
    warn(topic, sentence) {
      if (warned.has(topic)) return
      warned.add(topic)
      const { onWarning = console.warn } = settings
      const { runningStep } = clock
      // The plugin's systems warn too, outside any step of the driver.
      clock.runningStep ??= 'onWarning'
      onWarning(`bitecs-rewind: ${sentence}`)
      clock.runningStep = runningStep
    },
  }
}

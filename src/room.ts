import { isLogged, rewindError } from './check.ts'
import { createTickTime, type TickTime, withoutSetbacks } from './clock.ts'
import { type Combat, createShooting } from './combat/state.ts'
import { createBoneHistory } from './components/BoneHistory.ts'
import type { Frame } from './components/Frame.ts'
import { createHitbox } from './components/Hitbox.ts'
import { createPingStat, type PingRow } from './components/PingStat.ts'
import { checkOptions, type ResolvedOptions, type RewindOptions } from './options.ts'

/** The four systems, in their order. */
export const SYSTEM_ORDER = ['MovementCommit', 'SnapshotCommit', 'RewindQuery', 'HitscanConfirm'] as const

/** What a net driver has the plugin call. */
export interface DriverHooks {
  /** Records the replicated fields under a frame, as soon as its bones are recorded. */
  record(frame: Frame): void
  /** Makes an entity's next record a cut. False if it is not replicated. */
  cut(eid: number): boolean
  /** Hears that an entity is about to lose its hitboxes, as it does before it is removed. */
  beforeDrop(eid: number): void
  /** Fires the shots whose inputs this tick has applied, as `RewindQuery` begins. */
  fireShots(): void
  /** How many ticks will pass before the next one that sends a snapshot. */
  quietTicks(): number
}

/** All the state of one `createRewind`. */
export interface Room extends Combat {
  options: ResolvedOptions
  /** The rows of `ping` that connections have brought, by entity id. */
  pingRows: Map<number, PingRow>
  lastSystem: (typeof SYSTEM_ORDER)[number] | undefined
  tickTime: TickTime
  /** The moment that this tick's movement describes. */
  pendingTime: number
  /** The least time between two frames. The net driver raises it, because it tells snapshots apart by their time. */
  leastStepMs: number
  /** How far back the history goes: the window, and the time that a driver may keep a shot waiting. */
  historyMs: number
  /** Replaced, never changed, so that a hook may close its driver. */
  drivers: DriverHooks[]
}

/** A room with no entities and no history. */
export function createRoom(given: RewindOptions): Room {
  const { fairness, ...options } = checkOptions(given)
  return {
    history: createBoneHistory(),
    hitbox: createHitbox(),
    occluder: options.occluder,
    hasCover: false,
    onCandidate: undefined,
    options: { ...options, now: withoutSetbacks(options.now) },
    fairness,
    ping: createPingStat(),
    pingRows: new Map(),
    lastSystem: undefined,
    tickTime: createTickTime(),
    pendingTime: -Infinity,
    leastStepMs: 0,
    historyMs: options.maxRewindMs,
    drivers: [],
    ...createShooting(),
  }
}

/** Tells the game of a fault without stopping the tick. */
export function reportError({ options, counters }: Room, sentence: string, cause?: unknown): void {
  const count = ++counters.errors
  const tell = options.onError ?? (isLogged(count) ? console.error : undefined)
  try {
    tell?.(rewindError(sentence, cause === undefined ? undefined : { cause }))
  } catch (error) {
    console.error(rewindError(`onError threw on hearing that ${sentence}`, { cause: error }))
  }
}

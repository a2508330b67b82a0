import type { Vec3 } from '../geometry/vector.ts'
import type { Picture, Shift } from '../query/body.ts'

/**
 * What the server's own net code knows about the picture that a client had. Every field is optional: with none, the
 * ping rule applies. Only `echo` may come from a client's message.
 */
export interface Sight {
  /** When the packet came in, on the clock of `now`. Default: now. */
  arrival?: number
  /** The moment on the server's timeline that the client says it was drawing. */
  echo?: number
  /** The same, where it must not decide the shot's time. A report then still finds what the shooter saw. */
  seen?: number
  /** The latest echo of an earlier packet. The client cannot go back before it. Default: the last `reportEcho`. */
  floor?: number
  /** How far from the expected time the echo may be, free of charge. Default: as far as the player's credit pays for. */
  allowanceMs?: number
  /** The most that the credit may allow this once. Default: `maxRewindMs`. */
  maxAllowanceMs?: number
  /** Moves each rewound entity onto the line that the client drew. */
  shift?: Shift
  /** @internal Set by the net driver, in place of `shift`: poses each rewound entity as the client drew it. */
  picture?: Picture
  /** @internal Set by the net driver: false for a body that the client was not sent at that time. */
  isKnown?: (entity: number, time: number) => boolean
  /** @internal Set by the net driver for a rider: moves a point with its carrier, from `time` to the newest record. */
  carryToPresent?: (point: Vec3, time: number) => Vec3
  /** The longest shift allowed, in world units. A longer one is cut to this length. Default 0. */
  maxShift?: number
  /** Comes back as `id` in the shot's result. */
  id?: number
}

/** How a connection's shots get their time: from the client's checked echo, from its averaged ping, or with no rewind. */
export type TimeRule = 'echo' | 'ping' | 'off'

/** The sight of a packet under a connection's rule. `echo` is NaN if the server cannot tell which moment it means. */
export function sightUnder(
  rule: TimeRule,
  { arrival, echo, floor }: { arrival: number; echo: number; floor: number },
  maxAllowanceMs: number,
): Sight {
  if (rule === 'off') return { arrival, echo: arrival, seen: echo, floor: -Infinity, allowanceMs: Infinity }
  if (rule === 'ping' || maxAllowanceMs === 0 || Number.isNaN(echo)) return { arrival, seen: echo }
  return { arrival, echo, floor, maxAllowanceMs }
}

// The shot report, a stored format. A change to its meaning needs a new `version`.
import * as v from 'valibot'
import type { Clamp, WeaponOptions } from '../../api/reports.ts'
import { between, fields, finite, name, nonNegative, oneOf } from '../../check.ts'
import type { Rig } from '../../rig/format.ts'
import { type Evidence, evidenceSchema } from './evidence.ts'
import { anyNumber, anyVector, index, listOf, type Posture, point, posture } from './parts.ts'
import { verdictSchema } from './verdict.ts'

const timing = fields({
  /** When the shot came in. */
  arrival: finite,
  rttMs: between(0, 60_000),
  viewDelayMs: nonNegative,
  fudgeMs: finite,
  maxRewindMs: between(0, 60_000),
  /** How far from `expected` the echo was allowed to be. */
  allowanceMs: anyNumber,
  /** The time that the ping rule gives. */
  expected: finite,
  /** The time that the client claimed, if it claimed one. */
  echo: v.optional(anyNumber),
  /** The time that the client claimed, if the rule in force paid no heed to it. */
  seen: v.optional(finite),
  /** What moved the shot's time last, if anything did. */
  clamp: v.optional(oneOf<Clamp[]>('window', 'corridor', 'floor', 'history')),
  /** The time of the newest record. */
  present: finite,
  /** How long before its weapon was ready it came, if it did. Its result waits this long. */
  earlyMs: v.optional(finite),
})

/** How a shot's time was reached. Times are milliseconds on the server's clock. */
export interface ReportTiming extends v.InferOutput<typeof timing> {}

const candidate = fields({
  entity: index,
  /** The moment of `rewound`: the shot's own, or when a projectile hit or passed. */
  time: anyNumber as v.GenericSchema<number>,
  /** As it was tested, moved onto the line that the shooter's client drew. */
  rewound: posture as v.GenericSchema<Posture>,
  /** As the newest record has it, if it has one. */
  present: v.optional(posture as v.GenericSchema<Posture>),
})

/** An entity that a shot came near. */
export interface Candidate extends v.InferOutput<typeof candidate> {}

const ray = fields({
  /** From the origin to where it ended. Only a falling projectile has more than two. */
  points: v.pipe(listOf(point), v.minLength(2, 'a list of at least two points')),
  /** What ended it. A projectile may be `flying` still. A `rejected` shot's ray shows its aim, and was not tested. */
  end: oneOf('hit', 'wall', 'spent', 'flying', 'rejected'),
  /** The walls that it passed through, and the share of its damage that it kept at each. */
  pierced: listOf(fields({ distance: finite, keep: finite })),
})

/** The way that one pellet went. */
export interface ReportRay extends v.InferOutput<typeof ray> {}

const nearMiss = fields({
  entity: index,
  bone: name,
  zone: name,
  pellet: index,
  /** From the bullet's surface to the hitbox's, in world units. */
  gap: nonNegative,
  /** Where the bullet's centre was then. */
  from: point,
  /** The hitbox's nearest point. */
  point,
  time: finite,
})

/** The hitbox that a miss came nearest to. */
export interface NearMiss extends v.InferOutput<typeof nearMiss> {}

const cause = fields({
  /**
   * `time`: it was judged at another moment than the shooter saw. `wall`, `removed`: a wall or cover, or a body that
   * had just been removed, was in the way. The rest name the setting of the weapon.
   */
  kind: oneOf('time', 'wall', 'removed', 'range', 'spread', 'layers'),
  /** What it would have hit, and how far off. */
  entity: index,
  zone: name,
  distance: finite,
  /** For `time`: from where that bone was seen to where it was judged, if it had a record then. */
  moved: v.optional(nonNegative),
})

/** What kept a shot from an entity that was in its line. */
export interface MissCause extends v.InferOutput<typeof cause> {}

const share = anyNumber as v.GenericSchema<number>

// `readReport` checks the version, the weapon and the rigs by themselves.
const summary = fields({
  /** The version of this format. `readReport` brings the earlier ones up to 3. */
  version: v.unknown() as v.GenericSchema<1 | 2 | 3>,
  /**
   * The shot's entry in `rewind.results`. One written as version 1 has no `weapon`, `origin`, `directions` or `walls`.
   * Those of versions 1 and 2 may give reasons that no longer exist: `origin-too-far`, `origin-behind-wall` and `corner`.
   */
  verdict: verdictSchema,
  timing: timing as v.GenericSchema<ReportTiming>,
  /** As given to `fire`. What was no number at all is "NaN". */
  aim: fields({ origin: anyVector, direction: anyVector }),
  weapon: v.optional(v.unknown() as v.GenericSchema<WeaponOptions>),
  rigs: listOf(v.unknown() as v.GenericSchema<Rig>),
  /** Those that were hit come first, then the nearest. */
  candidates: listOf<Candidate>(candidate),
  /** By pellet. */
  rays: listOf<ReportRay>(ray),
  /** For each of the verdict's hits, the shares of its damage that distance and penetration left. */
  kept: listOf(fields({ falloff: share, penetration: share })),
  /** For a miss, if anything could have been hit. */
  nearest: v.optional(nearMiss as v.GenericSchema<NearMiss>),
  /** For a hitscan miss that was not simply wide. */
  cause: v.optional(cause as v.GenericSchema<MissCause>),
  /** From `judgeAgain`: how many lines were taken to be clear of walls, because the report has no answer for them. */
  unknownWalls: v.optional(index),
})

/** All of a report that is needed to describe it and to draw it. */
export interface ShotSummary extends v.InferOutput<typeof summary> {}

/** Why a shot hit, missed or was rejected, as plain JSON. It reveals where players are. */
export interface ShotReport extends ShotSummary {
  evidence: Evidence
}

export const reportSchema: v.GenericSchema<unknown, ShotReport> = fields({
  ...summary.entries,
  evidence: evidenceSchema,
})

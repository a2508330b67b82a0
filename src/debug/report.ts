// The shot report, a stored format. A change to its meaning needs a new `version`.
import type { Clamp, Fairness, ShotResult, WeaponOptions } from '../api/reports.ts'
import type { Vec3 } from '../geometry/vector.ts'
import type { Rig } from '../rig/format.ts'
import type { JsonNumber, JsonVec3 } from './plain.ts'

/** How a shot's time was reached. Times are milliseconds on the server's clock. */
export interface ReportTiming {
  /** When the shot came in. */
  arrival: number
  rttMs: number
  viewDelayMs: number
  fudgeMs: number
  maxRewindMs: number
  /** How far from `expected` the echo was allowed to be. */
  allowanceMs: JsonNumber
  /** The time that the ping rule gives. */
  expected: number
  /** The time that the client claimed, if it claimed one. */
  echo?: JsonNumber
  /** The time that the client claimed, if the rule in force paid no heed to it. */
  seen?: number
  /** What moved the shot's time last, if anything did. */
  clamp?: Clamp
  /** The time of the newest record. */
  present: number
  /** How long before its weapon was ready it came, if it did. Its result waits this long. */
  earlyMs?: number
}

/** An entity's hitboxes at one moment. */
export interface Posture {
  /** An index into the report's `rigs`. */
  rig: number
  /** Seven numbers a bone, as a pose writer writes them. */
  pose: number[]
}

/** An entity that a shot came near. */
export interface Candidate {
  entity: number
  /** The moment of `rewound`: the shot's own, or when a projectile hit or passed. */
  time: number
  /** As it was tested, moved onto the line that the shooter's client drew. */
  rewound: Posture
  /** As the newest record has it, if it has one. */
  present?: Posture
}

/** The way that one pellet went. */
export interface ReportRay {
  /** From the origin to where it ended. Only a falling projectile has more than two. */
  points: Vec3[]
  /** What ended it. A projectile may be `flying` still. A `rejected` shot's ray shows its aim, and was not tested. */
  end: 'hit' | 'wall' | 'spent' | 'flying' | 'rejected'
  /** The walls that it passed through, and the share of its damage that it kept at each. */
  pierced: { distance: number; keep: number }[]
}

/** The hitbox that a miss came nearest to. */
export interface NearMiss {
  entity: number
  bone: string
  zone: string
  pellet: number
  /** From the bullet's surface to the hitbox's, in world units. */
  gap: number
  /** Where the bullet's centre was then. */
  from: Vec3
  /** The hitbox's nearest point. */
  point: Vec3
  time: number
}

/** What kept a shot from an entity that was in its line. */
export interface MissCause {
  /**
   * `time`: it was judged at another moment than the shooter saw. `wall`, `removed`: a wall or cover, or a body that
   * had just been removed, was in the way. The rest name the setting of the weapon.
   */
  kind: 'time' | 'wall' | 'removed' | 'range' | 'spread' | 'layers'
  /** What it would have hit, and how far off. */
  entity: number
  zone: string
  distance: number
  /** For `time`: from where that bone was seen to where it was judged, if it had a record then. */
  moved?: number
}

type OptionalInVerdict = 'id' | 'reason' | 'weapon' | 'origin' | 'directions' | 'walls'

/** All of a report that is needed to describe it and to draw it. */
export interface ShotSummary {
  /** The version of this format. `readReport` brings the earlier ones up to 3. */
  version: 1 | 2 | 3
  /**
   * The shot's entry in `rewind.results`. One written as version 1 has no `weapon`, `origin`, `directions` or `walls`.
   * Those of versions 1 and 2 may give reasons that no longer exist: `origin-too-far`, `origin-behind-wall` and `corner`.
   */
  verdict: Omit<ShotResult, OptionalInVerdict> & Partial<Pick<ShotResult, OptionalInVerdict>>
  timing: ReportTiming
  /** As given to `fire`. What was no number at all is "NaN". */
  aim: { origin: JsonVec3; direction: JsonVec3 }
  weapon?: WeaponOptions
  rigs: Rig[]
  /** Those that were hit come first, then the nearest. */
  candidates: Candidate[]
  /** By pellet. */
  rays: ReportRay[]
  /** For each of the verdict's hits, the shares of its damage that distance and penetration left. */
  kept: { falloff: number; penetration: number }[]
  /** For a miss, if anything could have been hit. */
  nearest?: NearMiss
  /** For a hitscan miss that was not simply wide. */
  cause?: MissCause
  /** From `judgeAgain`: how many lines were taken to be clear of walls, because the report has no answer for them. */
  unknownWalls?: number
}

/** One tick's record of an entity. */
export interface EntityRecord extends Posture {
  /** An index into the evidence's `frames`. */
  frame: number
  /** Whether it blends with the frame before. */
  continues: boolean
  invulnerable: boolean
  dead: boolean
}

/** An entity that had a part in the verdict. */
export interface RecordedEntity {
  entity: number
  layers: number
  cover: boolean
  /** Whether it is invulnerable now. */
  invulnerable: boolean
  /** The index of the first frame of its present life. */
  bornIn: number
  /** How far from its true place the shooter's client drew it, before the cap. */
  shift?: JsonVec3
  /** How the net driver found it drawn, at each time at which the shot came near it. */
  drawn?: ({ time: number } & (Posture | { shift: Vec3 }))[]
  /** Set if it had been removed, and so could only stop a bullet. Its `entity` is then a number that no other body has. */
  removed?: true
  /** Set if it was withheld from the shooter's client. */
  withheld?: true
  records: EntityRecord[]
}

/** One call of the game's `occluder`. With no `distance` it found no wall. */
export interface WallAnswer extends FoundWall {
  origin: Vec3
  direction: Vec3
  range: JsonNumber
  /** The walls of a level that follow that one with no gap. */
  adjoining?: FoundWall[]
}

/** A wall, as far as the `occluder` described it. */
export interface FoundWall {
  distance?: JsonNumber
  thickness?: JsonNumber
  material?: string
  normal?: Vec3
}

/** What judging read, beside the report's `aim`, `weapon`, `rigs` and the settings in its `timing`. */
export interface Evidence {
  /** Whose body fired, and which of its weapons was in hand. Version 1 does not say which. */
  shooter: { entity: JsonNumber; held?: number }
  /** Picks the pattern of the pellets. */
  serial: number
  /** The latest echo of an earlier packet. */
  floor?: JsonNumber
  maxShift: JsonNumber
  originToleranceExtents: JsonNumber
  cornerToleranceExtents?: JsonNumber
  /** Set if the shooter rode on a carrier and its origin was kept. The report lacks the carrier, so any origin is then kept. */
  isRiderOrigin?: true
  fairness: Fairness
  /** The times of the frames, up to the present. For a shot that was judged, the first is not after its time. */
  frames: number[]
  /** Empty for a rejected shot. The shooter's has only the records of the life in which it fired. */
  bodies: RecordedEntity[]
  /** Left out if the game has no `occluder`. */
  walls?: WallAnswer[]
}

/** Why a shot hit, missed or was rejected, as plain JSON. It reveals where players are. */
export interface ShotReport extends ShotSummary {
  evidence: Evidence
}

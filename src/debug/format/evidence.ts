// The part of a report from which its shot can be judged again.
import * as v from 'valibot'
import { type Fairness, fairnessSchema } from '../../api/reports.ts'
import { fields, finite, flag, layerMask, whole } from '../../check.ts'
import type { Vec3 } from '../../geometry/vector.ts'
import { anyNumber, anyVector, index, listOf, type Posture, point, posture } from './parts.ts'

/** Fields that versions 1 and 2 had. They are kept as they were written, and the types leave them out. */
const retired = (...names: string[]): Record<never, never> =>
  Object.fromEntries(names.map((key) => [key, v.optional(v.unknown())]))

const mark = v.optional(v.literal(true, 'true'))
const vector = anyVector as v.GenericSchema<Vec3>

const record = fields({
  /** An index into the evidence's `frames`. */
  frame: index,
  /** Whether it blends with the frame before. */
  continues: flag,
  invulnerable: flag,
  dead: flag,
  ...posture.entries,
})

/** One tick's record of an entity. */
export interface EntityRecord extends Posture, v.InferOutput<typeof record> {}

const drawn: v.GenericSchema<{ time: number } & (Posture | { shift: Vec3 })> = v.union(
  [fields({ time: finite, ...posture.entries }), fields({ time: finite, shift: point })],
  'an object { time, rig, pose } or { time, shift }',
)

const body = fields({
  entity: index,
  layers: layerMask,
  cover: flag,
  /** Whether it is invulnerable now. */
  invulnerable: flag,
  /** The index of the first frame of its present life. */
  bornIn: index,
  /** How far from its true place the shooter's client drew it, before the cap. */
  shift: v.optional(anyVector),
  /** How the net driver found it drawn, at each time at which the shot came near it. */
  drawn: v.optional(listOf(drawn)),
  /** Set if it had been removed, and so could only stop a bullet. Its `entity` is then a number that no other body has. */
  removed: mark,
  /** Set if it was withheld from the shooter's client. */
  withheld: mark,
  records: listOf<EntityRecord>(record),
})

/** An entity that had a part in the verdict. */
export interface RecordedEntity extends v.InferOutput<typeof body> {}

const wall = fields({
  distance: v.optional(anyNumber),
  thickness: v.optional(anyNumber),
  material: v.optional(v.string('a name in quotes')),
  normal: v.optional(vector),
})

/** A wall, as far as the `occluder` described it. */
export interface FoundWall extends v.InferOutput<typeof wall> {}

const answer = fields({
  origin: vector,
  direction: vector,
  range: anyNumber,
  /** The walls of a level that follow that one with no gap. */
  adjoining: v.optional(listOf<FoundWall>(wall)),
  ...wall.entries,
  ...retired('threw'),
})

/** One call of the game's `occluder`. With no `distance` it found no wall. */
export interface WallAnswer extends FoundWall, v.InferOutput<typeof answer> {}

const shooter = fields({
  entity: anyNumber,
  held: v.optional(whole(0, 255)),
  ...retired('ammo', 'readyAt', 'reloadedAt', 'respawnedAt', 'dyingReadyAt', 'queued', 'life', 'removed'),
})

const isInOrder = (times: number[]): boolean =>
  times.length > 0 && times.every((time, at) => at === 0 || time >= times[at - 1])

export const evidenceSchema = fields({
  /** Whose body fired, and which of its weapons was in hand. Version 1 does not say which. */
  shooter,
  /** Picks the pattern of the pellets. */
  serial: index,
  /** The latest echo of an earlier packet. */
  floor: v.optional(anyNumber),
  maxShift: anyNumber,
  originToleranceExtents: anyNumber,
  cornerToleranceExtents: v.optional(anyNumber),
  /** Set if the shooter rode on a carrier and its origin was kept. The report lacks the carrier, so any origin is then kept. */
  isRiderOrigin: mark,
  fairness: fairnessSchema as v.GenericSchema<Fairness>,
  /** The times of the frames, up to the present. For a shot that was judged, the first is not after its time. */
  frames: v.pipe(listOf(finite), v.check(isInOrder, 'a list of at least one time, oldest first')),
  /** Empty for a rejected shot. The shooter's has only the records of the life in which it fired. */
  bodies: listOf<RecordedEntity>(body),
  /** Left out if the game has no `occluder`. */
  walls: v.optional(listOf<WallAnswer>(answer)),
  ...retired('allowShot'),
})

/** What judging read, beside the report's `aim`, `weapon`, `rigs` and the settings in its `timing`. */
export interface Evidence extends v.InferOutput<typeof evidenceSchema> {}

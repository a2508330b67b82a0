import { vec3 } from 'gl-matrix'
import * as v from 'valibot'
import { fields, flag, nonNegative, oneOf } from '../check.ts'
import { INVULNERABLE } from '../components/Frame.ts'
import { blankVec3, crossAxes, readDirection, type Vec3 } from '../geometry/vector.ts'
import { bodyAt, boneOf } from '../query/body.ts'
import type { Cast, Hit } from '../query/cast.ts'
import { momentAt, presentFrame } from '../query/moment.ts'
import { isOutOfSight } from '../query/queries.ts'
import type { Scene } from '../query/scene.ts'
import type { DeniedHit } from './shot.ts'

/** Checks a game's choice of rules. */
export const fairnessSchema = fields({
  /** Whether a shot counts whose shooter died while it travelled. Default true: the shooter saw themselves alive. */
  dyingShots: v.optional(flag, true),
  /** When a target must be invulnerable to be spared: at the rewound time, now, or either. Default "then". */
  invulnerable: v.optional(oneOf('then', 'now', 'either'), 'then'),
  /** Whether to deny a deeply rewound hit on a target who has since got wholly out of sight. Default false. */
  coverProtection: v.optional(flag, false),
  /** Cover protection leaves alone hits that are rewound by no more than this. Default 150. */
  coverRewindMs: v.optional(nonNegative, 150),
  /** Cover protection spares a target who is out of sight now, and was this long ago too. Default 60. */
  coverHiddenMs: v.optional(nonNegative, 60),
})

/** Who wins when the shooter's picture and the target's present disagree. By default the shooter's picture does. */
export interface Fairness extends v.InferOutput<typeof fairnessSchema> {}

/** Why a hit by a shot's cast must not count, if a rule says so. `flags` are those of the target's rewound record. */
export function denialOf(
  scene: Scene,
  fairness: Fairness,
  { beam: { origin }, ignore }: Cast,
  hit: Hit,
  flags: number,
): DeniedHit['reason'] | undefined {
  if (fairness.invulnerable !== 'now' && flags & INVULNERABLE) return 'invulnerable'
  if (fairness.invulnerable !== 'then' && scene.hitbox.invulnerable[hit.entity] !== 0) return 'invulnerable'
  if (!fairness.coverProtection) return undefined
  const present = presentFrame(scene.history).time
  const hasTakenCover =
    present - hit.time > Math.max(fairness.coverRewindMs, fairness.coverHiddenMs) &&
    isHidden(scene, present, origin, ignore, hit.entity) &&
    isHidden(scene, present - fairness.coverHiddenMs, origin, ignore, hit.entity) &&
    // One who was shot through a wall, or over it, was not in sight to begin with.
    !isOutOfSight(scene, hit.time, origin, hit.point, ignore, hit.entity)
  return hasTakenCover ? 'cover' : undefined
}

/** Points taken round each end of a capsule, and round a sphere. The outline between two strays by 8% of the radius. */
const RIM_POINTS = 8

/** Whether, at `time`, neither the middle nor the outline of any hitbox of `entity` can be seen from `eye`. */
function isHidden(scene: Scene, time: number, eye: Vec3, seer: number, entity: number): boolean {
  const moment = momentAt(scene.history, time)
  const slot = scene.history.slot[entity]
  const [corner, ahead, across, upward, point] = Array.from({ length: 5 }, blankVec3)
  const isSeen = (place: Vec3): boolean => !isOutOfSight(scene, moment.time, eye, place, seer, entity)

  const body = bodyAt(scene.history, moment, slot)
  if (!body) return false
  for (const { shape, corners, boneOffset } of body.rig.hitboxes) {
    const { position, rotation } = boneOf(body, boneOffset)
    for (const local of [shape.center, ...corners]) {
      vec3.add(corner, vec3.transformQuat(corner, local, rotation), position)
      if (isSeen(corner)) return false
      if (shape.radius === 0 || !readDirection(ahead, vec3.subtract(ahead, corner, eye))) continue
      crossAxes(across, upward, ahead)
      for (let index = 0; index < RIM_POINTS; index++) {
        const angle = (2 * Math.PI * index) / RIM_POINTS
        vec3.scaleAndAdd(point, corner, across, shape.radius * Math.cos(angle))
        vec3.scaleAndAdd(point, point, upward, shape.radius * Math.sin(angle))
        if (isSeen(point)) return false
      }
    }
  }
  return true
}

import { vec3 } from 'gl-matrix'
import * as v from 'valibot'
import { check, fields, positive, positiveOrInfinite } from '../check.ts'
import type { Quat, Vec3 } from '../geometry/vector.ts'
import { shapeOf } from '../rig/compile.ts'
import { BONE_STRIDE } from '../rig/format.ts'
import type { Posture } from './format/parts.ts'
import type { ShotSummary } from './format/report.ts'
import { needSummary } from './summary.ts'
import { crossOutline, outlineOf } from './wireframe.ts'

const schema = fields({
  /** How long it stays. Default 4000; Infinity keeps it. */
  durationMs: v.optional(positiveOrInfinite, 4000),
  /** Of its lines, in pixels. Default 2. */
  thickness: v.optional(positive, 2),
})

/** How a report is to be shown. */
export interface DrawOptions extends v.InferInput<typeof schema> {}

/** Lines of one colour. */
export interface LineList {
  /** Blue present hitboxes, red rewound ones, white rays, or yellow hits. */
  kind: 'present' | 'rewound' | 'rays' | 'hits'
  /** As 0xRRGGBB. */
  color: number
  /** Six numbers a line: its two ends, in world space. */
  positions: number[]
}

/** A report as lines for any renderer. */
export interface Drawing extends Required<DrawOptions> {
  /** One of each kind, in the order in which to draw them. Some may be empty. */
  lists: LineList[]
}

const COLORS = { present: 0x2f7bff, rewound: 0xff2f2f, rays: 0xffffff, hits: 0xffe600 }

/** A hit's mark reaches this share of the size of its entity's hitboxes, so that it suits any world unit. */
const MARK_SHARE = 0.5

/** Turns a report, or its summary, into line lists. */
export function drawReport(report: ShotSummary, options: DrawOptions = {}): Drawing {
  needSummary('drawReport', report)
  const style = check('the options of drawReport', schema, options)
  const points: Record<LineList['kind'], Vec3[]> = {
    present: report.candidates.flatMap(({ present }) => (present ? drawPosture(report, present) : [])),
    rewound: report.candidates.flatMap(({ rewound }) => drawPosture(report, rewound)),
    rays: drawRays(report),
    hits: drawHits(report),
  }
  const kinds = Object.keys(COLORS) as LineList['kind'][]
  return { ...style, lists: kinds.map((kind) => ({ kind, color: COLORS[kind], positions: points[kind].flat() })) }
}

function moveTo(place: Vec3, points: Vec3[]): Vec3[] {
  for (const point of points) vec3.add(point, point, place)
  return points
}

function carry(place: Vec3, rotation: Quat, points: Vec3[]): Vec3[] {
  for (const point of points) vec3.transformQuat(point, point, rotation)
  return moveTo(place, points)
}

function drawPosture({ rigs }: ShotSummary, { rig, pose }: Posture): Vec3[] {
  const { bones, hitboxes } = rigs[rig]
  return hitboxes.flatMap((hitbox) => {
    const shape = shapeOf(hitbox)
    const at = bones.indexOf(hitbox.bone) * BONE_STRIDE
    const onBone = carry(shape.center, shape.rotation, outlineOf(shape))
    return carry(pose.slice(at, at + 3) as Vec3, pose.slice(at + 3, at + BONE_STRIDE) as Quat, onBone)
  })
}

/** Each pellet's way, with a thick bullet's ball at its end, and a miss's shortest line to the nearest hitbox. */
function drawRays({ rays, weapon, nearest }: ShotSummary): Vec3[] {
  const radius = weapon?.radius ?? 0
  const ways = rays.flatMap(({ points }) => [
    ...points.slice(1).flatMap((point, index) => [points[index], point]),
    ...(radius > 0 ? moveTo(points[points.length - 1], outlineOf({ half: [0, 0, 0], radius })) : []),
  ])
  return nearest ? [...ways, nearest.from, nearest.point] : ways
}

/** A cross on each hit, and a cage round each that was denied. */
function drawHits({ verdict, candidates, rigs }: ShotSummary): Vec3[] {
  const markSize = (entity: number): number => {
    const { hitboxes } = rigs[(candidates.find((each) => each.entity === entity) ?? candidates[0]).rewound.rig]
    const thicknesses = hitboxes.map(shapeOf).map(({ half, radius }) => 2 * (Math.min(...half) + radius))
    return (MARK_SHARE * thicknesses.reduce((sum, each) => sum + each)) / thicknesses.length
  }
  if (candidates.length === 0) return []
  return [
    ...verdict.hits.flatMap(({ entity, point }) => moveTo(point, crossOutline(markSize(entity)))),
    ...verdict.denied.flatMap(({ entity, point }) => {
      const size = markSize(entity) / 2
      return moveTo(point, outlineOf({ half: [size, size, size], radius: 0 }))
    }),
  ]
}

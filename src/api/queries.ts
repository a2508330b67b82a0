import * as v from 'valibot'
import { check, fields, flag, layerMask, name, numberWhere, rewindError, whole } from '../check.ts'
import { rigOf, slotOf } from '../components/BoneHistory.ts'
import { blankVec3, MAX_SIZE, readDirection, readPoint, type Vec3, type Vec3Like } from '../geometry/vector.ts'
import { type BonePose, bodyAt, boneNamed } from '../query/body.ts'
import { ALL_LAYERS, addRay, type Cast, closeCast, type Hit, openCast } from '../query/cast.ts'
import { type Flight, flyToPresent } from '../query/flight.ts'
import { momentAt } from '../query/moment.ts'
import { hitPerEntity, isOutOfSight, nearestHit } from '../query/queries.ts'
import { freeRange } from '../query/scene.ts'
import { type Room, reportError } from '../room.ts'
import type { View } from '../timing/view.ts'

/** Which entities a query can meet. */
export interface QueryFilter {
  /** An entity to pass through. If the time is a `View`, the default is its player, except in an overlap. */
  ignore?: number
  /** The layers to meet, one bit each. Default: all. */
  layers?: number
}

/** The options of a ray or a sweep. */
export interface CastOptions extends QueryFilter {
  /** In world units. Default: no limit. */
  range?: number
}

/** The options of `overlapSphere`. */
export interface OverlapOptions extends QueryFilter {
  /** Count only what the centre can see, past walls and entities that are cover. Default false. */
  lineOfSight?: boolean
}

/** The options of `catchUp`. */
export interface CatchUpOptions extends CastOptions {
  /** In world units a second, each second. Default: none. */
  gravity?: Vec3Like
  /** Of the projectile. Default 0. */
  radius?: number
}

const size = numberWhere((value) => value >= 0, 'a number, 0 or more')
const filter = { ignore: v.optional(whole(-1, 2 ** 30)), layers: v.optional(layerMask) }
const castSchema = fields({ ...filter, range: v.optional(size) })
const overlapSchema = fields({ ...filter, lineOfSight: v.optional(flag) })
const catchUpSchema = fields({
  ...castSchema.entries,
  radius: v.optional(size),
  gravity: v.optional(v.custom<Vec3Like>((value) => readPoint(blankVec3(), value as Vec3Like), 'three finite numbers')),
})
const NO_OPTIONS = {}

/** Throws if the options are wrong. The schema costs more than a query, so it sees only those that are not plainly right. */
function checkOptions(
  call: string,
  schema: typeof castSchema | typeof overlapSchema,
  options: CastOptions & OverlapOptions,
): void {
  let isPlain = typeof options === 'object' && options !== null
  for (const key in options) {
    const value = options[key as keyof typeof options]
    if (key === 'ignore' || key === 'layers') isPlain &&= typeof value === 'number' && value === (value | 0)
    else if (schema === castSchema) isPlain &&= key === 'range' && typeof value === 'number' && value >= 0
    else isPlain &&= key === 'lineOfSight' && typeof value === 'boolean'
  }
  if (!isPlain) check(`the options of ${call}`, schema, options)
}

const timeOf = (when: number | View): number => (typeof when === 'number' ? when : (when?.time ?? NaN))

/** A query's numbers may have come from a peer, so bad ones meet nothing and are reported, never thrown. */
function refuse(room: Room, call: string): undefined {
  reportError(
    room,
    `${call} met nothing, because its time, place, direction or radius is not finite, or its direction is zero.`,
  )
}

function open(
  room: Room,
  call: string,
  when: number | View,
  origin: Vec3Like,
  direction: Vec3Like,
  radius: number,
  options: QueryFilter,
): Cast | undefined {
  if (Number.isNaN(timeOf(when)) || !(typeof radius === 'number' && radius >= 0)) return refuse(room, call)
  const cast = openCast(room, when)
  cast.radius = Math.min(radius, MAX_SIZE)
  cast.ignore = options.ignore ?? cast.ignore
  cast.layers = (options.layers ?? ALL_LAYERS) | 0
  if (readPoint(cast.beam.origin, origin) && readDirection(cast.beam.axis, direction)) return cast
  closeCast(cast)
  return refuse(room, call)
}

function openRay(
  room: Room,
  call: string,
  when: number | View,
  origin: Vec3Like,
  direction: Vec3Like,
  radius: number,
  options: CastOptions = NO_OPTIONS,
): Cast | undefined {
  checkOptions(call, castSchema, options)
  const cast = open(room, call, when, origin, direction, radius, options)
  if (cast) addRay(cast, freeRange(room, cast.beam.origin, cast.beam.axis, options.range ?? Infinity))
  return cast
}

/** The first hit of a ray, or of a sphere that travels along it. */
export function sweep(
  room: Room,
  call: string,
  when: number | View,
  origin: Vec3Like,
  direction: Vec3Like,
  radius: number,
  options?: CastOptions,
): Hit | null {
  const cast = openRay(room, call, when, origin, direction, radius, options)
  if (!cast) return null
  const hit = nearestHit(room, cast)
  closeCast(cast)
  return hit !== null && hit.entity >= 0 ? hit : null
}

/** Each entity's first hit along a ray. */
export function raycastAll(
  room: Room,
  when: number | View,
  origin: Vec3Like,
  direction: Vec3Like,
  options?: CastOptions,
): Hit[] {
  const cast = openRay(room, 'raycastAll', when, origin, direction, 0, options)
  if (!cast) return []
  const hits = hitPerEntity(room, cast)
  closeCast(cast)
  return hits
}

const ANY_AXIS: Vec3 = [1, 0, 0]

/** Each entity's nearest point within a sphere. */
export function overlapSphere(
  room: Room,
  when: number | View,
  center: Vec3Like,
  radius: number,
  options: OverlapOptions = NO_OPTIONS,
): Hit[] {
  checkOptions('overlapSphere', overlapSchema, options)
  const cast = open(room, 'overlapSphere', when, center, ANY_AXIS, radius, options)
  if (!cast) return []
  cast.isOverlap = true
  cast.ignore = options.ignore ?? -1
  addRay(cast, cast.radius)
  const isSeen = (hit: Hit): boolean =>
    !isOutOfSight(room, hit.time, cast.beam.origin, hit.point, cast.ignore, hit.entity)
  const hits = hitPerEntity(room, cast, options.lineOfSight && (room.occluder || room.hasCover) ? isSeen : undefined)
  closeCast(cast)
  return hits
}

/** A projectile's flight to the present. */
export function catchUp(
  room: Room,
  when: number | View,
  origin: Vec3Like,
  velocity: Vec3Like,
  options: CatchUpOptions = NO_OPTIONS,
): Flight | null {
  const {
    gravity = [0, 0, 0],
    radius = 0,
    range = Infinity,
    layers = ALL_LAYERS,
    ignore,
  } = check('the options of catchUp', catchUpSchema, options)
  const position = blankVec3()
  const launch = blankVec3()
  if (
    Number.isNaN(timeOf(when)) ||
    !readPoint(position, origin) ||
    !readPoint(launch, velocity) ||
    Math.hypot(...launch) > MAX_SIZE
  )
    return refuse(room, 'catchUp') ?? null
  return flyToPresent(room, when, position, launch, {
    gravity: [gravity[0], gravity[1], gravity[2]],
    radius: Math.min(radius, MAX_SIZE),
    range,
    ignore: ignore ?? (typeof when === 'number' ? -1 : when.viewer),
    layers: layers | 0,
  })
}

/** Where a bone was. */
export function boneAt(room: Room, when: number | View, eid: number, bone: string): BonePose | null {
  if (Number.isNaN(timeOf(when))) return refuse(room, 'boneAt') ?? null
  const { history } = room
  const slot = slotOf(history, eid)
  if (slot === 0) return null
  const moment = momentAt(history, timeOf(when))
  const body = bodyAt(history, moment, slot, typeof when === 'number' ? undefined : when)
  const pose = boneNamed(body, bone)
  if (pose) return { ...pose, time: moment.time }
  const { bones } = rigOf(history, history.slots.rig[slot]).source
  if (history.rigs.some(({ source }) => source.bones.includes(bone))) return null
  throw rewindError(
    `boneAt got the bone ${JSON.stringify(check('the bone of boneAt', name, bone))}, which entity ${eid} lacks. Its bones are: ${bones.join(', ')}.`,
  )
}

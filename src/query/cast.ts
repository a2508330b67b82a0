import { vec3 } from 'gl-matrix'
import { type Beam, createBeam } from '../geometry/box.ts'
import { blankVec3, copyVec3, type Vec3 } from '../geometry/vector.ts'
import { type Body, createBody, type Distortion, releaseBody } from './body.ts'
import { createMoment, findMoment, type Moment, NO_FRAME } from './moment.ts'
import type { Scene } from './scene.ts'

/** Where a query met a hitbox. */
export interface Hit {
  entity: number
  bone: string
  zone: string
  material: string
  /** How far the ray, or the centre of the sphere, travelled; for an overlap, the gap to the centre. 0 from inside. */
  distance: number
  /** On the hitbox, as it stood at `time`. */
  point: Vec3
  /** Out of the hitbox, at length 1. From inside it faces back along the ray. */
  normal: Vec3
  /** The time that was used. */
  time: number
}

/** A time, or a player's view: the moment that it saw, drawn as it drew it, and passing through its own body. */
export type When = number | (Distortion & { viewer: number; time: number })

/** A layer mask that meets every entity. */
export const ALL_LAYERS = -1

/** The most rays that one cast may have. */
export const MAX_RAYS = 256

/** One of a cast's rays. */
export interface Ray {
  direction: Vec3
  /** Nothing further counts. It shrinks as nearer hits are found. */
  range: number
  nearest: Hit | null
  /** Every hitbox met, in no order, if the cast keeps all. */
  all: Hit[]
}

/** A query under way: rays or spheres from one origin, at one moment. Every query and every shot is one of these. */
export interface Cast extends Distortion {
  moment: Moment
  /** The candidate under test. */
  body: Body
  /** Holds all the rays. Its origin is theirs. */
  beam: Beam
  rays: Ray[]
  rayCount: number
  /** Of the sphere that travels along each ray; 0 for a thin ray. */
  radius: number
  /** The sphere stands still. A hit's distance, and so the ray's range, is then a gap to the centre. */
  isOverlap: boolean
  /** Keep every hitbox met, not only the nearest. */
  keepsAll: boolean
  ignore: number
  layers: number
  /** Meet only entities that are cover. */
  onlyCover: boolean
  /** Meet cover on any layer. */
  meetsCover: boolean
  /** Meet removed bodies too, as a player saw them. Their hits have a negative `entity`, and never reach the game. */
  meetsRemoved: boolean
  /** The slots that the broad phase found, and for each a distance before which it has no hit. */
  candidates: number[]
  entries: number[]
  candidateCount: number
}

const createRay = (): Ray => ({ direction: blankVec3(), range: NaN, nearest: null, all: [] })

// Casts are pooled, not shared, because a game's hook may run a query in the middle of another.
const idle: Cast[] = []
const MAX_IDLE = 1024

/** Starts a thin, unfiltered cast with no rays. Hand it back to `closeCast`. */
export function openCast(scene: Scene, when: When): Cast {
  const cast = idle.pop() ?? {
    moment: createMoment(),
    body: createBody(),
    beam: createBeam(),
    rays: [],
    rayCount: 0,
    radius: NaN,
    isOverlap: false,
    keepsAll: false,
    ignore: -1,
    layers: ALL_LAYERS,
    onlyCover: false,
    meetsCover: false,
    meetsRemoved: false,
    picture: undefined,
    shift: undefined,
    maxShift: NaN,
    candidates: [],
    entries: [],
    candidateCount: 0,
  }
  const view = typeof when === 'number' ? undefined : when
  cast.moment.time = typeof when === 'number' ? when : when.time
  findMoment(cast.moment, scene.history)
  cast.beam.range = cast.beam.slope = cast.radius = 0
  cast.rayCount = cast.candidateCount = 0
  cast.isOverlap = cast.keepsAll = cast.onlyCover = cast.meetsCover = false
  cast.ignore = view ? view.viewer : -1
  cast.layers = ALL_LAYERS
  cast.meetsRemoved = view !== undefined
  cast.picture = view?.picture
  cast.shift = view?.shift
  cast.maxShift = view ? view.maxShift : 0
  return cast
}

/** Ends a cast. It lets go of the room's frames, so that the pool keeps no closed room alive. */
export function closeCast(cast: Cast): void {
  cast.moment.older = cast.moment.newer = NO_FRAME
  cast.picture = cast.shift = undefined
  releaseBody(cast.body)
  if (idle.length < MAX_IDLE) idle.push(cast)
}

/** Adds a ray, by default along the beam's axis. */
export function addRay(cast: Cast, range: number, direction = cast.beam.axis): Ray {
  if (cast.rayCount === cast.rays.length) cast.rays.push(createRay())
  const ray = cast.rays[cast.rayCount++]
  copyVec3(ray.direction, direction)
  ray.range = range
  ray.nearest = null
  if (ray.all.length > 0) ray.all = []
  return ray
}

/** Aims a cast along one line, and adds the ray on it. */
export function aimRay(cast: Cast, origin: Vec3, direction: Vec3, range: number): void {
  copyVec3(cast.beam.origin, origin)
  copyVec3(cast.beam.axis, direction)
  addRay(cast, range)
}

/** Orders one ray's hits. Of those that a sphere touches from its start, the nearest to its centre comes first. */
export const byApproach = ({ beam: { origin } }: Cast, a: Hit, b: Hit): number =>
  (a.distance === 0 && b.distance === 0 && vec3.distance(a.point, origin) - vec3.distance(b.point, origin)) ||
  byDistance(a, b)

/** Orders hits nearest first. Ties go to the lower entity id, so that the index never decides one. */
export const byDistance = (a: Hit, b: Hit): number => a.distance - b.distance || a.entity - b.entity

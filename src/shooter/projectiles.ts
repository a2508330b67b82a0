// The player's own projectiles, from the click until the server's take over. Until then each is shown by a stand-in:
// an entity of the game's, which is flown here against the picture on screen.
import { addComponent, entityExists, hasComponent, removeEntity } from 'bitecs'
import { vec3 } from 'gl-matrix'
import { rewindError } from '../check.ts'
import type { WeaponSpec } from '../combat/weapon.ts'
import { type Beam, createBeam } from '../geometry/box.ts'
import { blankVec3, type Vec3 } from '../geometry/vector.ts'
import type { ClientListener, Effects } from '../net/client/effects.ts'
import type { DrawnImpact, Launch, NetClient } from '../net/client/types.ts'
import { guard } from '../net/faults.ts'
import { placeOf, setPlace } from '../net/state/place.ts'
import { aimRay, closeCast, openCast } from '../query/cast.ts'
import { nearestHit } from '../query/queries.ts'
import { freeRange, type Scene } from '../query/scene.ts'
import { recordTargets, type TargetRoom } from './targets.ts'

/** One pellet of a shot from a projectile weapon. */
export interface Projectile {
  shot: number
  pellet: number
  /** Which of the weapons fired it, from 0. */
  weapon: number
  origin: Vec3
  /** At length 1. */
  direction: Vec3
}

interface StandIn extends Projectile {
  readonly eid: number
  readonly spec: WeaponSpec
  /** The moment that was on screen at the click. The server's projectile starts then too, so the two fly as one. */
  readonly startTime: number
  readonly place: Vec3
  /** The way that it flew in the last frame, and how far it had flown before that. */
  readonly stretch: Beam
  distance: number
  /** The view's time at which it is given up, if the server has said nothing of it. */
  endTime: number
}

/** One shooter's stand-ins. */
export interface StandIns {
  readonly client: NetClient
  readonly effects: Effects
  readonly drawn: TargetRoom
  /** By entity. Each also has this map as a component, which an id that the game has removed and reused lacks. */
  readonly flying: Map<number, StandIn>
  /** The stand-ins whose impact has been shown. Each is kept until the server's comes, so that it is not shown twice. */
  exploded: StandIn[]
}

/** A stand-in waits this long after its verdict for the server's projectile, which is then a view delay away. */
const TAKE_OVER_MS = 1000
/** The server's impact is the one that was predicted if it is within this much flying time of it. */
const SAME_IMPACT_MS = 50

/** The moment on screen, and whose stand-ins they are. A watcher flies those of the player that it watches. */
const timeOf = ({ watching, viewTime }: NetClient): number => watching?.time ?? viewTime
const ownOf = ({ watching, entity }: NetClient): number | undefined => watching?.entity ?? entity

/** Flies the entity `eid` as a projectile that leaves now. */
export function addStandIn(standIns: StandIns, eid: number, projectile: Projectile, spec: WeaponSpec): void {
  const { world, layout } = standIns.drawn
  if (!entityExists(world, eid))
    throw rewindError(`"spawnProjectile" returned ${eid}. It must return a new entity of the client's world.`)
  addComponent(world, eid, standIns.flying)
  standIns.flying.set(eid, {
    ...projectile,
    eid,
    spec,
    startTime: timeOf(standIns.client),
    place: [...projectile.origin],
    stretch: { ...createBeam(), axis: [...projectile.direction], range: 0, padding: spec.radius, slope: 0 },
    distance: 0,
    // A watched shot was accepted already, and has no verdict to wait for.
    endTime: standIns.client.watching ? timeOf(standIns.client) + 2 * TAKE_OVER_MS : Infinity,
  })
  setPlace(layout, eid, projectile.origin)
  standIns.effects.appearances.announce(eid)
}

/** What the stand-ins do as the client draws, and hears from the server. */
export function listenerOf(standIns: StandIns): ClientListener {
  const { client, effects, drawn, flying } = standIns
  // Their flight asks the game for its targets and its walls.
  const fly = guard(effects.report, 'targets or occluder', flyStandIns)
  const wasPredicted = (launch: Launch, point: Vec3): boolean =>
    standIns.exploded.some((standIn) => isLaunchOf(standIn, launch) && isNear(standIn, point))
  return {
    onDraw() {
      if (standIns.exploded.length > 0)
        standIns.exploded = standIns.exploded.filter(({ endTime }) => timeOf(client) < endTime)
      if (flying.size > 0) fly(standIns)
    },
    onVerdict({ shot, status }) {
      if (client.watching) return
      for (const standIn of [...flying.values(), ...standIns.exploded])
        if (standIn.shot === shot) standIn.endTime = timeOf(client) + TAKE_OVER_MS
      if (status === 'rejected') removeStandIns(standIns, (standIn) => standIn.shot === shot)
    },
    onLaunch(launch) {
      removeStandIns(standIns, (standIn) => isLaunchOf(standIn, launch))
      // The player has seen this one explode already.
      if (launch.entity === undefined || !wasPredicted(launch, placeOf(drawn.layout, launch.entity))) return
      removeEntity(drawn.world, launch.entity)
      launch.entity = undefined
    },
    wasPredicted,
    onEmpty() {
      removeStandIns(standIns, () => true)
      standIns.exploded = []
    },
  }
}

const isLaunchOf = ({ shot, pellet }: StandIn, launch: Launch): boolean =>
  shot === launch.shot && pellet === launch.pellet

const isNear = ({ place, spec }: StandIn, point: Vec3): boolean =>
  vec3.distance(place, point) <= ((spec.projectile?.speed ?? 0) * SAME_IMPACT_MS) / 1000

/** Removes the stand-ins that pass `test`, and forgets those that the game has removed. */
function removeStandIns({ drawn: { world }, flying }: StandIns, test: (standIn: StandIn) => boolean): void {
  for (const [eid, standIn] of flying) {
    const isThere = entityExists(world, eid) && hasComponent(world, eid, flying)
    if (isThere && !test(standIn)) continue
    flying.delete(eid)
    if (isThere) removeEntity(world, eid)
  }
}

/** Flies each on to the view's time, and removes those that have ended. */
function flyStandIns(standIns: StandIns): void {
  const { client, effects, drawn } = standIns
  removeStandIns(standIns, ({ endTime }) => timeOf(client) >= endTime)
  const flying = [...standIns.flying.values()]
  for (const standIn of flying) fly(standIn, timeOf(client))
  const recordTime = recordTargets(
    drawn,
    flying.map(({ stretch }) => stretch),
  )
  const ends = flying.map((standIn) => findEnd(standIn, drawn.room, recordTime, ownOf(client) ?? -1))
  for (const { eid, place } of flying) setPlace(drawn.layout, eid, place)
  for (const [index, standIn] of flying.entries()) {
    const end = ends[index]
    if (!end) continue
    if (standIn.spec.projectile?.untilImpact) {
      standIns.exploded.push(standIn)
      const point: Vec3 = [...standIn.place]
      effects.settings.onImpact?.({ ...end, entity: standIn.eid, shooter: ownOf(client), point, isPredicted: true })
    }
    removeStandIns(standIns, (each) => each === standIn)
  }
}

const step = /* @__PURE__ */ blankVec3()

function fly(standIn: StandIn, time: number): void {
  const { spec, origin, direction, place, stretch } = standIn
  const { speed = 0, gravity = [0, 0, 0] } = spec.projectile ?? {}
  const seconds = (time - standIn.startTime) / 1000
  standIn.distance += stretch.range
  vec3.copy(stretch.origin, place)
  vec3.scaleAndAdd(place, origin, direction, speed * seconds)
  vec3.scaleAndAdd(place, place, gravity, (seconds * seconds) / 2)
  stretch.range = vec3.length(vec3.subtract(step, place, stretch.origin))
  if (stretch.range > 0) vec3.normalize(stretch.axis, step)
}

/** If the last stretch met a wall, a body other than `own` or the end of the range, moves the stand-in back to there. */
function findEnd(
  { spec, stretch, distance, place }: StandIn,
  scene: Scene,
  recordTime: number,
  own: number,
): Pick<DrawnImpact, 'target' | 'isSpent'> | undefined {
  const { origin, axis, range } = stretch
  const inRange = Math.min(range, spec.range - distance)
  const free = freeRange(scene, origin, axis, inRange)
  const cast = openCast(scene, recordTime)
  Object.assign(cast, { radius: spec.radius, layers: spec.layers, meetsCover: !spec.passesCover, ignore: own })
  aimRay(cast, origin, axis, free)
  const hit = nearestHit(scene, cast)
  closeCast(cast)
  if (hit === null && free === range) return undefined
  vec3.scaleAndAdd(place, origin, axis, hit?.distance ?? free)
  const isTarget = hit !== null && (scene.hitbox.layers[hit.entity] & spec.layers) !== 0
  return { target: isTarget ? hit.entity : undefined, isSpent: hit === null && free === inRange }
}

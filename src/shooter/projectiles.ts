// The player's own projectiles, from the click until the server's take over.
import { addComponent, entityExists, hasComponent, removeEntity, type World } from 'bitecs'
import { vec3 } from 'gl-matrix'
import { rewindError } from '../check.ts'
import type { WeaponSpec } from '../combat/weapon.ts'
import { blankVec3, readDirection, type Vec3 } from '../geometry/vector.ts'
import type { Layout } from '../net/state/layout.ts'
import { addRay, closeCast, openCast } from '../query/cast.ts'
import { nearestHit } from '../query/queries.ts'
import { freeRange, type Scene } from '../query/scene.ts'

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

/** An entity of the game's that shows a projectile until the server's is drawn. */
interface StandIn extends Projectile {
  readonly eid: number
  readonly spec: WeaponSpec
  /** The server flies its own from the moment that was on screen. So does this, and the two meet exactly. */
  readonly startTime: number
  readonly place: Vec3
  distance: number
  /** The view's time at which it goes, if nothing has taken over. */
  endTime: number
}

/** One shooter's stand-ins. */
export interface StandIns {
  readonly world: World
  readonly layout: Layout
  /** By entity. Each also has this map as a component, which an id that the game has removed and reused lacks. */
  readonly flying: Map<number, StandIn>
}

/** Flies the entity `eid` as a projectile that left at `startTime`. */
export function addStandIn(
  standIns: StandIns,
  eid: number,
  projectile: Projectile,
  spec: WeaponSpec,
  startTime: number,
): void {
  const { world, flying } = standIns
  if (!entityExists(world, eid))
    throw rewindError(`"spawnProjectile" returned ${eid}. It must return a new entity of the client's world.`)
  const standIn = {
    ...projectile,
    eid,
    spec,
    startTime,
    place: [...projectile.origin] as Vec3,
    distance: 0,
    endTime: Infinity,
  }
  addComponent(world, eid, flying)
  flying.set(eid, standIn)
  draw(standIns, standIn)
}

/** Removes the stand-ins that pass `test`. */
export function removeStandIns({ world, flying }: StandIns, test: (standIn: StandIn) => boolean): void {
  for (const [eid, standIn] of flying) {
    const isThere = entityExists(world, eid) && hasComponent(world, eid, flying)
    if (isThere && !test(standIn)) continue
    flying.delete(eid)
    if (isThere) removeEntity(world, eid)
  }
}

/** Flies each on to the view's `time`. One that meets a wall or a body of the record at `recordTime` goes. */
export function flyStandIns(standIns: StandIns, scene: Scene, recordTime: number, own: number, time: number): void {
  removeStandIns(standIns, (standIn) => time >= standIn.endTime || !fly(standIn, scene, recordTime, own, time))
  for (const standIn of standIns.flying.values()) draw(standIns, standIn)
}

const next = /* @__PURE__ */ blankVec3()
const step = /* @__PURE__ */ blankVec3()

/** Returns whether it is still flying. */
function fly(standIn: StandIn, scene: Scene, recordTime: number, own: number, time: number): boolean {
  const { spec, origin, direction, place } = standIn
  if (!spec.projectile) return false
  const seconds = (time - standIn.startTime) / 1000
  vec3.scaleAndAdd(next, origin, direction, spec.projectile.speed * seconds)
  vec3.scaleAndAdd(next, next, spec.projectile.gravity, (seconds * seconds) / 2)
  const length = vec3.length(vec3.subtract(step, next, place))
  const cast = openCast(scene, recordTime)
  const { beam } = cast
  const isMoving = readDirection(beam.axis, step)
  vec3.copy(beam.origin, place)
  vec3.copy(place, next)
  standIn.distance += length
  Object.assign(cast, { radius: spec.radius, layers: spec.layers, meetsCover: !spec.passesCover, ignore: own })
  addRay(cast, length)
  const isStopped = isMoving && (freeRange(scene, beam.origin, beam.axis, length) < length || nearestHit(scene, cast))
  closeCast(cast)
  return !isStopped && standIn.distance < spec.range
}

function draw({ layout }: StandIns, { eid, place }: StandIn): void {
  for (const [axis, column] of layout.position?.columns.entries() ?? []) column[eid] = place[axis]
}

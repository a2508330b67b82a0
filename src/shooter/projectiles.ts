// The player's own projectiles, from the click until the server's take over.

import { addComponent, entityExists, hasComponent, removeEntity, type World } from 'bitecs'
import { vec3 } from 'gl-matrix'
import { rewindError } from '../check.ts'
import type { WeaponSpec } from '../combat/weapon.ts'
import { type Beam, createBeam } from '../geometry/box.ts'
import { blankVec3, type Vec3 } from '../geometry/vector.ts'
import type { Layout } from '../net/state/layout.ts'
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

/** An entity of the game's that shows a projectile until the server's is drawn. */
interface StandIn extends Projectile {
  readonly eid: number
  readonly spec: WeaponSpec
  /** The server flies its own from the moment that was on screen. So does this, and the two meet exactly. */
  readonly startTime: number
  readonly place: Vec3
  /** The way that it flew in the last frame, and in all. */
  readonly stretch: Beam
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
    stretch: { ...createBeam(), axis: [...projectile.direction] as Vec3, padding: spec.radius, slope: 0 },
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

/** Flies each on to the view's `time`. One that meets a wall, or a body other than `own`, goes. */
export function flyStandIns(standIns: StandIns, drawn: TargetRoom, own: number, time: number): void {
  const flying = [...standIns.flying.values()]
  for (const standIn of flying) fly(standIn, time)
  const recordTime = recordTargets(
    drawn,
    flying.map(({ stretch }) => stretch),
  )
  removeStandIns(standIns, (standIn) => time >= standIn.endTime || isStopped(standIn, drawn.room, recordTime, own))
  for (const standIn of standIns.flying.values()) draw(standIns, standIn)
}

const step = /* @__PURE__ */ blankVec3()

function fly(standIn: StandIn, time: number): void {
  const { spec, origin, direction, place, stretch } = standIn
  const { speed = 0, gravity = [0, 0, 0] } = spec.projectile ?? {}
  const seconds = (time - standIn.startTime) / 1000
  vec3.copy(stretch.origin, place)
  vec3.scaleAndAdd(place, origin, direction, speed * seconds)
  vec3.scaleAndAdd(place, place, gravity, (seconds * seconds) / 2)
  stretch.range = vec3.length(vec3.subtract(step, place, stretch.origin))
  if (stretch.range > 0) vec3.normalize(stretch.axis, step)
  standIn.distance += stretch.range
}

function isStopped({ spec, stretch, distance }: StandIn, scene: Scene, recordTime: number, own: number): boolean {
  const { origin, axis, range } = stretch
  if (distance >= spec.range || freeRange(scene, origin, axis, range) < range) return true
  const cast = openCast(scene, recordTime)
  Object.assign(cast, { radius: spec.radius, layers: spec.layers, meetsCover: !spec.passesCover, ignore: own })
  aimRay(cast, origin, axis, range)
  const hit = nearestHit(scene, cast)
  closeCast(cast)
  return hit !== null
}

function draw({ layout }: StandIns, { eid, place }: StandIn): void {
  for (const [field, column] of layout.position?.columns.entries() ?? []) column[eid] = place[layout.axes[field]]
}

// Fog of war. An entity is withheld from a viewer unless a ray is clear between some place that the viewer's eye could
// reach and some place where the viewer would draw the entity. When the fog cannot tell, it withholds.
import { hasRecord, rigOf, slotOf } from '../components/BoneHistory.ts'
import type { Frame } from '../components/Frame.ts'
import { BOX_STRIDE } from '../geometry/box.ts'
import { blankVec3, readPoint, type Vec3 } from '../geometry/vector.ts'
import { presentFrame } from '../query/moment.ts'
import type { Scene } from '../query/scene.ts'
import { opaqueTreeOf } from '../walls/walls.ts'
import { createDoor, type Door, poseDoor, shapeAtRest } from './doors.ts'
import type { FogSettings } from './options.ts'
import type { Obstacles } from './patch.ts'
import { type Axes, addPlace, fitPlace, measureTrail, setPlace, type Trail } from './trail.ts'

/** What the fog asks of the net server. */
export interface FogHost {
  readonly scene: Scene
  /** The furthest behind its newest snapshot that a client draws. */
  readonly viewDelayMs: number
  /** Tells apart the entities that hold an id one after another; 0 if it is not replicated. */
  lifeOf(eid: number): number
  /** Writes a replicated entity's position. False if it has none. */
  locate(eid: number, out: Vec3): boolean
  /** What an entity rides on. */
  carrierOf(eid: number): number | undefined
}

/** An entity whose movement the fog follows: one that it can withhold, a viewer's own, or what that rides on. */
export interface Subject extends Trail {
  readonly eid: number
  readonly life: number
  /** Goes up when it teleports or respawns. */
  cuts: number
  /** The greatest height that its hitboxes have had, since one who crouches may stand up at once. */
  tallest: number
  /** Whether it was a body when it was last recorded. While an entity is being removed, the scene no longer says. */
  isBody: boolean
  /** Who launched it, if it is a projectile. */
  shooter: Subject | undefined
}

/** One room's fog. */
export interface Fog {
  readonly host: FogHost
  readonly settings: FogSettings
  readonly axes: Axes
  readonly obstacles: Obstacles
  /** By entity id. */
  readonly subjects: Map<number, Subject>
  /** By slot of the history. */
  readonly doors: (Door | undefined)[]
  /** The time of the newest frame. */
  time: number
  /** How many bodies that frame holds. */
  bodyCount: number
}

/** A projectile with no hitboxes is taken to have this radius, as a share of its shooter's height. */
const PROJECTILE_RADIUS = 0.1

/** A fog that has seen no frame. */
export function createFog(host: FogHost, settings: FogSettings): Fog {
  const up = 'xyz'.indexOf(settings.up.slice(-1))
  return {
    host,
    settings,
    axes: { east: (up + 1) % 3, north: (up + 2) % 3, up, skyward: settings.up.startsWith('-') ? -1 : 1 },
    obstacles: { level: opaqueTreeOf(settings.walls), doors: [], smoke: [] },
    subjects: new Map(),
    doors: [],
    time: 0,
    bodyCount: 0,
  }
}

/** Cover that a player rides in hides nobody. Its boxes may hold that player, who sees out of its windows. */
const carriers = /* @__PURE__ */ new Set<number | undefined>()

/** Takes in the newest frame. It runs once a tick, before any viewer looks. */
export function updateFog(fog: Fog): void {
  const { host, subjects, obstacles } = fog
  const { history, hitbox } = host.scene
  const frame = presentFrame(history)
  fog.time = frame.time
  carriers.clear()
  for (const subject of subjects.values()) {
    if (!extendTrail(fog, subject)) subjects.delete(subject.eid)
    carriers.add(host.carrierOf(subject.eid))
  }

  fog.bodyCount = obstacles.doors.length = 0
  for (let slot = 1; slot < history.slotCount; slot++) {
    const eid = history.slots.entity[slot]
    if (eid < 0 || !hasRecord(history, frame, slot) || host.lifeOf(eid) === 0) continue
    if (hitbox.cover[eid] === 0 && subjectOf(fog, eid)) fog.bodyCount++
    if (hitbox.cover[eid] === 1 && hitbox.dead[eid] === 0 && !carriers.has(eid)) addDoor(fog, slot)
  }
  readSmoke(fog)
}

/** Whether an entity is of the kind that the fog withholds, such as a player: it has hitboxes, and is not cover. */
function isBody({ history, hitbox }: Scene, eid: number): boolean {
  return slotOf(history, eid) !== 0 && hitbox.cover[eid] === 0
}

/** The subject for an entity, which the fog follows from now on. Undefined unless it is replicated with a position. */
export function subjectOf(fog: Fog, eid: number | undefined): Subject | undefined {
  if (eid === undefined) return undefined
  const life = fog.host.lifeOf(eid)
  const known = fog.subjects.get(eid)
  if (known?.life === life) return known
  const subject = {
    eid,
    life,
    cuts: 0,
    tallest: 0,
    isBody: false,
    shooter: undefined,
    places: [],
    radius: NaN,
    bottom: NaN,
    top: NaN,
  }
  if (life === 0 || !extendTrail(fog, subject)) return undefined
  fog.subjects.set(eid, subject)
  return subject
}

/** The subject for an entity that the fog can withhold for its own sake: a body or a projectile. */
export function targetOf(fog: Fog, eid: number): Subject | undefined {
  const known = fog.subjects.get(eid)
  if (known && (known.isBody || known.shooter) && known.life === fog.host.lifeOf(eid)) return known
  return isBody(fog.host.scene, eid) ? subjectOf(fog, eid) : undefined
}

/** Makes an entity a projectile, which is withheld until it or its shooter is seen. */
export function noteLaunch(fog: Fog, eid: number, shooter: number): void {
  const projectile = subjectOf(fog, eid)
  if (projectile) projectile.shooter = subjectOf(fog, shooter)
}

const position = blankVec3()

/** Adds a subject's present place to its trail. False if it has gone. */
function extendTrail({ host, axes, time }: Fog, subject: Subject): boolean {
  const { eid, shooter } = subject
  if (host.lifeOf(eid) !== subject.life || !host.locate(eid, position)) return false
  const { history } = host.scene
  const frame = presentFrame(history)
  const slot = slotOf(history, eid)
  // Where it was seen before a teleport must not give away where it is now.
  if (subject.cuts !== history.slots.cuts[slot]) subject.places.length = 0
  subject.cuts = history.slots.cuts[slot]

  const place = addPlace(subject, time, host.viewDelayMs)
  setPlace(place, position, PROJECTILE_RADIUS * (shooter?.tallest ?? 0), axes)
  subject.isBody = isBody(host.scene, eid)
  if (subject.isBody && hasRecord(history, frame, slot) && isNearBones(frame, slot)) {
    fitPlace(place, rigOf(history, frame.rigs[slot]), frame.poses, frame.offsets[slot], axes)
    subject.tallest = Math.max(subject.tallest, place.top - place.bottom)
  }
  measureTrail(subject, axes)
  return true
}

/** Bones may follow a teleport a tick late. A cylinder round both places would be seen from everywhere. */
function isNearBones({ bounds }: Frame, slot: number): boolean {
  const at = slot * BOX_STRIDE
  const size = Math.max(bounds[at + 3] - bounds[at], bounds[at + 4] - bounds[at + 1], bounds[at + 5] - bounds[at + 2])
  for (let axis = 0; axis < 3; axis++)
    if (!(position[axis] > bounds[at + axis] - size && position[axis] < bounds[at + 3 + axis] + size)) return false
  return true
}

function addDoor({ host, doors, obstacles, time }: Fog, slot: number): void {
  const { history } = host.scene
  const frame = presentFrame(history)
  const rig = rigOf(history, frame.rigs[slot])
  const door = doors[slot]?.rig === rig ? doors[slot] : createDoor(rig)
  doors[slot] = door
  poseDoor(door, frame.poses, frame.offsets[slot], time)
  // Clients draw it a view delay late, so until then they see it still moving.
  if (door.restingSince > time - host.viewDelayMs) return
  door.shape ??= shapeAtRest(door)
  obstacles.doors.push(door.shape)
}

function readSmoke({ settings, obstacles: { smoke } }: Fog): void {
  smoke.length = 0
  for (const cloud of settings.smoke?.() ?? []) {
    const center = blankVec3()
    if (readPoint(center, cloud?.center) && cloud.radius > 0) smoke.push({ center, radius: cloud.radius })
  }
}

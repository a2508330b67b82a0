import { addEntity, createWorld, pipe } from 'bitecs'
import {
  createRewind,
  type RewindOptions,
  type Rig,
  type RigHitbox,
  type Sight,
  type TrackOptions,
  type Vec3,
  type WeaponOptions,
} from 'bitecs-rewind'
import { expect } from 'vitest'
import { seeded } from './oracle/dice.ts'

export const ORIGIN: Vec3 = [0, 0, 0]
export const AHEAD: Vec3 = [0, 0, 1]
export const RIFLE = { damage: 10, range: 100, cooldownMs: 0 }

export const sphere = (zone: string, radius: number, center = ORIGIN, material?: string): RigHitbox => ({
  bone: 'root',
  shape: 'sphere',
  zone,
  radius,
  center,
  material,
})

export const box = (zone: string, halfExtents: Vec3, center = ORIGIN, material?: string): RigHitbox => ({
  bone: 'root',
  shape: 'box',
  zone,
  halfExtents,
  center,
  material,
})

export const rigOf = (...hitboxes: RigHitbox[]): Rig => ({ version: 1, bones: ['root'], hitboxes })

/** One unit across, so its extent is 1. */
export const BALL = rigOf(sphere('body', 0.5))

/** Matches these numbers to four places. */
export const near = (...numbers: number[]) => numbers.map((number) => expect.closeTo(number, 4))

/** An occluder: a wall across the z axis, over the stretch of x that `covers`. */
export const wallAt =
  (z: number, covers = (_x: number) => true) =>
  (origin: Readonly<Vec3>, direction: Readonly<Vec3>) => {
    const distance = (z - origin[2]) / direction[2]
    return distance >= 0 && covers(origin[0] + distance * direction[0]) ? distance : Infinity
  }

/** A position, perhaps followed by a quaternion; or those as a function of the time. */
type Path = number[] | ((ms: number) => number[])

/** A world that ticks every 10 ms from 0 on a clock of its own. */
export function createGame(options: Partial<RewindOptions> = {}) {
  const world = createWorld()
  const clock = { now: 0 }
  const errors: Error[] = []
  const rewind = createRewind(world, {
    tickRate: 100,
    viewDelayMs: 0,
    now: () => clock.now,
    random: seeded(1),
    onError: (error) => errors.push(error),
    ...options,
  })
  const { MovementCommit, SnapshotCommit, RewindQuery, HitscanConfirm } = rewind.systems
  const systems = pipe(MovementCommit, SnapshotCommit, RewindQuery, HitscanConfirm)
  const paths = new Map<number, Path>()
  const rigIds = new Map<Rig, number>()

  function writePose(eid: number, out: Float32Array) {
    const path = paths.get(eid) as Path
    out.set([0, 0, 0, 0, 0, 0, 1])
    out.set(typeof path === 'function' ? path(clock.now) : path)
  }

  function wear(eid: number, rig: Rig, trackOptions?: TrackOptions) {
    if (!rigIds.has(rig)) rigIds.set(rig, rewind.defineRig(rig, writePose))
    rewind.track(eid, rigIds.get(rig) as number, trackOptions)
  }

  function spawn(path: Path, rig = BALL, trackOptions?: TrackOptions) {
    const eid = addEntity(world)
    paths.set(eid, path)
    wear(eid, rig, trackOptions)
    return eid
  }

  function spawnShooter(weapon: Partial<WeaponOptions> = {}, rttMs = 0, path: Path = ORIGIN, rig = BALL) {
    const eid = spawn(path, rig)
    rewind.equip(eid, { ...RIFLE, ...weapon })
    rewind.reportRtt(eid, rttMs)
    return eid
  }

  function tick(atMs = clock.now + 10) {
    clock.now = atMs
    systems(world)
    return rewind.results
  }

  function runTo(ms: number) {
    if (Number.isNaN(rewind.time)) tick(clock.now)
    while (clock.now < ms) tick()
  }

  /** The shot arrives now, and is judged by the next tick. */
  function shoot(eid: number, direction = AHEAD, origin = ORIGIN, sight?: Sight) {
    rewind.fire(eid, { origin, direction }, sight)
    return tick()[0]
  }

  /** What a ray along z meets at this x and y. */
  const look = (time: number, x: number, y = 0) => rewind.raycast(time, [x, y, 1], AHEAD)

  return { world, clock, errors, rewind, paths, wear, spawn, spawnShooter, tick, runTo, shoot, look }
}

// A firing range on an injected clock, at 100 ticks a second.
import { createRewindCore, poseFromColumns } from '../../../src/core.ts'
import { recordShots } from '../../../src/debug/index.ts'

export const ball = {
  version: 1,
  bones: ['root'],
  hitboxes: [{ bone: 'root', zone: 'head', shape: 'sphere', center: [0, 0, 0], radius: 0.25 }],
}
export const SHOOTER = 1
export const TARGET = 2
export const rifle = { damage: 20, range: 100, cooldownMs: 0 }

/** The shooter stands at the origin with a rewind of 150 ms. The target runs along x at 5 m/s, 10 m down z. */
export function openRange({ options = {}, weapon = {}, rig = ball, record = {} } = {}) {
  const clock = { now: 0 }
  const errors = []
  const Position = { x: new Float32Array(64), y: new Float32Array(64), z: new Float32Array(64) }
  const rewind = createRewindCore({
    tickRate: 100,
    viewDelayMs: 100,
    random: () => 0,
    // Tests aim by moving the origin.
    cornerToleranceExtents: 1,
    now: () => clock.now,
    onError: (error) => errors.push(error),
    ...options,
  })
  const rigId = rewind.defineRig(rig, poseFromColumns(Position))
  const paths = new Map()
  function spawn(eid, path, trackOptions?) {
    paths.set(eid, path)
    rewind.track(eid, rigId, trackOptions)
  }
  function run(ms) {
    for (let tick = 0; tick < ms / 10; tick++) {
      clock.now += 10
      for (const [eid, path] of paths) [Position.x[eid], Position.y[eid], Position.z[eid]] = path(clock.now / 1000)
      for (const system of Object.values(rewind.systems)) system(undefined)
    }
  }
  spawn(SHOOTER, () => [0, 0, 0])
  spawn(TARGET, (seconds) => [5 * (seconds - 0.85), 0, 10])
  rewind.equip(SHOOTER, { ...rifle, ...weapon })
  rewind.reportRtt(SHOOTER, 50)
  const recorder = record && recordShots(rewind, record)

  /** The first shot arrives at 1000 ms, and so sees the target at x = 0. */
  function shoot(direction, { origin = [0, 0, 0], ...sight } = {}) {
    run(990 - clock.now)
    rewind.fire(SHOOTER, { origin, direction }, { arrival: clock.now + 10, ...sight })
    run(10)
    return recorder?.reports.at(-1)
  }
  return { rewind, recorder, errors, spawn, run, shoot }
}

/** A wall across the range at `z`, from `fromX` to the right. */
export const wallAt =
  (z, { thickness = 0.1, material = 'wood', fromX = -Infinity } = {}) =>
  (origin, direction) => {
    const distance = (z - origin[2]) / direction[2]
    const isMet = distance >= 0 && origin[0] + distance * direction[0] >= fromX
    return isMet ? { distance, thickness, material } : null
  }

export const throughJson = (value) => JSON.parse(JSON.stringify(value))

// A firing range with no network: what a third-person camera keeps, and what a false origin gains.
import {
  createRewindCore,
  humanoid,
  type RewindCore,
  type ShotResult,
  type Vec3,
  type WeaponOptions,
} from 'bitecs-rewind'
import { vec3 } from 'gl-matrix'
import { createRandom } from '../../demo/shooter/random.ts'

const [SHOOTER, TARGET] = [1, 2]
const SOLDIER = humanoid({ height: 1.8 })
const HEAD = { height: 1.674, radius: 0.126 }
/** Behind the shooter, over its shoulder. */
const CAMERA: Vec3 = [0.7, 2, -3]
const TRIALS = 4000

/** The shooter at the origin, the target at the first of `places`, and bystanders at the others. */
function openRange(weapon: WeaponOptions, places: Vec3[], random: () => number): RewindCore {
  const rewind = createRewindCore({ tickRate: 60, viewDelayMs: 0, now: () => 0, random })
  const rig = rewind.defineRig(SOLDIER, (eid, pose) => pose.set([...(places[eid - TARGET] ?? [0, 0, 0]), 0, 0, 0, 1]))
  for (let eid = SHOOTER; eid < TARGET + places.length; eid++) rewind.track(eid, rig)
  rewind.equip(SHOOTER, weapon)
  return rewind
}

function shoot(rewind: RewindCore, origin: Vec3, direction: Vec3): ShotResult {
  rewind.fire(SHOOTER, { origin, direction })
  for (const system of Object.values(rewind.systems)) system(undefined)
  return rewind.results[0]
}

/** Of the shots whose camera saw a point of the target's head, out to its very edge, the share that hit that head. */
export function headshotsKept(distance: number, bystanders: number): number {
  const random = createRandom(distance + bystanders)
  let [seen, kept] = [0, 0]
  for (let trial = 0; trial < TRIALS; trial++) {
    const target: Vec3 = [random(-0.3, 0.3) * distance, 0, distance]
    const others = Array.from({ length: bystanders }, (): Vec3 => {
      const share = random(0.3, 0.9)
      return [target[0] * share + random(-3, 3), 0, distance * share]
    })
    const rewind = openRange({ damage: 1, range: 100, cooldownMs: 0 }, [target, ...others], () => 0)
    const [radius, angle] = [HEAD.radius * Math.sqrt(random(0, 1)), random(0, 2 * Math.PI)]
    const point: Vec3 = [target[0] + radius * Math.cos(angle), HEAD.height + radius * Math.sin(angle), distance]
    const direction = vec3.subtract(point, point, CAMERA) as Vec3
    const [hit] = shoot(rewind, CAMERA, direction).hits
    const drawn = rewind.raycast(rewind.time, CAMERA, direction, { ignore: SHOOTER })
    if (drawn?.entity !== TARGET || drawn.zone !== 'head') continue
    seen++
    kept += Number(hit?.entity === TARGET && hit.zone === 'head')
  }
  return kept / seen
}

/** How far ahead of its chest a cheat starts its shots. */
const LIES = Array.from({ length: 61 }, (_, step) => step * 0.05)

/** Runs a measure for the honest origin, and gives that and the most for any false one. */
function honestAndBest(measure: (origin: Vec3) => number): { honest: number; best: number } {
  const figures = LIES.map((ahead) => measure([0, 1.3, ahead]))
  return { honest: figures[0], best: Math.max(...figures) }
}

/** The furthest target that the manual's knife hits. */
export const knifeReach = (): { honest: number; best: number } =>
  honestAndBest((origin) => {
    const knife = { damage: 1, range: 1.5, cooldownMs: 0, radius: 0.3 }
    const distances = Array.from({ length: 100 }, (_, step) => 1 + step * 0.05)
    const isHit = (z: number): boolean =>
      shoot(
        openRange(knife, [[0, 0, z]], () => 0),
        origin,
        [0, 0, 1],
      ).status === 'hit'
    return distances.findLast(isHit) ?? 0
  })

/** How many of the manual's shotgun's twelve pellets hit a target at 6 m, on average. */
export const pelletsOnTarget = (): { honest: number; best: number } =>
  honestAndBest((origin) => {
    const random = createRandom(1)
    const shotgun = { damage: 1, range: 40, cooldownMs: 0, pellets: 12, spreadDegrees: 5 }
    const rewind = openRange(shotgun, [[0, 0, 6]], () => random(0, 1))
    const blasts = Array.from({ length: 200 }, () => shoot(rewind, origin, [0, 0, 1]).hits.length)
    return blasts.reduce((sum, pellets) => sum + pellets, 0) / blasts.length
  })

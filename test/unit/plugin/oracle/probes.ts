import assert from 'node:assert/strict'
import { Quaternion, Vector3 } from 'three'
import { type Crowd, WINDOW_MS } from './crowd.ts'
import { judgeEach, judgeNearest } from './judge.ts'
import { poseAt, type Target, targetsAt } from './ledger.ts'

// Each probe asks the room one random question, checks the answer, and says whether anything was hit.

/** A moment in the window, half the time with each entity shifted, and all that could be hit then. */
export function randomScene(crowd: Crowd) {
  const { dice, ledger, unit, clock } = crowd
  const oldest = Math.max(ledger.times[0], clock.now - WINDOW_MS)
  const onTick = dice.pick(ledger.times.filter((time) => time >= oldest))
  const time = dice.chance(0.15) ? onTick : dice.between(oldest, clock.now)
  const maxShift = dice.pick([0, 0, 0.3, 2]) * unit
  const drawnAside = (eid: number) =>
    new Vector3(Math.sin(eid), Math.cos(3 * eid), Math.sin(7 * eid)).multiplyScalar(unit)
  const shiftOf = (eid: number) => drawnAside(eid).clampLength(0, maxShift)
  const shift = (eid: number, _: number, out: Float64Array) => out.set(drawnAside(eid).toArray())
  const sight = { echo: time, allowanceMs: WINDOW_MS, shift, maxShift }
  const when = maxShift > 0 ? crowd.rewind.viewOf(0, sight) : time
  const removed = targetsAt({ times: ledger.times, subjects: ledger.removed ?? [] }, time)
  return { time, when, sight, shiftOf, removed, targets: targetsAt(ledger, time, shiftOf) }
}

export type Scene = ReturnType<typeof randomScene>

/** Aims near a hitbox, or near a pose that should be out of reach: an earlier life, or the middle of a jump. */
export function randomAim({ dice, ledger, unit }: Crowd, { targets, time }: Scene) {
  const subject = dice.pick(ledger.subjects)
  const then = poseAt(ledger, subject, time)?.bones[0].position
  const soon = poseAt(ledger, subject, time + 20)?.bones[0].position
  const ghost = then && soon ? then.clone().lerp(soon, dice.pick([0, 0.5, 1])) : (then ?? soon)
  const mark = (dice.chance(0.25) ? ghost : dice.pick(targets)?.center) ?? new Vector3()
  const direction = dice.chance(0.15)
    ? new Vector3().setComponent(dice.pick([0, 1, 2]), dice.pick([-1, 1]))
    : dice.direction()
  const other = dice.pick(targets)?.center
  if (other && other !== mark && dice.chance(0.5)) direction.subVectors(mark, other).normalize()
  const distance = dice.pick([0.05, 1, 8, 30, 200]) * unit
  const origin = dice
    .vector(0.2 * unit)
    .add(mark)
    .addScaledVector(direction, -distance)
  return { origin, direction, distance, range: distance * dice.pick([1, 2, 2, 1e4]) }
}

export const within = (targets: Target[], { ignore = -1, layers = -1 }) =>
  targets.filter((target) => target.entity !== ignore && target.layers & layers)

function randomQuery(crowd: Crowd, scene: Scene) {
  const { dice, ledger, unit } = crowd
  const { origin, direction, range } = randomAim(crowd, scene)
  const filter = dice.pick([{}, {}, { layers: dice.pick([1, 2, ~1]) }, { ignore: dice.pick(ledger.subjects).eid }])
  const options = dice.chance(0.3) ? filter : { ...filter, range }
  const free = Math.min(
    'range' in options ? range : Infinity,
    crowd.wallDistance(origin.toArray(), direction.toArray()),
  )
  const question = {
    targets: within(scene.targets, filter),
    removed: typeof scene.when === 'number' ? [] : within(scene.removed, { layers: filter.layers }),
    time: scene.time,
    unit,
    origin,
    direction,
    radius: 0,
    range: free,
  }
  const length = dice.pick([1, 0.01, 300])
  const ray = [scene.when, origin.toArray(), direction.clone().multiplyScalar(length).toArray()] as const
  return { question, ray, filter, options }
}

export const probes = {
  raycast(crowd: Crowd, scene: Scene) {
    const { question, ray, options } = randomQuery(crowd, scene)
    const hit = crowd.rewind.raycast(...ray, options)
    judgeNearest(question, hit)
    return hit !== null
  },

  raycastAll(crowd: Crowd, scene: Scene) {
    const { question, ray, options } = randomQuery(crowd, scene)
    const hits = crowd.rewind.raycastAll(...ray, options)
    judgeEach(question, hits)
    return hits.length > 0
  },

  sweepSphere(crowd: Crowd, scene: Scene) {
    const { question, ray, options } = randomQuery(crowd, scene)
    const radius = crowd.walled ? 0 : crowd.dice.pick([0, 0.02, 0.2, 1.5]) * crowd.unit
    const hit = crowd.rewind.sweepSphere(...ray, radius, options)
    judgeNearest({ ...question, radius }, hit)
    return hit !== null
  },

  overlapSphere(crowd: Crowd, scene: Scene) {
    const { question, ray, filter } = randomQuery(crowd, scene)
    const radius = crowd.dice.pick([0.1, 1, 3, 9]) * crowd.unit
    const hits = crowd.rewind.overlapSphere(scene.when, ray[1], radius, filter)
    judgeEach({ ...question, direction: undefined, radius, range: radius }, hits)
    return hits.length > 0
  },

  boneAt({ dice, ledger, rewind, unit }: Crowd, { time, when, shiftOf }: Scene) {
    const subject = dice.pick(ledger.subjects)
    const expected = poseAt(ledger, subject, time)
    if (!expected) return false
    const name = dice.pick(expected.rig.bones)
    const { position, rotation } = expected.bones[expected.rig.bones.indexOf(name)]
    const bone = rewind.boneAt(when, subject.eid, name)
    assert(bone, `entity ${subject.eid} had no pose at ${time}`)
    assert(
      shiftOf(subject.eid)
        .add(position)
        .distanceTo(new Vector3(...bone.position)) <
        2e-5 * unit,
      'wrong position',
    )
    assert(new Quaternion(...bone.rotation).normalize().angleTo(rotation) < 1e-4, 'wrong rotation')
    return true
  },
}

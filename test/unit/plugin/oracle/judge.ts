import assert from 'node:assert/strict'
import type { Hit } from 'bitecs-rewind'
import { Vector3 } from 'three'
import type { Target } from './ledger.ts'
import { entryOf } from './solids.ts'

// Each hitbox is measured twice, grown and shrunk by a hair. The true answer lies between, so grazing needs no excuse.

/** The hair, in metres. */
const HAIR = 5e-5

export interface Question {
  targets: Target[]
  /** The hitboxes of removed bodies. They stop a ray, unless it starts close to one. */
  removed?: Target[]
  time: number
  unit: number
  origin: Vector3
  /** None for an overlap. */
  direction?: Vector3
  radius: number
  /** For an overlap, its radius again. */
  range: number
}

function distanceTo(target: Target, { origin, direction, radius, unit }: Question, hairs: number) {
  const growth = hairs * HAIR * unit
  return direction ? entryOf(target, origin, direction, radius + growth) : Math.max(0, target.depth(origin) - growth)
}

/** The hit is a real one, with the right names, distance, point and normal. */
export function judgeHit(question: Question, hit: Hit) {
  const { targets, origin, direction, radius, unit } = question
  const target = targets.find(({ entity, hitbox }) => entity === hit.entity && hitbox.zone === hit.zone)
  assert(target, `entity ${hit.entity} had no "${hit.zone}" that could be hit`)
  assert.deepEqual([hit.bone, hit.material], [target.hitbox.bone, target.hitbox.material])
  assert(Math.abs(hit.time - question.time) < 1e-5, `judged at ${hit.time}, not ${question.time}`)
  const [least, most] = [distanceTo(target, question, 1), Math.min(distanceTo(target, question, -1), question.range)]
  assert(least <= hit.distance && hit.distance <= most, `the distance ${hit.distance} is not in ${least} to ${most}`)

  const point = new Vector3(...hit.point)
  const normal = new Vector3(...hit.normal)
  const isNear = (actual: number, expected: number) => Math.abs(actual - expected) < 4 * HAIR * unit
  assert(Math.abs(normal.length() - 1) < 1e-5, 'the normal is not of length 1')
  const center = direction ? origin.clone().addScaledVector(direction, hit.distance) : origin
  const gap = target.depth(center)
  assert(isNear(point.distanceTo(center), Math.max(0, gap)), 'the point is not the nearest to the centre')
  if (gap < HAIR * unit && hit.distance === 0) return
  assert(isNear(target.depth(point), 0), 'the point is not on the surface')
  assert(isNear(target.depth(point.addScaledVector(normal, unit + radius)), unit + radius), 'the normal is askew')
}

/** The hit is the nearest of all, or there is none. */
export function judgeNearest(question: Question, hit: Hit | null | undefined) {
  if (hit) judgeHit(question, hit)
  const { removed = [], origin, unit } = question
  for (const body of removed.filter(({ center }) => center.distanceTo(origin) > 5 * unit))
    assert(!hit || hit.distance <= distanceTo(body, question, -1), 'the ray went through a removed body')
  const end = Math.min(hit?.distance ?? question.range, ...removed.map((body) => distanceTo(body, question, 1)))
  for (const target of question.targets) {
    const distance = distanceTo(target, question, -1)
    if (distance >= end) continue
    assert.fail(`missed "${target.hitbox.zone}" of entity ${target.entity} at ${distance}; got ${JSON.stringify(hit)}`)
  }
}

/** The hits are each entity's nearest, nearest first. */
export function judgeEach(question: Question, hits: Hit[]) {
  assert.equal(new Set(hits.map(({ entity }) => entity)).size, hits.length, 'an entity is listed twice')
  assert(
    hits.every((hit, index) => index === 0 || hits[index - 1].distance <= hit.distance),
    'the hits are out of order',
  )
  const byEntity = new Map<number, Target[]>(hits.map(({ entity }) => [entity, []]))
  for (const target of question.targets) byEntity.set(target.entity, [...(byEntity.get(target.entity) ?? []), target])
  for (const [eid, targets] of byEntity) {
    const hit = hits.find(({ entity }) => entity === eid)
    judgeNearest({ ...question, targets, removed: [] }, hit)
  }
}

import assert from 'node:assert/strict'
import { Vector3 } from 'three'
import type { Crowd } from './crowd.ts'
import { judgeHit } from './judge.ts'
import { targetsAt } from './ledger.ts'
import { randomAim, type Scene } from './probes.ts'

/** A flight may meet a target as it stood this long before or after the true moment. */
const SLACK_MS = 2.01

/** Flies a random projectile, and holds the answer against the exact parabola, walked in small steps. */
export function probeCatchUp(crowd: Crowd, scene: Scene) {
  const { dice, ledger, unit, rewind, clock } = crowd
  const { time } = scene
  const { origin, direction, distance } = randomAim(crowd, {
    ...scene,
    targets: targetsAt(ledger, (time + clock.now) / 2),
  })
  const velocity = direction.multiplyScalar(Math.min((2000 * distance) / (clock.now - time + 1), 3000 * unit))
  const gravity = dice.direction().multiplyScalar(dice.pick([0, 10]) * unit)
  const radius = crowd.walled ? 0 : dice.pick([0, 0.15]) * unit
  const placeAt = (moment: number) => {
    const seconds = (moment - time) / 1000
    return origin
      .clone()
      .addScaledVector(velocity, seconds)
      .addScaledVector(gravity, seconds ** 2 / 2)
  }
  const flight = rewind.catchUp(time, origin.toArray(), velocity.toArray(), { gravity: gravity.toArray(), radius })
  assert(flight)
  const end = new Vector3(...flight.position)
  const endVelocity = velocity.clone().addScaledVector(gravity, (flight.time - time) / 1000)
  assert(end.distanceTo(placeAt(flight.time)) < 2e-3 * unit, 'the flight left its parabola')
  assert(endVelocity.distanceTo(new Vector3(...flight.velocity)) < 1e-3 * unit, 'wrong velocity')
  if (flight.status === 'flying') assert.equal(flight.time, clock.now)
  else
    assert(flight.status === 'hit' || (crowd.walled && flight.status === 'wall'), `the flight ended "${flight.status}"`)

  const { hit } = flight
  assert.equal(hit !== null, flight.status === 'hit')
  if (hit) {
    assert(Math.abs(hit.time - flight.time) <= SLACK_MS, 'the hit was judged at another moment')
    const targets = targetsAt(ledger, hit.time)
    const touched = targets.find(({ entity, hitbox }) => entity === hit.entity && hitbox.zone === hit.zone)
    assert(touched && touched.depth(end) < radius + 1e-4 * unit, 'the projectile does not touch what it hit')
    if (touched.depth(end) > 1e-3 * unit) {
      const question = { targets, time: hit.time, unit, origin: end, radius, range: Infinity }
      judgeHit(question, { ...hit, distance: touched.depth(end) })
    }
  }

  for (let moment = time; moment < flight.time - 0.01; moment += 1) {
    const place = placeAt(moment)
    const tick = ledger.times.findLastIndex((recorded) => recorded <= moment)
    const subjects = ledger.subjects.filter(
      ({ entries }) => (entries.get(tick)?.bones[0].position.distanceTo(place) ?? Infinity) < 3 * unit,
    )
    const zonesRound = (offsetMs: number) =>
      targetsAt({ times: ledger.times, subjects }, moment + offsetMs)
        .filter(({ depth }) => depth(place) < radius - 0.005 * unit)
        .map(({ entity, hitbox }) => `"${hitbox.zone}" of entity ${entity}`)
    const pierced = zonesRound(0).find((zone) => [-SLACK_MS, SLACK_MS].every((ms) => zonesRound(ms).includes(zone)))
    assert.equal(pierced, undefined, `the projectile flew through ${pierced} at ${moment}`)
  }
  return hit !== null
}

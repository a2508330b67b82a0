import assert from 'node:assert/strict'
import { Vector3 } from 'three'
import type { Crowd } from './crowd.ts'
import { judgeEach, judgeNearest } from './judge.ts'
import { randomAim, type Scene, within } from './probes.ts'

/** Returns a probe that ends a tick with a few shots at once, checks each pellet, and says which shots hit. */
export function createVolley(crowd: Crowd) {
  const { dice, rewind, world, ledger, unit } = crowd

  function fire(scene: Scene) {
    const shooter = dice.pick(ledger.subjects).eid
    const { origin, direction, range } = randomAim(crowd, scene)
    const [pellets, spreadDegrees] = dice.pick([
      [1, 0],
      [1, 0],
      [1, 1],
      [12, 0.5],
      [12, 6],
      [20, 70],
    ])
    const radius = crowd.walled ? 0 : dice.pick([0, 0, 0.1]) * unit
    const layers = dice.pick([-1, -1, 2])
    const penetration: Record<string, number> = dice.chance(0.25) ? { flesh: 1, armor: 1 } : {}
    const weapon = { damage: 10, range, cooldownMs: 0, pellets, spreadDegrees, radius, layers, penetration }
    rewind.equip(shooter, weapon)
    rewind.fire(shooter, { origin: origin.toArray(), direction: direction.toArray() }, scene.sight)
    const targets = within(scene.targets, { ignore: shooter, layers })
    const question = { targets, removed: within(scene.removed, { layers }), time: scene.time, unit, origin, radius }
    return { shooter, weapon, question, aim: direction }
  }

  return (scenes: Scene[]) => {
    const shots = scenes.map(fire)
    rewind.systems.RewindQuery(world)
    rewind.systems.HitscanConfirm(world)
    assert.equal(rewind.results.length, shots.length)
    return shots.flatMap(({ shooter, weapon, question, aim }, index) => {
      const { status, reason, hits, ...result } = rewind.results[index]
      assert.equal(result.shooter, shooter)
      if (reason === 'dead') return []
      assert.equal(status, hits.length > 0 ? 'hit' : 'miss')
      const directions = result.directions.map((direction) => new Vector3(...direction))
      assert.equal(directions.length, weapon.pellets)
      for (const [pellet, direction] of directions.entries()) {
        assert((direction.angleTo(aim) * 180) / Math.PI < weapon.spreadDegrees + 1e-4, 'a pellet left the cone')
        const range = Math.min(weapon.range, crowd.wallDistance(question.origin.toArray(), direction.toArray()))
        const own = hits.filter((hit) => hit.pellet === pellet)
        if (weapon.penetration.flesh) judgeEach({ ...question, direction, range }, own)
        else {
          assert(own.length <= 1, 'a pellet hit twice')
          judgeNearest({ ...question, direction, range }, own[0])
        }
      }
      return [hits.length > 0]
    })
  }
}

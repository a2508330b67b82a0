import { Box3, Line3, Matrix4, Quaternion, Vector3 } from 'three'
import { expect, test } from 'vitest'
import { createRewindCore } from '../../../src/core.ts'
import { recordShots } from '../../../src/debug/index.ts'
import { openRange, TARGET } from './range.ts'

const AHEAD = [0, 0, 1]

test('a miss by 7 m names the nearest hitbox, though the broad phase found nothing', () => {
  const { nearest } = openRange().shoot([1, 0, 1])
  expect(nearest).toMatchObject({ entity: TARGET, bone: 'root', zone: 'head', pellet: 0, time: 850 })
  expect(nearest.gap).toBeCloseTo(10 * Math.SQRT1_2 - 0.25, 6)
  expect(nearest.from.map((part) => Number(part.toFixed(6)))).toEqual([5, 0, 5])
})

test('the gap counts from a thick bullet’s surface, and from the end of its range', () => {
  const range = openRange({ weapon: { radius: 0.1 } })
  expect(range.shoot(AHEAD, { origin: [0, 0.5, 0] }).nearest.gap).toBeCloseTo(0.15, 6)
  expect(openRange({ weapon: { range: 6 } }).shoot(AHEAD).nearest.gap).toBeCloseTo(3.75, 6)
  expect(openRange().shoot([0, 0, -1]).nearest.gap).toBeCloseTo(9.75, 6)
})

test('the gap is to where the shooter’s client drew the target', () => {
  const shift = (_entity, _time, out) => out.set([0, 3, 0])
  expect(openRange().shoot(AHEAD, { shift, maxShift: 1 }).nearest.gap).toBeCloseTo(0.75, 6)
})

test('a falling arrow’s gap is to the target of the moment at which it passed', () => {
  // After 100 ms it is at x = 0.5, as the target is, and has fallen 1 m, on a slope of 1 in 5.
  const weapon = { projectile: { speed: Math.hypot(5, 100), gravity: [0, -200, 0] } }
  const { nearest, rays } = openRange({ weapon }).shoot([5, 0, 100])
  expect(nearest.gap).toBeCloseTo(0.731, 2)
  expect(nearest.time).toBe(948)
  expect(rays[0].points.at(-1)[1]).toBeCloseTo(-2.25, 6)
})

test('what could not have been hit is never the nearest', () => {
  const range = openRange({ weapon: { layers: 1 } })
  range.spawn(3, () => [0, 1, 5], { layers: 2 })
  range.spawn(4, () => [0, 1, 5])
  range.rewind.kill(4)
  range.run(900)
  range.spawn(5, () => [0, 1, 5])
  expect(range.shoot([0, 1, 5]).nearest.entity).toBe(TARGET)
  range.rewind.untrack(TARGET)
  expect(range.shoot([0, 1, 5]).nearest).toBeUndefined()
})

test.each([1, 2, 3])('the nearest hitbox is the one that three finds by stepping along the ray, seed %i', (seed) => {
  let state = seed * 7919
  const spread = (size) => {
    state = (state * 48271) % 2147483647
    return (state / 2 ** 30 - 1) * size
  }
  const vector = (size) => new Vector3(spread(size), spread(size), spread(size))
  const hitboxes = [
    { bone: 'root', zone: 'ball', shape: 'sphere', center: [0, 1, 0], radius: 0.2 },
    { bone: 'root', zone: 'rod', shape: 'capsule', from: [-0.8, 0, 0], to: [0.2, -0.7, 0.1], radius: 0.1 },
    {
      bone: 'root',
      zone: 'slab',
      shape: 'box',
      center: [0.6, 0, 0],
      halfExtents: [0.1, 0.3, 0.7],
      rotation: [0.6, 0, 0, 0.8],
    },
  ]
  const rod = new Line3(new Vector3(-0.8, 0, 0), new Vector3(0.2, -0.7, 0.1))
  const slab = new Box3(new Vector3(-0.1, -0.3, -0.7), new Vector3(0.1, 0.3, 0.7))
  const gaps = {
    ball: (point) => point.distanceTo(new Vector3(0, 1, 0)) - 0.2,
    rod: (point) => point.distanceTo(rod.closestPointToPoint(point, true, new Vector3())) - 0.1,
    slab: (point) =>
      slab.distanceToPoint(
        point
          .clone()
          .sub({ x: 0.6, y: 0, z: 0 })
          .applyQuaternion(new Quaternion(-0.6, 0, 0, 0.8)),
      ),
  }
  const bodies = Array.from({ length: 20 }, () => ({
    place: vector(10),
    turn: new Quaternion(spread(1), spread(1), spread(1), spread(1)).normalize(),
  }))
  const rewind = createRewindCore({ tickRate: 60, viewDelayMs: 0, now: () => 0, originToleranceExtents: Infinity })
  const rig = rewind.defineRig({ version: 1, bones: ['root'], hitboxes }, (eid, out) =>
    out.set([...bodies[eid].place, ...bodies[eid].turn]),
  )
  for (const eid of bodies.keys()) rewind.track(eid, rig)
  rewind.equip(99, { damage: 1, range: 10, cooldownMs: 0 })
  const { reports } = recordShots(rewind, { filter: ({ status }) => status === 'miss' })
  for (let shot = 0; shot < 20; shot++) rewind.fire(99, { origin: [...vector(10)], direction: [...vector(1)] })
  for (const system of Object.values(rewind.systems)) system(undefined)

  expect(reports.length).toBeGreaterThan(15)
  for (const { aim, nearest } of reports) {
    let best = { gap: Infinity }
    for (const [entity, { place, turn }] of bodies.entries()) {
      const toLocal = new Matrix4().compose(place, turn, new Vector3(1, 1, 1)).invert()
      for (let step = 0; step <= 1000; step++) {
        const point = new Vector3(...aim.direction)
          .setLength(step / 100)
          .add(new Vector3(...aim.origin))
          .applyMatrix4(toLocal)
        for (const zone in gaps) if (gaps[zone](point) < best.gap) best = { entity, zone, gap: gaps[zone](point) }
      }
    }
    expect(nearest).toMatchObject({ entity: best.entity, zone: best.zone })
    expect(nearest.gap).toBeCloseTo(best.gap, 2)
    expect(nearest.gap).toBeLessThan(best.gap + 1e-5)
    expect(new Vector3(...nearest.from).distanceTo(new Vector3(...nearest.point))).toBeCloseTo(nearest.gap, 9)
  }
})

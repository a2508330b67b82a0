import { Box3, Object3D, Ray, Sphere, Vector3 } from 'three'
import { expect, test } from 'vitest'
import { aimAt, isClear } from '../../../demo/match/aim.ts'
import { createSolid, entryDistance, passesWithin, placeSolid } from '../../../demo/match/solid.ts'
import { createRandom } from '../../../demo/shooter/random.ts'

function solid(hitbox, bone = new Object3D()) {
  const made = createSolid({ bone: 'any', zone: 'body', ...hitbox })
  bone.updateMatrixWorld()
  placeSolid(made, bone)
  return made
}
const ball = (zone, center, radius = 0.1) => solid({ shape: 'sphere', zone, center, radius })
const figure = (...solids) => ({ bounds: new Sphere(solids[0].bounds.center, 2), solids: () => solids })
const forward = (x, y) => new Ray(new Vector3(x, y, 0), new Vector3(0, 0, 1))
const share = (values, passes) => values.filter(passes).length / values.length

const eye = new Vector3()
const head = ball('head', [0, 0, 20])
function aims(intent, target = figure(head)) {
  const random = createRandom(1)
  return Array.from({ length: 4000 }, () => aimAt(target, intent, eye, random))
}

test('a ray enters each shape at its surface, on a turned and scaled bone', () => {
  const bone = new Object3D().translateZ(10).rotateZ(Math.PI / 2)
  bone.scale.setScalar(100)
  const capsule = solid({ shape: 'capsule', from: [0, 0, 0], to: [0, 2, 0], radius: 0.5 }, bone)
  expect(entryDistance(capsule, forward(-1, 0.3))).toBeCloseTo(9.6, 4)
  expect(entryDistance(capsule, forward(-2.4, 0))).toBeCloseTo(9.7, 4)
  expect(entryDistance(capsule, forward(1, 0))).toBe(Infinity)
  const rotation = [0, Math.SQRT1_2, 0, Math.SQRT1_2]
  const box = solid({ shape: 'box', center: [0, 0, 0], halfExtents: [3, 1, 2], rotation }, bone)
  expect(entryDistance(box, forward(0.9, 1.9))).toBeCloseTo(7, 4)
  expect([0.49, 0.51].map((gap) => passesWithin(box, forward(1.3, 2.4), gap))).toEqual([false, true])
  expect(entryDistance(ball('head', [0, 0, -5]), forward(0, 0))).toBe(Infinity)
})

test('shots at a head cover it evenly, out to its very edge', () => {
  const offsets = aims('head').map((ray) => ray.distanceToPoint(head.bounds.center))
  expect(Math.max(...offsets)).toBeCloseTo(0.1, 4)
  expect(share(offsets, (offset) => offset < 0.05)).toBeCloseTo(0.25, 1.5)
  expect(share(offsets, (offset) => offset > 0.09)).toBeCloseTo(0.19, 1.5)
})

test('shots beside a head pass 1 to 5 cm from it, on every side', () => {
  const rays = aims('beside')
  const offsets = rays.map((ray) => ray.distanceToPoint(head.bounds.center))
  expect(Math.min(...offsets)).toBeCloseTo(0.11, 3)
  expect(Math.max(...offsets)).toBeCloseTo(0.15, 3)
  expect(share(rays, ({ direction }) => direction.x > 0 && direction.y < 0)).toBeCloseTo(0.25, 1.5)
})

test("a shot at a head is not clear through the target's arm, another player or a wall", () => {
  const clear = (target, figures = [], walls = []) =>
    isClear(forward(0, 0), target, 'head', { figures: [target, ...figures], walls })
  expect(clear(figure(head, ball('arm', [0, 0, 20.3])), [figure(ball('head', [0, 0, 25]))])).toBe(true)
  expect(clear(figure(head, ball('arm', [0, 0, 19.7])))).toBe(false)
  expect(clear(figure(head), [figure(ball('arm', [0, 0.09, 10]))])).toBe(false)
  expect(clear(figure(head), [], [new Box3(new Vector3(-1, -1, 5), new Vector3(1, 1, 6))])).toBe(false)
})

test('a shot beside a head may strike its neck, but not a nearer player or any other head', () => {
  const target = figure(head, ball('neck', [0, -0.15, 20]))
  const clear = (...figures) => isClear(forward(0, -0.13), target, 'beside', { figures, walls: [] })
  expect(clear(target, figure(ball('body', [0, -0.13, 25])))).toBe(true)
  expect(clear(target, figure(ball('body', [0, -0.13, 15])))).toBe(false)
  expect(clear(target, figure(ball('head', [0.105, -0.13, 25])))).toBe(false)
})

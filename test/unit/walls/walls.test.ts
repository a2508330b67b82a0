import { createWalls, type WallBox } from 'bitecs-rewind'
import { Box3, Matrix4, Quaternion, Ray, Vector3 } from 'three'
import { expect, test } from 'vitest'
import { AHEAD, createGame, ORIGIN } from '../plugin/game.ts'
import { createDice } from '../plugin/oracle/dice.ts'

/** A slab across the z axis. */
const slab = (from: number, to: number, material?: string): WallBox => ({
  center: [0, 0, (from + to) / 2],
  halfExtents: [2, 2, (to - from) / 2],
  material,
})

const wall = (distance: number, thickness: number, material = 'wall') => ({
  distance: expect.closeTo(distance, 6),
  thickness: expect.closeTo(thickness, 6),
  normal: expect.any(Array),
  material,
})

/** Shoots each box from both ends of the line with three, and reads the materials off between the faces. */
function bruteForce(boxes: WallBox[], origin: Vector3, direction: Vector3, range: number, far: number) {
  const chords = boxes.flatMap(({ center, halfExtents, rotation = [0, 0, 0, 1], material }) => {
    const toBox = new Matrix4()
      .compose(new Vector3(...center), new Quaternion(...rotation), new Vector3(1, 1, 1))
      .invert()
    const box = new Box3(new Vector3(...halfExtents).negate(), new Vector3(...halfExtents))
    const [from, to] = [-1, 1].map((end) => {
      const ray = new Ray(origin.clone().addScaledVector(direction, end * far), direction.clone().multiplyScalar(-end))
      const point = ray.applyMatrix4(toBox).intersectBox(box, new Vector3())
      return point ? end * (far - point.distanceTo(ray.origin)) : NaN
    })
    return to > 0 ? [{ from, to, material }] : []
  })
  chords.sort((a, b) => a.to - a.from - (b.to - b.from))
  const faces = [...new Set(chords.flatMap(({ from, to }) => [Math.max(0, from), to]))].sort((a, b) => a - b)
  const materials = faces.map((face, index) => {
    const middle = (face + faces[index + 1]) / 2
    return chords.find(({ from, to }) => from < middle && middle < to)?.material
  })
  if (!(faces[0] < range)) return undefined
  return wall(faces[0], faces[materials.findIndex((other) => other !== materials[0])] - faces[0], materials[0])
}

test.each([
  [1, 3, 1],
  [2, 17, 1],
  [3, 150, 100],
  [4, 150, 0.01],
  [5, 700, 1],
])('seed %i: rays through %i boxes, in units of %d, meet what a brute force meets', (seed, count, unit) => {
  const dice = createDice(seed)
  const size = 2 * Math.cbrt(count) * unit
  const boxes = Array.from({ length: count }, () => ({
    center: dice.vector(size).toArray(),
    halfExtents: [dice.between(0.01, 3) * unit, dice.between(0.01, 3) * unit, dice.between(0.01, 1) * unit],
    rotation: dice.chance(0.3) ? undefined : dice.rotation().toArray(),
    material: dice.pick(['wood', 'stone']),
  })) as WallBox[]
  const { occluder } = createWalls(boxes)
  let met = 0
  for (let ray = 0; ray < 400; ray++) {
    const origin = dice.vector(1.2 * size)
    const direction = dice.chance(0.2) ? new Vector3().setComponent(ray % 3, dice.pick([-1, 1])) : dice.direction()
    const range = dice.chance(0.5) ? Infinity : dice.between(0, size)
    const expected = bruteForce(boxes, origin, direction, range, 10 * size)
    expect(occluder(origin.toArray(), direction.toArray(), range)).toEqual(expected)
    if (expected) met++
  }
  expect(met).toBeGreaterThan(20)
})

test('a ray that starts in a box meets it at once, and one that leaves its face does not', () => {
  const { occluder } = createWalls([slab(1, 2)])
  expect(occluder([0, 0, 1.25], AHEAD, 9)).toEqual(wall(0, 0.75))
  expect(occluder([0, 0, 1], AHEAD, 9)).toEqual(wall(0, 1))
  expect(occluder([0, 0, 2], AHEAD, 9)).toBeUndefined()
})

test('boxes of one material that touch are one wall, however short the range', () => {
  const { occluder } = createWalls([slab(1, 1.1), slab(1.1, 1.3), slab(1.2, 1.7), slab(1.8, 2)])
  expect(occluder(ORIGIN, AHEAD, 9)).toEqual(wall(1, 0.7))
  expect(occluder(ORIGIN, AHEAD, 1.05)).toEqual(wall(1, 0.7))
  expect(occluder(ORIGIN, AHEAD, 1)).toBeUndefined()
})

test('no ray slips along the seam between two boxes, at any rotation', () => {
  const dice = createDice(1)
  for (let round = 0; round < 300; round++) {
    const rotation = round === 0 ? new Quaternion() : dice.rotation()
    const place = (x: number, z: number) => new Vector3(x, 0, z).applyQuaternion(rotation).toArray()
    const { occluder } = createWalls(
      [-1, 1].map((x) => ({ center: place(x, 5), halfExtents: [1, 1, 0.5], rotation: rotation.toArray() })),
    )
    expect(occluder(ORIGIN, place(0, 1), 9)).toEqual(wall(4.5, 1))
  }
})

test('no walls, and a ray that is not one, meet nothing', () => {
  expect(createWalls([]).occluder(ORIGIN, AHEAD, Infinity)).toBeUndefined()
  const { occluder } = createWalls(Array.from({ length: 50 }, (_, index) => slab(index + 1, index + 2)))
  expect(occluder([NaN, 0, 0], AHEAD, 9)).toBeUndefined()
  expect(occluder(ORIGIN, [NaN, NaN, NaN], 9)).toBeUndefined()
  expect(occluder(ORIGIN, ORIGIN, 9)).toBeUndefined()
  expect(occluder(ORIGIN, AHEAD, NaN)).toBeUndefined()
})

test.each([
  ['wood', [slab(5, 5.2, 'wood')], 50],
  ['two boards that touch', [slab(5, 5.1, 'wood'), slab(5.1, 5.2, 'wood')], 50],
  ['two boards that are too thick together', [slab(5, 5.2, 'wood'), slab(5.2, 5.4, 'wood')], 0],
  ['two boards apart', [slab(5, 5.2, 'wood'), slab(5.3, 5.5, 'wood')], 25],
  ['wood on stone', [slab(5, 5.1, 'wood'), slab(5.1, 5.2, 'stone')], 0],
  ['wood sunk into stone', [slab(5, 5.2, 'wood'), slab(5.1, 5.4, 'stone')], 0],
  ['stone inside wood', [slab(5.1, 5.15, 'stone'), slab(5, 5.25, 'wood')], 0],
  ['stone flush with the back of wood', [slab(5, 5.25, 'wood'), slab(5.2, 5.25, 'stone')], 0],
  ['a sheet of stone behind wood, far off', [slab(80, 80.1, 'wood'), slab(80.1, 80.102, 'stone')], 0],
  ['a sheet of tin behind wood, far off', [slab(80, 80.1, 'wood'), slab(80.1, 80.102, 'tin')], 40],
  ['wood round the muzzle, from the body behind it', [slab(-0.01, 0.1, 'wood')], 50],
])('a bullet that pierces wood and tin, through %s', (_, boxes, damage) => {
  const { spawn, spawnShooter, shoot } = createGame({ occluder: createWalls(boxes).occluder })
  spawn([0, 0, 90])
  const weapon = { damage: 100, penetration: { wood: 0.5, tin: 0.8 }, maxWallThickness: 0.3 }
  expect(shoot(spawnShooter(weapon, 0, [0, 0, -0.3])).hits[0]?.damage ?? 0).toBe(damage)
})

test.each([
  [undefined, 'the list of createWalls is missing'],
  [[slab(1, 2), { center: ORIGIN }], '"1.halfExtents" in the list of createWalls is missing'],
  [[{ center: ORIGIN, halfExtents: [1, 0, 1] }], '"0.halfExtents.1" in the list of createWalls is 0'],
  [[{ center: [0, NaN, 0], halfExtents: [1, 1, 1] }], '"0.center.1" in the list of createWalls is NaN'],
  [[{ ...slab(1, 2), rotation: [0, 1, 0] }], '"0.rotation" in the list of createWalls is a list of 3'],
  [[{ ...slab(1, 2), size: 1 }], '"0.size" in the list of createWalls is unknown'],
])('a wrong box throws, and names its field: %#', (boxes, message) => {
  expect(() => createWalls(boxes as WallBox[])).toThrow(message)
})

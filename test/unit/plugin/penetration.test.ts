import type { Occluder, Rig, Wall, WeaponOptions } from 'bitecs-rewind'
import { expect, test } from 'vitest'
import { BALL, box, createGame, ORIGIN, rigOf, sphere } from './game.ts'

/** Fires down a row of targets 10 apart, and lists each wound as the target's place in the row, zone and damage. */
function fireThrough(rigs: Rig[], weapon: Partial<WeaponOptions>, occluder?: Occluder) {
  const { spawn, spawnShooter, runTo, shoot } = createGame({ occluder })
  const row = rigs.map((rig, index) => spawn([0, 0, 10 + index * 10], rig))
  const shooter = spawnShooter({ damage: 100, ...weapon })
  runTo(0)
  return shoot(shooter).hits.map(({ entity, zone, damage }) => [row.indexOf(entity), zone, Number(damage.toFixed(6))])
}

/** Walls across the z axis, each `distance` from the origin. */
const walls =
  (...all: Wall[]): Occluder =>
  ([, , z]) => {
    const wall = all.find(({ distance, thickness }) => distance + thickness > z)
    return wall && { ...wall, distance: Math.max(0, wall.distance - z) }
  }
const wood = (distance: number, thickness = 0.1) => ({ distance, thickness, material: 'wood' })

const ARM_BEFORE_HEAD = rigOf(sphere('head', 0.2), sphere('arm', 0.1, [0, 0, -0.5]))
const PLATED = rigOf(sphere('body', 0.3), box('plate', [0.3, 0.3, 0.02], [0, 0, -0.4], 'armor'))

test('a bullet with no penetration stops at the first hitbox', () => {
  expect(fireThrough([ARM_BEFORE_HEAD, BALL], { zones: { head: 4 } })).toEqual([[0, 'arm', 100]])
})

test('a bullet keeps its share through each body', () => {
  expect(fireThrough([BALL, BALL, BALL], { penetration: { flesh: 0.5 } })).toEqual([
    [0, 'body', 100],
    [1, 'body', 50],
    [2, 'body', 25],
  ])
})

test('through an arm and then the head of one player it counts once, as the head, and is slowed once', () => {
  expect(fireThrough([ARM_BEFORE_HEAD, BALL], { zones: { head: 4 }, penetration: { flesh: 0.5 } })).toEqual([
    [0, 'head', 400],
    [1, 'body', 50],
  ])
})

test('a material that it cannot pierce shields all behind it', () => {
  const weapon = { materials: { armor: 0.1 }, penetration: { flesh: 0.5 } }
  expect(fireThrough([PLATED, BALL], weapon)).toEqual([[0, 'plate', 10]])
})

test('a plate that it can pierce weakens the wound beneath', () => {
  const weapon = { materials: { armor: 0.1 }, penetration: { flesh: 0.5, armor: 0.4 } }
  expect(fireThrough([PLATED, BALL], weapon)).toEqual([
    [0, 'body', 40],
    [1, 'body', 20],
  ])
})

test('each thin wall takes its share from those behind it only', () => {
  expect(
    fireThrough([BALL, BALL], { penetration: { flesh: 1, wood: 0.5 } }, walls(wood(5), wood(15), wood(16))),
  ).toEqual([
    [0, 'body', 50],
    [1, 'body', 12.5],
  ])
})

test.each([
  ['too thick', walls(wood(5, 0.31))],
  ['of another material', walls({ ...wood(5), material: 'stone' })],
  ['given as a bare distance', ([, , z]) => 5 - z],
  ['behind one that it pierced', walls(wood(3), wood(5, 2))],
] as [string, Occluder][])('a wall stops it that is %s', (_, occluder) => {
  expect(fireThrough([BALL], { penetration: { wood: 0.5 }, maxWallThickness: 0.3 }, occluder)).toEqual([])
})

test('a thick bullet also hits through a thin wall, even one who leans on it', () => {
  const weapon = { radius: 0.3, penetration: { wood: 0.5 } }
  expect(fireThrough([BALL], weapon, walls(wood(5)))).toEqual([[0, 'body', 50]])
  expect(fireThrough([BALL], weapon, walls(wood(9.3)))).toEqual([[0, 'body', 50]])
})

test('an occluder that finds a wall at every step cannot hang the tick', () => {
  const endless: Occluder = (_origin, direction) => (direction[2] === 1 ? wood(0, 0) : null)
  expect(fireThrough([rigOf(sphere('body', 0.5, ORIGIN))], { penetration: { wood: 1 } }, endless)).toEqual([])
})

test('fall-off and range count from the muzzle', () => {
  const weapon = { range: 25, penetration: { flesh: 0.5 }, falloff: { from: 9.5, to: 29.5, keep: 0 } }
  expect(fireThrough([BALL, BALL, BALL], weapon)).toEqual([
    [0, 'body', 100],
    [1, 'body', 25],
  ])
})

test.each([
  ['wood', 'hit'],
  ['concrete', 'miss'],
])('a %s face that starts where a wood panel ends decides the shot', (material, status) => {
  const faces = [
    { z: 5, thickness: 0.1, material: 'wood' },
    { z: 5.1, thickness: 0.1, material },
  ]
  const occluder: Occluder = (origin) => {
    const face = faces.find(({ z }) => z >= origin[2])
    return face && { ...face, distance: face.z - origin[2] }
  }
  const { spawn, spawnShooter, shoot } = createGame({ occluder })
  spawn([0, 0, 10])
  expect(shoot(spawnShooter({ penetration: { wood: 0.5 } })).status).toBe(status)
})

import { createWalls } from 'bitecs-rewind'
import { judgeAgain, recordShots } from 'bitecs-rewind/debug'
import { BoxGeometry, IcosahedronGeometry, Matrix4, PlaneGeometry, Ray, Triangle, Vector3 } from 'three'
import { expect, test } from 'vitest'
import { anyHit, nearestHit, Trace } from '../../../src/walls/trace.ts'
import { opaqueTreeOf } from '../../../src/walls/walls.ts'
import { AHEAD, createGame, ORIGIN } from '../plugin/game.ts'
import { createDice } from '../plugin/oracle/dice.ts'

const BACK = [0, 0, -1]
const meshOf = (geometry, more = {}) => ({
  positions: geometry.attributes.position.array,
  indices: geometry.index?.array,
  ...more,
})
/** A closed slab across the z axis. The axis runs exactly along the diagonals of its faces. */
const slab = (from, to, material?) =>
  meshOf(new BoxGeometry(4, 4, to - from).translate(0, 0, (from + to) / 2), { material })
const box = (from, to, material?) => ({
  center: [0, 0, (from + to) / 2],
  halfExtents: [2, 2, (to - from) / 2],
  material,
})
/** A single face across the z axis, with its front towards the origin or away from it. */
const face = (z, front, more = {}) =>
  meshOf(new PlaneGeometry(4, 4).rotateY(front === 'near' ? Math.PI : 0).translate(0, 0, z), more)

const close = (value) => (Number.isFinite(value) ? expect.closeTo(value, 4) : value)
const wall = (distance, thickness, material = 'wall', normal = BACK) => ({
  distance: close(distance),
  thickness: close(thickness),
  material,
  normal: normal.map(close),
})

function trianglesOf({ positions, indices, matrix }) {
  const corners = Array.from(indices ?? Array(positions.length / 3).keys(), (vertex: number) =>
    new Vector3().fromArray(positions, 3 * vertex).applyMatrix4(new Matrix4().fromArray(matrix)),
  )
  return Array.from({ length: corners.length / 3 }, (_, at) => new Triangle(...corners.slice(3 * at, 3 * at + 3)))
}

/** Tries every triangle with three. Each solid is convex, so the ray is inside it between its two hits, whichever way its faces point. */
function bruteForce(solids, ray) {
  return solids
    .map(({ triangles, material }) => {
      const hits = triangles
        .flatMap((triangle) => {
          const point = ray.intersectTriangle(triangle.a, triangle.b, triangle.c, false, new Vector3())
          return point ? [{ distance: point.distanceTo(ray.origin), triangle }] : []
        })
        .sort((a, b) => a.distance - b.distance)
      return { material, hits, from: hits[0]?.distance, to: hits[1]?.distance }
    })
    .filter(({ hits }) => hits.length > 0)
    .sort((a, b) => a.from - b.from)
}

function scatter(dice, count, unit, materials) {
  return Array.from({ length: count }, () => {
    const geometry = dice.chance(0.7) ? new BoxGeometry() : new IcosahedronGeometry(0.6)
    // Half of these scales mirror the mesh.
    const scale = new Vector3(dice.between(0.5, 4), dice.between(0.5, 4), dice.pick([-1, 1]) * dice.between(0.05, 2))
    const place = dice.vector(1.2 * Math.cbrt(count) * unit)
    const matrix = new Matrix4().compose(place, dice.rotation(), scale.multiplyScalar(unit)).elements
    return meshOf(geometry, { matrix, material: dice.pick(materials) })
  })
}

test.each([
  [1, 3, 1, ['wood']],
  [2, 60, 1, ['wood']],
  [3, 60, 100, ['wood', 'stone']],
  [4, 150, 1, ['wood', 'stone', 'tin']],
])(
  'seed %i: rays through %i overlapping and mirrored meshes meet what a brute force meets',
  (seed, count, unit, materials) => {
    const dice = createDice(seed)
    const meshes = scatter(dice, count, unit, materials)
    const solids = meshes.map((mesh) => ({ triangles: trianglesOf(mesh), material: mesh.material }))
    const { occluder } = createWalls(meshes)
    const size = 2 * Math.cbrt(count) * unit
    let thicknesses = 0
    for (let round = 0; round < 400; round++) {
      const origin = dice.vector(size)
      const direction = dice.chance(0.2) ? new Vector3().setComponent(round % 3, dice.pick([-1, 1])) : dice.direction()
      const range = dice.chance(0.5) ? Infinity : dice.between(0, size)
      const met = bruteForce(solids, new Ray(origin, direction))
      const found = occluder(origin.toArray(), direction.toArray(), range)
      if (!(met[0]?.from < range)) {
        expect(found).toBeUndefined()
        continue
      }
      const [{ from, material, hits }] = met
      const normal = hits[0].triangle.getNormal(new Vector3())
      normal.multiplyScalar(-Math.sign(normal.dot(direction)))
      expect(found).toMatchObject({ distance: close(from), material, normal: normal.toArray().map(close) })
      if (met.some(({ to }) => to === undefined)) continue
      let end = from
      for (const next of met) {
        if (next.from > end) break
        end = next.material === material ? Math.max(end, next.to) : next.from
        if (next.material !== material) break
      }
      expect(found.thickness).toBeCloseTo(end - from, 4)
      thicknesses++
    }
    expect(thicknesses).toBeGreaterThan(10)
  },
)

test('segments are cut by the opaque boxes and meshes that a brute force finds, and not by glass', () => {
  const dice = createDice(5)
  const meshes = scatter(dice, 40, 1, ['wall']).map((mesh) => ({ ...mesh, seeThrough: dice.chance(0.3) }))
  const tree = opaqueTreeOf(createWalls([...meshes, box(1, 2), { ...box(-2, -1), seeThrough: true }]))
  const solids = [
    ...meshes.filter(({ seeThrough }) => !seeThrough),
    { ...slab(1, 2), matrix: new Matrix4().elements },
  ].map((mesh) => ({ triangles: trianglesOf(mesh) }))
  const segment = new Trace()
  let blocked = 0
  for (let round = 0; round < 300; round++) {
    const [origin, step] = [dice.vector(5), dice.vector(5)]
    origin.toArray(segment.origin)
    step.toArray(segment.step)
    const share = bruteForce(solids, new Ray(origin, step.clone().normalize()))[0]?.from / step.length()
    const any = anyHit(tree, segment)
    expect(any >= 0).toBe(share <= 1)
    if (any < 0) continue
    expect(segment.distance).toBeGreaterThan(share - 1e-6)
    nearestHit(tree, segment)
    expect(segment.pause).toBeCloseTo(share, 6)
    blocked++
  }
  expect(blocked).toBeGreaterThan(50)
})

test.each([0, 5000])(
  'no ray slips through an edge or a corner of a mesh %i m from the origin, or counts it twice',
  (far) => {
    const dice = createDice(6)
    const matrix = new Matrix4().compose(new Vector3(far, 0, far), dice.rotation(), new Vector3(1, 2, 3))
    const mesh = meshOf(new IcosahedronGeometry(1, 3), { matrix: matrix.elements })
    const middle = new Vector3().setFromMatrixPosition(matrix)
    const { occluder } = createWalls([mesh])
    for (const { a, b, c } of trianglesOf(mesh))
      for (const aim of [a, b, c, a.clone().lerp(b, 0.5), b.clone().lerp(c, dice.between(0, 1))]) {
        // The mesh is the same on both sides of its middle, so the ray leaves by an edge or a corner too.
        const direction = middle.clone().sub(aim).normalize()
        const found = occluder(aim.clone().addScaledVector(direction, -7).toArray(), direction.toArray(), 99)
        expect(Math.abs(found.distance - 7) + Math.abs(found.thickness - 2 * aim.distanceTo(middle))).toBeLessThan(1e-5)
      }
  },
)

test('a ray straight down a line of a grid meets the ground', () => {
  const { occluder } = createWalls([meshOf(new PlaneGeometry(8, 8, 8, 8))])
  for (let x = -4; x <= 4; x += 0.5)
    for (let y = -4; y <= 4; y += 0.5) expect(occluder([x, y, 3], BACK, 9)?.distance).toBe(3)
})

test.each([
  ['a slab', [slab(1, 2)], wall(1, 1)],
  [
    'slabs that touch and overlap',
    [slab(1, 1.1), slab(1.1, 1.3), box(1.3, 1.5), slab(1.4, 1.7), slab(1.8, 2)],
    wall(1, 0.7),
  ],
  [
    'a wall with another material on its far side',
    [face(1, 'near', { material: 'brick' }), face(1.5, 'far')],
    wall(1, 0.5, 'brick'),
  ],
  ['the front of a lone face', [face(1, 'near'), slab(3, 4), slab(5, 6, 'stone')], wall(1, Infinity)],
  ['the back of a lone face', [face(1, 'far'), slab(3, 4)], wall(1, Infinity)],
  ['a face that is listed once for each side', [face(1, 'far'), face(1, 'near')], wall(1, 0)],
  ['the front of a sheet', [face(1, 'near', { thickness: 0.02 })], wall(1, 0.02)],
  ['the back of a sheet', [face(1, 'far', { thickness: 0.02 })], wall(1, 0.02)],
  ['the room that it starts in, whose faces point outwards', [slab(-5, 5)], wall(5, 0)],
  ['more layers than are followed', Array.from({ length: 300 }, (_, at) => slab(1 + at / 100, 9)), wall(1, Infinity)],
])('a ray meets %s', (_, list, expected) => {
  expect(createWalls(list).occluder(ORIGIN, AHEAD, 99)).toEqual(expected)
})

test('a slanted ray runs further inside a sheet', () => {
  const { occluder } = createWalls([face(1, 'near', { thickness: 0.06 })])
  expect(occluder(ORIGIN, [0.8, 0, 0.6], 9)).toEqual(wall(1 / 0.6, 0.1))
})

test.each(['near', 'far'])('a flight in stretches that end exactly on a face, front %s, still meets it', (front) => {
  const { occluder } = createWalls([face(2, front)])
  const met = [0, 1, 2, 3].flatMap((z) => (occluder([0.5, 0, z], AHEAD, 1)?.distance ?? -Infinity) + z)
  expect(Math.max(...met)).toBeCloseTo(2, 9)
})

test('a ray that leaves the front of a face does not meet it', () => {
  expect(createWalls([face(2, 'near')]).occluder([0, 0, 2], BACK, 9)).toBeUndefined()
})

test.each([
  ['wood', [[5, 5.2, 'wood']], 50],
  [
    'two boards that touch',
    [
      [5, 5.1, 'wood'],
      [5.1, 5.2, 'wood'],
    ],
    50,
  ],
  [
    'two boards that are too thick together',
    [
      [5, 5.2, 'wood'],
      [5.2, 5.4, 'wood'],
    ],
    0,
  ],
  [
    'two boards apart',
    [
      [5, 5.2, 'wood'],
      [5.3, 5.5, 'wood'],
    ],
    25,
  ],
  [
    'wood on stone',
    [
      [5, 5.1, 'wood'],
      [5.1, 5.2, 'stone'],
    ],
    0,
  ],
  [
    'wood on tin',
    [
      [5, 5.1, 'wood'],
      [5.1, 5.2, 'tin'],
    ],
    40,
  ],
  [
    'wood sunk into stone',
    [
      [5, 5.2, 'wood'],
      [5.1, 5.4, 'stone'],
    ],
    0,
  ],
  [
    'wood sunk into tin',
    [
      [5, 5.2, 'wood'],
      [5.1, 5.35, 'tin'],
    ],
    40,
  ],
  [
    'wood sunk into tin that is too thick',
    [
      [5, 5.2, 'wood'],
      [5.1, 6, 'tin'],
    ],
    0,
  ],
  [
    'stone inside wood',
    [
      [5, 5.25, 'wood'],
      [5.1, 5.15, 'stone'],
    ],
    0,
  ],
  [
    'stone flush with the front of wood',
    [
      [5, 5.25, 'wood'],
      [5, 5.05, 'stone'],
    ],
    0,
  ],
  [
    'wood flush with the front of stone',
    [
      [5, 5.05, 'wood'],
      [5, 5.25, 'stone'],
    ],
    0,
  ],
  [
    'stone flush with the back of wood',
    [
      [5, 5.25, 'wood'],
      [5.2, 5.25, 'stone'],
    ],
    0,
  ],
  [
    'a sheet of tin behind wood, far off',
    [
      [80, 80.1, 'wood'],
      [80.1, 80.102, 'tin'],
    ],
    40,
  ],
])('a bullet that pierces wood and tin, through %s, as meshes or mixed with boxes', (_, layers, damage) => {
  for (const makers of [
    [slab, slab],
    [slab, box],
    [box, slab],
  ])
    for (const order of ['slice', 'reverse']) {
      const list = layers.map((layer, at) => makers[at](...layer))[order]()
      const { spawn, spawnShooter, shoot } = createGame({ occluder: createWalls(list).occluder })
      spawn([0, 0, 90])
      const weapon = { damage: 100, penetration: { wood: 0.5, tin: 0.8 }, maxWallThickness: 0.3 }
      const label = `${makers.map(({ name }) => name)}, ${order}`
      expect(shoot(spawnShooter(weapon, 0, [0, 0, -0.3])).hits[0]?.damage ?? 0, label).toBe(damage)
    }
})

test('a face with no far side stops a bullet that pierces any thickness, unless it is a sheet', () => {
  const damageThrough = (more) => {
    const { spawn, spawnShooter, shoot } = createGame({ occluder: createWalls([face(5, 'near', more)]).occluder })
    spawn([0, 0, 9])
    return shoot(spawnShooter({ damage: 100, penetration: { wall: 0.5 } }, 0, [0, 0, -0.3])).hits[0]?.damage
  }
  expect([damageThrough({}), damageThrough({ thickness: 0.02 })]).toEqual([undefined, 50])
})

const TRIANGLE = [0, 0, 0, 1, 0, 0, 0, 1, 0]

test.each([
  [{ indices: [0, 1, 2] }, '"0.positions" in the list of createWalls is missing'],
  [{ positions: [0, 0] }, 'with three numbers for each vertex'],
  [{ positions: { array: TRIANGLE } }, '"0.positions" in the list of createWalls is an object'],
  [{ positions: [...TRIANGLE, 1, 1, 1] }, 'has 4 vertices, which are not whole triangles'],
  [{ positions: TRIANGLE, indices: [0, 1, 3] }, 'has the index 3, but its vertices are 0 to 2'],
  [{ positions: TRIANGLE.with(4, NaN) }, 'puts vertex 1 at NaN'],
  [{ positions: TRIANGLE.with(4, null) }, 'puts vertex 1 at NaN'],
  [{ positions: TRIANGLE, matrix: [1] }, '"0.matrix" in the list of createWalls is a list of 1'],
  [{ positions: TRIANGLE, index: [0, 1, 2] }, '"0.index" in the list of createWalls is unknown'],
  [{ positions: TRIANGLE, indices: new Uint8Array(6_000_003) }, 'more than 2000000 triangles'],
])('a wrong mesh throws, and says why: %#', (mesh, message) => {
  expect(() => createWalls([mesh])).toThrow(message)
})

test('empty meshes, triangles with no area and piles of copies do no harm', () => {
  const pile = { positions: TRIANGLE, indices: new Uint8Array(30_000).map((_, at) => at % 3) }
  const { occluder } = createWalls([{ positions: [] }, { positions: [0, 0, 1, 0, 0, 1, 5, 5, 1] }, pile])
  expect(occluder([0.2, 0.2, 3], BACK, 9)).toEqual(wall(3, Infinity, 'wall', AHEAD))
})

test.each([
  ['a plate inside it', [slab(5.1, 5.2, 'tin')]],
  ['a plate sunk into each face', [slab(5, 5.1, 'tin'), slab(7.9, 8, 'tin')]],
  ['a box through each face', [box(4.9, 5.1, 'tin'), box(7.9, 8.1, 'tin')]],
])('a thick mesh with %s is as thick as ever, in a report too', (_, plates) => {
  const damageWith = (weapon) => {
    const { rewind, spawn, spawnShooter, shoot } = createGame({
      occluder: createWalls([slab(5, 8, 'wood'), ...plates]).occluder,
    })
    const { reports } = recordShots(rewind)
    spawn([0, 0, 20])
    const damage = shoot(spawnShooter({ damage: 100, ...weapon }, 0, [0, 0, -0.3])).hits[0]?.damage ?? 0
    expect(judgeAgain(JSON.stringify(reports[0])).verdict).toEqual(reports[0].verdict)
    return damage
  }
  const penetration = { wood: 1, tin: 1 }
  expect(damageWith({ penetration, maxWallThickness: 3 })).toBe(100)
  expect(damageWith({ penetration, maxWallThickness: 1 })).toBe(0)
  expect(damageWith({ penetration: { tin: 1 } })).toBe(0)
})

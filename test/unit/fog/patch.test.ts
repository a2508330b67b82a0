import { Ray, Vector3 } from 'three'
import { describe, expect, test } from 'vitest'
import { createSearch, PARALLELOGRAM, seesPatch } from '../../../src/fog/patch.ts'
import { buildTriangleTree } from '../../../src/walls/tree.ts'
import { seeded } from '../net/game.ts'

// The eye is at the origin, and the patch is 2 by 2, ten units away.
const ORIGIN = [0, 0, 0]
const FROM_POINT = { apex: ORIGIN, apexEnd: ORIGIN, corner: [-1, -1, 10], uEnd: [1, -1, 10], vEnd: [-1, 1, 10] }
// The eye is anywhere on one line, and looks at another.
const FROM_LINE = { apex: [-1, 0, 0], apexEnd: [1, 0, 0], corner: [-1, 1, 10], uEnd: [-1, 1, 10], vEnd: [1, 1, 10] }
const SLIT = 0.02

/** Whether the patch is seen in any of so many turns. */
function sees(triangles, smoke = [], look = FROM_POINT, turns = 1) {
  const level = buildTriangleTree(Float64Array.from(triangles.flat(2)))
  return Array.from({ length: turns }).some((_, turn) =>
    seesPatch(
      { level, doors: [], smoke },
      { ...look, outline: PARALLELOGRAM },
      { ...createSearch(), slit: SLIT, turn },
    ),
  )
}

/** A rectangle across the line of sight, halfway to the patch. */
const sheet = (left, bottom, right, top) =>
  [left, right].map((x) => [
    [left, top, 5],
    [right, bottom, 5],
    [x, x === left ? bottom : top, 5],
  ])

const tiles = (side) =>
  Array.from({ length: side * side }, (_, index) => {
    const [x, y] = [index % side, Math.floor(index / side)].map((place) => place / side - 0.5)
    return sheet(x, y, x + 1 / side, y + 1 / side)
  }).flat()

test('a wall of 32 triangles hides the patch, and without any one of them it does not', () => {
  const wall = tiles(4)
  expect(sees(wall)).toBe(false)
  expect(wall.filter((_, index) => sees(wall.toSpliced(index, 1)))).toHaveLength(32)
})

test('a crack that shows 1 cm is shut, and one that shows 3 cm is open', () => {
  const cracked = (width) => sees([...sheet(-1, -1, 0.2, 1), ...sheet(0.2 + width / 2, -1, 1, 1)])
  expect([cracked(0.01), cracked(0.03)]).toEqual([false, true])
})

test('a wall behind the eye or beyond the patch hides nothing, and nor does an empty level', () => {
  const wallAt = (z) => sheet(-9, -9, 9, 9).map((corners) => corners.map(([x, y]) => [x, y, z]))
  expect([sees(wallAt(-1)), sees(wallAt(10.1)), sees([]), sees(wallAt(9.9))]).toEqual([true, true, true, false])
})

test('a wall of 20,000 triangles hides it too, though rounding has left cracks between them', () => {
  const rounded = tiles(100).map((corners, index) => corners.map(([x, y, z]) => [x, y * (1 + (index % 7) * 1e-9), z]))
  expect(sees(rounded, [], FROM_POINT, 20)).toBe(false)
})

test.each([
  ['a fifth', 20, 1],
  ['a twentieth', 5, 30],
])('in that wall, a window %s as wide as the patch is found wherever it is (%i tiles, %i turns)', (_, width, turns) => {
  const wall = tiles(100)
  const corners = [0, 35, 100 - width].flatMap((x) => [0, 55, 100 - width].map((y) => [x, y]))
  const missed = corners.filter(([left, bottom]) => {
    const isIn = (place, from) => place >= from && place < from + width
    const pierced = wall.filter((_, at) => !(isIn((at >> 1) % 100, left) && isIn(Math.floor(at / 200), bottom)))
    return !sees(pierced, [], FROM_POINT, turns)
  })
  expect(missed).toEqual([])
})

test('smoke hides what it covers, together with a wall, and everything from an eye inside it', () => {
  const cloud = (x, z, radius) => [{ center: [x, 0, z], radius }]
  expect(sees([], cloud(0, 5, 0.8))).toBe(false)
  expect(sees([], cloud(0, 5, 0.6))).toBe(true)
  expect(sees([], cloud(1, 5, 1.3))).toBe(true)
  expect(sees(sheet(-1, -1, 0, 1), cloud(1, 5, 1.3))).toBe(false)
  expect(sees([], cloud(0, 10, 2))).toBe(false)
  expect(sees([], cloud(0, 5, 9))).toBe(false)
})

describe.each([
  ['a point', FROM_POINT, (u, v) => [new Vector3(), new Vector3(u, v, 10)]],
  ['a line', FROM_LINE, (u, v) => [new Vector3(u, 0, 0), new Vector3(v, 1, 10)]],
])('from %s among random triangles, against a grid of rays', (_, look, endsAt) => {
  const SIDE = 50
  const hit = new Vector3()

  /** The widest square of clear rays, in rays. They are two slits apart. */
  function widestGap(triangles) {
    const corners = triangles.map((triangle) => triangle.map((corner) => new Vector3(...corner)))
    const squares = Array.from({ length: SIDE + 2 }, () => Array(SIDE + 2).fill(0))
    for (let row = 1; row <= SIDE + 1; row++) {
      for (let column = 1; column <= SIDE + 1; column++) {
        const [start, end] = endsAt((2 * (column - 1)) / SIDE - 1, (2 * (row - 1)) / SIDE - 1)
        const ray = new Ray(start).lookAt(end)
        if (corners.some(([a, b, c]) => ray.intersectTriangle(a, b, c, false, hit) && hit.z < 10)) continue
        squares[row][column] =
          1 + Math.min(squares[row - 1][column], squares[row][column - 1], squares[row - 1][column - 1])
      }
    }
    return Math.max(...squares.flat())
  }

  test('seed 1: no gap of two rays is missed, and a patch with no clear ray is nearly always hidden', () => {
    const random = seeded(1)
    const outcomes = Array.from({ length: 120 }, () => {
      const triangles = Array.from({ length: 16 }, () =>
        Array.from({ length: 3 }, () => [4 * random() - 2, 4 * random() - 2, 12 * random() - 1]),
      )
      return { gap: widestGap(triangles), isSeen: sees(triangles, [], look) }
    })
    const [open, shut] = [outcomes.filter(({ gap }) => gap >= 2), outcomes.filter(({ gap }) => gap === 0)]
    expect(Math.min(open.length, shut.length)).toBeGreaterThan(20)
    expect(open.filter(({ isSeen }) => !isSeen)).toEqual([])
    // A gap can be wider than a slit and still fall between the rays.
    expect(shut.filter(({ isSeen }) => isSeen).length).toBeLessThanOrEqual(2)
  })
})

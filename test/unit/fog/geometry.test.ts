import { Box3, Matrix4, Quaternion, Ray, Vector3 } from 'three'
import { expect, test } from 'vitest'
import { fuseSolids } from '../../../src/fog/fuse.ts'
import { findScreen } from '../../../src/fog/screen.ts'
import { blocksAll } from '../../../src/fog/shadow.ts'
import { HALF, SOLID_STRIDE, solidOf } from '../../../src/walls/solids.ts'
import { createDice } from '../plugin/oracle/dice.ts'

/** Whether a box stands between two points, by three. */
function blockerOf({ center, halfExtents, rotation }) {
  const toBox = new Matrix4()
    .compose(new Vector3(...center), new Quaternion(...rotation), new Vector3(1, 1, 1))
    .invert()
  const box = new Box3(new Vector3(...halfExtents).negate(), new Vector3(...halfExtents))
  return (from, to) => {
    const [start, end] = [from, to].map((point) => point.clone().applyMatrix4(toBox))
    const hit = new Ray(start, end.clone().sub(start).normalize()).intersectBox(box, new Vector3())
    return box.containsPoint(start) || (hit !== null && hit.distanceTo(start) <= end.distanceTo(start))
  }
}

test.each([0, 1, 2])(
  'with axis %i up, what is called hidden leaves no line between the rims of the two regions',
  (up) => {
    const dice = createDice(up + 1)
    const at = (first, second, height) =>
      new Vector3()
        .setComponent((up + 1) % 3, first)
        .setComponent((up + 2) % 3, second)
        .setComponent(up, height)
    const found = { alone: 0, together: 0 }
    for (let round = 0; round < 4000; round++) {
      const regions = [-1, 1].map((end) => ({
        center: at(end * dice.between(1, 9), dice.between(-3, 3), dice.between(-1, 1)).toArray(),
        radius: dice.between(0.1, 2),
        low: dice.between(-1.5, 0),
        high: dice.between(0, 1.5),
      }))
      const boxes = Array.from({ length: 5 }, () => ({
        center: at(dice.between(-5, 5), dice.between(-4, 4), dice.between(-1, 1)).toArray(),
        halfExtents: at(dice.between(0.05, 2), dice.between(0.5, 3), dice.between(1, 4)).toArray(),
        rotation: (dice.chance(0.2)
          ? dice.rotation()
          : new Quaternion().setFromAxisAngle(at(0, 0, 1), dice.between(0, 7))
        ).toArray(),
      }))
      const data = Float64Array.from(boxes.flatMap(solidOf))
      const [from, to] = regions
      const claims = boxes
        .filter((_, index) => blocksAll(data, index * SOLID_STRIDE, from, to, up, false))
        .map((box) => [box])
      const list = { solids: Int32Array.of(0, 1, 2, 3, 4), count: 5 }
      if (findScreen(data, list, from, to, up))
        claims.push([...list.solids.subarray(0, list.count)].map((index) => boxes[index]))

      const onRim = ({ center, radius, low, high }) => {
        const angle = dice.between(0, 2 * Math.PI)
        return at(radius * Math.cos(angle), radius * Math.sin(angle), dice.pick([low, high])).add(
          new Vector3(...center),
        )
      }
      for (const claim of claims) {
        found[claim.length > 1 ? 'together' : 'alone']++
        const blockers = claim.map(blockerOf)
        const lines = Array.from({ length: 60 }, () => regions.map(onRim))
        expect(lines.filter(([start, end]) => !blockers.some((blocks) => blocks(start, end)))).toEqual([])
      }
    }
    expect(found.alone).toBeGreaterThan(500)
    expect(found.together).toBeGreaterThan(50)
  },
  60_000,
)

const tile = (x, y, z) => solidOf({ center: [x, y, z], halfExtents: [0.5, 0.5, 0.5], rotation: [0, 0, 0, 1] })
const halvesOf = ({ data }) =>
  Array.from({ length: data.length / SOLID_STRIDE }, (_, index) =>
    [...data.subarray(index * SOLID_STRIDE + HALF, index * SOLID_STRIDE + HALF + 3)].map((half) => +half.toFixed(4)),
  )

test('a floor of 10,000 tiles becomes one solid', () => {
  const tiles = Array.from({ length: 10_000 }, (_, index) => tile(index % 100, 0, Math.floor(index / 100)))
  expect(halvesOf(fuseSolids(tiles, 1))).toEqual([[50, 0.5, 50]])
}, 60_000)

test('no fused solid covers a hole in a wall of tiles', () => {
  const dice = createDice(1)
  const cells = Array.from({ length: 400 }, (_, index) => ({
    x: index % 20,
    y: Math.floor(index / 20),
    isHole: dice.chance(0.1),
  }))
  const fused = fuseSolids(
    cells.filter(({ isHole }) => !isHole).map(({ x, y }) => tile(x, y, 0)),
    1,
  )
  const isCovered = ({ x, y }) =>
    halvesOf(fused).some(([width, height], index) => {
      const [centerX, centerY] = fused.data.subarray(index * SOLID_STRIDE)
      return Math.abs(x - centerX) < width + 0.49 && Math.abs(y - centerY) < height + 0.49
    })
  expect(cells.filter((cell) => isCovered(cell) === cell.isHole)).toEqual([])
  expect(halvesOf(fused).length).toBeLessThan(200)
})

import { Box3, Vector3 } from 'three'
import { describe, expect, test, vi } from 'vitest'
import { drawReport, summarizeReport } from '../../../src/debug/index.ts'
import { createShotLines } from '../../../src/three/index.ts'
import { ball, openRange, TARGET, throughJson } from './range.ts'

const AHEAD = [0, 0, 1]
const rounded = (numbers) => numbers.map((value) => Number(value.toFixed(5)) + 0)
const linesOf = (report, wanted) => drawReport(report).lists.find(({ kind }) => kind === wanted).positions
const boxOf = (report, kind) => new Box3().setFromArray(linesOf(report, kind))
const centerOf = (report, kind) => rounded([...boxOf(report, kind).getCenter(new Vector3())])
const sizeOf = (report, kind) => rounded([...boxOf(report, kind).getSize(new Vector3())])

describe.each([
  ['hit', AHEAD],
  ['miss', [0.075, 0, 1]],
  ['miss', [1, 1, 0]],
])('a target at 5 m/s, rewound 150 ms, on a %s towards %j', (status, direction) => {
  test('is drawn 0.75 m from where it is now', () => {
    const report = throughJson(summarizeReport(openRange().shoot(direction)))
    expect(report.verdict.status).toBe(status)
    expect(centerOf(report, 'rewound')).toEqual([0, 0, 10])
    expect(centerOf(report, 'present')).toEqual([0.75, 0, 10])
    expect(sizeOf(report, 'rewound')).toEqual([0.5, 0.5, 0.5])
  })
})

test('every red point lies on a hitbox that was tested, between ticks and shifted as the client drew it', () => {
  const hitboxes = [
    { bone: 'arm', zone: 'rod', shape: 'capsule', from: [0, 1, 0], to: [0.4, 1.5, 0.2], radius: 0.1 },
    {
      bone: 'arm',
      zone: 'slab',
      shape: 'box',
      center: [1, 0, 0],
      halfExtents: [0.1, 0.2, 0.3],
      rotation: [1, 2, 3, 4],
    },
    { bone: 'root', zone: 'ball', shape: 'sphere', center: [0, -1, 0], radius: 0.2 },
  ]
  const range = openRange()
  let turn = 0
  const rig = range.rewind.defineRig({ version: 1, bones: ['root', 'arm'], hitboxes }, (_, out) => {
    turn += 0.1
    out.set([turn, 0, 10, 0, 0, 0, 1, turn, 1, 10, 0, Math.sin(turn), 0, Math.cos(turn)])
  })
  range.rewind.track(TARGET, rig)
  const sight = { arrival: 1000, echo: 853, allowanceMs: 10, maxShift: 0.1, shift: (_, __, out) => out.set([0, 1, 1]) }
  const red = linesOf(range.shoot(AHEAD, sight), 'rewound')
  const view = range.rewind.viewOf(1, sight)
  expect(red.length).toBe(6 * (68 + 12 + 48))
  for (let at = 0; at < red.length; at += 3) {
    const point = red.slice(at, at + 3)
    const isInReach = (place, radius) => range.rewind.overlapSphere(view, place, radius).length > 0
    const nudged = [0, 1, 2].flatMap((axis) => [-1e-3, 1e-3].map((step) => point.with(axis, point[axis] + step)))
    expect([isInReach(point, 1e-5), nudged.every((place) => isInReach(place, 1e-5))]).toEqual([true, false])
  }
})

test('the lists are blue, red, white and yellow, with a duration and a thickness', () => {
  const report = openRange().shoot(AHEAD)
  expect(drawReport(report)).toMatchObject({
    durationMs: 4000,
    thickness: 2,
    lists: [
      { kind: 'present', color: 0x2f7bff },
      { kind: 'rewound', color: 0xff2f2f },
      { kind: 'rays', color: 0xffffff, positions: [0, 0, 0, 0, 0, 9.75] },
      { kind: 'hits', color: 0xffe600 },
    ],
  })
  expect(centerOf(report, 'hits')).toEqual([0, 0, 9.75])
  expect(drawReport(report, { durationMs: Infinity, thickness: 5 })).toMatchObject({
    durationMs: Infinity,
    thickness: 5,
  })
  expect(() => drawReport(report, { duration: 1 })).toThrow('"duration" in the options of drawReport is unknown')
})

test('a hit’s mark grows with the world’s unit', () => {
  const large = { ...ball, hitboxes: [{ ...ball.hitboxes[0], radius: 2.5 }] }
  expect(sizeOf(openRange().shoot(AHEAD), 'hits')).toEqual([0.5, 0.5, 0.5])
  expect(sizeOf(openRange({ rig: large }).shoot(AHEAD), 'hits')).toEqual([5, 5, 5])
})

test('a miss has a white line across its gap, and nothing yellow', () => {
  const report = openRange().shoot(AHEAD, { origin: [0, 0.5, 0] })
  expect(rounded(linesOf(report, 'rays'))).toEqual([0, 0.5, 0, 0, 0.5, 100, 0, 0.5, 10, 0, 0.25, 10])
  expect(linesOf(report, 'hits')).toEqual([])
})

test('a thick bullet is a ball where it stopped', () => {
  expect(sizeOf(openRange({ weapon: { radius: 0.1 } }).shoot(AHEAD), 'rays')).toEqual([0.2, 0.2, 9.75])
})

test('a denied hit is a cage, not a cross', () => {
  const range = openRange()
  range.rewind.components.Hitbox.invulnerable[TARGET] = 1
  const report = range.shoot(AHEAD)
  expect([linesOf(report, 'hits').length / 6, centerOf(report, 'hits')]).toEqual([12, [0, 0, 9.75]])
})

test('a rejected shot is drawn as its aim, and a broken aim as nothing', () => {
  const report = openRange({ weapon: { ammo: 0 } }).shoot(AHEAD, { origin: [0, 9, 0] })
  expect(linesOf(report, 'rays')).toEqual([0, 9, 0, 0, 9, 100])
  expect(drawReport(openRange().shoot([NaN, 0, 0])).lists.flatMap(({ positions }) => positions)).toEqual([])
})

describe('the three.js helper', () => {
  const drawing = drawReport(openRange().shoot(AHEAD), { durationMs: 100, thickness: 3 })

  test('shows each list in its colour and thickness', () => {
    const lines = createShotLines()
    lines.add(drawing)
    const shown = lines.object.children[0].children
    expect(shown.map(({ material }) => material.color.getHex())).toEqual([0x2f7bff, 0xff2f2f, 0xffffff, 0xffe600])
    expect(shown.map(({ material }) => material.linewidth)).toEqual([3, 3, 3, 3])
    expect([...shown[2].geometry.attributes.instanceStart.data.array]).toEqual([0, 0, 0, 0, 0, 9.75])
  })

  test('frees a drawing’s geometry when its time is up, and its materials only when it is disposed of', () => {
    const lines = createShotLines()
    lines.add(drawing)
    const freed = vi.fn()
    for (const { geometry, material } of lines.object.children[0].children) {
      for (const resource of [geometry, material]) resource.addEventListener('dispose', freed)
    }
    const counts = [5000, 5099, 5100].map((nowMs) => {
      lines.update(nowMs)
      return lines.object.children.length
    })
    expect([counts, freed.mock.calls.length]).toEqual([[1, 1, 0], 4])
    lines.dispose()
    expect(freed).toHaveBeenCalledTimes(8)
  })

  test('holds 64 drawings at most, until it is cleared', () => {
    const lines = createShotLines()
    for (let count = 0; count < 70; count++) lines.add(drawing)
    expect(lines.object.children.length).toBe(64)
    lines.clear()
    expect(lines.object.children.length).toBe(0)
  })
})

import { Box3, Vector3 } from 'three'
import { expect, test } from 'vitest'
import { parseLink } from '../../../demo/match/links.ts'
import { exposureOf, measureCover } from '../../../demo/match/modes/cover.ts'
import { createState } from '../../../demo/shooter/rules.ts'

test('the oracle tells an open target from a partly, a newly and a long hidden one', () => {
  const wall = new Box3(new Vector3(0, -1, 18), new Vector3(9, 3, 19))
  const exposure = (...path) => {
    const moments = path.map((x, index) => {
      const state = createState(0)
      state.Position.x[0] = x
      state.Position.z[0] = 20
      return { timeMs: 60 * index, state }
    })
    return exposureOf(moments, 0, new Vector3(0, 1.6, 0), [wall])
  }
  expect(exposure(2, 2, -1)).toBe('in the open')
  expect(exposure(2, 2, 0.1)).toBe('partly hidden')
  expect(exposure(2, 0.1, 2)).toBe('hidden for up to 100 ms')
  expect(exposure(-1, 2, 2)).toBe('hidden for over 100 ms')
})

test('at 250 ms cover protection removes 95% of hits on long hidden targets, and none on a target in sight', async () => {
  const { rows } = await measureCover([parseLink('up=125,down=125')], { players: 8, seed: 1, shots: 400 })
  const [open, partly, , long] = rows
  expect(Math.min(open.hits, partly.hits, long.hits)).toBeGreaterThan(40)
  expect([open.removed, partly.removed]).toEqual([0, 0])
  expect(long.removed / long.hits).toBeGreaterThanOrEqual(0.95)
})
